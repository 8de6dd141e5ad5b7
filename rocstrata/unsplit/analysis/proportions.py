"""The interval for k of n, and the comparison with another proportion."""

import math
from collections.abc import Sequence

from rocstrata.errors import InputError
from rocstrata.options import Options
from rocstrata.proportions.differences import compare_paired_proportions, compare_proportions
from rocstrata.proportions.intervals import binomial_interval
from rocstrata.report.report import Report
from rocstrata.unsplit.sections.draft import Draft

_INTERVALS = {
    "wilson": "Wilson",
    "wilson_cc": "continuity-corrected Wilson",
    "clopper_pearson": "Clopper-Pearson",
    "jeffreys": "Jeffreys",
    "agresti_coull": "Agresti-Coull",
}
_SOURCES = {
    "wilson": "Wilson 1927; ",
    "clopper_pearson": "Clopper and Pearson 1934; ",
    "agresti_coull": "Agresti and Coull 1998; ",
}


def run(k: int, n: int, versus: Sequence[int] | None, given: Options) -> Report:
    draft, level = Draft(given), given.confidence_level
    if versus is None and given.both is not None:
        raise InputError("--both pairs two proportions. Pass the other as --versus K N.")
    if versus is not None and len(versus) != 2:
        raise InputError("--versus takes two counts, k and n.")
    draft.note_idle(["inference"], "these methods are published, and hold at any size")
    body, name = [], _INTERVALS[given.method]
    for successes, trials in [(k, n), *([versus] if versus else [])]:
        low, high = binomial_interval(
            successes, trials, method=given.method, confidence_level=level
        )
        row = {"k": successes, "n": trials, "method": given.method, "estimate": successes / trials}
        draft.add("proportions", [row | {"ci_low": low, "ci_high": high}])
        body.append(
            [
                draft.cells.fraction(successes, trials),
                draft.cells.interval(successes / trials, low, high),
            ]
        )
    draft.findings.append(
        f"{k:,} of {n:,} is {body[0][1].text}, with its {draft.style.level} {name} confidence "
        "interval."
    )
    footnote = f"CI = {name} confidence interval."
    draft.show(
        "proportions", "Proportions", ["Count", f"Proportion ({draft.ci})"], body, [footnote]
    )
    draft.methods.append(
        f"Proportions have {draft.style.level} {name} intervals "
        f"({_SOURCES.get(given.method, '')}Brown et al. 2001)."
    )
    if versus is not None:
        _add_difference(draft, (k, n), versus, given)
    return draft.finish()


def _add_difference(
    draft: Draft, first: Sequence[int], second: Sequence[int], options: Options
) -> None:
    (k_x, n_x), (k_y, n_y), both = first, second, options.both
    if both is None:
        result = compare_proportions(k_x, n_x, k_y, n_y, correction=options.method == "wilson_cc")
        test = "Newcombe's score interval and test for independent groups (Newcombe 1998b)"
        draft.notes.append("The groups are taken as independent. For the same cases, pass --both.")
    elif n_x != n_y:
        raise InputError(f"With --both the cases are the same, so n cannot be {n_x} and {n_y}.")
    elif not max(k_x + k_y - n_x, 0) <= both <= min(k_x, k_y):
        raise InputError(
            f"With these counts, --both must be from {max(k_x + k_y - n_x, 0)} to {min(k_x, k_y)}."
        )
    else:
        result = compare_paired_proportions(both, k_x - both, k_y - both, n_x - k_x - k_y + both)
        test = "Tango's interval (Tango 1998) and its score test, which is McNemar's"
    low, high = result.confidence_interval(options.confidence_level)
    row = {name: getattr(result, name) for name in ("method", "difference", "pvalue_exact")}
    row |= {"pvalue": result.pvalue_score, "ci_low": low, "ci_high": high}
    row |= {"estimate_x": k_x / n_x, "estimate_y": k_y / n_y}
    row["pvalue_midp"] = math.nan if both is None else result.pvalue
    draft.add("proportion_comparisons", [row])
    cells = draft.cells
    difference = cells.interval(result.difference, low, high)
    shares = [cells.number(row[key]) for key in ("estimate_x", "estimate_y")]
    draft.show(
        "proportion_comparisons",
        "The first proportion minus the second",
        ["First", "Second", f"Difference ({draft.ci})", "p"],
        [[*shares, difference, cells.pvalue(row["pvalue"])]],
        [f"By {test}."],
    )
    draft.findings.append(
        f"The difference is {difference.text}; {draft.style.p_equals(row['pvalue'])}."
    )
    if options.method not in ("wilson", "wilson_cc" if both is None else "wilson"):
        draft.notes.append("--method applies to each proportion, and not to their difference.")
    draft.methods.append(f"They were compared by {test}.")
