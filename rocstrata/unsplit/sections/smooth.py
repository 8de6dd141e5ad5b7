"""The area as a smooth function of a column, with its band and a test of its slope."""

import math
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import ndtr

from rocstrata.errors import Caution, counted
from rocstrata.inference.difference import NO_TEST, Significance, pvalue_of
from rocstrata.inference.estimate import basis_of
from rocstrata.inference.pivots import critical_t, small_sample_df
from rocstrata.inference.same_cases import slope_factor
from rocstrata.report.drawing import Drawing
from rocstrata.report.table import Cell
from rocstrata.roc.empirical import estimate_empirical
from rocstrata.roc.regression import Smooth, fit_smooth
from rocstrata.symbols import A_Z
from rocstrata.unsplit.sections.comparisons import SAME_CASES, SAME_CASES_MEANING
from rocstrata.unsplit.sections.draft import Draft, Row
from rocstrata.unsplit.sections.overall import TEST_COLUMNS, cells_for, overall_row, statistic_cells
from rocstrata.unsplit.sections.view import Group, View

_COLUMNS = ["condition", "at", "auc", "ci_low", "ci_high"]


def add_smooth(draft: Draft, views: list[View]) -> None:
    view, column = views[0], views[0].cases.columns["along"][0]
    on_reliability = view.strata.by_reliability and column in view.cases.columns.get(
        "reliability", [column]
    )
    curves, tests = {}, []
    for row in view.rows:
        group, values = row[-1], _values(row[-1], on_reliability)
        sample = group.estimate.sample.within(np.isfinite(values))
        if lacking := group.estimate.n - sample.cohort.total(sample.rows):
            draft.notes.append(
                f"The smooth curve of '{group.condition}' leaves out {counted(lacking, 'case')} "
                f"with no '{column}'."
            )
        smooth = fit_smooth(sample, values) if len(sample.rows) else None
        basis = basis_of([estimate_empirical(sample)], draft.options.inference)
        df = math.inf if basis == "classical" else small_sample_df(*np.maximum(sample.units, 2))
        tests.append(
            _slope_row(draft, view, group, smooth, df, on_reliability) | {"inference": basis}
        )
        if smooth is None:
            draft.notes.append(
                Caution(
                    f"No smooth curve along '{column}' fits '{group.condition}': the cases are "
                    "too few, or hardly overlap."
                )
            )
            continue
        reach = critical_t(draft.options.confidence_level, df) * smooth.se
        columns = [
            group.condition,
            smooth.at,
            *ndtr([smooth.deviate, smooth.deviate - reach, smooth.deviate + reach]),
        ]
        curves[group] = pd.DataFrame(dict(zip(_COLUMNS, columns, strict=True)))
        if smooth.bends:
            draft.notes.append(
                f"The smooth curve of '{group.condition}' bends, so it has quadratic terms; the "
                "test of slope is that of a line."
            )
        _add_finding(draft, column, tests[-1], curves[group], len(view.rows) > 1)
    draft.add(
        "smooth",
        (
            {str(k): v for k, v in row.items()}
            for c in curves.values()
            for row in c.to_dict("records")
        ),
        _COLUMNS,
    )
    draft.add("tests", tests, TEST_COLUMNS)
    _show(draft, view, column, tests, on_reliability)
    if curves:
        under = next(
            (
                v
                for v in views
                if v.strata.factor == column
                or on_reliability
                or column in v.cases.columns.get("uncertainty", ())
            ),
            None,
        )
        caption = (
            f"{A_Z} as a smooth function of {column}, with its pointwise {draft.style.level} band"
        )
        caption += ", over the strata." if under and under.measure.name == "auc" else "."
        draft.draw(
            "smooth",
            Drawing(caption, partial(_figure, draft, curves, under, column, on_reliability), A_Z),
        )


def _values(group: Group, on_reliability: bool) -> "np.ndarray":
    """Each condition may have its own reliability."""
    reading = group.reading
    return (
        reading.reliability
        if on_reliability and reading.reliability is not None
        else reading.covariates["along"]
    )


def _slope_row(
    draft: Draft, view: View, group: Group, smooth: Smooth | None, df: float, on_reliability: bool
) -> Row:
    if smooth is None:
        return overall_row("slope", group.key, NO_TEST, None) | {
            "measure": "auc",
            "reason": "no smooth curve fits",
        }
    se = corrected = smooth.slope_se
    area = estimate_empirical(group.estimate.sample)
    corrects = on_reliability and view.origin != "elsewhere"
    if corrects and (pivot := area.pivot("small-sample")):
        risks = group.reading.score + (group.reading.sign < 0)
        corrected = math.sqrt(
            se**2 + slope_factor(area, risks, _values(group, True)) * pivot.error**2
        )
        se = corrected if view.origin == "same-cases" else se
    side = draft.options.alternative
    test = Significance(smooth.slope / se, math.nan, pvalue_of(smooth.slope / se, side, df))
    other = pvalue_of(smooth.slope / corrected, side, df) if corrects else math.nan
    return overall_row("slope", group.key, test, None) | {
        "measure": "auc",
        "slope": smooth.slope,
        "se": se,
        "pvalue_same_cases": other,
    }


def _add_finding(draft: Draft, column: str, row: Row, curve: pd.DataFrame, named: bool) -> None:
    style, verb = cells_for(draft, row).style, "showed no significant slope along"
    if style.is_significant(row["pvalue"]):
        verb = "rose with" if row["statistic"] > 0 else "fell with"
    ends = (f"{style.number(curve['auc'].iloc[i])} at {curve['at'].iloc[i]:.3g}" for i in (0, -1))
    subject = f"For {row['condition']}, the" if named else "The"
    draft.findings.append(
        f"{subject} smooth {A_Z} {verb} {column}, from {' to '.join(ends)} "
        f"({style.p_equals(row['pvalue'])})."
    )


def _show(draft: Draft, view: View, column: str, tests: list[Row], on_reliability: bool) -> None:
    header, body = ["Condition", "Slope", "z", "p"], []
    footnotes = [
        f"Slope = change in the probit of {A_Z} per standard deviation of the rank of {column}."
    ]
    unknown = on_reliability and view.origin is None
    for row in tests:
        statistic, _, p = statistic_cells(draft, row)
        body.append(
            [
                Cell(row["condition"]),
                draft.cells.number(row.get("slope", math.nan), p.note),
                statistic,
                p,
            ]
        )
        if unknown:
            body[-1].append(
                cells_for(draft, row).pvalue(row.get("pvalue_same_cases", math.nan), p.note)
            )
    if unknown:
        header.append(SAME_CASES)
        footnotes.append(SAME_CASES_MEANING)
    draft.show("slope", f"Slope of {A_Z} along {column}", header, body, footnotes, source="tests")
    small = any(row["inference"] == "small-sample" for row in tests)
    corrected = on_reliability and view.origin == "same-cases"
    draft.closing.append(
        f"{A_Z} was modelled along {column} by rocstrata's own binormal ordinal regression on the "
        f"ranks of the scores, with each class's location and log spread linear in the rank of "
        f"{column}. Its slope was tested with the larger of the model's and the sandwich's "
        f"standard errors{', a t distribution for small classes' * small}"
        f"{' and a correction for a reliability from the same cases' * corrected}."
    )


def _figure(
    draft: Draft,
    curves: dict[Group, pd.DataFrame],
    under: View | None,
    column: str,
    on_reliability: bool,
) -> pd.DataFrame:
    frames = []
    for group, curve in curves.items():
        names = {"panel": group.condition if len(curves) > 1 else "", "x_label": column}
        renamed = curve.rename(columns={"at": "x", "auc": "y", "ci_low": "low", "ci_high": "high"})
        frames.append(renamed.assign(kind="curve", series="Smooth", **names))
        strata = (
            next(row[:-1] for row in under.rows if row[0].condition == group.condition)
            if under and under.measure.name == "auc"
            else []
        )
        for stratum in (s for s in strata if not s.untested):
            values = _values(group, on_reliability)[stratum.estimate.rows]
            if np.isfinite(values).all():
                low, high = stratum.estimate.confidence_interval(
                    draft.options.confidence_level, inference=draft.options.inference
                )
                point = {"x": values.mean(), "y": stratum.estimate.value, "low": low, "high": high}
                frames.append(pd.DataFrame([point | names | {"kind": "point", "series": "Strata"}]))
    return pd.concat(frames, ignore_index=True)
