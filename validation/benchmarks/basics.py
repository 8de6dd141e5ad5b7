"""One fit, one soft summary, one reader study, one file."""

import tempfile
import time
from functools import cache
from importlib.metadata import requires
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import RadiusNeighborsRegressor

import rocstrata
from rocstrata.examples import example_file
from validation import agreement, simulate
from validation.benchmarks.measuring import command, finished, in_process, process, race

FOLDER = tempfile.TemporaryDirectory()
LIBRARIES = (
    "import numpy, pandas, scipy.special, scipy.linalg, typer, rich.text, charset_normalizer"
)
# A typer that needs pydantic loads it with the first argument, not with `import typer`.
if any(needed.startswith("pydantic") for needed in requires("typer")):
    LIBRARIES += "; from pydantic import Field, TypeAdapter"
BARE_SCRIPT = (
    "import sys, pandas; from sklearn.metrics import roc_auc_score; "
    "pandas.set_option('mode.max_threads', 1); "
    "t = pandas.read_csv(sys.argv[1]); roc_auc_score(t.truth, t.o)"
)


def paired_scores(size):
    truth = simulate.classes((size // 2, size - size // 2))
    rng = np.random.default_rng(0)
    rng.shuffle(truth)
    return truth * 1, *simulate.binormal(simulate.correlated(rng, size, 0.7), truth, 0.87)


def areas():
    for size, repeats, most in ((1337, 200, 1), (10_000_000, 2, 1), (1_000_000, 7, 0.45)):
        truth, x, y = paired_scores(size)

        def sklearn(truth=truth, x=x):
            return roc_auc_score(truth, x)

        times = race(lambda truth=truth, x=x: rocstrata.fit_binormal(truth, x).se, sklearn, repeats)
        yield f"`fit_binormal`, {size:,} cases", "`roc_auc_score`", times, most
        if size == 1337:
            for name, pair, target in (
                ("5 × 5 ratings", simulate.ratings(np.array([x, y])), 6),
                ("1,337 continuous pairs", (x, y), 30),
            ):
                times = race(
                    lambda truth=truth, pair=pair: rocstrata.fit_bivariate(truth, *pair),
                    sklearn,
                    50,
                )
                yield f"`fit_bivariate`, {name}", "`roc_auc_score`", times, target
    times = race(
        lambda: rocstrata.compare_auc(truth, x, y, model="empirical"),
        lambda: (sklearn(), roc_auc_score(truth, y)),
    )
    yield "Paired DeLong, 1,000,000 cases", "two `roc_auc_score`", times, 0.7


def slides_data():
    rng = np.random.default_rng(0)
    return rng.dirichlet([1, 1, 1], 37_015), rng.dirichlet([1, 1, 1], (125, 37_015))


def slides_table(reference, by_iteration):
    sample = np.tile(np.arange(len(reference)), len(by_iteration))
    columns = {
        "sample": sample,
        "patient": sample % 80,
        "iteration": np.repeat(np.arange(125), len(reference)),
    }
    columns |= {f"ref_{c}": reference[sample, i] for i, c in enumerate("abc")}
    columns |= {f"pred_{c}": by_iteration[..., i].ravel() for i, c in enumerate("abc")}
    return pd.DataFrame(columns, copy=False)


def soft_summary():
    finished(rocstrata.soft_summary(slides_table(*slides_data())))


def soft():
    reference, by_iteration = slides_data()
    prediction, frame = (
        np.moveaxis(by_iteration, 0, 2).copy(),
        slides_table(reference, by_iteration),
    )

    def plain():
        return (reference[:, :, None] * prediction).sum(axis=0)

    baseline = "`(r * p).sum(axis=0)`"
    yield (
        "Four soft measures, 37,015 × 3 × 125",
        baseline,
        race(lambda: rocstrata.soft_performance(reference, prediction), plain),
        3,
    )
    yield (
        "Their summary from a data frame, 2,000 resamples",
        baseline,
        race(lambda: rocstrata.soft_summary(frame), plain, 5),
        40,
    )


def neighbor_data(size=100_000):
    rng = np.random.default_rng(0)
    return rng.uniform(-1, 1, (size, 8)), rng.random(size) < 0.5, rng.random(size)


def neighbors_at(radius):
    features, truth, score = neighbor_data()
    # Queries are taken a block at a time, so a few blocks reach the peak.
    rocstrata.local_reliability(features, truth, score, radius=radius, queries=features[:3000])


def neighbors():
    features, truth, score = neighbor_data()

    def sklearn():
        return RadiusNeighborsRegressor(0.6).fit(features, (truth - score) ** 2).predict(features)

    times = race(
        lambda: rocstrata.local_reliability(features, truth, score, radius=0.6), sklearn, 2
    )
    yield "`local_reliability`, 100,000 × 8, radius 0.6", "`RadiusNeighborsRegressor`", times, 1


def readers():
    path, name = agreement.FOLDER / "data/vandyke.csv", "Van Dyke's study"
    if not path.exists():
        path, name = example_file("readers"), "The example's reader study"
    frame = pd.read_csv(path)
    readings = [
        (rows["truth"].to_numpy(), rows["rating"].to_numpy())
        for _, rows in frame.groupby(["reader", "modality"])
    ]
    for covariance, target in (("influence", 5), ("jackknife", 30)):
        times = race(
            lambda covariance=covariance: rocstrata.reader_study(frame, covariance=covariance),
            lambda: [rocstrata.fit_binormal(*reading).influence for reading in readings],
            20,
        )
        yield f"{name}, binormal, {covariance}", "its ten fits with influence values", times, target


@cache
def strata_file(size):
    truth, x, _ = paired_scores(size)
    r = simulate.reliabilities(np.random.default_rng(1), size)
    path = Path(FOLDER.name, f"{size}.csv")
    pd.DataFrame({"o": 1 / (1 + np.exp(-x)), "r": r, "truth": truth}).to_csv(path, index=False)
    return path


def files():
    small, large = strata_file(100_000), strata_file(1_000_000)
    yield (
        "`read_table`, 1,000,000 rows",
        "`pandas.read_csv`",
        race(
            lambda: rocstrata.read_table(large), lambda: pd.read_csv(large), clock=time.process_time
        ),
        2,
    )
    whole = race(lambda: command("compare", large), lambda: process(BARE_SCRIPT, large), 5)
    yield "`compare`, 1,000,000 rows, whole process", "`read_csv` and `roc_auc_score`", whole, 2.5
    growth = race(lambda: command("compare", large), lambda: command("compare", small), 3)
    yield "`compare`, 1,000,000 rows", "`compare`, 100,000 rows", growth, 15


def sites_file():
    rng = np.random.default_rng(0)
    truth = rng.permutation(simulate.classes((3500, 1500)))
    scores = simulate.correlated(rng, 5000, 0.6, 10) + np.outer(np.linspace(1, 2, 10), truth)
    columns = {f"model_{i}": 1 / (1 + np.exp(1 - score)) for i, score in enumerate(scores)}
    site = [f"site_{i % 10}" for i in range(5000)]
    path = Path(FOLDER.name, "sites.csv")
    pd.DataFrame({"truth": truth * 1, "site": site, **columns}).to_csv(path, index=False)
    return path


def web_page():
    line = ("compare", sites_file(), "--by", "site", "--threshold", "0.5")
    times = race(lambda: command(*line, "--format", "html"), lambda: command(*line), 3)
    job = "HTML for 10 models at 10 sites of 500 cases, with a threshold, whole process"
    yield job, "the text report", times, 3


def start_up():
    start = race(lambda: command("compare", example_file("strata")), lambda: process(LIBRARIES), 15)
    yield "`compare` on the example, whole process", "importing its libraries", start, 1.25
    bare = "import numpy, pandas, scipy.special"
    start = race(lambda: command("compare", example_file("strata")), lambda: process(bare), 15)
    yield "The same", f"`{bare}`", start, 1.3


def memory():
    small, large = strata_file(100_000), strata_file(1_000_000)
    million = command("compare", large)
    yield "`compare`, 1,000,000 rows", million, 700
    yield (
        "The same, against ten times the peak at 100,000 rows",
        million,
        10 * command("compare", small),
    )
    yield "The soft summary, with its data frame", in_process(soft_summary), 1500
    for radius in (0.6, 2, 4):
        yield (
            f"`local_reliability`, 100,000 × 8, 3,000 queries, radius {radius}",
            in_process(neighbors_at, radius),
            1000,
        )
