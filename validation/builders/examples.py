"""Write the sample tables that ship in the wheel: python -m validation.builders.examples."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline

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


def screening(rng):
    """Each reader recalls above a cut-off of their own, which the aid raises a little."""
    truth, scores = simulate.roe_metz(rng, 8, (100, 60), (1.3, 1.9), 0.011, modality_by_case=0.1)
    cutoffs = rng.normal(0.7, 0.2, size=(8, 1)) + np.reshape([0, 0.1], (2, 1, 1))
    table = simulate.reader_table(truth, simulate.ratings(scores), ["unaided", "aided"])
    return table.assign(recall=(scores > cutoffs).ravel() * 1)


def months(rng):
    parts = [
        pd.DataFrame(
            {"month": f"2026-{month:02}", "r": simulate.reliabilities(rng, 200, month > 6)}
        )
        for month in range(1, 9)
    ]
    return pd.concat(parts).round(4)


def findings(rng):
    """Two models, each trained three times, on six findings of 400 images."""
    prevalences = {
        "Atelectasis": 0.25,
        "Cardiomegaly": 0.2,
        "Consolidation": 0.1,
        "Edema": 0.15,
        "Effusion": 0.3,
        "Pneumothorax": 0.08,
    }
    truth = simulate.findings(rng, 400, list(prevalences.values()))
    shared, parts = rng.normal(size=truth.shape), []
    for model, gain in (("resnet", 0), ("vit", 0.25)):
        own = rng.normal(size=truth.shape)
        for seed in (1, 2, 3):
            noise = 0.8 * shared + 0.5 * own + 0.33 * rng.normal(size=truth.shape)
            separation = np.linspace(1.1, 1.9, 6) + gain + 0.05 * rng.normal()
            risks = expit(1.4 * (noise + separation * truth) - 2.6).round(3)
            names = {"image": np.arange(len(truth)) + 1, "model": model, "seed": seed}
            parts.append(
                pd.DataFrame(
                    names
                    | dict(zip(prevalences, truth.T * 1, strict=True))
                    | dict(zip([f"{name}_pred" for name in prevalences], risks.T, strict=True))
                )
            )
    return pd.concat(parts)


def diagnosis(rng, size=900):
    """A clinical risk and an image model, which is too sure of itself and better in the young."""
    age = rng.normal(58, 13, size).clip(22, 92).round()
    prior = 0.03 * (age - 58) - 1
    truth = rng.random(size) < expit(prior)
    separations = np.array([np.full(size, 1.0), 1.75 - 0.015 * (age - 58)])
    evidence = separations * (simulate.correlated(rng, size, 0.4) + separations * (truth - 0.5))
    clinical, image = expit([[1], [1.3]] * (prior + evidence)).round(4)
    return pd.DataFrame(
        {
            "patient": [f"P{i + 1:03}" for i in range(size)],
            "split": np.where(np.arange(size) < 300, "val", "test"),
            "age": age,
            "site": rng.choice(["North", "South", "West"], size, p=[0.45, 0.35, 0.2]),
            "truth": truth * 1,
            "clinical": clinical,
            "image": image,
        }
    )


def partial(size=400):
    """Two modalities' scores from 0 to 100. Chance alone decides who lacks one of them."""
    rng = np.random.default_rng(1998)
    truth = rng.random(size) < 0.4
    separations = np.array([[1.1], [1.45]])
    evidence = simulate.correlated(rng, size, 0.6) + separations * (truth - 0.5)
    ultrasound, mri = (100 * expit(evidence)).round()
    lacks = rng.choice(["neither", "ultrasound", "mri"], size, p=[0.5, 0.2, 0.3])
    return pd.DataFrame(
        {
            "patient": [f"P{i + 1:03}" for i in range(size)],
            "truth": truth * 1,
            "ultrasound": np.where(lacks == "ultrasound", np.nan, ultrasound),
            "mri": np.where(lacks == "mri", np.nan, mri),
        }
    )


def prognosis(size=800):
    """Relapse competes with death. The second model knows a marker, and overstates its risks."""
    rng = np.random.default_rng(2013)
    age = rng.normal(62, 10, size).round()
    stage, marker = rng.normal(size=(2, size))
    rate = 0.07 * np.exp(0.6 * stage + 0.6 * marker)
    ends = rng.exponential([np.full(size, 12), 1 / rate, np.full(size, 35)])
    ends[0] = np.minimum(ends[0], rng.uniform(5.5, 9, size))
    table = {"patient": [f"P{i + 1:03}" for i in range(size)], "age": age}
    table |= {"years": ends.min(axis=0).round(2) + 0.01, "status": ends.argmin(axis=0)}
    for name, own in {"clinical": 0.08 * np.exp(0.55 * stage), "marker": 1.25 * rate}.items():
        for horizon in (2, 5):
            total = own + 1 / 35
            table[f"{name}_{horizon}"] = own / total * (1 - np.exp(-total * horizon))
    return pd.DataFrame(table).round(4)


def sites():
    """The new model's gain differs from hospital to hospital."""
    rng = np.random.default_rng(2019)
    hospital = np.repeat(np.arange(8), [420, 380, 300, 260, 220, 180, 140, 100])
    truth = rng.random(len(hospital)) < rng.uniform(0.25, 0.4, 8)[hospital]
    current = rng.normal(1.15, 0.15, 8)
    separations = np.array([current, current + rng.normal(0.25, 0.2, 8)])[:, hospital]
    noise = simulate.correlated(rng, len(truth), 0.7)
    risks = expit(separations * (noise + separations * (truth - 0.5)) - 0.7).round(4)
    table = {"patient": np.arange(len(truth)) + 1, "hospital": np.array(list("ABCDEFGH"))[hospital]}
    table |= {"sex": rng.choice(["female", "male"], len(truth)), "truth": truth * 1}
    return pd.DataFrame(table | {"current": risks[0], "new": risks[1]})


def triage(size=640):
    """Some are excluded, some scans cannot be read, and some lack a test or the reference."""
    rng = np.random.default_rng(2015)
    age, is_male = rng.normal(61, 11, size).round(), rng.random(size) < 0.55
    pain = rng.choice(3, size, p=[0.3, 0.4, 0.3])
    has_disease = rng.random(size) < expit(0.04 * (age - 61) + 0.6 * is_male + 0.7 * pain - 1.7)

    def results(sensitivity, specificity, indeterminate, not_done):
        is_positive = rng.random(size) < np.where(has_disease, sensitivity, 1 - specificity)
        luck = rng.random(size)
        words = np.where(is_positive, "positive", "negative")
        return np.select([luck < not_done, luck > 1 - indeterminate], ["", "inconclusive"], words)

    table = pd.DataFrame(
        {
            "patient": [f"P{i + 1:03}" for i in range(size)],
            "age": age,
            "sex": np.where(is_male, "male", "female"),
            "pain": np.array(["atypical", "probable", "typical"])[pain],
            "bmi": np.where(rng.random(size) < 0.04, np.nan, rng.normal(27, 4, size).round(1)),
            "troponin": np.exp(rng.normal(2.2 + 0.6 * has_disease, 0.9)).round(1),
            "ct": results(0.92, 0.82, 0.05, 0.0),
            "exercise": results(0.72, 0.76, 0.11, 0.03),
            "angiography": np.where(has_disease, "positive", "negative"),
        }
    )
    table.loc[rng.random(size) < 0.03, "angiography"] = ""
    reasons = ["", "renal failure", "earlier bypass", "withdrew consent"]
    table["excluded"] = rng.choice(reasons, size, p=[0.93, 0.03, 0.025, 0.015])
    table.loc[table["excluded"] != "", ["ct", "exercise", "angiography"]] = ""
    return table


def studies(count=16):
    """Studies that call more cases positive gain sensitivity, and lose specificity."""
    rng = np.random.default_rng(2006)
    rates = expit([[1.9], [1.6]] + simulate.correlated(rng, count, 0.5) * [[0.7], [-0.6]])
    totals = rng.integers([[12], [40]], [[110], [400]], (2, count))
    tp, tn = rng.binomial(totals, rates)
    table = {"study": [f"Study {letter}" for letter in "ABCDEFGHIJKLMNOP"]}
    table["setting"] = rng.choice(["hospital", "primary care"], count)
    return pd.DataFrame(table | {"TP": tp, "FP": totals[1] - tn, "FN": totals[0] - tp, "TN": tn})


def digits():
    """Out-of-fold probabilities. Eight components keep the model weak: it is 90% right."""
    data = load_digits()
    model = make_pipeline(PCA(8, svd_solver="full"), LogisticRegression(max_iter=2000))
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    found = cross_val_predict(model, data.data / 16, data.target, cv=folds, method="predict_proba")
    table = pd.DataFrame(np.char.mod("%.5g", found).astype(float)).add_prefix("prob_")
    table.insert(0, "label", data.target)
    table.insert(0, "image", np.arange(len(table)) + 1)
    return table


def leaderboard(size=800):
    """Twenty teams' probabilities for one test set. All find the same cases hard."""
    rng = np.random.default_rng(2024)
    truth = rng.random(size) < 0.35
    skill = rng.permutation(np.linspace(2.0, 1.0, 20))
    noise = 0.8 * rng.normal(size=size) + 0.6 * rng.normal(size=(20, size))
    scores = expit(1.5 * (skill[:, None] * (truth - 0.5) + noise) - 0.6).round(3)
    teams = {f"team_{i + 1:02}": score for i, score in enumerate(scores)}
    return pd.DataFrame({"case": np.arange(size) + 1, "truth": truth * 1, **teams})


def ood(familiar=300, each=100):
    """Four detectors' scores for familiar images and for three other sources, with three seeds."""
    rng = np.random.default_rng(2017)
    sources = np.repeat(["familiar", "near", "far", "textures"], [familiar, each, each, each])
    shifts = pd.DataFrame(
        [[0, 1.4, 1.9, 1.5], [0, 1.5, 2.5, 1.9], [0, 1.1, 3.0, 2.9], [0, 1.7, 2.9, 2.7]],
        ["MSP", "Energy", "Mahalanobis", "KNN"],
        ["familiar", "near", "far", "textures"],
    )
    of_image, runs = rng.normal(size=len(sources)), []
    of_method = rng.normal(size=(len(shifts), len(sources)))
    for seed in range(3):
        noise = 0.7 * of_image + 0.55 * of_method + 0.45 * rng.normal(size=of_method.shape)
        scores = shifts[sources].to_numpy() * rng.normal(1, 0.04, (len(shifts), 1)) + noise
        table = {"image": np.arange(len(sources)) + 1, "source": sources, "seed": seed}
        table["is_ood"] = (sources != "familiar") * 1
        runs.append(pd.DataFrame(table | dict(zip(shifts.index, scores.round(2), strict=True))))
    return pd.concat(runs)


def organs(size=40):
    """Three networks' Dice and HD95, in mm, for four organs of each scan."""
    rng = np.random.default_rng(2021)
    ease = {"liver": 3.0, "spleen": 2.6, "kidney": 2.4, "pancreas": 1.3}
    skill = {"U-Net": 0.0, "Attention U-Net": 0.24, "Transformer": 0.3}
    of_scan, rows = rng.normal(0, 0.3, size), []
    for organ, logit in ease.items():
        of_organ = logit + of_scan + rng.normal(0, 0.3, size)
        for method, gain in skill.items():
            quality = of_organ + gain + rng.normal(0, 0.08) + rng.normal(0, 0.3, size)
            distance = np.exp(2.9 - 0.55 * quality + rng.normal(0, 0.3, size))
            table = {"scan": np.arange(size) + 1, "organ": organ, "method": method}
            table |= {"dice": expit(quality).round(4), "hd95": distance.round(2)}
            rows.append(pd.DataFrame(table))
    return pd.concat(rows).sort_values("scan", kind="stable")


def datasets(count=18):
    """Six classifiers' accuracy on each data set."""
    rng = np.random.default_rng(2006)
    skill = {"Boosting": 0.5, "Forest": 0.42, "MLP": 0.25, "SVM": 0.18, "k-NN": -0.1, "Tree": -0.2}
    ease = rng.normal(1.4, 0.7, count)
    accuracy = {name: expit(ease + rng.normal(gain, 0.2, count)) for name, gain in skill.items()}
    names = [f"set_{i + 1:02}" for i in range(count)]
    return pd.DataFrame({"dataset": names, **accuracy}).round(3)


def marks():
    table = simulate.marks(np.random.default_rng(2016), 80, 70, {"current": 1.6, "new": 2.1})
    return table.assign(rating=expit(table["rating"]).round(4))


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
        "screening": screening(np.random.default_rng(3)),
        "monitor": months(rng),
        "findings": findings(np.random.default_rng(1)),
        "diagnosis": diagnosis(np.random.default_rng(2)),
        "partial": partial(),
        "prognosis": prognosis(),
        "sites": sites(),
        "triage": triage(),
        "studies": studies(),
        "digits": digits(),
        "leaderboard": leaderboard(),
        "ood": ood(),
        "organs": organs(),
        "datasets": datasets(),
        "marks": marks(),
    }
    for name, table in tables.items():
        table.to_csv(FOLDER / f"{name}.csv", index=False, float_format="%.6g", lineterminator="\n")


if __name__ == "__main__":
    main()
