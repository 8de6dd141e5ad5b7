"""Compile and render reports, for looking at: python -m validation.builders.documents FOLDER.

It needs pdflatex, LibreOffice, Chromium and pdftoppm (in Debian: texlive-latex-recommended,
libreoffice-writer, chromium and poppler-utils).
"""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

import rocstrata

AWKWARD = ["NA", "None", "007", "dose [mg]", "R&D_50%", "a|b", "<b>", "=1+1", "≥65", "$x$"]
WRAPPER = (
    r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{tables}\end{document}"
)
CHROMIUM = [
    *("chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
]


def reports():
    load = rocstrata.load_example
    strata, models, soft = load("strata"), load("models").filter(regex="^(truth|o_)"), load("soft")
    classes = dict(zip(("normal", "low_grade", "high_grade"), AWKWARD[3:], strict=False))
    soft = soft.rename(
        columns={f"{s}_{a}": f"{s}_{b}" for s in ("ref", "pred") for a, b in classes.items()}
    )
    grouped = strata.assign(site=np.resize(AWKWARD, len(strata)))
    return {
        "strata": rocstrata.compare(strata, threshold=0.5, filter=True),
        "groups": rocstrata.compare(grouped, by="site", style="ama"),
        "conditions": rocstrata.compare(
            models.set_axis(["truth", *AWKWARD[-3:]], axis=1), at_fpf=0.1
        ),
        "models": rocstrata.compare(load("models"), bins=[0.9, 0.95]),
        "soft": rocstrata.compare(soft, harden="max"),
        "readers": rocstrata.compare(load("readers")),
        "fit": rocstrata.fit_curves(models),
        "monitor": rocstrata.monitor(load("monitor")),
    }


def render(folder):
    """Leave a picture of every page in the folder, and return LaTeX's complaints."""

    def run(*command):
        return subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=180)

    (folder / "latex.tex").write_text(WRAPPER)
    log = run("pdflatex", "-halt-on-error", "latex.tex").stdout.decode(errors="replace")
    run("soffice", "--headless", "--convert-to", "pdf", "report.docx")
    run(
        *CHROMIUM,
        f"--user-data-dir={folder / 'profile'}",
        "--no-pdf-header-footer",
        "--print-to-pdf=page.pdf",
        "report.html",
    )
    for name in ("latex", "report", "page"):
        run("pdftoppm", "-png", "-r", "60", f"{name}.pdf", name)
    return [line for line in log.splitlines() if "Overfull" in line or "too large" in line]


def main(target):
    complaints = []
    for name, report in reports().items():
        folder = Path(target, name).absolute()
        report.save(folder)
        complaints += [f"{name}: {line}" for line in render(folder)]
    print("\n".join(complaints) or f"All rendered, with no overfull table. See {target}.")
    return bool(complaints)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
