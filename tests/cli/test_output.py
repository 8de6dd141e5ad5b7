"""No output costs a user's data, and no cell runs as a formula."""

import csv
import errno
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

from rocstrata import InputError, compare, load_example
from rocstrata.examples import example_file
from rocstrata.report.output import write_files

COMMAND = [sys.executable, "-m", "rocstrata"]
STRATA = str(example_file("strata"))
FOLDER = ["ci", 18, 20, "--out", "out/"]
posix = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs Linux")


def test_standard_input_is_an_input(write):
    path = write(text := example_file("strata").read_text("utf-8"))
    with path.open() as source:
        result = subprocess.run([*COMMAND, "compare", "-", "--out", path], stdin=source)
    assert (result.returncode, path.read_text()) == (2, text)


def test_an_example_replaces_nothing(run, write):
    path = write("mine")
    assert (run("example", "--out", path).code, path.read_text()) == (2, "mine")


def test_a_folder_keeps_what_is_not_ours_and_loses_what_is_stale(run, tmp_path):
    assert run(*FOLDER, "--versus", 10, 20).code == 0
    before = set(os.listdir("out"))
    (tmp_path / "out" / "thesis.csv").write_text("mine")
    assert run(*FOLDER).code == 0
    assert before - set(os.listdir("out")) == {"proportion_comparisons.csv"}
    assert "thesis.csv" in os.listdir("out")
    (edited := tmp_path / "out" / "report.md").write_text("mine")
    assert (run(*FOLDER).code, edited.read_text()) == (2, "mine")


@pytest.mark.parametrize("targets", [[""], ["a.md", "./a.md"], ["out/", "out/report.md"]])
def test_empty_and_shared_paths_are_refused(targets, run, tmp_path):
    (tmp_path / "out").mkdir()
    assert run("ci", 18, 20, *(word for t in targets for word in ("--out", t))).code == 2
    assert [path.name for path in tmp_path.rglob("*")] == ["out"]


@posix
def test_a_replaced_file_keeps_its_mode_and_its_link(run, write, tmp_path):
    (real := write("old", "real.md")).chmod(0o600)
    (link := tmp_path / "link.md").symlink_to(real)
    run("ci", 18, 20, "--out", link)
    assert (link.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o600)
    assert "Wilson" in real.read_text()


@posix
@pytest.mark.parametrize("redirect", [">/dev/full", ">&-"])
def test_a_full_disk_or_closed_stream_is_no_alarm(redirect):
    line = ["sh", "-c", f'"$@" {redirect}', "sh", *COMMAND, "ci", "18", "20"]
    result = subprocess.run(line, capture_output=True, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)


def test_it_runs_without_docstrings():
    line = [sys.executable, "-OO", "-m", "rocstrata", "compare", STRATA]
    assert "A_z" in subprocess.run(line, capture_output=True, text=True).stdout


def test_a_table_alone_still_warns(run):
    result = run("compare", STRATA, "--lower-is-positive", "--table", "estimates", "--out", "t.csv")
    assert "below 0.5" in result.err


def test_a_formula_is_text_in_csv_and_as_typed_in_json(run, write):
    names = ["=1+1", "+a", "-b", "@c"]
    table = load_example()[["truth", "o"]].assign(site=[names[i % 4] for i in range(569)])
    command = ["compare", write(table.to_csv(index=False)), "--by", "site", "--format"]
    rows = list(csv.DictReader(run(*command, "csv", "--table", "comparisons").out.splitlines()))
    assert not any(row["group_x"][0] in "=+-@" for row in rows)
    assert min(float(row["ci_low"]) for row in rows) < 0
    estimates = json.loads(run(*command, "json").out)["tables"]["estimates"]
    assert {row["group"] for row in estimates} == {*names, "all"}


def test_the_first_screen_says_which_models_differ(run):
    lines = run("compare", example_file("models")).out.splitlines()
    assert (len(lines) <= 70, max(map(len, lines)) <= 100) == (True, True)
    assert "svm had the highest A_z (0.973" in " ".join(lines[:25])


def test_every_citation_has_its_entry(run, tmp_path):
    run("compare", STRATA, "--out", "refs.bib", "--out", "report.md")
    entries = (tmp_path / "refs.bib").read_text("utf-8")
    assert "10.1118/1.2432409" in entries
    listed = (tmp_path / "report.md").read_text("utf-8")
    assert entries.count("doi = ") == listed.count("doi:") > 1


@posix
def test_ctrl_c_leaves_no_file_and_no_process(tmp_path):
    line = [*COMMAND, "compare", STRATA, "--bootstrap", "100000", "--workers", "2", "--out", "a.md"]
    process = subprocess.Popen(line, cwd=tmp_path, stderr=subprocess.PIPE, start_new_session=True)
    time.sleep(4)
    os.killpg(process.pid, signal.SIGINT)
    # The pipe closes only once every process that holds it has ended.
    _, errors = process.communicate(timeout=30)
    assert (process.returncode, errors, os.listdir(tmp_path)) == (130, b"", [])


def state(folder):
    return {
        path: path.is_file() and (path.read_bytes(), path.stat().st_mode, path.stat().st_mtime_ns)
        for path in folder.rglob("*")
    }


def lock(patch, name, error=None):
    replace = os.replace

    def unless_locked(source, target):
        if name in (Path(source).name, Path(target).name):
            raise error or PermissionError(errno.EACCES, "Permission denied")
        replace(source, target)

    patch.setattr(os, "replace", unless_locked)


@pytest.mark.parametrize("name", ["report.docx", "tables.xlsx", ".rocstrata.json"])
def test_a_locked_file_mixes_no_runs(name, run, tmp_path, monkeypatch):
    run(*FOLDER, "--versus", 10, 20)
    before = state(tmp_path)
    with monkeypatch.context() as patch:
        lock(patch, name)
        result = run(*FOLDER, "--out", "new/deep/")
    assert (result.code, result.err.count("\n"), state(tmp_path)) == (2, 1, before)
    assert f"{name}: Permission denied. Close it" in result.err
    assert run(*FOLDER).code == 0


@pytest.mark.parametrize(
    ("error", "raised"), [(None, InputError), (KeyboardInterrupt, KeyboardInterrupt)]
)
def test_all_that_was_done_is_taken_back(error, raised, write, tmp_path, monkeypatch):
    contents = {write("old", "a"): b"new", write("stale", "b"): None, tmp_path / "c/d/e": b"new"}
    contents[write("locked", "f")] = b"new"
    before = state(tmp_path)
    lock(monkeypatch, "f", error)
    with pytest.raises(raised):
        write_files(contents, [])
    assert state(tmp_path) == before


def test_a_file_that_cannot_be_put_back_is_kept_and_named(write, tmp_path, monkeypatch):
    replace = os.replace

    def once(source, target):
        replace(source, target)
        lock(monkeypatch, "a")
        lock(monkeypatch, "b")

    monkeypatch.setattr(os, "replace", once)
    with pytest.raises(InputError, match="The earlier") as caught:
        write_files({write("old", "a"): b"new", tmp_path / "b": b"new"}, [])
    (kept,) = tmp_path.glob(".rocstrata-*")
    assert (kept.read_text(), kept.name in str(caught.value)) == ("old", True)


def test_a_full_disk_leaves_no_folder(run, tmp_path, monkeypatch):
    write_bytes = Path.write_bytes

    def until_full(path, content):
        write_bytes(path, content[:10])
        if len(os.listdir(path.parent)) > 2:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", until_full)
    result = run("ci", 18, 20, "--out", "new/deep/")
    assert (result.code, result.err.count("\n"), state(tmp_path)) == (2, 1, {})
    assert "Free some space" in result.err


def test_an_unusable_temporary_folder_stops_only_what_needs_it(tmp_path, monkeypatch):
    report = compare(load_example()[["truth", "o"]], model="empirical")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
    for target in ("a.xlsx", "out"):
        with pytest.raises(InputError, match="TMPDIR"):
            report.save(tmp_path / target)
    report.save(tmp_path / "a.docx")
    assert os.listdir(tmp_path) == ["a.docx"]


@posix
@pytest.mark.parametrize("target", ["--out=a.xlsx", "--format=xlsx"])
def test_a_temporary_folder_that_fills_up_gives_one_line(target, tmp_path):
    limited = ["sh", "-c", 'ulimit -f 1; exec "$@"', "sh", *COMMAND]  # no file may pass 512 bytes
    result = subprocess.run(
        [*limited, "compare", STRATA, target],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stderr.count("\n"), state(tmp_path)) == (2, 1, {})
    assert "TMPDIR" in result.stderr
