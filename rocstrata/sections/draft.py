"""A report while its sections add to it."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import singledispatch
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import pandas as pd

from rocstrata.choices import Alternative
from rocstrata.errors import Account, Caution, RoleList, by_role
from rocstrata.options import Options
from rocstrata.options.values import exact, flag
from rocstrata.report.drawing import Drawing
from rocstrata.report.numbers import NumberStyle
from rocstrata.report.references import known_references
from rocstrata.report.report import Report
from rocstrata.report.table import Paper, Table
from rocstrata.results import Idle, Part, Results
from rocstrata.sections.columns import Column, Columns, body_of, text
from rocstrata.sections.methods import Records
from rocstrata.version import __version__

if TYPE_CHECKING:
    from rocstrata.measures.measure import Measure

# These change how long a run takes, or what it shows meanwhile, and never its result.
_UNRECORDED = ("progress", "workers", "full")
_PLACES = {"endpoints": 0, "pooled": 1, "summary": 2}  # of the tables that come first


class Input(NamedTuple):
    name: str
    sha256: str | None
    path: Path | None


class Read(NamedTuple):
    """What reading the files had to say."""

    inputs: Sequence[Input] = ()
    notes: Sequence[str] = ()
    exclusions: Sequence[str] = ()  # those of the notes that belong in the methods too
    words: Mapping[str, Mapping[float, str]] = {}  # by condition, its ratings in words

    @property
    def for_methods(self) -> list[str]:
        """The exclusions, without their places in the file."""
        return [re.sub(r" \((?:line|row)s? [^()]*\)\.$", ".", text) for text in self.exclusions]


class Draft:
    def __init__(self, options: Options, read: Read, measures: "Sequence[Measure]" = ()) -> None:
        self.options, self.read = options, read
        self.measures = {measure.name: measure for measure in measures}
        usual = 2 + (options.style != "ama") + any(measure.is_small for measure in measures)
        digits = usual if options.digits is None else options.digits
        self._plain = NumberStyle(options.style, digits, options.alpha)
        self.style = self._plain  # that of the part that is being added
        self.ci = f"{self.style.level} CI"
        self.tables: list[Table] = []
        self.drawings: dict[str, Drawing] = {}
        self.statements: list[str] = []  # the main results, which open the report
        self.leading: list[str] = []  # the conclusions that come before even those
        self.method_changes: list[str] = []  # these follow the main results, and join the methods
        self.headline: int | None = None  # the place of the latest statement on all the cases
        self.has_refits = False  # whether the models were refitted on parts of one data set
        self.notes: list[str] = list(read.notes)
        self.methods: list[str] = []
        self.closing: list[str] = []  # the methods that follow those of the intervals and tests
        self.records = Records(options.inference, self.style.level, self.cite)
        self._cited: set[str] = set()

    def add(self, part: Part) -> None:
        """Write the part's section, with numbers in the unit of its measure."""
        outer, self.style = self.style, self.style_of(part.about)
        section(part, self)
        self.style = outer

    def style_of(self, measure: "Measure | None") -> NumberStyle:
        return self.shares if measure and measure.is_share else self._plain

    @property
    def shares(self) -> NumberStyle:
        return self._plain.in_percent if self.options.percent else self._plain

    @property
    def columns(self) -> Columns:
        return Columns(self.style)

    def columns_of(self, measure: "Measure | None") -> Columns:
        """For a part that has several measures."""
        return Columns(self.style_of(measure))

    def threshold(self, condition: str, value: float) -> str:
        """A cut-off, as the word that it stands for if the ratings are words."""
        return self.read.words.get(condition, {}).get(value) or exact(value)

    def sided(self, alternative: Alternative) -> Columns:
        """For the p-values of a test that may be one-sided."""
        return Columns(self.style.sided(alternative))

    def cite(self, *sources: str) -> str:
        """Their short forms, for the methods. The references list what was cited."""
        self._cited.update(sources)
        return "; ".join(sources)

    def describe(self, method: str, sources: Sequence[str] = ()) -> None:
        """Add a sentence to the methods, which ends in its sources."""
        if method:
            self.methods.append(f"{method} ({self.cite(*sources)})." if sources else f"{method}.")

    def show(
        self,
        name: str,
        title: str,
        columns: Sequence[Column | Literal[False] | None],
        rows: Sequence[Any],
        footnotes: Sequence[str] = (),
        *,
        source: str = "",
        main: bool = False,
        first: bool = False,
    ) -> None:
        """Add a printed table, unless it has no rows. The terminal shows those that are `main`.

        With `first`, it goes before the others of its name.
        """
        if not rows:
            return
        shown = [column for column in columns if column]
        header, notes = [column.heading for column in shown], dict.fromkeys(filter(None, footnotes))
        stubs = max(sum(column.is_stub for column in shown), 1)
        table = Table(
            name, source or name, title, header, body_of(shown, rows), [*notes], stubs, main
        )
        self.tables.insert(0 if first else len(self.tables), table.with_letters())

    def draw(self, kind: str, drawing: Drawing) -> None:
        """Add a figure. A second one of a kind is named `kind_2`."""
        number = 1 + sum(other.kind == kind for other in self.drawings.values())
        self.drawings[kind if number == 1 else f"{kind}_{number}"] = replace(drawing, kind=kind)

    def finish(self, title: str, results: Results) -> Report:
        options = self.options
        inputs = [{"name": item.name, "sha256": item.sha256} for item in self.read.inputs]
        recorded = [name for name in options.accepted if name not in _UNRECORDED]
        settings = {"inputs": inputs} | {name: options.recorded(name) for name in recorded}
        changes = list(dict.fromkeys(self.method_changes))
        sentences = dict.fromkeys(
            [*self.methods, *changes, *self.records.sentences(), *self.closing]
        )
        notes = dict.fromkeys(self.notes)
        roles = [item for note in notes if isinstance(note, RoleList) for item in note.columns]
        tables = dict(results.tables)
        if roles:
            settings["resolved"] = by_role(roles)
            tables["columns"] = pd.DataFrame(roles)
            headings = ("File", "Column", "Role", "Reason")
            shown = [text(heading, itemgetter(i)) for i, heading in enumerate(headings)]
            self.show("columns", "The role of each column", shown, roles)
        titles = _distinct(table.title for table in self.tables)
        printed = [replace(t, title=title) for t, title in zip(self.tables, titles, strict=True)]
        captions = _distinct(drawing.caption for drawing in self.drawings.values())
        drawings = {
            name: replace(drawing, caption=caption)
            for (name, drawing), caption in zip(self.drawings.items(), captions, strict=True)
        }
        document = Paper(
            title,
            [*self.leading, *self.statements, *changes],
            sorted(
                printed,
                key=lambda table: (_PLACES.get(table.name, len(_PLACES)), not table.main),
            ),
            [note for note in notes if not isinstance(note, Caution | Account)],
            " ".join([*sentences, f"The analysis used rocstrata {__version__}."]),
            record=_record(settings, [name for name in options.given if name in recorded]),
            read=[note for note in notes if isinstance(note, Account)],
            references={source: known_references()[source] for source in sorted(self._cited)},
            warnings=[note for note in notes if isinstance(note, Caution)],
        )
        paths = [item.path for item in self.read.inputs if item.path]
        return Report(
            tables,
            settings,
            document,
            drawings,
            self.style,
            paths,
            results.cases,
            options.full,
        )


@singledispatch
def section(part: Part, draft: Draft) -> None:
    """Add a part's words to the draft. Each kind of part registers its own."""
    raise NotImplementedError(f"No section is registered for {type(part).__name__}.")


@section.register
def _idle(part: Idle, draft: Draft) -> None:
    draft.notes += [
        note for situation in part.situations for note in situation.notes(draft.options)
    ]


def _distinct(texts: Iterable[str]) -> list[str]:
    """Sections name what sets a caption apart. Should two still agree, the later is numbered."""
    seen, found = Counter[str](), []
    for own in texts:
        seen[own] += 1
        found.append(own if seen[own] == 1 else f"{own} (no. {seen[own]})")
    return found


def _record(settings: Mapping[str, Any], changed: list[str]) -> str:
    inputs = [
        f"Input: {item['name']}" + (f", SHA-256 {item['sha256']}." if item["sha256"] else ".")
        for item in settings["inputs"]
    ]
    options = [
        flag(name) + ("" if value is True else f" {value}")
        for name in changed
        for value in (settings[name] if isinstance(settings[name], list) else [settings[name]])
    ]
    seed = [f"Seed: {settings['seed']}."] if "seed" in settings else []
    return " ".join([*inputs, f"Options: {' '.join(options) or 'the defaults'}.", *seed])
