"""Ranks, tests over data sets and FROC, against csranks, R, SciPy, MONAI and picai_eval."""

from functools import partial

import numpy as np

import rocstrata
from validation.agreement import data, expected

BENCHMARKS = {"simulated": "benchmark_simulated", "garcia_herrera": "benchmark_garcia_herrera"}
CAMELYON16 = [f"froc@{rate:g}" for rate in (0.25, 0.5, 1, 2, 4, 8)]


def leaderboard(level=0.95):
    options = {"measure": "auroc", "inference": "classical", "confidence_level": level}
    return rocstrata.compare(data("leaderboard_simulated"), **options).tables


def covariance():
    theirs, tables = expected("leaderboard_covariance").set_index("model"), leaderboard()
    for row in tables["estimates"].itertuples():
        yield row.estimate, theirs.loc[row.condition, "auc"]
        yield row.se**2, theirs.loc[row.condition, f"cov_{row.condition}"]
    for x, y, se in tables["comparisons"][["condition_x", "condition_y", "se"]].to_numpy():
        of_x, of_y = theirs[f"cov_{x}"], theirs[f"cov_{y}"]
        yield se**2, of_x[x] + of_y[y] - 2 * of_x[y]


def ranks():
    rows = expected("leaderboard_ranks").query("scope == 'simultaneous' and stepdown == 1")
    for level, theirs in rows.groupby("level"):
        ours = leaderboard(level)["ranks"].set_index("condition").loc[theirs["model"]]
        for our_name, name in (("rank", "rank"), ("rank_low", "low"), ("rank_high", "high")):
            yield from zip(ours[our_name], theirs[name], strict=True)
    ours = leaderboard()["ranks"].set_index("condition")
    for row in expected("leaderboard_best").itertuples():
        yield ours.loc[row.model, "rank_low"] <= row.top, row.in_set
        if row.top == 1:
            yield ours.loc[row.model, "in_best_set"], row.in_set


def over_datasets():
    columns = {"wilcoxon_t": "statistic", "wilcoxon_p_normal": "pvalue"}
    columns |= {"wilcoxon_p_exact": "pvalue_exact", "wilcoxon_p_normal_holm": "pvalue_adjusted"}
    for name, rows in expected("benchmarks").groupby("dataset"):
        tables = rocstrata.compare(data(BENCHMARKS[name]), dataset="dataset").tables
        pairs = tables["comparisons"].set_index(["condition_x", "condition_y"])
        mean_ranks, friedman = tables["ranks"].set_index("condition")["mean_rank"], tables["tests"]
        for row in rows.itertuples():
            if row.quantity in columns:
                yield pairs.loc[(row.model_x, row.model_y), columns[row.quantity]], row.value
            elif row.quantity == "mean_rank":
                yield mean_ranks[row.model_x], row.value
            elif row.quantity in ("friedman_chi2", "friedman_p"):
                column = "pvalue" if row.quantity == "friedman_p" else "statistic"
                yield friedman[column].item(), row.value


def froc(program):
    for dataset, rows in expected("froc").groupby("dataset"):
        marks = data("marks_simulated")
        if dataset == "rounded":
            marks = marks.assign(rating=np.ceil(10 * marks["rating"]) / 10)
        measures = ["cpm", "lesion_ap", "froc@0.125", *CAMELYON16]
        estimates = rocstrata.compare(marks, measure=measures).tables["estimates"]
        by_case = rocstrata.compare(marks, measure="auroc").tables["estimates"]
        estimates = estimates.set_index(["condition", "measure"])
        for row in rows.query("program in (@program, 'count')").itertuples():
            ours = estimates.loc[row.modality]
            values = {
                "cases": ours["n"].iloc[0],
                "lesions": ours["n_positive"].iloc[0],
                "false_marks": ours["n_false_marks"].iloc[0],
                "mean_luna16": ours.loc["cpm", "estimate"],
                "mean_camelyon16": ours.loc[CAMELYON16, "estimate"].mean(),
                "average_precision": ours.loc["lesion_ap", "estimate"],
                "case_auc": by_case.set_index("condition").loc[row.modality, "estimate"],
            }
            # picai_eval takes the last point below a rate, which differs where ratings tie.
            if row.quantity == "sensitivity" and (program == "monai" or dataset == "continuous"):
                yield ours.loc[f"froc@{row.false_marks_per_case:g}", "estimate"], row.value
            elif row.quantity in values:
                yield values[row.quantity], row.value


CHECKS = [
    ("pROC 1.19.1", "the areas of 8 models, and their covariance", 1e-12, covariance),
    ("csranks 1.2.3", "simultaneous step-down ranks, and best sets", 0, ranks),
    ("R 4.5.3, SciPy 1.17.1", "mean ranks, Friedman's and Wilcoxon's tests", 1e-9, over_datasets),
    ("MONAI 1.6.2", "FROC sensitivities and their means", 1e-12, partial(froc, "monai")),
    ("picai_eval 1.4.13", "lesion AP, case AUC and FROC", 1e-6, partial(froc, "picai_eval")),
]
