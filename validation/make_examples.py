"""Write the sample tables that ship in the wheel: python -m validation.make_examples."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer

import rocstrata
from validation import simulate

FOLDER = Path(rocstrata.__file__).parent / "examples"
# The strongest features separate the classes so well that every stratum would be perfect.
WEAKER_FEATURES = [
    *("mean texture", "mean smoothness", "mean compactness", "mean symmetry"),
    *("mean fractal dimension", "worst texture", "worst smoothness", "worst symmetry"),
]


def wisconsin():
    data = load_breast_cancer(as_frame=True)
    table = data.frame[WEAKER_FEATURES].rename(columns=lambda name: name.replace(" ", "_"))
    table.insert(0, "diagnosis", data.target_names[data.target])
    table.insert(0, "case", [f"W{i + 1:03}" for i in range(len(table))])
    return table


def tissue(rng):
    patient, reference, features = simulate.mixtures(rng, patients=40, most_samples=12)
    table = pd.DataFrame(features, columns=[f"band_{i + 1}" for i in range(features.shape[1])])
    table[["ref_normal", "ref_low_grade", "ref_high_grade"]] = reference
    table.insert(0, "patient", patient + 1)
    return table


def readers(rng):
    truth, scores = simulate.roe_metz(rng, readers=5, n=(60, 50), means=(1.5, 2.0))
    return simulate.reader_table(truth, simulate.ratings(scores), ["unaided", "aided"])


def months(rng):
    parts = [
        pd.DataFrame(
            {"month": f"2026-{month:02}", "r": simulate.reliabilities(rng, 200, month > 6)}
        )
        for month in range(1, 9)
    ]
    return pd.concat(parts).round(4)


def main():
    rng = np.random.default_rng(2007)
    features, spectra = wisconsin(), tissue(rng)
    models = rocstrata.study(features).cases
    soft = rocstrata.study(spectra, repeats=5, resamples=0).cases
    tables = {
        "features": features,
        "strata": rocstrata.study(features, classifier="grnn").cases[
            ["case", "truth", "o", "r", "r_from"]
        ],
        "models": models.filter(regex="^(case|truth|[or]_.*)$"),
        "predictions": features.assign(fold=models["fold"], o=models["o_grnn"]),
        "spectra": spectra.round(4),
        "soft": soft.drop(columns="condition")
        .rename(columns={"case": "sample", "cluster": "patient"})
        .round(4),
        "readers": readers(rng),
        "monitor": months(rng),
    }
    for name, table in tables.items():
        table.to_csv(FOLDER / f"{name}.csv", index=False, float_format="%.6g", lineterminator="\n")


if __name__ == "__main__":
    main()
