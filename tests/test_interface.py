"""What was released keeps working. Run this file to add new names to interface.json."""

import inspect
import json
import re
from dataclasses import fields, is_dataclass
from pathlib import Path

import rocstrata
from rocstrata import load_example
from rocstrata.cli.commands import app
from rocstrata.options.values import flag

RECORD = Path(__file__).with_name("interface.json")


def parameters(function):
    """Each parameter with its default, and its place if it can be passed by position."""
    for place, p in enumerate(inspect.signature(function).parameters.values()):
        default = "" if p.default is p.empty else f"={p.default!r}"
        yield f"{place}: " * (p.kind == p.POSITIONAL_OR_KEYWORD) + p.name + default


def is_promised(item, name, member):
    """What a class's docstring names, and what was recorded; the rest serves the package itself."""
    if member.startswith(("_", "set_")):
        return False
    listed = "\n".join(base.__doc__ or "" for base in item.__mro__ if base is not object)
    headings = " ".join(re.findall(r"(?m)^    ([\w, ]+?)(?: : .*|\(.*)$", listed))
    recorded = json.loads(RECORD.read_text("utf-8")).get(name, "")
    return member in re.findall(r"\w+", f"{headings} {recorded}")


def python_names():
    for name in [*rocstrata.__all__, "ReliabilityEstimator"]:
        item = getattr(rocstrata, name)
        if inspect.isfunction(item):
            yield name, parameters(item)
            continue
        own = {
            k: v
            for base in item.__mro__
            if "rocstrata" in base.__module__
            for k, v in vars(base).items()
        }
        members = [*own, *(f.name for f in (fields(item) if is_dataclass(item) else ()))]
        promised = [m for m in members if is_promised(item, name, m)]
        yield name, promised
        for member, value in own.items():
            if inspect.isfunction(value) and member in promised:
                yield f"{name}.{member}", parameters(value)
    yield "ReliabilityEstimator.__init__", parameters(rocstrata.ReliabilityEstimator)


def flags():
    for command in (registered.callback for registered in app.registered_commands):
        options = inspect.signature(command).parameters.values()
        yield (
            f"rocstrata {command.__name__}",
            (f"{flag(p.name)}={p.default}" for p in options if p.default is not p.empty),
        )


def json_columns():
    soft = load_example("soft")
    reports = {
        "compare": rocstrata.compare(
            load_example("models"), bins=[0.95], threshold=0.5, at_fpf=0.1, filter=True, bootstrap=5
        ),
        "fit": rocstrata.fit_curves(load_example()),
        "soft": rocstrata.soft_summary(
            soft.assign(half=soft["patient"] % 2), by="half", harden="max", resamples=50
        ),
        "readers": rocstrata.reader_study(load_example("readers")),
        "study": rocstrata.study(load_example("features"), classifier="grnn"),
        "monitor": rocstrata.monitor(load_example("monitor")),
        "size": rocstrata.sample_size(load_example("readers"), readers=10),
        "ci": rocstrata.proportion_summary(18, 20, versus=(15, 20)),
    }
    for command, report in reports.items():
        content = json.loads(report.render("json"))
        yield f"JSON of {command}", content
        yield from (
            (f"JSON of {command}: {name}", rows[0]) for name, rows in content["tables"].items()
        )


def interface():
    return {
        name: sorted(set(items)) for name, items in [*python_names(), *flags(), *json_columns()]
    }


def test_nothing_that_was_recorded_is_gone_and_all_is_recorded():
    assert interface() == {
        name: items.split("; ") if items else []
        for name, items in json.loads(RECORD.read_text("utf-8")).items()
    }


if __name__ == "__main__":
    record = json.loads(RECORD.read_text("utf-8"))
    for name, items in interface().items():
        # Only ever adds, so that a removal still fails the test.
        record[name] = "; ".join(sorted({*record.get(name, "").split("; "), *items} - {""}))
    RECORD.write_text(json.dumps(record, indent=1, sort_keys=True) + "\n", encoding="utf-8")
