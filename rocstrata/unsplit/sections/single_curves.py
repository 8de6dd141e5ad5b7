"""What `fit` says of each curve: its parameters, its partial area and its Youden point."""

import math
from dataclasses import replace

import numpy as np

from rocstrata.measures.curve import PARTIAL_AUC
from rocstrata.measures.cutoff import SENSITIVITY, SPECIFICITY
from rocstrata.report.table import Cell
from rocstrata.roc.binormal import BinormalFit
from rocstrata.roc.indices import mcclish
from rocstrata.roc.models import roc_model
from rocstrata.roc.parametric import CurveFit
from rocstrata.roc.points import youden_thresholds
from rocstrata.roc.trust import goodness_of_fit
from rocstrata.unsplit.sections.draft import Draft, Row, stub_cells
from rocstrata.unsplit.sections.operating import cutoff_text, proportion_row
from rocstrata.unsplit.sections.overall import TEST_COLUMNS, statistic_cells
from rocstrata.unsplit.sections.view import Group, View


def _show(
    draft: Draft,
    view: View,
    name: str,
    title: str,
    header: list[str],
    body: dict[Group, list[Cell]],
    footnote: str,
    source: str = "",
) -> None:
    stubs = stub_cells([view.labels(group) for group in body])
    rows = [[*stub, *cells] for stub, cells in zip(stubs, body.values(), strict=True)]
    draft.show(
        name,
        title,
        [*view.headings, *header],
        rows,
        [footnote],
        source=source,
        main=True,
        stubs=len(view.headings),
    )


def add_parameters(draft: Draft, view: View, groups: list[Group]) -> None:
    body, header = {}, ["Log-likelihood", "χ²", "df", "p"]
    for group in groups:
        fit = group.estimate
        if not isinstance(fit, CurveFit):
            return
        test = goodness_of_fit(fit)
        reason = fit.reason
        if math.isnan(test.pvalue) and not reason:
            reason = "too few cases or categories for a test of fit"
        row: Row = {"test": "goodness_of_fit"} | group.place | test._asdict()
        row |= {"reason": reason, "inference": "classical"}
        draft.add("tests", [row], TEST_COLUMNS)
        parameters: Row = group.place | {"loglik": fit.loglik}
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
    _show(draft, view, "parameters", "Precision and goodness of the fit", header, body, footnote)


def add_partial_areas(draft: Draft, view: View, groups: list[Group], fpf: float) -> None:
    body = {}
    for group in groups:
        options = draft.options
        area = replace(PARTIAL_AUC, at=fpf, model=roc_model(options.model))(group.estimate.sample)
        raw = np.array(
            [
                area.value,
                *area.confidence_interval(options.confidence_level, inference=options.inference),
            ]
        )
        draft.records.add_intervals("partial areas", [area.interval_method(options.inference)])
        why = (
            "There are too few cases, or the curve is at its edge, so there is no interval."
            if math.isnan(raw[1])
            else ""
        )
        measures = {"partial_auc": raw, "mcclish": mcclish(raw, fpf)}
        draft.add(
            "partial_areas",
            [
                group.place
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
    _show(draft, view, "partial_areas", title, header, body, footnote)
    draft.methods.append(
        f"Partial areas up to a false-positive fraction of {fpf:g} were also standardized "
        "(McClish 1989)."
    )


def add_youden(draft: Draft, view: View, groups: list[Group]) -> None:
    body = {}
    for group in groups:
        best = youden_thresholds(group.estimate.sample)
        threshold = float(best[0]) * group.reading.sign
        sensitivity, specificity = (
            proportion_row(
                replace(m, threshold=threshold, sign=group.reading.sign)(group.estimate.sample),
                draft.options,
            )
            for m in (SENSITIVITY, SPECIFICITY)
        )
        index = sensitivity["estimate"] + specificity["estimate"] - 1
        found = {"threshold": threshold, "youden": index, "n_tied": len(best)}
        shares = {"sensitivity": sensitivity["estimate"], "specificity": specificity["estimate"]}
        draft.add("youden", [group.place | found | shares])
        tied = "Other thresholds tie; this is the most sensitive one." if len(best) > 1 else ""
        body[group] = [
            Cell(cutoff_text(group.reading, threshold), numeric=True, note=tied),
            *(
                draft.cells.fraction(row["k"], row["n"])
                if row["n"]
                else draft.cells.number(row["estimate"])
                for row in (sensitivity, specificity)
            ),
            draft.cells.number(index),
        ]
    footnote = (
        "A score at the threshold is called positive. It maximizes the Youden index, "
        "sensitivity + specificity − 1, on these cases, so on new cases it will do less well."
    )
    header = ["Threshold", "Sensitivity", "Specificity", "Index"]
    _show(draft, view, "youden", "Youden point", header, body, footnote)
