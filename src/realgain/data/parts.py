"""Splits a table into parts, each holding the rows of one model or training run."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from realgain.arrays import Ints
from realgain.columns import ResolvedTable
from realgain.errors import InputError
from realgain.flags import flag
from realgain.phrases import count, quoted
from realgain.readers.column import Column
from realgain.readers.numerals import MARKERS


@dataclass(frozen=True, eq=False)
class TablePart(ResolvedTable):
    """The rows of a table that belong to one training run of one model.

    If the table has a column for each model (it is "wide"), the rows belong to all those models.
    """

    models: tuple[str, ...]
    seed: str | None = None

    @property
    def title(self) -> str:
        """How a message names these rows: their source, and the model and run if need be."""
        if self.rows is None:
            return self.table.origin
        which = [f"model {quoted(self.models)}"] if self.roles.model_column else []
        which += [] if self.seed is None else [f"run {quoted([self.seed])}"]
        return f"{self.table.origin} ({', '.join(which)})" if which else self.table.origin

    def required(self, name: str, role: str) -> Column:
        """Return the column `name`, or raise if it has a blank, citing its `role`, such as "id"."""
        return refuse_blanks(without_markers(self.column(name)), role)


def without_markers(cells: Column) -> Column:
    """Blank out cells such as NA if the rest of the column is numeric; else change nothing."""
    blanked = cells.blanking(MARKERS)
    if blanked is cells or blanked.values.null_count() == len(cells):
        return cells
    is_worded = blanked.values.str.contains(r"(?i)^(true|false)$|\d").not_().any()
    return cells if is_worded or not blanked.is_numeric() else blanked


def refuse_blanks(cells: Column, role: str) -> Column:
    """Return the column, or raise if it has a blank, calling it by its `role`, such as "label"."""
    if blanks := cells.values.null_count():
        others = f", as it is in {count(blanks - 1, 'other row')}" if blanks > 1 else ""
        skip = f", or leave those rows out with {flag('ignore_label', '')}" * (role == "label")
        raise InputError(
            f"{cells.place(int(cells.missing().argmax()))}: the {role.replace('_', ' ')} is "
            f"blank or not available{others}. Fill it in{skip}. If it is in the last row, look "
            "for a footer, or for a file that was cut short."
        )
    return cells


def split(part: TablePart, name: str, role: str) -> Iterator[tuple[str, Ints | None]]:
    """Group the rows by the column `name`, and yield (value, row indexes) for each group.

    The indexes are None if the group is the whole table. A blank cell raises an error that calls
    the column by its `role`, such as "model".
    """
    levels = part.required(name, role).levels()
    if len(levels.names) == 1:
        yield levels.names[0], part.rows
        return
    order = np.argsort(levels.codes, kind="stable")
    rows = order if part.rows is None else part.rows[order]
    ends = np.cumsum(np.bincount(levels.codes))[:-1]
    yield from zip(levels.names, np.split(rows, ends), strict=True)
