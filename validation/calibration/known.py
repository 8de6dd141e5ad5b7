"""Misses that are real and have no remedy yet. The manual lists them, and they fail no run."""

# Each says where the miss occurs and why. It is one row of the table in docs/validation.md.
_FORCED = "`--model binormal` on a score with only three values. The default meets the targets."
_DEGENERATE = (
    "`--model binormal` on ratings with an AUC of 0.99. Over half of the fits are degenerate, and "
    "give the empirical AUC."
)
_WALD = "A binormal partial AUC with 60 cases of each class. Its Wald interval ignores the skew."
_T = (
    "20 large clusters. The default test takes t on the number of clusters, and so has less power "
    "than the classical z test."
)
_ONE_RARE = (
    "A mean over three findings, one of which has about 15 positive cases. That finding has nearly "
    "all of the variance."
)
_FEW_DECIDE = "`--model binormal` where a few hard patients have most of the rows."
_FEW_WRONG = "`selective_risk` with few wrong predictions. The small-sample test is conservative."
_NEAR_ZERO = (
    "`ece` near 0. It is usually not tested there, which counts as not significant, and its "
    "interval is conservative."
)
_FEW_VERIFIED = (
    "Sensitivity in 200 cases, when a tenth of the negative results are verified. Few missed cases "
    "are found, so the variance is enlarged."
)
_FEW_POSITIVES = "An empirical partial AUC with only about six positive cases in its range."
_ONE_POINT = (
    "The ranks of equal models by `fpr95`. About eight positive cases decide that measure, and the "
    "procedure assumes normality."
)
_LOW_TAU = (
    "The prediction interval of the bivariate model. It treats the variance between studies as "
    "known, but its estimate is often too low."
)
_HIDDEN_RISK = (
    "`observed_expected` when censoring depends on risk that no score shows. No weights can remove "
    "that bias."
)
_ONLY_RAISED = (
    "A plan for 80% power and one AUC, with few expected errors. Its simulation raises the size in "
    "steps and never lowers it, so it can ask for a few more cases than are needed."
)
_OTHER_TEST = (
    "A plan for 80% power by `--method obuchowski`. It assumes the larger variance of ratings, and "
    "so asks for more cases than continuous scores need."
)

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
        (
            "1,000 cases, 2.0 per SD of the hidden risk; `observed_expected`",
            "Coverage",
        ): _HIDDEN_RISK,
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
    "Power at the planned size": {
        ("0.95 against 0.9, 50% positive, binormal", "Power"): _ONLY_RAISED,
        ("0.92 against 0.85, 50% positive, empirical", "Power"): _ONLY_RAISED,
        ("0.98 against 0.9, 50% positive, empirical", "Power"): _ONLY_RAISED,
        ("0.7 against 0.5, 50% positive, binormal, by `--method obuchowski`", "Power"): _OTHER_TEST,
        ("0.9 against 0.8, 30% positive, binormal, by `--method obuchowski`", "Power"): _OTHER_TEST,
    },
}


def reason_for(section, row, column):
    return KNOWN_MISSES.get(section, {}).get((row, column), "")
