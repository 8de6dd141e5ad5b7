"""Misses that are real and have no remedy yet. The page lists them, and they fail no run."""

_FORCED = "A binormal fit is forced on three values; the default turns to the empirical area."
_DEGENERATE = "Half of the fits are degenerate, and give an area of another kind."
_WALD = "The published Wald interval ignores the skew of a partial area."
_T = "We use t on the clusters, and the classical test the normal distribution."
_ONE_RARE = "One finding with about 15 positive cases holds nearly all of the variance."
_FEW_DECIDE = "A few large, hard patients decide the area."
_FEW_WRONG = "Few calls are wrong, so the small-sample form is cautious."
_NEAR_ZERO = "Near 0 the error is not tested, and its interval is cautious."
_FEW_VERIFIED = "Few positives are found among the seldom verified, so the variance is widened."
_FEW_POSITIVES = "Only about six positives, or patients, lie in the range."
_ONE_POINT = "The point rests on about eight positive cases, and the procedure takes z as normal."
_LOW_TAU = "The interval takes τ² as known, and its estimate is often too low, or 0."

# By section, then by row and column.
KNOWN_MISSES = {
    "Ranks and the best set": {
        ("5 models, equal; FPR95", "Coverage, all ranks"): _ONE_POINT,
        ("5 models, equal; FPR95", "Coverage, best set"): _ONE_POINT,
    },
    "Default: a mean over findings": {
        ("findings of 0.5%, 20% and 30%, 3,000 cases", "Coverage"): _ONE_RARE,
    },
    "Scores on which nothing was tuned": {
        ("paired: 0.8, 20 + 20, heavy ties; binormal", "Coverage"): _FORCED,
        ("paired: 0.85, 100 + 100, heavy ties; binormal", "Coverage"): _FORCED,
        ("paired: 0.85, 100 + 100, heavy ties; binormal", "Size"): _FORCED,
    },
    "Perfectly separated and degenerate groups": {
        ("unequal: 0.99, 40 + 40, ratings; binormal", "Coverage"): _DEGENERATE,
        ("unequal: 0.99, 40 + 40, ratings; binormal", "Size"): _DEGENERATE,
        ("paired: 0.99, 40 + 40, ratings; binormal", "Coverage"): _DEGENERATE,
    },
    "Coverage of points on the curve and of partial areas": {
        ("0.9, 60 + 60, continuous; binormal partial area", "Coverage"): _WALD,
    },
    "Clusters": {
        ("20 sites of 300, no correlation; empirical", "Power"): _T,
        ("20 sites of 300, correlation 0.05; empirical", "Power"): _T,
        (
            "40 patients of 3 to 300 rows, the hard ones large, area 0.92; binormal",
            "Coverage",
        ): _FEW_DECIDE,
    },
    "Every measure": {
        ("`partial_auc_sensitivity@0.8`, empirical; 200 + 30", "Coverage"): _FEW_POSITIVES,
        ("`partial_auc_sensitivity@0.8`, empirical; clustered", "Coverage"): _FEW_POSITIVES,
    },
    "Classes and selective prediction": {
        ("500 cases, accuracy 0.97; `selective_risk@0.8`", "Size"): _FEW_WRONG,
        **{
            (f"{cases}; `ece@15`", column): _NEAR_ZERO
            for cases in (
                "500 cases, accuracy 0.7",
                "500 cases, accuracy 0.97",
                "500 cases, clustered, accuracy 0.9",
                "5,000 cases, accuracy 0.97",
            )
            for column in ("Coverage", "Size")
        },
    },
    "Censoring that depends on the score": {
        ("1,000 cases, 2.0 per SD of the hidden risk; `observed_expected`", "Coverage"): (
            "Censoring depends on risk that the score does not show, so no weights remove the bias."
        ),
    },
    "The bivariate model": {
        ("5 studies of 15 to 100 positives, τ = 0.6, ρ = −0.4", "New study"): _LOW_TAU,
        ("15 studies of 15 to 100 positives, τ = 0.6, ρ = −0.4", "New study"): _LOW_TAU,
        ("15 studies of 5 to 30 positives, τ = 1.0, ρ = −0.9", "New study"): _LOW_TAU,
        ("15 studies of 15 to 100 positives, τ = 0.2, ρ = −0.4", "New study"): _LOW_TAU,
        ("40 studies of 15 to 100 positives, τ = 0.2, ρ = −0.4", "New study"): _LOW_TAU,
    },
    "Partial verification": {
        ("200 cases, 10% of negatives verified; `sensitivity`", "Size"): _FEW_VERIFIED,
    },
}


def reason_for(section, row, column):
    return KNOWN_MISSES.get(section, {}).get((row, column), "")
