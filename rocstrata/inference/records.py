"""A quick copy of a frozen record, for those of which there is one for each pair."""

from typing import TYPE_CHECKING

__all__ = ["changed"]

if TYPE_CHECKING:
    from dataclasses import replace as changed  # so that the names of the fields are checked
else:

    def changed(record, /, **fields):
        """Like `dataclasses.replace`, in a tenth of the time. The record must cache nothing."""
        copy = object.__new__(type(record))
        vars(copy).update(vars(record), **fields)
        return copy
