"""The readers' yes or no beside their ratings, as a study of its own on the same cases."""

from dataclasses import replace

import numpy as np

from rocstrata.analysis.cutoffs import Chosen, cutoffs_of
from rocstrata.analysis.readers.panels import Study
from rocstrata.analysis.samples import Ranked
from rocstrata.errors import Caution, InputError, counted
from rocstrata.options.applies import Situation


def calls_of(study: Study) -> tuple[Study, list[Chosen]]:
    """The study whose scores are called positive or negative, and the cut-offs that do so."""
    cases, options = study.cases, study.options
    if options.decision is None or "decision" not in cases.columns:
        return study, cutoffs_of(cases, options, study.ranked.whole)
    Situation.DECISION.check(options)
    (column,) = cases.columns["decision"]
    first, *others = (reading.covariates["decision"] for reading in cases.readings)
    is_shared = any(own is first for own in others)
    if is_shared or all(np.array_equal(own, first, equal_nan=True) for own in others):
        raise InputError(
            f"'{column}' does not differ between readings, so it is no reader's decision. "
            "--decision needs a row per reading, with one rating; pick it with --score."
        )
    rated = (np.isnan(r.covariates["decision"]) & ~np.isnan(r.score) for r in cases.readings)
    if blanks := sum(int(own.sum()) for own in rated):
        warning = (
            f"'{column}' is blank beside {counted(blanks, 'rating')}. Sensitivity and specificity "
            "are those of the other readings. If a blank means no, fill it in."
        )
        cases.notes.append(Caution(warning))
    readings = [replace(r, score=r.covariates["decision"], sign=1) for r in cases.readings]
    cases = replace(cases, readings=readings)
    called = replace(study, cases=cases, ranked=Ranked(cases, study.ranked.factors, options))
    return called, [Chosen(f"{column} = yes", values=dict.fromkeys(readings, 1.0))]
