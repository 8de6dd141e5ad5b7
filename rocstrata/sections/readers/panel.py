"""One measure's estimates for each reader in each modality, and their analysis of variance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rocstrata.choices import Fixed
from rocstrata.inference.estimate import Estimate
from rocstrata.inference.grid import Key
from rocstrata.inference.loadings import Loadings, gram, weighted_sum
from rocstrata.inference.measure import Measure
from rocstrata.inference.readers import NestedAnova, ReaderAnova
from rocstrata.io.shapes.model import Cases
from rocstrata.sections.view import Cutoff, label_of

Sum = dict[Key, float]  # a weighted sum of readings


def spoken(kind: str, name: str) -> str:
    """'reader 1' for a bare number, and any other name as it is."""
    return f"{kind} {name}" if name.isdigit() else name


@dataclass(frozen=True, eq=False)
class Panel:
    cases: Cases
    measure: Measure
    cutoff: Cutoff | None
    place: Key  # the measure, the factor and the group
    estimates: dict[Key, Estimate]
    lines: dict[str, list[Key]]  # for each modality, the readings that enter the analysis
    nested: bool  # whether each modality has readers of its own
    standalone: dict[str, Key]  # the model's reading to set against each modality
    loadings: dict[Key, Loadings]
    fixed: Fixed | None

    @property
    def readers(self) -> list[str]:
        return list(dict.fromkeys(str(key.reader) for line in self.lines.values() for key in line))

    @property
    def quantity(self) -> str:
        label = label_of(self.measure)
        return f"{label} at {self.cutoff.name}" if self.cutoff else label

    @property
    def columns(self) -> dict[str, str | None]:
        """What tells its rows from those of other panels."""
        found = {
            "measure": self.measure.name,
            "task": None,
            "factor": self.place.factor,
            "group": self.place.group,
        }
        return found | {"cutoff": self.cutoff.label} if self.cutoff else found

    def contrasts(self) -> dict[str | None, dict[str, list[Key]]]:
        """Each analysis of variance's rows. A standalone model stands in for every reader."""
        if not self.standalone:
            return {None: self.lines} if len(self.lines) > 1 else {}
        several = len(self.lines) > 1
        return {
            modality if several else None: {
                str(key.reader): [key] * len(self.lines[modality]),
                f"readers in {modality}" if several else "readers": self.lines[modality],
            }
            for modality, key in self.standalone.items()
        }

    def anova(self, rows: Sequence[Sequence[Key]]) -> ReaderAnova:
        sums = [[{key: 1.0} for key in row] for row in rows]
        return anova_of([self], sums, nested=self.nested and not self.standalone and len(rows) > 1)


def anova_of(
    panels: Sequence[Panel], rows: Sequence[Sequence[Sum]], *, nested: bool
) -> ReaderAnova:
    values = {key: estimate.value for panel in panels for key, estimate in panel.estimates.items()}
    loadings = {key: own for panel in panels for key, own in panel.loadings.items()}
    areas = [
        np.array([sum(values[k] * w for k, w in cell.items()) for cell in row]) for row in rows
    ]
    covariance = gram(
        [
            weighted_sum([loadings[k] for k in cell], list(cell.values()))
            for row in rows
            for cell in row
        ]
    )
    return (NestedAnova if nested else ReaderAnova)(areas, covariance, panels[0].fixed)
