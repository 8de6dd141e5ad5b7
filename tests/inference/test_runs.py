"""The variance between runs, against a two-way analysis of variance of the squared errors."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

from rocstrata import compare

RUNS, CASES = 4, 300


@pytest.fixture
def study(rng):
    """The tables for two models with four seeds each, and each model's (run, case) losses."""
    truth = np.tile([0, 1], CASES // 2)
    frames, losses = [], {}
    for model, unsteady in (("a", 0.25), ("b", 0.4)):
        skill = 1 + unsteady * np.linspace(-1, 1, RUNS)[:, None]
        noise = 0.5 * rng.normal(size=CASES) + rng.normal(size=(RUNS, CASES))
        risks = expit(skill * (2 * truth - 1) + noise)
        losses[model] = (risks - truth) ** 2
        for seed, risk in enumerate(risks):
            columns = {"case": range(CASES), "truth": truth, "score": risk}
            frames.append(pd.DataFrame(columns).assign(model=model, seed=seed))
    table = pd.concat(frames, ignore_index=True)
    report = compare(
        table, condition="model", iteration="seed", measure="brier", inference="classical"
    )
    return report.tables, losses


def of_cases(loss):
    return loss.mean(axis=0).var() / CASES


def of_run_means(loss):
    return loss.mean(axis=1).var(ddof=1) / RUNS


def of_runs(loss):
    """(MS of runs − MS of residuals) / (runs × cases), with the cases' divisor n and not n − 1."""
    residuals = loss - loss.mean(axis=0) - loss.mean(axis=1, keepdims=True) + loss.mean()
    residual_square = np.square(residuals).sum() / ((RUNS - 1) * CASES)
    excess = of_run_means(loss) - residual_square / (RUNS * CASES)
    assert 0 < excess < 0.99 * of_run_means(loss), "both terms must show in these data"
    return excess


def test_a_mean_over_runs_adds_the_spread_that_the_cases_do_not_explain(study):
    tables, losses = study
    expected = [np.sqrt(of_cases(loss) + of_runs(loss)) for loss in losses.values()]
    assert tables["estimates"]["se"].tolist() == pytest.approx(expected)


def test_its_interval_has_satterthwaites_degrees_of_freedom(study):
    tables, losses = study
    for row, loss in zip(tables["estimates"].itertuples(), losses.values(), strict=True):
        df = (RUNS - 1) * (row.se**2 / of_run_means(loss)) ** 2
        expected = stats.t.interval(0.95, df, loss.mean(), row.se)
        assert (row.ci_low, row.ci_high) == pytest.approx(expected)


def test_two_models_with_unequal_spread_have_welchs_test(study):
    tables, losses = study
    a, b = losses.values()
    variance = of_cases(a - b) + of_runs(a) + of_runs(b)
    df = (RUNS - 1) * variance**2 / (of_run_means(a) ** 2 + of_run_means(b) ** 2)
    pvalue = 2 * stats.t.sf(abs((a - b).mean()) / np.sqrt(variance), df)
    found = tables["comparisons"].loc[0, ["se", "df", "pvalue"]]
    assert found.tolist() == pytest.approx([np.sqrt(variance), df, pvalue])
