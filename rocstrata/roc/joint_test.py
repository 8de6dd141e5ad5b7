"""The binormal area's own test: ROCKIT's joint fit, wherever it applies."""

from dataclasses import replace

import numpy as np

from rocstrata.choices import Scale
from rocstrata.inference.comparison import Comparison, Pair
from rocstrata.inference.difference import difference_se
from rocstrata.inference.estimate import Status
from rocstrata.roc.binormal import BinormalFit
from rocstrata.roc.bivariate import BivariateFit, fit_joint

# Partial pairing leans on each class's latent correlation. Estimated from 10 pairs, it raised the
# test's size to over 7%.
FEWEST_PAIRS = 15


def joint_test(pair: Pair, result: Comparison, scale: Scale) -> Comparison:
    regular = result.status == Status.OK and isinstance(pair.x, BinormalFit)
    possible = regular and result.method == "influence" and pair.x.sample.is_counted
    if pair.pairing == "separate" or not possible:
        return result
    joint = _try_joint(pair, result.design)
    if joint.status != Status.OK:
        return replace(result, reason=f"no joint fit: {joint.reason}", fell_back=True)
    return replace(
        result,
        method="bivariate",
        value_x=joint.auc_x,
        value_y=joint.auc_y,
        se=difference_se(joint.se_x, joint.se_y, joint.correlation),
        contrast=joint.contrast(scale),
        detail=joint,
    )


def _try_joint(pair: Pair, design: str) -> BivariateFit:
    if pair.is_alike:
        return BivariateFit(Status.DEGENERATE, "both scores rank the cases alike")
    if design != "paired" and np.min(pair.y.sample.within(pair.x.members).sizes) < FEWEST_PAIRS:
        return BivariateFit(Status.TOO_FEW, f"a class has fewer than {FEWEST_PAIRS} paired cases")
    return fit_joint(pair.x.sample, pair.y.sample)
