"""Commit f34259b is released: each call gives what it gave, but for the corrections listed here."""

import json
from fnmatch import fnmatchcase
from typing import NamedTuple

import pytest

import rocstrata
from tests.released import record

RELEASED = json.loads(record.RELEASED.read_text("utf-8"))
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


CORRECTIONS = []


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    record.write_inputs(folder)
    return folder


@pytest.mark.parametrize("call", record.CALLS)
def test_a_released_call_gives_what_it_gave(call, inputs, monkeypatch):
    monkeypatch.chdir(inputs)
    then, now = RELEASED[call], record.result(call)
    assert now["code"] == then["code"]
    assert set(then["keys"]) <= set(now["keys"])
    assert {name: now["settings"][name] for name in then["settings"]} == then["settings"]
    for place, cells in CORRECTED.get(call, {}).items():
        table, column = place.split(".")
        for row, value in cells.items():
            then["tables"][table][column][int(row)] = value
    assert record.changes(then, now) == {}


def test_every_difference_has_a_reason_and_every_reason_a_difference():
    changed = [(call, column) for call, columns in CORRECTED.items() for column in columns]
    assert [c for c in changed if not any(item.covers(*c) for item in CORRECTIONS)] == []
    assert [item.reason for item in CORRECTIONS if not any(item.covers(*c) for c in changed)] == []


def test_every_released_flag_is_there():
    now = record.flags()
    assert {c: set(names) - set(now[c]) for c, names in RELEASED["flags"].items()} == {
        command: set() for command in RELEASED["flags"]
    }


@pytest.mark.parametrize("name", record.FUNCTIONS)
def test_every_released_keyword_is_taken(name):
    function, keywords = getattr(rocstrata, name), dict.fromkeys(RELEASED["keywords"][name])
    arguments = (11, 10) if name == "proportion_summary" else ("absent.csv",)
    # Options are checked before the input is, and None stands for the default.
    with pytest.raises(rocstrata.InputError, match=r"There is no file|impossible"):
        function(*arguments, **keywords)
    with pytest.raises(rocstrata.InputError, match="There is no option 'colour'"):
        function(*arguments, colour=None)
