"""Agreement with other programs on the agreement of readers, and on iMRMC's variance."""

from functools import partial
from itertools import combinations

import rocstrata
from validation.agreement import data, expected

THEIR_NAMES = {"fleiss_kappa": "fleiss_kappa", "gwet_ac1": "gwet_ac", "icc": "icc_2_1"}
COLUMNS = {"estimate": "estimate", "ci_low": "lower", "ci_high": "upper", "se": "se"}


def agreement_of(table):
    report = rocstrata.reader_study(table, agreement=True, threshold=3, model="empirical")
    ours = report.tables["agreement"]
    return ours.assign(scale=ours["cutoff"].isna().map({True: "rating", False: "rating>=3"}))


def of_all_readers():
    ours = agreement_of(data("vandyke")).set_index(["modality", "scale", "statistic"])
    theirs = expected("vandyke_agreement").query("weights not in ('linear', 'quadratic')")
    for statistic, quantity in THEIR_NAMES.items():
        for _, row in theirs[theirs["quantity"] == quantity].iterrows():
            own = ours.loc[row["modality"], row["scale"], statistic]
            yield from ((own[a], row[b]) for a, b in COLUMNS.items() if b in row.dropna())


def of_pairs():
    """The mean over all pairs; and for each pair alone, the standard error too."""
    table = data("vandyke")
    theirs = expected("vandyke_agreement").query("quantity == 'cohen_kappa'")
    theirs = theirs.query("weights == 'linear' or scale != 'rating'")
    readers = sorted(set(table["reader"]))
    for chosen in (readers, *combinations(readers, 2)):
        ours = agreement_of(table[table["reader"].isin(chosen)])
        pairs = theirs[theirs["readers"].isin(map("&".join, combinations(chosen, 2)))]
        for row in ours.query("statistic == 'mean_weighted_kappa'").itertuples():
            own = pairs[(pairs["modality"] == row.modality) & (pairs["scale"] == row.scale)]
            yield row.estimate, own["estimate"].mean()
            if len(chosen) == 2:
                yield row.se, own["se"].item()


def u_statistics(dataset, metric, options):
    tables = rocstrata.reader_study(data(dataset), covariance="u-statistic", **options).tables
    ours = {name: tables[name] for name in ("estimates", "modalities", "comparisons")}
    ours = {name: t[t["measure"] == options.get("measure", "auc")] for name, t in ours.items()}
    theirs = expected("viper_imrmc").query("covariance == 'ustat'")
    theirs = theirs[(theirs["dataset"] == dataset) & (theirs["metric"] == metric)]
    for *_, kind, modality, _, reader, quantity, value in theirs.itertuples():
        if kind == "reader_estimate" and quantity in ("estimate", "variance"):
            row = ours["estimates"].set_index(["condition", "reader"]).loc[modality, reader]
            yield row[quantity.replace("variance", "variance_unbiased")], value
        elif kind == "modality_mean" and quantity in ("estimate", "se", "df"):
            yield ours["modalities"].set_index("condition")[quantity][modality], value
        elif kind == "difference" and quantity in ("estimate", "se", "df"):
            yield ours["comparisons"][quantity.replace("estimate", "difference")].item(), value


CHECKS = [
    ("irrCAC 1.4, psych 2.6", "Fleiss' kappa, AC1 and ICC(2,1) of readers", 1e-10, of_all_readers),
    ("vcd 1.4", "weighted kappas of pairs of readers, and their mean", 1e-10, of_pairs),
]
for what, *arguments in (
    ("Van Dyke's areas", "vandyke", "score_auc", {}),
    ("VIPER's areas", "viper", "score_auc", {}),
    ("VIPER's areas of recalls", "viper", "recall_auc", {"score": "recall"}),
    ("sensitivities", "viper", "recall_sens", {"decision": "recall", "measure": "sensitivity"}),
    ("specificities", "viper", "recall_spec", {"decision": "recall", "measure": "specificity"}),
):
    CHECKS.append(("iMRMC", f"U-statistics: {what}", 1e-6, partial(u_statistics, *arguments)))
