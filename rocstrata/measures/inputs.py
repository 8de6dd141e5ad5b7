"""From the arrays that `estimate` and `compare_scores` take to their estimates."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, get_args

import numpy as np
from numpy.typing import ArrayLike

from rocstrata.arrays import (
    Bools,
    Floats,
    Ints,
    as_clusters,
    as_counts,
    as_floats,
    as_labels,
    as_shares,
    as_vector,
    as_weights,
    check_aligned,
    check_runs,
    check_unit_range,
    has_runs,
    unwrapped,
)
from rocstrata.choices import (
    NO_MICRO,
    Average,
    Model,
    OutcomeKind,
)
from rocstrata.errors import InputError, check_choice
from rocstrata.functions import Function
from rocstrata.inference.average import mean_over_runs, means_over_tasks
from rocstrata.inference.estimate import Estimate
from rocstrata.inference.ipcw import FollowUp, censoring_propensity, dependent_censoring
from rocstrata.inference.outcome import Outcome
from rocstrata.inference.sample import Cohort
from rocstrata.inference.unknown import PartlyKnown
from rocstrata.measures.calls import are_yes_or_no, by_column_names, kinds_of, samples_of
from rocstrata.measures.concordance import C_INDEX
from rocstrata.measures.measure import Measure
from rocstrata.measures.registry import check_scores, declared, find_measure, takes_classes
from rocstrata.roc.models import EMPIRICAL, model_for, roc_model


@dataclass(frozen=True)
class Asked:
    measure: str | Function
    model: Model | None
    threshold: float | None
    weight: ArrayLike | None
    count: ArrayLike | None
    cluster: ArrayLike | None
    confidence: Any
    loss: Any
    average: Average
    partly_known: PartlyKnown | None

    def cohort(self, size: int) -> Cohort:
        weight, count, cluster = self.weight, self.count, self.cluster
        check_aligned(truth=np.empty(size), weight=weight, count=count, cluster=cluster)
        return Cohort.of(size, as_clusters(cluster), as_counts(count), as_weights(weight))


def estimates_of(
    truth: ArrayLike | None, scores: dict[str, ArrayLike], asked: Asked
) -> tuple[Measure, list[Estimate]]:
    check_choice("average", asked.average, get_args(Average))
    truth, first = unwrapped(truth), next(iter(scores.values()))
    truth = by_column_names(truth, scores.values())
    is_at_cutoff = any("threshold" in measure.needs for measure in declared([asked.measure]))
    if is_at_cutoff and asked.threshold is None and are_yes_or_no(truth, *scores.values()):
        asked = replace(asked, threshold=1)
    has_threshold = asked.threshold is not None
    kinds: Sequence[OutcomeKind] = ("binary", "classes")
    if isinstance(asked.partly_known, FollowUp):
        has_horizon = math.isfinite(asked.partly_known.horizon)
        kinds = ("follow-up", "binary") if has_horizon else ("follow-up",)
    elif asked.partly_known:
        kinds = ("binary",)
    elif truth is None or takes_classes([asked.measure]):
        kinds = kinds_of(truth, first, has_threshold=has_threshold)
    measure = find_measure(asked.measure, EMPIRICAL, has_threshold=has_threshold, kinds=kinds)
    if "confidence" not in measure.needs and not (asked.confidence is None and asked.loss is None):
        raise InputError(f"The measure '{measure.name}' takes no confidence or loss. Leave it out.")
    if isinstance(asked.partly_known, FollowUp):
        return _of_follow_up(asked.partly_known, scores, measure, asked)
    if asked.partly_known:
        return _of_two_classes(asked.partly_known.truth, scores, measure, asked)
    if truth is not None and "binary" in measure.outcomes:
        return _of_two_classes(truth, scores, measure, asked)
    if asked.average == "micro":
        raise InputError(NO_MICRO.format(name=measure.name))
    cohort = asked.cohort(np.shape(unwrapped(first))[-1] if truth is None else len(truth))

    def own(value: Any, place: int) -> Any:
        return value[place] if isinstance(value, tuple) and len(value) == len(scores) else value

    found = []
    for place, (label, score) in enumerate(scores.items()):
        confidence, loss = own(asked.confidence, place), own(asked.loss, place)
        samples = samples_of(measure, cohort, truth, score, asked.threshold, confidence, loss)
        found.append(mean_over_runs(label, [measure(sample) for sample in samples]))
    return measure, found


def _of_follow_up(
    outcome: FollowUp, scores: dict[str, ArrayLike], measure: Measure, asked: Asked
) -> tuple[Measure, list[Estimate]]:
    """With one censoring curve, unless another choice was made, or its check fails."""
    chosen, estimates = _of_two_classes(outcome.truth, scores, measure, asked)
    if outcome.censoring == "marginal" or measure.name == C_INDEX.name:
        return chosen, estimates
    samples = {
        label: [leaf.sample.unweighed for leaf in estimate.leaves]
        for label, estimate in zip(scores, estimates, strict=True)
    }
    if not (outcome.censoring or dependent_censoring(samples)):
        return chosen, estimates
    stratified = replace(outcome, censoring="stratified", propensity=censoring_propensity(samples))
    chosen, estimates = _of_two_classes(
        outcome.truth, scores, measure, replace(asked, partly_known=stratified)
    )
    if outcome.censoring:
        return chosen, estimates
    reason = "censoring depends on a score, so it was estimated within quintiles of the scores"
    return chosen, [replace(estimate, reason=estimate.reason or reason) for estimate in estimates]


def _of_two_classes(
    truth: ArrayLike, scores: dict[str, ArrayLike], measure: Measure, asked: Asked
) -> tuple[Measure, list[Estimate]]:
    """Or of several findings, or classes, each of which is positive in turn."""
    name, model, threshold, weight = measure.name, asked.model, asked.threshold, asked.weight
    check_aligned(truth=truth, weight=weight, count=asked.count, cluster=asked.cluster)
    runs = {label: _runs(truth, values, label) for label, values in scores.items()}
    truths, classes = _tasks(truth, {label: own[0] for label, own in runs.items()})
    cohort = asked.cohort(len(truths[0]))
    if asked.average == "micro" and len(truths) > 1:
        cohort, truths = cohort.repeated(len(truths)), [np.concatenate(truths, dtype=float)]
        runs = {label: [matrix.T.ravel() for matrix in own] for label, own in runs.items()}
    if measure.needs_layout:
        if "classes" not in measure.needs or classes is None:
            raise InputError(
                f"The measure '{name}' needs more than a truth and a score: for hand_till, "
                "several classes and a column of scores for each; for the others, use compare."
            )
        measure = replace(measure, labels=classes)
    if "model" in measure.needs:
        is_weighted = weight is not None or asked.partly_known is not None
        soft = any(t.dtype != bool and (t * (1 - t) > 0).any() for t in truths)
        has_several = len(truths) > 1 or any(len(own) > 1 for own in runs.values())
        is_pooled = has_several or 0 < cohort.clusters < cohort.total(np.arange(cohort.size))
        chosen = model_for(model, soft=soft, weighted=is_weighted, pooled=is_pooled)
        measure = replace(measure, model=chosen)
    elif model is not None and roc_model(model).is_fitted:
        raise InputError(f"The measure '{name}' has no model. Leave out model.")
    if threshold is not None:
        if "threshold" not in measure.needs or math.isnan(threshold):
            raise InputError(
                f"The measure '{name}' cannot take the threshold {threshold:g}. Leave it out."
            )
        measure = replace(measure, threshold=float(str(threshold)))
    lines = []
    for label, matrix in ((label, matrix) for label, own in runs.items() for matrix in own):
        columns = matrix.T if len(truths) > 1 else [as_vector(matrix, label)]
        check_scores(measure, matrix, label)
        outcomes = [asked.partly_known] if asked.partly_known else map(Outcome, truths)
        samples = (
            own.sample(cohort, column) for own, column in zip(outcomes, columns, strict=True)
        )
        lines.append({f"column {k}": measure(sample) for k, sample in enumerate(samples)})
    by_run = iter(means_over_tasks(lines) if len(truths) > 1 else [x["column 0"] for x in lines])
    return measure, [
        mean_over_runs(label, [next(by_run) for _ in own]) for label, own in runs.items()
    ]


def _runs(truth: Any, values: ArrayLike, label: str) -> list[Floats]:
    """The scores of each run; there is one, unless the array has an axis for them."""
    array = as_floats(values, label)
    if has_runs(array.shape, len(truth)) and len(array):
        check_runs(array, label)
        return list(array)
    if array.ndim > 2:
        raise InputError(
            f"{label} has the shape {array.shape}, and truth has {len(truth):,} cases. Three axes "
            "are runs × cases × findings."
        )
    check_aligned(truth=truth, **{label: values})
    return [array]


def _tasks(truth: ArrayLike, scores: dict[str, Floats]) -> tuple[list[Bools | Floats], Ints | None]:
    """A truth for each column of the scores; and each case's class, if it has just one."""
    widths = {score.shape[1] if score.ndim == 2 else 1 for score in scores.values()}
    width = max(widths)
    if np.ndim(truth) == 2 and np.shape(truth)[1] > 1:
        is_boolean = np.asarray(truth).dtype == np.bool_ and not np.ma.is_masked(truth)
        matrix = np.asarray(truth) if is_boolean else as_floats(truth, "truth")
        if widths != {matrix.shape[1]}:
            raise InputError(f"truth has {matrix.shape[1]} columns, so the scores need as many.")
        check_unit_range(matrix, "truth")
        one_hot = ((matrix == 1).sum(axis=1) == 1).all() and (matrix.sum(axis=1) == 1).all()
        columns = [c == 1 if ((c == 0) | (c == 1)).all() else c for c in matrix.T]
        return columns, matrix.argmax(axis=1) if one_hot else None
    if width < 3:
        return [as_shares(truth)], None
    classes, labels = as_labels(truth, "truth")
    if len(labels) < width and all(label in range(width) for label in labels):
        classes = np.array(labels, dtype=np.intp)[classes]
    elif widths != {len(labels)}:
        raise InputError(f"truth has {len(labels)} classes, but the scores have {width} columns.")
    return [classes == k for k in range(width)], classes
