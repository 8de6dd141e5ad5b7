"""What a layout's measure, conditions and strata are called in print. --label applies here."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from rocstrata.inference.keys import ALL, MACRO, Key
from rocstrata.options.labels import Renaming
from rocstrata.options.values import exact
from rocstrata.phrases import series
from rocstrata.results.layout import Cutoff, Layout

_MOST_NAMED = 4

Ratings = Mapping[str, Mapping[float, str]]  # by condition, its ratings in words


@dataclass(frozen=True, eq=False)
class Names:
    layout: Layout
    label: Renaming
    ratings: Ratings

    # The measure

    @property
    def measure(self) -> str:
        """Without its cut-off or its time."""
        title = self.layout.measure.title
        # Several values of a case are named by the file.
        return self.label(title) if self.layout.cases.outcome == "value" else title

    @property
    def timeless_quantity(self) -> str:
        layout, name = self.layout, self.measure
        if layout.cutoff:
            name = f"{name} at {self.cutoff}"
            if layout.cutoff.is_corrected:
                name = f"optimism-corrected {name}"
        if self._is_mean_of_cases:
            name = f"mean {name}"
        if layout.cases.exclusive and layout.cutoff:
            # Each class is called by a cut-off of its own, and not as the most probable.
            name = f"one-against-rest {name}"
        if layout.cases.is_micro:
            return f"micro {name}"
        if layout.is_headline and layout.cases.tasks > 1 and not layout.measure.needs_layout:
            return f"macro {name}"
        return name

    @property
    def quantity(self) -> str:
        """What is estimated, such as 'macro sensitivity at 0.5 and time 2'."""
        if not self.when:
            return self.timeless_quantity
        return f"{self.timeless_quantity} {'and' if self.layout.cutoff else 'at'} {self.when}"

    @property
    def mean_quantity(self) -> str:
        """Its mean over readers or sites. The quantity of a value per case says 'mean' already."""
        return self.quantity if self._is_mean_of_cases else f"mean {self.quantity}"

    @property
    def _is_mean_of_cases(self) -> bool:
        return self.layout.cases.outcome == "value" and not self.of_readers

    @property
    def compared_quantity(self) -> str:
        return self.mean_quantity if self.of_readers else self.quantity

    @property
    def when(self) -> str:
        horizon = self.layout.cases.horizon
        return f"time {horizon:g}" if horizon is not None and math.isfinite(horizon) else ""

    @property
    def cutoff(self) -> str:
        assert self.layout.cutoff is not None
        return self.name_of_cutoff(self.layout.cutoff)

    def name_of_cutoff(self, cutoff: Cutoff) -> str:
        if cutoff.rule:
            return f"the cut-off by {cutoff.rule}"
        if cutoff.is_decision:
            return cutoff.label
        values = {}
        for condition, value in cutoff.by_condition.items():
            word = self.ratings.get(condition, {}).get(value)
            values[self.label(condition)] = f"'{word}'" if word else exact(value)
        if len(set(values.values())) > 1:
            return ", ".join(f"{name} = {value}" for name, value in values.items())
        return next(iter(values.values()), cutoff.label)

    # The conditions

    @property
    def of_readers(self) -> bool:
        return self.layout.design == "readers"

    @property
    def noun(self) -> str:
        """What one condition is."""
        return "modality" if self.of_readers else "condition"

    @property
    def plural(self) -> str:
        return "modalities" if self.of_readers else "conditions"

    def condition(self, key: Key, noun: str = "modality") -> str:
        """A reader study numbers its modalities, and a bare number needs its `noun`."""
        name = self.label(key.condition)
        return numbered(noun, name) if self.of_readers else name

    @property
    def conditions(self) -> str:
        """For a title: their names, or how many they are."""
        names = [self.condition(key) for key in self.layout.compared]
        return series(names) if len(names) <= _MOST_NAMED else f"{len(names)} {self.plural}"

    def suffix(self, key: Key) -> str:
        """For the title of a table about one condition."""
        return f" ({self.condition(key)})" if self.layout.has_conditions else ""

    # The strata

    @property
    def heading(self) -> str:
        strata = self.layout.strata
        return self.label(strata.heading) if strata.factor else strata.heading

    @property
    def subject(self) -> str:
        """The heading, within a sentence."""
        return self.heading if self.layout.strata.factor else self.heading.lower()

    @property
    def by(self) -> str:
        """For a title: the column whose groups the strata are."""
        return f" by {self.subject}" if self.layout.strata.factor else ""

    def stratum(self, key: Key) -> str:
        strata = self.layout.strata
        if strata.by_task:
            return "Macro mean" if key.task == MACRO else self.label(str(key.task))
        if strata.by_reader:
            return self._reader(key.reader)
        if key.group != ALL:
            return self.label(key.group)
        return "Mean" if strata.shared else "All cases"

    def _reader(self, reader: str | None) -> str:
        model = self.layout.panels[ALL].standalone
        if reader is None:
            return "Mean of readers" if model else "Mean"
        return f"{self.label(reader)} (standalone)" if reader == model else self.label(reader)

    # One estimate

    @property
    def stub_headings(self) -> list[str]:
        return self._needed("Condition", self.heading)

    def stub(self, key: Key) -> list[str]:
        """What tells one estimate's line from the others."""
        return self._needed(self.condition(key), self.stratum(key))

    def name(self, key: Key) -> str:
        if not self.layout.strata.by_reader:
            return ", ".join(self.stub(key))
        if key.reader is None:
            return self.condition(key)
        return f"{numbered('reader', self.label(key.reader))} in {self.condition(key)}"

    def _needed(self, condition: str, stratum: str) -> list[str]:
        if not self.layout.strata.names:
            return [condition]
        return [condition, stratum] if self.layout.has_conditions else [stratum]


def numbered(noun: str, name: str) -> str:
    """'reader 1' for a bare number, and any other name as it is."""
    return f"{noun} {name}" if name.isdigit() else name
