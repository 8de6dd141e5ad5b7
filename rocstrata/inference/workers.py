"""Run jobs here, in other processes, or on any executor."""

import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from os import cpu_count
from typing import TypeVar

from rocstrata.choices import DaskClient
from rocstrata.choices import Workers as Workers
from rocstrata.errors import InputError

_Job = TypeVar("_Job")
_Found = TypeVar("_Found")


def spread(
    function: Callable[[_Job], _Found], jobs: Sequence[_Job], workers: Workers
) -> Iterator[_Found]:
    """Each job's result, in the jobs' order."""
    if isinstance(workers, int):
        alone = workers == 1 or len(jobs) < 2
        return map(function, jobs) if alone else _in_processes(function, jobs, workers)
    if isinstance(workers, DaskClient):  # its own `map` gives futures
        return spread(function, jobs, workers.get_executor())
    return iter(workers(function, jobs) if callable(workers) else workers.map(function, jobs))


def _in_processes(
    function: Callable[[_Job], _Found], jobs: Sequence[_Job], workers: int
) -> Iterator[_Found]:
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import active_children

    wanted = workers if workers > 0 else len(jobs)
    count = min(wanted, cpu_count() or 1)
    others = active_children()
    # Ctrl-C reaches this process alone, which then ends the others without waiting for them.
    with ProcessPoolExecutor(
        count, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN)
    ) as pool:
        try:
            yield from pool.map(function, jobs, chunksize=max(len(jobs) // (8 * count), 1))
        except BrokenExecutor:
            raise InputError(
                "A worker process ended early. In a script, put the call under `if __name__ == "
                "'__main__':`, or leave out workers."
            ) from None
        except BaseException:
            if sys.version_info < (3, 12):
                # Or early releases of 3.11 wait forever to send a job to a process that has ended.
                pool._call_queue._reader.close()  # type: ignore[attr-defined]  # noqa: SLF001
            for child in set(active_children()) - set(others):
                child.terminate()
            raise
