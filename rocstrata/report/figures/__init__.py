"""Figures for a journal's column. Imported only when something is drawn."""

import io
import logging
import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rocstrata.errors import InputError
from rocstrata.limits import MOST_PANELS
from rocstrata.phrases import counted, listing, quoted
from rocstrata.report.content import Drawing
from rocstrata.report.figures import (
    clinical,
    curves,
    flow,
    fonts,
    forests,
    intervals,
    matrices,
    ranks,
    soft,
    studies,
)
from rocstrata.report.figures.forests import Panel
from rocstrata.report.figures.style import (
    Canvas,
    Palette,
    legend,
    range_of_tested,
    scaled,
    settings,
    users_scale,
)
from rocstrata.report.figures.text import label, width_of
from rocstrata.report.figures.ticks import Layout, Numbers

_COLUMN, _PAGE = 3.5, 7.0  # inches
_TALLEST, _TALLEST_PANELS = 8.5, 8.0  # inches, with and without the key
_LIST = 5.5  # inches, for a single column of lists
_SCREEN_DPI = 120
_MARGINS = 0.6  # inches of a list's height that go to its title and its axis


@dataclass(frozen=True)
class _Kind:
    paint: Callable[[Canvas, pd.DataFrame], None]
    aspect: float = 0.85  # a panel's height over its width
    height: Callable[[pd.DataFrame], float] | None = None  # for panels that are lists of rows
    width: float = _LIST  # of such a list


_KINDS = {
    "strata": _Kind(intervals.strata, 1),
    "roc": _Kind(curves.roc, 1),
    "roc_deviates": _Kind(curves.deviates, 1),
    "calibration": _Kind(curves.calibration, 1),
    "reliability": _Kind(curves.calibration, 1),
    "risk_coverage": _Kind(curves.risk_coverage),
    "confusion": _Kind(matrices.confusion, 0.95),
    "precision_recall": _Kind(curves.unit_square, 1),
    "froc": _Kind(curves.froc),
    "decision": _Kind(curves.decision),
    "over_time": _Kind(curves.lines),
    "scores": _Kind(clinical.along_score),
    "cutoffs": _Kind(clinical.along_score),
    "risk_groups": _Kind(clinical.risk_groups, 0.95),
    "sroc": _Kind(studies.summary_roc, 1),
    "paired_forest": _Kind(studies.paired_forest, height=studies.height, width=_PAGE),
    "smooth": _Kind(curves.lines),
    "features": _Kind(intervals.boxes),
    "schemes": _Kind(intervals.strata, 1),
    "forest": _Kind(forests.forest, height=forests.height),
    "subgroups": _Kind(forests.forest, height=forests.height),
    "sites": _Kind(forests.forest, height=forests.height),
    "tasks": _Kind(forests.forest, height=forests.height),
    "ranks": _Kind(ranks.leaderboard, height=ranks.leaderboard_height),
    "critical_difference": _Kind(ranks.critical_difference, height=ranks.diagram_height),
    "pvalues": _Kind(matrices.pvalues, 0.95),
    "design": _Kind(
        matrices.design, height=lambda frame: 0.8 + 0.11 * min(frame["row"].nunique(), 60)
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
    settings: dict[Any, Any]  # matplotlib's, as it was drawn

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        """A notebook shows a plain Figure only once pyplot has drawn something."""
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", dpi=2 * _SCREEN_DPI)
        return buffer.getvalue(), {"width": round(self.get_figwidth() * _SCREEN_DPI)}


@contextmanager
def _our_settings(chosen: dict[Any, Any]) -> Iterator[None]:
    # Missing glyphs have had their warning. A crowded layout, or a fallback font without a bold
    # face, is nothing that a user could act on.
    def is_news(record: logging.LogRecord) -> bool:
        return "font weight" not in str(record.msg)

    log = logging.getLogger("matplotlib.font_manager")
    log.addFilter(is_news)
    try:
        with rc_context(chosen), warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)
            yield
    finally:
        log.removeFilter(is_news)


def _texts(drawing: Drawing, panels: dict[str, pd.DataFrame]) -> Iterator[str]:
    yield drawing.axis_label
    for rows in panels.values():
        for _, column in rows.select_dtypes(exclude=["number", "bool"]).items():
            yield from map(str, column.drop_duplicates())


def draw(
    drawing: Drawing,
    ax: Any,
    panel: str | None,
    scale: float | None = None,
    palette: Palette | None = None,
) -> Figure:
    """`scale` is the size over that in a journal. By default it follows the user's font size."""
    scale = scale or users_scale(on_own_axes=ax is not None)
    kind, palette = _KINDS[drawing.kind], palette or Palette()
    axes = np.ravel(np.array(ax, dtype=object)).tolist()
    if ax is not None and not all(isinstance(item, Axes) for item in axes):
        raise InputError(f"ax takes a matplotlib Axes, or one for each panel, not {quoted(ax)}.")
    panels = {str(title): rows for title, rows in drawing.data().groupby("panel", sort=False)}
    if panel is not None:
        if panel not in panels:
            raise InputError(f"There is no panel '{panel}'. Choose from {listing(panels)}.")
        panels = {panel: panels[panel]}
        panels[panel].attrs = {}
    chosen = settings(scale) | fonts.settings_for(_texts(drawing, panels))
    with _our_settings(chosen):
        if ax is None:
            placed = _on_new_axes(kind, list(panels.items()))
        elif len(axes) == len(panels):
            placed = list(zip(axes, panels.items(), strict=True))
        else:
            raise InputError(
                f"This figure has {counted(len(panels), 'panel')}. Pass one ax for each, or pick "
                f"a panel with panel=. Their titles are {listing(panels)}."
            )
        figure, canvases = placed[0][0].figure.figure, []  # the root of a subfigure
        assert isinstance(figure, Figure)
        series = {
            tuple(dict.fromkeys(rows["series"])) for rows in panels.values() if "series" in rows
        }
        shared = ax is None and len(panels) > 1 and len(series) == 1
        span = (
            range_of_tested(pd.concat(panels.values())) if kind.paint is intervals.strata else None
        )
        for target, (title, rows) in placed:
            canvas = Canvas(
                target,
                drawing.style,
                drawing.axis_label,
                shared,
                is_users=ax is not None,
                span=span,
                palette=palette,
            )
            target.xaxis.set_major_locator(Numbers())
            kind.paint(canvas, rows.reset_index(drop=True))
            target.set_title(label(title, round(13 * canvas.inches)))
            canvases.append(canvas)
            if ax is not None and (canvas.entries or canvas.marks):
                legend(target, canvas.entries | canvas.marks, loc="best")
        _share_axes([target for target, _ in placed], are_lists=kind.height is not None)
        if ax is None and isinstance(figure, _Figure):
            figure.settings = chosen
            _finish(figure, canvases)
    # Fonts are embedded when a figure is saved, which may be long after these settings have gone.
    figure.savefig = partial(_save, figure, chosen)  # type: ignore[method-assign]
    return figure


def _on_new_axes(kind: _Kind, panels: list[Panel]) -> list[tuple[Axes, Panel]]:
    """The panels that fit a page, each with its axes. The figure says if there are more."""
    figure = _Figure(layout="constrained")
    if kind.height:
        placed = _as_lists(figure, kind, kind.height, panels)
        shown, total = (
            sum(len(rows) for _, rows in part) for part in ([p for _, p in placed], panels)
        )
        what = "rows"
    else:
        placed = _as_grid(figure, kind, panels[:MOST_PANELS])
        # Panels that are slow to compute may have been left out already.
        shown, total = len(placed), panels[0][1].attrs.get("panels", len(panels))
        what = "panels"
    if shown < total:
        figure.suptitle(f"The first {shown:,} of {total:,} {what}; the data tables have all")
    return placed


def _as_lists(
    figure: Figure, kind: _Kind, height: Callable[[pd.DataFrame], float], panels: list[Panel]
) -> list[tuple[Axes, Panel]]:
    """One below another. A long forest plot continues in a second column."""
    columns = [panels]
    if kind.paint is forests.forest:
        columns = forests.in_columns(panels, _TALLEST_PANELS)
    if len(columns) > 1:
        height = partial(forests.height, is_tight=True)
    heights = [[height(rows) for _, rows in column] for column in columns]
    tallest = max(map(sum, heights))
    width = kind.width if len(columns) == 1 else _PAGE
    figure.set_size_inches(scaled(width), scaled(min(tallest, _TALLEST_PANELS)))
    # One grid keeps the columns equally wide. It has a line wherever a panel of either ends.
    ends = [np.cumsum([0, *(inches - _MARGINS for inches in column)]) for column in heights]
    edges = np.unique(np.concatenate(ends))
    grid = figure.add_gridspec(len(edges) - 1, len(columns), height_ratios=np.diff(edges))
    placed = []
    for place, column in enumerate(columns):
        spans = pairwise(np.searchsorted(edges, ends[place]))
        for (top, bottom), panel in zip(spans, column, strict=True):
            placed.append((figure.add_subplot(grid[top:bottom, place]), panel))
    return placed


def _as_grid(figure: Figure, kind: _Kind, panels: list[Panel]) -> list[tuple[Axes, Panel]]:
    """A last row that is not full is centered."""
    count = len(panels)
    columns = {4: 2, 8: 4}.get(count, min(count, 3) if count <= 9 else 4)
    rows, width = math.ceil(count / columns), _PAGE if count > 1 else _COLUMN
    title_height = 0.25 if count > 1 else 0
    height = rows * (kind.aspect * width / columns + title_height)
    figure.set_size_inches(scaled(width), scaled(height))
    grid = figure.add_gridspec(rows, 2 * columns)
    placed = []
    for place, panel in enumerate(panels):
        row, column = divmod(place, columns)
        start = 2 * column + (rows * columns - count if row == rows - 1 else 0)
        placed.append((figure.add_subplot(grid[row, start : start + 2]), panel))
    return placed


def _share_axes(axes: list[Axes], *, are_lists: bool) -> None:
    """Panels of one measure get one range. In a list the measure runs along x, and else along y."""
    by_measure: dict[str, list[Axes]] = {}
    for ax in axes:
        by_measure.setdefault(ax.get_xlabel() if are_lists else ax.get_ylabel(), []).append(ax)
    for group in by_measure.values():
        ranges = [ax.get_xlim() if are_lists else ax.get_ylim() for ax in group]
        if len(set(ranges)) > 1:
            span = np.min(ranges), np.max(ranges)
            for ax in group:
                ax.set(**{"xlim" if are_lists else "ylim": span})


def _finish(figure: Figure, canvases: list[Canvas]) -> None:
    """Add the room that long names take, and one legend for all panels."""
    names = [names for canvas in canvases for names in canvas.names]
    figure.set_layout_engine(Layout(names))
    below, beside = (
        max((each.depth / 72 for each in names if each.side == side), default=0) for side in "xy"
    )
    rows = len({canvas.ax.get_position().y0 for canvas in canvases})
    columns = math.ceil(len(canvases) / max(rows, 1))
    width, height = figure.get_size_inches()
    figure.set_size_inches(
        width + columns * max(beside - scaled(0.7), 0), height + rows * max(below - scaled(0.3), 0)
    )
    entries = {name: mark for canvas in canvases for name, mark in canvas.entries.items()}
    entries |= {name: mark for canvas in canvases for name, mark in canvas.marks.items()}
    if entries:
        _shared_legend(figure, entries)
    figure.set_figheight(min(figure.get_figheight(), scaled(_TALLEST)))


def _shared_legend(figure: Figure, entries: dict[str, Any]) -> None:
    """With as many columns as fit. Matplotlib fills them as `array_split` does."""
    texts, em = [label(name, 50) for name in entries], scaled(6.5) / 72
    widths = np.array([width_of(text) + 4.4 for text in texts])  # with the mark and the gaps
    lines = np.array([1.2 * text.count("\n") + 1.6 for text in texts])
    for columns in range(len(entries), 0, -1):
        if em * sum(map(max, np.array_split(widths, columns))) < figure.get_figwidth():
            break
    height = em * max(map(sum, np.array_split(lines, columns)))
    figure.set_figheight(figure.get_figheight() + scaled(0.1) + height)
    legend(figure, entries, loc="outside lower center", ncols=columns)


def _save(figure: Figure, chosen: dict[Any, Any], *arguments: Any, **options: Any) -> None:
    with _our_settings(chosen):
        type(figure).savefig(figure, *arguments, **options)


def encode(figure: Figure, format: str) -> bytes:
    """Without a date or random ids, so that the same figure gives the same bytes."""
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(format)
    # The layout takes longer than the drawing, so it is done once for all formats.
    if isinstance(figure, _Figure) and (layout := figure.get_layout_engine()) is not None:
        with _our_settings(figure.settings):
            layout.execute(figure)
            figure.set_layout_engine(None)
    buffer = io.BytesIO()
    figure.savefig(buffer, format=format, dpi=300, metadata=undated)
    return buffer.getvalue()
