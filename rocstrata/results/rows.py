"""The rows of the data tables. Every design gives the same three: estimate, comparison and test."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from enum import Enum, auto
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from rocstrata.choices import Shared
from rocstrata.inference.keys import Key
from rocstrata.inference.method import Method
from rocstrata.inference.records import changed

if TYPE_CHECKING:
    from rocstrata.arrays import Floats

NOT_A_COLUMN = {"is_column": False}
PLACE = ("condition", "group", "task", "factor", "measure")
# With fewer cases of a class, or clusters, results are rough.
FEWEST_CASES = 20


@dataclass(frozen=True, eq=False, kw_only=True)
class Row:
    """A row of a data table. Its fields are the columns, and its key says what it is about.

    A field whose default is None is a column only in the rows that set it.
    """

    KEY_COLUMNS: ClassVar[tuple[str, ...]] = ()

    key: Key = field(default=Key(""), metadata=NOT_A_COLUMN)
    cutoff: str | None = None
    threshold: float | None = None  # NaN where the row spans several
    horizon: float | None = None  # NaN for all of the follow-up

    def columns(self) -> dict[str, object]:
        cells = self._key_columns()
        for name, is_optional in self._column_fields():
            value = getattr(self, name)
            if value is not None or not is_optional:
                cells[name] = value
        return cells

    def _key_columns(self) -> dict[str, object]:
        key = self.key
        cells: dict[str, object] = {name: getattr(key, name) or None for name in self.KEY_COLUMNS}
        details = {"reader": key.reader, "class": key.soft_class, "operator": key.operator}
        for name, value in details.items():
            if value is not None:
                cells[name] = value
        return cells

    @classmethod
    @cache
    def _column_fields(cls) -> list[tuple[str, bool]]:
        """The name of each field that is a column, and whether it is an optional one."""
        columns = [item for item in fields(cls) if item.metadata.get("is_column", True)]
        return [(item.name, item.default is None) for item in columns]


@dataclass(frozen=True, eq=False, kw_only=True)
class InferenceRow(Row):
    """A row with an interval or a test, and the record of how it was obtained."""

    KEY_COLUMNS = PLACE

    reason: str = ""  # why a number is missing, or is not the usual one
    record: Method | None = field(default=None, metadata=NOT_A_COLUMN)
    # The second of a pair. The row then names both, and `key` is the first.
    versus: Key | None = field(default=None, metadata=NOT_A_COLUMN)

    @property
    def is_small_sample(self) -> bool:
        return self.record is not None and self.record.basis == "small-sample"

    def columns(self) -> dict[str, object]:
        cells = super().columns()
        cells["inference"] = self.record.basis if self.record else None
        cells["reason"] = cells.pop("reason")  # the longest column comes last
        return cells

    def _key_columns(self) -> dict[str, object]:
        cells = super()._key_columns()
        if self.versus is None:
            return cells
        pair = {
            "condition_x": cells.pop("condition"),
            "group_x": cells.pop("group"),
            "condition_y": self.versus.condition or None,
            "group_y": self.versus.group or None,
        }
        return pair | cells


class Effect(NamedTuple):
    """An estimate, a difference or a ratio, with its confidence limits."""

    value: float
    low: float
    high: float

    def reversed(self, *, is_ratio: bool) -> "Effect":
        """That of y against x, from that of x against y."""
        if not is_ratio:
            return Effect(-self.value, -self.high, -self.low)
        return Effect(*(1 / end if end else math.inf for end in (self.value, self.high, self.low)))


class Concern(Enum):
    """Something about an estimate that its reader should be told."""

    NO_FIT = auto()
    STRAYS = auto()  # the fitted area is far from the empirical one
    TIES = auto()  # ties leave the empirical area well below the fitted one
    BELOW_CHANCE = auto()
    REVERSED_CONFIDENCE = auto()
    HOOK = auto()
    POOR_FIT = auto()
    FEW_CASES = auto()


class Untested(NamedTuple):
    """An estimate that is in no test."""

    key: Key
    why: str


class OverSites(NamedTuple):
    """What a random-effects summary adds to its estimate or comparison."""

    scale: str  # on which the sites were pooled
    by_site: Mapping[str, Effect]
    left_out: Mapping[str, str]  # each site's reason
    perfect: Sequence[str]  # the sites at 0 or 1
    by_counts: bool = False  # whether their counts were pooled, and not their logits
    is_bivariate: bool = False  # whether sensitivity and specificity were pooled together
    tau2: float = math.nan
    i2: float = math.nan
    prediction_low: float = math.nan
    prediction_high: float = math.nan
    pvalue: float = math.nan  # of an area, against chance

    @property
    def n_sites(self) -> int:
        return len(self.by_site) - len(self.left_out)

    def reversed(self, *, is_ratio: bool) -> "OverSites":
        by_site = {site: item.reversed(is_ratio=is_ratio) for site, item in self.by_site.items()}
        new_site = Effect(math.nan, self.prediction_low, self.prediction_high)
        _, low, high = new_site.reversed(is_ratio=is_ratio)
        return self._replace(by_site=by_site, prediction_low=low, prediction_high=high)


@dataclass(frozen=True, eq=False, kw_only=True)
class EstimateRow(InferenceRow):
    n: int | None = None  # the cases; for a proportion at a cut-off, its denominator
    k: int | None = None  # its numerator
    n_negative: int | None = None
    n_positive: int | None = None
    n_readers: int | None = None
    share: float | None = None  # of the condition's cases
    at: float | None = None  # where on a curve it is
    estimate: float
    se: float = math.nan
    df: float | None = None
    ci_low: float
    ci_high: float
    auc: float | None = None  # the estimate if it is an area, and else NaN
    status: str | None = None
    tested: bool | None = None
    estimate_corrected: float | None = None  # for its bias
    attainable: float | None = None  # by a score that equals a soft truth
    pooled: float | None = None  # beside a mean over folds
    variance_unbiased: float | None = None
    weight: float | None = None  # the summed memberships in the denominator
    p16: float | None = None  # percentiles over the iterations
    p84: float | None = None
    # The columns that the measure, its ROC model or the outcome declares, such as a and b.
    declared: Mapping[str, float] = field(default_factory=dict, metadata=NOT_A_COLUMN)

    table: str = field(default="estimates", metadata=NOT_A_COLUMN)
    # For a proportion of whole cases, as it was observed: the numerator and the denominator.
    fraction: tuple[int, int] | None = field(default=None, metadata=NOT_A_COLUMN)
    untested: str = field(default="", metadata=NOT_A_COLUMN)  # why it is in no test
    is_below_min_cases: bool = field(default=False, metadata=NOT_A_COLUMN)
    lacks: Shared | None = field(default=None, metadata=NOT_A_COLUMN)  # a class, in a group
    concerns: frozenset[Concern] = field(default=frozenset(), metadata=NOT_A_COLUMN)
    few_clusters: int = field(default=0, metadata=NOT_A_COLUMN)  # that hold its rarer class
    by_iteration: "Floats | None" = field(default=None, metadata=NOT_A_COLUMN)
    over_sites: OverSites | None = field(default=None, metadata=NOT_A_COLUMN)

    @property
    def interval(self) -> Effect:
        return Effect(self.estimate, self.ci_low, self.ci_high)

    def columns(self) -> dict[str, object]:
        return {**super().columns(), **self.declared}


@dataclass(frozen=True, eq=False, kw_only=True)
class ComparisonRow(InferenceRow):
    """The difference is x − y, and the ratio x / y. A measure has a ratio if it is tested so."""

    versus: Key = field(metadata=NOT_A_COLUMN)
    family: str = ""
    n_shared: int = 0
    n_x_only: int = 0
    n_y_only: int = 0
    design: str = ""
    method: str = "none"
    status: str = "ok"
    estimate_x: float = math.nan
    estimate_y: float = math.nan
    auc_x: float = math.nan
    auc_y: float = math.nan
    difference: float = math.nan
    se: float = math.nan
    ci_low: float = math.nan
    ci_high: float = math.nan
    ratio: float | None = None
    se_log: float | None = None
    ratio_low: float | None = None
    ratio_high: float | None = None
    statistic: float = math.nan
    df: float = math.nan
    pvalue: float = math.nan
    pvalue_adjusted: float = math.nan
    pvalue_classical: float = math.nan
    pvalue_classical_adjusted: float = math.nan
    # Simultaneous limits, with max-t.
    ci_low_adjusted: float | None = None
    ci_high_adjusted: float | None = None
    ratio_low_adjusted: float | None = None
    ratio_high_adjusted: float | None = None
    noninferior: bool | None = None  # None too where a margin could not be tested
    pvalue_same_cases: float | None = None
    pvalue_exact: float | None = None
    pvalue_blanks_x: float | None = None
    pvalue_blanks_y: float | None = None
    pvalue_blanks_x_adjusted: float | None = None
    pvalue_blanks_y_adjusted: float | None = None
    variance_unbiased: float | None = None

    has_margin: bool = field(default=False, metadata=NOT_A_COLUMN)
    is_joint: bool = field(default=False, metadata=NOT_A_COLUMN)  # both from one fit
    fell_back: bool = field(default=False, metadata=NOT_A_COLUMN)  # from a joint fit
    on_shared_cases: bool = field(default=False, metadata=NOT_A_COLUMN)
    untested_sides: Sequence[Untested] = field(default=(), metadata=NOT_A_COLUMN)
    over_sites: OverSites | None = field(default=None, metadata=NOT_A_COLUMN)

    def columns(self) -> dict[str, object]:
        cells = super().columns()
        if self.has_margin:
            cells["noninferior"] = self.noninferior
        return cells

    @property
    def is_tested(self) -> bool:
        return not math.isnan(self.pvalue)

    @property
    def is_ratio(self) -> bool:
        return self.ratio is not None

    @property
    def has_own_estimates(self) -> bool:
        """Whether its two estimates can differ from those in the table of estimates."""
        return self.is_joint or self.on_shared_cases

    @property
    def effect(self) -> Effect:
        """The difference, or the ratio where that is what is tested."""
        if self.ratio is None or self.ratio_low is None or self.ratio_high is None:
            return Effect(self.difference, self.ci_low, self.ci_high)
        return Effect(self.ratio, self.ratio_low, self.ratio_high)

    @property
    def reported_effect(self) -> Effect:
        """The effect, with its simultaneous limits if it has any."""
        low, high = self.ci_low_adjusted, self.ci_high_adjusted
        if self.is_ratio:
            low, high = self.ratio_low_adjusted, self.ratio_high_adjusted
        if low is None or high is None:
            return self.effect
        return Effect(self.effect.value, low, high)

    def reversed(self) -> Self:
        """The same comparison, of y with x."""
        changes: dict[str, Any] = {"statistic": -self.statistic}
        for x, y in _SIDES:
            changes |= {x: getattr(self, y), y: getattr(self, x)}
        for names in _EFFECTS:
            numbers = [getattr(self, name) for name in names]
            if None not in numbers:
                effect = Effect(*numbers).reversed(is_ratio=names[0] == "ratio")
                changes |= zip(names, effect, strict=True)
        if self.over_sites:
            changes["over_sites"] = self.over_sites.reversed(is_ratio=self.is_ratio)
        return changed(self, **changes)


_SIDES = (
    ("key", "versus"),
    ("estimate_x", "estimate_y"),
    ("auc_x", "auc_y"),
    ("n_x_only", "n_y_only"),
    ("pvalue_blanks_x", "pvalue_blanks_y"),
    ("pvalue_blanks_x_adjusted", "pvalue_blanks_y_adjusted"),
)
_EFFECTS = (
    ("difference", "ci_low", "ci_high"),
    ("difference", "ci_low_adjusted", "ci_high_adjusted"),
    ("ratio", "ratio_low", "ratio_high"),
    ("ratio", "ratio_low_adjusted", "ratio_high_adjusted"),
)


@dataclass(frozen=True, eq=False, kw_only=True)
class TestRow(InferenceRow):
    """A test of several estimates at once, of a trend, or of whole curves.

    Where it spans all conditions or all groups, that part of its key is blank.
    """

    __test__ = False  # pytest collects classes by this name

    test: str
    method: str | None = None
    fpf: float | None = None
    slope: float | None = None
    se: float | None = None
    auc_a: float | None = None  # in the two folds of a study
    auc_b: float | None = None
    statistic: float = math.nan
    df: float = math.nan
    df2: float | None = None  # the denominator's, where the statistic is F
    pvalue: float = math.nan
    pvalue_adjusted: float | None = None
    pvalue_same_cases: float | None = None

    def columns(self) -> dict[str, object]:
        return {"test": self.test} | super().columns()
