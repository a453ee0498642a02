"""Read the reference, a separate file or array of true labels, as a table."""

import os
import re
from numbers import Real
from pathlib import Path
from typing import Any

import polars as pl

from realgain.errors import InputError
from realgain.flags import flag
from realgain.options import Options
from realgain.readers import arrow_files, fields, numpy_files
from realgain.readers.files import head_of, open_bytes, read_text
from realgain.readers.frames import is_frame, read_frame
from realgain.readers.in_memory import read_columns
from realgain.readers.other_formats import refuse_unreadable_format
from realgain.readers.plain import read_plain
from realgain.readers.table import Table
from realgain.vocabulary import ID_LIKE, plain, possible_role_of

_HEAD_BYTES = 1 << 12
_HEAD_LINES = 6
_BINARY_TABLES = (".parquet", ".xlsx", *arrow_files.SUFFIXES)
_NUMBER = re.compile(r"[-+]?[\d.]+([eE][-+]?\d+)?")
_COCO_START = re.compile(r'\s*\{\s*"(info|images|annotations|licenses|categories|type)"\s*:')


def is_table(options: Options) -> bool:
    """Whether true labels were given separately (`reference`), as an ordinary table or array."""
    if not options.reference:
        return False
    if not isinstance(first := options.reference[0], str | os.PathLike):
        return True
    path = Path(first).expanduser()
    return _is_table_file(path, options) and not _is_in_special_format(path)


def _is_in_special_format(path: Path) -> bool:
    """Whether a .csv or .tsv file of labels is really in a special format, not an ordinary table.

    Such formats are TREC, for search results, and CoNLL, for tagged words.
    """
    if _suffix(path) not in (".csv", ".tsv") or not fields.is_truth(path):
        return False
    first_line = head_of(path).partition(b"\n")[0].decode(errors="ignore")
    # A header that names a column of labels makes it an ordinary table after all.
    return "label" not in map(possible_role_of, first_line.split())


def is_joined_to(source: Path, options: Options) -> bool:
    """Whether to read the model's file `source` as an ordinary table, and join the labels to it.

    False if it needs a special reader, as a text file with one answer on each line does.
    """
    if not options.reference or is_table(options):
        return True
    if arrow_files.is_saved_dataset(source) or _suffix(source) in _BINARY_TABLES:
        return True
    if not source.is_file() or _suffix(source) not in (".csv", ".tsv") or fields.is_output(source):
        return False
    lines = [len(_lines(Path(path).expanduser())) for path in (source, options.reference[0])]
    return lines[0] == lines[1] + 1 and _is_table_file(source, options)


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _lines(path: Path) -> list[str]:
    refuse_unreadable_format(path)
    return read_text(path).removesuffix("\n").split("\n")


def _is_table_file(path: Path, options: Options) -> bool:
    if arrow_files.is_saved_dataset(path):
        return True
    if (suffix := _suffix(path)) not in (".csv", ".tsv", ".json"):
        return suffix in (*_BINARY_TABLES, ".jsonl", ".ndjson", *numpy_files.SUFFIXES)
    with open_bytes(path) as stream:
        head = stream.read(_HEAD_BYTES).decode("ascii", "ignore").replace("\0", "")
    return not _COCO_START.match(head) if suffix == ".json" else _has_header(head, options)


def _has_header(head: str, options: Options) -> bool:
    """Guess whether a file that starts with the text `head` has a header row of column names."""
    # People also save plain lines of text as .csv. A header has known names, or at least no spaces.
    named = {
        plain(n) for role in options.columns for n in options.named(role) if isinstance(n, str)
    }
    lines = head.replace('"', "").strip().splitlines()
    rows = [[cell.strip() for cell in re.split(r"[,;\t|]", line)] for line in lines]
    # In lines of classes, the first is one of many.
    if not rows or rows[0] in rows[1:] or (len(rows[0]) == 1 and _NUMBER.fullmatch(rows[0][0])):
        return False
    cells = [cell for row in rows[:_HEAD_LINES] for cell in row]
    if any(possible_role_of(cell) or cell in ID_LIKE or plain(cell) in named for cell in cells):
        return True
    if "text" in options.output_types or not all(re.fullmatch(r"[\w.]*", c) for c in rows[0]):
        return False
    # One word is a name only above numbers, or above a few classes.
    below = [row[0] for row in rows[1:-1]] or [rows[-1][0]]
    are_classes = 3 * len(set(below)) <= len(below)
    return len(rows[0]) > 1 or are_classes or all(map(_NUMBER.fullmatch, below))


def read_references(options: Options) -> list[Table]:
    """Read each file or array of true labels in the `reference` option as a table.

    Plain lines of text become a `label` column.
    """
    given = options.reference or ()
    # A list of numbers is the labels themselves, and not a list of references.
    given = (list(given),) if isinstance(given[0], Real | list) else given
    tables = [_read(each, lines=not is_table(options)) for each in given]
    for table in tables:
        if table.frame.is_empty():
            raise InputError(f"There are no rows in {table.origin}. Check the step that made it.")
    return tables


def _read(source: Any, *, lines: bool) -> Table:
    if not isinstance(source, str | os.PathLike):
        origin = flag("reference")
        if is_frame(source):
            return Table(frame=read_frame(source, origin), origin=origin)
        columns = source if isinstance(source, dict) else {"label": source}
        return Table(frame=read_columns(columns), origin=origin, from_arrays=True)
    path = Path(source).expanduser()
    if lines:
        return Table(frame=pl.DataFrame({"label": _lines(path)}), origin=str(path))
    if arrow_files.is_saved_dataset(path):
        return arrow_files.read_saved_dataset(path)
    return numpy_files.read(path) if numpy_files.recognises(path) else read_plain(path)
