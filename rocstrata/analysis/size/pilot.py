"""Plans from a pilot study's variances."""

import math
from functools import partial

import numpy as np

from rocstrata.analysis.readers import fit_panel
from rocstrata.errors import InputError, counted, listing
from rocstrata.inference.estimate import Status, correlations
from rocstrata.inference.pivots import wald_pivot
from rocstrata.inference.readers import reader_power
from rocstrata.inference.scales import IDENTITY, PROBIT
from rocstrata.io.shapes.model import Cases
from rocstrata.measures.scores import compare_auc
from rocstrata.options import Options, in_panels
from rocstrata.power import MOST_CASES, UnreachableError, class_shares, plan_test
from rocstrata.roc.area import AreaEstimate
from rocstrata.roc.models import roc_model
from rocstrata.roc.planning import plan_effect
from rocstrata.sections.draft import Draft, Row
from rocstrata.sections.plans import TEST_OPTIONS, add_plans, plan_row

_READING = [*in_panels("Reading the file", "Columns"), "model"]
_USUAL_READERS = (3, 4, 5, 6, 8, 10, 12, 15, 20)


def add_pilot_plan(draft: Draft, cases: Cases, options: Options) -> None:
    draft.notes += cases.notes
    basis = (
        "Variances, prevalence and design are those of a pilot of "
        f"{counted(len(cases.truth), 'case')}"
    )
    if len(cases.readers) > 1:
        rows, aim = _readers(draft, cases, options)
        basis += ", with random readers and cases (Hillis et al. 2011)"
    else:
        rows, aim = _areas(cases, options)
    add_plans(draft, rows, aim, f"{basis}.", options)
    if options.difference is None:
        draft.notes.append(
            "The plan is for the pilot's own effect, which is uncertain. Pass --difference to plan "
            "for the smallest one that matters."
        )


def _shares(cases: Cases) -> dict[str, float]:
    return class_shares(float(cases.truth.mean()))


def _areas(cases: Cases, options: Options) -> tuple[list[Row], str]:
    if len(cases.readings) > 2:
        names = listing(reading.condition for reading in cases.readings)
        raise InputError(
            f"A plan is for one score or two, but the pilot has {names}. Pick with --score or "
            "--where."
        )
    own = ["null"] if len(cases.readings) == 1 else []
    options.check_only([*_READING, *TEST_OPTIONS, *own, "difference", "method"], "a pilot's plan")
    estimate = roc_model(options.model).estimate
    areas = [estimate(cases.cohort.sample(cases.truth, r.score)) for r in cases.readings]
    for reading, area in zip(cases.readings, areas, strict=True):
        if area.status != Status.OK or not area.se > 0:
            why = area.reason or "too few clusters"
            raise InputError(
                f"The pilot gives '{reading.condition}' no variance ({why}). Plan with --auc."
            )
    gap, z, null_ratio = (_one_area if len(areas) == 1 else _two_areas)(cases, areas, options)
    size = len(cases.truth)
    variances = [null_ratio * size, size]
    plan = plan_effect(
        z,
        variances,
        _shares(cases),
        options.power,
        options.cases,
        options.confidence_level,
        options.alternative,
    )
    return [plan_row(plan)], f"detect a difference of {gap:.3g} in the area"


def _one_area(
    cases: Cases, areas: list[AreaEstimate], options: Options
) -> tuple[float, float, float]:
    """The difference, its z in a study of the pilot's size, and the null variance's ratio."""
    gap = areas[0].auc - options.null if options.difference is None else options.difference
    pivot = wald_pivot(
        areas[0].auc, areas[0].se, PROBIT if options.method == "probit" else IDENTITY
    )
    if not (0 < options.null < 1 and 0 < options.null + gap < 1):
        raise InputError("--null, and --null plus --difference, must lie between 0 and 1.")
    return gap, float(np.diff(pivot.distance(options.null + np.array([0, gap])))[0]), 1


def _two_areas(
    cases: Cases, areas: list[AreaEstimate], options: Options
) -> tuple[float, float, float]:
    x, y = (reading.score for reading in cases.readings)
    result = compare_auc(cases.truth, x, y, model=options.model, cluster=cases.cluster)
    if not result.se > 0:
        raise InputError("The pilot's two scores rank the cases alike, so it gives no variance.")
    gap = result.difference if options.difference is None else options.difference
    if options.method == "probit":
        return gap, result.statistic if options.difference is None else gap / result.se, 1
    # Under the null hypothesis, pROC gives both areas the first one's variance.
    first, second = (area.se for area in areas)
    null = 2 * first * (first - correlations(areas)[0, 1] * second)
    if not null > 0:
        raise InputError(
            "With --method obuchowski this pilot's null variance is negative. Leave it out."
        )
    return gap, gap / result.se, float(null) / result.se**2


def _readers(draft: Draft, cases: Cases, options: Options) -> tuple[list[Row], str]:
    own = ("power", "cases", "difference", "readers", "covariance")
    options.check_only([*_READING, *own], "a reader study's plan")
    panel = fit_panel(cases, options, draft.notes)
    if len(panel.modalities) != 2:
        raise InputError(
            f"A reader study is planned for two modalities, but the pilot has "
            f"{listing(panel.modalities)}. Pick two with --where."
        )
    anova = panel.anova([panel.keys(modality) for modality in panel.modalities], options)
    gap = anova.difference(0, 1).value if options.difference is None else options.difference
    if anova.components["var_modality_reader"] < 0:
        draft.notes.append(
            "The pilot's modality × reader variance is negative and is taken as 0, so the plan may "
            "be optimistic."
        )

    def power_at(readers: int, n: float) -> float:
        return reader_power(anova.components, gap, readers, n / len(cases.truth), draft.style.alpha)

    rows = []
    for readers in [options.readers] if options.readers else _USUAL_READERS:
        try:
            row = plan_row(
                plan_test(partial(power_at, readers), _shares(cases), options.power, options.cases)
            )
        except UnreachableError:
            reason = (
                f"a power of {options.power:g} cannot be reached with so few readers, however "
                "many cases they read"
            )
            row = {"cases": math.nan, "power": math.nan, "reason": reason}
        rows.append({"readers": readers} | row | {"highest_power": power_at(readers, MOST_CASES)})
    return rows, f"detect a difference of {abs(gap):.3g} in the mean area"
