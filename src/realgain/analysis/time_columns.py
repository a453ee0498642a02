"""Finds the columns that may hold the time, though nobody declared one."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile

import numpy as np
import polars as pl

from realgain import vocabulary
from realgain.arrays import Bools
from realgain.columns.contents import is_whole
from realgain.data.dataset import Examples
from realgain.errors import InputError
from realgain.readers.column import Column
from realgain.readers.dates import looks_like_dates, read_times

# Only the first columns are searched, which keeps it quick on a wide table.
_MOST_COLUMNS = 50
# How many cells decide whether a column looks like times.
_FIRST_ROWS = 100
# The numbers that pass for Unix times: from 2001 to 2039, in seconds since 1970.
_UNIX_SECONDS = 1e9, 2.2e9
# With a larger share of gaps, a column dates something that only some rows had, such as a refund.
_MOST_GAPS = 0.2


def time_columns(examples: Examples) -> list[Column]:
    """Return the columns of dates, of Unix times, and of numbers that are named like a time."""
    return [without_gaps(c) for c in _searchable(examples) if _may_be_time(c) and _is_full(c)]


def gaps(column: Column) -> Bools:
    """Mark the cells that hold no time: the blanks, and words such as `unknown`."""
    if column.values.dtype != pl.String:
        return column.missing()
    return ~column.values.str.contains(r"\d").fill_null(False).to_numpy()


def _is_full(column: Column) -> bool:
    """Whether nearly every cell holds a time."""
    return bool(gaps(column).mean() <= _MOST_GAPS)


def without_gaps(column: Column) -> Column:
    """Return the time column with each missing time filled in from a neighbouring row."""
    # A few rows out of place hardly matter, whereas ignoring the time can change the verdict.
    if not (blank := gaps(column)).any() or blank.all():
        return column
    known = np.maximum.accumulate(np.where(blank, blank.argmin(), np.arange(len(blank))))
    return replace(column, values=column.values[known])


def is_plainly_time(column: Column, examples: Examples) -> bool:
    """Whether a time-like column clearly says when each row happened, not how long it took."""
    # A number that could be either counts if it rises through the file, or if its values are evenly
    # spaced and equally common, like the ticks of a clock.
    if not column.is_numeric() or _is_unix_time(column):
        return True
    if is_whole(column) and column.name not in vocabulary.MAYBE_DURATION:
        return True
    numbers = column.numbers()
    if (np.diff(numbers[examples.in_order()]) >= 0).all():
        return True
    ticks, rows = np.unique(numbers, return_counts=True)
    return len(ticks) > 1 and not np.ptp(rows) and np.allclose(np.diff(ticks), ticks[1] - ticks[0])


def joined_date(examples: Examples) -> Column | None:
    """Return the dates that columns such as year, month and day make together, if there are any."""
    named = {vocabulary.plain(c.name): c for c in _searchable(examples)}
    names = takewhile(named.__contains__, vocabulary.CALENDAR)
    parts = list(
        takewhile(lambda c: _is_full(c) and is_whole(without_gaps(c)), (named[n] for n in names))
    )
    if len(parts) < 2:
        return None
    fields = [
        pl.Series(part.readable()).cast(pl.Int64, strict=False).cast(pl.String).str.zfill(2)
        for part in parts
    ]
    layout = ("{}-{}", "{}-{}-{}", "{}-{}-{} {}:00", "{}-{}-{} {}:{}")[len(parts) - 2]
    dates = pl.select(pl.format(layout, *fields)).to_series()
    return without_gaps(Column(dates.alias("-".join(part.name for part in parts))))


def unused_dates(examples: Examples, declared: Column) -> Iterator[Column]:
    """If the user's time column, `declared`, does not look like times, yield other date columns."""
    if _may_be_time(declared):
        return
    for column in filter(looks_like_dates, filter(_may_be_time, _searchable(examples))):
        with suppress(InputError):
            read_times(column)
            yield column


def _searchable(examples: Examples) -> tuple[Column, ...]:
    """Return the columns in which to look for a time that the user did not point out."""
    columns = (*examples.roleless, *examples.id, *examples.columns("group"), *examples.slices)
    return columns[:_MOST_COLUMNS]


def _may_be_time(column: Column) -> bool:
    """Whether the column holds dates or Unix times, or numbers under a name such as `day`."""
    if column.name in vocabulary.BIRTH:
        return False
    if column.name in vocabulary.TIME and without_gaps(column).is_numeric():
        return True
    first = without_gaps(column.head(_FIRST_ROWS))
    if looks_like_dates(first):
        return True
    is_an_id = column.name in vocabulary.UNIT or column.name in vocabulary.GROUP
    return not is_an_id and _is_unix_time(first)


def _is_unix_time(column: Column) -> bool:
    """Whether the first cells are all recent times, in seconds since 1970 or in a finer unit."""
    first = column.head(_FIRST_ROWS).readable()
    low, high = _UNIX_SECONDS
    return any(((first > low * unit) & (first < high * unit)).all() for unit in (1, 1e3, 1e6, 1e9))
