"""The pages that list the commands and their options."""

import inspect
from collections import defaultdict
from typing import get_args

from typer.models import ArgumentInfo

import rocstrata
from rocstrata.cli.commands import app
from rocstrata.cli.parser import USUAL
from rocstrata.options import keywords
from rocstrata.options.applies import DESIGNS
from rocstrata.options.declaration import PANELS
from rocstrata.options.values import flag
from validation.pages import page, table

INTRODUCTION = (
    "`rocstrata COMMAND --help` shows the same. Results go to standard output; progress and errors "
    "go to standard error. Bad input exits 2, and `monitor` on a shift and `run --check` on a "
    "difference exit 1."
)


def option_text(parameter, declared):
    default = f" Default: {parameter.default}." if parameter.default else ""
    return declared.help.replace("\\[", "[") + default


def commands_page():
    summaries, users = [], defaultdict(list)
    for command in (registered.callback for registered in app.registered_commands):
        usage = [command.__name__.replace("_", "-")]
        for name, parameter in inspect.signature(command).parameters.items():
            declared = get_args(parameter.annotation)[1]
            if isinstance(declared, ArgumentInfo):
                usage.append(declared.metavar or name.upper())
                continue
            shown = f"{flag(name)} {declared.metavar or ''}".strip().replace("|", "\\|")
            panel = declared.rich_help_panel or "Others"
            users[panel, shown, option_text(parameter, declared)].append(usage[0])
        summaries.append([f"`{' '.join(usage)}`", command.__doc__])
    panels = {panel: [] for panel in (USUAL, *PANELS, "Others")}
    for (panel, shown, text), names in users.items():
        panels[panel].append([f"`{shown}`", text, ", ".join(names)])
    blocks = ["# Commands", INTRODUCTION, table(["Command", "Does"], summaries)]
    for panel, rows in panels.items():
        blocks += [f"## {panel}", table(["Option", "Meaning", "Commands"], rows)]
    return page(blocks)


def where_table():
    """The options of `compare` that some design refuses; those refused alike share a row."""
    rows = defaultdict(list)
    for name in keywords(rocstrata.compare):
        marks = tuple("no" if name in design.refused else "yes" for design in DESIGNS)
        if "no" in marks:
            rows[marks].append(f"`{flag(name)}`")
    header = ["Options", *(design.text[0].upper() + design.text[1:] for design in DESIGNS)]
    return table(header, [[", ".join(flags), *marks] for marks, flags in rows.items()])
