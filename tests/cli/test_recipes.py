"""The analysis file: init, run, --check, and labels."""

import json
import re
import tomllib
from pathlib import Path

import pandas as pd
import pytest
from matplotlib.figure import Figure

import rocstrata
from rocstrata import InputError, compare, load_example
from rocstrata.examples import ANALYSES, CREDITS, example_file

HEAD = 'version = 1\n[data]\nfiles = ["sites.csv"]\n[[analysis]]\nname = "main"\n'


@pytest.fixture
def example(run):
    def write(name):
        assert run("example", name, "--out", name if "." in name else f"{name}.csv").code == 0
        return f"{name}.csv"

    return write


@pytest.fixture(autouse=True)
def no_pictures(monkeypatch):
    """Drawing is slow, and the tests of the formats do it."""
    blank = Figure()
    monkeypatch.setattr("rocstrata.report.figures.draw", lambda *given, **more: blank)
    monkeypatch.setattr("rocstrata.report.figures.encode", lambda *given, **more: b"")


def numbers(content):
    return {name: rows for name, rows in content["tables"].items() if name != "columns"}


@pytest.mark.parametrize("name", CREDITS)
def test_init_and_run_give_what_compare_gives(name, example, run):
    file = example(name)
    direct = run("compare", file, "--format", "json")
    assert run("init", file).code == 0
    text = Path("analysis.toml").read_text("utf-8")
    assert all(column in text for column in load_example(name))
    again = run("run", "analysis.toml", "--format", "json")
    assert again.code == direct.code
    if direct.code:
        assert "CHECK" in text
    else:
        found = json.loads(again.out)["analyses"]["primary"]
        assert numbers(found) == numbers(json.loads(direct.out))
        assert found["warnings"] == json.loads(direct.out)["warnings"]


def test_init_names_the_roles_and_never_replaces_a_file(example, run):
    run("init", example("sites"))
    data = tomllib.loads(Path("analysis.toml").read_text("utf-8"))["data"]
    assert (data["truth"], data["score"]) == ("truth", ["current", "new"])
    assert run("init", "sites.csv").code == 2


@pytest.mark.parametrize("name", ANALYSES)
def test_a_shipped_file_gives_a_short_manuscript(name):
    assert len(example_file(name).read_text("utf-8").splitlines()) <= 40
    document = rocstrata.run_analysis(str(example_file(name)))
    paper = document.render("markdown").partition("## Notes for the authors")[0]
    main, _, supplement = paper.partition("## Supplement")
    assert 0 < main.count("**Table ") <= 5
    assert 0 < main.count("**Figure ") <= 4
    assert supplement.count("**Table ") <= 8
    methods = main.partition("## Statistical analysis")[2].partition("## Results")[0]
    assert 50 < len(methods.split()) <= 250
    sentences = re.split(r"(?<=\.)\s+(?=[A-Z])", methods.strip())
    assert len(set(sentences)) == len(sentences)
    assert not re.search(r"--[a-z]|\.csv|[a-z]_[a-z]|Pass |Warning", paper)
    assert not document.warnings


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD + "treshold = 0.3", r"'main'.*'treshold'.*'threshold'"),
        (HEAD + 'bootstrap = "many"', r"'main'.*bootstrap takes a whole number"),
        (HEAD + 'truth = ["a", "b"]', r"'main'.*'truth' takes one value"),
        (HEAD + 'supplement = "yes"', r"'main'.*'supplement' takes true or false"),
        (HEAD + 'command = "reader"', r"'main'.*'reader'.*'readers'"),
        (HEAD + '[[analysis]]\nname = "b"\nby = "hospitl"', r"'b'.*hospitl.*'hospital'"),
        (HEAD + '[[analysis]]\nname = "main"', r"'main'.*earlier"),
        (HEAD.replace("= 1", "= 2") + "novel = 1", r"version is 2.*Upgrade"),
        (HEAD.replace("files", "file"), r"\[data\].*'file'.*'files'"),
        (HEAD + "threshold = ", "no TOML file"),
    ],
)
def test_a_slip_is_refused_before_any_work(text, message, example, monkeypatch):
    example("sites")
    monkeypatch.delattr("rocstrata.api.steps.analyze")
    Path("analysis.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        rocstrata.run_analysis("analysis.toml")


def test_check_says_which_inputs_and_numbers_differ(example, run):
    table = pd.read_csv(example("sites"))
    Path("analysis.toml").write_text(HEAD + 'model = "empirical"\nbootstrap = 20')
    assert run("run", "--out", "results.json").code == 0
    assert run("run", "--format", "json").out == Path("results.json").read_text("utf-8")
    assert run("run", "--check", "results.json").code == 0
    table.loc[:5, "new"] = 0.99
    table.to_csv("sites.csv", index=False)
    changed = run("run", "--check", "results.json")
    assert changed.code == 1
    assert "main: the input sites.csv has changed" in changed.out
    assert "(auc, new): estimate was" in changed.out
    assert "(auc, current): estimate" not in changed.out


@pytest.mark.parametrize(
    "arguments",
    [
        "compare sites --sites hospital --margin auc=0.02 --reference new --label new=N",
        "readers readers --threshold 3 --inference classical",
        "soft soft --resamples 20",
        "size --auc 0.8,0.85",
        "ci 81 263 --versus 70 270",
    ],
)
def test_a_folder_holds_the_file_that_reproduces_it(arguments, example, run, monkeypatch):
    monkeypatch.setattr("rocstrata.report.word.render", lambda *given, **more: b"")
    command, first, *rest = arguments.split()
    assert (
        run(command, example(first) if first in CREDITS else first, *rest, "--out", "out/").code
        == 0
    )
    checked = run("run", "--check", "out/report.json")
    assert checked.code == 0, checked.out + checked.err


def test_labels_are_printed_and_data_tables_keep_the_files_names():
    table, options = load_example("sites"), {"model": "empirical", "reference": "current"}
    options |= {"by": "sex", "threshold": {"current": 0.3, "new": 0.4}}
    labels = {"current": "<Standard>", "sex": "Gender", "female": "Women", "nothing": "X"}
    plain, report = compare(table, **options), compare(table, label=labels, **options)
    for name in ("estimates", "comparisons", "summary", "disparities"):
        pd.testing.assert_frame_equal(report.tables[name], plain.tables[name], check_dtype=False)
    printed = "".join(
        report.render("markdown", table=name).partition("## Notes")[0]
        for name in ("summary", "operating_points")
    )
    printed += " ".join(report.findings)
    assert all(word in printed for word in ("<Standard>", "Gender", "Women"))
    assert not any(word in printed for word in ("current", "female"))
    assert report.settings["reference"] == "current"
    assert any("'nothing' was not used" in note for note in report.notes)
    with pytest.raises(InputError, match="another name already"):
        compare(table, label={"current": "new"})
