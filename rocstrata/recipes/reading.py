"""Read an analysis file, and refuse any slip in it before any work is done."""

import inspect
import re
import tomllib
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_origin

from rocstrata.errors import InputError, quoted
from rocstrata.io.formats.files import open_sheets
from rocstrata.io.schema.roles import roles_for
from rocstrata.limits import check_limit
from rocstrata.options import DECLARED, Options, kind_of
from rocstrata.recipes import VERSION
from rocstrata.recipes.migration import migrated_analysis, migrated_data

Command = Callable[..., Any]
_TOP = {"version": int, "title": str, "data": dict, "labels": dict, "analysis": list}
# The keys of an analysis that are no keywords of its command.
_OWN: dict[str, Any] = {"name": str, "title": str, "command": str, "supplement": bool}
_LISTS = ("files", "tables", "figures")
_KINDS = {int: "a whole number", str: "text", bool: "true or false", dict: "a table"}
_KINDS[list] = "tables that start with [[analysis]]"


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
        raise InputError(f"{path} is no TOML file in UTF-8: {error}.") from None
    with named(str(path)):
        if isinstance(version := content.get("version"), int) and version > VERSION:
            raise InputError(
                f"the version is {version}, and this rocstrata reads up to {VERSION}. Upgrade it."
            )
        _check_keys(content, _TOP)
        _check_kinds(content, _TOP)
        if content.get("version") != VERSION:
            raise InputError(
                f"the key 'version' is missing or wrong. Begin with version = {VERSION}."
            )
        entries = content.get("analysis") or [{}]
        check_limit("analyses", len(entries), "Split the file.")
    stored_data = content.get("data", {})
    content["data"] = migrated_data(stored_data)
    with named(f"[data] of {path}"):
        _check_keys(content["data"], [*DECLARED, "files"])
    with named(f"[labels] of {path}"):
        _check_kinds(labels := content.get("labels", {}), dict.fromkeys(labels, str))
    analyses: list[Analysis] = []
    for number, entry in enumerate(entries, 1):
        if not isinstance(entry, dict):
            raise InputError(f"In {path}, the key 'analysis' takes {_KINDS[list]}.")
        name = entry.get("name", f"analysis {number}")
        with named(f"the analysis '{name}'"):
            if name in (other.name for other in analyses):
                raise InputError("the key 'name' is that of an earlier one. Give each its own.")
            _check_kinds(entry, _OWN)
            entry = migrated_analysis(entry, stored_data) | {"name": name}
            analyses.append(_analysis(entry, content, path.parent, commands))
    with named(f"[data] of {path}"):
        used = {key for own in analyses for key in _keys_of(own.command)}
        for key in (key for key in content.get("data", {}) if key not in used):
            raise InputError(f"no analysis takes the key '{key}'. Leave it out.")
    for analysis in analyses:
        with named(f"the analysis '{analysis.name}'"):
            _check_columns(analysis)
    return Recipe(content.get("title", ""), analyses, text)


@contextmanager
def named(place: str) -> Iterator[None]:
    """Say where a fault lies, and spell its options as the file's keys."""

    def as_key(match: re.Match[str]) -> str:
        key = match[1].replace("-", "_")
        return key if key in DECLARED else match[0]

    try:
        yield
    except InputError as error:
        message = re.sub(r"(?<![\w'])--([a-z-]+)", as_key, str(error))
        raise InputError(f"In {place}: {message}") from None


def _keys_of(command: Command) -> list[str]:
    """The first parameter of most commands is their files."""
    first, *rest = inspect.signature(command).parameters
    return [first if first == "k" else "files", *(key for key in rest if key != "progress")]


def _check_keys(table: Mapping[str, Any], known: Collection[str]) -> None:
    for key in (key for key in table if key not in known):
        raise InputError(f"there is no key '{key}'. The nearest is '{_nearest(key, known)}'.")


def _nearest(name: str, known: Collection[str]) -> str:
    return get_close_matches(name.casefold(), known, n=1, cutoff=0)[0]


def _check_kinds(table: Mapping[str, Any], kinds: Mapping[str, type]) -> None:
    for key, value in table.items():
        if key in kinds and type(value) is not kinds[key]:
            raise InputError(f"the key '{key}' takes {_KINDS[kinds[key]]}, not {quoted(value)}.")


def _check_option(key: str, value: Any) -> None:
    """Python takes anything that it can turn into text, where a file has more likely slipped."""
    kind = kind_of(DECLARED[key])
    takes_many = get_origin(kind) is tuple or key in ("bins", "order")
    items = list(value.values()) if isinstance(value, dict) else value
    items = items if isinstance(items, list) else [items]
    is_label = key in ("positive", "negative", "censored", "reference", "where")
    wanted = ""
    if isinstance(value, list | dict) and not takes_many:
        wanted = "one value"
    elif any(isinstance(item, list | dict) for item in items):
        wanted = "a plain list"
    elif kind is not bool and not is_label and any(isinstance(item, bool) for item in items):
        wanted = "a number or text"
    elif DECLARED[key].metadata["metavar"] == "COLUMN" and not all(
        isinstance(i, str) for i in items
    ):
        wanted = "a column's name in quotes"
    if wanted:
        raise InputError(f"the key '{key}' takes {wanted}, not {quoted(value)}.")


def _texts(key: str, value: Any) -> list[str] | None:
    items = [value] if isinstance(value, str) else value
    if items is not None and not (
        isinstance(items, list) and all(isinstance(i, str) for i in items)
    ):
        raise InputError(f"the key '{key}' takes a list of names in quotes, not {quoted(value)}.")
    return items


def _analysis(
    entry: dict[str, Any], content: Mapping[str, Any], folder: Path, commands: Mapping[str, Command]
) -> Analysis:
    name = entry.get("command", "compare")
    if name not in commands:
        raise InputError(
            f"there is no command '{name}'. The nearest is '{_nearest(name, commands)}'."
        )
    command, keys = commands[name], _keys_of(commands[name])
    _check_keys(entry, [*keys, *_OWN, *_LISTS[1:]])
    # A plan from assumed values has no use for the data, unless it names its pilot.
    is_assumed = name == "size" and entry.keys() & {
        "auc",
        "proportions",
        "width",
        "sensitivity",
        "specificity",
    }
    shared = {} if is_assumed else content.get("data", {})
    keywords = {key: value for key, value in (shared | entry).items() if key in keys}
    for key in keywords.keys() & DECLARED.keys():
        _check_option(key, keywords[key])
    if "label" in keys and content.get("labels"):
        own = Options.of(command, keywords).labels.new
        keywords["label"] = {**content["labels"], **own}
    if isinstance(keywords.get("baseline"), str) and (folder / keywords["baseline"]).is_file():
        keywords["baseline"] = folder / keywords["baseline"]
    Options.of(command, keywords)
    files, tables, figures = (_texts(key, (keywords | entry).get(key)) for key in _LISTS)
    if "files" in keys:
        keywords.pop("files", None)
        first = next(iter(inspect.signature(command).parameters.values()))
        if files:
            keywords[first.name] = _source(files, folder, name)
        elif first.default is first.empty:
            raise InputError(
                "the key 'files' is missing. Name the table, as files = [\"results.csv\"]."
            )
    else:
        _check_kinds(dict.fromkeys(("k", "n")) | keywords, {"k": int, "n": int})
    title, supplement = entry.get("title"), entry.get("supplement", False)
    return Analysis(entry["name"], command, keywords, title, tables, figures, supplement)


def _source(files: list[str], folder: Path, command: str) -> str | list[str]:
    paths = [name if name == "-" else str(folder / name) for name in files]
    if len(paths) > 1 and command not in ("compare", "fit", "readers"):
        raise InputError(f"the key 'files' takes one file for {command}.")
    return paths if len(paths) > 1 else paths[0]


def _check_columns(analysis: Analysis) -> None:
    source = analysis.keywords.get("table_or_path", analysis.keywords.get("pilot"))
    if source not in (None, "-"):
        options = Options.of(analysis.command, analysis.keywords)
        roles_for(open_sheets(source, options), options)
