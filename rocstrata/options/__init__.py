"""Every option's meaning and default, once. Flags and keywords are both made from these."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from math import inf, isfinite
from typing import Any, Self

from rocstrata import choices
from rocstrata.arguments import choices_of
from rocstrata.errors import InputError, check_choice, check_fraction
from rocstrata.limits import check_limit
from rocstrata.notes import Note
from rocstrata.options.declaration import Panel, declarations, option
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

    truth: str | None = _column(
        "The column with each case's true class (the reference standard).", usual=True, pinned=True
    )
    positive: Names = _columns(
        (),
        "The label of a positive case in the truth column. Repeatable.",
        "LABEL",
        usual=True,
        takes_cells=True,
        scalar_if_single=True,
    )
    negative: Names = _columns(
        (),
        "The label of a negative case, or 'blank' for an empty cell. Cases that are neither "
        "positive nor negative are left out. Repeatable.",
        "LABEL",
        takes_cells=True,
    )
    score: Names = _columns(
        (),
        "A column with a model's scores, or with a test's yes/no results. Repeatable.",
        "COLUMN",
        usual=True,
        role=True,
        pinned=True,
    )
    value: Names = _columns(
        (),
        "A column to average over the cases, such as a Dice coefficient or a yes/no result. It "
        "needs no truth. Repeatable.",
        "COLUMN",
        role=True,
    )
    lower_is_positive: bool = _columns(
        False, "For every score, a lower value means that the case is more likely positive."
    )
    lower_for: Names = _columns(
        (),
        "A score for which lower means positive, or a --value for which lower is better. 'all' "
        "applies this to every model. Repeatable.",
        "COLUMN",
    )
    order: str | None = _columns(
        None,
        "The order of ratings or grades that are words, from lowest to highest.",
        "A,B,C",
        joined=True,
    )
    indeterminate: choices.Indeterminate = _columns(
        "exclude",
        "How to count results such as 'inconclusive'. A blank always means that the test was not "
        "done.",
    )
    time: str | None = _column(
        "The column with the follow-up time. The truth is then each case's status at the end of "
        "its follow-up."
    )
    horizon: Numbers = _columns(
        (), "Count a case as positive if its event occurred by this time. Repeatable.", "T"
    )
    censored: Names = _columns(
        (),
        "The status of a case whose follow-up ended without an event; by default 0. A status that "
        "is neither this nor --positive is a competing event. Repeatable.",
        "LABEL",
        takes_cells=True,
        scalar_if_single=True,
    )
    censoring: choices.Censoring | None = _columns(
        None,
        "Estimate censoring from all cases together (marginal), or within quintiles of the scores "
        "(stratified). By default, it is stratified only if censoring depends on a score.",
    )
    verification: Names = _columns(
        (),
        "The column that decided which cases had the reference test, or 'none'. A blank truth "
        "then means that the case was not verified. To divide a numeric column into ranges, write "
        "it as for --by, such as age:40,60. Repeatable.",
        "COLUMN",
        role=True,
    )
    count: str | None = _column(
        "The column that says how many cases each row stands for, or 'none'.", pinned=True
    )
    weight: str | None = _column("The column with sampling weights, or 'none'.", pinned=True)
    case: str | None = _column(
        "The column with the case id. It matches a case's rows, within a file and across files.",
        as_text=True,
        pinned=True,
    )
    cluster: str | None = _column(
        "The column with the patient id, if a patient can have several cases, or 'none'. Write "
        "site+patient if the id takes two columns, or file:prefix if it is the start of a file "
        "name.",
        usual=True,
        as_text=True,
        pinned=True,
    )
    condition: str | None = _column(
        "The column that names the model or modality, if each case has a row for each model.",
        as_text=True,
        pinned=True,
    )
    reader: str | None = _column("The column that names the reader.", as_text=True, pinned=True)
    task: str | None = _column(
        "The column that names the finding, if each case has a row for each finding, or 'none'.",
        as_text=True,
        pinned=True,
    )
    iteration: str | None = _column(
        "The column with the training seed, or with the repeat of a cross-validation, or 'none'.",
        as_text=True,
        pinned=True,
    )
    fold: str | None = _column(
        "The column with the cross-validation fold, or 'none'. For reliability, a case's "
        "neighbors come from the same fold.",
        as_text=True,
    )
    imputation: str | None = _column(
        "The column that numbers the imputations, if several are stacked in one table, or 'none'.",
        as_text=True,
        pinned=True,
    )
    aggregate: str | None = _columns(
        None,
        "Combine the rows that have the same value in this column into one case, with their "
        "highest or their mean score.",
        "COLUMN:max|mean",
        role=True,
    )

    reliability: Names = _strata(
        (),
        "The column with each prediction's reliability r, from 0 to 1. Give one for all scores, "
        "or one for each score.",
        "COLUMN",
        role=True,
        pinned=True,
    )
    reliability_from: choices.Origin | None = _strata(
        None,
        "Whether the reliability r was computed from the cases that are now analyzed, or from "
        "other cases. By default, this is read from the column r_from.",
    )
    bins: str | None = _strata(
        None,
        "The edges between the reliability strata, such as 0.8,0.9. A whole number gives that "
        "many strata of about equal size.",
        "EDGES|N",
        joined=True,
    )
    uncertainty: Names = _strata(
        (),
        "Form strata by this column in place of --reliability. It can have any scale, and lower "
        "means more certain.",
        "COLUMN",
        role=True,
    )
    by: Names = _strata(
        (),
        "Compare the subgroups in this column. Write age:40,60 to divide a numeric column into "
        "ranges, or sex+site to combine two columns. Repeatable.",
        "COLUMN",
        usual=True,
        role=True,
        scalar_if_single=True,
    )
    sites: str | None = _strata(
        None,
        "The column with each case's site or study. Adds a random-effects summary over the sites.",
        "COLUMN",
    )
    dataset: str | None = _strata(
        None,
        "The column that names the data set, if models were tested on several. In a table with no "
        "truth, each other numeric column holds one model's results.",
        "COLUMN",
    )
    shared: choices.Shared | None = _strata(
        None,
        "Use all the negative cases, or all the positive ones, in every group of --by. For "
        "example, pass 'negatives' if only the positive cases have a group, such as a tumor "
        "stage.",
    )
    along: str | None = _strata(
        None,
        "Fit the area under the curve as a smooth function of this numeric column.",
        "COLUMN",
        role=True,
    )
    adjust_for: str | None = _strata(
        None,
        "Also report the area under the curve, adjusted for the covariate in this column.",
        "COLUMN",
        role=True,
    )

    measure: Names = _measures(
        (),
        "What to estimate: auc (the default), partial_auc@0.2, sensitivity@0.9, "
        "average_precision, brier, f1 and others. Repeatable.",
        "NAME",
        usual=True,
    )
    confidence: Names = _measures(
        (),
        "How to rank predictions by confidence, for selective prediction: a column, or "
        "max_probability, entropy or margin. Repeatable.",
        "NAME",
        role=True,
    )
    loss: str | None = _measures(
        None,
        "The column with the cost of each prediction. By default, a wrong prediction costs 1 and "
        "a correct one 0.",
        "COLUMN",
        role=True,
    )
    average: choices.Average = _measures(
        "macro",
        "How to combine findings: average their results (macro), or pool their rows (micro).",
    )
    model: choices.Model = _measures(
        "binormal",
        "The kind of ROC curve. The default is binormal, or empirical where that suits the data "
        "better.",
    )
    threshold: Names = _measures(
        (),
        "Add sensitivity, specificity and related measures at this cut-off. Give a number, "
        "MODEL=X for one model, or a rule that chooses it: youden, sensitivity=0.9 or "
        "specificity=0.9. Repeatable.",
        "X",
        usual=True,
        scalar_if_single=True,
    )
    choose_on: Names = _measures(
        (),
        "If --threshold is a rule such as youden, choose the cut-off on the rows that match, as "
        "in split=validation. Those rows are left out of the rest of the analysis.",
        "COLUMN=VALUE",
    )
    prevalence: float | None = _measures(
        None,
        "The proportion of positive cases in the population. It is used for predictive values, "
        "net benefit and sample sizes.",
    )
    risk_range: Numbers = _measures(
        (),
        "The range of risks in the decision curve. By default, the range ends at the risk above "
        "which no model has a net benefit.",
        "LOW,HIGH",
    )
    risk_groups: Numbers = _measures(
        (),
        "Divide the cases into groups at these scores, such as 0.1,0.4, and give each group's "
        "observed risk.",
        "EDGES",
    )
    at_fpf: Numbers = _measures(
        (), "Report and compare the sensitivity (TPF) at these false-positive fractions.", "FPF"
    )
    at_tpf: Numbers = _measures(
        (), "Report the false-positive fraction (FPF) at these sensitivities.", "TPF"
    )
    partial_fpf: float = _measures(
        0.2,
        "Give the partial area from a false-positive fraction of 0 to this one.",
        within=(0.001, 1),
    )

    inference: choices.Inference = _tests(
        "auto",
        "Use the usual large-sample intervals and tests (classical), or those for small samples. "
        "'auto' uses the small-sample ones if an estimate has fewer than 10 expected errors. For "
        "an AUC, the expected errors are the size of the smaller class times (1 - AUC).",
    )
    adjust: choices.Adjustment = _tests("holm", "How to adjust p-values for multiple comparisons.")
    reference: str | None = _tests(
        None,
        "The model or group that the others are compared with.",
        "NAME",
        usual=True,
        takes_cells=True,
    )
    alternative: choices.Alternative = _tests(
        "two-sided",
        "The alternative hypothesis. 'greater' tests whether each model is better than "
        "--reference, and 'less' whether it is worse.",
    )
    margin: float = _tests(
        0.0,
        "Test whether each model is non-inferior to --reference, with this margin. Write "
        "sensitivity=0.05 to give one measure its own margin. Repeatable.",
        "X|NAME=X",
        kind=Names,
    )
    co_primary: bool = _tests(
        False, "Treat the measures as co-primary endpoints, which must all be met."
    )
    pairing: choices.Pairing | None = _tests(
        None,
        "How to compare two models when cases may lack a score: estimate both together (joint, as "
        "ROCKIT does), estimate each from all its cases (separate), or use only the cases that "
        "both scored (shared).",
    )
    min_cases: int = _tests(
        5, "Test a group only if it has at least this many cases of each class.", within=(2, inf)
    )
    permutations: int = _tests(
        0,
        "Test whether whole curves are equal, by Venkatraman's method with this many permutations.",
        within=(0, inf),
    )
    filter: bool = _tests(
        False,
        "Add a table of the accuracy that remains when the least reliable predictions are left "
        "out.",
    )

    ref: Names = _soft(
        (),
        "The column with the true membership in one class, from 0 to 1. Repeatable.",
        "CLASS=COLUMN",
    )
    pred: Names = _soft(
        (),
        "The column with the predicted membership in one class, from 0 to 1. Repeatable.",
        "CLASS=COLUMN",
    )
    operator: choices.Operator = _soft(
        "product", "Which definition of the soft measures to use in the printed differences."
    )
    harden: str | None = _soft(
        None,
        "Also give the ordinary measures, after assigning each sample to one class: the class "
        "with the largest membership (max), or the class whose membership reaches this threshold.",
        "max|THRESHOLD",
    )
    resamples: int = _resampling(
        2000,
        "The number of bootstrap resamples. For soft labels, 0 leaves out the intervals.",
        within=(0, inf),
    )

    fixed: choices.Fixed | None = _readers(
        None,
        "Treat the readers or the cases as fixed, so that the conclusion holds only for them. By "
        "default, both are random.",
    )
    covariance: choices.Covariance = _readers(
        "influence",
        "How to estimate the covariances between readings. MRMCaov and RJafroc use the jackknife, "
        "and iMRMC uses U-statistics.",
    )
    decision: str | None = _readers(
        None,
        "The column with each reading's yes/no decision, if there is also a rating. Sensitivity "
        "and specificity then come from it.",
        "COLUMN",
        role=True,
    )
    agreement: bool = _readers(False, "Add the agreement between the readers. It needs no truth.")
    standalone: str | None = _readers(
        None,
        "The name under which a model appears among the readers. The model is compared with the "
        "other readers.",
        "NAME",
    )

    bootstrap: int = _resampling(
        0,
        "Add percentile bootstrap intervals from this many resamples, as a check on the usual "
        "intervals.",
        within=(0, inf),
    )
    workers: choices.Workers = _resampling(
        1,
        "The number of processes for resampling, fitting and training; -1 uses all processors. In "
        "Python, it can also be an executor.",
        recorded=False,
        kind=int,
    )
    seed: int = _resampling(0, "The seed for all random numbers.", within=(0, inf))
    progress: bool = _resampling(False, "Show progress on standard error.", recorded=False)

    feature: Names = _neighbors(
        (),
        "A column with a feature. By default, all columns that have no other role. Repeatable.",
        "COLUMN",
        role=True,
        usual=True,
    )
    radius: Numbers = _neighbors(
        (),
        "Cases within this distance are neighbors. Each feature is first scaled to run from -1 to "
        "1.",
        "R",
        usual=True,
    )
    neighbors: int | None = _neighbors(
        None,
        "Use each case's K nearest cases as its neighbors, in place of a fixed --radius.",
        "K",
        within=(1, inf),
    )
    metric: choices.Metric = _neighbors("euclidean", "How to measure the distance between cases.")
    criterion: choices.Criterion = _neighbors(
        "mse",
        "How to measure a neighbor's error. The reliability is 1 minus the neighbors' mean error.",
    )

    classifier: Classifiers = _study(
        (),
        "A classifier to train: bpnn (back-propagation neural network), grnn (general regression "
        "neural network) or svm (support vector machine). By default, all three. Repeatable.",
        "NAME",
        usual=True,
    )
    sigma: float | None = _study(
        None,
        "The kernel width of the grnn. By default, leave-one-out cross-validation chooses it.",
        within=(1e-6, inf),
    )
    training_dependent: bool = _study(
        False, "Take the neighbors from the cases that the classifier was trained on."
    )
    folds: int = _study(
        8, "The number of cross-validation folds, for soft labels.", within=(2, inf)
    )
    repeats: int = _study(
        25, "How often to repeat the cross-validation, for soft labels.", within=(1, inf)
    )

    base: Names = _predictors(
        (),
        "A predictor in the base model. To transform it, write psa:log2, age:per10, "
        "stage:category, age:50,65 (ranges) or grade:low,high (levels). Repeatable.",
        "COLUMN",
        role=True,
        usual=True,
    )
    marker: Names = _predictors(
        (),
        "A new predictor, to add to the base model. It can be transformed as for --base. "
        "Repeatable.",
        "COLUMN",
        role=True,
        usual=True,
    )

    period: str | None = _monitoring(
        None,
        "The column with each case's period, batch or date.",
        "COLUMN",
        role=True,
        as_text=True,
        usual=True,
    )
    every: choices.Span | None = _monitoring(
        None, "Group dates into periods of this length.", usual=True
    )
    baseline: str | None = _monitoring(
        None,
        "The period, or the file, that the other periods are compared with. By default, the first "
        "period.",
        "NAME|FILE",
        usual=True,
    )

    # Its choices and its default are each function's own.
    method: Any = _proportions(
        None,
        "For a proportion, the method of its interval. For a sample size, the formulas to use; "
        "'obuchowski' gives those of pROC.",
    )
    both: int | None = _proportions(
        None,
        "If the two proportions come from the same cases, the number of cases that are a success "
        "in both.",
        usual=True,
    )

    sensitivity: float | None = _planning(
        None,
        "The expected sensitivity, if you plan to estimate it with an interval of --width.",
        usual=True,
    )
    specificity: float | None = _planning(
        None,
        "The expected specificity, if you plan to estimate it with an interval of --width.",
        usual=True,
    )
    width: float | None = _planning(
        None,
        "The width that the confidence interval should have, from its lower to its upper limit.",
        usual=True,
    )
    oe_width: float | None = _planning(
        None,
        "The width that the interval of the ratio of observed to expected events should have.",
        within=(1e-3, 10),
    )
    slope_width: float | None = _planning(
        None, "The width that the interval of the calibration slope should have.", within=(1e-3, 10)
    )
    linear_predictor: Numbers = _planning(
        (),
        "The mean and standard deviation of the logits of the predicted risks. By default, they "
        "are derived from --auc and --prevalence.",
        "MEAN,SD",
    )
    proportions: Numbers = _planning(
        (), "The two proportions that you expect, if you plan to compare them.", "P,Q", usual=True
    )
    discordant: float | None = _planning(
        None,
        "For paired proportions, the expected proportion of cases on which the two tests disagree.",
    )
    auc: Numbers = _planning(
        (),
        "The expected AUC. Give one to test it against --null or to estimate it with an interval "
        "of --width. Give two to compare them.",
        "A[,B]",
        usual=True,
    )
    null: float = _planning(0.5, "The value that a single AUC is tested against.")
    correlation: float | None = _planning(
        None,
        "The expected correlation of the two scores within a class, if both are measured on the "
        "same cases.",
        usual=True,
        within=(-0.999, 0.999),
    )
    paired_share: float | None = _planning(
        None, "The proportion of cases that will have both scores.", within=(0, 1)
    )
    difference: float | None = _planning(
        None,
        "The difference that the study should detect. By default, the one in the pilot study.",
        usual=True,
    )
    readers: int | None = _planning(
        None,
        "The planned number of readers. By default, a plan is given for several numbers.",
        within=(2, 10_000),
    )
    power: float = _planning(0.8, "The power that the study should have.", usual=True)
    cases: int | None = _planning(
        None,
        "Give the power, or the width of the interval, for this number of cases.",
        within=(2, 10**9),
    )

    confidence_level: float = _reporting(
        0.95, "The level of every confidence interval. The significance level is 1 minus this."
    )
    full: bool = _reporting(
        False,
        "Print every table. In a manuscript, the further tables form a supplement.",
        recorded=False,
    )
    describe: Names = _reporting(
        (),
        "Add this column to the table of baseline characteristics. To choose its summary, write "
        "age:mean, psa:median, stage:category, age:50,65 (ranges) or grade:low,high (levels). "
        "Repeatable.",
        "COLUMN",
        role=True,
    )
    describe_by: str | None = _reporting(
        None,
        "Divide the table of baseline characteristics by this column. By default, it is divided "
        "by the truth.",
        "COLUMN",
        role=True,
    )
    style: choices.Style = _reporting(
        "plain",
        "The style of the tables. 'ama' prints p-values as JAMA does, and 'ml' gives the tables "
        "of a machine-learning paper.",
    )
    percent: bool = _reporting(False, "Print proportions as percentages.")
    label: Names = _reporting(
        (),
        "Print a model, measure, column or group under another name. Repeatable.",
        "OLD=NEW",
        usual=True,
    )
    unit: str | None = _reporting(
        None, "What to call the cases in the text, in the plural, such as patients.", "NOUN"
    )
    disease: str | None = _reporting(
        None,
        "What to call the disease or event in the text, such as cancer or 'a relapse'.",
        "TEXT",
    )
    time_unit: str | None = _reporting(
        None,
        "The unit of --time, such as years. By default, it is taken from the column's name.",
        "NOUN",
    )
    digits: int | None = _reporting(
        None,
        "The number of decimals in estimates. By default 3, or 2 with --style ama.",
        within=(0, 10),
    )

    sheet: str | None = _file(
        None,
        "The name of the sheet to read from a workbook, or of the key to read from a JSON file.",
        "NAME",
    )
    separator: str | None = _file(
        None,
        "What separates the columns of a text file: a character, or the word tab or space.",
        "CHAR",
    )
    decimal: str | None = _file(None, "The decimal mark: '.' or ','.", "CHAR")
    encoding: str | None = _file(None, "The text encoding, such as shift_jis.", "NAME")
    missing: Names = _file(
        (),
        "A code that means a missing value, such as -999, or age=99 for one column. 'none' says "
        "that all values are real. Repeatable.",
        "CODE",
        takes_cells=True,
    )
    where: Names = _file(
        (),
        "Keep only the rows that match, as in split=test. You can also use !=, <, <=, > and >=. "
        "Repeatable.",
        "COLUMN=VALUE",
        usual=True,
        takes_cells=True,
    )
    exclude: Names = _file(
        (),
        "A column with reasons for exclusion. A case whose cell gives a reason is left out, and "
        "counted in the flow diagram. Repeatable.",
        "COLUMN",
        role=True,
    )
    ignore: Names = _file((), "A column that should not be used. Repeatable.", "COLUMN", role=True)
    join: choices.Join | None = _file(
        None,
        "Pass 'rows' to match cases by their position. Use it if the files or runs have no case "
        "id, but have the same cases in the same order.",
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

        # Sites or data sets are also the first grouping, and a label may name a model.
        if grouping := values.get("sites") or values.get("dataset"):
            values["by"] = tuple(dict.fromkeys([grouping, *values.get("by", ())]))
        if values.get("verification") == ("none",):
            values["verification"] = ()  # it stays among the given, and so answers the question
        labels = Renaming.of(values.get("label", ()))
        if values.get("reference"):
            values["reference"] = labels.original(values["reference"])
        if values.get("threshold"):
            values["threshold"] = tuple(map(labels.with_original, values["threshold"]))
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
