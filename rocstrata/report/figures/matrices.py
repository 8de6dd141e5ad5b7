"""Heat maps. Rows have `row`, `column` and `value`."""

import textwrap
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rocstrata.report.figures.style import Canvas, label, scaled

_MOST_LABELED = 10


def pvalues(canvas: Canvas, frame: pd.DataFrame) -> None:
    style = replace(canvas.style, alpha=frame["alpha"].iloc[0])
    _heat_map(
        canvas,
        frame,
        lambda p: np.minimum(-np.log10(np.maximum(p, 1e-9)), 4) / 4,
        style.pvalue,
        style.is_significant,
    )


def confusion(canvas: Canvas, frame: pd.DataFrame) -> None:
    top = max(frame["value"].max(), 1e-300)
    digits = int((frame["value"] % 1 != 0).any())
    _heat_map(
        canvas, frame, lambda v: v / top, lambda v: canvas.style.number(v, digits), lambda v: False
    )
    canvas.ax.set(xlabel="Prediction", ylabel="Reference")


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
    step = -(-len(names) // 60)
    ax.set_yticks(
        range(0, len(names), step), [label(n, 60) for n in names[::step]], fontsize=scaled(6)
    )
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
        edges, edges, shades, cmap="Blues", vmin=-0.08, vmax=1.1, edgecolors="white", lw=0.5
    )
    for i, j in np.argwhere(~np.isnan(values)) if len(names) <= _MOST_LABELED else []:
        ax.text(
            j,
            i,
            text(values[i, j]),
            ha="center",
            va="center",
            fontsize=scaled(min(7.5, 70 * canvas.inches / len(names) / longest)),
            fontweight="bold" if bold(values[i, j]) else "normal",
            color="white" if shades[i, j] > 0.6 else "black",
        )
    step = -(-len(names) // 30)
    names = [
        textwrap.shorten(n, 34, placeholder="…") if " " in n[:30] else n for n in map(str, names)
    ]
    ax.set_yticks(range(0, len(names), step), [label(name, 20) for name in names[::step]])
    ax.set_ylim(len(names) - 0.5, -0.5)
    canvas.name_ticks(names)
    ax.tick_params(length=0, labelsize=scaled(7.5 if max(map(len, names)) < 16 else 6))
    ax.spines[:].set_visible(False)
