"""Run jobs in this process, in other processes, or on any executor."""

import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from pickle import PicklingError
from typing import TypeVar

from rocstrata.choices import DaskClient, Workers
from rocstrata.errors import InputError

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")


def parallel_map(
    function: Callable[[_Job], _Result], jobs: Sequence[_Job], workers: Workers
) -> Iterator[_Result]:
    """Yield each job's result, in the order of the jobs."""
    if isinstance(workers, int):
        if workers == 1 or len(jobs) < 2:
            return map(function, jobs)
        return _in_processes(function, jobs, workers)
    if isinstance(workers, DaskClient):  # its own `map` gives futures, not results
        return workers.get_executor().map(function, jobs)
    if callable(workers):
        return iter(workers(function, jobs))
    return workers.map(function, jobs)


def _in_processes(
    function: Callable[[_Job], _Result], jobs: Sequence[_Job], workers: int
) -> Iterator[_Result]:
    from joblib import Parallel, cpu_count, delayed

    parallel = Parallel(
        n_jobs=min(workers, cpu_count()) if workers > 0 else -1,
        return_as="generator",
        max_nbytes=None,  # or large arrays would arrive as read-only temporary files
        # The workers ignore Ctrl-C. It stops this process, and joblib then ends them.
        initializer=signal.signal,
        initargs=(signal.SIGINT, signal.SIG_IGN),
    )
    try:
        with _ctrl_c_ignored():
            results = parallel(delayed(function)(job) for job in jobs)
        yield from results
    except BrokenExecutor:
        raise InputError(
            "A worker process ended early, perhaps for lack of memory. Use fewer workers."
        ) from None
    except PicklingError:
        raise InputError(
            "A function cannot be sent to another process, because it uses something such as an "
            "open file or a lock. Leave out workers, or pass a ThreadPoolExecutor."
        ) from None


@contextmanager
def _ctrl_c_ignored() -> Iterator[None]:
    """A process started in here ignores Ctrl-C even while it loads, before any initializer runs."""
    if threading.current_thread() is not threading.main_thread():
        yield  # only the main thread may set a handler
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
