"""Estimates and comparisons without a report: what the functions on arrays give."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from rocstrata.analysis.follow_up import failed_check_of_censoring
from rocstrata.analysis.measures import is_top_label
from rocstrata.analysis.prepare import Prepared, prepare
from rocstrata.analysis.refits import allowing_for
from rocstrata.choices import Inference
from rocstrata.errors import InputError
from rocstrata.inference.classes import is_yes_or_no
from rocstrata.inference.comparison import (
    BLANKS_LEVEL,
    Pair,
    PairComparison,
    compare,
    pvalue_of_blanks,
)
from rocstrata.inference.estimate import CoreEstimate
from rocstrata.inference.families import adjust
from rocstrata.inference.keys import MACRO, Key
from rocstrata.inference.method import Hypothesis
from rocstrata.io.shapes.model import Cases
from rocstrata.measures.concordance import C_INDEX
from rocstrata.options import Options
from rocstrata.roc.models import roc_model

# The cases as one measure reads them, and options that name that measure alone.
Asked = tuple[Cases, Options]
# For the whole, and then for each finding: the estimate of each condition.
_Estimates = list[list[CoreEstimate]]


def estimates_of(asked: Sequence[Asked]) -> Iterator[tuple[str, CoreEstimate]]:
    """Each measure's name and its estimate."""
    for prepared in _prepared_each(asked):
        (estimate,) = _estimates(prepared)[0]
        reason = _joined(estimate.reason, *_caveats(prepared))
        inference = prepared.options.inference
        yield prepared.measures[0].name, replace(estimate, reason=reason, inference=inference)


def comparisons_of(
    asked: Sequence[Asked], hypothesis: Hypothesis
) -> Iterator[tuple[str, PairComparison]]:
    """Each measure's name, and its comparison of the first condition with the second."""
    for one, prepared in zip(asked, _prepared_each(asked), strict=True):
        yield prepared.measures[0].name, _comparison(one, prepared, hypothesis)


def _comparison(asked: Asked, prepared: Prepared, hypothesis: Hypothesis) -> PairComparison:
    """If the blanks are not at random, it is on the shared cases."""
    (cases, options), changes = asked, []
    estimates = _estimates(prepared)
    if options.pairing is None and _blanks_matter(prepared, estimates, hypothesis.inference):
        (prepared,) = prepare(cases, replace(options, pairing="shared"))
        estimates = _estimates(prepared)
        changes = ["the blanks are not at random, so the shared cases alone were compared"]
    (measure,), (x, y) = prepared.measures, estimates[0]
    pair = Pair.of(x, y, prepared.options.pairing)
    result = compare(pair, hypothesis.facing(measure.higher_is_better), measure.dedicated_test)
    return replace(result, reason=_joined(result.reason, *_caveats(prepared), *changes))


def rockit_comparison(cases: Cases, options: Options, hypothesis: Hypothesis) -> PairComparison:
    """ROCKIT's test of two areas: every case counts, and paired curves are fitted jointly."""
    (prepared,) = prepare(cases, replace(options, measure=("auc",), given=("model",)))
    x, y = _estimates(prepared)[0]
    pair = Pair.of(x, y)
    if pair.n_shared == pair.x.n == pair.y.n:
        pair = replace(pair, pairing="joint")
    return compare(pair, hypothesis, prepared.measures[0].dedicated_test)


def _prepared_each(asked: Sequence[Asked]) -> list[Prepared]:
    """A report notes an option that did nothing. A number cannot, so some measure must use it."""
    by_measure, idle = [], []
    for cases, options in asked:
        (prepared,) = prepare(cases, options)
        is_mean = prepared.measures[0].name == "mean"
        if is_mean and any(np.isinf(reading.score).any() for reading in cases.readings):
            raise InputError(
                "An infinite value has no mean. Put the worst value allowed in its place."
            )
        by_measure.append(prepared)
        idle.append(_idle_keywords(prepared, options))
    for keyword, message in idle[0].items():
        if all(keyword in keywords for keywords in idle):
            raise InputError(message)
    return by_measure


def _idle_keywords(prepared: Prepared, options: Options) -> dict[str, str]:
    """The keywords that this measure cannot use, each with the words that refuse it."""
    (measure,), cases = prepared.measures, prepared.cases
    subject, idle = f"The measure '{measure.name}'", {}
    asks_for_fit = "model" in options.given and roc_model(options.model).is_fitted
    if asks_for_fit and "model" not in measure.needs:
        idle["model"] = f"{subject} has no model. Leave out model."
    is_binary = cases.outcome == "binary" and not cases.exclusive
    makes_calls = is_binary and "classes" in measure.outcomes
    if options.threshold and not ("threshold" in measure.needs or makes_calls):
        threshold = options.threshold[0]
        idle["threshold"] = f"{subject} cannot take the threshold {threshold}. Leave it out."
    has_confidence = options.confidence and not is_top_label(options, cases)
    if (has_confidence or options.loss) and "confidence" not in measure.needs:
        idle["confidence"] = f"{subject} takes no confidence or loss. Leave it out."
    if options.censoring == "stratified" and measure.name == C_INDEX.name:
        idle["censoring"] = f"{subject} has no censoring weights. Leave out censoring."
    if options.average == "micro" and len(cases.tasks) < 2:
        idle["average"] = "A micro average needs several findings or classes. Leave out average."
    return idle


def _estimates(prepared: Prepared) -> _Estimates:
    ((measure, cutoff),) = prepared.asked
    ranked = prepared.ranked_for(measure)
    grid = ranked.averaged(ranked.leaves(measure, cutoff))
    tasks: Sequence[str | None] = ranked.cases.tasks or [None]
    if len(tasks) > 1:
        tasks = [MACRO, *tasks]
    estimates = []
    for task in tasks:
        row = [grid[Key(name, measure=measure.name, task=task)] for name in ranked.cases.conditions]
        if prepared.refits:
            row = [allowing_for(prepared.refits, estimate) for estimate in row]
        estimates.append(row)
    return estimates


def _blanks_matter(prepared: Prepared, estimates: _Estimates, inference: Inference) -> bool:
    """Findings are checked one by one, as the blanks may lie in just one of them."""
    if not any(np.isnan(r.score).any() or r.loss is not None for r in prepared.cases.readings):
        return False
    dedicated_test, pvalues = prepared.measures[0].dedicated_test, []
    for x, y in estimates[1:] or estimates:
        if Pair.of(x, y).is_partial:
            pvalues.append(pvalue_of_blanks(x, y, inference, dedicated_test))
            pvalues.append(pvalue_of_blanks(y, x, inference, dedicated_test))
    return bool((adjust(np.array(pvalues), "holm") < BLANKS_LEVEL).any())


def _caveats(prepared: Prepared) -> list[str]:
    reasons = [
        f"the curve is empirical, as the binormal one does not fit {' or '.join(change.models)}"
        for change in prepared.changes
    ]
    if failed_check_of_censoring(prepared.ranked) and prepared.measures[0].name != C_INDEX.name:
        reasons.append(
            "censoring depends on a score, so it was estimated within quintiles of the scores"
        )
    readings = prepared.cases.readings
    if prepared.cases.is_soft and all(is_yes_or_no(reading.score) for reading in readings):
        reasons.append("the truth has fractions and the score only 0 and 1, so they may be swapped")
    return reasons


def _joined(*reasons: str) -> str:
    return "; ".join(filter(None, reasons))
