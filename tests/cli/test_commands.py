import json
import re
import subprocess
import sys
from collections import defaultdict

import pytest
from typer.main import get_command

import rocstrata
from rocstrata.cli.commands import app
from rocstrata.examples import example_file
from tests.manual import ROOT


def strict(text):
    return json.loads(text, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))


@pytest.mark.parametrize(
    ("command", "example", "function"),
    [
        ("compare", "strata", rocstrata.compare),
        ("fit", "strata", rocstrata.fit_curves),
        ("soft", "soft", rocstrata.soft_summary),
        ("readers", "readers", rocstrata.reader_study),
        ("size", "readers", rocstrata.sample_size),
        ("monitor", "monitor", rocstrata.monitor),
    ],
)
def test_each_command_is_its_function(command, example, function, run):
    result = run(command, example_file(example), "--format", "json")
    assert result.code == (command == "monitor")
    assert strict(result.out) == strict(function(example_file(example)).render("json"))


def test_the_example_runs_through_a_pipe(run):
    result = run(
        "compare", "-", "--bins", "0.8,0.9", "--table", "estimates", stdin=run("example").out
    )
    assert "0.90-1.00" in result.out
    assert "Differences" not in result.out


def test_ci(run):
    assert "0.900 (0.699, 0.972)" in run("ci", 18, 20).out
    assert "0.200 (0.052, 0.334)" in run("ci", 56, 70, "--versus", 48, 80).out
    assert "0.034" in run("ci", 2, 21, "--versus", 8, 21, "--both", 1).out


def test_a_steady_population_exits_0(run):
    assert (
        run(
            "monitor",
            example_file("monitor"),
            "--where",
            "month=2026-02",
            "--where",
            "month=2026-03",
        ).code
        == 0
    )


def test_reliability_keeps_every_cell_as_typed(run, write):
    result = run(
        "reliability",
        write("id,site,x,truth,o\n007,NA,1.50,0,0\n7,1.10,2,,1e-1\n8,,3,1,0.5\n"),
        "--radius",
        2,
    )
    assert result.out.splitlines() == [
        "id,site,x,truth,o,r,n_neighbors,r_from",
        "007,NA,1.50,0,0,0.75,1,same-cases",
        "7,1.10,2,,1e-1,0.875,2,same-cases",
        "8,,3,1,0.5,1.0,1,same-cases",
    ]


def test_study_saves_its_cases(run, tmp_path):
    result = run(
        "study",
        example_file("features"),
        "--classifier",
        "grnn",
        "--save-cases",
        "cases.csv",
        "--out",
        "a.md",
        "--out",
        "a.tex",
    )
    assert (result.code, "Training" in result.err) == (0, False)  # bars are for terminals
    written = sorted(path.name for path in tmp_path.iterdir() if "_fig" not in path.name)
    assert written == ["a.md", "a.tex", "cases.csv"]


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("results.csv", "is an input"),
        ("table.doc", "Cannot tell a format"),
        ("nowhere/table.md", "no folder"),
    ],
)
def test_bad_targets_are_refused_before_the_analysis(target, message, run, write):
    path = write("not a table")
    result = run("compare", path, "--out", target)
    assert (result.code, message in result.err, path.read_text()) == (2, True, "not a table")


@pytest.mark.parametrize(
    ("arguments", "present", "absent"),
    [
        (["--help"], "typer", {"numpy", "pandas"}),
        (
            ["compare", str(example_file("strata"))],
            "pandas",
            {"matplotlib", "scipy.stats", "scipy.optimize", "sklearn", "docx"},
        ),
    ],
)
def test_start_up_imports_only_what_it_needs(arguments, present, absent):
    command = [sys.executable, "-X", "importtime", "-m", "rocstrata", *arguments]
    log = subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert present in imported
    assert not imported & absent


@pytest.mark.parametrize("option", ["--model", "--format"])
def test_an_unknown_choice_lists_the_known_ones(option, run):
    result = run("compare", example_file("strata"), option, "best")
    assert (result.code, f"{option} cannot be 'best'. Choose from" in result.err) == (2, True)


def test_version(run):
    assert run("--version").out == f"rocstrata {rocstrata.__version__}\n"


def test_scale_is_no_option(run):
    result = run("compare", "x.csv", "--scale", "probit")
    assert result.code == 2
    assert "No such option: --scale" in result.err


def test_the_manual_has_one_row_for_each_option_with_the_commands_that_take_it():
    taken = defaultdict(list)
    for name, command in get_command(app).commands.items():
        for parameter in command.params:
            if parameter.opts[0].startswith("--"):
                taken[parameter.opts[0]].append(name)

    page = (ROOT / "docs" / "commands.md").read_text("utf-8")
    rows = re.findall(r"(?m)^\| `(--[a-z-]+).*?` \| (.*) \| (.*) \|$", page)

    assert sorted(option for option, _, _ in rows) == sorted(taken)
    assert {option: commands.split(", ") for option, _, commands in rows} == taken
    meanings = {option: meaning for option, meaning, _ in rows}
    assert meanings["--resamples"].endswith("Default: 2000. **added-value:** Default: 200.")


def test_the_short_help_has_what_most_runs_need_and_the_long_one_all(run):
    short, whole = run("compare", "-h").out, run("compare", "--help").out
    assert ["--truth" in text for text in (short, whole)] == [True, True]
    assert ["--pairing" in text for text in (short, whole)] == [False, True]
    assert "rocstrata compare --help" in short
