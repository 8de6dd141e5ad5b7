"""Plans from a pilot study's variances, which shrink as pilot cases / cases."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from rocstrata.analysis.crisp.checks import check_fits
from rocstrata.analysis.cutoffs import Chosen, cutoffs_of
from rocstrata.analysis.design import hypothesis_of
from rocstrata.analysis.measures import measures_of, with_model
from rocstrata.analysis.readers.decisions import calls_of
from rocstrata.analysis.readers.design import Panel
from rocstrata.analysis.readers.panels import Study
from rocstrata.analysis.samples import Ranked
from rocstrata.analysis.size.redrawn import Population
from rocstrata.analysis.size.rows import plan_cells
from rocstrata.arrays import Floats
from rocstrata.errors import InputError, listing
from rocstrata.inference.average import difference, mean
from rocstrata.inference.comparison import Comparison, Pair, compare
from rocstrata.inference.estimate import Estimate, Status, correlations
from rocstrata.inference.families import between_conditions, check_reference
from rocstrata.inference.hypothesis import Hypothesis
from rocstrata.inference.joint_power import joint_power
from rocstrata.inference.keys import Key
from rocstrata.inference.loadings import gram, weighted_sum
from rocstrata.inference.pivots import wald_pivot
from rocstrata.inference.readers import one_sided_reader_power, planned_correlation, reader_power
from rocstrata.inference.sample import Sample
from rocstrata.inference.scales import IDENTITY
from rocstrata.inference.simulated_power import SIMULATED_BELOW, Trial, passes, simulated_plan
from rocstrata.io.shapes.model import Cases
from rocstrata.measures.measure import Measure
from rocstrata.options import Options
from rocstrata.options.applies import Situation
from rocstrata.power import (
    MOST_CASES,
    Plan,
    UnreachableError,
    beyond_margin,
    check_beyond_margin,
    class_shares,
    one_sided_power,
    plan_test,
)
from rocstrata.results import Cells, Results, Row
from rocstrata.results.plans import PilotPlans, Target
from rocstrata.roc.planning import plan_effect

_USUAL_READERS = (3, 4, 5, 6, 8, 10, 12, 15, 20)


class _Claim(NamedTuple):
    target: Target
    room: float  # between the assumed difference and the margin
    sign: int  # −1 where a lower value passes


def plan_from_pilot(cases: Cases, options: Options) -> Results:
    if not _is_claim(options):
        Situation.PLAN_WITHOUT_CLAIM.check(options)
    options = with_model(options, cases)
    if len(cases.tasks) > 1 or len(cases.iterations) > 1:
        raise InputError(
            "A plan is for one finding and one run. Pick them with --where or --positive."
        )
    if len(cases.readers) > 1:
        return Results(options, (_for_readers(cases, options),))
    return Results(options, (_for_scores(cases.without_readers(), options),))


def _is_claim(options: Options) -> bool:
    """Whether the tests are one-sided, as the reports make them for a margin or for endpoints."""
    return bool(options.margin or options.margins or options.co_primary)


def _measures(
    cases: Cases, options: Options, cutoffs: Sequence[Chosen]
) -> list[tuple[Measure, Chosen | None]]:
    # --prevalence is that of the planned study, and the pilot is measured at its own.
    own = replace(options, prevalence=None)
    measures = measures_of(own, cases, has_threshold=bool(cutoffs))
    if (len(measures) > 1 and not options.co_primary) or len(cutoffs) > 1:
        raise InputError(
            "A plan is for one --measure, at one --threshold. For the chance that several "
            "measures all pass, add --co-primary."
        )
    if not any("threshold" in measure.needs for measure in measures):
        Situation.PLAN_WITHOUT_CALLS.check(options)
    return [(m, cutoffs[0] if "threshold" in m.needs else None) for m in measures]


def _sides(conditions: Sequence[str], options: Options) -> list[str]:
    """In the order of the reports: the standard comes second."""
    check_reference(options.reference, list(conditions))
    (family,) = between_conditions([[Key(name) for name in conditions]], options.reference, "")
    return [key.condition for key in family.pairs[0]]


def _claim(
    measure: Measure, pair: Sequence[Estimate], options: Options, *, is_first: bool
) -> _Claim:
    """`pair` has the pilot's two estimates. --difference is that of the first measure."""
    if pair[0].rule.is_ratio or measure.ideal is not None:
        raise InputError(
            f"A plan with --margin or --co-primary is for differences with a better side, and "
            f"{measure.name} has none. Plan for another measure, such as sensitivity."
        )
    gap = pair[0].value - pair[1].value
    if is_first and options.difference is not None:
        gap = options.difference
    hypothesis = hypothesis_of(measure, options)
    room = beyond_margin(gap, hypothesis.margin, hypothesis.alternative)
    check_beyond_margin(room, options.cases, f"The difference in {measure.name} ({gap:.3g})")
    return _Claim(
        Target(measure, gap, hypothesis.margin), room, -1 if hypothesis.alternative == "less" else 1
    )


def _own_powers(targets: Sequence[Target], powers: Sequence[float]) -> dict[str, float]:
    pairs = zip(targets, powers, strict=True)
    return {f"power_{t.measure.name}": power for t, power in pairs} if len(targets) > 1 else {}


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
    cutoffs = cutoffs_of(cases, options, ranked.whole)
    # The plan is for the curves that a report on the pilot would use.
    ranked, _ = check_fits(ranked, [measure for measure, _ in _measures(cases, options, cutoffs)])
    asked = _measures(cases, ranked.options, cutoffs)
    if len(cases.readings) == 1:
        Situation.PILOT_OF_ONE.check(options)
    if _is_claim(options):
        return _for_claims(ranked, asked)
    ((measure, cutoff),) = asked
    found = list(_estimates(ranked, measure, cutoff).values())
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
    return PilotPlans([_row(plan_cells(plan), cases)], [Target(measure, gap)], cases.total)


def _estimates(ranked: Ranked, measure: Measure, cutoff: Chosen | None) -> dict[str, Estimate]:
    found = dict(zip(ranked.cases.conditions, ranked.leaves(measure, cutoff).values(), strict=True))
    for name, estimate in found.items():
        if estimate.status != Status.OK or not estimate.se > 0:
            why = estimate.reason or "too few clusters, or no errors"
            raise InputError(
                f"The pilot gives '{name}' no variance ({why}). Plan with --auc or --proportions."
            )
    return found


def _for_claims(ranked: Ranked, asked: Sequence[tuple[Measure, Chosen | None]]) -> PilotPlans:
    """Non-inferiority or superiority of one score, in every measure at once."""
    cases, options = ranked.cases, ranked.options
    Situation.PILOT_OF_TWO.check(options)
    Situation.ONE_SIDED_PLAN.check(options)
    sides = _sides(cases.conditions, options)
    claims, pairs, effects, spreads = list[_Claim](), [], [], []
    for measure, cutoff in asked:
        found = _estimates(ranked, measure, cutoff)
        pair = [found[side] for side in sides]
        claims.append(_claim(measure, pair, options, is_first=not claims))
        pairs.append(pair)
        effects.append(difference(pair))
        shares, size = _population(cases, effects[-1], measure, options.prevalence)
        spreads.append(_compared(pair, measure).se * math.sqrt(size))
    signs, targets = [claim.sign for claim in claims], [claim.target for claim in claims]
    correlation = correlations(effects) * np.outer(signs, signs)

    def powers_at(n: float) -> list[float]:
        each, level = zip(claims, spreads, strict=True), options.confidence_level
        return [one_sided_power(claim.room * math.sqrt(n), sd, sd, level) for claim, sd in each]

    plan = plan_test(
        lambda n: joint_power(powers_at(n), correlation), shares, options.power, options.cases
    )
    powers = powers_at(plan.cases)
    estimates = [estimate for pair in pairs for estimate in pair]
    if _expected_errors(estimates, cases, plan) < SIMULATED_BELOW:
        trial = _trial(Population.of(cases, estimates), sides, pairs, claims, options)
        aim = options.power if options.cases is None else None
        plan, powers = simulated_plan(plan, trial, shares, aim, options.confidence_level)
    cells = plan_cells(plan) | _own_powers(targets, powers)
    return PilotPlans([_row(cells, cases)], targets, cases.total, sides=sides)


def _expected_errors(estimates: Sequence[Estimate], pilot: Cases, plan: Plan) -> float:
    """The fewest in the pilot, times the growth of the class that grows least."""
    shares = class_shares(float(np.average(pilot.truth, weights=pilot.count)))
    growth = min(plan.groups[name] / (share * pilot.total) for name, share in shares.items())
    return growth * min(estimate.errors for estimate in estimates)


def _trial(
    population: Population,
    sides: Sequence[str],
    pairs: Sequence[list[Estimate]],
    claims: Sequence[_Claim],
    options: Options,
) -> Trial:
    """Draw a study from the pilot, and test each claim on it."""
    # The drawn studies scatter about the pilot's own difference. So each null value is put as far
    # from that as the margin lies from the assumed difference.
    nulls = [
        _compared(pair, claim.target.measure).difference - claim.sign * claim.room
        for pair, claim in zip(pairs, claims, strict=True)
    ]

    def trial(groups: Mapping[str, int], rng: np.random.Generator) -> list[bool]:
        samples, passed = population.samples(groups, rng), []
        for pair, claim, null in zip(pairs, claims, nulls, strict=True):
            x, y = (_on(samples[side], own) for side, own in zip(sides, pair, strict=True))
            own_test, level = claim.target.measure.own_test, options.confidence_level
            passed.append(
                passes(x, y, own_test, null, "less" if claim.sign < 0 else "greater", level)
            )
        return passed

    return trial


def _on(sample: Sample, estimate: Estimate) -> Estimate:
    """The same measure, at the same cut-off, on other cases."""
    return estimate.remade(lambda _: sample)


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


def _compared(found: list[Estimate], measure: Measure) -> Comparison:
    result = compare(Pair.of(found[0], found[1]), Hypothesis("small-sample"), measure.own_test)
    # Equal variances with a correlation of 1 leave rounding, and not 0.
    if not result.se > 1e-6 * found[0].se:
        raise InputError("The pilot's two scores rank the cases alike, so it gives no variance.")
    return result


def _two(found: list[Estimate], measure: Measure, options: Options) -> tuple[float, float, float]:
    result = _compared(found, measure)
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
    panels = _panels(cases, options)
    sides = _sides(list(panels[0].lines), options)
    claims, sizes, components = [], [], []
    for panel in panels:
        lines = [panel.lines[side] for side in sides]
        pair = [mean([panel.estimates[key] for key in line]) for line in lines]
        shares, size = _population(cases, difference(pair), panel.measure, options.prevalence)
        sizes.append(size)
        anova = panel.anova(lines)
        if not anova.difference(0, 1).se > 0:
            raise InputError(
                f"The pilot gives the difference in {panel.measure.name} no variance "
                f"({panel.why_no_interval(*lines)}). Plan from a larger or harder pilot."
            )
        components.append(anova.components)
        if _is_claim(options):
            claims.append(_claim(panel.measure, pair, options, is_first=panel is panels[0]))
        else:
            gap = anova.difference(0, 1).value if options.difference is None else options.difference
            claims.append(_Claim(Target(panel.measure, abs(gap)), gap, 1))
    power_of = one_sided_reader_power if _is_claim(options) else reader_power
    differences, covariance = _readers_differences(panels, sides, claims)
    targets = [claim.target for claim in claims]

    def powers_at(readers: int, n: float) -> list[float]:
        each = zip(components, claims, sizes, strict=True)
        return [
            power_of(c, claim.room, readers, n / size, options.alpha) for c, claim, size in each
        ]

    def power_at(readers: int, n: float) -> float:
        correlation = planned_correlation(differences, covariance, readers, n / np.array(sizes))
        return joint_power(powers_at(readers, n), correlation)

    rows = []
    for readers in [options.readers] if options.readers else _USUAL_READERS:
        try:
            plan = plan_test(partial(power_at, readers), shares, options.power, options.cases)
            cells = plan_cells(plan) | _own_powers(targets, powers_at(readers, plan.cases))
        except UnreachableError:
            reason = (
                f"a power of {options.power:g} cannot be reached with so few readers, however "
                "many cases they read"
            )
            cells = {"cases": math.nan, "power": math.nan, "reason": reason, "simulations": 0}
            cells |= _own_powers(targets, [math.nan] * len(targets))
        highest = power_at(readers, MOST_CASES)
        rows.append(_row({"readers": readers, **cells, "highest_power": highest}, cases))
    is_negative = any(own["var_modality_reader"] < 0 for own in components)
    left_out = list(dict.fromkeys(reader for panel in panels for reader in panel.left_out))
    claimed = sides if _is_claim(options) else []
    return PilotPlans(rows, targets, cases.total, is_negative, left_out, claimed)


def _panels(cases: Cases, options: Options) -> list[Panel]:
    if options.covariance == "u-statistic":
        raise InputError(
            "A plan rests on the Obuchowski-Rockette components, which --covariance u-statistic "
            "does not give. Leave it out."
        )
    study, _ = Study.of(cases, options).checked()
    called, cutoffs = calls_of(study)
    panels = [
        (called if cutoff else study).panels(measure, cutoff)[0]
        for measure, cutoff in _measures(study.cases, study.options, cutoffs)
    ]
    if len(panels[0].lines) != 2 or panels[0].nested:
        raise InputError(
            "A reader study is planned for two modalities with the same readers, but the pilot "
            f"has {listing(panels[0].lines)}. Pick two with --where."
        )
    return panels


def _readers_differences(
    panels: Sequence[Panel], sides: Sequence[str], claims: Sequence[_Claim]
) -> tuple[Floats, Floats]:
    """By measure and reader, with the better side up; and their covariance."""
    readers = [name for name in panels[0].readers if all(name in p.readers for p in panels)]
    if len(readers) < 2:
        raise InputError("Fewer than two readers have every measure. Plan for fewer measures.")
    values, loadings = [], []
    for panel, claim in zip(panels, claims, strict=True):
        terms = panel.terms(on_logs=False)
        for reader in readers:
            x, y = (terms[panel.lines[side][panel.readers.index(reader)]] for side in sides)
            values.append(claim.sign * (x.value - y.value))
            loadings.append(weighted_sum([x.loadings, y.loadings], [claim.sign, -claim.sign]))
    return np.reshape(values, (len(panels), -1)), gram(loadings)
