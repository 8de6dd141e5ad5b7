"""The front door: read the table's shape, and run the analysis that fits it."""

from collections.abc import Sequence
from typing import Any

from rocstrata.analysis.areas import add_area_analysis
from rocstrata.analysis.draft import Draft
from rocstrata.io.cases import load_cases
from rocstrata.io.files import Source, open_sheets
from rocstrata.io.memberships import is_soft
from rocstrata.options import CompareOptions, ReaderOptions, RocOptions, SoftOptions
from rocstrata.report.report import Report


def compare(table_or_path: Source | Sequence[Source], **options: Any) -> Report:
    """Compare ROC curves across reliability strata, groups, conditions or readers.

    The table's shape decides: a reliability column gives the strata of Habas et al. [1]_, several
    scores give conditions, several readers a reader study, and soft labels their summary.

    Parameters
    ----------
    table_or_path : DataFrame, path, or a list of them
        Several tables are joined on their case ids.
    **options
        Those of ``rocstrata compare``, with underscores: ``by="site"``, ``bins=[0.8, 0.9]``,
        ``where={"reader": 1}``, ``lower_is_positive=True``.

    Returns
    -------
    Report

    References
    ----------
    .. [1] Habas, Zurada, Elmaghraby and Tourassi (2007), Medical Physics 34, doi:10.1118/1.2432409.

    Examples
    --------
    >>> from rocstrata import load_example
    >>> report = compare(load_example(), bins=[0.85, 0.95])
    >>> report.tables["estimates"]["group"].tolist()
    ['0.95-1.00', '0.85-0.95', 'below 0.85', 'no neighbor', 'all']
    """
    given = CompareOptions.parse(options)
    sheets = open_sheets(table_or_path, given)
    if is_soft(sheets[0], given):
        from rocstrata.analysis.soft import soft_report

        return soft_report(sheets, given.narrowed(SoftOptions, "soft labels"))
    cases = load_cases(sheets, given)
    if len(cases.readers) > 1 or given.standalone is not None:
        from rocstrata.analysis.readers import reader_report

        return reader_report(cases, sheets, given.narrowed(ReaderOptions, "a reader study"))
    chosen = given.narrowed(RocOptions, "a table of crisp truths and one reader")
    draft = Draft(chosen, "ROC comparison")
    add_area_analysis(draft, cases, chosen)
    return draft.finish(sheets)
