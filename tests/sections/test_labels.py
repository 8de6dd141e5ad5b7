"""What is printed has the labels, and the data tables keep the file's names."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from rocstrata import compare
from rocstrata.notes import NoteKind

CASES = 120
FILES_NAME = re.compile(r"raw_[a-z]+")


def scored(rng, **columns):
    """Two models' risks for the same cases, which lie in three groups."""
    case = np.arange(CASES)
    cases = pd.DataFrame({"case": case, "truth": case % 2, **columns})
    cases["raw_site"] = np.repeat(["raw_north", "raw_south", "raw_west"], CASES // 3)
    return pd.concat(
        cases.assign(model=name, score=expit(rng.normal(size=CASES) + shift * (case % 2 - 0.5)))
        for name, shift in (("raw_old", 1.0), ("raw_new", 1.6))
    )


def with_age(rng):
    return scored(rng, raw_age=rng.uniform(30, 80, CASES))


def partly_verified(rng):
    table = scored(rng)
    return table.assign(truth=table["truth"].where(table["case"] % 5 > 0))


def readers(rng):
    return pd.concat(scored(rng, reader=name) for name in ("raw_ann", "raw_bob", "raw_cy"))


def soft_labels(rng):
    table = scored(rng)
    share, score = 0.1 + 0.8 * table.pop("truth"), table.pop("score")
    return table.assign(
        ref_raw_ill=share, ref_raw_well=1 - share, pred_raw_ill=score, pred_raw_well=1 - score
    )


EMPIRICAL = {"model": "empirical"}
DESIGNS = {
    "groups": (with_age, {"by": "raw_site", "along": "raw_age"}),
    "sites": (scored, EMPIRICAL | {"sites": "raw_site"}),
    "readers": (readers, EMPIRICAL | {"by": "raw_site", "agreement": True}),
    "soft labels": (soft_labels, {"by": "raw_site", "resamples": 20, "harden": "max"}),
    "cut-offs": (scored, EMPIRICAL | {"threshold": {"raw_old": 0.4, "raw_new": 0.5}}),
    "verification": (partly_verified, EMPIRICAL | {"verification": "raw_site"}),
}


def printed(report):
    """All but the account of the columns' roles, which has to name them as the file does."""
    paper = report._contents.paper
    pieces = [*report.findings, report.methods]
    pieces += [note.text for note in paper.notes if note.kind is not NoteKind.ROLES]
    pieces += [repr(table) for table in paper.tables if table.name != "columns"]
    for drawing in report._contents.paper.drawings.values():
        pieces += [drawing.legend, drawing.axis_label]
        pieces.append(drawing.data().select_dtypes(exclude="number").drop_duplicates().to_csv())
    return " ".join(pieces)


@pytest.mark.parametrize("design", DESIGNS)
def test_labels_replace_every_printed_name_and_none_in_the_data(design, rng):
    make_table, options = DESIGNS[design]
    table = make_table(rng)
    plain = compare(table, **options)
    names = set(FILES_NAME.findall(printed(plain)))
    assert names >= {"raw_old", "raw_new"}

    labelled = compare(table, label={name: name.upper() for name in names}, **options)
    text = printed(labelled)
    assert FILES_NAME.findall(text) == []
    assert set(FILES_NAME.findall(text.lower())) == names
    assert list(labelled.tables) == list(plain.tables)
    for name, frame in plain.tables.items():
        pd.testing.assert_frame_equal(labelled.tables[name], frame)
