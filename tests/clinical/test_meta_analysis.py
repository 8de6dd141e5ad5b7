"""The bivariate model, against lme4's figures and a likelihood by brute force."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, logit

from rocstrata import InputError, compare, load_example
from rocstrata.proportions.bivariate import fit_studies

STUDIES = load_example("studies")
# Five simulated studies, whose correlation is at its bound.
COUNTS = [[37, 5, 15, 150], [51, 4, 24, 252], [94, 4, 77, 153], [90, 14, 9, 126], [47, 6, 10, 116]]
FIVE = pd.DataFrame(COUNTS, columns=["TP", "FN", "FP", "TN"]).assign(study=list("abcde"))


def pooled(table, **options):
    return compare(table, **options).tables["pooled"].set_index("measure")


def test_a_file_of_tables_needs_no_option_and_matches_lme4_at_the_bound():
    rows = pooled(FIVE, inference="classical")
    assert rows.index.tolist() == ["sensitivity", "specificity"]
    assert rows["estimate"].tolist() == pytest.approx([0.90843568, 0.88921440], abs=1e-6)
    assert rows["tau2"].tolist() == pytest.approx([0.17485949, 0.51816642], abs=1e-5)


def test_the_default_is_the_exact_likelihood_with_t():
    report = compare(FIVE)
    row = report.tables["pooled"].iloc[1]
    half_width = stats.t.ppf(0.975, 3) * 0.34377300
    wanted = expit(2.08276756 + np.array([0, -half_width, half_width]))
    assert row[["estimate", "ci_low", "ci_high"]].tolist() == pytest.approx(wanted, abs=1e-4)
    assert "At its bound" in report.render()
    assert report.figures[:2] == ["sroc", "paired_forest"]
    assert not report.warnings


def test_the_fit_is_the_maximum_of_a_likelihood_by_brute_force():
    table = STUDIES[:8].copy()
    table.loc[0, "FN"], table.loc[1, "FP"], table.loc[2, ["FP", "TN"]] = 0, 0, 0
    correct = table[["TP", "TN"]].to_numpy(float)
    totals = correct + table[["FN", "FP"]].to_numpy()
    grid = np.linspace(-7, 11, 361)
    by_rate = stats.binom.pmf(correct[..., None], totals[..., None], expit(grid))

    def loglik(means, between):
        density = stats.multivariate_normal(means, between).pdf(
            np.dstack(np.meshgrid(grid, grid, indexing="ij"))
        )
        return np.log(
            np.einsum("si,ij,sj->s", by_rate[:, 0], density, by_rate[:, 1]) * 0.05**2
        ).sum()

    model = fit_studies(correct, totals)
    best = loglik(model.means[0], model.between)
    assert model.loglik == pytest.approx(best, abs=1e-4)
    for step in (0.02, -0.02):
        assert loglik(model.means[0] + [step, 0], model.between) < best
        assert loglik(model.means[0] + [0, step], model.between) < best
        assert loglik(model.means[0], model.between * (1 + step)) < best


def test_equal_studies_pool_as_one_binomial():
    table = pd.DataFrame({"study": range(6), "TP": 40, "FN": 10, "FP": 20, "TN": 80})
    report = compare(table, inference="classical")
    row = report.tables["pooled"].iloc[0]
    assert (row["estimate"], row["tau2"]) == (pytest.approx(0.8), 0)
    assert logit(row["ci_high"]) - logit(0.8) == pytest.approx(1.959964 / np.sqrt(48), abs=1e-3)
    assert "Summary ROC curve" not in [t.get_text() for t in report.plot().legends[0].get_texts()]


def test_patients_give_what_their_tables_give_and_the_figures_show_it():
    cells = {"TP": (1, 1), "FP": (0, 1), "FN": (1, 0), "TN": (0, 0)}
    rows = [
        (study["study"], truth, 0.2 + 0.6 * call + place / 1e4)
        for _, study in STUDIES[:6].iterrows()
        for cell, (truth, call) in cells.items()
        for place in range(study[cell])
    ]
    patients = pd.DataFrame(rows, columns=["hospital", "truth", "prob"])
    report = compare(STUDIES[:6])
    wanted = report.tables["pooled"]["ci_low"].tolist()
    found = pooled(patients, sites="hospital", threshold=0.5, model="empirical")["ci_low"]
    assert found[["sensitivity", "specificity"]].tolist() == pytest.approx(wanted)
    point, curve, confidence, prediction = report.plot("sroc").axes[0].lines
    (fpf,), (tpf,) = point.get_data()
    assert np.interp(fpf, *curve.get_data()) == pytest.approx(tpf, abs=1e-3)
    assert prediction.get_ydata().min() < confidence.get_ydata().min() < wanted[0]
    texts = [text.get_text() for text in report.plot("paired_forest").axes[0].texts]
    assert texts[texts.index("FN") + 1 :][:6] == STUDIES["FN"][:6].astype(str).tolist()


def test_groups_of_studies_are_compared_over_studies_and_not_patients():
    tests = compare(STUDIES, by="setting").tables["tests"].query("factor == 'setting'")
    assert set(tests["test"]) == {"meta_regression"}
    as_tests = (
        compare(STUDIES, condition="setting").tables["tests"].query("test == 'meta_regression'")
    )
    assert as_tests["pvalue"].tolist() == pytest.approx(tests["pvalue"].tolist(), abs=1e-4)
    # Ten times the patients are hardly more evidence about the studies.
    larger = STUDIES.assign(**{cell: 10 * STUDIES[cell] for cell in ("TP", "FP", "FN", "TN")})
    again = compare(larger, by="setting").tables["tests"].query("factor == 'setting'")
    assert again["statistic"].iloc[-1] < 2 * tests["statistic"].iloc[-1] + 1


@pytest.mark.parametrize("table", [FIVE[:3], FIVE.assign(FN=0)])
def test_without_a_fit_each_rate_is_pooled_alone_and_the_report_says_so(table):
    report = compare(table)
    assert "pooled separately" in report.methods
    assert "bivariate" not in report.tables
    assert report.tables["pooled"]["estimate"].between(0.8, 1).all()


def test_an_author_s_two_papers_are_two_studies_and_a_study_s_two_tables_are_asked_about():
    table = FIVE.drop(columns="study").assign(Author=list("aabcd"), Year=range(2001, 2006))
    assert pooled(table)["sites"].tolist() == [5, 5]
    twice = pd.concat([FIVE.assign(assay="old"), FIVE.assign(assay="new")])
    for options in ({}, {"sites": "study"}):
        with pytest.raises(InputError, match='condition="assay"'):
            compare(twice, **options)


def test_studies_that_are_all_perfect_have_a_perfect_mean():
    row = pooled(FIVE.assign(FN=0)).loc["sensitivity"]
    cases = FIVE["TP"].sum()
    assert (row["estimate"], row["ci_high"]) == (1, 1)
    assert row["ci_low"] == pytest.approx(cases / (cases + 1.959964**2))
    assert np.isnan(row["prediction_low"])


def test_the_flow_and_the_baseline_table_count_studies():
    table = STUDIES.assign(reason=["overlap"] * 2 + [None] * 14)
    report = compare(table, exclude="reason", describe="setting")
    assert "Of 16 studies, 2 were excluded and 14 were analyzed" in report.render("markdown")
    counts = report.tables["baseline"].set_index("level")["count"]
    assert counts.to_dict() == table["setting"][2:].value_counts().to_dict()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "setting", "measure": "sensitivity"}, "only the bivariate model compares"),
        ({"condition": "setting", "reference": "hospital", "margin": 0.05}, "compared directly"),
    ],
)
def test_what_would_rest_on_summed_tables_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        compare(STUDIES, **options)


def test_no_option_turns_a_review_into_a_sum_of_its_tables():
    table = STUDIES.drop(columns="study").assign(
        Author=list("aabcdefghijklmno"), Year=range(2001, 2017)
    )
    by_year = compare(table, by="Year:2009").tables["tests"].query("factor == 'Year'")
    assert set(by_year["test"]) == {"meta_regression"}
    table.loc[:1, "setting"] = ["hospital", "primary care"]
    with pytest.raises(InputError, match="Author\\+setting"):
        compare(table, sites="Author", by="setting")
    with pytest.raises(InputError, match="tables of one population"):
        compare(table.drop(columns="Author"), by="setting")
    assert len(pooled(STUDIES.rename(columns={"study": "Reference"}))) == 2
