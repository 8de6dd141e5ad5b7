"""From an analysis file to a manuscript."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from rocstrata.api import counts, features, results

if TYPE_CHECKING:
    from rocstrata.report.document import Document

COMMANDS = {
    "compare": results.compare,
    "fit": results.fit_curves,
    "readers": results.reader_study,
    "soft": results.soft_summary,
    "study": features.study,
    "monitor": features.monitor,
    "size": counts.sample_size,
    "ci": counts.proportion_summary,
}


def run_analysis(path: str | os.PathLike[str], *, progress: bool = False) -> "Document":
    """Run every analysis of an analysis file.

    Parameters
    ----------
    path : path
        A TOML file, as ``rocstrata init`` writes it. A slip in it is refused before any work.
    progress : bool
        Show progress on standard error.

    Returns
    -------
    Document
        The manuscript, with each analysis' `Report` in ``reports``.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "analysis.toml")
    ...     _ = path.write_text('version = 1\\n[[analysis]]\\ncommand = "ci"\\nk = 81\\nn = 263')
    ...     list(run_analysis(path).reports)
    ['analysis 1']
    """
    from rocstrata.api.steps import recipes

    return recipes.run(Path(path), COMMANDS, progress=progress)
