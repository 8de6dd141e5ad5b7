"""Decisions, agreement, iMRMC's variance, and plans with margins."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal, norm
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

import rocstrata
from rocstrata import InputError, reader_study, sample_size
from rocstrata.inference import agreement, u_statistics
from rocstrata.inference.planning import joint_power

STUDY = rocstrata.load_example("screening")
UNBIASED = {"covariance": "u-statistic"}


def small_study(seed, missing=0.0):
    rng = np.random.default_rng(seed)
    cells = itertools.product("ab", range(3), range(8))
    table = pd.DataFrame(cells, columns=["modality", "reader", "case"])
    table["truth"] = table["case"] % 2
    table["rating"] = rng.integers(1, 5, len(table)) + table["truth"]
    return table[(rng.random(len(table)) >= missing) | (table["case"] < 4)]


@pytest.mark.parametrize("words", [(0, 1), ("no", "yes"), ("No recall", "Recall")])
def test_a_decision_gives_the_sensitivity_and_the_rating_the_area(words):
    table = STUDY.assign(recall=np.array(words)[STUDY["recall"]])
    report = reader_study(table, decision="recall", model="empirical")
    means = report.tables["modalities"].set_index(["measure", "condition"])["estimate"]
    recalled = STUDY.groupby(["truth", "modality"])["recall"].mean()
    assert means["sensitivity", "aided"] == pytest.approx(recalled[1, "aided"])
    assert means["specificity", "unaided"] == pytest.approx(1 - recalled[0, "unaided"])
    alone = reader_study(STUDY.drop(columns="recall"), model="empirical").tables["modalities"]
    assert means["auc"].tolist() == alone["estimate"].tolist()
    assert not report.warnings


def test_a_yes_or_no_score_needs_no_threshold_and_no_model():
    report = reader_study(STUDY, score="recall")
    assert set(report.tables["modalities"]["measure"]) == {"auc", "sensitivity", "specificity"}
    assert not report.warnings
    one = {"score": "recall", "where": "reader=1"}
    assert not rocstrata.compare(STUDY, **one).warnings
    assert rocstrata.compare(STUDY, model="binormal", **one).warnings


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"decision": "rating", "score": "recall"}, "is no decision"),
        ({"decision": "recall", "threshold": 3}, "gives the yes or no"),
        ({"decision": "truth", "truth": "truth"}, "does not differ"),
        ({"model": "binormal", **UNBIASED}, "not a fitted one"),
        ({"measure": "ppv", "threshold": 3, **UNBIASED}, "not for ppv"),
        ({"fixed": "readers", **UNBIASED}, "--fixed does not apply"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        reader_study(STUDY, **options)


def test_agreement_equals_other_libraries():
    report = reader_study(STUDY, agreement=True, decision="recall", model="empirical")
    table = report.tables["agreement"].query("modality == 'aided'")
    for column, rows in (("rating", table["cutoff"].isna()), ("recall", table["cutoff"].notna())):
        ours = table[rows].set_index("statistic")["estimate"]
        wide = STUDY.query("modality == 'aided'").pivot(index="case", columns="reader")[column]
        ratings = wide.to_numpy()
        assert ours["fleiss_kappa"] == pytest.approx(fleiss_kappa(aggregate_raters(ratings)[0]))
        pairs = itertools.combinations(ratings.T, 2)
        kappas = [cohen_kappa_score(x, y, weights="linear") for x, y in pairs]
        assert ours["mean_weighted_kappa"] == pytest.approx(np.mean(kappas))
    assert "Gwet's AC1" in str(report)


def test_the_icc_of_calls_has_no_interval_and_says_what_to_use():
    report = reader_study(STUDY, agreement=True, model="empirical", threshold=3)
    rows = report.tables["agreement"].query("statistic == 'icc'")
    of_calls = rows["cutoff"].notna()
    assert of_calls.any()
    assert rows["estimate"].notna().all()
    assert rows["ci_low"].isna().equals(of_calls.rename("ci_low"))
    assert rows["reason"][of_calls].str.contains("Fleiss' kappa").all()


def test_the_icc_of_shrout_and_fleiss():
    ratings = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
    found = agreement.icc(np.array(ratings, dtype=float), 0.95)
    assert (found.estimate, found.ci_low, found.ci_high) == pytest.approx(
        (0.29, 0.02, 0.76), abs=0.005
    )


def test_errors_of_agreement_with_missing_readings_are_near_the_jackknifes():
    rng = np.random.default_rng(0)
    ratings = np.digitize(rng.normal(size=(300, 1)) + rng.normal(size=(300, 4)), [-1, 1]) * 1.0
    ratings[:, 2:][rng.random((300, 2)) < 0.4] = np.nan
    counts = np.array([(ratings == value).sum(axis=1) for value in range(3)], dtype=float).T
    for statistic, values in (
        (agreement.fleiss_kappa, counts),
        (agreement.gwet_ac1, counts),
        (agreement.mean_weighted_kappa, ratings),
    ):
        rest = [statistic(np.delete(values, i, 0), np.arange(299), 0.95)[0] for i in range(300)]
        found = statistic(values, np.arange(300), 0.95)
        assert found.se == pytest.approx(np.sqrt(299 * np.var(rest)), rel=0.02)


def test_agreement_in_a_split_plot_says_why_there_is_no_icc():
    table = STUDY[STUDY["reader"] % 2 == STUDY["case"] % 2]
    rows = reader_study(table, agreement=True, model="empirical").tables["agreement"]
    is_icc = rows["statistic"] == "icc"
    assert rows["reason"][is_icc].str.contains("read by every reader").all()
    assert (rows["se"][~is_icc] > 0).all()


def variance_by_definition(table):
    """Of a − b: the squared estimate, less its unbiased square from unrelated successes."""
    pairs = table.query("truth == 0").merge(table.query("truth == 1"), on=["modality", "reader"])
    pairs["success"] = (np.sign(pairs["rating_y"] - pairs["rating_x"]) + 1) / 2
    both = pairs.merge(pairs, how="cross", suffixes=("", "2"))
    apart = both.query("reader != reader2 and case_x != case_x2 and case_y != case_y2")
    products = apart.eval("success * success2").groupby([apart["modality"], apart["modality2"]])
    square, means = products.mean(), pairs.groupby("modality")["success"].mean()
    return (
        (means["a"] - means["b"]) ** 2 - square["a", "a"] - square["b", "b"] + 2 * square["a", "b"]
    )


@pytest.mark.parametrize("design", ["crossed", "incomplete", "nested"])
def test_the_unbiased_variance_is_its_definition(design, monkeypatch):
    monkeypatch.setattr(u_statistics, "_AT_ONCE", 50)
    table = small_study(1, missing=0.4 * (design == "incomplete"))
    if design == "nested":
        table = table.assign(reader=table["reader"] + 3 * (table["modality"] == "b"))
    report = reader_study(table, **UNBIASED)
    found = report.tables["comparisons"]["variance_unbiased"].item()
    assert found == pytest.approx(variance_by_definition(table))
    assert "Obuchowski-Rockette" not in report.methods + str(report)


def test_a_standalone_model_is_a_modality_that_every_reader_reads_alike():
    table = small_study(2).query("modality == 'a'")
    people, model = table.query("reader > 0"), table.query("reader == 0")
    copies = pd.concat([people, *(model.assign(reader=r, modality="b") for r in (1, 2))])
    found = reader_study(table, standalone=0, **UNBIASED).tables["comparisons"]
    assert found["variance_unbiased"].item() == pytest.approx(variance_by_definition(copies))


def test_a_negative_variance_is_reported():
    table = next(t for t in map(small_study, range(50)) if variance_by_definition(t) < -1e-6)
    report = reader_study(table, **UNBIASED)
    row = report.tables["comparisons"].iloc[0]
    assert row["variance_unbiased"] < 0
    assert np.isnan([row["se"], row["pvalue"], row["ci_low"]]).all()
    assert any("variance is negative" in note for note in report.notes)


def test_groups_with_the_unbiased_variance_are_studies_of_their_own():
    table = STUDY.assign(site=np.where(STUDY["case"] % 2, "x", "y"))
    options = {"decision": "recall", **UNBIASED}
    found = reader_study(table, by="site", **options).tables["comparisons"].query("group_x == 'x'")
    alone = reader_study(table, where="site=x", **options).tables["comparisons"]
    assert found["se"].tolist() == pytest.approx(alone["se"].tolist())


def test_joint_power_is_the_normal_distributions():
    matrix = np.array([[1, 0.5, -0.3], [0.5, 1, 0.1], [-0.3, 0.1, 1]])
    expected = multivariate_normal(cov=matrix).cdf(norm.ppf([0.8, 0.9, 0.7]))
    assert joint_power([0.8, 0.9, 0.7], matrix) == pytest.approx(expected, abs=5e-4)
    assert joint_power([0.8, 0.9], np.ones((2, 2))) == pytest.approx(0.8, abs=1e-3)


def test_a_margin_for_equal_proportions_needs_about_the_textbooks_cases():
    textbook = (norm.ppf(0.975) + norm.ppf(0.8)) ** 2 * 2 * 0.6 * 0.4 / 0.03**2
    cases = sample_size(proportions=[0.6, 0.6], margin=0.03).tables["size"]["n_first"].item()
    assert cases == pytest.approx(textbook, rel=0.005)
    turned = rocstrata.plan_proportions(0.1, 0.12, discordant=0.1, margin=0.05, alternative="less")
    assert turned.cases == rocstrata.plan_proportions(0.9, 0.88, discordant=0.1, margin=0.05).cases


def test_a_pilots_power_follows_from_its_standard_error():
    options = {"where": "reader=1", "ignore": "recall", "model": "empirical", "margin": 0.1}
    options["reference"] = "unaided"
    se = rocstrata.compare(STUDY, **options).tables["comparisons"]["se"].item()
    # Four times the pilot's cases, which have errors enough for the formula.
    options["margin"] = 0.04
    power = sample_size(STUDY, difference=0, cases=640, **options).tables["size"]["power"].item()
    assert power == pytest.approx(norm.cdf(0.04 / (se / 2) - norm.ppf(0.975)))


def test_co_primary_endpoints_have_less_power_than_each_alone():
    options = {"decision": "recall", "reference": "unaided", "readers": 6, "cases": 100}
    margins = ["sensitivity=0.01", "specificity=0.05"]
    row = sample_size(STUDY, margin=margins, co_primary=True, **options).tables["size"].iloc[0]
    each = [sample_size(STUDY, margin=m, **options).tables["size"]["power"].item() for m in margins]
    assert [row["power_sensitivity"], row["power_specificity"]] == pytest.approx(each)
    assert sum(each) - 1 < row["power"] < min(each)


def test_a_plan_on_the_wrong_side_of_its_margin_is_refused():
    with pytest.raises(InputError, match="good side of its margin"):
        sample_size(auc=[0.7, 0.8], margin=0.05)
    with pytest.raises(InputError, match="good side of its margin"):
        sample_size(STUDY, reference="aided", margin=0.01, model="empirical")


def test_the_methods_say_which_margin_is_whose():
    margins = {"sensitivity": 0.05, "specificity": 0.2}
    report = reader_study(STUDY, threshold=3, margin=margins, co_primary=True, reference="unaided")
    for measure, margin in margins.items():
        assert f" {margin} for {measure}" in report.methods
    assert "one-sided significance level of 0.025" in report.methods


def test_a_plan_for_less_claims_that_the_second_is_non_inferior():
    report = sample_size(proportions=[0.85, 0.9], margin=0.03, alternative="less")
    assert "To show 0.9 non-inferior to 0.85" in report.methods
    turned = sample_size(proportions=[0.9, 0.85], margin=0.03)
    assert report.findings == turned.findings


@pytest.mark.parametrize(("area", "is_few"), [(0.98, True), (0.8, False)])
def test_a_plan_with_a_margin_says_where_its_power_comes_from(area, is_few):
    report = sample_size(auc=[area, area], correlation=0.6, margin=0.05, model="empirical")
    assert ("500 simulated studies" in report.methods) == is_few
    assert ("z test" in report.methods) != is_few
    assert not report.warnings
