"""A report while its sections add to it."""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from functools import partial, singledispatch
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import pandas as pd

from rocstrata.notes import ColumnRole, Note, by_role
from rocstrata.options import Options
from rocstrata.options.values import exact
from rocstrata.report.content import Drawing, LaterTables, Paper, Statement
from rocstrata.report.methods import Place, Step
from rocstrata.report.numbers import NumberStyle
from rocstrata.report.table import Cell, CellFormatter, Table
from rocstrata.results import Idle, Part, Results
from rocstrata.results.direction import Direction
from rocstrata.results.estimates import Included, MeasureResult
from rocstrata.results.flow import Flow
from rocstrata.results.layout import CaseSummary, Layout
from rocstrata.results.meta_analysis import MetaAnalysis
from rocstrata.results.ranks import Benchmark, Ranking
from rocstrata.results.rows import Effect
from rocstrata.sections.names import Names, Ratings
from rocstrata.sections.nouns import Nouns
from rocstrata.sections.tables import TableBuilder
from rocstrata.version import __version__

if TYPE_CHECKING:
    from rocstrata.measures.measure import Measure

_Part = TypeVar("_Part", bound=Part)
# Those that answer the question come first, in this order.
_FIRST_TABLES = ("endpoints", "pooled", "summary", "ranks", "benchmark")
_FIRST_TABLES_OF_YES_NO = ("endpoints", "pooled", "operating_points", "summary")
_FIRST_FIGURES = (
    "sroc",
    "paired_forest",
    "sites",
    "subgroups",
    "strata",
    "critical_difference",
    "ranks",
    "tasks",
    "froc",
    "roc",
    "readers",
)


class Input(NamedTuple):
    name: str
    sha256: str | None
    path: Path | None


class Read(NamedTuple):
    """What reading the files had to say."""

    inputs: Sequence[Input] = ()
    notes: Sequence[Note] = ()
    ratings: Ratings = {}  # noqa: RUF012

    @property
    def roles(self) -> list[ColumnRole]:
        return [role for note in dict.fromkeys(self.notes) for role in note.columns]


class Draft:
    def __init__(self, results: Results, read: Read) -> None:
        options, included = results.options, results.of_kind(Included)
        self.options, self.read, self._results = options, read, results
        self.included = included[0] if included else Included(CaseSummary(0))
        self.measures = {measure.name: measure for part in included for measure in part.measures}
        self.direction = next(iter(results.of_kind(Direction)), Direction())
        # Whether the bivariate model stands in for the summed tables of the sites.
        self.has_meta_analysis = bool(results.of_kind(MetaAnalysis))
        self.flow = next(iter(results.of_kind(Flow)), None)
        layouts = [result.layout for result in results.of_kind(MeasureResult)]
        self.nouns = Nouns(
            options,
            by_role(read.roles),
            are_yes_no=bool(layouts) and layouts[0].are_yes_no,
            are_tests=2 * len(self.included.cases.yes_no) >= max(len(self.direction.conditions), 1),
            default_unit=_default_unit(self.included.cases, options),
        )
        self.label = self.nouns.label
        digits = 2 if options.style == "ama" else 3
        if any(measure.is_small for measure in self.measures.values()):
            digits += 1
        if options.digits is not None:
            digits = options.digits
        self._plain = NumberStyle(options.style, digits, options.alpha)
        self.style = self._plain  # that of the part that is being added
        self.ci = f"{self.style.level} CI"
        self.when = ""  # the horizon of the part that is being added, such as "5 years"
        self.cases = ""  # how many were analyzed, for the terminal
        self.tables: list[Table | LaterTables] = []
        self.drawings: dict[str, Drawing] = {}
        self.statements: list[Statement] = []  # the main results, which open the report
        self.leading: list[Statement] = []  # the conclusions that come before even those
        self.has_refits = False  # whether the models were refitted on parts of one data set
        self.notes: list[Note] = list(read.notes)
        self.methods: list[Step] = []  # those that hold whatever is shown

    def add(self, part: Part) -> None:
        """Write the part's section, with numbers in the unit of its measure."""
        outer, self.style = self.style, self.style_of(part.about)
        section(part, self)
        self.style = outer

    # What the report is about

    def parts(self, kind: type[_Part]) -> list[_Part]:
        """All of this kind, for a section whose words depend on the others."""
        return self._results.of_kind(kind)

    def is_aside(self, layout: Layout) -> bool:
        """Whether it is left to the full report, as the area of yes/no tests is."""
        return self._results.is_aside(layout)

    def is_pooled_over_sites(self, layout: Layout) -> bool:
        """Whether a random-effects summary answers the question in the place of all cases."""
        return any(
            result.layout.design == "sites"
            and result.layout.measure.name == layout.measure.name
            and not any(row.reason for row in result.estimates.values())
            for result in self._results.of_kind(MeasureResult)
        )

    def ranking(self, layout: Layout) -> Ranking | None:
        """That of this layout's measure, whatever the layout's strata."""
        place = layout.overall, layout.cutoff, layout.cases.horizon
        for part in self.parts(Ranking):
            if (part.layout.overall, part.layout.cutoff, part.layout.cases.horizon) == place:
                return part
        return None

    def is_in_benchmark(self, layout: Layout) -> bool:
        """Whether the benchmark table stands in for this layout's own table and sentences."""
        return any(part.is_main and layout in part.measures for part in self.parts(Benchmark))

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
        return Names(layout, self.nouns, self.read.ratings, self.direction)

    def labelled(self, points: pd.DataFrame, by: str = "series") -> pd.DataFrame:
        """A figure's curves, with labels for their names, and the models of `by` in order."""
        places = points[by].map(self.direction.printed_order)
        points = points.iloc[places.to_numpy().argsort(kind="stable")]
        names = [column for column in ("series", "panel") if column in points]
        return points.assign(**{column: points[column].map(self.label) for column in names})

    def threshold(self, condition: str, value: float) -> str:
        """A cut-off, as the word that it stands for if the ratings are words."""
        return self.read.ratings.get(condition, {}).get(value) or exact(value)

    def new_and_standard(self, first: str, second: str) -> tuple[str, str]:
        """The side of a pair that a one-sided test may show to be better, and then the other."""
        return (second, first) if self.options.alternative == "less" else (first, second)

    # Sentences

    def state(self, statement: Statement, *, leads: bool = False) -> None:
        """Add a main result. One that `leads` comes before the others."""
        statements = self.leading if leads else self.statements
        statements.append(statement)

    def warn(self, text: str) -> None:
        """Add a note that may change a conclusion."""
        self.notes.append(Note.warning(text))

    def note(self, text: str) -> None:
        self.notes.append(Note(text))

    def account(self, text: str) -> None:
        """Add to the account of what was read."""
        self.notes.append(Note.account(text))

    def describe(self, place: Place, text: str) -> None:
        """Add a sentence to the methods, without its capital and its full stop."""
        self.methods.append(Step(place, text))

    # Tables and figures

    def timed(self, title: str) -> str:
        """Add the horizon, if any, to a title. One that names a quantity has it already."""
        return f"{title} at {self.when}" if self.when else title

    def show(
        self,
        name: str,
        title: str,
        table: TableBuilder,
        footnotes: Sequence[str] = (),
        *,
        source: str = "",
        main: bool = False,
        topic: str = "",
        methods: Iterable[Step] = (),
        is_for_authors: bool = False,
    ) -> None:
        """Add a printed table, unless it has no lines. A report shows those that are `main`.

        `source` is the data table that holds its numbers, if that has another name. `methods` has
        those that the builder does not know of.
        """
        header, body = table.header_and_body()
        if not body:
            return
        printed = Table(
            name,
            source or name,
            title,
            header,
            body,
            list(dict.fromkeys(filter(None, footnotes))),
            stubs=max(len(table.stub_headings), 1),
            main=main,
            is_for_authors=is_for_authors,
            topic=topic or name,
            methods=[*methods, *table.methods()],
        )
        self.tables.append(printed.with_letters(table.small_sample_note()))

    def show_long(self, show: Callable[["Draft"], None], *, main: bool) -> None:
        """For tables with a line per pair. Unless they are main ones, `show` runs on demand."""
        if main:
            show(self)
            return
        draft = copy(self)  # with the style and the horizon of this moment
        draft.tables = []

        def tables() -> list[Table]:
            show(draft)
            return [table for table in draft.tables if isinstance(table, Table)]

        self.tables.append(LaterTables(tables))

    def draw(
        self,
        kind: str,
        title: str,
        data: Callable[[], pd.DataFrame],
        axis_label: str = "",
        details: str = "",
        *,
        main: bool = False,
        topic: str = "",
        methods: Iterable[Step] = (),
        style: NumberStyle | None = None,
    ) -> None:
        """Add a figure, with the fields of a `Drawing`. A second of a kind is named `kind_2`."""
        if self.when:
            data = partial(_with_timed_panels, data, self.when)
        number = 1 + sum(other.kind == kind for other in self.drawings.values())
        name = kind if number == 1 else f"{kind}_{number}"
        self.drawings[name] = Drawing(
            kind,
            title,
            data,
            style or self.style,
            axis_label,
            details,
            main,
            topic or kind,
            [*methods],
        )

    def finish(self, title: str, record: str) -> Paper:
        if self.read.roles:
            table = TableBuilder("File")
            for file, column, role, reason in self.read.roles:
                line = table.add_line(file)
                line |= {"Column": Cell(column), "Role": Cell(role), "Reason": Cell(reason)}
            self.show("columns", "The role of each column", table, is_for_authors=True)
        self.describe(Place.SOFTWARE, f"analyses were performed with rocstrata {__version__}")
        first = _FIRST_TABLES_OF_YES_NO if self.included.cases.yes_no else _FIRST_TABLES
        statements = dict.fromkeys([*self.leading, *self.statements])
        return Paper(
            title,
            sorted(statements, key=lambda statement: statement.is_method),
            sorted(self.tables, key=lambda table: (not table.main, _place(table.name, first))),
            list(dict.fromkeys(self.notes)),
            self.methods,
            record,
            self.cases,
            dict(sorted(self.drawings.items(), key=lambda item: _place_of_figure(item[1]))),
            self.style,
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


@section.register
def _direction(part: Direction, draft: Draft) -> None:
    """It has no words of its own, and the draft has it from the start."""


def plotted(effect: Effect) -> dict[str, object]:
    """An estimate and its limits, under the names that the figures take."""
    return {"estimate": effect.value, "low": effect.low, "high": effect.high}


def _default_unit(cases: CaseSummary, options: Options) -> str:
    if options.datasets_are_cases:
        return "data set"
    if cases.of_folds:
        return "fold"
    return "sample" if cases.outcome == "memberships" else "case"


def _with_timed_panels(data: Callable[[], pd.DataFrame], when: str) -> pd.DataFrame:
    points = data()
    panels = [f"{name}, at {when}" if name else f"At {when}" for name in points["panel"]]
    return points.assign(panel=panels)


def _place(name: str, first: Sequence[str]) -> int:
    return first.index(name) if name in first else len(first)


def _place_of_figure(drawing: Drawing) -> tuple[bool, int]:
    return not drawing.main, _place(drawing.kind, _FIRST_FIGURES)
