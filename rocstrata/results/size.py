"""The cases that a study needs, or its power."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple, Self

from rocstrata.results import Part, Tables
from rocstrata.results.layout import LeftOutReader
from rocstrata.results.rows import NOT_A_COLUMN, Row

if TYPE_CHECKING:
    from rocstrata.measures.measure import Measure
    from rocstrata.power import Plan

Aim = Literal["width", "proportions", "area", "areas"]


@dataclass(frozen=True, eq=False, kw_only=True)
class PlanRow(Row):
    """Its numbers are NaN where no size reaches the power."""

    criterion: str | None = None  # of a validation
    readers: int | None = None
    patients: float | None = None  # that bring those cases, with clusters
    cases: float
    groups: Mapping[str, int] = field(default_factory=dict, metadata=NOT_A_COLUMN)  # their cases
    exact_cases: float | None = None
    power: float
    width: float | None = None
    # By measure, each of several co-primary endpoints' own.
    powers: Mapping[str, float] = field(default_factory=dict, metadata=NOT_A_COLUMN)
    highest_power: float | None = None  # that these readers can reach
    simulations: int = 0
    reason: str = ""

    @classmethod
    def of(cls, plan: "Plan") -> Self:
        return cls(
            cases=plan.cases,
            groups=plan.groups,
            exact_cases=plan.exact_cases,
            power=plan.power,
            width=plan.width,
            simulations=plan.simulations,
        )

    def columns(self) -> dict[str, object]:
        cells = super().columns()
        cells |= {f"n_{name}": n for name, n in self.groups.items()}
        return cells | {f"power_{name}": power for name, power in self.powers.items()}


@dataclass(frozen=True, eq=False)
class Plans(Part):
    rows: Sequence[PlanRow]  # one, or one for each number of readers

    def tables(self) -> Tables:
        return {"size": self.rows}


@dataclass(frozen=True, eq=False)
class AssumedPlan(Plans):
    """The assumed values are among the options."""

    aim: Aim


@dataclass(frozen=True, eq=False)
class ValidationPlan(Plans):
    """A row for each criterion. The study needs the largest."""

    mean_risk: float  # that the assumed linear predictor implies


class Target(NamedTuple):
    """What is to be shown in one measure."""

    measure: "Measure"
    difference: float  # that is assumed
    margin: float = 0.0


@dataclass(frozen=True, eq=False)
class PilotPlans(Plans):
    targets: Sequence[Target]  # several if they are co-primary
    pilot_cases: int
    has_negative_variance: bool = False  # of modality × reader, which is then taken as 0
    left_out: Sequence[LeftOutReader] = ()
    sides: Sequence[str] = ()  # of a one-sided claim: what is tested, and its standard
