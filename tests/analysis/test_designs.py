"""Findings, classes, runs, counts, weights and a soft truth."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, softmax
from sklearn.metrics import roc_auc_score

from rocstrata import InputError, compare, estimate, load_example

NAMES = ["Edema", "Effusion", "Nodule"]


@pytest.fixture
def findings(rng):
    """The truth and two models' scores, as cases × findings."""
    truth = (rng.normal(size=(300, 3)) + rng.normal(size=(300, 1)) > [0.5, 1, 1.5]) * 1
    return truth, *(expit(rng.normal(size=(300, 3)) + shift * truth) for shift in (1.5, 1))


def wide(truth, **models):
    columns = {"id": np.arange(len(truth)) + 1} | dict(zip(NAMES, truth.T, strict=True))
    for model, scores in models.items():
        columns |= {f"{name}_{model}": s for name, s in zip(NAMES, scores.T, strict=True)}
    return pd.DataFrame(columns)


def estimates(source, **options):
    table = compare(source, **{"model": "empirical"} | options).tables["estimates"]
    return table[table["group"] == "all"]


def test_every_form_of_many_findings_equals_scikit_learn(findings, tmp_path):
    truth, a, _ = findings
    paths = [tmp_path / "labels.csv", tmp_path / "model.csv"]
    wide(truth).to_csv(paths[0], index=False)
    wide(a)[::-1].to_csv(paths[1], index=False)
    long = {"id": np.arange(900) // 3, "finding": NAMES * 300}
    forms = [
        estimates(wide(truth, pred=a)),
        estimates(long | {"truth": truth.ravel(), "score": a.ravel()}, task="finding"),
        estimates(paths),
        estimates({"truth": truth, "score": a}),
    ]
    expected = [roc_auc_score(truth, a), *roc_auc_score(truth, a, average=None)]
    for table in forms:
        assert table["task"].iloc[0] == "macro"
        assert table["estimate"].tolist() == pytest.approx(expected, abs=1e-12)


def test_the_macro_difference_has_the_jackknifes_error(findings):
    truth, a, b = (values[:120] for values in findings)
    rows = compare(wide(truth, a=a, b=b), model="empirical").tables["comparisons"]

    def macro(score, kept):
        ranks, positives = stats.rankdata(score[kept], axis=0), truth[kept].sum(axis=0)
        above = (ranks * truth[kept]).sum(axis=0) - positives * (positives + 1) / 2
        return np.mean(above / positives / (119 - positives))

    left = [macro(a, kept) - macro(b, kept) for kept in ~np.eye(120, dtype=bool)]
    assert rows.query("task == 'macro'")["se"].item() == pytest.approx(
        np.sqrt(119) * np.std(left), rel=0.02
    )
    family = rows.query("task != 'macro'")
    assert family["pvalue_adjusted"].min() == pytest.approx(min(3 * family["pvalue"].min(), 1))


def test_blank_uncertain_and_absent_findings(findings):
    truth, a, _ = findings
    table = wide(truth, pred=a).assign(Nodule=0).astype({"Edema": float})
    table.loc[:9, "Edema"] = np.nan
    found = estimates(table).set_index("task")
    assert found.loc[NAMES, "n"].tolist() == [290, 300, 300]
    assert "leaves out 'Nodule'" in found.loc["macro", "reason"]
    assert found.loc["macro", "estimate"] == pytest.approx(found.loc[NAMES[:2], "estimate"].mean())
    table.loc[:9, "Edema"] = -1
    with pytest.raises(InputError, match='positive="1", negative="0"'):
        compare(table)
    assert estimates(table, positive=1, negative=0).set_index("task").loc["Edema", "n"] == 290


@pytest.mark.parametrize("one_hot", [False, True])
def test_several_classes_equal_scikit_learn(one_hot, rng):
    truth = rng.choice(4, 300, p=[0.4, 0.3, 0.2, 0.1])
    logits = rng.normal(size=(300, 4)) + np.eye(4)[truth]
    risks, label = softmax(logits, axis=1), np.eye(4, dtype=int)[truth] if one_hot else truth
    found = estimates({"truth": label, "prob": risks}, measure=["auc", "hand_till"])
    expected = [roc_auc_score(truth, risks, multi_class=how) for how in ("ovr", "ovo")]
    assert found.query("task == 'macro'")["estimate"].tolist() == pytest.approx(expected, abs=1e-12)
    if not one_hot:
        from_logits = estimates({"truth": truth, "logit": logits})["estimate"].iloc[0]
        assert from_logits == pytest.approx(expected[0], abs=1e-12)


def test_runs_count_as_well_as_cases(pair, rng):
    truth, x, _ = pair
    runs = [x + gain * truth + 0.1 * rng.normal(size=160) for gain in (-1, -0.5, 0, 0.5, 1)]
    table = pd.concat(
        pd.DataFrame({"case": range(160), "seed": i, "truth": truth, "score": score})
        for i, score in enumerate(runs)
    )
    report = compare(table, iteration="seed", model="empirical")
    areas, row = [roc_auc_score(truth, s) for s in runs], report.tables["estimates"].iloc[0]
    assert report.tables["iterations"]["estimate"].tolist() == pytest.approx(areas)
    assert (row["estimate"], row["n"]) == (pytest.approx(np.mean(areas)), 160)
    cases = estimate(truth, x, model="empirical").se
    assert row["se"] == pytest.approx(np.hypot(cases, stats.sem(areas)), rel=0.1)
    assert any("trained on other cases" in note for note in report.notes)


MEASURES = ["auc", "partial_auc@0.2", "sensitivity@0.8", "average_precision", "brier", "f1"]


@pytest.mark.parametrize("model", ["binormal", "empirical"])
def test_a_count_is_repeated_rows(model, pair):
    truth, x, y = pair
    rows = pd.DataFrame({"truth": truth, "a": expit(x).round(1), "b": expit(y).round(1)})
    counted = rows.value_counts().reset_index(name="n")
    options = {"measure": MEASURES, "threshold": 0.6, "model": model}
    plain, short = compare(rows, **options), compare(counted, count="n", **options)
    for name in ("estimates", "comparisons", "proportion_comparisons"):
        pd.testing.assert_frame_equal(plain.tables[name], short.tables[name], rtol=1e-6)
    huge = compare(counted.assign(n=counted["n"] * 10**7), count="n", **options).tables["estimates"]
    assert huge["n"].max() == 1_600_000_000
    assert huge["estimate"].tolist() == pytest.approx(short.tables["estimates"]["estimate"], 1e-4)


@pytest.mark.parametrize("bad", [-1, 0.5, np.nan])
def test_a_bad_count_is_refused_with_its_row(bad):
    with pytest.raises(InputError, match="row 2"):
        compare({"truth": [0, 1, 0, 1], "score": [1, 2, 3, 4], "n": [3, 2, bad, 1]}, count="n")


def test_weights_are_no_counts(pair, rng):
    truth, x, _ = pair
    table = pd.DataFrame({"truth": truth, "score": x, "w": rng.exponential(size=160)})
    once, scaled = (estimates(table.assign(w=k * table["w"]), weight="w").iloc[0] for k in (1, 50))
    assert once["estimate"] == pytest.approx(roc_auc_score(truth, x, sample_weight=table["w"]))
    assert scaled["se"] == pytest.approx(once["se"])
    with pytest.raises(InputError, match="binormal"):
        compare(table.assign(truth=expit(x)), measure="auc", model="binormal", weight="none")


def test_a_soft_truth_by_reliability_stratum(rng):
    share = rng.integers(0, 6, 400) / 5
    table = {"truth": share, "score": share + rng.normal(size=400), "r": rng.random(400)}
    found = compare(table, measure="auc", bins=2).tables["estimates"]

    def doubled(score):
        weight = np.append(share, 1 - share)
        return roc_auc_score(np.repeat([1, 0], 400), np.tile(score, 2), sample_weight=weight)

    assert found["n"].tolist() == [200, 200, 0, 400]
    assert found.iloc[-1][["estimate", "attainable"]].tolist() == pytest.approx(
        [doubled(table["score"]), doubled(share)], abs=1e-12
    )


@pytest.mark.parametrize("name", ["findings", "diagnosis"])
def test_the_examples_raise_no_warning(name):
    options = {"where": "split=test"} if name == "diagnosis" else {}
    report = compare(load_example(name), model="empirical", **options)
    models = {"findings": {"resnet", "vit"}, "diagnosis": {"clinical", "image"}}[name]
    assert (report.warnings, set(report.tables["estimates"]["condition"])) == ([], models)
