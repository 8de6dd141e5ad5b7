"""Estimates with their intervals. Rows have `estimate`, `low` and `high`."""

from typing import Any

import numpy as np
import pandas as pd

from rocstrata.report.figures.style import GRAY, UNTESTED, Canvas, band_key, key, scaled
from rocstrata.report.figures.text import label

_MOST_NAMED_READERS = 12


def _baseline(canvas: Canvas, row: Any) -> Any:
    if np.isfinite(row["low"]):
        canvas.ax.axhspan(row["low"], row["high"], color=GRAY, alpha=0.15, lw=0)
        canvas.explain(f"{canvas.style.level} CI of the dashed line", band_key())
    return canvas.ax.axhline(row["estimate"], color=GRAY, linestyle="--", linewidth=0.9)


def _points(canvas: Canvas, rows: pd.DataFrame, **options: Any) -> Any:
    return canvas.whiskers(rows.index, rows["estimate"], rows["low"], rows["high"], **options)


def strata(canvas: Canvas, frame: pd.DataFrame) -> None:
    """The paper's figure: each stratum's area and share, against all cases."""
    ax, rows = canvas.ax, frame[~frame["baseline"]].reset_index(drop=True)
    overall = frame[frame["baseline"]].iloc[0]
    entries = {overall["name"]: _baseline(canvas, overall)}
    if canvas.span:
        # An estimate below the axis would be lost, so it is marked at the edge.
        below = rows[rows["estimate"] < canvas.span[0]]
        if len(below):
            edge = [canvas.span[0]] * len(below)
            (mark,) = ax.plot(below.index, edge, "v", color=GRAY, clip_on=False)
            canvas.explain("Below the axis", mark)
    for tested, name, fill in (
        (True, f"Stratum, {canvas.style.level} CI", "full"),
        (False, UNTESTED, "none"),
    ):
        chosen = rows[(rows["tested"] == tested) & rows["estimate"].notna()]
        if len(chosen):
            entries[name] = _points(
                canvas, chosen, color=canvas.look(0)["color"], marker="o", fillstyle=fill
            )
    if len(rows) <= 12:
        canvas.explain("Proportion of all cases", key(marker=r"$\%$", mew=0, ms=5.5))
        for x, share in enumerate(rows["share"]):
            text = canvas.style.percent(share)
            ax.text(
                x,
                0.985,
                text,
                transform=ax.get_xaxis_transform(),
                ha="center",
                va="top",
                fontsize=scaled(min(7.5, 17 * canvas.inches / len(rows))),
                color=GRAY,
            )
    low, high = canvas.span or ax.get_ylim()
    top = min(high, frame["highest"].iloc[0])
    ax.set_ylim(low, top)
    ax.set_yticks([tick for tick in ax.get_yticks() if low <= tick <= top + 1e-9])
    ax.set_ylim(low, top + 0.14 * (top - low))
    ax.set_ylabel(canvas.value_label(ax.yaxis, canvas.axis_label, 36))
    ax.spines["left"].set_bounds(low, top)
    ax.set_xlabel(label(frame["axis"].iloc[0], 44))
    canvas.name_ticks(rows["name"])
    canvas.entries |= entries


def lines(canvas: Canvas, frame: pd.DataFrame) -> None:
    """Accuracy against the share of cases that a filter still shows."""
    entries = {}
    for i, (name, rows) in enumerate(frame.groupby("series", sort=False)):
        (entries[str(name)],) = canvas.ax.plot(
            100 * rows["share"], rows["estimate"], **canvas.look(i, name)
        )
    canvas.ax.set(xlim=(103, 0), xlabel="Cases shown (%)", ylabel=label(frame["axis"].iloc[0]))
    canvas.entries |= entries


def boxes(canvas: Canvas, frame: pd.DataFrame) -> None:
    names = list(dict.fromkeys(frame["name"]))
    for i, (series, rows) in enumerate(frame.groupby("series", sort=False)):
        x, color = np.arange(len(names)) + 0.36 * i - 0.18, canvas.look(i, series)["color"]
        canvas.ax.vlines(x, rows["min"], rows["max"], color=color, lw=0.7, zorder=1)
        canvas.entries[str(series)] = canvas.ax.bar(
            x, rows["q3"] - rows["q1"], 0.28, rows["q1"], fc="white" if i else color, ec=color
        )
        canvas.ax.hlines(rows["median"], x - 0.14, x + 0.14, color="black", lw=0.9)
    canvas.explain("Median", key(marker="_", color="black", ms=8))
    canvas.explain("Quartiles (box) and range", key(marker="|", ms=8))
    canvas.ax.set_ylabel(label(canvas.axis_label, 36))
    canvas.name_ticks(names)


def monitor(canvas: Canvas, frame: pd.DataFrame) -> None:
    rows = frame[~frame["baseline"]].reset_index(drop=True)
    entries = {"Baseline": _baseline(canvas, frame[frame["baseline"]].iloc[0])}
    for i, (shifted, name) in enumerate(((False, "No alarm"), (True, "Shifted"))):
        if (chosen := rows["shifted"] == shifted).any():
            entries[name] = _points(canvas, rows[chosen], **canvas.look(i, name, linestyle="none"))
    canvas.name_ticks(rows["name"])
    canvas.entries |= entries


def readers(canvas: Canvas, frame: pd.DataFrame) -> None:
    """A line per reader across the modalities, and the means with their intervals."""
    ax, means = canvas.ax, frame[frame["baseline"]].reset_index(drop=True)
    places = {name: i for i, name in enumerate(dict.fromkeys([*means["name"], *frame["name"]]))}
    series = list(frame[~frame["baseline"]].groupby("series", sort=False))
    entries: dict[str, Any] = {}
    for i, (name, rows) in enumerate(series):
        if len(series) <= _MOST_NAMED_READERS:
            appearance = canvas.look(i, name)
            entry = f"Reader {name}" if str(name).isdigit() else str(name)
        else:
            appearance, entry = {"color": GRAY, "marker": "."}, "Single readers"
        x = rows["name"].map(places)
        (entries[entry],) = ax.plot(x, rows["estimate"], lw=0.7, ms=3.5, **appearance)
    entries[f"Mean, {canvas.style.level} CI"] = canvas.whiskers(
        means.index + 0.14,
        means["estimate"],
        means["low"],
        means["high"],
        color="black",
        marker="_",
        ms=9,
    )
    ax.set_ylabel(canvas.value_label(ax.yaxis, canvas.axis_label, 36))
    ax.set_xlabel(label(frame["axis"].iloc[0]))
    canvas.name_ticks(places)
    canvas.entries |= entries
