"""One self-contained page, which is also what a notebook shows."""

import base64
import re
from html import escape

from rocstrata.report.table import Cell, Paper, Table, marked_up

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
.rocstrata nav {font-size: .85em; border: 1px solid #CCC; padding: .4em 1em}
.rocstrata nav ul {columns: 22em; margin: .4em 0; padding-left: 1em}
.rocstrata a {color: #005A8C} .rocstrata .read {font-size: .9em; color: #444}
.rocstrata button {font: 12px sans-serif; margin-top: .3em; cursor: pointer}
@media print {.rocstrata nav, .rocstrata button {display: none}
  .rocstrata {margin: 0; font-size: 10.5pt} .rocstrata section {overflow: visible}
  .rocstrata img {zoom: 1; max-height: 8.5in; object-fit: contain}}
"""
# The copy has its rules as inline styles, which are all that Word keeps.
_SCRIPT = """
document.querySelectorAll('.rocstrata button').forEach(button => button.onclick = () => {
  const copy = button.parentNode.cloneNode(true), rule = '1pt solid black';
  copy.querySelector('button').remove();
  copy.querySelector('table').style.borderCollapse = 'collapse';
  copy.querySelectorAll('th').forEach(c => c.style.borderTop = c.style.borderBottom = rule);
  copy.querySelectorAll('tbody tr:last-child td').forEach(c => c.style.borderBottom = rule);
  copy.querySelectorAll('.number').forEach(c => c.style.textAlign = 'center');
  document.addEventListener('copy', event => {
    event.clipboardData.setData('text/html', copy.innerHTML);
    event.clipboardData.setData('text/plain', button.parentNode.querySelector('table').innerText);
    event.preventDefault();
  }, {once: true});
  button.textContent = document.execCommand('copy') ? 'Copied' : 'Select the table to copy it';
});
"""


def render(document: Paper) -> str:
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{marked_up(document.title or 'rocstrata', escape, '{}')}</title>\n</head>\n"
        f"<body>\n{fragment(document, buttons=True)}<script>{_SCRIPT}</script>\n</body>\n</html>\n"
    )


def fragment(document: Paper, *, buttons: bool = False) -> str:
    # The last two classes keep a notebook's MathJax away from names such as $x$.
    lines = [f"<style>{_STYLE}</style>", '<div class="rocstrata tex2jax_ignore mathjax_ignore">']
    if document.title:
        lines.append(f"<h1>{_text(document.title)}</h1>")
    lines += [f'<p class="warning"><b>Warning.</b> {_text(w)}</p>' for w in document.warnings]
    if document.read:
        lines.append(f'<p class="read">{_text(" ".join(document.read))}</p>')
    if document.statements:
        lines += ["<ul>", *(f"<li>{_text(text)}</li>" for text in document.statements), "</ul>"]
    lines += _body(document, buttons)
    if document.notes:
        lines += [
            "<h2>Notes</h2>",
            "<ul>",
            *(f"<li>{_text(n)}</li>" for n in document.notes),
            "</ul>",
        ]
    if document.methods:
        lines += ["<h2>Methods</h2>", f"<p>{_text(document.methods)}</p>"]
    if document.references:
        items = (
            f'<li class="note">{_text(str(item))}</li>' for item in document.references.values()
        )
        lines += ["<h2>References</h2>", "<ul>", *items, "</ul>"]
    return "\n".join([*lines, "</div>\n"])


def _body(document: Paper, buttons: bool) -> list[str]:
    """The tables, each followed by its figures, with the contents after the first."""
    names = [table.name for table in document.tables]
    figures = [
        (next((names.index(name) + 1 for name in beside if name in names), 1), caption, svg)
        for caption, svg, beside in document.figures()
    ]
    blocks, contents, drawn = [], [], 0
    parts = document.journal_tables()
    for number, table in enumerate(document.tables, 1):
        blocks.append(
            f'<a id="table-{number}"></a>'
            + "\n".join(_table(n, p, buttons) for n, p in parts if n == number)
        )
        contents.append(
            f'<li><a href="#table-{number}">Table {number}. {_text(table.title)}</a></li>'
        )
        for _, caption, svg in (figure for figure in figures if figure[0] == number):
            drawn += 1
            source = "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()
            blocks.append(
                f'<figure id="figure-{drawn}"><img alt="Figure {drawn}" src="{source}">'
                f"<figcaption><b>Figure {drawn}.</b> {_text(caption)}</figcaption></figure>"
            )
            title = _text(re.split(r"[.:] ", caption)[0].removesuffix("."))
            contents.append(f'<li><a href="#figure-{drawn}">Figure {drawn}. {title}</a></li>')
    if len(contents) > 2:
        blocks.insert(1, f"<nav><b>Contents</b><ul>{''.join(contents)}</ul></nav>")
    return blocks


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


def _table(number: int, table: Table, button: bool) -> str:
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
            "<button>Copy for Word</button></section>" if button else "</section>",
        ]
    )
