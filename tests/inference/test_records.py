"""`changed` copies a record's whole dictionary, and skips its constructor."""

from functools import cached_property

import rocstrata.api.steps  # noqa: F401  # which defines every kind of row
from rocstrata.inference.comparison import PairComparison
from rocstrata.results.rows import Row


def with_subclasses(kind):
    return [kind, *(item for child in kind.__subclasses__() for item in with_subclasses(child))]


def test_records_that_are_copied_quickly_cache_and_check_nothing():
    for kind in [PairComparison, *with_subclasses(Row)]:
        assert not hasattr(kind, "__post_init__"), kind
        assert not any(isinstance(item, cached_property) for item in vars(kind).values()), kind
