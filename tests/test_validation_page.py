"""The manual's page on validation says what the stored results do."""

import re
import unicodedata

import pytest

from validation.calibration.known import reason_for
from validation.pages import OVERVIEW, overview, rows_of, stored

AGREEMENT = OVERVIEW.read_text("utf-8").split("\n## ")[1]


def test_the_generated_parts_are_current():
    assert OVERVIEW.read_text("utf-8") == overview(), "Run python -m validation --section none"


def test_each_miss_has_its_current_reason():
    misses = rows_of(stored()["Misses"])
    reasons = [reason_for(miss["Section"], miss["Scenario"], miss["Column"]) for miss in misses]
    assert [miss["Known reason"] for miss in misses] == reasons


def checks_of(program):
    """A program's rows in the first table that has any. 'The same' continues the row above."""
    results = stored()
    for title in ("Agreement with other programs", "Figures that need no outside file"):
        found, source = [], ""
        for row in rows_of(results[title]):
            if row["Source"] != "The same":
                source = row["Source"]
            if source.startswith(program):
                found.append(row)
        if found:
            return found
    raise AssertionError(f"{program} was not compared")


def bounds_in(cell):
    """The numbers in a text such as '10⁻¹², and 1% for standard errors'."""
    text = unicodedata.normalize("NFKC", cell).replace("10−", "1e-").replace("%", "e-2")
    return [float(number) for number in re.findall(r"[\d.]+(?:e-\d+)?", text)]


@pytest.mark.parametrize("claim", rows_of(AGREEMENT), ids=lambda row: row["Program"])
def test_programs_agree_as_closely_as_the_page_says(claim):
    bounds = bounds_in(claim["Differences are below"])
    for program in claim["Program"].split(", "):
        for check in checks_of(program):
            is_of_errors = check["Compared"].startswith("their standard errors")
            assert float(check["Largest difference"]) < bounds[-1 if is_of_errors else 0], check
