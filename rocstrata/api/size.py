"""The command `size`: sample size and power."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rocstrata import choices
from rocstrata.api.keywords import Source, takes_options
from rocstrata.options import Options
from rocstrata.options.values import Figures, Label, Pairs, Texts

if TYPE_CHECKING:
    from rocstrata.report.report import Report


@takes_options
def sample_size(
    pilot: Source | None = None,
    *,
    truth: str | None = None,
    positive: Texts = None,
    negative: Texts = None,
    score: Texts = None,
    lower_is_positive: bool = Options.lower_is_positive,
    lower_for: Texts = None,
    order: Texts = None,
    indeterminate: choices.Indeterminate = Options.indeterminate,
    count: str | None = None,
    case: str | None = None,
    cluster: str | None = None,
    condition: str | None = None,
    reader: str | None = None,
    measure: Texts = None,
    model: choices.Model | None = None,
    threshold: Pairs = None,
    prevalence: float | None = None,
    reference: Label = None,
    alternative: choices.Alternative = Options.alternative,
    margin: Pairs = Options.margin,
    co_primary: bool = Options.co_primary,
    covariance: choices.Covariance = Options.covariance,
    decision: str | None = None,
    method: choices.Planning = "probit",
    sensitivity: float | None = None,
    specificity: float | None = None,
    width: float | None = None,
    oe_width: float | None = None,
    slope_width: float | None = None,
    linear_predictor: Figures = None,
    proportions: Figures = None,
    discordant: float | None = None,
    auc: Figures = None,
    null: float = Options.null,
    correlation: float | None = None,
    paired_share: float | None = None,
    difference: float | None = None,
    readers: int | None = None,
    power: float = Options.power,
    cases: int | None = None,
    confidence_level: float = Options.confidence_level,
    style: choices.Style = Options.style,
    unit: str | None = None,
    digits: int | None = None,
    sheet: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    missing: Texts = None,
    where: Pairs = None,
    exclude: Texts = None,
    ignore: Texts = None,
    join: choices.Join | None = None,
) -> Report:
    """Find the cases that a study needs or, given ``cases``, its power.

    Assumed values are planned by `plan_width`, `plan_proportions`, `plan_auc` and
    `plan_auc_difference`. With a pilot, its variances shrink as pilot cases / cases; for readers,
    the power is that of a noncentral F [1]_. With ``margin`` the test is one of non-inferiority,
    and with ``co_primary`` the power is the chance that every measure of a pilot passes. One
    ``auc`` with ``width``, ``oe_width`` or ``slope_width`` plans an external validation [2]_.

    Parameters
    ----------
    pilot : DataFrame or path, optional
        A table with one score, two scores, or several readers.

    Returns
    -------
    Report
        Its table ``size`` has a row per plan.

    References
    ----------
    .. [1] Hillis, Obuchowski and Berbaum (2011), Academic Radiology 18, 129-142.
    .. [2] Riley, Debray, Collins et al. (2021), Statistics in Medicine 40, 4230-4251.

    Examples
    --------
    >>> sample_size(proportions=[0.9, 0.8]).tables["size"]["cases"].tolist()
    [398]
    """
    from rocstrata.analysis.size.assumed import plan_assumed
    from rocstrata.analysis.size.pilot import plan_from_pilot
    from rocstrata.api.steps import read_from
    from rocstrata.io.schema.opening import open_sheets
    from rocstrata.io.shapes.cases import load_cases
    from rocstrata.sections.compose import compose

    options = Options.of(sample_size, locals())
    if pilot is None:
        return compose("Sample size", plan_assumed(options))
    sheets = open_sheets(pilot, options)
    pilot_cases = load_cases(sheets, options)
    results = plan_from_pilot(pilot_cases, options)
    return compose("Sample size", results, read_from(sheets, pilot_cases.notes))
