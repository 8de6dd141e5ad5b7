"""What a table of marks holds, since its rows are not its cases."""

from typing import NamedTuple


class MarkCounts(NamedTuple):
    cases: int
    cases_with_lesions: int
    lesions: int
    has_false_marks: bool  # whether those are rows too, as for FROC
    ids: tuple[str, ...]  # the columns of the file that name a case
