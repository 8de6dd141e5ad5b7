import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.metrics import recall_score

from rocstrata import InputError, compare, load_example, soft_performance, soft_summary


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


def test_whole_weights_give_the_estimates_of_repeated_rows(table):
    table = table.assign(w=table["sample"] % 4, half=table["patient"] % 2)
    repeated = table.loc[table.index.repeat(table["w"])].drop(columns="w")
    copy = repeated.groupby(level=0).cumcount().to_numpy()
    repeated = repeated.assign(sample=repeated["sample"] * 4 + copy).reset_index(drop=True)
    for operator in ("product", "weak"):
        options = {"by": "half", "harden": "max", "resamples": 0, "operator": operator}
        report = soft_summary(table, weight="w", **options)
        found, expected = report.tables, soft_summary(repeated, **options).tables
        for name in ("soft", "soft_by_reference", "hardened"):
            assert found[name]["estimate"].tolist() == pytest.approx(
                list(expected[name]["estimate"])
            )
        mean = table["w"][table["w"] > 0].mean()
        for name, column in (("confusion", "value"), ("hardened_confusion", "count")):
            assert (found[name][column] * mean).tolist() == pytest.approx(
                list(expected[name][column])
            )
    samples = table.drop_duplicates("sample")["w"]
    assert f"analyzed {(samples > 0).sum()} samples" in report.methods
    assert f"Left out {(samples == 0).sum()} samples with no weight" in report.render(full=True)


def test_weighted_interval_width_against_the_delta_method(rng):
    r, p = rng.random((2, 2000))
    w = np.where(p > 0.5, 5, 1)
    ratio = w @ (r * p) / (w @ r)
    se = np.linalg.norm(w * (r * p - ratio * r)) / (w @ r)
    found = width({"truth": r, "score": p, "w": 100 * w}, weight="w")
    assert found[0] == pytest.approx(2 * 1.96 * se, rel=0.08)


@pytest.mark.parametrize(
    ("weight", "message"),
    [("-sample", "is no weight"), ("0 * sample", "above 0"), ("iteration", "weights")],
)
def test_bad_weights_are_refused(table, weight, message):
    with pytest.raises(InputError, match=message):
        soft_summary(table.assign(w=table.eval(weight)), weight="w")


@pytest.mark.parametrize(
    ("options", "null", "tail"),
    [
        ({"alternative": "greater"}, 0, norm.sf),
        ({"alternative": "less"}, 0, norm.cdf),
        ({"margin": 0.02}, -0.02, norm.sf),
        ({"margin": 0.02, "alternative": "less"}, 0.02, norm.cdf),
    ],
)
def test_one_sided_tests_against_the_delta_method(rng, options, null, tail):
    r, new, old = rng.random((3, 2000))
    gap = r @ (new - old) / r.sum()
    se = np.linalg.norm(r * (new - old - gap)) / r.sum()
    source = {"truth": r, "old": old, "new": new}
    report = soft_summary(source, score=["old", "new"], reference="old", **options)
    (row,) = sensitivity(report, "comparisons").to_dict("records")
    assert (row["difference"], row["se"]) == (pytest.approx(gap), pytest.approx(se, rel=0.06))
    assert row["pvalue"] == pytest.approx(tail((gap - null) / row["se"]))
    assert "one-sided" in report.methods
    if null:
        assert row["noninferior"] == (row["ci_low"] > null if null < 0 else row["ci_high"] < null)


def test_a_margin_is_not_tested_between_identical_models(rng):
    r, p = rng.random((2, 100))
    report = soft_summary(
        {"truth": r, "a": p, "b": p}, score=["a", "b"], margin=0.05, reference="b"
    )
    assert report.tables["comparisons"]["pvalue"].isna().all()
    assert "measures between models could be tested" in str(report)


def test_a_margin_with_nothing_to_compare_is_noted(once):
    assert "--margin had no effect" in str(soft_summary(once, margin=0.05, resamples=0))


def test_each_grouping_has_its_own_estimates_and_tests(once):
    # The two columns share their labels.
    table = once.assign(u=once["patient"] % 2, v=once["sample"] % 3)
    report = soft_summary(table, by=["u", "v"])
    rows, pairs = sensitivity(report), sensitivity(report, "comparisons")
    for factor in ("u", "v"):
        for label, own in table.groupby(factor):
            expected = soft_performance(own.filter(like="ref_"), own.filter(like="pred_"))
            found = rows[(rows["factor"] == factor) & (rows["group"] == str(label))]
            assert found["estimate"].tolist() == pytest.approx(expected.sensitivity)
        alone = sensitivity(soft_summary(table, by=factor), "comparisons")
        together = pairs[pairs["factor"] == factor]
        assert together["difference"].tolist() == pytest.approx(alone["difference"].tolist())
        assert together["se"].tolist() == pytest.approx(alone["se"].tolist(), rel=0.1)
        assert f"between subgroups by {factor}" in " ".join(report.findings)


@pytest.mark.parametrize("membership", [0.4, 0.5, 0.7])
def test_five_equally_heavy_patients_are_enough_for_the_bootstrap(membership):
    predicted = [0.1, 0.3, 0.5, 0.8, 0.9]
    report = soft_summary(pd.DataFrame({"ref_a": membership, "pred_a": predicted}))
    assert sensitivity(report)["reason"].tolist() == [""]
