"""The row of a plan, whatever it is for."""

from rocstrata.power import Plan


def plan_cells(plan: Plan) -> dict[str, object]:
    groups = {f"n_{name}": n for name, n in plan.groups.items()}
    results = {"power": plan.power, "width": plan.width, "reason": ""}
    results["simulations"] = plan.simulations
    return {"cases": plan.cases, **groups, "exact_cases": plan.exact_cases, **results}
