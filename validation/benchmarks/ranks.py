"""What a leaderboard adds to the comparison of all pairs."""

import numpy as np
from sklearn.metrics import roc_auc_score

from rocstrata.analysis.cases.design import CaseDesign
from rocstrata.analysis.cases.ranks import rankings
from rocstrata.io.schema.opening import open_sheets
from rocstrata.io.shapes.cases import load_cases
from rocstrata.options import Options
from validation.benchmarks.measuring import race
from validation.calibration.ranks import independent, skills_of


def leaderboard():
    table = independent(np.random.default_rng(0), skills_of(50, 1.8, 0.8), 1000)
    options = Options(command="compare", measure=("auroc",))
    (design,) = CaseDesign.set_up(load_cases(open_sheets(table, options), options), options, None)
    (estimates,) = design.estimate(*design.measures[0])
    truth, scores = table["truth"].to_numpy(), table.filter(like="m").to_numpy().T
    times = race(
        lambda: list(rankings(estimates, "plain")),
        lambda: [roc_auc_score(truth, s) for s in scores],
    )
    yield "Ranks of 50 models on 2,000 cases, beyond their pairs", "50 `roc_auc_score`", times, 1
