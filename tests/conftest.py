import gc
import io
import os
import sys
from typing import NamedTuple

# Before NumPy loads: on arrays this small, threads only wait for one another.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import numpy as np
import pytest
from hypothesis import settings

from rocstrata.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_collection_finish():
    """The garbage collector need not search the imported libraries again and again."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture
def rng():
    return np.random.default_rng(20070101)


@pytest.fixture
def pair(rng):
    """The truth and two correlated scores of 160 cases; the first score is the better one."""
    truth, common = np.tile([0, 1], 80), rng.normal(size=160)
    return truth, *(common + rng.normal(size=160) + shift * truth for shift in (2.2, 1.2))


@pytest.fixture
def write(tmp_path):
    def to_file(content, name="results.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return to_file


class Run(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Run the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments, stdin=""):
        monkeypatch.setattr(sys, "argv", ["rocstrata", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        with pytest.raises(SystemExit) as stop:
            main()
        return Run(stop.value.code or 0, *capsys.readouterr())

    return command


@pytest.fixture
def blank_figures(monkeypatch):
    """Figures are still drawn. Laying them out is slow, and the tests of the formats do that."""
    from matplotlib.image import imsave

    blank = io.BytesIO()
    imsave(blank, [[0]], format="png")
    monkeypatch.setattr("rocstrata.report.figures.encode", lambda figure, format: blank.getvalue())
