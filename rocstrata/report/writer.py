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
from rocstrata.report.content import Paper
from rocstrata.report.manuscript import (
    Analysis,
    Manuscript,
    Picture,
    lay_out,
    methods_of,
    notes_of,
    other_notes_of,
    records_of,
    references_of,
    slug,
    tables_alone,
    unused,
)
from rocstrata.report.markup import plain
from rocstrata.report.references import bibtex
from rocstrata.report.table import Table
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
        analyses = self.analyses
        text = " ".join(paragraph.text for paragraph in methods_of(analyses))
        cited = " ".join(map(str, references_of(analyses).values()))
        return plain(text) + (f" References: {cited}" if cited else "")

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
            return {target: self._bibliography()}
        format = output.TABLE_SUFFIXES[suffix]
        if format not in _LINKED:
            return {target: self.encode(format, table, full=True)}
        manuscript = self.manuscript(table)
        stems = {}
        images: dict[Path, bytes | None] = {}
        for picture in manuscript.figures:
            stem = stems[picture.name] = f"{slug(target.stem) or 'report'}_{picture.stem}"
            images[target.with_name(stem + _LINKED[format])] = picture.image(_LINKED[format])
        return {target: _written(replace(manuscript, figure_files=stems), format), **images}

    def _folder(self, target: Path, table: str | None, figure: str | None) -> dict[str, bytes]:
        whole = self.manuscript(None)
        pictures = [*whole.figures, *whole.extras]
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
        for name, frame in _safely_named(self._chosen(table)).items():
            files[f"{name}.csv"] = _bytes(data.table_csv(frame))
        files["methods.txt"] = _bytes(f"{self.methods}\n")
        files["refs.bib"] = self._bibliography()
        for picture in pictures:
            for suffix in output.FIGURE_SUFFIXES:
                files[stems[picture.name] + suffix] = picture.image(suffix)
        if self._is_document:
            files["results.json"] = self.encode("json", None)
        if self.recipe is not None:
            files["analysis.toml"] = _bytes(self.recipe(target))
        return files

    def _json(self, table: str | None) -> dict[str, Any]:
        """With a table's name, it has that table alone, and all the words."""
        whole = {analysis.name: analysis for analysis in self.analyses}
        by_name = {item.name: _as_json(whole[item.name], item.data) for item in self._chosen(table)}
        return {"schema": data.SCHEMA, "analyses": by_name} if self._is_document else by_name[""]

    def _bibliography(self) -> bytes:
        return bibtex(references_of(self.analyses)).encode()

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
        return Picture(analysis.qualified(short), drawing, analysis.style, drawing.legend)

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
                alone = Paper("", [], shown, _without_account(paper.notes), [])
                chosen.append(replace(analysis, paper=alone, data={source: analysis.data[source]}))
        if not chosen:
            names = listing(dict.fromkeys(known), most=30)
            raise InputError(f"There is no table '{name}'. Choose from {names}.")
        return chosen

    def _check_printed(self, table: str | None) -> None:
        if not self.printed_tables(table):
            raise InputError(f"Table '{table}' is data only. Write it as CSV, JSON or Excel.")

    def manuscript(self, table: str | None) -> Manuscript:
        if table is None:
            return lay_out(self.title, self.analyses)
        self._check_printed(table)
        return tables_alone(self._chosen(table))

    def printed_tables(self, name: str | None) -> list[Table]:
        """Those of that name, or all. A table that is data only has none."""
        return [table for analysis in self._chosen(name) for table in analysis.paper.tables]

    def for_terminal(self, table: str | None, width: int = 100, *, full: bool = False) -> "Text":
        from rich.text import Text

        from rocstrata.report import terminal

        views = []
        if table is None and self._is_document and self.title:
            views.append(terminal.render(Paper(self.title, [], [], [], ""), width, full=False))
        for analysis in self._chosen(table):
            title = ": ".join(filter(None, [analysis.heading, analysis.paper.title]))
            is_full = full or analysis.is_full or table is not None
            views.append(terminal.render(replace(analysis.paper, title=title), width, full=is_full))
        return Text("\n").join(views)

    def encode(self, format: str, table: str | None, *, full: bool = False) -> bytes:
        check_choice("format", format, get_args(Format))
        if format in _WRITERS:
            return _written(self.manuscript(table), format)
        if format == "text":
            self._check_printed(table)
            return _bytes(self.for_terminal(table, full=full).plain)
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
