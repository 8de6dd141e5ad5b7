"""Plans with a margin and few expected errors, whose power is simulated."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from rocstrata import plan_auc_difference, sample_size
from rocstrata.analysis.size.simulated import Population
from rocstrata.inference.planning import simulated_plan
from rocstrata.io.schema.opening import open_sheets
from rocstrata.io.shapes.cases import load_cases
from rocstrata.options import Options
from rocstrata.power import Plan
from rocstrata.roc.models import EMPIRICAL

CLAIM = {"margin": 0.05, "model": "empirical", "reference": "b", "difference": 0}


def study(rng, size):
    """Two scores with areas of 0.96, and a correlation of 0.8."""
    truth = np.arange(size) % 2
    a, b = rng.multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], size).T + 2.476 * truth
    return pd.DataFrame({"truth": truth, "a": a, "b": b})


def test_the_search_finds_the_size_of_a_z_test():
    def trial(groups, rng):
        return [bool(rng.normal(0.2 * groups["all"] ** 0.5) > stats.norm.ppf(0.975))]

    plan, _ = simulated_plan(Plan(20, {"all": 20}, 20), trial, {"all": 1.0}, 0.8, 0.95)
    assert plan.power >= 0.8
    assert 0.77 < stats.norm.cdf(0.2 * plan.cases**0.5 - stats.norm.ppf(0.975)) < 0.86


def test_the_order_of_a_pilots_rows_does_not_count(rng):
    pilot = study(rng, 300).round(1)
    first, second = (
        sample_size(rows, cases=90, **CLAIM).tables["size"].iloc[0]
        for rows in (pilot, pilot.sample(frac=1, random_state=0))
    )
    assert first["simulations"] == 500
    assert 0 < first["power"] == second["power"] < 1


def test_less_is_the_mirror_image_of_greater():
    design = {"correlation": 0.6, "margin": 0.05, "cases": 100, "model": "empirical"}
    greater = plan_auc_difference(0.97, 0.96, **design)
    less = plan_auc_difference(0.96, 0.97, alternative="less", **design)
    assert less.power == pytest.approx(greater.power, abs=0.08)


def test_whole_clusters_are_drawn_and_each_copy_is_one_of_its_own(rng):
    pilot = study(rng, 30).assign(patient=np.arange(30) // 2)
    options = Options(cluster="patient")
    cases = load_cases(open_sheets(pilot, options), options)
    areas = [EMPIRICAL.estimate(r.outcome.sample(cases.cohort, r.score)) for r in cases.readings]
    sample = Population.of(cases, areas).samples({"negative": 40, "positive": 40}, rng)["a"]
    patients = pd.Series(sample.scores).map(pilot.set_index("a")["patient"])
    by_cluster = patients.groupby(sample.cohort.cluster)
    assert by_cluster.size().tolist() == [2] * 40
    assert (by_cluster.nunique() == 1).all()
