"""Two scores on cases whose true area is known."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri

from validation import simulate
from validation.calibration.trials import Study, expected_errors

CUTS = {
    "ratings": simulate.RATING_CUTS,
    "heavy ties": (1.0, 2.2),
    "mass at zero": tuple(np.linspace(0.5, 7, 2000)),
}
# Roughly the variance of a difference, in units of one area's. It only sets the gap for the power.
SPREAD = {
    "unpaired": 2,
    "unequal": 1.1,
    "paired": 0.5,
    "partially paired": 1,
    "nested": 1.5,
    "clustered": 0.3,
}


@cache
def mixture_shift(auc):
    """A quarter of the negatives lie at half of it, and half of the positives at twice it."""

    def area(shift):
        gaps = shift * np.subtract.outer([1, 2], [0, 0.5])
        return [0.5, 0.5] @ ndtr(gaps / np.sqrt(2)) @ [0.75, 0.25]

    return brentq(lambda shift: area(shift) - auc, -10, 10)


@cache
def tied_area(auc, shape):
    return simulate.tied_area(auc, CUTS[shape])


@dataclass(frozen=True)
class Population:
    auc: float
    n: tuple
    shape: str = "continuous"
    design: str = "paired"
    other: tuple = (300, 300)  # y's cases in the unequal design

    def __str__(self):
        return f"{self.auc}, {self.n[0]} + {self.n[1]}, {self.shape}"

    def scores(self, noise, truth, kind):
        """`kind` is uniform, and says which part of a mixture each case is from."""
        auc = self.auc
        if self.shape == "bimodal":
            # Three in ten positives look like negatives.
            return noise + np.sqrt(2) * ndtri((auc - 0.15) / 0.7) * (truth & (kind < 0.7))
        if self.shape == "mixture":
            return noise + mixture_shift(auc) * np.where(truth, 1 + (kind < 0.5), (kind < 0.25) / 2)
        if self.shape == "outliers":
            usual = simulate.binormal(noise, truth, auc / 0.95)
            return np.where(truth & (kind < 0.05), noise - 8, usual)
        if self.shape == "skewed":
            return -np.log(ndtr(-noise)) * np.where(truth, auc / (1 - auc), 1)
        slope = float(self.shape[4:]) if self.shape.startswith("b = ") else 1
        scores = simulate.binormal(noise, truth, auc, slope)
        if self.shape == "mass at zero":
            return np.maximum(scores - 0.5, 0)
        return np.digitize(scores, CUTS[self.shape]) + 1.0 if self.shape in CUTS else scores

    def area(self, model):
        """A fit estimates the area of the scores before they were tied."""
        is_tied = model == "empirical" and self.shape in CUTS
        return tied_area(self.auc, self.shape) if is_tied else self.auc

    def errors(self, model):
        cases = {"partially paired": 0.75, "clustered": 1.5}.get(self.design, 1) * min(self.n)
        return expected_errors(cases, self.area(model))

    def worse(self):
        """The population that a test should tell from this one about half of the time."""
        deviate = ndtri(self.auc)
        variance = (1 / self.n[0] + 1 / self.n[1]) * (0.5 + deviate**2 / 4) * SPREAD[self.design]
        return replace(self, auc=round(float(ndtr(deviate - 2.2 * np.sqrt(variance))), 3))

    def gap(self, other, model):
        return (self.area(model) - other.area(model)) * (2 / 3 if self.design == "nested" else 1)

    def draw(self, rng, of_y=None):
        truth, design = simulate.classes(self.n), {}
        size, noise = len(truth), simulate.correlated(rng, len(truth), 0.8)
        if self.design == "clustered":
            truth, cluster = np.repeat(truth, 3), np.repeat(np.arange(size), 3)
            noise = (noise[:, cluster] + simulate.correlated(rng, len(truth), 0.8)) / np.sqrt(2)
            design = {"cluster": cluster}
        elif self.design in ("unpaired", "unequal", "nested"):
            others = {"unpaired": self.n, "unequal": self.other, "nested": 2 * np.array(self.n)}
            truth = np.append(truth, simulate.classes(others[self.design]))
            noise = rng.normal(size=(2, len(truth)))
        kind = rng.random(len(truth))
        x, y = self.scores(noise[0], truth, kind), (of_y or self).scores(noise[1], truth, kind)
        if self.design in ("unpaired", "unequal", "nested"):
            y[:size] = x[:size] if self.design == "nested" else np.nan
            x[size:] = np.nan
        elif self.design == "partially paired":
            x[::4] = y[1::4] = np.nan
        return Study(truth, x, y, design)


@dataclass(frozen=True)
class Clusters:
    """Each cluster moves each class's scores, and its hardness moves its positives' alone."""

    count: int
    rows: int  # the median; sizes are cut off at 3 and 300
    correlation: float
    auc: float = 0.8
    size_spread: float = 0  # the standard deviation of the logarithm
    hardness: float = 0  # its standard deviation; where there is any, hard clusters are large
    one_class: bool = False

    def sizes(self, deviates):
        return np.clip(np.round(self.rows * np.exp(self.size_spread * deviates)), 3, 300)

    def draw(self, rng, gap=0):
        deviates = rng.normal(size=self.count)
        cluster = np.repeat(np.arange(self.count), self.sizes(deviates).astype(int))
        truth = cluster % 2 == 1 if self.one_class else rng.random(len(cluster)) < 0.3
        shared = simulate.correlated(rng, 2 * self.count, 0.6)[:, 2 * cluster + truth]
        own = simulate.correlated(rng, len(cluster), 0.6)
        noise = np.sqrt(self.correlation) * shared + np.sqrt(1 - self.correlation) * own
        shifts = [[_shift(self, self.auc)], [_shift(self, self.auc - gap)]]
        scores = noise + truth * (shifts - self.hardness * deviates[cluster])
        return Study(truth, *scores, {"cluster": cluster})


@cache
def _shift(clusters, auc):
    """The positives' mean at which all rows of the population have this area."""
    deviates = np.linspace(-6, 6, 2001)
    rows = np.exp(-(deviates**2) / 2) * clusters.sizes(deviates)

    def area(shift):
        return np.average(ndtr((shift - clusters.hardness * deviates) / np.sqrt(2)), weights=rows)

    return brentq(lambda shift: area(shift) - auc, -10, 10)
