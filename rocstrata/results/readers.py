"""A reader study: its design, its panels of estimates, and their contrasts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rocstrata.inference.keys import ALL, Key
from rocstrata.results import Part, Row, Tables
from rocstrata.results.comparisons import Pairs
from rocstrata.results.estimates import Value, Variance
from rocstrata.results.layout import Cutoff, Strata, quantity_of

if TYPE_CHECKING:
    from rocstrata.arrays import Bools, Floats
    from rocstrata.measures.measure import Measure


@dataclass(frozen=True, eq=False)
class WhoRead(Part):
    row: Row  # the design's name and sizes
    read: "Mapping[Key, Bools]"  # each reading's cases
    scores_are_readers: bool = False

    def tables(self) -> Tables:
        return {"design": [self.row]}


@dataclass(frozen=True, eq=False)
class Readings:
    """One measure's value for each reader, with all cases or in one group, and their means."""

    measure: "Measure"
    cutoff: Cutoff | None
    place: Key  # the factor and the group
    values: Mapping[Key, Value]
    means: Mapping[str, Value]  # by modality
    readers: int  # in the analysis
    left_out: Sequence[str] = ()  # readers, each with the reason
    nested: bool = False  # whether each modality has readers of its own
    model: str | None = None  # the standalone reader
    has_runs: bool = False
    is_of_rates: bool = False  # whether a mean is the ratio of the readers' mean rates

    @property
    def quantity(self) -> str:
        return quantity_of(self.measure, self.cutoff)

    @property
    def is_whole(self) -> bool:
        return self.place.group == ALL


@dataclass(frozen=True, eq=False)
class ReaderEstimates(Part):
    panel: Readings
    variance: Variance
    readers: Sequence[str]  # all that the file has
    pair: Pairs | None  # the one comparison, where there are just two modalities
    effects: Mapping[str, float]  # each reader's own difference, or ratio, in that pair

    def tables(self) -> Tables:
        return _tables_of([self.panel])

    @property
    def about(self) -> "Measure":
        return self.panel.measure


@dataclass(frozen=True, eq=False)
class MeanCurves(Part):
    """Under the key of a modality, or of the standalone model."""

    fpf: "Floats"
    tpf: "Mapping[Key, Floats]"  # a row per reader
    mean_tpf: "Mapping[Key, Floats]"
    areas: Mapping[Key, float]
    tested: Mapping[str, Value]  # by modality, if the study's measure is that area
    of_lesions: bool

    def tables(self) -> Tables:
        rows = [
            Row({"condition": key.condition, "fpf": x, "tpf": y})
            for key, mean in self.mean_tpf.items()
            if key.reader is None
            for x, y in zip(self.fpf.tolist(), mean.tolist(), strict=True)
        ]
        return {"mean_curve": rows} if rows else {}


@dataclass(frozen=True, eq=False)
class ReaderContrasts(Part):
    """Of all cases, or as one family over the groups of a factor. Empty with one modality."""

    panel: Readings  # the first
    pairs: Pairs
    tests: Sequence[Row]
    components: Sequence[Row]

    def tables(self) -> Tables:
        found = {"comparisons": self.pairs.rows, "tests": self.tests}
        return found | {"variance_components": self.components} if self.components else found

    @property
    def about(self) -> "Measure":
        return self.panel.measure


@dataclass(frozen=True, eq=False)
class ReaderGroups(Part):
    strata: Strata
    panels: Sequence[Readings]  # of the groups that have two readers, which may be none

    def tables(self) -> Tables:
        return _tables_of(self.panels)

    @property
    def about(self) -> "Measure | None":
        return self.panels[0].measure if self.panels else None


@dataclass(frozen=True, eq=False)
class ReaderInteractions(Part):
    strata: Strata
    contrasts: ReaderContrasts
    rows: Sequence[Row]

    def tables(self) -> Tables:
        return {"tests": self.rows}


@dataclass(frozen=True, eq=False)
class ReaderAgreement(Part):
    rows: Sequence[Row]

    def tables(self) -> Tables:
        return {"agreement": self.rows}


def _tables_of(panels: Sequence[Readings]) -> Tables:
    return {
        "estimates": [row for panel in panels for row in panel.values.values()],
        "modalities": [row for panel in panels for row in panel.means.values()],
    }
