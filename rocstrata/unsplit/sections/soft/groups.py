"""Soft measures and their resamples, for each condition in each stratum."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import get_args

import numpy as np

from rocstrata.arrays import Bools, Floats, owners_of
from rocstrata.choices import Inference, Operator
from rocstrata.inference.comparison import Comparison, design_of
from rocstrata.inference.difference import Studentized
from rocstrata.inference.estimate import Status
from rocstrata.inference.hypothesis import Hypothesis
from rocstrata.inference.keys import ALL, Key
from rocstrata.inference.method import Departure, Method
from rocstrata.io.shapes.memberships import SoftCases
from rocstrata.limits import check_limit
from rocstrata.options import Options
from rocstrata.proportions.intervals import limits
from rocstrata.soft.bootstrap import (
    FEWEST_UNITS,
    UnitSums,
    batched,
    difference_error,
    quantiles,
    resampled,
    resampler_for,
    unit_sums,
)
from rocstrata.soft.sums import KERNELS, MEASURES, kernel_of, measure_from, ratios
from rocstrata.unsplit.sections.draft import Draft
from rocstrata.unsplit.sections.view import Strata

OPERATORS: tuple[str, ...] = get_args(Operator)
UNTESTED = f"fewer than {FEWEST_UNITS} patients carry the weight, or the resamples do not vary"
_RESAMPLED_CLASSES = 100_000  # resamples times classes in one batch, which bounds its memory


def by_operator(by_kernel: Floats) -> Floats:
    return np.array([measure_from(by_kernel[KERNELS.index(kernel_of(o))], o) for o in OPERATORS])


@dataclass(frozen=True, eq=False)
class SoftGroup:
    """Its arrays are operators × measures × classes."""

    condition: str
    stratum: str
    members: Bools
    tally: UnitSums
    draws: Floats  # (ratio, standard error) × kernels × measures × classes × resamples
    inference: Inference

    @cached_property
    def is_small(self) -> Bools:
        by_kernel = self.tally.is_small(self.inference)
        return by_kernel[[KERNELS.index(kernel_of(operator)) for operator in OPERATORS]]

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
        found = median + self.tally.reach(self.draws, level, self.tally.is_small(self.inference))
        n = np.maximum(self.tally.effective_units, 1)
        wilson = np.array(limits(np.nan_to_num(median) * n, n, "wilson", (1 - level) / 2))
        ends = np.clip(np.where(np.isnan(found), wilson + 0 * median, found), 0, 1)
        low, high = np.sort([by_operator(end) for end in ends], axis=0)
        low, high = np.minimum(low, self.estimate), np.maximum(high, self.estimate)
        return low, high, np.isnan(by_operator(found[0] * 0)) & ~np.isnan(low)

    @property
    def key(self) -> Key:
        return Key(self.condition, self.stratum)

    def versus(self, other: "SoftGroup") -> dict[tuple[int, ...], Comparison]:
        """By operator, measure and class: the test on the resamples that both groups share."""
        se, df = difference_error(
            self.estimate - other.estimate,
            by_operator(self.draws[0]) - by_operator(other.draws[0]),
            np.minimum(self.tally.effective_units, other.tally.effective_units),
        )
        shared = int((self.members & other.members).sum())
        own = [int(group.members.sum()) - shared for group in (self, other)]
        found = {}
        for place in np.ndindex(se.shape):
            x, y = float(self.estimate[place]), float(other.estimate[place])
            result = Comparison(
                design=design_of(shared, sum(own)),
                value_x=x,
                value_y=y,
                n_shared=shared,
                n_x_only=own[0],
                n_y_only=own[1],
                reach=1,
            )
            if np.isnan(se[place] + x - y):
                found[place] = replace(result, status=Status.TOO_FEW, reason=UNTESTED)
            else:
                contrast = classical = Studentized(x - y, float(se[place]), math.inf)
                record = Method("bootstrap")
                if self.is_small[place] or other.is_small[place]:
                    contrast = replace(classical, df=float(df[place[1:]]))
                    record = Method("bootstrap", "small-sample").departing(Departure.SMALL_CLASSES)
                found[place] = replace(
                    result,
                    method="bootstrap",
                    se=contrast.se,
                    contrast=contrast,
                    classical=classical,
                    record=record,
                ).tested(Hypothesis())
        return found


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
    owners = owners_of(cases.cluster, size)
    unit = batched(owners, [cases.reference, *cases.predictions.values()], options.seed)
    units = int(unit.max()) + 1
    if options.resamples and unit is not owners:
        note = (
            f"The bootstrap resampled {units:,} random batches of the {owners.max() + 1:,} "
            "independent units."
        )
        draft.notes.append(note)
        draft.methods.append(note)
    per_measure = 23 * units + 10 * options.resamples * (len(strata.names) + 1)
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
            sums = unit_sums(cases.reference, prediction, None, rows, unit)
            groups.append(SoftGroup(condition, name, members, sums, np.empty(0), options.inference))
    if options.resamples:
        tallies = [group.tally for group in groups]
        resampler = resampler_for(tallies, units)
        batches = resampler.batches(options.resamples, _RESAMPLED_CLASSES // len(cases.classes))
        found = resampler.run(partial(resampled, tallies), batches, options.seed)
        drawn = zip(
            *draft.track(found, "Bootstrap", len(batches)),
            strict=True,
        )
        groups = [
            replace(g, draws=np.concatenate(d, axis=-1)) for g, d in zip(groups, drawn, strict=True)
        ]
    width, main = len(groups) // len(cases.predictions), len(strata.names) + 1
    lines = [groups[start : start + width] for start in range(0, len(groups), width)]
    extra = [group for line in lines for group in line[main:] if group.members.any()]
    return SoftGrid(cases, strata, [line[:main] for line in lines], extra)
