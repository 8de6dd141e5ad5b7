"""Nested JSON, repeated names, lists of one number, archives, backslashes, and codes for blanks."""

import bz2
import gzip
import inspect
import io
import json
import lzma
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import rocstrata
from rocstrata import InputError, add_reliability, compare, read_table
from rocstrata.limits import LIMITS
from rocstrata.options import FUNCTIONS

CASES = Path(__file__).parents[1] / "cases"
RNG = np.random.default_rng(5)
Y = np.arange(40) % 2
A, B = ((RNG.random(40) * 0.7 + 0.25 * Y).round(3) for _ in range(2))
TABLE = pd.DataFrame({"truth": Y, "score": A})
CSV = TABLE.to_csv(index=False).encode()
AREA = pytest.approx(roc_auc_score(Y, A))
DIFFER = "named '{}', and their cells differ"


def areas(source, **options):
    return compare(source, model="empirical", **options).tables["estimates"]["auc"].tolist()


def said(source, **options):
    return " ".join(str(compare(source, model="empirical", **options)).split())


def frame_of(*columns):
    return pd.concat([pd.Series(cells, name=name) for name, cells in columns], axis=1)


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


@pytest.fixture(params=["frame", "csv", "xlsx", "json", "parquet"])
def saved(request, tmp_path):
    """Save a frame, whose names may repeat, in each format."""

    def save(frame):
        path = tmp_path / f"results.{request.param}"
        if request.param == "frame":
            return frame
        if request.param == "csv":
            frame.to_csv(path, index=False)
        elif request.param == "xlsx":
            frame.to_excel(path, index=False)
        elif request.param == "json":
            rows = (zip(frame, row, strict=True) for row in frame.astype(object).to_numpy())
            lines = (", ".join(f'"{k}": {json.dumps(v)}' for k, v in row) for row in rows)
            path.write_text("".join(f"{{{line}}}\n" for line in lines))
        else:
            arrow, parquet = (pytest.importorskip(name) for name in ("pyarrow", "pyarrow.parquet"))
            arrays = [arrow.array(cells) for _, cells in frame.items()]
            parquet.write_table(arrow.table(arrays, names=list(frame)), path)
        return path

    return save


def test_nested_records_are_named_by_their_paths(write):
    path, values = CASES / "nested_json.json", ["metrics.1.Dice", "metrics.2.Dice"]
    records = json.loads(path.read_text())["per_case"]
    expected = pd.json_normalize(records)[values]
    assert expected.mean().round(3).tolist() == [0.857, 0.869]
    found = compare(path, value=values).tables["estimates"]["estimate"]
    assert found.tolist() == pytest.approx(expected.mean().tolist())
    for text in ("\n".join(map(json.dumps, records)), json.dumps(records)):
        pd.testing.assert_frame_equal(read_table(write(text))[values], expected)


def test_nested_records_under_their_ids(write):
    cases = {f"c{i}": {"truth": int(Y[i]), "out": {"prob": A[i]}} for i in range(40)}
    assert areas(write(json.dumps(cases))) == [AREA]


def test_a_null_in_place_of_an_object_is_blank(write):
    records = [{"id": 1, "score": {"a": 0.5}}, {"id": 2, "score": None}]
    frame = read_table(write(json.dumps(records)))
    assert list(frame) == ["id", "score.a"]
    assert frame["score.a"].isna().tolist() == [False, True]


def test_objects_with_too_many_keys_stay_text(write, monkeypatch):
    monkeypatch.setitem(LIMITS, "columns", 10)
    records = [row | {"log": {f"k{i}": 1}} for i, row in enumerate(TABLE.to_dict("records"))]
    assert list(read_table(write(json.dumps(records)))) == ["truth", "score", "log"]


def test_a_path_that_is_also_a_key_is_a_repeated_name(write):
    records = [{"truth": int(Y[i]), "m.score": A[i], "m": {"score": B[i]}} for i in range(40)]
    with pytest.raises(InputError, match=DIFFER.format("m.score")):
        compare(write(json.dumps(records)))


def test_the_case_of_a_repeated_column():
    path = CASES / "repeated_column.csv"
    table = pd.read_csv(path)
    assert areas(path) == [pytest.approx(roc_auc_score(table["outcome"], table["risk_score"]))]
    assert list(read_table(path)) == ["id", "risk_score", "visits", "outcome"]


def test_copies_that_are_identical_or_unused_stop_nothing(saved):
    columns = [("truth", Y), ("score", A), ("note", Y + 3), ("score", A), ("note", ["x"] * 40)]
    source = saved(frame_of(*columns, ("truth", Y * 1.0)))
    assert areas(source) == areas(source, ignore="note") == [AREA]
    assert "named 'note', and differ. None was used." in said(source)


def test_copies_that_differ_are_no_model(saved):
    source = saved(frame_of(("truth", Y), ("net", A), ("net", B)))
    with pytest.raises(InputError, match=DIFFER.format("net")):
        compare(source)
    if isinstance(source, Path):
        frame = read_table(source)
        assert list(frame) == ["truth", "net", "net"]
        assert frame["net"].to_numpy().T.tolist() == [A.tolist(), B.tolist()]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("truth", {}),
        ("patient", {}),
        *(("x", {role: "x"}) for role in ("score", "by", "cluster", "weight")),
        ("x", {"where": "x=1"}),
        ("x", {"choose_on": "x=1", "threshold": "youden"}),
    ],
)
def test_copies_that_differ_have_no_role(name, options):
    frame = frame_of(("truth", Y), ("score", A), (name, Y), (name, 1 - Y))
    with pytest.raises(InputError, match=DIFFER.format(name)):
        compare(frame, **options)


@pytest.mark.parametrize(
    ("source", "name"),
    [
        (frame_of(("healthy", A), ("diseased", B), ("diseased", A)), "diseased"),
        (frame_of(("truth", Y), ("reader1", A), ("reader2", B), ("reader2", A)), "reader2"),
        ({"truth": Y, "prob": np.column_stack([1 - A, A]), "prob_1": B}, "prob_1"),
        (frame_of(("truth", Y), ("prob", [[1 - a, a] for a in A]), ("prob_1", B)), "prob_1"),
    ],
)
def test_copies_that_differ_are_not_reshaped(source, name):
    with pytest.raises(InputError, match=DIFFER.format(name)):
        compare(source)


def test_copies_differ_in_one_of_the_stacked_files(write, tmp_path):
    for seed, copy in enumerate((A, B)):
        frame = frame_of(("id", range(40)), ("truth", Y), ("score", A), ("x", A), ("x", copy))
        write(frame.to_csv(index=False), f"seed{seed}.csv")
    pattern = tmp_path / "seed{iteration}.csv"
    assert areas(pattern)[0] == AREA
    with pytest.raises(InputError, match=DIFFER.format("x")):
        compare(pattern, score="x")


def test_a_repeated_key_that_holds_a_table_is_refused(write):
    table = TABLE.to_json(orient="records")
    with pytest.raises(InputError, match="the key 'test' is repeated"):
        compare(write(f'{{"test": {table}, "test": []}}'))


def test_reliability_writes_every_column_as_typed(write, run):
    rows = [f"{i % 2},{'-999' if i == 3 else A[i]},{B[i]:.4f},=a,b{i},{i % 4}" for i in range(40)]
    path = write("\n".join(["truth,o,size,note,note,site", *rows]))
    options = ["--missing", "-999", "--feature", "size", "--radius", "0.5", "--where", "site!=0"]
    result = run("reliability", path, *options)
    header, *lines = result.out.splitlines()
    assert header == "truth,o,size,note,note,site,r,n_neighbors,r_from"
    kept = [row.replace("=a", "'=a") for row in rows if not row.endswith(",0")]
    assert [line.rsplit(",", 3)[0] for line in lines] == kept
    assert "1 cell of 'o'" in result.err


def test_new_cases_need_one_copy_of_the_pools_columns():
    pool = TABLE.assign(size=B, patient=np.arange(40) // 2)
    for name in ("size", "patient"):
        new = frame_of(("size", B), ("patient", Y), (name, A))
        with pytest.raises(InputError, match=DIFFER.format(name)):
            add_reliability(new, pool=pool, radius=0.5)


def test_the_case_of_lists_of_one():
    pytest.importorskip("pyarrow")
    path = CASES / "list1.parquet"
    table = pd.read_parquet(path)
    expected = [pytest.approx(roc_auc_score(table["truth"], table["prob"].str[0]))]
    assert areas(path) == areas(pd.read_parquet(path, dtype_backend="pyarrow")) == expected


@pytest.mark.parametrize("wrap", [list, tuple, np.array, lambda one: [one]])
def test_a_list_of_one_number_is_that_number(wrap):
    frame = pd.DataFrame({"truth": [wrap([y]) for y in Y], "score": [wrap([a]) for a in A]})
    assert areas(frame) == [AREA]
    assert not np.isscalar(frame["score"][0])


def test_lists_of_one_in_json(write):
    records = [{"id": [1], "p": [0.5]}, {"id": [2], "p": []}, {"id": [3], "p": [None]}]
    expected = pd.DataFrame({"id": [1, 2, 3], "p": [0.5, np.nan, np.nan]})
    pd.testing.assert_frame_equal(read_table(write(json.dumps(records))), expected)


def test_a_zipped_table(write):
    book = io.BytesIO()
    TABLE.to_excel(book, index=False)
    clutter = {"data/": b"", "__MACOSX/data/._a": b"\0", "data/.DS_Store": b"\0"}
    for content in (CSV, book.getvalue(), gzip.compress(CSV)):
        path = write(zipped({**clutter, "data/a": content}), "a.zip")
        pd.testing.assert_frame_equal(read_table(path), TABLE)


def tarred(mode):
    content, member = io.BytesIO(), tarfile.TarInfo("a.csv")
    member.size = len(CSV)
    with tarfile.open(fileobj=content, mode=mode) as archive:
        archive.addfile(member, io.BytesIO(CSV))
    return content.getvalue()


def flagged_as_encrypted():
    content = bytearray(zipped({"a.csv": CSV}))
    content[content.index(b"PK\1\2") + 8] |= 1
    return bytes(content)


ARCHIVES = {
    "several files: 'a.csv', 'b.csv'. Unzip": zipped({"a.csv": CSV, "b.csv": CSV}),
    "encrypted. Unzip": flagged_as_encrypted(),
    "another zip file. Unzip": zipped({"b.zip": zipped({"a.csv": CSV})}),
    "holds no file": zipped({}),
    "Cannot unpack": zipped({"a.csv": CSV})[:-30],
    "with tar": tarred("w"),
    "tar. Unpack": tarred("w:gz"),
    "bz2. Unpack": bz2.compress(CSV),
    "xz. Unpack": lzma.compress(CSV),
    "7z. Unpack": b"7z\xbc\xaf\x27\x1c\0\4",
    "rar. Unpack": b"Rar!\x1a\7\1\0",
}


@pytest.mark.parametrize("message", ARCHIVES)
def test_other_archives_are_refused(message, write):
    with pytest.raises(InputError, match=message):
        read_table(write(ARCHIVES[message], "a.zip"))


def test_a_zip_past_the_limit_is_refused(write, monkeypatch):
    monkeypatch.setitem(LIMITS, "unpacked bytes", 10_000)
    with pytest.raises(InputError, match="Too many unpacked bytes"):
        read_table(write(zipped({"a.csv": CSV * 100})))


@pytest.mark.parametrize(
    "path", [r"C:\data\new.csv", r"C:\Users\a.csv", r"runs\test.csv", r"runs\best.csv", "runs\\"]
)
def test_a_backslash_in_an_analysis_file(path, write, run):
    result = run("run", write(f'version = 1\n[data]\nfiles = ["{path}"]\n', "a.toml"))
    assert (result.code, result.err.count("\n")) == (2, 1)
    assert all(words in result.err for words in ("backslash", "forward slashes", "single quotes"))


def test_another_slip_is_not_blamed_on_a_backslash(write, run):
    result = run("run", write("version = 1\n[data\nfiles = ['C:\\data.csv']\n", "a.toml"))
    assert "no TOML file" in result.err


def test_the_case_of_a_code(write, run):
    path = CASES / "code_999.csv"
    table = pd.read_csv(path, na_values=[-999])
    pd.testing.assert_frame_equal(read_table(path, missing=-999), table)
    known = table.dropna()
    expected = roc_auc_score(known["outcome"], known["marker_a"])
    assert areas(path, missing=-999)[0] == pytest.approx(expected)
    alone = compare(path, score="marker_a", missing=-999).tables["estimates"]
    assert alone["estimate"].round(3).tolist() == [0.903]  # A_z
    recipe = f"version = 1\n[data]\nfiles = ['{path}']\nmissing = [-999]\n"
    for arguments in (["compare", path, "--missing", "-999"], ["run", write(recipe, "a.toml")]):
        assert "14 cells of 'marker_a'" in " ".join(run(*arguments).out.split())


def test_codes_in_every_format(saved):
    cells = ["-999", "-999.0", "-999,0", "Not  Done", *map(str, A[4:])]
    frame = pd.DataFrame({"truth": [*Y[:-1], -999], "score": cells})
    source, before = saved(frame), frame.copy()
    expected = roc_auc_score(Y[4:-1], A[4:-1])
    assert areas(source, missing=[-999, "not done"]) == [pytest.approx(expected)]
    pd.testing.assert_frame_equal(frame, before)
    if isinstance(source, Path):
        assert read_table(source, missing=["-999,0", "NOT DONE"])["score"].dtype == float


@pytest.mark.parametrize("kind", ["float32", "Float64", "category", "object", "string"])
def test_a_code_in_any_type_of_column(kind):
    frame = pd.DataFrame({"truth": Y, "score": pd.Series([-99.9, *A[1:]]).astype(kind)})
    assert areas(frame, missing=-99.9) == [pytest.approx(roc_auc_score(Y[1:], A[1:]))]


def test_a_code_behind_a_value_label():
    pytest.importorskip("pyreadstat")
    whole = read_table(CASES / "rating.sav")
    column, codes = list(whole.attrs["rocstrata_codes"].items())[-1]
    label, code = next(iter(codes.items()))
    for missing in (label, code):
        blanks = read_table(CASES / "rating.sav", missing=missing)[column].isna()
        assert blanks.equals(whole[column] == label)


def test_a_code_in_a_negated_score(write):
    path = write('Title\n"CT"\nSmall\n1\n999\n*\n2\n3\n*\n')
    assert read_table(path, missing=999)["CT"].isna().tolist() == [False, True, False, False]


@pytest.mark.parametrize("code", ["failed", -999])
def test_a_code_in_place_of_a_list(code):
    frame = pd.DataFrame({"truth": Y, "prob": [code, *([1 - a, a] for a in A[1:])]})
    assert areas(frame, missing=code) == [pytest.approx(roc_auc_score(Y[1:], A[1:]))]


def test_a_code_among_imrmc_readings(write):
    path = write("BEGIN DATA:\ntruth,c1,truth,0\ntruth,c2,truth,1\nr1,c1,m,3\nr1,c2,m,skipped\n")
    assert read_table(path, missing="skipped")["score"].fillna(0).tolist() == [3, 0]


def test_ids_keep_their_codes(write, tmp_path):
    frame = TABLE.assign(id=range(40), mouse=np.arange(40) // 2, age=np.arange(40))
    write(frame.to_csv(index=False), "seed9.csv")
    text = said(tmp_path / "seed{iteration}.csv", missing=9, cluster="mouse")
    assert "csv: 1 cell of 'age'." in text


def test_a_score_that_is_named_like_an_id():
    frame = pd.DataFrame({"truth": Y, "image": [-999, *A[1:]]})
    assert areas(frame, missing=-999) == [pytest.approx(roc_auc_score(Y[1:], A[1:]))]


def test_codes_are_blank_before_rows_are_filtered():
    frame = TABLE.assign(age=[999] * 10 + [70] * 30)
    expected = roc_auc_score(Y[10:], A[10:])
    assert areas(frame, missing=999, where="age>=65") == [pytest.approx(expected)]


def test_a_code_that_no_cell_holds(write):
    assert "--missing '-9' had no effect" in said(TABLE, missing=-9)
    frame = TABLE.assign(therapy=["none", "some"] * 20)
    assert said(frame, missing="none") == said(frame)
    truths = write(TABLE[["truth"]].to_csv(index_label="id"), "truths.csv")
    scores = write(pd.DataFrame({"score": [-9, *A[1:]]}).to_csv(index_label="id"), "net.csv")
    assert "no effect" not in said([truths, scores], missing=-9)


def test_every_command_that_reads_a_table_takes_codes():
    for name in FUNCTIONS.values():
        parameters = inspect.signature(getattr(rocstrata, name)).parameters
        assert ("missing" in parameters) == ("encoding" in parameters)
