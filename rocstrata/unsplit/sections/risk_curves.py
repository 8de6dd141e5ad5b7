"""The figures of risks: calibration, precision against recall, and the decision curve."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit

from rocstrata.errors import Caution, counted, listing
from rocstrata.inference.pivots import critical_t
from rocstrata.inference.sample import Sample
from rocstrata.measures.calibration import EDGE, calibration_curve
from rocstrata.measures.measure import Measure
from rocstrata.measures.risks import net_benefit_curve
from rocstrata.report.drawing import Drawing
from rocstrata.roc.trust import BIAS_THAT_MATTERS
from rocstrata.unsplit.sections.draft import Draft
from rocstrata.unsplit.sections.view import View

_MOST_POINTS = 1000
_MOST_PANELS = 12
Lines = Callable[[Sample, Measure, float], list[pd.DataFrame]]


def add_risk_drawings(draft: Draft, view: View, measures: list[Measure]) -> None:
    names = {measure.name for measure in measures}
    if calibration := [m for m in measures if m.name.startswith("calibration")]:
        _note_certain_risks(draft, view, calibration)
    level = draft.style.level
    for kind, wanted, lines, caption, x_label, y_label in (
        (
            "calibration",
            {"calibration_intercept", "calibration_slope", "brier"},
            _calibration,
            f"Calibration: a restricted cubic spline with its pointwise {level} band, over the "
            "spread of the risks.",
            "Predicted risk",
            "Observed share",
        ),
        (
            "precision_recall",
            {"average_precision"},
            _precision_recall,
            "Precision against recall. The dotted line is the prevalence.",
            "Recall (sensitivity)",
            "Precision (PPV)",
        ),
        (
            "decision",
            {"net_benefit"},
            _decision,
            "Decision curve: net benefit at each risk threshold, against treating all and none.",
            "Risk threshold",
            "Net benefit",
        ),
    ):
        if names & wanted:
            data = partial(_figure, view, lines, draft.options.confidence_level, x_label)
            draft.draw(
                kind,
                Drawing(
                    caption + (" Curves are the first run's." if view.cases.iterations else ""),
                    data,
                    y_label,
                ),
            )


def _note_certain_risks(draft: Draft, view: View, measures: list[Measure]) -> None:
    """A risk of 0 or 1 has no logit, and the value that stands in for it can decide the result."""
    scores = {id(r.score): r.score for r in view.cases.readings}.values()
    edges = sum(int(np.isin(score, (-1, 0, 1)).sum()) for score in scores)
    if not edges:
        return
    moved = f"{counted(edges, 'risk')} of exactly 0 or 1 were moved in by {EDGE:g}"
    draft.methods.append(f"{moved}, so that they had a logit.")
    changes, number = [], draft.style.number
    for measure, reading in product(measures, view.cases.readings):
        sample = view.cases.cohort.sample(reading.truth, reading.score)
        whole = replace(measure, sign=reading.sign)(sample)
        rest = whole.within(~np.isin(reading.score, (-1, 0, 1)))
        if abs(whole.value - rest.value) > BIAS_THAT_MATTERS * whole.se:
            name = ", ".join(filter(None, [reading.condition, reading.task, reading.iteration]))
            changes.append(
                f"the {measure.label} of '{name}' is {number(rest.value)}, "
                f"not {number(whole.value)}"
            )
    if not changes:
        draft.notes.append(f"{moved}, so that they have a logit.")
        return
    draft.notes.append(
        Caution(
            f"{moved}, and the result depends on that choice. Without those cases, "
            f"{listing(changes, most=4, quote=False)}. Judge such risks by --measure brier."
        )
    )


def _figure(view: View, lines: Lines, level: float, x_label: str) -> pd.DataFrame:
    frames, first = [], {(r.task, r.condition): r for r in reversed(view.cases.readings)}
    for task in list(dict.fromkeys(r.task for r in view.cases.readings))[: _MOST_PANELS + 1]:
        for reading in (first[task, c] for c in view.cases.conditions if (task, c) in first):
            sample = view.cases.cohort.sample(reading.truth, reading.score)
            for frame in (
                lines(sample, replace(view.measure, sign=reading.sign), level)
                if min(sample.holders)
                else []
            ):
                named = frame if "series" in frame else frame.assign(series=reading.condition)
                frames.append(named.assign(panel=task or "", x_label=x_label))
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame({"panel": []})


def _reference(name: str, x: object, y: object) -> pd.DataFrame:
    return pd.DataFrame({"x": x, "y": y, "kind": "reference", "series": name})


def _calibration(sample: Sample, measure: Measure, level: float) -> list[pd.DataFrame]:
    curve = calibration_curve(sample, measure)
    reach = critical_t(level, np.inf) * curve.se
    band = {
        "y": expit(curve.logit),
        "low": expit(curve.logit - reach),
        "high": expit(curve.logit + reach),
    }
    counts, edges = np.histogram(
        measure.risks(sample.score), 50, (0, 1), weights=sample.masses().sum(axis=0)
    )
    spread = pd.DataFrame({"x": edges[:-1] + 0.01, "y": counts / counts.max(), "kind": "spread"})
    return [
        pd.DataFrame({"x": curve.risk, **band, "kind": "curve"}),
        spread,
        _reference("Ideal", [0, 1], [0, 1]),
    ]


def _precision_recall(sample: Sample, measure: Measure, level: float) -> list[pd.DataFrame]:
    false, true = np.cumsum(sample.tally(sample.value_starts).table[:, ::-1], axis=1)
    kept = np.unique(np.linspace(0, len(true) - 1, _MOST_POINTS).astype(int))
    recall, precision = (true / true[-1])[kept], (true / (true + false))[kept]
    # Each precision holds over the recall that its threshold gains, as in the average.
    steps = {"x": np.repeat(np.append(0, recall), 2)[1:-1], "y": np.repeat(precision, 2)}
    return [
        pd.DataFrame(steps | {"kind": "curve"}),
        _reference("Chance", [0, 1], [precision[-1]] * 2),
    ]


def _decision(sample: Sample, measure: Measure, level: float) -> list[pd.DataFrame]:
    risks = np.arange(1, 100) / 100
    own, everyone = net_benefit_curve(sample, measure, risks)
    curve = pd.DataFrame({"x": risks, "y": own, "kind": "curve"})
    return [
        curve,
        _reference("Treat all", risks, everyone),
        _reference("Treat none", [0, 1], [0, 0]),
    ]
