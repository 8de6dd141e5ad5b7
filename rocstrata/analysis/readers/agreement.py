"""The agreement between the readers of each modality, on their ratings and their decisions."""

from collections.abc import Iterator, Sequence

import numpy as np

from rocstrata.analysis.cutoffs import ChosenCutoff, predicts_positive
from rocstrata.analysis.readers.study import ReaderStudy
from rocstrata.arrays import Floats, Ints, owners_of
from rocstrata.errors import InputError
from rocstrata.inference.agreement import (
    Coefficient,
    fleiss_kappa,
    gwet_ac1,
    icc,
    mean_weighted_kappa,
)
from rocstrata.inference.method import ENOUGH_ERRORS
from rocstrata.inference.outcome import Categories
from rocstrata.io.shapes.model import Cases, Reading
from rocstrata.phrases import counted
from rocstrata.results.readers import AgreementRow, ReaderAgreement

_MOST_CATEGORIES = 20
_STATISTICS = ("fleiss_kappa", "gwet_ac1", "mean_weighted_kappa", "icc")


def check_ratings(cases: Cases) -> None:
    is_plain = cases.count is None and cases.cohort.weight is None and len(cases.iterations) < 2
    if not is_plain or cases.measure or cases.exclusive or cases.outcome == "classes":
        raise InputError(
            "--agreement needs one rating of each case by each reader, without counts, weights, "
            "runs, marks or classes. Leave it out, or pick one run with --where."
        )


def agreement_of(
    study: ReaderStudy, decided: ReaderStudy, cutoffs: Sequence[ChosenCutoff]
) -> ReaderAgreement:
    """`decided` has the scores that the cut-offs apply to. A standalone model is no reader."""
    ratings = {reading: reading.score for reading in _of_people(study)}
    rows = list(_rows(study, ratings, None))
    for cutoff in cutoffs:
        decisions = {reading: _decisions(reading, cutoff) for reading in _of_people(decided)}
        pairs = zip(decisions.values(), ratings.values(), strict=True)
        # Where the ratings are a yes or a no already, these rows would repeat theirs.
        if not all(np.array_equal(x, y, equal_nan=True) for x, y in pairs):
            rows += _rows(study, decisions, cutoff.label)
    return ReaderAgreement(rows)


def _of_people(study: ReaderStudy) -> list[Reading]:
    return [reading for reading in study.cases.readings if reading.reader != study.model]


def _decisions(reading: Reading, cutoff: ChosenCutoff) -> Floats:
    is_positive = predicts_positive(reading, cutoff.values[reading])
    return np.where(np.isnan(reading.score), np.nan, is_positive)


def _rows(
    study: ReaderStudy, values: dict[Reading, Floats], cutoff: str | None
) -> Iterator[AgreementRow]:
    cases, every = study.cases, np.concatenate(list(values.values()))
    categories = np.unique(every[~np.isnan(every)]) if cutoff is None else np.array([0.0, 1.0])
    units = owners_of(cases.cluster, cases.cohort.size)
    for modality in dict.fromkeys(reading.condition for reading in values):
        ratings = np.array([column for r, column in values.items() if r.condition == modality]).T
        ratings = ratings[:, ~np.isnan(ratings).all(axis=0)]
        kept = (~np.isnan(ratings)).sum(axis=1) > 1
        coefficients = _coefficients(
            ratings[kept], categories, units[kept], study.options.confidence_level
        )
        if study.options.inference != "classical":
            coefficients = _without_rough_intervals(coefficients, ratings[kept])
        if isinstance(cases.outcomes[0], Categories):
            coefficients[2:] = [Coefficient(reason="the ratings have no order")] * 2
        for name, coefficient in zip(_STATISTICS, coefficients, strict=True):
            yield AgreementRow(
                modality=modality,
                cutoff=cutoff,
                statistic=name,
                **coefficient._asdict(),
                n_cases=int(kept.sum()),
                n_readers=ratings.shape[1],
            )


def _coefficients(
    ratings: Floats, categories: Floats, units: Ints, level: float
) -> list[Coefficient]:
    """In the order of `_STATISTICS`."""
    if len(ratings) < 2:
        return [Coefficient(reason="fewer than two cases have two readers")] * len(_STATISTICS)
    if np.isinf(ratings).any():
        return [Coefficient(reason="a rating is infinite")] * len(_STATISTICS)
    if len(categories) > _MOST_CATEGORIES:
        reason = (
            f"the ratings take more than {_MOST_CATEGORIES} values, so they are no categories; "
            "pass --threshold or --decision"
        )
        exact = [Coefficient(reason=reason)] * 2
    else:
        counts = np.array([(ratings == value).sum(axis=1) for value in categories], dtype=float).T
        exact = [fleiss_kappa(counts, units, level), gwet_ac1(counts, units, level)]
    return [*exact, mean_weighted_kappa(ratings, units, level), _icc(ratings, units, level)]


def _without_rough_intervals(coefficients: list[Coefficient], ratings: Floats) -> list[Coefficient]:
    """Where nearly all ratings are the same, a kappa's interval covers only 83 to 90%."""
    counts = np.unique(ratings[~np.isnan(ratings)], return_counts=True)[1]
    if not counts.size or len(ratings) * (1 - counts.max() / counts.sum()) >= ENOUGH_ERRORS:
        return coefficients
    reason = (
        f"a reader gave fewer than {ENOUGH_ERRORS} cases, on average, any but the commonest "
        "rating, which is too few for an interval"
    )
    by_name = dict(zip(_STATISTICS, coefficients, strict=True))
    for name in ("fleiss_kappa", "mean_weighted_kappa"):
        if not np.isnan(by_name[name].ci_low):
            by_name[name] = by_name[name]._replace(ci_low=np.nan, ci_high=np.nan, reason=reason)
    return list(by_name.values())


def _icc(ratings: Floats, units: Ints, level: float) -> Coefficient:
    complete = ~np.isnan(ratings).any(axis=1)
    size = int(complete.sum())
    if size < 2:
        return Coefficient(reason="fewer than two cases were read by every reader")
    coefficient = icc(ratings[complete], level)
    reasons = [coefficient.reason]
    if len(np.unique(units[complete])) < size:
        coefficient = Coefficient(coefficient.estimate)
        reasons.append("its interval does not hold for clustered cases")
    elif len(np.unique(ratings[complete])) == 2:
        # The F interval assumes normal ratings, and is too narrow for two values.
        coefficient = Coefficient(coefficient.estimate)
        reasons.append(
            "its interval does not hold for yes/no results, so use that of Fleiss' kappa"
        )
    if not complete.all():
        reasons.append(f"on the {counted(size, 'case')} that every reader read")
    return coefficient._replace(reason="; ".join(filter(None, reasons)))
