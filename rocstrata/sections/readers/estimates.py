"""The readers' areas, and each modality's mean."""

import math
from functools import partial

import numpy as np
import pandas as pd

from rocstrata.errors import counted
from rocstrata.inference.estimate import Status
from rocstrata.inference.grid import ALL
from rocstrata.options import Options
from rocstrata.report.drawing import Drawing
from rocstrata.report.table import Cell, sentence
from rocstrata.sections.draft import Draft, Row
from rocstrata.sections.estimates import (
    AREA_MEANING,
    MODEL_METHODS,
    add_warnings,
    describe_cases,
    estimate_row,
)
from rocstrata.sections.readers.panel import Key, Panel, spoken
from rocstrata.sections.view import label_of

NO_SPREAD = "the areas do not vary, so there is no standard error"
EFFECTS = {
    None: "readers and cases as random",
    "readers": "readers as fixed and cases as random",
    "cases": "readers as random and cases as fixed",
}


def add_reader_estimates(draft: Draft, panel: Panel, options: Options) -> None:
    area = label_of(panel.measure)
    rows = {
        key: {"condition": key[0], "group": ALL, "reader": key[1]}
        | estimate_row(panel.measure, estimate, panel.cases.total, options)
        | {"tested": key in panel.places}
        for key, estimate in panel.estimates.items()
    }
    means = [_mean_row(panel, modality, options) for modality in panel.modalities]
    draft.add("estimates", rows.values())
    draft.add("modalities", means)
    _show(draft, panel, rows, means, options)
    describe_cases(draft, panel.cases)
    draft.methods.append(MODEL_METHODS[options.model])
    named = {
        f"{spoken('reader', r)} in {spoken('modality', m)}": e
        for (m, r), e in panel.estimates.items()
        if (m, r) in panel.places
    }
    add_warnings(draft, named, list(named), tested_alone=False)
    draft.notes += [
        f"For {name} the status is {estimate.status}: {estimate.reason}. The area is kept in the "
        "analysis."
        for name, estimate in named.items()
        if estimate.status != Status.OK and not estimate.se > 0
    ]
    parts = [
        draft.style.interval(row["auc"], row["ci_low"], row["ci_high"])
        + (f" for {spoken('modality', row['condition'])}" if len(means) > 1 else "")
        for row in means[:4]
    ]
    readers = counted(len(panel.readers), "reader")
    draft.findings.append(f"Over {readers}, the mean {area} ({draft.ci}) was {'; '.join(parts)}.")
    caption = f"Each reader's {area} by modality, and the readers' mean with its {draft.ci}."
    draft.draw("readers", Drawing(caption, partial(_figure, rows, means), area))


def _mean_row(panel: Panel, modality: str, options: Options) -> Row:
    anova = panel.anova([panel.keys(modality)], options)
    mean = anova.mean(0)
    low, high = mean.interval(options.confidence_level)
    if options.scale == "probit":
        units = np.mean([panel.estimates[key].units for key in panel.keys(modality)], 0)
        pivot = anova.mean_pivot(0, panel.estimates[panel.keys(modality)[0]].rule, units.tolist())
        low, high = pivot.interval(options.confidence_level) if pivot else (low, high)
    return {
        "condition": modality,
        "n_readers": len(panel.readers),
        "auc": mean.value,
        "se": mean.se,
        "df": mean.df,
        "ci_low": max(low, 0.0),
        "ci_high": min(high, 1.0),
        "reason": NO_SPREAD if math.isnan(low) else "",
    }


def _show(
    draft: Draft, panel: Panel, rows: dict[Key, Row], means: list[Row], options: Options
) -> None:
    def cell(row: Row | None) -> Cell:
        if row is None:
            return draft.cells.missing("Not read.")
        why = sentence(row["reason"]) + (
            " Left out of the analysis." if not row.get("tested", True) else ""
        )
        return draft.cells.interval(row["auc"], row["ci_low"], row["ci_high"], why.strip())

    def line(reader: str) -> list[Cell]:
        return [Cell(reader), *(cell(rows.get((m, reader))) for m in modalities)]

    modalities = list(dict.fromkeys(modality for modality, _ in rows))
    models = list({reader for _, reader in panel.standalone.values()})
    body = [line(reader) for reader in panel.cases.readers if reader not in models]
    by_modality = {row["condition"]: row for row in means}
    body.append([Cell("Mean"), *(cell(by_modality.get(m)) for m in modalities)])
    body += [[Cell(f"{model} (standalone)"), *line(model)[1:]] for model in models]
    area = label_of(panel.measure)
    footnote = (
        f"{AREA_MEANING[options.model]}; CI = confidence interval. The mean's interval takes "
        f"{EFFECTS[options.fixed]}."
    )
    header = ["Reader", *(spoken("Modality", m) for m in modalities)]
    draft.show("estimates", f"{area} ({draft.ci}) by reader and modality", header, body, [footnote])


def _figure(rows: dict[Key, Row], means: list[Row]) -> pd.DataFrame:
    shown = [row | {"baseline": False} for row in rows.values() if row["tested"]]
    frame = pd.DataFrame([*shown, *(row | {"baseline": True} for row in means)])
    names = {
        "condition": "name",
        "reader": "series",
        "auc": "estimate",
        "ci_low": "low",
        "ci_high": "high",
    }
    return frame.drop(columns="estimate").rename(columns=names).assign(panel="")
