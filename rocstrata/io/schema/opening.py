"""The tables of a run, with the rows that --where and --exclude select."""

from collections.abc import Sequence
from dataclasses import replace

from rocstrata.io.filters import selected
from rocstrata.io.formats.files import Source, read_sheets
from rocstrata.io.schema import mark_files
from rocstrata.io.schema.datasets import refuse_files_as_datasets
from rocstrata.io.sheet import Sheet
from rocstrata.measures.froc import CPM
from rocstrata.options import Options


def open_sheets(sources: Source | Sequence[Source], options: Options) -> list[Sheet]:
    """Marks are one table, and keep the rows that list their cases and lesions."""
    sheets = read_sheets(sources, options)
    if options.command == "compare":
        refuse_files_as_datasets(sheets, options)
    has_work = len(sheets) > 1 or options.where or options.exclude
    if has_work and mark_files.are_of_marks(sheets, options):
        marks = mark_files.selected_marks(mark_files.stacked(sheets, options), options)
        return [replace(marks, measure=marks.measure or CPM.name)]
    return selected(sheets, options)
