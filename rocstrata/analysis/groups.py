"""An area for each condition in each stratum."""

from dataclasses import dataclass, field, replace

import numpy as np

from rocstrata.analysis.strata import ALL, Strata, find_strata
from rocstrata.arrays import Bools, Floats
from rocstrata.choices import Origin
from rocstrata.inference.same_cases import same_case_factors
from rocstrata.io.cases import Cases, Reading
from rocstrata.options import Options
from rocstrata.report.table import A_Z
from rocstrata.roc.area import AreaEstimate
from rocstrata.roc.categories import rank
from rocstrata.roc.models import roc_model


@dataclass(frozen=True, eq=False)
class Group:
    reading: Reading
    stratum: str
    estimate: AreaEstimate
    untested: str  # why it is in no test

    @property
    def condition(self) -> str:
        return self.reading.condition

    @property
    def key(self) -> dict[str, str]:
        return {"condition": self.condition, "group": self.stratum}

    @property
    def n(self) -> int:
        return self.estimate.n_negative + self.estimate.n_positive

    @property
    def members(self) -> Bools:
        mask = np.zeros(self.estimate._ranking.size, dtype=bool)
        mask[self.estimate._ranking.order] = True
        return mask


@dataclass(frozen=True, eq=False)
class Grid:
    """`rows` has a list per condition: its strata, then all its cases."""

    cases: Cases
    strata: Strata
    rows: list[list[Group]]
    area: str  # what the area is called
    origin: Origin | None = None  # of the reliabilities
    # By each condition's last group: its row's extra covariance if r came from the same cases.
    same_cases: dict[Group, Floats] = field(default_factory=dict)

    @property
    def groups(self) -> list[Group]:
        return [group for row in self.rows for group in row]

    @property
    def conditions(self) -> list[Group]:
        """All cases under each condition. A study's radii share their scores, and count once."""
        first = {id(row[-1].reading.score): row[-1] for row in reversed(self.rows)}
        return [row[-1] for row in self.rows if first[id(row[-1].reading.score)] is row[-1]]

    @property
    def headings(self) -> list[str]:
        """The headings of the columns that `labels` fills."""
        strata = [self.strata.heading] * bool(self.strata.names)
        return ["Condition"] * (len(self.rows) > 1 or not strata) + strata

    def labels(self, group: Group) -> list[str]:
        strata = ["All cases" if group.stratum == ALL else group.stratum] * bool(self.strata.names)
        return [group.condition] * (len(self.rows) > 1 or not strata) + strata

    def name(self, group: Group) -> str:
        return ", ".join(self.labels(group))

    def suffix(self, row: list[Group]) -> str:
        """For the title of a table about one condition."""
        return f" ({row[0].condition})" if len(self.rows) > 1 else ""


def area_name(model: str) -> str:
    return A_Z if model == "binormal" else "AUC"


def strata_of(cases: Cases, options: Options) -> Strata:
    readings = cases.readings
    return find_strata(
        [r.reliability for r in readings], [r.group for r in readings], cases.group_names, options
    )


def fit_grid(cases: Cases, strata: Strata, options: Options, min_cases: int) -> Grid:
    estimate = roc_model(options.model).estimate
    rows = []
    for i, reading in enumerate(cases.readings):
        row = []
        for code, name in enumerate([*strata.names, ALL]):
            members = None if code == len(strata.names) else strata.codes[i] == code
            area = estimate(rank(cases.truth, reading.score, members), cases.cluster)
            row.append(Group(reading, name, area, _why_untested(area, min_cases)))
        rows.append(row)
    return Grid(cases, strata, rows, area_name(options.model))


def with_same_cases(grid: Grid, options: Options) -> Grid:
    origin = options.reliability_from or grid.cases.origin
    if not grid.strata.by_reliability:
        return grid
    extra = {}
    for (*_, everyone), codes in zip(grid.rows, grid.strata.codes, strict=True):
        pivot, reading, rows = (
            everyone.estimate._pivot(options.scale),
            everyone.reading,
            everyone.members,
        )
        if origin != "elsewhere" and pivot is not None and reading.reliability is not None:
            factors = same_case_factors(
                everyone.estimate.influence[rows],
                grid.cases.truth[rows],
                reading.score[rows] + (reading.sign < 0),
                reading.reliability[rows],
                codes[rows],
                len(grid.strata.names) + 1,
            )
            extra[everyone] = factors * pivot.error**2
    return replace(grid, origin=origin, same_cases=extra)


def _why_untested(estimate: AreaEstimate, min_cases: int) -> str:
    if np.isnan(estimate.auc):
        return estimate.reason
    if min(estimate.n_negative, estimate.n_positive) < min_cases:
        return f"fewer than {min_cases} cases of a class"
    return "a class lies in a single cluster" if min(estimate._independent_units) < 2 else ""
