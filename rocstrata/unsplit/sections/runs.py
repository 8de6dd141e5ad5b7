"""The spread between runs, and the mean over folds beside the pooled estimate."""

import math

import numpy as np

from rocstrata.errors import Caution, listing
from rocstrata.inference.families import between_conditions
from rocstrata.inference.grid import Grid
from rocstrata.inference.keys import ALL
from rocstrata.report.table import Cell, capital
from rocstrata.unsplit.sections.comparisons import compare_family, describe_tests
from rocstrata.unsplit.sections.draft import Draft
from rocstrata.unsplit.sections.pair_tables import PairTables
from rocstrata.unsplit.sections.view import View

_AS_GIVEN = (
    "A comparison over folds, repeats or seeds does not show how the models would compare if they "
    "were trained on other cases, since all its training sets come from one pool."
)
_REFITTED = Caution(
    "These models were refitted on parts of one data set, so their training sets overlap. Tests "
    "between such models reject 8 to 15% of true hypotheses at a stated 5%, and no correction is "
    "known to mend that. Confirm a difference on a separate test set."
)
_LEAST_GAP = 0.01


def add_runs(draft: Draft, view: View, grid: Grid) -> None:
    if not view.cases.iterations:
        return
    imputed = "imputation" in view.cases.columns
    name = "imputation" if imputed else "iteration"
    own = {
        key: e.value for key, e in grid.items() if key.iteration is not None and key.group == ALL
    }
    draft.add(
        f"{name}s",
        (
            {
                "condition": k.condition,
                "measure": k.measure,
                "task": k.task,
                name: k.iteration,
                "estimate": v,
            }
            for k, v in own.items()
        ),
    )
    cells, body = draft.cells, []
    for group in view.conditions:
        values = np.array(
            [
                v
                for k, v in own.items()
                if k.changed(iteration=None) == group.key and math.isfinite(v)
            ]
        )
        if len(values) > 1:
            numbers = values.mean(), values.std(ddof=1), values.min(), values.max()
            body.append(
                [Cell(group.condition), cells.count(len(values)), *map(cells.number, numbers)]
            )
        elif len(view.cases.iterations) > 1:
            draft.notes.append(
                f"'{group.condition}' has a single {name}, so its result counts the cases alone."
            )
    header = ["Condition", f"{capital(name)}s", "Mean", "SD", "Lowest", "Highest"]
    draft.show(
        f"{name}s",
        f"{capital(view.quantity)} over the {name}s",
        header,
        body,
        ["SD = standard deviation."],
        main=view.measure.name == (draft.options.measure or ["auc"])[0],
    )
    if imputed:
        draft.methods.append("Estimates were pooled over the imputations by Rubin's rules.")
        return
    draft.methods.append(
        "Estimates are means over the iterations. Their intervals and tests count the variation "
        "between cases and that between iterations (adapted from Hillis 2014)."
    )
    # Runs that test different cases are random splits; seeds share their test set.
    is_split = any(g.estimate.n > 1.1 * g.estimate.leaves[0].n for g in view.conditions)
    _note_training(draft, view, refitted=is_split or "fold" in view.cases.columns)


def _note_training(draft: Draft, view: View, *, refitted: bool) -> None:
    draft.notes.append(_REFITTED if refitted and len(view.conditions) > 1 else _AS_GIVEN)


def add_fold_means(draft: Draft, pooled: View, means: View) -> None:
    cells, body, apart = draft.cells, [], []
    _note_training(draft, pooled, refitted=True)
    if any(
        group.untested or min(leaf.fewest for leaf in group.estimate.leaves) < 2
        for group in means.conditions
    ):
        draft.note_idle(["fold"], "a fold has too few cases of a class")
        return
    for whole, group in zip(pooled.conditions, means.conditions, strict=True):
        estimate, value = group.estimate, whole.estimate.value
        low, high = estimate.confidence_interval(
            draft.options.confidence_level, inference=draft.options.inference
        )
        row = {
            "measure": group.key.measure,
            "pooled": value,
            "estimate": estimate.value,
            "se": estimate.se,
        }
        draft.add("fold_means", [means.place(group) | row | {"ci_low": low, "ci_high": high}])
        body.append(
            [Cell(group.condition), cells.number(value), cells.interval(estimate.value, low, high)]
        )
        if abs(value - estimate.value) > max(2 * np.nan_to_num(estimate.se), _LEAST_GAP):
            apart.append(
                f"'{group.condition}' ({draft.style.number(value)} pooled, "
                f"{draft.style.number(estimate.value)} over folds)"
            )
    asked = "fold" in draft.options.given
    header = ["Condition", "Pooled", f"Mean over folds ({draft.ci})"]
    draft.show(
        "fold_means",
        f"{capital(pooled.quantity)}, pooled and by fold",
        header,
        body,
        main=asked or bool(apart),
    )
    for family in (
        between_conditions([[g.key for g in means.conditions]], draft.options.reference)
        if asked or apart
        else []
    ):
        item = compare_family(draft, means, family)
        draft.add("fold_comparisons", item.pairwise.rows)
        item.pairwise.title += ", as means over folds"
        PairTables.of(item.pairwise, "fold_comparisons").show_differences(
            "fold_comparisons", describe_tests(draft, item)
        )
    if apart:
        draft.notes.append(
            Caution(
                f"Pooled {pooled.quantity} disagrees with its mean over the folds (--fold) for "
                f"{listing(apart, most=4, quote=False)}. Scores that shift from fold to fold do "
                "that; trust the mean over folds."
            )
        )
