"""The commands `run` and `init`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from rocstrata.api.finishing import paths_in
from rocstrata.errors import ColumnRole, Doubt, InputError
from rocstrata.io.formats.files import open_sheets
from rocstrata.options import Options, keywords
from rocstrata.recipes.reading import Command, named, read_recipe
from rocstrata.recipes.writing import Call, columns_of, moved
from rocstrata.report.document import Chapter, Document


def run(path: Path, commands: Mapping[str, Command], *, progress: bool) -> Document:
    recipe, chapters = read_recipe(path, commands), []
    for own in recipe.analyses:
        shown = {"progress": progress} if "progress" in keywords(own.command) else {}
        with named(f"the analysis '{own.name}'"):
            report = own.command(**own.keywords, **shown)
        # The analysis file is an input too, and is never overwritten.
        report = replace(report, inputs=[*report.inputs, path])
        chapters.append(
            Chapter(own.name, report, own.tables, own.figures, own.supplement, own.title)
        )
    # A lone analysis has no heading, so its title is the document's.
    title = recipe.title or (len(chapters) == 1 and chapters[0].title) or ""
    return Document(title, chapters, partial(moved, recipe.text, path.resolve().parent))


def first_recipe(
    compare: Command, files: Sequence[str], given: Mapping[str, Any], folder: Path
) -> tuple[str, list[str]]:
    """The text for `init`, and what its user must check."""
    options = Options.of(compare, given)
    columns: Sequence[ColumnRole]
    try:
        report = compare(files, **given)
        columns, doubts = columns_of(report), report.warnings
    except InputError as error:
        doubts, columns = [str(error)], error.columns if isinstance(error, Doubt) else ()
        # A file that cannot be read at all is refused here.
        columns = columns or [
            ColumnRole(sheet.name, column, "unused", "no role yet")
            for sheet in open_sheets(list(files), options)
            for column in sheet.columns
        ]
    return Call("compare", paths_in(files), options, {}, columns, doubts).text(folder), doubts
