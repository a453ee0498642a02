"""Read tables saved as JSON or JSON Lines."""

import json
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from realgain.errors import InputError
from realgain.phrases import cited, count, quoted
from realgain.readers import limits
from realgain.readers.cells import from_objects, valid_text
from realgain.readers.files import half_written
from realgain.readers.other_formats import refuse_unreadable_log
from realgain.readers.table import Table
from realgain.vocabulary import UNNAMED, is_a_score, role_of

_KEY = re.compile(r'"[^"]*":')
_LONE_SURROGATE = re.compile(
    r"\\u[dD](?:[89abAB]..(?!\\u[dD][c-fC-F])|(?<!\\u[dD][89abAB]..\\u[dD])[c-fC-F])"
)
_SPACE = re.compile(r"\s*")
_COMMENTS_ABOVE = re.compile(r'(\s*(#|//).*\n)+\s*(\[\s*)?\{\s*"')
# How far down a file JSON is looked for, below a comment or banner.
_FIRST_LINES = 30
_SAMPLE_CHARACTERS = 1 << 20
# How many levels of an unknown document are searched for tables to suggest.
_DEEPEST_TABLE = 4
# The most tables that an error lists. An object with more entries may be keyed by example.
_MOST_LISTED = 5


def read_json(text: str, origin: str) -> Table:
    """Parse JSON or JSON Lines into a table."""
    text = text.rstrip()
    if _is_flat_and_regular(text):
        with suppress(pl.exceptions.PolarsError):
            frame = pl.read_ndjson(text.encode(), infer_schema_length=None)
            return Table(frame=frame, origin=origin)
    values, rows = _documents(text, origin)
    if len(values) > 1:
        return Table(frame=from_records(values, origin), origin=origin, rows=np.array(rows))
    return Table(frame=_frame(values[0], origin), origin=origin)


def refuse_text_above_json(text: str, origin: str) -> None:
    """Raise InputError for JSON below a comment or banner, which would be misread as CSV."""
    lines = text[:_SAMPLE_CHARACTERS].split("\n")[:_FIRST_LINES]
    if _COMMENTS_ABOVE.match("\n".join(lines)) or any(map(_is_object, lines)):
        number, line = next((n, line) for n, line in enumerate(lines, start=1) if line.strip())
        raise InputError(
            f"{origin}, line {number}: {cited([line.strip()])} is not JSON, though "
            "the lines below it are. JSON has no comments: remove what stands above the data."
        )


def without_half_written_line(text: str, origin: str, *, unfinished: bool) -> str:
    """Return JSON Lines without a half-written last line, if there is one.

    Such a line is an InputError, unless the evaluation is known to be `unfinished`.
    """
    end = text.rfind("\n")
    if end <= 0 or not text.startswith("{", end + 1) or _is_object(text[end + 1 :]):
        return text
    if not _is_object(text[: text.index("\n")]):
        return text
    if not unfinished:
        line = text.count("\n") + 1
        raise half_written(f"{origin}, line {line:,}")
    return text[:end]


def _is_object(line: str) -> bool:
    with suppress(ValueError, RecursionError):
        return line.startswith("{") and isinstance(json.loads(line), dict)
    return False


def _is_flat_and_regular(text: str) -> bool:
    """Whether each line is a flat object with the same fields, which Polars reads safely."""
    lines = text.count("\n") + 1
    if lines == 1 or "[" in text or not text.count("{") == text.count("\n{") + 1 == lines:
        return False
    if _LONE_SURROGATE.search(text):  # Polars would blank the cell.
        return False
    return text.count('":') == sum(map(text.count, set(_KEY.findall(text, 0, text.index("\n")))))


def _documents(text: str, origin: str) -> tuple[list[Any], list[int]]:
    """Parse the text into its top-level JSON values, and the line on which each starts."""
    decoder = json.JSONDecoder(strict=False)
    values, lines, line, start, end = [], [], 1, 0, 0
    while end < len(text):
        previous, start = start, _SPACE.match(text, end).end()  # type: ignore[union-attr]
        line += text.count("\n", previous, start)
        try:
            value, end = decoder.raw_decode(text, start)
        except RecursionError:
            raise _too_deep(f"{origin}, line {line}") from None
        except ValueError as error:
            raise InputError(
                f"{origin}, line {getattr(error, 'lineno', line)} is not valid JSON, or is cut "
                f"short ({getattr(error, 'msg', error)}). Correct it, or export the file again."
            ) from None
        values.append(value)
        lines.append(line)
    return values, lines


def _frame(document: Any, origin: str) -> pl.DataFrame:
    """Convert a JSON document to a frame, from any layout that pandas or scripts usually save."""
    if isinstance(document, list):
        return from_records(document, origin)
    refuse_unreadable_log(document, origin)
    values = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        with suppress(TypeError, ValueError):
            rows = [dict(zip(document["columns"], row, strict=True)) for row in document["data"]]
            return from_records(rows, origin)
    lists = [value for value in values if isinstance(value, list) and value]
    records = [value for value in lists if isinstance(value[0], dict)]
    if len(records) == 1:
        return from_records(records[0], origin)
    if not records and len(lists) == len(values) and len(set(map(len, lists))) == 1:
        return pl.DataFrame(from_objects(valid_text(k), cells) for k, cells in document.items())
    if values and all(isinstance(value, dict) for value in values):
        # Rows share their fields; sections such as "config" and "results" do not.
        keys = [key for value in values for key in value]
        if len(set(keys)) < len(keys) or not any(_tables_in(document)):
            return _from_nested(document, origin)
    if values and not lists and any(role_of(key) or is_a_score(key) for key in document):
        return from_records([document], origin)
    if tables := sorted(_tables_in(document), key=lambda table: -len(table[1])):
        shown = [
            f"{path} ({count(len(rows), 'row')} of {quoted(rows[0])})" for path, rows in tables
        ]
        raise InputError(
            f"{origin} is JSON of no known format. It holds {count(len(tables), 'table')}: "
            f"{'; '.join(shown[:_MOST_LISTED])}. Save the one with the results as a file of its "
            f"own, as in: jq {shlex.quote(tables[0][0])} {shlex.quote(origin)} > table.json"
        )
    raise _not_a_table(origin)


def _tables_in(value: Any, path: str = "", depth: int = 0) -> Iterator[tuple[str, list[Any]]]:
    """Yield each table nested in a JSON value, as the jq filter that extracts it and its rows."""
    if _are_records(value):
        yield path, value
    if not isinstance(value, dict) or depth >= _DEEPEST_TABLE:
        return
    entries = list(value.values())
    is_keyed_by_example = len(entries) > _MOST_LISTED
    if is_keyed_by_example and all(map(_are_records, entries)):
        rows = [row for records in entries for row in records]
        yield f"[{path or '.'} | to_entries[] | {{id: .key}} + .value[]]", rows
    elif is_keyed_by_example and depth and _are_records(entries) and _are_alike(entries):
        yield path, entries
    else:
        for key, inner in value.items():
            step = key if key.isascii() and key.isidentifier() else json.dumps(key)
            yield from _tables_in(inner, f"{path}.{step}", depth + 1)


def _are_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(row, dict) for row in value)


def _are_alike(records: list[dict[str, Any]]) -> bool:
    return bool(set.intersection(*map(set, records)))


def _from_nested(document: dict[str, dict[str, Any]], origin: str) -> pl.DataFrame:
    """Convert {row: {column: cell}} or {column: {row: cell}} to a frame, guessing which it is.

    The rows' keys become a column too.
    """
    # The keys taken for columns are those that include a usual column name, such as `label`. If
    # both levels or neither have one, it is the level with fewer keys.
    inner = list(dict.fromkeys(key for cells in document.values() for key in cells))
    outer_named, inner_named = any(map(role_of, document)), any(map(role_of, inner))
    if (outer_named, len(inner)) > (inner_named, len(document)):
        document = {
            row: {name: cells.get(row) for name, cells in document.items()} for row in inner
        }
    frame = from_records(list(document.values()), origin)
    counts_rows = list(document) == [str(i) for i in range(len(document))]
    has_id = any(role_of(name) == "id" for name in frame.columns)
    name = f"{UNNAMED}key" if counts_rows or has_id else "id"
    return frame.with_columns(from_objects(name, list(document)))


def from_records(records: list[Any], origin: str) -> pl.DataFrame:
    """Convert a list of dicts to a frame. Nested fields get names such as `metadata.repo`."""
    if not all(isinstance(record, dict) for record in records):
        raise _not_a_table(origin)
    return pl.DataFrame(list(_columns(records, "", 1, origin).values()))


def _columns(records: list[Any], prefix: str, depth: int, origin: str) -> dict[str, pl.Series]:
    if depth > limits.MAX_NESTING:
        raise _too_deep(origin)
    keys = dict.fromkeys(key for record in records for key in record)
    if len(keys) > limits.MAX_COLUMNS:
        if not prefix:
            raise InputError(
                f"{origin} has {len(keys):,} different fields, and the limit is "
                f"{limits.MAX_COLUMNS:,}. Save one object for each example, with the same fields."
            )
        return {prefix[:-1]: from_objects(prefix[:-1], records)}
    columns: dict[str, pl.Series] = {}
    for key in keys:
        name, cells = valid_text(f"{prefix}{key}"), [record.get(key) for record in records]
        if set(map(type, cells)) - {type(None)} == {dict}:
            columns |= _columns([cell or {} for cell in cells], f"{name}.", depth + 1, origin)
            continue
        try:
            columns[name] = from_objects(name, cells)
        except RecursionError:
            raise _too_deep(origin) from None
    return columns


def _not_a_table(origin: str) -> InputError:
    return InputError(
        f"{origin} is JSON, but neither a known log nor one table. Save one object for each "
        'example, such as {"id": 1, "label": "cat", "prediction": "dog"}, in a list or one a line.'
    )


def _too_deep(place: str) -> InputError:
    return InputError(
        f"{place} nests deeper than the limit of {limits.MAX_NESTING} levels. Save flat records."
    )
