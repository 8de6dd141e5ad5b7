"""A file that a release wrote still opens, whole. samples/README.md says how each was made."""

import json
import shutil
import tomllib
from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import rocstrata
from rocstrata.examples import example_file

SAMPLES = Path(__file__).with_name("samples")
# For each command of 0.1.0, the example that it read and its other arguments.
JSON_SAMPLES = {
    "compare": "models.csv --score o_svm --score o_grnn --bins 0.95 --threshold 0.5 --at-fpf 0.1 "
    "--filter --model empirical --bootstrap 20",
    "fit": "strata.csv --partial-fpf 0.1 --at-fpf 0.1 --threshold 0.5",
    "soft": "soft.csv --harden max --resamples 50",
    "readers": "readers.csv",
    "study": "features.csv --classifier grnn --sigma 0.2 --radius 0.55 --bins 0.9",
    "monitor": "monitor.csv",
    "size": "readers.csv --difference 0.08",
    "ci": "24 30 --versus 20 30 --both 20",
}


@pytest.fixture
def release(tmp_path):
    """Copy a release's samples to the folder in which the command runs."""

    def copy(version):
        shutil.copytree(SAMPLES / version, tmp_path, dirs_exist_ok=True, copy_function=shutil.copy)
        return tmp_path

    return copy


def read_json(path):
    return json.loads(path.read_text("utf-8"))


def columns_of(report):
    return {(name, column) for name, rows in report["tables"].items() for column in rows[0]}


@pytest.mark.parametrize("command", JSON_SAMPLES)
def test_schema_1_keeps_its_keys_tables_and_columns(command, release, run):
    folder, arguments = release("0.1.0"), JSON_SAMPLES[command].split()
    source = folder / arguments[0]
    if source.suffix == ".csv" and not source.exists():
        run("example", source.stem, "--out", source)
    stored = read_json(folder / f"{command}.json")
    today = json.loads(run(command, *arguments, "--format", "json").out)
    assert today["schema"] == stored["schema"]
    assert stored.keys() - today.keys() == set()
    assert columns_of(stored) - columns_of(today) == set()


@pytest.mark.parametrize("command", JSON_SAMPLES)
def test_check_reads_every_table_of_schema_1(command, release, run, write):
    """Against another analysis everything differs, so each table is named with all its rows."""
    stored = release("0.1.0") / f"{command}.json"
    other = 'command = "ci"\nk = 1\nn = 9' if command != "ci" else 'files = ["strata.csv"]'
    result = run("run", write(f"version = 1\n[[analysis]]\n{other}", "a.toml"), "--check", stored)
    assert result.code == 1, result.err
    for name, rows in read_json(stored)["tables"].items():
        assert f"the table {name} had {len(rows)} row" in result.out


def test_check_reads_the_results_of_an_analysis_file(release, run):
    path = release("0.3.0") / "init.json"
    stored = read_json(path)
    stored["analyses"]["primary"]["tables"]["flow"][0]["n"] = 12345
    path.write_text(json.dumps(stored), "utf-8")
    result = run("run", "init.toml", "--check", path)
    assert result.code == 1, result.err
    assert "primary: flow, row 1: n was 12345, and is 900." in result.out
    assert "the input" not in result.out


def test_a_folder_without_a_list_is_left_as_it_is(release, run):
    folder = release("0.1.0") / "folder"
    before = {path: path.read_bytes() for path in folder.iterdir()}
    result = run("ci", 1, 9, "--out", folder)
    assert (result.code, "choose another folder" in result.err) == (2, True)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_later_run_replaces_all_of_a_folder_and_nothing_else(release, run):
    folder = release("0.2.0") / "folder"
    before = {path: path.read_bytes() for path in folder.iterdir()}
    (folder / "mine.csv").write_text("mine")
    result = run("size", "--auc", 0.85, "--null", 0.75, "--out", folder)
    assert result.code == 0, result.err
    assert [p.name for p in before if p.exists() and p.read_bytes() == before[p]] == []
    assert not (folder / "proportions.csv").exists()
    assert (folder / "mine.csv").read_text() == "mine"


def test_a_folders_list_still_protects_a_file_that_was_edited(release, run):
    edited = release("0.2.0") / "folder" / "methods.txt"
    edited.write_text("mine")
    result = run("ci", 1, 9, "--out", edited.parent)
    assert (result.code, edited.read_text()) == (2, "mine")
    assert "methods.txt" in result.err


@pytest.mark.parametrize("name", ["diagnosis.toml", "init.toml", "folder/analysis.toml"])
def test_every_key_of_an_analysis_file_of_version_1_takes_effect(name):
    path = SAMPLES / "0.3.0" / name
    stored = tomllib.loads(path.read_text("utf-8"))
    document = rocstrata.run_analysis(path)
    assert list(document.reports) == [analysis["name"] for analysis in stored["analysis"]]

    headings = [stored["title"], *stored.get("labels", {}).values()]
    # `scale` is the older name of `inference`, which the next test checks.
    no_options = {"files", "name", "title", "command", "tables", "figures", "supplement", "scale"}
    for analysis in stored["analysis"]:
        report = document.reports[analysis["name"]]
        keys = stored["data"] | analysis
        options = {key: keys[key] for key in keys.keys() - no_options}
        settings = json.loads(report.render("json"))["settings"]
        assert {key: settings[key] for key in options} == options
        assert set(analysis.get("figures", [])) <= set(report.figures)
        assert set(analysis.get("tables", [])) <= set(report.tables)
        headings.append(analysis.get("title", ""))
    text = document.render()
    assert [heading for heading in headings if heading not in text] == []


def test_a_folders_analysis_file_gives_its_stored_delong_test_again():
    """It names its model, its inference and its margin, so no default decides the result."""
    folder = SAMPLES / "0.3.0" / "folder"
    (stored,) = read_json(folder / "report.json")["tables"]["comparisons"]
    report = rocstrata.run_analysis(folder / "analysis.toml").reports["primary"]
    columns = ["difference", "se", "ci_low", "ci_high", "statistic"]
    today = report.tables["comparisons"].loc[0, columns].tolist()
    assert today == pytest.approx([stored[column] for column in columns])
    assert report.settings["inference"] == "classical"


@pytest.mark.parametrize(
    "path", sorted(SAMPLES.glob("*/*.csv")), ids=lambda path: f"{path.parent.name}/{path.name}"
)
def test_every_cell_of_a_stored_table_is_read(path):
    pd.testing.assert_frame_equal(rocstrata.read_table(path), pd.read_csv(path), check_dtype=False)


@pytest.mark.parametrize(
    ("name", "scores"),
    [
        ("0.1.0/strata.csv", ["o"]),
        ("0.1.0/models.csv", ["o_bpnn", "o_grnn", "o_svm"]),
        ("0.1.0/reliability.csv", ["o"]),
        ("0.3.0/strata.csv", ["o"]),
        ("0.3.0/reliability.csv", ["o"]),
    ],
)
def test_a_stored_table_gives_its_strata_without_naming_a_column(name, scores):
    table = pd.read_csv(SAMPLES / name)
    truth = table["truth"] if "truth" in table else table["diagnosis"] == "malignant"
    report = rocstrata.compare(SAMPLES / name, bins=[0.9], model="empirical")
    estimates = report.tables["estimates"].groupby("condition", sort=False)
    assert len(estimates) == len(scores)
    for score, (_, rows) in zip(scores, estimates, strict=True):
        r = table["r" + score.removeprefix("o")]
        strata = [r >= 0.9, r < 0.9, r.isna(), truth.notna()]
        assert rows["n"].tolist() == [stratum.sum() for stratum in strata]
        areas = [roc_auc_score(truth[stratum], table[score][stratum]) for stratum in strata]
        assert rows["estimate"].tolist() == pytest.approx(areas)


def settings_of(text, write):
    """The settings of each analysis of a file whose [data] begins with the strata's table."""
    path = write(f"version = 1\n[data]\nfiles = ['{SAMPLES}/0.3.0/strata.csv']\n{text}", "a.toml")
    return [report.settings for report in rocstrata.run_analysis(path).reports.values()]


FIT, CI = "[[analysis]]\ncommand = 'fit'\n", "[[analysis]]\ncommand = 'ci'\nk = 1\nn = 9\n"


@pytest.mark.parametrize(
    ("text", "inferences"),
    [
        ("scale = 'auc'", ["classical"]),
        (f"{FIT}scale = 'probit'\n{FIT}", ["small-sample", "auto"]),
        (f"scale = 'auc'\n{FIT}scale = 'probit'\n{FIT}", ["small-sample", "classical"]),
        (f"scale = 'auc'\n{FIT}inference = 'auto'", ["classical"]),
        (f"scale = 'auc'\n{FIT}{CI}", ["classical", "auto"]),  # ci never took a scale
    ],
)
def test_a_stored_scale_gives_the_inference_that_it_gave(text, inferences, write):
    settings = settings_of(text, write)
    assert [analysis["inference"] for analysis in settings] == inferences
    assert "scale" not in settings[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"scale = 'auc'\n{FIT}inference = 'small-sample'", "means inference 'classical'"),
        (f"{FIT}scale = 'logit'", "scale.*logit"),
        ("[[analysis]]\ncommand = 'study'\nby = ['site']", "no key 'by'"),
        ("[[analysis]]\ncommand = 'size'\nadjust = 'none'", "no key 'adjust'"),
    ],
)
def test_a_file_that_was_refused_is_still_refused(text, message, write):
    with pytest.raises(rocstrata.InputError, match=message):
        settings_of(text, write)


def test_stored_keys_that_did_nothing_are_dropped(write):
    size = "[[analysis]]\ncommand = 'size'\nauc = 0.8\nadjust = 'holm'\nscale = 'probit'\n"
    study = (
        f"[[analysis]]\ncommand = 'study'\nfiles = ['{example_file('features')}']\n"
        "classifier = 'grnn'\nsigma = 0.2\nmodel = 'empirical'\nscale = 'auc'\n"
        "score = []\nby = []\nreliability = []\npred = {}\nlower_is_positive = false\n"
    )
    planned, studied = settings_of(f"adjust = 'holm'\nby = []\n{size}{study}", write)
    assert (planned["auc"], studied["inference"]) == ([0.8], "classical")
