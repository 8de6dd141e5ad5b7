"""LaTeX, for pdflatex: a manuscript, or tables for `\\input` that need only booktabs."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

from rocstrata.report.manuscript import (
    Block,
    Heading,
    Items,
    Manuscript,
    Numbered,
    Picture,
    Prose,
    Shown,
)
from rocstrata.report.markup import marked_up, plain, with_numbers
from rocstrata.report.sizes import column_width, ems, narrowest_names, row_lines, table_lines
from rocstrata.report.table import Cell, Table

# These commands need no package. pylatexenc also writes some that do, such as \CYRM and \dh, at
# which pdflatex would stop, and it leaves [ and * as they are, which break a row of a table.
_LETTERS = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho"
_GREEK = f"{_LETTERS} varsigma sigma tau upsilon phi chi psi omega".split()
_MATH = (
    {chr(ord("α") + i): "o" if name == "omicron" else f"\\{name}" for i, name in enumerate(_GREEK)}
    | {char: f"\\{_GREEK[ord(char) - ord('Α')].title()}" for char in "ΓΔΘΛΞΠΣΦΨΩ"}
    | {"−": "-", "<": "{<}", ">": "{>}", "|": "|", "≥": r"{\geq}", "≤": r"{\leq}", "≠": r"{\neq}"}
    | {"±": r"{\pm}", "×": r"{\times}", "²": "{}^2", "³": "{}^3", "∞": r"\infty", "µ": r"\mu"}
    | {"°": r"{}^\circ", "→": r"{\to}", "≈": r"{\approx}", "\\": r"\backslash", "~": r"{\sim}"}
    | {"·": r"{\cdot}", "√": r"\surd", "↑": r"{\uparrow}", "↓": r"{\downarrow}", "†": r"{}^\dagger"}
)  # fmt: skip
_ESCAPES = (
    {char: f"${code}$" for char, code in _MATH.items()}
    | {char: f"\\{char}" for char in "&%$#_{}"}
    | {"^": r"\^{}", "[": "{[}", "]": "{]}", "*": "{*}", "`": r"\`{}", '"': r'\texttt{"}'}
    | {"—": "---", "–": "--", "’": "'", "‘": "`", "“": "``", "”": "''", "…": r"\dots{}"}
    | {"ß": r"\ss{}", "ø": r"\o{}", "Ø": r"\O{}", "æ": r"\ae{}", "Æ": r"\AE{}", "ł": r"\l{}"}
    | {"Ł": r"\L{}", "œ": r"\oe{}", "ı": r"\i{}", "\u00a0": "~", "€": r"\texteuro{}"}
)
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
                    "`'^~=u.\"rHvc", strict=True))  # fmt: skip

_EM = 8  # points, at \footnotesize
_PADDING = 8
_LINE = 10  # points, as are all widths and heights without another unit
_MOST_WAITING = 12  # floats
_WIDEST_WORD = 11  # ems
_NARROWEST_NAMES = 56
_ONE_OF_TWO = 215  # the width of a column, in a paper that has two
_TALLEST_FIGURE = 540
# A plain table is shrunk so far to stay upright, and so far to stay whole.
_SMALLEST_UPRIGHT, _SMALLEST = 0.6, 0.5


class _Page(NamedTuple):
    width: int
    height: int


_ARTICLE = _Page(345, 550)  # what tables alone are made for
_MANUSCRIPT = _Page(469, 650)
_OPENING = r"""% Compile this file for the manuscript.
% In a document of your own, \input gives its tables alone, which need booktabs.
\newif\ifmanuscript
\expandafter\ifx\csname @nodocument\endcsname\relax\else\manuscripttrue\fi
\ifmanuscript
\documentclass{article}
\usepackage[margin=1in]{geometry}
\usepackage{booktabs,graphicx}
\setlength{\emergencystretch}{4em}
\renewcommand{\topfraction}{.95}\renewcommand{\bottomfraction}{.95}
\renewcommand{\textfraction}{.05}\renewcommand{\floatpagefraction}{.8}
\setcounter{topnumber}{9}\setcounter{totalnumber}{9}
\begin{document}
\fi"""
_CLOSING = r"\ifmanuscript\def\next{\end{document}}\expandafter\next\fi"
_SUPPLEMENT = r"""\clearpage
\setcounter{table}{0}\renewcommand{\thetable}{S\arabic{table}}
\setcounter{figure}{0}\renewcommand{\thefigure}{S\arabic{figure}}"""
# A document that has only booktabs still compiles, and pdflatex turns the table by itself.
_TURN = r"""\providecommand{\turned}[1]{\ifdefined\rotatebox\rotatebox{90}{#1}\else
  \ifdefined\pdfsetmatrix\sbox0{#1}\hbox to\dimexpr\ht0+\dp0{\kern\ht0\vrule width0pt height\wd0
  \pdfsave\pdfsetmatrix{0 1 -1 0}\smash{\rlap{\box0}}\pdfrestore\hss}\else#1\fi\fi}"""
# It shrinks a table to the width of the document's own line, and to the first argument at least.
_SHRINK = r"""\providecommand{\shrunk}[2]{{\sbox2{#2}\dimen4=#1pt\ifdim#1\wd2>\linewidth
  \dimen4=\dimexpr1pt*\linewidth/\wd2-1sp\relax\fi\edef\by{\csname strip@pt\endcsname\dimen4}%
  \ifdefined\scalebox\scalebox{\by}{\box2}\else\ifdefined\pdfsetmatrix\hbox to\by\wd2{\vrule
  width0pt height\by\ht2 depth\by\dp2\pdfsave\pdfsetmatrix{\by\space0 0 \by}\smash{\rlap{\box2}}%
  \pdfrestore\hss}\else\box2\fi\fi}}"""


def render(manuscript: Manuscript) -> str:
    warnings = "".join(f"% Warning: {plain(text)}\n" for text in manuscript.warnings)
    blocks = _whole(manuscript) if manuscript.is_whole else _alone(manuscript)
    for use, definition in ((r"\turned{", _TURN), (r"\shrunk{", _SHRINK)):
        if any(use in block for block in blocks):
            blocks.insert(1, definition)
    return warnings + "\n\n".join(filter(None, blocks)) + "\n"


def _alone(manuscript: Manuscript) -> list[str]:
    notes = "\n".join(f"% Note: {plain(note)}" for note in manuscript.notes)
    return [r"% Needs \usepackage{booktabs}.", *_tables(manuscript.tables, _ARTICLE), notes]


def _whole(manuscript: Manuscript) -> list[str]:
    blocks = [_OPENING]
    for are_tables, run in groupby(manuscript.blocks(), lambda block: isinstance(block, Numbered)):
        if are_tables:
            blocks += _tables([item for item in run if isinstance(item, Numbered)], _MANUSCRIPT)
        else:
            blocks += [r"\ifmanuscript", *(_block(block, manuscript) for block in run), r"\fi"]
    return [*blocks, _CLOSING]


def _tables(tables: Sequence[Numbered], page: _Page) -> list[str]:
    blocks = []
    floats = [block for item in tables for block in _floats(item, page)]
    for count, block in enumerate(floats, 1):
        blocks.append(block)
        # LaTeX gives up once too many floats are waiting for a page.
        if count % _MOST_WAITING == 0:
            blocks.append(r"\clearpage")
    return blocks


def _block(block: Block, manuscript: Manuscript) -> str:
    match block:
        case Heading(level=1):
            return rf"\begin{{center}}\Large\bfseries {_prose(block.text)}\end{{center}}"
        case Heading():
            section = "section" if block.level == 2 else "subsection"
            command = rf"\{section}*{{{_prose(block.text)}}}"
            if block.opens_supplement:
                return f"{_SUPPLEMENT}\n{command}"
            # Or tables and figures that wait for room would land among the lists.
            return f"\\clearpage\n{command}" if block.after_floats or block.new_page else command
        case Prose():
            return block.written(_prose, _ref)
        case Items():
            items = [rf"\item {_prose(text)}" for text in block.texts]
            return "\n".join([r"\begin{itemize}\small\raggedright", *items, r"\end{itemize}"])
    assert isinstance(block, Picture)
    return _figure(block, manuscript.figure_files.get(block.name))


def _ref(item: Shown) -> str:
    if isinstance(item, Numbered):
        return rf"\ref{{tab:{item.label}}}"
    return rf"\ref{{fig:{item.number}}}"


def _figure(picture: Picture, stem: str | None) -> str:
    image = r"\fbox{To get the figure, write this manuscript to a file.}"
    if stem is not None:
        width, height = picture.figure.get_size_inches() * 72
        width *= min(_MANUSCRIPT.width / width, _TALLEST_FIGURE / height, 1)
        name = f"{stem}.pdf"
        image = (
            rf"\IfFileExists{{{name}}}{{\includegraphics[width={int(width)}pt]{{{name}}}}}"
            r"{\fbox{The file of this figure is missing.}}"
        )
    caption = rf"\caption{{{_prose(picture.legend)}}}\label{{fig:{picture.number}}}"
    return "\n".join([r"\begin{figure}[!htbp]", r"\centering", image, caption, r"\end{figure}"])


def _character(char: str) -> str:
    if char in _ESCAPES or char.isascii():
        return _ESCAPES.get(char, char)
    base, *accents = list(unicodedata.normalize("NFD", char))
    if base.isascii() and len(accents) == 1 and accents[0] in _ACCENTS:
        return f"\\{_ACCENTS[accents[0]]}{{{base}}}"
    # pdflatex stops at a character that its fonts lack; other engines can set it as it is.
    return rf"\ifdefined\Umathchar {char}\else{{[U+{ord(char):04X}]}}\fi{{}}"


def _escape(text: str) -> str:
    """Hyphens in a row are kept apart, or they would become a dash."""
    return "{}".join("".join(map(_character, piece)) for piece in re.split("(?<=-)(?=-)", text))


def _text(text: str) -> str:
    return marked_up(text, _escape, r"\textsubscript{{{}}}")


def _widths(table: Table, room: int) -> list[int]:
    """A first column of long names gives way, if that lets the table fit."""
    first, *others = (math.ceil(column_width(table, j) * _EM) for j in range(len(table.header)))
    left = room - sum(others) - _PADDING * len(others)
    if left >= max(_NARROWEST_NAMES, narrowest_names(table) * _EM) and not table.is_numeric(0):
        first = min(first, left)
    return [first, *others]


def _fits(widths: Sequence[int], room: int, columns: Iterable[int]) -> bool:
    return sum(widths[j] + _PADDING for j in columns) - _PADDING <= room


def _floats(item: Numbered, page: _Page) -> list[str]:
    """Upright if it fits; or else turned; and only then in parts.

    A plain table (the style ml) is shrunk instead, if it stays legible. Otherwise `scale` is 0.
    """
    table = item.table
    is_plain = item.style.name == "ml" and not table.has_prose
    widths = _plain_widths(table) if is_plain else _widths(table, page.width)
    is_turned = not _fits(widths, page.width, range(len(widths)))
    turned_page, scale = _Page(page.height - _LINE, page.width), 0.0
    if is_plain:
        upright, turned = (_scale(table, widths, room) for room in (page, turned_page))
        if max(upright, turned) >= _SMALLEST:
            is_turned = upright < min(turned, _SMALLEST_UPRIGHT)
            scale = turned if is_turned else upright
    if is_turned:
        page = turned_page
        widths = widths if is_plain else _widths(table, page.width)

    floats: list[str] = []
    for part in [table] if scale else table.split(partial(_fits, widths, page.width)):
        pages = [list(range(len(table.rows)))] if scale else _pages(part, page)
        for rows in pages:
            lines = [r"\centering"]
            if floats:
                lines.append(r"\addtocounter{table}{-1}")
                lines.append(rf"\caption{{{_prose(table.title + ' (continued)')}}}")
            else:
                lines.append(rf"\caption{{{_prose(table.title)}}}")
                lines.append(rf"\label{{tab:{item.label}}}")
            lines.append(r"\smallskip\footnotesize\setlength{\tabcolsep}{4pt}")
            tabular = _plain_tabular(part, rows) if is_plain else _tabular(part, rows, page.width)
            if 0 < scale < 1 or (scale and not _fits(widths, _ONE_OF_TWO, range(len(widths)))):
                tabular = [rf"\shrunk{{{_scale_by_height(table, page):g}}}{{%", *tabular, "}"]
            lines += tabular
            if rows is pages[-1]:
                lines += _footnotes(part)
            if is_turned:
                lines = [rf"\centering\turned{{\begin{{minipage}}{{{page.width}pt}}", *lines]
                lines.append(r"\end{minipage}}")
            floats.append("\n".join([r"\begin{table}[!htbp]", *lines, r"\end{table}"]))
    return floats


def _scale(table: Table, widths: Sequence[int], page: _Page) -> float:
    """The size, up to 1, at which all of a plain table fits the page."""
    width = sum(widths) + _PADDING * (len(widths) - 1)
    return min(page.width / width, _scale_by_height(table, page))


def _scale_by_height(table: Table, page: _Page) -> float:
    lines = page.height / _LINE - _lines_around(table, page)
    return min(math.floor(100 * lines / (len(table.rows) + 1)) / 100, 1)


def _lines_around(table: Table, page: _Page) -> int:
    """The caption's larger type, and the rules, take about three lines more than their text."""
    return table_lines(table, page.width / _EM) - sum(row_lines(table)) + 3


def _pages(table: Table, page: _Page) -> list[list[int]]:
    """The rows of each page."""
    heights = row_lines(table)
    room = max(page.height // _LINE - _lines_around(table, page), 10)
    pages: list[list[int]] = [[]]
    used = 0
    for i, height in enumerate(heights):
        if pages[-1] and used + height > room:
            pages, used = [*pages, []], 0
        pages[-1].append(i)
        used += height
    return pages


def _plain_widths(table: Table) -> list[int]:
    """Nothing wraps in a plain table."""
    return [
        math.ceil(_EM * max(map(ems, [header, *(cell.text for cell in table.column(j))])))
        for j, header in enumerate(table.header)
    ]


def _plain_tabular(table: Table, rows: list[int]) -> list[str]:
    """Nothing but the cells' text, for a person to edit."""
    specs = ["c" if table.is_numeric(j) else "l" for j in range(len(table.header))]
    body = [[_bold(cell) + _superscript(cell) for cell in table.rows[i]] for i in rows]
    for cells in body[1:]:
        if table.stubs > 1 and cells[0]:  # a block begins
            cells[0] = rf"\midrule {cells[0]}"
    return _booktabs(specs, [*map(_text, table.header)], body)


def _booktabs(specs: list[str], heads: list[str], body: list[list[str]]) -> list[str]:
    return [
        rf"\begin{{tabular}}{{@{{}}{''.join(specs)}@{{}}}}",
        r"\toprule",
        " & ".join(heads) + r" \\",
        r"\midrule",
        *(" & ".join(cells) + r" \\" for cells in body),
        r"\bottomrule",
        r"\end{tabular}",
    ]


def _tabular(table: Table, rows: list[int], room: int) -> list[str]:
    widths = _widths(table, room)
    specs, heads, columns = [], [], []
    for j, header in enumerate(table.header):
        box, cells = f"{{{widths[j]}pt}}", table.column(j)
        if table.is_numeric(j):
            columns.append([*map(_number, cells, table.padding(j))])
        else:
            texts = (_name(cell.text) + _mark(cell) for cell in cells)
            columns.append([rf"\parbox[t]{box}{{\raggedright {text}\strut}}" for text in texts])
        specs.append("c" if table.is_numeric(j) else "l")
        alignment = r"\centering" if table.is_numeric(j) else r"\raggedright"
        heads.append(rf"\parbox[b]{box}{{{alignment} {_name(header)}\strut}}")
    return _booktabs(specs, heads, [[column[i] for column in columns] for i in rows])


def _name(text: str) -> str:
    """Text that may break anywhere inside a word too long for a column."""
    return " ".join(
        r"\allowbreak{}".join(map(_escape, word)) if ems(word) > _WIDEST_WORD else _text(word)
        for word in text.split()
    )


def _superscript(cell: Cell) -> str:
    return rf"\textsuperscript{{{cell.mark}}}" if cell.mark else ""


def _mark(cell: Cell) -> str:
    return rf"\rlap{{{_superscript(cell)}}}" if cell.mark else ""


def _bold(cell: Cell) -> str:
    return rf"\textbf{{{_text(cell.text)}}}" if cell.bold else _text(cell.text)


def _number(cell: Cell, padding: tuple[str, str]) -> str:
    if not cell.text:
        return ""
    before, after = (rf"\phantom{{{_escape(pad)}}}" if pad else "" for pad in padding)
    return before + _bold(cell) + _mark(cell) + after


def _footnotes(table: Table) -> list[str]:
    notes = [_prose(" ".join(table.footnotes))] if table.footnotes else []
    notes += [rf"\textsuperscript{{{mark}}}{_prose(note)}" for mark, note in table.lettered]
    if not notes:
        return []
    return [r"\par\smallskip", r"\parbox{\linewidth}{\raggedright " + "\\par\n".join(notes) + "}"]


def _prose(text: str) -> str:
    return with_numbers(text, lambda number: rf"\mbox{{{_text(number)}}}", _words)


def _words(text: str) -> str:
    return " ".join(_name(word) if len(word) > 40 else _text(word) for word in text.split(" "))
