"""Fit both models, test the markers, and correct the models' performance for optimism."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from rocstrata.analysis.added_value.terms import Term, design_of, terms_of
from rocstrata.analysis.design import Design, Estimates
from rocstrata.analysis.estimates import included, summarize_cases
from rocstrata.arrays import Bools, Floats, Ints, owners_of
from rocstrata.errors import InputError
from rocstrata.inference.distributions import critical_t, pvalue_of
from rocstrata.inference.keys import Key
from rocstrata.inference.pivots import wald_pivot
from rocstrata.inference.scales import LOGIT
from rocstrata.io.shapes.model import Cases
from rocstrata.limits import check_limit
from rocstrata.options import Options
from rocstrata.progress import track
from rocstrata.results import Part
from rocstrata.results.added_value import BASE, EXTENDED, AddedValue, CoefficientRow
from rocstrata.results.rows import ComparisonRow, EstimateRow, TestRow
from rocstrata.roc import nested
from rocstrata.roc.empirical import merge_runs, operating_points
from rocstrata.roc.logistic import LogisticFit, fit_logistic

_MEASURES = ("auc", "brier")  # in the order of `nested.performance`
_FEWEST_RESAMPLES = 20
_ONE_ROW_EACH = (
    "added-value needs a row for each case, with one truth of two classes and no sampling weights."
)


class AddedValueDesign(Design[Estimates]):
    """The scores are fitted here, so the variance comes from refitting them on resamples."""

    measures = ()

    @staticmethod
    def suits(cases: Cases, options: Options) -> bool:
        return options.fits_models

    @classmethod
    def set_up(cls, cases: Cases, options: Options, tuning: Cases | None) -> list[Self]:
        if len(cases.readings) > 1:
            raise InputError(
                f"{_ONE_ROW_EACH} Here the cases come again. Keep one row of each with --where, or "
                "name the patient with --cluster."
            )
        if cases.is_soft or cases.cohort.weight is not None:
            raise InputError(f"{_ONE_ROW_EACH} Pass --truth, or --ignore for a weight.")
        if options.resamples < _FEWEST_RESAMPLES:
            raise InputError(f"added-value needs at least {_FEWEST_RESAMPLES} --resamples.")
        work = cases.total * options.resamples
        check_limit("cases times resamples", work, "Pass a smaller --resamples.")
        return [cls(cases, options)]

    def __init__(self, cases: Cases, options: Options) -> None:
        self.options, self._cases = options, cases
        rows = cases.cohort.row_of_each_case()
        self._truth: Bools = np.asarray(cases.truth[rows], dtype=bool)
        self._cluster: Ints | None = None
        if cases.cluster is not None and cases.are_clustered:
            self._cluster = cases.cluster[rows]
        self._terms = terms_of(cases, rows)
        if self._cluster is not None and cases.cohort.clusters <= len(self._terms) + 1:
            raise InputError("There are too few clusters for this model. Pass fewer predictors.")
        extended = design_of(self._terms)
        in_base = 1 + sum(term.variable.role == "base" for term in self._terms)
        self._designs = [np.ascontiguousarray(extended[:, :in_base]), extended]
        once = np.ones(len(rows))
        self._fits = [fit_logistic(design, self._truth, once) for design in self._designs]

    def overview(self) -> list[Part]:
        # The one reading only marks the complete cases, and is no test.
        return [included(replace(summarize_cases(self._cases), yes_no=()), (), (), ())]

    def final_analyses(self, estimates: Sequence[Estimates]) -> list[Part]:
        truth, once = self._truth, np.ones(len(self._truth))
        apparent = np.vstack([nested.performance(fit.logits, truth, once) for fit in self._fits])
        unit = owners_of(self._cluster, len(truth))
        units = int(unit.max()) + 1
        optimism, out_of_bag = np.swapaxes(list(self._resamples(unit, units)), 0, 1)
        corrected = apparent - optimism.mean(axis=0)
        errors = nested.standard_errors(out_of_bag, units)
        errors_of_gain = nested.standard_errors(out_of_bag[:, 1] - out_of_bag[:, 0], units)
        rarer = min(int(truth.sum()), int((~truth).sum()))
        return [
            AddedValue(
                self._test(),
                list(self._coefficients()),
                list(self._estimates(apparent, corrected, errors)),
                list(self._differences(corrected, errors_of_gain)),
                len(optimism),
                rarer / len(self._terms),
                partial(_curves, self._fits, truth),
            )
        ]

    def _test(self) -> TestRow:
        (base, extended), (base_fit, extended_fit) = self._designs, self._fits
        test, statistic = "likelihood_ratio", max(2 * (extended_fit.loglik - base_fit.loglik), 0)
        if self._cluster is not None:
            # The likelihood takes the cases as independent.
            test, markers = "robust_score", extended[:, base.shape[1] :]
            statistic = nested.robust_score_statistic(
                base, markers, self._truth, base_fit, self._cluster
            )
        df = extended.shape[1] - base.shape[1]
        key, versus, pvalue = Key(EXTENDED), Key(BASE), float(chdtrc(df, statistic))
        return TestRow(key=key, versus=versus, test=test, statistic=statistic, df=df, pvalue=pvalue)

    def _coefficients(self) -> Iterator[CoefficientRow]:
        fit, df = self._fits[1], math.inf
        covariance = np.linalg.inv(fit.information)
        if self._cluster is not None:
            covariance = nested.robust_covariance(self._designs[1], self._truth, fit, self._cluster)
            df = self._cases.cohort.clusters - 1
        # Back from centered and scaled numbers to those of the file.
        back = np.diag([1, *(1 / term.scale for term in self._terms)])
        back[0, 1:] = [-term.center / term.scale for term in self._terms]
        coefficients, errors = back @ fit.coefficients, np.sqrt(np.diag(back @ covariance @ back.T))
        t = critical_t(self.options.confidence_level, df)
        for term, value, se in zip([None, *self._terms], coefficients, errors, strict=True):
            yield _coefficient_row(term, float(value), float(se), t, df)

    def _resamples(self, unit: Ints, units: int) -> Iterator[tuple[Floats, Floats]]:
        """A cluster is drawn whole. A resample that lacks a class is passed over."""
        options, rng = self.options, np.random.default_rng(self.options.seed)
        for _ in track(range(options.resamples), "Resamples", options.resamples, options.progress):
            drawn = np.bincount(rng.integers(units, size=units), minlength=units)
            count = drawn[unit].astype(float)
            if count[self._truth].any() and count[~self._truth].any():
                yield nested.refitted(self._designs, self._fits, self._truth, count)

    def _estimates(
        self, apparent: Floats, corrected: Floats, errors: Floats
    ) -> Iterator[EstimateRow]:
        """Each is models × measures. The intervals are on the logit scale."""
        level, positives = self.options.confidence_level, int(self._truth.sum())
        for (column, measure), (row, model) in product(
            enumerate(_MEASURES), enumerate((BASE, EXTENDED))
        ):
            value = float(np.clip(corrected[row, column], 1e-9, 1 - 1e-9))
            se = float(errors[row, column])
            low, high = wald_pivot(value, se, LOGIT).interval(level)
            yield EstimateRow(
                key=Key(model, measure=measure),
                n=len(self._truth),
                n_negative=len(self._truth) - positives,
                n_positive=positives,
                estimate=value,
                se=se,
                ci_low=low,
                ci_high=high,
                declared={"apparent": float(apparent[row, column])},
            )

    def _differences(self, corrected: Floats, errors: Floats) -> Iterator[ComparisonRow]:
        base, extended = corrected
        z = critical_t(self.options.confidence_level, math.inf)
        for measure, x, y, se in zip(_MEASURES, extended, base, errors, strict=True):
            yield ComparisonRow(
                key=Key(EXTENDED, measure=measure),
                versus=Key(BASE, measure=measure),
                family="conditions",
                n_shared=len(self._truth),
                design="paired",
                estimate_x=float(x),
                estimate_y=float(y),
                difference=float(x - y),
                se=float(se),
                ci_low=float(x - y - z * se),
                ci_high=float(x - y + z * se),
                reason="nested models have one test, which is in the table 'tests'",
            )


def _coefficient_row(
    term: Term | None, coefficient: float, se: float, t: float, df: float
) -> CoefficientRow:
    with np.errstate(over="ignore"):
        odds_ratio, low, high = np.exp(coefficient + t * se * np.array([0, -1, 1])).tolist()
    return CoefficientRow(
        term=term.name if term else "intercept",
        odds_ratio=odds_ratio,
        ci_low=low,
        ci_high=high,
        pvalue=pvalue_of(coefficient / se, df=df),
        coefficient=coefficient,
        se=se,
        role=term.variable.role if term else "intercept",
        column=term.variable.column if term else "",
        level=term.level if term else "",
        against=term.against if term else "",
        form=term.variable.form if term else "",
    )


def _curves(fits: Sequence[LogisticFit], truth: Bools) -> pd.DataFrame:
    frames = []
    for model, fit in zip((BASE, EXTENDED), fits, strict=True):
        (table,) = nested.tables_by_risk(fit.logits, truth, np.ones(len(truth)))
        fpf, tpf = operating_points(merge_runs(table))
        frames.append(pd.DataFrame({"series": model, "fpf": fpf, "tpf": tpf}))
    return pd.concat(frames, ignore_index=True)
