"""The Obuchowski-Rockette (1995) analysis of a reader study, with Hillis' (2007) corrections."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import chdtrc, fdtrc

from rocstrata.arrays import Floats
from rocstrata.choices import Fixed
from rocstrata.inference.difference import Studentized
from rocstrata.inference.estimate import Runs, runs_df, weighted_runs
from rocstrata.inference.pivots import Pivot, small_sample_df, wald_pivot
from rocstrata.inference.rules import Rule, Units

_NONE = 1e-20  # a mean square this small is rounding
_CANCELLED = 1e-12  # and so is this share of a variance, left by subtracting equal covariances


@dataclass(frozen=True, eq=False)
class ReaderAnova:
    areas: Sequence[Floats]  # for each modality, each reader's value of any measure
    covariance: Floats  # of the areas, flattened by modality
    fixed: Fixed | None = None
    runs: Sequence[Runs] = ()  # for each modality, those of its mean; none in a study without runs

    @property
    def _readers(self) -> float:
        """In each modality; where those numbers differ, their effective one."""
        sizes = np.array([len(row) for row in self.areas])
        return float(
            sizes[0]
            if not np.ptp(sizes)
            else (sizes.sum() - sizes @ sizes / sizes.sum()) / (len(sizes) - 1)
        )

    @cached_property
    def _blocks(self) -> tuple[Floats, Floats]:
        """Per pair of modalities, the mean covariance within a reader and between readers."""
        modalities, readers = np.shape(self.areas)
        blocks = self.covariance.reshape(modalities, readers, modalities, readers)
        within = np.einsum("irjr->ij", blocks)
        return within / readers, (blocks.sum(axis=(1, 3)) - within) / (readers * (readers - 1))

    @cached_property
    def components(self) -> dict[str, float]:
        """Mean squares and variance components, which as estimates may be negative."""
        t, r = np.shape(self.areas)
        centered = np.array(self.areas) - np.mean(self.areas)
        by_modality, by_reader = centered.mean(axis=1), centered.mean(axis=0)
        residual = centered - by_modality[:, None] - by_reader
        ms_r = t * by_reader @ by_reader / (r - 1)
        ms_tr = np.square(residual).sum() / ((t - 1) * (r - 1))
        error, cov2 = (np.trace(block) / t for block in self._blocks)
        cov1, cov3 = (block[~np.eye(t, dtype=bool)].mean() for block in self._blocks)
        found = {
            "ms_modality": r * by_modality @ by_modality / (t - 1),
            "ms_reader": ms_r,
            "ms_modality_reader": ms_tr,
            "var_reader": (ms_r - ms_tr) / t - cov1 + cov3,
            "var_modality_reader": ms_tr - error + cov1 + cov2 - cov3,
            "var_error": error,
            "cov1": cov1,
            "cov2": cov2,
            "cov3": cov3,
        }
        return {name: float(value) for name, value in found.items()}

    @cached_property
    def _rounding(self) -> float:
        """The largest variance that is 0 but for rounding."""
        largest = np.abs(np.nan_to_num(np.concatenate(self.areas))).max(initial=1)
        return float(_NONE * largest**2 + _CANCELLED * np.nan_to_num(self.covariance).max())

    def _error_term(self, square: float, df: int, own: float, shared: float) -> tuple[float, float]:
        """The denominator and its df, from the readers' mean square and the cases' (co)variance."""
        readers = self._readers
        square *= square > self._rounding
        if self.fixed == "cases":
            return square, df
        if self.fixed == "readers":
            total = own + (readers - 1) * shared
            return total * (total > self._rounding), math.inf
        # Hillis sets a negative covariance to 0, so that the denominator stays positive.
        total = square + readers * shared * (shared > self._rounding)
        return total, df * (total / square) ** 2 if square else math.inf

    def _with_runs(
        self, variance: float, df: float, weights: dict[int, float]
    ) -> tuple[float, float]:
        """The variance and df of a weighted sum of the modalities' means, with their runs."""
        if not self.runs:
            return variance, df
        runs = weighted_runs([self.runs[i] for i in weights], list(weights.values()))
        return self._plus(variance, df, runs)

    def _plus(self, variance: float, df: float, runs: Runs) -> tuple[float, float]:
        """Readers share their runs, so the spread is a term of its own, with Satterthwaite's df."""
        # With fixed cases, no part of the spread has been counted as theirs.
        added = [spread if self.fixed == "cases" else excess for excess, spread in runs.values()]
        total = variance + sum(float(np.square(own).sum()) for own in added)
        if not runs or not total > self._rounding:
            return variance, df
        inverse = (variance / total) ** 2 / df + 1 / runs_df(math.sqrt(total), runs)
        return total, 1 / inverse if inverse else math.inf

    @cached_property
    def _contrast_error(self) -> tuple[float, float]:
        (t, r), c = np.shape(self.areas), self.components
        own, shared = c["var_error"] - c["cov1"], c["cov2"] - c["cov3"]
        return self._error_term(c["ms_modality_reader"], (t - 1) * (r - 1), own, shared)

    def mean(self, modality: int) -> Studentized:
        """One modality's mean area, from that modality's readings alone."""
        areas = self.areas[modality]
        own, shared = (float(block[modality, modality]) for block in self._blocks)
        error, df = self._error_term(float(areas.var(ddof=1)), len(areas) - 1, own, shared)
        variance, df = self._with_runs(error / len(areas), df, {modality: 1})
        return Studentized(float(areas.mean()), math.sqrt(variance), df)

    def mean_pivot(self, modality: int, rule: Rule, units: Units) -> Pivot | None:
        """For the mean's interval, given the independent negatives and positives.

        Hillis' interval is too narrow near 1, and where a few readers happen to agree. So it is
        made as an area's is, the readers' mean square is at least what the cases alone give it,
        and the degrees of freedom lie between Satterthwaite's and Cochran and Cox's.
        """
        mean, readers = self.mean(modality), len(self.areas[modality])
        if self.fixed == "cases":
            return wald_pivot(mean.value, mean.se, rule.link, mean.df) if mean.se else None
        if self.fixed == "readers" or not mean.se:
            fewest = min(rule.df(units), mean.df) if mean.se else None
            return rule.for_means().pivot(mean.value, mean.se, units, "small-sample", fewest)
        own, shared = (max(float(block[modality, modality]), 0) for block in self._blocks)
        square = max(float(self.areas[modality].var(ddof=1)), own - shared)
        total = square + readers * shared
        share = square / total
        inverse = share**1.5 / (readers - 1) + (1 - share) ** 1.5 / small_sample_df(*units)
        df = 1 / inverse if inverse else math.inf
        variance, df = self._with_runs(total / readers, df, {modality: 1})
        return rule.for_means().pivot(mean.value, math.sqrt(variance), units, "small-sample", df)

    def difference(self, first: int, second: int) -> Studentized:
        error, df = self._contrast_error
        x, y = self.areas[first], self.areas[second]
        variance, df = self._with_runs(error / len(x) + error / len(y), df, {first: 1, second: -1})
        return Studentized(float(x.mean() - y.mean()), math.sqrt(variance), df)

    def modality_test(self) -> dict[str, float]:
        """F, or with fixed readers χ², for the hypothesis that all modalities are equal."""
        (error, df2), df = self._contrast_error, len(self.areas) - 1
        if self.runs:
            error, df2 = self._plus(error, df2, self._runs_between_modalities())
        square = self.components["ms_modality"]
        f = square / error if error else (math.nan if square > self._rounding else 0.0)
        pvalue = float(chdtrc(df, df * f) if math.isinf(df2) else fdtrc(df, df2, f))
        if self.fixed == "readers" and not self.runs:
            return {"statistic": df * f, "df": df, "df2": math.nan, "pvalue": pvalue}
        return {"statistic": f, "df": df, "df2": df2, "pvalue": pvalue}

    def _runs_between_modalities(self) -> Runs:
        """Their part in the modalities' mean square, which is r·Σ(x − x̄)² / (t − 1)."""
        modalities, found = len(self.runs), {}
        for name, shape in {n: own.shape for runs in self.runs for n, own in runs.items()}.items():
            loadings = np.array([runs.get(name, np.zeros(shape)) for runs in self.runs])
            squares = np.square(loadings - loadings.mean(axis=0)).sum(axis=0)
            found[name] = np.sqrt(self._readers * squares / (modalities - 1))
        return found


class NestedAnova(ReaderAnova):
    """Each modality has readers of its own (Hillis 2014)."""

    @cached_property
    def components(self) -> dict[str, float]:
        sizes, means = (
            np.array([len(row) for row in self.areas]),
            np.array([row.mean() for row in self.areas]),
        )
        modality = np.repeat(np.arange(len(sizes)), sizes)
        within = np.square(np.concatenate(self.areas) - means[modality]).sum() / (sizes - 1).sum()
        same, own = modality[:, None] == modality, np.eye(len(modality), dtype=bool)
        error, cov2, cov3 = (self.covariance[cells].mean() for cells in (own, same & ~own, ~same))
        found = {
            "ms_modality": sizes
            @ np.square(means - np.average(means, weights=sizes))
            / (len(sizes) - 1),
            "ms_reader": within,
            "var_reader": within - error + cov2,
            "var_error": error,
            "cov2": cov2,
            "cov3": cov3,
        }
        return {name: float(value) for name, value in found.items()}

    @cached_property
    def _contrast_error(self) -> tuple[float, float]:
        c, df = self.components, sum(len(row) - 1 for row in self.areas)
        return self._error_term(
            c["ms_reader"], df, c["var_error"] - c["cov3"], c["cov2"] - c["cov3"]
        )


def reader_power(
    components: dict[str, float], difference: float, readers: int, growth: float, alpha: float
) -> float:
    """The two-sided F test's power with `growth` times the pilot's cases (Hillis et al. 2011)."""
    from scipy.stats import f, ncf

    shift, df = _planned(components, difference, readers, growth)
    return float(ncf.sf(f.isf(alpha, 1, df), 1, df, shift**2))


def one_sided_reader_power(
    components: dict[str, float], room: float, readers: int, growth: float, alpha: float
) -> float:
    """That of the t test at alpha / 2, for a difference that is `room` beyond its margin."""
    from scipy.stats import nct, t

    shift, df = _planned(components, room, readers, growth)
    # Far in its tails, where the answer is plain, the distribution function can fail.
    found = float(nct.sf(t.isf(alpha / 2, df), df, shift))
    return float(shift > 0) if math.isnan(found) else found


def _planned(
    components: dict[str, float], difference: float, readers: int, growth: float
) -> tuple[float, float]:
    """The difference in standard errors of the planned study, and its degrees of freedom."""
    c = components
    interaction, shared = max(c["var_modality_reader"], 0), max(c["cov2"] - c["cov3"], 0)
    own = c["var_error"] - c["cov1"]
    error = interaction + (own + (readers - 1) * shared) / growth
    square = interaction + max(own - shared, 0) / growth
    df = min((readers - 1) * (error / max(square, _NONE)) ** 2, 1e7)
    shift = difference * math.sqrt(readers / 2 / max(error, _NONE))
    return min(max(shift, -100), 100), df


def planned_correlation(
    differences: Floats, covariance: Floats, readers: int, growth: Floats
) -> Floats:
    """Between several measures' mean differences, in a study with `growth` times the cases.

    `differences` is by measure and the pilot's reader, and `covariance` is theirs, flattened. Each
    variance component becomes a matrix, whose negative part is dropped.
    """
    measures, r = differences.shape
    blocks = covariance.reshape(measures, r, measures, r)
    own = np.einsum("irjr->ij", blocks) / r
    shared = (blocks.sum(axis=(1, 3)) - r * own) / (r * (r - 1))
    interaction = _without_negatives(np.atleast_2d(np.cov(differences)) - own + shared)
    of_cases = own + (readers - 1) * _without_negatives(shared)
    total = interaction + of_cases / np.sqrt(np.outer(growth, growth)) + _NONE * np.eye(measures)
    errors = np.sqrt(np.diag(total))
    return np.asarray(total / np.outer(errors, errors))


def _without_negatives(matrix: Floats) -> Floats:
    values, vectors = np.linalg.eigh(matrix)
    return np.asarray(vectors * np.maximum(values, 0) @ vectors.T)
