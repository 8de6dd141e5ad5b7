"""Write the parts of the manual that come from the code: python -m validation.builders.docs."""

import inspect
import re
from collections import defaultdict
from typing import get_args

from typer.models import ArgumentInfo

import rocstrata
from rocstrata.cli.commands import app
from rocstrata.cli.parser import USUAL
from rocstrata.limits import LIMITS
from rocstrata.options import keywords
from rocstrata.options.applies import DESIGNS
from rocstrata.options.declaration import PANELS
from rocstrata.options.values import flag
from validation.pages import DOCS, page, table

INTRODUCTION = (
    "`rocstrata COMMAND --help` shows the same. Results go to standard output; progress and errors "
    "go to standard error. Bad input exits 2, and `monitor` on a shift and `run --check` on a "
    "difference exit 1."
)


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
        "patients": (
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
        "classes": (compare(load("digits"), **selective), "summary", "risk_coverage"),
        "groups": (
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


def option_text(parameter, declared):
    default = f" Default: {parameter.default}." if parameter.default else ""
    return declared.help.replace("\\[", "[") + default


def commands_page():
    summaries, users = [], defaultdict(list)
    for command in (registered.callback for registered in app.registered_commands):
        usage = [command.__name__.replace("_", "-")]
        for name, parameter in inspect.signature(command).parameters.items():
            declared = get_args(parameter.annotation)[1]
            if isinstance(declared, ArgumentInfo):
                usage.append(declared.metavar or name.upper())
                continue
            shown = f"{flag(name)} {declared.metavar or ''}".strip().replace("|", "\\|")
            panel = declared.rich_help_panel or "Others"
            users[panel, shown, option_text(parameter, declared)].append(usage[0])
        summaries.append([f"`{' '.join(usage)}`", command.__doc__])
    panels = {panel: [] for panel in (USUAL, *PANELS, "Others")}
    for (panel, shown, text), names in users.items():
        panels[panel].append([f"`{shown}`", text, ", ".join(names)])
    blocks = ["# Commands", INTRODUCTION, table(["Command", "Does"], summaries)]
    for panel, rows in panels.items():
        blocks += [f"## {panel}", table(["Option", "Meaning", "Commands"], rows)]
    return page(blocks)


def functions_page():
    """MkDocs fills each entry in from its docstring."""
    items = [getattr(rocstrata, name) for name in rocstrata.__all__ if name != "__version__"]
    entries = [f"::: {item.__module__}.{item.__name__}" for item in items]
    lead = "Import each of these from `rocstrata` itself. The site shows their docstrings here."
    return "\n\n".join(["# Functions and classes", lead, *entries]) + "\n"


def where_table():
    """The options of `compare` that some design refuses; those refused alike share a row."""
    rows = defaultdict(list)
    for name in keywords(rocstrata.compare):
        marks = tuple("no" if name in design.refused else "yes" for design in DESIGNS)
        if "no" in marks:
            rows[marks].append(f"`{flag(name)}`")
    header = ["Options", *(design.text[0].upper() + design.text[1:] for design in DESIGNS)]
    return table(header, [[", ".join(flags), *marks] for marks, flags in rows.items()])


def with_table(path, content):
    marked = re.compile(r"(?<=<!-- table -->\n).*(?=<!-- end -->)", re.DOTALL)
    return marked.sub(lambda _: f"\n{content.strip()}\n\n", path.read_text("utf-8"))


def texts():
    readme, limits = DOCS.parent / "README.md", DOCS / "limits.md"
    choosing = DOCS / "choosing.md"
    estimates = shown(two_models(), "summary")
    most = table(["Of", "At most"], [[name, f"{count:,}"] for name, count in LIMITS.items()])
    pages = {DOCS / f"{name}.md": shown(*own[:2]) for name, own in tutorials().items()}
    return {path: with_table(path, content) for path, content in pages.items()} | {
        readme: with_table(readme, estimates),
        limits: with_table(limits, most),
        choosing: with_table(choosing, where_table()),
        DOCS / "commands.md": commands_page(),
        DOCS / "api.md": functions_page(),
    }


if __name__ == "__main__":
    for path, text in texts().items():
        path.write_text(text, encoding="utf-8")
    draw_figures()
