import hashlib
import io
import json
import re
from html import unescape

import docx
import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

import rocstrata
from rocstrata import InputError, compare, load_example
from rocstrata.report.document import Chapter
from rocstrata.report.figures.text import label
from rocstrata.report.numbers import NumberStyle

AWKWARD = ["NA", "007", "dose [mg]", "R&D_50%", "a|b", "<b>", "=1+1", "≥65", "$x$"]


@pytest.fixture(scope="module")
def report():
    table = load_example()
    return compare(table.assign(site=np.resize(AWKWARD, len(table))), by="site", full=True)


def read_back(report, suffix, folder, table=None):
    """The text of a saved file, without its markup."""
    path = folder / f"report{suffix}"
    report.save(path, table=table)
    if suffix == ".docx":
        return "\n".join(
            c.text for t in docx.Document(path).tables for row in t.rows for c in row.cells
        )
    text = path.read_text("utf-8")
    if suffix == ".html":
        return unescape(re.sub("<[^>]*>", "", text))
    if suffix == ".tex":
        return re.sub(r"\\phantom\{[^}]*\}", "", text).replace("$-$", "−")
    return unescape(re.sub(r"\\(.)", r"\1", text)) if suffix == ".md" else text


@pytest.mark.parametrize("suffix", [".txt", ".md", ".tex", ".html", ".docx"])
def test_printed_formats_hold_the_numbers_of_the_json(suffix, report, tmp_path):
    text, tables = read_back(report, suffix, tmp_path), json.loads(report.render("json"))["tables"]
    for row in tables["estimates"]:
        assert "{auc:.3f} ({ci_low:.3f}, {ci_high:.3f})".format(**row) in text
    for row in tables["comparisons"]:
        if min(abs(row[key]) for key in ("difference", "ci_low", "ci_high")) > 0.0005:
            # The data table keeps the order of the file, and a report may turn a pair round.
            gap, low, high = row["difference"], row["ci_low"], row["ci_high"]
            either = [f"{gap:.3f} ({low:.3f}, {high:.3f})", f"{-gap:.3f} ({-high:.3f}, {-low:.3f})"]
            assert any(cell.replace("-", "−") in text for cell in either)
        assert f"{row['pvalue']:.3f}" in text or not 0.001 < row["pvalue"] < 0.999


@pytest.mark.parametrize("suffix", [".txt", ".md", ".html", ".docx"])
def test_names_stay_text(suffix, report, tmp_path):
    text = read_back(report, suffix, tmp_path, "estimates")
    assert [name for name in AWKWARD if name not in text] == []


def test_latex_escapes_names(report):
    text = report.render("latex", table="estimates")
    for escaped in (r"R\&D\_50\%", r"\$x\$", r"${\geq}$65", r"\label{tab:estimates}", r"\toprule"):
        assert escaped in text


def test_excel_and_csv_hold_full_precision_and_no_formula(report, tmp_path):
    report.save(tmp_path / "report.xlsx")
    header, *rows = openpyxl.load_workbook(tmp_path / "report.xlsx")["estimates"].iter_rows()
    cells = {name.value: [row[j] for row in rows] for j, name in enumerate(header)}
    expected = report.tables["estimates"]
    assert [(c.value, c.data_type) for c in cells["group"]] == [
        (name, "s") for name in expected["group"]
    ]
    assert [c.value for c in cells["auc"]] == pytest.approx(expected["auc"].tolist(), rel=1e-15)
    written = io.StringIO(report.render("csv", table="estimates"))
    assert pd.read_csv(written, dtype=str)["auc"].map(float).equals(expected["auc"])


def test_word_tables_are_a_journals(report, tmp_path):
    report.save(tmp_path / "report.docx")
    tables = docx.Document(tmp_path / "report.docx").tables
    assert max(len(table.columns) for table in tables) == len(AWKWARD) + 1  # never split
    assert "tblHeader" in tables[0].rows[0]._tr.xml
    assert any(
        run.font.subscript for cell in tables[0].rows[0].cells for run in cell.paragraphs[0].runs
    )


def test_the_page_asks_for_nothing_outside_and_a_notebook_shows_it():
    report = compare(load_example(), bins=[0.9])
    page = report.render("html")
    assert all(
        source.startswith(("data:", "#")) for source in re.findall(r'(?:src|href)="([^"]*)', page)
    )
    assert page.count("<img") == page.count("<figcaption") > 1
    assert report._repr_html_().count("<table") == page.count("<table")


def test_the_terminal_view_fits_and_cuts_nothing(report):
    assert max(map(len, report.render().splitlines())) <= 100
    assert "continued" not in compare(load_example()).render()
    name = "a_very_long_name_" * 6
    assert name in compare({"truth": [0, 1], name: [1, 2]}, score=name).render(table="estimates")


def test_the_record_and_identical_output(write):
    path = write(load_example().to_csv(index=False))
    first, second = (compare(path, bins=[0.9], seed=7) for _ in range(2))
    for format in ("text", "json", "csv", "markdown", "latex", "html"):
        assert first.render(format) == second.render(format)
    assert first.settings["inputs"] == [
        {"name": "results.csv", "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}
    ]
    assert all(part in first.render("markdown") for part in ("--bins 0.9", "Seed: 7", "SHA-256"))


def test_methods_tell_what_was_run(pair):
    table = pd.DataFrame(dict(zip(("truth", "a", "b"), pair, strict=True)))
    joint, delong = (
        compare(table, pairing="joint").methods,
        compare(table.mask(table.index.to_series() == 0), model="empirical").methods,
    )
    assert ["ROCKIT's" in joint, "DeLong" in joint, rocstrata.__version__ in joint] == [
        True,
        False,
        True,
    ]
    assert [
        "ROCKIT's" in delong,
        "DeLong's test" in delong,
        "We excluded 1 case" in delong,
    ] == [False, True, True]


@pytest.mark.parametrize(
    ("style", "p", "text"),
    [
        *(
            ("ama", *row)
            for row in (
                (0.0004, "<.001"),
                (0.0042, ".004"),
                (0.123, ".12"),
                (0.996, ">.99"),
                (0.047, ".047"),
            )
        ),
        *(("plain", *row) for row in ((0, "<0.001"), (0.04996, "0.04996"), (0.5, "0.500"))),
    ],
)
def test_p_values(style, p, text):
    assert NumberStyle(style).pvalue(p) == text


@given(st.floats(0, 1), st.sampled_from(["plain", "ama"]), st.sampled_from([0.1, 0.05, 0.01]))
def test_rounding_never_crosses_the_level_or_prints_zero(p, name, alpha):
    style = NumberStyle(name, 2, alpha)
    assert (float(style.pvalue(p).lstrip("<>")) < alpha) == (p < alpha)
    assert not re.fullmatch(r"−?0\.0+|−0", style.number(-p))


def test_a_folder_gets_the_whole_set(tmp_path):
    rocstrata.monitor(load_example("monitor")).save(tmp_path / "out")
    starts = {path.name: path.read_bytes()[:4] for path in (tmp_path / "out").iterdir()}
    assert {
        "report.html",
        "report.docx",
        "tables.tex",
        "tables.xlsx",
        "monitor.csv",
        "methods.txt",
    } <= set(starts)
    assert [starts[f"figure_monitor.{kind}"] for kind in ("pdf", "png", "svg")] == [
        b"%PDF",
        b"\x89PNG",
        b"<?xm",
    ]


@pytest.mark.parametrize("is_document", [False, True])
def test_a_folder_has_each_figure_once_and_links_to_it(is_document, tmp_path, blank_figures):
    report = rocstrata.monitor(load_example("monitor"))
    written = rocstrata.Document("A study", [Chapter("a", report)]) if is_document else report
    written.save(tmp_path)
    images = [path.name for path in tmp_path.glob("*.png")]
    assert len(images) == len(report.figures)
    assert re.findall(r"\]\((\S+)\)", (tmp_path / "report.md").read_text("utf-8")) == images
    linked = re.findall(
        r"includegraphics.*?\{(.*?)\}", (tmp_path / "report.tex").read_text("utf-8")
    )
    assert linked == [path.name for path in tmp_path.glob("*.pdf")]


def test_a_failed_write_leaves_nothing(tmp_path):
    (tmp_path / "out" / "report.json").mkdir(parents=True)
    with pytest.raises(InputError, match="did not write"):
        rocstrata.proportion_summary(18, 20).save(tmp_path / "out")
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["report.json"]


def test_the_papers_figure_shows_the_estimates(report):
    ax = Figure().add_subplot()
    assert report.plot("strata", ax=ax) is ax.figure
    estimates = report.tables["estimates"]
    assert list(ax.containers[0].lines[0].get_ydata()) == estimates["auc"][:-1].tolist()
    assert [label.get_text().replace("\\$", "$") for label in ax.get_xticklabels()] == estimates[
        "group"
    ][:-1].tolist()


@pytest.mark.parametrize(
    ("name", "options"),
    [("strata", {"filter": True}), ("soft", {"resamples": 50}), ("readers", {})],
)
def test_every_figure_draws_its_data(name, options):
    report = compare(load_example(name), **options)
    for figure in map(report.plot, report.figures):
        assert all(ax.has_data() for ax in figure.axes)
        assert figure.get_figwidth() in (3.5, 5.5, 7)  # one, one and a half, or two columns


def test_a_read_only_file_is_not_replaced(pair, tmp_path, monkeypatch):
    report = compare(dict(zip(("truth", "a", "b"), pair, strict=True)), model="empirical")
    (target := tmp_path / "paper.md").write_text("mine")
    # The tests may run as root, who can write anything.
    monkeypatch.setattr("os.access", lambda path, mode: path != target)
    with pytest.raises(rocstrata.InputError, match="read-only"):
        report.save(target)
    assert target.read_text() == "mine"


def test_one_methods_section_says_which_analysis_differs(pair):
    table = dict(zip(("truth", "a", "b"), pair, strict=True)) | {"ward": np.arange(160) // 4}
    usual = compare(table, model="empirical", label={"a": "A", "c": "C"})
    other = compare(table, cluster="ward", alternative="greater", reference="b", label={"c": "C"})
    chapters = [Chapter("one", usual), Chapter("two", other), Chapter("three", usual)]
    document = rocstrata.Document("", chapters)
    assert document.methods.count("ROC curves were") == 1
    assert "In the analysis “Two”, standard errors allowed for correlation" in document.methods
    assert re.search(r"one-sided .* for AUC\. All other tests were two-sided", document.methods)
    assert document.render("markdown").count("The label of 'c' was not used") == 1


def test_pdflatex_can_set_the_signs_in_our_own_footnotes():
    report = rocstrata.compare(
        rocstrata.load_example("diagnosis"),
        where="split=test",
        measure=["net_benefit", "mcc", "scaled_brier", "f1"],
        threshold=0.3,
    )
    assert "[U+" not in report.render("latex")


def test_a_figures_label_keeps_an_interval_on_one_line():
    assert label("Clinical model: 0.777 (0.738, 0.817)", 18).splitlines() == [
        "Clinical model:",
        "0.777 (0.738, 0.817)",
    ]


def test_a_figures_file_is_named_by_its_whole_title(pair, tmp_path, blank_figures):
    table = dict(zip(("truth", "a", "b"), pair, strict=True))
    report = compare(table, model="empirical", label={"a": "Dr. Lee", "b": "CT: low dose"})
    report.save(tmp_path / "paper.md")
    names = [path.name for path in tmp_path.glob("*_roc_*")]
    assert [name.partition("_empirical_")[2] for name in names] == [
        "roc_curves_of_ct_low_dose_and_dr_lee.png"
    ]
