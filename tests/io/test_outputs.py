"""Simulated outputs as training code leaves them. Each piece of advice is followed."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn.metrics import roc_auc_score as auc

from rocstrata import InputError, compare
from rocstrata.io.numbers import may_hold_numbers, parse_numbers
from tests.answers import answers_to

N = 200
RNG = np.random.default_rng(24)
Y, CLASS = RNG.integers(2, size=N), RNG.integers(4, size=N)
A, B, C = (expit(RNG.normal(Y * shift)) for shift in (0.8, 2, 1.4))
# Logits may share any shift, so that the two of a model rise together.
PAIR = RNG.normal(np.eye(2)[Y]) + RNG.normal(0, 2, (N, 1))
LOGITS = RNG.normal(2 * np.eye(4)[CLASS])
KINDS = np.array(["nv", "mel", "bcc", "akiec"])
BY_CLASS = [auc(np.equal(CLASS, k), softmax(LOGITS, axis=1)[:, k]) for k in range(4)]
OF_PAIR = auc(Y, PAIR[:, 1] - PAIR[:, 0])


def read(source, **options):
    """The areas, and the warnings as one text."""
    report = compare(source, model="empirical", **options)
    rows = report.tables["estimates"]
    return sorted(rows["estimate"][rows["task"] != "macro"]), " ".join(report.warnings)


def clean(*areas):
    return pytest.approx(sorted(areas)), ""


def columns(stem, values, ends):
    return {f"{stem}{end}": column for end, column in zip(ends, values.T, strict=True)}


def stacked(column, labels, case="image"):
    base = pd.DataFrame({case: np.arange(N), "truth": Y})
    parts = zip(labels, (A, B), strict=True)
    return pd.concat(base.assign(**{column: label}, prob=score) for label, score in parts)


def test_occasions_with_one_truth_are_compared():
    assert read(stacked("session", ["pre", "post"])) == clean(auc(Y, A), auc(Y, B))


@pytest.mark.parametrize(
    ("column", "labels", "case"),
    [
        ("session", [1, 2], "image"),
        ("visit", ["pre", "post"], "patient"),
        ("run", ["resnet18", "resnet50"], "image"),
        ("run_name", ["dense121", "effb0"], "image"),
        ("trial", ["unaided", "aided"], "case"),
    ],
)
def test_what_may_be_conditions_is_asked_about(column, labels, case):
    table = stacked(column, labels, case)
    assert {"condition": column} in answers_to(read, table)
    assert read(table, condition=column) == clean(auc(Y, A), auc(Y, B))


@pytest.mark.parametrize("labels", [[1, 2], ["seed0", "seed1"], ["vit_run_1", "vit_run_2"]])
def test_numbered_runs_are_averaged(labels):
    areas, warnings = read(stacked("run", labels))
    assert areas == pytest.approx([(auc(Y, A) + auc(Y, B)) / 2])
    assert "--condition" not in warnings


def test_sides_and_visits_with_their_own_truths_are_a_cluster():
    pooled = np.concatenate([A, B])
    assert read(stacked("eye", ["a", "b"], "patient")) == clean(auc(np.tile(Y, 2), pooled))
    truth = np.concatenate([Y, np.where(np.arange(N) < 9, 1, Y)])
    visits = stacked("visit", ["first", "second"], "patient").assign(truth=truth)
    assert read(visits) == clean(auc(truth, pooled))


def test_two_logits_are_one_model(tmp_path):
    assert read({"truth": Y, "bert": PAIR, "lr": A}) == clean(OF_PAIR, auc(Y, A))
    assert read({"label": Y} | columns("out_", PAIR, "01")) == clean(OF_PAIR)
    files = [tmp_path / "y.npy", tmp_path / "vit.npy"]
    for file, array in zip(files, (Y, PAIR), strict=True):
        np.save(file, array)
    assert read(files, join="rows") == clean(OF_PAIR)


def test_two_numbered_columns_that_agree_stay_two():
    apart = [auc(Y, column) for column in PAIR.T]
    agreeing = {"truth": Y} | columns("model_", np.column_stack([A, B]), "01")
    assert read(agreeing) == clean(auc(Y, A), auc(Y, B))
    table, both = {"truth": Y} | columns("bert_", PAIR, "01"), {"score": ["bert_0", "bert_1"]}
    assert both in answers_to(read, table)
    assert read(table, **both)[0] == pytest.approx(sorted(apart))


def test_named_classes_beside_a_numbered_truth_need_their_order():
    pair = np.random.default_rng(0).normal(2 * np.eye(2)[Y])
    table = {"label": Y} | columns("logit_", pair, ["real", "fake"])
    assert {"order": "real,fake"} in answers_to(read, table)
    assert read(table, order="real,fake") == clean(auc(Y, pair[:, 1] - pair[:, 0]))
    assert len(read(table, score=["logit_real", "logit_fake"])[0]) == 2
    rivals = {"label": Y} | columns("logit_", np.column_stack([A, B]) - 0.5, ["vit", "cnn"])
    assert read(rivals) == clean(auc(Y, A), auc(Y, B))
    backward = {"label": CLASS} | columns("p_", softmax(LOGITS, axis=1)[:, ::-1], KINDS[::-1])
    assert len(answers_to(read, backward)) == 2
    assert read(backward, order=KINDS) == clean(*BY_CLASS)


@pytest.mark.parametrize(
    "table",
    [
        columns("", np.eye(4)[CLASS], KINDS) | columns("logit_", LOGITS, KINDS),
        {"class_idx": CLASS} | columns("logit", LOGITS, range(4)),
        {"dx": CLASS, "net": LOGITS},
        {"truth": KINDS[CLASS], "net": LOGITS[:, np.argsort(KINDS)]},
        {"dx": KINDS[CLASS], "top1": KINDS[LOGITS.argmax(axis=1)], "portable": Y}
        | {"maxprob": softmax(LOGITS, axis=1).max(axis=1)}
        | columns("p_", softmax(LOGITS, axis=1), KINDS),
    ],
)
def test_several_classes_need_no_option(table):
    assert read(table) == clean(*BY_CLASS)


@pytest.mark.parametrize("grades", [[1, 2, 3, 4], [4, 3, 2, 1]])
def test_numbered_outputs_take_their_classes_from_the_order(grades):
    table = {"truth": np.array(grades)[CLASS]} | columns("out_", LOGITS, "0123")
    assert {"order": "1,2,3,4"} in answers_to(read, table)
    assert read(table, order=grades) == clean(*BY_CLASS)


def test_the_names_of_the_classes_beside_their_numbers():
    table = {"label": CLASS, "kind": KINDS[CLASS]} | columns("logit_", LOGITS, KINDS)
    assert {"order": ",".join(KINDS)} in answers_to(read, table)
    assert read(table, truth="kind") == clean(*BY_CLASS)


def test_a_score_with_a_part_of_its_findings_name():
    table = {"Edema": Y, "Mass": 1 - Y, "Pleural Effusion": Y, "prob_edema": A, "prob_mass": 1 - B}
    expected = clean(auc(Y, A), auc(Y, B), auc(Y, C))
    assert read(table | {"prob_effusion": C}) == expected
    assert "name them as the other scores are" in " ".join(compare(table | {"prob_pe": C}).notes)
    assert read(table | {"prob_Pleural Effusion": C}) == expected


@pytest.mark.parametrize(
    "document",
    [
        {"labels": Y, "predictions": {"resnet": A, "vit": B}},
        {"resnet": {"targets": Y, "outputs": A}, "vit": {"targets": Y, "outputs": B}},
    ],
)
def test_models_in_json(document, write):
    assert read(write(json.dumps(document, default=np.ndarray.tolist))) == clean(
        auc(Y, A), auc(Y, B)
    )


def test_tables_of_other_cases_in_json_are_not_paired(write):
    document = {"one": {"label": Y, "prob": A}, "two": {"label": Y[::-1], "prob": B}}
    with pytest.raises(InputError, match="--sheet"):
        read(write(json.dumps(document, default=np.ndarray.tolist)))


def test_two_by_two_tables_of_models_are_not_said_to_be_added():
    counts = {"True Pos": [80, 60], "False Pos": [20, 9], "False Neg": [20, 40]}
    table = counts | {"True Neg": [180, 191], "net": ["a", "b"]}
    assert {"condition": "net"} in answers_to(read, table)
    assert read(table, condition="net") == clean(0.85, 0.7775)


def test_the_places_of_tiles_are_no_scores():
    slide = np.arange(N) // 4 * 2 + Y
    tiles = pd.DataFrame({"slide": slide, "tile_x": np.arange(N) % 17 * 256, "label": Y})
    best = tiles.assign(score=PAIR[:, 1] - PAIR[:, 0]).groupby("slide").max()
    found = read(tiles.assign(**columns("logit_", PAIR, "01")), aggregate="slide:max")
    assert found == clean(auc(best["label"], best["score"]))


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ({"prob": A, "prob_tta": B, "prob_ema": C}, [auc(Y, A), auc(Y, B), auc(Y, C)]),
        ({"net": PAIR, "grade": (9 * B).round()}, [OF_PAIR, auc(Y, (9 * B).round())]),
    ],
)
def test_advice_names_every_score_by_the_files_columns(table, expected):
    scores = re.findall(r"--score (\w+)", " ".join(compare({"y": Y} | table).notes))
    assert read({"y": Y} | table, score=scores) == clean(*expected)


@pytest.mark.parametrize(
    "cell", ["1e-3", " −1,5 %", "1'234.5", "1\u202f234", "-Inf", "'7", "tensor(0.9)", "[0.9]", 2.5]
)
def test_the_quick_look_misses_no_number(cell):
    assert not parse_numbers(pd.Series([cell], dtype=object), None).bad.any()
    assert may_hold_numbers(["K001", cell])
    assert not may_hold_numbers(["K001", "2021-03-04"])


def test_an_empty_column_of_ids_is_no_crash():
    assert read({"image": np.full(N, np.nan), "truth": Y, "prob": A}) == clean(auc(Y, A))
    with pytest.raises(InputError, match="come 2 times"):
        read(stacked("session", ["a", "b"]).assign(image=np.nan))
