"""The boxes of the flow diagram. With one truth of two classes, it is that of STARD."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import pandas as pd

from rocstrata.phrases import counted
from rocstrata.report.markup import capital
from rocstrata.results.flow import BranchRow, Flow, FlowRow
from rocstrata.sections.draft import Draft

_MOST_REASONS, _MOST_ENDINGS, _MOST_TESTS, _MOST_BRANCHES = 8, 10, 3, 4
_REASONS = {
    "where": "not selected",
    "choose_on": "used to choose the cut-offs",
    "other_label": "another result of the {truth}",
    "no_truth": "no {truth}",
    "indeterminate": "an indeterminate result",
    "no_score": "no result",
    "no_weight": "no weight or count",
}
# A test's own branches account for these.
IN_BRANCHES = ("other_label", "no_truth", "indeterminate", "no_score")


class Box(NamedTuple):
    """The rows of a figure's data. A level holds the boxes that stand side by side."""

    level: int
    text: str  # its lines
    parent: int = -1  # the level that its arrow comes from
    is_aside: bool = False  # whether it holds those who go no further
    branch: int = 0
    branches: int = 1


def draw_flow(draft: Draft, part: Flow) -> None:
    options, nouns, details = draft.options, draft.nouns, ""
    tests: dict[str, list[BranchRow]] = {}
    for row in part.branches:
        tests.setdefault(row.key.condition, []).append(row)
    if len(tests) > _MOST_TESTS:
        tests = {}
    if len(tests) > 1:
        details = f"Each {nouns.model()} has its own branches, of the same eligible {nouns.units}."
    if tests and any(row.step in IN_BRANCHES for row in part.left_out):
        result = "any usable result" if len(tests) > 1 else "a usable result"
        truth = "" if options.verification else " and a positive or negative reference standard"
        details += f" The {nouns.cases(part.analyzed)} with {result}{truth} were analyzed."
    if uses_shared_cases(draft):
        details += " The estimates are of those that had every result."
    if options.time and part.endings:
        details += " The outcomes are those at the end of follow-up."
    is_asked = bool(options.exclude or options.describe) or "indeterminate" in options.given
    has_arrows = bool(part.left_out or tests or _endings(draft, part))
    title, figure = f"Flow of {units_of(draft, part)}", partial(_figure, draft, part, tests)
    draft.draw("flow", title, figure, details=details.strip(), main=is_asked and has_arrows)


def uses_shared_cases(draft: Draft) -> bool:
    return draft.options.pairing == "shared" and draft.included.cases.has_blanks


def units_of(draft: Draft, part: Flow) -> str:
    """What the flow counts, in the plural."""
    if not part.is_of_tables:
        return draft.nouns.units
    return "tables of counts" if len(draft.direction.conditions) > 1 else draft.nouns.sites


def counted_units(draft: Draft, part: Flow, n: int) -> str:
    if not part.is_of_tables:
        return draft.nouns.cases(n)
    one = "table of counts" if len(draft.direction.conditions) > 1 else draft.nouns.site
    return counted(n, one, units_of(draft, part))


def reason_of(draft: Draft, row: FlowRow) -> str:
    if row.step == "no_score" and draft.options.fits_models:
        return "a missing predictor"
    if row.reason:
        return draft.options.labels(row.reason)
    return _REASONS[row.step].format(truth=draft.nouns.truth)


def reasons_of(draft: Draft, rows: Sequence[FlowRow]) -> dict[str, int]:
    """The rarest of very many reasons of --exclude are added up."""
    counts = Counter[str]()
    rare = [row for row in rows if row.reason][_MOST_REASONS:]
    for row in rows:
        counts["other reasons" if row in rare else reason_of(draft, row)] += row.n
    return counts


def _figure(draft: Draft, part: Flow, tests: Mapping[str, Sequence[BranchRow]]) -> pd.DataFrame:
    units = capital(units_of(draft, part))
    left_out = [row for row in part.left_out if not (tests and row.step in IN_BRANCHES)]
    excluded = sum(row.n for row in left_out)
    boxes = []
    if left_out:
        from_file = {reason_of(draft, row) for row in left_out if row.reason}
        reasons = {
            reason if reason in from_file else capital(reason): n
            for reason, n in reasons_of(draft, left_out).items()
        }
        boxes.append(Box(0, _text(f"{units} assessed", part.assessed)))
        boxes.append(Box(1, _text("Excluded", excluded, reasons), 0, is_aside=True))
    level, above = len(boxes), 0 if boxes else -1
    endings, analyzed = _endings(draft, part), f"{units} analyzed"
    if tests:
        eligible = _text(f"Eligible {draft.nouns.units}", part.assessed - excluded)
        boxes.append(Box(level, eligible, above))
    elif len(endings) > _MOST_BRANCHES:
        boxes.append(Box(level, _text(analyzed, part.analyzed, endings), above))
    else:
        boxes.append(Box(level, _text(analyzed, part.analyzed), above))
        for branch, (name, n) in enumerate(endings.items()):
            boxes.append(Box(level + 1, _text(name, n), level, False, branch, len(endings)))
    for name in sorted(tests, key=draft.direction.printed_order):
        boxes += _branches(draft, tests[name], level, boxes[-1].level + 1)
    return pd.DataFrame(boxes).assign(panel="")


def _endings(draft: Draft, part: Flow) -> dict[str, int]:
    """The analyzed cases by their class, or by how their follow-up ended."""
    if len(part.endings) > _MOST_ENDINGS:
        return {}
    if draft.options.time:
        names = {"event": f"Had {draft.options.disease or 'the event'}"}
        names["competing event"] = "Had a competing event"
        return {names.get(name, "Censored"): n for name, n in part.endings.items() if n}
    if part.endings.keys() >= {"negative", "positive"}:
        return {draft.nouns.of_class(name): n for name, n in part.endings.items()}
    return {draft.label(name): n for name, n in part.endings.items()}


def _branches(draft: Draft, rows: Sequence[BranchRow], parent: int, level: int) -> Iterator[Box]:
    """One test: who had it, their results, and for each result the reference standard."""
    by_result: dict[str, dict[str, int]] = {}
    for row in rows:
        by_result.setdefault(row.result, {})[row.reference] = row.n
    not_done = sum(by_result.pop("not done").values())
    if not sum(by_result["indeterminate"].values()):
        del by_result["indeterminate"]
    name, threshold = rows[0].key.condition, rows[0].threshold
    title = draft.label(name)
    if threshold is not None and name not in draft.included.cases.yes_no:
        title += f", at a cut-off of {draft.threshold(name, threshold)}"
    yield Box(level, _text(title, sum(row.n for row in rows)), parent)
    if not_done:
        yield Box(level + 1, _text("Not done", not_done), level, is_aside=True)

    for branch, (result, counts) in enumerate(by_result.items()):
        box = partial(Box, branch=branch, branches=len(by_result))
        title = "With a result" if result == "scored" else f"{capital(result)} result"
        yield box(level + 2, _text(title, sum(counts.values())), level)
        if counts["unverified"]:
            unverified = _text("No reference standard", counts["unverified"])
            yield box(level + 3, unverified, level + 2, is_aside=True)
        truths = {draft.nouns.of_class(side): counts[side] for side in ("positive", "negative")}
        if counts["other label"]:
            truths["Other result"] = counts["other label"]
        yield box(level + 4, _text("Reference standard", sum(truths.values()), truths), level + 2)


def _text(title: str, total: int, parts: Mapping[str, int] | None = None) -> str:
    lines = [f"{title} (n\u00a0=\u00a0{total:,})"]
    lines += [f"{name}:\u00a0{n:,}" for name, n in (parts or {}).items()]
    return "\n".join(line.replace("\n", " ") for line in lines)
