"""One job of each command, in a process of its own, with Python's warnings shown."""

import re
import subprocess
import sys

import pytest

from rocstrata.examples import example_file

# The arguments, in which {name} is a shipped example, and something that the job prints.
JOBS = {
    "compare": ("{diagnosis} --where split=test --out a.docx --out a.xlsx --out a.png", "a.png"),
    "fit": ("{strata} --model proper", "proper"),
    "ci": ("18 20", "0.900 (0.699, 0.972)"),
    "soft": ("{soft} --resamples 50", "ensitivity"),
    "reliability": ("{predictions} --radius 2", "n_neighbors"),
    "study": ("{features} --classifier svm", "svm"),
    "monitor": ("{monitor} --where month=2026-02 --where month=2026-03", "2026-03"),
    "readers": ("{readers}", "Obuchowski"),
    "added-value": ("{diagnosis} --where split=test --base age site --marker image", "site: West"),
    "size": ("{readers} --difference 0.08", "ower"),
    "init": ("{diagnosis} --where split=test", "analysis.toml"),
    "run": ("{recipe} --out paper.html", "paper.html"),
    "example": ("strata", "truth"),
}


def test_no_command_lacks_a_job(run):
    assert set(re.findall(r"(?m)^[│|] ([a-z][a-z-]+) ", run("--help").out)) == set(JOBS)


@pytest.mark.parametrize("command", JOBS)
def test_a_job_runs_with_no_warning(command, tmp_path):
    def filled(word):
        if word == "{recipe}":
            return example_file("readers").with_suffix(".toml")
        return example_file(word[1:-1]) if word.startswith("{") else word

    arguments, expected = JOBS[command]
    result = subprocess.run(
        [sys.executable, "-Wdefault", "-m", "rocstrata", command, *map(filled, arguments.split())],
        capture_output=True,
        cwd=tmp_path,
        encoding="utf-8",
        check=False,
    )
    printed = result.stdout + result.stderr
    assert result.returncode == 0, result.stderr
    # An old dependency may use what a newer one deprecates; Python hides that from users.
    theirs = r"site-packages.(?!rocstrata).*DeprecationWarning: "
    warnings = re.findall(r".*\wWarning: .*", printed)
    assert not [line for line in warnings if not re.search(theirs, line)]
    assert not re.findall(r".*\bnan\b.*", printed)
    assert expected in printed
