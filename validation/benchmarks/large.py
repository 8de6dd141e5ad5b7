"""Many models, findings, classes, features and readers, and how the cost grows with the rows."""

import tempfile
from functools import partial
from itertools import product
from operator import attrgetter, methodcaller
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit, softmax
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.neighbors import NearestNeighbors

import rocstrata
from validation import agreement, simulate
from validation.benchmarks.measuring import allocated, finished, in_process, race

# Release 0.1's soft summary of 200 classes took this many times its baseline: 41 s against 48 ms.
RELEASED_CLASSES = 860


def risks(size, count):
    rng = np.random.default_rng(0)
    truth = rng.random(size) < 0.3
    scores = expit(simulate.correlated(rng, size, 0.6, count) + 1.5 * truth - 1.5)
    return pd.DataFrame({"truth": truth * 1} | {f"model_{i}": s for i, s in enumerate(scores)})


def models():
    """Words and data tables are made when they are first used, so each job uses one of them."""
    table = risks(2000, 50)

    def sklearn():
        return [roc_auc_score(table["truth"], table[c]) for c in table.columns[1:]]

    for model, options, target in (("binormal", {}, 3), ("empirical", {"model": "empirical"}, 1.5)):
        run = partial(rocstrata.compare, table, **options)
        job = f"50 {model} models × 2,000 cases, all pairs and ranks"
        for made, use in (("data tables", attrgetter("tables")), ("text", str)):
            times = race(lambda run=run, use=use: use(run()), sklearn)
            yield f"{job}, with the {made}", "50 `roc_auc_score`", times, target


def bootstrap():
    table = risks(10_000, 1)
    times = race(
        lambda: rocstrata.compare(table, model="empirical", bootstrap=1000).tables,
        lambda: roc_auc_score(table["truth"], table["model_0"]),
    )
    yield "1,000 resamples of an empirical area, 10,000 cases", "one `roc_auc_score`", times, 50


def at_sites(count):
    return risks(200 * count, 2).assign(site=[f"site {i % count}" for i in range(200 * count)])


def sites():
    with tempfile.TemporaryDirectory() as folder:
        as_word = methodcaller("save", Path(folder, "sites.docx"))
        for option, (form, use) in product(("sites", "by"), [("text", str), ("Word", as_word)]):

            def job(table, option=option, use=use):
                use(rocstrata.compare(table, **{option: "site"}))

            times = race(partial(job, at_sites(80)), partial(job, at_sites(8)), 3)
            name = f"Two models at 80 sites of 200 cases, `--{option}`, as {form}"
            yield name, "8 such sites", times, 10


def multilabel(size):
    rng = np.random.default_rng(0)
    truth = simulate.findings(rng, size, np.geomspace(0.02, 0.3, 14)) * 1
    return {
        name: {"truth": truth, "score": expit(rng.normal(size=truth.shape) + 1.5 * truth - 2)}
        for name in "abc"
    }


def findings():
    arrays = multilabel(25_000)
    times = race(
        partial(rocstrata.compare, arrays, model="empirical"),
        lambda: [roc_auc_score(*m.values(), average=None) for m in arrays.values()],
        5,
    )
    yield "14 findings × 3 models × 25,000 cases, empirical", "their 42 plain areas", times, 1.5


def with_factors(size):
    rng = np.random.default_rng(1)
    levels = {"sex": 2, "site": 5, "scanner": 3, "density": 4, "view": 2}
    columns = {k: np.array(list("ABCDE"))[rng.integers(n, size=size)] for k, n in levels.items()}
    return risks(size, 3).assign(**columns), list(levels)


def factors():
    table, by = with_factors(100_000)
    times = race(partial(rocstrata.compare, table, by=by), partial(rocstrata.compare, table), 3)
    yield "100,000 rows, three models, five factors", "the same with no factor", times, 10


def memberships():
    reference, prediction = np.random.default_rng(0).dirichlet([0.1] * 200, (2, 20_000))
    return reference, prediction


def soft_classes():
    reference, prediction = memberships()
    finished(rocstrata.soft_summary({"ref": reference, "pred": prediction}))


def classes():
    reference, prediction = memberships()
    times = race(soft_classes, lambda: reference.T @ prediction, 2)
    yield "Soft summary, 200 classes × 20,000 rows", "`r.T @ p`", times, RELEASED_CLASSES / 4


def embedded(size, features):
    values = np.random.default_rng(0).normal(size=(size, features))
    table = risks(size, 1).rename(columns={"model_0": "o"})
    table = pd.concat([pd.DataFrame(values, copy=False).add_prefix("x"), table], axis=1)
    return table, values


def searches(size, features, repeats):
    table, values = embedded(size, features)
    scaled = 2 * (values - values.min(axis=0)) / np.ptp(values, axis=0) - 1
    brute = NearestNeighbors(n_neighbors=20, algorithm="brute").fit(scaled)
    radius = float(np.median(brute.kneighbors(scaled[:200])[0][:, -1]))
    for what, ours, theirs in (
        ("20 neighbors", {"neighbors": 20}, brute.kneighbors),
        ("by radius", {"radius": radius}, partial(brute.radius_neighbors, radius=radius)),
    ):
        times = race(partial(rocstrata.add_reliability, table, **ours), theirs, repeats)
        job = f"`add_reliability`, {size:,} × {features}, {what}"
        yield job, "brute-force `NearestNeighbors`", times, 2


def embeddings():
    yield from searches(5000, 512, 5)


def many_embeddings():
    yield from searches(50_000, 768, 1)


def default_radius():
    rocstrata.add_reliability(embedded(50_000, 768)[0])


def panel(readers, size):
    truth, scores = simulate.roe_metz(np.random.default_rng(0), readers, (size // 2,) * 2, (1.5, 2))
    return truth, scores, simulate.reader_table(truth, scores)


def panels():
    truth, scores, table = panel(20, 2000)
    measures = ["auc", "partial_auc@0.2", "sensitivity@0.9"]
    for model in ("binormal", "empirical"):
        times = race(
            partial(rocstrata.reader_study, table, measure=measures, model=model),
            lambda model=model: [
                rocstrata.estimate(truth, score, measure, model=model).se
                for score in scores.reshape(40, -1)
                for measure in measures
            ],
            3,
        )
        job = f"20 readers × 2 modalities × 2,000 cases, three measures, {model}"
        yield job, "their 120 estimates", times, 3
    if (path := agreement.FOLDER / "data/viper.csv").exists():
        study = partial(rocstrata.reader_study, pd.read_csv(path), score="score", model="proper")
        times = race(partial(study, covariance="jackknife"), study, 2)
        yield "VIPER, proper model, jackknife", "the same with influence values", times, 4


def analyses(size):
    """Each analysis, on a table of about this many rows."""
    table, rng = (
        risks(size, 2).rename(columns={"model_0": "a", "model_1": "b"}),
        np.random.default_rng(2),
    )
    compare = partial(rocstrata.compare, score=["a", "b"])
    aged, number = table.assign(age=rng.normal(60, 10, size)), np.arange(size)
    runs = table.assign(case=number // 5, seed=number % 5, truth=number // 5 % 3 == 0)
    calibration = ["average_precision", "brier", "calibration_slope", "sensitivity@0.9"]
    return {
        "four measures": partial(compare, table, measure=calibration),
        "14 findings": partial(rocstrata.compare, multilabel(size // 5), model="empirical"),
        "five seeds": partial(compare, runs, iteration="seed"),
        "weights": partial(compare, table.assign(w=rng.exponential(size=size)), weight="w"),
        "a soft truth": partial(compare, table.assign(truth=table["a"].round(1)), measure="auc"),
        "Youden's cut-off": partial(compare, table, threshold="youden"),
        "`--along` and `--adjust-for`": partial(compare, aged, along="age", adjust_for="age"),
        "200 permutations": partial(compare, table, permutations=200),
        "readers' sensitivity": partial(
            rocstrata.reader_study, panel(5, size // 10)[2], threshold=1
        ),
    }


def growth():
    small = analyses(20_000)
    for name, job in analyses(200_000).items():
        yield f"200,000 rows, {name}", "20,000 rows", race(job, small[name], 2), 15


def memory_growth():
    small = analyses(20_000)
    for name, job in analyses(200_000).items():
        what = f"200,000 rows, {name}, beyond the input; against 15 times 20,000 rows"
        yield what, allocated(job), 15 * allocated(small[name])


def peaks():
    yield "Soft summary, 200 classes × 20,000 rows", in_process(soft_classes), 1500
    yield "`add_reliability`, 50,000 × 768, default radius", in_process(default_radius), 2000
    rng = np.random.default_rng(0)
    truth, logits = rng.integers(1000, size=50_000), rng.normal(size=(50_000, 1000))
    logits[np.arange(len(truth)), truth] += 2
    job = partial(rocstrata.compare, {"truth": truth, "logit": logits}, model="empirical")
    yield "1,000 classes × 50,000 cases, beyond the input", allocated(job), 2000


def _many_classes():
    rng = np.random.default_rng(0)
    truth, logits = rng.integers(1000, size=50_000), rng.normal(size=(50_000, 1000))
    logits[np.arange(len(truth)), truth] += 4
    probabilities = softmax(logits, axis=1)

    def ours():
        for name in ("accuracy", "ece@15", "augrc"):
            rocstrata.estimate(truth, probabilities, name).confidence_interval()

    return ours, partial(log_loss, truth, probabilities)


def calls():
    job = "Accuracy, `ece@15` and `augrc` with intervals, 1,000 classes × 50,000 cases"
    yield job, "`log_loss`", race(*_many_classes(), 2), 1


def calls_memory():
    what = "Accuracy, `ece@15` and `augrc`, 1,000 classes × 50,000 cases, beyond the input"
    yield what, allocated(_many_classes()[0]), 1000


def follow_up():
    rng = np.random.default_rng(0)
    risks = rng.random((2, 100_000))
    ends = rng.exponential([np.full(100_000, 10), 2 / risks.mean(axis=0)])
    test = partial(rocstrata.compare_scores, ends.argmin(axis=0), *risks, time=ends.min(axis=0))

    def baseline():
        return [roc_auc_score(ends[1] < 3, own) for own in risks]

    def at_horizon():
        return [test(name, horizon=3).confidence_interval() for name in ("auc", "brier")]

    job = "Follow-up, 2 models × 100,000 cases: {}, with errors and contrast"
    yield job.format("area and Brier score"), "2 `roc_auc_score`", race(at_horizon, baseline), 5
    yield job.format("`c_index`"), "2 `roc_auc_score`", race(test, baseline), 10


def chosen_cutoffs():
    rng = np.random.default_rng(0)
    truth = rng.random((25_000, 14)) < np.linspace(0.03, 0.3, 14)
    table = {f"true_f{k}": truth[:, k] * 1 for k in range(14)}
    for model in ("a", "b"):
        risks = expit(rng.normal(size=truth.shape) + 1.4 * truth - 1)
        table |= {f"{model}_prob_f{k}": risks[:, k] for k in range(14)}
    one = rng.random(200_000) < 0.3
    for name, cases, most in (
        ("14 findings × 2 models × 25,000 cases", table, 5),
        ("200,000 rows", {"truth": one, "score": rng.normal(size=len(one)) + one}, 10),
    ):
        job = partial(rocstrata.compare, pd.DataFrame(cases))
        times = race(partial(job, threshold="youden"), partial(job, threshold=0.5), 2)
        yield f"`--threshold youden`, {name}", "a fixed threshold", times, most
