"""What a layout's measure, models and strata are called in tables and in sentences."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from rocstrata.inference.keys import ALL, MACRO, Key
from rocstrata.options.values import exact
from rocstrata.phrases import plural, series
from rocstrata.report.markup import capital
from rocstrata.results.direction import Direction
from rocstrata.results.layout import Cutoff, Layout
from rocstrata.sections.nouns import Nouns
from rocstrata.sections.tables import Named

_MOST_NAMED = 3

Ratings = Mapping[str, Mapping[float, str]]  # by condition, its ratings in words


@dataclass(frozen=True, eq=False)
class Names:
    layout: Layout
    nouns: Nouns
    ratings: Ratings
    direction: Direction

    # The measure

    @property
    def measure(self) -> str:
        """Without its cut-off or its time."""
        return self.nouns.measure(self.layout.measure)

    @property
    def timeless_quantity(self) -> str:
        """Such as 'macro sensitivity'."""
        layout, name = self.layout, self.measure
        if layout.cutoff and layout.cutoff.is_corrected:
            name = f"optimism-corrected {name}"
        if self._is_mean_of_cases:
            name = f"mean {name}"
        if layout.cases.exclusive and layout.cutoff:
            # Each class is predicted by a cut-off of its own, and not as the most probable.
            name = f"one-against-rest {name}"
        if layout.cases.is_micro:
            return f"micro {name}"
        if layout.is_headline and layout.cases.tasks > 1 and not layout.measure.needs_layout:
            return name if self._is_mean_of_cases else f"macro {name}"
        return name

    @property
    def short_quantity(self) -> str:
        """With its time but without its cut-off, for a sentence that opens with the cut-off."""
        return self.nouns.at_time(self.timeless_quantity, self.layout.cases.horizon)

    @property
    def quantity(self) -> str:
        """What is estimated, such as '5-year sensitivity at a cut-off of 0.5'."""
        return self.at_cutoff(self.short_quantity)

    def at_cutoff(self, text: str) -> str:
        return f"{text} at {self.cutoff}" if self.cutoff else text

    @property
    def _is_mean_of_cases(self) -> bool:
        return self.layout.cases.outcome == "value" and self.layout.design in ("cases", "sites")

    @property
    def compared_quantity(self) -> str:
        return f"mean {self.quantity}" if self.of_readers else self.quantity

    @property
    def when(self) -> str:
        return self.nouns.time(self.layout.cases.horizon)

    @property
    def cutoff(self) -> str:
        """Empty where there is none, as for results that are a yes or a no."""
        cutoff = self.layout.cutoff
        if cutoff is None or cutoff.is_decision or (self.layout.are_yes_no and not cutoff.rule):
            return ""
        return self.name_of_cutoff(cutoff)

    def name_of_cutoff(self, cutoff: Cutoff) -> str:
        """Such as 'a cut-off of 0.3'."""
        if cutoff.rule:
            aim, _, target = cutoff.rule.partition("=")
            return f"the cut-off for a {aim} of {target}" if target else "the Youden cut-off"
        values = {}
        for condition, value in cutoff.by_condition.items():
            word = self.ratings.get(condition, {}).get(value)
            values[self.nouns.spoken(condition)] = f"'{word}'" if word else exact(value)
        noun = "risk threshold" if self.layout.measure.figure == "decision" else "cut-off"
        if len(set(values.values())) > 1:
            return f"{noun}s of {series([f'{value} for {name}' for name, value in values.items()])}"
        text = f"a {noun} of {next(iter(values.values()), cutoff.label)}"
        is_beside_yes_no = values and len(values) < len(self.layout.overall)
        return f"{text} for {series(list(values))}" if is_beside_yes_no else text

    @property
    def scope(self) -> str:
        """What a sentence on all cases begins with: its cut-off, and the cases that it is of."""
        parts = [f"at {self.cutoff}"] if self.cutoff else []
        if self.layout.strata.has_mean:
            parts.append(f"on average over the {self.groups}")
        elif self.layout.cases.has_blanks and self.nouns.options.pairing == "shared":
            parts.append(f"among the {self.nouns.units} that the {self.plural} shared")
        return capital(", ".join(parts))

    def scope_from(self, opening: str) -> str:
        """Such as 'Across 8 sites, at a cut-off of 0.3'."""
        return f"{opening}, at {self.cutoff}" if self.cutoff else opening

    @property
    def cutoff_topic(self) -> str:
        return f"cut-off {self.cutoff} {self.when}"

    # The models

    @property
    def of_readers(self) -> bool:
        return self.layout.design == "readers"

    @property
    def noun(self) -> str:
        """What one of the compared things is: a model, a test or a modality."""
        return self.nouns.model("modality" if self.of_readers else "")

    @property
    def plural(self) -> str:
        return plural(self.noun)

    def condition(self, key: Key, noun: str = "") -> str:
        """For a table or a figure. A bare number needs its noun."""
        return numbered(capital(noun or self.noun), self.nouns.label(key.condition))

    def column(self, key: Key) -> Named:
        return Named(self.condition(key))

    def panel(self, key: Key) -> str:
        """The only panel of a figure has no title."""
        return self.condition(key) if self.layout.has_conditions else ""

    def spoken(self, key: Key, noun: str = "") -> str:
        """For a sentence."""
        return numbered(noun or self.noun, self.nouns.spoken(key.condition))

    def opens(self, text: str, key: Key) -> bool:
        """Whether a sentence begins with the user's own name for it, which takes no capital."""
        return text.startswith(self.condition(key))

    def in_order(self, keys: Iterable[Key]) -> list[Key]:
        """The best comes first; or else the reference, and the others keep their order."""
        if self.direction.is_ranked:
            return sorted(keys, key=lambda key: self.direction.printed_order(key.condition))
        reference = self.direction.reference_among([key.condition for key in self.layout.compared])
        return sorted(keys, key=lambda key: key.condition != reference)

    @property
    def conditions(self) -> str:
        """For a title: their names, or how many they are."""
        names = [self.spoken(key) for key in self.in_order(self.layout.compared)]
        return series(names) if len(names) <= _MOST_NAMED else f"the {len(names)} {self.plural}"

    @property
    def of_conditions(self) -> str:
        """The end of a title, where there are several."""
        return f" of {self.conditions}" if self.layout.has_conditions else ""

    def listed(self, models: Sequence[str], most: int) -> str:
        """Their names; or, if they are too many, their number."""
        return series(models) if len(models) <= most else f"{len(models)} {self.plural}"

    def suffix(self, key: Key, word: str = "for") -> str:
        """For a title or a phrase about one model, where there are several."""
        return f" {word} {self.spoken(key)}" if self.layout.has_conditions else ""

    # The strata

    @property
    def subject(self) -> str:
        """What the strata are of, within a sentence."""
        strata = self.layout.strata
        if strata.by_task and self.layout.cases.outcome == "value":
            return self.nouns.task
        if strata.are_datasets:
            return self.nouns.options.labels.new.get(strata.heading, "data set")
        if strata.factor:
            return self.nouns.options.labels(strata.heading)
        return strata.heading.lower()

    @property
    def heading(self) -> str:
        is_plain_word = self.subject.islower() and "_" not in self.subject
        return capital(self.subject) if is_plain_word else self.subject

    @property
    def by(self) -> str:
        """For a title."""
        return f" by {self.subject}" if self.layout.strata.names else ""

    @property
    def strata(self) -> str:
        """What they are called, in the plural."""
        strata = self.layout.strata
        if strata.are_sites:
            return self.nouns.sites
        if strata.by_task or strata.are_datasets:
            return plural(self.subject)
        return "subgroups" if strata.factor else "strata"

    @property
    def group(self) -> str:
        """One of the groups of a column, such as 'group by source' or 'data set'."""
        strata, options = self.layout.strata, self.nouns.options
        # With --shared, the data sets of --dataset have become groups, which share that class.
        is_declared = "dataset" in options.given and strata.factor in options.by[:1]
        if is_declared or re.fullmatch(r"data[ _]?sets?", self.subject, re.IGNORECASE):
            return options.labels.new.get(strata.heading, "data set")
        return self.subject if strata.are_datasets else f"group by {self.subject}"

    @property
    def groups(self) -> str:
        noun, by, column = self.group.partition(" by ")
        return plural(noun) + by + column

    @property
    def topic(self) -> str:
        """The key by which a sentence refers to the tables and figures of these strata."""
        return f"{self.layout.strata.heading} {self.when}"

    @property
    def topics(self) -> list[str]:
        """What a sentence on this measure in these strata can refer to."""
        return [self.topic, self.measure_topic(self.topic), self.measure_topic("subgroups")]

    def measure_topic(self, topic: str) -> str:
        """For a table or a figure that shows this measure alone."""
        return f"{topic} {self.quantity}"

    def stratum(self, key: Key) -> str:
        strata = self.layout.strata
        if strata.by_task:
            return "Macro mean" if key.task == MACRO else self.nouns.label(str(key.task))
        if strata.by_reader:
            return self._reader(key.reader)
        if key.group != ALL:
            return self.nouns.label(key.group, key.factor)
        return "Mean" if strata.has_mean else f"All {self.nouns.units}"

    def spoken_group(self, key: Key) -> str:
        """Such as 'site A'. A label, or a name that has that word already, stands alone."""
        labels = self.nouns.options.labels
        noun = labels(key.factor) if key.factor else "stratum"
        name = labels.of_value(key.factor, key.group)
        return name if name != key.group or noun.lower() in name.lower() else f"{noun} {name}"

    def _reader(self, reader: str | None) -> str:
        model = self.layout.panels[ALL].standalone
        if reader is None:
            return "Mean of readers" if model else "Mean"
        name = self.nouns.label(reader)
        return f"{name} (standalone)" if reader == model else name

    # One estimate

    @property
    def stub_headings(self) -> list[str]:
        return self._stub_of(capital(self.noun), self.heading)

    def stub(self, key: Key) -> list[str]:
        """What tells one estimate's line from the others."""
        return self._stub_of(self.condition(key), self.stratum(key))

    def name(self, key: Key) -> str:
        if not self.layout.strata.by_reader:
            return ", ".join(self.stub(key))
        if key.reader is None:
            return self.spoken(key)
        return f"{numbered('reader', self.nouns.label(key.reader))} in {self.spoken(key)}"

    def _stub_of(self, condition: str, stratum: str) -> list[str]:
        if not self.layout.strata.names:
            return [condition]
        return [condition, stratum] if self.layout.has_conditions else [stratum]


def numbered(noun: str, name: str) -> str:
    """'reader 1' for a bare number, and any other name as it is."""
    return f"{noun} {name}" if name.isdigit() else name


def the(quantity: str) -> str:
    """'the AUC', but "Harrell's C"."""
    return quantity if re.match(r"\S+'s ", quantity) else f"the {quantity}"


def distinct(texts: Sequence[str]) -> str:
    """'a, b and c', each once."""
    return series(list(dict.fromkeys(texts)))
