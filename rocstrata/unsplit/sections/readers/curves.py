"""Each modality's mean ROC curve, over the readers' own."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.special import ndtr

from rocstrata.arrays import Floats
from rocstrata.report.drawing import Drawing
from rocstrata.roc.models import roc_model
from rocstrata.roc.points import tpf_at
from rocstrata.unsplit.sections.draft import Draft
from rocstrata.unsplit.sections.readers.panel import Panel, spoken

_FPF = np.union1d(np.linspace(0.01, 0.99, 99).round(2), ndtr(np.linspace(-4, -2.4, 9)))


def add_mean_curves(draft: Draft, panel: Panel) -> None:
    lines = {spoken("Modality", name): keys for name, keys in panel.lines.items()}
    lines |= {f"{key.reader} (standalone)": [key] for key in panel.standalone.values()}
    curves, areas = {}, {}
    for name, keys in lines.items():
        samples = [panel.estimates[key].sample for key in keys]
        fits = [roc_model(draft.options.model).estimate(s) for s in samples if min(s.holders)]
        if fits:
            curves[name] = np.array(
                [np.concatenate([[0], tpf_at(fit, _FPF).estimate, [1]]) for fit in fits]
            )
            areas[name] = draft.style.number(float(np.mean([fit.value for fit in fits])))
    for row in draft.rows["modalities"] if panel.measure.name in ("auc", "wafroc") else []:
        limits = row["ci_low"], row["ci_high"]
        areas[spoken("Modality", row["condition"])] = draft.style.interval(row["estimate"], *limits)
    fpf = np.concatenate([[0], _FPF, [1]])
    for modality in (m for m in panel.lines if spoken("Modality", m) in curves):
        mean = curves[spoken("Modality", modality)].mean(axis=0)
        draft.add(
            "mean_curve",
            (
                {"condition": modality, "fpf": x, "tpf": y}
                for x, y in zip(fpf.tolist(), mean.tolist(), strict=True)
            ),
        )
    if curves:
        kind = "wAFROC" if panel.cases.measure else "ROC"
        caption = (
            f"Each modality's {kind} curve, averaged over the readers at each false-positive "
            "fraction (Chen and Samuelson 2014), over the readers' own. The legend has the mean "
            "areas."
        )
        axis = "Weighted lesion fraction" if panel.cases.measure else ""
        draft.draw("roc", Drawing(caption, partial(_figure, fpf, curves, areas), axis))


def _figure(fpf: Floats, curves: dict[str, Floats], areas: dict[str, str]) -> pd.DataFrame:
    frames = []
    for name, own in curves.items():
        names = {"panel": "", "series": name, "text": areas[name], "low": np.nan, "high": np.nan}
        frames.append(pd.DataFrame({"fpf": fpf, "tpf": own.mean(axis=0), "kind": "curve"} | names))
        # A gap after each reader lets one line draw them all.
        apart = np.pad(own, ((0, 0), (0, 1)), constant_values=np.nan).ravel()
        frames.append(
            pd.DataFrame(
                {"fpf": np.tile(np.append(fpf, np.nan), len(own)), "tpf": apart, "kind": "reader"}
                | names
            )
        )
    return pd.concat(frames, ignore_index=True)
