"""Nested logistic models, against statsmodels and a bootstrap by hand."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.special import expit
from sklearn.metrics import brier_score_loss, roc_auc_score
from statsmodels.genmod.families import Binomial

from rocstrata import InputError, added_value

MODEL = {"truth": "y", "base": ["age", "stage"], "marker": "psa:log2", "resamples": 20}
BASE, EXTENDED = "y ~ age + stage", "y ~ age + stage + np.log2(psa)"


@pytest.fixture
def table(rng):
    table = pd.DataFrame({"age": rng.normal(60, 9, 240), "psa": rng.lognormal(1, 1, 240)})
    table["stage"] = rng.choice(["I", "II", "III"], 240)
    logits = 0.05 * (table["age"] - 60) + 0.6 * np.log(table["psa"]) - 1
    return table.assign(y=(rng.random(240) < expit(logits)) * 1)


def test_the_test_and_the_odds_ratios_are_statsmodels_on_the_complete_cases(table):
    table.loc[:9, "psa"], table.loc[10:14, "stage"] = np.nan, "NA"
    report = added_value(table, **MODEL)
    base, extended = (smf.logit(formula, table[15:]).fit(disp=0) for formula in (BASE, EXTENDED))
    test = report.tables["tests"].iloc[0]
    assert (test["test"], test["df"]) == ("likelihood_ratio", 1)
    assert test["statistic"] == pytest.approx(2 * (extended.llf - base.llf))
    rows = report.tables["coefficients"].set_index("term")
    rows = rows.loc[["intercept", "stage: II", "stage: III", "age", "log2(psa)"]]
    assert rows["odds_ratio"].to_numpy() == pytest.approx(np.exp(extended.params))
    assert rows[["ci_low", "ci_high"]].to_numpy() == pytest.approx(np.exp(extended.conf_int()))
    assert rows["pvalue"].to_numpy() == pytest.approx(extended.pvalues)
    assert "15 cases with a missing predictor" in report.methods
    assert not report.warnings


def test_the_correction_is_harrell_s(table):
    def performance(fit, cases):
        risks = fit.predict(cases)
        return np.array([roc_auc_score(cases["y"], risks), brier_score_loss(cases["y"], risks)])

    rng, optimism = np.random.default_rng(7), []
    for _ in range(20):
        resample = table.iloc[rng.integers(240, size=240)]
        fit = smf.logit(EXTENDED, resample).fit(disp=0)
        optimism.append(performance(fit, resample) - performance(fit, table))
    apparent = performance(smf.logit(EXTENDED, table).fit(disp=0), table)
    rows = added_value(table, **MODEL, seed=7).tables["estimates"].query("condition == 'extended'")
    assert rows["apparent"].to_numpy() == pytest.approx(apparent)
    assert rows["estimate"].to_numpy() == pytest.approx(apparent - np.mean(optimism, 0), abs=2e-5)


def test_copies_of_a_patient_add_no_evidence(table):
    once = table.assign(patient=range(240))
    tables = added_value(pd.concat([once] * 3), **MODEL).tables
    null = smf.glm(BASE, table, family=Binomial()).fit()
    # The marker's part that the base model leaves, weighted as the null model weights the cases.
    weights = null.mu * (1 - null.mu)
    rest = smf.wls("np.log2(psa) ~ age + stage", table, weights=weights).fit().resid
    scores = rest * null.resid_response
    assert tables["tests"]["test"].item() == "robust_score"
    assert tables["tests"]["statistic"].item() == pytest.approx(
        scores.sum() ** 2 / (scores**2).sum()
    )
    robust = smf.logit(EXTENDED, table).fit(disp=0, cov_type="HC0").bse.iloc[-1]
    assert tables["coefficients"]["se"].iloc[-1] == pytest.approx(robust * np.sqrt(240 / 239))
    alone = added_value(once, **MODEL).tables["estimates"]
    assert tables["estimates"]["se"].to_numpy() == pytest.approx(alone["se"], rel=1e-3)


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (lambda t: t["y"] + t["age"] / 1000, "'new' separates the classes"),
        (lambda t: np.where((t["y"] == 0) & (t.index < 9), "rare", "usual"), "value 'rare' has"),
        (lambda t: t["age"] + t["y"] * 0.5 + t["psa"] % 0.1, "Together, the predictors separate"),
        (lambda t: 12 * t["age"] + 3, "'new' is collinear with 'age'"),
        (lambda t: t["stage"] == "I", "collinear with 'stage: II', 'stage: III'"),
        (lambda t: 1.5, "has one value"),
    ],
)
def test_what_has_no_estimate_is_named(table, column, message):
    with pytest.raises(InputError, match=message):
        added_value(table.assign(new=column(table)), **MODEL | {"marker": "new"})


def test_an_outlier_and_a_rare_category_are_no_separation(table):
    table.loc[table["y"].idxmax(), "psa"] = 1e5
    table.loc[[table["y"].idxmin(), table["y"][::-1].idxmax()], "stage"] = "IV"
    rows = added_value(table, **MODEL | {"marker": "psa"}).tables
    with np.errstate(all="ignore"):
        fit = smf.logit("y ~ age + stage + psa", table).fit(disp=0)
    assert rows["coefficients"]["coefficient"].iloc[-1] == pytest.approx(fit.params["psa"])
    assert rows["estimates"]["se"].between(0.001, 0.1).all()


def test_the_command_takes_lists_or_repeated_options(table, run, write):
    path = write(table.to_csv(index=False))
    options = ("--marker", "psa", "--truth", "y", "--resamples", "20")
    listed = run("added-value", path, "--base", "age", "stage", *options)
    assert "stage: III vs I" in listed.out
    assert listed == run("added-value", "--base", "age", "--base", "stage", *options, path)
    assert "needs --base" in run("added-value", path, *options).err


def test_categories_are_ordered_and_merged_and_numbers_rescaled_as_asked(table):
    rows = added_value(table, **MODEL | {"base": ["age:per10", "stage:III,I+II"]}).tables
    fit = smf.logit("y ~ I(age / 10) + I(1 * (stage != 'III')) + np.log2(psa)", table).fit(disp=0)
    terms = rows["coefficients"].set_index("term")["coefficient"]
    assert terms.index.tolist() == ["intercept", "age/10", "stage: I or II", "log2(psa)"]
    assert terms.to_numpy() == pytest.approx(fit.params)


def test_with_many_cases_the_standard_error_is_that_of_a_fixed_model(table):
    many = pd.concat([table] * 5)
    many = many.assign(y=np.random.default_rng(1).binomial(1, 0.2 + 0.5 * (many["psa"] > 3)))
    rows = added_value(many, **MODEL | {"resamples": 200}, cluster="none").tables["estimates"]
    errors = (smf.logit(EXTENDED, many).fit(disp=0).predict() - many["y"]) ** 2
    assert rows["se"].iloc[-1] == pytest.approx(errors.sem(), rel=0.15)


def test_the_methods_say_how_a_limit_of_detection_was_read(table):
    table["psa"] = table["psa"].astype(str).mask(table["psa"] < 0.5, "<0.5")
    assert "psa beyond a limit of detection" in added_value(table, **MODEL, describe="psa").methods
