"""Confidence intervals for one proportion."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv, ndtri, stdtrit

from rocstrata.arguments import checks_arguments
from rocstrata.arrays import Bools, Floats, Ints, as_floats, check_aligned
from rocstrata.choices import IntervalMethod
from rocstrata.errors import InputError, check_fraction
from rocstrata.inference.pivots import Interval
from rocstrata.inference.sample import bessel, kish


@checks_arguments
def binomial_interval(
    k: ArrayLike, n: ArrayLike, *, method: IntervalMethod = "wilson", confidence_level: float = 0.95
) -> Interval:
    """Compute a confidence interval for k successes in n trials.

    Wilson's limits are (k + z²/2 ± z √(k(n − k)/n + z²/4)) / (n + z²). With every method, the
    lower limit is exactly 0 at k = 0, and the upper limit exactly 1 at k = n [1]_.

    Parameters
    ----------
    k, n : int or array_like of int
    method : {"wilson", "wilson_cc", "clopper_pearson", "jeffreys", "agresti_coull"}
    confidence_level : float

    Returns
    -------
    Interval
        The named tuple ``(low, high)``.

    References
    ----------
    .. [1] Brown, Cai and DasGupta (2001), Statistical Science 16, 101-133.

    Examples
    --------
    >>> low, high = binomial_interval(18, 20)
    >>> print(f"{low:.3f} {high:.3f}")
    0.699 0.972
    """
    check_fraction("The confidence level", confidence_level)
    low, high = limits(*checked_counts(k, n), method, (1 - confidence_level) / 2)
    return Interval(low, high) if low.ndim else Interval(float(low), float(high))


def checked_counts(k: ArrayLike, n: ArrayLike) -> tuple[Floats, Floats]:
    if hasattr(k, "iloc") and hasattr(n, "iloc"):
        check_aligned(k=k, n=n)
    successes, trials = as_floats(k, "k"), as_floats(n, "n")
    try:
        successes, trials = np.broadcast_arrays(successes, trials)
    except ValueError:
        raise InputError(f"k has shape {successes.shape}, but n has {trials.shape}.") from None
    whole = np.isfinite(successes + trials) & (successes == successes.round())
    for valid, cause in (
        (whole & (trials == trials.round()), "k and n must be whole numbers"),
        (trials > 0, "n must be at least 1"),
        ((successes >= 0) & (successes <= trials), "k must lie between 0 and n"),
    ):
        if not valid.all():
            raise InputError(
                f"{successes[~valid][0]:g} of {trials[~valid][0]:g} is impossible: {cause}."
            )
    return successes, trials


def limits(k: Floats, n: Floats, method: IntervalMethod, tail: float) -> tuple[Floats, Floats]:
    """Both limits, from the lower one by symmetry. Counts may be fractional effective counts."""
    return _lower(k, n, method, tail), 1 - _lower(n - k, n, method, tail)


def _lower(k: Floats, n: Floats, method: IntervalMethod, tail: float) -> Floats:
    z = -ndtri(tail)
    if method == "clopper_pearson":
        low = betaincinv(np.where(k > 0, k, 1), n - k + 1, tail)
    elif method == "jeffreys":
        low = betaincinv(k + 0.5, n - k + 0.5, tail)
    elif method == "agresti_coull":
        center = (k + z * z / 2) / (n + z * z)
        low = center - z * np.sqrt(center * (1 - center) / (n + z * z))
    else:
        x = np.maximum(k - 0.5, 0) if method == "wilson_cc" else k
        low = (x + z * z / 2 - z * np.sqrt(x * (n - x) / n + z * z / 4)) / (n + z * z)
    return np.where(k > 0, np.maximum(low, 0), 0.0)


def wilson_interval(share: float, size: float, confidence_level: float) -> Interval:
    n = np.asarray(size, dtype=float)
    return Interval(*map(float, limits(share * n, n, "wilson", (1 - confidence_level) / 2)))


def effective_size(
    success: Bools | Floats,
    cluster: Ints | None,
    weight: Floats | None = None,
    count: Floats | None = None,
) -> float:
    """How many independent trials clustered or weighted ones are worth (Korn and Graubard 1998).

    Without a success, or a failure, the correlation is unknown and taken as complete.
    """
    n = len(success) if count is None else float(count.sum())
    n_units = n if cluster is None else int(np.count_nonzero(np.bincount(cluster)))
    if n_units == n and weight is None:
        return n
    copies = np.ones(len(success)) if count is None else count
    mass = np.ones(len(success)) if weight is None else weight
    proportion = np.average(success, weights=mass * copies)
    residuals = mass * (success - proportion)
    if cluster is None:
        kish_size, df = kish(mass, copies), n - 1
        sum_of_squares = copies @ residuals**2
    else:
        kish_size = kish(np.bincount(cluster, mass * copies))
        df = max(kish_size - 1, 1)  # a few large clusters decide the variance
        sum_of_squares = np.square(np.bincount(cluster, residuals * copies)).sum()
    if n_units < 2 or success.min() == success.max():
        return kish_size

    variance = bessel(n_units) * sum_of_squares / (mass @ copies) ** 2
    design_effect = float(variance / (proportion * (1 - proportion) / n))
    # Clusters are never worth more than their cases; a design that oversamples the errors can be.
    if weight is None or not design_effect > 1e-12:
        design_effect = max(design_effect, 1)
    return float(n / design_effect * (ndtri(0.975) / stdtrit(df, 0.975)) ** 2)
