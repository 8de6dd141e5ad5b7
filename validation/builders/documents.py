"""Render reports, for looking at: python -m validation.builders.documents FOLDER [NAME ...].

It needs pdflatex, LibreOffice, Chromium and pdftoppm (in Debian: texlive-latex-recommended,
libreoffice-writer, chromium and poppler-utils).
"""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np

import rocstrata
from rocstrata.report.document import Chapter
from validation import simulate

AWKWARD = ["NA", "None", "007", "dose [mg]", "R&D_50%", "a|b", "<b>", "=1+1", "≥65", "$x$"]
WRAPPER = (
    r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{tables}\end{document}"
)
CHROMIUM = [
    *("chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
]


LONG = ["EfficientNet-B7 with test-time augmentation", "Vision transformer, pretrained on ImageNet"]
FINDINGS = [
    *("Atelectasis", "Cardiomegaly", "Consolidation", "Edema", "Enlarged Cardiomediastinum"),
    *("Fracture", "Lung Lesion", "Lung Opacity", "Nodule", "Pleural Effusion", "Pleural Other"),
    *("Pneumonia", "Pneumothorax", "Support Devices"),
]


def many_findings(rng):
    truth = simulate.findings(rng, 600, np.geomspace(0.04, 0.3, 14)).ravel()
    known = {"case": np.arange(len(truth)) // 14, "finding": FINDINGS * 600, "truth": truth}
    scores = simulate.correlated(rng, len(truth), 0.6) + np.outer([1.5, 1.7], truth)
    return rocstrata.compare(known | dict(zip(LONG, scores, strict=True)), task="finding")


def five_models(rng):
    truth = simulate.classes((150, 100))
    scores = simulate.correlated(rng, 250, 0.6, 5) + np.outer(np.linspace(1, 2, 5), truth)
    names = [*LONG, "Logistic regression", "Random forest", "Radiologist"]
    return rocstrata.compare(
        {"truth": truth} | dict(zip(names, scores, strict=True)), threshold=0.7
    )


def diagnosis():
    table = rocstrata.load_example("diagnosis")
    primary = rocstrata.compare(table, threshold="youden", choose_on="split=val")
    risks = rocstrata.compare(
        table,
        where="split=test",
        measure=["brier", "calibration_slope", "net_benefit"],
        threshold=0.2,
    )
    groups = rocstrata.compare(table, where="split=test", by=["site", "age:50,65"], along="age")
    chapters = [
        Chapter("primary", primary),
        Chapter("risks", risks, ["summary"], ["calibration", "decision"], title=AWKWARD[4]),
        Chapter("subgroups", groups, supplement=True),
    ]
    return rocstrata.Document(f"Simulated diagnosis: {' '.join(AWKWARD)}", chapters)


def reports():
    rng, readers = np.random.default_rng(0), rocstrata.load_example("readers")
    load = rocstrata.load_example
    strata, models, soft = load("strata"), load("models").filter(regex="^(truth|o_)"), load("soft")
    classes = dict(zip(("normal", "low_grade", "high_grade"), AWKWARD[3:], strict=False))
    soft = soft.rename(
        columns={f"{s}_{a}": f"{s}_{b}" for s in ("ref", "pred") for a, b in classes.items()}
    )
    grouped = strata.assign(site=np.resize(AWKWARD, len(strata)))
    shipped = sorted((Path(rocstrata.__file__).parent / "examples").glob("*.toml"))
    papers = {f"{path.stem}-paper": partial(rocstrata.run_analysis, path) for path in shipped}
    return papers | {
        "diagnosis": diagnosis,
        "prognosis": lambda: rocstrata.compare(
            load("prognosis"), time="years", horizon=[2, 5], measure=["auc", "scaled_brier"]
        ),
        "readers": lambda: rocstrata.reader_study(readers),
        "findings": lambda: rocstrata.compare(load("findings"), model="empirical", style="ml"),
        "strata": lambda: rocstrata.compare(strata, threshold=0.5, filter=True),
        "groups": lambda: rocstrata.compare(grouped, by="site", style="ama"),
        "conditions": lambda: rocstrata.compare(
            models.set_axis(["truth", *AWKWARD[-3:]], axis=1), at_fpf=0.1
        ),
        "models": lambda: rocstrata.compare(load("models"), bins=[0.9, 0.95]),
        "soft": lambda: rocstrata.compare(soft, harden="max"),
        "panel": lambda: rocstrata.compare(load("readers")),
        "split-plot": lambda: rocstrata.reader_study(
            readers[readers["reader"] % 2 == readers["case"] % 2].assign(
                dense=readers["case"] % 4 < 2
            ),
            by="dense",
            threshold=3,
        ),
        "many-findings": lambda: many_findings(rng),
        "five": lambda: five_models(rng),
        "seeds": lambda: rocstrata.compare(load("findings")),
        "measures": lambda: rocstrata.compare(
            load("diagnosis"),
            measure=["auc", "average_precision", "calibration_slope", "net_benefit"],
            threshold=0.2,
            where="split=test",
            by=["site", "age:50,65"],
            along="age",
        ),
        "study": lambda: rocstrata.study(load("features"), bins=[0.9, 0.95], along="r"),
        "fit": lambda: rocstrata.fit_curves(models),
        "monitor": lambda: rocstrata.monitor(load("monitor")),
    }


def render(folder):
    """Leave a picture of every page in the folder, and return LaTeX's complaints."""

    def run(*command):
        return subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=180)

    log = ""
    (folder / "alone.tex").write_text(WRAPPER)
    # The manuscript takes two runs, for its references to tables and figures.
    for job, source in (("alone", "alone"), ("latex", "report"), ("latex", "report")):
        done = run("pdflatex", "-halt-on-error", f"-jobname={job}", f"{source}.tex")
        log += done.stdout.decode(errors="replace")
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


def main(target, *names):
    complaints = []
    for name, report in reports().items():
        if names and name not in names:
            continue
        folder = Path(target, name).absolute()
        report().save(folder)
        complaints += [f"{name}: {line}" for line in render(folder)]
    print("\n".join(complaints) or f"All rendered, with no overfull table. See {target}.")
    return bool(complaints)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
