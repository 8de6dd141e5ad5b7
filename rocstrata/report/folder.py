"""A folder of results. It lists what was written, so that a later run replaces that alone."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

from rocstrata.errors import InputError
from rocstrata.phrases import listing

LIST = ".rocstrata.json"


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
    try:
        checksums = json.loads((folder / LIST).read_bytes())
        listed = [path for path in folder.iterdir() if path.name in checksums and path.is_file()]
        return [
            path.name for path in listed if checksums[path.name] == _checksum(path.read_bytes())
        ]
    except (OSError, ValueError, TypeError):  # there is no list, or it is damaged
        return []
