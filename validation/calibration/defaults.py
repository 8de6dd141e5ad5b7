"""The defaults for pairs of models: their pairing, their curves, their cut-offs and their means."""

from functools import cache, partial

import numpy as np
from scipy.special import expit, ndtr, ndtri

import rocstrata
from validation import simulate
from validation.calibration import classes
from validation.calibration.populations import Clusters, Population
from validation.calibration.trials import Study, coverage, limits, rejections
from validation.internals import core
from validation.monte_carlo import ANY, Scenario, Section, covers, rejects

RUNS = 1000


def scenario(label, trial, *arguments, effect, **settings):
    """`trial` takes the effect after these arguments, and gives a size where that is 0."""
    size, power = partial(trial, *arguments, 0), partial(trial, *arguments, effect)
    return Scenario(label, size, power, runs=RUNS, **settings)


def verdict(result, effect):
    """A study without a p-value has not rejected."""
    return {"Power" if effect else "Size": bool(result.pvalue < 0.05)}


def paired_curves(population, effect, rng):
    study = population.draw(rng, population.worse() if effect else None)
    return {
        "default": verdict(study.compare(), effect),
        "`--pairing joint`": verdict(study.compare(pairing="joint"), effect),
    }


def blanks(size, kind, effect, rng):
    """Two models share each case's difficulty. The second leaves about a fifth blank."""
    truth = simulate.classes((size // 2, size // 2))
    common, *own = rng.normal(size=(3, size))
    x, y = np.sqrt(0.6) * common + np.sqrt(0.4) * np.array(own) + 1.4 * truth
    x += effect * truth
    difficulty = np.where(truth, -common, common)
    chance = {
        "random": 0.2,
        "somewhat hard": expit(0.5 * difficulty - 1.45),
        "hard": expit(2 * difficulty - 2.2),
        "hard positive": truth * expit(2 * difficulty - 0.7),
    }[kind]
    study = Study(truth, x, np.where(rng.random(size) < chance, np.nan, y))
    default = study.compare()
    shared = {"Shared cases lead": core(default).on_shared_cases}
    return {
        "default": verdict(default, effect) | ({} if effect else shared),
        "`--pairing joint`": verdict(study.compare(pairing="joint"), effect),
    }


def clusters(population, effect, rng):
    study, rows = population.draw(rng, effect), {}
    for name, model in (("default", None), ("`--model binormal`", "binormal")):
        rows[name] = verdict(study.compare(model=model), effect)
        if not effect:
            interval = study.estimate(model=model).confidence_interval()
            rows[name]["Coverage"] = covers(interval, population.auc)
    return rows


def floored(size, effect, rng):
    """Two useless scores, of which the first is 0 for 95% of the cases."""
    truth = rng.random(size) < 0.15
    x, y = rng.normal(size=(2, size))
    study, rows = Study(truth, np.maximum(x - 1.645, 0), y + effect * truth), {}
    for name, model in (("default", None), ("`--model binormal`", "binormal")):
        rows[name] = verdict(study.compare(model=model), effect)
        if not effect:
            rows[name]["Coverage"] = covers(study.estimate(model=model).confidence_interval(), 0.5)
    return rows


def few_values(population, effect, rng):
    """The interval is judged against the kind of area that the report says it has."""
    study = population.draw(rng, population.worse() if effect else None)
    table = {"truth": study.truth, "a": study.x, "b": study.y}
    tables = rocstrata.compare(table, score=["a", "b"]).tables
    first, pvalue = tables["estimates"].iloc[0], tables["comparisons"]["pvalue"].iloc[0]
    if effect:
        return {"Power": rejects(pvalue)}
    true = population.area("empirical" if np.isnan(first["a"]) else "binormal")
    return {"Size": rejects(pvalue), "Coverage": covers(limits(first), true)}


def chosen_cutoff(n, rule, effect, rng):
    """The truth is what each model's chosen cut-off does in the population."""
    truth, shifts = simulate.classes(n), np.array([1.5, 1.5 - effect])
    a, b = simulate.correlated(rng, len(truth), 0.6) + np.outer(shifts, truth)
    table = {"truth": truth, "a": a, "b": b}
    tables = rocstrata.compare(
        table, score=["a", "b"], threshold=rule, measure="balanced_accuracy"
    ).tables
    pair, cuts = tables["comparisons"].iloc[0], tables["thresholds"]["threshold"].to_numpy()
    if effect:
        return {"Power": rejects(pair["pvalue"])}
    points = tables["operating_points"].query("condition == 'a'").set_index("measure")
    balanced = (ndtr(1.5 - cuts) + ndtr(cuts)) / 2
    events = {"Size": 1 - covers(limits(pair), balanced[0] - balanced[1])}
    events["Cut-offs differ"] = rejects(pair["pvalue"])
    for name, true in (("sensitivity", ndtr(1.5 - cuts[0])), ("specificity", ndtr(cuts[0]))):
        row = points.loc[name]
        events[f"Coverage of {name}"] = covers(limits(row), true)
        apparent = rocstrata.binomial_interval(int(row["k"]), int(row["n"]))
        events[f"Apparent {name}"] = covers(apparent, true)
    return events


def draw_risks(n, separation, effect, rng):
    """Two models whose logits are twice too large. The classes' sizes vary."""
    truth, separations = rng.random(sum(n)) < n[1] / sum(n), separation - np.array([[0], [effect]])
    scores = simulate.correlated(rng, len(truth), 0.5) + separations * (truth - 0.5)
    return Study(truth, *expit(2 * (separations * scores + np.log(n[1] / n[0]))))


@cache
def true_value(measure, n, separation):
    """By integration over the two normal distributions."""
    if measure == "log_loss":
        scores = ndtri((np.arange(200_000) + 0.5) / 200_000) + separation * np.c_[[-0.5, 0.5]]
        logits = 2 * (separation * scores + np.log(n[1] / n[0]))
        return np.average(np.logaddexp(0, logits * np.c_[[1, -1]]).mean(axis=1), weights=n)
    at = float(measure.partition("@")[2])
    width = 1 - at if "sensitivity" in measure else at
    return width * ndtr(separation + ndtri(width * (np.arange(100_000) + 0.5) / 100_000)).mean()


def skewed(measure, n, separation, effect, rng):
    study = draw_risks(n, separation, effect, rng)
    options = {"measure": measure, "model": None if measure == "log_loss" else "empirical"}
    if effect:
        return rejections("Power", study.compare(**options))
    estimate, true = study.estimate(**options), true_value(measure, n, separation)
    return coverage(estimate, true) | rejections("Size", study.compare(**options))


@cache
def true_failure_auc(accuracy):
    truth, x, *_ = classes.draw(np.random.default_rng(0), 1_000_000, accuracy)
    return rocstrata.estimate(truth, x, "failure_auc").value


def failures(size, accuracy, effect, rng):
    """For the power, the second model's confidence is blurred."""
    truth, x, y, _ = classes.draw(rng, size, accuracy)
    surety = [np.log(p.max(axis=1) / np.sort(p)[:, :-1].sum(axis=1)) for p in (x, y)]
    confidence = surety[0], surety[1] + effect * rng.normal(size=size)
    result = rocstrata.compare_scores(truth, x, y, "failure_auc", confidence=confidence)
    if effect:
        return rejections("Power", result)
    estimate = rocstrata.estimate(truth, x, "failure_auc")
    return coverage(estimate, true_failure_auc(accuracy)) | rejections("Size", result)


def without_a_test(measure, n, effect, rng):
    """The second model has the same true value, but a narrower spread or more cases."""
    if measure.startswith("partial"):
        unequal = Population(0.9, n, design="unequal")
        study = unequal.draw(rng, unequal.worse() if effect else None)
        options = {"model": "empirical"}
    else:
        logits = rng.normal(0, 1.5, sum(n))
        truth = rng.random(sum(n)) < expit(logits)
        coarse = np.where(logits > 0, 0.73415, 0.26585)  # each half's mean risk
        study = Study(truth, expit(logits + effect), coarse + rng.uniform(-1e-3, 1e-3, sum(n)))
        options = {}
    result = study.compare(measure=measure, **options)
    classical = study.compare(measure=measure, inference="classical", **options)
    events = {"Tested": not np.isnan(result.pvalue)} if not effect else {}
    events |= verdict(result, effect)
    events["Power, classical" if effect else "Size, classical"] = rejects(classical.pvalue)
    if not effect and not options:
        interval = study.estimate(measure=measure, **options).confidence_interval()
        events["Coverage"] = covers(interval, 0)
    return events


def findings(size, prevalences, areas, effect, rng):
    truth = simulate.findings(rng, size, prevalences)
    x, y = simulate.correlated(rng, truth.size, 0.6).reshape(2, *truth.shape)
    study = Study(
        truth, simulate.binormal(x, truth, areas), simulate.binormal(y, truth, areas - effect)
    )
    result = study.compare()
    if effect:
        return rejections("Power", result)
    events = {"Classical": result.inference == "classical"} | rejections("Size", result)
    return events | coverage(study.estimate(), areas.mean())


JOINT, BINORMAL = {"only_shown": ("`--pairing joint`",)}, {"only_shown": ("`--model binormal`",)}
FINDINGS = [
    ("14 findings of 2% to 30%, 1,000 cases", 1000, np.geomspace(0.02, 0.3, 14), (0.9, 0.7), 0.015),
    ("5 findings of 20%, 250 cases", 250, np.full(5, 0.2), (0.95, 0.95), 0.02),
    ("findings of 0.5%, 20% and 30%, 3,000 cases", 3000, np.r_[0.005, 0.2, 0.3], (0.9, 0.8), 0.03),
]
SECTIONS = [
    Section(
        "Default: fully paired binormal curves",
        "Separate fits with their correlation, beside ROCKIT's joint fit on the same studies.",
        [
            scenario(str(population), paired_curves, population, effect=True, **JOINT)
            for population in (Population(0.8, (100, 100)), Population(0.85, (40, 40), "ratings"))
        ],
    ),
    Section(
        "Default: blanks",
        "Two equal models, of which the second leaves a fifth of the cases blank: at random, or "
        "more often where a case is hard for both. For the power, the first is better.",
        [
            scenario(f"{size} cases, {kind} blanks", blanks, size, kind, effect=0.27, **JOINT)
            for size, kind in (
                (300, "random"),
                (300, "somewhat hard"),
                (300, "hard"),
                (100, "hard"),
                (300, "hard positive"),
            )
        ],
    ),
    Section(
        "Default: repeated clusters",
        "The empirical area, where hard patients have more rows than easy ones.",
        [
            scenario(label, clusters, population, effect=0.05, **BINORMAL)
            for label, population in (
                ("100 patients of about 3 to 30 rows", Clusters(100, 8, 0.2, 0.8, 0.6, 0.6)),
                ("40 patients of 3 to 300 rows, area 0.92", Clusters(40, 15, 0.2, 0.92, 1.2, 0.8)),
            )
        ],
    ),
    Section(
        "Default: extrapolated and degenerate fits",
        "In the first rows both scores are useless, and one is 0 for 95% of the cases. In the "
        "others, the scores have so few values that many fits are degenerate, and each interval is "
        "judged against the kind of area that is reported.",
        [
            scenario("1,000 cases, a floor", floored, 1000, effect=0.2, **BINORMAL),
            *(
                scenario(str(population), few_values, population, effect=True)
                for population in (
                    Population(0.99, (40, 40), "ratings"),
                    Population(0.85, (100, 100), "heavy ties"),
                )
            ),
        ],
    ),
    Section(
        "Default: a cut-off chosen on the same cases",
        "Two equal models with an area of 0.86. Coverage is of what the chosen cut-off does in the "
        "population; the apparent columns give it for Wilson's interval around the observed "
        "counts. The test is of balanced accuracy, and its size is at the true difference between "
        "the two chosen cut-offs. Those differ even for equal models, and the next rate says how "
        "often the test finds that.",
        [
            scenario(f"{n[0]} + {n[1]} cases, {rule}", chosen_cutoff, n, rule, effect=0.6)
            for n, rule in (
                ((50, 50), "youden"),
                ((200, 40), "youden"),
                ((100, 100), "sensitivity=0.9"),
            )
        ],
    ),
    Section(
        "Default: measures that a few cases decide",
        "The jackknife's variance and degrees of freedom. Log loss is of two overconfident models. "
        "Rows give the expected negatives + positives, and the classes' separation in standard "
        "deviations. For the power of `failure_auc`, one model's confidence is blurred.",
        [
            *(
                scenario(f"`{m}`, {n[0]} + {n[1]}, {d}", skewed, m, n, d, effect=effect)
                for m, n, d, effect in (
                    ("log_loss", (50, 50), 3, 1.3),
                    ("log_loss", (100, 100), 1.2, 0.8),
                    ("log_loss", (500, 500), 2.5, 0.35),
                    ("partial_auc@0.1", (70, 300), 1.5, 0.6),
                    ("partial_auc@0.2", (60, 60), 1.8, 0.6),
                    ("partial_auc@0.2", (400, 400), 1.5, 0.25),
                    ("partial_auc_sensitivity@0.8", (200, 40), 1.5, 0.7),
                )
            ),
            *(
                scenario(f"`failure_auc`, 500 cases, accuracy {a}", failures, 500, a, effect=blur)
                for a, blur in ((0.97, 8), (0.9, 3))
            ),
        ],
    ),
    Section(
        "Default: no valid test",
        "A study without a p-value counts as not rejecting, so the default has neither size nor "
        "power here. The partial area is against 300 + 300 cases. Both models of the other rows "
        "are calibrated, and one has two risks only; for the power, the other's logits are 0.5 too "
        "high.",
        [
            scenario(f"`{measure}`, {n[0]} + {n[1]} cases", without_a_test, measure, n, effect=0.5)
            for measure, n in (
                ("partial_auc@0.1", (30, 100)),
                ("ece@10", (250, 250)),
                ("ici", (250, 250)),
            )
        ],
        {"Tested": ANY},
    ),
    Section(
        "Default: a mean over findings",
        "The macro empirical area. The first rate says how often the errors were enough for the "
        "classical test.",
        [
            scenario(label, findings, size, shares, np.linspace(*areas, len(shares)), effect=gap)
            for label, size, shares, areas, gap in FINDINGS
        ],
    ),
]
