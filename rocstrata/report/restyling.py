"""Change how a finished report is printed: its style, digits, percentages and labels."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from rocstrata.errors import InputError
from rocstrata.options import DECLARED, Options
from rocstrata.options.labels import Renaming


@dataclass(frozen=True)
class Restyling:
    values: Mapping[str, Any]  # of the options that change

    @classmethod
    def of(cls, of_analyses: Sequence[Options], **given: Any) -> Self:
        """Check a call's keywords. None leaves an option as it is."""
        values = {name: value for name, value in given.items() if value is not None}
        for name, value in values.items():
            is_taken = any(name in options.accepted for options in of_analyses)
            if not is_taken and value is not False:
                raise InputError(f"{name} does not apply to this kind of report. Leave it out.")
            if name != "style":  # a choice is checked against the signature
                values[name] = DECLARED[name].checked(name, value)
        return cls(values)

    def applied_to(self, options: Options) -> Options:
        """The options of a run that had asked for this."""
        values = {name: value for name, value in self.values.items() if name in options.accepted}
        if "label" in values:
            if options.value and "value" in Renaming.of(values["label"]).new:
                raise InputError(
                    "The label of 'value' names the measure, and so says which way is better. "
                    "Pass it to the analysis itself."
                )
            labels = replace(options, label=(*options.label, *values["label"])).labels
            values["label"] = tuple(f"{old}={new}" for old, new in labels.new.items())
        given = set(options.given) - values.keys()
        given |= {name for name, value in values.items() if value != DECLARED[name].default}
        in_order = dict.fromkeys([*options.accepted, *options.given])
        return replace(options, given=tuple(name for name in in_order if name in given), **values)

    def recipe(
        self, recipe: Callable[[Path], str], of_analyses: Sequence[Options], folder: Path
    ) -> str:
        """The text of the analysis file, changed to give the restyled report."""
        import tomlkit

        document = tomlkit.parse(recipe(folder))
        for analysis, options in zip(document.get("analysis", []), of_analyses, strict=True):
            # These two may name a model by its earlier label, so they get its name in the file.
            naming = [name for name in ("reference", "threshold") if name in analysis]
            restyled = self.applied_to(options)
            for name in [*self.values, *naming]:
                if name in options.accepted:
                    analysis[name] = restyled.recorded(name)
        return tomlkit.dumps(document)
