"""Add columns, such as each example's group, from separate files to CoNLL, TREC or COCO data."""

import os
import re
from dataclasses import replace
from pathlib import Path

import polars as pl

from realgain.errors import InputError
from realgain.flags import flag
from realgain.options import Options
from realgain.phrases import count, quoted
from realgain.readers.files import read_text
from realgain.readers.table import Table

_ID_AND_VALUE = re.compile(r'\s*"?([^\s,"]+)"?[\s,]+(.*\S)\s*')


def with_side_files(table: Table, options: Options) -> Table:
    """Return the table plus a column of values from each file given in an option.

    For example, `group=docs.txt` adds a column named "docs.txt" that holds each example's group.
    """
    columns = {
        name: _values(Path(name), table, role)
        for role in ("group", "slice", "input", "task", "weight")
        for name in (os.fspath(each) for each in options.named(role) if _is_file(each))
        if name not in table.frame.columns
    }
    return replace(table, frame=table.frame.hstack([pl.Series(*each) for each in columns.items()]))


def _is_file(name: object) -> bool:
    return isinstance(name, str | os.PathLike) and Path(name).is_file()


def _values(path: Path, table: Table, role: str) -> list[str]:
    assert table.roles is not None
    (unit,) = table.roles.id
    ids = table.frame[unit].cast(pl.String).to_list()
    lines = read_text(path).strip().split("\n")
    # Sentences have no ids but their order.
    if unit == "sentence":
        if len(lines) != len(ids):
            raise InputError(
                f"{path} has {count(len(lines), 'line')} for {count(len(ids), 'sentence')}. "
                f"The file of {flag(role)} needs one line for each."
            )
        return [line.strip() for line in lines]
    found = {match[1]: match[2] for line in lines if (match := _ID_AND_VALUE.fullmatch(line))}
    if absent := [each for each in ids if each not in found]:
        raise InputError(
            f"{path} has no line for the {unit} {quoted(absent, 3)}. The file of {flag(role)} "
            f"needs a line for each, with the {unit} and then its value."
        )
    return [found[each] for each in ids]
