"""Pairwise tests between conditions and between strata."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from rocstrata.arrays import Floats, Ints
from rocstrata.choices import Pairing
from rocstrata.errors import Caution, listing
from rocstrata.inference.comparison import Comparison, Pair, compare, contrasted, tested_together
from rocstrata.inference.estimate import Estimate, Status
from rocstrata.inference.families import Family, between_conditions, between_strata
from rocstrata.inference.hypothesis import Hypothesis
from rocstrata.inference.keys import Key
from rocstrata.inference.workers import spread
from rocstrata.report.table import Cell, sentence
from rocstrata.unsplit.sections.draft import Draft
from rocstrata.unsplit.sections.methods import classical_meaning, name_of_test
from rocstrata.unsplit.sections.pair_tables import PairTables
from rocstrata.unsplit.sections.pairwise import (
    COLUMNS,
    Pairwise,
    add_drawings,
    comparison_row,
    family_title,
    pair_findings,
    pair_names,
    sidedness,
    warn_of_direction,
    warn_of_verdicts,
)
from rocstrata.unsplit.sections.view import Group, View, label_of

SAME_CASES = "p, same cases"
SAME_CASES_MEANING = "p, same cases = the p-value if r came from neighbors among these cases."
_OF_STRATA = ("strata", "against_all")
_TABLE_NAMES = {
    "against_all": "against_all",
    "conditions_by_stratum": "by_stratum",
    "conditions_by_task": "by_task",
}


@dataclass(frozen=True)
class Compared:
    kind: str
    pairs: list[tuple[Group, Group]]
    results: list[Comparison]
    pairwise: Pairwise

    @cached_property
    def places(self) -> dict[tuple[Key, Key], int]:
        return {(x.key, y.key): i for i, (x, y) in enumerate(self.pairs)}


def families_of(view: View, reference: str | None) -> list[Family]:
    overall = [[group.key for group in view.conditions]] if view.leads else []
    rows = [[g.key for g in row if g.key.group != view.strata.missing] for row in view.rows]
    if view.strata.by_task:
        return between_conditions(
            [list(keys) for keys in zip(*rows, strict=True)][:-1], reference, "conditions_by_task"
        )
    return between_conditions(overall, reference) + between_strata(rows, reference)


def add_comparisons(draft: Draft, view: View, brief: bool = False) -> list[Compared]:
    """With `brief`, the comparisons between strata are in the data tables alone."""
    draft.add("comparisons", [], COLUMNS)
    compared = [compare_family(draft, view, f) for f in families_of(view, draft.options.reference)]
    for item in compared:
        draft.add("comparisons", item.pairwise.rows)
        _show(draft.data_only() if brief and item.kind in _OF_STRATA else draft, view, item)
        _note_joint_estimates(draft, view, item)
        if item.kind == "conditions" or (item.kind == "strata" and len(view.rows) == 1):
            warn_of_direction(item.pairwise)
    undrawn = _OF_STRATA if brief else ("against_all",)
    add_drawings(draft, [item.pairwise for item in compared if item.kind not in undrawn])
    nouns = {
        "conditions": "conditions",
        "conditions_by_task": f"conditions within a {view.subject}",
    }
    if len(view.rows) == 1:
        nouns["strata"] = f"groups by {view.subject}" if view.strata.factor else "strata"
    for kind, noun in nouns.items():
        draft.findings += pair_findings([c.pairwise for c in compared if c.kind == kind], noun)
    return compared


def compare_family(draft: Draft, view: View, family: Family) -> Compared:
    options = draft.options
    hypothesis = Hypothesis(options.inference, options.alternative, options.margin)
    hypothesis = hypothesis.facing(view.measure.higher_is_better)
    pairs = [(view.by_key[x], view.by_key[y]) for x, y in family.pairs]
    results, rows = [], []
    jobs = _pairs(view, family, options.pairing)
    testable = [
        pair
        for pair, groups in zip(jobs, pairs, strict=True)
        if not any(g.untested for g in groups)
    ]
    test = partial(contrasted, inference=options.inference, own_test=view.measure.own_test)
    # Only a joint fit is worth sending to another process.
    fitted = (
        view.measure.name == "auc"
        and view.measure.model.name == "binormal"
        and family.kind.startswith("conditions")
    )
    found = draft.track(
        spread(test, testable, options.workers if fitted else 1), "Comparisons", len(testable)
    )
    done = tested_together(list(found), hypothesis, options.confidence_level)
    tested = dict(zip(testable, done, strict=True))
    for groups, pair in zip(pairs, jobs, strict=True):
        result = tested.get(pair) or _untested(view, groups, pair)
        if family.kind == "against_all":
            result = replace(result, design="nested")
        corrected = _for_same_cases(view, groups, pair, hypothesis) if result.contrast else None
        if corrected and view.origin == "same-cases":
            result = replace(corrected, design=result.design)
        row = comparison_row(groups[0].key, groups[1].key, result, options.confidence_level)
        row["family"] = family.kind
        row["pvalue_same_cases"] = corrected.pvalue if corrected else math.nan
        if view.cutoff:
            first, second = (view.place(group)["threshold"] for group in groups)
            row |= {"cutoff": view.cutoff.label, "threshold": first if first == second else None}
        results.append(result)
        rows.append(row)
    names = [pair_names(family.kind, *pair) for pair in family.pairs]
    title = family_title(family.kind, view.suffix(family.blocks[0][0].condition))
    pairwise = Pairwise(draft, rows, names, title, view.quantity, hypothesis)
    if family.kind.startswith("conditions"):
        warn_of_verdicts(pairwise, headline=family.kind == "conditions")
    draft.records.add_tests(
        "Differences in {} were", label_of(view.measure), (r.record for r in results)
    )
    return Compared(family.kind, pairs, results, pairwise)


def _pairs(view: View, family: Family, pairing: Pairing | None) -> list[Pair]:
    """With the shared cases and the correlations, which are found a block at a time."""
    if not (
        family.kind == "conditions" or (family.kind.startswith("conditions") and _same_strata(view))
    ):
        pairing = "separate"  # a joint estimate takes all its cases as one population
    places: dict[Key, tuple[int, Estimate, Ints, Floats]] = {}
    for block in family.blocks:
        estimates = [view.by_key[key].estimate for key in block]
        shared, correlation = view.overlaps(block)
        places |= {key: (i, estimates[i], shared[i], correlation[i]) for i, key in enumerate(block)}
    pairs = []
    for first, second in family.pairs:
        (_, x, shared, correlation), (j, y, _, _) = places[first], places[second]
        pairs.append(Pair(x, y, int(shared[j]), float(correlation[j]), pairing))
    return pairs


def _same_strata(view: View) -> bool:
    """Whether a case is in the same stratum under every condition that scored it."""
    if not view.strata.codes:
        return True
    read = np.array([row[-1].estimate.members for row in view.rows])
    codes = np.array([view.codes(row) for row in view.rows])
    return bool(((codes == np.where(read, codes, -1).max(axis=0)) | ~read).all())


def _untested(view: View, groups: tuple[Group, Group], pair: Pair) -> Comparison:
    small, result = next(group for group in groups if group.untested), pair.untested()
    status = result.status if result.status in (Status.EMPTY, Status.ONE_CLASS) else Status.TOO_FEW
    return replace(result, status=status, reason=f"in {view.name(small)}, {small.untested}")


def _for_same_cases(
    view: View, groups: tuple[Group, Group], pair: Pair, goal: Hypothesis
) -> Comparison | None:
    """The test between two reliability strata, allowing for an r from the same cases."""
    x, y = groups
    if not view.same_cases or x.condition != y.condition:
        return None
    row = next(row for row in view.rows if x in row)
    if row[-1] not in view.same_cases:
        return None
    extra = view.same_cases[row[-1]].among([row.index(x), row.index(y)])
    return compare(replace(pair, same_cases=extra), goal, view.measure.own_test)


def named_tests(item: Compared, places: Iterable[int], *, beside: bool = True) -> list[str]:
    """The footnotes that name these pairs' tests, and the classical ones `beside` our own."""
    records = [record for i in places if (record := item.results[i].record)]
    names = [name for name, _ in Counter(map(name_of_test, records)).most_common()]
    if not names:
        return []
    others = "".join(f"; for some pairs, {name}" for name in names[1:])
    footnotes = [f"By {names[0]}{others}."]
    if ours := [record for record in records if record.basis == "small-sample"]:
        elsewhere = "The data table of the comparisons has the classical p-values."
        footnotes.append(classical_meaning(ours) if beside else elsewhere)
    return footnotes


def describe_tests(draft: Draft, item: Compared, *, beside: bool = True) -> list[str]:
    """Say in the methods how the tests are sided, and return the footnotes that name them."""
    if not item.pairwise.tested:
        return []
    sided = sidedness(item.pairwise.hypothesis, item.pairwise.is_ratio)
    draft.closing.append(sided or "Tests were two-sided.")
    return [*named_tests(item, item.pairwise.tested, beside=beside), sided]


def leads_with_matrix(view: View, item: Compared) -> bool:
    """One model's reliability strata open with every pair's p-value, as in Habas et al. 2007."""
    is_mission = view.strata.by_reliability and len(view.rows) == 1 and item.kind == "strata"
    return is_mission and item.pairwise.has_matrix


def _show(draft: Draft, view: View, item: Compared) -> None:
    pairwise, results, by_condition = (
        item.pairwise,
        item.results,
        item.kind.startswith("conditions"),
    )
    tested = [results[i] for i in pairwise.tested]
    if not tested:
        draft.notes.append(f"No comparison {pairwise.title} could be tested.")
        return
    footnotes, extra, after = list[str](), {}, {}
    if any(result.method in ("bivariate", "least_squares") for result in tested):
        footnotes.append(
            "Each pair's joint fit has estimates of its own, which differ from those of the "
            "separate fits."
        )
    if not by_condition and view.origin == "same-cases":
        footnotes.append("With rocstrata's own correction for a reliability from the same cases.")
    if small := dict.fromkeys(view.name(g) for pair in item.pairs for g in pair if g.untested):
        footnotes.append(f"Not tested: {listing(small, quote=False)}.")
    designs = list(dict.fromkeys(result.design.replace("_", " ") for result in tested))
    if by_condition:
        footnotes.append(f"Design: {' or '.join(designs)}.")
    tables = PairTables.of(pairwise)
    if item.kind in ("strata", "conditions"):
        tables.show_matrix(
            "Condition" if by_condition else view.strata.heading,
            [*describe_tests(draft, item, beside=False), *footnotes],
            main=leads_with_matrix(view, item),
        )
    footnotes = [*describe_tests(draft, item), *footnotes]
    if by_condition and designs != ["paired"]:
        counts = [f"{r.n_shared:,} / {r.n_x_only:,} / {r.n_y_only:,}" for r in results]
        extra["Both / first / second"] = [Cell(text, numeric=True) for text in counts]
        footnotes.append("Both / first / second = cases read under both conditions, or only one.")
    if not by_condition and view.same_cases and view.origin is None:
        after[SAME_CASES] = [pairwise.cells.pvalue(r["pvalue_same_cases"]) for r in pairwise.rows]
        footnotes.append(SAME_CASES_MEANING)
    names = [name_of_test(result.record) if result.record else "" for result in results]
    usual = Counter(filter(None, names)).most_common()[0][0]
    notes = ["" if name in (usual, "") else sentence(f"by {name}") for name in names]
    tables.show_differences(
        _TABLE_NAMES.get(item.kind, "differences"), footnotes, extra, notes, after
    )


def _note_joint_estimates(draft: Draft, view: View, item: Compared) -> None:
    number = draft.style.number
    for (x, y), result in zip(item.pairs, item.results, strict=True):
        separate, names = x.estimate.value - y.estimate.value, f"{view.name(x)} vs {view.name(y)}"
        if separate * result.difference < 0:
            text = (
                f"For {names}, the joint fit's difference ({number(result.difference)}) and that "
                f"of the separate fits ({number(separate)}) have opposite signs. Neither can be "
                "called the better one; check with --pairing separate."
            )
            draft.notes.append(Caution(text) if item.kind == "conditions" else text)
        if result.fell_back:
            draft.notes.append(
                f"For {names} there is {result.reason}. The test uses separate fits and their "
                "influence values instead."
            )
