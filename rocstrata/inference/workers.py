"""Run jobs here, or in other processes."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from os import cpu_count
from typing import TypeVar

Workers = int
_Job = TypeVar("_Job")
_Found = TypeVar("_Found")


def spread(
    function: Callable[[_Job], _Found], jobs: Sequence[_Job], workers: Workers
) -> Iterator[_Found]:
    """Each job's result, in the jobs' order."""
    if workers == 1:
        yield from map(function, jobs)
        return
    processors = cpu_count() or 1
    with ProcessPoolExecutor(min(workers, processors) if workers > 0 else processors) as pool:
        yield from pool.map(function, jobs)
