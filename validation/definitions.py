"""Statistics worked out the slow way, from their definitions."""

import itertools

import numpy as np
from scipy.stats import norm

import rocstrata
from validation import simulate
from validation.published import from_counts

CELLS = 6
# Made up, with widely spread positives: only then does the proper area differ from A_z.
HOOKED_RATINGS = from_counts([[40, 30, 20, 8, 2], [30, 12, 10, 13, 35]])


def shared_shares(reference, prediction):
    """The share of a sample's cells that both sides claim, for each way to place the prediction."""
    placings = itertools.combinations(range(CELLS), round(prediction * CELLS))
    return [sum(cell < round(reference * CELLS) for cell in cells) / CELLS for cells in placings]


def sensitivities(reference, prediction):
    shares = list(map(shared_shares, reference, prediction))
    overlaps = {"strong": min, "product": np.mean, "weak": max}
    absolute, square = (
        np.average(abs(prediction - reference) ** power, weights=reference) for power in (1, 2)
    )
    errors = {"mae": 1 - absolute, "mse": 1 - square, "rmse": 1 - square**0.5}
    return {
        name: sum(map(pick, shares)) / sum(reference) for name, pick in overlaps.items()
    } | errors


def soft_measures():
    r, p = np.random.default_rng(0).integers(0, CELLS + 1, (2, 40)) / CELLS
    sides = {
        "sensitivity": (r, p),
        "specificity": (1 - r, 1 - p),
        "ppv": (p, r),
        "npv": (1 - p, 1 - r),
    }
    for measure, pair in sides.items():
        for operator, value in sensitivities(*pair).items():
            yield getattr(rocstrata.soft_performance(r, p, operator=operator), measure)[0], value


def reliability():
    rng = np.random.default_rng(0)
    features, truth, score = rng.random((200, 3)), rng.integers(0, 2, 200), rng.random(200)
    found = rocstrata.local_reliability(features, truth, score, radius=0.15).reliability
    for case, point in enumerate(features):
        near = np.linalg.norm(features - point, axis=1) <= 0.15
        near[case] = False
        yield found[case], 1 - np.mean((truth - score)[near] ** 2) if near.any() else np.nan


def proper_area():
    """The area when thin slices of the fitted normal pair are ranked by their likelihood ratio."""
    fit = rocstrata.fit_proper(*HOOKED_RATINGS)
    b = (1 + fit.c) / (1 - fit.c)
    a = fit.d_a * np.sqrt((1 + b**2) / 2)
    latent = np.linspace(-20, 20, 400_001)
    negative, positive = norm.logpdf(latent), norm.logpdf(latent, a / b, 1 / b)
    order = np.argsort(positive - negative)
    negative, positive = (np.exp(d[order]) / np.exp(d).sum() for d in (negative, positive))
    return [(fit.auc, positive @ (np.cumsum(negative) - negative / 2))]


def delong(truth, *scores):
    """The areas, and their covariance, from every pair of a positive and a negative."""
    wins = np.array([(np.sign(s[truth, None] - s[~truth]) + 1) / 2 for s in scores])
    covariance = sum(np.cov(wins.mean(axis=3 - k)) / wins.shape[k] for k in (1, 2))
    return wins.mean(axis=(1, 2)), covariance


def ordinary_data():
    """With 300 + 300 cases and areas near 0.8, the default is DeLong's, tied or not."""
    rng, truth, z = np.random.default_rng(0), simulate.classes((300, 300)), norm.isf(0.025)
    for digits in (0, 1, 12):
        noise = simulate.correlated(rng, len(truth), 0.6)
        x, y = simulate.binormal(noise, truth, np.array([[0.82], [0.79]])).round(digits)
        areas, covariance = delong(truth, x, y)
        gap, se = areas[0] - areas[1], np.sqrt([1, -1] @ covariance @ [1, -1])
        table = {"truth": truth, "a": x, "b": y}
        tables = rocstrata.compare(table, score=["a", "b"], model="empirical").tables
        for row, area, variance in zip(
            tables["estimates"].itertuples(), areas, np.diag(covariance), strict=True
        ):
            yield from [
                (row.ci_low, area - z * variance**0.5),
                (row.ci_high, area + z * variance**0.5),
            ]
        result = rocstrata.compare_scores(truth, x, y, model="empirical")
        yield result.statistic, gap / se
        yield from zip(result.confidence_interval(), (gap - z * se, gap + z * se), strict=True)
        for pvalue in (result.pvalue, tables["comparisons"]["pvalue"].item()):
            yield pvalue, 2 * norm.sf(abs(gap / se))


CHECKS = [
    ("DeLong's formula, over all pairs", "the default on 300 + 300 cases", 1e-12, ordinary_data),
    ("Every placing of a sample's cells", "soft measures, by every operator", 1e-12, soft_measures),
    ("All pairs of cases", "local reliability", 1e-12, reliability),
    ("Numerical integration", "the proper model's area", 1e-6, proper_area),
]
