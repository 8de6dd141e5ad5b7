"""Curves. Each row has a `series`, and a `kind` that says how it is drawn."""

from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import PolyCollection
from matplotlib.patches import Patch

from rocstrata.limits import MOST_BANDS, MOST_CURVES, MOST_WITH_POINTS
from rocstrata.report.figures.style import GRAY, Canvas, band_key, key, legend, scaled
from rocstrata.report.figures.text import label

_MOST_INSIDE = 6
_TICKS = (0.01, 0.1, 0.5, 0.9, 0.99)


def roc(canvas: Canvas, frame: pd.DataFrame) -> None:
    canvas.ax.set(xlim=(-0.01, 1.01), ylim=(-0.01, 1.01))
    _roc_curves(canvas, frame, (0, 1))


def deviates(canvas: Canvas, frame: pd.DataFrame) -> None:
    probit = np.vectorize(lambda p: NormalDist().inv_cdf(p) if 0 < p < 1 else np.nan, [float])
    ax, ticks, labels = canvas.ax, probit(_TICKS), [f"{tick:g}" for tick in _TICKS]
    ax.set_xticks(ticks, labels)
    ax.set_yticks(ticks, labels)
    ax.set(xlim=(-2.8, 2.8), ylim=(-2.8, 2.8))
    with np.errstate(invalid="ignore"):
        moved = {name: probit(frame[name]) for name in ("fpf", "tpf", "low", "high")}
    _roc_curves(canvas, frame.assign(**moved), (-3, 3))


def _roc_curves(canvas: Canvas, frame: pd.DataFrame, ends: tuple[int, int]) -> None:
    """Areas differ from panel to panel, so they stand inside; shared names stand below."""
    canvas.explain("Chance", *canvas.ax.plot(ends, ends, color=GRAY, linewidth=0.6, ls=":"))
    ax, handles = canvas.ax, _series(canvas, frame.rename(columns={"fpf": "x", "tpf": "y"}))
    areas = dict(zip(frame["series"], frame["text"], strict=True))
    ax.set(
        xlabel="1 − specificity",
        ylabel=label(canvas.axis_label or "Sensitivity", 36),
    )
    inside: dict[str, Any] = {f"{name}: {areas[name]}": handle for name, handle in handles.items()}
    fits = max(map(len, inside)) < 14 * canvas.inches
    is_crowded = len(handles) > _MOST_INSIDE or not (fits or canvas.shared)
    if is_crowded and len(handles) > 3:  # fewer are wrapped, and stay inside
        canvas.entries |= handles if canvas.shared else inside
        return
    if canvas.shared:
        canvas.entries |= handles
        # Trailing spaces keep equal areas apart as keys.
        inside = {areas[name] + " " * i: handle for i, (name, handle) in enumerate(handles.items())}
    if canvas.is_users:  # an axes has one legend
        inside, canvas.marks = inside | canvas.marks, {}
    legend(
        ax,
        inside,
        round(14 * canvas.inches),
        loc="lower right",
        fontsize=scaled(6.5 if canvas.inches > 3 else 5.5),
        frameon=True,
        edgecolor="none",
        framealpha=0.85,
        borderaxespad=0.2,
        labelspacing=0.25,
    )


def _series(canvas: Canvas, frame: pd.DataFrame) -> dict[str, Any]:
    ax, handles = canvas.ax, dict[str, Any]()
    series = list(frame[frame["kind"] != "reference"].groupby("series", sort=False))
    for i, (name, rows) in enumerate(series[:MOST_CURVES]):
        parts = {str(kind): part for kind, part in rows.groupby("kind")}
        color = (
            "black"
            if "baseline" in rows and rows["baseline"].all()
            else canvas.look(i, name)["color"]
        )
        if "reader" in parts:
            ax.plot(
                parts["reader"]["x"],
                parts["reader"]["y"],
                **canvas.look(i, name, marker="", lw=0.4, alpha=0.6),
            )
            canvas.explain("Each reader", key(linestyle="-", lw=0.35))
        if "curve" in parts:
            curve = parts["curve"]
            if len(series) <= MOST_BANDS and "low" in curve:
                ax.fill_between(
                    curve["x"], curve["low"], curve["high"], color=color, alpha=0.14, lw=0
                )
                if (curve["high"] > curve["low"]).any():
                    canvas.explain(f"Pointwise {canvas.style.level} CI", band_key())
            (handles[str(name)],) = ax.plot(
                curve["x"],
                curve["y"],
                **canvas.look(
                    i, name, color=color, marker="", lw=1.8 if "reader" in parts else 1.2
                ),
            )
        if "point" in parts and "curve" not in parts:
            points = parts["point"]
            handles[str(name)] = canvas.whiskers(
                points["x"],
                points["y"],
                points["low"],
                points["high"],
                color="black",
                marker="o",
                ms=3,
                lw=0.8,
            )
        elif "point" in parts and len(series) <= MOST_WITH_POINTS:
            ax.plot(
                parts["point"]["x"],
                parts["point"]["y"],
                **canvas.look(
                    i,
                    name,
                    color=color,
                    linestyle="none",
                    fillstyle="none",
                    markersize=2.5,
                    mew=0.5,
                ),
            )
            canvas.explain("Observed", key(marker="o", fillstyle="none", ms=2.5, mew=0.5))
        if "cutoff" in parts:
            ax.plot(
                parts["cutoff"]["x"],
                parts["cutoff"]["y"],
                "*",
                color=color,
                mec="black",
                mew=0.4,
                ms=8,
                zorder=5,
            )
            canvas.explain("Cut-off", key(marker="*", mec="black", mew=0.4, ms=8))
        if "spread" in parts:
            step = 0.1 / min(len(series), MOST_CURVES)
            _spread(canvas, parts["spread"], -0.02 - step * (i + 1), 0.9 * step, color)
    if len(series) > MOST_CURVES:
        ax.text(
            1, 0.02, f"First {MOST_CURVES} of {len(series)}", transform=ax.transAxes, ha="right"
        )
    return handles


def _spread(canvas: Canvas, rows: pd.DataFrame, base: float, height: float, color: str) -> None:
    """A histogram as one artist, which is far quicker than a bar for each bin."""
    x = rows[["x"]].to_numpy(float) + 0.0085 * np.array([-1, -1, 1, 1])
    y = base + height * rows[["y"]].to_numpy(float) * np.array([0, 1, 1, 0])
    canvas.ax.add_collection(PolyCollection(list(np.dstack([x, y])), color=color, lw=0))
    canvas.explain("Histogram of predictions", Patch(color=GRAY, lw=0))


def lines(canvas: Canvas, frame: pd.DataFrame) -> None:
    handles = _series(canvas, frame)
    references = frame[frame["kind"] == "reference"]
    for i, (name, rows) in enumerate(references.groupby("series", sort=False)):
        once = rows.drop_duplicates("x")
        (handles[str(name)],) = canvas.ax.plot(
            once["x"], once["y"], color=GRAY, lw=0.7, linestyle=":-"[i % 2], zorder=1
        )
    canvas.ax.set(xlabel=label(frame["x_label"].iloc[0], 40), ylabel=label(canvas.axis_label, 36))
    if len(handles) > 1:
        canvas.entries |= handles


def unit_square(canvas: Canvas, frame: pd.DataFrame) -> None:
    lines(canvas, frame)
    canvas.ax.set(xlim=(-0.01, 1.01), ylim=(-0.01, 1.02))


def calibration(canvas: Canvas, frame: pd.DataFrame) -> None:
    lines(canvas, frame)
    canvas.ax.set(xlim=(-0.01, 1.01), ylim=(-0.13, 1.02), yticks=np.linspace(0, 1, 6))
    canvas.ax.spines["left"].set_bounds(0, 1)


def decision(canvas: Canvas, frame: pd.DataFrame) -> None:
    lines(canvas, frame)
    top = max(frame["y"].max(), 0.01)
    canvas.ax.set(xlim=(frame["x"].min(), frame["x"].max()), ylim=(-0.15 * top, 1.08 * top))


def risk_coverage(canvas: Canvas, frame: pd.DataFrame) -> None:
    """The band of a few sure cases is wide, and would flatten the curves."""
    lines(canvas, frame)
    top = max(frame["y"].max(), frame.loc[frame["x"] >= 0.5, "high"].max(), 1e-3)
    canvas.ax.set(xlim=(0, 1), ylim=(min(frame["y"].min(), 0) - 0.02 * top, 1.1 * top))


def froc(canvas: Canvas, frame: pd.DataFrame) -> None:
    """On LUNA16's axis. The bars of a few curves stand side by side."""
    lines(canvas, frame)
    ax, series = canvas.ax, list(dict.fromkeys(frame["series"]))
    for i, name in enumerate(series if len(series) <= MOST_WITH_POINTS else []):
        bars = frame[(frame["series"] == name) & (frame["kind"] == "bar")]
        if len(bars):
            x = bars["x"] * 1.07 ** (i - (len(series) - 1) / 2)
            appearance = canvas.look(i, name, linestyle="none", ms=2.5, lw=0.7)
            canvas.whiskers(x, bars["y"], bars["low"], bars["high"], **appearance)
            canvas.explain(f"{canvas.style.level} CI", key(marker="|", ms=8))
    ax.set_xscale("log", base=2)
    ax.xaxis.set_major_formatter(lambda value, _: f"{value:g}")
    ax.set(ylim=(0, 1.02), ylabel=canvas.value_label(ax.yaxis, canvas.axis_label, 36))
