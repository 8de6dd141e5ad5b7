"""The tables and figures of soft measures per class."""

import math
from functools import partial

import numpy as np
import pandas as pd

from rocstrata.errors import counted
from rocstrata.options import Options
from rocstrata.report.drawing import Drawing
from rocstrata.report.table import Cell, sentence
from rocstrata.soft.bootstrap import FEWEST_UNITS, quantiles
from rocstrata.soft.sums import MEASURES, no_weight
from rocstrata.unsplit.sections.draft import Draft, Row, stub_cells
from rocstrata.unsplit.sections.operating import MEASURE_NAMES, PREDICTIVE_VALUES
from rocstrata.unsplit.sections.soft.groups import OPERATORS, SoftGrid, SoftGroup

# A group's rows by class, measure and operator.
Lookup = dict[tuple[str, str, str], Row]

OPERATOR_NAMES = {name: name for name in OPERATORS[:3]} | {
    name: f"{name.upper()}-form" for name in OPERATORS[3:]
}
_WILSON = (
    f"the resamples vary too little, or fewer than {FEWEST_UNITS} patients carry the weight, so "
    "the interval is Wilson's on their effective number"
)
_MOST_NAMED = 5
_FEW_RESAMPLES = 200


def add_estimates(draft: Draft, grid: SoftGrid, options: Options) -> None:
    groups = [group for row in grid.rows for group in row]
    found = {g: _rows(grid, g, options.confidence_level) for g in [*groups, *grid.by_reference]}
    draft.add("soft", [row for group in groups for row in found[group].values()])
    for *strata, everyone in grid.rows:
        _show_summary(draft, grid, everyone, found[everyone])
        if grid.iterations > 1:
            _show_instability(draft, grid, everyone, found[everyone])
        heading = grid.strata.heading
        _show_groups(
            draft, grid, "soft_strata", "soft", heading, {g: found[g] for g in strata}, options
        )
        kinds = {g: found[g] for g in grid.by_reference if g.condition == everyone.condition}
        _show_groups(draft, grid, "soft_by_reference", "", "Samples", kinds, options)
    for group in grid.by_reference:
        draft.add("soft_by_reference", found[group].values())
    _describe(draft, grid, options)
    overall = {row[-1]: found[row[-1]] for row in grid.rows}
    draft.draw(
        "soft",
        Drawing(
            "Product measures per class, between their strong and weak bounds.",
            partial(_measures_figure, grid, overall),
        ),
    )
    draft.draw(
        "soft_errors",
        Drawing(
            "The RMSE form against the MAE form, for each iteration. Points near the upper edge "
            "of the "
            "gray region have many small errors; those near the lower edge have a few large ones.",
            partial(_errors_figure, grid),
        ),
    )


def _rows(grid: SoftGrid, group: SoftGroup, level: float) -> Lookup:
    low, high, wilson = group.interval(level)
    spread = group.by_iteration if grid.iterations > 1 else group.by_iteration * np.nan
    numbers = {"estimate": group.estimate, "p16": quantiles(spread, 0.16)}
    numbers |= {"p84": quantiles(spread, 0.84), "ci_low": low, "ci_high": high}
    weights = group.tally.by_iteration[0]
    scored = (weights[0] + weights[1] > 0).any(axis=0)
    weight = weights[..., scored].sum(axis=-1) / max(scored.sum(), 1)
    n, rows = int(group.members.sum()), {}
    for c, name in enumerate(grid.cases.classes):
        for m, measure in enumerate(MEASURES):
            why = (no_weight(measure) if n else "no samples") * bool(weight[m, c] == 0)
            for o, operator in enumerate(OPERATORS):
                rows[name, measure, operator] = (
                    {"condition": group.condition, "group": group.stratum, "class": name}
                    | {"measure": measure, "operator": operator}
                    | {key: float(values[o, m, c]) for key, values in numbers.items()}
                    | {"n": n, "weight": float(weight[m, c])}
                    | {"reason": why or (_WILSON if wilson[o, m, c] else "")}
                    | {"inference": "small-sample" if _is_widened(group, o, m, c) else "classical"}
                )
    return rows


def _is_widened(group: SoftGroup, operator: int, measure: int, kind: int) -> bool:
    return OPERATORS[operator] in OPERATORS[3:] and bool(group.is_small[operator, measure, kind])


def _interval(draft: Draft, row: Row) -> Cell:
    why = sentence(row["reason"])
    return draft.cells.interval(row["estimate"], row["ci_low"], row["ci_high"], why)


def _range(draft: Draft, low: float, high: float, row: Row) -> Cell:
    if math.isnan(low):
        return draft.cells.missing(sentence(row["reason"]))
    return Cell(f"{draft.style.number(low)}–{draft.style.number(high)}", numeric=True)


def _with_interval(draft: Draft, name: str, group: SoftGroup) -> str:
    return f"{name} ({draft.ci})" if group.draws.size else name


def _show_summary(draft: Draft, grid: SoftGrid, group: SoftGroup, rows: Lookup) -> None:
    keys = [(name, measure) for name in grid.cases.classes for measure in MEASURES]
    body = []
    for stub, key in zip(stub_cells([[c, MEASURE_NAMES[m]] for c, m in keys]), keys, strict=True):
        product = rows[*key, "product"]
        value = {operator: rows[*key, operator]["estimate"] for operator in OPERATORS}
        body.append(
            [
                *stub,
                draft.cells.number(product["weight"], digits=1),
                _interval(draft, product),
                _range(draft, value["strong"], value["weak"], product),
                *(
                    draft.cells.number(value[form], sentence(product["reason"]))
                    for form in ("mae", "rmse")
                ),
            ]
        )
    draft.show(
        "summary",
        f"Soft performance by class{grid.suffix(group)}",
        [
            "Class",
            "Measure",
            "Weight",
            _with_interval(draft, "Product", group),
            "Strong to weak",
            "MAE",
            "RMSE",
        ],
        body,
        [
            "Weight = the summed memberships in the denominator; for sensitivity, the class's own. "
            "Strong and weak are the least and the most overlap that the memberships allow. Even a "
            "perfect prediction of a soft reference has a product sensitivity below 1; MAE and "
            "RMSE (1 minus the weighted mean absolute and root mean squared error) then reach 1.",
            f"Values are medians over {grid.iterations:,} iterations."
            if grid.iterations > 1
            else "",
            f"CI = confidence interval from resampling {grid.unit};" if group.draws.size else "",
            f"{PREDICTIVE_VALUES}.",
        ],
        source="soft",
        stubs=2,
        main=True,
    )


def _show_instability(draft: Draft, grid: SoftGrid, group: SoftGroup, rows: Lookup) -> None:
    body = [
        [
            Cell(name),
            *(
                _range(draft, r["p16"], r["p84"], r)
                for r in (rows[name, m, "product"] for m in MEASURES)
            ),
        ]
        for name in grid.cases.classes
    ]
    footnote = (
        f"The 16th to 84th percentile of the product measure over {grid.iterations:,} iterations "
        "on the same samples. This is how much the model varies, and no confidence interval."
    )
    header = ["Class", *(MEASURE_NAMES[measure] for measure in MEASURES)]
    draft.show(
        "instability",
        f"Model instability{grid.suffix(group)}",
        header,
        body,
        [footnote],
        source="soft",
    )


def _show_groups(
    draft: Draft,
    grid: SoftGrid,
    name: str,
    source: str,
    heading: str,
    found: dict[SoftGroup, Lookup],
    options: Options,
) -> None:
    if not found:
        return
    keys = [(c, group) for c in grid.cases.classes for group in found]
    body = [
        [
            *stub,
            draft.cells.count(group.members.sum()),
            *(_interval(draft, found[group][c, m, options.operator]) for m in MEASURES[:2]),
        ]
        for stub, (c, group) in zip(
            stub_cells([[c, g.stratum] for c, g in keys]), keys, strict=True
        )
    ]
    first = next(iter(found))
    header = [
        "Class",
        heading,
        "n",
        *(_with_interval(draft, MEASURE_NAMES[m], first) for m in MEASURES[:2]),
    ]
    how = "for crisp and borderline references" if not source else f"by {heading}"
    title = f"Soft performance {how}{grid.suffix(first)}"
    footnote = f"These are {OPERATOR_NAMES[options.operator]} measures; n = samples."
    draft.show(name, title, header, body, [footnote], source=source, stubs=2, main=bool(source))


def _describe(draft: Draft, grid: SoftGrid, options: Options) -> None:
    draft.methods.append(
        "Sensitivity, specificity and predictive values were calculated for soft memberships "
        "(Beleites et al. 2010), with the product operator and the weighted mean absolute and "
        "root mean squared errors, and with the strong and weak operators as bounds (Beleites "
        "et al. 2013)."
    )
    if grid.iterations > 1:
        draft.methods.append(
            f"Estimates are medians over {grid.iterations:,} iterations, whose 16th and 84th "
            "percentiles describe model instability."
        )
    if options.resamples:
        if options.resamples < _FEW_RESAMPLES:
            draft.notes.append(f"With under {_FEW_RESAMPLES} resamples, the intervals are rough.")
        draft.methods.append(
            f"{draft.style.level} confidence intervals are bootstrap-t intervals (Efron and "
            f"Tibshirani 1993) from {options.resamples:,} resamples of {grid.unit} (seed "
            f"{options.seed})."
        )
        rows = draft.rows["soft"]
        if any(row["inference"] == "small-sample" for row in rows):
            draft.methods.append(
                "Where errors were few, those of the error forms were widened by rocstrata's own "
                "t distribution for small samples."
            )
        if any(row["reason"] == _WILSON for row in rows):
            draft.methods.append(f"Where {_WILSON.replace(', so ', ', ')} (Wilson 1927).")


def add_findings(draft: Draft, grid: SoftGrid) -> None:
    for row in grid.rows[:_MOST_NAMED]:
        group = row[-1]
        values = group.estimate[OPERATORS.index("product"), 0]
        known = sorted(
            (v, c) for v, c in zip(values, grid.cases.classes, strict=True) if not np.isnan(v)
        )
        ends = [f"{draft.style.number(value)} for {name}" for value, name in known]
        if ends:
            extent = f"was {ends[0]}" if len(ends) == 1 else f"ranged from {ends[0]} to {ends[-1]}"
            draft.findings.append(
                f"Over {counted(int(group.members.sum()), 'sample')}{grid.suffix(group)}, product "
                f"sensitivity {extent}."
            )


def _panel(grid: SoftGrid, group: SoftGroup, measure: str) -> str:
    return MEASURE_NAMES[measure] + grid.suffix(group)


def _measures_figure(grid: SoftGrid, found: dict[SoftGroup, Lookup]) -> pd.DataFrame:
    return pd.DataFrame(
        rows[name, measure, "product"]
        | {bound: rows[name, measure, bound]["estimate"] for bound in ("strong", "weak")}
        | {"panel": _panel(grid, group, measure), "name": name, "axis": MEASURE_NAMES[measure]}
        for group, rows in found.items()
        for measure in MEASURES
        for name in grid.cases.classes
    ).rename(columns={"ci_low": "low", "ci_high": "high"})


def _errors_figure(grid: SoftGrid) -> pd.DataFrame:
    return pd.concat(
        pd.DataFrame(
            {form: row[-1].by_iteration[OPERATORS.index(form), m, c] for form in ("mae", "rmse")}
        ).assign(panel=_panel(grid, row[-1], measure), series=name, axis=MEASURE_NAMES[measure])
        for row in grid.rows
        for m, measure in enumerate(MEASURES[:2])
        for c, name in enumerate(grid.cases.classes)
    )
