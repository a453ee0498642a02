"""A column of a table that was joined from several files, which knows each cell's own file."""

from dataclasses import dataclass, fields

import numpy as np

from realgain.arrays import Ints
from realgain.readers.column import Column


@dataclass(frozen=True, eq=False)
class Pieces:
    """The files that were concatenated into one table, and where each file's rows start in it."""

    origins: list[str]
    starts: Ints
    """What is added to the row numbers of each file."""

    def column(self, cells: Column) -> "JoinedColumn":
        """Wrap the column `cells`, so that an error about a cell can name the file it came from."""
        own = {each.name: getattr(cells, each.name) for each in fields(Column)}
        return JoinedColumn(**own, pieces=self)


@dataclass(frozen=True, eq=False, kw_only=True)
class JoinedColumn(Column):
    """A column concatenated from several files, which knows each cell's original file and row."""

    pieces: Pieces

    def place(self, index: int | None = None) -> str:
        return super().place() if index is None else self.in_its_file(index).place(0)

    def row(self, index: int) -> int:
        return self.in_its_file(index).row(0)

    def in_its_file(self, index: int) -> Column:
        """Return one cell with the file and row that it was read from, for an error message."""
        origin, row = self.origin, super().row(index)
        if row:
            piece = int(np.searchsorted(self.pieces.starts, row)) - 1
            origin, row = self.pieces.origins[piece], row - int(self.pieces.starts[piece])
        return Column(self.values.slice(int(index), 1), origin, np.array([row]))


def two_rows(cells: Column, first: int, second: int) -> str:
    """Return "rows 3 and 7" for a message, with their files if the table has several."""
    if not isinstance(cells, JoinedColumn):
        return f"rows {cells.row(first)} and {cells.row(second)}"
    found = map(cells.in_its_file, (first, second))
    return " and ".join(f"row {cell.row(0)} of {cell.origin}" for cell in found)
