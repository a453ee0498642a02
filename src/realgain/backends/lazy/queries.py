"""Build and run queries in the same way on Polars, DuckDB and Spark."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from realgain.backends.lazy import limits
from realgain.errors import InputError
from realgain.phrases import shorten

Frame = nw.LazyFrame[Any]

ROWS = "rows"
"""The column that says how many examples a row stands for."""
WEIGHT = "row_weight"
"""The column of sample weights, if there are any."""

# The most combinations of small integers that are counted in an array.
_MOST_CELLS = 2**16
_INDICES = (pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.UInt8, pl.UInt16, pl.UInt32)


@contextmanager
def engine_errors() -> Iterator[None]:
    """Turn any error that the engine raises within this block into an InputError.

    A lazy frame's faults, such as a corrupt file or a bad cast, show only once it runs.
    """
    try:
        yield
    except (Exception, pl.exceptions.PanicException) as error:
        reason = shorten(str(error).strip().partition("\n")[0], 300)
        raise InputError(
            f"The engine could not read the data ({type(error).__name__}: {reason}). Check that "
            "the files are whole, and that the query which makes the table runs."
        ) from error


def fetch(frame: Frame) -> pl.DataFrame:
    """Run a query in its engine, and return the result as a Polars frame."""
    if frame.implementation.is_polars():
        return collected(frame.to_native())
    with engine_errors():
        return frame.collect(backend="polars").to_native()


def collected(frame: pl.LazyFrame) -> pl.DataFrame:
    """Run a Polars query with the streaming engine, and return the result."""
    # A subplan that two branches share would be held in memory whole.
    flags = pl.QueryOptFlags(comm_subplan_elim=False)
    with engine_errors():
        return frame.collect(engine="streaming", optimizations=flags)


def totals(frame: Frame, keys: Sequence[str], ranged: Sequence[str] = (), **sums: nw.Expr) -> Frame:
    """Build a query that groups by `keys`, and gives each group's number of examples and sums.

    The keyword arguments give the expressions to sum. For each column named in `ranged`, the result
    also has the minimum and maximum, as `least_NAME` and `most_NAME`.
    """
    weighted = frame.select(
        *keys, *ranged, ROWS, **{name: each * nw.col(ROWS) for name, each in sums.items()}
    )
    added = [nw.col(ROWS, *sums).sum()]
    for name in ranged:
        added += [
            nw.col(name).min().alias(f"least_{name}"),
            nw.col(name).max().alias(f"most_{name}"),
        ]
    return weighted.group_by(keys).agg(added) if keys else weighted.select(added)


def fetch_cells(
    frame: Frame, keys: Sequence[str], ranged: Sequence[str] = (), **sums: nw.Expr
) -> pl.DataFrame:
    """Fetch one row for each group of `keys`, with its row count and sums, sorted by the keys.

    The keyword arguments give the expressions to sum. Columns named in `ranged` get their minimum
    and maximum. Raises NeedsRows if there are too many groups to fetch (over `limits.CELLS`).
    """
    cells = fetch(totals(frame, keys, ranged, **sums).head(limits.CELLS + 1)).filter(
        pl.col(ROWS) > 0
    )
    if cells.height > limits.CELLS:
        raise limits.NeedsRows(
            f"over {limits.CELLS:,} distinct combinations of group, slice and answers",
            "Compare fewer models at once, or hash the groups into fewer, larger ones.",
        )
    return cells.sort(keys) if keys else cells


def fetch_means(
    frame: Frame,
    keys: Sequence[str],
    flags: Sequence[str] = (),
    ranged: Sequence[str] = (),
    **values: nw.Expr,
) -> pl.DataFrame:
    """Fetch one row for each group of `keys`, with its row count and its columns' weighted means.

    The keyword arguments give the expressions to average. The result also has the group's mean
    weight, its share of ones in each 0/1 column named in `flags`, and its minimum and maximum in
    each column named in `ranged`.
    """
    shares = {name: nw.col(name) for name in flags}
    if WEIGHT in frame.columns:
        weight = nw.col(WEIGHT)
        weighted = {name: each * weight for name, each in values.items()}
        cells = fetch_cells(frame, keys, ranged, **weighted, **shares, **{WEIGHT: weight})
    else:
        cells = fetch_cells(frame, keys, ranged, **values, **shares)
        cells = cells.with_columns(pl.col(ROWS).alias(WEIGHT))
    means = pl.col(list(values)) / pl.col(WEIGHT)
    return cells.with_columns(means, pl.col(WEIGHT, *flags) / pl.col(ROWS))


def counted(frame: Frame, keys: Sequence[str]) -> Frame:
    """Build a query for each distinct combination of `keys`, with its count in `ROWS`."""
    frame = frame.select(keys)
    if frame.implementation.is_polars():
        schema = frame.to_native().collect_schema()
        if all(dtype in _INDICES for dtype in schema.values()):
            tallies = frame.to_native().map_batches(
                _tally,
                schema={**schema, ROWS: pl.Float64},
                streamable=True,
                predicate_pushdown=False,
                projection_pushdown=False,
                slice_pushdown=False,
            )
            return nw.from_native(tallies.group_by(keys).sum())
    return frame.group_by(keys).agg(nw.len().cast(nw.Float64).alias(ROWS))


def _tally(batch: pl.DataFrame) -> pl.DataFrame:
    """Count how often each distinct row occurs in `batch`; return the rows with a count column.

    If the values are not small non-negative integers, every row is returned with a count of 1, for
    the caller to add up.
    """
    # `bincount` is quick, but needs small non-negative integers.
    if not any(cells.has_nulls() for cells in batch):
        first, *others = columns = [cells.to_numpy() for cells in batch]
        # No value is above the bits of them all, and a negative one shows in the sign.
        sizes = [int(np.bitwise_or.reduce(values)) + 1 for values in columns]
        if min(sizes) > 0 and math.prod(sizes) <= _MOST_CELLS:
            cell = np.multiply(first, sizes[1], dtype=np.intp)
            for values, size in zip(others[:-1], sizes[2:], strict=True):
                cell += values
                cell *= size
            counts = np.bincount(np.add(cell, others[-1], out=cell))
            present = np.flatnonzero(counts)
            found = zip(batch.columns, np.unravel_index(present, sizes), columns, strict=True)
            keys = {name: values.astype(given.dtype) for name, values, given in found}
            return pl.DataFrame(keys | {ROWS: counts[present].astype(float)})
    return batch.hstack([pl.Series(ROWS, np.ones(len(batch)))])


def undotted(name: str) -> str:
    """Replace the dots in a column's name, since Spark would read `v1.2` as a field of `v1`."""
    return name.replace(".", "\N{ONE DOT LEADER}")


def dotted(rows: pl.DataFrame) -> pl.DataFrame:
    """Restore the dots that `undotted` replaced in the columns' names."""
    return rows.rename(lambda name: name.replace(undotted("."), "."))


def any_of(conditions: Sequence[nw.Expr]) -> nw.Expr:
    """Return the row-wise OR of the conditions, in which null counts as false."""
    return nw.any_horizontal(*conditions, ignore_nulls=True)


def lookup(
    key: str, dtype: pl.DataType, meanings: dict[Any, float], engine: nw.Implementation
) -> nw.Expr:
    """Return an expression that maps column `key` through `meanings`; null for other values."""
    cells = nw.col(key)
    if not meanings:
        return nw.lit(None, nw.Float64)
    numbers = {cell: float(meaning) for cell, meaning in meanings.items()}
    if dtype.is_float() or dtype.is_decimal():
        cells, numbers = cells.cast(nw.Float64), {float(k): v for k, v in numbers.items()}
    if engine.is_pyspark_connect():
        # Narwhals has no `replace_strict` there.
        cases = (nw.when(cells == k).then(nw.lit(v, nw.Float64)) for k, v in numbers.items())
        return nw.coalesce(*cases, nw.lit(None, nw.Float64))
    return cells.replace_strict(numbers, default=None, return_dtype=nw.Float64)
