"""Compare with scikit-learn and statsmodels on simulated data. These need no outside file."""

import numpy as np
from scipy.special import expit, logit, softmax
from sklearn import metrics
from statsmodels.api import GLM, families

import rocstrata
from rocstrata.roc.indices import mcclish

SKLEARN = {
    "average_precision": metrics.average_precision_score,
    "brier": metrics.brier_score_loss,
    "f1": metrics.f1_score,
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "accuracy": metrics.accuracy_score,
    "ppv": metrics.precision_score,
    "sensitivity": metrics.recall_score,
    "auc": metrics.roc_auc_score,
}


def samples(kind):
    """Truth, score and weight for us, and the same as scikit-learn takes them."""
    rng = np.random.default_rng(0)
    for digits in (1, 2, 12):
        share = rng.integers(0, 6, 300) / 5 if kind == "soft" else (rng.random(300) < 0.3) * 1
        score = expit(rng.normal(size=300) + 2 * share - 1).round(digits)
        weight = rng.exponential(size=300) if kind == "weighted" else None
        doubled = np.repeat([1, 0], 300), np.tile(score, 2), np.append(share, 1 - share)
        yield (share, score, weight), doubled if kind == "soft" else (share, score, weight)


def measures(kind):
    for (truth, score, weight), (label, value, mass) in samples(kind):
        for name, function in SKLEARN.items():
            graded = name in ("auc", "average_precision", "brier")
            ours = rocstrata.estimate(
                truth,
                score,
                name,
                model="empirical",
                threshold=None if graded else 0.5,
                weight=weight,
            )
            yield ours.value, function(label, value if graded else value >= 0.5, sample_weight=mass)
        area = rocstrata.estimate(truth, score, "partial_auc@0.2", model="empirical", weight=weight)
        yield (
            mcclish(area.value, 0.2),
            metrics.roc_auc_score(label, value, max_fpr=0.2, sample_weight=mass),
        )


def averages():
    rng = np.random.default_rng(0)
    for count in (3, 14):
        label, several = rng.integers(count, size=500), (rng.random((500, count)) < 0.2) * 1
        risks = softmax(rng.normal(size=(500, count)) + np.eye(count)[label] + several, axis=1)
        for truth, name, how in (
            (several, "auc", "raise"),
            (label, "auc", "ovr"),
            (label, "hand_till", "ovo"),
        ):
            report = rocstrata.compare(
                {"truth": truth, "score": risks}, measure=name, model="empirical"
            )
            macro, *own = report.tables["estimates"]["estimate"]
            yield macro, metrics.roc_auc_score(truth, risks, multi_class=how)
            if name == "auc":
                theirs = metrics.roc_auc_score(truth, risks, multi_class=how, average=None)
                yield from zip(own, theirs, strict=True)


def calibration():
    for (truth, score, _), _ in samples("plain"):
        risk, ones = score.clip(0.01, 0.99), np.ones((len(truth), 1))
        for name, design, offset in (
            ("calibration_intercept", ones, logit(risk)),
            ("calibration_slope", np.column_stack([ones, logit(risk)]), None),
        ):
            theirs = GLM(truth, design, families.Binomial(), offset=offset).fit(tol=1e-13)
            yield rocstrata.estimate(truth, risk, name).value, theirs.params[-1]
        called = risk >= 0.3
        benefit = np.mean(called * truth) - np.mean(called * (1 - truth)) * 0.3 / 0.7
        yield rocstrata.estimate(truth, risk, "net_benefit", threshold=0.3).value, benefit


CHECKS = [
    ("scikit-learn", "areas per finding and class, their means, Hand-Till", 1e-12, averages),
    ("statsmodels' GLM; the formula", "calibration; net benefit", 1e-8, calibration),
    ("scikit-learn", "nine measures", 1e-12, lambda: measures("plain")),
    ("scikit-learn", "the same with weights", 1e-12, lambda: measures("weighted")),
    ("scikit-learn", "the same with a soft truth", 1e-12, lambda: measures("soft")),
]
