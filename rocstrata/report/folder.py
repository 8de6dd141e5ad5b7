"""A folder of results. It lists what was written, so that a later run replaces that alone."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from rocstrata.errors import InputError, listing

LIST = ".rocstrata.json"
_FIRST_FILES = (
    "report.html",
    "report.docx",
    "report.md",
    "report.json",
    "tables.tex",
    "tables.xlsx",
)


def with_list(folder: Path, files: Mapping[str, bytes]) -> dict[Path, bytes | None]:
    """What to write; and, as None, what an earlier run left that this one has not."""
    earlier = _earlier(folder)
    if foreign := [name for name in files if (folder / name).exists() and name not in earlier]:
        raise InputError(
            f"{folder} holds {listing(foreign, most=3)}, which rocstrata did not write, or which "
            "was changed since. Move that away, or choose another folder."
        )
    written = json.dumps({name: _checksum(content) for name, content in files.items()}, indent=1)
    contents = dict.fromkeys(earlier) | dict(files) | {LIST: written.encode()}
    return {folder / name: content for name, content in contents.items()}


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _earlier(folder: Path) -> list[str]:
    """The files that an earlier run wrote, and that are still as it wrote them."""
    present = [path for path in folder.glob("*") if path.is_file()]
    with suppress(OSError, ValueError, AttributeError):
        listed = json.loads((folder / LIST).read_bytes())
        return [
            p.name
            for p in present
            if p.name in listed and listed.get(p.name) == _checksum(p.read_bytes())
        ]
    # Version 0.1 kept no list, but its report names its tables, and was written with the rest.
    with suppress(OSError, ValueError, KeyError, TypeError):
        report = json.loads((folder / "report.json").read_bytes())
        names = {*_FIRST_FILES, "methods.txt", *(f"{table}.csv" for table in report["tables"])}
        written = (folder / "report.json").stat().st_mtime
        if report["schema"] == 1 and report["version"].startswith("0.1"):
            own = [p for p in present if p.name in names or p.name.startswith("figure_")]
            return [p.name for p in own if abs(p.stat().st_mtime - written) < 5]
    return []
