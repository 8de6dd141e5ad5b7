"""The analysis file: reading it, writing it, and checking stored results against a new run."""

VERSION = 1
NAME = "analysis.toml"
# The commands that give a report, and their functions.
COMMANDS = {
    "compare": "compare",
    "fit": "fit_curves",
    "readers": "reader_study",
    "soft": "soft_summary",
    "study": "study",
    "monitor": "monitor",
    "size": "sample_size",
    "ci": "proportion_summary",
}
