"""The count of rows at each step from the file to the analysis, and the indeterminate results."""

from dataclasses import replace

import numpy as np

from rocstrata.analysis.estimates import limits_of, proportion_row
from rocstrata.arrays import Bools
from rocstrata.io.shapes.model import Cases, Step
from rocstrata.measures.means import MEAN
from rocstrata.options import Options
from rocstrata.results.flow import Flow, FlowRow
from rocstrata.results.rows import EstimateRow


def flow_of(cases: Cases, options: Options) -> Flow:
    by_class = {name: cases.cohort.total(members) for name, members in _classes(cases)}
    rows = []
    for step in [*cases.steps, Step("cases", cases.total, by_class)]:
        counts = [(None, step.n), *step.by_class.items()]
        rows += [FlowRow(step=step.name, of_class=name, n=n) for name, n in counts]
    return Flow(rows, list(indeterminate_rates(cases, options).values()))


def _classes(cases: Cases) -> list[tuple[str, Bools]]:
    """Each class with its cases, where every case is known to be of one."""
    if cases.outcomes[0].is_weighted or cases.is_soft or cases.outcome == "value":
        return []
    if cases.classes:
        return [(name, cases.truth == place) for place, name in enumerate(cases.classes)]
    if cases.exclusive:
        return list({str(r.task): r.truth == 1 for r in cases.readings}.items())
    if cases.outcome != "binary" or len(cases.outcomes) > 1:
        return []
    return [("negative", cases.truth == 0), ("positive", cases.truth == 1)]


def indeterminate_rates(cases: Cases, options: Options) -> dict[str, EstimateRow]:
    """By condition, the share of its results that are indeterminate."""
    indeterminate, rates = cases.indeterminate, {}
    if indeterminate is None:
        return {}
    for reading in indeterminate.readings:
        if not np.isfinite(reading.score + reading.truth).any():
            continue
        estimate = MEAN(reading.outcome.sample(indeterminate.cohort, reading.score))
        is_indeterminate = reading.score == 1
        rates[reading.condition] = replace(
            proportion_row(reading.key, estimate, limits_of(estimate, options)),
            n_negative=indeterminate.cohort.total(is_indeterminate & (reading.truth == 0)),
            n_positive=indeterminate.cohort.total(is_indeterminate & (reading.truth == 1)),
        )
    return rates
