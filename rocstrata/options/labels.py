"""How models, measures, columns and groups are printed."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

from rocstrata.errors import InputError
from rocstrata.notes import Note, NoteKind
from rocstrata.phrases import listing, shell_word

# What joins the parts of a name: a model and its confidence, crossed groups, crossed columns.
_JOINTS = (": ", " + ", "+")


@dataclass(frozen=True)
class Renaming:
    new: Mapping[str, str]

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        new: dict[str, str] = {}
        for text in texts:
            old, _, label = (part.strip() for part in text.partition("="))
            if not (old and label):
                raise InputError(f"--label takes OLD=NEW, such as 'vit=ViT-B/16', not '{text}'.")
            others = {other for name, other in new.items() if name != old and not _is_value(name)}
            if label in others and not _is_value(old):
                raise InputError(f"Two names have the label '{label}'. Give each its own.")
            new[old] = label
        return cls(new)

    def __call__(self, name: str) -> str:
        if name in self.new or not self.new:
            return self.new.get(name, name)
        for joint in _JOINTS:
            if joint in name:
                return joint.join(self(part) for part in name.split(joint))
        return name

    def of_value(self, column: str | None, value: str) -> str:
        """A label for `sex:1` holds in that column alone."""
        return self.new.get(f"{column}:{value}") or self(value)

    def original(self, name: str) -> str:
        """The file's name, for an option that takes either that or its label."""
        if name in self.new:
            return name
        return Renaming({label: old for old, label in self.new.items()})(name)

    def with_original(self, setting: str) -> str:
        """The same for the name in NAME=VALUE."""
        name, _, value = setting.rpartition("=")
        original = self.original(name.strip())
        return setting if original == name.strip() else f"{original}={value}"

    def check_codes(self, values: Iterable[tuple[str, str]]) -> None:
        """`values` are columns, each with one of its values. A 1 means something else in each."""
        columns: dict[str, list[str]] = {}
        for column, value in dict.fromkeys(values):
            if value in self.new and value.isdigit() and f"{column}:{value}" not in self.new:
                columns.setdefault(value, []).append(column)
        for value, names in columns.items():
            if len(names) > 1:
                raise InputError(
                    f"The label of '{value}' would hold in each of {listing(names)}. Name its "
                    f"column, as in --label {shell_word(f'{names[0]}:{value}={self.new[value]}')}."
                )

    def unused(self, names: Iterable[str], nouns: Iterable[str]) -> list[Note]:
        """A note on each label that changes no name or noun. None may take another's name."""
        known = set(names)
        labels = [label for old, label in self.new.items() if not _is_value(old)]
        if taken := [label for label in labels if label in known - self.new.keys()]:
            raise InputError(f"The label {listing(taken)} is another name already. Change it.")
        parts = {part for name in known for joint in _JOINTS for part in name.split(joint)}
        idle = [old for old in self.new if old not in known | parts | set(nouns)]
        return [
            Note(
                f"The label of '{old}' was not used: nothing printed has that name.",
                NoteKind.UNNEEDED,
            )
            for old in idle
        ]


def _is_value(name: str) -> bool:
    return bool(re.search(r":\S", name))
