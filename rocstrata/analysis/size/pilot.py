"""Plans from a pilot study's variances, which shrink as pilot cases / cases."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from rocstrata.analysis.cutoffs import Chosen, cutoffs_of
from rocstrata.analysis.measures import measures_of, with_model
from rocstrata.analysis.readers.panels import Study
from rocstrata.analysis.samples import Ranked
from rocstrata.analysis.size.rows import plan_cells
from rocstrata.errors import InputError, listing
from rocstrata.inference.average import difference, mean
from rocstrata.inference.comparison import Pair, compare
from rocstrata.inference.estimate import Estimate, Status, correlations
from rocstrata.inference.hypothesis import Hypothesis
from rocstrata.inference.pivots import wald_pivot
from rocstrata.inference.readers import reader_power
from rocstrata.inference.scales import IDENTITY
from rocstrata.io.shapes.model import Cases
from rocstrata.measures.measure import Measure
from rocstrata.options import Options
from rocstrata.options.applies import Situation
from rocstrata.power import MOST_CASES, UnreachableError, class_shares, plan_test
from rocstrata.results import Cells, Results, Row
from rocstrata.results.plans import PilotPlans
from rocstrata.roc.planning import plan_effect

_USUAL_READERS = (3, 4, 5, 6, 8, 10, 12, 15, 20)


def plan_from_pilot(cases: Cases, options: Options) -> Results:
    options = with_model(options, cases)
    if len(cases.tasks) > 1 or len(cases.iterations) > 1:
        raise InputError(
            "A plan is for one finding and one run. Pick them with --where or --positive."
        )
    if len(cases.readers) > 1:
        return Results(options, (_for_readers(cases, options),))
    return Results(options, (_for_scores(cases.without_readers(), options),))


def _measure(ranked: Ranked) -> tuple[Measure, Chosen | None]:
    cases, options = ranked.cases, ranked.options
    cutoffs = cutoffs_of(cases, options, ranked.whole)
    # --prevalence is that of the planned study, and the pilot is measured at its own.
    own = replace(options, prevalence=None)
    measure, *others = measures_of(own, cases, has_threshold=bool(cutoffs))
    if others or len(cutoffs) > 1:
        raise InputError("A plan is for one --measure, at one --threshold.")
    if "threshold" in measure.needs:
        return measure, cutoffs[0]
    Situation.PLAN_WITHOUT_CALLS.check(options)
    return measure, None


def _population(
    cases: Cases, effect: Estimate, measure: Measure, prevalence: float | None
) -> tuple[dict[str, float], float]:
    """The classes' shares, and the cases of that mix that are worth as much as the pilot."""
    own = float(np.average(cases.truth, weights=cases.count))
    if prevalence is None:
        return class_shares(own), cases.total
    if measure.prevalence_is != "ignored":
        raise InputError(
            f"{measure.name} changes with the prevalence, so its plan must keep the pilot's. "
            "Leave out --prevalence."
        )
    # Each class's part of the variance grows as its share of the cases falls.
    squares = np.square(effect.influence) * (1 if cases.count is None else cases.count)
    positive = float(squares @ cases.truth / max(squares.sum(), 1e-300))
    growth = positive * own / prevalence + (1 - positive) * (1 - own) / (1 - prevalence)
    return class_shares(prevalence), cases.total * growth


def _row(cells: Cells, pilot: Cases) -> Row:
    if pilot.cluster is None:
        return Row(cells)
    patients = cells["cases"] * pilot.cohort.clusters / pilot.total
    return Row(cells) | {"patients": patients if math.isnan(patients) else math.ceil(patients)}


def _for_scores(cases: Cases, options: Options) -> PilotPlans:
    if len(cases.readings) > 2:
        raise InputError(
            f"A plan is for one score or two, but the pilot has {listing(cases.conditions)}. "
            "Pick with --score or --where."
        )
    Situation.PILOT.check(options)
    ranked = Ranked(cases, (), options)
    measure, cutoff = _measure(ranked)
    found = list(ranked.leaves(measure, cutoff).values())
    for name, estimate in zip(cases.conditions, found, strict=True):
        if estimate.status != Status.OK or not estimate.se > 0:
            why = estimate.reason or "too few clusters, or no errors"
            raise InputError(
                f"The pilot gives '{name}' no variance ({why}). Plan with --auc or --proportions."
            )
    if len(found) == 1:
        effect = found[0]
        gap, z, null_ratio = _one(effect, options)
    else:
        Situation.PILOT_OF_TWO.check(options)
        effect = difference(found)
        gap, z, null_ratio = _two(found, measure, options)
    shares, size = _population(cases, effect, measure, options.prevalence)
    plan = plan_effect(
        z if measure.higher_is_better else -z,
        [null_ratio * size, size],
        shares,
        options.power,
        options.cases,
        options.confidence_level,
        options.alternative,
    )
    return PilotPlans([_row(plan_cells(plan), cases)], measure, gap, cases.total)


def _one(estimate: Estimate, options: Options) -> tuple[float, float, float]:
    """The difference, its z in a study of the pilot's size, and the null variance's ratio."""
    link, null = estimate.rule.link, options.null
    gap = estimate.value - null if options.difference is None else options.difference
    if not all(link.low < value < link.high for value in (null, null + gap)):
        raise InputError(
            f"--null, and --null plus --difference, must lie between {link.low:g} and "
            f"{link.high:g}."
        )
    scale = link if options.method == "probit" else IDENTITY
    pivot = wald_pivot(estimate.value, estimate.se, scale)
    at_null, at_aim = pivot.distance(np.array([null, null + gap]))
    return gap, float(at_aim - at_null), 1


def _two(found: list[Estimate], measure: Measure, options: Options) -> tuple[float, float, float]:
    result = compare(Pair.of(found[0], found[1]), Hypothesis("small-sample"), measure.own_test)
    if not result.se > 0:
        raise InputError("The pilot's two scores rank the cases alike, so it gives no variance.")
    gap = result.difference if options.difference is None else options.difference
    if options.method == "probit":
        return gap, result.statistic if options.difference is None else gap / result.se, 1
    # Under the null hypothesis, pROC gives both areas the first one's variance.
    first, second = (estimate.se for estimate in found)
    null = 2 * first * (first - correlations(found)[0, 1] * second)
    if not null > 0:
        raise InputError(
            "With --method obuchowski this pilot's null variance is negative. Leave it out."
        )
    return gap, gap / result.se, float(null) / result.se**2


def _for_readers(cases: Cases, options: Options) -> PilotPlans:
    Situation.READER_PILOT.check(options)
    study = Study.of(cases, options)
    measure, cutoff = _measure(study.ranked)
    panel, _ = study.panels(measure, cutoff)
    if len(panel.lines) != 2 or panel.nested:
        raise InputError(
            "A reader study is planned for two modalities with the same readers, but the pilot "
            f"has {listing(panel.lines)}. Pick two with --where."
        )
    lines = list(panel.lines.values())
    anova = panel.anova(lines)
    effect = difference([mean([panel.estimates[key] for key in line]) for line in lines])
    shares, size = _population(cases, effect, measure, options.prevalence)
    gap = anova.difference(0, 1).value if options.difference is None else options.difference

    def power_at(readers: int, n: float) -> float:
        return reader_power(anova.components, gap, readers, n / size, options.alpha)

    rows = []
    for readers in [options.readers] if options.readers else _USUAL_READERS:
        try:
            plan = plan_test(partial(power_at, readers), shares, options.power, options.cases)
            cells = plan_cells(plan)
        except UnreachableError:
            reason = (
                f"a power of {options.power:g} cannot be reached with so few readers, however "
                "many cases they read"
            )
            cells = {"cases": math.nan, "power": math.nan, "reason": reason}
        highest = power_at(readers, MOST_CASES)
        rows.append(_row({"readers": readers, **cells, "highest_power": highest}, cases))
    is_negative = anova.components["var_modality_reader"] < 0
    return PilotPlans(rows, measure, abs(gap), cases.total, is_negative, panel.left_out)
