"""What must hold for every measure in the registry."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import rocstrata
from rocstrata import compare_scores, estimate
from rocstrata.arrays import as_clusters, as_counts, as_weights
from rocstrata.inference.comparison import Pair, compare
from rocstrata.inference.formula import from_formula
from rocstrata.inference.method import Hypothesis
from rocstrata.inference.rules import Rule
from rocstrata.inference.sample import Cohort
from rocstrata.inference.scales import IDENTITY
from rocstrata.measures import registry
from rocstrata.measures.measure import Measure
from rocstrata.measures.registry import find_measure
from rocstrata.roc.models import roc_model
from validation.internals import measures_for

CUT = 0.45
AT = {
    "sensitivity@": "0.8",
    "specificity@": "0.8",
    "ece@": "3",
    "classwise_ece@": "3",
}  # any other name with an @ gets 0.3
# The column that gives a measure its `labels`, by what it declares that it needs.
LABELS = {"classes": "kind", "covariate": "stratum"}
# What each measure becomes when the classes swap, and the scores turn round with them.
MIRRORS = {
    "auc": "auc",
    "sensitivity@0.8": "specificity@0.8",
    "sensitivity": "specificity",
    "ppv": "npv",
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced_accuracy",
    "brier": "brier",
    "hand_till": "hand_till",
    "wafroc": "wafroc",
}


def variants(applies=lambda measure: True):
    found = []
    for measure in filter(applies, measures_for("binary").values()):
        if "false marks" in measure.needs:
            continue  # their rows are no cases; tests/benchmarks has theirs
        name = measure.name + AT.get(measure.name, "0.3" if measure.name.endswith("@") else "")
        threshold = CUT if "threshold" in measure.needs else None
        for model in ("binormal", "proper", "empirical") if "model" in measure.needs else [None]:
            options = {"model": model, "threshold": threshold}
            found.append(pytest.param(name, options, id=f"{measure.name}{model or ''}"))
    return found


every_measure = pytest.mark.parametrize(("name", "options"), variants())


def cases_of(truth, x, y=np.nan):
    """With a covariate, and three classes, of which the first is the positive one."""
    cases = pd.DataFrame({"truth": np.array(truth, dtype=int), "x": x, "y": y})
    stratum = cases.index // 4 % 2
    return cases.assign(stratum=stratum, kind=np.where(cases["truth"], 0, 1 + stratum))


@pytest.fixture
def cases(pair, name):
    truth, x, y = pair
    # A calibration error near 0 has no test, so these two get risks that are far too high.
    if name in ("ece@3", "classwise_ece@3", "ici"):
        x, y = x + 4, y + 3.5
    return cases_of(truth, expit(x - 1).round(2), expit(y - 0.6))


def measure_of(name, options, cases):
    measure = find_measure(name, roc_model(options["model"] or "empirical"), has_threshold=True)
    labels = [cases[LABELS[need]].to_numpy() for need in measure.needs if need in LABELS]
    return replace(measure, labels=next(iter(labels), None), threshold=options["threshold"])


def design_of(cases):
    return {name: cases.get(name) for name in ("cluster", "count", "weight")}


def estimated(name, options, cases, score="x"):
    """By the public function, unless the measure needs more than that takes."""
    measure, design = measure_of(name, options, cases), design_of(cases)
    if not measure.needs_layout:
        return estimate(cases["truth"], cases[score], name, **options, **design)
    cluster, count, weight = design.values()
    cohort = Cohort.of(len(cases), as_clusters(cluster), as_counts(count), as_weights(weight))
    return measure(cohort.sample(cases["truth"].to_numpy(bool), cases[score].to_numpy(float)))


def compared(name, options, cases, x="x", y="y"):
    measure, design = measure_of(name, options, cases), design_of(cases)
    if not measure.needs_layout:
        return compare_scores(cases["truth"], cases[x], cases[y], name, **options, **design)
    pair = Pair.of(estimated(name, options, cases, x), estimated(name, options, cases, y))
    return compare(pair, Hypothesis(), measure.dedicated_test)


def summary(result):
    return [result.value, result.se, *result.confidence_interval()]


def verdict(result):
    return [result.difference, result.se, result.pvalue, *result.confidence_interval()]


@every_measure
def test_row_order_changes_nothing(name, options, cases, rng):
    order = rng.permutation(160)
    plain, moved = (estimated(name, options, rows) for rows in (cases, cases.iloc[order]))
    assert summary(moved) == pytest.approx(summary(plain))
    assert moved.influence == pytest.approx(plain.influence[order], abs=1e-9)


@pytest.mark.parametrize(("name", "options"), variants(lambda measure: "ranks" in measure.needs))
def test_an_increasing_transform_changes_nothing(name, options, cases):
    moved = compared(name, options, cases.assign(x=np.exp(9 * cases["x"])))
    assert verdict(moved) == pytest.approx(verdict(compared(name, options, cases)))


@every_measure
def test_swapped_conditions_change_the_sign(name, options, cases):
    cases.loc[:29, "x"] = cases.loc[30:49, "y"] = np.nan
    gap, se, p, low, high = verdict(compared(name, options, cases))
    swapped = compared(name, options, cases, "y", "x")
    assert verdict(swapped) == pytest.approx([-gap, se, p, -high, -low], rel=1e-5)


@every_measure
def test_a_score_does_not_differ_from_itself(name, options, cases):
    result = compared(name, options, cases, "x", "x")
    assert (result.difference, result.pvalue) == (0, 1)


@pytest.mark.parametrize(("name", "options"), [v for v in variants() if v.values[0] in MIRRORS])
def test_swapped_classes_give_the_mirrored_measure(name, options, cases):
    turned = options | {"threshold": options["threshold"] and 1 - CUT}
    swapped = cases.assign(truth=1 - cases["truth"], y=1 - cases["y"])
    mirror = estimated(MIRRORS[name], turned, swapped, "y")
    assert summary(mirror) == pytest.approx(summary(estimated(name, options, cases, "y")), rel=1e-4)


@every_measure
def test_influence_agrees_with_the_jackknife(name, options, rng):
    """Deleting every twentieth case moves the value by their summed influence, or nearly."""
    truth = np.tile([0, 1], 3000)
    score = expit(np.round(rng.normal(size=6000) * (1 + truth / 3) + 1.4 * truth - 0.7, 1))
    cases, part = cases_of(truth, score), rng.permutation(6000) % 20
    whole = estimated(name, options, cases)
    changes = [whole.value - estimated(name, options, cases[part != k]).value for k in range(20)]
    assert np.linalg.norm(changes - np.bincount(part, whole.influence) / 0.95) < 0.15 * whole.se


@every_measure
@pytest.mark.parametrize("clustered", [False, True])
def test_a_count_gives_what_repeated_rows_give(name, options, clustered, cases, rng):
    count = rng.integers(0, 4, 160)
    cases.loc[:24, "y"] = np.nan
    if clustered:
        cases["cluster"] = cases.index // 3
    counted = compared(name, options, cases.assign(count=count))
    repeated = compared(name, options, cases.loc[cases.index.repeat(count)])
    assert verdict(counted) == pytest.approx(verdict(repeated), rel=1e-6)
    assert counted.n_shared == repeated.n_shared


@every_measure
def test_weights_have_the_value_of_counts_on_any_scale(name, options, cases, rng):
    weight = rng.integers(1, 4, 160)
    small, large = (estimated(name, options, cases.assign(weight=weight * k)) for k in (1e-3, 50))
    counted = estimated(name, options, cases.assign(count=weight))
    assert summary(small) == pytest.approx(summary(large), rel=1e-6)
    assert small.value == pytest.approx(counted.value, rel=1e-5)
    assert small.se > counted.se


@every_measure
@pytest.mark.parametrize(
    "rows",
    [
        ([], []),
        ([1, 1], [0.2, 0.9]),
        ([0, 0, 1], [0.1, 0.6, 0.5]),
        ([0, 0, 1, 1], [0, 0.1, 0.9, 1]),
        ([0, 0, 1, 1], [0.5] * 4),
    ],
)
def test_awkward_samples_give_a_value_or_a_reason(name, options, rows):
    truth, score = rows
    cases = cases_of(truth, score, score[::-1])
    result = estimated(name, options, cases)
    low, high = result.confidence_interval()
    assert result.reason or np.isfinite(result.value)
    assert np.isnan(low) or low - 1e-12 <= result.value <= high + 1e-12
    comparison = compared(name, options, cases)
    assert 0 <= comparison.pvalue <= 1 or (np.isnan(comparison.pvalue) and comparison.reason)


@pytest.mark.parametrize(
    ("name", "options"), [v for v in variants(lambda m: not m.needs_layout) if "proper" not in v.id]
)
def test_every_design_takes_a_measure_of_a_truth_and_a_score(name, options, cases):
    table = cases[["truth", "x", "y"]].rename(columns={"x": "a", "y": "b"})
    table = table.assign(
        b=table["b"].mask(table.index < 40), site=table.index // 2 % 2, patient=table.index // 3
    )
    # A margin has no test where neither a higher nor a lower value is the better one.
    margin = 0.1 if measure_of(name, options, cases).ideal is None else None
    report = rocstrata.compare(
        table,
        measure=name,
        **options,
        by="site",
        margin=margin,
        reference="b",
        bootstrap=20,
        pairing="joint",
    )
    assert report.tables["comparisons"]["pvalue"].notna().all()
    assert "site" in report.render()

    # A pair's joint estimates are not those of either score alone.
    alone = rocstrata.compare(table, score="a", measure=name, **options, by="site")
    direct = estimate(table["truth"], table["a"], name, **options, cluster=table["patient"])
    row = alone.tables["estimates"].query("group == 'all'").iloc[0]
    assert row[["estimate", "se", "ci_low", "ci_high"]].tolist() == pytest.approx(summary(direct))


def mean_positive_score(sample, measure):
    tally = sample.tally(sample.value_starts)
    score = sample.score[tally.starts]

    def formula(table):
        mean = table[1] @ score / table[1].sum()
        return mean, np.array([0 * score, (score - mean) / table[1].sum()])

    return from_formula(sample, tally, formula, Rule(IDENTITY, by_class=True))


def test_a_new_measure_needs_one_function_and_one_line(monkeypatch, rng):
    from scipy import stats

    toy = Measure("toy", "mean positive score", mean_positive_score)
    monkeypatch.setattr(registry, "MEASURES", [*registry.MEASURES, toy])
    truth, (a, b) = np.tile([0, 1], 400), rng.normal(size=(2, 800))
    table = pd.DataFrame({"truth": truth, "a": a, "b": a + b, "site": np.arange(800) // 400})
    copies = pd.concat([table.assign(patient=table.index)] * 3)
    tables = rocstrata.compare(copies, measure="toy", by="site").tables
    expected = table[truth == 1].groupby("site")["a"].agg(["mean", "sem"]).to_numpy()
    assert tables["estimates"][["estimate", "se"]][:2].to_numpy() == pytest.approx(expected)
    paired = stats.ttest_rel(a[truth == 1], (a + b)[truth == 1])
    assert tables["comparisons"]["statistic"][0] == pytest.approx(paired.statistic)
