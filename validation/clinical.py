"""Baseline tables, risk groups, the bivariate model and validation sizes, against R's packages."""

from functools import partial

import numpy as np
from scipy.special import logit

import rocstrata
from rocstrata.proportions.bivariate import fit_studies
from validation.agreement import data, expected

VARIABLES = ["age", "volume", "sex", "stage", "scanner"]


def baseline(table, by):
    groups = {"describe_by": by} if by == "split" else {}
    options = {"score": "age", "model": "empirical", "describe": VARIABLES, **groups}
    rows = rocstrata.compare(table, ignore="split", **options).tables["baseline"]
    return rows.replace({"group": {"negative": "0", "positive": "1"}})


def summaries():
    tables = {by: baseline(data("baseline_simulated"), by) for by in ("split", "truth")}
    for row in expected("baseline_summary").itertuples():
        ours = tables[row.by].query("variable == @row.variable and group == @row.group")
        if row.quantity.startswith("count_"):
            counts = ours.set_index("level")["count"]
            yield counts[row.quantity.removeprefix("count_")], row.value
        elif not row.quantity.endswith("type2"):
            yield ours[row.quantity].iloc[0], row.value


def standardized_differences():
    for row in expected("baseline_smd").itertuples():
        table = data("baseline_simulated")
        pair = table[table[row.by].astype(str).isin([row.group_x, row.group_y])]
        ours = baseline(pair, row.by).query("variable == @row.variable")["smd"].iloc[0]
        yield ours, row.smd if row.comparable else np.nan


def risk_groups():
    tests = expected("risk_groups_tests").set_index(["time_column", "quantity"])["value"]
    for (column, time), rows in expected("risk_groups_km").groupby(["time_column", "time"]):
        options = {"truth": "status", "time": column, "score": "full_3", "horizon": time}
        tables = rocstrata.compare(data("gbsg"), **options, risk_groups=[0.4, 0.6]).tables
        for ours, row in zip(tables["risk_groups"].itertuples(), rows.itertuples(), strict=True):
            yield ours.n, tests[column, f"n_{row.group}"]
            yield 1 - ours.risk, row.survival
            yield from [(1 - ours.ci_high, row.low), (1 - ours.ci_low, row.high)]
        log_rank = tables["tests"].query("test == 'log_rank'").iloc[0]
        yield log_rank["statistic"], tests[column, "logrank_chi2"]


def studies(dataset):
    if dataset == "simulated_6to10":
        return data("tables_simulated").iloc[5:10]
    return data(f"tables_{dataset}")


def fitted(table, group=None, **options):
    correct = table[["TP", "TN"]].to_numpy(float)
    return fit_studies(correct, correct + table[["FN", "FP"]].to_numpy(), group, **options)


def bivariate(method, nodes, inference):
    """The report gives the means, and the model behind it all else."""
    for dataset, rows in expected("bivariate").query("method == @method").groupby("dataset"):
        theirs = rows.set_index("quantity")["value"]
        pooled = rocstrata.compare(studies(dataset), inference=inference).tables["pooled"]
        model = fitted(studies(dataset), nodes=nodes)
        yield from [(model.loglik, theirs["loglik"]), (model.between[0, 1], theirs["tau_cov"])]
        # At the bound, lme4's errors are not those of the full Hessian.
        has_errors = method == "our_quadrature" or dataset != "simulated_6to10"
        for side, row in enumerate(pooled.itertuples()):
            yield logit(row.estimate), theirs[f"logit_{row.measure}"]
            yield row.tau2, theirs[f"tau2_{row.measure}"]
            if has_errors:
                yield model.covariance[side, side] ** 0.5, theirs[f"se_logit_{row.measure}"]
            if has_errors and method == "glmer_laplace":
                yield row.ci_low, theirs[f"{row.measure}_low"]
                yield row.ci_high, theirs[f"{row.measure}_high"]


def covariate():
    theirs = expected("bivariate").query("method == 'glmer_laplace_covariate'")
    theirs = theirs.set_index("quantity")["value"]
    tables = rocstrata.compare(studies("simulated"), by="test", inference="classical").tables
    test = tables["tests"].query("method == 'likelihood_ratio'").iloc[0]
    yield from [(test["statistic"], theirs["lr_chi2"]), (test["pvalue"], theirs["lr_p"])]
    means = tables["bivariate"].set_index(["measure", "group"])["estimate"]
    for rate in ("sensitivity", "specificity"):
        effect = logit(means[rate, "model"]) - logit(means[rate, "reader"])
        yield effect, theirs[f"effect_logit_{rate}"]


def validation_sizes(column):
    """As ratios. We plan for a calibrated model, whose linear predictor is normal."""
    for row in expected("validation_size").itertuples():
        options = {"auc": row.c, "prevalence": row.prevalence, "width": row.c_width}
        if row.oe == 1:
            options["oe_width"] = row.oe_width
        if row.distribution != "beta":
            options["slope_width"] = row.slope_width
        if row.distribution == "normal":
            options["linear_predictor"] = [row.parameter_1, row.parameter_2]
        for ours in rocstrata.sample_size(**options).tables["size"].itertuples():
            name = {"auc": "c", "observed_expected": "oe"}.get(ours.criterion, "slope")
            if column == "exact":
                yield ours.exact_cases / getattr(row, f"exact_{name}"), 1
            else:
                yield ours.cases / getattr(row, f"n_{name}"), 1


CHECKS = [
    ("R 4.5.3", "the baseline table", 1e-10, summaries),
    ("tableone 0.13.2", "standardized differences", 1e-12, standardized_differences),
    ("survival 3.8", "risk groups: Kaplan-Meier limits and the log-rank test", 1e-9, risk_groups),
    ("lme4 2.0", "the bivariate model", 1e-5, partial(bivariate, "glmer_laplace", 1, "classical")),
    ("The same", "with a covariate", 1e-4, covariate),
    (
        "A separate quadrature",
        "the default bivariate model",
        1e-4,
        partial(bivariate, "our_quadrature", 15, "auto"),
    ),
    ("pmvalsampsize 0.1.0", "validation sizes, as ratios", 3e-3, partial(validation_sizes, "n")),
    ("Its formulas, unrounded", "the same", 1e-6, partial(validation_sizes, "exact")),
]
