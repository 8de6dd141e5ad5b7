"""A study's Results, without any text."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from rocstrata import load_example, study
from rocstrata.analysis.study import binary
from rocstrata.io.columns.roles import Roles
from rocstrata.io.formats.files import open_sheet
from rocstrata.io.schema.truth import find_truth
from rocstrata.io.shapes.training import load_training_set
from rocstrata.options import Options
from rocstrata.results.study import Experiment, Folds

RADIUS, SIGMA, EDGE = 0.55, 0.2, 0.9
ASKED = {"classifier": "grnn", "sigma": SIGMA, "radius": RADIUS, "bins": EDGE, "model": "empirical"}


def run(**more):
    options = Options.of(study, ASKED | more)
    roles = Roles(open_sheet(load_example("features"), options), options)
    truth = (
        roles.sheet.frame[roles.needed("truth", find_truth(roles))].eq("malignant").to_numpy(float)
    )
    known = load_training_set(roles, truth[:, None])
    return known, binary.study(known, options)


@pytest.mark.parametrize("dependent", [False, True])
def test_neighbors_are_counted_in_the_fold_that_was_asked_for(dependent):
    known, results = run(training_dependent=dependent)
    cases, fold = results.cases, results.cases["fold"].to_numpy()
    near = np.linalg.norm(known.points[:, None] - known.points, axis=2) <= RADIUS
    np.fill_diagonal(near, False)
    counts = (near & ((fold[:, None] != fold) == dependent)).sum(axis=1)
    assert cases["n_neighbors"].tolist() == counts.tolist()
    strata = [cases["r"] >= EDGE, cases["r"] < EDGE, counts == 0, counts >= 0]
    table = results.tables["neighbors"]
    assert table["n"].tolist() == [rows.sum() for rows in strata]
    assert table["mean_neighbors"].tolist() == pytest.approx([counts[s].mean() for s in strata])
    assert results.of_kind(Experiment)[0].radii == [RADIUS]


def test_each_scheme_is_the_study_that_asks_for_it():
    independent, dependent = (run(training_dependent=asked)[1] for asked in (False, True))
    own = [*independent.tables["estimates"]["estimate"], *dependent.tables["estimates"]["estimate"]]
    assert own[0] != own[4]
    for results in (independent, dependent):
        assert results.tables["scheme_estimates"]["estimate"].tolist() == pytest.approx(own)


def test_the_folds_are_compared_in_area_whatever_the_measure():
    known, results = run(measure="brier")
    (folds,) = results.of_kind(Folds)
    assert folds.quantity == "AUC"
    for label, own in results.cases.groupby("fold"):
        area = roc_auc_score(own["truth"], own["o"])
        assert getattr(folds.tests[0], f"auc_{label.lower()}") == pytest.approx(area)
        features = results.tables["fold_features"].query("fold == @label")
        assert features["median"].tolist() == pytest.approx(np.median(known.points[own.index], 0))
