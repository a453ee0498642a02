"""Detects, from dates or row order, test data that is a time series but not declared as one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from realgain import vocabulary
from realgain.analysis.analysis import Analysis
from realgain.analysis.time_columns import is_plainly_time, joined_date, time_columns
from realgain.arrays import Bools, Floats, Ints, sum_by
from realgain.columns.contents import is_whole
from realgain.errors import InputError
from realgain.readers.column import Column
from realgain.readers.dates import read_times
from realgain.stats.serial_dependence import LEAST_LENGTH, dependence_p

# The screen's chance of a false alarm in a column of times.
_LEVEL = 0.01
# With no column of times in sight, it takes more to believe that the order means anything.
_UNDATED_LEVEL = 0.004

# These keep the screen quick on a wide table, and on many models.
_MOST_COLUMNS = 50
_MOST_COMPARISONS = 3
# With more distinct outcomes than this, rows were not written out from a table of counts.
_MOST_OUTCOMES = 25
# A long source is checked for sorting in so many stretches, of so many rows each.
_STRETCHES, _STRETCH = 64, 256
# Rows that are sorted by a feature are tested within about 50 bands, of at least 20 rows each.
_BANDS, _BAND = 50, 20


@dataclass(frozen=True)
class Order:
    """Records the finding that rows close in time, or in the file, have correlated results."""

    p_value: float
    column: Column | None = None
    """The column of times. None for the source's own order."""


@dataclass(frozen=True)
class Screen:
    """The outcome of checking whether the test rows are a time series, though nobody said so."""

    dated: list[Column]
    """The columns that look like times."""
    related: Order | None = None
    sorted_by: str | None = None
    """What the rows are sorted by, if that is why neighbours in the source are related."""


def screen(analysis: Analysis, parts: list[tuple[Floats, Floats]]) -> Screen | None:
    """Check whether the rows form a time series that the user did not declare; return the finding.

    The sign is that two models' score difference is similar on rows close in date or in the file.
    `parts` has a (baseline, candidate) pair of per-row scores for each comparison. Return None if
    there are no comparisons, or too few rows to tell.
    """
    examples = analysis.dataset.examples
    parts = parts[:_MOST_COMPARISONS] if len(examples) >= LEAST_LENGTH else []
    if not parts:
        return None
    gaps = [candidate - baseline for baseline, candidate in parts]
    dated = time_columns(examples)
    screened = False
    for column in filter(None, (joined_date(examples), *dated)):
        try:
            times = read_times(column)
        except InputError:
            continue
        # A number such as `day` may be the day of the month, which leaves the rows' order open.
        screened |= len(times) >= LEAST_LENGTH and not column.is_numeric()
        bands = None if is_plainly_time(column, examples) else _bands(len(times))
        if (p := _least_p([sum_by(times.codes, gap - gap.mean()) for gap in gaps], bands)) < _LEVEL:
            return Screen(dated, Order(p, column))
    # A log follows its benchmark's topics, which matters only if it is read before its end.
    is_whole_log = analysis.dataset.facts.from_logs and analysis.options.planned is None
    # Rows in a group are related anyway, and often lie together.
    if screened or is_whole_log or examples.group is not None:
        return Screen(dated)
    return _screen_source_order(analysis, parts, gaps, dated)


def _bands(length: int) -> Ints:
    """Cut `length` sorted rows into short consecutive bands, and return each row's band number."""
    # Bands help to tell a time from a feature such as text length: within a narrow band a feature
    # has almost no effect, whereas neighbours in time are still correlated.
    return np.arange(length) // max(length // _BANDS, _BAND)


def _least_p(series: list[Floats], strata: Ints | None = None) -> float:
    return min(dependence_p(each, strata) for each in series) * len(series)


def _screen_source_order(
    analysis: Analysis, parts: list[tuple[Floats, Floats]], gaps: list[Floats], dated: list[Column]
) -> Screen:
    """Check whether the file's row order looks like a time order, and return what was found.

    The sign is that the models' score difference is similar on neighbouring rows. If that is only
    because the file is sorted, say by class or score, the result names what it is sorted by
    instead.
    """
    # A rising number other than the time may be a feature or a kind of clock, such as an odometer,
    # so the test is repeated within bands of it.
    order = analysis.dataset.examples.in_order()
    gaps = [gap[order] for gap in gaps]
    if _least_p(gaps) >= _UNDATED_LEVEL:
        return Screen(dated)
    if all(_is_listed_by_outcome(first[order], second[order]) for first, second in parts):
        return Screen(dated, sorted_by="outcome")

    # Stretches from all over a long source show how it is sorted as well as the whole does.
    spacing = max(len(order) // _STRETCHES, _STRETCH)
    some = (np.arange(0, len(order), spacing)[:, None] + np.arange(_STRETCH)).ravel()
    some = some[some < len(order)]
    keys = _sort_keys(analysis, order[some])
    starts = first_row = np.arange(len(some)) == 0
    blocks: list[_SortKey] = []
    while (
        key := next((each for each in keys if _is_grouped(each.values, starts)), None)
    ) is not None:
        starts, blocks = starts | _changes(key.values), [*blocks, key]
    sorted_by = blocks[0].column.name if blocks else None
    is_by_grade = blocks and blocks[0].is_outcome and analysis.dataset.examples.label is None
    if is_by_grade and _is_sorted(blocks[0].values, first_row):
        # Unlike the files in one class's folder, the rows with one grade have no order to keep.
        return Screen(dated, sorted_by=sorted_by)
    scores = [pl.Series(each[order[some]]) for pair in parts for each in pair]
    scores += [pl.Series(gap[some]) for gap in gaps]
    scores += map(pl.Series, _errors(analysis, order[some]))
    for values in (*(key.values for key in keys if key.is_outcome), *scores):
        if _is_sorted(values, starts):
            return Screen(dated, sorted_by=sorted_by or values.name or "score")
    rising = next((key for key in keys if _is_sorted(key.values, starts)), None)
    starts = np.arange(len(order)) == 0
    if rising is not None:
        sorted_by = sorted_by or rising.column.name
        starts |= _changes(pl.Series(_bands(len(order))))
    for key in blocks:
        starts |= _changes(key.at(order))
    if analysis.groups is not None:
        # Copies are grouped already, and often lie together.
        first = np.sort(np.unique(analysis.groups.codes[order], return_index=True)[1])
    else:
        first = np.arange(len(order))
    block = np.cumsum(starts) - 1
    if (p := _least_p([gap[first] for gap in gaps], block[first])) >= _UNDATED_LEVEL:
        return Screen(dated, sorted_by=sorted_by)
    return Screen(dated, Order(p))


def _errors(analysis: Analysis, rows: Ints) -> list[Floats]:
    """Return the first two models' absolute errors on `rows`, and the difference between them.

    A file may be sorted by one of these, which would look like a time order.
    """
    label = analysis.dataset.examples.label
    runs = [own[0] for own in list(analysis.dataset.models.values())[:2] if own[0].example is None]
    outputs = [run.probability or run.prediction or run.output for run in runs]
    columns = [each.take(rows) for each in (label, *outputs) if each is not None]
    if (
        label is None
        or len(columns) < 3
        or any(c.is_nested() or not c.is_numeric() for c in columns)
    ):
        return []
    truth, *answers = (column.numbers() for column in columns)
    first, second = (np.round(np.abs(each - truth), 12) for each in answers)
    return [first, second, np.round(second - first, 12)]


def _is_listed_by_outcome(first: Floats, second: Floats) -> bool:
    """Whether rows with the same outcome are listed together, as in a file made from counts.

    `first` and `second` are two models' per-row scores. The sign is that their difference is
    constant over long stretches, or repeats with a short period.
    """
    gaps = (second - first) / np.abs(second - first).max()
    outcomes = len(np.unique(np.round(gaps + 1j * first / (np.abs(first).max() or 1), 9)))
    if outcomes > _MOST_OUTCOMES:
        return False
    breaks = min(np.count_nonzero(np.abs(gaps[lag:] - gaps[:-lag]) > 1e-6) for lag in range(1, 11))
    return bool(breaks < min(2 * outcomes, len(gaps) / 5))


@dataclass(frozen=True)
class _SortKey:
    """A column that a file may be sorted by, and the row numbers at which to inspect it."""

    column: Column
    rows: Ints
    is_outcome: bool = False
    """Whether it is the label or a model's output."""
    by_stem: bool = False
    """An id such as astropy__astropy-12907 or n0144_18.jpg starts with its task or class."""

    def at(self, rows: Ints) -> pl.Series:
        cells = self.column.take(rows)
        if self.by_stem:
            return cells.values.str.replace(r"\d+(\.[A-Za-z]+)?$", "")
        return pl.Series(cells.name, cells.numbers()) if cells.is_numeric() else cells.values

    @cached_property
    def values(self) -> pl.Series:
        return self.at(self.rows)


def _sort_keys(analysis: Analysis, rows: Ints) -> list[_SortKey]:
    """Return the columns that a file might be sorted by, other than time."""
    examples = analysis.dataset.examples
    keys = [
        _SortKey(column, rows, is_outcome=role == "label")
        for role, own in examples.by_role.items()
        if role != "id"
        for column in own
    ]
    stems = []
    for column in (*examples.roleless[:_MOST_COLUMNS], *examples.id):
        cells = column.take(rows)
        is_an_id = column in examples.id or column.name in vocabulary.ID_LIKE
        # Ids that are whole numbers and never repeat only number the rows.
        if not (is_an_id and is_whole(cells) and cells.values.n_unique() == len(rows)):
            keys.append(_SortKey(column, rows))
        if cells.values.dtype == pl.String and not cells.is_numeric():
            stems.append(_SortKey(column, rows, by_stem=True))
    for run, *_ in list(analysis.dataset.models.values())[:_MOST_COLUMNS]:
        if run.example is None:
            outputs = run.output, run.prediction, run.probability, *run.scores.values()
            keys += [_SortKey(each, rows, is_outcome=True) for each in outputs if each is not None]
    return [key for key in keys if not key.column.is_nested()] + stems


def _changes(values: pl.Series) -> Bools:
    return values.ne_missing(values.shift()).to_numpy()


def _is_grouped(values: pl.Series, starts: Bools) -> bool:
    """Whether equal `values` are listed together, as in a, a, a, b, b, b.

    The rows are cut into blocks wherever `starts` is True, and each block is judged separately.
    """
    # Some block must have several values, and the stretches must average at least three rows.
    finer = starts | _changes(values)
    if not starts.sum() < finer.sum() <= len(starts) / 3:
        return False
    stretches = zip(np.cumsum(starts)[finer].tolist(), values.filter(finer), strict=True)
    return len(set(stretches)) == finer.sum()


def _is_sorted(values: pl.Series, starts: Bools) -> bool:
    """Whether `values` only rise, or only fall, within the blocks of rows that begin at `starts`.

    False if they mostly move in equal steps, which suggests a clock and not a sorted feature.
    """
    steps = np.diff(Column(values).readable())[~starts[1:]]
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    if bool(rises) == bool(falls):
        return False
    # A number that mostly moves in equal steps is a clock, and no feature that was sorted by.
    usual = float(np.nanmedian(steps))
    return not usual or int(np.isclose(steps, usual, rtol=0.01, atol=0).sum()) < len(steps) / 2
