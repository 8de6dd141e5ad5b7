"""Every option's meaning and default, once. Flags and keywords are both made from these."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from math import inf, isfinite
from typing import Any, Self

from rocstrata import choices
from rocstrata.errors import InputError, check_choice, check_fraction
from rocstrata.limits import check_limit
from rocstrata.notes import Note
from rocstrata.options.declaration import Panel, choices_of, declarations, option
from rocstrata.options.labels import Renaming
from rocstrata.options.values import Classifiers, Names, Numbers, convert, flag, number

# The name of each command's public function.
FUNCTIONS: dict[choices.Command, str] = {
    "compare": "compare",
    "fit": "fit_curves",
    "readers": "reader_study",
    "added-value": "added_value",
    "soft": "soft_summary",
    "study": "study",
    "monitor": "monitor",
    "size": "sample_size",
    "ci": "proportion_summary",
    "reliability": "add_reliability",
}
_COMMAND_OF = {function: command for command, function in FUNCTIONS.items()}
_WIDEST_MARGIN = 0.999

_planning = partial(option, "Planning")
_study = partial(option, "Study")
_predictors = partial(option, "Predictors")
_monitoring = partial(option, "Monitoring")
_neighbors = partial(option, "Neighbors")
_proportions = partial(option, "Proportions")
_columns = partial(option, "Columns")
_strata = partial(option, "Strata")
_measures = partial(option, "Measures")
_tests = partial(option, "Tests")
_soft = partial(option, "Soft labels")
_readers = partial(option, "Reader studies")
_resampling = partial(option, "Resampling")
_reporting = partial(option, "Reporting")
_file = partial(option, "Reading the file")
_column = partial(option, "Columns", None, metavar="COLUMN", role=True)


@dataclass(frozen=True, kw_only=True)
class Options:
    """The checked options of one call. Those that its function lacks have their defaults."""

    command: choices.Command | None = None  # None outside the commands, as in `read_table`
    accepted: Names = ()  # the options that the called function has
    given: Names = ()  # those of them that differ from its defaults
    margins: Mapping[str, float] = field(default_factory=dict)  # by measure; others have `margin`

    truth: str | None = _column("The true class.", usual=True, pinned=True)
    positive: Names = _columns(
        (),
        "The truth's label for a positive case. Repeatable.",
        "LABEL",
        usual=True,
        takes_cells=True,
        scalar_if_single=True,
    )
    negative: Names = _columns(
        (),
        "A negative label, or 'blank'; others are left out. Repeatable.",
        "LABEL",
        takes_cells=True,
    )
    score: Names = _columns(
        (),
        "A model's score, or a test's yes or no. Repeatable.",
        "COLUMN",
        usual=True,
        role=True,
        pinned=True,
    )
    value: Names = _columns(
        (),
        "A number or a yes or no per case, to average; it needs no truth. Repeatable.",
        "COLUMN",
        role=True,
    )
    lower_is_positive: bool = _columns(False, "Low scores mean positive.")
    lower_for: Names = _columns(
        (),
        "A score for which low means positive, or a value that is better low; 'all' for every "
        "model's. Repeatable.",
        "COLUMN",
    )
    order: str | None = _columns(
        None, "Ratings in words, or grades, from lowest to highest.", "A,B,C", joined=True
    )
    indeterminate: choices.Indeterminate = _columns(
        "exclude", "How results such as 'inconclusive' count. A blank is a test that was not done."
    )
    time: str | None = _column("The follow-up time; the truth is then the status at that time.")
    horizon: Numbers = _columns((), "The time by which an event counts. Repeatable.", "T")
    censored: Names = _columns(
        (),
        "The status of a case with no event yet; by default 0. Others compete. Repeatable.",
        "LABEL",
        takes_cells=True,
        scalar_if_single=True,
    )
    censoring: choices.Censoring | None = _columns(
        None,
        "Estimate censoring from all cases (marginal), or within quintiles of the scores "
        "(stratified). By default, stratified if censoring depends on a score.",
    )
    verification: Names = _columns(
        (),
        "What decided who was verified; a blank truth is then unverified. Cut as for --by. "
        "Repeatable; or 'none'.",
        "COLUMN",
        role=True,
    )
    count: str | None = _column("How many cases each row stands for; or 'none'.", pinned=True)
    weight: str | None = _column("Sampling weights; or 'none'.", pinned=True)
    case: str | None = _column(
        "The case id, which pairs rows and joins files.", as_text=True, pinned=True
    )
    cluster: str | None = _column(
        "The patient, if one has several cases. Also two columns, as site+patient; the start of a "
        "name, as file:prefix; or 'none'.",
        usual=True,
        as_text=True,
        pinned=True,
    )
    condition: str | None = _column(
        "The model or modality of each row, in a long table.", as_text=True, pinned=True
    )
    reader: str | None = _column("The reader of each row.", as_text=True, pinned=True)
    task: str | None = _column(
        "The finding of each row, in a long multi-label table; or 'none'.",
        as_text=True,
        pinned=True,
    )
    iteration: str | None = _column(
        "The training seed, or the repeat of a cross-validation; or 'none'.",
        as_text=True,
        pinned=True,
    )
    fold: str | None = _column(
        "The fold of a cross-validation; or 'none'. Neighbors come from a case's own.", as_text=True
    )
    imputation: str | None = _column(
        "The number of each stacked imputation; or 'none'.", as_text=True, pinned=True
    )
    aggregate: str | None = _columns(
        None,
        "One case per value, with its rows' highest or mean score.",
        "COLUMN:max|mean",
        role=True,
    )

    reliability: Names = _strata(
        (), "The reliability r; one for all scores, or one each.", "COLUMN", role=True, pinned=True
    )
    reliability_from: choices.Origin | None = _strata(
        None, "Where the neighbors behind r came from; by default, as the column r_from says."
    )
    bins: str | None = _strata(
        None,
        "Edges of the reliability bins, such as 0.8,0.9, or a number of quantile bins.",
        "EDGES|N",
        joined=True,
    )
    uncertainty: Names = _strata(
        (), "Like --reliability, on any scale, and lower is better.", "COLUMN", role=True
    )
    by: Names = _strata(
        (),
        "Compare the subgroups of this column. Cut a number as age:40,60, or cross two columns as "
        "sex+site. Repeatable.",
        "COLUMN",
        usual=True,
        role=True,
        scalar_if_single=True,
    )
    sites: str | None = _strata(
        None,
        "The site or study of each case, for a random-effects summary over them.",
        "COLUMN",
    )
    dataset: str | None = _strata(
        None,
        "Separate data sets, each with its own cases. With no truth, every other number is a "
        "model's result on that data set.",
        "COLUMN",
    )
    shared: choices.Shared | None = _strata(
        None, "Compare each group of --by with all the cases of this class."
    )
    along: str | None = _strata(
        None, "Fit the area as a smooth function of this column.", "COLUMN", role=True
    )
    adjust_for: str | None = _strata(
        None, "Add the area adjusted for this covariate.", "COLUMN", role=True
    )

    measure: Names = _measures(
        (),
        "auc (the default), partial_auc@0.2, sensitivity@0.9, average_precision, brier, f1 and "
        "others. Repeatable.",
        "NAME",
        usual=True,
    )
    confidence: Names = _measures(
        (),
        "What ranks the predictions in selective prediction: a column, max_probability, entropy "
        "or margin. Repeatable.",
        "NAME",
        role=True,
    )
    loss: str | None = _measures(
        None, "What each prediction costs; by default 1 if it is wrong.", "COLUMN", role=True
    )
    average: choices.Average = _measures(
        "macro", "Over findings: the mean of their values, or (micro) their rows pooled."
    )
    model: choices.Model = _measures("binormal", "The ROC model; by default binormal.")
    threshold: Names = _measures(
        (),
        "Add sensitivity, specificity and related measures at a cut-off: X, MODEL=X, youden, "
        "sensitivity=0.9 or specificity=0.9. Repeatable.",
        "X",
        usual=True,
        scalar_if_single=True,
    )
    choose_on: Names = _measures(
        (),
        "The rows on which a rule chooses the cut-off. They are used for nothing else.",
        "COLUMN=VALUE",
    )
    prevalence: float | None = _measures(
        None,
        "The proportion of positive cases in the population: for predictive values, net benefit "
        "and plans.",
    )
    risk_range: Numbers = _measures(
        (),
        "The decision curve's risks; by default, up to where no model has a benefit.",
        "LOW,HIGH",
    )
    risk_groups: Numbers = _measures(
        (), "Cut each score at these edges, and give each group's observed risk.", "EDGES"
    )
    at_fpf: Numbers = _measures(
        (), "Report and compare TPF at these false-positive fractions.", "FPF"
    )
    at_tpf: Numbers = _measures((), "Report FPF at these true-positive fractions.", "TPF")
    partial_fpf: float = _measures(
        0.2, "The partial area runs from FPF 0 to here.", within=(0.001, 1)
    )

    inference: choices.Inference = _tests(
        "auto",
        "Use published methods (classical) or those for small samples. By default, the latter "
        "where fewer than 10 errors are expected.",
    )
    adjust: choices.Adjustment = _tests("holm", "The adjustment for multiple comparisons.")
    reference: str | None = _tests(
        None,
        "The model or group that the others are compared with.",
        "NAME",
        usual=True,
        takes_cells=True,
    )
    alternative: choices.Alternative = _tests(
        "two-sided", "With 'greater', test whether each model is better than --reference."
    )
    margin: float = _tests(
        0.0,
        "Test non-inferiority to --reference with this margin, or with one per measure. "
        "Repeatable.",
        "X|NAME=X",
        kind=Names,
    )
    co_primary: bool = _tests(
        False, "Take the measures as co-primary endpoints, which must all be met."
    )
    pairing: choices.Pairing | None = _tests(
        None,
        "How two models are compared: by one fit of both (joint, ROCKIT's test), by each model's "
        "own estimate (separate), or on the cases that both scored (shared).",
    )
    min_cases: int = _tests(
        5, "A group with fewer cases of either class is not tested.", within=(2, inf)
    )
    permutations: int = _tests(
        0,
        "Test equal curves by Venkatraman's method, with this many permutations.",
        within=(0, inf),
    )
    filter: bool = _tests(False, "Add accuracy among the cases kept at each cut on reliability.")

    ref: Names = _soft((), "A class's reference memberships. Repeatable.", "CLASS=COLUMN")
    pred: Names = _soft((), "A class's predicted memberships. Repeatable.", "CLASS=COLUMN")
    operator: choices.Operator = _soft("product", "The measure whose differences are printed.")
    harden: str | None = _soft(
        None, "Add the usual measures, after giving each sample one class.", "max|THRESHOLD"
    )
    resamples: int = _resampling(
        2000, "Bootstrap resamples; for soft labels, 0 leaves out the intervals.", within=(0, inf)
    )

    fixed: choices.Fixed | None = _readers(None, "Treat the readers, or the cases, as fixed.")
    covariance: choices.Covariance = _readers("influence", "How the covariances are found.")
    decision: str | None = _readers(
        None, "Each reading's yes or no, beside its rating.", "COLUMN", role=True
    )
    agreement: bool = _readers(False, "Add the agreement between the readers; it needs no truth.")
    standalone: str | None = _readers(None, "Compare this reader, a model, with the rest.", "NAME")

    bootstrap: int = _resampling(
        0, "Cross-check the intervals with this many resamples.", within=(0, inf)
    )
    workers: choices.Workers = _resampling(
        1,
        "Processes for resampling, fits and training; -1 for all. In Python, also an executor.",
        recorded=False,
        kind=int,
    )
    seed: int = _resampling(0, "The seed of all random numbers.", within=(0, inf))
    progress: bool = _resampling(False, "Show progress on standard error.", recorded=False)

    feature: Names = _neighbors(
        (), "A feature. Repeatable; by default, all other columns.", "COLUMN", role=True, usual=True
    )
    radius: Numbers = _neighbors(
        (), "The neighborhood's radius, on features scaled to [-1, 1].", "R", usual=True
    )
    neighbors: int | None = _neighbors(
        None, "Give each case the radius that holds this many.", "K", within=(1, inf)
    )
    metric: choices.Metric = _neighbors("euclidean", "The distance between cases.")
    criterion: choices.Criterion = _neighbors("mse", "The error that is averaged over neighbors.")

    classifier: Classifiers = _study(
        (), "bpnn, grnn or svm. Repeatable; by default all three.", "NAME", usual=True
    )
    sigma: float | None = _study(
        None, "The GRNN's spread; by default, chosen by leave-one-out.", within=(1e-6, inf)
    )
    training_dependent: bool = _study(False, "Draw neighbors from the training fold.")
    folds: int = _study(8, "Folds of the cross-validation, for soft references.", within=(2, inf))
    repeats: int = _study(
        25, "Repetitions of the cross-validation, for soft references.", within=(1, inf)
    )

    base: Names = _predictors(
        (),
        "A predictor of the base model. Also as psa:log2, age:per10, stage:category, age:50,65 "
        "or grade:low,high. Repeatable.",
        "COLUMN",
        role=True,
        usual=True,
    )
    marker: Names = _predictors(
        (),
        "A predictor that is added to those of --base, and is named as they are. Repeatable.",
        "COLUMN",
        role=True,
        usual=True,
    )

    period: str | None = _monitoring(
        None,
        "The period, batch or date of each case.",
        "COLUMN",
        role=True,
        as_text=True,
        usual=True,
    )
    every: choices.Span | None = _monitoring(None, "Group dates into these periods.", usual=True)
    baseline: str | None = _monitoring(
        None, "The baseline: a period (by default the first) or a file.", "NAME|FILE", usual=True
    )

    # Its choices and its default are each function's own.
    method: Any = _proportions(
        None, "The interval for one proportion; in a plan, 'obuchowski' gives pROC's formulas."
    )
    both: int | None = _proportions(
        None, "For the same cases: how many are a success in both.", usual=True
    )

    sensitivity: float | None = _planning(
        None, "The expected sensitivity, to estimate to --width.", usual=True
    )
    specificity: float | None = _planning(
        None, "The expected specificity, to estimate to --width.", usual=True
    )
    width: float | None = _planning(None, "The whole width of the wanted interval.", usual=True)
    oe_width: float | None = _planning(
        None, "The same for the ratio of observed to expected events.", within=(1e-3, 10)
    )
    slope_width: float | None = _planning(
        None, "The same for the calibration slope.", within=(1e-3, 10)
    )
    linear_predictor: Numbers = _planning(
        (), "How the logits of the risks are spread; by default, as --auc implies.", "MEAN,SD"
    )
    proportions: Numbers = _planning((), "Two expected proportions, to compare.", "P,Q", usual=True)
    discordant: float | None = _planning(
        None, "For paired proportions: the proportion that disagree."
    )
    auc: Numbers = _planning(
        (),
        "One expected area, to test or to estimate to --width; or two to compare.",
        "A[,B]",
        usual=True,
    )
    null: float = _planning(0.5, "The value that one area is tested against.")
    correlation: float | None = _planning(
        None,
        "The two scores' correlation within a class, if paired.",
        usual=True,
        within=(-0.999, 0.999),
    )
    paired_share: float | None = _planning(
        None, "The proportion of cases that have both scores.", within=(0, 1)
    )
    difference: float | None = _planning(
        None, "The difference to detect; by default the pilot's.", usual=True
    )
    readers: int | None = _planning(
        None, "The number of readers; by default, a range.", within=(2, 10_000)
    )
    power: float = _planning(0.8, "The wanted power.", usual=True)
    cases: int | None = _planning(
        None, "Find the power or the width for this many cases.", within=(2, 10**9)
    )

    confidence_level: float = _reporting(
        0.95, "Level of every interval; p-values are significant below 1 minus this."
    )
    full: bool = _reporting(
        False,
        "Print every table; in a manuscript, add them as a supplement.",
        recorded=False,
    )
    describe: Names = _reporting(
        (),
        "A row of the baseline table. Also as age:mean, psa:median, stage:category, age:50,65 "
        "or grade:low,high. Repeatable.",
        "COLUMN",
        role=True,
    )
    describe_by: str | None = _reporting(
        None, "The groups of the baseline table; by default the classes.", "COLUMN", role=True
    )
    style: choices.Style = _reporting(
        "plain", "ama prints p-values as JAMA does; ml gives a machine-learning paper's table."
    )
    percent: bool = _reporting(False, "Print proportions as percentages.")
    label: Names = _reporting(
        (),
        "The printed name of a model, measure, column or group. Repeatable.",
        "OLD=NEW",
        usual=True,
    )
    unit: str | None = _reporting(None, "What the cases are, in the plural: patients.", "NOUN")
    disease: str | None = _reporting(
        None, "What a positive case has, such as cancer or a relapse.", "TEXT"
    )
    time_unit: str | None = _reporting(
        None, "The unit of --time, such as years; by default, the one in its name.", "NOUN"
    )
    digits: int | None = _reporting(
        None, "Decimals of estimates (by default 3; 2 with --style ama).", within=(0, 10)
    )

    sheet: str | None = _file(None, "The workbook's sheet, by name.", "NAME")
    separator: str | None = _file(None, "The field separator: a character, tab or space.", "CHAR")
    decimal: str | None = _file(None, "The decimal mark: . or ,", "CHAR")
    encoding: str | None = _file(None, "The text encoding, such as shift_jis.", "NAME")
    missing: Names = _file(
        (),
        "What stands for a blank, as -999, or age=99 for one column; or 'none'. Repeatable.",
        "CODE",
        takes_cells=True,
    )
    where: Names = _file(
        (),
        "Keep only these rows; also with !=, <, <=, > or >=. Repeatable.",
        "COLUMN=VALUE",
        usual=True,
        takes_cells=True,
    )
    exclude: Names = _file(
        (),
        "A cell that is not blank is the reason why its case is left out. Repeatable.",
        "COLUMN",
        role=True,
    )
    ignore: Names = _file((), "A column that has no role. Repeatable.", "COLUMN", role=True)
    join: choices.Join | None = _file(
        None, "With 'rows', files or runs without an id hold the same cases in the same order."
    )

    @classmethod
    def of(cls, function: Callable[..., Any], arguments: Mapping[str, Any]) -> Self:
        """Check a call's keywords, and bring each value to its type. None is the default."""
        parameters = keywords(function)
        values: dict[str, Any] = {}
        given = []
        for name, parameter in parameters.items():
            value = arguments.get(name)
            if value is None:
                value = parameter.default
            if value is None:
                continue
            if name == "margin":
                values["margin"], values["margins"] = _margins(value)
                is_given = bool(values["margin"] or values["margins"])
            else:
                values[name] = _checked(parameter, value)
                is_given = values[name] not in (parameter.default, ())
            if is_given:
                given.append(name)

        # Sites or data sets are also the first grouping, and a label may name the reference.
        if grouping := values.get("sites") or values.get("dataset"):
            values["by"] = tuple(dict.fromkeys([grouping, *values.get("by", ())]))
        if values.get("verification") == ("none",):
            values["verification"] = ()  # it stays among the given, and so answers the question
        labels = Renaming.of(values.get("label", ()))
        if values.get("reference"):
            values["reference"] = labels.original(values["reference"])
        command = _COMMAND_OF.get(function.__name__)
        return cls(command=command, accepted=tuple(parameters), given=tuple(given), **values)

    def __post_init__(self) -> None:
        check_fraction("--confidence-level", self.confidence_level)
        for name in ("bootstrap", "resamples", "permutations"):
            check_limit("resamples", getattr(self, name), f"Pass a smaller {flag(name)}.")
        if self.prevalence is not None:
            check_fraction("--prevalence", self.prevalence)
        for margin in (self.margin, *self.margins.values()):
            # That of a value, such as a distance, is in the value's own unit.
            if margin < 0 or (margin > _WIDEST_MARGIN and not self.value):
                allowed = "at least 0" if self.value else f"from 0 to {_WIDEST_MARGIN}"
                raise InputError(f"--margin must be {allowed}, not {margin}.")
        ends = self.risk_range
        if ends and not (len(ends) == 2 and 0 <= ends[0] < ends[1] < 1):
            raise InputError("--risk-range takes two rising risks below 1, such as 0.05,0.4.")
        check_limit("risk groups", len(self.risk_groups) + 1, "Pass fewer edges.")
        if not all(map(isfinite, self.risk_groups)):
            raise InputError("--risk-groups takes the edges between groups, such as 0.1,0.4.")
        check_limit("described columns", len(self.describe), "Pass fewer --describe.")
        if self.describe_by and not self.describe:
            raise InputError("--describe-by needs the table's rows. Pass --describe COLUMN too.")
        for name in ("at_fpf", "at_tpf"):
            for value in getattr(self, name):
                check_fraction(flag(name), value)

    def __getstate__(self) -> dict[str, Any]:
        """An executor cannot be pickled, and changes no result."""
        return vars(self) | {"workers": 1}

    @property
    def alpha(self) -> float:
        return round(1 - self.confidence_level, 12)

    @property
    def fits_models(self) -> bool:
        """Whether the table has predictors, from which its scores are yet to be fitted."""
        return self.command == "added-value"

    @property
    def has_mean_over_groups(self) -> bool:
        return bool(self.shared or self.dataset)

    @property
    def datasets_are_cases(self) -> bool:
        """Whether the table has one number for each model, run and data set."""
        return self.dataset is not None and self.case == self.dataset

    @cached_property
    def labels(self) -> Renaming:
        return Renaming.of(self.label)

    def margin_for(self, measure: str) -> float:
        return self.margins.get(measure.casefold(), self.margin)

    def idle(self, names: Iterable[str], why: str, joint: str = ": ") -> list[Note]:
        """A note on those of these options that were given, and did nothing."""
        flags = [flag(name) for name in names if name in self.given]
        if not flags:
            return []
        return [Note(f"{', '.join(flags)} had no effect{joint}{why}.")]

    def settings(self) -> dict[str, Any]:
        """The command's options, as a report records them."""
        return {name: self.recorded(name) for name in self.accepted if DECLARED[name].recorded}

    def recorded(self, name: str) -> Any:
        """One option's value, as JSON and the analysis file hold it."""
        value = getattr(self, name)
        if name == "verification" and name in self.given and not value:
            return ["none"]
        if name == "margin" and self.margins:
            by_measure = [f"{measure}={margin!r}" for measure, margin in self.margins.items()]
            return [value, *by_measure] if value else by_measure
        if DECLARED[name].scalar_if_single and len(value) < 2:
            value = value[0] if value else None
            if name == "threshold" and value:
                with suppress(ValueError):  # a rule, such as youden, stays text
                    value = number(value)
        return _plain(value)


DECLARED = declarations(Options)
COLUMN_OPTIONS = tuple(name for name, declared in DECLARED.items() if declared.role)
LABEL_OPTIONS = tuple(name for name, declared in DECLARED.items() if declared.as_text)


def keywords(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """The function's parameters that are options."""
    return {
        name: parameter
        for name, parameter in inspect.signature(function).parameters.items()
        if name in DECLARED and parameter.kind == parameter.KEYWORD_ONLY
    }


def in_panels(*panels: Panel) -> list[str]:
    return [name for name, declared in DECLARED.items() if declared.panel in panels]


def _checked(parameter: inspect.Parameter, value: Any) -> Any:
    """The choices are read from the signature, since those of `method` differ by command."""
    if allowed := choices_of(parameter.annotation):
        check_choice(flag(parameter.name), value, allowed)
        return value
    return DECLARED[parameter.name].checked(parameter.name, value)


def _margins(value: Any) -> tuple[float, dict[str, float]]:
    """The margin for all measures, and those that name their measure."""
    margins: dict[str, float] = {}
    for item in convert("margin", value, Names):
        measure, _, text = item.rpartition("=")
        margin = convert("margin", text, float)
        if margins.setdefault(measure.strip().casefold(), margin) != margin:
            raise InputError(f"--margin has two values for {measure or 'all measures'}. Pass one.")
    return margins.pop("", 0.0), margins


def _plain(value: object) -> object:
    """For JSON. A Python object, such as an estimator, is recorded by the name of its type."""
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    if isinstance(value, str | int | float | None):
        return value
    return type(value).__name__
