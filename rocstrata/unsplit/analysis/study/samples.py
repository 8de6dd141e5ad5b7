"""What both experiments start from: scaled features, patients, and named models."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rocstrata.arrays import Floats, Ints, owners_of
from rocstrata.errors import InputError, check_choice, counted
from rocstrata.io.shapes.features import load_features
from rocstrata.io.shapes.joining import index_cases
from rocstrata.io.shapes.roles import Roles
from rocstrata.limits import check_limit
from rocstrata.reliability.scaling import Scaling
from rocstrata.unsplit.sections.draft import Draft


@dataclass(frozen=True, eq=False)
class Samples:
    features: list[str]
    points: Floats
    truth: Floats  # a column per class
    cluster: Ints | None
    ids: pd.DataFrame
    exclusions: list[str]

    @property
    def owners(self) -> Ints:
        return owners_of(self.cluster, len(self.points))


def load_samples(draft: Draft, roles: Roles, truth: Floats) -> Samples:
    sheet, known = roles.sheet, ~np.isnan(truth @ np.ones(truth.shape[1]))
    if not known.any():
        raise InputError(f"No row of {sheet.name} has a whole reference.")
    note = f"Left out {counted(int((~known).sum()), 'row')} with no truth ({sheet.places(~known)})."
    exclusions = [note] if not known.all() else []
    _, cluster, notes = index_cases([roles], pairing=None)
    features = load_features(roles, truth, known)
    check_limit("features in a study", len(features.columns), "Pick some with --feature.")
    draft.notes += [*sheet.notes, *roles.notes(), *exclusions, *features.notes, *notes]
    draft.methods.append(f"The {counted(len(features.columns), 'feature')} were scaled to [−1, 1].")
    ids = pd.DataFrame({"case": np.arange(len(known)) + 1})
    if "case" in roles.chosen and sheet.frame[roles.chosen["case"][0]].is_unique:
        ids["case"] = sheet.frame[roles.chosen["case"][0]].to_numpy()
    if cluster is not None:
        ids["cluster"] = sheet.frame[
            (roles.chosen.get("cluster") or roles.chosen["case"])[0]
        ].to_numpy()
        cluster = np.unique(cluster[known], return_inverse=True)[1]
    points = features.values[known]
    return Samples(
        [c for c, span in zip(features.columns, np.ptp(points, axis=0), strict=True) if span],
        Scaling.of(points)(points),
        truth[known],
        cluster,
        ids[known].reset_index(drop=True),
        exclusions,
    )


def named_models(given: tuple[Any, ...], built_in: tuple[str, ...]) -> dict[str, Any]:
    """Each model by its name: one of `built_in`, or an estimator."""
    models = {}
    for item in given or built_in:
        name, model = item if isinstance(item, tuple) else (None, item)
        if isinstance(model, str):
            model = model.casefold()
            check_choice("--classifier", model, built_in)
        elif not (hasattr(model, "fit") and hasattr(model, "get_params")):
            raise InputError(f"classifier takes names or scikit-learn estimators, not {model!r}.")
        last = model.steps[-1][1] if hasattr(model, "steps") else model
        name = str(name or (model if isinstance(model, str) else type(last).__name__))
        if name in models:
            raise InputError(
                f"Two classifiers are named '{name}'. Pass each once, or a dict by name."
            )
        models[name] = model
    return models
