"""Compare with what other programs computed. Their data are not ours to ship."""

import math
import os
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import xlogy

import rocstrata
from validation.internals import core

FOLDER = Path(os.environ.get("ROCSTRATA_REFERENCE", Path(__file__).parents[2] / "shared/reference"))
MISSING = "The reference values were skipped: set ROCSTRATA_REFERENCE to the folder that has them."
ORIGIN = (
    "The data are public sets (Van Dyke, Franken, Kundel, Hupse, aSAH, mitotic figures, Tecator, "
    "Wisconsin, calcifications) that mostly come from GPL packages, so neither they nor the other "
    "programs' results are in this repository. Intervals and tests are compared under "
    "`--inference classical`. Degrees of freedom are compared as 1/df. pROC's "
    "power at an area that it searched for is compared to three decimals. Where a likelihood "
    "has no finite maximum (Van Dyke's reader 4 in modality 2), the others print its limit and we "
    "the empirical area, so that area and the binormal means that include it are not compared."
)
LABELS = ("reader", "modality", "modality_x", "modality_y", "modality_a", "modality_b")


def expected(name):
    return pd.read_csv(FOLDER / "expected" / f"{name}.csv", dtype=dict.fromkeys(LABELS, "str"))


@cache
def data(name):
    table = pd.read_csv(FOLDER / "data" / f"{name}.csv", dtype={"reader": "str", "modality": "str"})
    return table.assign(truth=table["outcome"] == "Poor") if name == "asah" else table


def scores(dataset, reader, *modalities):
    """The truth, and one reader's score under each modality."""
    table = data(dataset)
    if dataset == "asah":
        return table["truth"], *(table[marker] for marker in modalities)
    if reader is not None:
        table = table[table["reader"] == reader]
    wide = table.pivot(index=["case", "truth"], columns="modality", values="rating")
    return wide.index.get_level_values("truth"), *(wide[m].to_numpy() for m in modalities)


def marker(dataset, subset, name):
    if dataset != "asah":
        return scores(dataset, name.removeprefix("reader"), "1")
    table = data(dataset)
    return table["truth"], table[name].where((table["gender"] == subset) | (subset == "all"))


def fields(result, row, names):
    """Pairs of our value and theirs, from 'ours=theirs' or a name that both use."""
    for name in names.split():
        ours, _, theirs = name.partition("=")
        yield getattr(result, ours), getattr(row, theirs or ours)


def labroc():
    for row in expected("labroc").itertuples():
        fit = rocstrata.fit_binormal(*scores(row.dataset, row.reader, row.modality))
        yield fit.status == "ok", row.status == "ok"
        if row.status == "ok":
            yield fit.auc, row.az
            se_a, se_b = np.sqrt(np.diag(fit.covariance))
            yield from fields(fit, row, "a b se=se_az loglik")
            yield from [
                (se_a, row.se_a),
                (se_b, row.se_b),
                (fit.covariance[0, 1] / se_a / se_b, row.corr_ab),
            ]


def strata():
    for dataset, rows in expected("strata").groupby("dataset"):
        ours = rocstrata.compare(FOLDER / "data" / f"{dataset}.csv").tables["estimates"]
        for found, row in zip(ours.itertuples(), rows.itertuples(), strict=True):
            yield (found.group, found.status) == (row.stratum, row.status), True
            yield from fields(
                found,
                row,
                "n_negative=n_neg n_positive=n_pos a b auc=az" + " se=se_az" * (row.status == "ok"),
            )


def proproc():
    for row in expected("proproc").itertuples():
        fit = rocstrata.fit_proper(*scores(row.dataset, row.reader, row.modality))
        yield fit.status == "ok", row.status == "ok"
        if row.status == "ok":
            regular = row.near_d_a_zero == "no"
            yield from fields(fit, row, "auc loglik" + " d_a c se=se_auc" * regular)


JOINT = (
    "a_x b_x a_y b_y rho_negative=rho_neg rho_positive=rho_pos auc_x=az_x auc_y=az_y se_x se_y "
    "correlation=corr_az"
)


@cache
def joint_fits(name):
    rows = (
        expected(name).query("status == 'ok'")
        if name == "corroc2"
        else expected(name).assign(modality_x="1", modality_y="2")
    )
    return [
        (
            rocstrata.fit_bivariate(
                *scores(row.dataset, row.reader, row.modality_x, row.modality_y)
            ),
            row,
        )
        for row in rows.itertuples()
    ]


def joint_estimates(name):
    for fit, row in joint_fits(name):
        yield from fields(fit, row, JOINT)


def joint_statistics(name):
    for fit, row in joint_fits(name):
        yield from [
            (fit.test_area(inference="classical").statistic, row.z_area),
            (fit.test_curves().statistic, row.chi2),
        ]
        yield fit.loglik, row.loglik
        if name == "corroc2":
            yield -fit.test_tpf(0.1).statistic, row.z_tpf
        else:
            yield fit.test_area(inference="small-sample").statistic, row.z_probit


def proc_areas():
    for row in expected("proc_auc").itertuples():
        truth, score = marker(row.dataset, row.subset, row.marker)
        area = rocstrata.empirical_auc(truth, score)
        yield from [(area.auc, row.auc), (area.se**2, row.delong_var)]
        yield from zip(
            area.confidence_interval(inference="classical"),
            (row.ci95_lower, row.ci95_upper),
            strict=True,
        )
        tables = rocstrata.fit_curves({"truth": truth, "score": score}, model="empirical").tables
        raw, standardized = tables["partial_areas"]["estimate"]
        yield raw, row.pauc_fpf_0_02
        if not math.isnan(row.pauc_fpf_0_02_mcclish):  # pROC gives none below chance
            yield standardized, row.pauc_fpf_0_02_mcclish
        (best,) = tables["youden"].itertuples()
        yield from fields(
            best,
            row,
            "n_tied=youden_n_tied threshold=youden_lowest_positive_score sensitivity=youden_sens "
            "specificity=youden_spec",
        )


def proc_tests():
    for row in expected("proc_tests").itertuples():
        truth, x = marker(row.dataset, row.subset_a, row.marker_a)
        y = marker(row.dataset, row.subset_b, row.marker_b)[1]
        result = rocstrata.compare_auc(truth, x, y, model="empirical", inference="classical")
        yield from fields(result, row, "difference=diff_a_minus_b statistic")
        if row.design == "paired":
            yield result.pvalue, row.p_two_sided
            yield from zip(
                result.confidence_interval(), (row.ci95_lower, row.ci95_upper), strict=True
            )


def proc_points():
    names = {
        "sensitivity_at_specificity": "sensitivity@{}",
        "specificity_at_sensitivity": "specificity@{}",
    }
    for row in expected("proc_more").query("dataset == 'asah'").itertuples():
        if row.analysis in names or row.quantity == "raw":
            name = names.get(row.analysis, "partial_auc@{}").format(
                round(1 - row.at, 9) if row.quantity == "raw" else row.at
            )
            yield (
                rocstrata.estimate(
                    *marker("asah", row.subset_a, row.marker_a), name, model="empirical"
                ).value,
                row.value,
            )


def dtcompair():
    for row in expected("dtcompair").itertuples():
        if row.dataset == "asah":
            truth, x, y = scores("asah", None, "s100b", "wfns")
            calls = x >= 0.205, y >= 3
        else:
            truth, *ratings = scores("vandyke", "1", "1", "2")
            calls = [rating >= 3 for rating in ratings]
        name = {"lr_pos": "lr_positive", "lr_neg": "lr_negative"}.get(row.measure, row.measure)
        if row.method == "single" and (
            row.quantity in ("estimate", "se", "se_log") or "lr" in name
        ):
            found = rocstrata.estimate(truth, calls[int(row.test) - 1], name, threshold=1)
            ours = {"estimate": found.value, "se": found.se, "se_log": found.se / found.value}
            ours["ci95_lower"], ours["ci95_upper"] = found.confidence_interval()
            yield ours[row.quantity], row.value
        elif row.method == "mcnemar" and row.quantity == "p":
            yield rocstrata.compare_scores(truth, *calls, name, threshold=1).pvalue, row.value
        elif row.quantity in ("ratio", "se_log") and "/" in row.test:
            both = [calls[int(side) - 1] for side in row.test.split("/")]
            yield (
                getattr(rocstrata.compare_scores(truth, *both, name, threshold=1), row.quantity),
                row.value,
            )


def proc_power():
    for row in expected("proc_power").query("variance_method != 'obuchowski'").itertuples():
        options = {"confidence_level": 1 - row.alpha, "method": "obuchowski"}
        options |= (
            {"power": row.power}
            if row.solved_for == "n"
            else {"cases": round(row.n_pos + row.n_neg)}
        )
        if isinstance(row.pilot, str):
            markers = row.pilot.split()[1:]
            report = rocstrata.sample_size(
                data("asah")[["truth", *markers]], score=markers, model="empirical", **options
            )
        else:
            sides = "two-sided" if row.alternative == "two.sided" else "greater"
            report = rocstrata.sample_size(
                auc=row.auc_a,
                prevalence=1 / (1 + row.controls_per_case),
                alternative=sides,
                **options,
            )
        (plan,) = report.tables["size"].itertuples()
        if row.solved_for == "n":
            yield plan.exact_cases, row.n_pos + row.n_neg
        elif row.solved_for == "power":
            yield plan.power, row.power
        else:  # pROC finds this row's area by a search with a loose tolerance
            yield round(plan.power, 3), row.power


def clustered():
    cluster = data("mitotic_clustered").groupby("case")["cluster"].first().to_numpy()
    for row in expected("clustered").itertuples():
        truth, x, y = scores(row.dataset, None, row.modality_a, row.modality_b)
        result = rocstrata.compare_auc(
            truth, x, y, model="empirical", inference="classical", cluster=cluster
        )
        yield from fields(result, row, "auc_x=auc_a auc_y=auc_b se=se_diff pvalue=p_two_sided_z")
        yield rocstrata.empirical_auc(truth, x, cluster=cluster).se, row.se_a
        yield rocstrata.empirical_auc(truth, y, cluster=cluster).se, row.se_b


def binomial():
    for row in expected("binomial_ci").query("primary == 1").itertuples():
        found = rocstrata.binomial_interval(
            row.k, row.n, method=row.method, confidence_level=row.level
        )
        yield from fields(found, row, "low=lower high=upper")


def binomial_differences():
    for row in expected("binomial_diff_unpaired").itertuples():
        result = rocstrata.compare_proportions(
            row.k_a, row.n_a, row.k_b, row.n_b, correction=row.method != "newcombe"
        )
        yield from zip(result.confidence_interval(row.level), (row.lower, row.upper), strict=True)
    for row in expected("binomial_diff_paired").itertuples():
        result = rocstrata.compare_paired_proportions(row.both, row.only_a, row.only_b, row.neither)
        yield from zip(
            result.confidence_interval(row.level), (row.tango_lower, row.tango_upper), strict=True
        )
        yield from fields(result, row, "pvalue_midp=mcnemar_midp pvalue_exact=mcnemar_exact_p")
        if row.only_a + row.only_b:
            yield result.pvalue, row.mcnemar_chi2_p


OPERATORS = {
    "strong": "strong",
    "weak": "weak",
    "prd": "product",
    "wMAE": "mae",
    "wMSE": "mse",
    "wRMSE": "rmse",
}
MEASURES = {"sens": "sensitivity", "spec": "specificity", "ppv": "ppv", "npv": "npv"}


def softclassval():
    for name in ("softclassval", "softclassval_confusion"):
        rows = expected(name).rename(columns={"class": "ref_class"}).query("operator in @OPERATORS")
        for (dataset, iteration, operator), block in rows.groupby(
            ["dataset", "iteration", "operator"]
        ):
            table = data(dataset)[data(dataset)["iteration"] == iteration]
            sides = table.filter(like="ref_"), table.filter(like="pred_")
            place = [column.removeprefix("ref_") for column in sides[0]].index
            if name == "softclassval":
                result = rocstrata.soft_performance(*sides, operator=OPERATORS[operator])
                yield from (
                    (getattr(result, MEASURES[r.measure])[place(r.ref_class)], r.value)
                    for r in block.itertuples()
                )
            else:
                matrix = rocstrata.soft_confusion(*sides, operator=OPERATORS[operator])
                yield from (
                    (matrix[place(r.ref_class), place(r.pred_class)], r.value)
                    for r in block.itertuples()
                )


FIXED = {"fixed_readers_random_cases": "readers", "random_readers_fixed_cases": "cases"}
QUANTITIES = {
    "F": "statistic",
    "chi2": "statistic",
    "t": "statistic",
    "z": "statistic",
    "df1": "df",
    "p": "pvalue",
    "ci95_lower": "ci_low",
    "ci95_upper": "ci_high",
}


def mrmcaov(model):
    rows = expected("mrmcaov").query(
        f"metric == '{model}_auc' and quantity not in ['variance', 'a', 'b']"
    )
    for (dataset, covariance, analysis), block in rows.groupby(
        ["dataset", "covariance", "analysis"]
    ):
        method = "influence" if covariance == "DeLong" else covariance
        path = FOLDER / "data" / f"{dataset}.csv"
        tables = rocstrata.reader_study(
            path, model=model, covariance=method, inference="classical", fixed=FIXED.get(analysis)
        ).tables
        if (tables["estimates"]["status"] == "degenerate").any():
            regular = tables["estimates"].query("status == 'ok'")
            block = block.query("section == 'reader_estimate'").merge(
                regular[["condition", "reader"]].rename(columns={"condition": "modality"})
            )
        for row in block.itertuples():
            ours = _reader_value(tables, row)
            # Degrees of freedom run into the thousands, where only their inverse matters.
            yield (1 / ours, 1 / row.value) if row.quantity.startswith("df") else (ours, row.value)


def _reader_value(tables, row):
    name = QUANTITIES.get(row.quantity, row.quantity)
    if row.section == "reader_estimate":
        return (
            tables["estimates"]
            .set_index(["condition", "reader"])
            .loc[row.modality, row.reader]["estimate"]
        )
    if row.section == "global_test":
        return tables["tests"][name][0]
    if row.section == "modality_mean":
        return tables["modalities"].set_index("condition")[name][row.modality]
    if row.section == "difference":
        pairs = tables["comparisons"].set_index(["condition_x", "condition_y"])
        return pairs[name.replace("estimate", "difference")][row.modality, row.modality_b]
    return tables["variance_components"].set_index("component")["value"][name]


READER_MEASURES = {
    "binary_sens_ge3": {"measure": "sensitivity", "threshold": 3},
    "binary_spec_ge3": {"measure": "specificity", "threshold": 3},
    "empirical_pauc_fpf_0_02": {"measure": "partial_auc@0.2"},
    "empirical_sens_at_spec_08": {"measure": "sensitivity@0.8"},
    "score_auc": {},
    "recall_sens": {"measure": "sensitivity", "score": "recall"},
    "recall_spec": {"measure": "specificity", "score": "recall"},
    "recall_auc": {"measure": "auc", "score": "recall"},
}


def reader_measures(name):
    rows = expected(name).query(
        "covariance == 'jackknife' and quantity not in ['variance', 'n_neg', 'n_pos']"
    )
    for (dataset, metric, analysis), block in rows.groupby(["dataset", "metric", "analysis"]):
        options = READER_MEASURES[metric] | {
            "model": "empirical",
            "covariance": "jackknife",
            "inference": "classical",
        }
        tables = rocstrata.reader_study(
            FOLDER / "data" / f"{dataset}.csv", fixed=FIXED.get(analysis), **options
        ).tables
        for row in block.itertuples():
            ours, theirs = _reader_value(tables, row), row.value
            if row.section == "modality_mean" and row.quantity == "ci95_upper":
                theirs = min(theirs, 0.2 if "pauc" in metric else 1)
            yield (1 / ours, 1 / theirs) if row.quantity.startswith("df") else (ours, theirs)


def wafroc():
    names = {"f": "F", "ms_t": "ms_modality", "ms_r": "ms_reader", "ms_tr": "ms_modality_reader"}
    rows = (
        expected("wafroc")
        .query("fom != 'AFROC'")
        .replace({"quantity": names, "section": {"test": "global_test"}})
    )
    for (dataset, fom), block in rows.groupby(["dataset", "fom"]):
        measure = "wafroc" if fom == "wAFROC" else "auc"
        tables = rocstrata.reader_study(
            FOLDER / "data" / f"{dataset}.xlsx",
            measure=measure,
            model="empirical",
            covariance="jackknife",
            inference="classical",
        ).tables
        for row in block.query("section != 'modality_mean' or quantity == 'estimate'").itertuples():
            if row.modality not in ("difference", "modality_mean"):
                ours = _reader_value(tables, row)
                yield (
                    (1 / ours, 1 / row.value)
                    if row.quantity.startswith("df")
                    else (ours, row.value)
                )


def contaminated(limit):
    for row in expected("cbm").query("status != 'degenerate'").itertuples():
        truth, score = scores(row.dataset, row.reader, row.modality)
        fit = rocstrata.estimate(truth, score, model="contaminated")
        if (row.comparable == "auc_nll") == limit:
            yield fit.value, row.check_auc
            # Their likelihood keeps neighboring ratings of one class apart, which adds a constant.
            tally, sample = core(fit).tally, core(fit).sample
            saturated = [
                xlogy(t, t / t.sum(axis=1, keepdims=True)).sum()
                for t in (tally.table, sample.tally(sample.value_starts).table)
            ]
            yield max(-fit.loglik + saturated[0] - saturated[1] - row.check_nll, 0), 0
            if not limit:
                yield fit.se, row.check_sd_auc


def venkatraman():
    for row in (
        expected("proc_more")
        .query("quantity == 'statistic' and analysis != 'venkatraman_unpaired'")
        .itertuples()
    ):
        table = data("asah")[::-1] if row.subset_a == "all_reversed" else data("asah")
        if row.analysis == "venkatraman_paired":
            ranks = table[[row.marker_a, row.marker_b]].rank(method="first")
            report = rocstrata.compare(
                ranks.assign(truth=table["truth"]), score=list(ranks), permutations=1
            )
        else:
            report = rocstrata.compare(
                table[["truth", "gender"]].assign(score=table[row.marker_a].rank(method="first")),
                by="gender",
                permutations=1,
            )
        yield report.tables["tests"].query("test == 'equal_curves'")["statistic"].item(), row.value


def many_classes():
    for row in expected("proc_more").query("analysis in ['hand_till', 'one_vs_rest']").itertuples():
        table = (
            data("multiclass").query("36 <= case <= 130")
            if row.subset_a == "unbalanced"
            else data("multiclass")
        )
        found = rocstrata.compare(table, measure=["auc", "hand_till"], model="empirical").tables[
            "estimates"
        ]
        key = ("hand_till", "macro") if row.analysis == "hand_till" else ("auc", row.marker_a)
        yield found.set_index(["measure", "task"])["estimate"][key], row.value


def pipeline():
    report = rocstrata.study(
        FOLDER / "data/wdbc_features.csv", classifier="grnn", sigma=0.2, radius=0.55
    )
    theirs = data("wdbc_results")
    yield from zip(report.cases["fold"] == theirs["fold"], [True] * len(theirs), strict=True)
    for column in ("o", "r", "n_neighbors"):
        yield from zip(report.cases[column], theirs[column], strict=True)


def metz_files():
    """ROCKIT's and LABMRMC's layouts hold the same readings as the CSV files."""
    for name, table, options in (
        ("vandyke_partial_reader1.rockit.txt", "vandyke_partial.csv", {"where": "reader=1"}),
        ("franken.lrc", "franken.csv", {}),
        ("vandyke.imrmc", "vandyke.csv", {}),
        ("jafroc_roc.xlsx", "vandyke.csv", {}),
    ):
        ours = rocstrata.compare(FOLDER / "data" / name).tables
        theirs = rocstrata.compare(FOLDER / "data" / table, **options).tables
        for key, column in (("estimates", "auc"), ("comparisons", "pvalue")):
            yield from zip(sorted(ours[key][column]), sorted(theirs[key][column]), strict=True)


# Program, what is compared, tolerance, and the pairs of values.
CHECKS = [
    ("LABROC4", "binormal fits", 1e-5, labroc),
    ("LABROC4", "strata of two real tables", 1e-5, strata),
    ("PROPROC", "proper fits", 1e-4, proproc),
    ("CORROC2", "joint fits", 1e-4, lambda: joint_estimates("corroc2")),
    ("CORROC2", "statistics and log-likelihoods", 2e-3, lambda: joint_statistics("corroc2")),
    (
        "A separate implementation",
        "partially paired fits",
        1e-4,
        lambda: joint_estimates("partially_paired"),
    ),
    (
        "A separate implementation",
        "their statistics",
        2e-3,
        lambda: joint_statistics("partially_paired"),
    ),
    ("A separate implementation", "o, r and folds from features", 1e-9, pipeline),
    ("ROCKIT, LABMRMC, iMRMC, JAFROC", "their file layouts against CSV", 1e-9, metz_files),
    ("pROC 1.18.0", "areas, variances, partial areas, Youden points", 1e-9, proc_areas),
    ("pROC 1.18.0", "DeLong's tests", 1e-9, proc_tests),
    ("pROC 1.18.0", "power and sample size, with `--method obuchowski`", 1e-9, proc_power),
    ("pROC 1.19.1", "points of the curve and partial areas", 1e-9, proc_points),
    ("DTComPair 1.2.2", "measures at a cut-off, their errors, ratios and tests", 1e-9, dtcompair),
    ("doAUCcluster", "clustered areas and tests", 1e-9, clustered),
    ("DescTools 0.99.59", "binomial intervals", 1e-9, binomial),
    ("DescTools, PropCIs, exact2x2", "Newcombe, Tango and McNemar", 1e-6, binomial_differences),
    ("softclassval 1.0", "measures and confusion matrices", 1e-12, softclassval),
    ("MRMCaov 0.3.0", "reader studies, empirical", 1e-6, lambda: mrmcaov("empirical")),
    ("MRMCaov 0.3.0", "reader studies, binormal", 1e-3, lambda: mrmcaov("binormal")),
    ("MRMCaov 0.3.0", "other measures", 1e-6, lambda: reader_measures("mrmcaov_measures")),
    ("MRMCaov 0.3.0", "a split-plot study", 1e-6, lambda: reader_measures("viper_imrmc")),
    ("RJafroc 2.1.2", "wAFROC and highest marks", 1e-9, wafroc),
    (
        "RJafroc 2.1.2, and a search from 30 starts",
        "contaminated fits",
        1e-5,
        lambda: contaminated(False),
    ),
    ("The same", "those with an infinite μ", 5e-4, lambda: contaminated(True)),
    ("pROC 1.19.1", "Venkatraman's statistics", 1e-9, venkatraman),
    ("pROC 1.19.1", "multi-class areas", 1e-9, many_classes),
]


def largest_difference(pairs):
    """How many values there are, and how far apart. NaN agrees with NaN alone."""
    ours, theirs = np.array(list(pairs), dtype=float).T
    gaps = np.where(np.isnan(ours) & np.isnan(theirs), 0, np.abs(ours - theirs))
    return len(gaps), float(np.nan_to_num(gaps, nan=np.inf).max())
