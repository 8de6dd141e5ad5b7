"""ROC curves. Rows are `kind` "curve" (with a band from `low` to `high`) or "point"."""

from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from rocstrata.report.figures.style import GRAY, Canvas, look

MOST_CURVES = 12
_MOST_BANDS = 4
_TICKS = (0.01, 0.05, 0.2, 0.5, 0.8, 0.95, 0.99)


def roc(canvas: Canvas, frame: pd.DataFrame) -> None:
    canvas.ax.set(xlim=(-0.01, 1.01), ylim=(-0.01, 1.01))
    canvas.ax.plot([0, 1], [0, 1], color=GRAY, linewidth=0.5)
    _curves(canvas, frame)


def deviates(canvas: Canvas, frame: pd.DataFrame) -> None:
    probit = np.vectorize(lambda p: NormalDist().inv_cdf(p) if 0 < p < 1 else np.nan, [float])
    ax, ticks, labels = canvas.ax, probit(_TICKS), [f"{tick:g}" for tick in _TICKS]
    ax.set_xticks(ticks, labels)
    ax.set_yticks(ticks, labels)
    ax.set(xlim=(-2.8, 2.8), ylim=(-2.8, 2.8))
    ax.plot([-3, 3], [-3, 3], color=GRAY, linewidth=0.5)
    with np.errstate(invalid="ignore"):
        moved = {name: probit(frame[name]) for name in ("fpf", "tpf", "low", "high")}
    _curves(canvas, frame.assign(**moved))


def _curves(canvas: Canvas, frame: pd.DataFrame) -> None:
    ax, series = canvas.ax, list(frame.groupby("series", sort=False))
    entries: dict[str, Any] = {}
    for i, (name, rows) in enumerate(series[:MOST_CURVES]):
        own, curve, points = look(i), rows[rows["kind"] == "curve"], rows[rows["kind"] == "point"]
        # Many overlapping bands would hide the curves.
        opacity = 0.14 if len(series) <= _MOST_BANDS else 0.05
        ax.fill_between(
            curve["fpf"], curve["low"], curve["high"], color=own["color"], alpha=opacity, lw=0
        )
        (line,) = ax.plot(curve["fpf"], curve["tpf"], **look(i, marker=""))
        hollow = look(i, linestyle="none", fillstyle="none", markersize=3, mew=0.6)
        (marks,) = ax.plot(points["fpf"], points["tpf"], **hollow)
        entries[str(name)] = (line, marks)
    if len(series) > MOST_CURVES:
        ax.text(
            1, 0.02, f"First {MOST_CURVES} of {len(series)}", transform=ax.transAxes, ha="right"
        )
    ax.set(xlabel="False-positive fraction", ylabel="True-positive fraction")
    canvas.legend(entries)
