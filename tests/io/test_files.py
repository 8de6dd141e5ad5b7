"""Files as they are really saved give the clean file's result, or a message."""

import csv
import gzip
import io
import json

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rocstrata import InputError, compare, limits, load_example, read_table


def text(frame, **options):
    return frame.to_csv(**{"index": False, "lineterminator": "\n"} | options)


def binary(save):
    buffer = io.BytesIO()
    save(buffer)
    return buffer.getvalue()


FORMS = {
    "decimal commas": lambda f: text(f, sep=";", decimal=","),
    "quoted decimal commas": lambda f: text(f, decimal=","),
    "tabs": lambda f: text(f, sep="\t"),
    "spaces": lambda f: f.to_string(index=False, na_rep="NA", float_format=str),
    "byte order mark": lambda f: text(f).encode("utf-8-sig"),
    "UTF-16": lambda f: text(f, sep="\t").encode("utf-16"),
    "cp1252": lambda f: ("Résultats de l’étude\n" + text(f)).encode("cp1252"),
    "CRLF": lambda f: text(f, lineterminator="\r\n"),
    "CR": lambda f: text(f, lineterminator="\r"),
    "quoted numbers": lambda f: text(f, quoting=csv.QUOTE_ALL),
    "title": lambda f: "Table 1, final\n\n" + text(f),
    "empty rows": lambda f: text(f).replace("\n", "\n\n", 5) + ",,,\n\n",
    "empty columns": lambda f: "".join(f",{line},,\n" for line in text(f).splitlines()),
    "trailing separators": lambda f: text(f).replace("\n", ",\n").replace(",\n", "\n", 1),
    "padding": lambda f: text(f).replace(",", " , "),
    "capitals": lambda f: text(f.rename(columns=str.upper)),
    "unnamed index": lambda f: text(f, index=True),
    "pandas' index": lambda f: text(f, index=True, index_label="Unnamed: 0"),
    "R's row names": lambda f: text(f, index=True, index_label=False, sep="\t"),
    "gzip": lambda f: gzip.compress(text(f).encode()),
    "JSON Lines": lambda f: f.to_json(orient="records", lines=True, double_precision=15),
    "Excel": lambda f: binary(lambda b: f.to_excel(b, index=False, startrow=2, startcol=1)),
    "Parquet": lambda f: binary(f.to_parquet),
}


def numbers(source):
    tables = compare(source).tables
    return next(iter(tables.values())).select_dtypes("number").to_numpy()


@pytest.fixture(scope="module", params=["strata", "wide", "long", "soft"])
def clean(request):
    frames = {
        "strata": load_example("strata")[::7],
        "wide": load_example("models")[::7].filter(regex="^(truth|o_[bg].*)$"),
        "long": load_example("readers").query("reader == 1"),
        "soft": load_example("soft").query("iteration == 1")[:40],
    }
    frame = frames[request.param].reset_index(drop=True)
    return frame, numbers(frame)


@pytest.mark.parametrize("form", FORMS)
def test_saved_forms_give_the_clean_result(form, clean, write):
    frame, expected = clean
    assert numbers(write(FORMS[form](frame))) == pytest.approx(expected, nan_ok=True)


def test_full_precision_survives(rng, write):
    frame = pd.DataFrame({"o": rng.random(500) ** 9, "r": rng.random(500)})
    assert read_table(write(text(frame))).equals(frame)


def test_names_are_kept_as_typed(write):
    names = ["NA", "None", "007", "7", "dose [mg]", "R&D_50%", "a|b", "<b>", "=1+1", "≥65", "$x$"]
    path = write(
        "site,truth,score\n" + "".join(f"{name},{k},{k}.5\n" for name in names for k in (0, 1))
    )
    assert set(compare(path, by="site").tables["estimates"]["group"]) == {*names, "all"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("truth,score\n0,0.5\n1,~0.01\n0,0.3\n", "line 3, column 'score': '~0.01' is not a number"),
        ("Title\n\ntruth,score\n0,0.5\n\n1,#DIV/0!\n0,1\n", "line 6, column 'score': '#DIV/0!'"),
        ("truth,score\n0,0.5\n1,0.7,9\n0,0.1\n", "line 3: 3 fields.*beyond column 2"),
        ("truth,score,score\n0,1,2\n", "are named 'score', and their cells differ"),
        ("truth;score\n0;1,234\n1;2,345\n", "--decimal"),
        ("0,0.5\n1,0.7\n", "not a header"),
        ("", "is empty"),
        ("truth,score\n", "header but no rows"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "binary"),
        (b"PK\x03\x04broken", "Excel"),
        (b"\x1f\x8bbroken", "unpack"),
        ('{"truth": 0, "score": 1}\n{"truth": 1,\n', "line 2"),
    ],
)
def test_bad_files_get_one_line_and_exit_2(content, message, write, run):
    path = write(content)
    with pytest.raises(InputError, match=message):
        compare(path)
    result = run("compare", path)
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)


def test_folders_and_missing_files(write, tmp_path):
    write("truth,score\n")
    with pytest.raises(InputError, match="is a folder"):
        compare(tmp_path)
    with pytest.raises(InputError, match=r"Did you mean 'results\.csv'"):
        compare(tmp_path / "result.csv")


def test_options_settle_what_is_ambiguous(write):
    path = write("truth:点数\n0:1,234\n".encode("shift_jis"))
    for decimal, value in ((",", 1.234), (".", 1234)):
        assert (
            read_table(path, separator=":", encoding="shift_jis", decimal=decimal)["点数"][0]
            == value
        )


def test_sheets(tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        for name, score in (("train", 0.25), ("test", 0.75)):
            pd.DataFrame({"truth": [1], "score": [score]}).to_excel(
                book, sheet_name=name, index=False
            )
    with pytest.raises(InputError, match=r"'train', 'test'\. Pass --sheet"):
        read_table(path)
    assert read_table(path, sheet="Test")["score"][0] == 0.75


def test_an_archive_past_the_limit_is_refused(write, monkeypatch):
    monkeypatch.setitem(limits.LIMITS, "unpacked bytes", 10_000)
    with pytest.raises(InputError, match="Too many unpacked bytes"):
        read_table(write(gzip.compress(b"truth,score\n" + b"0,1\n" * 10_000)))


ROCKIT = 'A title\n"CT"\t"MR"\nLarge small\n1 9 first\n2,5 #\n*\n3d0\t1e0 a label\n# 2\n*\n'
LABMRMC = 'Study\nAnn\n"a" "b"\nL L\n1 2\n*\n3 4\n*\nBo\n5 6\n*\n7 8\n*\n#\nthe end\n'


def test_rockit_layout(write):
    table = read_table(write(ROCKIT)).fillna(0)
    assert table[["truth", "CT", "MR"]].to_numpy().tolist() == [
        [0, 1, -9],
        [0, 2.5, 0],
        [1, 3, -1],
        [1, 0, -2],
    ]


def test_labmrmc_layout(write):
    path = write(LABMRMC, "study.lrc")
    assert read_table(path)[["reader", "b"]].to_numpy().tolist() == [
        ["Ann", 2],
        ["Ann", 4],
        ["Bo", 6],
        ["Bo", 8],
    ]
    assert compare(path, where="reader=Bo").tables["estimates"]["n"].tolist() == [2, 2]


SEEDS = [
    "BEGIN DATA:\ntruth,1,truth,0\ntruth,2,truth,1\na,1,m,1\na,2,m,3\nb,1,m,2\nb,2,m,2\n",
    'label,a,b\n0,tensor(0.1),"[0.8, 0.2]"\n1,tensor(0.7),"[0.4, 0.6]"\n0,<0.05,"[0.5 0.5]"\n',
    ROCKIT,
    LABMRMC,
    "case,truth,o,r\na,0,0.1,0.9\nb,1,0.8,NN\nc,0,0.4,1\nd,1,0.3,0.5\n",
    "id;model;label;prob\n1;x;no;0,1\n1;y;no;0,2\n2;x;yes;0,7\n2;y;yes;0,5\n",
    "sample,iteration,ref_a,ref_b,pred_a,pred_b\n1,1,1,0,.7,.3\n1,2,1,0,.6,.4\n2,1,.5,.5,0,1\n",
    '{"truth": 0, "score": 1}\n{"truth": 1, "score": 2}\n',
]
PIECES = [*',;\t"\n\r *#.-0 19e%{}é\0', "", "NA", "inf", "truth", "1e999"]


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("damaged") / "table.txt"


@settings(max_examples=250)
@given(
    st.sampled_from(SEEDS),
    st.lists(st.tuples(st.integers(0, 90), st.integers(0, 6), st.sampled_from(PIECES)), max_size=4),
)
def test_damaged_files_give_a_result_or_an_input_error(scratch, content, edits):
    for start, length, piece in edits:
        content = content[:start] + piece + content[start + length :]
    scratch.write_bytes(content.encode())
    try:
        report = compare(scratch)
    except InputError:
        return
    assert json.loads(report.render("json"))["tables"]
