"""Workbooks, statistical packages' files, arrays, and the layouts of iMRMC and JAFROC."""

import sys

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest
import xlwt
from sklearn.metrics import roc_auc_score

from rocstrata import InputError, compare, load_example, read_table, reader_study


@pytest.fixture
def table(pair):
    return pd.DataFrame({"id": np.arange(160) + 1, "truth": pair[0], "score": pair[1].round(4)})


def area(source, **options):
    return compare(source, model="empirical", **options).tables["estimates"]["auc"].tolist()


def to_xls(table, path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("results")
    for i, row in enumerate([table.columns, *table.to_numpy().tolist()]):
        for j, cell in enumerate(row):
            sheet.write(i, j, cell)
    book.save(path)


LABELS = {"variable_value_labels": {"truth": {1: "malignant", 2: "benign"}}}
WRITERS = {
    "xls": to_xls,
    "ods": lambda t, path: t.to_excel(path, index=False),
    "sav": lambda t, path: pyreadstat.write_sav(t.assign(truth=2 - t["truth"]), path, **LABELS),
    "dta": lambda t, path: pyreadstat.write_dta(t.assign(truth=2 - t["truth"]), path, **LABELS),
    "xpt": pyreadstat.write_xport,
    "npy": lambda t, path: np.save(path, t.to_records(index=False)),
    "npz": lambda t, path: np.savez(path, y=t["truth"], logits=np.outer(t["score"], [-1, 1])),
    "parquet": lambda t, path: t.assign(
        id=t["id"] + 2**62, score=[[-s, s] for s in t["score"]]
    ).to_parquet(path),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_each_format_gives_the_same_area(suffix, table, tmp_path):
    WRITERS[suffix](table, path := str(tmp_path / f"results.{suffix}"))
    report = compare(path, model="empirical")
    expected = roc_auc_score(table["truth"], table["score"])
    assert report.tables["estimates"]["auc"].tolist() == pytest.approx([expected])
    assert "cluster" not in " ".join(report.notes)


def test_tables_in_memory(table):
    assert area(pl.from_pandas(table)) == area(pa.table(table)) == area(table)
    assert area(table.drop(columns="id").convert_dtypes(dtype_backend="pyarrow")) == area(table)
    for column in (pd.Series, pl.Series, lambda values: pa.chunked_array([values]), dict):
        assert area({name: column(values) for name, values in table.items()}) == area(table)
    other = table.assign(score=table["score"].round())
    expected = area(table) + area(other)
    assert area({"a": table, "b": other[::-1]}) == expected
    assert area({"a": table.drop(columns="id"), "b": other.drop(columns="id")}) == expected


def test_a_missing_extra_is_one_line(table, tmp_path, monkeypatch):
    pyreadstat.write_sav(table, path := str(tmp_path / "results.sav"))
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(InputError, match="pip install pyreadstat"):
        read_table(path)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title == "old" else "visible"
        for row in rows:
            sheet.append(list(row))
    book.active = len(sheets) - 1
    book.save(path)
    return path


def test_hidden_sheets_and_empty_formulas_are_named(table, tmp_path):
    rows = [table.columns, *table.to_numpy().tolist()]
    report = compare(workbook(tmp_path / "a.xlsx", old=rows[:20], new=rows))
    assert report.tables["estimates"]["n"].item() == 160
    assert "'old'" in " ".join(report.notes)
    rows[5][2] = "=C2*2"
    with pytest.raises(InputError, match="formula"):
        compare(workbook(tmp_path / "b.xlsx", new=rows))


def test_encodings_are_named_and_a_late_accent_is_utf8(write):
    lines = ["site,truth,score", *(f"{'x' * 200},{i % 2},{i}" for i in range(26_000)), "Zürich,1,3"]
    assert read_table(write("\n".join(lines)))["site"].iloc[-1] == "Zürich"
    short = "\n".join([lines[0], "Genève,0,1", "Genève,1,2", "Zürich,0,4", lines[-1]])
    assert "1252" in " ".join(compare(write(short.encode("cp1252"))).notes)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("rows", [0, 3, 3000])
def test_one_accent_or_sign_is_read_as_typed(encoding, rows, write):
    names = ["é", "Zürich", "µg/L", "±2", "½", "€", "L’HÔPITAL", "àéîõü", "a – b", "…"]
    names += ["≥65", "点数", "Москва", "Łódź", "😀"] * (encoding != "cp1252")
    for name in names:
        text = "site,truth,score\n" + "A,0,0.5\n" * rows + f"{name},1,0.7\n"
        assert read_table(write(text.encode(encoding)))["site"].iloc[-1] == name


@pytest.mark.parametrize(
    ("encoding", "name"),
    [("shift_jis", "東京"), ("gbk", "北京"), ("cp1251", "Москва"), ("utf-16-le", "Bern")],
)
def test_other_encodings_are_never_guessed_in_silence(encoding, name, write, run):
    rows = "".join(f"{name},{i % 2},{i}\n" for i in range(8))
    path = write(f"site,truth,score\n{rows}".encode(encoding))
    result = run("compare", path)
    assert "--encoding NAME" in " ".join((result.out + result.err).split())
    assert read_table(path, encoding=encoding)["site"][0] == name


def decorated(text):
    header, body = text.split("\n", 1)
    width = header.count(",")
    return {
        "semicolons": text.replace(",", ";").replace(".", ",").encode("utf-8-sig"),
        "tabs, UTF-16": text.replace(",", "\t").encode("utf-16"),
        "a title, empty rows": f"My study\n\n{header}\n{',' * width}\n{body}\n\n",
        "upper case": f"{header.upper()}\n{body}",
        "a fence": f"Here is the table:\n```csv\n{text}```\n",
        "units": f"{header}\n{','.join(['(a.u.)'] * (width + 1))}\n{body}",
        "totals": f"{text}Total{',1' * width}\n",
    }


@pytest.mark.parametrize("way", decorated("a\nb"))
@pytest.mark.parametrize("shape", ["wide", "long", "findings", "readers"])
def test_ordinary_ways_of_saving_change_nothing(shape, way, write):
    wide = load_example("models").filter(regex="^(case|truth|o_.*nn)$")
    table = {
        "wide": lambda: wide,
        "long": lambda: wide.melt(["case", "truth"], var_name="model", value_name="score"),
        "findings": lambda: load_example("findings").query("seed == 1").drop(columns="seed"),
        "readers": lambda: load_example("readers"),
    }[shape]()
    assert area(write(decorated(table.to_csv(index=False))[way])) == area(table)


@pytest.fixture
def readings():
    return load_example("readers")


def pvalue(source, **options):
    return reader_study(source, model="empirical", **options).tables["tests"]["pvalue"].iloc[0]


def test_a_reader_study_in_every_layout(readings, write, tmp_path):
    truths = readings.drop_duplicates("case")
    rows = [f"truth,{c},truth,{t}" for c, t in zip(truths["case"], truths["truth"], strict=True)]
    rows += [f"{r.reader},{r.case},{r.modality},{r.rating}" for r in readings.itertuples()]
    wide = readings.pivot_table("rating", ["case", "truth"], ["reader", "modality"])
    wide.columns = [f"reader{reader}_{modality}" for reader, modality in wide.columns]
    marks = readings.assign(lesion=1)[["reader", "modality", "case", "lesion", "rating"]]
    false, true = (
        marks[readings["truth"] == 0].drop(columns="lesion"),
        marks[readings["truth"] == 1],
    )
    jafroc = workbook(
        tmp_path / "study.xlsx",
        Truth=[
            ["CaseID", "LesionID", "Weight"],
            *truths[["case", "truth", "truth"]].to_numpy().tolist(),
        ],
        FP=[false.columns, *false.to_numpy().tolist()],
        TP=[true.columns, *true.to_numpy().tolist()],
    )
    layouts = [
        write("\n".join(["A study", "NR: 5", "BEGIN DATA:", *rows]), "study.imrmc"),
        write("\n".join(["readerID,caseID,modalityID,score", *rows])),
        wide.reset_index(),
        jafroc,
    ]
    assert [pvalue(source) for source in layouts] == pytest.approx([pvalue(readings)] * 4)


def test_a_mark_on_an_unknown_case_is_refused(tmp_path):
    path = workbook(
        tmp_path / "marks.xlsx",
        Truth=[["CaseID", "LesionID", "Weight"], [1, 0, 0], [2, 1, 1]],
        NL=[["ReaderID", "ModalityID", "CaseID", "Rating"], [1, 1, 9, 2]],
        LL=[["ReaderID", "ModalityID", "CaseID", "LesionID", "Rating"], [1, 1, 2, 1, 4]],
    )
    with pytest.raises(InputError, match=r"'9'.*truth sheet lacks"):
        reader_study(path)


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.from_pandas])
def test_a_frame_of_truths_and_a_frame_of_scores(kind):
    rng = np.random.default_rng(0)
    truth = pd.DataFrame(rng.integers(2, size=(80, 2)), columns=["cat", "dog"])
    score = truth + rng.normal(size=(80, 2))
    found = area({"truth": kind(truth), "score": kind(score)})
    areas = roc_auc_score(truth, score, average=None)
    assert found[:3] == pytest.approx([areas.mean(), *areas])


@pytest.mark.parametrize("name", ["reference", "gold", "label"])
def test_a_model_may_have_a_name_that_a_truth_could_have(name, table):
    other = table.assign(score=table["score"].round())
    for first in (table, table.to_dict("list") | {"site": "north"}):
        rows = compare({name: first, "new": other}, model="empirical").tables["estimates"]
        assert rows["condition"].tolist() == [name, "new"]
        assert rows["auc"].tolist() == area(table) + area(other)
