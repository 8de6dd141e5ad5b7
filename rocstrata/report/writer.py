"""How one analysis, or several, become text and files."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import pandas as pd

from rocstrata.choices import Format
from rocstrata.errors import InputError, check_choice
from rocstrata.notes import READING, Note, NoteKind
from rocstrata.phrases import listing, suggestion
from rocstrata.report import data, folder, output
from rocstrata.report.analysis import Analysis, methods_of, notes_of, other_notes_of, records_of
from rocstrata.report.content import Paper
from rocstrata.report.layout import lay_out, tables_alone, unused
from rocstrata.report.manuscript import Manuscript, Picture, slug
from rocstrata.report.markup import plain
from rocstrata.report.methods import Place
from rocstrata.report.references import bibtex, cited_in
from rocstrata.version import __version__

if TYPE_CHECKING:
    from rich.text import Text

_WRITERS = {"markdown": "markdown", "latex": "latex", "html": "html", "docx": "word"}
_LINKED = {"latex": ".pdf", "markdown": ".png"}  # formats whose figures are files beside them
_LONGEST_SHEET_NAME = 28  # Excel takes 31 letters, and a number may follow


@dataclass(frozen=True, eq=False)
class Writer:
    title: str
    analyses: Sequence[Analysis]
    inputs: Sequence[Path] = ()  # which no output may overwrite
    # Given a folder, the text of the analysis file that gives all this again from there.
    recipe: Callable[[Path], str] | None = None

    @property
    def _is_document(self) -> bool:
        return bool(self.analyses[0].name)

    @property
    def warnings(self) -> list[str]:
        return [*map(plain, notes_of(self.analyses, NoteKind.WARNING))]

    @property
    def notes(self) -> list[str]:
        return [*self.warnings, *map(plain, other_notes_of(self.analyses))]

    @property
    def methods(self) -> str:
        text = " ".join(methods_of(self.analyses))
        cited = " ".join(map(str, cited_in(text).values()))
        return plain(text) + (f" References: {cited}" if cited else "")

    def in_full(self) -> "Writer":
        """With every table and figure."""
        return replace(self, analyses=[replace(item, is_full=True) for item in self.analyses])

    def files(
        self, path: str | os.PathLike[str], table: str | None, figure: str | None
    ) -> dict[Path, bytes | None]:
        target = Path(path)
        suffix = target.suffix.lower()
        if output.is_folder(path):
            return folder.with_list(target, self._folder(target, table, figure))
        if suffix in output.FIGURE_SUFFIXES:
            return {target: self.picture(figure).image(suffix)}
        if suffix == ".bib":
            return {target: bibtex(self.manuscript(None).references).encode()}
        format = output.TABLE_SUFFIXES[suffix]
        if format not in _LINKED:
            return {target: (self.in_full() if format == "text" else self).encode(format, table)}
        manuscript = self.manuscript(table)
        stems = {}
        images: dict[Path, bytes | None] = {}
        for picture in manuscript.figures:
            stem = stems[picture.name] = f"{slug(target.stem) or 'report'}_{picture.stem}"
            images[target.with_name(stem + _LINKED[format])] = picture.image(_LINKED[format])
        return {target: _written(replace(manuscript, figure_files=stems), format), **images}

    def _folder(self, target: Path, table: str | None, figure: str | None) -> dict[str, bytes]:
        whole = self.manuscript(None)
        pictures = whole.figures
        if figure is not None:
            picked = self.picture(figure)
            pictures = [picture for picture in pictures if picture.name == picked.name] or [picked]
        stems: dict[str, str] = {}
        for picture in pictures:
            stem = picture.stem if self._is_document else f"figure_{picture.name}"
            stems[picture.name] = unused(stem, stems.values(), "{}_{}")
        # With one figure picked, the files of the others are not there to link to.
        manuscript = replace(whole, figure_files=stems) if figure is None else whole
        if table is not None:
            manuscript = self.manuscript(table)
        files = {
            f"report{suffix}": _written(manuscript, output.TABLE_SUFFIXES[suffix])
            for suffix in (".html", ".docx", ".md", ".tex")
        }
        files["tables.tex"] = _written(tables_alone(self._chosen(table)), "latex")
        files["tables.xlsx"] = self.encode("xlsx", table)
        files["report.json"] = self.encode("json", table)
        for name, frame in _safely_named([*map(self._with_main_data, self._chosen(table))]).items():
            files[f"{name}.csv"] = _bytes(data.table_csv(frame))
        files["methods.txt"] = _bytes(f"{self.methods}\n")
        files["refs.bib"] = bibtex(whole.references).encode()
        for picture in pictures:
            for suffix in output.FIGURE_SUFFIXES:
                files[stems[picture.name] + suffix] = picture.image(suffix)
        if self.recipe is not None:
            files["analysis.toml"] = _bytes(self.recipe(target))
        return files

    def _with_main_data(self, analysis: Analysis) -> Analysis:
        """The data tables that get a CSV file each. The workbook and the JSON have all."""
        if analysis.is_full or len(analysis.data) == 1:
            return analysis
        names = {table.source for table in analysis.tables}
        if not self._is_document:
            names |= {"estimates", "comparisons"}
        frames = {name: frame for name, frame in analysis.data.items() if name in names}
        return replace(analysis, make_data=frames.copy)

    def _json(self, table: str | None) -> dict[str, Any]:
        """With a table's name, it has that table alone, and all the words."""
        whole = {analysis.name: analysis for analysis in self.analyses}
        by_name = {item.name: _as_json(whole[item.name], item.data) for item in self._chosen(table)}
        return {"schema": data.SCHEMA, "analyses": by_name} if self._is_document else by_name[""]

    def picture(self, name: str | None) -> Picture:
        """By its name, with or without that of its analysis; by default, the first main one."""
        analyses = self.analyses
        figures = [(analysis, short) for analysis in analyses for short in analysis.drawings]
        if not figures:
            raise InputError("This report has no figure. Choose a table format, such as .docx.")
        if name is None:
            matches = [(a, short) for a in analyses for short in a.main_figures] or figures
        else:
            matches = [(a, short) for a, short in figures if name in (short, a.qualified(short))]
            if not matches:
                known = [analysis.qualified(short) for analysis, short in figures]
                raise InputError(f"There is no figure '{name}'. {suggestion(name, known)}")
        analysis, short = matches[0]
        drawing = analysis.drawings[short]
        return Picture(analysis.qualified(short), drawing, drawing.legend)

    def _chosen(self, name: str | None) -> Sequence[Analysis]:
        """The analyses; or, given a table's name, those that have it, with nothing else."""
        analyses = self.analyses
        if name is None:
            return analyses
        chosen = []
        known: list[str] = []
        for analysis in analyses:
            paper, short = analysis.paper, name.removeprefix(analysis.qualified(""))
            known += map(analysis.qualified, [*(t.name for t in paper.tables), *analysis.data])
            shown = paper.named(short)
            if shown or short in analysis.data:
                source = shown[0].source if shown else short
                notes = [*_changes_of_method(paper), *_without_account(paper.notes)]
                alone = Paper("", (), shown, notes, drawings=paper.drawings, style=paper.style)
                numbers = {source: analysis.data[source]}
                chosen.append(
                    replace(analysis, paper=alone, make_data=numbers.copy, main_tables=shown)
                )
        if not chosen:
            names = listing(dict.fromkeys(known), most=30)
            raise InputError(f"There is no table '{name}'. Choose from {names}.")
        return chosen

    def _check_printed(self, table: str | None) -> None:
        if not self.prints(table):
            raise InputError(f"Table '{table}' is data only. Write it as CSV, JSON or Excel.")

    def manuscript(self, table: str | None) -> Manuscript:
        if table is None:
            return lay_out(self.title, self.analyses)
        self._check_printed(table)
        return tables_alone(self._chosen(table))

    def prints(self, table: str | None) -> bool:
        """Whether it has a printed table of that name, or any. A data table may have none."""
        return any(analysis.paper.entries for analysis in self._chosen(table))

    def for_terminal(self, table: str | None, width: int = 100) -> "Text":
        from rich.text import Text

        from rocstrata.report import terminal

        views = [terminal.render(analysis, width) for analysis in self._chosen(table)]
        if table is None and self._is_document and self.title:
            views.insert(0, terminal.heading(self.title, width) + "\n")
        return Text("\n").join(views)

    def encode(self, format: str, table: str | None) -> bytes:
        check_choice("format", format, get_args(Format))
        if format in _WRITERS:
            return _written(self.manuscript(table), format)
        if format == "text":
            self._check_printed(table)
            return _bytes(self.for_terminal(table).plain)
        if format == "json":
            return _bytes(data.json_text(self._json(table)))
        notes = [f"Warning: {text}" for text in self.warnings]
        notes += map(plain, other_notes_of(self.analyses))
        notes += records_of(self.analyses)
        if format == "csv":
            frames = {
                analysis.qualified(name): frame
                for analysis in self._chosen(table)
                for name, frame in analysis.data.items()
            }
            return _bytes(data.csv_text(frames, notes if table is None else []))
        from rocstrata.report import excel

        sheets = _safely_named(self._chosen(table), _LONGEST_SHEET_NAME)
        return excel.render(sheets, notes, self.methods)


def _as_json(analysis: Analysis, tables: Mapping[str, pd.DataFrame]) -> dict[str, Any]:
    alone = Writer("", [analysis])
    return {
        "schema": data.SCHEMA,
        "version": __version__,
        "settings": data.strict(analysis.settings),
        "warnings": alone.warnings,
        "findings": analysis.paper.findings,
        "tables": {name: data.records(frame) for name, frame in tables.items()},
        "notes": alone.notes,
        "methods": alone.methods,
    }


def _safely_named(analyses: Sequence[Analysis], most: int = 100) -> Mapping[str, pd.DataFrame]:
    """The data tables, under names that a file or a sheet can have."""
    frames: dict[str, pd.DataFrame] = {}
    for analysis in analyses:
        for short, frame in analysis.data.items():
            start = slug(analysis.name).lower()[: max(most - len(short) - 1, 0)]
            frames[unused(f"{start}_{short}" if start else short, frames, "{}_{}")] = frame
    return frames


def _written(manuscript: Manuscript, format: str) -> bytes:
    return _bytes(import_module(f"rocstrata.report.{_WRITERS[format]}").render(manuscript))


def _bytes(content: str | bytes) -> bytes:
    return content.encode(errors="replace") if isinstance(content, str) else content


def _without_account(notes: Sequence[Note]) -> list[Note]:
    """For a table on its own, which comes first: what was read leads the notes below it."""
    reading = [Note(note.text) for note in notes if note.kind in READING]
    return [*reading, *(note for note in notes if note.kind not in READING)]


def _changes_of_method(paper: Paper) -> list[Note]:
    """A table on its own has no methods, but must say where a check changed how it was made."""
    of_checks = [s for s in paper.statements if s.is_method and s.methods[0].place is Place.CHECKS]
    return [Note(str(statement)) for statement in of_checks]
