"""Plans from a pilot study's variances."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from rocstrata.errors import InputError, counted, listing
from rocstrata.inference.average import difference, mean
from rocstrata.inference.comparison import Pair, compare
from rocstrata.inference.estimate import Estimate, Status, correlations
from rocstrata.inference.hypothesis import Hypothesis
from rocstrata.inference.pivots import wald_pivot
from rocstrata.inference.readers import reader_power
from rocstrata.inference.scales import IDENTITY
from rocstrata.io.shapes.model import Cases
from rocstrata.measures.measure import Measure
from rocstrata.options import Options, in_panels
from rocstrata.power import MOST_CASES, UnreachableError, class_shares, plan_test
from rocstrata.roc.planning import plan_effect
from rocstrata.unsplit.analysis.crisp.cutoffs import cutoffs_of
from rocstrata.unsplit.analysis.crisp.grid import Samples, measures_of
from rocstrata.unsplit.analysis.readers.panels import Study
from rocstrata.unsplit.sections.draft import Draft, Row
from rocstrata.unsplit.sections.plans import TEST_OPTIONS, add_plans, plan_row
from rocstrata.unsplit.sections.view import Cutoff, label_of

_READING = [
    *in_panels("Reading the file", "Columns"),
    "model",
    "measure",
    "threshold",
    "prevalence",
]
_USUAL_READERS = (3, 4, 5, 6, 8, 10, 12, 15, 20)


def add_pilot_plan(draft: Draft, cases: Cases, options: Options) -> None:
    draft.notes += cases.notes
    if len(cases.tasks) > 1 or len(cases.iterations) > 1:
        raise InputError(
            "A plan is for one finding and one run. Pick them with --where or --positive."
        )
    kept = (
        "Variances and design are" if options.prevalence else "Variances, prevalence and design are"
    )
    basis = f"{kept} those of a pilot of {counted(cases.total, 'case')}"
    if len(cases.readers) > 1:
        rows, aim = _readers(draft, cases, options)
        basis += ", with random readers and cases (Hillis et al. 2011)"
    else:
        rows, aim = _scores(cases.without_readers(), options)
    for row in rows if cases.cluster is not None else []:
        patients = row["cases"] * cases.cohort.clusters / cases.total
        row["patients"] = patients if math.isnan(patients) else math.ceil(patients)
    add_plans(draft, rows, aim, f"{basis}.", options)
    if options.difference is None:
        draft.notes.append(
            "The plan is for the pilot's own effect, which is uncertain. Pass --difference to plan "
            "for the smallest one that matters."
        )


def _measure(samples: Samples) -> tuple[Measure, Cutoff | None]:
    cutoffs = cutoffs_of(samples)
    measure, *others = measures_of(
        replace(samples.options, prevalence=None), samples.cases, bool(cutoffs)
    )
    if others or len(cutoffs) > 1:
        raise InputError("A plan is for one --measure, at one --threshold.")
    if "threshold" not in measure.needs:
        samples.options.refuse(["threshold"], f"a plan for {measure.name}")
    return measure, cutoffs[0] if "threshold" in measure.needs else None


def _population(
    cases: Cases, effect: Estimate, measure: Measure, options: Options
) -> tuple[dict[str, float], float]:
    """The classes' shares, and how many of the pilot's cases one case of the study is worth."""
    own = float(np.average(cases.truth, weights=cases.count))
    if options.prevalence is None:
        return class_shares(own), 1
    if not (
        effect.leaves[0].rule.by_class
        or measure.name.startswith(("sensitivity", "specificity", "lr_"))
    ):
        raise InputError(
            f"{measure.name} changes with the prevalence, so its plan must keep the pilot's. "
            "Leave out --prevalence."
        )
    squares = np.square(effect.influence) * (1 if cases.count is None else cases.count)
    positive = float(squares @ cases.truth / max(squares.sum(), 1e-300))
    growth = positive * own / options.prevalence + (1 - positive) * (1 - own) / (
        1 - options.prevalence
    )
    return class_shares(options.prevalence), 1 / growth


def _name(measure: Measure) -> str:
    return "area" if measure.name == "auc" else label_of(measure)


def _scores(cases: Cases, options: Options) -> tuple[list[Row], str]:
    if len(cases.readings) > 2:
        raise InputError(
            f"A plan is for one score or two, but the pilot has {listing(cases.conditions)}. "
            "Pick with --score or --where."
        )
    own = ["null"] if len(cases.readings) == 1 else []
    options.check_only([*_READING, *TEST_OPTIONS, *own, "difference", "method"], "a pilot's plan")
    samples = Samples(cases, (), options)
    measure, cutoff = _measure(samples)
    found = list(samples.leaves(measure, cutoff).values())
    for name, estimate in zip(cases.conditions, found, strict=True):
        if estimate.status != Status.OK or not estimate.se > 0:
            why = estimate.reason or "too few clusters, or no errors"
            raise InputError(
                f"The pilot gives '{name}' no variance ({why}). Plan with --auc or --proportions."
            )
    gap, z, null_ratio = (
        _one(found[0], options) if len(found) == 1 else _two(found, measure, options)
    )
    shares, worth = _population(
        cases, found[0] if len(found) == 1 else difference(found), measure, options
    )
    variances = [null_ratio * cases.total / worth, cases.total / worth]
    z = z if measure.higher_is_better else -z
    plan = plan_effect(
        z,
        variances,
        shares,
        options.power,
        options.cases,
        options.confidence_level,
        options.alternative,
    )
    return [plan_row(plan)], f"detect a difference of {gap:.3g} in the {_name(measure)}"


def _one(estimate: Estimate, options: Options) -> tuple[float, float, float]:
    """The difference, its z in a study of the pilot's size, and the null variance's ratio."""
    gap, link = (
        estimate.value - options.null if options.difference is None else options.difference,
        estimate.rule.link,
    )
    pivot = wald_pivot(
        estimate.value, estimate.se, link if options.method == "probit" else IDENTITY
    )
    if not all(link.low < value < link.high for value in (options.null, options.null + gap)):
        raise InputError(
            f"--null, and --null plus --difference, must lie between {link.low:g} and "
            f"{link.high:g}."
        )
    return gap, float(np.diff(pivot.distance(options.null + np.array([0, gap])))[0]), 1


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


def _readers(draft: Draft, cases: Cases, options: Options) -> tuple[list[Row], str]:
    own = ("power", "cases", "difference", "readers", "covariance")
    options.check_only([*_READING, *own], "a reader study's plan")
    study = Study.of(cases, options, draft.notes)
    measure, cutoff = _measure(study.samples)
    panel, _ = study.panels(measure, cutoff, draft)
    if len(panel.lines) != 2 or panel.nested:
        raise InputError(
            "A reader study is planned for two modalities with the same readers, but the pilot "
            f"has {listing(panel.lines)}. Pick two with --where."
        )
    anova = panel.anova(list(panel.lines.values()))
    effect = difference(
        [mean([panel.estimates[key] for key in line]) for line in panel.lines.values()]
    )
    shares, worth = _population(cases, effect, measure, options)
    gap = anova.difference(0, 1).value if options.difference is None else options.difference
    if anova.components["var_modality_reader"] < 0:
        draft.notes.append(
            "The pilot's modality × reader variance is negative and is taken as 0, so the plan may "
            "be optimistic."
        )

    def power_at(readers: int, n: float) -> float:
        return reader_power(
            anova.components, gap, readers, n * worth / cases.total, draft.style.alpha
        )

    rows = []
    for readers in [options.readers] if options.readers else _USUAL_READERS:
        try:
            row = plan_row(
                plan_test(partial(power_at, readers), shares, options.power, options.cases)
            )
        except UnreachableError:
            reason = (
                f"a power of {options.power:g} cannot be reached with so few readers, however "
                "many cases they read"
            )
            row = {"cases": math.nan, "power": math.nan, "reason": reason}
        rows.append({"readers": readers} | row | {"highest_power": power_at(readers, MOST_CASES)})
    return rows, f"detect a difference of {abs(gap):.3g} in the mean {_name(measure)}"
