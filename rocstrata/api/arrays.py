"""The functions that take a truth and scores as arrays. They make cases, as a table does."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict, TypeVar, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike

from rocstrata.analysis.arrays import comparisons_of, estimates_of, rockit_comparison
from rocstrata.api.keywords import Duration, in_days
from rocstrata.arguments import checked_number, checks_arguments
from rocstrata.arrays import as_truth, as_vector, check_aligned, unwrapped
from rocstrata.choices import Alternative, Average, Censoring, Inference, Model, Pairing
from rocstrata.errors import InputError
from rocstrata.functions import Function, with_names
from rocstrata.inference.method import Hypothesis
from rocstrata.inference.public import AucComparison, Comparison, Estimate
from rocstrata.io.shapes.arrays import Arrays, cases_by_measure, cases_from_arrays, text_of
from rocstrata.limits import check_limit
from rocstrata.options import Options
from rocstrata.options.values import exact, items_of
from rocstrata.phrases import quoted
from rocstrata.roc.public import public_estimate

_Result = TypeVar("_Result")


@checks_arguments
def compare_auc(
    truth: ArrayLike,
    x: ArrayLike,
    y: ArrayLike,
    *,
    model: Model = "binormal",
    inference: Inference = "auto",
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
        ``auto`` is classical where both areas have at least 10 expected errors: the smaller
        class's size times the area's distance from 0 or 1.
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
    check_aligned(truth=truth, x=x, y=y, cluster=cluster)
    scores = {"x": as_vector(x, "x"), "y": as_vector(y, "y")}
    arrays = Arrays(as_truth(truth), scores, cluster=cluster)
    options = _options(arrays, "auc", model=model)
    hypothesis = Hypothesis(inference, alternative, margin)
    result = rockit_comparison(cases_from_arrays(arrays, options), options, hypothesis)
    return AucComparison(result, "auc")


class _Keywords(TypedDict, total=False):
    """What `estimate` and `compare_scores` share, for their overloads."""

    model: Model | None
    threshold: float | None
    weight: ArrayLike | None
    count: ArrayLike | None
    cluster: ArrayLike | None
    confidence: Any
    loss: Any
    average: Average
    time: ArrayLike | None
    horizon: Duration | None
    positive: object
    censored: object
    censoring: Censoring | None
    verification: ArrayLike | None
    inference: Inference


class _ComparisonKeywords(_Keywords, total=False):
    pairing: Pairing | None
    alternative: Alternative
    margin: float


@overload
def estimate(  # type: ignore[overload-overlap]
    truth: ArrayLike | None,
    score: ArrayLike,
    measure: str | Function | None = None,
    **keywords: Unpack[_Keywords],
) -> Estimate: ...
@overload
def estimate(
    truth: ArrayLike | None,
    score: ArrayLike,
    measure: Sequence[str | Function],
    **keywords: Unpack[_Keywords],
) -> dict[str, Estimate]: ...
@checks_arguments
def estimate(
    truth: ArrayLike | None,
    score: ArrayLike,
    measure: str | Function | Sequence[str | Function] | None = None,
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
    horizon: Duration | None = None,
    positive: object = None,
    censored: object = None,
    censoring: Censoring | None = None,
    verification: ArrayLike | None = None,
    inference: Inference = "auto",
) -> Estimate | dict[str, Estimate]:
    """Estimate one measure or several, each with its standard error and confidence interval.

    A case's influence is the measure's derivative in that case's mass, and the variance is the sum
    of their squares, or of the squares of their sums per cluster [1]_. A fitted curve keeps its
    model's own variance.

    Parameters
    ----------
    truth : array_like
        0/1, −1/1, boolean, a pair of words such as no and yes, or other labels with `positive`.
        A fraction t is t of a positive and 1 − t of a negative. With a score for each class, or
        with predicted labels, any labels. scikit-survival's structured array of events and times
        stands for `truth` and `time`. None for ``"mean"``, and beside a `loss`.
    score : array_like
        Higher means positive. NaN means that the case was not read. Other forms are:

        - n × k, for k classes: probabilities, or logits, whose softmax is used. The columns are
          the classes in sorted order, unless a data frame names them. Two columns give the
          positive class's probability, or the difference of the logits.
        - n × k beside an n × k `truth`, for k findings. The estimate is their macro mean.
        - runs × n, or runs × n × k. The estimate is the mean over the runs, with their spread.
        - The predicted labels; the values, for ``"mean"``; or, with a `loss` and no truth, the
          confidence.
    measure : str, callable, or a list of them, optional
        As for ``--measure``, such as ``"average_precision"`` or ``"sensitivity@0.9"``; or a
        function ``f(truth, score)``, whose variance is then the jackknife's. With several classes,
        the function gets their numbers and all their probabilities. The default is that of
        `compare`: ``"auc"``, but ``"accuracy"`` for predicted labels, ``"mean"`` without a truth,
        ``"augrc"`` with a `confidence` or a `loss`, and ``"c_index"`` with a `time` alone.
    model : {"binormal", "proper", "empirical"}, optional
        For measures of the curve. By default it is binormal, but empirical with fractions,
        weights, clusters, findings or runs. It is also empirical where the binormal curve does not
        fit, and the result's `reason` then says so.
    threshold : float, optional
        For measures at a cut-off: a score at or above it is a positive prediction.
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
        Each case's follow-up. `truth` is then its status at that time. Durations count in days.
    horizon : float or duration, optional
        The time by which an event counts. A duration, such as a ``Timedelta``, counts in days.
    positive : label or list of labels, optional
        The positive class, against all others; with a `time`, the status of the event. By default
        it is 1, or the second of a known pair of words.
    censored : label, optional
        With a `time`, the status of no event yet; by default 0. Other statuses compete.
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
    Estimate, or dict of Estimate
        For a list of measures, a dict by their names, in their order. Each value is what that
        measure gives alone. A keyword such as `threshold` applies to those that can use it.

    See Also
    --------
    compare_scores : The same for a difference.

    References
    ----------
    .. [1] Obuchowski (1997), Biometrics 53, 567-578.

    Examples
    --------
    >>> truth, score = [0, 0, 0, 1, 1, 1], [1, 2, 4, 3, 5, 6]
    >>> round(estimate(truth, score, "average_precision"), 3)
    0.917
    >>> results = estimate(truth, score, ["sensitivity", "ppv"], threshold=3)
    >>> {name: round(result, 2) for name, result in results.items()}
    {'sensitivity': 1.0, 'ppv': 0.75}
    """
    arrays = Arrays(
        truth, {"score": score}, weight, count, cluster, confidence, loss, time, verification
    )
    options = _options(
        arrays,
        measure,
        threshold=threshold,
        horizon=horizon,
        positive=positive,
        censored=censored,
        model=model,
        average=average,
        censoring=censoring,
        inference=inference,
    )
    estimates = estimates_of(cases_by_measure(arrays, options))
    return _as_asked(measure, options, [public_estimate(core, name) for name, core in estimates])


@overload
def compare_scores(  # type: ignore[overload-overlap]
    truth: ArrayLike | None,
    x: ArrayLike,
    y: ArrayLike,
    measure: str | Function | None = None,
    **keywords: Unpack[_ComparisonKeywords],
) -> Comparison: ...
@overload
def compare_scores(
    truth: ArrayLike | None,
    x: ArrayLike,
    y: ArrayLike,
    measure: Sequence[str | Function],
    **keywords: Unpack[_ComparisonKeywords],
) -> dict[str, Comparison]: ...
@checks_arguments
def compare_scores(
    truth: ArrayLike | None,
    x: ArrayLike,
    y: ArrayLike,
    measure: str | Function | Sequence[str | Function] | None = None,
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
    horizon: Duration | None = None,
    positive: object = None,
    censored: object = None,
    censoring: Censoring | None = None,
    verification: ArrayLike | None = None,
    inference: Inference = "auto",
    alternative: Alternative = "two-sided",
    margin: float = 0.0,
) -> Comparison | dict[str, Comparison]:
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
    inference, alternative, margin
        As for `compare_auc`; ``greater`` asks whether x is the better one.

    Returns
    -------
    Comparison, or dict of Comparison
        For a list of measures, a dict by their names. Their p-values are not adjusted.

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
    arrays = Arrays(
        truth, {"x": x, "y": y}, weight, count, cluster, confidence, loss, time, verification
    )
    options = _options(
        arrays,
        measure,
        threshold=threshold,
        horizon=horizon,
        positive=positive,
        censored=censored,
        model=model,
        average=average,
        censoring=censoring,
        pairing=pairing,
    )
    hypothesis = Hypothesis(inference, alternative, margin)
    comparisons = comparisons_of(cases_by_measure(arrays, options), hypothesis)
    return _as_asked(measure, options, [Comparison(core, name) for name, core in comparisons])


def _as_asked(
    measure: object, options: Options, results: list[_Result]
) -> _Result | dict[str, _Result]:
    if measure is None or isinstance(measure, str) or callable(measure):
        return results[0]
    return dict(zip(map(str, options.measure), results, strict=True))


def _options(
    arrays: Arrays,
    measure: Any,
    *,
    threshold: float | None = None,
    horizon: Any = None,
    positive: object = None,
    censored: object = None,
    **choices: Any,
) -> Options:
    """The keywords as the options of `compare`. An array stands in a column of its own name."""
    _check_follow_up(arrays, horizon=horizon, censored=censored, censoring=choices.get("censoring"))
    if arrays.truth is None and positive is not None:
        raise InputError("positive needs a truth. Leave it out.")
    values = {name: choice for name, choice in choices.items() if choice is not None}
    if measure is not None:
        measures = items_of(measure)
        are_measures = all(callable(item) or isinstance(item, str) for item in measures)
        if isinstance(measure, Mapping) or not (measures and are_measures):
            raise InputError(
                f"measure takes a name, a function, or a list of them, not {quoted(measure)}."
            )
        check_limit("measures", len(measures), "Pass fewer.")
        values["measure"] = with_names(measures)
    if threshold is not None:
        # By its text, so that 0.7 in single precision is 0.7.
        values["threshold"] = (exact(float(str(unwrapped(threshold)))),)
    if horizon is not None:
        values["horizon"] = (checked_number("horizon", "float", in_days(horizon)),)
    if positive is not None:
        labels = items_of(unwrapped(positive)) or [positive]
        values["positive"] = tuple(_label(label, "positive") for label in labels)
    if censored is not None:
        values["censored"] = (_label(censored, "censored"),)
    if arrays.confidence is not None:
        values["confidence"] = ("confidence",)
    if arrays.loss is not None:
        values["loss"] = "loss"
    return Options(given=tuple(values), **values)


def _label(label: Any, keyword: str) -> str:
    label = unwrapped(label)
    if isinstance(label, list | tuple) or np.ndim(label):
        raise InputError(f"{keyword} takes a label, not {quoted(label)}.")
    return text_of(label)


def _check_follow_up(arrays: Arrays, **of_follow_up: object) -> None:
    if arrays.truth is None and not (arrays.time is None and arrays.verification is None):
        raise InputError("time and verification need a truth.")
    if arrays.time is not None and arrays.verification is not None:
        raise InputError("Follow-up takes no verification. Leave it out.")
    for name, value in of_follow_up.items():
        if value is not None and arrays.time is None:
            raise InputError(f"{name} needs follow-up. Pass time.")
