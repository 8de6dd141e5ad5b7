"""Reader studies."""

from collections.abc import Sequence
from typing import Any

from rocstrata.analysis.draft import Draft
from rocstrata.analysis.readers.contrasts import add_contrasts
from rocstrata.analysis.readers.estimates import add_reader_estimates
from rocstrata.analysis.readers.panel import fit_panel
from rocstrata.io.cases import Cases, load_cases
from rocstrata.io.files import Source, open_sheets
from rocstrata.io.sheet import Sheet
from rocstrata.options import ReaderOptions
from rocstrata.report.report import Report


def reader_study(table_or_path: Source | Sequence[Source], **options: Any) -> Report:
    """Compare modalities, or a model with a panel, in a study with several readers.

    With t modalities and r readers, F = MS(T) / (MS(T×R) + r·max(Cov₂ − Cov₃, 0)) [1]_, with
    Hillis' denominator degrees of freedom [2]_. Areas are analyzed on their own scale.

    Parameters
    ----------
    table_or_path : DataFrame, path, or a list of them
        With a case, a reader, a modality, a truth and a score; or a LABMRMC file.
    **options
        Those of ``rocstrata readers``, such as ``fixed="readers"`` and ``standalone="cad"``.

    Returns
    -------
    Report

    References
    ----------
    .. [1] Obuchowski and Rockette (1995), Communications in Statistics - Simulation and
       Computation 24, 285-308.
    .. [2] Hillis (2007), Statistics in Medicine 26, 596-619.

    Examples
    --------
    >>> from rocstrata import load_example
    >>> reader_study(load_example("readers")).tables["tests"]["test"].tolist()
    ['modality']
    """
    given = ReaderOptions.parse(options)
    sheets = open_sheets(table_or_path, given)
    return reader_report(load_cases(sheets, given), sheets, given)


def reader_report(cases: Cases, sheets: list[Sheet], options: ReaderOptions) -> Report:
    draft = Draft(options, "Reader study")
    draft.notes += cases.notes
    panel = fit_panel(cases, options, draft.notes)
    add_reader_estimates(draft, panel, options)
    add_contrasts(draft, panel, options)
    return draft.finish(sheets)
