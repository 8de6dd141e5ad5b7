"""Which side of each comparison comes first in print, and the question where nothing says so."""

import math
from collections.abc import Iterator, Sequence
from statistics import fmean

from rocstrata.errors import InputError
from rocstrata.inference.keys import ALL
from rocstrata.options import Options
from rocstrata.questions import Choice, OpenQuestions, Question
from rocstrata.results import Results
from rocstrata.results.cutoffs import AtCutoff
from rocstrata.results.direction import Direction
from rocstrata.results.estimates import MeasureResult
from rocstrata.results.ranks import OverDatasets, Ranking

_MOST_CHOICES = 12


def direction_of(results: Results) -> Direction:
    options = results.options
    conditions: dict[str, None] = {}
    groups: dict[str | None, str] = {}
    for result in _as_reported(results):
        conditions |= dict.fromkeys(_best_first(result, options))
        strata = result.layout.strata
        if strata.codes and (reference := _reference_group(result, options)):
            groups.setdefault(strata.factor, reference)
    for part in results.of_kind(OverDatasets):
        conditions |= dict.fromkeys(key.condition for key in part.mean_ranks)
    is_ranked = any(part.is_leaderboard for part in results.of_kind(Ranking))
    in_order = sorted(conditions, key=lambda name: name == options.reference)
    return Direction(in_order, groups, is_ranked)


def _as_reported(results: Results) -> Iterator[MeasureResult]:
    """The results that answer the question come first: those over sites, or at a cut-off."""
    measures = [result for result in results.of_kind(MeasureResult) if result.layout.is_headline]
    at_cutoffs = [part.measures[0] for part in results.of_kind(AtCutoff)]
    every = [result for result in measures if result.layout.design == "sites"]
    every += [result for result in at_cutoffs if result.layout.cases.yes_no]
    for result in [*every, *measures]:
        if result.layout.is_headline and not results.is_aside(result.layout):
            yield result
    yield from measures


def _best_first(result: MeasureResult, options: Options) -> list[str]:
    """Soft labels have a value for each class, and are ranked by the mean of those.

    A condition that is in no test comes first, so that it is nobody's reference.
    """
    measure = result.layout.measure
    merits: dict[str, list[float]] = {}
    for key, row in result.estimates.items():
        is_overall = key.group == ALL and key.reader is None and key.measure == measure.name
        if is_overall and key.operator in (None, options.operator) and not math.isnan(row.estimate):
            merit = math.inf if row.untested else measure.merit(row.estimate)
            merits.setdefault(key.condition, []).append(merit)
    if not merits:
        return []
    names = [key.condition for key in result.layout.overall]
    return sorted(names, key=lambda name: -fmean(merits.get(name, [math.inf])))


def _reference_group(result: MeasureResult, options: Options) -> str | None:
    """--reference, or else the largest group. Of two bins it is the less reliable one."""
    layout, strata = result.layout, result.layout.strata
    if options.reference in strata.names:
        return options.reference
    keys = [key for key in strata.keys_of(layout.overall[0]) if key.group != strata.missing]
    rows = [result.estimates[key] for key in keys if key in result.estimates]
    tested = [row for row in rows if not row.untested]
    if not tested:
        return None
    if strata.factor:
        return max(tested, key=lambda row: row.n or 0).key.group
    bins = [row for row in tested if row.key.group in strata.names[: len(strata.cuts)]]
    return (bins or tested)[-1].key.group


def check_direction(result: MeasureResult, options: Options) -> None:
    """The order of a file's columns must not decide what a one-sided test shows.

    Reliability bins have an order of their own, and a standalone model is set against its readers.
    """
    if any(panel.standalone for panel in result.layout.panels.values()):
        return
    for family in result.families:
        if family.hypothesis.alternative == "two-sided":
            continue
        keys = [key for row in family.rows for key in (row.key, row.versus)]
        if family.of_conditions:
            ask_for_reference([key.condition for key in keys], options)
        elif family.kind == "strata" and not result.layout.has_conditions:
            groups = [key.group for key in keys if key.factor]
            if groups and len(options.by) > 1:
                raise InputError(
                    "A one-sided test or a margin needs a reference for each --by. Run it with "
                    "one --by at a time, and its --reference."
                )
            ask_for_reference(groups, options)


def ask_for_reference(names: Sequence[str], options: Options) -> None:
    """Unless --reference is one of these, or there is nothing to choose from."""
    distinct = list(dict.fromkeys(names))
    if len(distinct) < 2 or options.reference in distinct:
        return
    choices = [Choice(f"{name} is the standard", {"reference": name}) for name in distinct]
    question = Question(
        "A one-sided test or a margin needs a reference. Which is the standard that the others "
        "must match or beat?",
        choices[:_MOST_CHOICES],
        "Or name another in the same way." if len(choices) > _MOST_CHOICES else "",
    )
    raise OpenQuestions([question])
