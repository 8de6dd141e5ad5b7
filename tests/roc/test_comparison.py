import numpy as np
import pytest
from scipy import optimize, stats

from rocstrata import InputError, compare_auc, empirical_auc, fit_binormal, fit_bivariate
from rocstrata.inference.omnibus import homogeneity_test, trend_test
from rocstrata.inference.pivots import wald_pivot
from rocstrata.inference.scales import IDENTITY

MODELS = ["binormal", "proper", "empirical"]


def apart(truth, x, y):
    first = np.arange(len(truth)) < len(truth) // 2
    return truth, np.where(first, x, np.nan), np.where(first, np.nan, y)


def test_unpaired_test_from_the_two_fits(pair):
    truth, x, y = apart(*np.tile(pair, 2))
    fits = fit_binormal(truth, x), fit_binormal(truth, y)
    d = stats.norm.ppf([fit.auc for fit in fits])
    se = [fit.se for fit in fits] / stats.norm.pdf(d)
    result = compare_auc(truth, x, y)
    assert (result.design, result.method) == ("unpaired", "independent")
    assert result.pvalue == pytest.approx(2 * stats.norm.sf(abs(d[0] - d[1]) / np.hypot(*se)))


def test_delong_by_brute_force(pair):
    truth, *scores = pair
    x, y = ((s[truth == 1, None] > s[truth == 0]) * 1 for s in scores)
    variance = sum((x - y).mean(axis=k).var(ddof=1) / 80 for k in (0, 1))
    result = compare_auc(*pair, model="empirical", inference="classical")
    assert result.statistic == pytest.approx((x - y).mean() / np.sqrt(variance))


def test_joint_fit_is_the_maximum_of_its_likelihood(pair):
    truth, x, y = pair[0], *(np.digitize(s, [0, 1.5]) * 1.0 for s in pair[1:])
    x[:20], y[20:50] = np.nan, np.nan

    def cells(cuts_x, cuts_y, rho):
        nodes, weights = np.polynomial.hermite_e.hermegauss(60)
        sides = [
            stats.norm.cdf(
                (np.array([-np.inf, *c, np.inf])[:, None] - np.sqrt(abs(rho)) * nodes)
                / np.sqrt(1 - abs(rho))
            )
            for c in (cuts_x, cuts_y)
        ]
        first, second = (np.vstack([np.diff(side, axis=0), np.ones(60)]) for side in sides)
        return first * weights @ second.T / weights.sum()

    def loss(p):
        negative, positive = (
            cells(p[6:8], p[8:], p[4]),
            cells(p[1] * p[6:8] - p[0], p[3] * p[8:] - p[2], p[5]),
        )
        i, j = (np.nan_to_num(s, nan=3).astype(int) for s in (x, y))
        return -np.log(np.where(truth, positive[i, j], negative[i, j]).clip(1e-300)).sum()

    bounds = [(0, 4), (0.2, 3)] * 2 + [(0, 0.9)] * 2 + [(-1, 0.5), (0.6, 3)] * 2
    best = optimize.minimize(loss, [1, 1, 1, 1, 0.4, 0.4, 0, 1, 0, 1], bounds=bounds, tol=1e-11)
    fit = fit_bivariate(truth, x, y)
    assert fit.loglik == pytest.approx(-best.fun, abs=1e-5)
    assert [
        fit.a_x,
        fit.b_x,
        fit.a_y,
        fit.b_y,
        fit.rho_negative,
        fit.rho_positive,
    ] == pytest.approx(best.x[:6], abs=3e-3)


def test_joint_and_influence_errors_agree_in_a_large_sample(rng):
    truth, common = np.tile([0, 1], 3000), rng.normal(size=6000)
    x, y = (common + rng.normal(size=6000) + 1.5 * truth for _ in range(2))
    joint, delong = compare_auc(truth, x, y), compare_auc(truth, x, y, model="empirical")
    assert (joint.method, delong.method) == ("bivariate", "delong")
    assert joint.se == pytest.approx(delong.se, rel=0.08)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("design", [lambda *scores: scores, apart])
def test_interval_excludes_zero_exactly_when_the_test_rejects(model, design, pair):
    result = compare_auc(*design(*pair), model=model)
    assert min(map(abs, result.confidence_interval(1 - result.pvalue))) < 1e-6


def test_margin_is_met_exactly_at_the_one_sided_limit(pair):
    truth, x, y = pair
    low = compare_auc(truth, y, x).confidence_interval(0.9)[0]
    assert compare_auc(truth, y, x, margin=-low).pvalue == pytest.approx(0.05, abs=1e-5)


def test_one_sided_tests_halve_the_p_value(pair):
    p = compare_auc(*pair).pvalue
    assert compare_auc(*pair, alternative="greater").pvalue == pytest.approx(p / 2)
    assert compare_auc(*pair, alternative="less").pvalue == pytest.approx(1 - p / 2)


def test_clustered_copies_keep_the_p_value(pair):
    copies, cluster = np.tile(pair, 4), np.tile(np.arange(160), 4)
    options = {"model": "empirical", "inference": "classical"}
    result = compare_auc(*copies, cluster=cluster, **options)
    assert result.method == "cluster"
    assert result.statistic == pytest.approx(compare_auc(*pair, **options).statistic, rel=0.01)


def test_few_pairs_fall_back_and_say_so(pair):
    truth, x, y = pair
    x[:76], y[84:] = np.nan, np.nan
    result = compare_auc(truth, x, y)
    assert (result.method, result.n_shared) == ("influence", 8)
    assert "no joint fit" in result.reason


def test_homogeneity_and_trend_are_weighted_least_squares():
    values, errors = np.array([1.0, 1.4, 1.1, 2.0]), np.array([0.1, 0.3, 0.2, 0.25])
    pivots = [wald_pivot(*numbers, IDENTITY) for numbers in zip(values, errors, strict=True)]
    cochran = np.sum((values - np.average(values, weights=errors**-2)) ** 2 / errors**2)
    assert homogeneity_test(pivots, np.eye(4)) == pytest.approx(
        (cochran, 3, stats.chi2.sf(cochran, 3))
    )
    (slope, _), covariance = np.polyfit(range(4), values, 1, w=1 / errors, cov="unscaled")
    assert trend_test(pivots, np.eye(4), np.arange(4.0)).statistic == pytest.approx(
        slope / np.sqrt(covariance[0, 0])
    )


def test_score_interval_of_a_perfect_group_solves_newcombes_equation():
    low, high = empirical_auc(np.repeat([0, 1], 10), np.arange(20)).confidence_interval()
    variance = low * (1 - low) * (1 + 9 * ((1 - low) / (2 - low) + low / (1 + low))) / 100
    assert (1 - low, high) == pytest.approx((1.959964 * np.sqrt(variance), 1), abs=1e-5)


@pytest.mark.parametrize(
    "options", [{"model": "best"}, {"inference": "logit"}, {"margin": 5}, {"alternative": "up"}]
)
def test_bad_options_are_refused(options, pair):
    with pytest.raises(InputError):
        compare_auc(*pair, **options)
