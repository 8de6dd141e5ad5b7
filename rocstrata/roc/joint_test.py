"""The dedicated tests of fitted areas: ROCKIT's joint fit, and one for separate groups."""

from dataclasses import replace

import numpy as np

from rocstrata.choices import Basis
from rocstrata.inference.comparison import Pair, PairComparison
from rocstrata.inference.difference import Difference, difference_se
from rocstrata.inference.estimate import Status
from rocstrata.inference.method import Method
from rocstrata.inference.records import changed
from rocstrata.roc.area import FittedArea, is_binormal_fit
from rocstrata.roc.bivariate import BivariateFit, area_difference, fit_joint

# Partial pairing needs each class's latent correlation, which fewer pairs estimate poorly.
FEWEST_PAIRS = 15


def joint_test(pair: Pair, result: PairComparison, basis: Basis) -> PairComparison:
    """Replace the general test of two areas, where fitted curves have a better one."""
    if result.method == "independent" and basis == "small-sample":
        return _on_plain_probit(pair, result)
    if not (is_binormal_fit(pair.x) and is_binormal_fit(pair.y) and result.method == "influence"):
        return result
    if result.record:
        result = changed(result, record=replace(result.record, key="separate_fits"))
    # With every case paired, separate fits have the same size and power, and the printed areas.
    is_wanted = pair.pairing == "joint" or (not pair.pairing and result.design != "paired")
    if not (is_wanted and pair.x.sample.is_counted):
        return result
    joint = _try_joint(pair, result.design)
    contrast = area_difference(joint, basis)
    if contrast is None:
        return changed(result, reason=f"no joint fit: {joint.reason}", fell_back=True)
    return changed(
        result,
        method="bivariate",
        is_joint=True,
        value_x=joint.auc_x,
        value_y=joint.auc_y,
        se=difference_se(joint.se_x, joint.se_y, joint.correlation),
        contrast=contrast,
        record=Method.of_parts("bivariate", [contrast.x.method, contrast.y.method]),
        detail=joint,
    )


def _on_plain_probit(pair: Pair, result: PairComparison) -> PairComparison:
    """Between separate groups, regular fits hold the level with no allowance for small classes."""
    if not (isinstance(pair.x, FittedArea) and isinstance(pair.y, FittedArea)):
        return result
    if not (pair.x.sample.is_plain and pair.y.sample.is_plain):
        return result
    x, y = pair.x.probit_pivot, pair.y.probit_pivot
    record = Method.of_parts(result.method, [x.method, y.method])
    return changed(result, contrast=Difference(x, y, 0.0), record=record)


def _try_joint(pair: Pair, design: str) -> BivariateFit:
    if pair.ranks_alike:
        return BivariateFit(Status.DEGENERATE, "both scores rank the cases alike")
    if design != "paired" and np.min(pair.y.sample.within(pair.x.members).sizes) < FEWEST_PAIRS:
        return BivariateFit(Status.TOO_FEW, f"a class has fewer than {FEWEST_PAIRS} paired cases")
    return pair.x.sample.once(fit_joint, pair.y.sample)
