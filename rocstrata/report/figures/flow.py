"""The flow diagram: what is kept runs down the left, and what is left out branches to the right."""

from itertools import groupby
from typing import NamedTuple

import pandas as pd
from matplotlib.patches import Rectangle

from rocstrata.report.figures.style import Canvas
from rocstrata.report.figures.text import label

# Heights are in lines of text, and widths in shares of the axes.
_LINE_INCHES = 0.15
_GAP = 1.5
_TRUNK, _TRUNK_WIDTH = 0.25, 0.36
_BRANCH, _BRANCH_WIDTH = 0.73, 0.5
_CHARACTERS = {"class": 30, "left out": 45}  # in a line


class _Box(NamedTuple):
    is_kept: bool
    lines: list[str]

    @property
    def height(self) -> int:
        return sum(line.count("\n") + 1 for line in self.lines) + 1


def _boxes(frame: pd.DataFrame) -> list[_Box]:
    boxes: list[_Box] = []
    rows = zip(frame["kind"], frame["name"], frame["n"], strict=True)
    for kind, group in groupby(rows, key=lambda row: row[0]):
        counts = [(name, n) for _, name, n in group]
        if kind == "kept":
            boxes += [_Box(True, [f"{name} (n = {n:,})"]) for name, n in counts]
            continue
        lines = [label(f"{name}: {n:,}", _CHARACTERS[kind]) for name, n in counts]
        if kind == "class":
            boxes[-1].lines.extend(lines)
        else:
            boxes.append(_Box(False, [f"Left out (n = {sum(n for _, n in counts):,})", *lines]))
    return boxes


def _lines(boxes: list[_Box]) -> float:
    return sum(box.height for box in boxes) + _GAP * (len(boxes) - 1)


def height(frame: pd.DataFrame) -> float:
    return 0.3 + _LINE_INCHES * _lines(_boxes(frame))


def diagram(canvas: Canvas, frame: pd.DataFrame) -> None:
    ax, boxes = canvas.ax, _boxes(frame)
    has_branches = not all(box.is_kept for box in boxes)
    trunk = _TRUNK if has_branches else 0.5
    arrow = {"arrowstyle": "-|>", "color": "black", "linewidth": 0.6, "shrinkA": 0, "shrinkB": 0}
    top, last_kept = 0.0, None
    for box in boxes:
        x, width = (trunk, _TRUNK_WIDTH) if box.is_kept else (_BRANCH, _BRANCH_WIDTH)
        middle = top + box.height / 2
        ax.add_patch(Rectangle((x - width / 2, top), width, box.height, fill=False, linewidth=0.6))
        ax.text(x, middle, "\n".join(box.lines), ha="center", va="center", linespacing=1.4)
        if not box.is_kept:
            ax.annotate("", (x - width / 2, middle), (trunk, middle), arrowprops=arrow)
        else:
            if last_kept is not None:
                ax.annotate("", (x, top), (x, last_kept), arrowprops=arrow)
            last_kept = top + box.height
        top += box.height + _GAP
    ax.set(xlim=(0, 1), ylim=(_lines(boxes) + 0.2, -0.2))
    ax.set_axis_off()
