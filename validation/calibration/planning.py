"""Do studies of the planned size have the planned power?"""

from functools import cache, partial

import numpy as np
from scipy.special import ndtr

import rocstrata
from rocstrata.inference.planning import reader_power
from rocstrata.power import class_shares, plan_test
from validation import simulate
from validation.calibration.readers import analyze
from validation.monte_carlo import Scenario, Section, rejects


def sizes(plan):
    return plan.groups["negative"], plan.groups["positive"]


def one_area(plan, auc, null, model, rng):
    truth = simulate.classes(sizes(plan()))
    score = simulate.binormal(rng.normal(size=len(truth)), truth, auc)
    fit = rocstrata.estimate(truth, score, model=model)
    return {"Power": fit.confidence_interval()[0] > null}


def draw_pair(rng, n, areas, correlation, paired):
    truth = simulate.classes(n)
    noise = simulate.correlated(rng, len(truth), correlation)
    x, y = (simulate.binormal(e, truth, auc) for e, auc in zip(noise, areas, strict=True))
    place = np.concatenate([(np.arange(size) + 0.5) / size for size in n])
    x[place < (1 - paired) / 2] = y[place > (1 + paired) / 2] = np.nan
    return truth, x, y


def two_areas(plan, design, model, rng):
    plan = plan() if callable(plan) else plan
    result = rocstrata.compare_auc(*draw_pair(rng, plan, *design), model=model)
    return {"Power": rejects(result.pvalue)}


@cache
def from_pilot(design):
    """A very large pilot, so that its own sampling error plays no part."""
    truth, x, y = draw_pair(np.random.default_rng(1), (200_000, 200_000), *design)
    row = rocstrata.sample_size({"truth": truth, "a": x, "b": y}, model="empirical").tables["size"]
    return row["n_negative"][0], row["n_positive"][0]


@cache
def from_reader_pilot(readers):
    """The components are averaged over many pilots, for the same reason."""
    rng = np.random.default_rng(2)
    pilots = [
        analyze(*simulate.roe_metz(rng, 10, (100, 100), (1.5, 1.85), 0.011)) for _ in range(300)
    ]
    components = {k: np.mean([p.components[k] for p in pilots]) for k in pilots[0].components}
    gap = np.diff(ndtr(np.array([1.5, 1.85]) / np.sqrt(2.044)))[0]

    def power_at(n):
        return reader_power(components, gap, readers, n / 200, 0.05)

    return sizes(plan_test(power_at, class_shares(0.5), 0.8, None))


def reader_study(readers, rng):
    study = simulate.roe_metz(rng, readers, from_reader_pilot(readers), (1.5, 1.85), 0.011)
    return {"Power": rejects(analyze(*study).modality_test()["pvalue"])}


def proportions(p, q, discordant, rng):
    plan = rocstrata.plan_proportions(p, q, discordant=discordant)
    if discordant is None:
        n = plan.groups["first"]
        result = rocstrata.compare_proportions(rng.binomial(n, p), n, rng.binomial(n, q), n)
    else:
        only_x, only_y = (discordant + p - q) / 2, (discordant - p + q) / 2
        cells = rng.multinomial(plan.cases, [p - only_x, only_x, only_y, 1 - p - only_y])
        result = rocstrata.compare_paired_proportions(*cells)
    return {"Power": rejects(result.pvalue)}


@cache
def margin_plan(areas, model, correlation=0.6, paired=1, prevalence=0.5):
    design = {"correlation": correlation, "paired_share": paired, "prevalence": prevalence}
    return sizes(rocstrata.plan_auc_difference(*areas, margin=0.05, model=model, **design))


def areas_within_margin(areas, model, rng):
    study = draw_pair(rng, margin_plan(areas, model), areas, 0.6, 1)
    return {"Power": rocstrata.compare_auc(*study, model=model).confidence_interval()[0] > -0.05}


def is_non_inferior(rng, n, areas, correlation, paired, model):
    """By a report, with all of its defaults and checks."""
    truth, x, y = draw_pair(rng, n, areas, correlation, paired)
    options = {"margin": 0.05, "reference": "b"} | ({} if model == "binormal" else {"model": model})
    report = rocstrata.compare({"truth": truth, "a": x, "b": y}, score=["a", "b"], **options)
    return bool(report.tables["comparisons"]["noninferior"].iloc[0])


def few_errors_assumed(areas, model, correlation, paired, prevalence, rng):
    n = margin_plan(areas, model, correlation, paired, prevalence)
    return {"Power": is_non_inferior(rng, n, areas, correlation, paired, model)}


@cache
def margin_plan_from_pilot(pilot_areas, model, correlation):
    """For equal areas, from a pilot so large that its own sampling error plays little part."""
    truth, x, y = draw_pair(np.random.default_rng(4), (5000, 5000), pilot_areas, correlation, 1)
    options = {"margin": 0.05, "reference": "b", "difference": 0, "model": model}
    row = rocstrata.sample_size({"truth": truth, "a": x, "b": y}, **options).tables["size"]
    return row["n_negative"][0], row["n_positive"][0]


def few_errors_from_pilot(pilot_areas, model, correlation, rng):
    n = margin_plan_from_pilot(pilot_areas, model, correlation)
    areas = [np.mean(pilot_areas)] * 2
    return {"Power": is_non_inferior(rng, n, areas, correlation, 1, model)}


@cache
def proportions_plan(p, q, discordant):
    return rocstrata.plan_proportions(p, q, discordant=discordant, margin=0.1)


def proportions_within_margin(p, q, discordant, rng):
    plan = proportions_plan(p, q, discordant)
    if discordant is None:
        n = plan.groups["first"]
        result = rocstrata.compare_proportions(rng.binomial(n, p), n, rng.binomial(n, q), n)
    else:
        only_x, only_y = (discordant + p - q) / 2, (discordant - p + q) / 2
        cells = rng.multinomial(plan.cases, [p - only_x, only_x, only_y, 1 - p - only_y])
        result = rocstrata.compare_paired_proportions(*cells)
    return {"Power": result.confidence_interval()[0] > -0.1}


MARGINS = {"auc": 0.05, "sensitivity": 0.1, "specificity": 0.1}


def claims(measures, readers):
    margins = [f"{name}={MARGINS[name]}" for name in measures]
    threshold = None if measures == ("auc",) else 0.7
    options = {"margin": margins, "co_primary": True, "reference": "2" if readers else "b"}
    return options | {"model": "empirical", "threshold": threshold}


def equal_scores(rng, n):
    truth, x, y = draw_pair(rng, n, (0.85, 0.85), 0.6, 1)
    return {"truth": truth, "a": x, "b": y}


def equal_modalities(rng, n, readers):
    return simulate.reader_table(*simulate.roe_metz(rng, readers, n, (1.5, 1.5), 0.0055))


@cache
def plan_of_claims(measures, readers):
    """From a large pilot, so that its own sampling error plays little part."""
    rng = np.random.default_rng(3)
    if readers:
        pilot = equal_modalities(rng, (2000, 2000), 100)
    else:
        pilot = equal_scores(rng, (200_000, 200_000))
    options = claims(measures, readers)
    if readers:
        # Even this pilot's differences are not quite 0, so the margins make up for them.
        seen = rocstrata.compare(pilot, **options).tables["endpoints"].set_index("measure")
        options["margin"] = [f"{m}={MARGINS[m] - seen['difference'][m]}" for m in measures]
    row = rocstrata.sample_size(pilot, readers=readers, **options).tables["size"]
    return row["n_negative"][0], row["n_positive"][0]


def all_pass(measures, readers, rng):
    n = plan_of_claims(measures, readers)
    table = equal_modalities(rng, n, readers) if readers else equal_scores(rng, n)
    report = rocstrata.compare(table, **claims(measures, readers))
    return {"Power": bool(report.tables["endpoints"]["passed"].iloc[-1])}


@cache
def one_area_plan(auc, null, prevalence, model, method):
    return rocstrata.plan_auc(auc, null=null, prevalence=prevalence, model=model, method=method)


def one_area_scenario(auc, null, prevalence, model="binormal", method="probit"):
    plan = partial(one_area_plan, auc, null, prevalence, model, method)
    label = f"{auc} against {null}, {prevalence:.0%} positive, {model}"
    label += ", by `--method obuchowski`" * (method != "probit")
    judged = method == "probit"
    job = partial(one_area, plan, auc, null, model)
    return Scenario(label, job, judged=judged, quick=auc == 0.7 and judged)


def two_area_scenario(areas, correlation, paired, model):
    plan = rocstrata.plan_auc_difference(
        *areas, correlation=correlation, paired_share=paired, model=model
    )
    label = "{} against {}, {:.0%} paired, {}, {} + {} cases".format(
        *areas, paired, model, *sizes(plan)
    )
    trial = partial(two_areas, sizes(plan), (areas, correlation, paired), model)
    return Scenario(label, trial, runs=1500, quick=model == "empirical")


PILOT = ((0.85, 0.78), 0.6, 1)
SECTIONS = [
    Section(
        "Power at the planned size",
        "Every plan is for a power of 80%.",
        [
            *(
                one_area_scenario(*row)
                for row in (
                    (0.6, 0.5, 0.5),
                    (0.7, 0.5, 0.5),
                    (0.65, 0.5, 0.2),
                    (0.8, 0.5, 0.5),
                    (0.9, 0.5, 0.5),
                    (0.9, 0.8, 0.3),
                    (0.95, 0.9, 0.5),
                    (0.98, 0.9, 0.5),
                    (0.92, 0.8, 0.5, "empirical"),
                    (0.92, 0.85, 0.5, "empirical"),
                    (0.98, 0.9, 0.5, "empirical"),
                )
            ),
            one_area_scenario(0.7, 0.5, 0.5, method="obuchowski"),
            one_area_scenario(0.9, 0.8, 0.3, method="obuchowski"),
            *(
                two_area_scenario((0.85, 0.78), 0.7, paired, model)
                for model in ("binormal", "empirical")
                for paired in (0, 0.5, 1)
            ),
            two_area_scenario((0.96, 0.92), 0.5, 1, "binormal"),
            Scenario(
                "0.85 against 0.78, from a pilot",
                partial(two_areas, partial(from_pilot, PILOT), PILOT, "empirical"),
            ),
            *(
                Scenario(f"{r} readers, from a pilot", partial(reader_study, r), runs=1500)
                for r in (6, 10)
            ),
            Scenario("proportions 0.9 and 0.8", partial(proportions, 0.9, 0.8, None), quick=True),
            Scenario("proportions 0.7 and 0.4", partial(proportions, 0.7, 0.4, None)),
            Scenario("paired proportions 0.9 and 0.8", partial(proportions, 0.9, 0.8, 0.16)),
            Scenario("paired proportions 0.7 and 0.5", partial(proportions, 0.7, 0.5, 0.4)),
        ],
        {"Power": (0.76, 0.84)},
    ),
    Section(
        "Power of plans for non-inferiority",
        "Every plan is for a power of 80%, with a margin of 0.05 for areas and 0.1 for "
        "proportions. With several measures, all must pass.",
        [
            *(
                Scenario(
                    "{} against {}, {}".format(*areas, model),
                    partial(areas_within_margin, areas, model),
                    runs=1000,
                )
                for areas, model in (
                    ((0.85, 0.85), "empirical"),
                    ((0.8, 0.81), "empirical"),
                    ((0.85, 0.85), "binormal"),
                )
            ),
            *(
                Scenario(
                    f"{'paired ' * bool(share)}proportions {p} and {q}",
                    partial(proportions_within_margin, p, q, share),
                )
                for p, q, share in (
                    (0.8, 0.8, None),
                    (0.92, 0.9, None),
                    (0.8, 0.8, 0.2),
                    (0.92, 0.9, 0.08),
                )
            ),
            *(
                Scenario(
                    f"{', '.join(measures)}, from a pilot" + f", {readers} readers" * bool(readers),
                    partial(all_pass, measures, readers),
                    runs=1000,
                )
                for readers in (None, 10)
                for measures in (("auc",), tuple(MARGINS))
            ),
        ],
        {"Power": (0.75, 0.85)},
    ),
    Section(
        "Plans with a margin and few expected errors",
        "Every plan is for a power of 80% at a margin of 0.05, and its size comes from the "
        "planner's own simulation. The true power is that of reports on new studies, drawn with "
        "other code and other seeds. A plan from a pilot assumes no difference, and its new "
        "studies have the mean of the pilot's areas.",
        [
            *(
                Scenario(
                    "{} against {}, {}, correlation {}, {:.0%} paired, {:.0%} positive".format(
                        *areas, *design
                    ),
                    partial(few_errors_assumed, areas, *design),
                    runs=1000,
                )
                for areas, *design in (
                    ((0.9, 0.9), "empirical", 0.6, 1, 0.5),
                    ((0.97, 0.96), "empirical", 0.9, 1, 0.2),
                    ((0.95, 0.95), "binormal", 0.6, 1, 0.5),
                    ((0.98, 0.98), "binormal", 0.9, 1, 0.5),
                    ((0.97, 0.97), "binormal", 0.8, 0.3, 0.5),
                )
            ),
            *(
                Scenario(
                    "a pilot with {} and {}, {}, correlation {}".format(*areas, *design),
                    partial(few_errors_from_pilot, areas, *design),
                    runs=1000,
                )
                for areas, *design in (
                    ((0.97, 0.97), "empirical", 0.8),
                    ((0.96, 0.94), "empirical", 0.6),
                    ((0.96, 0.96), "binormal", 0.7),
                )
            ),
        ],
        # The search stops at the first size that passes, so it errs toward more power.
        {"Power": (0.75, 0.9)},
    ),
]
