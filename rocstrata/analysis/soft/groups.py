"""Soft measures and their resamples, for each condition in each stratum."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import get_args

import numpy as np

from rocstrata.analysis.draft import Draft
from rocstrata.analysis.strata import ALL, Strata
from rocstrata.arrays import Bools, Floats, owners_of
from rocstrata.choices import Operator
from rocstrata.io.memberships import SoftCases
from rocstrata.limits import check_limit
from rocstrata.options import Options
from rocstrata.proportions.intervals import limits
from rocstrata.soft.bootstrap import (
    Tally,
    batch_sizes,
    difference_test,
    quantiles,
    resample,
    tally,
)
from rocstrata.soft.sums import KERNELS, MEASURES, kernel_of, measure_from, ratios

OPERATORS: tuple[str, ...] = get_args(Operator)


def by_operator(by_kernel: Floats) -> Floats:
    return np.array([measure_from(by_kernel[KERNELS.index(kernel_of(o))], o) for o in OPERATORS])


@dataclass(frozen=True, eq=False)
class SoftGroup:
    """Its arrays are operators × measures × classes."""

    condition: str
    stratum: str
    members: Bools
    tally: Tally
    draws: Floats  # (ratio, standard error) × kernels × measures × classes × resamples

    @cached_property
    def by_iteration(self) -> Floats:
        return by_operator(ratios(self.tally.by_iteration))

    @cached_property
    def estimate(self) -> Floats:
        return quantiles(self.by_iteration, 0.5)

    def interval(self, level: float) -> tuple[Floats, Floats, Bools]:
        """The limits, and where they are Wilson's because the resamples give none."""
        if not self.draws.size:
            return (
                self.estimate * np.nan,
                self.estimate * np.nan,
                np.zeros(self.estimate.shape, bool),
            )
        median = quantiles(ratios(self.tally.by_iteration), 0.5)
        # The resamples pool the iterations; their spread is laid around the median over them.
        found = median + self.tally.reach(self.draws, level)
        n = np.maximum(self.tally.effective_units, 1)
        wilson = np.array(limits(np.nan_to_num(median) * n, n, "wilson", (1 - level) / 2))
        ends = np.clip(np.where(np.isnan(found), wilson + 0 * median, found), 0, 1)
        low, high = np.sort([by_operator(end) for end in ends], axis=0)
        low, high = np.minimum(low, self.estimate), np.maximum(high, self.estimate)
        return low, high, np.isnan(by_operator(found[0] * 0)) & ~np.isnan(low)

    def versus(self, other: "SoftGroup", level: float) -> dict[str, Floats]:
        """The differences from another group, tested on the resamples that both share."""
        return {"estimate_x": self.estimate, "estimate_y": other.estimate} | difference_test(
            self.estimate - other.estimate,
            by_operator(self.draws[0]) - by_operator(other.draws[0]),
            np.minimum(self.tally.effective_units, other.tally.effective_units),
            level,
        )


@dataclass(frozen=True, eq=False)
class SoftGrid:
    """`rows` has a list per condition: its strata, then all its samples."""

    cases: SoftCases
    strata: Strata
    rows: list[list[SoftGroup]]
    by_reference: list[SoftGroup]  # crisp and borderline samples, with --harden

    @property
    def iterations(self) -> int:
        return int(self.rows[0][0].by_iteration.shape[-1])

    @property
    def unit(self) -> str:
        """What is resampled."""
        return "samples" if self.cases.cluster is None else "clusters"

    def suffix(self, group: SoftGroup) -> str:
        return f" ({group.condition})" if len(self.rows) > 1 else ""


def measure_groups(draft: Draft, cases: SoftCases, strata: Strata, options: Options) -> SoftGrid:
    size = len(cases.reference)
    unit = owners_of(cases.cluster, size)
    units = int(unit.max()) + 1
    per_measure = 6 * size + 23 * units + 10 * options.resamples * (len(strata.names) + 1)
    held = len(cases.predictions) * len(cases.classes) * len(MEASURES) * per_measure
    check_limit(
        "values in the soft bootstrap", held, "Pass --cluster, or take fewer classes or groups."
    )
    crisp = ((cases.reference == 0) | (cases.reference == 1)).all(axis=1)
    kinds = {"crisp reference": crisp, "borderline": ~crisp} if options.harden else {}
    groups = []
    for i, (condition, prediction) in enumerate(cases.predictions.items()):
        read = ~np.isnan(np.einsum("nci->ni", prediction)).all(axis=1)
        read &= ~np.isnan(cases.reference).any(axis=1)
        subsets = [(name, strata.codes[i] == code) for code, name in enumerate(strata.names)]
        for name, chosen in [*subsets, (ALL, read), *kinds.items()]:
            members = read & chosen
            rows = None if members.all() else np.flatnonzero(members)
            sums = tally(cases.reference, prediction, rows, unit)
            groups.append(SoftGroup(condition, name, members, sums, np.empty(0)))
    if options.resamples:
        batches = resample([g.tally for g in groups], units, options.resamples, options.seed)
        count = len(batch_sizes(units, options.resamples))
        drawn = zip(
            *(draft.track(batches, "Bootstrap", count) if count > 20 else batches), strict=True
        )
        groups = [
            replace(g, draws=np.concatenate(d, axis=-1)) for g, d in zip(groups, drawn, strict=True)
        ]
    width, main = len(groups) // len(cases.predictions), len(strata.names) + 1
    lines = [groups[start : start + width] for start in range(0, len(groups), width)]
    extra = [group for line in lines for group in line[main:] if group.members.any()]
    return SoftGrid(cases, strata, [line[:main] for line in lines], extra)
