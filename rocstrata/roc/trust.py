"""The situations in which simulation found intervals and tests off their nominal level."""

from rocstrata.roc.area import AreaEstimate
from rocstrata.roc.indices import goodness_of_fit, has_curve
from rocstrata.roc.parametric import CurveFit

FEWEST_CASES = 20
POOR_FIT = 0.01
# Below this, the test of equal curves rejects too seldom.
FEWEST_FOR_CURVE_TEST = 50


def is_sparse(estimate: AreaEstimate) -> bool:
    """Whether the smaller class has few cases or clusters."""
    return min(estimate._independent_units) < FEWEST_CASES


def strays(estimate: AreaEstimate) -> bool:
    """Whether a fitted area lies more than its standard error from the empirical one."""
    return has_curve(estimate) and abs(estimate.auc - estimate._empirical_auc) > estimate.se


def fits_poorly(estimate: AreaEstimate) -> bool:
    if not (isinstance(estimate, CurveFit) and has_curve(estimate)):
        return False
    return goodness_of_fit(estimate).pvalue < POOR_FIT
