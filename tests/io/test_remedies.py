"""Notes and refusals name the true cause, and their remedy works."""

import numpy as np
import pandas as pd
import pytest

from rocstrata import InputError, compare, load_example
from rocstrata.limits import LIMITS

CASES = pd.DataFrame({"id": [f"c{i}" for i in range(40)], "truth": np.arange(40) % 2})
SCORES = CASES["truth"] + np.random.default_rng(1).normal(size=40)


def flow_of(report):
    rows = report.tables["flow"].query("step != 'cases'").drop_duplicates("step")
    return dict(zip(rows["step"], rows["n"], strict=True))


def test_too_many_marks_are_refused_until_the_lowest_are_left_out(monkeypatch):
    marks = load_example("marks")
    monkeypatch.setitem(LIMITS, "marks", marks["rating"].count() - 1)
    with pytest.raises(InputError, match=f"Too many marks: {marks['rating'].count():,}"):
        compare(marks)
    assert len(compare(marks, where=f"rating>{marks['rating'].median()}").tables["estimates"]) == 2


def test_cases_that_the_truth_file_does_not_select_lack_no_truth():
    truths = CASES.assign(phase=["public"] * 10 + ["private"] * 30)
    truths["truth"] = truths["truth"].mask(truths.index == 39)
    team = CASES[["id"]].assign(score=SCORES)
    report = compare({"truth": truths, "a": team, "b": team}, where="phase=private")
    left_out = [note for note in report.notes if "no truth" in note]
    assert [note.split(" (")[0] for note in left_out] == ["Left out 1 row with no truth"] * 3
    assert flow_of(report) == {"read": 120, "where": 30, "no_truth": 3, "analyzed": 87}


def test_a_blank_truth_is_reported_although_where_took_other_rows_of_its_case():
    cases = CASES.assign(truth=CASES["truth"].mask(CASES.index == 0), score=SCORES)
    report = compare(pd.concat(cases.assign(model=name) for name in "abc"), where="model!=c")
    assert flow_of(report) == {"read": 120, "where": 40, "no_truth": 2, "analyzed": 78}


@pytest.mark.parametrize(
    ("value", "message"),
    [("value", "several values of 'metric'"), ("dice", "Leave out --by metric")],
)
def test_by_a_column_of_measures(value, message):
    rows = CASES[["id"]].assign(value=SCORES)
    table = pd.concat(rows.assign(model=m, metric=k) for m in "ab" for k in ("dice", "hd95"))
    with pytest.raises(InputError, match=message):
        compare(table, value=value, by="metric")


@pytest.mark.parametrize(
    ("truths", "has_ids", "options"),
    [
        ([0, 1], True, {}),
        ([CASES["truth"]] * 2, True, {"shared": "negatives"}),
        ([CASES["truth"]] * 2, True, {"dataset": "source"}),
        ([CASES["truth"], 1 - CASES["truth"]], True, {"truth": "is_ood"}),
        ([CASES["truth"]] * 2, False, {"truth": "is_ood"}),
    ],
)
def test_a_file_for_each_source_is_sent_to_the_pattern(truths, has_ids, options, write):
    ids = CASES[["id"] if has_ids else []]
    paths = [
        write(ids.assign(is_ood=truth, score=SCORES).to_csv(index=False), f"{name}.csv")
        for name, truth in zip(("near", "far"), truths, strict=True)
    ]
    with pytest.raises(InputError, match=r"\{dataset\}\.csv"):
        compare(paths, **options)
