"""How models, measures, columns and groups are printed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

from rocstrata.errors import InputError
from rocstrata.notes import Note, NoteKind
from rocstrata.phrases import listing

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
            if label in {other for name, other in new.items() if name != old}:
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

    def original(self, name: str) -> str:
        """The file's name, for an option that takes either that or its label."""
        if name in self.new:
            return name
        return Renaming({label: old for old, label in self.new.items()})(name)

    def unused(self, names: Iterable[str], nouns: Iterable[str]) -> list[Note]:
        """A note on each label that changes no name or noun. None may take another's name."""
        known = set(names)
        if taken := [label for label in self.new.values() if label in known - self.new.keys()]:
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
