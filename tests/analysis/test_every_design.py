"""Every measure in every design gives a result, or the reason that the tables of needs hold."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from rocstrata import InputError, compare
from rocstrata.choices import UNMET
from validation.internals import measures_for

CASES = 120


def scored(rng, truth, **labels):
    """Two models' risks for the same cases."""
    common = rng.normal(size=CASES) + 1.4 * truth - 0.7
    return pd.concat(
        pd.DataFrame({"case": np.arange(CASES), "model": name, "truth": truth, **labels}).assign(
            score=expit(common + rng.normal(scale=noise, size=CASES))
        )
        for name, noise in (("a", 0.5), ("b", 0.9))
    )


@pytest.fixture(scope="module")
def designs():
    rng = np.random.default_rng(23)
    truth, other = (rng.random((2, CASES)) < 0.45).astype(int)
    plain = scored(rng, truth)
    case = plain["case"]

    def repeated(column):
        return pd.concat(scored(rng, truth, **{column: number}) for number in (1, 2, 3))

    findings = pd.concat([scored(rng, truth, task="x"), scored(rng, other, task="y")])
    return {
        "paired": (plain, {}),
        "partly paired": (plain[case % 8 != (plain["model"] == "a")], {}),
        "unpaired": (plain[case % 2 == (plain["model"] == "a")], {"condition": "model"}),
        "clusters": (plain.assign(patient=case // 3), {}),
        "counts": (plain.assign(n=1 + case % 3), {"count": "n"}),
        "weights": (plain.assign(w=1 + case % 3), {"weight": "w"}),
        "subgroups": (plain.assign(site=case % 2), {"by": "site"}),
        "soft truth": (plain.assign(truth=0.1 + 0.8 * plain["truth"]), {}),
        "findings": (findings, {"task": "task"}),
        "seeds": (repeated("seed"), {}),
        "imputations": (repeated("imputation"), {}),
        "folds": (plain.assign(fold=case % 2), {}),
        "readers": (repeated("reader"), {}),
    }


DESIGNS = [
    *("paired", "partly paired", "unpaired", "clusters", "counts", "weights", "subgroups"),
    *("soft truth", "findings", "seeds", "imputations", "folds", "readers"),
]


def spelled(measure):
    return measure.name + (
        "5" if measure.number_is == "a count" else "0.6"
    ) * measure.name.endswith("@")


@pytest.mark.parametrize("design", DESIGNS)
def test_every_measure_gives_an_interval_and_a_test(design, designs):
    table, options = designs[design]
    names = [
        spelled(measure) for measure in measures_for("binary").values() if not measure.needs_layout
    ]
    report = compare(table, measure=names, threshold=0.5, model="empirical", **options)
    estimates, tests = report.tables["estimates"], report.tables["comparisons"]
    estimates = estimates.dropna(subset="ci_low")
    assert set(estimates["measure"]) == set(names)
    assert estimates["estimate"].between(estimates["ci_low"], estimates["ci_high"]).all()
    is_answered = tests["pvalue"].notna() | tests["reason"].str.contains("near 0")
    assert set(tests[is_answered]["measure"]) == set(names)
    is_ratio = tests["measure"].str.startswith(("lr_", "observed_"))
    assert (tests["ratio"].notna() == is_ratio).all()


@pytest.mark.parametrize("design", DESIGNS)
def test_a_measure_whose_need_is_unmet_says_which(design, designs):
    table, options = designs[design]
    unmet = [
        (m, need) for m in measures_for("binary").values() for need in m.needs if need in UNMET
    ]
    assert {need for _, need in unmet} == {"threshold", "classes", "covariate", "marks"}
    for measure, need in unmet:
        with pytest.raises(InputError, match=re.escape(UNMET[need])):
            compare(table, measure=spelled(measure), **options)
