"""The design of soft labels: which groups are measured, and which analyses go with them."""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np

from rocstrata.analysis.cutoffs import ChosenCutoff
from rocstrata.analysis.design import Design
from rocstrata.analysis.soft.estimates import SoftEstimates
from rocstrata.analysis.soft.groups import measure_groups, units_of
from rocstrata.analysis.soft.matrices import confusion, hardened
from rocstrata.analysis.strata import find_strata
from rocstrata.inference.families import check_size
from rocstrata.inference.keys import Key
from rocstrata.io.shapes.model import Cases
from rocstrata.measures.cutoff import SOFT_MEASURES
from rocstrata.measures.measure import Measure
from rocstrata.options import Options
from rocstrata.options.applies import Situation
from rocstrata.results import Idle, Part
from rocstrata.results.estimates import Included
from rocstrata.results.layout import CaseSummary, Layout


class SoftDesign(Design[SoftEstimates]):
    """All four measures come from the same sums and resamples, so they are estimated as one."""

    @staticmethod
    def suits(cases: Cases, options: Options) -> bool:
        return cases.outcome == "memberships"

    @classmethod
    def set_up(cls, cases: Cases, options: Options, tuning: Cases | None) -> list[Self]:
        return [cls(cases, options)]

    def __init__(self, cases: Cases, options: Options) -> None:
        self._cases, self.options, self.measures = cases, options, [(SOFT_MEASURES[0], None)]
        groups = {by: [reading.groups[by] for reading in cases.readings] for by in cases.factors}
        reliabilities = [reading.reliability for reading in cases.readings]
        self._factors = find_strata(reliabilities, groups, cases.factors, options)
        strata = [factor.names for factor in self._factors]
        check_size(cases.conditions, strata, options.reference, len(cases.classes))
        self._unit = units_of(cases, options.seed)
        self._groups = measure_groups(cases, self._factors, self._unit, options)
        self._summary = self._summarize_cases()

    def _summarize_cases(self) -> CaseSummary:
        cases, units = self._cases, int(self._unit.max()) + 1
        used = np.any([self._groups[Key(name)].members for name in cases.conditions], axis=0)
        is_batched = self.options.resamples and units < (cases.cohort.clusters or cases.cohort.size)
        return CaseSummary(
            int(np.count_nonzero(used)),
            clusters=0 if cases.cluster is None else len(np.unique(cases.cluster[used])),
            runs=cases.readings[0].score.shape[2],
            is_soft=True,
            is_weighted=cases.cohort.weight is not None,
            outcome="memberships",
            batches=units if is_batched else 0,
        )

    def overview(self) -> list[Part]:
        return [Included(self._summary, self._factors, SOFT_MEASURES)]

    def estimate(self, measure: Measure, cutoff: ChosenCutoff | None) -> list[SoftEstimates]:
        cases = self._cases
        layout = Layout("soft", self._summary, measure, [Key(name) for name in cases.conditions])
        return [SoftEstimates(layout, self.options, self._groups, cases.classes, self._factors)]

    def final_analyses(self, estimates: Sequence[SoftEstimates]) -> Iterator[Part]:
        options, result = self.options, estimates[0].result
        yield confusion(self._cases, result.layout, options)
        if options.harden is not None:
            yield from hardened(self._cases, result.layout, self._groups, self._unit, options)
        is_random = options.resamples or options.command == "study"
        yield Idle.where(
            {Situation.NO_PAIRS: not result.families, Situation.NO_RESAMPLING: not is_random}
        )
