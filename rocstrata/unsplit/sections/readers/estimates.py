"""The readers' estimates, and each modality's mean."""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from rocstrata.errors import counted, listing, series
from rocstrata.inference.estimate import Status
from rocstrata.inference.hypothesis import Hypothesis
from rocstrata.inference.keys import Key
from rocstrata.inference.method import Departure, Method, basis_for
from rocstrata.measures.measure import Measure
from rocstrata.options import Options
from rocstrata.report.drawing import Drawing
from rocstrata.report.table import Cell, Cells, capital, sentence
from rocstrata.unsplit.sections.draft import Draft, Row
from rocstrata.unsplit.sections.estimates import (
    add_warnings,
    describe_measure,
    estimate_row,
    meaning_of,
)
from rocstrata.unsplit.sections.methods import own_intervals
from rocstrata.unsplit.sections.pairwise import sidedness
from rocstrata.unsplit.sections.readers.panel import Panel, spoken
from rocstrata.unsplit.sections.view import label_of

NO_SPREAD = "the estimates do not vary, so there is no standard error"
EFFECTS = {
    None: "readers and cases as random",
    "readers": "readers as fixed and cases as random",
    "cases": "readers as random and cases as fixed",
}


def add_rows(draft: Draft, panel: Panel) -> tuple[dict[Key, Row], list[Row]]:
    rows = {
        key: {"condition": key.condition, "reader": key.reader}
        | estimate_row(panel.measure, estimate, panel.cases.total, draft.options)
        | panel.columns
        | {"tested": key in panel.loadings}
        for key, estimate in panel.estimates.items()
    }
    means = [_mean_row(draft, panel, modality) for modality in panel.lines]
    draft.add("estimates", rows.values())
    draft.add("modalities", means)
    return rows, means


def add_reader_estimates(draft: Draft, panel: Panel) -> None:
    rows, means = add_rows(draft, panel)
    _show(draft, panel, rows, means)
    named = {
        (
            f"{spoken('reader', str(key.reader))} in {spoken('modality', key.condition)}"
        ): panel.estimates[key]
        for key in panel.loadings
    }
    describe_measure(draft, panel.measure, list(named.values()))
    add_warnings(draft, named, list(named), tested_alone=False)
    by_reason: dict[str, list[str]] = {}
    for name, estimate in named.items():
        if estimate.status != Status.OK and not estimate.se > 0:
            by_reason.setdefault(f"{estimate.status}: {estimate.reason}", []).append(name)
    draft.notes += [
        f"For {listing(names, most=6, quote=False)} the status is {why}. The value is kept in "
        "the analysis."
        for why, names in by_reason.items()
    ]
    parts = [
        draft.style.interval(row["estimate"], row["ci_low"], row["ci_high"]) for row in means[:6]
    ]
    if len(means) > 1:
        parts = [
            f"{part} for {spoken('modality', row['condition'])}"
            for part, row in zip(parts, means, strict=False)
        ]
    draft.findings.append(
        f"Over {counted(len(panel.readers), 'reader')}, the mean {panel.quantity} ({draft.ci}) "
        f"was {series(parts)}."
    )
    caption = (
        f"Each reader's {panel.quantity} by modality, and the readers' mean with its {draft.ci}."
    )
    draft.draw("readers", Drawing(caption, partial(_figure, rows, means), capital(panel.quantity)))


def _mean_row(draft: Draft, panel: Panel, modality: str) -> Row:
    options = draft.options
    anova, estimates = (
        panel.anova([panel.lines[modality]]),
        [panel.estimates[k] for k in panel.lines[modality]],
    )
    mean, rule = anova.mean(0), estimates[0].rule
    low, high = mean.interval(options.confidence_level)
    method = Method("hillis")
    # Each reader's errors are the same cases' in part, so they are averaged, and not summed.
    errors = float(np.mean([estimate.errors for estimate in estimates]))
    if basis_for(options.inference, [errors]) == "small-sample":
        units = np.mean([[min(e.units), max(e.units)] for e in estimates], axis=0)
        if pivot := anova.mean_pivot(0, rule, units.tolist()[: len(estimates[0].units)]):
            low, high = pivot.interval(options.confidence_level)
            method = replace(pivot.method, basis="small-sample")
            method = method.departing(Departure.FLOOR) if panel.fixed is None else method
    draft.records.add_intervals(f"the readers' mean {label_of(panel.measure)}", [method])
    return {
        "condition": modality,
        "n_readers": len(estimates),
        "auc": mean.value if panel.measure.name == "auc" else math.nan,
        "estimate": mean.value,
        "se": mean.se,
        "df": mean.df,
        "ci_low": max(low, rule.link.low),
        "ci_high": min(high, rule.link.high),
        "reason": NO_SPREAD if math.isnan(low) else "",
        "inference": method.basis,
    } | panel.columns


def _show(draft: Draft, panel: Panel, rows: dict[Key, Row], means: list[Row]) -> None:
    """A row per reader, and the mean as the last; with two modalities, their difference."""
    cells, by_place = draft.cells, {(key.condition, key.reader): row for key, row in rows.items()}

    def cell(row: Row | None) -> Cell:
        if row is None:
            return Cell() if panel.nested or panel.standalone else cells.missing("Not read.")
        why = sentence(row["reason"]) + (
            "" if row.get("tested", True) else " Left out of the analysis."
        )
        return cells.interval(row["estimate"], row["ci_low"], row["ci_high"], why.strip())

    modalities = list(dict.fromkeys(key.condition for key in rows))
    pair = (
        list(panel.lines)
        if len(panel.lines) == len(modalities) == 2 and not panel.standalone
        else []
    )
    pair = pair[::-1] if pair and draft.options.reference == pair[0] else pair
    model = next((key.reader for key in panel.standalone.values()), None)
    body = []
    for reader in sorted(panel.cases.readers, key=lambda name: name != model):
        line = [
            Cell(f"{reader} (standalone)" if reader == model else reader),
            *(cell(by_place.get((m, reader))) for m in modalities),
        ]
        both = [by_place[m, reader]["estimate"] for m in pair if (m, reader) in by_place]
        if pair:
            line += [cells.number(_effect(panel, *both)) if len(both) == 2 else Cell(), Cell()]
        body.append(line)
    by_modality = {row["condition"]: row for row in means}
    body.append(
        [
            Cell("Mean of readers" if model else "Mean"),
            *(cell(by_modality.get(m)) for m in modalities),
        ]
    )
    header = ["Reader", *(spoken("Modality", m) for m in modalities)]
    footnotes = [
        sentence(meaning_of(panel.measure)),
        f"CI = confidence interval. The mean's interval takes {EFFECTS[panel.fixed]}.",
    ]
    methods = {"single readers": _of_rows(rows.values()), "the means": _of_rows(means)}
    footnotes.append(own_intervals(methods))
    if pair:
        goal = hypothesis_of(draft.options, panel.measure)
        result = panel.compare([panel.lines[m] for m in pair], 0, 1).tested(goal)
        level, sided = draft.options.confidence_level, Cells(draft.style.sided(goal.alternative))
        word, how, effect = (
            "Difference",
            "minus",
            (result.difference, *result.confidence_interval(level)),
        )
        if panel.is_ratio:
            word, how, effect = "Ratio", "divided by", (result.ratio, *result.ratio_interval(level))
        body[-1] += [
            cells.interval(*effect, null=goal.null + panel.is_ratio),
            sided.pvalue(result.pvalue, sentence(NO_SPREAD)),
        ]
        header += [word, "p"]
        footnotes += [
            f"{word} = {f' {how} '.join(spoken('modality', m) for m in pair)}, by the "
            "Obuchowski-Rockette method.",
            sidedness(goal, panel.is_ratio),
        ]
    title = f"{capital(panel.quantity)} ({draft.ci}) by reader and modality"
    draft.show("summary", title, header, body, footnotes, source="estimates", main=True)


def _of_rows(rows: Iterable[Row]) -> Method | None:
    ours = any(row["inference"] == "small-sample" for row in rows)
    return Method("", "small-sample") if ours else None


def _effect(panel: Panel, x: float, y: float) -> float:
    with np.errstate(all="ignore"):
        return float(np.divide(x, y)) if panel.is_ratio else x - y


def hypothesis_of(options: Options, measure: Measure) -> Hypothesis:
    return Hypothesis("classical", options.alternative, options.margin).facing(
        measure.higher_is_better
    )


def _figure(rows: dict[Key, Row], means: list[Row]) -> pd.DataFrame:
    shown = [row | {"baseline": False} for row in rows.values() if row["tested"]]
    frame = pd.DataFrame([*shown, *(row | {"baseline": True} for row in means)])
    names = {"condition": "name", "reader": "series", "ci_low": "low", "ci_high": "high"}
    return frame.rename(columns=names).assign(panel="")
