"""The results for soft labels. In a row's key, the task is the class."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rocstrata.inference.keys import Key
from rocstrata.results import Part, Row, Tables
from rocstrata.results.comparisons import Pairs
from rocstrata.results.layout import Census, Strata

if TYPE_CHECKING:
    from rocstrata.arrays import Floats
    from rocstrata.measures.measure import Measure

# The table of comparisons was released with these columns after the class and the operator.
_LAST = ("family", "pvalue_classical_adjusted", "noninferior")


@dataclass(frozen=True, eq=False)
class SoftLayout:
    census: Census
    classes: Sequence[str]
    conditions: Sequence[str]
    factors: Sequence[Strata]
    measures: "Sequence[Measure]"

    @property
    def main_measures(self) -> "Sequence[Measure]":
        """Those that the share of each class leaves alone, so that groups can be compared."""
        return [measure for measure in self.measures if measure.prevalence_is == "ignored"]

    def suffix(self, condition: str) -> str:
        """For the title of a table about one condition."""
        return f" ({condition})" if len(self.conditions) > 1 else ""


@dataclass(frozen=True, eq=False)
class CrossValidation(Part):
    n_features: int
    models: Mapping[str, bool]  # by name, whether it is the one that is built in
    is_clustered: bool


@dataclass(frozen=True, eq=False)
class SoftIncluded(Part):
    layout: SoftLayout
    batches: int  # that were resampled in the place of very many units; or 0


@dataclass(frozen=True, eq=False)
class SoftEstimates(Part):
    layout: SoftLayout
    values: Mapping[Key, Mapping[str, Row]]  # by operator
    by_reference: Sequence[Key]  # the groups of crisp and of borderline samples, with --harden
    by_iteration: "Mapping[Key, Mapping[str, Floats]]"  # likewise
    fewest_units: int  # that the resamples need

    def tables(self) -> Tables:
        found: dict[str, list[Row]] = {}
        for key, rows in self.values.items():
            is_extra = key.changed(measure="", task=None) in self.by_reference
            found.setdefault("soft_by_reference" if is_extra else "soft", []).extend(rows.values())
        return found


@dataclass(frozen=True, eq=False)
class SoftConfusion(Part):
    layout: SoftLayout
    operator: str
    rows: Sequence[Row]

    def tables(self) -> Tables:
        return {"confusion": self.rows}


@dataclass(frozen=True, eq=False)
class SoftComparisons(Part):
    """For each set of pairs, a family by class, measure and operator."""

    layout: SoftLayout
    blocks: Sequence[Mapping[tuple[str, str, str], Pairs]]
    were_skipped: bool  # for want of resamples

    def tables(self) -> Tables:
        rows = [
            Row({name: row[name] for name in sorted(row.cells, key=_LAST.__contains__)})
            for block in self.blocks
            for pairs in block.values()
            for row in pairs.rows
        ]
        return {"comparisons": rows} if rows else {}


@dataclass(frozen=True, eq=False)
class Hardened(Part):
    """One condition's classical measures. Counts are means over the iterations."""

    layout: SoftLayout
    threshold: float | None  # None for the largest membership
    loss: Row
    iterations: int
    classes: Sequence[str]
    confusion: Mapping[tuple[str, str], Row]  # by reference and prediction
    rows: Sequence[Row]
    main: Sequence[Row]  # those of all samples, and of crisp and borderline ones if there are both

    def tables(self) -> Tables:
        confusion = self.confusion.values()
        return {"hardening": [self.loss], "hardened_confusion": confusion, "hardened": self.rows}
