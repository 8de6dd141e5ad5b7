"""Run the agreement checks and the simulations, and write validation/results.md."""

import argparse
import math
import os
import re
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

# Set before NumPy loads: each worker process has a core to itself.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

from validation import (
    agreement,
    clinical,
    definitions,
    outcomes,
    peers,
    published,
    ranks,
    small_tables,
    submissions,
)
from validation.calibration import SECTIONS, TOPICS
from validation.calibration.known import reason_for
from validation.monte_carlo import ALLOWANCE, Target, simulate, usual_target
from validation.pages import OVERVIEW, RESULTS, overview, page, rows_of, stored, table

QUICK_RUNS = 400
TABLES_PER_JOB = 100
RATE = r"\d ± \d"
OTHERS = "Agreement with other programs"
OWN = "Figures that need no outside file"
SMALL = "Small and awkward tables"
NUMBERS = {"Errors": "{:.1f}", "Gap": "{:.3f}"}  # the columns that are no rates
INTRODUCTION = (
    "`python -m validation` writes this file, as the [README](README.md) explains. The manual's "
    "page [Validation](../docs/validation.md) is its summary."
)
MISSES = (
    "Every rate that misses its [target](#calibration), in percent. One without a reason lies "
    f"within {ALLOWANCE} Monte Carlo errors of the target, or has fewer than 20 cases of a class."
)
CALIBRATION = [
    "A plain column is what the default, `--inference auto`, gives: the published method where "
    "every estimate rests on 10 errors, and rocstrata's own otherwise. A classical column is "
    "`--inference classical` on the same studies, and is not judged. Tests are at 5% and intervals "
    "at 95%.",
    table(
        ["Rate", "Target", "Where"],
        [
            ["Size", "at most 7%", "always"],
            ["Size", "at least 3%", "10 errors are expected"],
            ["Coverage", "at least 93%", "always"],
            ["Coverage", "at most 97.5%", "10 errors are expected"],
            [
                "Power",
                "at least 95% of the classical test's",
                "15 errors are expected, and the classical size is at most 7%",
            ],
        ],
    ),
    "Errors are the smaller class's effective size times the true value's distance from 0 or 1. "
    "The gap is the true difference at which the power is taken. A power that has no target comes "
    "from a quarter of the runs.",
    "Rates and widths are percentages ± their Monte Carlo standard error, among the runs that gave "
    "an answer; the number that gave none is in brackets. A rate in bold misses its target, "
    "whether or not the report warns. With 20 or more cases of each class, a miss by more than "
    f"{ALLOWANCE} standard errors fails the validation, unless `validation/calibration/known.py` "
    "lists it.",
]


def agreement_table(checks, failures):
    rows = []
    for source, what, tolerance, pairs in checks:
        count, gap = agreement.largest_difference(pairs())
        if gap > tolerance:
            failures.append(f"{source}, {what}: off by {gap:.2g}")
        rows.append([source, what, f"{count:,}", f"{gap:.1e}", f"{tolerance:.0e}"])
    return table(["Source", "Compared", "Values", "Largest difference", "Tolerance"], rows)


def small_table_text(pool, jobs, failures):
    results = list(pool.map(small_tables.check, range(jobs), [TABLES_PER_JOB] * jobs))
    statuses, gain = sum((found for found, _ in results), Counter()), max(g for _, g in results)
    if gain > 1e-6:
        failures.append(f"An optimizer beat a fit by {gain:.2g}")
    counts = ", ".join(f"{n:,} {status}" for status, n in statuses.most_common())
    return (
        f"{statuses.total():,} random tables gave no exception and no NumPy warning: {counts}. On "
        f"the `ok` fits, SciPy's BFGS raised the log-likelihood by at most {gain:.0e}."
    )


def rate_text(column, rate, target):
    if column in NUMBERS:
        return NUMBERS[column].format(rate.value)
    text = "none" if math.isnan(rate.value) else f"{100 * rate.value:.1f} ± {100 * rate.error:.1f}"
    if target and rate.misses(target):
        text = f"**{text}**"
    return f"{text} [{rate.runs - rate.answered}]" if rate.answered < rate.runs else text


def judged_rows(section, scenario, runs, analyses, failures):
    special = section.targets | scenario.targets
    for analysis, rates in analyses.items():
        label = f"{scenario.label}; {analysis}" if analysis else scenario.label
        row = {"Scenario": label, "Runs": f"{runs:,}"}
        for column, rate in rates.items():
            target = Target(*special[column]) if column in special else usual_target(column, rates)
            if analysis in scenario.only_shown:
                target = None
            row[column] = rate_text(column, rate, target)
            fails = scenario.judged and target and rate.misses(target, ALLOWANCE)
            if fails and not reason_for(section.title, label, column):
                failures.append(f"{section.title}, {label}: {column}")
        yield row


def calibration(pool, sections, options, failures):
    """Yield each section's title and text as soon as it is simulated."""
    jobs = [
        [
            (c, runs, pool.submit(simulate, c, runs))
            for c in section.scenarios
            if c.quick or not options.quick
            for runs in [min(c.runs, QUICK_RUNS if options.quick else options.runs)]
        ]
        for section in sections
    ]
    for section, pending in zip(sections, jobs, strict=True):
        rows = [
            row
            for scenario, runs, job in pending
            for row in judged_rows(section, scenario, runs, job.result(), failures)
        ]
        if rows:
            print(f"Simulated: {section.title}", file=sys.stderr)
            header = list(dict.fromkeys(name for row in rows for name in row))
            body = [[row.get(name, "") for name in header] for row in rows]
            yield section.title, page([section.text, table(header, body)])


def misses(texts):
    """Every rate in bold, from new sections and kept ones alike."""
    rows = []
    for section in SECTIONS:
        for row in rows_of(texts.get(section.title, "")):
            for column, cell in row.items():
                if cell.startswith("**"):
                    reason = reason_for(section.title, row["Scenario"], column)
                    rate = cell.replace("**", "")
                    rows.append([section.title, row["Scenario"], column, rate, reason])
    rows.sort(key=lambda row: not row[-1])
    header = ["Section", "Scenario", "Column", "Rate", "Known reason"]
    return page([MISSES, table(header, rows)]) if rows else "None."


def summary(texts):
    """One screen: each section's count of rates and of misses."""
    rows = []
    for title in (OTHERS, OWN):
        checks = rows_of(texts.get(title, ""))
        values = sum(int(row["Values"].replace(",", "")) for row in checks)
        missed = sum(float(row["Largest difference"]) > float(row["Tolerance"]) for row in checks)
        rows.append([title, f"{values:,} values", missed])
    for topic, sections in TOPICS.items():
        text = "".join(texts.get(section.title, "") for section in sections)
        rows.append([topic, f"{len(re.findall(RATE, text)):,} rates", text.count("**") // 2])
    return table(["What", "Checked", "Misses"], rows)


def assemble(texts):
    texts = texts | {
        "Calibration": page(CALIBRATION),
        "Misses": misses(texts),
        "Summary": summary(texts),
    }
    headings = [f"## {title}" for title in ("Misses", "Summary", OTHERS, OWN, SMALL, "Calibration")]
    headings += [f"### {section.title}" for section in SECTIONS]
    found = [(h, texts.get(h.lstrip("# "), "").strip()) for h in headings]
    return page(["# Results", INTRODUCTION]) + "".join(f"\n{h}\n\n{t}\n" for h, t in found if t)


def store(texts):
    """Replace these sections of the results, and update the manual's summary of them."""
    RESULTS.write_text(assemble(stored() | texts), encoding="utf-8")
    OVERVIEW.write_text(overview(), encoding="utf-8")


def results(pool, wanted, options, failures):
    if wanted(OTHERS) and agreement.FOLDER.is_dir():
        checks = agreement.CHECKS + outcomes.CHECKS + submissions.CHECKS + clinical.CHECKS
        checks += ranks.CHECKS
        yield OTHERS, page([agreement.ORIGIN, agreement_table(checks, failures)])
    elif wanted(OTHERS):
        print(agreement.MISSING, file=sys.stderr)
    if wanted(OWN):
        yield OWN, agreement_table(peers.CHECKS + published.CHECKS + definitions.CHECKS, failures)
    if wanted(SMALL):
        yield SMALL, page([small_table_text(pool, 4 if options.quick else 100, failures)])
    yield from calibration(pool, [s for s in SECTIONS if wanted(s.title)], options, failures)


def main():
    parser = argparse.ArgumentParser(prog="python -m validation", description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a part, printed and not written")
    parser.add_argument("--section", action="append", help="only titles with this text")
    parser.add_argument("--runs", type=int, default=math.inf, help="at most so many for a row")
    parser.add_argument("--workers", type=int, help="processes; by default, one per processor")
    options, failures, texts = parser.parse_args(), [], {}

    def wanted(title):
        return any(text.lower() in title.lower() for text in options.section or [""])

    pool = ProcessPoolExecutor(options.workers)
    try:
        for title, text in results(pool, wanted, options, failures):
            texts[title] = text
            if not options.quick:
                store({title: text})
    finally:
        pool.shutdown(cancel_futures=True)
    if options.quick:
        print(assemble(texts))
    else:
        store({})
    print(*(f"FAILED: {failure}" for failure in failures), sep="\n", file=sys.stderr)
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
