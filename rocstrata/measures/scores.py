"""The functions that take a truth and scores as arrays."""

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
    as_truth,
    as_vector,
    as_weights,
    check_aligned,
    check_runs,
    check_unit_range,
    has_runs,
    unwrapped,
)
from rocstrata.choices import (
    Alternative,
    Average,
    Inference,
    Model,
    OutcomeKind,
    Pairing,
    Scale,
    inference_of,
)
from rocstrata.errors import InputError, check_choice
from rocstrata.functions import Function
from rocstrata.inference.average import mean_over_runs, means_over_tasks
from rocstrata.inference.comparison import Comparison, Pair, compare
from rocstrata.inference.estimate import Estimate, describe, recast
from rocstrata.inference.hypothesis import Hypothesis
from rocstrata.inference.sample import Cohort
from rocstrata.measures.calls import kinds_of, samples_of
from rocstrata.measures.measure import Measure
from rocstrata.measures.registry import check_scores, find_measure, takes_classes
from rocstrata.roc.joint_test import joint_test
from rocstrata.roc.models import EMPIRICAL, model_for, roc_model
from rocstrata.roc.trust import find_misfit, find_unlike


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class AucComparison(Comparison):
    """The result of `compare_auc`. It is a `Comparison`, and has all that one has.

    Attributes
    ----------
    auc_x, auc_y : float
        The same as `value_x` and `value_y`.
    method : {"independent", "bivariate", "delong", "influence", "cluster", "score", "none"}
    """

    @property
    def auc_x(self) -> float:
        return self.value_x

    @property
    def auc_y(self) -> float:
        return self.value_y

    def __repr__(self) -> str:
        return describe(self, ("design", "method", "auc_x", "auc_y", "difference", "pvalue"))


def compare_auc(
    truth: ArrayLike,
    x: ArrayLike,
    y: ArrayLike,
    *,
    model: Model = "binormal",
    inference: Inference = "auto",
    scale: Scale | None = None,
    cluster: ArrayLike | None = None,
    alternative: Alternative = "two-sided",
    margin: float = 0.0,
) -> AucComparison:
    """Compare the areas under two ROC curves, using every case that has a score.

    The classical statistic is z = (A_x − A_y) / √(s_x² + s_y² − 2 r s_x s_y), with s the standard
    error of an area A. For binormal curves that share cases, all of these come from the joint fit
    [1]_. Otherwise r is the correlation of the cases' influence values, which for the empirical
    area is DeLong's [2]_. The small-sample test is rocstrata's own: it works on Φ⁻¹(A), takes an
    empirical area's s at the hypothesis, and refers z to a t distribution.

    Parameters
    ----------
    truth : array_like
        0/1, −1/1 or boolean.
    x, y : array_like
        Scores; NaN where a case was not read. For two groups, each is NaN outside its own group.
    model : {"binormal", "proper", "empirical"}
    inference : {"auto", "classical", "small-sample"}
        ``auto`` is classical where both areas rest on at least 10 errors: the smaller class's size
        times the area's distance from 0 or 1.
    scale : {"auc", "probit"}, optional
        The older spellings of ``classical`` and ``small-sample``.
    cluster : array_like, optional
        A label per case, such as the patient.
    alternative : {"two-sided", "greater", "less"}
        ``greater`` tests whether x's area exceeds y's.
    margin : float
        Test non-inferiority: that x − y exceeds −margin (with ``less``, stays below +margin).

    Returns
    -------
    AucComparison

    References
    ----------
    .. [1] Metz, Herman and Roe (1998), Medical Decision Making 18, 110-121.
    .. [2] DeLong, DeLong and Clarke-Pearson (1988), Biometrics 44, 837-845.

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> truth = np.repeat([0, 1], 200)
    >>> x = rng.normal(size=400) + 2 * truth
    >>> y = x + 2 * rng.normal(size=400)
    >>> y[::4] = np.nan
    >>> result = compare_auc(truth, x, y)
    >>> print(result.design, result.method, result.n_x_only, result.pvalue < 0.001)
    partially_paired bivariate 100 True
    """
    hypothesis = Hypothesis(inference_of(inference, scale), alternative, margin)
    check_aligned(truth=truth, x=x, y=y, cluster=cluster)
    positive = as_truth(truth)
    cohort, area = Cohort(len(positive), as_clusters(cluster)), roc_model(model).estimate
    first, second = (
        area(cohort.sample(positive, as_vector(s, n))) for n, s in (("x", x), ("y", y))
    )
    result = compare(Pair.of(first, second), hypothesis, joint_test)
    return recast(result, AucComparison)


def estimate(
    truth: ArrayLike | None,
    score: ArrayLike,
    measure: str | Function = "auc",
    *,
    model: Model | None = None,
    threshold: float | None = None,
    weight: ArrayLike | None = None,
    count: ArrayLike | None = None,
    cluster: ArrayLike | None = None,
    confidence: str | ArrayLike | None = None,
    loss: ArrayLike | None = None,
    average: Average = "macro",
    inference: Inference = "auto",
) -> Estimate:
    """Estimate any measure, with its standard error and each case's influence on it.

    A case's influence is the measure's derivative in that case's mass, and the variance is the sum
    of their squares, or of the squares of their sums per cluster [1]_. A fitted curve keeps its
    model's own variance.

    Parameters
    ----------
    truth : array_like
        0/1, −1/1, boolean, or fractions: a truth t is t of a positive and 1 − t of a negative.
        For measures of classes, any labels. None for ``"mean"``, and beside a `loss`.
    score : array_like
        Higher means positive. NaN means that the case was not read. With n × k scores, `truth` is
        n × k too, or holds the k classes in sorted order, and the estimate is the macro mean.
        With runs × n or runs × n × k scores, it is the mean over the runs, and counts their spread.
        For measures of classes: n × k probabilities or logits, or the predicted labels. For
        ``"mean"``, the values. With a `loss` and no truth, the confidence.
    measure : str or callable
        As for ``--measure``, such as ``"average_precision"`` or ``"sensitivity@0.9"``; or a
        function ``f(truth, score)``, whose variance is then the jackknife's.
    model : {"binormal", "proper", "empirical"}, optional
        For measures of the curve. By default binormal, and empirical with fractions or weights.
        If the default curve does not fit, its value is kept, and the result's `reason` says so.
    threshold : float, optional
        For measures of calls: a score at or above it is called positive.
    weight : array_like, optional
        Sampling weights. A weighted case stays one case.
    count : array_like, optional
        How many cases each row stands for.
    cluster : array_like, optional
        A label per case, such as the patient.
    confidence : {"max_probability", "entropy", "margin"} or array_like, optional
        What ranks the predictions in selective prediction. In an array, higher is surer.
    loss : array_like, optional
        What each prediction costs; by default 1 if it is wrong.
    average : {"macro", "micro"}
        Over findings: the mean of their values, or their rows pooled, with each case a cluster.
    inference : {"auto", "classical", "small-sample"}
        The kind of interval that the result gives, unless it is asked for another.

    Returns
    -------
    Estimate

    See Also
    --------
    compare_scores : The same for a difference.

    References
    ----------
    .. [1] Obuchowski (1997), Biometrics 53, 567-578.

    Examples
    --------
    >>> estimate([0, 0, 0, 1, 1, 1], [1, 2, 4, 3, 5, 6], "average_precision")
    Estimate(status='ok', value=0.9167, se=0.09919, n_negative=3, n_positive=3)
    """
    asked = _Asked(measure, model, threshold, weight, count, cluster, confidence, loss, average)
    chosen, (found,) = _estimates(truth, {"score": score}, asked)
    reason = _with_misfits(found.reason, chosen, model, score=found)
    return replace(found, reason=reason, inference=inference_of(inference, None))


def compare_scores(
    truth: ArrayLike | None,
    x: ArrayLike,
    y: ArrayLike,
    measure: str | Function = "auc",
    *,
    model: Model | None = None,
    threshold: float | None = None,
    pairing: Pairing | None = None,
    weight: ArrayLike | None = None,
    count: ArrayLike | None = None,
    cluster: ArrayLike | None = None,
    confidence: Any = None,
    loss: Any = None,
    average: Average = "macro",
    inference: Inference = "auto",
    scale: Scale | None = None,
    alternative: Alternative = "two-sided",
    margin: float = 0.0,
) -> Comparison:
    """Compare two scores in any measure, using every case that has one.

    The classical statistic is z = (x − y) / √(s_x² + s_y² − 2 r s_x s_y), with r the correlation
    of the cases' influence values. Binormal areas have a joint fit [1]_, and plain proportions
    Tango's or Newcombe's test.

    Parameters
    ----------
    truth, measure, model, threshold, weight, count, cluster, average
        As for `estimate`.
    confidence, loss
        As for `estimate`, for both; or a tuple of two, for x and for y.
    x, y : array_like
        Scores; NaN where a case was not read.
    pairing : {"joint", "separate"}, optional
        ``joint`` lets cases with one score borrow from those with both, by the joint fit or else by
        least squares. It is the default for the binormal area alone.
    inference, scale, alternative, margin
        As for `compare_auc`; ``greater`` asks whether x is the better one.

    Returns
    -------
    Comparison

    References
    ----------
    .. [1] Metz, Herman and Roe (1998), Medical Decision Making 18, 110-121.

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> truth = np.repeat([0, 1], 200)
    >>> x = rng.normal(size=400) + 2 * truth
    >>> result = compare_scores(truth, x, x + 2 * rng.normal(size=400), "f1", threshold=1)
    >>> print(result.design, result.difference > 0, result.pvalue < 0.001)
    paired True True
    """
    check_choice("pairing", pairing or "joint", get_args(Pairing))
    asked = _Asked(measure, model, threshold, weight, count, cluster, confidence, loss, average)
    chosen, (first, second) = _estimates(truth, {"x": x, "y": y}, asked)
    hypothesis = Hypothesis(inference_of(inference, scale), alternative, margin)
    pair = Pair.of(first, second, pairing)
    result = compare(pair, hypothesis.facing(chosen.higher_is_better), chosen.own_test)
    return replace(result, reason=_with_misfits(result.reason, chosen, model, x=first, y=second))


def _with_misfits(reason: str, measure: Measure, asked: Model | None, **scores: Estimate) -> str:
    """Add to a reason each score that the model does not fit, unless the user chose the model."""
    if asked is not None or not measure.is_fitted:
        return reason
    reasons = [reason] if reason else []
    fits = {
        name: [measure.model.estimate(leaf.sample) for leaf in found.leaves]
        for name, found in scores.items()
    }
    for name, own in fits.items():
        if misfit := find_misfit(name, own):
            reasons.append(
                f"the {measure.model.name} curve does not fit {name} (its area is "
                f"{misfit.fitted:.3f}, and the empirical one {misfit.empirical:.3f}), so pass "
                'model="empirical"'
            )
    reasons += [
        f"the area of {gap.condition} is fitted ({gap.fitted:.3f}, against an empirical "
        f'{gap.empirical:.3f}) and that of {gap.beside} is not, so pass model="empirical"'
        for gap in find_unlike(fits)
    ]
    return "; ".join(reasons)


@dataclass(frozen=True)
class _Asked:
    measure: str | Function
    model: Model | None
    threshold: float | None
    weight: ArrayLike | None
    count: ArrayLike | None
    cluster: ArrayLike | None
    confidence: Any
    loss: Any
    average: Average

    def cohort(self, size: int) -> Cohort:
        weight, count, cluster = self.weight, self.count, self.cluster
        check_aligned(truth=np.empty(size), weight=weight, count=count, cluster=cluster)
        return Cohort.of(size, as_clusters(cluster), as_counts(count), as_weights(weight))


def _estimates(
    truth: ArrayLike | None, scores: dict[str, ArrayLike], asked: _Asked
) -> tuple[Measure, list[Estimate]]:
    check_choice("average", asked.average, get_args(Average))
    truth, first = unwrapped(truth), next(iter(scores.values()))
    has_threshold = asked.threshold is not None
    kinds: Sequence[OutcomeKind] = ("binary", "classes")
    if truth is None or takes_classes([asked.measure]):
        kinds = kinds_of(truth, first, has_threshold=has_threshold)
    measure = find_measure(asked.measure, EMPIRICAL, has_threshold=has_threshold, kinds=kinds)
    if "confidence" not in measure.needs and not (asked.confidence is None and asked.loss is None):
        raise InputError(f"The measure '{measure.name}' takes no confidence or loss. Leave it out.")
    if truth is not None and "binary" in measure.outcomes:
        return _of_two_classes(truth, scores, measure, asked)
    cohort = asked.cohort(np.shape(unwrapped(first))[-1] if truth is None else len(truth))

    def own(value: Any, place: int) -> Any:
        return value[place] if isinstance(value, tuple) and len(value) == len(scores) else value

    found = []
    for place, (label, score) in enumerate(scores.items()):
        confidence, loss = own(asked.confidence, place), own(asked.loss, place)
        samples = samples_of(measure, cohort, truth, score, asked.threshold, confidence, loss)
        found.append(mean_over_runs(label, [measure(sample) for sample in samples]))
    return measure, found


def _of_two_classes(
    truth: ArrayLike, scores: dict[str, ArrayLike], measure: Measure, asked: _Asked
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
        soft = any(t.dtype != bool and (t * (1 - t) > 0).any() for t in truths)
        measure = replace(measure, model=model_for(model, soft=soft, weighted=weight is not None))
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
        samples = map(cohort.sample, truths, columns)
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
