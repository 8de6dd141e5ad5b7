"""The measures of classes, of selective prediction and of values per case."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import softmax
from sklearn import metrics

from rocstrata import InputError, compare, compare_scores, estimate, load_example
from validation.internals import measures_for

CASES = Path(__file__).parents[1] / "cases"

NUMBERS = {"top@": "2", "ece@": "10", "selective_risk@": "0.8"}
NAMES = [name + NUMBERS.get(name, "") for name in measures_for("classes")]
every_measure = pytest.mark.parametrize("name", NAMES)
OF_CALLS = {
    "accuracy": metrics.accuracy_score,
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "f1": lambda *both, **more: metrics.f1_score(*both, average="macro", **more),
    "mcc": metrics.matthews_corrcoef,
    "kappa": metrics.cohen_kappa_score,
    "quadratic_kappa": lambda *b, **m: metrics.cohen_kappa_score(*b, weights="quadratic", **m),
}


def models(rng, size=300, classes=4):
    truth = rng.integers(classes, size=size)
    logits = rng.normal(size=(size, classes)) + 1.5 * np.eye(classes)[truth]
    return truth, *(
        softmax(3 * (logits + s * rng.normal(size=logits.shape)), 1) for s in (0.3, 0.8)
    )


def table_of(truth, **scores):
    columns = {f"{n}_prob_{k}": p[:, k] for n, p in scores.items() for k in range(p.shape[1])}
    return pd.DataFrame({"label": truth, **columns})


def values(report):
    return report.tables["estimates"].query("group == 'all'")["estimate"].tolist()


def summary(found):
    return [found.value, found.se, *found.confidence_interval()]


@pytest.mark.parametrize("weighted", [False, True])
def test_values_equal_scikit_learns(weighted, rng):
    truth, x, _ = models(rng)
    weight = rng.uniform(0.5, 3, 300) if weighted else None
    expected = {n: f(truth, x.argmax(1), sample_weight=weight) for n, f in OF_CALLS.items()}
    words = np.array(list("abcd"))
    for name, value in expected.items():
        labels = np.arange(4) if name == "quadratic_kappa" else words
        found = estimate(labels[truth], labels[x.argmax(1)], name, weight=weight)
        assert found.value == pytest.approx(value, abs=1e-12)
    expected["top@2"] = metrics.top_k_accuracy_score(truth, x, k=2, sample_weight=weight)
    expected["log_loss"] = metrics.log_loss(truth, x, sample_weight=weight)
    squares = np.square(x - np.eye(4)[truth]).sum(axis=1)
    expected["multiclass_brier"] = np.average(squares, weights=weight)
    for name, value in expected.items():
        for scores in (x, np.log(x)):
            assert estimate(truth, scores, name, weight=weight).value == pytest.approx(
                value, abs=1e-12
            )


def test_two_classes_and_tied_ranks_equal_scikit_learns(rng):
    truth, x, _ = models(rng, classes=2)
    for name in ("mcc", "kappa"):
        found = estimate(truth, x[:, 1], name, threshold=0.3)
        assert found.value == pytest.approx(OF_CALLS[name](truth, x[:, 1] >= 0.3), abs=1e-12)
    assert estimate(truth, x[:, 1], "log_loss").value == pytest.approx(metrics.log_loss(truth, x))
    truth, votes = rng.integers(4, size=200), rng.multinomial(4, [0.25] * 4, 200) / 4
    assert estimate(truth, votes, "top@2").value == metrics.top_k_accuracy_score(truth, votes, k=2)


def test_the_calibration_error_has_bins_closed_on_the_right():
    risks, truth = np.array([0.1, 0.5, 0.5, 0.6, 1.0]), np.array([0, 1, 0, 0, 1])
    assert estimate(truth, risks, "ece@2").value == pytest.approx((0.1 + 0.6) / 5)


def test_a_calibrated_model_shows_what_chance_gives_and_says_so(rng):
    risks = rng.random(1000)
    errors = [estimate(rng.random(1000) < risks, risks, "ece@15").value for _ in range(100)]
    report = compare({"truth": rng.random(1000) < risks, "prob": risks}, measure="ece@15")
    row = report.tables["estimates"].iloc[0]
    assert row["if_calibrated"] == pytest.approx(np.mean(errors), rel=0.06)
    assert "near 0" in row["reason"]
    assert "too near 0" in " ".join(report.render().split())


@pytest.mark.parametrize("graded", [False, True])
@pytest.mark.parametrize("decimals", [1, 9])
def test_selective_measures_equal_their_definitions(graded, decimals, rng):
    confidence = rng.random(200).round(decimals)
    loss = rng.random(200) * (1.2 - confidence)
    loss = loss if graded else (loss > 0.5) * 1.0
    accepted = [confidence >= cut for cut in np.unique(confidence)[::-1]]
    coverage = [0, *(kept.mean() for kept in accepted)]
    risks = [loss[kept].mean() for kept in accepted]
    general = [0, *((loss * kept).mean() for kept in accepted)]
    expected = {
        "aurc": np.trapezoid([risks[0], *risks], coverage),
        "augrc": np.trapezoid(general, coverage),
        "selective_risk@0.8": np.interp(0.8, coverage, general) / 0.8,
    }
    if not graded:
        expected["failure_auc"] = metrics.roc_auc_score(loss == 0, confidence)
    for name, value in expected.items():
        assert estimate(None, confidence, name, loss=loss).value == pytest.approx(value, abs=1e-12)
    report = compare({"c": confidence, "l": loss}, confidence="c", loss="l", measure=list(expected))
    assert values(report) == pytest.approx(list(expected.values()), abs=1e-12)
    best = np.cumsum(np.append(0, np.sort(loss))) / 200
    excess = report.tables["estimates"]["excess"][1]
    assert excess == pytest.approx(expected["augrc"] - np.trapezoid(best, dx=1 / 200))


@every_measure
def test_influence_agrees_with_the_jackknife(name, rng):
    truth, x, _ = models(rng, 6000)
    part, whole = rng.permutation(6000) % 20, estimate(truth, x, name)
    rest = [estimate(truth[part != k], x[part != k], name).value for k in range(20)]
    gap = whole.value - np.array(rest) - np.bincount(part, whole.influence) / 0.95
    assert np.linalg.norm(gap) < 0.2 * whole.se


@every_measure
def test_invariances(name, rng):
    truth, x, y = models(rng)
    plain, order = estimate(truth, x, name), rng.permutation(300)
    assert summary(estimate(truth[order], x[order], name)) == pytest.approx(summary(plain))
    assert summary(estimate(3 - truth, x[:, ::-1], name)) == pytest.approx(summary(plain))
    count = rng.integers(0, 4, 300)
    repeated = estimate(truth.repeat(count), x.repeat(count, axis=0), name)
    assert summary(estimate(truth, x, name, count=count)) == pytest.approx(summary(repeated))
    copies = estimate(truth.repeat(3), x.repeat(3, axis=0), name, cluster=np.arange(900) // 3)
    assert copies.se == pytest.approx(plain.se, rel=0.05)
    one, other = compare_scores(truth, x, y, name), compare_scores(truth, y, x, name)
    assert (one.difference, one.pvalue) == pytest.approx((-other.difference, other.pvalue))
    assert compare_scores(truth, x, x, name).pvalue == 1


@every_measure
def test_awkward_samples_give_a_value_or_a_reason(name):
    sure = np.eye(3)
    for truth, scores in (([0, 1, 2], sure), ([0, 1, 2], sure[[1, 2, 0]]), ([0], sure[:1])):
        found = estimate(truth, scores, name)
        assert found.reason or np.isfinite(found.value)
        same = compare_scores(truth, scores, scores, name)
        assert same.pvalue == 1 or (np.isnan(same.pvalue) and same.reason)


@pytest.mark.parametrize("design", ["by", "cluster", "weight", "iteration", "reader", "fold"])
def test_every_design_takes_the_measures_of_classes(design, rng):
    truth, x, y = models(rng, 160)
    table = table_of(truth, a=x, b=y).assign(case=range(160), g=1 + np.arange(160) % 2)
    table["g"] = table["case"] // 4 if design == "cluster" else table["g"]
    if design in ("iteration", "reader"):
        table = pd.concat(
            [table.assign(g=1), table_of(truth, a=y, b=x).assign(case=range(160), g=2)]
        )
    for names in (NAMES[:-4], NAMES[-4:]):
        report = compare(table, measure=names, bootstrap=20, **{design: "g"})
        pairs = report.tables["comparisons"]
        tested = pairs[pairs["pvalue"].notna() | pairs["reason"].str.contains("near 0")]
        assert set(tested["measure"]) == set(names)
        assert "nan" not in report.render()


def test_a_table_gives_what_arrays_give_with_its_figures(rng):
    truth, x, y = models(rng)
    truth[truth == 3] = 0  # a class that is called, and that no case has
    report = compare(table_of(truth, a=x, b=y), measure=NAMES)
    assert values(report) == pytest.approx(
        [estimate(truth, p, n).value for n in NAMES for p in (x, y)]
    )
    cells = report.tables["confusion"].query("condition == 'a'")
    matrix = metrics.confusion_matrix(truth, x.argmax(1))
    assert cells["cases"].tolist() == matrix[matrix > 0].tolist()
    for name in ("confusion", "reliability", "risk_coverage"):
        assert report.plot(name).axes


def test_each_confidence_of_one_model_is_a_condition():
    digits = load_example("digits")
    x = digits.filter(like="prob_").to_numpy()
    is_right, ordered = x.argmax(1) == digits["label"], np.sort(x, axis=1)
    sure = {"entropy": -stats.entropy(x, axis=1), "margin": ordered[:, -1] - ordered[:, -2]}
    sure["r"] = np.linspace(0, 1, len(x))
    report = compare(digits.assign(r=sure["r"]), measure="failure_auc", confidence=list(sure))
    assert report.tables["estimates"]["condition"].tolist() == list(sure)
    expected = [metrics.roc_auc_score(is_right, own) for own in sure.values()]
    assert values(report) == pytest.approx(expected, abs=1e-4)
    assert not report.warnings


def test_a_confidence_that_names_a_model_is_that_models(rng):
    truth, x, y = models(rng)
    table = pd.DataFrame({"label": truth, "vit": x.argmax(1), "cnn": y.argmax(1)})
    table = table.assign(cnn_conf=y.max(1), vit_conf=x.max(1))
    report = compare(table, confidence=["cnn_conf", "vit_conf"])
    assert values(report) == pytest.approx([estimate(truth, p, "augrc").value for p in (x, y)])


def test_the_shared_cases_have_their_results():
    both = [CASES / "classes_70.csv", CASES / "classes_100.csv"]
    assert values(compare(both, measure="accuracy")) == [0.7, 1]
    unreached, renamed = compare(both, measure="accuracy", threshold=0.5).warnings[:2]
    assert "outside the scores of 'classes_100'" in unreached
    assert "against the rest" in renamed
    assert values(compare(CASES / "class_index.csv"))[1] == pytest.approx(0.875, abs=5e-4)
    readers = compare(CASES / "correct_reads.csv", value="correct", reader="reader").tables[
        "estimates"
    ]
    assert readers["estimate"].mean() == pytest.approx(0.833, abs=5e-4)
    with pytest.raises(InputError, match='value="correct"'):
        compare(CASES / "correct_reads.csv")
    micro = compare(CASES / "micro.csv", positive=1, negative=0, average="micro", model="empirical")
    assert values(micro) == pytest.approx([0.8152], abs=5e-5)
    assert micro.tables["estimates"]["task"].tolist() == ["micro"]


def test_a_micro_average_is_scikit_learns_with_each_case_a_cluster(rng):
    truth = rng.random((200, 3)) < 0.3
    score = rng.normal(size=(200, 1)) + rng.normal(size=(200, 3)) + truth
    found = estimate(truth, score, model="empirical", average="micro")
    assert found.value == pytest.approx(metrics.roc_auc_score(truth, score, average="micro"))
    flat = estimate(truth.ravel(), score.ravel(), model="empirical", cluster=np.arange(600) // 3)
    assert found.se == pytest.approx(flat.se)


def test_the_mean_of_a_value_has_students_tests(rng):
    a, b = rng.beta(4, 1, (2, 25))
    tables = compare(pd.DataFrame({"dice_a": a, "dice_b": b}), value=["dice_a", "dice_b"]).tables
    limits = stats.ttest_1samp(a, 0).confidence_interval()
    assert tables["estimates"].loc[0, ["ci_low", "ci_high"]].tolist() == pytest.approx(list(limits))
    assert tables["comparisons"]["pvalue"][0] == pytest.approx(stats.ttest_rel(a, b).pvalue)
    groups = compare(
        {"dice": np.append(a, b[:9]), "site": [0] * 25 + [1] * 9}, value="dice", by="site"
    )
    welch = stats.ttest_ind(a, b[:9], equal_var=False)
    assert groups.tables["comparisons"]["pvalue"][0] == pytest.approx(welch.pvalue)


def test_a_yes_or_no_has_mcnemars_test():
    a, b = ["yes"] * 30 + ["no"] * 10, ["yes"] * 18 + ["no"] * 19 + ["yes"] * 3
    row = compare({"a": a, "b": b}, value=["a", "b"]).tables["comparisons"].iloc[0]
    assert row["pvalue"] == pytest.approx(stats.chi2.sf((12 - 3) ** 2 / 15, 1))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"measure": "auc"}, "needs a truth of two classes"),
        ({"measure": "log_loss"}, "needs a probability for each class"),
        ({"measure": "mean"}, "--value"),
        ({"measure": "aurc", "confidence": "entropy"}, "--confidence COLUMN"),
    ],
)
def test_labels_alone_say_what_they_lack(options, message):
    with pytest.raises(InputError, match=message):
        compare(CASES / "class_index.csv", **options)


def test_a_data_frames_columns_are_matched_by_their_names(rng):
    truth, x, _ = models(rng)
    words = np.array(["oak", "ash", "red oak", "fir"])
    frame = pd.DataFrame(x, columns=[f"prob_{word}" for word in words])
    for name in ("accuracy", "brier"):
        assert estimate(words[truth], frame, name).value == estimate(truth, x, name).value


def test_calls_of_yes_and_no_have_the_f1_of_the_positive_class(rng):
    truth, called = rng.random((2, 100)) < 0.3
    assert estimate(truth, called * 1, "f1").value == pytest.approx(metrics.f1_score(truth, called))
    with pytest.raises(InputError, match="Micro F1 is the accuracy"):
        estimate(*models(rng)[:2], "f1", average="micro")


def test_a_risk_of_zero_rests_on_the_accepted_cases_alone():
    found = estimate(None, np.arange(300), "selective_risk@0.05", loss=np.arange(300) < 50)
    wilson = stats.binomtest(0, 15).proportion_ci(method="wilson")
    assert found.confidence_interval() == pytest.approx(tuple(wilson), abs=1e-3)


def test_a_mean_over_small_classes_holds_its_level(rng):
    def pvalue():
        truth = rng.choice(20, 120, p=np.arange(1, 21) / 210)
        calls = np.where(rng.random((2, 120)) < 0.6, truth, rng.integers(20, size=(2, 120)))
        return compare_scores(truth, *calls, "balanced_accuracy").pvalue

    assert 0.02 < np.mean([pvalue() < 0.05 for _ in range(400)]) < 0.08
