"""A table that is zipped or gzipped is unpacked; other archives are refused by name."""

import gzip
import io
import re
import zipfile
import zlib
from pathlib import PurePosixPath

from rocstrata.errors import InputError
from rocstrata.limits import LIMITS, check_limit
from rocstrata.phrases import listing

_ZIP_STARTS = (b"PK\x03\x04", b"PK\x05\x06")  # the second is an empty one
# Documents are zip files too: those of Office, OpenDocument and Apple.
_DOCUMENT_PARTS = {"[Content_Types].xml", "xl/workbook.xml", "content.xml", "Index/Document.iwa"}
_ENCRYPTED = 0x1  # among a member's flags
_OTHER_STARTS = {
    "tar": rb"(?s).{257}ustar *\0",
    "bz2": rb"BZh\d1AY&SY",
    "xz": rb"\xfd7zXZ\0",
    "7z": rb"7z\xbc\xaf",
    "rar": rb"Rar!\x1a",
    "zstd": rb"\x28\xb5\x2f\xfd",
}


def unpacked(data: bytes, name: str) -> bytes:
    """The file inside an archive. Any other file is returned as it is."""
    try:
        # One that is named otherwise and does not open is more likely a damaged workbook.
        is_named_zip = name.casefold().endswith(".zip")
        if data.startswith(_ZIP_STARTS) and (is_named_zip or zipfile.is_zipfile(io.BytesIO(data))):
            data = _unzip(data, name)
        if data.startswith(b"\x1f\x8b"):
            data = _gunzip(data)
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile) as error:
        raise InputError(f"Cannot unpack {name} ({error}). Compress it again.") from None
    except NotImplementedError as error:
        raise InputError(f"Cannot unpack {name} ({error}). Unzip it, and pass the table.") from None
    for kind, start in _OTHER_STARTS.items():
        if re.match(start, data):
            raise InputError(f"{name} is packed with {kind}. Unpack it, and pass the table.")
    return data


def _unzip(data: bytes, name: str) -> bytes:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        paths = archive.namelist()
        is_npz = bool(paths) and all(path.endswith(".npy") for path in paths)
        files = [member for member in archive.infolist() if not _is_clutter(member)]
        if any(file.flag_bits & _ENCRYPTED for file in files):
            raise InputError(f"{name} is encrypted. Unzip it, and pass the table.")
        if _DOCUMENT_PARTS.intersection(paths) or (is_npz and len(files) == len(paths)):
            return data
        if not files:
            raise InputError(f"{name} holds no file. Zip the table again.")
        if len(files) > 1:
            inside = listing((file.filename for file in files), most=4)
            raise InputError(f"{name} holds several files: {inside}. Unzip it, and pass the table.")
        (file,) = files
        if file.filename.casefold().endswith(".zip"):
            raise InputError(f"{name} holds another zip file. Unzip it, and pass the table.")
        check_limit("unpacked bytes", file.file_size, "Split the file.")
        with archive.open(file) as stream:
            return stream.read(file.file_size)


def _is_clutter(member: zipfile.ZipInfo) -> bool:
    """A folder, or what macOS adds to an archive."""
    parts = PurePosixPath(member.filename).parts
    return member.is_dir() or "__MACOSX" in parts or ".DS_Store" in parts


def _gunzip(data: bytes) -> bytes:
    with gzip.open(io.BytesIO(data)) as stream:
        # Measure first, so that an oversized file is refused without being held in memory.
        size = stream.seek(LIMITS["unpacked bytes"] + 1)
    check_limit("unpacked bytes", size, "Split the file.")
    return gzip.decompress(data)
