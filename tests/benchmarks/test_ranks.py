"""The leaderboard, and the benchmark table."""

import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from scipy.stats import studentized_range
from sklearn.metrics import average_precision_score, roc_auc_score

from rocstrata import compare, estimate, load_example
from rocstrata.inference.simultaneous import step_down

TEAMS = load_example("leaderboard").iloc[:, :10]
OOD = {"by": "source", "shared": "negatives", "measure": ["auroc", "fpr95"], "style": "ml"}


def by_brute_force(values, covariance, rng):
    """Mogstad's step-down over all ordered pairs: each model's lowest and highest rank."""
    variances = np.diag(covariance)
    se = np.sqrt(variances[:, None] + variances - 2 * covariance) + np.eye(len(values))
    draws = rng.multivariate_normal(0 * values, covariance, 40_000)
    t, null = (values[:, None] - values) / se, (draws[:, :, None] - draws[:, None]) / se
    shown = np.zeros(t.shape, dtype=bool)
    for _ in range(len(values) ** 2):
        more = t > np.quantile(null[:, ~shown].max(axis=1), 0.95)
        if (more == shown).all():
            break
        shown = more
    return 1 + shown.sum(axis=0), len(values) - shown.sum(axis=1)


def placements(truth, scores):
    wins = np.sign(scores[:, truth == 1, None] - scores[:, None, truth == 0]) / 2 + 0.5
    return wins.mean(axis=2), wins.mean(axis=1)


def test_ranks_are_those_of_a_plain_step_down_on_delong_s_covariance(rng):
    scores = TEAMS.filter(like="team")
    of_positives, of_negatives = placements(TEAMS["truth"].to_numpy(), scores.to_numpy().T)
    covariance = sum(np.cov(side) / side.shape[1] for side in (of_positives, of_negatives))
    low, high = by_brute_force(of_positives.mean(axis=1), covariance, rng)
    report = compare(TEAMS, measure="auroc")
    ranks = report.tables["ranks"].set_index("condition")
    assert ranks["estimate"].is_monotonic_decreasing
    assert ranks.loc[scores.columns, ["rank_low", "rank_high"]].to_numpy().T.tolist() == [
        low.tolist(),
        high.tolist(),
    ]
    assert ranks["in_best_set"].equals(ranks["rank_low"] == 1)
    printed = re.findall(r"(?m)^(team_\d+) +0\.", str(report))
    assert (printed, report.figures[0], report.warnings) == (ranks.index.tolist(), "ranks", [])


def test_the_first_critical_value_is_tukey_s_and_a_later_one_is_lower():
    first, second = np.triu_indices(6, 1)
    tukey = studentized_range.ppf(0.95, 6, np.inf) / np.sqrt(2)

    def last_is_shown(z, others):
        deviates = np.append(np.full(14, others), z)
        return step_down(deviates, np.eye(6), first, second, 0.05)[-1]

    assert (last_is_shown(tukey + 0.04, 0), last_is_shown(tukey - 0.04, 0)) == (True, False)
    assert last_is_shown(tukey - 0.12, 9)


def test_the_order_of_the_columns_changes_no_rank_and_a_loss_ranks_the_lowest_first():
    ranks = compare(TEAMS, measure="brier").tables["ranks"]
    assert ranks.equals(compare(TEAMS.iloc[:, ::-1], measure="brier").tables["ranks"])
    losses = TEAMS.filter(like="team").sub(TEAMS["truth"], axis=0).pow(2).mean().sort_values()
    assert ranks["condition"].tolist() == losses.index.tolist()


def test_copies_share_a_rank_and_a_constant_is_last():
    table = TEAMS.iloc[:, :6].assign(copy=TEAMS["team_04"], constant=0.5)
    ranks = compare(table, score=list(table)[2:], measure="auroc").tables["ranks"]
    assert ranks["rank"].tolist() == [1, 1, 3, 4, 5, 6]
    assert ranks.iloc[-1][["condition", "rank_low"]].tolist() == ["constant", 6]


def test_copied_rows_in_a_cluster_narrow_no_interval():
    table = TEAMS.iloc[:300, :7]
    once, often = (
        compare(rows.rename(columns={"case": "patient"}), measure="auroc", inference="classical")
        for rows in (table, pd.concat([table] * 4))
    )
    columns = ["condition", "rank_low", "rank_high"]
    assert often.tables["ranks"][columns].equals(once.tables["ranks"][columns])


@pytest.mark.parametrize(
    "options",
    [
        {"reference": "team_01"},
        {"score": ["team_01", "team_02"]},
        {"measure": "calibration_slope"},
        {"measure": "selection_rate", "threshold": 0.5},
    ],
)
def test_a_reference_a_pair_or_a_measure_without_a_direction_has_no_ranks(options):
    report = compare(TEAMS.iloc[:, :5], model="empirical", **options)
    assert ("ranks" in report.tables, "Difference" in str(report)) == (False, True)


def test_the_benchmark_has_each_source_s_mean_and_spread_over_the_seeds():
    table = load_example("ood")
    report = compare(table, **OOD)
    cells = report.tables["benchmark"].query("measure == 'auroc' and condition == 'KNN'")
    areas = pd.DataFrame(
        {
            source: table[table["source"].isin([source, "familiar"])]
            .groupby("seed")[["is_ood", "KNN"]]
            .apply(lambda rows: roc_auc_score(rows["is_ood"], rows["KNN"]))
            for source in cells["group"][:-1]
        }
    ).assign(mean=lambda areas: areas.mean(axis=1))
    assert cells[["estimate", "runs_sd"]].to_numpy() == pytest.approx(
        areas.agg(["mean", "std"]).to_numpy().T
    )
    text = report.render("markdown", table="benchmark")
    assert f"**{areas['mean'].mean():.3f} ± " in text
    assert ("AUROC ↑" in text, "FPR95 ↓" in text, text.count("**0.")) == (True, True, 8)


@pytest.mark.parametrize("reference", [None, "U-Net"])
def test_of_two_models_the_mark_follows_the_paired_t_test(reference):
    from scipy.stats import ttest_rel

    table = load_example("organs").query("method != 'Transformer'")
    report = compare(table, value="dice", style="ml", reference=reference)
    dice = table.pivot(index=["organ", "scan"], columns="method", values="dice")
    is_marked = report.tables["benchmark"].groupby("task")["in_best_set"].all().drop("macro")
    assert set(is_marked) == {True, False}
    for organ, both in is_marked.items():
        assert both == (ttest_rel(*dice.loc[organ].to_numpy().T).pvalue > 0.05)
    assert report.render("latex", table="benchmark").count("dagger") == is_marked.sum() + 1


def fourteen_findings(rng, models):
    truth = rng.random((120, 14)) < 0.3
    return {f"net_{i}": {"truth": truth, "score": rng.normal(truth * 1.0)} for i in range(models)}


def test_fourteen_findings_are_one_latex_table_that_fits_its_page(rng, tmp_path):
    report = compare(fourteen_findings(rng, 6), measure=["auroc", "auprc"], style="ml")
    latex = report.render("latex", table="benchmark")
    assert (latex.count(r"\begin{tabular}"), "[U+" in latex) == (1, False)
    if shutil.which("pdflatex"):
        opening = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
        (tmp_path / "paper.tex").write_text(f"{opening}\n{latex}\\end{{document}}")
        command = ["pdflatex", "-halt-on-error", "paper.tex"]
        log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
        assert not re.search("Overfull|too large", log.stdout)


def test_the_names_of_machine_learning_are_empirical_whatever_the_model():
    truth, score = TEAMS["truth"], TEAMS["team_01"] + 1e-6 * np.linspace(0, 1, len(TEAMS))
    cutoff = np.sort(score[truth == 1])[int(0.05 * truth.sum())]
    expected = {
        "auroc": roc_auc_score(truth, score),
        "auprc": average_precision_score(truth, score),
        "fpr95": (score[truth == 0] >= cutoff).mean(),
    }
    rows = compare({"truth": truth, "score": score}, measure=["auc", *expected], model="proper")
    assert rows.tables["estimates"]["estimate"][1:].tolist() == pytest.approx([*expected.values()])
    assert estimate(truth, score, "auroc", model="binormal").value == pytest.approx(
        expected["auroc"]
    )
    selected = estimate(truth, score, "selection_rate", threshold=0.4)
    assert selected.value == pytest.approx((score >= 0.4).mean())


def calibration_error(events, risks):
    bins = np.ceil(15 * risks).clip(1)
    return (events - risks).groupby(bins).sum().abs().sum() / len(risks)


def test_class_wise_and_top_label_calibration_errors():
    digits = load_example("digits")
    by_class = [calibration_error(digits["label"] == i, digits[f"prob_{i}"]) for i in range(10)]
    ours = estimate(digits["label"], digits.filter(like="prob_"), "classwise_ece@15")
    assert ours.value == pytest.approx(np.mean(by_class))

    truth, risk = TEAMS["truth"], TEAMS["team_01"] + 1e-7
    expected = calibration_error((risk >= 0.5) == truth, np.maximum(risk, 1 - risk))
    options = {"measure": "ece@15", "confidence": "max_probability"}
    report = compare({"truth": truth, "score": risk}, **options)
    assert report.tables["estimates"]["estimate"].item() == pytest.approx(expected)
    assert estimate(truth, risk, **options).value == pytest.approx(expected)
    assert "no effect" not in str(report)


@pytest.mark.parametrize("inference", ["classical", "small-sample"])
def test_a_team_that_always_says_one_half_is_tested_in_a_loss(inference, rng):
    risk = rng.random(400)
    truth = rng.random(400) < 0.25 + risk / 2
    table = pd.DataFrame({"truth": truth, "a": 0.25 + risk / 2, "b": risk**4, "half": 0.5})
    tables = compare(table, score=["a", "b", "half"], measure="brier", inference=inference).tables
    pair = tables["comparisons"].query("condition_x == 'a' and condition_y == 'half'")
    gaps = (truth - table["a"]) ** 2 - 0.25
    assert pair["statistic"].item() == pytest.approx(gaps.mean() / gaps.sem(), rel=0.1)
    assert tables["ranks"].set_index("condition").loc["half", "rank_high"] == 2


def test_submissions_may_have_the_heading_of_the_truth(rng):
    truth = rng.choice(["MEL", "NV", "BCC"], 200)
    labels = {
        "solution": truth,
        "a": np.where(rng.random(200) < 0.8, truth, "NV"),
        "b": truth[::-1],
    }
    files = {
        name: pd.DataFrame({"image": range(200), "diagnosis": labels[name]}) for name in labels
    }
    estimates = compare(files, measure="accuracy").tables["estimates"]["estimate"]
    assert estimates.tolist() == pytest.approx([(labels[name] == truth).mean() for name in "ab"])


def test_organs_may_stand_in_the_header_and_measures_in_a_column():
    organs = load_example("organs")
    keys = [column for column in organs if column not in ("dice", "hd95")]
    wide = organs.pivot(index=[k for k in keys if k != "organ"], columns="organ")
    wide = wide.set_axis(["_".join(column) for column in wide], axis=1).reset_index()
    expected = organs.groupby(["organ", "method"])[["dice", "hd95"]].mean().stack()
    for table in (organs, wide, organs.melt(keys, var_name="metric")):
        cells = compare(table, value=["dice", "hd95"]).tables["benchmark"]
        cells = cells.set_index(["task", "condition", "measure"])["estimate"]
        assert cells[expected.index].tolist() == pytest.approx(expected.tolist())
    organs.loc[0, ["dice", "hd95"]] = 0, np.nan
    assert "flatters" in compare(organs, value=["dice", "hd95"]).warnings[0]


def test_a_reversed_score_is_pointed_out_without_its_area():
    report = compare(load_example("ood"), lower_is_positive=True, **OOD | {"measure": "fpr95"})
    assert "below 0.5" in report.warnings[0]


def test_the_class_wise_calibration_error_has_an_interval_that_allows_for_noise(rng):
    def draw(n):
        logits = rng.normal(0, 1.8, (n, 10))
        return (logits + rng.gumbel(size=(n, 10))).argmax(axis=1), softmax(2 * logits, axis=1)

    true = estimate(*draw(100_000), "classwise_ece@15").value
    limits = [estimate(*draw(2000), "classwise_ece@15").confidence_interval() for _ in range(60)]
    assert sum(low <= true <= high for low, high in limits) >= 55


def test_constant_and_perfect_submissions_are_ranked(rng):
    truth = rng.integers(0, 2, 200)
    sent = {"solution": truth, "a": rng.random(200) + truth / 2, "zeros": 0 * truth, "all": truth}
    files = {name: pd.DataFrame({"id": range(200), "target": sent[name]}) for name in sent}
    ranks = compare(files, measure="auroc").tables["ranks"]
    assert ranks["estimate"].tolist() == pytest.approx([1, roc_auc_score(truth, sent["a"]), 0.5])


@pytest.mark.parametrize("others", [{}, {"nummer": range(40)}, {"centre": ["A", "B"] * 20}])
def test_with_a_row_for_each_case_the_header_names_the_models(others, rng):
    table = pd.DataFrame({"iou_old": rng.random(40), "iou_new": rng.random(40), **others})
    by_name = compare(table[["iou_old", "iou_new"]], value=["iou_old", "iou_new"])
    report = compare(table, value="iou", **{} if "nummer" in others else {"join": "rows"})
    pvalues = [r.tables["comparisons"]["pvalue"].item() for r in (report, by_name)]
    assert pvalues[0] == pytest.approx(pvalues[1])


def test_a_blank_beside_a_wrong_answer_is_no_missed_organ(rng):
    table = pd.DataFrame({"case": [*range(40)] * 2, "model": np.repeat(["a", "b"], 40)})
    table = table.assign(correct=[0, 1] * 40, latency=rng.random(80))
    table.loc[[0, 40], "latency"] = np.nan
    assert compare(table, value=["correct", "latency"]).warnings == []
