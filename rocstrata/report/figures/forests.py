"""Forest plots: a line for each estimate, its name on the left, its numbers on the right."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.transforms import offset_copy

from rocstrata.report.figures.style import (
    GRAY,
    UNTESTED,
    Canvas,
    key,
    range_of_tested,
    scaled,
)
from rocstrata.report.figures.text import label

_PALE = "#AAAAAA"
_NAME = 40  # characters on a line
_STEP, _TIGHT_STEP = 0.17, 0.115  # inches from line to line
_AROUND = 0.7  # inches of a panel that go to its title and its axis

Panel = tuple[str, pd.DataFrame]


def _by_name(frame: pd.DataFrame) -> pd.DataFrame:
    """With the series of each name one below another."""
    if "series" not in frame:
        return frame
    return frame.iloc[np.argsort(pd.factorize(frame["name"])[0], kind="stable")]


def _lines(frame: pd.DataFrame) -> list[tuple[str, Any]]:
    """Each line's name, with its row, or with None for a heading."""
    lines: list[tuple[str, Any]] = []
    heading = name = ""
    for row in _by_name(frame).to_dict("records"):
        if row.get("heading", "") != heading:
            heading = row["heading"]
            lines.append((heading, None))
        lines.append(("" if "series" in row and row["name"] == name else row["name"], row))
        name = row["name"]
    return lines


def height(frame: pd.DataFrame, *, is_tight: bool = False) -> float:
    lines = _lines(frame)
    has_series = "series" in frame and frame["series"].nunique() > 1
    step = _TIGHT_STEP if is_tight or has_series else _STEP
    tallest_name = max(label(name, _NAME).count("\n") + 1 for name, _ in lines)
    return _AROUND + len(lines) * max(step, _TIGHT_STEP * tallest_name)


def in_columns(panels: Sequence[Panel], page: float) -> list[list[Panel]]:
    """One column if the panels fit a page, and else two. What is left over is in neither."""
    total = sum(height(frame, is_tight=True) for _, frame in panels)
    if total <= page:
        return [list(panels)]
    waiting, columns = [(title, _by_name(frame)) for title, frame in panels], []
    for room in (min(total / 2 + _AROUND, page), page):
        column: list[Panel] = []
        while waiting and room > _AROUND + 3 * _STEP:
            title, frame = waiting.pop(0)
            needed = height(frame, is_tight=True)
            fitting = int(len(frame) * (room - _AROUND) / (needed - _AROUND))
            if fitting < len(frame):
                fitting = _whole_names(frame, fitting)
                waiting.insert(0, (f"{title} (continued)".lstrip(), frame.iloc[fitting:]))
            column.append((title, frame.iloc[:fitting]))
            room -= needed
        columns.append(column)
    return list(filter(None, columns))


def _whole_names(frame: pd.DataFrame, rows: int) -> int:
    """At most so many rows, without parting the series of one name."""
    starts = np.flatnonzero(frame["name"].to_numpy()[1:] != frame["name"].to_numpy()[:-1]) + 1
    return int(max(starts[starts <= rows], default=max(rows, 1)))


def _summary(canvas: Canvas, row: Any, y: int) -> str:
    """Draw a diamond, or a range; and return its numbers."""
    value, low, high = row["estimate"], row["low"], row["high"]
    if row["shape"] == "diamond":
        canvas.ax.fill([low, value, high, value], [y, y - 0.4, y, y + 0.4], color="black", lw=0)
        canvas.explain(
            f"Mean, as wide as its {canvas.style.level} CI", key(marker="D", color="black")
        )
        return canvas.style.interval(value, low, high)
    (line,) = canvas.ax.plot([low, high], [y, y], color="black", lw=0.9, marker="|", ms=4)
    canvas.explain("Prediction interval", line)
    return f"{canvas.style.number(low)} to {canvas.style.number(high)}"


def _reference_lines(canvas: Canvas, frame: pd.DataFrame) -> None:
    null, equal = (frame[name].iloc[0] if name in frame else np.nan for name in ("null", "equal"))
    if np.isfinite(equal):
        # Among estimates, and not differences, the line is the estimate of all cases.
        is_overall = "null" not in frame
        line = canvas.ax.axvline(equal, color=GRAY, linewidth=0.6, zorder=1)
        canvas.explain("Overall" if is_overall else "No difference", line)
    if np.isfinite(null) and null != equal:
        line = canvas.ax.axvline(null, color=GRAY, linestyle="--", linewidth=0.6, zorder=1)
        canvas.explain("Margin", line)


def _meaning(canvas: Canvas, row: Any) -> str:
    if not row.get("tested", True):
        return UNTESTED
    if "significant" not in row:
        return f"Estimate, {canvas.style.level} CI"
    return f"{'Significant' if row['significant'] else 'Not significant'}, {canvas.style.level} CI"


def forest(canvas: Canvas, frame: pd.DataFrame) -> None:
    ax, lines = canvas.ax, _lines(frame)
    if "null" in frame and frame["null"].notna().any():
        canvas.style = canvas.style.of_differences
    series = list(dict.fromkeys(frame["series"])) if "series" in frame else []
    texts, stripe = [], 0
    for y, (name, row) in enumerate(lines):
        if name:
            stripe += 1
        if len(series) > 1 and stripe % 2:
            ax.axhspan(y - 0.5, y + 0.5, color="#F0F0F0", lw=0, zorder=0)
        if row is None or np.isnan(row["estimate"]):
            texts.append("")
            continue
        if row.get("shape"):
            texts.append(_summary(canvas, row, y))
            continue
        appearance = canvas.look(0, None if series else row["name"], marker="s")
        if series:
            appearance = canvas.look(
                series.index(row["series"]), row["series"], linestyle="-", ms=3
            )
        elif not row.get("tested", True):
            appearance["color"] = _PALE
        (mark,) = ax.plot(
            [row["low"], row["estimate"], row["high"]],
            [y, y, y],
            mfc=appearance["color"] if row.get("significant", True) else "white",
            markevery=[1],
            lw=0.9,
            **appearance,
        )
        if len(series) > 1:
            canvas.entries[row["series"]] = mark
            canvas.explain(f"{canvas.style.level} CI", key(linestyle="-", lw=0.9))
        else:
            canvas.entries[_meaning(canvas, row)] = mark
        null = np.nan_to_num(row.get("null", 0))
        texts.append(canvas.style.interval(row["estimate"], row["low"], row["high"], null))
    _reference_lines(canvas, frame)
    ax.set_yticks(
        range(len(lines)), [label(name, _NAME) for name, _ in lines], fontsize=scaled(6.5)
    )
    for tick, (_, row) in zip(ax.get_yticklabels(), lines, strict=True):
        tick.set_fontweight("bold" if row is None else "normal")
    beside = offset_copy(ax.get_yaxis_transform(), ax.figure.figure, x=scaled(4), units="points")
    for y, text in enumerate(texts):
        ax.text(1, y, text, transform=beside, va="center_baseline", fontsize=scaled(6.5))
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    axis = frame["axis"].iloc[0] if "axis" in frame else canvas.axis_label
    ax.set(ylim=(len(lines) - 0.5, -0.5), xlabel=canvas.value_label(ax.xaxis, axis, 50))
    if span := range_of_tested(frame, "null", "equal"):
        ax.set_xlim(span)
