"""Which model is best: the leaderboard, and the critical-difference diagram."""

import math

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from rocstrata.report.figures.style import GRAY, Canvas, key, scaled
from rocstrata.report.figures.text import label

_NAME = 30  # characters on a line
_AT_SIDE = 20  # and beside the diagram, whose axis gets the room that two names leave
_STEP = 0.17  # inches from line to line
_CLIQUE_STEP = 0.55  # in lines


def leaderboard_height(frame: pd.DataFrame) -> float:
    return 0.7 + _STEP * len(frame) * _tallest_name(frame)


def _tallest_name(frame: pd.DataFrame, width: int = _NAME) -> float:
    """In steps. A further line of a name needs less than a whole one."""
    return 1 + 0.5 * max(label(name, width).count("\n") for name in frame["name"])


def leaderboard(canvas: Canvas, frame: pd.DataFrame) -> None:
    """The estimates, and to their right the ranks."""
    canvas.ax.set_axis_off()
    left, right = canvas.ax.inset_axes((0, 0, 0.52, 1)), canvas.ax.inset_axes((0.57, 0, 0.43, 1))
    columns = {left: ["low", "estimate", "high"], right: ["rank_low", "rank", "rank_high"]}
    for ax, names in columns.items():
        for y, row in enumerate(frame.to_dict("records")):
            color = canvas.look(0, row["name"])["color"]
            if not (row["in_best_set"] or row["name"] in canvas.palette.by_name):
                color = GRAY
            appearance = canvas.look(0, color=color, marker="s", lw=0.9)
            appearance["mfc"] = color if row["in_best_set"] else "white"
            ax.plot([row[name] for name in names], [y] * 3, markevery=[1], **appearance)
            meaning = "Could be the best" if row["in_best_set"] else "Not the best"
            usual = canvas.look(0)["color"] if row["in_best_set"] else GRAY
            fill = usual if row["in_best_set"] else "white"
            canvas.explain(meaning, key(**appearance | {"color": usual, "mfc": fill}))
        for y in range(0, len(frame), 2):
            ax.axhspan(y - 0.5, y + 0.5, color="#F0F0F0", lw=0, zorder=0)
        ax.set(ylim=(len(frame) - 0.5, -0.5), yticks=[])
        ax.spines["left"].set_visible(False)

    size = scaled(min(6.5, 450 / len(frame)))
    left.set_yticks(frame.index, [label(name, _NAME) for name in frame["name"]], fontsize=size)
    left.tick_params(axis="y", length=0)
    left.set_xlabel(canvas.value_label(left.xaxis, canvas.axis_label, 36))
    right.set(xlim=(0.5, len(frame) + 0.5), xticks=_ticks(len(frame)))
    right.set_xlabel(f"Rank (simultaneous {canvas.style.level} CI)")


def _ticks(models: int) -> list[int]:
    ticks = MaxNLocator(10 if models <= 12 else 6, integer=True).tick_values(1, models)
    return [1, *(round(tick) for tick in ticks if 1 + models / 15 < tick <= models)]


def _lines(frame: pd.DataFrame) -> float:
    models = int((frame["kind"] == "model").sum())
    return _CLIQUE_STEP * (len(frame) - models + 1) + math.ceil(models / 2) * _tallest_name(
        frame, _AT_SIDE
    )


def diagram_height(frame: pd.DataFrame) -> float:
    return 0.6 + _STEP * _lines(frame)


def critical_difference(canvas: Canvas, frame: pd.DataFrame) -> None:
    """The better half is named on the left. Lines are counted down from the axis of the ranks."""
    ax, step = canvas.ax, _tallest_name(frame, _AT_SIDE)
    models, cliques = (frame[frame["kind"] == kind] for kind in ("model", "clique"))
    count, half = len(models), math.ceil(len(models) / 2)
    margin = 0.03 * count
    for line, clique in enumerate(cliques.to_dict("records"), 1):
        # A bar ends at its models, whose dots show it, since a neighbor may stand very close.
        members = models["low"][models["low"].between(clique["low"], clique["high"])]
        appearance = {
            "color": canvas.look(1)["color"],
            "lw": 1.8,
            "marker": "o",
            "ms": 2.6,
            "zorder": 3,
        }
        (bar,) = ax.plot(members, [_CLIQUE_STEP * line] * len(members), **appearance)
        canvas.explain("No significant difference", bar)

    top = _CLIQUE_STEP * (len(cliques) + 1) + 0.3
    for place, (name, rank) in enumerate(zip(models["name"], models["low"], strict=True)):
        is_left = place < half
        y = top + step * (place if is_left else count - 1 - place)
        edge = 1 - margin if is_left else count + margin
        ax.plot([rank, rank, edge], [0, y, y], color="black", lw=0.7)
        ax.annotate(
            f"{label(name, _AT_SIDE)} ({rank:.2f})",
            (edge, y),
            (scaled(-3 if is_left else 3), 0),
            textcoords="offset points",
            ha="right" if is_left else "left",
            va="center",
            annotation_clip=False,
        )

    ax.set(xlim=(1 - margin, count + margin), ylim=(_lines(frame), 0), yticks=[])
    ax.set_xticks(_ticks(count))
    ax.set_xticks(np.arange(1, count + 1), minor=True)
    ax.xaxis.tick_top()
    ax.xaxis.set_label_position("top")
    ax.set_xlabel(label(canvas.axis_label, 50))
    ax.spines[["left", "bottom"]].set_visible(False)
    ax.spines["top"].set(visible=True, bounds=(1, count))
