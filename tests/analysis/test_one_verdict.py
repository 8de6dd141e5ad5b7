"""Interval, p-value, bold type and finding agree, in every design."""

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

import rocstrata


def study(seed, design, size, shift):
    rng = np.random.default_rng(seed)
    truth = np.tile([0, 1], size)
    x, y = rng.normal(size=2 * size) + rng.normal(size=(2, 2 * size)) + [[shift], [2]] * truth
    table = pd.DataFrame({"truth": truth, "a": x.round(1), "b": y.round(1)})
    place = table.index // 2
    if design == "unpaired":
        return table.assign(a=table["a"].mask(place % 2 == 0), b=table["b"].mask(place % 2 == 1))
    if design == "partial":
        return table.assign(a=table["a"].mask(place % 4 == 0), b=table["b"].mask(place % 4 == 1))
    if design == "readers":
        long = table.reset_index(names="case").melt(["case", "truth"], None, "modality", "rating")
        return pd.concat(
            long.assign(reader=r, rating=long["rating"] + rng.normal(size=len(long)))
            for r in range(3)
        )
    return table.assign(patient=table.index // 3) if design == "clustered" else table


def second_of(table):
    return table["modality"].iloc[-1] if "modality" in table else "b"


def excludes(row, null, alternative):
    above, below = row["ci_low"] > null, row["ci_high"] < null
    return {"two-sided": above or below, "greater": above, "less": below}[alternative]


@settings(max_examples=100)
@given(
    st.builds(
        study,
        st.integers(0, 10**6),
        st.sampled_from(["paired", "unpaired", "partial", "clustered", "readers"]),
        st.sampled_from([12, 30, 70]),
        st.sampled_from([1, 2, 3.2, 6]),
    ),
    st.sampled_from(["binormal", "empirical"]),
    st.sampled_from(["small-sample", "classical"]),
    st.sampled_from([("two-sided", 0), ("greater", 0), ("less", 0), ("greater", 0.1)]),
    st.sampled_from([0.8, 0.95]),
)
def test_the_interval_excludes_the_null_exactly_when_the_test_rejects(
    table, model, inference, hypothesis, level
):
    alternative, margin = hypothesis
    report = rocstrata.compare(
        table,
        score=[column for column in ("a", "b", "score", "rating") if column in table],
        model=model,
        inference=inference,
        alternative=alternative,
        margin=margin,
        reference=None if alternative == "two-sided" else second_of(table),
        confidence_level=level,
        **({} if "reader" in table else {"threshold": 1, "bootstrap": 60 * (model == "empirical")}),
    )
    alpha = (1 - level) / (1 if alternative == "two-sided" else 2)
    for name in {"comparisons", "proportion_comparisons", "bootstrap"} & set(report.tables):
        for row in report.tables[name].dropna(subset=["pvalue", "ci_low"]).to_dict("records"):
            assert excludes(row, -margin, alternative) == (row["pvalue"] < alpha), (name, row)
    (pair,) = report.tables["comparisons"].to_dict("records")
    if not np.isnan(pair["pvalue"]):
        rejected = pair["pvalue"] < alpha
        verdict = next(text for text in report.findings if " vs " in text)
        assert (" not " in verdict) != rejected
        lines = report.render("markdown", table="differences").splitlines()
        header, _, cells = (line.split("|") for line in lines if line.startswith("|"))
        assert ("**" in cells[header.index(" p ")]) == rejected
        assert pair.get("noninferior", rejected) == rejected


@given(st.lists(st.integers(0, 25), min_size=4, max_size=4).filter(any), st.booleans())
def test_two_proportions_have_one_verdict(cells, paired):
    both, first, second, _ = cells
    n = sum(cells)
    report = rocstrata.proportion_summary(
        both + first, n, versus=(both + second, n), both=both if paired else None
    )
    (row,) = report.tables["proportion_comparisons"].to_dict("records")
    assert excludes(row, 0, "two-sided") == (row["pvalue"] < 0.05)
