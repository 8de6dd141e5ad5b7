import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats
from sklearn.metrics import roc_auc_score

from rocstrata import empirical_auc, estimate, fit_binormal, fit_proper
from rocstrata.inference.distributions import bivariate_cdf
from validation import small_tables
from validation.published import CT_RATINGS, from_counts

FITS = [fit_binormal, fit_proper, empirical_auc]
tables = st.integers(2, 7).flatmap(
    lambda k: st.lists(st.lists(st.integers(0, 9), min_size=k, max_size=k), min_size=2, max_size=2)
)


def test_binormal_fit_of_hanley_and_mcneils_ratings():
    fit = fit_binormal(*CT_RATINGS)
    assert (fit.a, fit.b, fit.auc) == pytest.approx((1.657, 0.713, 0.911), abs=5e-4)


def test_no_optimizer_improves_on_a_fit():
    statuses, gain = small_tables.check(seed=1, tables=150)
    assert {"ok", "perfect", "degenerate", "too_few"} <= set(statuses)
    assert gain < 1e-6


def test_large_samples_recover_the_curve(rng):
    truth = rng.random(60_000) < 0.4
    fit = fit_binormal(
        truth, np.exp(np.where(truth, rng.normal(3, 2, len(truth)), rng.normal(size=len(truth))))
    )
    assert (fit.a, fit.b) == pytest.approx((1.5, 0.5), abs=0.03)


@pytest.mark.parametrize("fit", FITS)
def test_standard_error_is_the_spread_over_samples(fit, rng):
    truth = np.repeat([0, 1], 80)
    results = [
        fit(truth, rng.normal(size=160) + 1.2 * truth)
        for _ in range(40 if fit is fit_proper else 200)
    ]
    assert np.mean([r.se for r in results]) == pytest.approx(
        np.std([r.auc for r in results]), rel=0.25
    )


@pytest.mark.parametrize("fit", FITS)
def test_influence_is_the_effect_of_leaving_a_case_out(fit):
    truth, score = np.tile(CT_RATINGS, 30)
    whole = fit(truth, score)
    for i in (0, 40, 57, 58, 64, 108):
        without = fit(np.delete(truth, i), np.delete(score, i))
        assert whole.influence[i] == pytest.approx(whole.auc - without.auc, rel=0.02, abs=1e-7)


@pytest.mark.parametrize("fit", [fit_binormal, fit_proper])
def test_area_is_the_integral_of_the_curve(fit):
    result = fit(*CT_RATINGS)
    assert integrate.quad(lambda f: result.tpf([f])[0], 0, 1)[0] == pytest.approx(
        result.auc, abs=1e-6
    )


def test_proper_curve_has_no_hook():
    truth, score = from_counts([[1, 8, 20, 8, 1], [7, 3, 4, 8, 20]])
    fpf, tpf = fit_binormal(truth, score).curve()
    assert (tpf < fpf - 0.01).any()
    fpf, tpf = fit_proper(truth, score).curve()
    assert (np.diff(np.diff(tpf) / np.diff(fpf)) < 1e-6).all()


def test_empirical_area_and_variance_by_brute_force(pair):
    truth, score = pair[0], pair[1].round()
    wins = (np.sign(score[truth == 1, None] - score[truth == 0]) + 1) / 2
    result = empirical_auc(truth, score)
    assert result.auc == pytest.approx(roc_auc_score(truth, score))
    assert result.se**2 == pytest.approx(sum(wins.mean(axis=k).var(ddof=1) / 80 for k in (0, 1)))


@pytest.mark.parametrize("fit", FITS)
def test_copies_within_clusters_add_no_precision(fit, pair):
    truth, score = pair[0], pair[1].round()
    tripled = fit(np.tile(truth, 3), np.tile(score, 3), cluster=np.tile(np.arange(160), 3))
    assert tripled.se == pytest.approx(fit(truth, score).se, rel=0.01)


@pytest.mark.parametrize(
    ("counts", "status", "area"),
    [
        ([[5, 3, 2], [0, 3, 7]], "degenerate", 0.825),
        ([[4, 0], [0, 6]], "perfect", 1),
        ([[0, 4], [6, 0]], "perfect", 0),
        ([[4], [6]], "degenerate", 0.5),
        ([[3, 0, 1], [0, 1, 0]], "too_few", 0.75),
        ([[3, 2], [0, 0]], "one_class", np.nan),
        ([[0], [0]], "empty", np.nan),
    ],
)
def test_degenerate_tables_say_so(counts, status, area):
    fit = fit_binormal(*from_counts(counts))
    assert (fit.status, fit.auc) == (status, pytest.approx(area, nan_ok=True))
    assert fit.reason
    assert np.isnan(fit.a)
    assert fit.se == pytest.approx(empirical_auc(*from_counts(counts)).se, nan_ok=True)


def test_a_sparse_table_can_still_be_regular():
    assert fit_binormal(*from_counts([[2, 0, 1, 0], [0, 1, 0, 3]])).status == "ok"


@given(tables)
def test_swapping_classes_or_direction_mirrors_the_area(counts):
    truth, score = from_counts(counts)
    for fit in (fit_binormal, empirical_auc):
        plain = fit(truth, score)
        for mirror in (fit(1 - truth, score), fit(truth, -score)):
            assert mirror.status == plain.status
            assert (1 - mirror.auc, mirror.se) == pytest.approx(
                (plain.auc, plain.se), abs=1e-5, nan_ok=True
            )


@given(tables, st.randoms())
def test_only_the_ranks_matter(counts, random):
    truth, score = from_counts(counts)
    order = random.sample(range(len(truth)), len(truth))
    for fit in FITS:
        plain, moved = fit(truth, score), fit(truth[order], np.exp(score[order]))
        assert (moved.auc, moved.se) == pytest.approx((plain.auc, plain.se), nan_ok=True)
        low, high = plain.confidence_interval()
        assert np.isnan(low) or (0 <= low <= plain.auc <= high <= 1 and low < high)


@pytest.mark.parametrize("rho", [-0.999, -0.3, 0, 0.7, 0.999])
def test_bivariate_normal_against_scipy(rho):
    normal = stats.multivariate_normal(cov=[[1, rho], [rho, 1]])
    for h in (-2.5, -0.0, 0.0, 1.1):
        for k in (-1, 0.0, 3):
            assert bivariate_cdf(h, k, rho) == pytest.approx(normal.cdf([h, k]), abs=2e-5)


def test_the_contaminated_fit_finds_a_small_share_of_plain_positives():
    # Only the top rating tells the classes apart, so α is its share and μ is infinite.
    counts = [[30, 30, 30, 30, 0], [31, 29, 30, 30, 5]]
    truth, rating = np.repeat(np.indices((2, 5)).reshape(2, -1), np.ravel(counts), axis=1)
    fit = estimate(truth, rating, model="contaminated")
    assert (fit.mu, fit.alpha) == (np.inf, pytest.approx(5 / 125, abs=1e-4))
