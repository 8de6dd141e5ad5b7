"""Each data table holds the numbers that its printed table shows."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rocstrata
from rocstrata import compare, load_example

CASES = Path(__file__).parents[1] / "cases"
NUMBER = re.compile(r"([<>]?)(−?[\d,]*\.?\d+)(%?)")
# As docs/output.md says, these are printed from several data tables.
ALSO_FROM = {
    "operating_points": [
        "cutoff_counts",
        "operating_indices",
        "proportion_comparisons",
        "operating_comparisons",
        "indeterminate",
    ],
    "flow": ["indeterminate"],
    "meta_regression": ["tests"],
}
TWO = {"model": "empirical", "measure": ["auc", "brier"]}
RUNS = [
    ("compare", "strata", {}),
    ("compare", "diagnosis", TWO | {"by": ["site", "age:50"], "adjust": "max-t"}),
    ("compare", "diagnosis", TWO | {"score": "image", "by": "site"}),
    ("compare", "diagnosis", {"threshold": 0.3, "at_fpf": 0.1, "model": "empirical"}),
    ("compare", "sites", TWO | {"sites": "hospital"}),
    ("compare", "findings", TWO),
    ("compare", "digits", {"measure": ["accuracy", "augrc"]}),
    ("compare", "prognosis", {"time": "years", "horizon": [2, 5]}),
    (
        "compare",
        "prognosis",
        {"time": "years", "horizon": 5, "risk_groups": 0.3, "describe": "age"},
    ),
    ("compare", "studies", {"by": "setting"}),
    ("added_value", "diagnosis", {"base": "site", "marker": "age", "where": "split=test"}),
    ("compare", "hard_blanks.csv", {}),
    ("compare", "imputations.csv", {}),
    ("compare", "seed_curves.csv", {}),
    ("reader_study", "readers", {"model": "empirical", "bootstrap": 100}),
    ("reader_study", "readers_by.csv", {"by": "sex"}),
    ("soft_summary", "soft", {"resamples": 100, "harden": 0.5}),
    ("fit_curves", "strata", {"threshold": 0.5}),
]


def rows_that_hold(text, values):
    """Which rows have every number of a printed cell, as far as its digits tell."""
    holds = np.ones(len(values), dtype=bool)
    for bound, digits, percent in NUMBER.findall(text):
        number = float(digits.replace(",", "").replace("−", "-"))
        scaled = values * 100 if percent else values
        matches = abs(scaled - number) <= 0.5001 * 10.0 ** -len(digits.partition(".")[2])
        if bound:
            matches = scaled < number if bound == "<" else scaled > number
        holds &= matches.any(axis=1)
    return holds


def cells_not_held(report):
    for table in report._contents.paper.tables:
        names = [table.source, *ALSO_FROM.get(table.name, [])]
        data = pd.concat([report.tables[name] for name in names if name in report.tables])
        values = data.select_dtypes("number").to_numpy(float, na_value=np.nan)
        if {"condition_y", "group_y"} & set(data):
            # These keep the file's order, x − y, whichever way a report prints the pair.
            with np.errstate(divide="ignore"):
                values = np.vstack([values, -values, 1 / values])
        for cell in (cell for row in table.rows for cell in row if cell.numeric):
            if table.name == "confusion" and cell.text == "0":  # empty cells have no row
                continue
            # The two ends of a range are of two rows.
            for text in cell.text.split("–"):
                if not rows_that_hold(text, values).any():
                    yield table.name, cell.text


@pytest.mark.parametrize(("function", "source", "options"), RUNS)
def test_every_printed_number_is_in_its_data_table(function, source, options):
    data = CASES / source if source.endswith(".csv") else load_example(source)
    assert list(cells_not_held(getattr(rocstrata, function)(data, **options))) == []


def test_a_number_that_the_data_table_lacks_is_noticed():
    report = compare(load_example("sites"), model="empirical")
    report.tables["summary"]["difference_low"] -= 0.002
    assert [name for name, _ in cells_not_held(report)] == ["summary"]


def test_a_summary_of_groups_is_against_the_largest_and_has_every_measure():
    table = load_example("sites")
    largest = table["hospital"].value_counts().idxmax()
    assert largest != max(table["hospital"])
    summary = compare(table, score="new", by="hospital", **TWO).tables["summary"]
    squared_errors = (table["new"] - table["truth"]) ** 2
    brier = squared_errors.groupby(table["hospital"]).mean()
    rows = summary.query("measure == 'brier' and group not in ['all', @largest]").set_index("group")
    assert set(rows["reference"]) == {largest}
    assert rows["difference"].to_dict() == pytest.approx(dict(brier.drop(largest) - brier[largest]))
