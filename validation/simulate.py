"""Simulated data whose truth is known."""

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri, softmax

RATING_CUTS = (-0.3, 0.5, 1.1, 1.9)


def classes(n):
    return np.repeat([False, True], n)


def binormal(noise, truth, auc, b=1.0):
    """Turn standard normal noise into scores with this area and slope."""
    return np.where(truth, (noise + ndtri(auc) * np.hypot(1, b)) / b, noise)


def correlated(rng, size, rho, conditions=2):
    own = rng.normal(size=(conditions, size))
    return np.sqrt(rho) * rng.normal(size=size) + np.sqrt(1 - rho) * own


def ratings(scores):
    return np.where(np.isnan(scores), np.nan, np.digitize(scores, RATING_CUTS) + 1)


def tied_area(auc, cuts):
    """The population's empirical area, once scores with this binormal area are cut into ratings."""
    edges = np.array([-np.inf, *cuts, np.inf])
    negative, positive = np.diff(ndtr(edges)), np.diff(ndtr(edges - ndtri(auc) * np.sqrt(2)))
    return positive @ (np.cumsum(negative) - negative / 2)


def roe_metz(rng, readers, n, means, reader_variance=0.03, modality_by_case=0.3):
    """Roe and Metz's (1997) model, with high correlation: modalities × readers × cases."""
    truth, t = classes(n), len(means)
    size = len(truth)
    by_case = sum(
        np.sqrt(variance) * rng.normal(size=shape)
        for variance, shape in (
            (0.3, size),
            (modality_by_case, (t, 1, size)),
            (0.2, (readers, size)),
            (0.2, (t, readers, size)),
        )
    )
    by_reader = np.sqrt(np.reshape(reader_variance, (-1, 1, 1))) * (
        rng.normal(size=(readers, 2)) + rng.normal(size=(t, readers, 2))
    )
    return truth, by_case + by_reader[..., truth * 1] + np.reshape(means, (t, 1, 1)) * truth


def reader_table(truth, scores, modalities=None):
    modality, reader, case = np.indices(scores.shape).reshape(3, -1)
    names = np.array(modalities or range(1, len(scores) + 1))
    columns = {"case": case + 1, "reader": reader + 1, "modality": names[modality]}
    return pd.DataFrame(columns | {"truth": truth[case] * 1, "rating": scores.ravel()})


def findings(rng, size, prevalences, rho=0.4):
    """Cases × findings. A case with one finding tends to have others."""
    return ndtr(correlated(rng, size, rho, len(prevalences)).T) < prevalences


def mixtures(rng, patients, most_samples):
    """Patients with their own mix of three tissues and their own offset in six bands."""
    patient = np.repeat(np.arange(patients), rng.integers(2, most_samples + 1, patients))
    leaning = 2.5 * rng.normal(size=(patients, 3))[patient] + 1.5 * rng.normal(
        size=(len(patient), 3)
    )
    tenths = np.round(np.cumsum(softmax(leaning, axis=1), axis=1), 1)
    reference = np.diff(tenths, axis=1, prepend=0).round(1)
    spectra = np.array([[2, 0, 1, 0, 1, 0], [1, 1, 0, 1, 0, 0], [0, 2, 0, 0, 1, 1]])
    noise = rng.normal(size=(patients, 6))[patient] + rng.normal(size=(len(patient), 6))
    return patient, reference, reference @ spectra + 0.3 * noise


def reliabilities(rng, size, shifted=False):
    r = 1 - rng.beta(1, 7 if shifted else 11, size)
    return np.where(rng.random(size) < (0.15 if shifted else 0.05), np.nan, r)
