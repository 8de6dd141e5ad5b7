"""Tables, notes and footnotes against what was done, on simulated data."""

import numpy as np
import pandas as pd
import pytest

from rocstrata import InputError, compare, load_example
from rocstrata.options.applies import DESIGNS
from rocstrata.options.values import flag


def marks(readers="A", lesions=1):
    rng, rows = np.random.default_rng(1), []
    for reader in readers:
        for modality in "xy":
            for case in range(40):
                own = range(1, lesions + 1) if case % 2 else [0]
                rows += [(case, reader, modality, k, rng.normal(k > 0), case % 3) for k in own]
    return pd.DataFrame(rows, columns=["case", "reader", "modality", "lesion", "rating", "extra"])


def findings():
    rng, truth = np.random.default_rng(2), np.arange(180) % 2
    table = pd.DataFrame({"case": np.arange(180) % 60, "task": np.repeat(list("abc"), 60)})
    scores = {name: truth + rng.normal(size=180) for name in ("score_old", "score_new")}
    return table.assign(truth=truth, extra=table["case"] % 3, **scores)


def words(report):
    return " ".join(report.render("text").split())


_COLUMNS = (
    *("truth", "count", "task", "iteration", "fold", "imputation", "reliability", "uncertainty"),
    *("by", "along", "adjust_for"),
)
_VALUES = dict.fromkeys(_COLUMNS, "extra") | {
    "reliability_from": "elsewhere",
    "bins": "3",
    "model": "proper",
    "pairing": "joint",
    "permutations": 20,
    "filter": True,
    "ref": "a=extra",
    "pred": "a=extra",
    "operator": "mae",
    "harden": "max",
    "resamples": 10,
    "fixed": "cases",
    "covariance": "jackknife",
    "at_fpf": 0.1,
    "order": "low,high",
}
_FILES = {
    "one reader, several tasks or runs": (findings(), {}),
    "free-response, one reader": (marks(), {"measure": "wafroc"}),
    "free-response, several readers": (marks("ABC"), {"measure": "wafroc"}),
}


@pytest.mark.parametrize("design", [own for own in DESIGNS if own.text in _FILES], ids=list(_FILES))
def test_the_table_says_no_just_where_an_option_is_refused_or_idle(design):
    table, given = _FILES[design.text]
    # With findings, other options fail for their values here, and not for the design.
    names = _VALUES if given else [name for name in design.refused if name in _VALUES]
    for name in names:
        try:
            notes = compare(table, **given, **{name: _VALUES[name]}).notes
            works = not any(flag(name) in note and "had no effect:" in note for note in notes)
        except InputError:
            works = False
        assert works == (name not in design.refused), name


@pytest.mark.parametrize("name", ["operator", "along", "adjust_for", "bins", "filter"])
def test_a_refusal_names_free_response_data(name):
    with pytest.raises(InputError, match="does not apply to free-response data"):
        compare(marks(), measure="wafroc", **{name: _VALUES[name]})


@pytest.mark.parametrize("lesions", [1, 2])
@pytest.mark.parametrize("readers", ["A", "ABC"])
def test_free_response_cases_are_counted(readers, lesions):
    assert " 40 cases" in words(compare(marks(readers, lesions), measure="wafroc"))


def test_joint_pairing_says_when_it_is_idle():
    table = findings()
    assert "--pairing had no effect" in words(compare(table, pairing="joint"))
    assert "--pairing had no" not in words(compare(table, pairing="joint", where="task=a"))
    table.loc[table["case"] < 24, "score_new"] = np.nan
    assert "--pairing had no" not in words(compare(table, pairing="joint"))


def test_points_of_macro_means_are_labelled():
    text = compare(findings(), at_fpf=0.1).render("text", table="curve_points")
    assert text.count("Macro mean TPF") == 2


@pytest.fixture(scope="module")
def ratios():
    """Reader A has no false positives in p; the others have two in p, and more in q."""
    case, readings = np.arange(100), []
    for number, reader in enumerate("ABCD"):
        for modality, false in (("p", 2 * (reader != "A")), ("q", 7 + 2 * number)):
            called = (case < 30 + number) | (np.roll(case, -3 * number) >= 100 - false)
            cells = {"case": case, "truth": case < 50, "score": called + case / 1000}
            readings.append(pd.DataFrame(cells).assign(reader=reader, modality=modality))
    return compare(pd.concat(readings), measure="lr_positive", threshold=0.5, bootstrap=200)


def test_a_reader_with_an_infinite_ratio_is_kept(ratios):
    text = words(ratios)
    assert "Design: 4 readers" in text
    assert "ratio of the readers' mean rates" in text
    assert "tests add half a case" not in text


def test_the_bootstrap_of_a_ratio_prints_the_ratio_and_keeps_infinite_resamples(ratios):
    mean, _, pair = (row for _, row in ratios.tables["bootstrap"].iterrows())
    assert (mean["resamples"], mean["ci_high"]) == (200, np.inf)
    expected = (7 + 9 + 11 + 13) / (0 + 2 + 2 + 2)  # the true positives are the same
    assert pair["ratio"] == pytest.approx(expected)
    assert f"p vs q {expected:.3f} (" in words(ratios)


def test_a_standalone_model_is_not_said_to_compare_modalities():
    table = load_example("readers")
    model = str(table["reader"].iloc[0])
    report = compare(table, standalone=model, model="empirical")
    assert all(f"model {model} and the readers in " in text for text in report.findings)
    assert f"({model}) was compared with the mean of the readers" in report.methods


def test_a_verdict_that_names_the_second_first_says_which_way_its_difference_runs():
    options = {"model": "empirical", "margin": 0.05, "alternative": "less", "reference": "new"}
    text = " ".join(compare(load_example("sites"), sites="hospital", **options).findings)
    assert "new was non-inferior to current in AUC (mean difference [current minus new] −" in text
