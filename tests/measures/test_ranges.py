"""FPF at a sensitivity, and partial areas over a range of either axis."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr, ndtri
from sklearn.metrics import roc_curve

from rocstrata import InputError, compare, compare_scores, estimate
from rocstrata.measures.curve import SENSITIVITY_AT
from rocstrata.measures.registry import MEASURES, find_measure
from rocstrata.roc.models import EMPIRICAL

MODELS = ["empirical", "binormal", "proper", "contaminated"]


@pytest.fixture
def cases(rng):
    truth = np.tile([0, 0, 1], 120)
    return truth, np.round(rng.normal(size=360) * (1 + truth / 2) + 1.5 * truth, 1)


def mean_between(low, high, x, y):
    return np.interp(low + (high - low) * (np.arange(200_000) + 0.5) / 200_000, x, y).mean()


@pytest.mark.parametrize("model", MODELS)
def test_values_are_those_of_the_drawn_curve(model, cases):
    fpf, tpf, _ = roc_curve(*cases)
    if model != "empirical":
        fpf = ndtr(np.linspace(-9, 8, 40_001))
        tpf = estimate(*cases, model=model).tpf(fpf)
    expected = {
        "partial_auc@0.1-0.3": 0.2 * mean_between(0.1, 0.3, fpf, tpf),
        "partial_auc@0.6-1": 0.4 * mean_between(0.6, 1, fpf, tpf),
        "partial_auc_sensitivity@0.8": 0.2 * mean_between(0.8, 1, tpf, 1 - fpf),
        "partial_auc_sensitivity@0.8-0.9": 0.1 * mean_between(0.8, 0.9, tpf, 1 - fpf),
        "partial_auc_sensitivity@0-0.5": 0.5 * mean_between(0, 0.5, tpf, 1 - fpf),
        "fpr@0.93": np.interp(0.93, tpf, fpf),
    }
    found = {name: estimate(*cases, name, model=model).value for name in expected}
    assert found == pytest.approx(expected, abs=2e-6)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("name", ["partial_auc", "partial_auc_sensitivity"])
def test_ranges_add_up_to_the_area_with_their_influence(name, model, cases):
    ranges = ("0-0.3", "0.3-0.8", "0.8-1")
    parts = [estimate(*cases, f"{name}@{ends}", model=model) for ends in ranges]
    whole = estimate(*cases, model=model)
    assert sum(part.value for part in parts) == pytest.approx(whole.value, abs=1e-5)
    assert sum(part.influence for part in parts) == pytest.approx(whole.influence, abs=1e-6)


def test_the_area_over_sensitivity_is_the_mirrored_area_over_fpf(cases):
    truth, score = cases
    found = estimate(truth, score, "partial_auc_sensitivity@0.8-0.9")
    mirror = estimate(1 - truth, -score, "partial_auc@0.1-0.2")
    assert found.confidence_interval() == pytest.approx(mirror.confidence_interval(), rel=1e-4)


@pytest.mark.parametrize(
    "name",
    ["partial_auc@0.1-0.3", "partial_auc_sensitivity@0.8", "partial_auc_sensitivity@0.6-0.9"],
)
def test_mcclish_is_a_half_for_chance_and_one_for_a_perfect_score(name):
    score = ndtri(np.repeat(np.linspace(0.1, 0.9, 30), 2))
    truth = np.tile([0, 1], 30)
    table = pd.DataFrame({"truth": truth, "a": score, "b": score + 9 * truth})
    rows = compare(table, score=["a", "b"], measure=name, model="empirical").tables["estimates"]
    assert rows["mcclish"].tolist() == pytest.approx([0.5, 1])
    assert rows["measure"].tolist() == [name] * 2
    assert rows["ci_low"][1] < rows["estimate"][1]


def test_a_lower_fpf_is_better(cases, rng):
    truth, score = cases
    noise = rng.normal(size=360)
    assert compare_scores(truth, score, noise, "fpr@0.8", alternative="greater").pvalue < 0.001


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("partial_auc@0-0.2", "partial_auc@0.2"),
        ("partial_auc@1e-3 - 1e-1", "partial_auc@0.001-0.1"),
        ("partial_auc_sensitivity@.8-1", "partial_auc_sensitivity@0.8"),
    ],
)
def test_a_range_has_one_name(text, name):
    assert find_measure(text, EMPIRICAL, has_threshold=False).name == name


@pytest.mark.parametrize(
    "text",
    [
        *("partial_auc@0.3-0.1", "partial_auc@0.2-0.2", "partial_auc@-0.1", "partial_auc@0.1-"),
        *("partial_auc@0.1-2", "partial_auc_sensitivity@1", "fpr@0.8-0.9", "fpr@1"),
    ],
)
def test_bad_numbers_are_refused(text):
    with pytest.raises(InputError, match="between 0 and 1"):
        find_measure(text, EMPIRICAL, has_threshold=False)


def test_a_count_is_a_whole_number(monkeypatch):
    toy = replace(SENSITIVITY_AT, name="toy@", number_is="a count")
    monkeypatch.setattr("rocstrata.measures.registry.MEASURES", [*MEASURES, toy])
    found = find_measure("toy@15", EMPIRICAL, has_threshold=False)
    assert (found.name, found.at) == ("toy@15", 15)
    for number in ("0", "2.5", "inf", "x", ""):
        with pytest.raises(InputError, match="whole number"):
            find_measure(f"toy@{number}", EMPIRICAL, has_threshold=False)
