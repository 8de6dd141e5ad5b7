"""The words for two nested models: the test, their performance, and the odds ratios."""

import pandas as pd

from rocstrata.phrases import series
from rocstrata.report.content import Statement
from rocstrata.report.markup import capital
from rocstrata.report.methods import Place, Step
from rocstrata.report.table import Cell
from rocstrata.results.added_value import BASE, EXTENDED, AddedValue, CoefficientRow
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.names import distinct
from rocstrata.sections.tables import Named, TableBuilder

_MEASURES = {"auc": "AUC", "brier": "Brier score"}
_TESTS = {"likelihood_ratio": "likelihood-ratio test", "robust_score": "cluster-robust score test"}
_FEWEST_CASES_PER_TERM = 5
_MOST_STATED = 3


@section.register
def _added_value(part: AddedValue, draft: Draft) -> None:
    _state(draft, part)
    _show_performance(draft, part)
    _show_coefficients(draft, part)
    _describe(draft, part)
    _draw(draft, part)
    if part.cases_per_term < _FEWEST_CASES_PER_TERM:
        draft.warn(
            f"The rarer class has {part.cases_per_term:.1f} cases for each term of the extended "
            f"model. Below {_FEWEST_CASES_PER_TERM}, the test rejects too often and the odds "
            "ratios are too extreme. Pass fewer predictors."
        )


def _predictors(draft: Draft, part: AddedValue, role: str) -> str:
    columns = dict.fromkeys(row.column for row in part.coefficients if row.role == role)
    return series([draft.options.labels(column) for column in columns])


def _model(draft: Draft, name: str) -> str:
    return draft.label(name) if name in draft.options.labels.new else f"{capital(name)} model"


def _evidence(draft: Draft, part: AddedValue) -> str:
    test = part.test
    statistic = f"χ² = {draft.style.number(test.statistic, 2)}, {test.df:g} df"
    return f"{_TESTS[test.test]}, {statistic}, {draft.style.p_equals(test.pvalue)}"


def _state(draft: Draft, part: AddedValue) -> None:
    style, markers = draft.style, _predictors(draft, part, "marker")
    verb = "improved" if style.is_significant(part.test.pvalue) else "did not significantly improve"
    text = f"adding {markers} {verb} the fit of the base model"
    draft.state(Statement(text, _evidence(draft, part), topics=["summary"]))
    rows = [row for row in part.coefficients if row.role == "marker"]
    if len(rows) <= _MOST_STATED:
        ratios = [
            f"{_odds_ratio(draft, row)} ({style.limits(row.ci_low, row.ci_high, 1)}) "
            f"{_per(draft, row)}"
            for row in rows
        ]
        text = f"the adjusted odds ratio was {series(ratios)}"
        draft.state(Statement(text, topics=["coefficients"]))
    for row in part.differences:
        values = f"{style.number(row.estimate_x)} with {markers} and {style.number(row.estimate_y)}"
        text = f"the {_MEASURES[row.key.measure]} was {values} without"
        limits = style.limits(row.ci_low, row.ci_high)
        evidence = f"difference {style.number(row.difference)}, {limits}"
        draft.state(Statement(text, evidence, "After correction for optimism", ["summary", "roc"]))


def _odds_ratio(draft: Draft, row: CoefficientRow) -> str:
    return draft.style.interval(*row.interval, null=1).split()[0]


def _increment(row: CoefficientRow) -> str:
    """The change in a number that its odds ratio is for."""
    if row.form == "log2":
        return "doubling"
    return f"{row.form.removeprefix('per')} units" if row.form else "unit"


def _levels(draft: Draft, row: CoefficientRow) -> str:
    values = (row.level, row.against)
    return " vs ".join(draft.options.labels.of_value(row.column, value) for value in values)


def _per(draft: Draft, row: CoefficientRow) -> str:
    name = draft.options.labels(row.column)
    if row.level:
        return f"for {name} {_levels(draft, row)}"
    return f"per {_increment(row)} of {name}"


def _show_performance(draft: Draft, part: AddedValue) -> None:
    cells, table = draft.cells, TableBuilder(f"Measure ({draft.ci})")
    for pair in part.differences:
        name = _MEASURES[pair.key.measure]
        corrected = table.add_line(f"{name}, corrected")
        apparent = table.add_line(f"{name}, apparent")
        rows = [row for row in part.estimates if row.key.measure == pair.key.measure]
        for row in rows:
            column = Named(_model(draft, row.key.condition))
            corrected[column] = cells.interval(*row.interval)
            apparent[column] = cells.number(row.declared["apparent"])
        corrected[f"Difference ({draft.ci})"] = cells.interval(*pair.effect)
    footnotes = [
        f"Base model: {_predictors(draft, part, 'base')}. The extended model adds "
        f"{_predictors(draft, part, 'marker')} ({_evidence(draft, part)}). "
        "Differences are extended minus base, and are not tests.",
        "AUC: area under the empirical ROC curve. Brier score: mean squared error of the predicted "
        "probabilities, for which lower is better. Apparent: on the cases that the models were "
        f"fitted to. Corrected: for optimism, with {part.resamples:,} bootstrap resamples.",
    ]
    title = "Performance of the base model and the extended model"
    draft.show("summary", title, table, footnotes, main=True)


def _show_coefficients(draft: Draft, part: AddedValue) -> None:
    intercept, *terms = part.coefficients
    table = TableBuilder("Predictor")
    for row in terms:
        line = table.add_line(_term(draft, row))
        line["Coefficient"] = _coefficient(draft, row)
        line[f"Odds ratio ({draft.ci})"] = draft.cells.interval(*row.interval, null=1)
        line[draft.style.p] = draft.cells.pvalue(row.pvalue)
    table.add_line("Intercept")["Coefficient"] = _coefficient(draft, intercept)
    errors = "" if part.test.test == "likelihood_ratio" else ", with cluster-robust standard errors"
    footnote = f"Each odds ratio is adjusted for the others. Wald intervals and tests{errors}."
    draft.show("coefficients", "The extended logistic model", table, [footnote], main=True)


def _coefficient(draft: Draft, row: CoefficientRow) -> Cell:
    """A reader computes risks from these, so small ones keep their digits."""
    decimals = -int(f"{row.coefficient:e}".partition("e")[2]) + 2
    return draft.cells.number(row.coefficient, digits=min(max(draft.style.digits, decimals), 12))


def _term(draft: Draft, row: CoefficientRow) -> str:
    name = draft.label(row.column)
    if row.level:
        return f"{name}: {_levels(draft, row)}"
    return f"{name}, per {_increment(row)}"


def _describe(draft: Draft, part: AddedValue) -> None:
    draft.describe(
        Place.DESIGN,
        f"we fitted a base logistic regression model of {_predictors(draft, part, 'base')}, and an "
        f"extended model that added {_predictors(draft, part, 'marker')}",
    )
    if any(not row.level for row in part.coefficients[1:]):
        logged = [draft.options.labels(r.column) for r in part.coefficients if r.form == "log2"]
        after = f", {distinct(logged)} after taking the logarithm to base 2" if logged else ""
        draft.describe(Place.DESIGN, f"numerical predictors entered as linear terms{after}")
    whole, errors = "", ""
    if part.test.test != "likelihood_ratio":
        whole, errors = f" of whole {draft.nouns.cluster}s", " with cluster-robust standard errors"
    texts = [
        f"the models were compared using a {_TESTS[part.test.test]}, and not by a test of their "
        "areas, which does not hold for nested models (Pepe et al. 2013)",
        "the area under the ROC curve (AUC) and the Brier score were corrected for optimism by "
        f"refitting both models on {part.resamples:,} bootstrap resamples{whole} (Harrell et al. "
        "1996)",
        f"their {draft.style.level} confidence intervals (CIs) came from the variation of "
        "performance in the cases that each resample left out, as described in the rocstrata "
        f"manual, and odds ratios had Wald intervals{errors}",
    ]
    draft.methods += [Step(Place.MEASURES, text) for text in texts]


def _draw(draft: Draft, part: AddedValue) -> None:
    names = {name: _model(draft, name) for name in (BASE, EXTENDED)}
    areas = {
        row.key.condition: draft.style.number(row.declared["apparent"])
        for row in part.estimates
        if row.key.measure == "auc"
    }

    def figure() -> pd.DataFrame:
        points = part.curves()
        text, labels = points["series"].map(areas), points["series"].map(names)
        return points.assign(series=labels, text=text, kind="curve", panel="")

    title = "Empirical ROC curves of the base model and the extended model"
    details = "The curves and the areas in the key are apparent, and not corrected for optimism."
    draft.draw("roc", title, figure, details=details, main=True)
