"""The numbers of `ci`, `monitor` and `size`, without any text."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import power_proportions_2indep

from rocstrata import load_example, sample_size
from rocstrata.analysis.ci import summarize
from rocstrata.analysis.monitor import compare_periods
from rocstrata.analysis.size.assumed import plan_assumed
from rocstrata.analysis.size.pilot import plan_from_pilot
from rocstrata.errors import InputError
from rocstrata.io.labels import Labels
from rocstrata.io.schema.opening import open_sheets
from rocstrata.io.shapes.cases import load_cases
from rocstrata.io.shapes.monitor import Series
from rocstrata.options import Options
from rocstrata.options.applies import Situation
from rocstrata.results import Idle
from rocstrata.results.ci import CountsCompared
from rocstrata.results.size import AssumedPlan, PilotPlans


def test_paired_counts_have_exact_intervals_and_mcnemars_test():
    results = summarize(24, 30, (18, 30), Options(method="clopper_pearson", both=16))
    for row in results.rows["proportions"]:
        limits = stats.binomtest(row.k, 30).proportion_ci()
        assert (row.ci_low, row.ci_high) == pytest.approx(limits)
    (compared,) = results.of_kind(CountsCompared)
    assert compared.is_paired
    assert not compared.follows_method
    assert compared.row.difference == pytest.approx(0.2)
    assert compared.row.pvalue == pytest.approx(stats.chi2.sf((8 - 2) ** 2 / (8 + 2), 1))


def test_periods_are_one_family_against_the_baseline(rng):
    lonely = [5, 6, 40]
    reliability = rng.random((3, 100))
    for line, count in zip(reliability, lonely, strict=True):
        line[:count] = np.nan
    periods = Labels(np.repeat(np.arange(3), 100), ["a", "b", "c"])
    series = Series("table", reliability.ravel(), np.arange(300), False, periods, [])

    table = compare_periods(series, None, Options(baseline="b")).tables["monitor"]
    assert table["period"].tolist() == ["b", "a", "c"]
    assert table["shifted"].tolist() == [False, False, True]
    assert table["mean_r"].tolist() == pytest.approx(np.nanmean(reliability, axis=1)[[1, 0, 2]])
    fisher = stats.fisher_exact([[40, 60], [6, 94]]).pvalue
    assert table["no_neighbor_pvalue"][2] == pytest.approx(fisher)
    raw = table.filter(regex="pvalue$")[1:].to_numpy().ravel()
    adjusted = table.filter(regex="adjusted$")[1:].to_numpy().ravel()
    assert adjusted == pytest.approx(multipletests(raw, method="holm")[1])


def test_an_assumed_plan_has_the_power_of_its_groups():
    (plan,) = plan_assumed(Options(proportions=(0.9, 0.8))).of_kind(AssumedPlan)
    (row,) = plan.rows
    expected = power_proportions_2indep(0.1, 0.8, row.cases / 2).power
    assert plan.aim == "proportions"
    assert row.power == pytest.approx(expected, abs=1e-5)


def test_an_unpaired_plan_leaves_the_correlation_idle():
    options = Options.of(sample_size, {"auc": [0.85, 0.8], "correlation": 0.5, "paired_share": 0})
    (idle,) = plan_assumed(options).of_kind(Idle)
    assert idle.situations == [Situation.UNPAIRED_PLAN]


def plans_of(table, **keywords):
    options = Options.of(sample_size, keywords)
    results = plan_from_pilot(load_cases(open_sheets(table, options), options), options)
    (plans,) = results.of_kind(PilotPlans)
    return plans


def test_a_sensitivity_needs_the_same_positives_at_any_prevalence(pair):
    table = pd.DataFrame({"truth": pair[0], "score": pair[1]})
    asked = {"measure": "sensitivity", "threshold": 1, "null": 0.7}
    own, rare = plans_of(table, **asked), plans_of(table, **asked, prevalence=0.1)
    assert own.targets[0].difference == pytest.approx(np.mean(pair[1][pair[0] == 1] >= 1) - 0.7)
    assert rare.rows[0].exact_cases == pytest.approx(5 * own.rows[0].exact_cases)
    with pytest.raises(InputError, match="changes with the prevalence"):
        plans_of(table, **asked | {"measure": "ppv"}, prevalence=0.1)


def test_more_readers_need_fewer_cases():
    plans = plans_of(load_example("readers"), difference=-0.08)
    reached = [row for row in plans.rows if row.highest_power >= 0.8]
    assert plans.targets[0].difference == 0.08
    assert len(reached) > 1
    assert np.all(np.diff([row.exact_cases for row in reached]) < 0)
    assert all(row.power >= 0.8 for row in reached)
