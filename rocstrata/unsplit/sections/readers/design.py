"""Name a reader study's design, and draw who read what."""

from functools import partial

import numpy as np
import pandas as pd

from rocstrata.arrays import Bools
from rocstrata.errors import Account, counted
from rocstrata.report.drawing import Drawing
from rocstrata.unsplit.sections.draft import Draft
from rocstrata.unsplit.sections.readers.panel import Panel

_MOST_BLOCKS = 300


def add_design(draft: Draft, panel: Panel) -> None:
    keys = [key for line in panel.lines.values() for key in line]
    read = np.array([panel.estimates[key].members for key in keys])
    name = _name(panel, read, [key.condition for key in keys], [str(key.reader) for key in keys])
    cohort = panel.cases.cohort
    cases = cohort.clusters if panel.cases.measure else panel.cases.total
    sizes = (
        f"{counted(len(panel.readers), 'reader')}, "
        f"{counted(len(panel.lines), 'modality', 'modalities')} and {counted(cases, 'case')}"
    )
    draft.add(
        "design",
        [
            {
                "design": name,
                "n_readers": len(panel.readers),
                "n_modalities": len(panel.lines),
                "n_cases": cases,
            }
        ],
    )
    draft.notes.append(Account(f"The design has {sizes}: {name}."))
    draft.methods.append(f"The design had {sizes}: {name}.")
    labels = [
        f"{key.reader}, {key.condition}" if len(panel.lines) > 1 else str(key.reader)
        for key in keys
    ]
    caption = "Who read what: a row per reader and modality, and the cases sorted by who read them."
    draft.draw("design", Drawing(caption, partial(_figure, read, labels)))


def _name(panel: Panel, read: Bools, modalities: list[str], readers: list[str]) -> str:
    def owners(labels: list[str]) -> Bools:
        return np.array(
            [read[np.array(labels) == label].any(axis=0) for label in dict.fromkeys(labels)]
        )

    read = read[:, read.any(axis=0)]
    by_reader, by_modality = owners(readers), owners(modalities)
    found = ["readers nested in modalities"] if panel.nested else []
    if read.all():
        return found[0] if found else "fully crossed"
    if len(by_modality) > 1 and (by_modality.sum(axis=0) == 1).all():
        found.append("cases nested in modalities")
    if (by_reader.sum(axis=0) == 1).all():
        found.append("cases nested in readers")
    elif not panel.nested and not by_reader.all():
        # Blocks of readers with their own cases; a few missed readings do not spoil that.
        shares = by_reader.astype(float) @ by_reader.T / by_reader.sum(axis=1)
        blocks = np.unique(shares > 0.5, axis=0)
        if len(blocks) > 1 and (blocks.sum(axis=0) == 1).all():
            found.append(f"split-plot, in {len(blocks)} blocks of readers")
    return (
        ", and ".join(found)
        or "incomplete, since not every reader read every case in every modality"
    )


def _figure(read: Bools, labels: list[str]) -> pd.DataFrame:
    ordered = read[:, np.lexsort(~read[::-1])]
    starts = np.unique(np.linspace(0, read.shape[1], _MOST_BLOCKS, endpoint=False).astype(int))
    shares = np.add.reduceat(ordered * 1.0, starts, axis=1) / np.diff(starts, append=read.shape[1])
    rows = np.repeat(labels, len(starts))
    return pd.DataFrame(
        {
            "panel": "",
            "row": rows,
            "start": np.tile(starts, len(labels)),
            "value": shares.ravel(),
            "end": read.shape[1],
        }
    )
