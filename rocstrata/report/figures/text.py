"""Users' text as matplotlib takes it, and the room that it needs."""

import textwrap
from functools import lru_cache

from matplotlib import rcParams
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from rocstrata.report.figures.fonts import in_first_font
from rocstrata.report.markup import marked_up, numbers_in, unbroken


def label(text: object, width: int = 24) -> str:
    """Wrapped, and with dollar signs kept from starting a formula."""
    # A subscript makes its line a formula, and formulas have no fallback fonts.
    subscript = "$_{{{}}}$" if in_first_font(str(text)) else "_{}"
    numbers = [len(piece) for piece, is_number in numbers_in(str(text)) if is_number]
    lines = textwrap.wrap(unbroken(str(text)), max([width, *numbers]), break_on_hyphens=False)
    return "\n".join(
        marked_up(line.replace("\u00a0", " "), lambda piece: piece.replace("$", r"\$"), subscript)
        for line in lines
    )


def width_of(text: str) -> float:
    """Of a label's longest line, in type sizes."""
    families = tuple(rcParams["font.family"])
    return max(_width(line, families) for line in text.split("\n"))


@lru_cache(maxsize=4096)
def _width(line: str, families: tuple[str, ...]) -> float:
    font = FontProperties(family=list(families), size=10)
    return (
        text_to_path.get_text_width_height_descent(line, font, ismath=False)[0] / 10 if line else 0
    )
