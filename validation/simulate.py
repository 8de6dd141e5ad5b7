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


def marks(rng, with_lesions, without, separations, false_marks=6.0):
    """Each detector's marks. A case has 1 to 4 lesions, of which a detector misses a twelfth.

    A case's lesions are alike in how hard they are, and its false marks in number and rating. The
    detectors share that, and half of their false marks.
    """
    size = with_lesions + without
    counts = np.minimum(rng.geometric(0.6, size), 4) * (np.arange(size) < with_lesions)
    owner = np.repeat(np.arange(size), counts)
    lesion = np.arange(len(owner)) - np.repeat(np.cumsum(counts) - counts, counts) + 1
    of_lesion = 0.6 * rng.normal(size=size)[owner] + 0.6 * rng.normal(size=len(owner))
    rate, of_case = rng.gamma(2, false_marks / 4, size), 0.4 * rng.normal(size=size)
    shared = np.repeat(np.arange(size), rng.poisson(rate))
    of_shared = rng.normal(size=len(shared))
    tables = [pd.DataFrame({"case": np.arange(size), "lesion": 0, "rating": np.nan})]
    for name, separation in separations.items():
        hits = separation + of_lesion + 0.6 * rng.normal(size=len(owner))
        hits[rng.random(len(owner)) < 1 / 12] = np.nan
        own = np.repeat(np.arange(size), rng.poisson(rate))
        where = np.append(shared, own)
        noise = 0.7 * np.append(of_shared, rng.normal(size=len(own)))
        false = of_case[where] + noise + 0.6 * rng.normal(size=len(where))
        table = {"detector": name, "case": np.append(owner, where)}
        table |= {"lesion": np.append(lesion, 0 * where), "rating": np.append(hits, false)}
        tables.append(pd.DataFrame(table))
    table = pd.concat(tables, ignore_index=True)
    # A case needs a row of its own only if it has no other.
    table = table[table["detector"].notna() | ~table["case"].duplicated(keep=False)]
    table = table.assign(case=table["case"] + 1).sort_values("case", kind="stable")
    return table[["detector", "case", "lesion", "rating"]]
