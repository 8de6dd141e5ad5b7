"""`Results` has the numbers without any text, and a section needs nothing but its part."""

import dataclasses
import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel
from sklearn.metrics import roc_auc_score

from rocstrata import compare, load_example
from rocstrata.analysis.driver import analyze
from rocstrata.inference.keys import Key
from rocstrata.inference.method import Hypothesis, Method
from rocstrata.inference.outcome import Outcome
from rocstrata.io.shapes.model import Cases, Reading
from rocstrata.measures.curve import AUC
from rocstrata.options import Options
from rocstrata.options.applies import Situation
from rocstrata.results import Idle, Results
from rocstrata.results.checks import MethodChange
from rocstrata.results.estimates import MeasureResult
from rocstrata.results.layout import CaseSummary, Layout
from rocstrata.results.runs import Bootstrap, BootstrapRow
from rocstrata.sections.compose import compose
from tests.manual import ROOT

CASES = Path(__file__).parents[1] / "cases"


def test_results_hold_the_numbers_and_the_record_of_their_method(pair):
    truth, *scores = pair
    readings = [Reading(n, Outcome(truth == 1), s) for n, s in zip("ab", scores, strict=True)]
    options = Options(model="empirical", inference="classical", given=("model",))
    results = analyze(Cases(readings), options)
    areas = [roc_auc_score(truth, score) for score in scores]
    assert results.tables["estimates"]["estimate"].tolist() == pytest.approx(areas)
    (row,) = results.of_kind(MeasureResult)[0].families[0].rows
    assert row.difference == pytest.approx(areas[0] - areas[1])
    assert row.record == Method("delong")
    with pytest.raises(dataclasses.FrozenInstanceError):
        results.parts = ()


def test_a_section_prints_what_its_part_holds():
    cells = {"estimate": 0.25, "se": 0.05, "ci_low": 0.125, "ci_high": 0.375, "resamples": 200}
    row = BootstrapRow(key=Key("a"), **cells)
    layout = Layout("cases", CaseSummary(100), AUC, [row.key])
    parts = (
        Bootstrap(layout, [row], "cases", Hypothesis(), is_ratio=False),
        MethodChange("misfit", ["a"]),
        Idle([Situation.NO_CUTOFF]),
    )
    report = compose("Title", Results(Options(given=("prevalence",), bootstrap=200), parts))
    assert "0.250 (0.125, 0.375)" in report.render(table="bootstrap")
    assert "did not fit a." in report.findings[0]
    assert "--prevalence had no effect: there is no --threshold." in report.notes


def test_a_soft_truth_works_with_several_findings():
    table = pd.read_csv(CASES / "soft_findings.csv")
    report = compare(CASES / "soft_findings.csv", measure="auc")
    found = report.tables["estimates"].set_index(["condition", "task"])["estimate"]
    for model, rows in table.groupby("model"):
        for finding in ("Edema", "Mass", "Hernia"):
            truth, score = rows[[finding, f"{finding}_pred"]].dropna().to_numpy().T
            # Each case is a negative of weight 1 − t, and a positive of weight t.
            sides = np.repeat([0, 1], len(truth))
            area = roc_auc_score(sides, np.tile(score, 2), sample_weight=np.r_[1 - truth, truth])
            assert found[model, finding] == pytest.approx(area)
    assert "DeLong" not in report.render(full=True)


def test_the_design_in_the_contributors_guide_gives_the_paired_t_test(monkeypatch):
    guide = (ROOT / "docs" / "contributing.md").read_text("utf-8")
    module = {}
    exec(re.search(r"## Adding a design.*?```python\n(.*?)```", guide, re.DOTALL)[1], module)
    monkeypatch.setattr(Options, "batch_means", True, raising=False)
    module["Situation"] = SimpleNamespace(BATCH_MEANS=Situation.SITES)
    monkeypatch.setattr("rocstrata.analysis.driver.DESIGNS", [module["BatchDesign"]])
    table = load_example("sites")
    report = compare(table, by="hospital", model="empirical")
    areas = [
        [roc_auc_score(site["truth"], site[model]) for _, site in table.groupby("hospital")]
        for model in ("current", "new")
    ]
    assert report.tables["comparisons"]["pvalue"].item() == pytest.approx(ttest_rel(*areas).pvalue)
    assert "Student's t intervals" in report.methods
