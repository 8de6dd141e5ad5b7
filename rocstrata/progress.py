"""Progress bars: on standard error, on terminals only, and only once work has taken a while."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

_Item = TypeVar("_Item")
_PATIENCE = 1.0  # seconds


def track(items: Iterable[_Item], description: str, total: int, wanted: bool) -> Iterator[_Item]:
    rest, start = iter(items), time.monotonic()
    if not (wanted and sys.stderr and sys.stderr.isatty()):
        yield from rest
        return
    done = 0
    for done, item in enumerate(rest, 1):
        yield item
        if time.monotonic() - start > _PATIENCE and done < total:
            break
    else:
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=total, completed=done)
        for item in rest:
            yield item
            bar.advance(task)
