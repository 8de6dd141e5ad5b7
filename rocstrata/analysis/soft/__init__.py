"""The summary of soft labels."""

from collections.abc import Mapping, Sequence

import numpy as np

from rocstrata.analysis.design import compare_family
from rocstrata.analysis.labels import soft_labelled
from rocstrata.analysis.soft.design import Resamples, designs_of
from rocstrata.analysis.soft.groups import SoftGroup, measure_groups, units_of
from rocstrata.analysis.soft.matrices import confusion, hardened
from rocstrata.analysis.strata import find_strata
from rocstrata.arrays import Floats
from rocstrata.inference.families import Family, between_conditions, between_strata, check_size
from rocstrata.inference.keys import Key
from rocstrata.io.shapes.memberships import SoftCases
from rocstrata.measures.soft import SOFT_MEASURES
from rocstrata.options import Options
from rocstrata.options.applies import Situation
from rocstrata.results import Idle, Part, Results, Row
from rocstrata.results.comparisons import Pairs
from rocstrata.results.layout import Census
from rocstrata.results.soft import SoftComparisons, SoftEstimates, SoftIncluded, SoftLayout
from rocstrata.soft.bootstrap import FEWEST_UNITS


def summarize(cases: SoftCases, options: Options) -> Results:
    cases = soft_labelled(cases, options)
    factors = find_strata(cases.reliabilities, cases.groups, cases.factors, options)
    conditions = list(cases.predictions)
    check_size(conditions, [s.names for s in factors], options.reference, len(cases.classes))
    unit = units_of(cases, options.seed)
    groups = measure_groups(cases, factors, unit, options)
    layout = SoftLayout(_census(cases, groups), cases.classes, conditions, factors, SOFT_MEASURES)
    designs = list(designs_of(groups, layout, options))

    families = _families(layout, options.reference)
    blocks = [_compared(designs, family) for family in families if options.resamples]
    units = int(unit.max()) + 1
    is_batched = options.resamples and units < (cases.cohort.clusters or cases.cohort.size)
    parts: list[Part] = [
        SoftIncluded(layout, batches=units if is_batched else 0),
        _estimates(layout, groups, designs),
        confusion(cases, layout, options),
        SoftComparisons(layout, blocks, were_skipped=len(blocks) < len(families)),
    ]
    if options.harden is not None:
        parts += hardened(cases, layout, groups, unit, options)
    is_random = options.resamples or "classifier" in options.accepted
    idle = Idle.where({Situation.NO_PAIRS: not blocks, Situation.NO_RESAMPLING: not is_random})
    return Results(options, (*parts, idle))


def _census(cases: SoftCases, groups: Mapping[Key, SoftGroup]) -> Census:
    used = np.any([groups[Key(condition)].members for condition in cases.predictions], axis=0)
    return Census(
        int(np.count_nonzero(used)),
        clusters=0 if cases.cluster is None else len(np.unique(cases.cluster[used])),
        runs=next(iter(cases.predictions.values())).shape[2],
        is_soft=True,
        is_weighted=cases.cohort.weight is not None,
    )


def _estimates(
    layout: SoftLayout, groups: Mapping[Key, SoftGroup], designs: Sequence[Resamples]
) -> SoftEstimates:
    values: dict[Key, dict[str, Row]] = {}
    by_iteration: dict[Key, dict[str, Floats]] = {}
    for key, group in groups.items():
        for design in designs:
            row = design.estimate(key)
            values.setdefault(row.key, {})[design.operator] = row
            by_iteration.setdefault(row.key, {})[design.operator] = group.by_iteration[design.place]
    by_reference = [key for key, group in groups.items() if group.is_by_reference]
    return SoftEstimates(layout, values, by_reference, by_iteration, FEWEST_UNITS)


def _families(layout: SoftLayout, reference: str | None) -> list[Family]:
    everyone = [Key(condition) for condition in layout.conditions]
    found = between_conditions([everyone], reference)
    for strata in layout.factors:
        names = [name for name in strata.names if name != strata.missing]
        lines = [
            [*(whole.changed(group=name, factor=strata.factor) for name in names), whole]
            for whole in everyone
        ]
        found += between_strata(lines, reference)
    return [family for family in found if family.pairs and family.kind != "against_all"]


def _compared(designs: Sequence[Resamples], family: Family) -> dict[tuple[str, str, str], Pairs]:
    return {
        (own.class_name, own.measure.name, own.operator): compare_family(own, family).pairs
        for own in designs
    }
