"""Sample size and power."""

from typing import Any

from rocstrata.analysis.draft import Draft
from rocstrata.analysis.size.assumed import add_assumed_plan
from rocstrata.analysis.size.pilot import add_pilot_plan
from rocstrata.io.cases import load_cases
from rocstrata.io.files import Source, open_sheets
from rocstrata.options import SizeOptions
from rocstrata.report.report import Report


def sample_size(pilot: Source | None = None, **options: Any) -> Report:
    """Find the cases that a study needs or, given ``cases``, its power.

    Assumed values are planned by `plan_width`, `plan_proportions`, `plan_auc` and
    `plan_auc_difference`. With a pilot, its variances shrink as pilot cases / cases; for readers,
    the power is that of a noncentral F [1]_.

    Parameters
    ----------
    pilot : DataFrame or path, optional
        A table with one score, two scores, or several readers.
    **options
        Those of ``rocstrata size``, such as ``auc=[0.85, 0.8]`` and ``correlation=0.6``.

    Returns
    -------
    Report
        Its table ``size`` has a row per plan.

    References
    ----------
    .. [1] Hillis, Obuchowski and Berbaum (2011), Academic Radiology 18, 129-142.

    Examples
    --------
    >>> sample_size(proportions=[0.9, 0.8]).tables["size"]["cases"].tolist()
    [398]
    """
    given = SizeOptions.parse(options)
    draft = Draft(given, "Sample size")
    if pilot is None:
        add_assumed_plan(draft, given)
        return draft.finish()
    sheets = open_sheets(pilot, given)
    add_pilot_plan(draft, load_cases(sheets, given), given)
    return draft.finish(sheets)
