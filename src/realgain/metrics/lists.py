"""Parses and holds columns whose cells are lists, such as tags, sets of labels or ranked ids."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from realgain.arrays import Bools, Ints, is_binary
from realgain.errors import InputError
from realgain.phrases import cited
from realgain.readers.column import Column

# A list in a CSV file is JSON, or as Python prints it, or as NumPy does, without commas.
_ITEM = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^\s,\[\]{}"']+"""
_LIST = rf"^\[(?:[\s,]|{_ITEM})*\]$"
TAG = re.compile(r"O|[BIESLU](-.+)?")


@dataclass(frozen=True)
class Lists:
    """A column of lists, with access to all its items as one flat column."""

    column: Column

    @cached_property
    def lengths(self) -> Ints:
        return self.column.values.list.len().fill_null(0).to_numpy().astype(np.int64)

    @cached_property
    def row(self) -> Ints:
        """For each item of the flattened lists, the index of the row whose list it came from."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    @cached_property
    def rank(self) -> Ints:
        """Each item's place in its list, from 0."""
        return np.arange(len(self.row)) - (np.cumsum(self.lengths) - self.lengths)[self.row]

    @cached_property
    def items(self) -> Column:
        """The items of all the lists, end to end, as one column.

        Each item keeps the row number of its list, for error messages.
        """
        rows = self.row + 1 if self.column.rows is None else self.column.rows[self.row]
        items = self.column.values.filter(self.lengths > 0).explode().head(len(rows))
        return replace(self.column, values=items, rows=rows, decimal=None)

    def is_indicator(self) -> bool:
        """Whether the lists are like one-hot rows: all of one length above 1, of only 0s and 1s."""
        lengths = self.lengths[~self.column.missing()]
        is_table = len(lengths) > 0 and lengths.min() == lengths.max() > 1
        return is_table and self.items.is_numeric() and is_binary(self.items.numbers())

    def repeats(self) -> Bools:
        """Return a mask of the lists that hold some item more than once."""
        return self.column.values.list.n_unique().fill_null(0).to_numpy() < self.lengths

    def take(self, rows: Ints | None) -> "Lists":
        return self if rows is None else Lists(self.column.take(rows))


def are_tags(names: list[str]) -> bool:
    """Whether these classes mark the entities in a sequence, as O, B-PER and I-PER do."""
    return any(name[1:2] == "-" for name in names) and all(map(TAG.fullmatch, names))


def as_lists(column: Column) -> Lists | None:
    """Return the cells as lists, or None unless each is a list or one written out as text."""
    values = column.values
    if isinstance(values.dtype, pl.List):
        return Lists(column)
    if isinstance(values.dtype, pl.Array):
        return Lists(replace(column, values=values.arr.to_list()))
    if values.dtype != pl.String or not len(cells := values.drop_nulls()):
        return None
    if not cells[0].startswith("["):
        return None
    if cells.str.contains(r'^\[\s*\{\s*"').any():
        try:
            return as_lists(replace(column, values=_records(values)))
        except pl.exceptions.PolarsError:
            return None
    if not cells.str.contains(_LIST).all():
        return None
    item = pl.element()
    unquoted = item.str.slice(1, item.str.len_chars().cast(pl.Int64) - 2)
    items = values.str.extract_all(_ITEM)
    if (cut := items.list.contains("...")).any():
        raise InputError(
            f'{column.place(int(cut.arg_max() or 0))} is a list that was cut short with "...". '
            "Save the lists whole, as JSON Lines or Parquet."
        )
    items = items.list.eval(pl.when(item.str.contains("^[\"']")).then(unquoted).otherwise(item))
    return Lists(replace(column, values=items))


def _records(cells: pl.Series) -> pl.Series:
    """Parse each cell as JSON. The result's type has every field that occurs in any cell."""
    whole = "[" + ",".join(f'{{"cell":{cell or "null"}}}' for cell in cells) + "]"
    return pl.read_json(whole.encode(), infer_schema_length=None)["cell"].alias(cells.name)


def as_words(column: Column) -> Lists:
    """Return the cells as lists. A cell of plain text becomes the list of its words."""
    if (lists := as_lists(column)) is not None:
        return lists
    words = pl.Series(column.name, column.texts(), pl.String).str.extract_all(r"\S+")
    return Lists(replace(column, values=words))


def joined_in_lists(columns: list[Column]) -> Column:
    """Combine `columns` into one, whose cell in each row is the list of their cells.

    A row is blank if it is blank in any of `columns`.
    """
    frame = pl.DataFrame({str(place): each.values for place, each in enumerate(columns)})
    whole = pl.when(pl.all_horizontal(pl.all().is_not_null())).then(pl.concat_list(pl.all()))
    return replace(columns[0], values=frame.select(whole.alias(columns[0].name)).to_series())


def require_same_lengths(label: Lists, output: Lists, what: str, remedy: str) -> None:
    """Raise if, in any row, the model's output list and the label list differ in length."""
    if (unequal := (label.lengths != output.lengths) & ~output.column.missing()).any():
        row = int(unequal.argmax())
        raise InputError(
            f"{output.column.place(row)} has {output.lengths[row]:,} {what}, and its label has "
            f"{label.lengths[row]:,}. {remedy}"
        )


def first_cell(column: Column) -> str:
    """Return the first cell that is not blank, as a message may show it."""
    return cited(column.values.drop_nulls().head(1).to_list())
