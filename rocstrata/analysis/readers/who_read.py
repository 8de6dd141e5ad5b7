"""Find a reader study's design from who read what."""

from collections.abc import Sequence

import numpy as np

from rocstrata.analysis.readers.panel import Panel
from rocstrata.analysis.readers.study import ReaderStudy
from rocstrata.arrays import Bools
from rocstrata.inference.keys import Key
from rocstrata.results.layout import CaseSummary
from rocstrata.results.readers import StudyDesignRow, WhoRead

_INCOMPLETE = "incomplete, since not every reader read every case in every modality"


def who_read(study: ReaderStudy, panel: Panel, cases: CaseSummary) -> WhoRead:
    readings = [key for keys in panel.by_modality.values() for key in keys]
    read = {key: panel.estimates[key].members for key in readings}
    row = StudyDesignRow(
        design=_name(readings, np.array(list(read.values())), nested=panel.nested),
        n_readers=len(panel.readers),
        n_modalities=len(panel.by_modality),
        n_cases=cases.n_cases,
    )
    return WhoRead(row, read, study.scores_are_readers)


def _name(keys: Sequence[Key], read: Bools, *, nested: bool) -> str:
    read = read[:, read.any(axis=0)]
    by_reader = _owners([str(key.reader) for key in keys], read)
    by_modality = _owners([key.condition for key in keys], read)
    features = ["readers nested in modalities"] if nested else []
    if read.all():
        return features[0] if features else "fully crossed"
    if len(by_modality) > 1 and (by_modality.sum(axis=0) == 1).all():
        features.append("cases nested in modalities")
    if (by_reader.sum(axis=0) == 1).all():
        features.append("cases nested in readers")
    elif not nested and not by_reader.all():
        # Blocks of readers with their own cases; a few missed readings do not spoil that.
        shares = by_reader.astype(float) @ by_reader.T / by_reader.sum(axis=1)
        blocks = np.unique(shares > 0.5, axis=0)
        if len(blocks) > 1 and (blocks.sum(axis=0) == 1).all():
            features.append(f"split-plot, in {len(blocks)} blocks of readers")
    return ", and ".join(features) or _INCOMPLETE


def _owners(labels: list[str], read: Bools) -> Bools:
    """The cases that were read under each label."""
    return np.array([read[np.equal(labels, label)].any(axis=0) for label in dict.fromkeys(labels)])
