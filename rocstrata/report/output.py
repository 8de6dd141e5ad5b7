"""Check where output goes before any work is done, and write it whole or not at all."""

import errno
import gc
import os
import shutil
import sys
import tempfile
import traceback
import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from rocstrata.errors import InputError
from rocstrata.phrases import listing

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
        _refuse_read_only(target)
        home = next(p for p in (target, *target.parents) if p.exists()) if folder else target.parent
        if not home.is_dir():
            raise InputError(f"Cannot write {target}: there is no folder {home}. Create it first.")
        probe = _scratch(home)
        probe.touch()
        probe.unlink()
    except OSError as error:
        raise InputError(_failure(target, error)) from None
    if folder or target.suffix.lower() == ".xlsx":
        with temporary_space(), tempfile.TemporaryFile() as trial:
            trial.write(b"trial")


def _failure(target: Path, error: OSError) -> str:
    remedy = "Choose another place."
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        remedy = "Free some space, or choose another place."
    elif error.errno in (errno.EACCES, errno.EPERM, errno.EBUSY) and os.path.isfile(target):
        remedy = "Close it if another program has it open, or choose another place."
    return f"Cannot write {target}: {_reason(error)}. {remedy}"


def _reason(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error).rstrip(".")


@contextmanager
def temporary_space() -> Iterator[None]:
    """Explain a full temporary folder. openpyxl writes each sheet there, even to save in memory."""
    try:
        yield
    except Exception as error:
        # openpyxl writes through lxml, which has an error of its own for a failed write.
        if not isinstance(error, OSError) and not str(error).startswith("IO_"):
            raise
        _close_quietly(error)
        place = f"The temporary folder {tempfile.tempdir or ''}".strip()
        raise InputError(
            f"{place} is full or cannot be used ({_reason(error)}), so nothing was written. "
            "Free some space, or set TMPDIR to another folder."
        ) from None


def _close_quietly(error: BaseException | None) -> None:
    """A half-written sheet fails again when it is collected, and would print a traceback."""
    hook, sys.unraisablehook = sys.unraisablehook, lambda _: None
    try:
        while error is not None:
            traceback.clear_frames(error.__traceback__)
            error = error.__context__
        gc.collect()
    finally:
        sys.unraisablehook = hook


def check_distinct(paths: Iterable[str | Path]) -> None:
    seen = set()
    for path in paths:
        if os.path.realpath(path) in seen:
            raise InputError(
                f"Two outputs would both be written to {path}. Give each its own name."
            )
        seen.add(os.path.realpath(path))


def _protect(target: Path, inputs: Iterable[Path]) -> None:
    if any(_is_same_file(target, source) for source in inputs):
        raise InputError(f"{target} is an input, and is never overwritten. Choose another name.")


def _is_same_file(target: Path, source: Path) -> bool:
    """`-` is standard input, which a shell may have opened on a file."""
    try:
        status = os.fstat(sys.stdin.fileno()) if source == Path("-") else source.stat()
        return os.path.samestat(target.stat(), status)
    except (OSError, ValueError, AttributeError):
        return False


def _refuse_read_only(target: Path) -> None:
    """Replacing a file needs no right to it, so its protection would go unnoticed."""
    if target.is_file() and not os.access(target, os.W_OK):
        raise InputError(f"Cannot write {target}: it is read-only. Choose another name.")


def _scratch(folder: Path) -> Path:
    return folder / f".rocstrata-{uuid.uuid4().hex}.tmp"


def write_files(contents: Mapping[Path, bytes | None], inputs: Collection[Path]) -> None:
    """Write every file, or else leave all as it was.

    A link is followed, a file keeps its mode, and None removes a file.
    """
    for target in contents:
        _protect(target, inputs)
        _refuse_read_only(target)
        if target.is_dir():
            raise InputError(
                f"Cannot write {target}: a folder has that name. Choose another place."
            )
    # What goes to a device or a pipe cannot be taken back, so it goes last.
    streams = [target for target in contents if target.exists() and not target.is_file()]
    files = [target for target in contents if target not in streams]
    change = _Change()
    try:
        for target in files:
            change.prepare(target, contents[target])
        for target in files:
            change.apply(target)
        for target in streams:
            target.write_bytes(contents[target] or b"")
    except OSError as error:
        raise InputError(" ".join([_failure(target, error), *change.undo()])) from None
    except BaseException:
        change.undo()
        raise
    finally:
        change.clean_up()


class _Change:
    """New files and copies of the old ones under scratch names, and how to take each step back.

    `os.replace` alone makes one file safe. If a later one is locked, as a report that is open in
    Word is, the earlier ones must be put back, or a folder would mix two runs.
    """

    def __init__(self) -> None:
        self.places: dict[Path, Path] = {}  # where each target really is
        self.new: dict[Path, Path] = {}
        self.old: dict[Path, Path] = {}
        self.applied: list[Path] = []
        self.folders: list[Path] = []  # those that were made, the outermost first

    def prepare(self, target: Path, content: bytes | None) -> None:
        """Take all the space that is needed, before anything is replaced."""
        place = self.places[target] = target if content is None else Path(os.path.realpath(target))
        if os.path.lexists(place):
            self.old[target] = _scratch(place.parent)
            shutil.copy2(place, self.old[target], follow_symlinks=False)
        if content is None:
            return
        for folder in reversed(place.parents):
            if not folder.exists():
                folder.mkdir(exist_ok=True)
                self.folders.append(folder)
        self.new[target] = _scratch(place.parent)
        self.new[target].write_bytes(content)
        if target in self.old:
            shutil.copymode(place, self.new[target])

    def apply(self, target: Path) -> None:
        if target in self.new:
            os.replace(self.new[target], self.places[target])
        else:
            target.unlink(missing_ok=True)
        self.applied.append(target)

    def undo(self) -> list[str]:
        """Return a sentence for each file that could not be put back."""
        failures = []
        for target in reversed(self.applied):
            old = self.old.pop(target, None)
            try:
                if old is None:
                    self.places[target].unlink(missing_ok=True)
                else:
                    os.replace(old, self.places[target])
            except OSError:
                failures.append(
                    f"The earlier {target} is now {old}." if old else f"{target} stays."
                )
        return failures

    def clean_up(self) -> None:
        for leftover in [*self.new.values(), *self.old.values()]:
            with suppress(OSError):
                if os.name == "nt":
                    leftover.chmod(0o600)  # Windows removes no read-only file
                leftover.unlink()
        for folder in reversed(self.folders):
            with suppress(OSError):
                folder.rmdir()  # which fails once it holds a file
