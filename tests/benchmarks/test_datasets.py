"""Models over several data sets."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score
from statsmodels.stats.multitest import multipletests

from rocstrata import InputError, compare, load_example

WIDE = load_example("datasets")
MODELS = list(WIDE)[1:]


def over_datasets(table, **options):
    return compare(table, dataset="dataset", **options)


def test_ranks_and_tests_by_their_formulas():
    report, values = over_datasets(WIDE), WIDE[MODELS].round(2)
    assert (report.figures[0], report.warnings) == ("critical_difference", [])
    tables = over_datasets(WIDE.round(2)).tables
    ranks, (n, k) = values.rank(axis=1, ascending=False), values.shape
    mean_ranks = tables["ranks"].set_index("condition")["mean_rank"]
    assert mean_ranks[MODELS].tolist() == pytest.approx(ranks.mean().tolist())
    # Conover's form, which allows for ties.
    between = ((ranks.sum() - n * (k + 1) / 2) ** 2).sum()
    chi2 = (k - 1) * between / ((ranks - (k + 1) / 2) ** 2).to_numpy().sum()
    assert tables["tests"][["test", "statistic"]].iloc[0].tolist() == [
        "friedman",
        pytest.approx(chi2),
    ]

    pvalues = []
    for row in tables["comparisons"].itertuples():
        # Whole hundredths, in which equal differences are equal.
        gaps = (100 * (values[row.condition_x] - values[row.condition_y])).round()
        signed = np.sign(gaps[gaps != 0]) * gaps[gaps != 0].abs().rank()
        pvalues.append(2 * stats.norm.sf(abs(signed.sum()) / np.sqrt((signed**2).sum())))
        assert (row.wins, row.ties) == ((gaps > 0).sum(), (gaps == 0).sum())
    assert tables["comparisons"]["pvalue"].tolist() == pytest.approx(pvalues)
    holm = multipletests(pvalues, method="holm")[1]
    assert tables["comparisons"]["pvalue_adjusted"].to_numpy() == pytest.approx(holm)


def test_few_data_sets_get_the_exact_pvalue_and_too_few_a_note():
    gaps = np.array([3, -1, 1, 4, 4, 6, -2, 5])
    table = pd.DataFrame({"dataset": list("abcdefgh"), "x": 0.5 + gaps / 100, "y": 0.5})
    ranks = stats.rankdata(abs(gaps))
    sums = np.array(list(product([-1, 1], repeat=8))) @ ranks
    exact = (abs(sums) >= abs(np.sign(gaps) @ ranks)).mean()
    assert over_datasets(table).tables["comparisons"]["pvalue"].item() == pytest.approx(exact)
    assert [" too few " in str(over_datasets(table[:n])) for n in (5, 6)] == [True, False]


def test_a_bar_joins_the_longest_runs_that_do_not_differ():
    report = over_datasets(WIDE)
    pairs, ranks = report.tables["comparisons"], report.tables["ranks"].set_index("condition")
    alike = pairs[pairs["pvalue_adjusted"] > 0.05][["condition_x", "condition_y"]].to_numpy()
    assert alike.tolist() == [["Boosting", "Forest"], ["Forest", "MLP"], ["MLP", "SVM"]]
    bars = [line.get_xdata() for line in report.plot().axes[0].lines if line.get_linewidth() > 1.5]
    ends = [ranks.loc[pair, "mean_rank"].tolist() for pair in alike]
    assert np.array(bars) == pytest.approx(np.array(ends))
    assert ranks.index[ranks["in_best_set"]].tolist() == ["Boosting", "Forest"]


def test_long_tables_seeds_and_errors_give_the_ranks_of_the_wide_one():
    expected = over_datasets(WIDE).tables["ranks"][["condition", "mean_rank", "in_best_set"]]
    long = WIDE.melt("dataset", var_name="learner", value_name="acc")
    seeds = pd.concat([long.assign(seed=s, acc=long["acc"] + 0.01 * s) for s in (-1, 1)])
    errors = WIDE.assign(**(1 - WIDE[MODELS]))
    for report in (
        over_datasets(long),
        over_datasets(seeds),
        over_datasets(errors, lower_for="all"),
        over_datasets(long.assign(error=1 - long["acc"]), value="error"),
    ):
        assert report.tables["ranks"][list(expected)].equals(expected)


def test_a_missing_result_leaves_its_data_set_out_and_other_numbers_raise_a_question():
    report = over_datasets(WIDE.assign(SVM=WIDE["SVM"].mask(WIDE.index == 2)))
    assert report.tables["ranks"].equals(over_datasets(WIDE.drop(2)).tables["ranks"])
    assert "leave out set_03" in report.methods
    with pytest.raises(InputError, match="'size', 'mean' results too"):
        over_datasets(WIDE.assign(size=range(100, 118), mean=WIDE[MODELS].mean(axis=1)))


@pytest.fixture
def cases(rng):
    """The ids start anew in each data set."""
    tables = []
    for name, size in zip("abcd", (40, 60, 80, 120), strict=True):
        truth = rng.permutation(np.arange(size) % 2)
        scores = {f"m{i}": rng.normal(truth * (1.5 - i / 2)) for i in range(3)}
        tables.append(pd.DataFrame({"dataset": name, "id": range(size), "truth": truth, **scores}))
    return pd.concat(tables, ignore_index=True)


def test_each_data_set_counts_equally_and_has_its_own_cases(cases, tmp_path):
    areas = [roc_auc_score(rows["truth"], rows["m0"]) for _, rows in cases.groupby("dataset")]
    long = cases.melt(["dataset", "id", "truth"], var_name="model", value_name="score")
    for (name, model), rows in long.groupby(["dataset", "model"]):
        rows[["id", "truth", "score"]].to_csv(tmp_path / f"{name}-{model}.csv", index=False)
    in_files = compare(tmp_path / "{dataset}-{condition}.csv")
    for report in (over_datasets(cases), over_datasets(long), in_files):
        rows = report.tables["estimates"].query("condition == 'm0'").set_index("group")
        assert rows["estimate"][[*"abcd", "all"]].tolist() == pytest.approx(
            [*areas, np.mean(areas)]
        )
        assert rows["se"]["all"] == pytest.approx(np.linalg.norm(rows["se"][[*"abcd"]]) / 4)
        assert (rows["n"]["all"], report.warnings) == (300, [])
        assert "friedman" in report.tables["tests"]["test"].tolist()
    with pytest.raises(InputError, match="data sets, whose ids start anew"):
        compare(long)


def test_a_seed_that_lacks_a_data_set_does_not_take_it_out_of_the_mean(cases, rng):
    runs = pd.concat([cases.assign(seed=s, m0=cases["m0"] + rng.normal(size=300)) for s in (1, 2)])
    report = over_datasets(runs.query("seed == 1 or dataset != 'a'"), style="ml")
    rows = report.tables["estimates"].query("condition == 'm0'").set_index("group")["estimate"]
    assert rows["all"] == pytest.approx(rows[[*"abcd"]].mean())


def test_sets_of_one_class_are_sent_to_shared():
    with pytest.raises(InputError, match="shared"):
        compare(load_example("ood"), dataset="source")


def test_many_pairs_on_few_data_sets_get_exact_pvalues(rng):
    table = pd.DataFrame(np.arange(14) + rng.normal(0, 0.3, (14, 14))).add_prefix("model ")
    pairs = over_datasets(table.assign(dataset=list("abcdefghijklmn"))).tables["comparisons"]
    assert pairs["pvalue_adjusted"].min() == pytest.approx(91 * 2 / 2**14)


def test_a_paper_s_summary_rows_are_no_data_sets():
    rows = WIDE[:3].assign(dataset=["Average accuracy", "Avg. rank", "Wins"])
    ranks = over_datasets(pd.concat([WIDE, rows])).tables["ranks"]
    pd.testing.assert_frame_equal(ranks, over_datasets(WIDE).tables["ranks"])


def test_numbered_data_sets_are_no_standard_deviations():
    numbered = WIDE.assign(dataset=[f"SD{i}" for i in range(len(WIDE))])
    ranks = over_datasets(numbered).tables["ranks"]
    pd.testing.assert_frame_equal(ranks, over_datasets(WIDE).tables["ranks"])


def test_data_sets_of_one_class_can_share_the_other():
    ood = load_example("ood")
    expected = compare(ood, by="source", shared="negatives", measure="auroc").tables["estimates"]
    case = ood.groupby(["source", "seed"]).cumcount()
    again = ood.assign(image=case)
    inside, outside = ood.query("is_ood == 0"), ood.query("is_ood == 1")
    copies = [inside.assign(source=name) for name in outside["source"].unique()]
    for table in (again, pd.concat([*copies, outside])):
        report = compare(table, dataset="source", shared="negatives", measure="auroc")
        assert report.tables["estimates"]["se"].tolist() == pytest.approx(expected["se"].tolist())


def test_names_of_models_and_data_sets_change_no_rank():
    expected = over_datasets(WIDE).tables["ranks"]["mean_rank"].tolist()
    renamed = WIDE.assign(dataset=["Total Text", "SD v1.4", *WIDE["dataset"][2:]])
    losses = WIDE.rename(columns={name: f"{name}_loss" for name in MODELS})
    long = WIDE.melt("dataset", var_name="model", value_name="acc").assign(metric="cosine")
    for table in (renamed, WIDE.rename(columns={"MLP": "MAE"}), losses, long):
        report = over_datasets(table, label={"value": "accuracy"})
        assert report.tables["ranks"]["mean_rank"].tolist() == expected
