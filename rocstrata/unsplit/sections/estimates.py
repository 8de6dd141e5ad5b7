"""The table of estimates, and what its reader should be warned of."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from rocstrata.errors import Caution, counted, listing, series
from rocstrata.inference.estimate import Estimate, Status
from rocstrata.inference.keys import ALL, MACRO
from rocstrata.inference.sample import Sample
from rocstrata.io.shapes.model import Cases
from rocstrata.measures.measure import Measure
from rocstrata.options import Options
from rocstrata.proportions.estimate import Proportion
from rocstrata.report.drawing import Drawing
from rocstrata.report.table import Cell, capital, sentence
from rocstrata.results.estimates import FEWEST_CASES
from rocstrata.roc.area import AreaEstimate
from rocstrata.roc.binormal import BinormalFit
from rocstrata.roc.empirical import EmpiricalAuc
from rocstrata.roc.models import RocModel
from rocstrata.roc.parametric import CurveFit
from rocstrata.roc.trust import Misfit, fits_poorly, has_hook, strays
from rocstrata.symbols import A_Z, D_A
from rocstrata.unsplit.sections.draft import Draft, Row, stub_cells
from rocstrata.unsplit.sections.methods import own_intervals
from rocstrata.unsplit.sections.view import Group, Strata, View, label_of

AREA_MEANING = {
    "binormal": f"{A_Z} = area under the fitted binormal ROC curve",
    "proper": "AUC = area under the fitted proper binormal ROC curve",
    "contaminated": "AUC = area under the fitted contaminated binormal ROC curve",
    "empirical": "AUC = area under the empirical ROC curve",
}
_MOST_NAMED = 4
_PARAMETERS = {
    "binormal": {"a": "a", "b": "b"},
    "proper": {"d_a": D_A, "c": "c"},
    "contaminated": {"mu": "μ", "alpha": "α"},
}
_PARAMETER_MEANING = {
    "binormal": "a, b = its intercept and slope on normal-deviate axes",
    "proper": f"{D_A}, c = its separation and asymmetry",
    "contaminated": "μ, α = the shift and the share of the positives that can be told apart",
}


def estimate_row(measure: Measure, estimate: Estimate, total: int, options: Options) -> Row:
    low, high = estimate.confidence_interval(options.confidence_level, inference=options.inference)
    method = estimate.interval_method(options.inference)
    parameters = ("a", "b", *_PARAMETERS.get(measure.model.name, ()))
    beside = {}
    if measure.beside:
        column, _, transform = measure.beside
        values = transform(np.array([estimate.value, low, high]), measure.at)
        beside = dict(zip((column, f"{column}_low", f"{column}_high"), values, strict=True))
    return {
        "measure": measure.name,
        "n": estimate.n,
        "n_negative": estimate.n_negative,
        "n_positive": estimate.n_positive,
        "share": estimate.n / total if total else math.nan,
        "status": str(estimate.status),
        "estimate": estimate.value,
        "auc": estimate.value if measure.name == "auc" else math.nan,
        "se": estimate.se,
        "ci_low": low,
        "ci_high": high,
        **{name: getattr(estimate, name, math.nan) for name in parameters},
        "empirical_auc": getattr(estimate, "empirical", math.nan),
        "reason": reason_of(estimate, low),
        "inference": method.basis if method else None,
        **({} if estimate.corrected is None else {"estimate_corrected": estimate.corrected}),
        **beside,
    }


def reason_of(estimate: Estimate, low: float) -> str:
    """Why the estimate is not the usual one, or else why it has no interval."""
    if estimate.reason or not math.isnan(low):
        return estimate.reason
    if min(estimate.units) < 2:
        return "a class is a single case or cluster, so there is no interval"
    return "the value does not vary from case to case, so there is no interval"


def add_estimates(draft: Draft, view: View) -> dict[Group, Row]:
    rows = {
        group: view.place(group)
        | estimate_row(view.measure, group.estimate, row[-1].estimate.n, draft.options)
        | {"tested": not group.untested}
        for row in view.rows
        for group in row
    }
    for group, row in rows.items():
        if group.key.task == MACRO:
            row |= {"n_negative": None, "n_positive": None}
        if view.cases.is_soft and "ranks" in view.measure.needs:
            row["attainable"] = group.estimate.remade(_with_perfect_score).value
    draft.add("estimates", [rows[group] for group in view.own_groups])
    # With both strata and conditions, one table would be too wide for a page.
    for part in [replace(view, rows=[row]) for row in view.rows] if view.strata.names else [view]:
        suffix = view.suffix(part.rows[0][0].condition) if view.strata.names else ""
        _show(draft, part, {group: rows[group] for group in part.groups}, suffix)
    describe_measure(draft, view.measure, [group.estimate for group in view.groups])
    if any(group.untested for group in view.groups):
        draft.closing.append(
            f"Groups with fewer than {draft.options.min_cases} cases of either class were not "
            "tested."
        )
    named = {view.name(group): group.estimate for group in view.own_groups if not group.untested}
    # A mean over tasks has their faults, which are named with the tasks.
    if view.strata.by_task or len(view.cases.tasks) < 2:
        add_warnings(
            draft, named, [] if view.strata.by_task else [view.name(row[-1]) for row in view.rows]
        )
    if view.leads:
        draft.findings.append(_finding(draft, view, [rows[group] for group in view.conditions]))
    if view.strata.by_task:
        caption = (
            f"{capital(view.quantity)} for each {view.subject} and their mean, with its {draft.ci}."
        )
        draft.draw(
            "tasks", Drawing(caption, partial(_task_figure, view, rows), capital(view.quantity))
        )
    elif view.strata.names:
        caption = (
            f"{capital(view.quantity)} per stratum with its {draft.ci}. Percentages are shares of "
            "the cases; the dashed line and its band are all cases."
        )
        draft.draw("strata", Drawing(caption, partial(_figure, view, rows), capital(view.quantity)))
    return rows


def _finding(draft: Draft, view: View, rows: list[Row]) -> str:
    known = sorted((r for r in rows if not math.isnan(r["estimate"])), key=lambda r: -r["estimate"])
    parts = [draft.style.interval(row["estimate"], row["ci_low"], row["ci_high"]) for row in known]
    if not parts:
        return f"{capital(view.quantity)} could not be estimated: {rows[0]['reason']}."
    if len(rows) > 1:
        parts = [f"{part} for {row['condition']}" for part, row in zip(parts, known, strict=True)]
    lead = f"Over all {counted(view.cases.total, 'case')}, {view.quantity} ({draft.ci})"
    if len(parts) > _MOST_NAMED:
        return f"{lead} ranged from {parts[-1]} to {parts[0]}."
    best = (
        f", of an attainable {draft.style.number(known[0]['attainable'])}"
        if "attainable" in known[0]
        else ""
    )
    left_out = (
        f" {sentence(known[0]['reason'])}"
        if known[0]["task"] == MACRO and known[0]["reason"]
        else ""
    )
    return f"{lead} was {series(parts)}{best}.{left_out}"


def meaning_of(measure: Measure) -> str:
    if measure.name == "auc":
        return AREA_MEANING[measure.model.name]
    source = f"from the {measure.model.name} ROC curve" if "model" in measure.needs else ""
    return capital("; ".join(filter(None, [source, measure.meaning])))


def _show(draft: Draft, view: View, rows: dict[Group, Row], suffix: str) -> None:
    cells, stubs = draft.cells, stub_cells([view.labels(group) for group in rows])
    fitted = all(isinstance(group.estimate, CurveFit) for group in rows)
    parameters = _PARAMETERS[view.measure.model.name] if fitted else {}
    body = []
    for stub, (group, row) in zip(stubs, rows.items(), strict=True):
        why = caveat(draft, group, row["ci_low"])
        line = [
            *stub,
            cells.share(row["n"], row["share"])
            if view.strata.names and row["n"]
            else cells.count(row["n"]),
            Cell()
            if row["n_positive"] is None
            else Cell(f"{row['n_negative']:,} / {row['n_positive']:,}", numeric=True),
            cells.interval(row["estimate"], row["ci_low"], row["ci_high"], why),
            *(cells.number(row[key], why, min(draft.style.digits, 2)) for key in parameters),
        ]
        if "attainable" in row:
            line.append(cells.number(row["attainable"], why))
        if view.measure.beside:
            column = view.measure.beside[0]
            line.append(
                cells.interval(row[column], row[f"{column}_low"], row[f"{column}_high"], why)
            )
        body.append([*line, cells.number(row["empirical_auc"], why)] if fitted else line)
    header = [*view.headings, "Cases", "Neg / Pos", f"{capital(view.quantity)} ({draft.ci})"]
    if "attainable" in next(iter(rows.values())):
        header.append("Attainable")
    if view.measure.beside:
        header.append(f"{view.measure.beside[1]} ({draft.ci})")
    meanings = [meaning_of(view.measure)]
    if fitted:
        header += [*parameters.values(), "Emp. AUC"]
        meanings += [_PARAMETER_MEANING[view.measure.model.name], "Emp. AUC = empirical area"]
    if "Attainable" in header:
        meanings.append("Attainable = the value of a score that equals the truth")
    meanings += ["CI = confidence interval", "Neg / Pos = negative and positive cases."]
    subject = (
        "Area under the ROC curve" if view.quantity in (A_Z, "AUC") else capital(view.quantity)
    )
    title = f"{subject} by {view.subject if view.strata.names else 'condition'}{suffix}"
    footnotes = ["; ".join(filter(None, meanings)), intervals_footnote(draft, view, list(rows))]
    draft.show("estimates", title, header, body, footnotes)


def intervals_footnote(draft: Draft, view: View, groups: Sequence[Group]) -> str:
    known = [group for group in groups if not math.isnan(group.estimate.value)]
    inference = draft.options.inference
    return own_intervals({view.name(g): g.estimate.interval_method(inference) for g in known})


def _with_perfect_score(sample: Sample) -> Sample:
    members = np.zeros(sample.cohort.size, dtype=bool)
    members[sample.rows] = True
    return sample.cohort.sample(sample.truths, sample.truths.astype(float), members)


def caveat(draft: Draft, group: Group, low: float) -> str:
    estimate = group.estimate
    parts = [reason] if (reason := reason_of(estimate, low)) else []
    if estimate.corrected is not None:
        parts.append(f"corrected for its bias, {draft.style.number(estimate.corrected)}")
    if estimate.status in (Status.PERFECT, Status.DEGENERATE, Status.NOT_CONVERGED):
        parts[0] = f"{estimate.status.replace('_', ' ')}: {estimate.reason}"
    if group.untested and not math.isnan(estimate.value):
        parts.append(f"not tested: {group.untested}")
    return " ".join(map(sentence, parts))


def _note_stray_conditions(draft: Draft, cases: Cases) -> None:
    firsts = {reading.condition: reading for reading in reversed(cases.readings)}
    sizes = {name: cases.cohort.total(~np.isnan(r.score)) for name, r in firsts.items()}
    if max(sizes.values()) >= 20 and (stray := [name for name, n in sizes.items() if n < 3]):
        text = f"{listing(stray)} has hardly any cases. If its name is misspelled, correct it."
        draft.notes.append(Caution(text))


def describe_cases(draft: Draft, cases: Cases, factors: Sequence[Strata] = ()) -> None:
    _note_stray_conditions(draft, cases)
    classes = ""
    if len(cases.tasks) > 1:
        classes = (
            f", each with {len(cases.tasks):,} "
            f"{'classes against the rest' if cases.exclusive else 'findings'}; the macro mean "
            "averaged their values, and each case's influence on them"
        )
    elif cases.is_soft:
        classes = ", each of which counted as positive and as negative by the share in its truth"
    elif cases.truth.dtype == bool:
        positives = cases.cohort.total(cases.truth == 1)
        classes = f" ({cases.total - positives:,} negative, {positives:,} positive)"
    noun = "negative cases and lesions" if cases.measure else ""
    draft.methods.append(f"The analysis included {counted(cases.total, 'case', noun)}{classes}.")
    if cases.cohort.weight is not None and not cases.measure:
        draft.methods.append(
            "Cases were weighted, and standard errors are those of the weighted influence values."
        )
    draft.methods += [*cases.exclusions, _missing_data(cases)]
    if cases.cluster is not None:
        areas_alone = set(draft.options.measure) <= {"auc"} and not draft.options.threshold
        source = "" if draft.options.model == "empirical" and areas_alone else "adapted from "
        clusters = counted(cases.cohort.clusters, "cluster")
        draft.methods.append(
            f"Standard errors allowed for correlation within {clusters} ({source}Obuchowski 1997)."
        )
    for strata in factors:
        if strata.by_reliability:
            draft.methods.append(
                "Predictions were stratified by their reliability (Habas et al. 2007) into "
                f"{listing(strata.names, most=100, quote=False)}."
            )
        elif strata.names:
            draft.methods.append(f"Cases were stratified by {strata.heading}.")


def _missing_data(cases: Cases) -> str:
    scores = {id(reading.score): reading.score for reading in cases.readings}.values()
    if any(np.isnan(score).any() for score in scores):
        return (
            "Not every case had every score. Missing scores were not imputed: each estimate used "
            "all the cases that had its score, which assumes that they are missing at random."
        )
    if "imputation" in cases.columns:
        return "Missing data had been imputed several times."
    return f"No {'other ' * bool(cases.exclusions)}truth or score was missing."


def describe_misfits(draft: Draft, misfits: Sequence[Misfit]) -> None:
    """Say why the empirical curve has taken the place of the default fit."""
    number = draft.style.number
    gaps = [f"'{m.condition}' ({number(m.fitted)} against {number(m.empirical)})" for m in misfits]
    why = (
        "These are empirical values, because the binormal model does not fit: its area lies more "
        "than half a standard error from the empirical one for "
        f"{listing(gaps, most=4, quote=False)}."
    )
    draft.findings.insert(1, why)
    advice = (
        f"The binormal model fits {listing(m.condition for m in misfits)} poorly, so every curve "
        "is the empirical one. For the fit, pass --model binormal."
    )
    grave = any(misfit.standard_errors > 1 for misfit in misfits)
    draft.notes.append(Caution(advice) if grave else advice)
    draft.methods.append(
        "Binormal curves were fitted first, and set aside because an area lay more than half a "
        "standard error from the empirical one."
    )


def describe_measure(draft: Draft, measure: Measure, estimates: Sequence[Estimate]) -> None:
    leaves = [leaf for estimate in estimates for leaf in estimate.leaves]
    fitted = "model" in measure.needs and measure.model.name != "empirical"
    if "model" in measure.needs:
        draft.methods.append(method_of(measure.model))
    if fitted and any(leaf.rule.scored and math.isfinite(leaf.value) for leaf in leaves):
        draft.methods.append("Groups without a regular fit are given by their empirical curve.")
    if measure.method:
        draft.methods.append(method_of(measure))
    if fitted and leaves[0].sample.is_counted:
        draft.methods.append("Standard errors of fitted curves came from the information matrix.")
    elif any(isinstance(leaf, EmpiricalAuc) and leaf.sample.is_plain for leaf in leaves):
        draft.methods.append(
            "The area under an empirical curve (AUC) had the variance of DeLong et al. 1988."
        )
    elif not isinstance(leaves[0], Proportion):
        draft.methods.append(
            "Unless stated otherwise, standard errors and covariances came from each case's "
            "influence on the estimates (the delta method)."
        )
    inference = draft.options.inference
    draft.records.add_intervals(
        label_of(measure), (e.interval_method(inference) for e in estimates)
    )


def add_warnings(
    draft: Draft,
    estimates: dict[str, Estimate],
    headline: list[str],
    *,
    tested_alone: bool = True,
) -> None:
    remedy = "leave out" if draft.options.lower_is_positive else "pass"
    checks: list[tuple[Callable[[Estimate], bool], str]] = [
        (
            _lacks_its_fit,
            Caution(
                "No regular curve fits {}, so the empirical one is used. With --model "
                "empirical, every area is of that kind."
            ),
        ),
        (
            strays,
            Caution(
                "The fitted area lies more than its standard error from the empirical one for {}, "
                "so it leans on the model. Check it with --model empirical."
            ),
        ),
        (
            lambda e: isinstance(e, AreaEstimate) and min(e.auc, e.empirical) < 0.5,
            Caution(
                "The area is below 0.5 for {}, and is reported as it is. If the score points the "
                f"other way, {remedy} --lower-is-positive, or for one score --lower-for NAME."
            ),
        ),
        (
            lambda e: isinstance(e, BinormalFit) and has_hook(e),
            "The binormal curve hooks below the chance line for {}. --model proper fits curves "
            "without a hook.",
        ),
    ]
    if tested_alone:
        poor = (
            "The model fits poorly for {}, so intervals and p-values may be off. Check them with "
            "--model empirical."
        )
        checks.append((fits_poorly, poor))
    for applies, text in checks:
        if names := [
            name for name, estimate in estimates.items() if any(map(applies, estimate.leaves))
        ]:
            # In a small stratum most of these are chance, and its row already shows them.
            grave = isinstance(text, Caution) and (applies is strays or set(names) & set(headline))
            note = text.format(listing(names))
            draft.notes.append(Caution(note) if grave else note)
    if tested_alone:
        _note_small_classes(draft, estimates)


def _note_small_classes(draft: Draft, estimates: dict[str, Estimate]) -> None:
    approximate = "so intervals and p-values are approximate."
    if small := [name for name, e in estimates.items() if e.scarcest < FEWEST_CASES]:
        draft.notes.append(
            f"A class has fewer than {FEWEST_CASES} cases for {listing(small)}, {approximate}"
        )
    clusters = {name: min(e.sample.holders) for name, e in estimates.items() if name not in small}
    few = {name: count for name, count in clusters.items() if 0 < count < FEWEST_CASES}
    if few and next(iter(estimates.values())).sample.cohort.clusters >= FEWEST_CASES:
        draft.notes.append(
            f"A class lies in fewer than {FEWEST_CASES} clusters for {listing(few)} (as few as "
            f"{counted(min(few.values()), 'cluster')}), {approximate}"
        )


def _lacks_its_fit(estimate: Estimate) -> bool:
    measure = estimate.source
    fitted = (
        isinstance(measure, Measure)
        and "model" in measure.needs
        and measure.model.name != "empirical"
    )
    return fitted and estimate.status != Status.OK and estimate.se > 0


def _task_figure(view: View, rows: dict[Group, Row]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "panel": "",
            "name": view.stratum(group),
            "series": group.condition,
            "estimate": row["estimate"],
            "low": row["ci_low"],
            "high": row["ci_high"],
        }
        for group, row in rows.items()
    ).replace(math.inf, math.nan)


def _figure(view: View, rows: dict[Group, Row]) -> pd.DataFrame:
    frame = pd.DataFrame(rows.values()).rename(
        columns={"ci_low": "low", "ci_high": "high", "group": "name"}
    )
    return frame.replace(math.inf, math.nan).assign(
        panel=frame["condition"] if len(view.rows) > 1 else "",
        baseline=frame["name"] == ALL,
        axis=view.strata.heading,
        highest=view.rows[0][0].estimate.rule.link.high,
    )


def method_of(item: Measure | RocModel) -> str:
    return f"{item.method} ({'; '.join(item.citations)})." if item.citations else f"{item.method}."
