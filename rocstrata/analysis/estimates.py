"""From an estimate to its row, and to the facts that its reader should know."""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from rocstrata.analysis.design import Limits
from rocstrata.inference.estimate import Estimate, Status
from rocstrata.inference.keys import MICRO, Key
from rocstrata.inference.unknown import PartlyKnown
from rocstrata.io.shapes.model import Cases
from rocstrata.measures.measure import Measure
from rocstrata.measures.registry import takes_classes
from rocstrata.measures.selective import is_reversed
from rocstrata.options import Options
from rocstrata.proportions.estimate import Proportion
from rocstrata.results import Row
from rocstrata.results.estimates import FEWEST_CASES, Concern, Included, Variance
from rocstrata.results.layout import Census, Strata
from rocstrata.roc.area import AreaEstimate
from rocstrata.roc.binormal import BinormalFit
from rocstrata.roc.empirical import EmpiricalAuc
from rocstrata.roc.models import BINORMAL
from rocstrata.roc.trust import fills_in_ties, fits_poorly, has_hook, strays


def census_of(cases: Cases) -> Census:
    cohort = cases.cohort
    firsts = {reading.condition: reading for reading in reversed(cases.readings)}
    sizes = {name: cohort.total(~np.isnan(reading.score)) for name, reading in firsts.items()}
    is_large = max(sizes.values()) >= FEWEST_CASES
    scores = {id(reading.score): reading.score for reading in cases.readings}.values()
    is_crisp = cases.truth.dtype == bool and cases.outcome == "binary"
    is_crisp &= not isinstance(cases.readings[0].outcome, PartlyKnown)
    return Census(
        cases.total,
        positives=cohort.total(cases.truth == 1) if is_crisp else None,
        clusters=cohort.clusters,
        tasks=len(cases.tasks),
        exclusive=cases.exclusive,
        runs=len(cases.iterations),
        is_imputed="imputation" in cases.columns,
        is_soft=cases.is_soft,
        is_weighted=cohort.weight is not None,
        of_lesions=bool(cases.measure),
        has_blanks=any(np.isnan(score).any() for score in scores),
        signs=frozenset(reading.sign for reading in cases.readings),
        outcome=cases.outcome,
        classes=len(cases.classes),
        horizon=cases.horizon,
        is_micro=cases.tasks == [MICRO],
        strays=[name for name, size in sizes.items() if size < 3 and is_large],
    )


def included(census: Census, factors: Sequence[Strata], measures: Sequence[Measure]) -> Included:
    at_cutoff = [m.name for m in measures if census.exclusive and "threshold" in m.needs]
    return Included(census, factors, measures, [n for n in at_cutoff if takes_classes([n])])


def limits_of(estimate: Estimate, options: Options) -> Limits:
    """By the variance of its own cases, or clusters, and runs."""
    low, high = estimate.confidence_interval(options.confidence_level, inference=options.inference)
    method = None if math.isnan(low) else estimate.interval_method(options.inference)
    return Limits(low, high, method)


def interval_cells(estimate: Estimate, limits: Limits) -> dict[str, object]:
    return {
        "estimate": estimate.value,
        "se": estimate.se,
        "ci_low": limits.low,
        "ci_high": limits.high,
        "reason": _reason(estimate, limits),
        "inference": limits.method.basis if limits.method else None,
    }


def estimate_cells(
    measure: Measure, estimate: Estimate, limits: Limits, total: int
) -> dict[str, object]:
    """`total` has the cases of which the estimate's are a share."""
    parameters = (*BINORMAL.parameters, *measure.model.parameters)
    cells = {
        "measure": measure.name,
        "n": estimate.n,
        "n_negative": estimate.n_negative,
        "n_positive": estimate.n_positive,
        "share": estimate.n / total if total else math.nan,
        "status": str(estimate.status),
        "estimate": estimate.value,
        "auc": estimate.value if measure.is_area else math.nan,
        "se": estimate.se,
        "ci_low": limits.low,
        "ci_high": limits.high,
        **{name: getattr(estimate.sole_leaf, name, math.nan) for name in parameters},
        "empirical_auc": getattr(estimate.sole_leaf, "empirical", math.nan),
        **interval_cells(estimate, limits),
    }
    if "binary" not in measure.outcomes:
        cells |= {"n_negative": None, "n_positive": None}
    if isinstance(estimate.sample.outcome, PartlyKnown):
        cells |= estimate.sample.outcome.counts(estimate.sample)
    for companion in measure.companions:
        cells[companion.column] = float(np.mean([companion.of(leaf) for leaf in estimate.leaves]))
    if estimate.corrected is not None:
        cells["estimate_corrected"] = estimate.corrected
    if beside := measure.beside:
        values = beside.of(np.array([estimate.value, limits.low, limits.high]), measure.at)
        for end, value in zip(("", "_low", "_high"), values, strict=True):
            cells[beside.column + end] = value
    return cells


def proportion_cells(estimate: Estimate, limits: Limits) -> dict[str, object]:
    """The counts are those of the cases, also where the estimate is corrected for its cut-off."""
    k = n = None
    if isinstance(share := estimate.sole_leaf, Proportion) and share.sample.is_counted:
        observed = share.tally.table - share.correction
        k, n = (round(np.vdot(cells, observed)) for cells in (share.hits, share.among))
    return {"k": k, "n": n, **interval_cells(estimate, limits)}


def spread_row(key: Key, runs: Iterable[float]) -> Row:
    values = np.array(list(filter(math.isfinite, runs)))
    row = Row({"runs": len(values)}, key)
    if len(values) > 1:
        row |= {"mean": values.mean(), "sd": values.std(ddof=1)}
        row |= {"lowest": values.min(), "highest": values.max()}
    return row


def _reason(estimate: Estimate, limits: Limits) -> str:
    """Why the estimate is not the usual one, or else why it has no interval."""
    if estimate.reason or not math.isnan(limits.low):
        return estimate.reason
    if estimate.no_test:
        return estimate.no_test
    if min(estimate.units) < 2:
        return "a class is a single case or cluster, so there is no interval"
    return "the value does not vary from case to case, so there is no interval"


def variance_of(measure: Measure, estimates: Sequence[Estimate]) -> Variance:
    leaves = [leaf for estimate in estimates for leaf in estimate.leaves]
    unfitted = (leaf.rule.scored and math.isfinite(leaf.value) for leaf in leaves)
    lacks_fits = measure.is_fitted and any(unfitted)
    if measure.is_fitted and leaves[0].sample.is_counted:
        return Variance("information", lacks_fits)
    if any(isinstance(leaf, EmpiricalAuc) and leaf.sample.is_plain for leaf in leaves):
        return Variance("delong", lacks_fits)
    return Variance("binomial" if isinstance(leaves[0], Proportion) else "influence", lacks_fits)


def concerns_of(measure: Measure, estimate: Estimate, *, is_tested: bool) -> frozenset[Concern]:
    """A reader's estimate is not tested itself, so its fit and its size matter less."""
    checks: dict[Concern, Callable[[Estimate], bool]] = {
        Concern.NO_FIT: lambda e: measure.is_fitted and e.status != Status.OK and e.se > 0,
        Concern.STRAYS: strays,
        Concern.TIES: lambda e: is_tested and fills_in_ties(e),
        Concern.BELOW_CHANCE: lambda e: (
            "binary" in measure.outcomes
            and isinstance(e, AreaEstimate)
            and min(e.auc, e.empirical) < 0.5
        ),
        Concern.REVERSED_CONFIDENCE: lambda e: "confidence" in measure.needs and is_reversed(e),
        Concern.HOOK: lambda e: isinstance(e, BinormalFit) and has_hook(e),
        Concern.POOR_FIT: lambda e: is_tested and fits_poorly(e),
    }
    found = {concern for concern, holds in checks.items() if any(map(holds, estimate.leaves))}
    if is_tested and estimate.scarcest < FEWEST_CASES:
        found.add(Concern.FEW_CASES)
    return frozenset(found)


def few_clusters(estimate: Estimate) -> int:
    """The scarcer class's clusters, if they are few though its cases and all clusters are not."""
    sample = estimate.sample
    is_large = min(estimate.scarcest, sample.cohort.clusters) >= FEWEST_CASES
    return min(sample.holders) if is_large and 0 < min(sample.holders) < FEWEST_CASES else 0
