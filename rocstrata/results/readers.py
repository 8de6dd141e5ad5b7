"""What only a reader study has: who read what, mean curves, variance components and agreement."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rocstrata.inference.keys import Key
from rocstrata.results import Part, Tables
from rocstrata.results.curves import CurveRow
from rocstrata.results.layout import Layout
from rocstrata.results.rows import PLACE, Effect, Row

if TYPE_CHECKING:
    from rocstrata.arrays import Bools, Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class StudyDesignRow(Row):
    design: str
    n_readers: int
    n_modalities: int
    n_cases: int


@dataclass(frozen=True, eq=False)
class WhoRead(Part):
    row: StudyDesignRow
    read: "Mapping[Key, Bools]"  # each reading's cases
    scores_are_readers: bool = False

    def tables(self) -> Tables:
        return {"design": [self.row]}


@dataclass(frozen=True, eq=False)
class MeanCurves(Part):
    """Under the key of a modality, or of the standalone model."""

    fpf: "Floats"
    tpf: "Mapping[Key, Floats]"  # a row per reader
    mean_tpf: "Mapping[Key, Floats]"
    areas: Mapping[Key, Effect]  # with limits, if the study's measure is that area
    of_lesions: bool

    def tables(self) -> Tables:
        rows = []
        for key, mean in self.mean_tpf.items():
            if key.reader is None:
                points = zip(self.fpf.tolist(), mean.tolist(), strict=True)
                rows += [CurveRow(key=key, fpf=fpf, tpf=tpf) for fpf, tpf in points]
        return {"mean_curve": rows}


@dataclass(frozen=True, eq=False, kw_only=True)
class ComponentRow(Row):
    KEY_COLUMNS = PLACE

    component: str
    value: float


@dataclass(frozen=True, eq=False)
class VarianceComponents(Part):
    layout: Layout
    rows: Sequence[ComponentRow]
    on_log_scale: bool

    def tables(self) -> Tables:
        return {"variance_components": self.rows}


@dataclass(frozen=True, eq=False, kw_only=True)
class AgreementRow(Row):
    """Of the ratings, or of the decisions at a cut-off."""

    modality: str
    statistic: str
    estimate: float
    se: float
    ci_low: float
    ci_high: float
    reason: str
    n_cases: int
    n_readers: int


@dataclass(frozen=True, eq=False)
class ReaderAgreement(Part):
    rows: Sequence[AgreementRow]

    def tables(self) -> Tables:
        return {"agreement": self.rows}
