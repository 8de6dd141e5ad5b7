import io

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from rocstrata import (
    InputError,
    add_reliability,
    compare,
    load_example,
    local_reliability,
    monitor,
    study,
)
from rocstrata.reliability import learners


@pytest.fixture
def known(rng):
    table = pd.DataFrame(rng.normal(size=(120, 2)) * [1, 50], columns=["size", "density"])
    return table.assign(truth=np.tile([0, 1], 60), o=rng.random(120))


def scaled(table, pool):
    features = pool[["size", "density"]]
    return 2 * (table[features.columns] - features.min()) / (features.max() - features.min()) - 1


def test_only_features_enter_the_distance(known, rng):
    extra = known.assign(
        case_id=rng.permutation(120) * 7,
        y_pred=known["o"] > 0.5,
        sick=known["truth"],
        line=range(120),
        site_code=1,
        dose=3,
    )
    result = add_reliability(extra, radius=0.3)
    expected = local_reliability(scaled(known, known), known["truth"], known["o"], radius=0.3)
    pd.testing.assert_frame_equal(result.drop(columns=["r", "n_neighbors", "r_from"]), extra)
    assert result["r"].to_numpy() == pytest.approx(expected.reliability, nan_ok=True)
    assert "'dose' is constant" in " ".join(result.attrs["notes"])


def test_folds_and_patients_limit_the_neighbors(known):
    table = known.assign(fold=np.arange(120) // 60, patient=np.arange(120) // 3)
    assert set(add_reliability(table, radius=9)["n_neighbors"]) == {57}


def test_reliability_of_saved_predictions_is_the_studys():
    found = add_reliability(load_example("predictions"))["r"].to_numpy()
    assert found == pytest.approx(load_example()["r"].to_numpy(), abs=1e-5, nan_ok=True)


def test_new_cases_are_scaled_by_the_pool(known):
    new = known[["density", "size"]][:30] * 1.5
    expected = local_reliability(
        scaled(known, known), known["truth"], known["o"], radius=0.3, queries=scaled(new, known)
    )
    assert add_reliability(new, pool=known, radius=0.3)["r"].to_numpy() == pytest.approx(
        expected.reliability, nan_ok=True
    )


def test_several_models_each_get_a_reliability(known):
    table = add_reliability(
        known.rename(columns={"o": "o_a"}).assign(
            o_b=known["truth"] * 0.8 + 0.1 + 1e-9 * known["o"]
        )
    )
    assert table["r_b"].dropna().to_numpy() == pytest.approx(0.99)
    assert compare(table).tables["estimates"]["condition"].unique().tolist() == ["a", "b"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"sex": ["f", "m"] * 60}, "feature 'sex' is not numeric"),
        ({"age": [np.nan, *range(119)]}, "row 0, column 'age'"),
        ({"o": np.linspace(-3, 3, 120)}, "column 'o'.*outside"),
        ({"r": 0.5}, "already has 'r'"),
    ],
)
def test_bad_tables_are_refused_by_name(change, message, known):
    with pytest.raises(InputError, match=message):
        add_reliability(known.assign(**change))


def test_the_papers_experiment_and_its_saved_table():
    report = study(load_example("features"))
    overall = report.tables["estimates"].query("group == 'all'")
    assert overall["condition"].tolist() == ["bpnn", "grnn", "svm"]
    assert (overall["auc"] > 0.9).all()
    assert report.tables["tests"].query("test == 'folds'")["pvalue"].notna().sum() == 3
    for name in ("estimates", "comparisons"):
        pd.testing.assert_frame_equal(compare(report.cases).tables[name], report.tables[name])
    shipped = load_example("strata")
    assert report.cases["o_grnn"].to_numpy() == pytest.approx(shipped["o"], rel=1e-5)


def test_noise_stays_at_chance_even_where_patients_repeat(rng):
    noise = (
        pd.DataFrame(rng.normal(size=(500, 5)))
        .add_prefix("x")
        .assign(truth=np.tile([0, 1], 250), patient=range(500))
    )
    models = ["bpnn", "grnn", "svm", KNeighborsClassifier(1)]
    overall = (
        study(pd.concat([noise] * 2), classifier=models).tables["estimates"].query("group == 'all'")
    )
    assert overall["auc"].to_numpy() == pytest.approx(0.5, abs=0.1)


def test_training_dependent_reliability_is_optimistic():
    def mean_r(**options):
        return study(load_example("features"), classifier="grnn", **options).cases["r"].mean()

    assert mean_r(training_dependent=True) > mean_r() + 0.02


def test_radii_side_by_side_with_a_pipeline():
    pipeline = make_pipeline(StandardScaler(), LogisticRegression())
    tables = study(
        load_example("features"), classifier={"mine": pipeline}, radius=[0.4, 0.7]
    ).tables
    means = tables["neighbors"].query("group == 'all'").set_index("condition")["mean_neighbors"]
    assert means["mine, radius 0.4"] < means["mine, radius 0.7"]
    assert "conditions" not in set(tables["comparisons"]["family"])


def test_without_scikit_learn_the_svm_is_named(monkeypatch):
    monkeypatch.setattr(learners, "has_sklearn", lambda: False)
    assert "pip install scikit-learn" in " ".join(study(load_example("features")[::3]).notes)
    with pytest.raises(InputError, match="pip install scikit-learn"):
        study(load_example("features"), classifier="svm")


def test_soft_study_recovers_fractional_labels(rng):
    x = rng.normal(size=240)
    table = {
        "x": x,
        "patient": np.arange(240) // 4,
        "ref_a": 1 / (1 + np.exp(-x)),
        "ref_b": 1 / (1 + np.exp(x)),
    }
    report = study(table, repeats=3, folds=4)
    assert report.cases["pred_a"].to_numpy() == pytest.approx(report.cases["ref_a"], abs=0.01)
    assert compare(report.cases).tables["soft"]["estimate"].tolist() == pytest.approx(
        report.tables["soft"]["estimate"].tolist()
    )


def test_monitor_against_scipy():
    table = load_example("monitor")
    rows = monitor(table).tables["monitor"]
    first, last = (table["r"][table["month"] == month] for month in ("2026-01", "2026-08"))
    fisher = stats.fisher_exact([[r.isna().sum(), r.notna().sum()] for r in (first, last)])
    assert rows["no_neighbor_pvalue"][7] == pytest.approx(fisher.pvalue)
    assert rows["mean_r_pvalue"][7] == pytest.approx(
        stats.mannwhitneyu(first.dropna(), last.dropna()).pvalue
    )
    assert rows.loc[7, ["mean_r_low", "mean_r_high"]].tolist() == pytest.approx(
        stats.ttest_1samp(last.dropna(), 0).confidence_interval()
    )
    assert rows.filter(like="adjusted").min().min() == pytest.approx(
        14 * rows.filter(regex="pvalue$").min().min()
    )


def test_monitor_groups_dates_and_takes_a_baseline_file(write, rng):
    days = pd.date_range("2026-01-01", periods=90).repeat(3)
    table = pd.DataFrame({"date": days, "r": rng.uniform(0.8, 1, 270)})[::-1]
    baseline = write(
        pd.DataFrame({"r": rng.uniform(0.5, 0.9, 100)}).to_csv(index=False), "pool.csv"
    )
    rows = monitor(table, period="date", every="month", baseline=baseline).tables["monitor"]
    assert rows["period"].tolist() == ["pool.csv", "2026-01", "2026-02", "2026-03"]
    assert rows["shifted"].tolist() == [False, True, True, True]


def test_named_periods_keep_the_files_order():
    assert monitor({"month": ["Jan", "Feb"], "r": [0.9, 0.8]}).tables["monitor"][
        "period"
    ].tolist() == ["Jan", "Feb"]


def test_embeddings_come_as_arrays(run, rng, tmp_path):
    values, truth, o = rng.normal(size=(80, 20)), np.tile([0, 1], 40), rng.random(80).round(3)
    table = pd.DataFrame({"site": np.repeat(["a", "b"], 40), "truth": truth, "o": o})
    table.to_csv("results.csv", index=False)
    np.save("embeddings.npy", values)
    np.savez("all.npz", features=values, truth=truth, o=o)
    options = ["--metric", "cosine", "--neighbors", 5]

    def reliabilities(*arguments):
        return pd.read_csv(io.StringIO(run("reliability", *arguments, *options).out))["r"].tolist()

    def expected(rows):
        found = local_reliability(values[rows], truth[rows], o[rows], metric="cosine", neighbors=5)
        return pytest.approx(found.reliability)

    beside = ["results.csv", "--embeddings", "embeddings.npy"]
    assert reliabilities("all.npz") == reliabilities(*beside) == expected(slice(None))
    assert reliabilities(*beside, "--where", "site=b") == expected(slice(40, None))
    with pytest.raises(InputError, match="a row for each"):
        add_reliability(table, embeddings=values[1:])


def test_one_study_gives_both_schemes_and_the_folds_features():
    table = load_example("features")
    plain, dependent = (
        study(table, classifier="grnn", radius=0.55, along="r", training_dependent=d)
        for d in (False, True)
    )
    both = plain.tables["scheme_estimates"].groupby("scheme")["n"].agg(list)
    assert both["training-independent"] == plain.tables["estimates"]["n"].tolist()
    assert both["training-dependent"] == dependent.tables["estimates"]["n"].tolist()
    texture = table["mean_texture"]
    scaled = 2 * (texture - texture.min()) / np.ptp(texture) - 1
    medians = plain.tables["fold_features"].query("feature == 'mean_texture'")["median"]
    assert medians.tolist() == pytest.approx(scaled.groupby(plain.cases["fold"]).median().tolist())
    assert {"features", "schemes", "smooth"} <= set(plain.figures)


CLASSES = ["prob_0", "prob_1", "prob_2", "prob_3"]


@pytest.fixture
def classes(known, rng):
    table = known[["size", "density"]].assign(label=np.tile([2, 0, 3, 1], 30))
    table[CLASSES] = rng.dirichlet(np.ones(4), 120)
    return table


def by_hand(table, errors, radius=0.5):
    points = scaled(table, table).to_numpy()
    near = np.linalg.norm(points[:, None] - points, axis=2) <= radius
    near &= ~np.eye(len(table), dtype=bool) & ~np.isnan(errors)
    means = [errors[row].mean() if row.any() else np.nan for row in near]
    return pytest.approx(1 - np.array(means), nan_ok=True)


def errors_of(table, criterion):
    p, label = table[CLASSES].to_numpy(), table["label"].to_numpy()
    true = p[np.arange(len(p)), label]
    return {
        "mse": ((p**2).sum(axis=1) - 2 * true + 1) / 2,
        "mae": 1 - true,
        "error_rate": (true < p.max(axis=1)) * 1.0,
    }[criterion]


@pytest.mark.parametrize("criterion", ["mse", "mae", "error_rate"])
@pytest.mark.parametrize("absent", [None, 1])
def test_several_classes_by_hand(criterion, absent, classes):
    table = classes[classes["label"] != absent]
    found = add_reliability(table, radius=0.5, criterion=criterion)
    pd.testing.assert_frame_equal(found[table.columns], table)
    assert found["r"].to_numpy() == by_hand(table, errors_of(table, criterion))
    assert ("one more class" in " ".join(found.attrs["notes"])) == (absent is not None)


def test_named_classes_as_logits_beside_a_copy_of_the_truth(classes):
    animals = np.array(["owl", "cat", "fox", "dog"])
    table = classes[["size", "density"]].assign(label=animals[classes["label"]])
    table[[f"logit_{name}" for name in animals]] = np.log(classes[CLASSES].to_numpy()) + 1
    found = add_reliability(table.assign(kind=classes["label"] ** 2), radius=0.5)
    assert found["r"].to_numpy() == by_hand(classes, errors_of(classes, "mse"))
    assert "'kind' repeats the truth" in " ".join(found.attrs["notes"])


def test_a_case_that_lacks_a_probability_is_no_ones_neighbor(classes):
    middle = classes[["size", "density"]].abs().rank().sum(axis=1).idxmin()
    classes.loc[middle, "prob_2"] = np.nan
    found = add_reliability(classes, radius=0.5)
    assert found["r"].to_numpy() == by_hand(classes, errors_of(classes, "mse"))


def test_two_models_of_several_classes_judge_new_cases(classes):
    pool = classes.rename(columns=lambda name: name.replace("prob", "a_prob"))
    pool[[f"b_{name}" for name in CLASSES]] = np.eye(4)[classes["label"]] * 0.6 + 0.1
    found = add_reliability(classes[["density", "size"]], pool=pool, radius=0, criterion="mae")
    assert found["r_a"].to_numpy() == pytest.approx(1 - errors_of(classes, "mae"))
    assert found["r_b"].to_numpy() == pytest.approx(0.7)


@pytest.mark.parametrize("positive", [[2], [1, 2]])
def test_some_classes_against_the_rest(positive, classes):
    score = sum(classes[f"prob_{label}"] for label in positive)
    errors = (classes["label"].isin(positive) - score).to_numpy() ** 2
    found = add_reliability(classes, radius=0.5, positive=list(map(str, positive)))
    assert found["r"].to_numpy() == by_hand(classes, errors)


def test_class_scores_that_are_no_probabilities_are_refused(classes):
    with pytest.raises(InputError, match="sum to more than 1"):
        add_reliability(classes.assign(prob_0=0.9 - classes["prob_0"] / 9))


def test_compare_reads_the_reliability_of_the_digits(run):
    digits = load_example("digits")
    is_right = digits.filter(like="prob_").to_numpy().argmax(axis=1) == digits["label"]
    assert 0.89 < is_right.mean() < 0.91
    digits.to_csv("digits.csv", index=False)
    np.save("pixels.npy", load_digits().data)
    options = ["--embeddings", "pixels.npy", "--neighbors", 10, "--out", "judged.csv"]
    run("reliability", "digits.csv", *options)
    judged = pd.read_csv("judged.csv")
    assert judged.columns.tolist() == [*digits.columns, "r", "n_neighbors", "r_from"]
    assert judged["r"][is_right].mean() > judged["r"][~is_right].mean() + 0.05
    assert compare("judged.csv", model="empirical").tables["estimates"]["group"].nunique() > 1
