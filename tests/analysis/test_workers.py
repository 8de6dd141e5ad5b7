"""Results do not depend on who computes them."""

import multiprocessing
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from dask.distributed import Client

from rocstrata import InputError, compare, load_example, reader_study, study

JOBS = {
    "pairs": lambda **how: compare(
        load_example("models").filter(regex="truth|^o_"), bootstrap=10, permutations=150, **how
    ),
    "tasks": lambda **how: compare(
        load_example("findings"), where="seed=1", model="binormal", **how
    ),
    "jackknife": lambda **how: reader_study(load_example("readers"), covariance="jackknife", **how),
    "study": lambda **how: study(load_example("features"), classifier="grnn", **how),
    "soft study": lambda **how: study(
        load_example("spectra"), repeats=2, folds=3, resamples=50, **how
    ),
}


@pytest.fixture(scope="module")
def cluster():
    with Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as client:
        yield client


@pytest.mark.parametrize("job", JOBS)
def test_a_dask_cluster_gives_what_one_process_gives(job, cluster):
    def finished():
        return cluster.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)

    before = finished()
    assert JOBS[job](workers=cluster.get_executor()).render("json") == JOBS[job]().render("json")
    assert finished() > before


def test_a_dask_client_serves_as_its_executor_does(cluster):
    before = cluster.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)
    assert JOBS["pairs"](workers=cluster).render("json") == JOBS["pairs"]().render("json")
    assert cluster.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks) > before


def bootstrap_of(measure, workers):
    table = load_example("models").filter(regex="truth|^o_svm")
    return compare(table, measure=measure, bootstrap=120, workers=workers).render("json")


def test_a_local_function_goes_to_other_processes_and_to_any_executor(cluster):
    power = 2

    def loss(truth, score):
        return abs(truth - score).mean() ** power

    expected = bootstrap_of(loss, workers=1)
    with ThreadPoolExecutor(2) as threads:
        for workers in (2, cluster, threads, map):
            assert bootstrap_of(loss, workers) == expected


def test_a_function_that_cannot_be_sent_is_explained():
    lock = threading.Lock()

    def loss(truth, score):
        with lock:
            return abs(truth - score).mean()

    with pytest.raises(InputError, match="cannot be sent to another process"):
        bootstrap_of(loss, workers=2)


UNGUARDED_SCRIPT = """
import multiprocessing
from rocstrata.inference.workers import parallel_map

multiprocessing.set_start_method({method!r})
print(*parallel_map(lambda number: number**2, range(4), workers=2))
"""


@pytest.mark.parametrize("method", ["spawn", "forkserver"])
def test_a_script_needs_no_guard_under_any_start_method(method, write):
    if method not in multiprocessing.get_all_start_methods():
        pytest.skip(f"This system has no {method}.")
    script = write(UNGUARDED_SCRIPT.format(method=method), "script.py")
    result = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, "0 1 4 9\n", "")
