"""Name a reader study's design, and draw who read what and each modality's mean curve."""

from functools import partial

import numpy as np
import pandas as pd

from rocstrata.errors import Account, counted
from rocstrata.report.drawing import Drawing
from rocstrata.results.readers import MeanCurves, WhoRead
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.readers.words import spoken

_MOST_BLOCKS = 300


@section.register
def _who_read(part: WhoRead, draft: Draft) -> None:
    row = part.row
    if part.scores_are_readers:
        draft.notes.append("There is no reader column, so each score is taken as one reader's.")
    design = (
        f"{counted(row['n_readers'], 'reader')}, "
        f"{counted(row['n_modalities'], 'modality', 'modalities')} and "
        f"{counted(row['n_cases'], 'case')}: {row['design']}"
    )
    draft.notes.append(Account(f"The design has {design}."))
    draft.describe(f"The design had {design}")
    caption = "Who read what: a row per reader and modality, and the cases sorted by who read them."
    draft.draw("design", Drawing(caption, partial(_blocks, part)))


def _blocks(part: WhoRead) -> pd.DataFrame:
    read = np.array(list(part.read.values()))
    ordered, cases = read[:, np.lexsort(~read[::-1])], read.shape[1]
    starts = np.unique(np.linspace(0, cases, _MOST_BLOCKS, endpoint=False).astype(int))
    shares = np.add.reduceat(ordered * 1.0, starts, axis=1) / np.diff(starts, append=cases)
    label = "{0.reader}, {0.condition}" if part.row["n_modalities"] > 1 else "{0.reader}"
    rows = np.repeat([label.format(key) for key in part.read], len(starts))
    blocks = {"start": np.tile(starts, len(read)), "value": shares.ravel(), "end": cases}
    return pd.DataFrame({"panel": "", "row": rows, **blocks})


@section.register
def _mean_curves(part: MeanCurves, draft: Draft) -> None:
    if not part.tpf:
        return
    kind, axis = ("wAFROC", "Weighted lesion fraction") if part.of_lesions else ("ROC", "")
    caption = (
        f"Each modality's {kind} curve, averaged over the readers at each false-positive fraction "
        f"({draft.cite('Chen and Samuelson 2014')}), over the readers' own. The legend has the "
        "mean areas."
    )
    draft.draw("roc", Drawing(caption, partial(_curves, part, draft), axis))


def _curves(part: MeanCurves, draft: Draft) -> pd.DataFrame:
    frames = []
    for key, own in part.tpf.items():
        name, area = spoken("Modality", key.condition), draft.style.number(part.areas[key])
        if key.reader is not None:
            name = f"{key.reader} (standalone)"
        elif key.condition in part.tested:
            area = draft.style.interval(*part.tested[key.condition].interval)
        names = {"panel": "", "series": name, "text": area, "low": np.nan, "high": np.nan}
        mean = {"fpf": part.fpf, "tpf": part.mean_tpf[key], "kind": "curve"}
        # A gap after each reader lets one line draw them all.
        fpf = np.tile(np.append(part.fpf, np.nan), len(own))
        tpf = np.pad(own, ((0, 0), (0, 1)), constant_values=np.nan).ravel()
        readers = {"fpf": fpf, "tpf": tpf, "kind": "reader"}
        frames += [pd.DataFrame(mean | names), pd.DataFrame(readers | names)]
    return pd.concat(frames, ignore_index=True)
