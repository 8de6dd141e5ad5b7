"""LaTeX for `\\input`: it needs only booktabs, and compiles with pdflatex."""

import math
import re
import unicodedata

from rocstrata.report.table import (
    MOST_COLUMNS,
    NAME_EMS,
    Cell,
    Paper,
    Table,
    ems,
    marked_up,
    plain,
)

_LETTERS = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho"
_GREEK = f"{_LETTERS} varsigma sigma tau upsilon phi chi psi omega".split()
_MATH = (
    {chr(ord("α") + i): "o" if name == "omicron" else f"\\{name}" for i, name in enumerate(_GREEK)}
    | {char: f"\\{_GREEK[ord(char) - ord('Α')].title()}" for char in "ΓΔΘΛΞΠΣΦΨΩ"}
    | {"−": "-", "<": "{<}", ">": "{>}", "|": "|", "≥": r"{\geq}", "≤": r"{\leq}", "≠": r"{\neq}"}
    | {"±": r"{\pm}", "×": r"{\times}", "²": "{}^2", "³": "{}^3", "∞": r"\infty", "µ": r"\mu"}
    | {"°": r"{}^\circ", "→": r"{\to}", "≈": r"{\approx}", "\\": r"\backslash", "~": r"{\sim}"}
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

# A standard article's text is 345 pt wide, and 550 pt high; these are at \footnotesize.
_EM = 8
_PADDING = 8
_PAGE = 345
_LINES_PER_PAGE = 36
_MOST_WAITING = 16
_NARROWEST_NAMES = 56


def render(document: Paper) -> str:
    blocks = [r"% Needs \usepackage{booktabs}."]
    seen: dict[str, int] = {}
    for table in document.tables:
        seen[table.name] = seen.get(table.name, 0) + 1
        label = table.name.replace("_", "-") + (
            f"-{seen[table.name]}" if seen[table.name] > 1 else ""
        )
        for block in _floats(table, label):
            # LaTeX gives up once too many floats are waiting for a page.
            blocks += [block, r"\clearpage"] if len(blocks) % _MOST_WAITING == 0 else [block]
    comments = [f"% Note: {plain(note)}" for note in document.notes]
    if document.methods:
        comments.append(f"% Methods: {_text(document.methods)}")
    comments += [f"% Reference: {_text(str(item))}" for item in document.references.values()]
    opening = (
        ("Warning", document.warnings),
        ("Read", document.read),
        ("Finding", document.statements),
    )
    warnings = "\n".join(f"% {kind}: {plain(text)}" for kind, texts in opening for text in texts)
    return "\n\n".join(filter(None, [warnings, *blocks, "\n".join(comments)])) + "\n"


def _character(char: str) -> str:
    if char in _ESCAPES or char.isascii():
        return _ESCAPES.get(char, char)
    base, *accents = list(unicodedata.normalize("NFD", char))
    if base.isascii() and len(accents) == 1 and accents[0] in _ACCENTS:
        return f"\\{_ACCENTS[accents[0]]}{{{base}}}"
    # pdflatex stops at a character that its fonts lack; other engines can set it as it is.
    return rf"\ifdefined\Umathchar {char}\else{{[U+{ord(char):04X}]}}\fi{{}}"


def _escape(text: str) -> str:
    return "{}".join("".join(map(_character, piece)) for piece in re.split("(?<=-)(?=-)", text))


def _text(text: str) -> str:
    return marked_up(text, _escape, r"\textsubscript{{{}}}")


def _width(table: Table, j: int) -> int:
    """A first column of long names gives way, if that keeps the table in one piece."""
    if j or len(table.header) > MOST_COLUMNS:
        return math.ceil(table.width(j) * _EM)
    left = _PAGE - sum(_width(table, k) + _PADDING for k in range(1, len(table.header)))
    wanted = math.ceil(table.width(0) * _EM)
    word = max(ems(w) for cell in table.column(0) for w in [*cell.text.split(), table.header[0]])
    return min(wanted, left) if left >= max(_NARROWEST_NAMES, word * _EM) else wanted


def _floats(table: Table, label: str) -> list[str]:
    widths = [_width(table, j) for j in range(len(table.header))]

    def fits(columns: list[int]) -> bool:
        width = sum(widths[j] + _PADDING for j in columns) - _PADDING
        return len(columns) <= MOST_COLUMNS and width <= _PAGE

    floats: list[str] = []
    for part in table.split(fits):
        pages: list[list[int]] = [[]]
        used = 0
        for i, row in enumerate(part.rows):
            height = max(
                (
                    int(ems(c.text) / min(NAME_EMS - 2, max(widths[0] / _EM - 1, 5)))
                    for c in row
                    if not c.numeric
                ),
                default=0,
            )
            if used + height >= _LINES_PER_PAGE:
                pages, used = [*pages, []], 0
            pages[-1].append(i)
            used += height + 1
        for rows in pages:
            title = table.title + (" (continued)" if floats else "")
            lines = [r"\begin{table}[htbp]", r"\centering"]
            if floats:
                lines.append(r"\addtocounter{table}{-1}")
            lines += [rf"\caption{{{_text(title)}}}"] + (
                [rf"\label{{tab:{label}}}"] if not floats else []
            )
            lines += [r"\smallskip\footnotesize\setlength{\tabcolsep}{4pt}", *_tabular(part, rows)]
            lines += _footnotes(part) if rows is pages[-1] else []
            floats.append("\n".join([*lines, r"\end{table}"]))
    return floats


def _tabular(table: Table, rows: list[int]) -> list[str]:
    specs, heads, columns = [], [], []
    for j, header in enumerate(table.header):
        box, cells = f"{{{_width(table, j)}pt}}", table.column(j)
        if table.is_numeric(j):
            columns.append([*map(_number, cells, table.padding(j))])
        else:
            texts = (_name(cell.text) + _mark(cell) for cell in cells)
            columns.append([rf"\parbox[t]{box}{{\raggedright {text}\strut}}" for text in texts])
        specs.append("c" if table.is_numeric(j) else "l")
        alignment = r"\centering" if table.is_numeric(j) else r"\raggedright"
        heads.append(rf"\parbox[b]{box}{{{alignment} {_name(header)}\strut}}")
    body = [" & ".join(column[i] for column in columns) + r" \\" for i in rows]
    return [
        rf"\begin{{tabular}}{{@{{}}{''.join(specs)}@{{}}}}",
        r"\toprule",
        " & ".join(heads) + r" \\",
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}",
    ]


def _name(text: str) -> str:
    """Text that may break anywhere inside a word too long for a column."""
    return " ".join(
        r"\allowbreak{}".join(map(_escape, word)) if ems(word) > NAME_EMS - 1 else _text(word)
        for word in text.split()
    )


def _mark(cell: Cell) -> str:
    return rf"\rlap{{\textsuperscript{{{cell.mark}}}}}" if cell.mark else ""


def _number(cell: Cell, padding: tuple[str, str]) -> str:
    if not cell.text:
        return ""
    before, after = (rf"\phantom{{{_escape(pad)}}}" if pad else "" for pad in padding)
    text = rf"\textbf{{{_text(cell.text)}}}" if cell.bold else _text(cell.text)
    return before + text + _mark(cell) + after


def _footnotes(table: Table) -> list[str]:
    notes = [_prose(" ".join(table.footnotes))] if table.footnotes else []
    notes += [rf"\textsuperscript{{{mark}}}{_prose(note)}" for mark, note in table.lettered]
    if not notes:
        return []
    return [r"\par\smallskip", r"\parbox{\linewidth}{\raggedright " + "\\par\n".join(notes) + "}"]


def _prose(text: str) -> str:
    return " ".join(_name(word) if len(word) > 40 else _text(word) for word in text.split())
