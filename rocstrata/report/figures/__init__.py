"""Figures for a journal's column. Imported only when something is drawn."""

import io
import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rocstrata.errors import InputError, listing
from rocstrata.report.drawing import Drawing
from rocstrata.report.figures import curves, flow, forests, intervals, matrices, soft
from rocstrata.report.figures.style import Canvas, label, legend, scaled, settings, users_scale
from rocstrata.report.numbers import NumberStyle

_COLUMN, _PAGE = 3.5, 7.0  # inches
_MOST_PANELS = 15
_SCREEN_DPI = 120


@dataclass(frozen=True)
class _Kind:
    paint: Callable[[Canvas, pd.DataFrame], None]
    aspect: float = 0.85  # a panel's height over its width
    height: Callable[[pd.DataFrame], float] | None = None  # for panels that are lists of rows
    one_scale: bool = False  # whether its panels share their y axis


_KINDS = {
    "strata": _Kind(intervals.strata, 1, one_scale=True),
    "roc": _Kind(curves.roc, 1),
    "roc_deviates": _Kind(curves.deviates, 1),
    "calibration": _Kind(curves.calibration, 1),
    "reliability": _Kind(curves.calibration, 1),
    "risk_coverage": _Kind(curves.risk_coverage),
    "confusion": _Kind(matrices.confusion, 0.95),
    "precision_recall": _Kind(curves.unit_square, 1),
    "decision": _Kind(curves.decision),
    "over_time": _Kind(curves.lines),
    "smooth": _Kind(curves.lines, one_scale=True),
    "features": _Kind(intervals.boxes),
    "schemes": _Kind(intervals.strata, 1, one_scale=True),
    "forest": _Kind(forests.forest, height=forests.height),
    "subgroups": _Kind(forests.forest, height=forests.height),
    "sites": _Kind(forests.forest, height=forests.height),
    "tasks": _Kind(forests.forest, height=forests.height),
    "pvalues": _Kind(matrices.pvalues, 0.95),
    "design": _Kind(
        matrices.design, height=lambda frame: 0.7 + 0.11 * min(frame["row"].nunique(), 60)
    ),
    "flow": _Kind(flow.diagram, height=flow.height),
    "filter": _Kind(intervals.lines, 0.8),
    "monitor": _Kind(intervals.monitor),
    "readers": _Kind(intervals.readers),
    "soft": _Kind(soft.measures, 0.75),
    "soft_errors": _Kind(soft.errors, 0.9),
    "soft_confusion": _Kind(matrices.confusion),
}


class _Figure(Figure):
    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        """A notebook shows a plain Figure only once pyplot has drawn something."""
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", dpi=2 * _SCREEN_DPI)
        return buffer.getvalue(), {"width": round(self.get_figwidth() * _SCREEN_DPI)}


@contextmanager
def _our_settings(scale: float) -> Iterator[None]:
    # A glyph that the font lacks, or a crowded layout, is nothing that a user could act on.
    with rc_context(settings(scale)), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        yield


def draw(
    drawing: Drawing, style: NumberStyle, ax: Any, panel: str | None, scale: float | None = None
) -> Figure:
    """`scale` is the size over that in a journal. By default it follows the user's font size."""
    scale = scale or users_scale(on_own_axes=ax is not None)
    kind = _KINDS[drawing.kind]
    panels = {str(title): rows for title, rows in drawing.data().groupby("panel", sort=False)}
    if panel is not None:
        if panel not in panels:
            raise InputError(f"There is no panel '{panel}'. Choose from {listing(panels)}.")
        panels = {panel: panels[panel]}
    with _our_settings(scale):
        axes = _new_axes(kind, panels) if ax is None else np.ravel(ax).tolist()
        if ax is not None and len(axes) != len(panels):
            raise InputError(
                f"This figure has the panels {listing(panels)}. Pass an ax for each, or pick one "
                "with panel=."
            )
        figure, entries = axes[0].figure.figure, dict[str, Any]()  # the root of a subfigure
        assert isinstance(figure, Figure)
        series = {
            tuple(dict.fromkeys(rows["series"])) for rows in panels.values() if "series" in rows
        }
        shared = ax is None and len(panels) > 1 and len(series) == 1
        for target, (title, rows) in zip(axes, panels.items(), strict=False):
            canvas = Canvas(target, style, drawing.axis_label, shared)
            if kind.one_scale:
                ends = pd.concat(panels.values())[["low", "high"]].agg(["min", "max"])
                target.update_datalim([(0, y) for y in ends.to_numpy().ravel()], updatex=False)
            kind.paint(canvas, rows.reset_index(drop=True))
            target.set_title(label(title, round(13 * canvas.inches)))
            entries |= canvas.entries
            if ax is not None and canvas.entries:
                legend(target, canvas.entries, loc="best")
        if ax is None and entries:
            _shared_legend(figure, entries)
    # Fonts are embedded when a figure is saved, which may be long after these settings have gone.
    figure.savefig = partial(_save, figure, scale)  # type: ignore[method-assign]
    return figure


def _new_axes(kind: _Kind, panels: dict[str, pd.DataFrame]) -> list[Axes]:
    """A last row that is not full has wider panels or is centered, so that no cell is empty."""
    count = max(min(len(panels), _MOST_PANELS), 1)
    columns = 1 if kind.height else count if count < 4 else 2 if count == 4 else 3
    rows, width = math.ceil(count / columns), _PAGE if count > 1 else _COLUMN
    heights = [kind.aspect * width / columns + 0.25 * (count > 1)] * rows
    if kind.height:
        heights, width = [kind.height(frame) for frame in panels.values()][:count] or [1], 5.5
    figure = _Figure(figsize=(scaled(width), scaled(sum(heights))), layout="constrained")
    if count < len(panels):
        figure.suptitle(f"The first {count} of {len(panels)} panels")
    grid = figure.add_gridspec(rows, 2 * columns, height_ratios=heights)
    axes = []
    for row, column in (divmod(i, columns) for i in range(count)):
        start = 2 * column + (rows * columns - count if row == rows - 1 else 0)
        axes.append(figure.add_subplot(grid[row, start : start + 2]))
    return axes


def _shared_legend(figure: Figure, entries: dict[str, Any]) -> None:
    width, height = figure.get_size_inches()
    longest = min(max(map(len, entries)), 50)
    columns = min(max(int(width / scaled(0.55 + 0.052 * longest)), 1), len(entries))
    figure.set_size_inches(
        width, height + scaled(0.1) + scaled(0.15) * math.ceil(len(entries) / columns)
    )
    legend(figure, entries, loc="outside lower center", ncols=columns)


def _save(figure: Figure, scale: float, *arguments: Any, **options: Any) -> None:
    with _our_settings(scale):
        type(figure).savefig(figure, *arguments, **options)


def encode(figure: Figure, format: str) -> bytes:
    """Without a date or random ids, so that the same figure gives the same bytes."""
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(format)
    buffer = io.BytesIO()
    figure.savefig(buffer, format=format, dpi=300, metadata=undated)
    return buffer.getvalue()
