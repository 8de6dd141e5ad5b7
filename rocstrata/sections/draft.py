"""A report while its sections add to it."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial, singledispatch
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from rocstrata.notes import Note, NoteKind, by_role, of_kind
from rocstrata.options.values import exact, flag
from rocstrata.report.content import Drawing, Paper, Statement
from rocstrata.report.numbers import NumberStyle
from rocstrata.report.references import known_references
from rocstrata.report.report import Report
from rocstrata.report.table import Cell, CellFormatter, Table
from rocstrata.results import Idle, Part, Results
from rocstrata.results.estimates import Included
from rocstrata.results.layout import CaseSummary, Layout
from rocstrata.results.rows import Effect
from rocstrata.sections.methods import Records
from rocstrata.sections.names import Names, Ratings
from rocstrata.sections.tables import TableBuilder
from rocstrata.version import __version__

if TYPE_CHECKING:
    from rocstrata.measures.measure import Measure

_PLACES = {"endpoints": 0, "pooled": 1, "summary": 2}  # of the tables that come first


class Input(NamedTuple):
    name: str
    sha256: str | None
    path: Path | None


class Read(NamedTuple):
    """What reading the files had to say."""

    inputs: Sequence[Input] = ()
    notes: Sequence[Note] = ()
    ratings: Ratings = MappingProxyType({})

    @property
    def exclusions(self) -> list[str]:
        """The sentences for the methods on what was left out."""
        return [note.for_methods for note in of_kind(self.notes, NoteKind.EXCLUSION)]


class Draft:
    def __init__(self, results: Results, read: Read) -> None:
        options, included = results.options, results.of_kind(Included)
        self.options, self.read, self.label = options, read, options.labels
        self.included = included[0] if included else Included(CaseSummary(0))
        self.measures = {measure.name: measure for part in included for measure in part.measures}
        digits = 2 if options.style == "ama" else 3
        if any(measure.is_small for measure in self.measures.values()):
            digits += 1
        if options.digits is not None:
            digits = options.digits
        self._plain = NumberStyle(options.style, digits, options.alpha)
        self.style = self._plain  # that of the part that is being added
        self.ci = f"{self.style.level} CI"
        self.when = ""  # the horizon of the part that is being added, such as "time 5"
        self.tables: list[Table] = []
        self.drawings: dict[str, Drawing] = {}
        self.statements: list[Statement] = []  # the main results, which open the report
        self.leading: list[Statement] = []  # the conclusions that come before even those
        self.method_changes: list[str] = []  # these follow the main results, and join the methods
        self.headline: int | None = None  # the place of the latest statement on all the cases
        self.has_refits = False  # whether the models were refitted on parts of one data set
        self.notes: list[Note] = list(read.notes)
        self.methods: list[str] = []
        self.closing: list[str] = []  # the methods that follow those of the intervals and tests
        self.records = Records(options.inference, self.style.level, self.cite)
        self._cited: set[str] = set()

    def add(self, part: Part) -> None:
        """Write the part's section, with numbers in the unit of its measure."""
        outer, self.style = self.style, self.style_of(part.about)
        section(part, self)
        self.style = outer

    # Numbers and names

    def style_of(self, measure: "Measure | None") -> NumberStyle:
        return self.shares if measure and measure.is_share else self._plain

    @property
    def shares(self) -> NumberStyle:
        return self._plain.in_percent if self.options.percent else self._plain

    @property
    def cells(self) -> CellFormatter:
        return CellFormatter(self.style)

    @property
    def cells_of_shares(self) -> CellFormatter:
        return CellFormatter(self.shares)

    def names(self, layout: Layout) -> Names:
        return Names(layout, self.label, self.read.ratings)

    def labelled(self, points: pd.DataFrame, *columns: str) -> pd.DataFrame:
        """A figure's points, with the labels of the names in those of these columns that it has."""
        present = [column for column in columns if column in points]
        return points.assign(**{column: points[column].map(self.label) for column in present})

    def threshold(self, condition: str, value: float) -> str:
        """A cut-off, as the word that it stands for if the ratings are words."""
        return self.read.ratings.get(condition, {}).get(value) or exact(value)

    def new_and_standard(self, first: str, second: str) -> tuple[str, str]:
        """The side of a pair that a one-sided test may show to be better, and then the other."""
        return (second, first) if self.options.alternative == "less" else (first, second)

    # Sentences

    def state(self, text: str, *, scope: str = "", leads: bool = False) -> None:
        """Add a main result. `scope` says which cases it is of; one that `leads` comes first."""
        statements = self.leading if leads else self.statements
        statements.append(Statement(text, scope))

    def add_to_headline(self, text: str) -> None:
        assert self.headline is not None
        headline = self.statements[self.headline]
        self.statements[self.headline] = Statement(f"{headline.text} {text}", headline.scope)

    def warn(self, text: str) -> None:
        """Add a note that may change a conclusion."""
        self.notes.append(Note.warning(text))

    def note(self, text: str) -> None:
        self.notes.append(Note(text))

    def account(self, text: str) -> None:
        """Add to the account of what was read."""
        self.notes.append(Note.account(text))

    def cite(self, *sources: str) -> str:
        """Their short forms, for the methods. The references list what was cited."""
        self._cited.update(sources)
        return "; ".join(sources)

    def describe(self, method: str, sources: Sequence[str] = ()) -> None:
        """Add a sentence to the methods, which ends in its sources."""
        if method:
            self.methods.append(f"{method} ({self.cite(*sources)})." if sources else f"{method}.")

    # Tables and figures

    def timed(self, title: str) -> str:
        """Add the horizon, if any, to a table's title. One that names a quantity has it already."""
        return f"{title}, at {self.when}" if self.when else title

    def show(
        self,
        name: str,
        title: str,
        table: TableBuilder,
        footnotes: Sequence[str] = (),
        *,
        source: str = "",
        main: bool = False,
    ) -> None:
        """Add a printed table, unless it has no lines. The terminal shows those that are `main`.

        `source` is the data table that holds its numbers, if that has another name.
        """
        header, body = table.header_and_body()
        if not body:
            return
        distinct_footnotes = list(dict.fromkeys(filter(None, footnotes)))
        stubs = max(len(table.stub_headings), 1)
        printed = Table(name, source or name, title, header, body, distinct_footnotes, stubs, main)
        self.tables.append(printed.with_letters())

    def draw(
        self,
        kind: str,
        title: str,
        data: Callable[[], pd.DataFrame],
        axis_label: str = "",
        details: str = "",
    ) -> None:
        """Add a figure, with the fields of a `Drawing`. A second of a kind is named `kind_2`."""
        if self.when:
            details = f"{details} All are at {self.when}.".lstrip()
            data = partial(_with_timed_panels, data, self.when)
        number = 1 + sum(other.kind == kind for other in self.drawings.values())
        name = kind if number == 1 else f"{kind}_{number}"
        self.drawings[name] = Drawing(kind, title, data, axis_label, details)

    def finish(self, title: str, results: Results) -> Report:
        options = self.options
        inputs = [{"name": item.name, "sha256": item.sha256} for item in self.read.inputs]
        recorded = options.settings()
        settings = {"inputs": inputs} | recorded
        changes = list(dict.fromkeys(self.method_changes))
        sentences = dict.fromkeys(
            [*self.methods, *changes, *self.records.sentences(), *self.closing]
        )
        notes = list(dict.fromkeys(self.notes))
        roles = [item for note in notes for item in note.columns]
        tables = dict(results.tables)
        if roles:
            settings["resolved"] = by_role(roles)
            tables["columns"] = pd.DataFrame(roles)
            table = TableBuilder("File")
            for file, column, role, reason in roles:
                line = table.add_line(file)
                line |= {"Column": Cell(column), "Role": Cell(role), "Reason": Cell(reason)}
            self.show("columns", "The role of each column", table)
        document = Paper(
            title,
            [*self.leading, *self.statements, *map(Statement, changes)],
            sorted(self.tables, key=_place_in_report),
            notes,
            [*sentences, f"The analysis used rocstrata {__version__}."],
            record=_record(settings, [name for name in options.given if name in recorded]),
            references={source: known_references()[source] for source in sorted(self._cited)},
        )
        paths = [item.path for item in self.read.inputs if item.path]
        return Report(
            tables,
            settings,
            document,
            self.drawings,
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


def plotted(effect: Effect) -> dict[str, object]:
    """An estimate and its limits, under the names that the figures take."""
    return {"estimate": effect.value, "low": effect.low, "high": effect.high}


def _with_timed_panels(data: Callable[[], pd.DataFrame], when: str) -> pd.DataFrame:
    points = data()
    panels = [f"{name}, at {when}" if name else f"At {when}" for name in points["panel"]]
    return points.assign(panel=panels)


def _place_in_report(table: Table) -> tuple[int, bool]:
    return _PLACES.get(table.name, len(_PLACES)), not table.main


def _record(settings: Mapping[str, Any], changed: list[str]) -> str:
    """The inputs, the options that differ from their defaults, and the seed."""
    sentences = []
    for item in settings["inputs"]:
        checksum = f", SHA-256 {item['sha256']}" if item["sha256"] else ""
        sentences.append(f"Input: {item['name']}{checksum}.")
    flags = []
    for name in changed:
        values = settings[name] if isinstance(settings[name], list) else [settings[name]]
        flags += [flag(name) if value is True else f"{flag(name)} {value}" for value in values]
    sentences.append(f"Options: {' '.join(flags) or 'the defaults'}.")
    if "seed" in settings:
        sentences.append(f"Seed: {settings['seed']}.")
    return " ".join(sentences)
