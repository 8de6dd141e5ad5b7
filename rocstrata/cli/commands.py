"""Each command parses its options, calls one function and writes the result."""

import json
import sys
from copy import copy
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

import rocstrata
from rocstrata.api.recipes import first_recipe
from rocstrata.cli.delivery import check_table_target, deliver, deliver_table
from rocstrata.cli.parser import Commands, StrictCommand
from rocstrata.cli.signatures import with_options
from rocstrata.errors import InputError
from rocstrata.examples import ANALYSES, CREDITS, example_file
from rocstrata.recipes import NAME
from rocstrata.report.output import check_target

app = typer.Typer(
    cls=Commands,
    help="Compare ROC curves across strata, models and readers, and get tables for a paper. "
    "Start with: rocstrata example | rocstrata compare -",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_command = partial(app.command, cls=StrictCommand)

File = Annotated[str, typer.Argument(metavar="FILE", help="A table, or - for standard input.")]
Files = Annotated[
    list[str],
    typer.Argument(metavar="FILE...", help="One table or several, or - for standard input."),
]
CsvOut = Annotated[str | None, typer.Option(metavar="PATH", help="The .csv file to write.")]


def app_for(first: list[str]) -> typer.Typer:
    """The app with only the command that is asked for; building all of them takes a while."""
    for command in app.registered_commands:
        if command.callback and command.callback.__name__.replace("_", "-") in first:
            narrowed = copy(app)
            narrowed.registered_commands = [command]
            return narrowed
    return app


def _version(wanted: bool) -> None:
    if wanted:
        print(f"rocstrata {rocstrata.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


@_command()
@with_options(rocstrata.compare)
def compare(files: Files, **given: Any) -> None:
    """Compare models, subgroups or readers, whichever the table holds."""
    deliver(partial(rocstrata.compare, files, progress=True), files, given)


@_command()
@with_options(rocstrata.fit_curves)
def fit(files: Files, **given: Any) -> None:
    """Describe each ROC curve: its parameters, goodness of fit, partial area and points."""
    deliver(partial(rocstrata.fit_curves, files, progress=True), files, given)


# Unknown options pass, so that a negative count gets our message and not "no such option".
@_command(context_settings={"ignore_unknown_options": True})
@with_options(rocstrata.proportion_summary)
def ci(
    k: Annotated[int, typer.Argument(help="The number of successes.")],
    n: Annotated[int, typer.Argument(help="The number of trials.")],
    versus: Annotated[
        tuple[int, int] | None,
        typer.Option(metavar="K N", help="Compare with a second proportion."),
    ] = None,
    **given: Any,
) -> None:
    """Give the confidence interval for K successes in N trials, or compare two proportions."""
    deliver(partial(rocstrata.proportion_summary, k, n, versus=versus), [], given)


@_command()
@with_options(rocstrata.soft_summary)
def soft(file: File, **given: Any) -> None:
    """Give sensitivity, specificity and predictive values for soft labels."""
    deliver(partial(rocstrata.soft_summary, file, progress=True), [file], given)


@_command()
@with_options(rocstrata.add_reliability, reports=False)
def reliability(
    file: File,
    pool: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="A table of cases with a known truth, among which to look for neighbors.",
        ),
    ] = None,
    embeddings: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="The features as a .npy or .npz array, in the order of the table's rows.",
        ),
    ] = None,
    pool_embeddings: Annotated[
        str | None, typer.Option(metavar="FILE", help="The features of --pool, as an array.")
    ] = None,
    out: CsvOut = None,
    **given: Any,
) -> None:
    """Add each prediction's reliability r: how accurate the model was on similar cases."""
    inputs = [file, *filter(None, [pool, embeddings, pool_embeddings])]
    check_table_target(out, inputs)
    from rocstrata.report.data import table_csv

    table = rocstrata.add_reliability(
        file,
        pool=pool,
        embeddings=embeddings,
        pool_embeddings=pool_embeddings,
        as_typed=True,
        progress=True,
        **given,
    )
    print(*table.attrs["notes"], sep="\n", file=sys.stderr)
    deliver_table(table_csv(table), out, inputs)


@_command()
@with_options(rocstrata.study)
def study(
    file: File,
    save_cases: Annotated[
        str | None, typer.Option(metavar="PATH", help="Write the predictions to this .csv file.")
    ] = None,
    **given: Any,
) -> None:
    """Train classifiers on features, and evaluate them by reliability or with soft labels."""
    check_table_target(save_cases, [file])
    deliver(partial(rocstrata.study, file, progress=True), [file], given, save_cases)


@_command()
@with_options(rocstrata.monitor)
def monitor(file: File, **given: Any) -> None:
    """Track reliability over time, and exit with status 1 if the population has shifted."""
    inputs = [file, *filter(None, [given["baseline"]])]
    report = deliver(partial(rocstrata.monitor, file), inputs, given)
    if report.tables["monitor"]["shifted"].any():
        raise typer.Exit(1)


@_command()
@with_options(rocstrata.reader_study)
def readers(files: Files, **given: Any) -> None:
    """Analyze a multi-reader study by the Obuchowski-Rockette method."""
    deliver(partial(rocstrata.reader_study, files, progress=True), files, given)


@_command()
@with_options(rocstrata.added_value)
def added_value(file: File, **given: Any) -> None:
    """Test whether new markers improve a logistic model of known predictors."""
    deliver(partial(rocstrata.added_value, file, progress=True), [file], given)


@_command()
@with_options(rocstrata.sample_size)
def size(
    pilot: Annotated[str | None, typer.Argument(help="A pilot study's table.")] = None, **given: Any
) -> None:
    """Find the number of cases that a study needs, or its power."""
    deliver(partial(rocstrata.sample_size, pilot), [pilot] if pilot else [], given)


@_command()
@with_options(rocstrata.compare, reports=False)
def init(
    files: Files,
    out: Annotated[str, typer.Option(metavar="PATH", help="The analysis file to write.")] = NAME,
    **given: Any,
) -> None:
    """Start an analysis file for these tables, which lists every column and its role."""
    check_target(out, [], [".toml"])
    if Path(out).exists():
        raise InputError(f"{out} exists, and init never replaces it. Pass --out with another name.")
    text, doubts = first_recipe(files, given, Path(out).parent)
    deliver_table(text, out)
    for doubt in doubts:
        print(f"Check: {doubt}", file=sys.stderr)


@_command()
@with_options(rocstrata.run_analysis)
def run(
    file: Annotated[
        str | None, typer.Argument(metavar="FILE", help=f"The analysis file; by default {NAME}.")
    ] = None,
    check: Annotated[
        str | None,
        typer.Option(metavar="JSON", help="Compare with saved results, and list what differs."),
    ] = None,
    **given: Any,
) -> None:
    """Run every analysis in an analysis file, and write one manuscript."""
    beside = Path(check or "").parent / NAME
    path = file or (str(beside) if beside.is_file() else NAME)
    analysis = partial(rocstrata.run_analysis, path, progress=True)
    if check is None:
        deliver(analysis, [path], given)
        return
    if any(given.values()):
        raise InputError("--check writes nothing. Run it without the options of the output.")
    from rocstrata.recipes.checking import differences, stored_results
    from rocstrata.report.markup import printable

    stored = stored_results(Path(check))
    lines = list(differences(stored, json.loads(analysis().render("json"))["analyses"]))
    print(*map(printable, lines or [f"All inputs and numbers are as in {check}."]), sep="\n")
    if lines:
        raise typer.Exit(1)


@_command()
def example(
    name: Annotated[
        str, typer.Argument(help=f"One of {', '.join([*CREDITS, *ANALYSES])}.")
    ] = "strata",
    out: CsvOut = None,
) -> None:
    """Write an example table, or an example analysis file."""
    is_analysis = name.endswith(".toml")
    if out is not None:
        check_target(out, [], [".toml" if is_analysis else ".csv"])
    text = example_file(name).read_text("utf-8")
    if out and Path(out).is_file() and Path(out).read_bytes() != text.encode():
        raise InputError(f"{out} exists, and an example never replaces it. Choose another name.")
    deliver_table(text, out)
    if out and not is_analysis:
        print(CREDITS[name], file=sys.stderr)
