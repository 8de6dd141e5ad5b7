"""Results as training code leaves them: paths with roles, numbered files, tensors and arrays."""

import hashlib
import inspect
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import rocstrata
from rocstrata import InputError, compare
from rocstrata.limits import LIMITS
from tests.answers import answers_to

CASES = Path(__file__).parents[1] / "cases"
PATTERN = "runs/{condition}/seed{iteration}/preds.csv"
N = 80
RNG = np.random.default_rng(3)
Y = np.arange(N) % 2
IDS = [f"c{i}" for i in range(N)]
SCORES = {name: RNG.normal(size=(3, N)) + shift * Y for name, shift in (("a", 1), ("res_net", 2))}
A, B = SCORES["a"][0], SCORES["res_net"][0]
TRUTHS = RNG.integers(0, 2, (N, 4))
CUBE = RNG.normal(size=(3, N, 4)) + TRUTHS
PATIENT, SITE = np.arange(N) // 2, np.where(np.arange(N) < 40, "x", "y")


class Tensor:
    """As torch's on a graphics card: of no use until it is detached and moved."""

    def __init__(self, values, steps=()):
        self.values, self.steps = values, steps

    def detach(self):
        return Tensor(self.values, (*self.steps, "detach"))

    def cpu(self):
        return Tensor(self.values, (*self.steps, "cpu"))

    def numpy(self):
        assert self.steps == ("detach", "cpu")
        return self.values


class Wrapped:
    def __init__(self, values):
        self.values = values

    def __array__(self, dtype=None, copy=None):
        return self.values


def write(path, **columns):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(columns).to_csv(path, index=False)


@pytest.fixture
def runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, scores in SCORES.items():
        for seed, score in enumerate(scores):
            write(f"runs/{name}/seed{seed}/preds.csv", id=IDS, truth=Y, score=score)
    return sorted(Path().glob("runs/*/*/*.csv"))


def run(source, **options):
    return compare(source, model="empirical", **options)


def summary(source, **options):
    return run(source, **options).tables["estimates"].select_dtypes("number")


def shows(report, value):
    return any(np.isclose(t.select_dtypes("float"), value).any() for t in report.tables.values())


def mean_area(scores):
    return np.mean([roc_auc_score(Y, score) for score in scores])


def test_a_pattern_gives_what_the_stacked_table_gives(runs):
    long = pd.concat(
        pd.read_csv(p).assign(condition=p.parts[1], iteration=p.parts[2][4:]) for p in runs
    )
    report = run(PATTERN)
    pd.testing.assert_frame_equal(summary(PATTERN), summary(long))
    assert all(shows(report, mean_area(scores)) for scores in SCORES.values())
    assert not report.warnings
    assert report.settings["inputs"] == [
        {"name": p.as_posix(), "sha256": hashlib.sha256(p.read_bytes()).hexdigest()} for p in runs
    ]
    assert len(rocstrata.read_table(PATTERN)) == 6 * N
    assert shows(
        rocstrata.fit_curves(PATTERN, where="iteration=0", model="empirical"), mean_area([B])
    )


def test_a_pattern_stands_beside_a_truth_file_that_it_matches(runs):
    write("flat/all_truths.csv", id=IDS[::-1], truth=Y[::-1])
    for name, scores in SCORES.items():
        for seed, score in enumerate(scores):
            write(f"flat/{name}_{seed}.csv", id=IDS, score=score)
    report = run(["flat/all_truths.csv", "flat/{condition}_{iteration}.csv"])
    assert shows(report, mean_area(SCORES["res_net"]))
    assert len(report.settings["inputs"]) == 7


def test_readers_come_from_a_path(runs):
    report = rocstrata.reader_study(PATTERN.replace("iteration", "reader"), model="empirical")
    assert shows(report, mean_area(SCORES["a"]))
    assert len(report.settings["inputs"]) == 6


def test_a_message_points_at_the_file_and_its_line(runs):
    write(runs[4], id=IDS, truth=Y, score=[*B[:5], "oops", *B[6:]])
    with pytest.raises(InputError, match=r"line 7 of runs/res_net/seed1/preds.csv.*'oops'"):
        run(PATTERN)


def test_no_output_overwrites_a_matched_file(runs):
    before = runs[2].read_bytes()
    for command in ("compare", "reliability"):
        call = [sys.executable, "-m", "rocstrata", command, PATTERN, "--out", str(runs[2])]
        assert "is an input" in subprocess.run(call, capture_output=True, text=True).stderr
    assert runs[2].read_bytes() == before


def test_faults_of_a_pattern_are_named(runs, monkeypatch):
    for pattern, message in {
        "runs/{model}/seed0/preds.csv": "{model} is no role",
        "runs/{condition}/preds.csv": "No file matches",
        "runs/{condition}{fold}/seed0/preds.csv": "Two roles touch",
    }.items():
        with pytest.raises(InputError, match=message):
            run(pattern)
    with pytest.raises(InputError, match="gives the condition, and so does --condition"):
        run(PATTERN, condition="id")
    runs[1].unlink()
    assert "none for condition 'a' and iteration '1'" in " ".join(run(PATTERN).warnings)
    as_runs = {"files": "runs/a/seed{iteration}/preds.csv"}
    assert as_runs in answers_to(run, "runs/a/seed{fold}/preds.csv")
    write(runs[1], id=IDS, truth=Y, prob=A)
    with pytest.raises(InputError, match=r"has 'score', and runs/a/seed1/preds\.csv does not"):
        run(PATTERN)
    monkeypatch.setitem(LIMITS, "files", 5)
    with pytest.raises(InputError, match="Too many files"):
        run(PATTERN)


def test_a_name_that_fits_a_pattern_in_two_ways_is_confirmed(runs):
    for model, score in zip(("res_net", "vit_b"), SCORES["a"], strict=False):
        write(f"out/{model}_edema.csv", id=IDS, truth=Y, score=score)
    pattern = "out/{condition}_{task}.csv"
    assert answers_to(run, pattern) == [{"condition": "condition"}]
    rows = run(pattern, condition="condition").tables["estimates"]
    assert rows["condition"].unique().tolist() == ["res_net", "vit_b"]


def test_a_name_may_really_have_braces(runs):
    write("{fold}.csv", truth=Y, score=A)
    assert shows(run("{fold}.csv"), roc_auc_score(Y, A))


def test_files_that_share_no_case_are_folds():
    files = sorted(CASES.glob("fold_?.csv"))
    mean = np.mean([roc_auc_score(t["Y"], t["p_1"]) for t in map(pd.read_csv, files)])
    report = run(files)
    assert round(mean, 3) == 0.894
    assert shows(report, mean)
    assert "one model's folds" in " ".join(report.notes)
    assert len(report.settings["inputs"]) == 3
    assert run(files, fold="none").tables["estimates"]["condition"].nunique() == 3


@pytest.mark.parametrize(
    "name", ["seed{}.csv", "run_{}/p.csv", "fold{}.csv", "v2/seed{0}/p_seed{0}.csv"]
)
def test_the_advice_on_numbered_files_leads_to_their_mean(runs, name):
    files = [name.format(i) for i in range(3)]
    for file, score in zip(files, SCORES["a"], strict=True):
        write(file, id=IDS, truth=Y, score=score)
    as_runs, as_models = answers_to(run, files)
    assert run(files, **as_models).tables["estimates"]["condition"].nunique() == 3
    advised = run(as_runs["files"])
    assert shows(advised, mean_area(SCORES["a"]))
    assert not advised.warnings


def test_folds_without_an_id_are_not_guessed(runs):
    for fold in range(2):
        write(f"fold{fold}.csv", truth=Y[:40], score=A[40 * fold :][:40])
    assert {"files": "fold{fold}.csv"} in answers_to(run, ["fold0.csv", "fold1.csv"])
    assert shows(run("fold{fold}.csv"), roc_auc_score(Y, A))


@pytest.mark.parametrize(
    "kind",
    [Tensor, Wrapped, np.float16, lambda v: v.astype(">f8"), lambda v: v[:, None].tolist()],
)
def test_arrays_of_every_kind_are_read(kind):
    score = A.astype(np.float16).astype(float)
    area = roc_auc_score(Y, score)
    assert shows(run({"truth": kind(Y), "score": kind(score)}), area)
    assert rocstrata.estimate(kind(Y), kind(score), model="empirical").value == pytest.approx(area)
    assert rocstrata.empirical_auc(kind(Y), kind(score)).auc == pytest.approx(area)


def test_half_precision_is_read_from_a_file():
    with np.load(CASES / "half_precision.npz") as arrays:
        area = roc_auc_score(arrays["truth"], arrays["score"])
    assert shows(run(CASES / "half_precision.npz"), area)


def test_a_mask_means_missing():
    hidden = np.arange(N) < 10
    area = roc_auc_score(Y[10:], A[10:])
    assert shows(run({"truth": np.ma.array(Y, mask=hidden), "score": A}), area)
    assert shows(run({"truth": Y, "score": np.ma.array(A, mask=hidden)[:, None]}), area)
    with pytest.raises(InputError, match="truth is missing"):
        rocstrata.empirical_auc(np.ma.array(Y == 1, mask=hidden), A)
    with pytest.raises(InputError, match="cluster is missing"):
        rocstrata.estimate(Y, A, cluster=np.ma.array(PATIENT, mask=hidden))


@pytest.mark.parametrize("kind", [np.asarray, pd.Series, list, Tensor])
def test_an_option_takes_an_array(kind):
    arrays = {"cluster": PATIENT, "weight": 1.0 + PATIENT % 3, "by": SITE}
    given = {option: kind(values) for option, values in arrays.items()}
    table = {"truth": Y, "a": A, "b": B}
    wanted = summary(
        table | {f"my {o}": v for o, v in arrays.items()}, **{o: f"my {o}" for o in arrays}
    )
    nested = {"a": {"truth": Y, "score": A}, "b": {"truth": Y, "score": B}}
    for source in (table, pd.DataFrame(table), nested):
        pd.testing.assert_frame_equal(summary(source, **given), wanted)
    assert [run(table, **given).settings[o] for o in arrays] == ["cluster", "weight", "group"]


def test_rows_that_may_not_match_are_refused():
    frame = pd.DataFrame({"truth": Y, "score": A})
    for source, options in [
        ({"truth": frame["truth"], "a": frame["score"][::-1]}, {}),
        ({"a": frame, "b": frame[::-1]}, {}),
        (frame, {"cluster": pd.Series(PATIENT)[::-1]}),
    ]:
        with pytest.raises(InputError, match="different indexes"):
            run(source, **options)
    with pytest.raises(InputError, match=r"shape \(79,\), but the table has 80 rows"):
        run(frame, by=SITE[1:])


def test_runs_by_cases():
    report = run({"truth": Y, **SCORES}, cluster=PATIENT)
    found = rocstrata.estimate(Y, SCORES["a"], model="empirical", cluster=PATIENT)
    assert found.value == pytest.approx(mean_area(SCORES["a"]))
    assert shows(report, found.value)
    assert shows(report, found.se)
    assert shows(run({name: {"truth": Y, "score": s} for name, s in SCORES.items()}), found.value)


def test_runs_by_cases_by_findings():
    other = CUBE[::-1] + TRUTHS
    macro = np.mean([roc_auc_score(TRUTHS, scores) for scores in CUBE])
    report = run({"truth": TRUTHS, "a": Tensor(CUBE), "b": other.tolist()})
    found = rocstrata.compare_scores(TRUTHS, CUBE, other, model="empirical")
    assert found.value_x == pytest.approx(macro)
    assert shows(report, macro)
    assert shows(report, abs(found.difference)) or shows(report, found.difference)
    with pytest.raises(InputError, match="transpose"):
        run({"truth": Y, "a": np.array([Y * 0.5, 1 - Y * 0.5])})
    with pytest.raises(InputError, match="runs × cases"):
        run({"truth": TRUTHS, "a": CUBE.transpose(1, 2, 0)})


@pytest.mark.parametrize("wrong", [A, A.tolist(), CUBE, pd.Series(A), CUBE[0].tolist()], ids=type)
def test_no_error_prints_an_array(wrong):
    fine = {"truth": Y, "score": A, "x": A, "y": B, "table_or_path": {"truth": Y, "score": A}}
    fine |= {"reference": Y, "prediction": Y, "features": CUBE[0], "n": 9, "n_x": 9, "n_y": 9}
    fine |= {"auc": 0.8, "auc_x": 0.8, "auc_y": 0.7, "p_x": 0.8, "p_y": 0.7}
    printed = []
    for function in filter(inspect.isfunction, (getattr(rocstrata, n) for n in rocstrata.__all__)):
        parameters = inspect.signature(function).parameters
        needed = {n: fine.get(n, 3) for n, p in parameters.items() if p.default is p.empty}
        for name in parameters:
            message = ""
            try:
                # Each code for a blank is searched for, which takes a while.
                function(**needed | {name: wrong[:20] if name == "missing" else wrong})
            except Exception as error:
                message = str(error)
            if len(re.findall(r"\d\.\d", message)) > 14:
                printed.append((function.__name__, name))
    assert not printed
