"""What the pages that validation writes have in common."""

import textwrap
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def page(blocks):
    wrapped = [
        b if b.startswith(("|", "#")) else textwrap.fill(b, 100, break_on_hyphens=False)
        for b in blocks
        if b
    ]
    return "\n\n".join(wrapped) + "\n"
