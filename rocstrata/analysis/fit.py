"""Everything about each single curve."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rocstrata.analysis.areas import add_area_findings
from rocstrata.analysis.curves import add_curve_drawings, add_curve_points, curve_rows
from rocstrata.analysis.draft import Draft, Row, stub_cells
from rocstrata.analysis.estimates import add_estimates
from rocstrata.analysis.groups import Grid, Group, fit_grid, strata_of
from rocstrata.analysis.operating import add_operating_points, calls, crisp_measures
from rocstrata.analysis.overall import TEST_COLUMNS, statistic_cells
from rocstrata.io.cases import load_cases
from rocstrata.io.files import Source, open_sheets
from rocstrata.options import Options
from rocstrata.report.numbers import exact
from rocstrata.report.report import Report
from rocstrata.report.table import Cell
from rocstrata.roc.binormal import BinormalFit
from rocstrata.roc.indices import goodness_of_fit, mcclish, mean_tpf, youden_thresholds
from rocstrata.roc.parametric import CurveFit

_USUAL_FPF, _USUAL_TPF = (0.05, 0.1, 0.2), (0.8, 0.9, 0.95)


def run(table_or_path: Source | Sequence[Source], given: Options) -> Report:
    sheets = open_sheets(table_or_path, given)
    unbinned = not (given.reliability or given.bins)
    cases = load_cases(sheets, replace(given, reliability=("none",)) if unbinned else given)
    if len(cases.readers) > 1:
        named = [replace(r, condition=f"{r.condition}, reader {r.reader}") for r in cases.readings]
        cases = replace(cases, readings=named)
    draft, level = Draft(given, "ROC curves"), given.confidence_level
    strata = strata_of(cases, given)
    draft.notes += [*cases.notes, *strata.notes]
    grid = fit_grid(cases, strata, given, min_cases=2)
    add_curve_drawings(draft, grid, given)
    add_area_findings(draft, grid, add_estimates(draft, grid, given))
    groups = [group for group in grid.groups if not math.isnan(group.estimate.auc)]
    _add_parameters(draft, grid, groups)
    _add_partial_areas(draft, grid, groups, given.partial_fpf)
    add_curve_points(draft, grid, given.at_fpf or _USUAL_FPF, given.at_tpf or _USUAL_TPF, level)
    _add_youden(draft, grid, groups)
    if given.threshold is not None:
        add_operating_points(draft, grid, given.threshold, level)
    for group in groups:
        points = curve_rows(group, level).to_dict("records")
        draft.add("curve", [group.key | {str(k): v for k, v in row.items()} for row in points])
    return draft.finish(sheets)


def _show(
    draft: Draft,
    grid: Grid,
    name: str,
    title: str,
    header: list[str],
    body: dict[Group, list[Cell]],
    footnote: str,
    source: str = "",
) -> None:
    stubs = stub_cells([grid.labels(group) for group in body])
    rows = [[*stub, *cells] for stub, cells in zip(stubs, body.values(), strict=True)]
    draft.show(
        name,
        title,
        [*grid.headings, *header],
        rows,
        [footnote],
        source=source,
        stubs=len(grid.headings),
    )


def _add_parameters(draft: Draft, grid: Grid, groups: list[Group]) -> None:
    body, header = {}, ["Log-likelihood", "χ²", "df", "p"]
    for group in groups:
        fit = group.estimate
        if not isinstance(fit, CurveFit):
            return
        test = goodness_of_fit(fit)
        reason = fit.reason or "too few cases or categories for a test of fit" * math.isnan(
            test.pvalue
        )
        row: Row = {"test": "goodness_of_fit"} | group.key | test._asdict() | {"reason": reason}
        draft.add("tests", [row], TEST_COLUMNS)
        parameters: Row = group.key | {"loglik": fit.loglik}
        cells = statistic_cells(draft, row)
        body[group] = [draft.cells.number(fit.loglik, cells[0].note, 2), *cells]
        if isinstance(fit, BinormalFit):
            se_a, se_b = np.sqrt(np.diag(fit.covariance))
            errors = {"se_a": se_a, "se_b": se_b, "correlation": fit.covariance[0, 1] / se_a / se_b}
            parameters |= {"a": fit.a, "b": fit.b} | errors
            body[group][:0] = [draft.cells.number(se, cells[0].note) for se in (se_a, se_b)]
            header = ["SE of a", "SE of b", *header[-4:]]
        draft.add("parameters", [parameters])
    footnote = (
        "Pearson's χ² on categories pooled to at least 5 expected cases of each class, taking "
        "cases as independent; a small p means a poor fit. SE = standard error; df = degrees of "
        "freedom."
    )
    _show(draft, grid, "parameters", "Precision and goodness of the fit", header, body, footnote)


def _add_partial_areas(draft: Draft, grid: Grid, groups: list[Group], fpf: float) -> None:
    body = {}
    for group in groups:
        mean = mean_tpf(group.estimate, fpf)
        raw = np.concatenate([mean.estimate, *mean.interval(draft.options.confidence_level)]) * fpf
        why = (
            "There are too few cases, or the curve is at its edge, so there is no interval."
            * math.isnan(raw[1])
        )
        measures = {"partial_auc": raw, "mcclish": mcclish(raw, fpf)}
        draft.add(
            "partial_areas",
            [
                group.key
                | {"measure": name, "fpf": fpf}
                | dict(zip(("estimate", "ci_low", "ci_high"), values, strict=True))
                for name, values in measures.items()
            ],
        )
        body[group] = [
            draft.cells.interval(value, low, high, why) for value, low, high in measures.values()
        ]
    header = [f"Partial area ({draft.ci})", f"Standardized ({draft.ci})"]
    footnote = (
        "Standardized = McClish's form, in which chance is 0.5 and a perfect curve 1. A group "
        "without a fitted curve has its empirical partial area."
    )
    title = f"Partial area for false-positive fractions from 0 to {fpf:g}"
    _show(draft, grid, "partial_areas", title, header, body, footnote)
    draft.methods.append(
        f"Partial areas up to a false-positive fraction of {fpf:g} were also standardized "
        "(McClish 1989)."
    )


def _cutoff_text(group: Group, threshold: float) -> str:
    """As few digits as, typed back, call the same cases positive."""
    wanted = calls(group, threshold)[group.members]
    shorter = (float(f"{threshold:.{digits}g}") for digits in range(6, 17))
    fits = (t for t in shorter if np.array_equal(calls(group, t)[group.members], wanted))
    return exact(next(fits, threshold))


def _add_youden(draft: Draft, grid: Grid, groups: list[Group]) -> None:
    body, cases, level = {}, grid.cases, draft.options.confidence_level
    for group in groups:
        best = youden_thresholds(group.estimate)
        threshold = float(best[0]) * group.reading.sign
        sensitivity, specificity = crisp_measures(
            cases.truth, calls(group, threshold), group.members, None, level
        )[:2]
        index = sensitivity["estimate"] + specificity["estimate"] - 1
        found = {"threshold": threshold, "youden": index, "n_tied": len(best)}
        shares = {row["measure"]: row["estimate"] for row in (sensitivity, specificity)}
        draft.add("youden", [group.key | found | shares])
        tied = "Other thresholds tie; this is the most sensitive one." * (len(best) > 1)
        body[group] = [
            Cell(_cutoff_text(group, threshold), numeric=True, note=tied),
            *(draft.cells.fraction(row["k"], row["n"]) for row in (sensitivity, specificity)),
            draft.cells.number(index),
        ]
    footnote = (
        "A score at the threshold is called positive. It maximizes the Youden index, "
        "sensitivity + specificity − 1, on these cases, so on new cases it will do less well."
    )
    header = ["Threshold", "Sensitivity", "Specificity", "Index"]
    _show(draft, grid, "youden", "Youden point", header, body, footnote)
