"""Read an analysis file, and refuse any mistake in it before any work is done."""

import inspect
import re
import tomllib
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from rocstrata.errors import InputError
from rocstrata.io.columns.roles import roles_for
from rocstrata.io.schema.opening import open_sheets
from rocstrata.limits import check_limit
from rocstrata.options import DECLARED, Options
from rocstrata.phrases import quoted
from rocstrata.questions import OpenKeys, OpenQuestions
from rocstrata.recipes import VERSION
from rocstrata.recipes.migration import migrated_analysis, migrated_data

Command = Callable[..., Any]
_TOP_KEYS = {"version": int, "title": str, "data": dict, "labels": dict, "analysis": list}
# The keys of an analysis that are no keywords of its command.
_ANALYSIS_KEYS = {"name": str, "title": str, "command": str, "supplement": bool}
_KINDS = {
    int: "a whole number",
    str: "text",
    bool: "true or false",
    dict: "a table",
    list: "tables that start with [[analysis]]",
}
_ASSUMED_VALUES = {"auc", "proportions", "width", "sensitivity", "specificity"}
_ASSUMED_VALUES |= {"oe_width", "slope_width"}
_BACKSLASH = (
    "Between double quotes, a backslash starts a special character, such as \\n for a new line. "
    'Write a path with forward slashes, as in "C:/data/new.csv", or between single quotes, as in '
    "'C:\\data\\new.csv'."
)


@dataclass(frozen=True)
class Analysis:
    name: str
    command: Command
    keywords: Mapping[str, Any]
    title: str | None
    tables: list[str] | None
    figures: list[str] | None
    supplement: bool


@dataclass(frozen=True)
class Recipe:
    title: str
    analyses: list[Analysis]
    text: str


def read_recipe(path: Path, commands: Mapping[str, Command]) -> Recipe:
    try:
        text = path.read_text("utf-8-sig")
        content = tomllib.loads(text)
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror}. rocstrata init FILE writes one."
        ) from None
    except ValueError as error:
        if isinstance(error, tomllib.TOMLDecodeError) and _is_toml(text.replace("\\", "/")):
            raise InputError(f"In {path}: {error}. {_BACKSLASH}") from None
        raise InputError(f"{path} is no TOML file in UTF-8: {error}.") from None
    with named(str(path)):
        _check_top(content)
    stored_data = content.get("data", {})
    data, labels = migrated_data(stored_data), content.get("labels", {})
    with named(f"[data] of {path}"):
        _check_keys(data, [*DECLARED, "files"])
    with named(f"[labels] of {path}"):
        _check_kinds(labels, dict.fromkeys(labels, str))

    analyses: list[Analysis] = []
    for number, entry in enumerate(content.get("analysis") or [{}], 1):
        if not isinstance(entry, dict):
            raise InputError(f"In {path}, the key 'analysis' takes {_KINDS[list]}.")
        name = entry.get("name", f"analysis {number}")
        with named(f"the analysis '{name}'"):
            if name in (other.name for other in analyses):
                raise InputError("the key 'name' is that of an earlier one. Give each its own.")
            _check_kinds(entry, _ANALYSIS_KEYS)
            entry = migrated_analysis(entry, stored_data) | {"name": name}
            analyses.append(_analysis(entry, data, labels, path.parent, commands))

    with named(f"[data] of {path}"):
        for key in data:
            if not any(key in _keys_of(analysis.command) for analysis in analyses):
                raise InputError(f"no analysis takes the key '{key}'. Leave it out.")
    for analysis in analyses:
        with named(f"the analysis '{analysis.name}'"):
            _check_columns(analysis)
    return Recipe(content.get("title", ""), analyses, text)


def _is_toml(text: str) -> bool:
    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return False
    return True


def _check_path(key: str, path: str) -> None:
    """A path such as "data\\new.csv" is valid TOML, but holds a line break."""
    if re.search(r"[\b\t\n\f\r]", path):
        raise InputError(f"the key '{key}' has a control character in {path!r}. {_BACKSLASH}")


def _check_top(content: Mapping[str, Any]) -> None:
    # A newer file may have keys that are unknown here, so its version is checked first.
    version = content.get("version")
    if isinstance(version, int) and version > VERSION:
        raise InputError(
            f"the version is {version}, and this rocstrata reads up to {VERSION}. Upgrade it."
        )
    _check_keys(content, _TOP_KEYS)
    _check_kinds(content, _TOP_KEYS)
    if version != VERSION:
        raise InputError(f"the key 'version' is missing or wrong. Begin with version = {VERSION}.")
    check_limit("analyses", len(content.get("analysis", ())), "Split the file.")


@contextmanager
def named(place: str) -> Iterator[None]:
    """Say where a fault lies, and spell its options as the file's keys."""

    def as_key(match: re.Match[str]) -> str:
        key = match[1].replace("-", "_")
        return key if key in DECLARED else match[0]

    try:
        yield
    except OpenQuestions as error:
        raise OpenKeys(error.questions, place) from None
    except InputError as error:
        message = re.sub(r"(?<![\w'])--([a-z-]+)", as_key, str(error))
        raise InputError(f"In {place}: {message}") from None


def _keys_of(command: Command) -> list[str]:
    """The first parameter of most commands is their files."""
    first, *rest = inspect.signature(command).parameters
    return [first if first == "k" else "files", *(key for key in rest if key != "progress")]


def _check_keys(table: Mapping[str, Any], known: Collection[str]) -> None:
    for key in table:
        if key not in known:
            raise InputError(f"there is no key '{key}'. The nearest is '{_nearest(key, known)}'.")


def _nearest(name: str, known: Collection[str]) -> str:
    return get_close_matches(name.casefold(), known, n=1, cutoff=0)[0]


def _check_kinds(table: Mapping[str, Any], kinds: Mapping[str, type]) -> None:
    for key, value in table.items():
        if key in kinds and type(value) is not kinds[key]:
            raise InputError(f"the key '{key}' takes {_KINDS[kinds[key]]}, not {quoted(value)}.")


def _check_option(key: str, value: Any) -> None:
    """Python turns a value of another type into text, but in a file that is likely a mistake."""
    declared = DECLARED[key]
    items = [value]
    if isinstance(value, list):
        items = value
    elif isinstance(value, dict):
        items = list(value.values())
    takes_booleans = declared.kind is bool or declared.takes_cells
    if isinstance(value, list | dict) and not (declared.is_repeatable or declared.joined):
        wanted = "one value"
    elif any(isinstance(item, list | dict) for item in items):
        wanted = "a plain list"
    elif not takes_booleans and any(isinstance(item, bool) for item in items):
        wanted = "a number or text"
    elif declared.names_columns and not all(isinstance(item, str) for item in items):
        wanted = "a column's name in quotes"
    else:
        return
    raise InputError(f"the key '{key}' takes {wanted}, not {quoted(value)}.")


def _names(key: str, value: Any) -> list[str] | None:
    if value is None:
        return None
    if isinstance(value, str):
        return [value]
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return value
    raise InputError(f"the key '{key}' takes a list of names in quotes, not {quoted(value)}.")


def _analysis(
    entry: Mapping[str, Any],
    data: Mapping[str, Any],
    labels: Mapping[str, str],
    folder: Path,
    commands: Mapping[str, Command],
) -> Analysis:
    """One [[analysis]], with what its command takes from [data] and [labels]."""
    name = entry.get("command", "compare")
    if name not in commands:
        raise InputError(
            f"there is no command '{name}'. The nearest is '{_nearest(name, commands)}'."
        )
    command = commands[name]
    keys = _keys_of(command)
    _check_keys(entry, [*keys, *_ANALYSIS_KEYS, "tables", "figures"])
    if name == "size" and entry.keys() & _ASSUMED_VALUES:
        data = {"unit": data["unit"]} if "unit" in data else {}  # such a plan has no pilot
    keywords = {key: value for key, value in {**data, **entry}.items() if key in keys}
    for key, value in keywords.items():
        if key in DECLARED:
            _check_option(key, value)
    options = Options.of(command, keywords)

    if "label" in keys and labels:
        keywords["label"] = {**labels, **options.labels.new}
    if isinstance(keywords.get("baseline"), str):
        _check_path("baseline", keywords["baseline"])
        if (folder / keywords["baseline"]).is_file():
            keywords["baseline"] = folder / keywords["baseline"]
    files = _names("files", keywords.pop("files", None))
    first = next(iter(inspect.signature(command).parameters.values()))
    if name == "ci":
        _check_kinds({"k": None, "n": None} | keywords, {"k": int, "n": int})
    elif files:
        keywords[first.name] = _source(files, folder, name)
    elif first.default is first.empty:
        raise InputError(
            "the key 'files' is missing. Name the table, as files = [\"results.csv\"]."
        )
    Options.of(command, keywords)  # the labels of the file and of the analysis may clash
    return Analysis(
        entry["name"],
        command,
        keywords,
        entry.get("title"),
        _names("tables", entry.get("tables")),
        _names("figures", entry.get("figures")),
        entry.get("supplement", False),
    )


def _source(files: list[str], folder: Path, command: str) -> str | list[str]:
    for name in files:
        _check_path("files", name)
    paths = [name if name == "-" else str(folder / name) for name in files]
    if len(paths) > 1 and command not in ("compare", "fit", "readers"):
        raise InputError(f"the key 'files' takes one file for {command}.")
    return paths if len(paths) > 1 else paths[0]


def _check_columns(analysis: Analysis) -> None:
    source = analysis.keywords.get("table_or_path", analysis.keywords.get("pilot"))
    if source not in (None, "-"):
        options = Options.of(analysis.command, analysis.keywords)
        roles_for(open_sheets(source, options), options)
