"""Which estimates there are: of which cases, under which conditions, and in which strata."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from rocstrata.choices import Origin, OutcomeKind, Shared
from rocstrata.inference.keys import MACRO, Key

if TYPE_CHECKING:
    from rocstrata.arrays import Ints
    from rocstrata.io.mark_counts import MarkCounts
    from rocstrata.measures.measure import Measure


@dataclass(frozen=True)
class CaseSummary:
    """What kind of cases were analyzed, and how many."""

    total: int
    positives: int | None = None  # if each case is of one class
    clusters: int = 0
    tasks: int = 0
    exclusive: bool = False  # whether the tasks are classes
    runs: int = 0
    is_imputed: bool = False  # whether the runs are imputations
    is_soft: bool = False
    is_weighted: bool = False
    marks: "MarkCounts | None" = None  # of free-response data, whose rows are not its cases
    of_folds: bool = False  # whether each case is a fold of a cross-validation
    has_blanks: bool = False
    blanks: Mapping[str, int] = field(default_factory=dict, compare=False)  # of single readings
    low_is_positive: Sequence[str] = ()  # the conditions whose score is low in positive cases
    nearly_empty: Sequence[str] = ()  # conditions with hardly any cases
    yes_no: Sequence[str] = ()  # conditions whose every result is a yes or a no
    outcome: OutcomeKind = "binary"
    classes: int = 0  # where the outcome is one of classes
    is_micro: bool = False  # whether each case has a row for each finding
    horizon: float | None = None  # of follow-up; infinite for all of it
    batches: int = 0  # that a bootstrap resampled in the place of very many cases

    @property
    def of_lesions(self) -> bool:
        return self.marks is not None

    @property
    def n_cases(self) -> int:
        return self.marks.cases if self.marks else self.total


@dataclass(frozen=True, eq=False)
class Strata:
    """One way to split the estimates: by a column, by reliability, by task or by reader."""

    names: list[str] = field(default_factory=list)
    codes: "list[Ints]" = field(default_factory=list)  # for each reading, each case's; −1 for none
    heading: str = "Group"
    factor: str | None = None  # the column of --by
    by_reliability: bool = False
    by_task: bool = False
    by_reader: bool = False
    missing: str = ""  # the name of the group of blanks, which is in no test
    # For ordered bins, from the most reliable: what is kept by a cut below each.
    cuts: list[str] = field(default_factory=list)
    asked_bins: int = 0  # which tied values may not allow
    renamed: str = ""  # a group of the file that has our name for all cases
    are_sites: bool = False
    are_datasets: bool = False
    shared: Shared | None = None  # the class that is in every group

    @cached_property
    def unused(self) -> str:
        """The stratum of cases with no reliability, if there are none. It is not printed."""
        last = len(self.names) - 1
        is_unused = self.by_reliability and not any((codes == last).any() for codes in self.codes)
        return self.names[last] if is_unused else ""

    @property
    def has_mean(self) -> bool:
        """Whether the overall estimate is the mean over these groups, and not of pooled cases."""
        return self.are_datasets or self.shared is not None

    def keys_of(self, overall: Key) -> list[Key]:
        """The key of each stratum, for the condition and measure of `overall`."""
        if self.by_task:
            return [overall.changed(task=name) for name in self.names]
        if self.by_reader:
            return [overall.changed(reader=name) for name in self.names]
        return [overall.changed(factor=self.factor, group=name) for name in self.names]


@dataclass(frozen=True, eq=False)
class Cutoff:
    label: str  # as the data tables have it
    rule: str = ""
    is_corrected: bool = False  # whether its measures allow for its choice on the same cases
    is_decision: bool = False  # whether all results are a yes or a no, so that it cuts nothing

    @property
    def by_condition(self) -> Mapping[str, float]:
        """Of those that have a score, and not just a yes or a no."""
        return {}


class LeftOutReader(NamedTuple):
    reader: str
    modality: str  # in which the reader has no value
    reason: str


class ReaderPanel(NamedTuple):
    """The readers of a study, or of one of its groups."""

    size: int  # the readers in the analysis
    left_out: Sequence[LeftOutReader]
    nested: bool  # whether each modality has readers of its own
    standalone: str | None  # the model that is set against the readers
    is_ratio_of_rates: bool  # whether a mean is the ratio of the readers' mean rates


@dataclass(frozen=True, eq=False)
class Layout:
    """One measure's estimates: for each condition, one in each stratum and one overall."""

    design: str
    cases: CaseSummary
    measure: "Measure"
    overall: Sequence[Key]  # for each condition: all its cases, or its mean over the strata
    strata: Strata = field(default_factory=Strata)
    cutoff: Cutoff | None = None
    # A measure's layouts share their overall estimates, and only the first reports them.
    reports_overall: bool = True
    is_first_measure: bool = True
    # Conditions that repeat an earlier one's scores, as the radii of a study do.
    repeated: Sequence[str] = ()
    origin: Origin | None = None  # of the reliabilities
    has_same_cases: bool = False  # whether tests between strata were also corrected for r
    panels: Mapping[str, ReaderPanel] = field(default_factory=dict)  # by group

    @property
    def compared(self) -> list[Key]:
        """The overall estimates that differ in their scores, and so are compared."""
        return [key for key in self.overall if key.condition not in self.repeated]

    def line_of(self, overall: Key) -> list[Key]:
        """One condition's keys: its strata, and then its overall estimate."""
        return [*self.strata.keys_of(overall), overall]

    @property
    def by_stratum(self) -> list[tuple[Key, ...]]:
        """For each stratum, its key under each condition."""
        return list(zip(*map(self.strata.keys_of, self.overall), strict=True))

    @property
    def keys(self) -> list[Key]:
        return [key for overall in self.overall for key in self.line_of(overall)]

    @property
    def reported_keys(self) -> list[Key]:
        if self.reports_overall:
            return self.keys
        return [key for overall in self.overall for key in self.strata.keys_of(overall)]

    @property
    def has_conditions(self) -> bool:
        return len(self.overall) > 1

    @property
    def is_headline(self) -> bool:
        """Whether it is about the only task, or about the mean over the tasks."""
        is_whole = self.cases.tasks < 2 or self.overall[0].task == MACRO
        return is_whole and not self.strata.by_task

    @property
    def are_yes_no(self) -> bool:
        return all(key.condition in self.cases.yes_no for key in self.overall)

    @property
    def has_groups(self) -> bool:
        """Whether it is the main one of a column's groups."""
        return self.is_headline and self.strata.factor is not None

    @property
    def is_printed(self) -> bool:
        """Each single task's strata are in the data tables alone."""
        return self.is_headline or self.strata.by_task
