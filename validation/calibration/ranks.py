"""Ranks of models, tests over data sets, and FROC."""

from functools import cache, partial

import numpy as np
import pandas as pd
from scipy.special import expit

import rocstrata
from validation import simulate
from validation.calibration.trials import limits
from validation.monte_carlo import COVERAGE, SIZE, Scenario, Section, Target, covers, rejects

RANKS = dict.fromkeys(("Coverage, all ranks", "Coverage, best set"), Target(0.94, 1))
OF_MARKS = ["froc@0.25", "froc@1", "froc@4", "cpm", "lesion_ap"]
SEPARATION = 1.8


def independent(rng, skills, size=150):
    """Some models are more alike than others. Their noise has a variance of 1."""
    truth, loadings = simulate.classes(size), np.linspace(0.3, 0.9, len(skills))[:, None]
    own = np.sqrt(1 - loadings**2) * rng.normal(size=(len(skills), len(truth)))
    scores = skills[:, None] * truth + loadings * rng.normal(size=len(truth)) + own
    return pd.DataFrame({"truth": truth * 1, **{f"m{i}": s for i, s in enumerate(scores)}})


def probabilities(rng, skills):
    table = independent(rng, skills)
    scores = table.filter(like="m")
    return table.assign(**expit(skills * (scores - skills / 2)))


def clustered(rng, skills, patients=60):
    """Each model has its own offset for each patient, who has five cases."""
    table, patient = independent(rng, skills, patients * 5 // 2), np.arange(patients * 5) // 5
    offsets = 0.7 * rng.normal(size=(patients, len(skills)))[patient]
    return table.assign(**(table.filter(like="m") + offsets), patient=patient)


def seeded(rng, skills, seeds=3):
    """Each run has its own skill, and some noise of its own."""
    table = independent(rng, skills).rename_axis("case").reset_index()
    scores, runs = table.filter(like="m"), []
    for seed in range(seeds):
        gain = table[["truth"]].to_numpy() * rng.normal(0, 0.12, len(skills))
        runs.append(table.assign(**(scores + gain + rng.normal(0, 0.4, scores.shape)), seed=seed))
    return pd.concat(runs)


def of_findings(rng, skills):
    tables = [independent(rng, skills * scale, 60) for scale in (0.7, 1.0, 1.3)]
    order = [rng.permutation(120) for _ in tables]
    return pd.concat(
        table.assign(case=cases, finding=f"f{i}")
        for i, (table, cases) in enumerate(zip(tables, order, strict=True))
    )


def verdict_on_ranks(ranks, skills):
    """Equal models share all their ranks, so each one's interval must hold them all."""
    ranks = ranks.set_index("condition").loc[[f"m{i}" for i in range(len(skills))]]
    best_rank = 1 + (skills > skills[:, None]).sum(axis=1)
    worst_rank = len(skills) - (skills < skills[:, None]).sum(axis=1)
    is_covered = (ranks["rank_low"] <= best_rank) & (ranks["rank_high"] >= worst_rank)
    is_best, in_set = best_rank == 1, ranks["in_best_set"].to_numpy()
    verdict = {"Coverage, all ranks": is_covered.all(), "Coverage, best set": in_set[is_best].all()}
    if not is_best.all():
        verdict["Others ruled out"] = 1 - in_set[~is_best].mean()
    return verdict


def leaderboard(make, skills, options, rng):
    table = make(rng, skills)
    named = {"truth": "truth", "score": [f"m{i}" for i in range(len(skills))]}
    return verdict_on_ranks(rocstrata.compare(table, **named, **options).tables["ranks"], skills)


def skills_of(models, best, spread):
    return np.linspace(best, best - spread, models)


def rank_scenarios():
    for models in (5, 20):
        for spread, kind in ((0, "equal"), (0.7, "spread out")):
            trial = partial(leaderboard, independent, skills_of(models, 1.5, spread), {})
            yield f"{models} models, {kind}; A_z", trial
            few = partial(independent, size=60)
            trial = partial(leaderboard, few, skills_of(models, 2.0, spread), {"measure": "auroc"})
            yield f"{models} models, {kind}; AUROC with few errors", trial
    for make, options, kind in (
        (probabilities, {"measure": "brier"}, "Brier score"),
        (independent, {"measure": "auprc"}, "AUPRC"),
        (independent, {"measure": "fpr95"}, "FPR95"),
        (clustered, {"cluster": "patient"}, "60 clusters"),
        (seeded, {"iteration": "seed"}, "3 seeds"),
        (of_findings, {"task": "finding"}, "3 findings"),
    ):
        for spread, name in ((0, "equal"), (0.7, "spread out")):
            trial = partial(leaderboard, make, skills_of(5, 1.5, spread), options)
            yield f"5 models, {name}; {kind}", trial


def over_datasets(count, spread, rng):
    """Accuracies with two decimals, so that many tie."""
    skills, ease = skills_of(5, 0, spread), rng.normal(1.3, 0.6, count)
    accuracy = expit(ease + skills[:, None] + 0.25 * rng.standard_t(5, (5, count))).round(2)
    table = pd.DataFrame({f"m{i}": values for i, values in enumerate(accuracy)})
    tables = rocstrata.compare(table.assign(dataset=range(count)), dataset="dataset").tables
    pairs, kind = tables["comparisons"], "power" if spread else "size"
    return {
        f"Friedman, {kind}": rejects(tables["tests"]["pvalue"].item()),
        f"First against last, {kind}": rejects(pairs["pvalue"].iloc[3]),
        f"Any adjusted pair, {kind}": rejects(pairs["pvalue_adjusted"].min()),
    }


def by_definition(table, names):
    """Each measure of one detector, with no code of rocstrata."""
    cases, lesions = table["case"].nunique(), (table["lesion"] > 0).sum()
    counts = pd.crosstab(-table["rating"], table["lesion"] > 0).cumsum()
    rates, found = np.append(0, counts[False] / cases), np.append(0, counts[True])
    values = {f"froc@{x:g}": np.interp(x, rates, found / lesions) for x in 2.0 ** np.arange(-3, 4)}
    values["cpm"] = np.mean(list(values.values()))
    values["lesion_ap"] = np.diff(found) @ (counts[True] / counts.sum(axis=1)) / lesions
    return {name: values[name] for name in names}


def marks(rng, with_lesions, without, separations, step):
    table = simulate.marks(rng, with_lesions, without, separations)
    return table.assign(rating=(table["rating"] / step).round())


@cache
def true_values(with_lesions, without, step):
    times = 400_000 // (with_lesions + without)
    rng = np.random.default_rng(0)
    table = marks(rng, with_lesions * times, without * times, {"x": SEPARATION}, step)
    return by_definition(table, OF_MARKS)


def detectors(with_lesions, without, step, gain, rng):
    table = marks(rng, with_lesions, without, {"x": SEPARATION, "y": SEPARATION + gain}, step)
    tables = rocstrata.compare(table, measure=OF_MARKS).tables
    pvalues = tables["comparisons"].set_index("measure")["pvalue"]
    if gain:
        return {name: {"Power": rejects(pvalues[name])} for name in OF_MARKS}
    of_x = tables["estimates"].query("condition == 'x'").set_index("measure")
    return {
        name: {"Coverage": covers(limits(of_x.loc[name]), true), "Size": rejects(pvalues[name])}
        for name, true in true_values(with_lesions, without, step).items()
    }


SECTIONS = [
    Section(
        "Ranks and the best set",
        "There are 150 cases of each class, and the best area is 0.86; with few errors, 60 and "
        "0.92. Spread out, the worst is 0.71 or 0.82. The scores correlate from 0.1 to 0.8. Where "
        "the models are equal, every interval must span all ranks, and the best set must hold "
        "every model. Others ruled out: the proportion of the worse models that the best set "
        "leaves out, which is its power.",
        [
            # Five equal models are the hardest case, and lie near the target.
            Scenario(label, trial, runs=5000 if label.startswith("5 models, equal") else 1000)
            for label, trial in rank_scenarios()
        ],
        RANKS,
    ),
    Section(
        "Tests over data sets",
        "Five models have one accuracy on each data set, with two decimals. For the power, their "
        "logits are spread over 0.4, which is 1.2 times their noise.",
        [
            Scenario(
                f"{count} data sets",
                partial(over_datasets, count, 0),
                partial(over_datasets, count, 0.4),
                runs=1000,
            )
            for count in (6, 12, 30)
        ],
        {
            f"{test}, size": Target(0, SIZE.high)
            for test in ("Friedman", "First against last", "Any adjusted pair")
        },
    ),
    Section(
        "FROC",
        "A case with lesions has 1 to 4, and every case about 6 false marks, in clusters. Two "
        "detectors share half of those, and miss a twelfth of the lesions each. The CPM is about "
        "0.69. For the power, one detector rates the lesions higher by 0.35 standard deviations.",
        [
            Scenario(
                f"{with_lesions} cases with lesions and {without} without{ratings}",
                partial(detectors, with_lesions, without, step, 0),
                partial(detectors, with_lesions, without, step, 0.35),
                runs=2000,
            )
            for with_lesions, without, step, ratings in (
                (50, 0, 1e-4, ""),
                (50, 100, 1e-4, ""),
                (50, 50, 0.8, ", about 9 distinct ratings"),
                (200, 200, 1e-4, ""),
            )
        ],
        {"Coverage": COVERAGE, "Size": SIZE},
    ),
]
