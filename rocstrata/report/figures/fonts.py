"""Fonts for the characters that the chosen one lacks, and a warning where there is none.

A fixed list of fallback fonts would miss most scripts on some system, so all fonts are searched.
"""

import unicodedata
import warnings
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import Any

import matplotlib
from matplotlib import font_manager, rcParams
from matplotlib.font_manager import FontEntry, FontProperties, fontManager
from matplotlib.ft2font import FT2Font

from rocstrata.phrases import listing
from rocstrata.report.markup import plain

# These have a box for every character, or pictures that matplotlib cannot draw.
_UNUSABLE = ("lastresort", "color")
_JOINS_LETTERS = matplotlib.__version_info__ >= (3, 11)


def _lacking(characters: Iterable[str], path: str) -> set[str]:
    try:
        font = FT2Font(path)
    except (OSError, RuntimeError):  # removed since matplotlib listed it
        return set(characters)
    return {character for character in characters if not font.get_char_index(ord(character))}


def _file_of(family: str) -> str:
    return fontManager.findfont(FontProperties(family=[family]))


def _needing_glyphs(text: str) -> set[str]:
    """Spaces, joiners and variation selectors need none."""
    unusual = (c for c in set(plain(text)) if not c.isascii() and not "\ufe00" <= c <= "\ufe0f")
    return {c for c in unusual if not c.isspace() and unicodedata.category(c) != "Cf"}


def in_first_font(text: str) -> bool:
    wanted = _needing_glyphs(text)
    return not wanted or not _lacking(wanted, _file_of(rcParams["font.family"][0]))


@cache
def _add_new_fonts() -> None:
    """Matplotlib lists the fonts once, and would miss one that was installed on our advice."""
    known = {entry.fname for entry in fontManager.ttflist}
    for path in sorted(set(font_manager.findSystemFonts()) - known):
        with suppress(OSError, RuntimeError, ValueError):
            fontManager.addfont(path)


def _installed() -> list[FontEntry]:
    """One upright face of each family: sans serif first, and in the same order on every run."""
    _add_new_fonts()
    faces: dict[str, FontEntry] = {}
    for entry in sorted(fontManager.ttflist, key=lambda e: ("Sans" not in e.name, e.name, e.fname)):
        name = entry.name.lower().replace(" ", "")
        if entry.style == "normal" and not any(word in name for word in _UNUSABLE):
            faces.setdefault(entry.name, entry)
    return list(faces.values())


def _is_truetype(path: str) -> bool:
    """The table `maxp` has version 1.0 with TrueType outlines, and 0.5 with PostScript ones."""
    profile = FT2Font(path).get_sfnt_table("maxp")
    return profile is not None and profile["version"] == (1, 0)


def settings_for(texts: Iterable[str]) -> dict[Any, Any]:
    """Matplotlib's settings that draw these texts. Warn of those that nothing here can draw."""
    texts, families = list(dict.fromkeys(texts)), list(rcParams["font.family"])
    missing = _needing_glyphs("".join(texts))
    for family in families:
        missing = missing and _lacking(missing, _file_of(family))
    settings: dict[Any, Any] = {"font.family": families}
    gaps = {font.name: _lacking(missing, font.fname) for font in _installed()} if missing else {}
    while gaps:
        # The font that has the most, so that one word is not set in several.
        family = min(gaps, key=lambda name: len(gaps[name] & missing))
        if missing <= gaps[family]:
            break
        missing &= gaps.pop(family)
        families.append(family)
        if not _is_truetype(_file_of(family)):
            settings |= {"pdf.fonttype": 3, "ps.fonttype": 3}  # type 42 holds only TrueType
    _warn(
        [text for text in texts if missing & set(text)],
        "Figures show boxes in {}: no font here has all the characters. Install one that has, "
        "such as a Noto font, or use other names.",
    )
    _warn(
        [] if _JOINS_LETTERS else [text for text in texts if _runs_leftward(text)],
        "Figures show {} from left to right. Install matplotlib 3.11 or later, or use other names.",
    )
    return settings


def _runs_leftward(text: str) -> bool:
    return any(unicodedata.bidirectional(character) in ("R", "AL") for character in text)


def _warn(texts: list[str], message: str) -> None:
    if texts:
        warnings.warn(message.format(listing(map(plain, texts), most=5)), stacklevel=5)
