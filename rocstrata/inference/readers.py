"""The test of a multireader multicase (MRMC) study: Obuchowski-Rockette, with Hillis' df.

Each of r readers has an area, or a value of any other measure, in each of t modalities. Obuchowski
and Rockette (1995) analyze those t × r values by a two-way ANOVA whose errors are correlated,
because the readers read the same cases. `ReaderAnova` forms the test in four steps:

1. `components`: the mean squares MS(T) of modalities and MS(T×R) of their interaction with readers,
   and the mean covariances from the cases:

   ===== ====================================
   Var   one reader, one modality
   Cov₁  one reader, two modalities
   Cov₂  two readers, one modality
   Cov₃  two readers, two modalities
   ===== ====================================

2. `_denominator`: D = MS(T×R) + r·max(Cov₂ − Cov₃, 0), with the denominator degrees of freedom of
   Hillis (2007), (t − 1)(r − 1)·D² / MS(T×R)².
3. `modality_test`: F = MS(T) / D tests whether all modalities are equal.
4. `difference`: the difference of two modalities has the variance 2D / r, and t has the same df.

The covariance of the t × r values is an input. It comes from the cases' influence values, which
for empirical areas give DeLong's covariance, or from the jackknife (`resampling.py`).
`analysis/readers/panel.py` collects both. iMRMC's variance is another method (`u_statistics.py`).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rocstrata.arrays import Floats
from rocstrata.choices import Fixed
from rocstrata.inference.difference import Studentized
from rocstrata.inference.distributions import df_from_reciprocal, pvalue_of_f, small_sample_df
from rocstrata.inference.pivots import Pivot, wald_pivot
from rocstrata.inference.rules import ClassSizes, Rule
from rocstrata.inference.runs import (
    Runs,
    runs_df,
    runs_variance,
    total_runs_variance,
    weighted_runs,
)

_TINY_MEAN_SQUARE = 1e-20  # a mean square this small is rounding
_CANCELLED = 1e-12  # and so is this part of a variance, left by subtracting equal covariances


class _Variance(NamedTuple):
    """An estimated variance or mean square, with its degrees of freedom."""

    value: float
    df: float


def mean_squares(table: Floats) -> tuple[float, float, float]:
    """Those of a two-way ANOVA: of the rows, of the columns, and of their interaction."""
    rows, columns = table.shape
    centered = table - table.mean()
    row_effects, column_effects = centered.mean(axis=1), centered.mean(axis=0)
    interaction = centered - row_effects[:, None] - column_effects
    return (
        columns * row_effects @ row_effects / (rows - 1),
        rows * column_effects @ column_effects / (columns - 1),
        np.square(interaction).sum() / ((rows - 1) * (columns - 1)),
    )


def mean_covariances(covariance: Floats, t: int, r: int) -> tuple[Floats, Floats]:
    """For each two of t modalities, the mean covariance within one of r readers and between two."""
    blocks = covariance.reshape(t, r, t, r)
    one_reader = np.einsum("irjr->ij", blocks)
    two_readers = blocks.sum(axis=(1, 3)) - one_reader
    return one_reader / r, two_readers / (r * (r - 1))


@dataclass(frozen=True, eq=False)
class ReaderAnova:
    """The analysis of a study in which every reader has a value in every modality."""

    areas: Sequence[Floats]  # for each modality, each reader's value of any measure
    covariance: Floats  # of the areas, flattened by modality
    fixed: Fixed | None = None  # by default, both readers and cases are random
    runs: Sequence[Runs] = ()  # for each modality, those of its mean; none in a study without runs

    # Step 1: mean squares and covariances.

    @cached_property
    def components(self) -> dict[str, float]:
        """Mean squares and variance components, which as estimates may be negative."""
        t = len(self.areas)
        ms_t, ms_r, ms_tr = mean_squares(np.array(self.areas))
        one_reader, two_readers = self._mean_covariances
        two_modalities = ~np.eye(t, dtype=bool)
        var = np.trace(one_reader) / t
        cov1 = one_reader[two_modalities].mean()
        cov2 = np.trace(two_readers) / t
        cov3 = two_readers[two_modalities].mean()

        return _as_floats(
            ms_modality=ms_t,
            ms_reader=ms_r,
            ms_modality_reader=ms_tr,
            var_reader=(ms_r - ms_tr) / t - cov1 + cov3,
            var_modality_reader=ms_tr - var + cov1 + cov2 - cov3,
            var_error=var,
            cov1=cov1,
            cov2=cov2,
            cov3=cov3,
        )

    @cached_property
    def _mean_covariances(self) -> tuple[Floats, Floats]:
        return mean_covariances(self.covariance, *np.shape(self.areas))

    # Step 2: the denominator of F, and its degrees of freedom.

    @cached_property
    def _denominator_of_contrasts(self) -> _Variance:
        t, r = np.shape(self.areas)
        c = self.components
        return self._denominator(
            mean_square=c["ms_modality_reader"],
            df=(t - 1) * (r - 1),
            one_reader=c["var_error"] - c["cov1"],
            two_readers=c["cov2"] - c["cov3"],
        )

    def _denominator(
        self, mean_square: float, df: int, one_reader: float, two_readers: float
    ) -> _Variance:
        """D and its df, from the readers' mean square and two covariances from the cases."""
        r = self._n_readers
        mean_square = self._positive(mean_square)
        if self.fixed == "cases":
            return _Variance(mean_square, df)
        if self.fixed == "readers":
            return _Variance(self._positive(one_reader + (r - 1) * two_readers), math.inf)
        # Hillis (2007) sets a negative covariance to 0, so that D stays positive.
        denominator = mean_square + r * self._positive(two_readers)
        if not mean_square:
            return _Variance(denominator, math.inf)
        hillis_df = df * (denominator / mean_square) ** 2
        return _Variance(denominator, hillis_df)

    # Steps 3 and 4: the tests.

    def modality_test(self) -> dict[str, float]:
        """F, or with fixed readers χ², for the hypothesis that all modalities are equal."""
        ms_t, df = self.components["ms_modality"], len(self.areas) - 1
        denominator, df2 = self._with_runs(self._denominator_of_contrasts, self._runs_in_ms_t())
        if denominator:
            f = ms_t / denominator
        elif ms_t > self._rounding:
            f = math.nan  # a difference that does not vary cannot be tested
        else:
            f = 0.0
        pvalue = pvalue_of_f(f, df, df2)
        if self.fixed == "readers" and not self.runs:
            return {"statistic": df * f, "df": df, "df2": math.nan, "pvalue": pvalue}
        return {"statistic": f, "df": df, "df2": df2, "pvalue": pvalue}

    def difference(self, first: int, second: int) -> Studentized:
        """The first modality's mean minus the second's."""
        denominator, df = self._denominator_of_contrasts
        x, y = self.areas[first], self.areas[second]
        without_runs = _Variance(denominator / len(x) + denominator / len(y), df)
        variance, df = self._with_runs(without_runs, self._runs_of({first: 1, second: -1}))
        return Studentized(float(x.mean() - y.mean()), math.sqrt(variance), df)

    # The interval of one modality's mean, from that modality's readings alone.

    def mean(self, modality: int) -> Studentized:
        """Hillis' interval, with the variance (MS(R) + r·max(Cov₂, 0)) / r."""
        areas = self.areas[modality]
        var, cov2 = self._covariances_in(modality)
        denominator, df = self._denominator(float(areas.var(ddof=1)), len(areas) - 1, var, cov2)
        without_runs = _Variance(denominator / len(areas), df)
        variance, df = self._with_runs(without_runs, self._runs_of({modality: 1}))
        return Studentized(float(areas.mean()), math.sqrt(variance), df)

    def mean_pivot(self, modality: int, rule: Rule, sizes: ClassSizes) -> Pivot | None:
        """The small-sample interval, given the independent negatives and positives.

        Hillis' interval is too narrow near 1, and where a few readers happen to agree. This one is
        made as a fitted area's is, with a floor under the readers' mean square and fewer df.
        """
        mean, rule = self.mean(modality), rule.for_means()
        if self.fixed == "cases":
            return wald_pivot(mean.value, mean.se, rule.link, mean.df) if mean.se else None
        if not mean.se:
            return rule.pivot(mean.value, mean.se, sizes, "small-sample")
        if self.fixed == "readers":
            df = min(rule.df(sizes), mean.df)
            return rule.pivot(mean.value, mean.se, sizes, "small-sample", df)

        r = len(self.areas[modality])
        var, cov2 = (max(covariance, 0) for covariance in self._covariances_in(modality))
        # The cases alone would give the readers a mean square of Var − Cov₂.
        ms_r = max(float(self.areas[modality].var(ddof=1)), var - cov2)
        denominator = ms_r + r * cov2
        # The exponent lies between Cochran and Cox's 1 and Satterthwaite's 2.
        of_readers = ms_r / denominator
        reciprocal = of_readers**1.5 / (r - 1) + (1 - of_readers) ** 1.5 / small_sample_df(*sizes)
        without_runs = _Variance(denominator / r, df_from_reciprocal(reciprocal))
        variance, df = self._with_runs(without_runs, self._runs_of({modality: 1}))
        return rule.pivot(mean.value, math.sqrt(variance), sizes, "small-sample", df)

    def _covariances_in(self, modality: int) -> tuple[float, float]:
        """Var and Cov₂ of one modality."""
        one_reader, two_readers = self._mean_covariances
        return float(one_reader[modality, modality]), float(two_readers[modality, modality])

    # Runs of a model, which are rocstrata's own extension.

    def _with_runs(self, variance: _Variance, runs: Runs) -> _Variance:
        """Readers share their runs, so these add a term of their own, with Satterthwaite's df."""
        added = total_runs_variance(runs) if self.fixed == "cases" else runs_variance(runs)
        total = variance.value + added
        if not runs or not total > self._rounding:
            return variance
        reciprocal = (variance.value / total) ** 2 / variance.df
        reciprocal += 1 / runs_df(math.sqrt(total), runs)
        return _Variance(total, df_from_reciprocal(reciprocal))

    def _runs_of(self, weights: dict[int, float]) -> Runs:
        """The runs of a weighted sum of the modalities' means."""
        if not self.runs:
            return {}
        return weighted_runs([self.runs[modality] for modality in weights], list(weights.values()))

    def _runs_in_ms_t(self) -> Runs:
        """The runs' part in MS(T), which is r·Σ(x − x̄)² / (t − 1)."""
        in_ms_t: Runs = {}
        for name, summed in weighted_runs(self.runs, [1] * len(self.runs)).items():
            by_modality = np.array([runs.get(name, np.zeros_like(summed)) for runs in self.runs])
            squares = np.square(by_modality - by_modality.mean(axis=0)).sum(axis=0)
            in_ms_t[name] = np.sqrt(self._n_readers * squares / (len(self.runs) - 1))
        return in_ms_t

    @property
    def _n_readers(self) -> float:
        """The readers of each modality. Where their numbers differ, it is the effective number."""
        sizes = np.array([len(row) for row in self.areas])
        if not np.ptp(sizes):
            return float(sizes[0])
        return float((sizes.sum() - sizes @ sizes / sizes.sum()) / (len(sizes) - 1))

    @cached_property
    def _rounding(self) -> float:
        """The largest variance that is 0 but for rounding."""
        largest_area = np.abs(np.nan_to_num(np.concatenate(self.areas))).max(initial=1)
        largest_covariance = np.nan_to_num(self.covariance).max()
        return float(_TINY_MEAN_SQUARE * largest_area**2 + _CANCELLED * largest_covariance)

    def _positive(self, variance: float) -> float:
        """0 for a variance that is negative or only rounding. NaN stays NaN."""
        return 0.0 if variance <= self._rounding else variance


class NestedAnova(ReaderAnova):
    """Each modality has readers of its own (Hillis 2014).

    The readers' mean square within modalities replaces MS(T×R), and there is no Cov₁.
    """

    @cached_property
    def components(self) -> dict[str, float]:
        sizes = np.array([len(row) for row in self.areas])
        means = np.array([row.mean() for row in self.areas])
        modality = np.repeat(np.arange(len(sizes)), sizes)  # of each reader
        ms_t = sizes @ np.square(means - np.average(means, weights=sizes)) / (len(sizes) - 1)
        ms_r = np.square(np.concatenate(self.areas) - means[modality]).sum() / (sizes - 1).sum()

        one_modality = modality[:, None] == modality
        one_reader = np.eye(len(modality), dtype=bool)
        var = self.covariance[one_reader].mean()
        cov2 = self.covariance[one_modality & ~one_reader].mean()
        cov3 = self.covariance[~one_modality].mean()

        return _as_floats(
            ms_modality=ms_t,
            ms_reader=ms_r,
            var_reader=ms_r - var + cov2,
            var_error=var,
            cov2=cov2,
            cov3=cov3,
        )

    @cached_property
    def _denominator_of_contrasts(self) -> _Variance:
        c = self.components
        return self._denominator(
            mean_square=c["ms_reader"],
            df=sum(len(row) - 1 for row in self.areas),
            one_reader=c["var_error"] - c["cov3"],
            two_readers=c["cov2"] - c["cov3"],
        )


def _as_floats(**values: float | Floats) -> dict[str, float]:
    return {name: float(value) for name, value in values.items()}
