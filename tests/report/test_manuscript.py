"""A document has what was asked for, and its methods describe just that."""

import re

import numpy as np
import pandas as pd
import pytest

from rocstrata import compare, load_example
from rocstrata.report.references import bibtex, known_references

CITATION = re.compile(r"[A-Z][\w-]+(?: et al\.)? (?:19|20)\d\d")


@pytest.fixture(scope="module")
def patients():
    return load_example("diagnosis").query("split == 'test'")


@pytest.fixture(scope="module")
def sites():
    rng = np.random.default_rng(1)
    truth = np.tile([0, 1], 1600)
    scores = {name: rng.normal(shift * truth) for name, shift in (("old", 1), ("new", 1.3))}
    table = pd.DataFrame({"truth": truth, "site": np.arange(3200) // 40, **scores})
    return compare(table, score=["old", "new"], sites="site", model="empirical")


def test_the_supplement_and_its_methods_come_only_on_request(patients):
    report = compare(patients)
    short, full = report.render("markdown"), report.render("markdown", full=True)
    assert (short.count("**Table "), short.count("**Figure ")) == (1, 1)
    assert ["## Supplement" in text for text in (short, full)] == [False, True]
    assert ["χ² test of both parameters" in text for text in (short, full)] == [False, True]
    assert full.count("The method of each confidence interval and test") == 1
    assert not re.search(r"--[a-z]", full.partition("## Notes for the authors")[0])


def test_the_methods_name_the_folds_and_the_headline_test(patients):
    methods = compare(patients.assign(fold=np.arange(600) % 5), by="site").methods
    assert "refitted on 5 folds" in methods
    assert "models were compared using a z test corrected for overlapping training sets" in methods


@pytest.mark.parametrize("example", ["strata", "findings", "readers"])
def test_the_references_are_those_that_are_cited(example):
    report = compare(load_example(example))
    paper = report.render("markdown", full=True).partition("## Notes for the authors")[0]
    before, _, after = paper.partition("## References\n\n")
    listed, _, supplement = after.partition("\n\n")
    cited = set(CITATION.findall(before + supplement))
    keys = [key for key in known_references() if key in before + supplement]
    assert all(any(citation in key for key in keys) for citation in cited)
    assert len(listed.splitlines()) == len(keys) > 0


def test_bibtex_keeps_every_author():
    for key, reference in known_references().items():
        (authors,) = re.findall(r"author = \{(.*)\}", bibtex({key: reference}))
        assert len(authors.split(" and ")) == len(reference.authors.split(", ")), key
    text = bibtex(known_references())
    for name in ("Dartigues, J.-F.", "Hooft, L. and others", "Wians, Jr, F. H."):
        assert name in text


def test_a_folder_is_small_and_has_the_figures_that_were_asked_for(
    patients, tmp_path, blank_figures
):
    report = compare(patients, by="site", measure=["auc", "brier"], model="empirical")
    report.save(tmp_path / "paper")
    names = {path.name for path in (tmp_path / "paper").iterdir()}
    assert {"figure_roc.png", "figure_subgroups.pdf", "figure_calibration.svg"} < names
    assert {"methods.txt", "report.json", "summary.csv", "estimates.csv"} < names
    assert len(names) <= 26


def test_many_sites_give_one_short_table_and_no_pairs_of_sites(sites):
    assert set(sites.tables["comparisons"]["family"]) == {"conditions", "conditions_by_stratum"}
    assert sites.render("markdown").count("\n|") < 10


def test_the_forest_plot_of_many_sites_fits_a_page_and_has_them_all(sites):
    figure = sites.plot()
    names = [tick.get_text() for ax in figure.axes for tick in ax.get_yticklabels()]
    assert names[:80] == [str(site) for site in range(80)]
    assert figure.get_figheight() <= 9
    assert figure.axes[0].get_xlim() == figure.axes[1].get_xlim()
    assert not figure.get_suptitle()


def test_a_figure_says_what_it_has_no_room_for(rng):
    truth = np.tile([0, 1], 50)
    scores = {f"model_{i}": rng.normal(truth) for i in range(18)}
    report = compare({"truth": truth, **scores}, score=list(scores), model="empirical")
    figure = report.plot("forest")
    shown = sum(len(ax.get_yticks()) for ax in figure.axes)
    assert figure.get_suptitle().startswith(f"The first {shown} of 153 rows")
    assert figure.get_figheight() <= 9


def test_the_first_figure_answers_the_question_with_the_printed_order(patients):
    report = compare(patients, reference="image", model="empirical")
    legend = report.plot().axes[0].get_legend()
    assert report.figures[0] == "roc"
    assert [text.get_text().partition(":")[0] for text in legend.get_texts()] == [
        "image",
        "clinical",
    ]
    readers = compare(load_example("readers"), reference="unaided", model="empirical")
    ticks = readers.plot("readers").axes[0].get_xticklabels()
    assert [tick.get_text() for tick in ticks] == ["unaided", "aided"]


def test_a_group_too_small_to_test_does_not_set_the_axis(patients):
    table = patients.assign(site=np.where(np.arange(600) < 9, "rare", patients["site"]))
    report = compare(table, score="image", by="site", model="empirical")
    limits = report.tables["estimates"].set_index("group")["ci_low"]
    assert (
        limits["rare"] < report.plot("subgroups").axes[0].get_xlim()[0] < limits.drop("rare").min()
    )
    assert limits["rare"] < report.plot("strata").axes[0].get_ylim()[0] < limits.drop("rare").min()
