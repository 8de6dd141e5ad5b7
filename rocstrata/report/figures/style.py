"""What all figures share: type sizes, colors that also differ in shape, and plain-text labels."""

import textwrap
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib import rcParams, rcParamsDefault
from matplotlib.axes import Axes

from rocstrata.report.numbers import NumberStyle
from rocstrata.report.table import marked_up

_TYPE_SIZE = 7.5  # points, in a journal's column
_SIZES = {
    "font.size": _TYPE_SIZE,
    "axes.titlesize": 8.5,
    "legend.fontsize": 6.5,
    "lines.linewidth": 1.1,
    "lines.markersize": 4,
}
_SETTINGS: dict[Any, Any] = {
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "mathtext.default": "regular",
    "text.usetex": False,
    "text.parse_math": True,
    "pdf.fonttype": 42,
    "ps.fonttype": 42,
    "svg.hashsalt": "rocstrata",
}

# Okabe and Ito's colorblind-safe palette.
_COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "os^Dv<>PX*"
_DASHES = ("-", (0, (5, 1.5)), (0, (1, 1)), (0, (5, 1, 1, 1)), (0, (3, 3)), (0, (7, 1, 1, 1, 1, 1)))
GRAY = "#666666"


def settings(scale: float) -> dict[Any, Any]:
    """For a figure that is so many times as large as in a journal."""
    return _SETTINGS | {name: size * scale for name, size in _SIZES.items()}


def scaled(size: float) -> float:
    """From a size in a journal's column to that at the font size which is in force."""
    return size * (float(rcParams["font.size"]) / _TYPE_SIZE)


def users_scale(*, on_own_axes: bool) -> float:
    """A user's axes have the user's font size, even if that is matplotlib's default."""
    is_chosen = rcParams["font.size"] != rcParamsDefault["font.size"]
    return scaled(1) if is_chosen or on_own_axes else 1


def look(i: int, **changes: Any) -> dict[str, Any]:
    return {
        "color": _COLORS[i % len(_COLORS)],
        "marker": _MARKERS[i % len(_MARKERS)],
        "linestyle": _DASHES[i % len(_DASHES)],
        **changes,
    }


def label(text: object, width: int = 24) -> str:
    """Wrapped, and with dollar signs kept from starting a formula."""
    return "\n".join(
        marked_up(line, lambda piece: piece.replace("$", r"\$"), "$_{{{}}}$")
        for line in textwrap.wrap(str(text), width, break_on_hyphens=False)
    )


@dataclass
class Canvas:
    ax: Axes
    style: NumberStyle
    axis_label: str
    shared: bool = False  # whether every panel has the same series
    entries: dict[str, Any] = field(default_factory=dict)  # for the figure's one legend

    @property
    def inches(self) -> float:
        """The width, as it would be with a journal's type: the room that there is for text."""
        spec = self.ax.get_subplotspec()
        share = len(spec.colspan) / spec.get_geometry()[1] if spec else self.ax.get_position().width
        return float(self.ax.figure.bbox.width / self.ax.figure.dpi * share) / scaled(1)

    def name_ticks(self, names: Iterable[object], most: int = 30) -> None:
        """Put names at 0, 1, 2 ... on the x axis, slanted if they need the room."""
        labels = [label(name) for name in names]
        step = -(-len(labels) // most)
        slanted = max(map(len, labels)) * len(labels) > 12.5 * self.inches
        self.ax.set_xticks(
            range(0, len(labels), step),
            labels[::step],
            rotation=40 * slanted,
            ha="right" if slanted else "center",
            rotation_mode="anchor",
        )
        self.ax.set_xlim(-0.6, len(labels) - 0.4)

    def whiskers(self, x: Any, y: Any, low: Any, high: Any, **options: Any) -> Any:
        errors = np.nan_to_num(np.abs(np.array([y - low, high - y], dtype=float)))
        return self.ax.errorbar(x, y, errors, **{"linestyle": "none", "capsize": 2, **options})


def legend(target: Any, entries: dict[str, Any], width: int = 50, **options: Any) -> None:
    # The names are set afterwards, because matplotlib hides those that start with _.
    drawn = target.legend(
        list(entries.values()), ["-"] * len(entries), handlelength=2.4, columnspacing=1.2, **options
    )
    for text, name in zip(drawn.get_texts(), entries, strict=True):
        text.set_text(label(name, width))
