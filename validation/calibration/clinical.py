"""Added value, the bivariate model, and risk groups."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

import rocstrata
from rocstrata.analysis.meta_analysis import regress, summarize
from rocstrata.inference.keys import Key
from rocstrata.options import Options
from rocstrata.results.meta_analysis import Study
from rocstrata.results.rows import Effect
from rocstrata.roc.empirical import trapezoidal_area
from validation import simulate
from validation.calibration.trials import limits
from validation.monte_carlo import ANY, CLASSICAL, SIZE, Scenario, Section, Target, covers, rejects

AT_LEAST = Target(0.93, 1)
MEANS = np.array([1.9, 1.5])  # the logits of the typical sensitivity and specificity
NEW_CASES = 20_000
NO_FIT = np.nan, np.nan


def patients(rng, size, effect, repeats=1):
    """The marker correlates with age. A patient's cases share their values and their frailty."""
    age, noise, frailty = np.repeat(rng.normal(size=(3, size)), repeats, axis=1)
    stage = np.repeat(rng.choice(3, size), repeats)
    marker = 0.5 * age + 0.8 * noise + 0.3 * rng.normal(size=len(age))
    logits = 0.8 * age + 0.5 * stage + effect * marker - 1.4 + 1.5 * frailty * (repeats > 1)
    table = {"patient": np.repeat(np.arange(size), repeats), "age": age, "marker": marker}
    table["stage"] = np.array(["I", "II", "III"])[stage]
    return pd.DataFrame(table | {"truth": (rng.random(len(age)) < expit(logits)) * 1})


def added(table, resamples, others=()):
    options = {"base": ["age", "stage", *others], "marker": "marker", "cluster": "patient"}
    return rocstrata.added_value(table, truth="truth", resamples=resamples, **options).tables


def marker_test(size, effect, repeats, rng):
    table, column = patients(rng, size, effect, repeats), "Power" if effect else "Size"
    try:
        tables = added(table, 20)
    except rocstrata.InputError:  # a stage has no positive case
        return {column: np.nan}
    return {column: rejects(tables["tests"]["pvalue"].item())}


def in_new_cases(table, new, columns):
    """The area and the Brier score that the model of this study has, by statsmodels' fit."""
    from statsmodels.discrete.discrete_model import Logit

    def design(rows):
        stages = [rows["stage"] == stage for stage in ("I", "II", "III")]
        return np.column_stack([*stages, rows[columns]]).astype(float)

    risks = Logit(table["truth"].to_numpy(), design(table)).fit(disp=0).predict(design(new))
    truth = new["truth"].to_numpy()[np.argsort(risks)]
    area = trapezoidal_area(np.array([1.0 - truth, truth]))
    return np.array([area, np.mean((risks - new["truth"]) ** 2)])


def performance(size, effect, useless, rng):
    others = [f"x{i}" for i in range(useless)]
    table, new = (
        patients(rng, n, effect).assign(
            **dict(zip(others, rng.normal(size=(useless, n)), strict=True))
        )
        for n in (size, NEW_CASES)
    )
    tables = added(table, 200, others)
    base, extended = (in_new_cases(table, new, ["age", *others, *c]) for c in ([], ["marker"]))
    rows = tables["estimates"].query("condition == 'extended'")
    return {
        "Coverage, area": covers(limits(rows.iloc[0]), extended[0]),
        "Coverage, Brier": covers(limits(rows.iloc[1]), extended[1]),
        "Coverage, gain in area": covers(
            limits(tables["comparisons"].iloc[0]), (extended - base)[0]
        ),
        "Coverage, odds ratio": covers(limits(tables["coefficients"].iloc[-1]), np.exp(effect)),
    }


def studies(rng, count, tau, correlation, positives, gain=0.0):
    """Their tables, and the true rates of one more. Every second study has the `gain`."""
    logits = MEANS[:, None] + tau * simulate.correlated(rng, count + 1, correlation) * [[1], [-1]]
    is_second = np.arange(count) % 2
    totals = rng.integers(*positives, count) * np.array([[1], [3]])
    tp, tn = rng.binomial(totals, expit(logits[:, :-1] + gain * is_second))
    table = {"study": np.arange(count), "TP": tp, "FN": totals[0] - tp}
    table |= {"FP": totals[1] - tn, "TN": tn, "design": np.array(["a", "b"])[is_second]}
    return pd.DataFrame(table), expit(logits[:, -1])


def as_studies(table):
    """For the model alone. A whole report would spend most of its time on the single studies."""
    blank = Effect(0.5, np.nan, np.nan)
    return [Study("", row.TP, row.FP, row.FN, row.TN, blank, blank) for row in table.itertuples()]


def pooled(count, tau, correlation, positives, rng):
    table, new = studies(rng, count, tau, correlation, positives)
    rates = {}
    for inference, suffix in (("auto", ""), ("classical", CLASSICAL)):
        summary = summarize(Key("test"), as_studies(table), Options(inference=inference))
        for name, typical in zip(("sensitivity", "specificity"), expit(MEANS), strict=True):
            interval = summary.rows[name].interval[1:] if summary else NO_FIT
            rates[f"Coverage, {name}{suffix}"] = covers(interval, typical)
        interval = summary.rows["sensitivity"].new_site[1:] if summary else NO_FIT
        rates[f"New study{suffix}"] = covers(interval, new[0])
    return rates


def covariate(count, gain, rng):
    table, _ = studies(rng, count, 0.6, 0.4, (15, 100), gain)
    groups = {Key("test", name): as_studies(rows) for name, rows in table.groupby("design")}
    rates = {}
    for inference, suffix in (("auto", ""), ("classical", CLASSICAL)):
        test = regress(groups, Options(inference=inference)).tests.get("both")
        rates[("Power" if gain else "Size") + suffix] = rejects(test.pvalue if test else np.nan)
    return rates


def risk_group(size, repeats, rng):
    """Three equal groups, whose risks by time 1 compete with death. A patient's rows are copies."""
    rates, group = np.array([0.15, 0.4, 1.0]), rng.choice(3, size)
    ends = rng.exponential([2 + 2 * (group > 0), 1 / rates[group], np.full(size, 5)])
    table = {"patient": np.arange(size), "score": group + rng.random(size)}
    table = pd.DataFrame(table | {"time": ends.min(axis=0), "truth": ends.argmin(axis=0)})
    options = {"time": "time", "horizon": 1, "cluster": "patient", "risk_groups": [1, 2]}
    rows = rocstrata.compare(table.loc[table.index.repeat(repeats)], **options).tables[
        "risk_groups"
    ]
    risks = rates / (rates + 0.2) * (1 - np.exp(-rates - 0.2))
    ratios = risks / risks.sum() * (1 - risks).sum() / (1 - risks)
    covered = {}
    for name, place in (("low", 0), ("high", 2)):
        row = rows.iloc[place]
        covered[f"Coverage, {name} risk"] = covers(limits(row), risks[place])
        covered[f"Coverage, its ratio ({name})"] = covers(
            row[["ratio_low", "ratio_high"]], ratios[place]
        )
    return covered


RATES = ("Coverage, sensitivity", "Coverage, specificity")
SECTIONS = [
    Section(
        "The test of a marker",
        "The base model has an age and a stage of three levels, and a third of the cases are "
        "positive. The marker correlates with the age, and for the power has an odds ratio of "
        "1.65. Repeated patients get the cluster-robust score test, and the others the "
        "likelihood-ratio test.",
        [
            Scenario(
                f"{size} patients" + (f" with {repeats} cases each" if repeats > 1 else ""),
                partial(marker_test, size, 0, repeats),
                partial(marker_test, size, 0.5, repeats),
                runs=2000,
            )
            for size, repeats in ((80, 1), (200, 1), (1000, 1), (40, 3), (150, 3))
        ],
        {"Size": SIZE},
    ),
    Section(
        "Performance corrected for optimism",
        f"The same studies. An interval should hold what the study's own fitted model achieves in "
        f"{NEW_CASES:,} new cases.",
        [
            Scenario(label, partial(performance, size, effect, useless), runs=1000)
            for label, size, effect, useless in (
                ("150 patients, a useless marker", 150, 0, 0),
                ("150 patients, an odds ratio of 2.2", 150, 0.8, 0),
                ("600 patients, an odds ratio of 2.2", 600, 0.8, 0),
                ("250 patients, an odds ratio of 2.2, 8 useless predictors", 250, 0.8, 8),
            )
        ],
    ),
    Section(
        "The bivariate model",
        "The typical sensitivity is 0.87 and the specificity 0.82, and a study has three negatives "
        "for each positive. τ is the standard deviation of both logits, and ρ their correlation. "
        "New study: how often its true sensitivity lies in the prediction interval. The classical "
        "columns use z, as lme4 does. Coverage has its target from 15 studies.",
        [
            Scenario(
                f"{count} studies of {positives[0]} to {positives[1]} positives, τ = {tau}, "
                f"ρ = −{correlation}",
                partial(pooled, count, tau, correlation, positives),
                runs=1000,
                targets=dict.fromkeys(RATES, AT_LEAST if count > 5 else ANY),
            )
            for count in (5, 15, 40)
            for tau, correlation, positives in (
                (0.6, 0.4, (15, 100)),
                (1.0, 0.9, (5, 30)),
                (0.2, 0.4, (15, 100)),
            )
        ],
        {"New study": AT_LEAST},
    ),
    Section(
        "Groups of studies",
        "The likelihood-ratio test of two equal groups of studies, with τ = 0.6. For the power, "
        "one group's logits are both higher by 0.5.",
        [
            Scenario(
                f"{count} studies",
                partial(covariate, count, 0),
                partial(covariate, count, 0.5),
                runs=1000,
            )
            for count in (12,)
        ],
        {"Size": SIZE},
    ),
    Section(
        "Risk groups with follow-up",
        "The lowest and the highest of three groups, with risks of 0.13 and 0.58, competing "
        "deaths, and more censoring in the lowest. Its ratio is the group's likelihood ratio.",
        [
            Scenario(label, partial(risk_group, size, repeats), runs=1000)
            for label, size, repeats in (
                ("200 cases", 200, 1),
                ("800 cases", 800, 1),
                ("200 patients, each twice", 200, 2),
            )
        ],
    ),
]
