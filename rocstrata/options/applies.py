"""The one table of which option applies where.

Refusals, the notes on idle options, `--help` and the manual's table are all made from it. An
analysis says only which situations it is in.
"""

from enum import Enum
from typing import NamedTuple

from rocstrata.errors import InputError
from rocstrata.notes import Note
from rocstrata.options import DECLARED, Options, in_panels
from rocstrata.options.values import Names, flag


class Scope(NamedTuple):
    text: str  # follows "does not apply to", or for idle options "had no effect" and `joint`
    refused: Names = ()
    idle: Names = ()
    joint: str = ": "


def _refuses(text: str, *names: str) -> Scope:
    return Scope(text, refused=names)


def _takes_only(text: str, *names: str) -> Scope:
    taken = {*names, "progress", "seed", *in_panels("Reporting")} - {"describe", "describe_by"}
    return _refuses(text, *(name for name in DECLARED if name not in taken))


def _idles(text: str, *names: str) -> Scope:
    return Scope(text, idle=names)


def _idles_on(text: str, *names: str) -> Scope:
    """For options that do something elsewhere in the run."""
    return Scope(text, idle=names, joint=" on ")


_FILE = in_panels("Reading the file")
_OF_PAIRS = ("adjust", "alternative", "margin")
_SOFT = (
    *_FILE,
    *in_panels("Soft labels"),
    "resamples",
    *("truth", "positive", "score", "case", "cluster", "condition", "iteration", "weight"),
    *("reliability", "bins", "by", "reference", "inference", *_OF_PAIRS),
)
_INCOMPLETE_TRUTH = ("time", "horizon", "censored", "censoring", "verification")
_TEST = ("power", "cases", "alternative")
_CLAIMS = ("margin", "co_primary", "reference")
_PILOT = (*_FILE, *in_panels("Columns"), "model", "measure", "threshold", "prevalence")


class Situation(Enum):
    """A fact about a run, with the options that it rules out or leaves nothing to do."""

    # Designs
    ONE_READER = _refuses(
        "an ROC comparison with one reader",
        *("operator", "harden", "resamples", *in_panels("Reader studies")),
    )
    TASKS_OR_RUNS = _refuses(
        "several tasks or runs", "filter", "along", "permutations", "risk_groups"
    )
    READERS = _refuses(
        "a reader study",
        *(name for name in in_panels("Strata", "Soft labels") if name != "by"),
        *("pairing", "at_fpf", "filter", "permutations", "choose_on", "fold", "risk_groups"),
        "resamples",
        *_INCOMPLETE_TRUTH,
    )
    MARKS = _refuses(
        "free-response data",
        *("count", "task", "imputation", "by", "aggregate", "lower_for"),
        *("sites", "dataset", "shared", "bins", "along", "adjust_for", "filter"),
        *("operator", "harden", "resamples"),
        *("value", "confidence", "loss", "average", "decision", "agreement", *_INCOMPLETE_TRUTH),
        *("describe", "describe_by", "indeterminate", "risk_groups"),
    )
    NO_TRUTH = _takes_only(
        "ratings without a truth",
        *("agreement", "truth", "score", "order", "threshold", "decision", "standalone"),
        *("case", "cluster", "condition", "reader", "task", "iteration", "count", "weight"),
        *("inference", *in_panels("Reporting", "Reading the file")),
    )
    NO_ORDER = _refuses("ratings in words that have no --order", "threshold")
    SOFT_LABELS = _takes_only("soft labels", *_SOFT)

    # What was read
    VALUES = _refuses(
        "values per case",
        *("truth", "positive", "negative", "score", "lower_is_positive", "order", "threshold"),
        *("ref", "pred", "choose_on", "prevalence", "shared", "decision", *_INCOMPLETE_TRUTH),
        *("indeterminate", "risk_groups"),
    )
    FOLLOW_UP = _refuses(
        "follow-up",
        *("negative", "shared", "verification", "aggregate", "average", "confidence", "loss"),
    )
    VERIFICATION = _refuses("partial verification", "shared", "average", "confidence", "loss")
    NO_TIME = _refuses("a table without --time", "horizon", "censored", "censoring")
    DECISION = _refuses("--decision, which gives the yes or no", "threshold")
    READERS_CLASSES = _refuses(
        "measures of classes or of selective prediction", "decision", "agreement"
    )
    U_STATISTIC = _refuses("--covariance u-statistic", "fixed", "bootstrap")
    SITES = _refuses("--sites, which must be independent", "shared")
    DATASETS = _refuses(
        "several data sets (--dataset)",
        *(name for name in in_panels("Strata") if name != "dataset"),
        *("filter", "permutations", "risk_groups", "verification"),
    )
    RESULTS = _takes_only(
        "a table with one number for each model and data set",
        *("dataset", "value", "lower_for", "condition", "iteration", "case"),
        *("inference", "adjust", "reference", *_FILE),
    )
    INDIRECT = _refuses(
        "tests that fewer than 3 studies compared directly", "alternative", "margin", "co_primary"
    )
    NO_FACTOR = _refuses("a table without --by", "shared")
    LABELS = _refuses(
        "predicted classes",
        *("negative", "lower_is_positive", "threshold", "aggregate", "task", "decision"),
        "risk_groups",
    )
    NO_CURVE = _refuses(
        "measures that have no ROC curve",
        *("shared", "at_fpf", "along", "adjust_for", "filter", "permutations"),
    )
    OF_CALLS = _refuses("measures of classes or of selective prediction", "shared")
    FALSE_MARKS = _refuses(
        "FROC, which counts false marks and not negative cases", "threshold", "at_fpf", "weight"
    )
    FITTED_LESIONS = _refuses("lesions, whose curve is empirical", "model")
    SOFT_CLASSES = _refuses(
        "soft labels, where each class is positive in turn", "positive", "negative"
    )
    FRACTIONS = _refuses("a truth of fractions", "negative")
    UNCERTAINTY = _refuses("strata by --uncertainty", "reliability")
    STATED_DIRECTIONS = _refuses(
        "a file that states its directions", "lower_is_positive", "lower_for"
    )
    ALL_LOWER = _refuses("scores that all have --lower-is-positive", "lower_for")
    EMBEDDINGS = _refuses("--embeddings, which are the features", "feature", "ignore")

    # Studies and plans
    CRISP_STUDY = _refuses(
        "a study of two classes", *in_panels("Soft labels"), "resamples", "folds", "repeats"
    )
    SOFT_STUDY = _takes_only(
        "a study of soft references",
        *(name for name in _SOFT if name not in ("positive", "bins", "weight")),
        *("classifier", "feature", "ignore", "folds", "repeats", "workers"),
    )
    WIDTH_PLAN = _takes_only(
        "a plan for a width", "sensitivity", "specificity", "width", "cases", "prevalence"
    )
    VALIDATION_PLAN = _takes_only(
        "a plan for a validation",
        *("auc", "width", "oe_width", "slope_width", "linear_predictor", "cases", "prevalence"),
    )
    PROPORTIONS_PLAN = _takes_only(
        "a plan for proportions", "proportions", "discordant", "margin", *_TEST
    )
    AREA_PLAN = _takes_only(
        "a plan for one area", "auc", "null", "prevalence", "model", "method", *_TEST
    )
    AREAS_PLAN = _takes_only(
        "a plan for two assumed areas",
        *("auc", "correlation", "paired_share", "prevalence", "model", "margin", *_TEST),
    )
    PILOT = _takes_only("a pilot's plan", *_PILOT, *_TEST, *_CLAIMS, "null", "difference", "method")
    PILOT_OF_ONE = _refuses("a pilot's plan for one score", *_CLAIMS)
    ONE_SIDED_PLAN = _refuses("a plan with --margin or --co-primary", "method")
    PLAN_WITHOUT_CLAIM = _refuses("a plan without --margin or --co-primary", "reference")
    PILOT_OF_TWO = _refuses("a pilot's plan for two scores", "null")
    READER_PILOT = _takes_only(
        "a reader study's plan",
        *(*_PILOT, *_CLAIMS, "power", "cases", "difference", "readers", "covariance", "decision"),
    )
    PLAN_WITHOUT_CALLS = _refuses(
        "a plan for a measure that has no cut-off", "threshold", "decision"
    )

    # Where an option is allowed, and finds nothing to do
    ONE_CONDITION = _idles("there is one model", "pairing")
    NO_JOINT = _idles_on(
        "the main comparison; means over tasks or runs, and measures other than the binormal "
        "area, are estimated jointly only where a pair shares just some of its cases",
        "pairing",
    )
    LESIONS = _idles(
        "the marks give the truth, and every reading has every lesion", "ref", "pred", "pairing"
    )
    LESION_POINTS = _idles_on("the tests; a point on a curve of lesions has none", "at_fpf")
    ONE_ESTIMATE = _idles("nothing is compared", *_OF_PAIRS, "min_cases", "permutations")
    NO_PAIRS = _idles("nothing is compared", *_OF_PAIRS, "reference")
    NO_GROUPS = _idles("there are no groups", "min_cases")
    NO_RELIABILITY = _idles("there are no reliability strata", "reliability_from")
    NO_CUTOFF = _idles("there is no --threshold", "prevalence")
    NO_PREVALENCE = _idles("no measure is a predictive value or net benefit", "prevalence")
    NO_MODEL = _idles_on("the estimates; no measure depends on it", "model")
    NO_SELECTION = _idles("no measure is one of selective prediction", "confidence", "loss")
    NO_DECISIONS = _idles("there is no --measure net_benefit", "risk_range")
    ONE_TASK = _idles("no measure is a mean over findings", "average")
    NO_INDETERMINATE = _idles("no result is indeterminate", "indeterminate")
    NO_AREA_NEEDED = _idles("none of these widths depends on the area", "auc")
    NO_SLOPE = _idles("there is no --slope-width", "linear_predictor")
    NO_WORDS = _idles("no score holds those words", "order")
    NO_AREA = _idles("the test of equal curves goes with --measure auc", "permutations")
    NO_TPF_TEST = _idles_on(
        "the tests; those of TPF need --model binormal, or --measure sensitivity@X", "at_fpf"
    )
    TPF_TEST = _idles_on("the tests of equal TPF, which have no margin", "margin")
    NO_RESAMPLING = _idles("nothing is resampled", "seed")
    SMALL_FOLDS = _idles("a fold has too few cases of a class", "fold")
    ONE_PERIOD = _idles("the table has one period", "every")
    ANY_SIZE = _idles("these methods are published, and hold at any size", "inference")
    OWN_VARIANCE = _idles("the method obuchowski has a variance of its own", "model")
    UNPAIRED_PLAN = _idles("no case is paired", "correlation")

    def check(self, options: Options) -> None:
        """Refuse those of the given options that do not apply here."""
        if extra := [flag(name) for name in options.given if name in self.value.refused]:
            verb, them = ("do", "them") if len(extra) > 1 else ("does", "it")
            raise InputError(
                f"{', '.join(extra)} {verb} not apply to {self.value.text}. Leave {them} out."
            )

    def notes(self, options: Options) -> list[Note]:
        """A note on those of the given options that did nothing here."""
        return options.idle(self.value.idle, self.value.text, self.value.joint)


def _design(text: str, *situations: Situation, without: Names = ()) -> Scope:
    """All that these situations refuse or leave idle, and `without`."""
    names = list(without)
    for situation in situations:
        names += situation.value.refused + situation.value.idle
    return _refuses(text, *names)


_OF_LESIONS = _design(
    Situation.MARKS.value.text,
    Situation.MARKS,
    Situation.FITTED_LESIONS,
    Situation.LESIONS,
    Situation.NO_AREA,
    Situation.NO_WORDS,
    Situation.NO_RELIABILITY,
    # Marks keep no other column, and the note on the columns says so.
    without=("fold", "reliability", "uncertainty"),
)
# The columns of the manual's table. Situations overlap, but a file is of just one of these.
DESIGNS = [
    _design("one reader", Situation.ONE_READER),
    _design("one reader, several tasks or runs", Situation.ONE_READER, Situation.TASKS_OR_RUNS),
    _design("a reader study", Situation.READERS),
    _design("free-response, one reader", Situation.ONE_READER, without=_OF_LESIONS.refused),
    _design("free-response, several readers", Situation.READERS, without=_OF_LESIONS.refused),
    _design("soft labels", Situation.SOFT_LABELS),
]


def designs_without(name: str) -> list[str]:
    """The designs that refuse an option, for the help of `compare`."""
    scopes = [
        Situation.ONE_READER.value,
        Situation.TASKS_OR_RUNS.value,
        Situation.READERS.value,
        _OF_LESIONS,
        Situation.SOFT_LABELS.value,
    ]
    return [scope.text for scope in scopes if name in scope.refused]
