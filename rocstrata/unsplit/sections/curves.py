"""Whole curves: points on them, ROCKIT's tests of them, and their figures."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import ndtr

from rocstrata.arrays import Floats
from rocstrata.choices import Model
from rocstrata.inference.estimate import Estimate
from rocstrata.inference.hypothesis import Hypothesis
from rocstrata.measures.cutoff import SENSITIVITY, calls
from rocstrata.options import Options
from rocstrata.report.drawing import Drawing
from rocstrata.report.table import Cell
from rocstrata.results.curves import FEWEST_FOR_CURVE_TEST
from rocstrata.roc.binormal import BinormalFit
from rocstrata.roc.bivariate import BivariateFit
from rocstrata.roc.categories import runs_of
from rocstrata.roc.curve_tests import curve_test, tpf_test, two_curves
from rocstrata.roc.empirical import operating_points
from rocstrata.roc.models import roc_model
from rocstrata.roc.parametric import fitted_curve
from rocstrata.roc.points import fpf_at, tpf_at
from rocstrata.unsplit.sections.comparisons import Compared
from rocstrata.unsplit.sections.draft import Draft, Row, stub_cells
from rocstrata.unsplit.sections.overall import TEST_COLUMNS, statistic_cells
from rocstrata.unsplit.sections.pairwise import Pairwise, legend, pair_key
from rocstrata.unsplit.sections.view import Cutoff, Group, View

_FPF = ndtr(np.linspace(-3.5, 3.5, 141))
_MOST_POINTS = 25
_MOST_PANELS = 16
_MOST_CORNERS = 2000


def _fit(group: Group, model: Model) -> Estimate:
    """Whatever the group's measure, its curve."""
    return roc_model(model).estimate(group.estimate.sample)


def curve_rows(group: Group, options: Options) -> pd.DataFrame:
    """The fitted curve with its pointwise band, or else the empirical curve."""
    if fitted_curve(fit := _fit(group, options.model)):
        fitted = tpf_at(fit, _FPF, options.inference)
        low, high = fitted.interval(options.confidence_level)
        # An ROC curve never falls, so neither need its band, which flares far from the data.
        band = np.fmax.accumulate(low), np.fmin.accumulate(high[::-1])[::-1]
        inner = np.array([_FPF, fitted.estimate, *band])
        values = np.pad(inner, ((0, 0), (1, 1)), constant_values=(0, 1))
    else:
        corners = _thinned(group, _MOST_CORNERS)
        values = np.vstack([corners, np.full_like(corners, np.nan)])
    return pd.DataFrame(values.T, columns=["fpf", "tpf", "ci_low", "ci_high"])


def _has_curve(group: Group) -> bool:
    return min(group.estimate.sample.holders) > 0


def _thinned(group: Group, most: int) -> Floats:
    """Empirical operating points, evenly spaced along the curve."""
    points = np.array(operating_points(runs_of(group.estimate.sample).table))
    if points.shape[1] <= most:
        return points
    return points[:, np.unique(np.searchsorted(points.sum(axis=0), np.linspace(0, 2 - 1e-9, most)))]


def add_curve_drawings(draft: Draft, views: list[View], cutoffs: Sequence[Cutoff] = ()) -> None:
    """Of the conditions or, for one condition, of its strata; with tasks, a panel for each."""
    view, options = next((v for v in views if v.strata.by_task), views[0]), draft.options
    if not any(map(_has_curve, view.groups)) or (
        len(view.cases.tasks) > 1 and not view.strata.by_task
    ):
        return
    fitted = "Fitted ROC curves"
    caption = "Empirical ROC curves" if options.model == "empirical" else fitted
    caption = "wAFROC curves" if view.cases.measure else caption
    remarks = f" The legend has each area with its {draft.ci}."
    if options.model != "empirical":
        remarks += (
            " Up to three curves have their empirical points, and up to two their pointwise "
            f"{draft.style.level} bands."
        )
    remarks += " Curves are the first run's." if view.cases.iterations else ""
    remarks += " Stars mark the cut-offs." if cutoffs else ""
    data = partial(_figure, draft, view, cutoffs)
    draft.draw(
        "roc",
        Drawing(
            f"{caption}.{remarks}", data, "Weighted lesion fraction" if view.cases.measure else ""
        ),
    )
    draft.draw("roc_deviates", Drawing(f"{caption}, on normal-deviate axes.{remarks}", data))


def _figure(draft: Draft, view: View, cutoffs: Sequence[Cutoff]) -> pd.DataFrame:
    options, frames = draft.options, []
    if view.strata.by_task:
        panels = {
            view.stratum(c[0]): {g.condition: g for g in c}
            for c in list(zip(*view.rows, strict=True))[:-1][:_MOST_PANELS]
        }
    else:
        panels = (
            {"": {group.condition: group for group in view.conditions}}
            if len(view.rows) > 1 or not view.strata.names
            else {}
        )
        if view.strata.names:
            panels = {"All cases": panels[""]} if panels else {}
            panels |= {
                row[0].condition if len(view.rows) > 1 else "": {view.stratum(g): g for g in row}
                for row in view.rows
            }
    for panel, groups in panels.items():
        defined = {name: group for name, group in groups.items() if _has_curve(group)}
        for name, group in (
            {n: g for n, g in defined.items() if not g.untested} or defined
        ).items():
            area = group.estimate if group.key.measure == "auc" else _fit(group, options.model)
            text = draft.style.interval(
                area.value,
                *area.confidence_interval(options.confidence_level, inference=options.inference),
            )
            curve = curve_rows(group, options).rename(columns={"ci_low": "low", "ci_high": "high"})
            points = pd.DataFrame(_thinned(group, _MOST_POINTS).T[1:-1], columns=["fpf", "tpf"])
            marks = pd.DataFrame(
                [_point_of(group, cutoff) for cutoff in cutoffs],
                columns=["fpf", "tpf"],
                dtype=float,
            )
            for kind, frame in (("curve", curve), ("point", points), ("cutoff", marks)):
                frames.append(frame.assign(kind=kind, panel=panel, series=name, text=text))
    return pd.concat(frames, ignore_index=True)


def _point_of(group: Group, cutoff: Cutoff) -> Floats:
    measure = replace(SENSITIVITY, threshold=cutoff.values[group.reading], sign=group.reading.sign)
    table = calls(group.estimate.sample, measure).table
    return np.asarray(table[:, 1] / table.sum(axis=1))


def add_curve_points(
    draft: Draft, view: View, at_fpf: tuple[float, ...], at_tpf: tuple[float, ...]
) -> None:
    level = draft.options.confidence_level
    rows: list[Row] = []
    keys = []
    for group in (group for group in view.own_groups if _has_curve(group)):
        for measure, other, solve, given in (
            ("tpf", "FPF", tpf_at, at_fpf),
            ("fpf", "TPF", fpf_at, at_tpf),
        ):
            if not given:
                continue
            found = solve(
                _fit(group, view.measure.model.name), np.array(given), draft.options.inference
            )
            for at, value, se, low, high in zip(
                given, found.estimate, found.se, *found.interval(level), strict=True
            ):
                numbers = {"at": at, "estimate": value, "se": se, "ci_low": low, "ci_high": high}
                rows.append(group.place | {"measure": measure} | numbers)
                keys.append([*view.labels(group), f"{measure.upper()} at {other} {at:g}"])
    draft.add("curve_points", rows)
    if any(row["se"] > 0 for row in rows):
        draft.closing.append(
            "Points on fitted curves have intervals by the delta method on the probit scale"
            + (
                "."
                if draft.options.inference == "classical"
                else ", with a t distribution where errors were few."
            )
        )
    why = "Read off the empirical curve, or at its edge, which gives no interval."
    body = [
        [
            *stub,
            draft.cells.interval(
                r["estimate"], r["ci_low"], r["ci_high"], why if math.isnan(r["ci_low"]) else ""
            ),
        ]
        for stub, r in zip(stub_cells(keys), rows, strict=True)
    ]
    draft.show(
        "curve_points",
        "Points on the ROC curve",
        [*view.headings, "Measure", f"Estimate ({draft.ci})"],
        body,
        [
            "TPF = true-positive fraction (sensitivity); FPF = false-positive fraction (1 − "
            "specificity)."
        ],
        stubs=len(view.headings) + 1,
        main=True,
    )


def add_curve_tests(draft: Draft, compared: list[Compared]) -> None:
    """ROCKIT's other two tests: of equal curves, and of equal TPF at each --at-fpf."""
    options = draft.options
    chosen = [
        c
        for c in compared
        if c.kind == "conditions" or (options.at_fpf and c.kind != "against_all")
    ]
    chosen = [item for item in chosen if item.pairs]
    if chosen and options.at_fpf and options.model != "binormal":
        draft.notes.append(
            "Tests of TPF at a given FPF need --model binormal, or --measure sensitivity@X."
        )
    elif chosen and options.at_fpf and options.margin:
        draft.notes.append("--margin does not apply to the tests of equal TPF.")
    for item in chosen:
        if (options.at_fpf or not options.permutations) and isinstance(
            item.pairs[0][0].estimate, BinormalFit
        ):
            _add_family_tests(draft, item)


def _add_family_tests(draft: Draft, compared: Compared) -> None:
    options, tested, pairs = draft.options, compared.pairwise.tested, compared.pairs
    curves = [
        (joint.curves, joint.covariance)
        if isinstance(joint := compared.results[i].detail, BivariateFit)
        else two_curves(pairs[i][0].estimate, pairs[i][1].estimate)
        for i in tested
    ]
    names = [compared.pairwise.names[i] for i in tested]
    body: list[list[Cell]] = []
    for fpf in options.at_fpf if options.permutations else (None, *options.at_fpf):
        side = "two-sided" if fpf is None else options.alternative
        rows: list[Row] = []
        for i, (parameters, covariance) in zip(tested, curves, strict=True):
            test = (
                curve_test(parameters, covariance)
                if fpf is None
                else tpf_test(parameters, covariance, fpf, options.alternative)
            )
            reason = "one of the curves has no regular fit" if math.isnan(test.pvalue) else ""
            name = {"test": "equal_curves" if fpf is None else "tpf", "fpf": fpf or math.nan}
            rows.append(
                name
                | pair_key(*(g.key for g in pairs[i]))
                | test._asdict()
                | {"reason": reason, "inference": "classical"}
            )
        pairwise = Pairwise(draft, rows, names, "", "", Hypothesis(alternative=side))
        draft.add("tests", rows, TEST_COLUMNS)
        adjusted = options.adjust != "none" and len(tested) > 1
        label = "Equal curves" if fpf is None else f"Equal TPF at FPF {fpf:g}"
        for k, (pair, row) in enumerate(zip(names, rows, strict=True)):
            cells = statistic_cells(draft, row)
            if adjusted:
                cells.append(pairwise.cells.pvalue(row["pvalue_adjusted"], cells[-1].note))
            body.append([Cell("" if k else label), Cell(" vs ".join(pair)), *cells])
    if not body:
        return
    tests = ["equal curves by a χ² test of both parameters"] * (not options.permutations)
    tests += ["equal TPF by a z test on the probit scale"] * bool(options.at_fpf)
    draft.closing.append(f"Pairs of binormal curves were tested for {', and for '.join(tests)}.")
    footnotes = ["Equal curves: χ² test that both a and b agree."]
    if options.at_fpf:
        footnotes.append(
            "Equal TPF: z test on the probit scale, positive where the first is higher; TPF, FPF = "
            "true- and false-positive fraction."
        )
    if min(min(g.estimate.units) for i in tested for g in pairs[i]) < FEWEST_FOR_CURVE_TEST:
        footnotes.append(
            f"With fewer than {FEWEST_FOR_CURVE_TEST} cases of a class, the test of equal curves "
            "is too cautious."
        )
    footnotes += ["df = degrees of freedom.", legend([pairwise])]
    header = ["Test", "Comparison", "Statistic", "df", "p", *(["Adjusted p"] if adjusted else [])]
    draft.show(
        "curve_tests",
        f"Tests of the curves {compared.pairwise.title}",
        header,
        body,
        footnotes,
        source="tests",
        main=bool(options.at_fpf),
        stubs=2,
    )
