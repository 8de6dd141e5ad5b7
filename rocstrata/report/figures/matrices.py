"""Heat maps. Rows have `row`, `column` and `value`."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.patches import Patch

from rocstrata.report.figures.style import Canvas, key, scaled

_MOST_LABELED = 10
_PALEST, _DARKEST = -0.08, 1.1  # shades run from 0 to 1, and so are never white or black


def _darkness(pvalue: Any) -> Any:
    return np.minimum(-np.log10(np.maximum(pvalue, 1e-9)), 4) / 4


def _swatch(shade: float) -> Patch:
    return Patch(color=colormaps["Blues"]((shade - _PALEST) / (_DARKEST - _PALEST)), lw=0)


def pvalues(canvas: Canvas, frame: pd.DataFrame) -> None:
    style = replace(canvas.style, alpha=frame["alpha"].iloc[0])
    _heat_map(canvas, frame, _darkness, style.pvalue, style.is_significant)
    for pvalue in (0.5, 0.05, 0.001):
        canvas.explain(f"p = {pvalue}", _swatch(_darkness(pvalue)))
    canvas.explain("Bold: significant", key())


def confusion(canvas: Canvas, frame: pd.DataFrame) -> None:
    top = max(frame["value"].max(), 1e-300)
    digits = int((frame["value"] % 1 != 0).any())
    _heat_map(
        canvas, frame, lambda v: v / top, lambda v: canvas.style.number(v, digits), lambda v: False
    )
    canvas.ax.set(xlabel="Prediction", ylabel="Reference")
    if frame["row"].nunique() > _MOST_LABELED:  # the cells have no numbers
        for shade in (0, 0.5, 1):
            canvas.explain(f"{canvas.style.percent(shade)} of the largest cell", _swatch(shade))


def design(canvas: Canvas, frame: pd.DataFrame) -> None:
    ax, names = canvas.ax, list(dict.fromkeys(frame["row"]))
    values = frame["value"].to_numpy().reshape(len(names), -1)
    edges = np.append(frame["start"][: values.shape[1]], frame["end"].iloc[0])
    ax.pcolormesh(
        edges,
        np.arange(len(names) + 1) - 0.5,
        values,
        cmap="Blues",
        vmin=0,
        vmax=1.3,
        rasterized=True,
    )
    ax.hlines(np.arange(len(names)) - 0.5, 0, edges[-1], color="white", lw=0.6)
    canvas.name_ticks(names, "y", 6)
    ax.set(ylim=(len(names) - 0.5, -0.5), xlabel="Cases (dark: read)")
    ax.tick_params(axis="y", length=0)


def _heat_map(
    canvas: Canvas,
    frame: pd.DataFrame,
    shade: Callable[[Any], Any],
    text: Callable[[float], str],
    bold: Callable[[float], bool],
) -> None:
    ax, names = canvas.ax, list(dict.fromkeys(frame["row"]))
    values = frame["value"].to_numpy(dtype=float).reshape(len(names), len(names))
    shades = shade(values)
    longest = max(len(text(value)) for value in values[~np.isnan(values)])
    edges = np.arange(len(names) + 1) - 0.5
    ax.pcolormesh(
        edges, edges, shades, cmap="Blues", vmin=_PALEST, vmax=_DARKEST, edgecolors="white", lw=0.5
    )
    room = 85 * max(canvas.inches - 0.9, 0.5) / len(names)  # the type size that fits one digit
    is_labeled = ~np.isnan(values) & (len(names) <= _MOST_LABELED)
    for i, j in np.argwhere(is_labeled):
        ax.text(
            j,
            i,
            text(values[i, j]),
            ha="center",
            va="center",
            fontsize=scaled(min(7.5, room / longest)),
            fontweight="bold" if bold(values[i, j]) else "normal",
            color="white" if shades[i, j] > 0.6 else "black",
        )
    size = 7.5 if max(len(str(name)) for name in names) < 16 and len(names) <= 20 else 6
    ax.tick_params(length=0)
    canvas.name_ticks(names, "x", size)
    canvas.name_ticks(names, "y", size)
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.spines[:].set_visible(False)
