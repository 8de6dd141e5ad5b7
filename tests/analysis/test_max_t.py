"""The max-t adjustment in a report, against DeLong's covariance and SciPy's normal integral."""

import numpy as np
import pytest
from scipy import optimize, stats

import rocstrata


def delong(truth, scores):
    """The areas and their covariance, from every pair of a positive and a negative case."""
    wins = np.array([score[truth == 1, None] > score[truth == 0] for score in scores])
    placements = wins.mean(axis=2), wins.mean(axis=1)
    return wins.mean(axis=(1, 2)), sum(np.cov(p) / p.shape[1] for p in placements)


@pytest.mark.parametrize(
    ("options", "signs"),
    [
        ({}, (-1, 1)),
        ({"alternative": "greater"}, (1,)),
        ({"alternative": "less"}, (-1,)),
        ({"margin": 0.01}, (1,)),
    ],
    ids=["two-sided", "greater", "less", "margin"],
)
def test_max_t_counts_the_tails_of_its_hypothesis(options, signs, rng):
    """The models are equally good, since one tail and two differ most where p is not small."""
    truth = np.arange(400) % 2
    common = rng.normal(size=400) + 1.2 * truth
    scores = {name: common + rng.normal(size=400) / 2 for name in ("a", "b", "c", "old")}
    areas, covariance = delong(truth, scores.values())
    contrasts = np.column_stack([np.eye(3), -np.ones(3)])
    gaps, covariance = contrasts @ areas, contrasts @ covariance @ contrasts.T
    se = np.sqrt(np.diag(covariance))
    normal = stats.multivariate_normal(cov=covariance / np.outer(se, se), seed=0)

    def chance_that_any_exceeds(z):
        lowest = -z if len(signs) == 2 else -np.inf
        return 1 - normal.cdf(np.full(3, z), lower_limit=np.full(3, lowest))

    statistics = np.max([sign * (gaps + options.get("margin", 0)) / se for sign in signs], axis=0)
    # A one-sided test is judged at half the level.
    alpha = 0.025 * len(signs)
    critical = optimize.brentq(lambda z: chance_that_any_exceeds(z) - alpha, 1.5, 3, xtol=1e-3)

    report = rocstrata.compare(
        {"truth": truth, **scores}, model="empirical", reference="old", adjust="max-t", **options
    )
    rows = report.tables["comparisons"]
    assert rows["difference"].tolist() == pytest.approx(gaps)
    expected = [chance_that_any_exceeds(z) for z in statistics]
    assert rows["pvalue_adjusted"].tolist() == pytest.approx(expected, abs=0.002)
    assert rows["ci_low_adjusted"].tolist() == pytest.approx(gaps - critical * se, abs=2e-4)
