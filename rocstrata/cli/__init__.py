"""The `rocstrata` command. Nothing here imports NumPy or pandas before a command runs."""

import sys

from rocstrata.cli.commands import app
from rocstrata.errors import InputError


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        # Output has minus signs and users' names, which a pipe on Windows would otherwise refuse.
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    try:
        app(prog_name="rocstrata")
    except InputError as error:
        print(f"rocstrata: {' '.join(str(error).splitlines())}", file=sys.stderr)
        sys.exit(2)
