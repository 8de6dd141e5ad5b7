"""Write Markdown pages, read the stored results, and fill in the manual's summary of them."""

import re
import textwrap
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"
RESULTS = Path(__file__).with_name("results.md")
OVERVIEW = DOCS / "validation.md"

_COVERAGE, _TWO_AREAS = "Coverage of an area's interval", "Size and power of the test of two areas"
# The studies that the manual shows: its words for each, and the section and row of the results.
EXAMPLES = [
    ("One A_z of 0.7, 60 + 60 cases", _COVERAGE, "0.7, 60 + 60, continuous; binormal"),
    ("One empirical AUC of 0.9, 20 + 20 cases", _COVERAGE, "0.9, 20 + 20, continuous; empirical"),
    (
        "Two paired A_z of 0.8, 100 + 100 cases",
        "Default: fully paired binormal curves",
        "0.8, 100 + 100, continuous; default",
    ),
    (
        "Two partially paired A_z of 0.75, 80 + 80 cases",
        _TWO_AREAS,
        "partially paired: 0.75, 80 + 80, continuous; binormal",
    ),
    (
        "Two paired empirical AUCs of 0.75, 60 + 60 cases",
        _TWO_AREAS,
        "paired: 0.75, 60 + 60, continuous; empirical",
    ),
    (
        "Empirical AUCs of 0.95 in groups of 20 + 20 and 300 + 300 cases",
        _TWO_AREAS,
        "unequal: 0.95, 20 + 20, continuous; empirical",
    ),
    ("Two paired proportions, 50 cases", "Differences of proportions", "paired, n = 50"),
    (
        "100 patients with 3 rows each",
        "Clusters",
        "100 patients of 3 rows, correlation 0.3; empirical",
    ),
    (
        "40 patients, of whom a few hard ones have most of the rows",
        "Clusters",
        "40 patients of 3 to 300 rows, the hard ones large, area 0.92; empirical",
    ),
    ("5 readers, two modalities, 50 + 50 cases", "Reader studies", "as above"),
    ("Soft sensitivity, 80 patients", "Soft measures", "80 patients; sensitivity, product"),
    (
        "Trend over reliability strata, 569 cases",
        "Strata tests under the whole pipeline",
        "569 cases, 8 features, default bins; trend",
    ),
]


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def page(blocks):
    wrapped = [
        b if b.startswith(("|", "#")) else textwrap.fill(b, 100, break_on_hyphens=False)
        for b in blocks
        if b
    ]
    return "\n\n".join(wrapped) + "\n"


def stored():
    """The text of each section of the results, by its title."""
    parts = re.split(r"(?m)^###? (.*)\n\n", RESULTS.read_text("utf-8"))
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def rows_of(text):
    """The rows of a section's table, each with its cells by column."""
    lines = [line.split(" | ") for line in re.findall(r"(?m)^\| (.*) \|$", text)]
    return [dict(zip(lines[0], line, strict=True)) for line in lines[2:]]


def overview():
    """The manual's page, with each marked part written from the stored results."""
    results = stored()
    misses = rows_of(results["Misses"])
    parts = {
        "counts": _counts(rows_of(results["Summary"])),
        "examples": _examples(results),
        "known misses": _known_misses(results, misses),
        "other misses": _other_misses(misses),
    }
    marked = re.compile(r"<!-- ([a-z ]+) -->\n.*?<!-- end -->", re.DOTALL)
    return marked.sub(
        lambda part: f"<!-- {part[1]} -->\n\n{page([parts[part[1]]])}\n<!-- end -->",
        OVERVIEW.read_text("utf-8"),
    )


def _counts(summary):
    checked, missed = {"values": 0, "rates": 0}, {"values": 0, "rates": 0}
    for row in summary:
        count, kind = row["Checked"].split()
        checked[kind] += int(count.replace(",", ""))
        missed[kind] += int(row["Misses"])
    return (
        f"Of {checked['values']:,} values that were compared with other programs, papers or "
        f"separate calculations, {missed['values'] or 'none'} differed by more than the tolerance. "
        f"The simulations measured {checked['rates']:,} rates, and {missed['rates']} of them "
        "missed a target."
    )


def _examples(results):
    lines = []
    for words, section, scenario in EXAMPLES:
        rows = [_row(results, section, scenario)]
        lines.append([words, *(_rates(rows, name) for name in ("Coverage", "Size", "Power"))])
    return table(["Simulated study", "Coverage", "Size", "Power"], lines)


def _known_misses(results, misses):
    """One line for each reason, with the range of the rates in all the rows that it explains."""
    lines = []
    for reason in dict.fromkeys(miss["Known reason"] for miss in misses if miss["Known reason"]):
        explained = [miss for miss in misses if miss["Known reason"] == reason]
        rows = [_row(results, miss["Section"], miss["Scenario"]) for miss in explained]
        # Some sections have another name for a coverage, such as "New study".
        names = [miss["Column"] for miss in explained if miss["Column"] not in ("Size", "Power")]
        coverage = names[0] if names else "Coverage"
        lines.append([reason, *(_rates(rows, name) for name in (coverage, "Size", "Power"))])
    return table(["Where, and why", "Coverage", "Size", "Power"], lines)


def _other_misses(misses):
    others = [miss for miss in misses if not miss["Known reason"]]
    coverages = [miss["Rate"] for miss in others if miss["Column"].startswith("Coverage")]
    sizes = [miss["Rate"] for miss in others if miss["Column"] == "Size"]
    return (
        f"Another {len(others)} rates missed a target by an amount that chance can explain, or in "
        "a study with fewer than 20 cases of a class. Among them, coverage ranged from "
        f"{_range(coverages)}%, and size from {_range(sizes)}%."
    )


def _row(results, section, scenario):
    (row,) = (row for row in rows_of(results[section]) if row["Scenario"] == scenario)
    return row


def _rates(rows, column):
    """The default's rates, in bold if one is a miss, and then the classical ones."""
    default = [row[column] for row in rows if row.get(column)]
    classical = [row[name] for row in rows if row.get(name := f"{column}, classical")]
    if not default:
        return ""
    text = _range(default)
    if any(cell.startswith("**") for cell in default):
        text = f"**{text}**"
    return f"{text} ({_range(classical)})" if classical else text


def _range(cells):
    """From cells such as '**92.6 ± 1.3** [65]'."""
    rates = [float(cell.strip("*").split()[0]) for cell in cells]
    low, high = min(rates), max(rates)
    return f"{low}" if low == high else f"{low} to {high}"
