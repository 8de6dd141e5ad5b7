"""Print families of pairwise differences, one to a table or several stacked under row labels."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rocstrata.report.table import Cell, capital
from rocstrata.unsplit.sections.draft import Draft, stub_cells
from rocstrata.unsplit.sections.methods import CLASSICAL_P
from rocstrata.unsplit.sections.pairwise import Pairwise, legend

_NAMES_AS_HEADER = 44  # characters in all; longer names are numbered in a matrix's header


@dataclass(frozen=True)
class PairTables:
    """`families` are keyed by their row labels, which `headings` name."""

    draft: Draft
    families: Mapping[tuple[str, ...], Pairwise]
    subject: str
    headings: Sequence[str] = ()
    source: str = "comparisons"

    @classmethod
    def of(cls, family: Pairwise, source: str = "comparisons") -> "PairTables":
        return cls(family.draft, {(): family}, f"{family.quantity} {family.title}", (), source)

    @property
    def adjusted(self) -> bool:
        return any(family.adjusted for family in self.families.values())

    def show_differences(
        self,
        name: str,
        footnotes: Sequence[str],
        extra: Mapping[str, Sequence[Cell]] | None = None,
        notes: Sequence[str] = (),
        after: Mapping[str, Sequence[Cell]] | None = None,
        *,
        main: bool = False,
    ) -> None:
        """With `extra` columns after the names, and a note for each difference."""
        extra, after, keys, body = extra or {}, after or {}, [], []
        beside = any(family.own for family in self.families.values())
        for key, family in self.families.items():
            cells = family.cells
            for i in family.tested:
                row, note = family.rows[i], notes[i] if notes else ""
                value, low, high, null = family.effect(i)
                keys.append([*key, " vs ".join(family.names[i])])
                body.append(
                    [
                        *(column[i] for column in extra.values()),
                        cells.number(row["estimate_x"]),
                        cells.number(row["estimate_y"]),
                        cells.interval(value, low, high, note, null),
                        cells.pvalue(row["pvalue"]),
                        *([cells.pvalue(row["pvalue_adjusted"])] if self.adjusted else []),
                        *([cells.pvalue(row["pvalue_classical"])] if beside else []),
                        *(column[i] for column in after.values()),
                    ]
                )
        word = capital(family.word)
        header = ["Comparison", *extra, "First", "Second", f"{word} ({self.draft.ci})", "p"]
        header += (["Adjusted p"] if self.adjusted else []) + [CLASSICAL_P] * beside + list(after)
        how = "divided by" if family.is_ratio else "minus"
        meaning = f"{word}s are the first {how} the second; CI = confidence interval"
        footnotes = [f"{meaning}, not adjusted." if self.adjusted else f"{meaning}.", *footnotes]
        footnotes += dict.fromkeys(family.caveat for family in self.families.values())
        self._show(name, f"{word}s in {self.subject}", header, keys, body, footnotes, main)

    def show_matrix(self, heading: str, footnotes: Sequence[str], *, main: bool = False) -> bool:
        """Unadjusted p below the diagonal and adjusted p above it, if there is such a matrix."""
        matrices = {key: f.matrix() for key, f in self.families.items() if f.has_matrix}
        names = list(dict.fromkeys(name for own, _ in matrices.values() for name in own))
        numbered = sum(map(len, names)) > _NAMES_AS_HEADER
        numbers = {name: f"({i})" for i, name in enumerate(names, 1)}
        columns = names if self.adjusted else names[:-1]
        keys, body = [], []
        for key, (own, values) in matrices.items():
            for name, line in zip(own, values, strict=True):
                found = {n: p for n, p in zip(own, line, strict=True) if not math.isnan(p)}
                keys.append([*key, f"{numbers[name]} {name}" if numbered else name])
                cells = self.families[key].cells
                body.append([cells.pvalue(found[n]) if n in found else Cell() for n in columns])
        header = [heading, *(numbers[name] if numbered else name for name in columns)]
        layout = "Unadjusted p below the diagonal, adjusted p above it." if self.adjusted else ""
        title = f"P-values for differences in {self.subject}"
        self._show("pvalues", title, header, keys, body, [layout, *footnotes], main)
        return bool(matrices)

    def _show(
        self,
        name: str,
        title: str,
        header: list[str],
        keys: list[list[str]],
        body: list[list[Cell]],
        footnotes: list[str],
        main: bool = False,
    ) -> None:
        self.draft.show(
            name,
            title,
            [*self.headings, *header],
            [[*stub, *cells] for stub, cells in zip(stub_cells(keys), body, strict=True)],
            [*footnotes, legend(list(self.families.values()))],
            source=self.source,
            stubs=len(self.headings) + 1,
            main=main,
        )
