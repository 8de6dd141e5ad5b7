"""The cases that a study needs, or its power."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

from rocstrata.results import Part, Row, Tables

if TYPE_CHECKING:
    from rocstrata.measures.measure import Measure
    from rocstrata.power import Plan

Aim = Literal["width", "proportions", "area", "areas"]


def plan_cells(plan: "Plan") -> dict[str, object]:
    """A plan's columns of the table `size`."""
    return {
        "cases": plan.cases,
        **{f"n_{name}": n for name, n in plan.groups.items()},
        "exact_cases": plan.exact_cases,
        "power": plan.power,
        "width": plan.width,
        "reason": "",
        "simulations": plan.simulations,
    }


@dataclass(frozen=True, eq=False)
class Plans(Part):
    rows: Sequence[Row]  # one, or one for each number of readers

    def tables(self) -> Tables:
        return {"size": self.rows}


@dataclass(frozen=True, eq=False)
class AssumedPlan(Plans):
    """The assumed values are among the options."""

    aim: Aim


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
    left_out: Sequence[str] = ()  # readers, each with the reason
    sides: Sequence[str] = ()  # of a one-sided claim: what is tested, and its standard
