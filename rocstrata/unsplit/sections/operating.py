"""The table of a cut-off: its counts, sensitivity and its kin, and their differences."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rocstrata.arrays import Floats, at_or_above
from rocstrata.errors import Caution, listing
from rocstrata.inference.estimate import Estimate, Tallied
from rocstrata.inference.keys import ALL
from rocstrata.inference.method import Method
from rocstrata.io.shapes.model import Cases, Reading
from rocstrata.options import Options
from rocstrata.options.values import exact
from rocstrata.proportions.estimate import Proportion
from rocstrata.report.table import Cell, capital, sentence
from rocstrata.roc.cutoffs import RESAMPLES
from rocstrata.unsplit.sections.blanks import add_shared_cases
from rocstrata.unsplit.sections.comparisons import (
    Compared,
    compare_family,
    describe_tests,
    families_of,
)
from rocstrata.unsplit.sections.draft import Draft, Row, stub_cells
from rocstrata.unsplit.sections.estimates import method_of, reason_of
from rocstrata.unsplit.sections.methods import OWN_TEST, own_intervals
from rocstrata.unsplit.sections.pair_tables import PairTables
from rocstrata.unsplit.sections.view import Cutoff, Group, View

MEASURE_NAMES = {
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "PPV",
    "npv": "NPV",
    "accuracy": "Accuracy",
}
PREDICTIVE_VALUES = "PPV, NPV = positive and negative predictive value"
_COUNTS = {"tp": (1, 1), "fp": (0, 1), "fn": (1, 0), "tn": (0, 0)}


def proportion_row(estimate: Estimate, options: Options) -> Row:
    low, high = estimate.confidence_interval(options.confidence_level, inference=options.inference)
    method = estimate.interval_method(options.inference)
    k: float | None = None
    n: float | None = None
    if isinstance(estimate, Proportion) and estimate.sample.is_counted:
        k, n = round(estimate.successes), round(estimate.trials)
    return {
        "k": k,
        "n": n,
        "estimate": estimate.value,
        "se": estimate.se,
        "ci_low": low,
        "ci_high": high,
        "reason": reason_of(estimate, low),
        "inference": method.basis if method else None,
    }


def cutoff_text(reading: Reading, threshold: float) -> str:
    """As few digits as, typed back, call the same cases positive."""
    wanted = at_or_above(reading.score, reading.sign * threshold)
    shorter = (float(f"{threshold:.{digits}g}") for digits in range(6, 17))
    fits = (
        t for t in shorter if np.array_equal(at_or_above(reading.score, reading.sign * t), wanted)
    )
    return exact(next(fits, threshold))


def add_thresholds(draft: Draft, cases: Cases, cutoff: Cutoff) -> None:
    rows, body = [], []
    for reading, value in cutoff.values.items():
        row: Row = {
            "condition": reading.condition,
            "task": reading.task,
            "iteration": reading.iteration,
        }
        row |= {
            "rule": cutoff.rule or "fixed",
            "threshold": value,
            "n_chosen_on": cutoff.chosen_on.get(reading),
        }
        corrected = cutoff.corrected.get(reading, [math.nan] * 2)
        rows.append(
            row | {"sensitivity_corrected": corrected[0], "specificity_corrected": corrected[1]}
        )
        if cutoff.rule:
            name = ", ".join(filter(None, [reading.condition, reading.task, reading.iteration]))
            if len(tied := cutoff.tied[reading]):
                others = listing((cutoff_text(reading, t) for t in tied[:5]), quote=False)
                draft.notes.append(
                    f"For '{name}', the cut-off {others} is as good as "
                    f"{cutoff_text(reading, value)} by Youden's rule. The most sensitive one is "
                    "used."
                )
            line = [
                Cell(name),
                Cell(cutoff_text(reading, value), numeric=True),
                draft.cells.count(row["n_chosen_on"]),
            ]
            body.append(
                line + [draft.cells.number(share) for share in corrected if cutoff.corrected]
            )
    draft.add("thresholds", rows)
    header, footnotes = (
        ["Condition", "Cut-off", "Chosen on"],
        ["A score at the cut-off is called positive."],
    )
    if cutoff.rule:
        where = "the evaluated cases" if cutoff.corrected else "separate cases"
        draft.methods.append(
            "A cut-off was chosen for each condition by the rule "
            f"{cutoff.rule}{' (Youden 1950)' if cutoff.rule == 'youden' else ''}, on {where}."
        )
    if cutoff.corrected:
        header += ["Sensitivity, corrected", "Specificity, corrected"]
        how = (
            f"corrected for the choice by {RESAMPLES} bootstrap resamples (Efron and Tibshirani "
            "1993)"
        )
        footnotes.append(sentence(f"the shares are {how}"))
        draft.methods.append(f"Its sensitivity and specificity were also {how}.")
        draft.notes.append(
            Caution(
                f"The cut-off '{cutoff.rule}' was chosen on the same cases, so its results and "
                "intervals are optimistic. The table of cut-offs has corrected values; better, "
                "pass --choose-on COLUMN=VALUE."
            )
        )
    draft.show(
        "thresholds", f"Cut-offs by the rule {cutoff.rule}", header, body, footnotes, main=True
    )


def add_cutoff(draft: Draft, views: Sequence[View], *, tests: bool) -> None:
    """`views` has one for each measure, the five proportions first."""
    first, rows = views[0], {}
    for groups in zip(*(view.own_groups for view in views), strict=True):
        for view, group in zip(views, groups, strict=True):
            row = (
                view.place(group)
                | {"measure": group.key.measure}
                | proportion_row(group.estimate, draft.options)
            )
            method = group.estimate.interval_method(draft.options.inference)
            draft.records.add_intervals(view.measure.label, [method])
            rows[group] = row
            draft.add(
                "operating_points" if group.key.measure in MEASURE_NAMES else "operating_indices",
                [row],
            )
        draft.add("cutoff_counts", [first.place(groups[0]) | _counts(first, groups[0])])
    compared = _add_comparisons(draft, views) if tests else {}
    checked = [(view, compared[view.measure.name]) for view in views[:2] if compared]
    unchecked = [(v, item) for v, item in checked if v.measure.name not in draft.options.measure]
    add_shared_cases(draft, unchecked, "operating_shared_cases")
    if first.leads:
        _show_overall(draft, views, rows, compared)
    if first.strata.names:
        _show_strata(draft, views, rows)


def _counts(view: View, group: Group) -> Row:
    """Cases, or the sums of their weights; over runs, the means. A mean over tasks has none."""
    leaves, weight = group.estimate.leaves, view.cases.weight
    if group.key.task != group.reading.task:
        return dict.fromkeys(_COUNTS)
    if weight is None or view.cases.cohort.weight is None:
        return _cells(leaves, None)
    cases = {f"{name}_cases": count for name, count in _cells(leaves, None).items()}
    return _cells(leaves, weight) | cases


def _cells(leaves: Sequence[Tallied], weight: Floats | None) -> Row:
    """With the file's own weights, and not the cohort's, whose mean is 1."""
    samples = [replace(e.sample, cohort=replace(e.sample.cohort, weight=weight)) for e in leaves]
    tables = [sample.tally(e.tally.starts).table for sample, e in zip(samples, leaves, strict=True)]
    table, whole = np.mean(tables, axis=0), len(leaves) == 1 and samples[0].is_counted
    return {
        name: round(table[cell]) if whole else float(table[cell]) for name, cell in _COUNTS.items()
    }


def _add_comparisons(draft: Draft, views: Sequence[View]) -> dict[str, Compared]:
    """Sensitivity and specificity in every family, and the others between conditions."""
    overall = {}
    for families in zip(*(families_of(v, draft.options.reference) for v in views), strict=True):
        for number, (view, family) in enumerate(zip(views, families, strict=True)):
            if family.kind != "conditions" and (number > 1 or family.kind == "against_all"):
                continue
            item = compare_family(draft, view, family)
            for row, result in zip(item.pairwise.rows, item.results, strict=True):
                row["pvalue_exact"] = getattr(result.detail, "pvalue_exact", math.nan)
            source = "proportion_comparisons" if number < 2 else "operating_comparisons"
            draft.add(source, item.pairwise.rows)
            footnotes = describe_tests(draft, item)
            PairTables.of(item.pairwise, source).show_differences(source, footnotes)
            if family.kind == "conditions":
                overall[view.measure.name] = item
    return overall


def _rule(view: View) -> str:
    assert view.cutoff is not None
    signs = {reading.sign for reading in view.cases.readings}
    side = "at or beyond" if len(signs) > 1 else "at or above" if 1 in signs else "at or below"
    return f"scores {side} {view.cutoff.name} called positive"


def _footnotes(draft: Draft, view: View) -> list[str]:
    found = [
        f"{PREDICTIVE_VALUES}; F1 = harmonic mean of sensitivity and PPV. In brackets, the "
        f"{draft.ci}: Wilson's for proportions."
    ]
    if view.cases.cluster is not None or view.cases.cohort.weight is not None:
        found.append("Intervals allow for clusters and weights.")
    if draft.options.prevalence is not None:
        text = f"Predictive values are for a prevalence of {draft.options.prevalence:g}"
        found.append(f"{text}; the other measures are the sample's.")
        draft.methods.append(f"{text} (Mercaldo et al. 2007).")
    return found


def _own_intervals(draft: Draft, views: Sequence[View], groups: Sequence[Group]) -> str:
    """Names each measure that has an interval of ours for any of these groups."""
    found = {}
    for view in views:
        estimates = [view.by_key[g.key.changed(measure=view.measure.name)].estimate for g in groups]
        methods = [m for e in estimates if (m := e.interval_method(draft.options.inference))]
        found[view.measure.label] = Method.of_parts("", methods) if methods else None
    return own_intervals(found)


def _cell(draft: Draft, row: Row) -> Cell:
    return draft.cells.interval(
        row["estimate"], row["ci_low"], row["ci_high"], sentence(row["reason"])
    )


def _show_overall(
    draft: Draft, views: Sequence[View], rows: dict[Group, Row], compared: dict[str, Compared]
) -> None:
    first, cells = views[0], draft.cells
    header, counts = (
        ["Measure", *(row[-1].condition for row in first.rows)],
        [_counts(first, row[-1]) for row in first.rows],
    )
    pairs = next(iter(compared.values())).pairwise.names if compared else []
    alone, tested = (
        len(first.rows) == 1 and rows[first.rows[0][-1]]["n"] is not None,
        len(pairs) == 1,
    )
    header += ["Correct"] if alone else [" vs ".join(pairs[0]), "p"] if tested else []
    labels = {name: name.upper() for name in _COUNTS}
    if weighted := "tp_cases" in counts[0]:
        labels = {f"{name}_cases": f"{label}, cases" for name, label in labels.items()} | {
            name: f"{label}, weighted" for name, label in labels.items()
        }
    body = [
        [
            Cell(label),
            *(cells.number(c[name], digits=int(isinstance(c[name], float))) for c in counts),
        ]
        for name, label in labels.items()
        if counts[0][name] is not None
    ]
    for view in views:
        own = [rows[row[-1]] for row in view.rows]
        line = [Cell(capital(view.measure.label)), *(_cell(draft, row) for row in own)]
        if alone and own[0]["n"] is not None:
            line.append(cells.fraction(own[0]["k"], own[0]["n"]))
        if tested:
            family = compared[view.measure.name].pairwise
            value, low, high, null = family.effect(0)
            row = family.rows[0]
            p = family.cells.pvalue(row["pvalue"], sentence(row["reason"]))
            if family.own and not math.isnan(row["pvalue_classical"]):
                classical = draft.style.p_equals(row["pvalue_classical"])
                p = replace(p, note=f"By {OWN_TEST}; by the classical one, {classical}.")
            line += [cells.interval(value, low, high, "A ratio." * family.is_ratio, null), p]
        body.append(line)
    body = [line + [Cell()] * (len(header) - len(line)) for line in body]
    footnotes = [
        "TP, FP, FN, TN = true and false positives and negatives.",
        "Weighted = the sum of their weights, on which the measures rest." * weighted,
        *_footnotes(draft, first),
        _own_intervals(draft, views, first.conditions),
    ]
    if tested:
        footnotes.append(
            "Comparisons are the first minus the second, or their ratio; p is not adjusted."
        )
    draft.methods += [f"Sensitivity, specificity and predictive values refer to {_rule(first)}."]
    draft.methods += [method_of(view.measure) for view in views if view.measure.method]
    mean = ", macro means" if len(first.cases.tasks) > 1 else ""
    draft.show(
        "operating_points",
        f"Accuracy with {_rule(first)}{mean}",
        header,
        body,
        footnotes,
        main=True,
    )


def _show_strata(draft: Draft, views: Sequence[View], rows: dict[Group, Row]) -> None:
    first, shown = views[0], views[:4]
    groups = [
        own
        for own in zip(*(view.groups for view in shown), strict=True)
        if own[0] in rows and (own[0].key.group != ALL or first.strata.by_task)
    ]
    stubs = stub_cells([first.labels(own[0]) for own in groups])
    body = [
        [*stub, *(_cell(draft, rows[group]) for group in own)]
        for stub, own in zip(stubs, groups, strict=True)
    ]
    header = [*first.headings, *(capital(view.measure.label) for view in shown)]
    title = f"Accuracy by {first.subject}, with {_rule(first)}"
    draft.show(
        "operating_points", title, header, body, _footnotes(draft, first), stubs=len(first.headings)
    )
