"""Check where output goes before any work is done, and write it whole or not at all."""

import os
import shutil
import sys
import uuid
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from rocstrata.errors import InputError, listing

TABLE_SUFFIXES = {
    ".txt": "text",
    ".json": "json",
    ".csv": "csv",
    ".md": "markdown",
    ".tex": "latex",
    ".html": "html",
    ".htm": "html",
    ".docx": "docx",
    ".xlsx": "xlsx",
}
FIGURE_SUFFIXES = (".pdf", ".svg", ".png")
REPORT_SUFFIXES = (*TABLE_SUFFIXES, *FIGURE_SUFFIXES, ".bib", "")


def is_folder(path: str | os.PathLike[str]) -> bool:
    return not Path(path).suffix or os.fspath(path).endswith(("/", os.sep)) or Path(path).is_dir()


def takes_figure(path: str) -> bool:
    return is_folder(path) or Path(path).suffix.lower() in FIGURE_SUFFIXES


def check_target(
    path: str | os.PathLike[str],
    inputs: Iterable[Path],
    suffixes: Collection[str] = REPORT_SUFFIXES,
) -> None:
    """Refuse an unknown suffix, a path that cannot be written, and an input."""
    if not os.fspath(path).strip():
        raise InputError("The path to write to is empty. Name a file, or a folder ending in /.")
    target = Path(path)
    try:
        folder = is_folder(path)
        if ("" if folder else target.suffix.lower()) not in suffixes:
            known = listing(filter(None, suffixes), quote=False)
            raise InputError(
                f"Cannot tell a format from {target}. Use one of {known}"
                + (", or a folder ending in /." if "" in suffixes else ".")
            )
        _protect(target, inputs)
        home = next(p for p in (target, *target.parents) if p.exists()) if folder else target.parent
        if not home.is_dir():
            raise InputError(f"Cannot write {target}: there is no folder {home}. Create it first.")
        probe = _scratch(home)
        probe.touch()
        probe.unlink()
    except OSError as error:
        raise InputError(
            f"Cannot write {target}: {error.strerror}. Choose another place."
        ) from None


def check_distinct(paths: Iterable[str | Path]) -> None:
    seen = set()
    for path in paths:
        if os.path.realpath(path) in seen:
            raise InputError(
                f"Two outputs would both be written to {path}. Give each its own name."
            )
        seen.add(os.path.realpath(path))


def _protect(target: Path, inputs: Iterable[Path]) -> None:
    """`-` is standard input, which a shell may have opened on a file."""
    for source in inputs:
        with suppress(OSError, ValueError, AttributeError):
            known = os.fstat(sys.stdin.fileno()) if source == Path("-") else source.stat()
            same = os.path.samestat(target.stat(), known)
            if same:
                break
    else:
        return
    raise InputError(f"{target} is an input, and is never overwritten. Choose another name.")


def _scratch(folder: Path) -> Path:
    return folder / f".rocstrata-{uuid.uuid4().hex}.tmp"


def write_files(contents: Mapping[Path, bytes | None], inputs: Collection[Path]) -> None:
    """Write everything under scratch names first, and only then move it into place.

    A link is followed, a file keeps its mode, and None removes a file.
    """
    for target in contents:
        _protect(target, inputs)
        if target.is_dir():
            raise InputError(
                f"Cannot write {target}: a folder has that name. Choose another place."
            )
    real = {t: Path(os.path.realpath(t)) for t, content in contents.items() if content is not None}
    scratch = {target: _scratch(path.parent) for target, path in real.items()}
    try:
        for target, path in real.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            scratch[target].write_bytes(contents[target] or b"")
            if path.exists():
                shutil.copymode(path, scratch[target])
        for target in contents:
            if target not in real:
                target.unlink(missing_ok=True)
            elif real[target].exists() and not real[target].is_file():
                real[target].write_bytes(contents[target] or b"")  # a device, or a pipe
            else:
                scratch[target].replace(real[target])
    except OSError as error:
        raise InputError(
            f"Cannot write {target}: {error.strerror}. Choose another place."
        ) from None
    finally:
        for leftover in scratch.values():
            leftover.unlink(missing_ok=True)
