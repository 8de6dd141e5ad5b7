"""Results do not depend on who computes them."""

import pytest
from dask.distributed import Client

from rocstrata import compare, load_example, reader_study, study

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
