import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import recall_score

from rocstrata import compare, load_example, soft_performance, soft_summary


@pytest.fixture(scope="module")
def table():
    return load_example("soft")


@pytest.fixture(scope="module")
def once(table):
    return table[table["iteration"] == 1].drop(columns="iteration")


def sensitivity(report, name="soft", operator="product"):
    rows = report.tables[name]
    return rows[(rows["measure"] == "sensitivity") & (rows["operator"] == operator)]


def width(table, **options):
    rows = sensitivity(soft_summary(table, **options))
    return (rows["ci_high"] - rows["ci_low"]).to_numpy()


def test_estimates_are_percentiles_over_iterations(table):
    values = [
        soft_performance(t.filter(like="ref_"), t.filter(like="pred_")).sensitivity
        for _, t in table.groupby("iteration")
    ]
    found = sensitivity(compare(table[table.columns[::-1]]))[::-1]
    assert (
        pytest.approx(np.percentile(values, [16, 50, 84], axis=0))
        == found[["p16", "estimate", "p84"]].to_numpy().T
    )


def test_neither_iterations_nor_copies_narrow_an_interval(once):
    iterated = pd.concat([once.assign(iteration=i) for i in range(4)])
    copied = pd.concat([once] * 4).drop(columns="sample")
    assert width(iterated) == pytest.approx(width(once))
    assert width(copied) == pytest.approx(width(once))
    assert (width(copied, cluster="none") < 0.6 * width(once)).all()


def test_interval_width_against_the_delta_method(rng):
    r, p = rng.random((2, 2000))
    ratio = r @ p / r.sum()
    se = np.linalg.norm(r * p - ratio * r) / r.sum()
    assert width({"truth": r, "score": p})[0] == pytest.approx(2 * 1.96 * se, rel=0.08)


def test_the_seed_decides_the_resamples(once):
    assert (width(once, seed=1) == width(once, seed=1)).all()
    assert (width(once, seed=1) != width(once, seed=2)).all()


def test_perfect_predictions_never_get_a_point_interval():
    row = sensitivity(soft_summary({"truth": list("ab") * 10, "predicted": list("ab") * 10})).iloc[
        0
    ]
    assert (row["estimate"], row["ci_low"]) == pytest.approx(
        (1, 0.7225), abs=1e-4
    )  # Wilson, 10 of 10
    assert "Wilson" in row["reason"]


def test_conditions_are_paired(once):
    blurred = once.assign(**{c: 0.9 * once[c] + 0.1 / 3 for c in once.filter(like="pred_")})
    report = soft_summary(
        pd.concat([once.assign(model="a"), blurred.assign(model="b"), once.assign(model="c")])
    )
    pairs = sensitivity(report, "comparisons").query("`class` == 'normal'")
    singles = sensitivity(report).query("`class` == 'normal'")
    assert pairs["difference"].iloc[0] == pytest.approx(-np.diff(singles["estimate"])[0])
    assert pairs["pvalue"].iloc[0] < 0.001
    assert pairs["pvalue"].iloc[1] == 1
    assert "P-values for differences" in report.render(full=True)


def test_groups_and_reliability_strata(once):
    odd = once["sample"] % 2 == 1
    expected = sensitivity(soft_summary(once[odd]))["estimate"].tolist()
    for report, group in (
        (soft_summary(once.assign(odd=odd), by="odd"), "True"),
        (soft_summary(once.assign(r=0.5 + odd / 2)), "0.95-1.00"),
    ):
        rows = sensitivity(report)
        assert rows["estimate"][rows["group"] == group].tolist() == pytest.approx(expected)


def test_columns_named_by_options(once):
    renamed = once.rename(columns=lambda c: c.replace("ref_", "panel ").replace("pred_", "model "))
    options = {
        side: {c: f"{word} {c}" for c in ("normal", "low_grade")}
        for side, word in (("ref", "panel"), ("pred", "model"))
    }
    assert sensitivity(soft_summary(renamed, **options))["estimate"].tolist() == pytest.approx(
        sensitivity(soft_summary(once))["estimate"][:2].tolist()
    )


def test_hardening_counts_what_it_discards(once):
    r, p = once.filter(like="ref_").to_numpy(), once.filter(like="pred_").to_numpy()
    kept = (r.max(axis=1) >= 0.7) & (p.max(axis=1) >= 0.7)
    tables = soft_summary(once, harden=0.7).tables
    assert tables["hardening"]["discarded"].item() == (~kept).sum()
    rows = tables["hardened"].query("measure == 'sensitivity'").set_index("group")
    assert rows["estimate"]["all"].tolist() == pytest.approx(
        recall_score(r[kept].argmax(1), p[kept].argmax(1), average=None)
    )
    assert rows["n"]["crisp reference"].sum() == (kept & (r.max(axis=1) == 1)).sum()
    assert rows["n"]["borderline"].sum() == (kept & (r.max(axis=1) < 1)).sum()


def test_batches_of_many_samples_give_the_same_intervals(rng, monkeypatch):
    reference = rng.dirichlet([0.3] * 3, 6000)
    table = {"ref": reference, "pred": 0.7 * reference + 0.3 * rng.dirichlet([1] * 3, 6000)}

    def widths(source):
        report = soft_summary(source, resamples=1000)
        rows = report.tables["soft"]
        return (rows["ci_high"] - rows["ci_low"]).tolist(), "batches" in report.methods

    single, said = widths(table)
    monkeypatch.setattr("rocstrata.soft.bootstrap._MOST_SUMS", 0)
    batched = widths(table)
    assert (said, batched) == (False, (pytest.approx(single, rel=0.15), True))
    assert widths({k: v[::-1] for k, v in table.items()})[0] == pytest.approx(batched[0])
