"""How one analysis, or several, become text and files."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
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

if TYPE_CHECKING:
    from rich.text import Text

_WRITERS = {"markdown": "markdown", "latex": "latex", "html": "html", "docx": "word"}
_LINKED = {"latex": ".pdf", "markdown": ".png"}  # formats whose figures are files beside them
_LONGEST_SHEET_NAME = 28  # Excel takes 31 letters, and a number may follow


class Writable(ABC):
    """What `Report` and `Document` share."""

    if TYPE_CHECKING:

        @property
        def inputs(self) -> Sequence[Path]: ...

    @abstractmethod
    def analyses(self) -> list[Analysis]: ...

    @abstractmethod
    def _title(self) -> str: ...

    @abstractmethod
    def json_of(self, chosen: Sequence[Analysis]) -> dict[str, Any]: ...

    @abstractmethod
    def _figure_file(self, picture: Picture) -> str:
        """The name of a figure's files in a folder, without their suffix."""

    @abstractmethod
    def _further_files(self, target: Path) -> dict[str, bytes]:
        """What a folder gets besides the files that every folder has."""

    @property
    def warnings(self) -> list[str]:
        return [*map(plain, notes_of(self.analyses(), NoteKind.WARNING))]

    @property
    def notes(self) -> list[str]:
        return [*self.warnings, *map(plain, other_notes_of(self.analyses()))]

    @property
    def methods(self) -> str:
        analyses = self.analyses()
        text = " ".join(paragraph.text for paragraph in methods_of(analyses))
        cited = " ".join(map(str, references_of(analyses).values()))
        return plain(text) + (f" References: {cited}" if cited else "")

    def __repr__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        from rocstrata.report import html

        return html.fragment(self._manuscript(None))

    def render(
        self, format: Format = "text", *, table: str | None = None, full: bool = False
    ) -> str:
        """Return the report, or one table, as text, json, csv, markdown, latex or html.

        Text has the main tables alone, unless `full` is set here or in the analysis.
        """
        if format in ("docx", "xlsx"):
            raise InputError(f"A {format} file is not text. Use save('report.{format}').")
        return self.encode(format, table, full=full).decode()

    def save(
        self, path: str | os.PathLike[str], *, table: str | None = None, figure: str | None = None
    ) -> None:
        """Write the report in the format of the path's suffix, or the whole set into a folder.

        A manuscript goes to .docx, .html, .tex or .md, the last two with their figures beside
        them. Tables go to .xlsx, .csv, .json or .txt. In all of these, `table` picks one table.
        A figure goes to .pdf, .svg or .png, and `figure` picks it. The references go to .bib.
        """
        output.check_target(path, self.inputs)
        with output.temporary_space():
            files = self.files(path, table, figure)
        output.write_files(files, self.inputs)

    def files(
        self, path: str | os.PathLike[str], table: str | None, figure: str | None
    ) -> dict[Path, bytes | None]:
        target = Path(path)
        suffix = target.suffix.lower()
        if output.is_folder(path):
            return folder.with_list(target, self._folder(target, table, figure))
        if suffix in output.FIGURE_SUFFIXES:
            return {target: self._picture(figure).image(suffix)}
        if suffix == ".bib":
            return {target: self._bibliography()}
        format = output.TABLE_SUFFIXES[suffix]
        if format not in _LINKED:
            return {target: self.encode(format, table, full=True)}
        manuscript = self._manuscript(table)
        stems = {}
        images: dict[Path, bytes | None] = {}
        for picture in manuscript.figures:
            stem = stems[picture.name] = f"{slug(target.stem) or 'report'}_{picture.stem}"
            images[target.with_name(stem + _LINKED[format])] = picture.image(_LINKED[format])
        return {target: _written(replace(manuscript, figure_files=stems), format), **images}

    def _folder(self, target: Path, table: str | None, figure: str | None) -> dict[str, bytes]:
        whole = self._manuscript(None)
        pictures = [*whole.figures, *whole.extras]
        if figure is not None:
            picked = self._picture(figure)
            pictures = [picture for picture in pictures if picture.name == picked.name] or [picked]
        stems: dict[str, str] = {}
        for picture in pictures:
            stems[picture.name] = unused(self._figure_file(picture), stems.values(), "{}_{}")
        # With one figure picked, the files of the others are not there to link to.
        manuscript = replace(whole, figure_files=stems) if figure is None else whole
        if table is not None:
            manuscript = self._manuscript(table)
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
        return files | self._further_files(target)

    def _bibliography(self) -> bytes:
        return bibtex(references_of(self.analyses())).encode()

    def _picture(self, name: str | None) -> Picture:
        """By its name, with or without that of its analysis; by default, the first main one."""
        analyses = self.analyses()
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

    def _chosen(self, name: str | None) -> list[Analysis]:
        """The analyses; or, given a table's name, those that have it, with nothing else."""
        analyses = self.analyses()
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

    def _manuscript(self, table: str | None) -> Manuscript:
        if table is None:
            return lay_out(self._title(), self.analyses())
        self._check_printed(table)
        return tables_alone(self._chosen(table))

    def printed_tables(self, name: str | None) -> list[Table]:
        """Those of that name, or all. A table that is data only has none."""
        return [table for analysis in self._chosen(name) for table in analysis.paper.tables]

    def for_terminal(self, table: str | None, width: int = 100, *, full: bool = False) -> "Text":
        from rich.text import Text

        from rocstrata.report import terminal

        views = []
        if table is None and self.analyses()[0].name and self._title():
            views.append(terminal.render(Paper(self._title(), [], [], [], ""), width, full=False))
        for analysis in self._chosen(table):
            title = ": ".join(filter(None, [analysis.heading, analysis.paper.title]))
            is_full = full or analysis.is_full or table is not None
            views.append(terminal.render(replace(analysis.paper, title=title), width, full=is_full))
        return Text("\n").join(views)

    def encode(self, format: str, table: str | None, *, full: bool = False) -> bytes:
        check_choice("format", format, get_args(Format))
        if format in _WRITERS:
            return _written(self._manuscript(table), format)
        if format == "text":
            self._check_printed(table)
            return _bytes(self.for_terminal(table, full=full).plain)
        if format == "json":
            return _bytes(data.json_text(self.json_of(self._chosen(table))))
        notes = [f"Warning: {text}" for text in self.warnings]
        notes += map(plain, other_notes_of(self.analyses()))
        notes += records_of(self.analyses())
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


def recipe_file(recipe: Callable[[Path], str] | None, target: Path) -> dict[str, bytes]:
    return {} if recipe is None else {"analysis.toml": _bytes(recipe(target))}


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
