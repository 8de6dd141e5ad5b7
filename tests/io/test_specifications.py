"""Each format is read as its own specification has it."""

import json
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import xlwt
from sklearn.metrics import roc_auc_score

from rocstrata import InputError, compare, read_table, reader_study
from tests.answers import answers_to

CASES = Path(__file__).parents[1] / "cases"


def report(source, **options):
    return compare(source, model="empirical", **options)


def estimate(source, **options):
    return report(source, **options).tables["estimates"].iloc[0]


def said(source, **options):
    found = report(source, **options)
    return " ".join([*found.notes, *found.warnings])


@pytest.fixture
def table(pair):
    return pd.DataFrame({"truth": pair[0] * 1, "score": pair[1].round(3)})


# A patient merged over rows 2 and 3, with row 4 and column C hidden.
ROWS = [["patient", "truth", "score"], ["a", 0, 1], [None, 1, 4], ["b", 0, 3], ["c", 1, 2]]


def xlsx(path, error):
    book = openpyxl.Workbook()
    for row in ROWS:
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.active.row_dimensions[4].hidden = book.active.column_dimensions["C"].hidden = True
    if error:
        book.active["C5"] = "#DIV/0!"
    book.save(path)


def xls(path, error):
    book = xlwt.Workbook()
    sheet = book.add_sheet("a", cell_overwrite_ok=True)
    for i, row in enumerate(ROWS):
        for j, cell in enumerate(row):
            sheet.write(i, j, cell)
    sheet.merge(1, 2, 0, 0)
    sheet.row(3).hidden = sheet.col(2).hidden = True
    if error:
        sheet.row(4).set_cell_error(2, "#DIV/0!")
    book.save(path)


def ods(path, error):
    def cell(value):
        if value is None:
            return "<table:covered-table-cell/>"
        kind = f'"float" office:value="{value}"' if isinstance(value, int) else '"string"'
        if value == "a":
            kind += ' table:number-rows-spanned="2"'
        if value == 2 and error:
            kind, value = '"string" office:string-value="" calcext:value-type="error"', "#DIV/0!"
        text = f"<text:p>{value}</text:p>"
        return f"<table:table-cell office:value-type={kind}>{text}</table:table-cell>"

    hidden = 'table:visibility="collapse"'
    rows = "".join(
        f"<table:table-row {hidden * (i == 3)}>{''.join(map(cell, row))}</table:table-row>"
        for i, row in enumerate(ROWS)
    )
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    calc = "urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {spaces} xmlns:calcext="{calc}"><office:body>'
            '<office:spreadsheet><table:table table:name="a">'
            f'<table:table-column table:number-columns-repeated="2"/><table:table-column {hidden}/>'
            f"{rows}</table:table></office:spreadsheet></office:body></office:document-content>",
        )


@pytest.mark.parametrize("save", [xlsx, xls, ods])
def test_merged_hidden_and_error_cells(save, tmp_path):
    save(path := tmp_path / f"a.{save.__name__}", error=False)
    assert read_table(path)["patient"].tolist() == ["a", "a", "b", "c"]
    notes = said(path)
    assert "1 hidden row" in notes
    assert "too: 4." in notes
    assert "too: C." in notes
    save(path, error=True)
    with pytest.raises(InputError, match="row 5, column 'score': '#DIV/0!'"):
        compare(path)


def test_a_merged_patient_is_a_cluster():
    filled = pd.read_excel(CASES / "merged_cells.xlsx", engine="openpyxl").ffill()
    pd.testing.assert_frame_equal(
        report(CASES / "merged_cells.xlsx").tables["estimates"], report(filled).tables["estimates"]
    )


def test_a_merged_title_is_no_header(tmp_path):
    book = openpyxl.Workbook()
    for row in [["My study"], *ROWS]:
        book.active.append(row)
    book.active.merge_cells("A1:C1")
    book.save(tmp_path / "a.xlsx")
    assert list(read_table(tmp_path / "a.xlsx")) == ROWS[0]


def test_formulas_stored_as_zero(tmp_path):
    with pytest.raises(InputError, match=r"'C2'.*recalculate"):
        compare(CASES / "uncalculated.xlsx")
    # Without the flag, or beside calculated values, a 0 is a result.
    for old, new in ((b' fullCalcOnLoad="1"', b""), (b"B2))</f><v>0<", b"B2))</f><v>0.5<")):
        with (
            zipfile.ZipFile(CASES / "uncalculated.xlsx") as source,
            zipfile.ZipFile(tmp_path / "a.xlsx", "w") as copy,
        ):
            for member in source.namelist():
                copy.writestr(member, source.read(member).replace(old, new))
        assert read_table(tmp_path / "a.xlsx").iloc[1, 2] == 0


def test_a_labelled_test_is_read_by_its_labels():
    assert estimate(CASES / "labelled_test.sav")["auc"] == pytest.approx(0.755, abs=5e-4)
    assert "read by its labels" in said(CASES / "labelled_test.sav")


@pytest.mark.parametrize("save", [pyreadstat.write_sav, pyreadstat.write_dta])
@pytest.mark.parametrize(("no", "yes"), [(2, 1), (1, 2), (0, 1)])
def test_value_labels_and_their_codes(save, no, yes, table, tmp_path):
    calls, site = table["score"] > table["score"].median(), np.arange(len(table)) % 3 + 1
    labels = {"score": {no: "No", yes: "Yes"}, "site": {1: "North", 2: "South", 3: "1"}}
    frame = table.assign(score=np.where(calls, yes, no), site=site)
    save(frame, path := str(tmp_path / "a"), variable_value_labels=labels)
    for where, code in (("site=2", 2), ("site=south", 2), ("site=1", 3)):
        expected = roc_auc_score(table["truth"][site == code], calls[site == code])
        assert estimate(path, where=[where])["auc"] == pytest.approx(expected)


def test_an_order_replaces_the_codes(table, tmp_path):
    codes = pd.qcut(table["score"], 3, labels=[2, 3, 1]).astype(int)
    labels = {"score": {1: "Positive", 2: "Negative", 3: "Unsure"}}
    path = str(tmp_path / "a.sav")
    pyreadstat.write_sav(table.assign(score=codes), path, variable_value_labels=labels)
    assert "--order" in said(path)
    expected = roc_auc_score(table["truth"], codes.map({2: 0, 3: 1, 1: 2}))
    assert estimate(path, order="negative,unsure,positive")["auc"] == pytest.approx(expected)


def test_half_precision():
    arrays = np.load(CASES / "half_precision.npz")
    expected = roc_auc_score(arrays["truth"], arrays["score"])
    assert estimate(CASES / "half_precision.npz")["auc"] == pytest.approx(expected)


@pytest.mark.parametrize("kinds", [(">i4", ">f8"), (">f2", ">f2"), ("S1", "g"), (">U1", ">f4")])
def test_arrays_of_any_type(kinds, table, tmp_path):
    truth, score = (table[c].to_numpy().astype(k) for c, k in zip(table, kinds, strict=True))
    np.savez(tmp_path / "a.npz", truth=truth, score=score)
    np.save(tmp_path / "a.npy", np.rec.fromarrays([truth, score], names="truth,score"))
    expected = roc_auc_score(table["truth"], score.astype(float))
    for name in ("a.npz", "a.npy"):
        assert estimate(tmp_path / name)["auc"] == pytest.approx(expected)


def test_masks(table, tmp_path):
    mask, path = np.arange(len(table)) % 4 == 0, tmp_path / "a.npz"
    expected = pytest.approx(roc_auc_score(table["truth"][~mask], table["score"][~mask]))
    for column in table:
        arrays = dict(table.items()) | {column: np.ma.array(table[column], mask=mask).toflex()}
        np.savez(path, **arrays)
        assert estimate(path, negative=0)["auc"] == expected
    np.savez(path, **table, mask=mask)
    assert {"where": ["mask=False"]} in answers_to(said, path)
    assert estimate(path, where=["mask=False"])["auc"] == expected


def test_a_header_of_unknown_names():
    found = estimate(CASES / "unknown_header.csv", truth="histology")
    assert (found["n"], round(found["auc"], 3)) == (60, 0.941)


@pytest.mark.parametrize("title", ["", "My study\n"])
@pytest.mark.parametrize(
    "body",
    [
        "malignant,0.2\n" + "".join(f"benign,0.{i}\n" for i in range(9)),
        "malignant,pending\n" + "".join(f"malignant,0.{i}\n" for i in range(9)),
        "malignant,malignant\nbenign,benign\n" * 5,
        "malignant,\n" + "".join(f"benign,0.{i}\n" for i in range(9)),
        "malignant\tor not,0.2\n" + "".join(f"benign,0.{i}\n" for i in range(9)),
        "true,1\nfalse,0\n" * 5,
    ],
)
def test_a_case_is_never_the_header(title, body, write):
    frame = read_table(write(f"{title}histology,adc\n{body}"))
    assert (list(frame), len(frame)) == (["histology", "adc"], 10)


def test_a_file_of_cases_alone_is_refused(write):
    with pytest.raises(InputError, match="not a header"):
        read_table(write((CASES / "unknown_header.csv").read_text().split("\n", 1)[1]))


@pytest.mark.parametrize("indent", [0, 2])
@pytest.mark.parametrize("orient", ["records", "columns", "index", "split", "table"])
def test_json_as_pandas_writes_it(orient, indent, table, write):
    found = read_table(write(table.to_json(orient=orient, indent=indent)))
    pd.testing.assert_frame_equal(found[["truth", "score"]], table)
    named = table.rename(index="img{}".format).to_json(orient=orient, indent=indent)
    assert (orient == "records") != (read_table(write(named)).iloc[1, 0] == "img1")


def test_json_of_columns_and_nested_records(table, write):
    records = table.to_dict("records")
    for document in (table.to_dict("list") | {"seed": 1}, {"run": {"lr": 0.1}, "cases": records}):
        pd.testing.assert_frame_equal(read_table(write(json.dumps(document))), table)
    path = write(json.dumps({"val": records[:9], "test": records}))
    with pytest.raises(InputError, match=r"several tables.*--sheet"):
        read_table(path)
    assert len(read_table(path, sheet="val")) == 9
    with pytest.raises(InputError, match="one length"):
        read_table(write(json.dumps({"gold_std": [0, 1, 1], "adc": [0.1, 0.2, 0.3, 0.4]})))


@pytest.mark.parametrize("decimal", [None, ","])
def test_a_json_number_keeps_its_value_beside_a_decimal_comma(decimal, write):
    columns = {"a": [0.5, "0,7", 3.844], "b": [0.5, "7,5%", 3.844], "c": [0.5, "NA", 3.844]}
    frame = read_table(write(json.dumps({"truth": [0, 1, 1], **columns})), decimal=decimal)
    assert frame.iloc[2].tolist() == [1, 3.844, 3.844, 3.844]
    assert frame.iloc[1, 1:3].tolist() == [0.7, 0.075]


def test_json_lists_per_class(write):
    path = CASES / "nested.json"
    lists = json.loads(path.read_text())["predictions"]
    negative, positive = lists
    assert estimate(path, positive=positive)["auc"] == pytest.approx(0.8764, abs=5e-5)
    assert "scores of each class" in said(path, positive=positive)
    as_text = json.dumps({label: list(map(str, scores)) for label, scores in lists.items()})
    assert read_table(write(f"```json\n{as_text}\n```\n")).equals(read_table(path))
    swapped = {positive: lists[negative], negative: lists[positive][:-1]}
    models = write(json.dumps({"a": {"scores": lists}, "b": {"scores": swapped}}))
    frame = read_table(models)
    assert frame["case"].is_unique
    areas = [roc_auc_score(f["truth"] == positive, f["score"]) for _, f in frame.groupby("model")]
    assert areas[0] > 0.8 > 0.2 > areas[1]
    assert report(models, positive=positive).tables["estimates"]["auc"].tolist() == pytest.approx(
        areas
    )


def test_imrmc_ids_ignore_spaces(write):
    rows = ["truth,case 1,truth,0", "truth,case2,truth,1", "r 1,case1,m 1,3", "r1,case 2,m1,4"]
    frame = read_table(write("\n".join(["BEGIN DATA:", *rows])))
    assert frame.to_numpy().tolist() == [
        ["r 1", "case 1", "m 1", 3, 0],
        ["r 1", "case2", "m 1", 4, 1],
    ]


def split_plot(path, paradigm="FROC", stray=()):
    """Three readers with 20 cases each, and one lesion in every other case; and the ratings."""
    rng = np.random.default_rng(0)
    reads = pd.DataFrame(
        [(case // 20, modality, case, case % 2) for case in range(60) for modality in (0, 1)],
        columns=["reader", "modality", "case", "lesion"],
    )
    reads["rating"] = (rng.normal(size=120) + reads["lesion"]).round(2)
    marks = reads[reads["rating"] > -0.3]
    design = [paradigm, "split-plot-c"] + [None] * 58
    sheets = {
        "Truth": [
            ["CaseID", "LesionID", "Weight", "ReaderID", "ModalityID", "Paradigm"],
            *([c, c % 2, c % 2, f"({c // 20})", "0,1", design[c]] for c in range(60)),
        ],
        "FP": [
            ["ReaderID", "ModalityID", "CaseID", "FP_Rating"],
            *marks.query("lesion == 0").drop(columns="lesion").to_numpy().tolist(),
            *stray,
        ],
        "TP": [list(marks), *marks.query("lesion == 1").to_numpy().tolist()],
    }
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return reads.assign(rating=reads["rating"].clip(lower=-0.3))


def test_the_truth_sheet_says_who_read_what(tmp_path):
    reads = split_plot(path := tmp_path / "a.xlsx")
    assigned = read_table(path).dropna(subset="assigned")[["reader", "modality", "case"]]
    assert sorted(assigned.astype(int).to_numpy().tolist()) == sorted(
        reads[list(assigned)].to_numpy().tolist()
    )
    rows = reader_study(path).tables["estimates"].dropna(subset="reader")
    by_reading = reads.groupby(["modality", "reader"])[["lesion", "rating"]]
    areas = by_reading.apply(lambda own: roc_auc_score(own["lesion"], own["rating"]))
    assert set(areas.round(9)) <= set(rows["estimate"].round(9))
    split_plot(path, stray=[[2, 0, 0, 1.5]])
    with pytest.raises(InputError, match="does not give to this reader"):
        reader_study(path)


@pytest.mark.parametrize("paradigm", ["ROI", "lroc"])
def test_other_paradigms_are_refused(paradigm, tmp_path):
    split_plot(tmp_path / "a.xlsx", paradigm)
    with pytest.raises(InputError, match=f"{paradigm.upper()} data"):
        reader_study(tmp_path / "a.xlsx")
