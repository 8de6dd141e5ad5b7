"""The tables and figures that the README and the tutorials show."""

import re
from functools import cache

from rocstrata import added_value, compare, load_example, reader_study, soft_summary
from validation.pages import DOCS

TRIAGE = {"truth": "angiography", "exclude": "excluded", "unit": "patients", "disease": "stenosis"}


def two_models(**options):
    return compare(load_example("diagnosis"), where="split=test", **options)


def without_uncertain_scores():
    patients = load_example("partial")
    patients.loc[patients["mri"].between(30, 70), "mri"] = None
    return patients


# Functions, so that a report is made only if its table or its figure is wanted.
ANALYSES = {
    "two models": two_models,
    "cut-off": lambda: two_models(threshold=0.3),
    "subgroups": lambda: two_models(by=["site", "age:50,65"]),
    "partial": lambda: compare(load_example("partial")),
    "uncertain": lambda: compare(without_uncertain_scores()),
    "strata": lambda: compare(load_example("strata"), bins=[0.9, 0.95]),
    "soft": lambda: soft_summary(load_example("soft")),
    "prognosis": lambda: compare(
        load_example("prognosis"), time="years", horizon=[2, 5], measure=["auc", "scaled_brier"]
    ),
    "risk groups": lambda: compare(
        load_example("prognosis"), time="years", horizon=5, score="marker_5", risk_groups=[0.2, 0.4]
    ),
    "triage": lambda: compare(
        load_example("triage"),
        score=["ct", "exercise"],
        describe=["age", "sex", "pain", "bmi", "troponin"],
        **TRIAGE,
    ),
    "marker": lambda: added_value(
        load_example("triage"), base=["age", "sex", "pain"], marker="troponin:log2", **TRIAGE
    ),
    "sites": lambda: compare(load_example("sites"), sites="hospital", reference="current"),
    "co-primary": lambda: compare(
        load_example("sites"),
        threshold=0.3,
        reference="current",
        margin={"sensitivity": 0.05, "specificity": 0.05},
        co_primary=True,
    ),
    "readers": lambda: reader_study(load_example("readers")),
    "studies": lambda: compare(load_example("studies")),
    "findings": lambda: compare(load_example("findings")),
    "leaderboard": lambda: compare(load_example("leaderboard"), measure="auroc"),
    "ood": lambda: compare(
        load_example("ood"),
        measure=["auroc", "fpr95"],
        by="source",
        shared="negatives",
        style="ml",
        percent=True,
    ),
    "datasets": lambda: compare(
        load_example("datasets"), dataset="dataset", label={"value": "accuracy"}
    ),
    "marks": lambda: compare(
        load_example("marks"), measure=["cpm", "froc@1", "lesion_ap"], unit="scans"
    ),
    "classes": lambda: compare(
        load_example("digits"), measure=["accuracy", "top@2", "f1", "ece@15"]
    ),
    "selective": lambda: compare(
        load_example("digits"), measure="augrc", confidence=["max_probability", "entropy"]
    ),
}

# The analysis and the name of each table on a page, in the page's order.
TABLES = {
    DOCS.parent / "README.md": [("two models", "summary")],
    DOCS / "diagnosis.md": [("two models", "summary"), ("cut-off", "operating_points")],
    DOCS / "partially-paired.md": [
        ("partial", "summary"),
        ("partial", "shared_cases"),
        ("uncertain", "summary"),
    ],
    DOCS / "reliability-strata.md": [("strata", "summary")],
    DOCS / "soft-labels.md": [("soft", "summary")],
    DOCS / "prognosis.md": [("prognosis", "summary")],
    DOCS / "baseline-and-flow.md": [("triage", "baseline")],
    DOCS / "added-value.md": [("marker", "summary")],
    DOCS / "sites-and-groups.md": [("sites", "pooled"), ("co-primary", "endpoints")],
    DOCS / "readers.md": [("readers", "summary")],
    DOCS / "meta-analysis.md": [("studies", "pooled")],
    DOCS / "findings-and-runs.md": [("findings", "summary")],
    DOCS / "leaderboard.md": [("leaderboard", "summary")],
    DOCS / "benchmarks.md": [("ood", "benchmark")],
    DOCS / "datasets.md": [("datasets", "ranks")],
    DOCS / "detection.md": [("marks", "summary")],
    DOCS / "selective-prediction.md": [("classes", "summary"), ("selective", "summary")],
}

# The analysis and the name of the figure in each picture.
FIGURES = {
    "roc.png": ("two models", "roc"),
    "subgroups.png": ("subgroups", "subgroups"),
    "partially-paired.png": ("partial", "roc"),
    "strata.png": ("strata", "strata"),
    "soft-labels.png": ("soft", "soft"),
    "prognosis.png": ("prognosis", "over_time"),
    "risk-groups.png": ("risk groups", "risk_groups"),
    "baseline-and-flow.png": ("triage", "flow"),
    "sites-and-groups.png": ("sites", "sites"),
    "readers.png": ("readers", "roc"),
    "meta-analysis.png": ("studies", "sroc"),
    "findings.png": ("findings", "tasks"),
    "leaderboard.png": ("leaderboard", "ranks"),
    "benchmarks.png": ("ood", "ranks"),
    "datasets.png": ("datasets", "critical_difference"),
    "detection.png": ("marks", "froc"),
    "selective-prediction.png": ("selective", "risk_coverage"),
}


@cache
def report(analysis):
    return ANALYSES[analysis]()


def shown(analysis, table):
    """One table as Markdown, without its number and the notes for the authors."""
    text = report(analysis).render("markdown", table=table).split("## Notes")[0]
    return re.sub(r"Table \d+\. ", "", text)


def tutorial_tables():
    return {page: [shown(*table) for table in tables] for page, tables in TABLES.items()}


def draw_figures():
    for file, (analysis, figure) in FIGURES.items():
        report(analysis).save(DOCS / file, figure=figure)
