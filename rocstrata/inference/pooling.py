"""Generalized least squares for partial pairing, for measures that have no joint likelihood."""

from typing import NamedTuple

import numpy as np

from rocstrata.arrays import Floats
from rocstrata.inference.estimate import CoreEstimate, correlations

# Fewer cases than this in a part say too little of its value and its correlation.
FEWEST_IN_A_PART = 10


class JointEstimates(NamedTuple):
    values: Floats
    covariance: Floats


def least_squares(x: CoreEstimate, y: CoreEstimate) -> JointEstimates | None:
    """Estimate each model on the shared cases and on its other cases, and combine the parts.

    A part's variance is that of all the model's cases, scaled by their sizes. The observed one
    would favor the parts that happen to lie near the edge.
    """
    shared = x.members & y.members
    parts, errors, sides = [], [], []
    for side, whole in enumerate((x, y)):
        for rows in (shared, whole.members & ~shared):
            if not rows.any():
                continue
            part = whole.within(rows)
            if not (
                np.isfinite(part.value)
                and whole.se > 0
                and part.smaller_class_size >= FEWEST_IN_A_PART
            ):
                return None
            parts.append(part)
            errors.append(whole.se * np.sqrt(_per_case(part) / _per_case(whole)))
            sides.append(side)
    # Two scores that rank the shared cases alike would otherwise make the matrix singular.
    correlation = 0.9999 * correlations(parts) + 0.0001 * np.eye(len(parts))
    # With X the design and V the parts' covariance, the values are (X′V⁻¹X)⁻¹ X′V⁻¹ parts.
    design = np.eye(2)[sides]
    weighted = np.linalg.solve(correlation * np.outer(errors, errors), design).T
    covariance = np.linalg.inv(weighted @ design).astype(float)
    values = covariance @ weighted @ [part.value for part in parts]
    return JointEstimates(np.clip(values, x.rule.link.low, x.rule.link.high), covariance)


def _per_case(estimate: CoreEstimate) -> float:
    return sum(1 / n for n in estimate.independent_sizes)
