"""What holds for any design with any options, also on small and perfectly separated samples."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from rocstrata import InputError, compare

UNIT, SIGNED, POSITIVE, ANY = (0, 1), (-1, 1), (0, np.inf), (-np.inf, np.inf)
RANGES = {
    **dict.fromkeys(("auc", "average_precision", "brier", "ece@5", "ici", "failure_auc"), UNIT),
    **dict.fromkeys(("sensitivity@0.8", "fpr@0.9", "aurc", "augrc", "selective_risk@0.8"), UNIT),
    **dict.fromkeys(("sensitivity", "specificity", "ppv", "npv", "accuracy", "f1"), UNIT),
    **dict.fromkeys(("log_loss", "lr_positive", "lr_negative", "observed_expected"), POSITIVE),
    **dict.fromkeys(("calibration_slope", "calibration_intercept"), ANY),
    **dict.fromkeys(("net_benefit", "scaled_brier"), (-np.inf, 1)),
    **dict.fromkeys(("kappa", "mcc"), SIGNED),
    "balanced_accuracy": UNIT,
    "partial_auc@0.5": (0, 0.5),
}
AT_A_CUTOFF = {"sensitivity", "specificity", "ppv", "npv", "accuracy", "f1", "balanced_accuracy"}
AT_A_CUTOFF |= {"lr_positive", "lr_negative", "net_benefit", "kappa", "mcc"}
LIMITS = [("ci_low", "ci_high"), ("ratio_low", "ratio_high"), ("gap_low", "gap_high")]
LIMITS += [("prediction_low", "prediction_high"), ("ci_low_adjusted", "ci_high_adjusted")]


def random_study(rng):
    """A long table, and the options that say what its columns are."""

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    def sometimes(chance):
        return rng.random() < chance

    size, separation = pick(8, 14, 30, 80), pick(0, 1.5, 3, 30)
    cases = pd.DataFrame({"case": np.arange(size), "truth": np.arange(size) % pick(2, 2, 4) == 0})
    options = {"truth": "truth", "score": "score", "condition": "model", "case": "case"}
    if sometimes(0.25):
        cases["patient"], options["cluster"] = rng.integers(size // 2, size=size), "patient"
    if sometimes(0.2):
        role = pick("weight", "count")
        cases["mass"], options[role] = rng.integers(1, 4, size), "mass"
    if sometimes(0.4):
        cases["group"] = rng.choice(list("pqrs")[: pick(2, 4)], size)
        options[pick("by", "by", "sites")] = "group"
        if "by" in options and sometimes(0.3):
            options["shared"] = "negatives"
    elif sometimes(0.15):
        cases["r"], options["bins"] = rng.uniform(0.7, 1, size), "0.85"
    repeat = pick(None, None, None, "iteration", "task", "reader", "imputation")
    if repeat:
        options[repeat] = "again"
    if repeat in (None, "iteration") and sometimes(0.25):
        cases["fold"], options["fold"] = np.arange(size) // 4 % 2, "fold"
    outcome = pick(*[None] * 6, "follow-up", "verification") if repeat != "reader" else None
    if outcome == "follow-up":
        cases["years"] = rng.exponential(np.where(cases["truth"], 0.6, 2)).round(1) + 0.1
        options |= {"time": "years", "horizon": 1}
    parts, common, noise = [], rng.normal(size=size), pick(0, 0.7, 0.7)
    digits, blanks = pick(0, 1, 6), pick(0, 0, 0.25)
    for model in list("abc")[: pick(1, 2, 2, 3)]:
        for again in range(1, 4 if repeat else 2):
            logits = common + noise * rng.normal(size=size) + separation * (cases["truth"] - 0.5)
            score = expit(np.round(np.clip(logits / (1 + separation / 10), -8, 8), digits))
            part = cases.assign(model=model, score=score, **({"again": again} if repeat else {}))
            parts.append(part[rng.random(size) >= blanks * (model != "a")])
    table = pd.concat(parts, ignore_index=True).astype({"truth": float})
    if outcome == "verification":
        table["referred"], options["verification"] = table["case"] % 3 == 0, "referred"
        table.loc[~table["referred"] & (table["case"] % 5 == 1), "truth"] = np.nan
    options["measure"] = list(rng.choice(list(RANGES), 2, replace=False))
    if AT_A_CUTOFF & set(options["measure"]) or sometimes(0.2):
        options["threshold"] = pick(0.5, 0.5, 0.999, "youden")
    for name, choices in {
        "model": ("empirical", "binormal", "proper"),
        "inference": ("classical", "small-sample"),
        "pairing": ("joint", "separate", "shared"),
        "adjust": ("max-t",),
        "margin": (0.1,),
        "min_cases": (2,),
        "at_fpf": (0.2,),
        "bootstrap": (40,),
    }.items():
        if sometimes(0.2):
            options[name] = pick(*choices)
    if "margin" in options:
        sides = table["model" if table["model"].nunique() > 1 or "by" not in options else "group"]
        options["reference"] = sides.unique()[-1] if sides.nunique() > 1 else None
    return table, options


def faults_of(name, table):
    for low, high in (pair for pair in LIMITS if pair[0] in table):
        width = table[high].astype(float) - table[low].astype(float)
        if (width <= 1e-9).any():
            yield f"{name}: no width between {low} and {high}"
    if name in ("estimates", "operating_points", "operating_indices", "modalities"):
        for row in table.dropna(subset="ci_low").itertuples():
            lowest, highest = RANGES[row.measure]
            if not lowest <= row.ci_low < row.ci_high <= highest:
                yield f"{name}: {row.measure} has the limits {row.ci_low} and {row.ci_high}"
    for column in table.filter(like="pvalue"):
        if not table[column].dropna().between(0, 1).all():
            yield f"{name}: {column} is no probability"


def shuffled(table, rng):
    """Names keep the order in which they first appear, as that sets each comparison's direction."""
    names = table.columns.intersection(["model", "again", "group"])
    firsts = sorted({row for name in names for row in table.drop_duplicates(name).index})
    return table.loc[[*firsts, *rng.permutation(table.index.difference(firsts))]]


def check(seed):
    """Whether the study was analyzed, and not refused."""
    rng = np.random.default_rng(seed)
    table, options = random_study(rng)
    try:
        report = compare(table, **options)
    except InputError:
        return False
    assert "nan" not in report.render(full=True).replace("nant", "")
    faults = [fault for item in report.tables.items() for fault in faults_of(*item)]
    assert not faults, faults
    for name, other in compare(shuffled(table, rng), **options).tables.items():
        numbers = report.tables[name].select_dtypes("number")
        pd.testing.assert_frame_equal(
            other.select_dtypes("number"), numbers, rtol=1e-5, atol=1e-6, obj=name
        )
    return True


@pytest.mark.parametrize("first", range(0, 60, 10))
def test_any_analysis_gives_sound_intervals_in_any_order_of_rows(first, monkeypatch):
    # These properties hold with any number of resamples for a cut-off's optimism.
    monkeypatch.setattr("rocstrata.roc.cutoffs.RESAMPLES", 50)
    assert sum(check(seed) for seed in range(first, first + 10)) >= 5
