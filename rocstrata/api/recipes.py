"""The commands `run` and `init`: an analysis file to a manuscript, and a first such file."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import rocstrata
from rocstrata.api.keywords import paths_in
from rocstrata.api.results import compare
from rocstrata.arguments import checks_arguments
from rocstrata.errors import InputError
from rocstrata.notes import ColumnRole
from rocstrata.options import Options, keywords
from rocstrata.questions import OpenQuestions, as_keys, lines_of
from rocstrata.recipes import COMMANDS

if TYPE_CHECKING:
    from rocstrata.report.document import Document


@checks_arguments
def run_analysis(
    path: str | PathLike[str], *, full: bool = False, progress: bool = False
) -> Document:
    """Run every analysis of an analysis file.

    Parameters
    ----------
    path : path
        A TOML file, as ``rocstrata init`` writes it. A slip in it is refused before any work.
    full : bool
        Add all other tables and figures of every analysis, as a supplement.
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
    from rocstrata.recipes.reading import named, read_recipe
    from rocstrata.recipes.writing import moved
    from rocstrata.report.document import Chapter, Document

    path = Path(path)
    functions = {command: getattr(rocstrata, name) for command, name in COMMANDS.items()}
    recipe = read_recipe(path, functions)
    chapters = []
    for analysis in recipe.analyses:
        arguments = dict(analysis.keywords)
        if "progress" in keywords(analysis.command):
            arguments["progress"] = progress
        with named(f"the analysis '{analysis.name}'"):
            report = analysis.command(**arguments)
        # The analysis file is an input too, and is never overwritten.
        report = replace(report, _inputs=[path])
        if full:
            report = replace(report, _is_full=True)
        layout = analysis.tables, analysis.figures, analysis.supplement, analysis.title
        chapters.append(Chapter(analysis.name, report, *layout))
    title = recipe.title
    if not title and len(chapters) == 1:
        title = chapters[0].title or ""  # a lone analysis has no heading of its own
    return Document(title, chapters, partial(moved, recipe.text, path.resolve().parent))


def first_recipe(
    files: Sequence[str], given: Mapping[str, Any], folder: Path
) -> tuple[str, list[str]]:
    """The text of an analysis file in that folder, and what its user must check."""
    from rocstrata.io.schema.opening import open_sheets
    from rocstrata.recipes.writing import Call, columns_of

    options = Options.of(compare, given)
    columns: Sequence[ColumnRole] = ()
    try:
        report = compare(files, **given)
        columns, doubts = columns_of(report), report.warnings
    except OpenQuestions as error:
        doubts = ["\n".join(lines_of(question, as_keys)) for question in error.questions]
        columns = error.columns
    except InputError as error:
        doubts = [str(error)]
    if not columns:
        # A file that cannot be read at all is refused here.
        columns = [
            ColumnRole(sheet.name, column, "unused", "no role yet")
            for sheet in open_sheets(list(files), options)
            for column in sheet.columns
        ]
    call = Call(paths_in(files), options, {}, columns, doubts)
    return call.text(folder), doubts
