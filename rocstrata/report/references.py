"""A reference, as text and as BibTeX."""

import re
import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import NamedTuple


class Reference(NamedTuple):
    authors: str
    title: str
    source: str
    doi: str = ""

    def __str__(self) -> str:
        text = f"{self.authors}. {self.title}. {self.source}."
        return f"{text} doi:{self.doi}" if self.doi else text


@cache
def known_references() -> dict[str, Reference]:
    entries = tomllib.loads(files(__package__).joinpath("references.toml").read_text("utf-8"))
    return {key: Reference(**entry) for key, entry in entries.items()}


def bibtex(references: Mapping[str, Reference]) -> str:
    return "\n".join(_entry(key, reference) for key, reference in references.items())


def cited_in(text: str) -> dict[str, Reference]:
    """The references whose short forms, such as 'Holm 1979', are in the text."""
    return {key: item for key, item in sorted(known_references().items()) if key in text}


def _bibtex_name(author: str) -> str:
    """'Metz CE' becomes 'Metz, C. E.', and 'Dartigues J-F' 'Dartigues, J.-F.'."""
    if author == "et al":
        return "others"
    name, is_junior = author.removesuffix(" Jr"), author.endswith(" Jr")
    surname, _, letters = name.rpartition(" ")
    initials = "-".join(" ".join(f"{letter}." for letter in part) for part in letters.split("-"))
    return f"{surname}, Jr, {initials}" if is_junior else f"{surname}, {initials}"


def _entry(key: str, reference: Reference) -> str:
    authors = map(_bibtex_name, reference.authors.split(", "))
    fields = {"author": " and ".join(authors), "title": f"{{{reference.title}}}"}
    article = re.fullmatch(r"(?:In: .*\. )?(.+) (\d{4});(\d+)(?:\((.+)\))?:(\S+)", reference.source)
    if article:
        names = ("journal", "year", "volume", "number", "pages")
        fields.update(zip(names, article.groups(), strict=True))
        fields["pages"] = fields["pages"].replace("-", "--")
    else:
        year = re.findall(r"\d{4}", key)[0]
        fields |= {"howpublished": re.sub(rf"[;,]? {year}$", "", reference.source), "year": year}
    fields["doi"] = reference.doi
    lines = [
        f"  {name} = {{{value}}},".replace("&", r"\&") for name, value in fields.items() if value
    ]
    label = re.sub(r"\W|et al|\band\b", "", key)
    return "\n".join([f"@{'article' if article else 'misc'}{{{label},", *lines, "}\n"])
