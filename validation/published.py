"""Figures from the literature, and single figures from other programs, that need no file."""

import numpy as np

import rocstrata
from rocstrata.inference.readers import ReaderAnova


def from_counts(counts):
    """The truth and the rating of each case in a table of negatives (row 0) and positives."""
    return np.repeat(np.indices(np.shape(counts)).reshape(2, -1), np.ravel(counts), axis=1)


CT_RATINGS = from_counts([[33, 6, 6, 11, 2], [3, 2, 2, 11, 33]])


def hanley():
    empirical, fit = rocstrata.empirical_auc(*CT_RATINGS), rocstrata.fit_binormal(*CT_RATINGS)
    return [(empirical.auc, 0.893), (empirical.se, 0.031), (fit.auc, 0.911), (fit.se, 0.030)]


def newcombe():
    printed = {
        "wilson": (0.2553, 0.3662),
        "wilson_cc": (0.2535, 0.3682),
        "clopper_pearson": (0.2527, 0.3676),
    }
    for method, limits in printed.items():
        yield from zip(rocstrata.binomial_interval(81, 263, method=method), limits, strict=True)
    yield from zip(
        rocstrata.compare_proportions(56, 70, 48, 80).confidence_interval(),
        (0.0524, 0.3339),
        strict=True,
    )


def mcnemar():
    result = rocstrata.compare_paired_proportions(1, 1, 7, 12)
    return [
        (result.pvalue_midp, 0.0391),
        (result.pvalue_exact, 0.0703),
        *zip(result.confidence_interval(), (-0.5172, -0.0260), strict=True),
    ]


def slides_interval():
    return zip(rocstrata.binomial_interval(18, 20, method="jeffreys"), (0.72, 0.98), strict=True)


def slides_matrix():
    for prediction, cells in (
        ([0.6, 0.4], [0.36, 0.24, 0.24, 0.16]),
        ([0.7, 0.3], [0.42, 0.18, 0.28, 0.12]),
    ):
        yield from zip(
            rocstrata.soft_confusion([[0.6, 0.4]], [prediction]).ravel(), cells, strict=True
        )


def van_dyke():
    areas = np.array(
        [
            [0.9196457, 0.8587762, 0.9038647, 0.9731079, 0.8297907],
            [0.9478261, 0.9053140, 0.9217391, 0.9993559, 0.9299517],
        ]
    )
    error, cov1, cov2, cov3 = 7.921325e-4, 3.420090e-4, 3.395265e-4, 2.358497e-4
    within, across = np.where(np.eye(5), error, cov2), np.where(np.eye(5), cov1, cov3)
    anova = ReaderAnova(areas, np.block([[within, across], [across, within]]))
    test = anova.modality_test()
    return [
        (test["statistic"], 4.4849),
        (test["df2"], 15.0661),
        (test["pvalue"], 0.0512),
        (anova.difference(0, 1).se, 0.0207),
    ]


def proc_size():
    return [(rocstrata.plan_auc(0.7, method="obuchowski").exact_cases / 2, 30.28775)]


CHECKS = [
    ("Hanley and McNeil 1982", "empirical and binormal area of their CT ratings", 5e-4, hanley),
    ("Newcombe 1998", "intervals for 81 of 263, and 56 of 70 against 48 of 80", 5e-5, newcombe),
    ("exact2x2, PropCIs", "McNemar and Tango for 1, 1, 7, 12", 5e-5, mcnemar),
    ("Beleites et al. 2010", "the interval for 18 of 20", 5e-3, slides_interval),
    ("Beleites et al. 2010", "the product confusion matrices", 1e-12, slides_matrix),
    ("MRMCaov 0.3.0", "Van Dyke's test, from its areas and covariances", 1e-4, van_dyke),
    ("pROC 1.18.0", "cases for an area of 0.7", 1e-5, proc_size),
]
