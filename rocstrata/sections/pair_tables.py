"""Print families of pairwise differences, one to a table or several stacked under row labels."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rocstrata.report.table import Cell, capital
from rocstrata.results.comparisons import Tested
from rocstrata.sections.columns import Column, stubs
from rocstrata.sections.draft import Draft
from rocstrata.sections.family import PrintedFamily, legend
from rocstrata.sections.methods import CLASSICAL_P

_NAMES_AS_HEADER = 44  # characters in all; longer names are numbered in a matrix's header


class _PairLine(NamedTuple):
    labels: Sequence[str]
    pvalues: Mapping[str, float]


@dataclass(frozen=True)
class PairTables:
    """`families` share one level, and are keyed by their row labels, which `headings` name."""

    draft: Draft
    families: Mapping[tuple[str, ...], PrintedFamily]
    subject: str
    headings: Sequence[str] = ()
    source: str = "comparisons"

    @classmethod
    def of(cls, family: PrintedFamily, source: str = "comparisons") -> "PairTables":
        return cls(family.draft, {(): family}, f"{family.quantity} {family.title}", (), source)

    @property
    def is_adjusted(self) -> bool:
        return any(family.is_adjusted for family in self.families.values())

    def show_differences(
        self,
        name: str,
        footnotes: Sequence[str],
        *,
        before: Sequence[Column] = (),
        after: Sequence[Column] = (),
        note: Callable[[Tested], str] = lambda row: "",
        main: bool = False,
    ) -> None:
        """With more columns `before` and `after` the usual ones, and a note for each difference."""
        families = list(self.families.values())
        family_of = {row: family for family in families for row in family.pairs.tested}
        labels = {
            row: [*key, family.name(row)]
            for key, family in self.families.items()
            for row in family.pairs.tested
        }

        def own(column: Callable[[PrintedFamily], Column]) -> Column:
            """Each family has its own unit."""
            made = {family: column(family) for family in families}
            return Column(made[families[0]].heading, lambda row: made[family_of[row]].cell(row))

        def effect(family: PrintedFamily) -> Column:
            is_odd = family.pairs.word != families[0].pairs.word
            mark = f"A {family.pairs.word}." * is_odd
            return family.effect(f"{word} ({self.draft.ci})", lambda row: note(row) or mark)

        make, word = families[0].make, capital(families[0].pairs.word)
        columns = [
            *stubs([*self.headings, "Comparison"], labels.__getitem__),
            *before,
            own(lambda family: family.make.number("First", "estimate_x", "")),
            own(lambda family: family.make.number("Second", "estimate_y", "")),
            own(effect),
            make.pvalue(),
            self.is_adjusted and make.pvalue("Adjusted p", "pvalue_adjusted"),
            any(f.own for f in families) and make.pvalue(CLASSICAL_P, "pvalue_classical", ""),
            *after,
        ]
        how = "divided by" if families[0].pairs.is_ratio else "minus"
        meaning = f"{word}s are the first {how} the second; CI = confidence interval"
        meaning += (
            ", not adjusted."
            if self.is_adjusted and families[0].pairs.adjustment != "max-t"
            else "."
        )
        footnotes = [meaning, *footnotes, *(family.caveat for family in families), legend(families)]
        title = f"{word}s in {self.subject}"
        self.draft.show(
            name, title, columns, list(labels), footnotes, source=self.source, main=main
        )

    def show_matrix(self, heading: str, footnotes: Sequence[str], *, main: bool = False) -> bool:
        """Unadjusted p below the diagonal and adjusted p above it, if there is such a matrix."""
        families = list(self.families.values())
        matrices = {key: f.matrix() for key, f in self.families.items() if f.pairs.has_matrix}
        names = list(dict.fromkeys(name for matrix in matrices.values() for name in matrix))
        headers = {name: name for name in names}
        if is_numbered := sum(map(len, names)) > _NAMES_AS_HEADER:
            headers = {name: f"({i})" for i, name in enumerate(names, 1)}
        lines = [
            _PairLine([*key, f"{headers[name]} {name}" if is_numbered else name], pvalues)
            for key, matrix in matrices.items()
            for name, pvalues in matrix.items()
        ]

        def column(name: str) -> Column:
            def cell(line: _PairLine) -> Cell:
                p = line.pvalues.get(name, math.nan)
                return Cell() if math.isnan(p) else families[0].make.cells.pvalue(p)

            return Column(headers[name], cell)

        columns = stubs([*self.headings, heading], lambda line: line.labels)
        columns += map(column, names if self.is_adjusted else names[:-1])
        layout = "Unadjusted p below the diagonal, adjusted p above it." * self.is_adjusted
        title = f"P-values for differences in {self.subject}"
        footnotes = [layout, *footnotes, legend(families)]
        self.draft.show("pvalues", title, columns, lines, footnotes, source=self.source, main=main)
        return bool(matrices)
