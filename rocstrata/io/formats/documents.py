"""JSON: records, also nested ones, columns, pandas' orients, and lists of scores per class."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from rocstrata.errors import InputError
from rocstrata.io import names
from rocstrata.io.formats.copies import by_name
from rocstrata.io.formats.rows import Rows, parse_rows
from rocstrata.io.labels import find_label, is_known_pair, plain_label
from rocstrata.io.numbers import looks_numeric
from rocstrata.io.sheet import COPY_MARK, Sheet
from rocstrata.limits import LIMITS, check_limit
from rocstrata.notes import Note
from rocstrata.phrases import listing

_START = re.compile(r"\s*(?:\{|\[\s*[\[{])")
_DEEPEST = 6  # a table in a document
_LONGEST_PATH = 20  # to a value in a record

Keys = tuple[str, ...]


@dataclass(frozen=True)
class _Table:
    rows: Rows
    classes: Keys = ()  # if the rows were made of a list per class


def is_json(head: str) -> bool:
    return _START.match(head) is not None


def parse_json(
    text: str, name: str, wanted: str | None, decimal: str | None, keep_text: Callable[[str], bool]
) -> Sheet:
    """The table of a document or of JSON Lines. `wanted` is the key of one among several."""
    lines = text.split("\n")
    if _holds_lines(lines):
        if wanted is not None:
            raise InputError(f"{name} holds one table. Leave out --sheet.")
        records = [_record(line, name, number) for number, line in enumerate(lines, 1)]
        rows = _of_records(records)
        return parse_rows(rows, name, decimal=decimal, keep_text=keep_text, first_line=0)
    table, notes = _choose(_candidates(_load(text, name)), name, wanted)
    if table.classes:
        lists = f"the lists {listing(table.classes)} of {name}"
        notes.append(
            Note(f"Read {lists} as the scores of each class, in the columns 'truth' and 'score'.")
        )
    sheet = parse_rows(table.rows, name, decimal=decimal, keep_text=keep_text, first_line=0)
    if table.classes and "model" in sheet.columns:
        sheet = replace(sheet, declared={"condition": ["model"]})
    return replace(sheet, row_word="record", notes=(*notes, *sheet.notes))


def _candidates(document: Any) -> dict[Keys, _Table]:
    if isinstance(document, dict) and not any(map(_is_nested, document.values())):
        return {(): _Table(_of_records([document]))}
    tables = dict(_tables(document, ()))
    if tables or not isinstance(document, dict) or not _is_list_of(list(document.values()), dict):
        return tables
    # Records under their ids may be a grid but for their nested objects.
    if not _is_grid({key: _flat(record) for key, record in document.items()}):
        return {}
    return {(): _Table(_with_index(_of_records(list(document.values())), list(document)))}


def _holds_lines(lines: list[str]) -> bool:
    """A whole object on the first line, and more below it."""
    filled = [line for line in lines[:100] if line.strip()]
    try:
        return len(filled) > 1 and isinstance(json.loads(filled[0]), dict)
    except (ValueError, RecursionError):
        return False


def _load(text: str, name: str, line: int | None = None) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_fields)
    except (ValueError, RecursionError) as error:
        line = line or getattr(error, "lineno", None)
        where = f"{name}, line {line}" if line else name
        raise InputError(
            f"In {where}: {getattr(error, 'msg', error)}. It must be one JSON document, or one "
            "{...} object per line."
        ) from None


def _fields(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """A repeated key is a repeated column, unless it may hold a table."""
    fields = dict(pairs)
    if len(fields) == len(pairs):
        return fields
    differing = {key for key, value in pairs if value != fields[key]}
    for key, value in pairs:
        parts = value if isinstance(value, list) else []
        if key in differing and (isinstance(value, dict) or any(map(_is_nested, parts))):
            raise ValueError(f"the key '{key}' is repeated")
    return _merged(pairs)


def _merged(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A key that comes again with the same value is one key."""
    first: dict[str, Any] = {}
    copies = []
    for key, value in pairs:
        if key not in first:
            first[key] = value
        elif value != first[key]:
            copies.append((key, value))
    return by_name([*first.items(), *copies])


def _record(line: str, name: str, number: int) -> dict[str, Any]:
    record = _load(line, name, number) if line.strip() else {}
    if not isinstance(record, dict):
        raise InputError(
            f"In {name}, line {number}: not an object. JSON Lines needs one {{...}} per line."
        )
    return record


def _choose(
    candidates: dict[Keys, _Table], name: str, wanted: str | None
) -> tuple[_Table, list[Note]]:
    if not candidates:
        raise InputError(
            f"{name} holds no table. It needs a list of records, a list per column, all of one "
            "length, or a list of scores per class."
        )
    by_title = {".".join(keys): table for keys, table in candidates.items()}
    titles = list(by_title)
    if wanted is not None:
        titles = [titles[find_label(wanted, titles, f"{name} (--sheet)")]]
    elif len(candidates) > 1:
        are_models = f"The keys of {name} name the models"
        kinds = {frozenset(table.classes) for table in candidates.values()}
        if len(kinds) == 1 and all(kinds):
            return _by_model(candidates), [Note(f"{are_models}; no case is shared.")]
        if joined := _side_by_side(candidates):
            return joined, [Note(f"{are_models}, whose truths are the same, row by row.")]
    if len(titles) > 1:
        raise InputError(f"{name} has several tables: {listing(titles)}. Pass --sheet NAME.")
    (title,) = titles
    notes = [Note(f"Read '{title}' of {name}.")] if title else []
    return by_title[title], notes


def _model_names(candidates: dict[Keys, _Table]) -> list[str]:
    """The keys that lead to each table, without those that lead to all."""
    shared = set.intersection(*map(set, candidates))
    return [".".join([key for key in keys if key not in shared] or keys) for keys in candidates]


def _side_by_side(candidates: dict[Keys, _Table]) -> _Table | None:
    """Tables with one list of labels hold the same cases; the columns that differ are a model's."""
    models, first = _model_names(candidates), next(iter(candidates.values())).rows
    if names.is_split(models) or any(table.rows[0] != first[0] for table in candidates.values()):
        return None
    tables = [_columns_of(table.rows) for table in candidates.values()]
    shared = {k: cells for k, cells in tables[0].items() if all(t.get(k) == cells for t in tables)}
    differing = [key for key in tables[0] if key not in shared]
    has_labels = any(1 < len(set(map(str, cells))) <= len(cells) / 2 for cells in shared.values())
    if not has_labels or any(names.has_role(str(key), "truth", "case") for key in differing):
        return None
    columns = dict(shared)
    for model, table in zip(models, tables, strict=True):
        for key in differing:
            columns[f"{model}_{key}" if len(differing) > 1 else model] = table[key]
    return _Table(_rows_of(columns))


def _columns_of(rows: Rows) -> dict[str, tuple[Any, ...]]:
    return {column[0]: column[1:] for column in zip(*rows, strict=False)}


def _rows_of(columns: Mapping[str, Sequence[Any]]) -> Rows:
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]


def _by_model(candidates: dict[Keys, _Table]) -> _Table:
    """Nothing says that two models' lists hold the same cases, so each row is its own."""
    rows: Rows = [["model", "case", "truth", "score"]]
    for model, table in zip(_model_names(candidates), candidates.values(), strict=True):
        rows += [[model, case, *row] for case, row in enumerate(table.rows[1:], len(rows))]
    return _Table(rows, next(iter(candidates.values())).classes)


def _tables(node: Any, keys: Keys) -> Iterator[tuple[Keys, _Table]]:
    """Each table, with the keys that lead to it. Single values beside it only describe it."""
    if isinstance(node, list) and node:
        if all(isinstance(item, dict) for item in node):
            yield keys, _Table(_of_records(node))
        elif not keys and all(isinstance(item, list) for item in node):
            yield keys, _Table(node)
    elif isinstance(node, dict) and len(keys) < _DEEPEST:
        node = _with_inner_columns(node)
        if table := _of_object(node):
            yield keys, table
        # A table's own parts are not searched, but what stands beside its lists is.
        if not (_is_grid(node) or _is_split(node) or ("schema" in node and table)):
            for key, part in node.items():
                yield from _tables(part, (*keys, key))


def _with_inner_columns(node: dict[str, Any]) -> dict[str, Any]:
    """Beside a list, an object of lists that are as long holds more columns of the same table."""
    lengths = {len(v) for v in node.values() if isinstance(v, list) and not _is_list_of(v, dict)}
    inner = {
        key: part
        for key, part in node.items()
        if isinstance(part, dict) and _is_list_of(list(part.values()), list)
        if len(lengths) == 1 and set(map(len, part.values())) == lengths
    }
    flat = {key: part for key, part in node.items() if key not in inner}
    for outer, part in inner.items():
        is_plain = len(inner) == 1 and not part.keys() & flat.keys()
        flat |= {key if is_plain else f"{outer}_{key}": cells for key, cells in part.items()}
    return flat


def _of_object(node: dict[str, Any]) -> _Table | None:
    if _is_split(node):
        return _Table(_with_index([node["columns"], *node["data"]], node.get("index")))
    if "schema" in node and _is_list_of(node.get("data"), dict):
        return _Table(_of_records(node["data"]))
    if _is_grid(node):
        return _Table(_of_grid(node))
    lists = {k: v for k, v in node.items() if isinstance(v, list) and not _is_list_of(v, dict)}
    if _are_classes(lists):
        rows = [[label, score] for label, scores in lists.items() for score in scores]
        return _Table([["truth", "score"], *rows], tuple(lists))
    lengths = {len(values) for values in lists.values()}
    if len(lengths) == 1 and min(lengths) and (len(lists) > 1 or names.is_known(*lists)):
        return _Table(_rows_of(lists))
    return None


def _is_nested(value: Any) -> bool:
    return isinstance(value, list | dict)


def _is_list_of(value: Any, kind: type) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, kind) for v in value)


def _is_split(node: dict[str, Any]) -> bool:
    return isinstance(node.get("columns"), list) and _is_list_of(node.get("data"), list)


def _is_grid(node: dict[str, Any]) -> bool:
    """An object per column or per row, all with the same keys."""
    parts = list(node.values())
    if not _is_list_of(parts, dict) or len(parts) < 2:
        return False
    if any(part.keys() != parts[0].keys() for part in parts):
        return False
    cells = [cell for part in parts for cell in part.values()]
    if all(map(_is_nested, cells)) or any(isinstance(cell, dict) for cell in cells):
        return False
    lists = {key: cell for key, cell in parts[0].items() if isinstance(cell, list)}
    return not _are_classes(lists)


def _are_classes(lists: dict[str, list[Any]]) -> bool:
    """Lists of numbers that cannot be a table's columns, or that are named as two classes."""
    cells = [cell for values in lists.values() for cell in values if cell is not None]
    if len(lists) < 2 or not cells or not all(map(_is_score, cells)):
        return False
    if any(key.endswith(COPY_MARK) for key in lists):
        return False
    if is_known_pair(map(plain_label, lists)):
        return True
    # A list of two values may be a truth, and then the others are its columns.
    if any(names.is_known(key) or len(set(values)) <= 2 for key, values in lists.items()):
        return False
    return len(lists) == 2 or len({len(values) for values in lists.values()}) > 1


def _is_score(cell: Any) -> bool:
    if isinstance(cell, str):
        return looks_numeric(cell) or cell.casefold() in names.MISSING
    return type(cell) in (int, float)


def _of_records(records: list[dict[str, Any]]) -> Rows:
    columns = list(dict.fromkeys(key for record in records for key in record))
    if any(dict in map(type, record.values()) for record in records):
        flat = [_flat(record) for record in records]
        paths = _paths_of(flat)
        # Objects with other keys in each record are no columns, and stay text.
        if len(paths) <= LIMITS["columns"]:
            records, columns = flat, paths
    check_limit("columns", len(columns), "Every record needs the same keys.")
    check_limit("unpacked bytes", len(columns) * len(records), "Every record needs the same keys.")
    return [columns, *([record.get(key) for key in columns] for record in records)]


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """The values of nested objects, by their paths, such as `metrics.1.Dice`."""
    return _merged(list(_leaves(record, ())))


def _leaves(node: dict[str, Any], keys: Keys) -> Iterator[tuple[str, Any]]:
    for key, value in node.items():
        if isinstance(value, dict) and len(keys) < _LONGEST_PATH:
            yield from _leaves(value, (*keys, key))
        else:
            yield ".".join((*keys, key)), value


def _paths_of(records: list[dict[str, Any]]) -> list[str]:
    """A null in the place of an object leaves that object's columns blank, and is no column."""
    keys = dict.fromkeys(key for record in records for key in record)
    objects = {key[: dot.start()] for key in keys for dot in re.finditer(r"\.", key)}
    filled = {
        key for record in records for key in record.keys() & objects if record[key] is not None
    }
    return [key for key in keys if key in filled or key not in objects]


def _of_grid(node: dict[str, dict[str, Any]]) -> Rows:
    """The columns are on the level that does not count rows; failing that, on the shorter one."""

    def like_rows(keys: list[str]) -> tuple[bool, int]:
        return all(map(str.isdigit, keys)), len(keys)

    outer, inner = list(node), list(next(iter(node.values())))
    if like_rows(outer) > like_rows(inner):
        return _with_index(_of_records(list(node.values())), outer)
    return _with_index([outer, *([node[column][row] for column in outer] for row in inner)], inner)


def _with_index(rows: Rows, index: Any) -> Rows:
    """An index that does more than count is a first column with no name, as in pandas' CSV."""
    if not isinstance(index, list) or len(index) != len(rows) - 1:
        return rows
    if list(map(str, index)) == list(map(str, range(len(index)))):
        return rows
    return [[label, *row] for label, row in zip(["", *index], rows, strict=True)]
