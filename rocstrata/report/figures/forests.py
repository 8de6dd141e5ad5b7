"""Forest plots: a line for each estimate, its name on the left, its numbers on the right."""

from typing import Any

import numpy as np
import pandas as pd

from rocstrata.report.figures.style import GRAY, Canvas, label, look, scaled

_MOST_ROWS = 102  # all the groups that there can be, and their summary
_NAME = 40  # characters on a line


def _lines(frame: pd.DataFrame) -> list[tuple[str, Any]]:
    """Each line's name, with its row, or with None for a heading."""
    rows = frame.iloc[:_MOST_ROWS]
    if "series" in rows:
        rows = frame.iloc[np.argsort(pd.factorize(frame["name"])[0], kind="stable")[:_MOST_ROWS]]
    lines: list[tuple[str, Any]] = []
    heading = name = ""
    for row in rows.to_dict("records"):
        if row.get("heading", "") != heading:
            heading = row["heading"]
            lines.append((heading, None))
        lines.append(("" if "series" in row and row["name"] == name else row["name"], row))
        name = row["name"]
    return lines


def height(frame: pd.DataFrame) -> float:
    lines = _lines(frame)
    step = 0.115 if "series" in frame and frame["series"].nunique() > 1 else 0.17
    return 0.75 + step * len(lines) * max(
        1, 0.7 * max(label(n, _NAME).count("\n") + 1 for n, _ in lines)
    )


def _summary(canvas: Canvas, row: Any, y: int) -> str:
    """Draw a diamond, or a range; and return its numbers."""
    value, low, high = row["estimate"], row["low"], row["high"]
    if row["shape"] == "diamond":
        canvas.ax.fill([low, value, high, value], [y, y - 0.4, y, y + 0.4], color="black", lw=0)
        return canvas.style.interval(value, low, high)
    canvas.ax.plot([low, high], [y, y], color="black", lw=0.9, marker="|", ms=4)
    return f"{canvas.style.number(low)} to {canvas.style.number(high)}"


def forest(canvas: Canvas, frame: pd.DataFrame) -> None:
    ax, lines = canvas.ax, _lines(frame)
    series = list(dict.fromkeys(frame["series"])) if "series" in frame else []
    for name, dashes in (("null", "--"), ("equal", "-")):
        if name in frame and np.isfinite(frame[name].iloc[0]):
            ax.axvline(frame[name].iloc[0], color=GRAY, linestyle=dashes, linewidth=0.6)
    texts, stripe = [], 0
    for y, (name, row) in enumerate(lines):
        stripe += bool(name)
        if len(series) > 1 and stripe % 2:
            ax.axhspan(y - 0.5, y + 0.5, color="#F0F0F0", lw=0, zorder=0)
        if row is None or np.isnan(row["estimate"]):
            texts.append("")
            continue
        if row.get("shape"):
            texts.append(_summary(canvas, row, y))
            continue
        own = (
            look(series.index(row["series"]), linestyle="none", ms=3)
            if series
            else look(0, linestyle="none", marker="s")
        )
        ax.plot([row["low"], row["high"]], [y, y], color=own["color"], lw=0.9)
        (mark,) = ax.plot(
            row["estimate"], y, mfc=own["color"] if row.get("significant", True) else "white", **own
        )
        if len(series) > 1:
            canvas.entries[row["series"]] = mark
        texts.append(
            canvas.style.interval(row["estimate"], row["low"], row["high"], row.get("null", 0))
        )
    ax.set_yticks(
        range(len(lines)), [label(name, _NAME) for name, _ in lines], fontsize=scaled(6.5)
    )
    for tick, (_, row) in zip(ax.get_yticklabels(), lines, strict=True):
        tick.set_fontweight("bold" if row is None else "normal")
    numbers = ax.secondary_yaxis("right")
    numbers.set_yticks(range(len(lines)), texts, fontsize=scaled(6.5))
    for side in (ax, numbers):
        side.tick_params(axis="y", length=0)
    numbers.spines[:].set_visible(False)
    ax.spines["left"].set_visible(False)
    cut = f" (first {_MOST_ROWS} of {len(frame)})" if len(frame) > _MOST_ROWS else ""
    ax.set(ylim=(len(lines) - 0.5, -0.5), xlabel=label(canvas.axis_label + cut, 50))
