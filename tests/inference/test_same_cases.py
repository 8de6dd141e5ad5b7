"""The slope along a reliability that comes from the evaluated cases."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

from rocstrata import compare


def added_variance(truth, risk, r):
    """ρ² / s times the variance of Φ⁻¹(area), from DeLong's placements over all pairs."""
    wins = risk[truth, None] > risk[~truth]
    area, influence, variance = wins.mean(), np.empty(len(truth)), 0
    for side, placements in ((truth, wins.mean(axis=1)), (~truth, wins.mean(axis=0))):
        influence[side] = (placements - area) / side.sum()
        variance += placements.var(ddof=1) / side.sum()
    rho = stats.pearsonr(influence, (risk - truth) ** 2).statistic
    return rho**2 / np.isfinite(r).mean() * variance / stats.norm.pdf(stats.norm.ppf(area)) ** 2


@pytest.mark.parametrize("without_neighbors", [0, 100])
def test_the_slope_allows_for_a_reliability_from_the_same_cases(without_neighbors, rng):
    truth, r = rng.random(600) < 0.4, rng.uniform(0.5, 1, 600)
    risk = expit(rng.normal(size=600) + r * (2 * truth - 1))
    r[:without_neighbors] = np.nan
    table = pd.DataFrame({"truth": truth, "score": risk, "r": r})

    def slope(origin):
        report = compare(table, reliability="r", along="r", reliability_from=origin)
        return report.tables["tests"].dropna(subset="slope").iloc[0]

    plain, corrected, unknown = slope("elsewhere"), slope("same-cases"), slope(None)
    se = np.sqrt(plain["se"] ** 2 + added_variance(truth, risk, r))
    pvalue = 2 * stats.norm.sf(abs(plain["slope"]) / se)
    assert se > 1.1 * plain["se"]
    assert [corrected["se"], corrected["pvalue"]] == pytest.approx([se, pvalue])
    assert [unknown["se"], unknown["pvalue_same_cases"]] == pytest.approx([plain["se"], pvalue])
