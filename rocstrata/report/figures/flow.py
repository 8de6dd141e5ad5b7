"""The flow diagram. Those who go on run downward, and those who do not stand to the right."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from rocstrata.report.figures.style import Canvas, scaled
from rocstrata.report.figures.text import label

# Heights are in lines of text, and widths in proportions of the axes.
_LINE_INCHES, _TYPE_SIZE = 0.125, 6.5
_LOWEST = 0.7  # inches; a figure needs more than its margins
_GAP, _PADDING = 1.1, 0.7
_CHARACTERS = 104  # across the whole width
_RAIL = 0.005  # where the line to a second test runs, on the left of the first
_MARGIN = 0.02
_LINE: dict[str, Any] = {"color": "black", "linewidth": 0.6}


def _laid_out(frame: pd.DataFrame) -> pd.DataFrame:
    """Each box with its wrapped text and its edges. `stem` is where its branch's arrows run."""
    room = (1 - _MARGIN) / frame["branches"]
    is_trunk = frame["branches"] == 1
    center = _MARGIN + room * (frame["branch"] + 0.5)
    width = np.where(is_trunk, 0.46, np.minimum(0.94 * room, 0.36))
    # A narrow branch runs left of its center, which leaves room for the box beside it.
    stem = center - np.where(is_trunk, 0, 0.36 * width)
    left = np.where(frame["is_aside"], stem + np.where(is_trunk, 0.06, 0.03), center - width / 2)
    right = np.where(frame["is_aside"] & is_trunk, 1.0, center + width / 2)
    texts = [
        "\n".join(label(line, round(_CHARACTERS * span)) for line in text.split("\n"))
        for text, span in zip(frame["text"], right - left, strict=True)
    ]
    boxes = frame.assign(text=texts, left=left, right=right, stem=stem, center=center)
    heights = (boxes["text"].str.count("\n") + 1 + _PADDING).groupby(boxes["level"]).max()
    # Arrows fan out above a level of several results, and need more room there.
    gaps = pd.Series(_GAP, heights.index)
    gaps[boxes.loc[_fans_out(boxes), "level"].unique()] *= 1.6
    bottom = boxes["level"].map((heights + gaps).cumsum() - _GAP)
    return boxes.assign(top=bottom - boxes["level"].map(heights), bottom=bottom)


def _fans_out(boxes: pd.DataFrame) -> "pd.Series[bool]":
    return boxes["branches"] > boxes["parent"].map(boxes.groupby("level")["branches"].max())


def height(frame: pd.DataFrame) -> float:
    return max(0.2 + _LINE_INCHES * float(_laid_out(frame)["bottom"].max()), _LOWEST)


def diagram(canvas: Canvas, frame: pd.DataFrame) -> None:
    ax, boxes = canvas.ax, _laid_out(frame)
    rows: list[Any] = list(boxes.itertuples())
    for box in rows:
        size = box.right - box.left, box.bottom - box.top
        ax.add_patch(Rectangle((box.left, box.top), *size, fill=False, linewidth=0.6))
        place = (box.left + box.right) / 2, (box.top + box.bottom) / 2
        ax.text(*place, box.text, ha="center", va="center", size=scaled(_TYPE_SIZE))
        if above := [other for other in rows if other.level == box.parent]:
            parent = above[box.branch] if len(above) > 1 else above[0]
            between = [other for other in rows if box.parent < other.level < box.level]
            is_blocked = not all(other.is_aside for other in between)
            _arrow(ax, _route(parent, box, is_blocked=is_blocked))
    ax.set(xlim=(0, 1.005), ylim=(boxes["bottom"].max() + 0.2, -0.2))
    ax.set_axis_off()


def _route(parent: Any, box: Any, *, is_blocked: bool) -> list[tuple[float, float]]:
    """The corners of the arrow into a box. Where other boxes are in the way, it goes around."""
    middle = (box.top + box.bottom) / 2
    if box.is_aside:
        return [(box.stem, middle), (box.left, middle)]
    if is_blocked:
        start = (parent.top + parent.bottom) / 2
        return [(parent.left, start), (_RAIL, start), (_RAIL, middle), (box.left, middle)]
    if box.branches == parent.branches:
        return [(box.stem, parent.bottom), (box.stem, box.top)]
    bar = box.top - _GAP
    return [
        (parent.stem, parent.bottom),
        (parent.stem, bar),
        (box.center, bar),
        (box.center, box.top),
    ]


def _arrow(ax: Axes, corners: list[tuple[float, float]]) -> None:
    ax.plot(*np.transpose(corners[:-1]), **_LINE)
    style = _LINE | {"arrowstyle": "-|>", "shrinkA": 0, "shrinkB": 0, "mutation_scale": scaled(6)}
    ax.annotate("", corners[-1], corners[-2], arrowprops=style)
