"""The figures of a meta-analysis: the summary ROC curve, and the paired forest plot."""

import math
from typing import Any

import numpy as np
import pandas as pd

from rocstrata.report.figures.style import GRAY, Canvas, key, scaled
from rocstrata.report.figures.text import label, width_of

_COUNTS = ("TP", "FP", "FN", "TN")
_RATES = ("sensitivity", "specificity")
_PLOT_WIDTH = 10  # type sizes
_STEP, _TALLEST = 0.135, 7.9  # inches
_LONGEST_NAME = 28  # characters


def summary_roc(canvas: Canvas, frame: pd.DataFrame) -> None:
    ax, color, level = canvas.ax, canvas.look(0)["color"], canvas.style.level
    parts = {str(kind): rows.dropna(subset=["x", "y"]) for kind, rows in frame.groupby("kind")}
    studies = parts["study"]
    areas = scaled(1) ** 2 * (8 + 90 * studies["cases"] / studies["cases"].max())
    ax.scatter(
        studies["x"], studies["y"], areas, "none", edgecolors="#999999", lw=0.5, clip_on=False
    )
    canvas.entries[frame["site"].iloc[0]] = key(marker="o", fillstyle="none", mew=0.6)
    for kind, name, appearance in (
        ("summary", "Pooled", {"marker": "s", "ls": "none", "color": "black", "zorder": 5}),
        ("curve", "Summary ROC curve", {"color": color}),
        ("confidence", f"{level} confidence region", {"color": "black", "ls": "--", "lw": 0.8}),
        ("prediction", f"{level} prediction region", {"color": "black", "ls": ":", "lw": 0.8}),
    ):
        if len(parts[kind]):
            (canvas.entries[name],) = ax.plot(parts[kind]["x"], parts[kind]["y"], **appearance)
    ax.set(xlim=(-0.01, 1.01), ylim=(-0.01, 1.01), xlabel="1 − specificity", ylabel="Sensitivity")


def height(frame: pd.DataFrame) -> float:
    return min(0.6 + _STEP * len(frame), _TALLEST)


def paired_forest(canvas: Canvas, frame: pd.DataFrame) -> None:
    """One set of axes holds the table and both plots. Its unit across is the size of the type."""
    ax, rows = canvas.ax, frame.to_dict("records")
    names = [label(_shortened(row["name"]), 2 * _LONGEST_NAME) for row in rows]
    columns = {
        count: ["" if math.isnan(row[count]) else f"{row[count]:,.0f}" for row in rows]
        for count in _COUNTS
    }
    numbers = {rate: [_numbers(canvas, row, rate) for row in rows] for rate in _RATES}
    name_width = max(map(width_of, [*names, frame["site"].iloc[0]])) + 0.5
    widths = {name: max(map(width_of, [name, *texts])) + 0.8 for name, texts in columns.items()}
    number_width = max(width_of(text) for texts in numbers.values() for text in texts) + 1.5
    total = name_width + sum(widths.values()) + 2 * (number_width + _PLOT_WIDTH + 1)
    # The type shrinks until the widest line fits the figure, and all lines fit the page.
    size = scaled(min(6.5, 72 * (canvas.inches - 0.15) / total, 62 * _TALLEST / (len(rows) + 4)))

    def column(x: float, heading: str, texts: list[str], align: str) -> None:
        for y, text in enumerate([heading, *texts], -1):
            weight = "bold" if y < 0 else "normal"
            ax.text(x, y, text, ha=align, va="center_baseline", size=size, weight=weight)

    column(0, frame["site"].iloc[0], names, "left")
    x = name_width
    for name, texts in columns.items():
        x += widths[name]
        column(x, name, texts, "right")
    ticks = []
    for rate, texts in numbers.items():
        column(x + 1.5, f"{rate.title()} ({canvas.style.level} CI)", texts, "left")
        x += number_width + 1
        _bars(canvas, rows, rate, x)
        ticks += [x + _PLOT_WIDTH * share for share in (0, 0.5, 1)]
        x += _PLOT_WIDTH
    tick_names = ["0", "50", "100%"] if canvas.style.unit else ["0", "0.5", "1"]
    ax.set_xticks(ticks, tick_names * 2, size=size)
    ax.set(xlim=(0, total), ylim=(len(rows) - 0.3, -1.6), yticks=[])
    ax.spines[:].set_visible(False)


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 8]}…{name[-7:]}"


def _numbers(canvas: Canvas, row: Any, rate: str) -> str:
    value, low, high = row[rate], row[f"{rate}_low"], row[f"{rate}_high"]
    if math.isnan(value):
        return "Not estimable"
    if row["shape"] == "range":
        return f"{canvas.style.number(low)} to {canvas.style.number(high)}"
    return canvas.style.interval(value, low, high)


def _bars(canvas: Canvas, rows: list[Any], rate: str, left: float) -> None:
    ax, bottom = canvas.ax, len(rows) - 0.3
    ax.plot([left, left + _PLOT_WIDTH], [bottom] * 2, color="black", lw=0.6, clip_on=False)
    for y, row in enumerate(rows):
        ends = np.array([row[f"{rate}_low"], row[rate], row[f"{rate}_high"]])
        low, value, high = left + _PLOT_WIDTH * ends
        if row["shape"] == "diamond":
            ax.fill([low, value, high, value], [y, y - 0.4, y, y + 0.4], color="black", lw=0)
            ax.plot([value] * 2, [-0.5, y], color=GRAY, lw=0.5, zorder=1)
        elif row["shape"] == "range":
            ax.plot([low, high], [y, y], color="black", lw=0.8, marker="|", ms=3, clip_on=False)
        else:
            appearance = canvas.look(0, marker="s", ms=2.5, lw=0.8, markevery=[1], clip_on=False)
            ax.plot([low, value, high], [y] * 3, **appearance)
