"""The `rocstrata` command. Nothing here imports NumPy or pandas before a command runs."""

import atexit
import gc
import os
import shlex
import sys
from contextlib import suppress

from rocstrata.cli.commands import app_for
from rocstrata.errors import Doubt, InputError


def main() -> None:
    # Collecting garbage among the libraries' long-lived objects would take a tenth of a short run.
    gc.set_threshold(100_000)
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
        app_for(sys.argv[1:2])(prog_name="rocstrata")
    except (InputError, OSError) as error:
        message = " ".join(str(error).splitlines())
        if isinstance(error, Doubt):
            message += f" Try: {shlex.join(['rocstrata', *sys.argv[1:], *error.remedy])}"
        with suppress(OSError):
            print(f"rocstrata: {message}", file=sys.stderr)
        sys.exit(2)
