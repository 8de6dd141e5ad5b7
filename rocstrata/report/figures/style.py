"""What all figures share: type sizes, colors that also differ in shape, and legends."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rcParams, rcParamsDefault
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import is_color_like
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from rocstrata.errors import InputError
from rocstrata.options.labels import Renaming
from rocstrata.phrases import quoted
from rocstrata.report.figures.text import label
from rocstrata.report.figures.ticks import Names
from rocstrata.report.numbers import NumberStyle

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
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "text.hinting": "no_hinting",  # so that one layout serves every format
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
UNTESTED = "Too small to test (bar may be cut off)"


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


@dataclass(frozen=True, eq=False)
class Palette:
    """The color of each series: by its name if the user gave it one, and else by its place."""

    in_order: Sequence[Any] = _COLORS
    by_name: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, colors: Any, labels: Renaming) -> "Palette":
        if colors is None:
            return cls()
        if isinstance(colors, Mapping):
            palette = cls(by_name={labels(str(name)): color for name, color in colors.items()})
        elif isinstance(colors, list | tuple | np.ndarray) and np.size(colors[:1]):
            palette = cls(list(colors))
        else:
            palette = cls([colors])
        for color in [*palette.in_order, *palette.by_name.values()]:
            if not is_color_like(color):
                raise InputError(
                    f"{quoted(color)} is not a color. colors takes a list or a dict of "
                    "matplotlib's colors, such as 'crimson' or '#0072B2'."
                )
        return palette

    def color(self, place: int, name: object) -> Any:
        return self.by_name.get(str(name), self.in_order[place % len(self.in_order)])


def key(**options: Any) -> Line2D:
    """A mark for a legend alone."""
    return Line2D([], [], **{"color": GRAY, "linestyle": "none", **options})


def band_key() -> Patch:
    return Patch(color=GRAY, alpha=0.2, lw=0)


def range_of_tested(frame: pd.DataFrame, *others: str) -> tuple[float, float] | None:
    """The range of an axis of estimates. Groups too small to test would stretch it."""
    is_tested = frame["tested"].ne(False) if "tested" in frame else frame["estimate"].notna()
    rows = frame[is_tested] if is_tested.any() else frame
    columns = [name for name in ("estimate", "low", "high", *others) if name in frame]
    values = rows[columns].to_numpy(dtype=float)
    values = values[np.isfinite(values)]
    if not len(values):
        return None
    margin = 0.05 * (np.ptp(values) or 1)
    return values.min() - margin, values.max() + margin


@dataclass
class Canvas:
    ax: Axes
    style: NumberStyle
    axis_label: str
    shared: bool = False  # whether every panel has the same series
    entries: dict[str, Any] = field(default_factory=dict)  # for the figure's one legend
    marks: dict[str, Any] = field(default_factory=dict)  # what it explains after the series
    is_users: bool = False  # whether the axes are the user's, and so hold their own legend
    span: tuple[float, float] | None = None  # of the estimates in all panels
    names: list[Names] = field(default_factory=list)
    palette: Palette = field(default_factory=Palette)

    def look(self, place: int, name: object = None, **changes: Any) -> dict[str, Any]:
        """The color, marker and line of a series."""
        return {
            "color": self.palette.color(place, name),
            "marker": _MARKERS[place % len(_MARKERS)],
            "linestyle": _DASHES[place % len(_DASHES)],
            **changes,
        }

    def explain(self, meaning: str, mark: Any) -> None:
        self.marks[f"{meaning} "] = mark  # the space keeps it apart from a series of that name

    @property
    def inches(self) -> float:
        """The width, as it would be with a journal's type: the room that there is for text."""
        spec = self.ax.get_subplotspec()
        share = len(spec.colspan) / spec.get_geometry()[1] if spec else self.ax.get_position().width
        return float(self.ax.figure.bbox.width / self.ax.figure.dpi * share) / scaled(1)

    def name_ticks(
        self, names: Iterable[object], side: str = "x", size: float = _TYPE_SIZE
    ) -> None:
        """Put names at 0, 1, 2 ... on an axis."""
        texts = [str(name) for name in names]
        self.names.append(Names(self.ax, side, texts, scaled(size)))
        # Until it is laid out, a figure of ours has a guess at its room that errs on the wide side.
        width = 72 * scaled(self.inches - 0.4)
        guess = width if side == "x" else self.ax.figure.bbox.height * 72 / self.ax.figure.dpi
        self.names[-1].fit(None if self.is_users else guess)
        if side == "x":
            self.ax.set_xlim(-0.6, len(texts) - 0.4)

    def value_label(self, axis: Axis, text: str, width: int) -> str:
        """The label of the axis that has the estimates. Its ticks get the unit of the tables."""
        if not self.style.unit:
            return label(text, width)
        axis.set_major_formatter(lambda value, _: f"{round(100 * value, 8):g}".replace("-", "−"))
        return label(f"{text} ({'%' if self.style.unit == '%' else 'percentage points'})", width)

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
