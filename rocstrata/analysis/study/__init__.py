"""Each paper's whole experiment, from features and truths alone."""

from typing import Any

from rocstrata.analysis.draft import Draft
from rocstrata.analysis.study.crisp import add_crisp_study
from rocstrata.analysis.study.fractional import add_soft_study
from rocstrata.io.files import Source, open_sheet
from rocstrata.io.memberships import soft_reference
from rocstrata.io.roles import Roles
from rocstrata.limits import check_limit
from rocstrata.options import NOT_IN_A_STUDY, StudyOptions
from rocstrata.report.report import Report


def study(table_or_path: Source, **options: Any) -> Report:
    """Train models on a table of features, and report on their cross-validated predictions.

    With two classes this is the experiment of Habas et al. [1]_: a two-fold split by distance from
    the origin, each prediction's reliability, and `compare`'s report. With soft references it is
    that of Beleites et al. [2]_: logistic regression under repeated patient-wise cross-validation,
    and the soft summary.

    Parameters
    ----------
    table_or_path : DataFrame or path
    **options
        Those of ``rocstrata study``. ``classifier`` also takes scikit-learn estimators: one, a
        list, or a dict by name.

    Returns
    -------
    Report
        Its `cases` holds the predictions, as a table that `compare` reads.

    References
    ----------
    .. [1] Habas, Zurada, Elmaghraby and Tourassi (2007), Medical Physics 34, doi:10.1118/1.2432409.
    .. [2] Beleites, Geiger, Schackert, Salzer and Sergo (2010), Calculating sensitivity and
       specificity of soft classification models, Afrodata, Rabat.

    Examples
    --------
    >>> from rocstrata import load_example
    >>> study(load_example("features"), classifier="grnn").cases.columns.tolist()
    ['case', 'truth', 'fold', 'o', 'r', 'n_neighbors', 'r_from']
    """
    given = StudyOptions.parse(options)
    given.refuse(NOT_IN_A_STUDY, "a study")
    sheet = open_sheet(table_or_path, given)
    roles, draft = Roles(sheet, given), Draft(given)
    if found := soft_reference(roles):
        return draft.finish([sheet], add_soft_study(draft, roles, *found, given))
    check_limit(
        "cases in a study",
        len(sheet.frame),
        "Train the model yourself, then run rocstrata reliability.",
    )
    return draft.finish([sheet], add_crisp_study(draft, roles, given))
