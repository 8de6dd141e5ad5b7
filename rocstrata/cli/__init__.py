"""The `rocstrata` command. Nothing here imports NumPy or pandas before a command runs."""

import atexit
import gc
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rocstrata.cli.asking import command_line
from rocstrata.cli.commands import app_for
from rocstrata.errors import InputError
from rocstrata.questions import OpenKeys, OpenQuestions, arguments_of, as_flags


@contextmanager
def _warnings_as_lines() -> Iterator[None]:
    """Print each Python warning once, without the source code that raised it."""
    seen = set()

    def show(message: Warning | str, *_: object, **__: object) -> None:
        line = " ".join(str(message).splitlines())
        if line not in seen:
            seen.add(line)
            with suppress(OSError):
                print("Warning:", line, file=sys.stderr)

    with warnings.catch_warnings():
        warnings.showwarning = show
        yield


def main() -> None:
    # Collecting garbage among the libraries' long-lived objects would take a tenth of a short run.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    if sys.stderr is None:
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    if sys.stdout is None:
        print("rocstrata: Standard output is closed.", file=sys.stderr)
        sys.exit(2)
    for stream in (sys.stdout, sys.stderr):
        # Output has minus signs and users' names, which a pipe on Windows would otherwise refuse.
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    try:
        with _warnings_as_lines():
            app_for(sys.argv[1:2])(prog_name="rocstrata")
    except (InputError, OSError) as error:
        message = "\n".join(" ".join(line.splitlines()) for line in _lines(error))
        with suppress(OSError):
            print(f"rocstrata: {message}", file=sys.stderr)
        sys.exit(2)


def _lines(error: Exception) -> list[str]:
    """Questions end in a whole command, but only where there is nothing to choose from."""
    if isinstance(error, OpenKeys):
        return error.lines
    if not isinstance(error, OpenQuestions):
        return [str(error)]
    lines, arguments = error.lines(as_flags), sys.argv[1:]
    for question in error.questions:
        if len(question.choices) > 1 or question.otherwise:
            return lines
        arguments += arguments_of(question.choices[0].answer)
    return [*lines, "", f"Try: {command_line(arguments)}"]
