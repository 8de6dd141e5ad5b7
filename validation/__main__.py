"""Run the agreement checks and the simulations, and write docs/validation.md."""

import argparse
import math
import os
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

# Set before NumPy loads: each worker process has a core to itself.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

from validation import agreement, definitions, published, small_tables
from validation.calibration import SECTIONS
from validation.monte_carlo import ERRORS, MOSTLY, judge, simulate
from validation.pages import DOCS, page, table

QUICK_RUNS = 400
TABLES_PER_JOB = 100
INTRODUCTION = (
    "`python -m validation` writes this page, and fails if a check does. `--quick` runs a part "
    "and leaves the page alone. Every simulation is seeded. [Limits](limits.md) says what the "
    "figures mean for an analysis."
)
CALIBRATION = (
    "Rates are percentages ± their Monte Carlo standard error, among the runs that gave an answer; "
    "the number that gave none is in brackets. Tests are at 5% and intervals at 95%. With 20 or "
    "more cases per class, a default's size must lie within 3.5 to 6.5% and its coverage within 93 "
    f"to 97%. A rate in bold misses its target by more than {ERRORS} standard errors. That fails "
    "the validation, unless a class has fewer than 20 cases or the report warns in at least "
    f"{MOSTLY:.0%} of the runs (Warned). Classical statistics are shown, and not judged."
)


def agreement_table(checks, failures):
    rows = []
    for source, what, tolerance, pairs in checks:
        count, gap = agreement.largest_difference(pairs())
        failures += [f"{source}, {what}: off by {gap:.2g}"] * (gap > tolerance)
        rows.append([source, what, f"{count:,}", f"{gap:.1e}", f"{tolerance:.0e}"])
    return table(["Source", "Compared", "Values", "Largest difference", "Tolerance"], rows)


def small_table_text(pool, jobs, failures):
    results = list(pool.map(small_tables.check, range(jobs), [TABLES_PER_JOB] * jobs))
    statuses, gain = sum((found for found, _ in results), Counter()), max(g for _, g in results)
    failures += [f"An optimizer beat a fit by {gain:.2g}"] * bool(gain > 1e-6)
    counts = ", ".join(f"{n:,} {status}" for status, n in statuses.most_common())
    return (
        f"{statuses.total():,} random tables gave no exception and no NumPy warning: {counts}. On "
        f"the `ok` fits, SciPy's BFGS raised the log-likelihood by at most {gain:.0e}."
    )


def rate_text(rate, runs, missed):
    text = "none" if math.isnan(rate.value) else f"{100 * rate.value:.1f} ± {100 * rate.error:.1f}"
    return (f"**{text}**" if missed else text) + f" [{runs - rate.answered}]" * (
        rate.answered < runs
    )


def calibration_blocks(pool, quick, failures):
    jobs = [
        [
            (c, runs, pool.submit(simulate, c, runs))
            for c in section.scenarios
            if c.quick or not quick
            for runs in [QUICK_RUNS if quick else c.runs]
        ]
        for section in SECTIONS
    ]
    for section, pending in zip(SECTIONS, jobs, strict=True):
        rows = []
        for scenario, runs, job in pending:
            rates = job.result()
            missed, failed = judge(section, scenario, rates)
            failures += [f"{section.title}, {scenario.label}: {', '.join(missed)}"] * failed
            cells = {name: rate_text(rate, runs, name in missed) for name, rate in rates.items()}
            rows.append({"Scenario": scenario.label, "Runs": f"{runs:,}"} | cells)
        if rows:
            print(f"Simulated: {section.title}", file=sys.stderr)
            yield from (f"### {section.title}", section.text)
            yield table(list(rows[0]), [[row.get(name, "") for name in rows[0]] for row in rows])


def main():
    parser = argparse.ArgumentParser(prog="python -m validation", description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a part, printed and not written")
    quick, failures = parser.parse_args().quick, []
    has_reference = agreement.FOLDER.is_dir()
    print(*[agreement.MISSING] * (not has_reference), file=sys.stderr)
    with ProcessPoolExecutor() as pool:
        text = page(
            [
                "# Validation",
                INTRODUCTION,
                "## Agreement with other programs",
                agreement.ORIGIN,
                agreement_table(agreement.CHECKS, failures) if has_reference else agreement.MISSING,
                "## Figures that need no outside file",
                agreement_table(published.CHECKS + definitions.CHECKS, failures),
                "## Small and awkward tables",
                small_table_text(pool, 4 if quick else 100, failures),
                "## Calibration",
                CALIBRATION,
                *calibration_blocks(pool, quick, failures),
            ]
        )
    if quick:
        print(text)
    else:
        (DOCS / "validation.md").write_text(text, encoding="utf-8")
    print(*(f"FAILED: {failure}" for failure in failures), sep="\n", file=sys.stderr)
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
