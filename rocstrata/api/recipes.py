"""From an analysis file to a manuscript."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from rocstrata.api import counts, features, results
from rocstrata.recipes import COMMANDS

if TYPE_CHECKING:
    from rocstrata.report.document import Document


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

    functions = vars(counts) | vars(features) | vars(results)
    commands = {name: functions[function] for name, function in COMMANDS.items()}
    return recipes.run(Path(path), commands, progress=progress)
