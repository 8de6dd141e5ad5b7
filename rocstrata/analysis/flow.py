"""The counts of a flow diagram, and the rate of indeterminate results."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rocstrata.analysis.cutoffs import predicts_positive, yes_no_tests
from rocstrata.analysis.estimates import proportion_row
from rocstrata.arrays import Bools
from rocstrata.inference.ipcw import CENSORED, COMPETING, EVENT, FollowUp
from rocstrata.inference.ipw import PartlyVerified
from rocstrata.inference.outcome import Outcome
from rocstrata.io.shapes.model import Cases, Eligible, Reading, Step
from rocstrata.measures.means import MEAN
from rocstrata.options import Options
from rocstrata.results import Results
from rocstrata.results.estimates import Thresholds
from rocstrata.results.flow import BranchRow, Flow, FlowRow, Reference, Result
from rocstrata.results.rows import EstimateRow

_STATUSES = {"event": EVENT, "competing event": COMPETING, "censored": CENSORED}


def flow_of(cases: Cases, results: Results) -> Flow:
    total = cases.cohort.total
    endings = {name: total(members) for name, members in classes_of(cases).items()}
    by_class, analyzed = {} if cases.outcomes[0].is_weighted else endings, cases.total
    if cases.marks:
        analyzed, positive = cases.marks.cases, cases.marks.cases_with_lesions
        by_class = endings = {"negative": analyzed - positive, "positive": positive}
    rows = []
    for step in [*cases.steps, Step("cases", analyzed, by_class)]:
        rows.append(FlowRow(step=step.name, n=step.n, reason=step.reason))
        rows += [FlowRow(step=step.name, of_class=name, n=n) for name, n in step.by_class.items()]
    if cases.are_of_tables and results.options.sites:
        left_out = [row for row in rows if row.step in ("where", "exclude")]
        kept = rows[0].n - sum(row.n for row in left_out)
        return Flow(rows, (), left_out, kept, {}, (), is_of_tables=True)
    outcome = cases.outcomes[0]
    if isinstance(outcome, FollowUp) and len(cases.tasks) < 2:
        endings = {name: total(outcome.status == status) for name, status in _STATUSES.items()}
    return Flow(
        rows,
        list(indeterminate_rates(cases, results.options).values()),
        [FlowRow(step=step.name, n=step.n, reason=step.reason) for step in cases.left_out],
        analyzed,
        endings,
        list(_branches(cases, results)),
    )


def classes_of(cases: Cases) -> dict[str, Bools]:
    """Each class with its cases, where a case is of one class or is unverified."""
    outcome = cases.outcomes[0]
    if isinstance(outcome, PartlyVerified):
        verified, is_positive = outcome.is_observed, cases.truth == 1
        return {
            "negative": verified & ~is_positive,
            "positive": verified & is_positive,
            "unverified": ~verified,
        }
    if outcome.is_weighted or cases.is_soft or cases.outcome == "value":
        return {}
    if cases.classes:
        return {name: cases.truth == place for place, name in enumerate(cases.classes)}
    if cases.exclusive:
        return {str(r.task): r.truth == 1 for r in cases.readings}
    if cases.outcome != "binary" or len(cases.outcomes) > 1:
        return {}
    return {"negative": cases.truth == 0, "positive": cases.truth == 1}


def _branches(cases: Cases, results: Results) -> Iterator[BranchRow]:
    """Each test's results against the reference standard, at the first cut-off."""
    if cases.eligible is None or cases.readers or results.options.fits_models:
        return
    eligible, yes_no = cases.eligible.cases, yes_no_tests(cases)
    chosen = [row for part in results.of_kind(Thresholds)[:1] for row in part.rows]
    thresholds = {row.key.condition: row.shortest for row in chosen}
    tests = []
    for reading in eligible.readings:
        threshold = thresholds.get(reading.condition)
        if threshold is None and reading.condition in yes_no:
            threshold = float(reading.sign > 0)
        tests.append((reading, threshold, _by_result(reading, threshold)))
    # Scores with no cut-off need branches only for the results that they lack.
    others = (rows for *_, by_result in tests for r, rows in by_result.items() if r != "scored")
    if not any(map(eligible.cohort.total, others)):
        return
    references = _references(cases.eligible)
    for reading, threshold, by_result in tests:
        for result, with_result in by_result.items():
            for reference, with_reference in references.items():
                n = eligible.cohort.total(with_result & with_reference)
                yield BranchRow(
                    key=reading.key, threshold=threshold, result=result, reference=reference, n=n
                )


def _by_result(reading: Reading, threshold: float | None) -> dict[Result, Bools]:
    is_indeterminate = reading.is_indeterminate
    if is_indeterminate is None:
        is_indeterminate = np.zeros(len(reading.score), dtype=bool)
    is_blank = np.isnan(reading.score)
    is_scored = ~(is_blank | is_indeterminate)
    by_result: dict[Result, Bools] = {"scored": is_scored}
    if threshold is not None:
        is_positive = predicts_positive(reading, threshold)
        by_result = {"positive": is_scored & is_positive, "negative": is_scored & ~is_positive}
    return by_result | {"indeterminate": is_indeterminate, "not done": is_blank & ~is_indeterminate}


def _references(eligible: Eligible) -> dict[Reference, Bools]:
    truth, outcome = eligible.cases.truth, eligible.cases.outcomes[0]
    is_verified = ~np.isnan(truth)
    if isinstance(outcome, PartlyVerified):
        is_verified &= outcome.is_observed
    return {
        "positive": is_verified & (truth == 1),
        "negative": is_verified & (truth == 0),
        "other label": ~is_verified & eligible.has_other_label,
        "unverified": ~is_verified & ~eligible.has_other_label,
    }


def indeterminate_rates(cases: Cases, options: Options) -> dict[str, EstimateRow]:
    """By condition, the proportion of indeterminate results among those that have a truth."""
    if cases.eligible is None:
        return {}
    eligible, rates = cases.eligible.cases, {}
    if all(reading.is_indeterminate is None for reading in eligible.readings):
        return {}
    references = _references(cases.eligible)
    for reading in eligible.readings:
        by_result = _by_result(reading, None)
        is_indeterminate = by_result["indeterminate"]
        marks = np.where(by_result["not done"], np.nan, is_indeterminate)
        if not np.isfinite(marks + reading.truth).any():
            continue
        # Whether a result is indeterminate is known of the unverified too, so it needs no weights.
        estimate = MEAN(Outcome(reading.truth).sample(eligible.cohort, marks))
        rates[reading.condition] = replace(
            proportion_row(reading.key, estimate, options),
            n_negative=eligible.cohort.total(is_indeterminate & references["negative"]),
            n_positive=eligible.cohort.total(is_indeterminate & references["positive"]),
        )
    return rates if any(row.estimate for row in rates.values()) else {}
