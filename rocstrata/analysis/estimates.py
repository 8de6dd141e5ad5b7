"""The table of areas, and what its reader should be warned of."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import pandas as pd

from rocstrata.analysis.draft import Draft, Row, stub_cells
from rocstrata.analysis.groups import Grid, Group
from rocstrata.analysis.strata import ALL
from rocstrata.choices import Scale
from rocstrata.errors import Caution, counted, listing
from rocstrata.io.cases import Cases
from rocstrata.options import Options
from rocstrata.report.report import Drawing
from rocstrata.report.table import A_Z, D_A, Cell, sentence
from rocstrata.roc.area import AreaEstimate, Status
from rocstrata.roc.binormal import BinormalFit
from rocstrata.roc.indices import has_curve, has_hook
from rocstrata.roc.parametric import CurveFit
from rocstrata.roc.proper import ProperFit
from rocstrata.roc.trust import FEWEST_CASES, fits_poorly, is_sparse, strays

AREA_MEANING = {
    "binormal": f"{A_Z} = area under the fitted binormal ROC curve",
    "proper": "AUC = area under the fitted proper binormal ROC curve",
    "empirical": "AUC = area under the empirical ROC curve",
}
MODEL_METHODS = {
    "binormal": "Binormal ROC curves were fitted by maximum likelihood to all truth-state runs "
    f"(Metz, Herman and Shen 1998) and summarized by their area, {A_Z}.",
    "proper": "Proper binormal ROC curves were fitted by maximum likelihood (Metz and Pan 1999) "
    "and summarized by their area (AUC).",
    "empirical": "Areas under the empirical ROC curves (AUC) were estimated with the variance of "
    "DeLong et al. 1988.",
}


def estimate_row(estimate: AreaEstimate, total: int, level: float, scale: Scale) -> Row:
    n = estimate.n_negative + estimate.n_positive
    low, high = estimate.confidence_interval(level, scale=scale)
    a, b = (estimate.a, estimate.b) if isinstance(estimate, BinormalFit) else (math.nan, math.nan)
    return {
        "n": n,
        "n_negative": estimate.n_negative,
        "n_positive": estimate.n_positive,
        "share": n / total if total else math.nan,
        "status": str(estimate.status),
        "auc": estimate.auc,
        "se": estimate.se,
        "ci_low": low,
        "ci_high": high,
        "a": a,
        "b": b,
        **({"d_a": estimate.d_a, "c": estimate.c} if isinstance(estimate, ProperFit) else {}),
        "empirical_auc": estimate._empirical_auc,
        "reason": estimate.reason,
    }


def add_estimates(draft: Draft, grid: Grid, options: Options) -> dict[Group, Row]:
    rows = {
        group: group.key
        | estimate_row(group.estimate, row[-1].n, options.confidence_level, options.scale)
        | {"tested": not group.untested}
        for row in grid.rows
        for group in row
    }
    draft.add("estimates", rows.values())
    # With both strata and conditions, one table would be too wide for a page.
    for part in [replace(grid, rows=[row]) for row in grid.rows] if grid.strata.names else [grid]:
        _show(draft, part, {g: rows[g] for g in part.groups}, grid.suffix(part.rows[0]), options)
    _describe(draft, grid, options)
    add_warnings(
        draft,
        {grid.name(g): g.estimate for g in grid.groups if not g.untested},
        options.lower_is_positive,
        [grid.name(row[-1]) for row in grid.rows],
    )
    if grid.strata.names:
        caption = (
            f"{grid.area} per stratum with its {draft.ci}. Percentages are shares of the cases; "
            "the dashed line and its band are all cases."
        )
        draft.drawings["strata"] = Drawing(caption, partial(_figure, grid, rows), grid.area)
    return rows


def _show(draft: Draft, grid: Grid, rows: dict[Group, Row], suffix: str, options: Options) -> None:
    cells, stubs = draft.cells, stub_cells([grid.labels(group) for group in rows])
    parameters = {"binormal": {"a": "a", "b": "b"}, "proper": {"d_a": D_A, "c": "c"}}.get(
        options.model, {}
    )
    body = []
    for stub, (group, row) in zip(stubs, rows.items(), strict=True):
        why = _caveat(group)
        body.append(
            [
                *stub,
                cells.share(group.n, row["share"])
                if grid.strata.names and group.n
                else cells.count(group.n),
                Cell(f"{row['n_negative']:,} / {row['n_positive']:,}", numeric=True),
                cells.interval(row["auc"], row["ci_low"], row["ci_high"], why),
                *(cells.number(row[key], why, min(draft.style.digits, 2)) for key in parameters),
                *[cells.number(row["empirical_auc"], why)] * bool(parameters),
            ]
        )
    header = [*grid.headings, "Cases", "Neg / Pos", f"{grid.area} ({draft.ci})"]
    header += [*parameters.values(), "Emp. AUC"] * bool(parameters)
    meaning = {
        "binormal": "; a, b = its intercept and slope on normal-deviate axes",
        "proper": f"; {D_A}, c = its separation and asymmetry",
    }.get(options.model, "")
    footnote = (
        f"{AREA_MEANING[options.model]}{meaning}; CI = confidence interval; "
        + "Emp. AUC = empirical area; " * bool(parameters)
        + "Neg / Pos = negative and positive cases."
    )
    title = (
        f"Area under the ROC curve by {_lower(grid.headings[0])}{suffix * bool(grid.strata.names)}"
    )
    draft.show("estimates", title, header, body, [footnote])


def _lower(heading: str) -> str:
    return heading.lower() if heading in ("Condition", "Reliability") else heading


def _caveat(group: Group) -> str:
    estimate = group.estimate
    parts = [estimate.reason] if estimate.reason else []
    if estimate.status in (Status.PERFECT, Status.DEGENERATE, Status.NOT_CONVERGED):
        parts[0] = f"{estimate.status.replace('_', ' ')}: {estimate.reason}"
    if group.untested not in ("", estimate.reason):
        parts.append(f"not tested: {group.untested}")
    return " ".join(map(sentence, parts))


def describe_cases(draft: Draft, cases: Cases) -> None:
    positives = int(cases.truth.sum())
    draft.methods.append(
        f"The analysis included {counted(len(cases.truth), 'case')} "
        f"({len(cases.truth) - positives:,} negative, {positives:,} positive)."
    )
    draft.methods += cases.exclusions
    if cases.cluster is not None:
        draft.methods.append(
            "Standard errors allowed for correlation within "
            f"{counted(int(cases.cluster.max()) + 1, 'cluster')} (Obuchowski 1997)."
        )


def _describe(draft: Draft, grid: Grid, options: Options) -> None:
    describe_cases(draft, grid.cases)
    if grid.strata.by_reliability:
        draft.methods.append(
            "Predictions were stratified by their reliability (Habas et al. 2007) into "
            f"{listing(grid.strata.names, most=100, quote=False)}."
        )
    elif grid.strata.names:
        draft.methods.append(f"Cases were stratified by {grid.strata.heading}.")
    draft.methods.append(MODEL_METHODS[options.model])
    scale = "the probit of the area" if options.scale == "probit" else "the area itself"
    draft.methods.append(f"{draft.style.level} confidence intervals and tests used {scale}.")
    if any(g.estimate.status != Status.OK and g.estimate._pivot("probit") for g in grid.groups):
        draft.methods.append("Groups without a regular fit are given by their empirical area.")
    if options.scale == "probit" and not all(
        has_curve(g.estimate) for g in grid.groups if not g.untested
    ):
        draft.methods.append(
            "Empirical areas have score intervals and tests (adapted from Newcombe 2006)."
        )


def add_warnings(
    draft: Draft,
    estimates: dict[str, AreaEstimate],
    lower_is_positive: bool,
    headline: list[str],
    *,
    tested_alone: bool = True,
) -> None:
    remedy = "leave out" if lower_is_positive else "pass"
    checks: list[tuple[Callable[[AreaEstimate], bool], str]] = [
        (
            lambda e: isinstance(e, CurveFit) and not has_curve(e) and e.se > 0,
            Caution(
                "No regular curve fits {}, so the area is the empirical one. With --model "
                "empirical, every area is of that kind."
            ),
        ),
        (
            strays,
            Caution(
                "The fitted area lies more than its standard error from the empirical one for {}, "
                "so it leans on the model. Check it with --model empirical."
            ),
        ),
        (
            lambda e: min(e.auc, e._empirical_auc) < 0.5,
            Caution(
                "The area is below 0.5 for {}, and is reported as it is. If the score points the "
                f"other way, {remedy} --lower-is-positive."
            ),
        ),
        (
            lambda e: isinstance(e, BinormalFit) and has_hook(e),
            "The binormal curve hooks below the chance line for {}. --model proper fits curves "
            "without a hook.",
        ),
    ]
    if tested_alone:
        checks += [
            (
                fits_poorly,
                "The model fits poorly for {}, so intervals and p-values may be off. Check them "
                "with --model empirical.",
            ),
            (
                is_sparse,
                f"A class has fewer than {FEWEST_CASES} cases for {{}}, so intervals and p-values "
                "are approximate.",
            ),
        ]
    for applies, text in checks:
        if names := [name for name, estimate in estimates.items() if applies(estimate)]:
            # In a small stratum most of these are chance, and its row already shows them.
            grave = isinstance(text, Caution) and (applies is strays or set(names) & set(headline))
            note = text.format(listing(names))
            draft.notes.append(Caution(note) if grave else note)


def _figure(grid: Grid, rows: dict[Group, Row]) -> pd.DataFrame:
    frame = pd.DataFrame(rows.values()).rename(
        columns={"auc": "estimate", "ci_low": "low", "ci_high": "high", "group": "name"}
    )
    lowest = min(0.8, frame[["estimate", "low"]].min().min())
    return frame.assign(
        panel=frame["condition"] if len(grid.rows) > 1 else "",
        baseline=frame["name"] == ALL,
        axis=grid.strata.heading,
        floor=math.floor(10 * lowest) / 10,
    )
