"""The pages that list the commands and their options."""

import inspect
import re
from collections import defaultdict
from typing import get_args

from typer.models import ArgumentInfo

import rocstrata
from rocstrata.cli.commands import app
from rocstrata.cli.delivery import DELIVERY_OPTIONS
from rocstrata.options import DECLARED, keywords
from rocstrata.options.applies import DESIGNS
from rocstrata.options.values import flag
from validation.pages import page, table

INTRODUCTION = [
    "This page lists every command, and then every option once, grouped by task. If you do not "
    "know which command you need, start with [Choosing a command](choosing-a-command.md).",
    "At a terminal, `rocstrata COMMAND -h` shows the options that most runs need, and "
    "`rocstrata COMMAND --help` shows all of them.",
]
CONVENTIONS = [
    "Results go to standard output. Progress and errors go to standard error. The exit status is 0 "
    "on success and 2 for bad input. It is 1 if `monitor` finds a shift, or if `run --check` finds "
    "a difference.",
    'In the tables below, a *case* is one thing that is classified, such as an image. "Repeatable" '
    "means that you can give the option several times, as in `--score a --score b`. In Python and "
    "in an analysis file, an option is a keyword with underscores, so `--choose-on` is "
    "`choose_on`. Some options of `compare` apply only to some kinds of data: see "
    "[What works where](choosing-a-command.md#what-works-where).",
]
# The page's section for each heading of --help, in the order of an analysis.
TASKS = {
    "Reading the file": "Reading the file and selecting rows",
    "Columns": "Saying what the columns hold",
    "Measures": "Choosing what to measure",
    "Tests": "Choosing the tests",
    "Strata": "Comparing subgroups, sites and reliability strata",
    "Reporting": "Writing the report",
    "Resampling": "Resampling and parallel work",
    "Reader studies": "Analyzing a reader study",
    "Soft labels": "Analyzing soft labels",
    "Predictors": "Testing the added value of a marker",
    "Neighbors": "Computing reliability from neighbors",
    "Study": "Training classifiers",
    "Monitoring": "Monitoring reliability over time",
    "Proportions": "Analyzing proportions",
    "Planning": "Planning a sample size",
}
# Where the options go that only one command has, and that have no heading in --help.
PANEL_OF_COMMAND = {
    "ci": "Proportions",
    "reliability": "Neighbors",
    "study": "Study",
    "run": "Reporting",
}


def commands_page():
    summaries, uses = [], defaultdict(dict)
    for function in (registered.callback for registered in app.registered_commands):
        command, arguments = function.__name__.replace("_", "-"), []
        for name, parameter in inspect.signature(function).parameters.items():
            declared = get_args(parameter.annotation)[1]
            if isinstance(declared, ArgumentInfo):
                shown = declared.metavar or name.upper()
                arguments.append(shown if parameter.default is parameter.empty else f"[{shown}]")
            else:
                uses[name][command] = (declared, parameter.default)
        summaries.append([f"`{' '.join([command, *arguments])}`", function.__doc__])

    rows = {panel: [] for panel in TASKS}
    in_order = [name for name in DECLARED | DELIVERY_OPTIONS | uses if name in uses]
    for name in in_order:
        command, (declared, _) = next(iter(uses[name].items()))
        shown = f"{flag(name)} {declared.metavar or ''}".strip().replace("|", "\\|")
        row = [f"`{shown}`", _meaning(uses[name]), ", ".join(uses[name])]
        rows[_panel(name, command, declared)].append(row)

    blocks = ["# Commands and options", *INTRODUCTION]
    blocks += [table(["Command", "What it does"], summaries), *CONVENTIONS]
    for panel, task in TASKS.items():
        blocks += [f"## {task}", table(["Option", "Meaning", "Commands"], rows[panel])]
    return page(blocks)


def _panel(name, command, declared):
    """An option that --help lists first, among the usual ones, goes with its task here."""
    if shared := (DECLARED | DELIVERY_OPTIONS).get(name):
        return shared.panel
    return declared.rich_help_panel or PANEL_OF_COMMAND[command]


def _meaning(uses):
    """What holds in every command, and then what holds only in some."""
    sentences = {command: _sentences(*use) for command, use in uses.items()}
    first = next(iter(sentences.values()))
    common = [sentence for sentence in first if all(sentence in s for s in sentences.values())]
    commands_by_rest = defaultdict(list)
    for command, own in sentences.items():
        if rest := " ".join(sentence for sentence in own if sentence not in common):
            commands_by_rest[rest].append(command)
    rests = [f"**{', '.join(commands)}:** {rest}" for rest, commands in commands_by_rest.items()]
    return " ".join([*common, *rests])


def _sentences(declared, default):
    # The designs that refuse an option have a table of their own.
    text = declared.help.replace("\\[", "[").partition(" Not for ")[0]
    text = re.sub(r"--[a-z-]+", r"`\g<0>`", text)
    return re.split(r"(?<=\.) ", text) + ([f"Default: {default}."] if default else [])


def where_table():
    """The options of `compare` that some design refuses; those refused alike share a row."""
    rows = defaultdict(list)
    for name in keywords(rocstrata.compare):
        marks = tuple("no" if name in design.refused else "yes" for design in DESIGNS)
        if "no" in marks:
            rows[marks].append(f"`{flag(name)}`")
    header = ["Options", *(design.text[0].upper() + design.text[1:] for design in DESIGNS)]
    return table(header, [[", ".join(flags), *marks] for marks, flags in rows.items()])
