"""Scores by class, rates by cut-off, and the curves of risk groups with their numbers at risk."""

import numpy as np
import pandas as pd
from matplotlib.ticker import StrMethodFormatter
from matplotlib.transforms import offset_copy

from rocstrata.report.figures.style import GRAY, Canvas, scaled
from rocstrata.report.figures.text import label

_BELOW_AXIS, _ROW = 34, 8.5  # points, down to the numbers at risk and between their rows


def along_score(canvas: Canvas, frame: pd.DataFrame) -> None:
    ax, is_cutoff = canvas.ax, frame["kind"] == "cutoff"
    for i, (name, rows) in enumerate(frame[~is_cutoff].groupby("series", sort=False)):
        (canvas.entries[str(name)],) = ax.plot(
            rows["x"], rows["y"], **canvas.look(i, name, marker="")
        )
        if rows["kind"].iloc[0] == "bars":
            ax.fill_between(
                rows["x"], rows["y"], color=canvas.look(i, name)["color"], alpha=0.2, lw=0
            )
    for cutoff in frame.loc[is_cutoff, "x"]:
        canvas.explain("Cut-off", ax.axvline(cutoff, color=GRAY, lw=0.7, ls=":"))
    x_label = frame["x_label"].iloc[0]
    if np.isfinite(linear_to := frame["linear_to"].iloc[0]):
        ax.set_xscale("symlog", linthresh=linear_to, linscale=0.5)
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        ax.set_xlim(frame["x"].min(), frame["x"].max())
        x_label += " (logarithmic axis)"
    ax.set(xlabel=x_label, ylabel=canvas.value_label(ax.yaxis, canvas.axis_label, 36))
    ax.set_ylim(bottom=0)


def risk_groups(canvas: Canvas, frame: pd.DataFrame) -> None:
    ax, at_risk = canvas.ax, frame[frame["kind"] == "at risk"]
    curves = frame[frame["kind"] == "curve"]

    def below(x: float, row: int, text: str, **options: object) -> None:
        down, left = -scaled(_BELOW_AXIS + _ROW * row), -scaled(12) if "ha" in options else 0
        place = offset_copy(ax.get_xaxis_transform(), ax.figure.figure, left, down, "points")
        ax.text(x, 0, text, {"size": scaled(6.5), "ha": "center"} | options, transform=place)

    below(0, 0, "At risk", ha="right", weight="bold")
    for row, (name, points) in enumerate(curves.groupby("series", sort=False), 1):
        appearance = canvas.look(points["place"].iloc[0], name, marker="", drawstyle="steps-post")
        (canvas.entries[str(name)],) = ax.plot(points["x"], points["y"], **appearance)
        below(0, row, label(name, 60), ha="right", color=appearance["color"])
        for time, count in at_risk.loc[at_risk["series"] == name, ["x", "y"]].to_numpy():
            below(time, row, f"{count:,.0f}")
    ax.set_xticks(at_risk["x"].unique(), [f"{time:,g}" for time in at_risk["x"].unique()])
    ax.set(xlim=(0, 1.02 * curves["x"].max()), xlabel=frame["x_label"].iloc[0])
    ax.set(ylim=(0, 1.02 * max(curves["y"].max(), 0.01)))
    ax.set_ylabel(canvas.value_label(ax.yaxis, canvas.axis_label, 36))
