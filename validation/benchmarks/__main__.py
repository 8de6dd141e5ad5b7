"""Write docs/performance.md; or, given the names of some jobs, print only those."""

import compileall
import platform
import re
import sys
from importlib.metadata import version
from pathlib import Path

import pandas as pd

import rocstrata
from validation.benchmarks import basics, large
from validation.pages import DOCS, page, table

TIMINGS = [
    *(basics.areas, large.models, large.findings, large.factors, basics.soft, large.classes),
    *(basics.neighbors, large.embeddings, large.many_embeddings, basics.readers, large.panels),
    *(basics.files, basics.start_up, large.growth),
]
PEAKS = [basics.memory, large.peaks, large.memory_growth]


def prepare():
    """Compile the package, as installing it does, and keep pandas' reader to one thread."""
    compileall.compile_dir(Path(rocstrata.__file__).parent, quiet=1)
    pd.set_option("mode.max_threads", 1)


def seconds(value):
    return f"{value:.2f} s" if value >= 1 else f"{1000 * value:.3g} ms"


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
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    libraries = ", ".join(
        f"{name} {version(name)}"
        for name in ("numpy", "scipy", "pandas", "scikit-learn", "typer", "chardet")
    )
    text = page(
        [
            "# Performance",
            "`python -m validation.benchmarks` writes this page. Each job and its baseline take "
            "turns on one thread, and the best time of each counts. Unless a row names its data, "
            "they are simulated. Measured on "
            f"{processor[1] if processor else platform.machine()}, with Python "
            f"{platform.python_version()}, {libraries}.",
            "## Time",
            table(["Job", "Time", "Baseline", "Its time", "Ratio", "Target", "Met"], time_rows),
            f"The start-up baseline is `{basics.LIBRARIES}`.",
            "Beyond pandas' own parsing, `read_table` holds the file's bytes, decodes them and "
            "checks each row's fields. The first two cost what the system charges for fresh "
            "memory, so this ratio varies the most between runs and machines.",
            "## Peak memory",
            "Of the whole process, unless a row says otherwise.",
            table(["Job", "MB", "Target", "Met"], memory_rows),
        ]
    )
    if not wanted:
        (DOCS / "performance.md").write_text(text, encoding="utf-8")
    print(text)


if __name__ == "__main__":
    main()
