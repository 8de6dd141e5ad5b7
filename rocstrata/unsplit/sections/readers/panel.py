"""One measure's estimates for each reader in each modality, and their analysis of variance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from rocstrata.choices import Fixed
from rocstrata.inference.comparison import Comparison, design_of
from rocstrata.inference.difference import Ratio
from rocstrata.inference.estimate import Estimate
from rocstrata.inference.keys import Key
from rocstrata.inference.loadings import Loadings, gram, weighted_sum
from rocstrata.inference.method import Method
from rocstrata.inference.readers import NestedAnova, ReaderAnova
from rocstrata.io.shapes.model import Cases
from rocstrata.measures.measure import Measure
from rocstrata.unsplit.sections.view import Cutoff, label_of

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
    _anovas: dict[object, ReaderAnova] = field(default_factory=dict, init=False)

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

    @property
    def is_ratio(self) -> bool:
        return next(iter(self.estimates.values())).rule.is_ratio

    def mean(self, line: Sequence[Key]) -> float:
        return float(np.mean([self.estimates[key].value for key in line]))

    def anova(self, rows: Sequence[Sequence[Key]], *, on_logs: bool = False) -> ReaderAnova:
        wanted = tuple(map(tuple, rows)), on_logs
        if wanted not in self._anovas:
            sums = [[{key: 1.0} for key in row] for row in rows]
            nested = self.nested and not self.standalone and len(rows) > 1
            self._anovas[wanted] = anova_of([self], sums, nested=nested, on_logs=on_logs)
        return self._anovas[wanted]

    def compare(self, sides: Sequence[Sequence[Key]], i: int, j: int) -> Comparison:
        """Two of an analysis of variance's rows, ready to be tested."""
        x, y = (np.array([self.estimates[key].members for key in sides[k]]) for k in (i, j))
        total, difference = self.cases.cohort.total, self.anova(sides).difference(i, j)
        read_x, read_y = x.max(axis=0), y.max(axis=0)
        unshared = read_x ^ read_y if self.nested else x ^ y
        result = Comparison(
            design=design_of(total(read_x & read_y), int(unshared.sum())),
            method="obuchowski_rockette",
            record=Method("obuchowski_rockette"),
            value_x=self.mean(sides[i]),
            value_y=self.mean(sides[j]),
            se=difference.se,
            n_shared=total(read_x & read_y),
            n_x_only=total(read_x & ~read_y),
            n_y_only=total(read_y & ~read_x),
            contrast=difference,
        )
        if not self.is_ratio:
            return result
        log = self.anova(sides, on_logs=True).difference(i, j)
        return replace(result, contrast=Ratio(difference, log), log_ratio=log, se_log=log.se)

    def terms(self, *, on_logs: bool) -> dict[Key, tuple[float, Loadings]]:
        """Each reading's value and loadings; or its part in the logarithm of its line's mean.

        By the delta method that is log(mean) + (value − mean) / mean, so the readings' mean is the
        logarithm of the mean that is printed.
        """
        if not on_logs:
            return {key: (self.estimates[key].value, own) for key, own in self.loadings.items()}
        found = {}
        for line in (*self.lines.values(), *([key] for key in self.standalone.values())):
            mean = self.mean(line) or math.nan
            for key in line:
                value = math.log(mean) + self.estimates[key].value / mean - 1
                found[key] = value, self.loadings[key].times(1 / mean)
        return found


def anova_of(
    panels: Sequence[Panel], rows: Sequence[Sequence[Sum]], *, nested: bool, on_logs: bool
) -> ReaderAnova:
    terms = {key: term for panel in panels for key, term in panel.terms(on_logs=on_logs).items()}
    values = {key: value for key, (value, _) in terms.items()}
    loadings = {key: own for key, (_, own) in terms.items()}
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
