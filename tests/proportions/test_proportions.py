import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import (
    confint_proportions_2indep,
    power_proportions_2indep,
    proportion_confint,
)

import rocstrata
from rocstrata.inference.families import adjust
from rocstrata.proportions.intervals import effective_size

counts = st.integers(1, 400).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n)))
THEIR_NAMES = {
    "wilson": "wilson",
    "clopper_pearson": "beta",
    "jeffreys": "jeffreys",
    "agresti_coull": "agresti_coull",
}


@given(counts, st.sampled_from([0.8, 0.95, 0.999]))
def test_intervals_against_statsmodels_and_scipy(count, level):
    k, n = count
    for method, name in THEIR_NAMES.items():
        low, high = proportion_confint(k, n, 1 - level, name)
        found = rocstrata.binomial_interval(k, n, method=method, confidence_level=level)
        assert found == pytest.approx((low if k else 0, high if k < n else 1))
    corrected = stats.binomtest(k, n).proportion_ci(level, "wilsoncc")
    assert rocstrata.binomial_interval(
        k, n, method="wilson_cc", confidence_level=level
    ) == pytest.approx(corrected)


def test_intervals_are_vectorized():
    low, _ = rocstrata.binomial_interval([0, 18], 20)
    assert low.tolist() == [0, rocstrata.binomial_interval(18, 20).low]


@given(counts, counts)
def test_newcombe_against_statsmodels(first, second):
    result = rocstrata.compare_proportions(*first, *second)
    low, high = result.confidence_interval()
    assert (low, high) == pytest.approx(
        confint_proportions_2indep(*first, *second, method="newcomb")
    )
    assert (result.pvalue < 0.05) == (low > 0 or high < 0)


def test_tango_and_mcnemar():
    result = rocstrata.compare_paired_proportions(36, 12, 2, 0)
    assert result.confidence_interval() == pytest.approx(
        (0.061112, 0.344709), abs=1e-6
    )  # PropCIs 0.3
    assert result.pvalue_exact == pytest.approx(stats.binomtest(2, 14).pvalue)
    assert result.pvalue_midp == pytest.approx(result.pvalue_exact - stats.binom.pmf(2, 14, 0.5))
    assert rocstrata.compare_paired_proportions(5, 0, 0, 5).pvalue_midp == 1
    assert rocstrata.compare_paired_proportions(5, 0, 0, 5).pvalue == 1


def test_the_paired_pvalue_is_the_one_that_reports_print():
    result = rocstrata.compare_paired_proportions(36, 12, 2, 0)
    mcnemar = stats.chi2.sf((12 - 2) ** 2 / (12 + 2), 1)
    assert result.pvalue == pytest.approx(mcnemar)
    report = rocstrata.proportion_summary(48, 50, versus=(38, 50), both=36)
    row = report.tables["proportion_comparisons"].iloc[0]
    assert (row["pvalue"], row["pvalue_midp"]) == (result.pvalue, result.pvalue_midp)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=12))
def test_adjustments_against_statsmodels(pvalues):
    for method in ("bonferroni", "fdr_bh"):
        found = adjust(np.array([np.nan, *pvalues]), method)
        assert np.isnan(found[0])
        assert found[1:] == pytest.approx(multipletests(pvalues, method=method)[1])


def test_holm_against_statsmodels(rng):
    pvalues = rng.random(15) ** 4
    assert adjust(pvalues, "holm") == pytest.approx(multipletests(pvalues, method="holm")[1])


def test_copies_are_worth_one_case(rng):
    size = effective_size(np.repeat(rng.random(200) < 0.7, 5), np.repeat(np.arange(200), 5))
    assert size == pytest.approx(200, rel=0.03)


def test_width_is_reached_by_the_planned_cases():
    plan = rocstrata.plan_width(sensitivity=0.8, specificity=0.95, width=0.1, prevalence=0.1)
    n = plan.groups["positive"]
    assert np.ptp(proportion_confint(0.8 * n, n, method="wilson")) <= 0.1
    assert np.ptp(proportion_confint(0.8 * (n - 1), n - 1, method="wilson")) > 0.1
    assert plan.cases == pytest.approx(10 * n, abs=10)


def test_power_of_two_proportions_against_statsmodels():
    theirs = power_proportions_2indep(0.1, 0.8, 150).power
    assert rocstrata.plan_proportions(0.9, 0.8, cases=300).power == pytest.approx(theirs, abs=1e-4)


def test_impossible_discordance_is_refused():
    with pytest.raises(rocstrata.InputError, match=r"from 0\.1 to 0\.3"):
        rocstrata.plan_proportions(0.9, 0.8, discordant=0.05)
