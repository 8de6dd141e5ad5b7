"""The functions that take a truth and scores as arrays."""

from dataclasses import dataclass, replace
from typing import Any, get_args

import numpy as np
from numpy.typing import ArrayLike

from rocstrata.arrays import (
    as_clusters,
    as_truth,
    as_vector,
    check_aligned,
)
from rocstrata.choices import (
    Alternative,
    Average,
    Censoring,
    Inference,
    Model,
    Pairing,
    Scale,
    inference_of,
)
from rocstrata.errors import check_choice
from rocstrata.functions import Function
from rocstrata.inference.blanks import LEVEL, pvalue_of_blanks
from rocstrata.inference.comparison import Comparison, Pair, compare
from rocstrata.inference.estimate import Estimate, describe, recast
from rocstrata.inference.families import adjust
from rocstrata.inference.hypothesis import Hypothesis
from rocstrata.inference.sample import Cohort
from rocstrata.measures.inputs import Asked, estimates_of
from rocstrata.measures.measure import Measure
from rocstrata.measures.unknown import partly_known
from rocstrata.roc.joint_test import joint_test
from rocstrata.roc.models import EMPIRICAL, roc_model
from rocstrata.roc.trust import fault_of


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
    pair = Pair.of(first, second)
    if pair.n_shared == first.n == second.n:
        pair = replace(pair, pairing="joint")
    result = compare(pair, hypothesis, joint_test)
    return recast(result, AucComparison)


def estimate(
    truth: ArrayLike | None,
    score: ArrayLike,
    measure: str | Function | None = None,
    *,
    model: Model | None = None,
    threshold: float | None = None,
    weight: ArrayLike | None = None,
    count: ArrayLike | None = None,
    cluster: ArrayLike | None = None,
    confidence: str | ArrayLike | None = None,
    loss: ArrayLike | None = None,
    average: Average = "macro",
    time: ArrayLike | None = None,
    horizon: float | None = None,
    positive: object = 1,
    censored: object = 0,
    censoring: Censoring | None = None,
    verification: ArrayLike | None = None,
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
        function ``f(truth, score)``, whose variance is then the jackknife's. The default is
        ``"auc"``; with a `time` and no `horizon`, it is ``"c_index"``.
    model : {"binormal", "proper", "empirical"}, optional
        For measures of the curve. By default it is binormal, but empirical with fractions,
        weights, clusters, findings or runs. It is also empirical where the binormal curve does not
        fit, and the result's `reason` then says so.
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
    time : array_like, optional
        Each case's follow-up. `truth` is then its status at that time.
    horizon : float, optional
        The time by which an event counts.
    positive, censored : label
        With a `time`, the status of the event, and that of no event yet. Others compete.
    censoring : {"marginal", "stratified"}, optional
        One censoring curve for all cases, or one for each quintile of the score. By default the
        second is used if a test finds that censoring depends on a score, and `reason` says so.
    verification : array_like, optional
        A label per case, or a column of them for each thing that decided who was verified. A truth
        of NaN is then an unverified case.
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
    partly = partly_known(truth, time, horizon, positive, censored, verification, censoring)
    measure = measure or ("c_index" if time is not None and horizon is None else "auc")
    asked = Asked(
        measure, model, threshold, weight, count, cluster, confidence, loss, average, partly
    )
    _, (result,), change = _checked_estimates(truth, {"score": score}, asked)
    reason = "; ".join(filter(None, [result.reason, change]))
    return replace(result, reason=reason, inference=inference_of(inference, None))


def compare_scores(
    truth: ArrayLike | None,
    x: ArrayLike,
    y: ArrayLike,
    measure: str | Function | None = None,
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
    time: ArrayLike | None = None,
    horizon: float | None = None,
    positive: object = 1,
    censored: object = 0,
    censoring: Censoring | None = None,
    verification: ArrayLike | None = None,
    inference: Inference = "auto",
    scale: Scale | None = None,
    alternative: Alternative = "two-sided",
    margin: float = 0.0,
) -> Comparison:
    """Compare two scores in any measure, using every case that has one.

    The classical statistic is z = (x − y) / √(s_x² + s_y² − 2 r s_x s_y), with r the correlation
    of the cases' influence values. Partly paired binormal areas have a joint fit [1]_, and plain
    proportions Tango's or Newcombe's test.

    Parameters
    ----------
    truth, measure, model, threshold, weight, count, cluster, average
        As for `estimate`.
    time, horizon, positive, censored, censoring, verification
        As for `estimate`.
    confidence, loss
        As for `estimate`, for both; or a tuple of two, for x and for y.
    x, y : array_like
        Scores; NaN where a case was not read.
    pairing : {"joint", "separate", "shared"}, optional
        ``joint`` lets cases with one score borrow from those with both, by the joint fit or else by
        least squares; it is the default for partly paired binormal areas. ``shared`` takes the
        cases with both scores; it is the default where the blanks are not at random.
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
    partly = partly_known(truth, time, horizon, positive, censored, verification, censoring)
    measure = measure or ("c_index" if time is not None and horizon is None else "auc")
    asked = Asked(
        measure, model, threshold, weight, count, cluster, confidence, loss, average, partly
    )
    chosen, (first, second), change = _checked_estimates(truth, {"x": x, "y": y}, asked)
    hypothesis = Hypothesis(inference_of(inference, scale), alternative, margin)
    pair, changes = Pair.of(first, second, pairing), [change]
    if pairing is None and _blanks_matter(pair, hypothesis.inference, chosen):
        pair = replace(pair, pairing="shared")
        changes.append("the blanks are not at random, so the shared cases alone were compared")
    result = compare(pair, hypothesis.facing(chosen.higher_is_better), chosen.own_test)
    return replace(result, reason="; ".join(filter(None, [result.reason, *changes])))


def _checked_estimates(
    truth: ArrayLike | None, scores: dict[str, ArrayLike], asked: Asked
) -> tuple[Measure, list[Estimate], str]:
    """With empirical curves, and the reason, where the default fit fails its check."""
    measure, estimates = estimates_of(truth, scores, asked)
    if asked.model is not None or not measure.is_fitted:
        return measure, estimates, ""
    fits = {
        name: [measure.model.estimate(leaf.sample) for leaf in own.leaves]
        for name, own in zip(scores, estimates, strict=True)
    }
    fault = fault_of(fits, needs_shape=not measure.is_area)
    if fault is None:
        return measure, estimates, ""
    measure, estimates = estimates_of(truth, scores, replace(asked, model=EMPIRICAL.name))
    failed = " or ".join(fault.models)
    return measure, estimates, f"the curve is empirical, as the binormal one does not fit {failed}"


def _blanks_matter(pair: Pair, inference: Inference, measure: Measure) -> bool:
    """Findings are checked one by one, as their blanks may lie in just one of them."""
    if not pair.is_partial:
        return False
    sides = [(pair.x, pair.y)]
    if len(pair.x.leaves) == len(pair.y.leaves):
        sides = list(zip(pair.x.leaves, pair.y.leaves, strict=True))
    pvalues = [
        pvalue_of_blanks(*both, inference, measure.own_test)
        for x, y in sides
        for both in ((x, y), (y, x))
    ]
    return bool((adjust(np.array(pvalues), "holm") < LEVEL).any())
