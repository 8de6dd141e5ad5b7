"""Tick labels that never touch, whatever room the layout leaves to their axis."""

import math
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import AutoLocator

from rocstrata.report.figures.text import label, width_of

_LINE = 1.3  # the height of a line, in type sizes
_GAP = 0.6  # between labels that stand side by side
_SLANT = 40  # degrees
_LONGEST = 36  # characters of a name that has to fit on one line


def _length(ax: Axes, side: str) -> float:
    """In points."""
    return float(ax.bbox.width if side == "x" else ax.bbox.height) * 72 / ax.figure.dpi


class Numbers(AutoLocator):
    """Round numbers along x, fewer if they have many digits."""

    def tick_values(self, vmin: float, vmax: float) -> Any:
        axis: Any = self.axis
        size = axis.get_major_ticks(1)[0].label1.get_fontsize()
        for bins in range(min(max(axis.get_tick_space(), 1), 9), 0, -1):
            self.set_params(nbins=bins)
            ticks = super().tick_values(vmin, vmax)
            pitch = _length(axis.axes, "x") * abs((ticks[1] - ticks[0]) / (vmax - vmin))
            widest = max(len(f"{round(tick, 10):g}") for tick in ticks)
            if pitch >= size * (0.64 * widest + _GAP):
                break
        return ticks


def _shortened(names: Sequence[str]) -> list[str]:
    """Without their middles, unless that is where they differ."""
    half = _LONGEST // 2
    short = [n if len(n) <= _LONGEST else f"{n[: half - 1]}…{n[-half:]}" for n in names]
    return short if len(set(short)) == len(set(names)) else list(names)


class Names:
    """Names at 0, 1, 2 ...: upright if there is room, else slanted, on end, or only some."""

    def __init__(self, ax: Axes, side: str, names: Sequence[str], size: float) -> None:
        self.ax, self.side, self.size = ax, side, size
        one_line = [label(name, 1000) for name in _shortened(names)]
        wrapped = [label(name, 24) for name in names]
        longest_word = max(len(word) for name in names for word in [*name.split(), ""])
        narrow = [label(name, min(max(longest_word, 10), 24)) for name in names]
        # Each way is its labels and their angle. The last needs the least room.
        self.ways = [(wrapped, 0), (one_line, 0)]
        if side == "x":
            self.ways = [(wrapped, 0), (narrow, 0), (wrapped, _SLANT), (one_line, _SLANT)]
            self.ways.append((one_line, 90))
        self.step = 0

    def _needs(self, labels: list[str], angle: int) -> float:
        """The distance between two ticks, in points."""
        if self.side == "x" and not angle:
            return self.size * (max(map(width_of, labels)) + _GAP)
        height = self.size * _LINE * max(text.count("\n") + 1 for text in labels)
        return height / math.sin(math.radians(angle)) if angle else height

    @property
    def depth(self) -> float:
        """How far the labels may reach away from their axis, in points."""
        if self.side == "y":
            return self.size * max(map(width_of, self.ways[-1][0]))
        labels, angle = self.ways[0]
        lines = max(text.count("\n") for text in labels)
        extent = max(map(width_of, labels)) * math.sin(math.radians(angle)) + _LINE * lines
        return self.size * extent

    def fit(self, length: float | None = None) -> bool:
        """Return whether anything changed. Labels only ever get tighter, so that this ends."""
        before = (len(self.ways), self.step)
        pitch = max(length or _length(self.ax, self.side), 1) / (len(self.ways[0][0]) + 0.2)
        while len(self.ways) > 1 and self._needs(*self.ways[0]) > pitch:
            del self.ways[0]
        labels, angle = self.ways[0]
        self.step = max(
            self.step, min(math.ceil(self._needs(labels, angle) / pitch), len(labels)), 1
        )
        if before == (len(self.ways), self.step):
            return False
        places, shown = range(0, len(labels), self.step), labels[:: self.step]
        if self.side == "y":
            self.ax.set_yticks(places, shown, fontsize=self.size)
            return True
        self.ax.set_xticks(
            places,
            shown,
            fontsize=self.size,
            rotation=angle,
            ha="right" if angle else "center",
            va="center" if angle == 90 else "top",
            rotation_mode="anchor",
        )
        return True


class Layout(ConstrainedLayoutEngine):
    """Matplotlib's layout, done again if it leaves some names too little room."""

    def __init__(self, names: Sequence[Names]) -> None:
        super().__init__()
        self.names = names

    def execute(self, fig: Figure) -> None:
        super().execute(fig)
        while sum(names.fit() for names in self.names):
            super().execute(fig)
