"""Figures for a journal's column. Imported only when something is drawn."""

import io
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rocstrata.errors import InputError, listing
from rocstrata.report.drawing import Drawing
from rocstrata.report.figures import curves, intervals, matrices, soft
from rocstrata.report.figures.style import SETTINGS, Canvas, label
from rocstrata.report.numbers import NumberStyle

_COLUMN = 3.5  # inches
_MOST_PANELS = 12


@dataclass(frozen=True)
class _Kind:
    paint: Callable[[Canvas, pd.DataFrame], None]
    height: Callable[[pd.DataFrame], float] = lambda frame: 3.0


def _legend_room(frame: pd.DataFrame) -> float:
    return 3.4 + 0.14 * math.ceil(min(frame["series"].nunique(), curves.MOST_CURVES) / 2)


_KINDS = {
    "strata": _Kind(intervals.strata),
    "roc": _Kind(curves.roc, _legend_room),
    "roc_deviates": _Kind(curves.deviates, _legend_room),
    "forest": _Kind(intervals.forest, lambda frame: min(0.9 + 0.21 * len(frame), 9)),
    "pvalues": _Kind(matrices.pvalues, lambda frame: 3.2),
    "filter": _Kind(intervals.lines, lambda frame: 2.7),
    "monitor": _Kind(intervals.monitor),
    "readers": _Kind(intervals.readers, lambda frame: 3.3),
    "soft": _Kind(soft.measures, lambda frame: 2.7),
    "soft_errors": _Kind(soft.errors, lambda frame: 3.3),
    "soft_confusion": _Kind(matrices.confusion),
}


def draw(drawing: Drawing, style: NumberStyle, ax: Any, panel: str | None) -> Figure:
    kind = _KINDS[drawing.kind]
    panels = {str(title): rows for title, rows in drawing.data().groupby("panel", sort=False)}
    if panel is not None:
        if panel not in panels:
            raise InputError(f"There is no panel '{panel}'. Choose from {listing(panels)}.")
        panels = {panel: panels[panel]}
    with rc_context(SETTINGS):
        axes = _new_axes(kind, panels) if ax is None else np.ravel(ax).tolist()
        if ax is not None and len(axes) != len(panels):
            raise InputError(
                f"This figure has the panels {listing(panels)}. Pass an ax for each, or pick one "
                "with panel=."
            )
        for target, (title, rows) in zip(axes, panels.items(), strict=False):
            kind.paint(Canvas(target, style, drawing.axis_label), rows.reset_index(drop=True))
            target.set_title(label(title, 44))
    figure = axes[0].figure.figure  # the root, also from within a subfigure
    assert isinstance(figure, Figure)
    return figure


def _new_axes(kind: _Kind, panels: dict[str, pd.DataFrame]) -> list[Axes]:
    count = min(len(panels), _MOST_PANELS)
    columns = min(count, 2)
    rows = math.ceil(count / columns)
    height = max(map(kind.height, panels.values()))
    figure = Figure(figsize=(_COLUMN * columns, height * rows), layout="constrained")
    if count < len(panels):
        figure.suptitle(f"The first {count} of {len(panels)} panels")
    return [figure.add_subplot(rows, columns, i + 1) for i in range(count)]


def encode(figure: Figure, format: str) -> bytes:
    """Without a date or random ids, so that the same figure gives the same bytes."""
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(format)
    buffer = io.BytesIO()
    with rc_context(SETTINGS):
        figure.savefig(buffer, format=format, dpi=300, metadata=undated)
    return buffer.getvalue()
