"""The command lines whose results are pinned, and how a result is stored.

Each `COMMIT.json` holds what that commit gave, and never changes. `python -m tests.released.record`
stores the cells that differ from them today; with a commit's name, and that commit installed, it
pins a release.
"""

import contextlib
import inspect
import io
import json
import math
import os
import shlex
import sys
import tempfile
from pathlib import Path
from unittest import mock

import pandas as pd

import rocstrata
from rocstrata.cli import main
from rocstrata.cli.commands import app
from rocstrata.examples import CREDITS, example_file

CORRECTED = Path(__file__).with_name("corrected.json")

_FIRST = [
    "compare strata.csv",
    "compare strata.csv --bins 0.9,0.95 --threshold 0.5 --at-fpf 0.1 --filter",
    "compare strata.csv --bins 3 --model empirical --adjust fdr_bh --confidence-level 0.9",
    "compare strata.csv --bins 0.9 --model proper --min-cases 12",
    "compare strata.csv --bins 0.9,0.95 --scale auc --reference 0.95-1.00",
    "compare strata.csv --reliability none --lower-is-positive --threshold 0.5",
    "compare old_strata.csv --bins 0.9,0.95",
    "compare old_strata.csv --bins 0.9,0.95 --model empirical --scale auc",
    "compare models.csv --bins 0.95",
    "compare models.csv --reliability none --threshold 0.5 --at-fpf 0.1",
    "compare models.csv --reliability none --model empirical --scale auc --adjust bonferroni",
    "compare models.csv --reliability none --model empirical --bootstrap 50 --seed 3",
    "compare models.csv --reliability none --reference o_svm --margin 0.03",
    "compare models.csv --score o_svm --score o_grnn --reliability none --alternative greater",
    "compare predictions.csv --by fold --positive malignant --threshold 0.5",
    "compare readers.csv --where reader=1 --scale auc",
    "compare readers.csv",
    "compare soft.csv --resamples 0",
    "compare clustered.csv --reliability none --threshold 0.5",
    "compare clustered.csv --reliability none --model empirical --scale auc",
    "compare partial.csv --reliability none --threshold 0.5",
    "compare partial.csv --reliability none --model empirical --scale auc",
    "fit strata.csv",
    "fit strata.csv --model empirical --partial-fpf 0.1 --at-fpf 0.1 --at-tpf 0.9 --threshold 0.5",
    "fit strata.csv --model proper",
    "ci 18 20",
    "ci 0 77 --method clopper_pearson --confidence-level 0.99",
    "ci 56 70 --versus 48 80",
    "ci 24 30 --versus 20 30 --both 20",
    "soft soft.csv --resamples 200",
    "soft halves.csv --by half --resamples 200 --harden max --operator mae",
    "readers readers.csv",
    "readers readers.csv --model empirical --covariance jackknife",
    "readers readers.csv --model proper --fixed readers",
    "readers readers.csv --model empirical --fixed cases --margin 0.05",
    "readers readers.csv --standalone 1",
    "study features.csv --classifier grnn --sigma 0.2 --radius 0.55 --bins 0.9",
    "study spectra.csv --repeats 2 --folds 4 --resamples 0",
    "monitor monitor.csv",
    "monitor monitor.csv --baseline 2026-03 --where month=2026-03 --where month=2026-04",
    "size --sensitivity 0.9 --width 0.1 --prevalence 0.2",
    "size --proportions 0.9,0.8 --discordant 0.16",
    "size --auc 0.85 --null 0.75",
    "size --auc 0.85,0.8 --correlation 0.6 --paired-share 0.5 --cases 400",
    "size readers.csv --difference 0.08",
    "size readers.csv --where reader=1",
    "reliability few.csv --radius 0.9",
    "reliability few.csv --neighbors 5 --criterion mae",
    "example strata",
    "compare absent.csv",
    "compare strata.csv --by nothing",
    "compare readers.csv --bins 3",
    "ci 11 10",
]
_TEST = "diagnosis.csv --where split=test"
_SECOND = [
    f"compare {_TEST}",
    f"compare {_TEST} --scale auc --by site",
    f"compare {_TEST} --measure partial_auc@0.2 --measure sensitivity@0.9 --model empirical",
    f"compare {_TEST} --measure specificity@0.9 --measure average_precision --measure brier",
    f"compare {_TEST} --measure calibration_intercept --measure calibration_slope",
    f"compare {_TEST} --measure net_benefit --measure balanced_accuracy --threshold 0.2",
    f"compare {_TEST} --measure lr_positive --measure ppv --threshold 0.3 --prevalence 0.05",
    f"compare {_TEST} --model empirical --by site --by age:50,65 --reference clinical",
    f"compare {_TEST} --along age --adjust-for site",
    f"compare {_TEST} --model contaminated --margin 0.05 --reference clinical",
    f"compare {_TEST} --model empirical --permutations 100 --bootstrap 50",
    "compare diagnosis.csv --threshold youden --choose-on split=val",
    "compare sampled.csv --threshold sensitivity=0.9 --model empirical --weight none",
    "compare sampled.csv --weight weight --threshold 0.3",
    "compare findings.csv --model empirical",
    "compare findings.csv --where seed=1 --measure average_precision",
    "compare classes.csv --model empirical --measure auc --measure hand_till",
    "compare counts.csv",
    "compare votes.csv --truth share --measure auc",
    "compare folds.csv --model empirical --fold fold",
    "compare imputed.csv --model empirical",
    "compare partial.csv --reliability none --model empirical --pairing joint",
    "compare partial.csv --reliability none --pairing separate",
    "compare clustered.csv --reliability none --model empirical",
    "compare strata.csv --bins 0.9,0.95 --reliability-from elsewhere --along r",
    "compare old_strata.csv --uncertainty r --model empirical",
    "readers readers.csv --model empirical --threshold 3",
    "readers readers.csv --model empirical --scale auc --measure partial_auc@0.2",
    "readers readers.csv --measure lr_positive --threshold 3",
    "readers grouped.csv --model empirical --by density --by experience",
    "readers split_plot.csv --model empirical --covariance jackknife",
    "readers nested.csv --model empirical",
    "soft halves.csv --by half --resamples 100 --operator rmse",
    "reliability few.csv --neighbors 5 --metric cosine",
    "compare findings.csv --along seed",
]
# By released commit.
CALLS = {"f34259b": _FIRST, "9ed1f15": _SECOND}
# Each function that took `**options`, with the command whose flags it took as keywords.
FUNCTIONS = {
    "compare": "compare",
    "fit_curves": "fit",
    "proportion_summary": "ci",
    "soft_summary": "soft",
    "add_reliability": "reliability",
    "study": "study",
    "monitor": "monitor",
    "reader_study": "readers",
    "sample_size": "size",
}
_ROWS_OF_A_LONG_TABLE = 80


def write_inputs(folder):
    """The shipped examples, and a few tables that are cut from them."""
    for name in CREDITS:
        (folder / f"{name}.csv").write_text(example_file(name).read_text("utf-8"), "utf-8")
    strata, models, soft, predictions = (
        pd.read_csv(folder / f"{name}.csv") for name in ("strata", "models", "soft", "predictions")
    )
    place = models.index
    derived = {
        "old_strata": strata[["case", "truth", "o", "r"]],
        "clustered": models.assign(patient=place // 3),
        "partial": models.assign(
            o_svm=models["o_svm"].mask(place % 4 == 0), o_grnn=models["o_grnn"].mask(place % 4 == 1)
        ),
        "halves": soft.assign(half=soft["patient"] % 2),
        "few": predictions.iloc[::10],
    }
    for name, table in (derived | _patient_tables(folder) | _reader_tables(folder)).items():
        table.to_csv(folder / f"{name}.csv", index=False)


def _patient_tables(folder):
    patients = pd.read_csv(folder / "diagnosis.csv")[["truth", "clinical", "image"]]
    few, place = patients.iloc[:240], patients.index[:240]
    ratings = patients.assign(rating=(patients["image"] * 5).astype(int))
    third = few["truth"].mask(place % 3 == 0, 2)
    return {
        "sampled": few.assign(weight=1 + place % 3),
        "counts": ratings.groupby(["truth", "rating"]).size().reset_index(name="count"),
        "votes": few.assign(share=(3 * few["truth"] + place % 3) / 5).drop(columns="truth"),
        "folds": few.assign(fold=place % 3),
        "imputed": pd.concat(
            few.assign(
                case=place,
                imputation=number,
                image=few["image"].mask(place % 9 == number, few["clinical"]),
            )
            for number in (1, 2, 3)
        ),
        "classes": pd.DataFrame(
            {
                "truth": third.map({0: "cat", 1: "dog", 2: "fox"}),
                "prob_cat": (1 - few["image"]) * (1 - few["clinical"]),
                "prob_dog": few["image"],
                "prob_fox": (1 - few["image"]) * few["clinical"],
            }
        ),
    }


def _reader_tables(folder):
    readings = pd.read_csv(folder / "readers.csv")
    case, reader = readings["case"], readings["reader"]
    return {
        "grouped": readings.assign(density=case % 2, experience=reader % 2),
        "split_plot": readings[reader % 2 == case % 2],
        "nested": readings[(reader > 2) == (readings["modality"] == "aided")],
    }


def result(call):
    """The exit code and the output of a call, run in the folder of `write_inputs`."""
    words = shlex.split(call)
    writes_csv = words[0] in ("reliability", "example")
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8") for _ in range(2))
    with (
        mock.patch.object(
            sys, "argv", ["rocstrata", *words, *["--format=json"] * (not writes_csv)]
        ),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
    ):
        try:
            main()
        except SystemExit as stop:
            code = stop.code or 0
    out.seek(0)
    if code == 2:
        return {"code": code, "keys": [], "settings": {}, "tables": {}}
    if writes_csv:
        rows = json.loads(pd.read_csv(out).to_json(orient="records"))
        content = {"settings": {}, "tables": {"output": rows[:_ROWS_OF_A_LONG_TABLE]}}
    else:
        content = json.load(out)
    return {
        "code": code,
        "keys": list(content),
        "settings": {k: v for k, v in content["settings"].items() if k != "inputs"},
        "tables": {
            name: {column: [_short(row[column]) for row in rows] for column in [*rows, {}][0]}
            for name, rows in content["tables"].items()
        },
    }


def as_released(call):
    """The call, with the option that restores the intervals and tests of the releases."""
    chooses = call.split()[0] in ("compare", "fit", "readers", "study", "soft", "ci", "monitor")
    return f"{call} --inference small-sample" if chooses and "--scale" not in call else call


def _short(value):
    return float(f"{value:.9g}") if isinstance(value, float) else value


def same(then, now):
    if isinstance(then, float) and isinstance(now, int | float):
        return math.isclose(then, now, rel_tol=2e-5, abs_tol=1e-9)
    return then == now


def changes(then, now):
    """The released cells that differ now, by table, column and row."""
    found = {}
    for name, table in then["tables"].items():
        for column, values in table.items():
            pairs = enumerate(zip(values, now["tables"][name][column], strict=True))
            if cells := {str(i): new for i, (old, new) in pairs if not same(old, new)}:
                found[f"{name}.{column}"] = cells
    return found


def flags():
    commands = (registered.callback for registered in app.registered_commands)
    return {c.__name__: list(inspect.signature(c).parameters) for c in commands}


def _write(path, content):
    lines = [f"{json.dumps(k)}: {json.dumps(v, ensure_ascii=False)}" for k, v in content.items()]
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def keywords():
    return {
        name: [
            p.name
            for p in inspect.signature(getattr(rocstrata, name)).parameters.values()
            if p.kind == p.KEYWORD_ONLY
        ]
        for name in FUNCTIONS
    }


def released(commit):
    return json.loads(CORRECTED.with_name(f"{commit}.json").read_text("utf-8"))


def _pin(commit):
    results = {call: result(call) for call in CALLS[commit]}
    names = {"flags": flags(), "keywords": keywords()}
    _write(CORRECTED.with_name(f"{commit}.json"), names | results)


def _store_corrections():
    found = {
        call: changes(pinned[call], result(as_released(call)))
        for commit, calls in CALLS.items()
        for pinned in [released(commit)]
        for call in calls
    }
    _write(CORRECTED, {call: cells for call, cells in found.items() if cells})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write_inputs(Path(folder))
        os.chdir(folder)
        if len(sys.argv) > 1:
            _pin(sys.argv[1])
        else:
            _store_corrections()
