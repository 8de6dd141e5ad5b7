"""Every option, once: the commands' flags and the functions' keywords are both made from these."""

import numbers
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from os import PathLike
from typing import Any, Literal, Self, TypeVar, get_args, get_origin

from rocstrata import choices
from rocstrata.errors import InputError, check_choice, check_fraction, suggestion
from rocstrata.limits import check_limit

Names = tuple[str, ...]
Numbers = tuple[float, ...]
Classifiers = tuple[Any, ...]  # names, estimators, or pairs of both
_Kind = TypeVar("_Kind", bound="Options")


def option(default: Any, text: str, metavar: str | None = None) -> Any:
    return field(default=default, metadata={"help": text, "metavar": metavar})


def column(text: str) -> Any:
    return option(None, text, "COLUMN")


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


@dataclass(frozen=True, kw_only=True)
class Options:
    """Reporting"""

    confidence_level: float = option(
        0.95, "Level of every interval; p-values are significant below 1 minus this."
    )
    style: choices.Style = option("plain", "How p-values are printed.")
    digits: int | None = option(None, "Decimals of estimates (by default 3; 2 with --style ama).")

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        """Check keywords, and bring each value to its field's type."""
        types = {item.name: item.type for item in fields(cls)}
        for name in given:
            if name not in types:
                raise InputError(f"There is no option '{name}'. {suggestion(name, types)}")
        return cls(**{k: _convert(k, v, types[k]) for k, v in given.items() if v is not None})

    def __post_init__(self) -> None:
        check_fraction("--confidence-level", self.confidence_level)
        for name, (low, high) in _RANGES.items():
            value = getattr(self, name, None)
            if value is not None and not low <= value <= high:
                bounds = f"at least {low}" if high == _ANY else f"from {low} to {high}"
                raise InputError(f"{flag(name)} must be {bounds}, not {value}.")
        for name in ("bootstrap", "resamples"):
            check_limit("resamples", getattr(self, name, 0), f"Pass a smaller {flag(name)}.")
        for name in ("at_fpf", "at_tpf"):
            for value in getattr(self, name, ()):
                check_fraction(flag(name), value)

    def changed(self) -> list[str]:
        """The options that differ from their defaults."""
        return [item.name for item in fields(self) if getattr(self, item.name) != item.default]

    def check_only(self, accepted: Collection[str], job: str) -> None:
        """Refuse an option that this job would ignore."""
        always = ["progress", "seed", *(item.name for item in fields(Options))]
        self.refuse(set(self.changed()) - {*accepted, *always}, job)

    def refuse(self, names: Collection[str], job: str) -> None:
        """Refuse those of these options that were given."""
        if extra := [flag(name) for name in self.changed() if name in names]:
            raise InputError(f"{', '.join(extra)} does not apply to {job}. Leave it out.")

    def idle(self, names: Iterable[str], why: str) -> list[str]:
        """A note on those of these options that were given, and did nothing."""
        given = [flag(name) for name in names if name in self.changed()]
        return [f"{', '.join(given)} had no effect: {why}."] if given else []

    def narrowed(self, kind: type[_Kind], job: str) -> _Kind:
        """The same options for another analysis."""
        accepted = [item.name for item in fields(kind)]
        self.check_only(accepted, job)
        return kind(**{name: getattr(self, name) for name in accepted})


_ANY = float("inf")
_RANGES = {
    "digits": (0, 10),
    "seed": (0, _ANY),
    "bootstrap": (0, _ANY),
    "resamples": (0, _ANY),
    "min_cases": (2, _ANY),
    "threshold": (-_ANY, _ANY),
    "margin": (0, 0.999),
    "partial_fpf": (0.001, 1),
    "neighbors": (1, _ANY),
    "folds": (2, _ANY),
    "repeats": (1, _ANY),
    "sigma": (1e-6, _ANY),
    "correlation": (-0.999, 0.999),
    "paired_share": (0, 1),
    "cases": (2, 10**9),
    "readers": (2, 10_000),
}


def _convert(name: str, value: Any, kind: Any) -> Any:
    if get_origin(kind) is not tuple and type(None) in get_args(kind):
        kind = get_args(kind)[0]
    if get_origin(kind) is Literal:
        check_choice(flag(name), value, get_args(kind))
        return value
    if kind == Classifiers:
        listed = value.items() if isinstance(value, Mapping) else value
        return tuple(listed) if isinstance(value, Mapping | list | tuple) else (value,)
    if isinstance(value, Mapping):
        value = [f"{key}={item}" for key, item in value.items()]
    many = hasattr(value, "__iter__") and not isinstance(value, str)
    items: Sequence[Any] = list(value) if many else [value]
    try:
        if kind == Names:
            return tuple(str(item) for item in items)
        if kind == Numbers:
            return tuple(_number(part) for item in items for part in str(item).split(","))
        if kind is str:
            return value.__fspath__() if isinstance(value, PathLike) else ",".join(map(str, items))
        if kind is float:
            return _number(str(value))
        if not (value in (False, True) if kind is bool else isinstance(value, numbers.Integral)):
            raise ValueError
        return kind(value)
    except (TypeError, ValueError):
        kinds = {int: "a whole number", float: "a number", bool: "True or False"}
        wanted = kinds.get(kind, "numbers like 0.1,0.2")
        raise InputError(f"{flag(name)} takes {wanted}, not {value!r}.") from None


def _number(text: str) -> float:
    """Reports print a true minus sign, and what they print can be typed back."""
    return float(text.replace("−", "-"))


@dataclass(frozen=True, kw_only=True)
class FileOptions(Options):
    """Reading the file"""

    sheet: str | None = option(None, "The Excel sheet, by name.", "NAME")
    separator: str | None = option(None, "The field separator: a character, tab or space.", "CHAR")
    decimal: str | None = option(None, "The decimal mark: . or ,", "CHAR")
    encoding: str | None = option(None, "The text encoding, such as shift_jis.", "NAME")
    where: Names = option((), "Keep only these rows. Repeatable.", "COLUMN=VALUE")


@dataclass(frozen=True, kw_only=True)
class ColumnOptions(FileOptions):
    """Columns"""

    truth: str | None = column("The true class.")
    positive: str | None = option(None, "The truth's label for a positive case.", "LABEL")
    case: str | None = column("The case id, which pairs rows and joins files.")
    cluster: str | None = column("The patient, where cases are not independent; or 'none'.")
    score: Names = option((), "A score. Repeatable, for several conditions.", "COLUMN")


@dataclass(frozen=True, kw_only=True)
class ConditionOptions(ColumnOptions):
    """Columns"""

    condition: str | None = column("The model or modality of each row, in a long table.")


@dataclass(frozen=True, kw_only=True)
class StrataOptions(ConditionOptions):
    """Strata"""

    reliability: Names = option((), "The reliability r; one for all scores, or one each.", "COLUMN")
    bins: str | None = option(
        None,
        "Edges of the reliability bins, such as 0.8,0.9, or a number of quantile bins.",
        "EDGES|N",
    )
    by: str | None = column("Use this column's groups as strata.")


@dataclass(frozen=True, kw_only=True)
class ModelOptions(ConditionOptions):
    """ROC model"""

    reader: str | None = column("The reader of each row.")
    lower_is_positive: bool = option(False, "Low scores mean positive.")
    model: choices.Model = option("binormal", "The ROC model.")
    scale: choices.Scale = option(
        "probit", "With 'auc', the classical statistics of ROCKIT, DeLong and Hillis."
    )


@dataclass(frozen=True, kw_only=True)
class FamilyOptions(Options):
    """Tests"""

    adjust: choices.Adjustment = option("holm", "The adjustment for multiple comparisons.")
    reference: str | None = option(None, "Compare each condition or group with this one.", "NAME")


@dataclass(frozen=True, kw_only=True)
class SidedOptions(FamilyOptions):
    """Tests"""

    alternative: choices.Alternative = option(
        "two-sided", "With 'greater', test whether the first of each pair is better."
    )
    margin: float = option(0.0, "Test non-inferiority, with this margin on each difference.")


@dataclass(frozen=True, kw_only=True)
class RandomOptions(Options):
    """Resampling"""

    seed: int = option(0, "Seeds everything that is random.")
    progress: bool = field(default=False, metadata={"internal": True})


@dataclass(frozen=True, kw_only=True)
class AreaOptions(StrataOptions, ModelOptions):
    """ROC model"""

    threshold: float | None = option(None, "Add sensitivity and its kin, at this score.")
    at_fpf: Numbers = option((), "Report and compare TPF at these false-positive fractions.", "FPF")


@dataclass(frozen=True, kw_only=True)
class FitOptions(AreaOptions):
    """Curve"""

    at_tpf: Numbers = option((), "Report FPF at these true-positive fractions.", "TPF")
    partial_fpf: float = option(0.2, "The partial area runs from FPF 0 to here.")


@dataclass(frozen=True, kw_only=True)
class RocOptions(AreaOptions, SidedOptions, RandomOptions):
    """Tests"""

    reliability_from: choices.Origin | None = option(
        None, "Where the neighbors behind r came from; by default, as the column r_from says."
    )
    min_cases: int = option(5, "A group with fewer cases of either class is not tested.")
    filter: bool = option(False, "Add accuracy among the cases kept at each cut on reliability.")
    bootstrap: int = option(0, "Cross-check the intervals with this many resamples.")
    workers: int = option(1, "Processes for the bootstrap; -1 for all processors.")


@dataclass(frozen=True, kw_only=True)
class SoftOptions(StrataOptions, FamilyOptions, RandomOptions):
    """Soft labels"""

    ref: Names = option((), "A class's reference memberships. Repeatable.", "CLASS=COLUMN")
    pred: Names = option((), "A class's predicted memberships. Repeatable.", "CLASS=COLUMN")
    iteration: str | None = column("The repetition of a cross-validation.")
    operator: choices.Operator = option("product", "The measure whose differences are printed.")
    harden: str | None = option(None, "Add the classical, crisp view.", "max|THRESHOLD")
    resamples: int = option(2000, "Bootstrap resamples for the intervals; 0 for none.")


@dataclass(frozen=True, kw_only=True)
class ReaderOptions(ModelOptions, SidedOptions):
    """Reader studies"""

    fixed: choices.Fixed | None = option(None, "Treat the readers, or the cases, as fixed.")
    covariance: choices.Covariance = option("influence", "How the areas' covariances are found.")
    standalone: str | None = option(None, "Compare this reader, a model, with the rest.", "NAME")


@dataclass(frozen=True, kw_only=True)
class CompareOptions(RocOptions, SoftOptions, ReaderOptions):
    """Every analysis that `compare` can choose."""


@dataclass(frozen=True, kw_only=True)
class NeighborOptions(ColumnOptions):
    """Neighbors"""

    feature: Names = option((), "A feature. Repeatable; by default, all other columns.", "COLUMN")
    ignore: Names = option((), "A column that is no feature. Repeatable.", "COLUMN")
    radius: Numbers = option((), "The neighborhood's radius, on features scaled to [-1, 1].", "R")
    neighbors: int | None = option(None, "Give each case the radius that holds this many.", "K")
    metric: choices.Metric = option("euclidean", "The distance between cases.")
    criterion: choices.Criterion = option("mse", "The error that is averaged over neighbors.")


@dataclass(frozen=True, kw_only=True)
class ReliabilityOptions(NeighborOptions):
    """Neighbors"""

    fold: str | None = column("Neighbors come from the case's own fold; or 'none'.")


@dataclass(frozen=True, kw_only=True)
class StudyOptions(NeighborOptions, RocOptions, SoftOptions):
    """Study"""

    classifier: Classifiers = option(
        (), "bpnn, grnn or svm. Repeatable; by default all three.", "NAME"
    )
    sigma: float | None = option(None, "The GRNN's spread; by default, chosen by leave-one-out.")
    training_dependent: bool = option(False, "Draw neighbors from the training fold.")
    folds: int = option(8, "Folds of the cross-validation, for soft references.")
    repeats: int = option(25, "Repetitions of the cross-validation, for soft references.")


@dataclass(frozen=True, kw_only=True)
class MonitorOptions(FileOptions):
    """Monitoring"""

    reliability: Names = option((), "The reliability r.", "COLUMN")
    period: str | None = column("The period, batch or date of each case.")
    every: Literal["day", "week", "month", "quarter", "year"] | None = option(
        None, "Group dates, written as 2026-12-31, into these periods."
    )
    baseline: str | None = option(
        None, "The baseline: a period (by default the first) or a file.", "NAME|FILE"
    )
    cluster: str | None = column("The patient, where cases are not independent; or 'none'.")


@dataclass(frozen=True, kw_only=True)
class ProportionOptions(Options):
    """Proportions"""

    method: choices.IntervalMethod = option("wilson", "The interval for one proportion.")
    both: int | None = option(None, "For the same cases: how many are a success in both.")


@dataclass(frozen=True, kw_only=True)
class SizeOptions(ReaderOptions):
    """Planning"""

    sensitivity: float | None = option(None, "The expected sensitivity, to estimate to --width.")
    specificity: float | None = option(None, "The expected specificity, to estimate to --width.")
    width: float | None = option(None, "The whole width of the wanted interval.")
    prevalence: float | None = option(None, "The share of positive cases.")
    proportions: Numbers = option((), "Two expected proportions, to compare.", "P,Q")
    discordant: float | None = option(None, "For paired proportions: the share that disagree.")
    auc: Numbers = option((), "One expected area, or two to compare.", "A[,B]")
    null: float = option(0.5, "The value that one area is tested against.")
    correlation: float | None = option(
        None, "The two scores' correlation within a class, if paired."
    )
    paired_share: float | None = option(None, "The share of cases that have both scores.")
    difference: float | None = option(None, "The difference to detect; by default the pilot's.")
    readers: int | None = option(None, "The number of readers; by default, a range.")
    power: float = option(0.8, "The wanted power.")
    cases: int | None = option(None, "Find the power or the width for this many cases.")
    method: choices.Planning = option("probit", "With 'obuchowski', pROC's formulas.")


# Inherited options that make no sense for these commands.
NOT_IN_A_STUDY = (
    "score",
    "condition",
    "reader",
    "reliability",
    "reliability_from",
    "by",
    "lower_is_positive",
    "pred",
    "iteration",
)
NOT_IN_A_PLAN = ("adjust", "reference", "margin", "fixed", "standalone", "scale")
