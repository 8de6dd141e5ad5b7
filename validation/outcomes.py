"""Agreement with other programs on selective prediction, follow-up, sites and max-t."""

import math
from functools import partial

import rocstrata
from validation.agreement import data, expected

# The file, its time and status, and the horizons of its columns *_1, *_2 and *_3.
FOLLOWED = {
    "gbsg_days": ("gbsg", "days", "status", (365, 1095, 1826)),
    "gbsg_months": ("gbsg", "months", "status", (12, 36, 60)),
    "mgus2": ("mgus2", "months", "status", (60, 120, 180)),
    "simulated": ("survival_simulated", "time", "status", (2, 4, 6)),
    "simulated_competing": ("survival_simulated", "time", "cause", (2, 4, 6)),
}
NAMES = {"ipa": "scaled_brier", "harrell_c": "c_index", "auroc_failure": "failure_auc"}


def selective():
    table = data("selective_simulated")
    for row in expected("selective").query("program == 'fd-shifts'").itertuples():
        name = NAMES.get(row.quantity, row.quantity).removeprefix("e_")
        if name in ("aurc", "augrc", "failure_auc"):
            report = rocstrata.compare(
                table, measure=name, confidence=row.confidence, loss=row.loss
            )
            column = "excess" if row.quantity.startswith("e_") else "estimate"
            yield report.tables["estimates"][column][0], row.estimate


def followed(row):
    """Our estimate, or our contrast, for a row of reference values."""
    file, time, status, horizons = FOLLOWED[row.dataset]
    table, name = data(file), row.quantity.removesuffix("_difference")
    horizon = None if math.isnan(row.time) else row.time
    number = 3 if name.endswith("_c") else horizons.index(horizon) + 1
    options = {"time": table[time], "horizon": horizon, "measure": NAMES.get(name, name)}
    options["cluster"] = table["cluster"] if getattr(row, "clustered", 0) else None
    options["censoring"] = "marginal"
    if hasattr(row, "cutoff"):
        options["threshold"] = row.cutoff + 1e-9  # theirs is positive above the cut-off
    score = table[f"{row.model}_{number}"]
    if name == "observed_expected":
        # The reference has the error of the observed risk alone. Equal risks leave just that.
        found = rocstrata.estimate(table[status], score, **options)
        equal = rocstrata.estimate(table[status], 0 * score + score.mean(), **options)
        return found.value, equal.se
    if name == row.quantity:
        found = rocstrata.estimate(table[status], score, **options)
        return found.value, found.se
    other = table[f"{row.reference}_{number}"]
    found = rocstrata.compare_scores(table[status], score, other, **options)
    return found.difference, found.se


def survival(file, of_errors):
    for row in expected(f"survival_{file}").itertuples():
        models = {row.model, getattr(row, "reference", row.model)}
        is_null = not models & {"basic", "full"} or (
            len(models & {"basic", "full"}) < 2 and "_diff" in row.quantity
        )
        if is_null or getattr(row, "variance", "full") != "full":
            continue
        value, se = followed(row)
        theirs = row.se if hasattr(row, "se") else row.se_log_expected_fixed * row.estimate
        if not of_errors:
            yield value, row.estimate
        elif theirs > 0:
            yield se / theirs, 1


def sites():
    options = {"sites": "site", "model": "empirical", "inference": "classical"}
    ours = rocstrata.compare(data("sites_simulated"), **options).tables["pooled"]
    theirs = (
        expected("sites_pooled")
        .query("method == 'REML_adhoc'")
        .set_index(["model", "scale", "quantity"])
    )
    shown = {"estimate": "estimate", "ci_low": "lower", "ci_high": "upper"}
    shown |= {
        f"prediction_{a}": f"prediction_k2_{b}" for a, b in (("low", "lower"), ("high", "upper"))
    }
    pooled = {"pvalue": "p", "tau2": "tau2", "i2": "i2_percent"}
    for (_, row), model in zip(ours.iterrows(), ("a", "b", "a-b"), strict=True):
        scales = ("auc", "auc") if model == "a-b" else ("back_transformed", "logit")
        for names, scale in zip((shown, pooled), scales, strict=True):
            yield from ((row[a], theirs["value"][model, scale, b]) for a, b in names.items())


def max_t():
    options = {"model": "empirical", "inference": "classical", "adjust": "max-t"}
    options |= {"truth": "truth", "score": ["wfns", "s100b", "ndka"]}
    for family, reference in (("all_pairs", None), ("against_wfns", "wfns")):
        ours = rocstrata.compare(data("asah"), reference=reference, **options).tables["comparisons"]
        theirs = expected("asah_max_t").query(f"family == '{family}'")
        for a, b in (
            ("pvalue_adjusted", "p_max_t"),
            ("ci_low_adjusted", "lower"),
            ("ci_high_adjusted", "upper"),
        ):
            yield from zip(ours[a], theirs[b], strict=True)


CHECKS = [
    (
        "metafor 4.8",
        "random-effects summaries of areas and their difference, `--inference classical`",
        1e-8,
        sites,
    ),
    ("mvtnorm 1.4", "max-t p-values and intervals", 1e-3, max_t),
    ("fd-shifts", "areas under risk-coverage curves", 1e-12, selective),
]
for source, file, what in (
    ("riskRegression", "score", "areas and Brier scores at a horizon, and their contrasts"),
    ("riskRegression", "score_cutoff", "measures at a cut-off and a horizon"),
    ("survival 3.8", "concordance", "Harrell's and Uno's concordance, and their contrasts"),
    (
        "survival 3.8",
        "observed_expected",
        "observed over expected events (the errors with equal risks)",
    ),
):
    CHECKS.append(
        (source, f"{what}, `--censoring marginal`", 1e-10, partial(survival, file, False))
    )
    CHECKS.append(
        ("The same", "their standard errors, as ratios", 1e-2, partial(survival, file, True))
    )
