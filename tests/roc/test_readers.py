import numpy as np
import pytest
from scipy import stats

from rocstrata import (
    InputError,
    compare_auc,
    empirical_auc,
    fit_binormal,
    plan_auc,
    plan_auc_difference,
)
from rocstrata.inference.estimate import covariance
from rocstrata.inference.influence import gram
from rocstrata.inference.planning import reader_power
from rocstrata.inference.readers import ReaderAnova
from rocstrata.inference.resampling import jackknife
from validation import published
from validation.internals import core


@pytest.mark.parametrize("fit", [empirical_auc, fit_binormal])
@pytest.mark.parametrize("clustered", [False, True])
def test_jackknife_by_brute_force(fit, clustered, pair):
    truth, x, y = np.array(pair)[:, :60].round()
    y[:9] = np.nan
    unit = np.arange(60) // (3 if clustered else 1)
    deleted = [[fit(truth[unit != u], s[unit != u]).auc for u in np.unique(unit)] for s in (x, y)]
    estimates = [core(fit(truth, s, cluster=unit if clustered else None)) for s in (x, y)]
    expected = np.cov(deleted, bias=True) * unit.max()
    assert gram(list(jackknife(estimates))) == pytest.approx(expected)


def test_influence_covariance_is_delongs(pair):
    truth, *scores = pair
    wins = np.array([s[truth == 1, None] > s[truth == 0] for s in scores])
    expected = sum(np.cov(wins.mean(axis=k)) / 80 for k in (1, 2))
    assert covariance([core(empirical_auc(truth, s)) for s in scores]) == pytest.approx(expected)


def test_van_dykes_study():
    ours, theirs = zip(*published.van_dyke(), strict=True)
    assert ours == pytest.approx(theirs, abs=1e-4)


def test_fixed_cases_give_the_paired_t_test(rng):
    areas = rng.uniform(0.7, 0.9, (2, 6))
    anova = ReaderAnova(areas, np.eye(12), "cases")
    expected = stats.ttest_rel(*areas)
    assert anova.modality_test()["pvalue"] == pytest.approx(expected.pvalue)
    assert anova.difference(0, 1).interval(0.95) == pytest.approx(
        tuple(expected.confidence_interval())
    )


def test_fixed_readers_give_the_variance_of_the_contrast(rng):
    root, contrast = rng.normal(size=(8, 8)) / 100, np.repeat([1, -1], 4) / 4
    anova = ReaderAnova(rng.uniform(0.7, 0.9, (2, 4)), root @ root.T, "readers")
    assert anova.difference(0, 1).se == pytest.approx(np.linalg.norm(contrast @ root))


def test_reader_power_without_case_variance_is_a_t_tests():
    components = dict.fromkeys(("var_error", "cov1", "cov2", "cov3"), 0) | {
        "var_modality_reader": 0.001
    }
    shift, critical = 0.05 / np.sqrt(2 * 0.001 / 8), stats.t.isf(0.025, 7)
    assert reader_power(components, 0.05, 8, 1, 0.05) == pytest.approx(
        stats.nct.sf(critical, 7, shift), abs=1e-5
    )


def test_planned_size_has_the_planned_power(rng):
    plan = plan_auc(0.65, model="empirical")
    truth = np.repeat([0, 1], list(plan.groups.values()))
    shift = np.sqrt(2) * stats.norm.ppf(0.65) * truth
    lows = [
        empirical_auc(truth, rng.normal(size=plan.cases) + shift).confidence_interval()[0]
        for _ in range(1000)
    ]
    assert np.mean(np.array(lows) > 0.5) == pytest.approx(0.8, abs=0.04)


def test_procs_sample_size():
    assert plan_auc(0.7, method="obuchowski").exact_cases == pytest.approx(
        2 * 30.287749845
    )  # pROC 1.18.0


def test_pairing_saves_cases():
    sizes = [
        plan_auc_difference(0.85, 0.8, correlation=0.6, paired_share=s).cases for s in (0, 0.5, 1)
    ]
    assert sizes == sorted(sizes, reverse=True)
    assert sizes[0] == plan_auc_difference(0.85, 0.8).cases
    assert plan_auc_difference(0.85, 0.8, cases=sizes[0]).power == pytest.approx(0.8, abs=0.002)


@pytest.mark.parametrize("options", [{"auc": 0.5}, {"auc": 0.7, "alternative": "less"}])
def test_unreachable_power_says_so(options):
    with pytest.raises(InputError, match="cannot be reached"):
        plan_auc(**options)


def test_a_plan_with_a_margin_and_few_errors_is_for_the_test_that_will_run():
    plan = plan_auc_difference(0.96, 0.96, correlation=0.9, margin=0.05, model="empirical")
    rng, truth = np.random.default_rng(0), np.arange(plan.cases) % 2
    shown = []
    for _ in range(200):
        noise = rng.multivariate_normal([0, 0], [[1, 0.9], [0.9, 1]], plan.cases)
        x, y = noise.T + 2.476 * truth  # an area of 0.96
        shown.append(compare_auc(truth, x, y, model="empirical").confidence_interval()[0] > -0.05)
    assert np.mean(shown) == pytest.approx(0.8, abs=0.09)


@pytest.mark.parametrize(("auc", "null"), [(0.9, 0.5), (0.98, 0.9)])
def test_a_plan_with_few_errors_has_its_power(auc, null, rng):
    """The formula alone asks for studies whose power is about half of the planned one."""
    plan = plan_auc(auc, null=null, model="empirical")
    truth = np.repeat([0, 1], list(plan.groups.values()))
    scores = rng.normal(size=(300, plan.cases)) + np.sqrt(2) * stats.norm.ppf(auc) * truth
    power = np.mean([empirical_auc(truth, x).confidence_interval()[0] > null for x in scores])
    assert 0.73 < power < 0.9
