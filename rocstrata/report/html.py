"""One self-contained page, which is also what a notebook shows."""

import base64
from html import escape

from rocstrata.report.table import Cell, Document, Table, marked_up

_STYLE = """
.rocstrata {font: 15px/1.5 Georgia, 'Times New Roman', serif; max-width: 52em; margin: 2em auto;
  padding: 0 1em; color: #111; background: #fff; overflow-wrap: break-word}
.rocstrata h1 {font-size: 1.6em} .rocstrata h2 {font-size: 1.2em; break-after: avoid}
.rocstrata .warning {border-left: 4px solid #D55E00; padding-left: .7em}
.rocstrata figure {margin: 2em 0; break-inside: avoid}
.rocstrata img {max-width: 100%; zoom: 1.35}
.rocstrata figcaption, .rocstrata .note {font-size: .85em; margin: .3em 0}
.rocstrata section {margin: 2em 0; overflow-x: auto; break-inside: avoid}
.rocstrata table {border-collapse: collapse; border-top: 2px solid; border-bottom: 2px solid;
  font: .92em/1.4 'Times New Roman', 'Liberation Serif', serif; min-width: 60%}
.rocstrata caption {text-align: left; font-weight: bold; padding-bottom: .4em}
.rocstrata th {border-bottom: 1px solid; vertical-align: bottom}
.rocstrata th, .rocstrata td {padding: .2em .7em; text-align: left}
.rocstrata td {vertical-align: top} .rocstrata sup, .rocstrata sub {line-height: 0}
.rocstrata .number {text-align: center} .rocstrata td.number {white-space: nowrap}
.rocstrata td.number sup {display: inline-block; width: 0}
.rocstrata [data-before]::before {content: attr(data-before); visibility: hidden}
.rocstrata [data-after]::after {content: attr(data-after); visibility: hidden}
@media print {.rocstrata {margin: 0; font-size: 10.5pt} .rocstrata section {overflow: visible}
  .rocstrata img {zoom: 1}}
"""


def render(document: Document) -> str:
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{marked_up(document.title or 'rocstrata', escape, '{}')}</title>\n</head>\n"
        f"<body>\n{fragment(document)}</body>\n</html>\n"
    )


def fragment(document: Document) -> str:
    # The last two classes keep a notebook's MathJax away from names such as $x$.
    lines = [f"<style>{_STYLE}</style>", '<div class="rocstrata tex2jax_ignore mathjax_ignore">']
    if document.title:
        lines.append(f"<h1>{_text(document.title)}</h1>")
    lines += [f'<p class="warning"><b>Warning.</b> {_text(w)}</p>' for w in document.warnings]
    if document.findings:
        lines.append(f"<p>{_text(' '.join(document.findings))}</p>")
    for number, (caption, svg) in enumerate(document.figures(), 1):
        source = "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()
        lines.append(
            f'<figure><img alt="Figure {number}" src="{source}">'
            f"<figcaption><b>Figure {number}.</b> {_text(caption)}</figcaption></figure>"
        )
    lines += [_table(number, table) for number, table in document.journal_tables()]
    if document.notes:
        lines += [
            "<h2>Notes</h2>",
            "<ul>",
            *(f"<li>{_text(n)}</li>" for n in document.notes),
            "</ul>",
        ]
    if document.methods:
        lines += ["<h2>Methods</h2>", f"<p>{_text(document.methods)}</p>"]
    return "\n".join([*lines, "</div>\n"])


def _text(text: str) -> str:
    return marked_up(text, escape, "<sub>{}</sub>")


def _cell(cell: Cell, padding: tuple[str, str]) -> str:
    text = f"<b>{_text(cell.text)}</b>" if cell.bold else _text(cell.text)
    text += f"<sup>{cell.mark}</sup>" if cell.mark else ""
    if not cell.numeric:
        return f"<td>{text}</td>"
    sides = zip(("before", "after"), padding, strict=True)
    pads = "".join(f' data-{side}="{escape(pad)}"' for side, pad in sides if pad)
    return f'<td class="number"{pads}>{text}</td>'


def _table(number: int, table: Table) -> str:
    columns = range(len(table.header))
    padding = [table.padding(j) for j in columns]
    kinds = [' class="number"' * table.is_numeric(j) for j in columns]
    head = "".join(f'<th scope="col"{kinds[j]}>{_text(table.header[j])}</th>' for j in columns)
    rows = [
        "<tr>" + "".join(_cell(row[j], padding[j][i]) for j in columns) + "</tr>"
        for i, row in enumerate(table.rows)
    ]
    notes = [_text(" ".join(table.footnotes))] if table.footnotes else []
    notes += [f"<sup>{mark}</sup> {_text(note)}" for mark, note in table.lettered]
    return "\n".join(
        [
            f"<section><table><caption>Table {number}. {_text(table.title)}</caption>",
            f"<thead><tr>{head}</tr></thead><tbody>",
            *rows,
            "</tbody></table>",
            *(f'<p class="note">{note}</p>' for note in notes),
            "</section>",
        ]
    )
