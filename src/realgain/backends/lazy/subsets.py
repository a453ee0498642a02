"""Splits a lazy data frame into the subsets to compare models on, such as one per language."""

from dataclasses import dataclass

import narwhals as nw

from realgain.backends.lazy.joining import JoinedRows
from realgain.backends.lazy.limits import NeedsRows
from realgain.backends.lazy.values import ColumnValues, ValueScan
from realgain.data.slices import is_quantity, refuse_too_many, with_blank


@dataclass(frozen=True)
class Subset:
    """Names a slice of the test set, or all of it, and the column values that select its rows."""

    name: str | None
    """None for the whole test set."""
    within: str
    """The column of codes that tells its rows from the others."""
    codes: dict[str | None, int]
    """The code of its rows in each task. Without tasks there is one, under None."""


def subsets_of(joined: JoinedRows, scan: ValueScan) -> tuple[list[Subset], dict[str, nw.Expr]]:
    """List the subsets to compare models on: the whole test set, then e.g. each language.

    Also returns {column name: expression} for the columns that a query groups by to get them.
    """
    task: nw.Expr = nw.lit(0, nw.Int32)
    tasks: list[str | None] = [None]
    if joined.task:
        task, names = _coded(scan.values[joined.task])
        tasks = [*names]

    # A row's code is one integer that identifies both its slice and its task.
    def codes(number: int) -> dict[str | None, int]:
        return {name: number * len(tasks) + place for place, name in enumerate(tasks)}

    subsets, columns = [Subset(None, "whole", codes(0))], {"whole": task}
    for column in joined.slices:
        cells = scan.values[column].cells
        if is_quantity(cells):
            raise NeedsRows("slices on a quantity", "Add a column that names each row's range.")
        refuse_too_many(cells, cells.levels().names)
        numbers, names = _coded(scan.values[column])
        columns[column.key] = numbers * len(tasks) + task
        prefix = f"{column.seen.name}=" if len(joined.slices) > 1 else ""
        subsets += [Subset(prefix + name, column.key, codes(i)) for i, name in enumerate(names)]
    return subsets, columns


def _coded(values: ColumnValues) -> tuple[nw.Expr, list[str]]:
    levels = values.cells.levels()
    names, blank = with_blank(levels.names) if values.blanks else (levels.names, -1)
    return values.meaning(levels.codes).fill_null(blank).cast(nw.Int32), names
