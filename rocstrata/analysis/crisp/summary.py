"""Choose the numbers of the table that papers print."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from rocstrata.inference.keys import Key
from rocstrata.options import Options
from rocstrata.results import Part, Results, Row
from rocstrata.results.comparisons import Comparisons, Pairs, Summarized, Summary, Tested
from rocstrata.results.estimates import Runs, Value
from rocstrata.results.unknown import AtHorizon

_OF_A_VALUE = (
    *("condition", "group", "task", "factor", "cutoff", "threshold"),
    *("measure", "estimate", "ci_low", "ci_high"),
)
_OF_A_TEST = ("pvalue", "pvalue_adjusted", "pvalue_classical", "inference")


def summaries(
    measures: Sequence[Sequence[Comparisons]], reference: str | None
) -> Iterator[Summary]:
    """`measures` has each one's comparisons, in the order of its views."""
    layouts = [found.layout for found in measures[0]]
    stratified = [i for i, own in enumerate(layouts) if own.is_shown and own.strata.names]
    if layouts[0].has_conditions or not stratified:
        yield _against_reference([own[0] for own in measures], reference, of_strata=False)
    for i in stratified:
        if layouts[0].has_conditions:
            yield _strata_by_condition(measures[0][i])
            # The data table has kept to the first measure.
            others = [own[i] for own in measures[1:] if len(own) > i and layouts[i].strata.factor]
            yield from (replace(_strata_by_condition(own), rows=[]) for own in others)
        else:
            views = [own[i] for own in measures if len(own) > i]
            yield _of_strata(views, reference)


def gathered(results: Results) -> Results:
    """Print the conditions' summaries at all horizons as one, with its spreads and its best."""
    runs = [part for part in results.of_kind(Runs) if part.kind == "iteration"]
    spreads = {(part.layout, row.key): row for part in runs for row in part.spreads if "sd" in row}
    joined: dict[tuple[object, ...], Summary] = {}

    def completed(own: Summarized) -> Summarized:
        keys = (value.key for value in own.values if (own.layout, value.key) in spreads)
        by_key = {key: spreads[own.layout, key] for key in keys}
        return replace(own, spreads=by_key, best=_best(own, results.options))

    def without_print(part: Part) -> Part:
        """A summary keeps its place in the data table."""
        if isinstance(part, AtHorizon):
            return replace(part, parts=[without_print(inner) for inner in part.parts])
        if not (isinstance(part, Summary) and part.shape == "conditions"):
            return part
        alike = (part.reference, *(value.key.condition for value in part.measures[0].values))
        earlier = joined[alike].measures if alike in joined else []
        joined[alike] = replace(part, measures=[*earlier, *map(completed, part.measures)], rows=[])
        return replace(part, measures=[])

    parts = [without_print(part) for part in results.parts]
    # Each is printed before those that were added earlier.
    return replace(results, parts=(*parts, *reversed(joined.values())))


def _best(own: Summarized, options: Options) -> Value | None:
    measure = own.layout.measure
    known = [value for value in own.values if not math.isnan(value["estimate"])]
    if len(known) < 2:
        return None
    if (ideal := measure.ideal) is not None:
        return min(known, key=lambda value: abs(value["estimate"] - ideal))
    pick = min if own.is_lower_better(options.alternative) else max
    return pick(known, key=lambda value: value["estimate"])


def _of_strata(views: Sequence[Comparisons], reference: str | None) -> Summary:
    """Groups are printed against the largest. The data table keeps its rows, against the last."""
    layout, values = views[0].layout, views[0].estimates.values
    found = _against_reference(views, reference, of_strata=True)
    tested = [
        k
        for k in layout.lines[0][:-1]
        if k.group != layout.strata.missing and not values[k].untested
    ]
    is_sided = any(f.hypothesis.alternative != "two-sided" for view in views for f in view.families)
    if reference in layout.strata.names or is_sided or not (layout.strata.factor and tested):
        return found
    largest = max(tested, key=lambda key: values[key]["n"])
    return replace(_against_reference(views, largest.group, of_strata=True), rows=found.rows)


def _against_reference(
    measures: Sequence[Comparisons], reference: str | None, *, of_strata: bool
) -> Summary:
    """Conditions, or one condition's strata; each is compared with the reference."""
    lines = [m.layout.lines[0] if of_strata else m.layout.conditions for m in measures]
    layout, values = measures[0].layout, measures[0].estimates.values
    names = [layout.stratum(key) if of_strata else key.condition for key in lines[0]]
    candidates = lines[0]
    if of_strata:
        candidates = [key for key in lines[0][:-1] if key.group != layout.strata.missing]
        candidates = candidates[: len(layout.strata.cuts) or None]
    # The pairs are first against second, so the last is the one that a one-sided test is against.
    last = max((i for i, key in enumerate(candidates) if not values[key].untested), default=0)
    base = names.index(reference) if reference in names else last
    summarized, rows = [], []
    for found, line in zip(measures, lines, strict=True):
        kind = "strata" if of_strata else "conditions"
        family = next((own for own in found.families if own.kind == kind), None)
        effects = _effects(family, line[base]) if family else {}
        own = [found.estimates.values[key] for key in line]
        summarized.append(Summarized(found.layout, own, effects, family if effects else None))
        for value in own:
            against = names[base] if value.key in effects else None
            rows.append(_row(value, effects.get(value.key), reference=against))
    return Summary("strata" if of_strata else "conditions", summarized, rows, base)


def _strata_by_condition(found: Comparisons) -> Summary:
    """Two conditions also have their difference in each stratum."""
    layout = found.layout
    within = (family for family in found.families if family.kind.startswith("conditions_by"))
    family = next(within, None) if len(layout.lines) == 2 else None
    effects = {key: row for row in family.rows for key in (row.key, row.versus)} if family else {}
    effects = {first: effects[first] for first, *_ in layout.columns if first in effects}
    values = [found.estimates.values[key] for column in layout.columns for key in column]
    rows = [_row(value, effects.get(value.key)) for value in values]
    return Summary("strata by condition", [Summarized(layout, values, effects, family)], rows)


def _effects(family: Pairs, base: Key) -> dict[Key, Tested]:
    rows = (_turned(row) if row.key == base else row for row in family.rows)
    return {row.key: row for row in rows if row.versus == base}


def _turned(row: Tested) -> Tested:
    """The same comparison, with its sides swapped."""
    cells = {"estimate_x": row["estimate_y"], "estimate_y": row["estimate_x"]}
    cells["difference"] = -row["difference"]
    for end in ("", "_adjusted") if "ci_low_adjusted" in row else ("",):
        cells |= {f"ci_low{end}": -row[f"ci_high{end}"], f"ci_high{end}": -row[f"ci_low{end}"]}
        turns = (("", ""), (f"_low{end}", f"_high{end}"), (f"_high{end}", f"_low{end}"))
        for name, other in turns if "ratio" in row else ():
            cells[f"ratio{name}"] = 1 / row[f"ratio{other}"] if row[f"ratio{other}"] else math.inf
    return replace(row | cells, key=row.versus, versus=row.key)


def _row(value: Value, effect: Tested | None, **more: object) -> Row:
    cells = {name: value[name] for name in _OF_A_VALUE if name in value} | more
    if effect is not None:
        word = "ratio" if "ratio" in effect else "difference"
        cells |= zip((word, f"{word}_low", f"{word}_high"), effect.effect, strict=True)
        cells |= {name: effect[name] for name in _OF_A_TEST}
    return Row(cells, value.key)
