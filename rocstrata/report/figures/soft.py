"""Soft measures per class."""

import numpy as np
import pandas as pd

from rocstrata.report.figures.style import GRAY, Canvas
from rocstrata.report.figures.text import label


def measures(canvas: Canvas, frame: pd.DataFrame) -> None:
    """The product measure between its bounds, with its interval and its spread over iterations."""
    ax, x = canvas.ax, np.arange(len(frame))
    entries = {
        "Strong to weak bound": ax.bar(
            x,
            frame["weak"] - frame["strong"],
            0.55,
            frame["strong"],
            color="#DDDDDD",
            edgecolor=GRAY,
            lw=0.4,
        )
    }
    has_percentiles = frame["p16"].notna().any()
    entries[f"Product, {canvas.style.level} CI"] = canvas.whiskers(
        x - 0.1 if has_percentiles else x,
        frame["estimate"],
        frame["low"],
        frame["high"],
        color=canvas.look(0)["color"],
        marker="o",
        ms=3,
    )
    if has_percentiles:
        entries["16th to 84th percentile"] = canvas.whiskers(
            x + 0.1,
            frame["estimate"],
            frame["p16"],
            frame["p84"],
            color=canvas.look(1)["color"],
            marker="x",
            ms=3,
        )
    ax.set(ylim=(-0.02, 1.02), ylabel=label(frame["axis"].iloc[0], 36))
    canvas.name_ticks(frame["name"])
    canvas.entries |= entries


def errors(canvas: Canvas, frame: pd.DataFrame) -> None:
    """The RMSE form against the MAE form, which bounds it on both sides."""
    ax = canvas.ax
    low = max(np.nanmin([*frame["rmse"], 0.9]) - 0.05, 0)
    mae = np.linspace(low, 1, 200)
    region = ax.fill_between(
        mae, 1 - np.sqrt(1 - mae), mae, color="#EEEEEE", edgecolor=GRAY, lw=0.4
    )
    canvas.explain("Possible values", region)
    entries = {}
    for i, (name, rows) in enumerate(frame.groupby("series", sort=False)):
        appearance = canvas.look(i, name, linestyle="none", fillstyle="none")
        (entries[str(name)],) = ax.plot(rows["mae"], rows["rmse"], **appearance)
    axis = frame["axis"].iloc[0]
    ax.set(
        xlim=(low, 1),
        ylim=(low, 1),
        xlabel=label(f"{axis}, MAE form"),
        ylabel=label(f"{axis}, RMSE form"),
    )
    canvas.entries |= entries
