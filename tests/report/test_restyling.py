"""A finished report takes another style or other colors, and can be pickled."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from matplotlib.colors import to_hex

import rocstrata
from rocstrata import InputError, compare, load_example
from rocstrata.report.table import Table

diagnosis = partial(compare, load_example("diagnosis"), where="split=test")
RUNS = {
    "two models by site": partial(diagnosis, by="site", threshold=0.3),
    "follow-up": partial(
        compare, load_example("prognosis").head(400), time="years", horizon=5, reference="marker_5"
    ),
}
ML = {"style": "ml", "percent": True, "label": {"image": "CNN"}}


@pytest.mark.parametrize("run", RUNS.values(), ids=RUNS)
@pytest.mark.parametrize("printing", [ML, {"style": "ama", "digits": 4}], ids=["ml", "ama"])
def test_another_style_is_what_a_run_in_that_style_gives(run, printing):
    report, wanted = run(), run(**printing)
    before = report.render(full=True)
    for format in ("markdown", "json"):
        assert report.render(format, full=True, **printing) == wanted.render(format, full=True)
    assert report.render(full=True) == before != wanted.render(full=True)


def test_a_style_can_be_taken_back_and_labels_add_up():
    report = diagnosis(**ML)
    text = report.render(style="plain", percent=False, label={"clinical": "Nomogram"})
    assert text == diagnosis(label={"image": "CNN", "clinical": "Nomogram"}).render()
    assert text.startswith("CNN had a higher A_z than Nomogram (0.892 vs 0.777")


def test_a_restyled_folder_has_the_analysis_file_that_gives_it(tmp_path, blank_figures):
    load_example("diagnosis").to_csv(path := tmp_path / "cases.csv", index=False)
    compare(path, where="split=test").save(tmp_path / "first/", digits=2, label={"image": "CNN"})
    document = rocstrata.run_analysis(tmp_path / "first" / "analysis.toml")
    assert "CNN had a higher A_z than clinical (0.89 vs 0.78" in document.render()
    pickle.loads(pickle.dumps(document)).save(tmp_path / "second/", digits=4)
    again = rocstrata.run_analysis(tmp_path / "second" / "analysis.toml")
    assert "CNN had a higher A_z than clinical (0.8917 vs 0.7773" in again.render()


def colors_of(figure):
    return [to_hex(line.get_color()) for line in figure.axes[0].lines if len(line.get_xdata()) > 99]


def test_colors_go_by_place_by_name_or_by_label():
    report = diagnosis()
    assert colors_of(report.plot(colors=["red", "blue"])) == ["#ff0000", "#0000ff"]
    for name in ("image", "CNN"):
        figure = report.plot(colors={name: "black", "other": "red"}, label={"image": "CNN"})
        assert colors_of(figure) == ["#0072b2", "#000000"]


@pytest.mark.parametrize(
    ("method", "keywords", "message"),
    [
        ("render", {"style": "apa"}, "'plain', 'ama'"),
        ("render", {"digits": "many"}, "whole number"),
        ("render", {"table": ["summary"]}, "one name"),
        ("render", {"label": {"image": "clinical"}}, "another name already"),
        ("save", {"path": None}, "Pass a path"),
        ("plot", {"colors": ["red", "nocolor"]}, "not a color"),
        ("render", {"label": {"image": None}}, "takes text"),
        ("plot", {"ax": "left"}, "matplotlib Axes"),
    ],
)
def test_a_wrong_argument_is_refused(method, keywords, message):
    with pytest.raises(InputError, match=message):
        getattr(diagnosis(), method)(**keywords)


def test_what_a_command_does_not_take_is_refused():
    with pytest.raises(InputError, match="percent does not apply"):
        rocstrata.proportion_summary(81, 263).render(percent=True)


def test_a_report_is_pickled_with_its_lambda_and_without_its_executor():
    with ThreadPoolExecutor(1) as pool:
        own = diagnosis(measure=[lambda truth, score: score[truth == 1].mean()], workers=pool)
    for report in (own, RUNS["follow-up"]()):
        for stored in (pickle.loads(pickle.dumps(report)), copy.deepcopy(report)):
            assert stored.render("json", style="ml") == report.render("json", style="ml")
    assert stored.plot().axes


def test_tables_of_pairs_are_formatted_only_when_they_are_shown(monkeypatch):
    formatted, with_letters = [], Table.with_letters

    def watched(table, note):
        formatted.append(table.name)
        return with_letters(table, note)

    monkeypatch.setattr(Table, "with_letters", watched)
    report = compare(load_example("leaderboard"), measure="auroc")
    assert len(report.tables["comparisons"]) > 3
    assert formatted == []
    assert "More tables: --full." in report.render()
    assert not {"pvalues", "differences"} & set(formatted)
    report.render(full=True)
    assert {"pvalues", "differences"} <= set(formatted)


def test_a_new_label_changes_no_number_of_the_saved_analysis(tmp_path, blank_figures):
    load_example("diagnosis").to_csv(path := tmp_path / "cases.csv", index=False)
    by_label = {"label": {"image": "CNN"}, "threshold": {"CNN": 0.3, "clinical": 0.4}}
    report = compare(path, where="split=test", reference="CNN", **by_label)
    report.save(tmp_path / "out/", label={"image": "Net"})
    again = rocstrata.run_analysis(tmp_path / "out" / "analysis.toml").reports["primary"]
    assert again.tables["operating_points"].equals(report.tables["operating_points"])
    values = compare({"a": [1, 2, 4, 3.5], "b": [2, 2, 5, 6.5]}, value=["a", "b"])
    with pytest.raises(InputError, match="which way is better"):
        values.render(label={"value": "hd95"})


def test_figures_keep_the_scores_that_were_analyzed():
    table = load_example("diagnosis").query("split == 'test'").copy()
    report = compare(table, score="image", measure=["average_precision", "brier"])
    drawings = report._contents.paper.drawings
    before = {name: drawing.data() for name, drawing in drawings.items()}
    table.loc[:, "image"] = 1 - table["image"]
    assert [name for name in before if not drawings[name].data().equals(before[name])] == []
