"""Inspects a column's values, to help guess whether it holds labels, scores, dates and so on."""

import numpy as np
import polars as pl

from realgain.arrays import Bools, Floats
from realgain.readers.cells import as_text
from realgain.readers.column import Column

SAMPLE = 2_000
"""How many cells are enough to judge a column by."""

LEAST_ROWS = 20
"""Fewer rows cannot show that one column follows another."""

MOST_CLASSES = 30
"""A column with more distinct numbers is taken for a quantity."""

LEAST_GROUPS = 10
"""A column with fewer values is taken for a fixed set of kinds, and not for a sample of groups."""

# Fewer steps are never taken for a learning curve.
_LEAST_POINTS = 8

# A label saved once in single precision and once in double is the same label.
RELATIVE_TOLERANCE = 1e-6


def sample(cells: Column) -> Column:
    """Return some of the cells that are not blank, from the whole length of the column."""
    present = np.flatnonzero(~cells.missing())
    return cells.take(present[:: len(present) // SAMPLE + 1])


def holds_numbers(cells: Column) -> bool:
    """Whether most cells are numbers. A few bad cells are allowed here, and refused later."""
    if cells.is_nested():
        return False
    unreadable = cells.unreadable()
    if unreadable.any():
        # An ambiguous number, such as 1,234, is still a number.
        is_numeral = cells.values.cast(pl.String).str.contains(r"^[-+]?\d[\d.,]*%?$")
        unreadable = unreadable & ~is_numeral.fill_null(False).to_numpy()
    return bool(2 * unreadable.sum() < len(cells))


def finite(cells: Column) -> Floats:
    """Return the column's finite numbers, skipping all other cells."""
    numbers = cells.readable()
    return numbers[np.isfinite(numbers)]


def has_fractions(cells: Column) -> bool:
    """Whether the column holds numbers, of which some are not whole."""
    return holds_numbers(cells) and bool((finite(cells) % 1).any())


def is_whole(cells: Column) -> bool:
    """Whether every cell is a whole number or missing, be it stored as text or as a float."""
    if cells.values.dtype.is_integer():
        return True
    return cells.is_numeric() and not (cells.numbers() % 1 > 0).any()


def are_shares(cells: Column) -> bool:
    """Whether nearly all the numbers lie from 0 to 1."""
    numbers = finite(cells)
    return not len(numbers) or bool(np.mean((numbers >= 0) & (numbers <= 1)) > 0.9)


def are_outcomes(cells: Column) -> bool:
    """Whether the numbers are 0 and 1, and both occur."""
    return set(np.unique(finite(cells))) == {0, 1}


def counts_rows(cells: Column) -> bool:
    """Whether the cells are consecutive numbers, each once, in any order."""
    numbers = finite(cells)
    if len(numbers) < 3 or np.ptp(numbers) != len(numbers) - 1:
        return False
    return bool((np.diff(np.sort(numbers)) == 1).all())


@np.errstate(all="ignore")
def trace_a_curve(scores: Column, steps: Column) -> bool:
    """Whether the scores look like a learning curve: each is close to the previous step's."""
    values, at = side_by_side(scores, steps)
    if len(at) < _LEAST_POINTS or len(np.unique(at)) < len(at):
        return False
    ranks = pl.Series(values[np.argsort(at)]).rank().to_numpy()
    # Among independent scores, this correlation has a standard error of one over the root of n.
    return bool(np.corrcoef(ranks[1:], ranks[:-1])[0, 1] > min(3 / np.sqrt(len(at)), 0.8))


def holds_dates(cells: Column) -> bool:
    """Whether the first cell is a date or time, or text such as 2024-01 or 2024Q1."""
    first = cells.values.head(1)
    return first.dtype.is_temporal() or (
        first.dtype == pl.String and first.str.contains(r"^\d{4}(-\d\d|Q\d)").any()
    )


def comes_from(cells: Column, classes: set[str]) -> bool:
    """Whether a column's values are among `classes`, as predictions of those classes would be.

    At least half of the cells must be if they are numbers; one is enough if they are words.
    """
    if not len(cells) or has_fractions(cells):
        return False
    found = cells.classes()
    share = np.array([name.casefold() in classes for name in found.names])[found.codes].mean()
    return bool(share >= 0.5 if holds_numbers(cells) else share > 0)


def side_by_side(first: Column, second: Column) -> tuple[Floats, Floats]:
    """Return two columns as equally long arrays of numbers, from a sample of their rows.

    Rows where either lacks a number are skipped. A two-valued text column (yes/no) becomes 0 and 1.
    """

    def numbers(cells: Column) -> Floats:
        cells = cells.take(np.arange(0, len(cells), len(cells) // SAMPLE + 1))
        if cells.unreadable().all() and len((classes := cells.classes()).names) == 2:
            return np.where(classes.codes < 0, np.nan, classes.codes)
        return cells.readable()

    a, b = numbers(first), numbers(second)
    both = np.isfinite(a) & np.isfinite(b)
    return a[both], b[both]


@np.errstate(all="ignore")
def predicts(output: Column, truth: Column) -> bool:
    """Whether the numbers in `output` are close enough to `truth` to be predictions of it.

    They must beat always guessing the mean of `truth`, and not be far too high or low on average.
    """
    values, true = side_by_side(output, truth)
    if len(true) < 3:
        return False
    errors, spread = values - true, true.var()
    return bool((errors**2).mean() < spread and errors.mean() ** 2 < spread / 4)


@np.errstate(all="ignore")
def follows(output: Column, truth: Column) -> bool:
    """Whether `output` tracks `truth` well enough to be a prediction of it.

    For classes, the two must be clearly correlated. For a quantity, the mean squared error must be
    below the truth's variance.
    """
    values, true = side_by_side(output, truth)
    if len(true) < LEAST_ROWS or not (values.std() > 0 and true.std() > 0):
        return False
    classes, given = np.unique(true), np.unique(values)
    if len(classes) == 2 or (len(classes) <= MOST_CLASSES and np.isin(given, classes).all()):
        # Either of two classes may be the positive one. The bar is three standard errors.
        return bool(abs(np.corrcoef(values, true)[0, 1]) > max(0.3, 3 / np.sqrt(len(true))))
    return bool(((values - true) ** 2).mean() < true.var())


def differing_cells(ours: Column, theirs: Column, exact: bool = False) -> Bools:
    """Return a mask of the rows where both columns have a cell, and the two differ.

    With `exact`, another spelling of the same value, such as 1.0 for 1, differs too.
    """
    a, b = ours.values, theirs.values
    if a.dtype == b.dtype and a.equals(b):
        return np.zeros(len(a), dtype=bool)
    differing = (as_text(a) != as_text(b)).fill_null(False).to_numpy(writable=True)
    if not differing.any() or (exact and pl.Boolean not in (a.dtype, b.dtype)):
        return differing
    if ours.is_numeric() and theirs.is_numeric():
        x, y = ours.numbers(), theirs.numbers()
        is_whole = (x % 1 == 0) & (y % 1 == 0)
        close = np.isclose(x, y, rtol=RELATIVE_TOLERANCE, atol=0, equal_nan=True)
        return differing & ~np.where(is_whole, x == y, close)
    spelled = []
    for column in (ours, theirs):
        classes = column.take(differing).classes()
        spelled.append(
            np.array([" ".join(n.split()) for n in classes.names], object)[classes.codes]
        )
    differing[differing] = spelled[0] != spelled[1]
    return differing
