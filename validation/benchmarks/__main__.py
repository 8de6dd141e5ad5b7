"""Write docs/performance.md; or, given the names of some jobs, replace only their rows."""

import compileall
import platform
import re
import sys
from importlib.metadata import version
from pathlib import Path

import pandas as pd

import rocstrata
from validation.benchmarks import basics, clinical, large, ranks
from validation.pages import DOCS, page, table

TIMINGS = [
    *(basics.areas, large.models, large.findings, large.factors, basics.soft, large.classes),
    *(basics.neighbors, large.embeddings, large.many_embeddings, basics.readers, large.panels),
    *(basics.files, basics.web_page, basics.start_up, large.growth),
    *(large.bootstrap, large.sites, large.calls, large.follow_up, large.chosen_cutoffs),
    *(clinical.meta_analysis, clinical.added_value, ranks.leaderboard),
]
PEAKS = [basics.memory, large.peaks, large.memory_growth, large.calls_memory]
PAGE = DOCS / "performance.md"
PROFILES = [
    "Ratios move by up to a fifth between runs, so a row near its target can fall on either side.",
    "**A fit of 1,000,000 cases.** The fit takes two Newton steps on about 290,000 truth-state "
    "runs. The information matrix at three points takes 45% of the time, the likelihood 28%, and "
    "the sort 11%. Fewer runs would mean binning the scores, which changes the result.",
    "**50 empirical models.** Testing the 1,225 pairs takes 40% of the time, the ranks 18%, "
    "reading the table 13%, and the text 9%. The pairs' correlations come from one covariance "
    "matrix, but each pair then chooses its own test.",
    "**80 sites with `--by`.** This option compares every two groups, so the work grows with the "
    "square of their number. There are 6,561 pairs at 80 sites and 81 at 8 sites, and they take "
    "60% of the time. `--sites` does not compare the sites with each other.",
    "**Start-up.** The other libraries alone raise the ratio to about 1.25. They are Typer with "
    "Pydantic, Rich, and `scipy.linalg`. Of the remaining time, four fifths go to importing "
    "rocstrata's own modules, and half of that to defining their 250 data classes.",
    "**The soft summary.** With 125 iterations, over half of the time goes to the variance of each "
    "single iteration. The intervals need those variances to allow for the spread between runs.",
    "**The proper model's jackknife.** VIPER needs 1,252 refits. Its likelihoods are flat, so each "
    "also climbs the ridge beside the known peaks, and one in 17 is searched afresh. Without that "
    "it takes half the time, but a reading's standard error can be off by 30%.",
    "**`read_table`.** These are processor times. About 40% goes to pandas' parser, and as much to "
    "finding the text's encoding. The rest finds the header and checks each row's fields.",
]


def prepare():
    """Compile the package, as installing it does, and keep pandas' reader to one thread."""
    compileall.compile_dir(Path(rocstrata.__file__).parent, quiet=1)
    pd.set_option("mode.max_threads", 1)


def seconds(value):
    return f"{value:.2f} s" if value >= 1 else f"{1000 * value:.3g} ms"


def with_stored_rows(header, rows):
    """The stored table with this header, with these rows in place of their jobs', or after them."""
    lines = re.findall(r"(?m)^\| (.*) \|$", PAGE.read_text("utf-8"))
    stored = [cells for line in lines if len(cells := line.split(" | ")) == len(header)][2:]
    return list({row[0]: row for row in [*stored, *rows]}.values())


def main():
    prepare()
    wanted = sys.argv[1:]
    timings, peaks = (
        [row for job in jobs if not wanted or job.__name__ in wanted for row in job()]
        for jobs in (TIMINGS, PEAKS)
    )
    time_rows = [
        [
            job,
            seconds(ours),
            baseline,
            seconds(theirs),
            f"{ours / theirs:.2f}",
            target,
            "yes" if ours <= target * theirs else "**no**",
        ]
        for job, baseline, (ours, theirs), target in timings
    ]
    memory_rows = [
        [job, f"{peak:,.0f}", f"{most:,.0f}", "yes" if peak <= most else "**no**"]
        for job, peak, most in peaks
    ]
    time_header = ["Job", "Time", "Baseline", "Its time", "Ratio", "Target", "Met"]
    memory_header = ["Job", "MB", "Target", "Met"]
    if wanted:
        time_rows = with_stored_rows(time_header, time_rows)
        memory_rows = with_stored_rows(memory_header, memory_rows)
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    libraries = ", ".join(
        f"{name} {version(name)}"
        for name in ("numpy", "scipy", "pandas", "scikit-learn", "typer", "charset-normalizer")
    )
    text = page(
        [
            "# Performance",
            "`python -m validation.benchmarks` writes this page. Each job and its baseline take "
            "turns on one thread, and the best time of each counts. Unless a row names its data, "
            "they are simulated. The time of a report includes its data tables and its words, "
            "unless the row names one output. Measured on "
            f"{processor[1] if processor else platform.machine()}, with Python "
            f"{platform.python_version()}, {libraries}.",
            "## Time",
            "The ratio is the job's time divided by that of its baseline, and the target is the "
            "largest ratio that we aim for.",
            table(time_header, time_rows),
            f"The start-up baseline is `{basics.LIBRARIES}`.",
            "## Where the time goes",
            *PROFILES,
            "## Peak memory",
            "Of the whole process, unless a row says otherwise.",
            table(memory_header, memory_rows),
        ]
    )
    print(text)
    PAGE.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
