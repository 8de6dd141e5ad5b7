"""What a study trains on: scaled features, truths and patients."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rocstrata.arrays import Floats, Ints, owners_of
from rocstrata.errors import InputError
from rocstrata.io.columns.roles import Roles
from rocstrata.io.shapes.features import load_features
from rocstrata.io.shapes.joining import rows_as_cases
from rocstrata.limits import check_limit
from rocstrata.notes import Note
from rocstrata.reliability.local import Scaling


@dataclass(frozen=True, eq=False)
class TrainingSet:
    features: list[str]  # those that vary
    n_features: int  # with the constant ones, which a cosine keeps
    points: Floats
    truth: Floats  # a column per class
    cluster: Ints | None
    ids: pd.DataFrame
    notes: list[Note]

    @property
    def owners(self) -> Ints:
        return owners_of(self.cluster, len(self.points))


def load_training_set(roles: Roles, truth: Floats) -> TrainingSet:
    sheet, known = roles.sheet, ~np.isnan(truth @ np.ones(truth.shape[1]))
    if not known.any():
        raise InputError(f"No row of {sheet.name} has a whole reference.")
    _, cluster, notes = rows_as_cases(roles)
    features = load_features(roles, truth, known)
    check_limit("features in a study", len(features.columns), "Pick some with --feature.")
    ids = pd.DataFrame({"case": np.arange(len(known)) + 1})
    if "case" in roles.chosen and sheet.frame[roles.chosen["case"][0]].is_unique:
        ids["case"] = sheet.frame[roles.chosen["case"][0]].to_numpy()
    if cluster is not None:
        patients = roles.chosen.get("cluster") or roles.chosen["case"]
        ids["cluster"] = sheet.frame[patients[0]].to_numpy()
        cluster = np.unique(cluster[known], return_inverse=True)[1]
    points = features.values[known]
    return TrainingSet(
        [c for c, span in zip(features.columns, np.ptp(points, axis=0), strict=True) if span],
        len(features.columns),
        Scaling.of(points)(points),
        truth[known],
        cluster,
        ids[known].reset_index(drop=True),
        [
            *sheet.notes,
            *roles.notes(),
            *sheet.exclusions(~known, "no truth"),
            *features.notes,
            *notes,
        ],
    )
