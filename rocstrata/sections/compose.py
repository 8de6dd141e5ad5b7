"""Make a report of some results: their data tables, and the section of each part in turn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from rocstrata.inference.keys import Key
from rocstrata.notes import Note, by_role
from rocstrata.options import Options
from rocstrata.options.values import flag
from rocstrata.phrases import shell_word
from rocstrata.report.content import Paper
from rocstrata.report.report import Report
from rocstrata.results import Results
from rocstrata.results.added_value import AddedValue
from rocstrata.results.baseline import Baseline
from rocstrata.results.curves import SmoothAreas
from rocstrata.results.cutoffs import Confusion
from rocstrata.results.flow import Flow
from rocstrata.results.follow_up import Unobserved
from rocstrata.results.risk_groups import RiskGroups

# Importing a section registers it.
from rocstrata.sections import (  # noqa: F401
    added_value,
    at_cutoff,
    baseline,
    benchmark,
    blanks,
    cases,
    ci,
    confusion,
    curves,
    datasets,
    fit,
    flow,
    follow_up,
    froc,
    groups,
    hardening,
    meta_analysis,
    monitor,
    ranks,
    results,
    risk_groups,
    runs,
    scores,
    size,
    smooth,
    study,
    summary,
)
from rocstrata.sections.draft import Draft, Input, Read


def compose(title: str, numbers: Results, read: Read | None = None) -> Report:
    return Report(Composition(title, numbers, read or Read()))


@dataclass(frozen=True, eq=False)
class Composition:
    """The `Contents` of a report. Its tables and its words are made when they are first used."""

    title: str
    results: Results
    read: Read

    def __post_init__(self) -> None:
        _ = self._notes_on_labels  # a label that cannot be used is refused at once

    def __reduce__(self) -> tuple[Any, ...]:
        """Without the words, which take long to store and are quickly made again."""
        return Composition, (self.title, self.results, self.read)

    def with_options(self, options: Options) -> "Composition":
        return replace(self, results=replace(self.results, options=options))

    @property
    def options(self) -> Options:
        return self.results.options

    @property
    def cases(self) -> pd.DataFrame | None:
        return self.results.cases

    @property
    def inputs(self) -> list[Path]:
        return [item.path for item in self.read.inputs if item.path]

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        tables = dict(self.results.tables)
        if self.read.roles:
            tables["columns"] = pd.DataFrame(self.read.roles)
        return tables

    @cached_property
    def settings(self) -> dict[str, Any]:
        inputs = [{"name": item.name, "sha256": item.sha256} for item in self.read.inputs]
        settings = {"inputs": inputs} | self.options.settings()
        if self.read.roles:
            settings["resolved"] = by_role(self.read.roles)
        return settings

    @cached_property
    def paper(self) -> Paper:
        draft = Draft(self.results, self.read)
        draft.notes += self._notes_on_labels
        for part in self.results.styled_parts:
            draft.add(part)
        return draft.finish(self.title, _record(self.read.inputs, self.options))

    @cached_property
    def _notes_on_labels(self) -> list[Note]:
        numbers, labels = self.results, self.options.labels
        if not labels.new:
            return []
        values = list(_values_in(numbers))
        labels.check_codes(values)
        words = [word for pair in values for word in (*pair, ":".join(pair))]
        keys = {row.key for rows in numbers.rows.values() for row in rows}
        words += [f"{key.factor}:{key.group}" for key in keys if key.factor]
        nouns = _nouns_in(Draft(numbers, self.read))
        return labels.unused(_names_in(numbers, keys), [*nouns, *words])


def _record(inputs: Sequence[Input], options: Options) -> str:
    """The inputs, the options that differ from their defaults, and the seed."""
    sentences, settings = [], options.settings()
    for item in inputs:
        checksum = f", SHA-256 {item.sha256}" if item.sha256 else ""
        sentences.append(f"Input: {item.name}{checksum}.")
    changed = [name for name in options.given if settings.get(name) is not None]
    flags = []
    for name in changed:
        for value in settings[name] if isinstance(settings[name], list) else [settings[name]]:
            flags.append(flag(name) if value is True else f"{flag(name)} {shell_word(str(value))}")
    sentences.append(f"Options: {' '.join(flags) or 'the defaults'}.")
    if "seed" in settings:
        sentences.append(f"Seed: {settings['seed']}.")
    return " ".join(sentences)


def _names_in(numbers: Results, keys: set[Key]) -> Iterator[str]:
    """All that a label can be for."""
    yield from (name for key in keys for name in key if name)
    for part in numbers.of_kind(Baseline):
        yield from (row.variable for item in part.characteristics for row in item.rows)
        yield from [part.by] if part.by else part.cases
    yield from (row.reason for part in numbers.of_kind(Flow) for row in part.rows if row.reason)
    yield from (name for part in numbers.of_kind(RiskGroups) for name in part.names)
    for nested in numbers.of_kind(AddedValue):
        yield from (row.column for row in nested.coefficients)
    for matrix in numbers.of_kind(Confusion):
        yield from matrix.classes
    for areas in numbers.of_kind(SmoothAreas):
        yield areas.column
    for unobserved in numbers.of_kind(Unobserved):
        yield from unobserved.verified_by


def _values_in(numbers: Results) -> Iterator[tuple[str, str]]:
    """The categories that describe or predict the cases, each after its column."""
    for part in numbers.of_kind(Baseline):
        rows = [row for item in part.characteristics for row in item.rows]
        yield from ((row.variable, row.level) for row in rows if row.level)
        yield from ((part.by, group) for group in part.cases if part.by)
    for nested in numbers.of_kind(AddedValue):
        terms = [row for row in nested.coefficients if row.level]
        yield from ((row.column, value) for row in terms for value in (row.level, row.against))


def _nouns_in(draft: Draft) -> list[str]:
    """The report's own words, which a label may change too."""
    titles = [measure.title for measure in draft.measures.values()]
    clusters = draft.nouns.columns.get("cluster", ())
    return [*titles, *clusters, draft.nouns.value, "model", "test", "modality"]
