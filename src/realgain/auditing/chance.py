"""Tell real duplicates from rows whose features are equal by coincidence.

If rows are equal by coincidence, many other rows will match them in all but a few columns. A row
that was copied usually has no such near matches. This test works even for correlated features.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from realgain.arrays import Bools, Floats, Ints

# Columns are compared in runs, so that the cost does not grow with their number, and so that the
# columns of one encoded category stay together.
_BLOCKS = 4
# A row is distinctive if chance would repeat it less often than this.
UNLIKELY = 0.01
# Where chance explains most of the repeats, it is taken to explain the others too.
_LEAST_DISTINCTIVE_SHARE = 1 / 3


@dataclass(frozen=True)
class EqualRows:
    """Which rows have equal features, and which are too distinctive to be equal by chance."""

    first: Ints
    """For each row, the first row with the same features."""
    distinctive: Bools
    """For each row, whether its features are unlikely to occur twice by chance."""

    def beyond_chance(self, repeated: Bools) -> Bools:
        """Mark the rows in the mask `repeated` that are real copies, not equal by coincidence."""
        # A row counts if its values are distinctive. If under a third of the distinct repeated rows
        # are, none counts.
        kinds = np.unique(self.first[repeated])
        is_telling = self.distinctive[kinds].sum() >= _LEAST_DISTINCTIVE_SHARE * len(kinds)
        return repeated & self.distinctive & is_telling


def has_equal_rows(columns: Sequence[pl.Series]) -> bool:
    return _hashed(columns).n_unique() < len(columns[0])


def equal_rows(columns: Sequence[pl.Series], unlikely: float = UNLIKELY) -> EqualRows:
    """Group the equal rows, by 64-bit hashes, and mark those unlikely to be equal by chance."""
    places = np.array_split(np.arange(len(columns)), min(_BLOCKS, len(columns)))
    blocks = pl.DataFrame(
        {str(i): _hashed([columns[place] for place in own]) for i, own in enumerate(places)}
    )
    found = blocks.with_row_index().select(pl.col("index").min().over(blocks.columns))
    first = found.to_series().to_numpy().astype(np.int64)
    leaders = np.flatnonzero(first == np.arange(len(first)))
    distinctive = np.zeros(len(first), bool)
    distinctive[leaders] = _repeats_by_chance(blocks[leaders], len(first)) < unlikely
    distinctive &= ~stands_for_nothing(columns)
    return EqualRows(first, distinctive[first])


def _hashed(columns: Sequence[pl.Series]) -> pl.Series:
    return pl.DataFrame({str(place): cells for place, cells in enumerate(columns)}).hash_rows()


def stands_for_nothing(columns: Sequence[pl.Series]) -> Bools:
    """Mark the rows whose numbers are all blank or at their column's minimum.

    These are placeholders, such as all-zero rows after scaling, and are not copies.
    """
    numbers = [cells for cells in columns if cells.dtype.is_numeric()]
    is_least = np.full(len(columns[0]), bool(numbers))
    for cells in numbers:
        is_least &= (cells.is_null() | cells.eq_missing(cells.min())).to_numpy()
    return is_least


def _repeats_by_chance(distinct: pl.DataFrame, rows: int) -> Floats:
    """Estimate, for each row of `distinct`, how many rows would equal it by coincidence.

    `distinct` holds the different rows of a table that has `rows` rows in all. A low estimate means
    that an equal row is probably a real copy.
    """
    # Each column stands for several features. The largest of several estimates is taken. One takes
    # the columns to be independent. The others, one for each column, extrapolate from the rows that
    # differ in that column alone.

    def sharing(names: list[str]) -> Floats:
        return distinct.select(pl.len().over(names)).to_series().to_numpy().astype(float)

    shares = {name: sharing([name]) / distinct.height for name in distinct.columns}
    expected = rows * np.prod(list(shares.values()), axis=0)
    for name, share in shares.items() if len(shares) > 1 else ():
        neighbours = sharing([other for other in shares if other != name]) - 1
        expected = np.maximum(expected, neighbours * share / np.maximum(1 - share, 1 / rows))
    return expected
