"""The command `ci`: proportions from their counts."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rocstrata import choices
from rocstrata.api.keywords import takes_options
from rocstrata.arguments import checked_number
from rocstrata.options import Options
from rocstrata.options.values import items_of

if TYPE_CHECKING:
    from rocstrata.report.report import Report


@takes_options
def proportion_summary(
    k: int,
    n: int,
    *,
    versus: Sequence[int] | None = None,
    method: choices.IntervalMethod = "wilson",
    both: int | None = None,
    inference: choices.Inference = Options.inference,
    confidence_level: float = Options.confidence_level,
    style: choices.Style = Options.style,
    digits: int | None = None,
) -> Report:
    """Report k of n with its interval, and optionally its difference from another proportion.

    See `binomial_interval`, `compare_proportions` and `compare_paired_proportions` for the
    formulas and references.

    Parameters
    ----------
    k, n : int
    versus : (int, int), optional
        The other proportion's k and n.

    Returns
    -------
    Report

    Examples
    --------
    >>> proportion_summary(18, 20).findings
    ['The proportion was 0.900 (18 of 20; 95% CI 0.699 to 0.972).']
    """
    from rocstrata.analysis.ci import summarize
    from rocstrata.sections.compose import compose

    options = Options.of(proportion_summary, locals())
    if versus is not None:
        versus = [checked_number("versus", "int", count) for count in items_of(versus)]
    return compose("", summarize(k, n, versus, options))
