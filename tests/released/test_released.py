"""Each call of a released commit gives what it gave, but for the corrections listed here."""

import copy
import json
from fnmatch import fnmatchcase
from typing import NamedTuple

import pytest

import rocstrata
from tests.released import record

RELEASED = {commit: record.released(commit) for commit in record.CALLS}
CALLS = [(commit, call) for commit, calls in record.CALLS.items() for call in calls]
CORRECTED = json.loads(record.CORRECTED.read_text("utf-8"))


class Correction(NamedTuple):
    """Patterns of calls, and of `table.column`, whose values were changed on purpose."""

    reason: str
    calls: tuple
    columns: str

    def covers(self, call, column):
        return any(fnmatchcase(call, pattern) for pattern in self.calls) and any(
            fnmatchcase(column, pattern) for pattern in self.columns.split()
        )


TEST = "*.ci_* *.statistic *.pvalue *.pvalue_adjusted"
SUMMARY = "summary.difference_*"
CORRECTIONS = [
    Correction(
        "The examples and `study` now say that r is from the same cases, and the tests between "
        "strata are corrected for it: they rejected 12% of true hypotheses at 5%.",
        ("compare strata.csv*", "compare models.csv --bins*", "study features.csv*"),
        "comparisons.se comparisons.ci_* comparisons.statistic comparisons.pvalue* "
        "tests.statistic tests.pvalue proportion_comparisons.ci_* proportion_comparisons.pvalue*",
    ),
    Correction(
        "Small classes refer to t, and a fit with hardly any error to the score distance: the "
        "normal distribution rejected 7.8% at 10 + 10 cases.",
        ("compare *strata.csv*", "compare models.csv --bins*", "study features.csv*"),
        TEST,
    ),
    Correction(
        "Empirical areas have score intervals and tests: the probit interval covered 77%.",
        ("*--model empirical*",),
        "estimates.ci_* partial_areas.ci_* comparisons.ci_* comparisons.statistic "
        "comparisons.pvalue* tests.statistic tests.pvalue",
    ),
    Correction(
        "Paired proportions have the score test of Tango's interval: the mid-p disagreed with it.",
        ("*--threshold*", "ci *--both*"),
        "proportion_comparisons.pvalue*",
    ),
    Correction(
        "Resamples no longer depend on the order of the rows, the bootstrap's limits agree with "
        "its p-value, and soft error forms allow for few patients: they covered 90%.",
        ("*--bootstrap*", "soft *"),
        f"bootstrap.se comparisons.se {TEST}",
    ),
    Correction(
        "A modality's mean has its interval on the probit scale: Hillis' covered 90 to 94%.",
        ("*readers.csv*",),
        "modalities.ci_*",
    ),
    Correction(
        "Unpaired regular fits have the plain probit test again: ours rejected 1.7%.",
        ("compare strata.csv*elsewhere*",),
        f"{TEST} comparisons.df {SUMMARY}",
    ),
    Correction(
        "Clusters and weights count by their design effect: tests rejected 0 to 2%. Unequal "
        "clusters give a proportion fewer degrees of freedom: its test rejected 11%.",
        ("compare clustered.csv*", "*--weight weight*", "*--harden*"),
        f"{TEST} {SUMMARY}",
    ),
    Correction(
        "A weighted 2 × 2 table has the sums of the file's weights, which were rescaled.",
        ("*--weight weight*",),
        "cutoff_counts.*",
    ),
    Correction(
        "Runs have Welch's degrees of freedom: three unequal seeds rejected 8%.",
        ("compare findings.csv --model*",),
        f"{TEST} comparisons.df {SUMMARY}",
    ),
    Correction(
        "The interval of a macro average precision allows for its bias: it covered 69%.",
        ("*findings.csv*average_precision",),
        "*.ci_*",
    ),
    Correction(
        "Readers' likelihood ratios are compared as ratios, and were compared as differences.",
        ("readers *lr_positive*",),
        f"{TEST} *.df *.df2 variance_components.value",
    ),
    Correction(
        "Tests of soft measures count the spread between iterations: with training seeds they "
        "rejected about half of true hypotheses.",
        ("soft halves.csv*",),
        "comparisons.method comparisons.df",
    ),
]
# The columns that --inference changes.
INFERRED = "*_low *_high *.statistic *.pvalue* *.df *.noninferior comparisons.se"


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    record.write_inputs(folder)
    return folder


def corrected(commit, call):
    then = copy.deepcopy(RELEASED[commit][call])
    for place, cells in CORRECTED.get(call, {}).items():
        table, column = place.split(".")
        for row, value in cells.items():
            then["tables"][table][column][int(row)] = value
    return then


@pytest.mark.parametrize(("commit", "call"), CALLS)
def test_a_released_call_gives_what_it_gave(commit, call, inputs, monkeypatch):
    """All of it with --inference small-sample; as it stands, all but intervals and tests."""
    monkeypatch.chdir(inputs)
    then, now = corrected(commit, call), record.result(call)
    assert now["code"] == then["code"]
    assert set(then["keys"]) <= set(now["keys"])
    assert {name: now["settings"][name] for name in then["settings"]} == then["settings"]
    changed = record.changes(then, now)
    assert [c for c in changed if not any(fnmatchcase(c, p) for p in INFERRED.split())] == []
    if record.as_released(call) != call:
        now = record.result(record.as_released(call))
    assert record.changes(then, now) == {}


def test_every_difference_has_a_reason_and_every_reason_a_difference():
    changed = [(call, column) for call, columns in CORRECTED.items() for column in columns]
    assert [c for c in changed if not any(item.covers(*c) for item in CORRECTIONS)] == []
    assert [item.reason for item in CORRECTIONS if not any(item.covers(*c) for c in changed)] == []


@pytest.mark.parametrize("commit", RELEASED)
def test_every_released_flag_is_there(commit):
    then, now = RELEASED[commit]["flags"], record.flags()
    assert [(c, name) for c, names in then.items() for name in names if name not in now[c]] == []


@pytest.mark.parametrize("commit", RELEASED)
@pytest.mark.parametrize("name", record.FUNCTIONS)
def test_every_released_keyword_is_taken(name, commit):
    function = getattr(rocstrata, name)
    keywords = dict.fromkeys(RELEASED[commit]["keywords"][name])
    arguments = (11, 10) if name == "proportion_summary" else ("absent.csv",)
    # Options are checked before the input is, and None stands for the default.
    with pytest.raises(rocstrata.InputError, match=r"There is no file|impossible"):
        function(*arguments, **keywords)
    with pytest.raises(rocstrata.InputError, match="There is no option 'colour'"):
        function(*arguments, colour=None)
