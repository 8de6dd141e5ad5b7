"""One self-contained page, which is also what a notebook shows."""

import base64
from html import escape

from rocstrata.report.manuscript import (
    Division,
    Heading,
    Items,
    Manuscript,
    Numbered,
    Picture,
    Prose,
    Shown,
)
from rocstrata.report.markup import marked_up, with_numbers
from rocstrata.report.sizes import column_width
from rocstrata.report.table import Cell, Table

_PAGE_EMS = 60  # the width of an upright printed page
_STYLE = """
.rocstrata {font: 15px/1.5 Georgia, 'Times New Roman', serif; max-width: 60em; margin: 2em auto;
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
.rocstrata a {color: #005A8C} .rocstrata .whole {white-space: nowrap}
.rocstrata h3 {font-size: 1em; break-after: avoid} .rocstrata li {font-size: .9em}
.rocstrata .turned {font-size: .9em} .rocstrata tr {break-inside: avoid}
.rocstrata button {font: 12px sans-serif; margin-top: .3em; cursor: pointer}
@page turned {size: landscape}
@media print {.rocstrata nav, .rocstrata button {display: none}
  .rocstrata {margin: 0; font-size: 10.5pt} .rocstrata section {overflow: visible}
  .rocstrata {max-width: none} .rocstrata .turned {page: turned; font-size: 1em}
  .rocstrata .new-page {break-before: page} .rocstrata table {font-size: 9pt}
  .rocstrata th, .rocstrata td {padding: .2em .45em}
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


def render(manuscript: Manuscript) -> str:
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{marked_up(manuscript.title or 'rocstrata', escape, '{}')}</title>\n</head>\n"
        f"<body>\n{fragment(manuscript, buttons=True)}<script>{_SCRIPT}</script>\n"
        "</body>\n</html>\n"
    )


def fragment(manuscript: Manuscript, *, buttons: bool = False) -> str:
    # The last two classes keep a notebook's MathJax away from names such as $x$.
    lines = [f"<style>{_STYLE}</style>", '<div class="rocstrata tex2jax_ignore mathjax_ignore">']
    if not buttons:  # a notebook shows the warnings first, as the terminal does
        lines += [f'<p class="warning">Warning: {_prose(text)}</p>' for text in manuscript.warnings]
    for block in manuscript.blocks():
        match block:
            case Heading():
                kind = ' class="new-page"' if block.new_page else ""
                lines.append(f"<h{block.level}{kind}>{_text(block.text)}</h{block.level}>")
                if block.opens_supplement:
                    lines += _contents(manuscript.supplement)
            case Prose():
                lines.append(f"<p>{block.written(_prose, _link)}</p>")
            case Items():
                lines += ["<ul>", *(f"<li>{_prose(text)}</li>" for text in block.texts), "</ul>"]
            case Numbered():
                lines.append(_table(block.number, block.table, buttons))
            case Picture():
                lines.append(_figure(block))
    return "\n".join([*lines, "</div>\n"])


def _link(item: Shown, text: str = "") -> str:
    kind = "table" if isinstance(item, Numbered) else "figure"
    return f'<a href="#{kind}-{item.number}">{text or item.number}</a>'


def _contents(division: Division) -> list[str]:
    links = [_link(t, f"Table {t.number}. {_text(t.table.title)}") for t in division.tables]
    links += [_link(p, f"Figure {p.number}. {_text(p.drawing.title)}") for p in division.figures]
    items = "".join(f"<li>{link}</li>" for link in links)
    return [f"<nav><b>Contents</b><ul>{items}</ul></nav>"] if len(links) > 2 else []


def _figure(picture: Picture) -> str:
    source = "data:image/svg+xml;base64," + base64.b64encode(picture.image(".svg")).decode()
    name = f"Figure {picture.number}"
    return (
        f'<figure id="figure-{picture.number}"><img alt="{name}" src="{source}">'
        f"<figcaption><b>{name}.</b> {_prose(picture.legend)}</figcaption></figure>"
    )


def _prose(text: str) -> str:
    return with_numbers(text, lambda number: f'<span class="whole">{_text(number)}</span>', _text)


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


def _table(number: str, table: Table, button: bool) -> str:
    columns = range(len(table.header))
    padding = [table.padding(j) for j in columns]
    kinds = [' class="number"' if table.is_numeric(j) else "" for j in columns]
    head = "".join(f'<th scope="col"{kinds[j]}>{_text(table.header[j])}</th>' for j in columns)
    rows = [
        "<tr>" + "".join(_cell(row[j], padding[j][i]) for j in columns) + "</tr>"
        for i, row in enumerate(table.rows)
    ]
    width = sum(column_width(table, j) + 1 for j in columns)
    turned = ' class="turned"' if width > _PAGE_EMS else ""
    notes = [_prose(" ".join(table.footnotes))] if table.footnotes else []
    notes += [f"<sup>{mark}</sup> {_prose(note)}" for mark, note in table.lettered]
    return "\n".join(
        [
            f'<section id="table-{number}"{turned}>'
            f"<table><caption>Table {number}. {_text(table.title)}</caption>",
            f"<thead><tr>{head}</tr></thead><tbody>",
            *rows,
            "</tbody></table>",
            *(f'<p class="note">{note}</p>' for note in notes),
            "<button>Copy for Word</button></section>" if button else "</section>",
        ]
    )
