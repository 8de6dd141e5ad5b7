"""Clean tables of each shape, under names that no list in the source has, with extra columns."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from rocstrata import InputError
from rocstrata.io.schema.opening import open_sheets
from rocstrata.io.shapes.cases import load_cases
from rocstrata.notes import NoteKind
from rocstrata.options import Options

TRUTHS = [
    "truth",
    "label",
    "outcome",
    "y",
    "sepsis",
    "relapsed",
    "mi_30d",
    "Pneumonia",
    "csPCa",
    "final_dx",
    "MACE",
    "fracture",
]
IDS = [
    "id",
    "case",
    "patient_id",
    "StudyInstanceUID",
    "barcode",
    "encounter",
    "dicom_key",
    "hadm",
    "stay",
    "Nr.",
    "token",
]
MODELS = [
    "resnet50",
    "ViT-B/16",
    "GPT-4o",
    "DeepSeek-R1",
    "xgb",
    "LightGBM",
    "ours",
    "CheXNet",
    "DeepSurv",
    "r50",
    "p-net",
    "swin_t",
    "nnU-Net",
    "TabPFN",
    "Llama-3",
    "ensemble",
    "logreg",
    "T5",
    "UNI",
    "CONCH",
    "os_net",
    "mobile_v3",
    "teacher",
    "student",
    "FCN-8",
    "R-CNN",
    "DINOv2",
    "k-NN",
    "EffNet_B0",
    "time_former",
]
MARKERS = [
    "SOFA",
    "APACHE_II",
    "lactate",
    "NfL",
    "GFAP",
    "p-tau217",
    "CA-125",
    "troponin",
    "NEWS_score",
    "PSA",
    "qSOFA",
    "ADC",
]
SUFFIXES = ["{}", "{}", "{}_prob", "prob_{}", "{}_score", "{} probability", "{}_pred"]
CONDITIONS = [
    "model",
    "method",
    "arch",
    "backbone",
    "Network",
    "system_name",
    "approach",
    "variant",
    "submission",
    "team",
]
SCORES = [
    "score",
    "prob",
    "y_pred",
    "p_hat",
    "risk",
    "output",
    "posterior",
    "likelihood",
    "suspicion",
    "malignancy_pct",
]
FINDINGS = [
    "Edema",
    "Mass",
    "Nodule",
    "Fibrosis",
    "Hernia",
    "Drusen",
    "Glaucoma",
    "Stenosis",
    "Polyp",
    "Ulcer",
]
METADATA = {
    "age": lambda rng, n: rng.integers(20, 90, n),
    "Alter": lambda rng, n: rng.integers(20, 90, n),
    "sex": lambda rng, n: rng.choice(["F", "M"], n),
    "manufacturer": lambda rng, n: rng.choice(["GE", "Siemens", "Philips"], n),
    "ward": lambda rng, n: rng.choice(list("ABCDEFG"), n),
    "slice_number": lambda rng, n: rng.integers(1, 120, n),
    "survey_year": lambda rng, n: rng.integers(2010, 2020, n),
    "kvp": lambda rng, n: rng.choice([80, 100, 120, 140], n),
    "thickness_mm": lambda rng, n: rng.choice([0.625, 1.25, 2.5, 5], n),
    "volume_ml": lambda rng, n: rng.lognormal(2, 1, n).round(1),
    "heart_rate": lambda rng, n: rng.normal(75, 12, n).round(),
    "acquired": lambda rng, n: [f"2021-{m:02}-{d:02}" for m, d in rng.integers(1, 13, (n, 2))],
    "accession": lambda rng, n: rng.choice(10**6, n, replace=False) + 10**7,
    "prior_biopsy": lambda rng, n: rng.choice(["no", "yes"], n),
    "n_tiles": lambda rng, n: rng.integers(50, 4000, n),
}
# These leave the reading in doubt: a share may be a model, and a flag the truth.
DOUBTFUL = {
    "quality_score": lambda rng, n: rng.random(n).round(2),
    "stroma_share": lambda rng, n: rng.beta(2, 2, n).round(3),
    "portable": lambda rng, n: rng.integers(2, size=n),
}


def pick(rng, pool, size=None):
    return rng.choice(list(pool), size, replace=False).tolist() if size else str(rng.choice(pool))


def table_of(shape, rng):
    """The tables, the names of their conditions, and whether that reading is the obvious one."""
    n = int(rng.integers(120, 400))
    truth, name = (rng.random(n) < 0.4).astype(int), pick(rng, TRUTHS)
    ids = {pick(rng, IDS): [f"K{i:04}" for i in rng.permutation(n)]}
    extras = {c: METADATA[c](rng, n) for c in pick(rng, METADATA, int(rng.integers(1, 4)))}
    is_obvious = rng.random() < 0.75
    if not is_obvious:
        extras |= {c: DOUBTFUL[c](rng, n) for c in pick(rng, DOUBTFUL, 1)}
    # Of two columns of yes and no whose names say nothing, either may be the truth.
    is_obvious &= "prior_biopsy" not in extras or name in TRUTHS[:4] or shape == "findings"
    base = pd.DataFrame(ids | {name: truth} | extras)

    def risks(labels=truth):
        return expit(rng.normal(labels * rng.uniform(1, 2) - 0.7)).round(4)

    models, suffix = pick(rng, MODELS, int(rng.integers(1, 5))), pick(rng, SUFFIXES)
    if shape == "wide":
        models = [suffix.format(model) for model in models]
        return [base.assign(**{model: risks() for model in models})], models, is_obvious
    if shape == "markers":
        models = pick(rng, MARKERS, 3)
        values = {model: np.exp(rng.normal(truth * 1.3 + 1)).round(2) for model in models}
        is_plain = all(base[c].dtype.kind not in "if" or c == "age" for c in extras)
        return [base.assign(**values)], models, is_obvious and is_plain
    models, score = pick(rng, MODELS, 3), pick(rng, SCORES)
    if shape == "long":
        column = pick(rng, CONDITIONS)
        parts = [base.assign(**{column: model, score: risks()}) for model in models]
        return [pd.concat(parts, ignore_index=True)], models, is_obvious
    if shape == "files":
        return {model: base.assign(**{score: risks()}) for model in models}, models, is_obvious
    findings = {f: (rng.random(n) < 0.3).astype(int) for f in pick(rng, FINDINGS, 3)}
    suffix = pick(rng, SUFFIXES[2:])
    scores = {suffix.format(finding): risks(labels) for finding, labels in findings.items()}
    return [base.drop(columns=name).assign(**findings, **scores)], ["score"], is_obvious


@pytest.mark.parametrize("shape", ["wide", "markers", "long", "files", "findings"])
def test_no_table_is_misread_in_silence_and_few_need_help(shape):
    rng, outcomes, tally = np.random.default_rng(24), [], Counter()
    for _ in range(200 if shape == "markers" else 80):
        source, models, is_obvious = table_of(shape, rng)
        first = next(iter(source.values() if shape == "files" else source))
        try:
            cases = load_cases(open_sheets(source, Options()), Options())
        except InputError as error:
            outcomes += [("stop", list(first), str(error))] * is_obvious
            tally[is_obvious, "stopped"] += 1
            continue
        warnings = [note for note in cases.notes if note.kind is NoteKind.WARNING]
        is_right = sorted(cases.conditions) == sorted(models)
        # A model may be left out, with a note, but no bystander may pass for one.
        assert set(cases.conditions) <= set(models), (list(first), cases.conditions)
        tally[is_obvious, "warned" if warnings else "right"] += 1
        kind = "warning" if warnings else "clean"
        outcomes += [(kind if is_right else "wrong", list(first), warnings)] * is_obvious
    helped = [outcome for outcome in outcomes if outcome[0] in ("stop", "wrong")]
    warned = [outcome for outcome in outcomes if outcome[0] in ("warning", "wrong")]
    print(shape, "(obvious, outcome):", sorted(tally.items()))  # shown by pytest -s
    assert len(outcomes) >= 20
    assert len(helped) <= 0.10 * len(outcomes), helped
    assert len(warned) <= 0.05 * len(outcomes), warned
