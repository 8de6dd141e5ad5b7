"""The tables and figures that the README and the tutorials show."""

import rocstrata
from validation.pages import DOCS


def two_models(**options):
    return rocstrata.compare(rocstrata.load_example("diagnosis"), where="split=test", **options)


def tutorials():
    """For each page, its report, and the table and the figure that it shows."""
    load, compare = rocstrata.load_example, rocstrata.compare
    followed = {"time": "years", "horizon": [2, 5], "measure": ["auc", "scaled_brier"]}
    selective = {"measure": "augrc", "confidence": ["max_probability", "entropy"]}
    triage = {
        "truth": "angiography",
        "exclude": "excluded",
        "unit": "patients",
        "disease": "stenosis",
    }
    described = ["age", "sex", "pain", "bmi", "troponin"]
    predictors = {"base": ["age", "sex", "pain"], "marker": "troponin:log2"}
    by_source = {"by": "source", "shared": "negatives", "style": "ml", "percent": True}
    return {
        "leaderboard": (compare(load("leaderboard"), measure="auroc"), "summary", "ranks"),
        "benchmarks": (
            compare(load("ood"), measure=["auroc", "fpr95"], **by_source),
            "benchmark",
            "ranks",
        ),
        "datasets": (
            compare(load("datasets"), dataset="dataset", label={"value": "accuracy"}),
            "ranks",
            "critical_difference",
        ),
        "detection": (
            compare(load("marks"), measure=["cpm", "froc@1", "lesion_ap"], unit="scans"),
            "summary",
            "froc",
        ),
        "baseline-and-flow": (
            compare(load("triage"), score=["ct", "exercise"], describe=described, **triage),
            "baseline",
            "flow",
        ),
        "added-value": (
            rocstrata.added_value(load("triage"), **predictors, **triage),
            "summary",
            None,
        ),
        "meta-analysis": (compare(load("studies")), "pooled", "sroc"),
        "diagnosis": (two_models(threshold=0.3), "operating_points", None),
        "prognosis": (compare(load("prognosis"), **followed), "summary", "over_time"),
        "selective-prediction": (compare(load("digits"), **selective), "summary", "risk_coverage"),
        "sites-and-groups": (
            compare(load("sites"), sites="hospital", reference="current"),
            "pooled",
            "sites",
        ),
    }


def shown(report, name):
    return report.render("markdown", table=name).split("## Notes")[0]


def draw_figures():
    for name, (report, _, figure) in tutorials().items():
        if figure:
            report.save(DOCS / f"{name}.png", figure=figure)
    load = rocstrata.load_example
    groups = {"time": "years", "horizon": 5, "score": "marker_5", "risk_groups": [0.2, 0.4]}
    rocstrata.compare(load("prognosis"), **groups).save(
        DOCS / "risk-groups.png", figure="risk_groups"
    )
    two_models().save(DOCS / "roc.png")
    two_models(by=["site", "age:50,65"]).save(DOCS / "subgroups.png", figure="subgroups")
    rocstrata.compare(load(), bins=[0.9, 0.95]).save(DOCS / "strata.png")
    rocstrata.compare(load("findings"), model="empirical").save(DOCS / "findings.png")
