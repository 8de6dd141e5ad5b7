"""Whether several columns of --value are several models, or several measures of each model."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rocstrata.io import names
from rocstrata.io.columns.roles import Roles
from rocstrata.io.labels import find_label
from rocstrata.measures.means import MEAN
from rocstrata.notes import Note
from rocstrata.phrases import listing

_HIGHER_IS_BETTER = (
    "dice|dsc|iou|miou|jaccard|nsd|psnr|ssim|accuracy|acc|precision|recall|sensitivity|specificity"
    "|f_1|auc|auroc|auprc|bleu|rouge|meteor"
)
_LOWER_IS_BETTER = (
    "hd_95|95_hd|hd|hausdorff_95|hausdorff|assd|asd|masd|msd|mae|mse|rmse|mape|error|err|loss|nll"
    "|brier|ece|wer|cer|perplexity|ppl|fid|lpips|latency|runtime|mase|smape|crps|errors|regret|flops"
    "|logloss|mlogloss|cross_entropy|fpr|fnr|eer|aurc|augrc|95hd|rmsle|mce"
    "|(?:fit|train|training|score|inference|run|wall)_time"
)
_OVERLAPS = ("dice", "dsc", "iou", "miou", "jaccard", "nsd")
_MEASURE = re.compile(rf"(?:^|_)({_HIGHER_IS_BETTER}|{_LOWER_IS_BETTER})(?:_|$)")


def find_quantities(tables: Sequence[Roles]) -> None:
    """Give each value its model and its measure, and say of each measure which way is better."""
    options = tables[0].options
    if not options.value or options.confidence or options.loss:
        return
    holders = [roles for roles in tables if roles.scores]
    columns = list(dict.fromkeys(score.name for roles in holders for score in roles.scores))
    has_models = len(holders) > 1 or any("condition" in roles.chosen for roles in holders)
    are_side_by_side = any(len(roles.scores) > 1 for roles in holders)
    places = as_models = {column: (column, MEAN.name) for column in columns}
    if has_models and are_side_by_side:
        places = {column: ("model", column) for column in columns}
    elif len({_measure_in(column) for column in columns}) > 1:
        places = _models_and_measures(columns)
    if options.datasets_are_cases and not has_models and places[columns[0]][0] == "model":
        places = as_models  # one of which may be named like a measure, as MAE is
    measures = {column: measure for column, (_, measure) in places.items()}
    directions = _directions(tables[0], measures)
    for roles in tables:
        roles.quantities = directions
        roles.scores = [
            replace(score, name=places[score.name][0], quantity=measures[score.name])
            for score in roles.scores
        ]
        _warn_of_lone_blanks(roles)


def _warn_of_lone_blanks(roles: Roles) -> None:
    """A blank HD95 beside a Dice of 0 is a missed organ, and leaving it out flatters the model."""
    is_lone = np.zeros(len(roles.sheet.frame), dtype=bool)
    for model in dict.fromkeys(score.name for score in roles.scores):
        of_model = [score for score in roles.scores if score.name == model]
        overlaps = [s.values == 0 for s in of_model if _measure_in(s.quantity or "") in _OVERLAPS]
        is_lone |= np.any(overlaps, axis=0) & np.any([np.isnan(s.values) for s in of_model], axis=0)
    if is_lone.any():
        roles.warn(
            f"The overlap is 0 and another measure is blank in {roles.sheet.places(is_lone)}. If "
            "the model failed there, the blank flatters its mean. Write the worst value in its "
            "place."
        )


def _measure_in(column: str) -> str:
    """The known measure in a name such as `unet_dice`, if there is one."""
    match = _MEASURE.search("_".join(names.words(column)))
    return match[1] if match else ""


def _models_and_measures(columns: list[str]) -> dict[str, tuple[str, str]]:
    """`unet_dice` names both, if every model has every measure. Otherwise there is one model."""
    places = {}
    for column in columns:
        measure = _measure_in(column)
        rest = f"_{'_'.join(names.words(column))}_".replace(f"_{measure}_", "_", 1).strip("_")
        places[column] = (names.as_spelled(rest, column), names.key(measure))
    models, measures = (set(side) for side in zip(*places.values(), strict=True))
    is_whole = len(set(places.values())) == len(columns) == len(models) * len(measures)
    if is_whole and len(models) > 1 and "" not in models | measures:
        return places
    return {column: ("model", column) for column in columns}


def _directions(roles: Roles, measures: dict[str, str]) -> dict[str, bool]:
    """For each measure, whether higher is better. `measures` has each column's."""
    options, distinct = roles.options, list(dict.fromkeys(measures.values()))
    known = (
        {measure: measure for measure in distinct} if len(distinct) > 1 else {"all": distinct[0]}
    )
    known |= measures
    lower = {
        list(known.values())[find_label(name, list(known), "the values (--lower-for)")]
        for name in options.lower_for
    }
    # With one measure, `less` has said which way the test looks.
    if len(distinct) > 1 or options.alternative != "less":
        stated = _measure_in(options.labels.new.get("value", "")) if len(distinct) == 1 else ""
        for measure in distinct:
            named = (stated or _measure_in(c) for c, of in measures.items() if of == measure)
            if all(re.fullmatch(_LOWER_IS_BETTER, name) for name in named):
                lower.add(measure)
    if lower:
        columns = [column for column, measure in measures.items() if measure in lower]
        roles.remarks.append(Note.account(f"Lower is better for {listing(columns)}."))
    return {measure: measure not in lower for measure in distinct}
