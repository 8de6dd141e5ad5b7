"""Each command's four steps, in order: the columns' roles, the cases, the numbers, the words."""

from collections.abc import Sequence

from rocstrata.io.formats.patterns import files_of
from rocstrata.io.sheet import Sheet
from rocstrata.sections.draft import Input, Read


def read_from(
    sheets: Sequence[Sheet], notes: Sequence[str] = (), exclusions: Sequence[str] = ()
) -> Read:
    return Read([Input(*file) for file in files_of(sheets)], notes, exclusions)
