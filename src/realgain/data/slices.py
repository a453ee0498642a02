"""Splits a test set into slices: one for each value of a column, or each quartile of a number."""

from collections.abc import Sequence

import numpy as np

from realgain import vocabulary
from realgain.arrays import Bools
from realgain.errors import InputError
from realgain.flags import flag
from realgain.readers.column import Classes, Column
from realgain.records.comparisons import BLANK_SLICE

# A column with more values is refused as a slice.
MOST_SLICES = 500
# Hours of the day and days of the month still get a slice each.
_MOST_NUMBERS_KEPT = 31


def slices_of(columns: Sequence[Column]) -> dict[str, Bools]:
    """Split the rows by each column's values, and return a row mask for each part, by name.

    A name is like `French`, or `language=French` if there are several columns.
    """
    slices: dict[str, Bools] = {}
    for column in columns:
        levels = slice_levels(column)
        refuse_too_many(column, levels.names)
        prefix = f"{column.name}=" if len(columns) > 1 else ""
        slices |= {prefix + name: levels.codes == code for code, name in enumerate(levels.names)}
    return slices


def refuse_too_many(column: Column, names: list[str]) -> None:
    """Raise InputError if a column has too many distinct values to report a score for each."""
    if (values := len({*names} - {BLANK_SLICE})) > MOST_SLICES:
        raise InputError(
            f"{column.place()} has {values:,} values, and {flag('slice')} takes at "
            f"most {MOST_SLICES}. Merge them into fewer; if they are not independent, use "
            f"{flag('group', column.name)}."
        )


def slice_levels(column: Column) -> Classes:
    """Return the slice that each row is in: its value or, for a measured quantity, its quartile.

    A quartile is named by its lowest and highest value, as in `18 to 34`. Blanks are a slice too,
    since a model often fails on just the rows that lack a value.
    """
    levels = _quartiles(column) if is_quantity(column) else column.levels()
    if not (blank := levels.codes < 0).any():
        return levels
    names, code = with_blank(levels.names)
    return Classes(np.where(blank, code, levels.codes), names)


def with_blank(names: list[str]) -> tuple[list[str], int]:
    """Add the name for missing values to `names`. Return the new list and that name's index."""
    names = list(dict.fromkeys([*names, BLANK_SLICE]))
    return names, names.index(BLANK_SLICE)


def _quartiles(column: Column) -> Classes:
    numbers = column.numbers()
    known = ~np.isnan(numbers)
    # Equal values stay together, so a quantity that is mostly zero has fewer than four slices.
    ends = np.unique(np.quantile(numbers[known], [0.25, 0.5, 0.75, 1], method="inverted_cdf"))
    codes = np.where(known, np.searchsorted(ends, numbers), -1)
    starts = [numbers[codes == code].min() for code in range(len(ends))]
    return Classes(codes, _ranges(list(zip(starts, ends, strict=True))))


def is_quantity(column: Column) -> bool:
    """Whether a column holds a measured quantity, rather than numbered classes or ids."""
    if column.is_nested() or not column.is_numeric():
        return False
    numbers = np.unique(column.numbers())
    if len(numbers := numbers[~np.isnan(numbers)]) <= _MOST_NUMBERS_KEPT:
        return False
    kinds = (vocabulary.CATEGORY, vocabulary.UNIT, vocabulary.GROUP)
    are_codes = any(column.name in each for each in kinds) or vocabulary.role_of(column.name)
    return not are_codes or bool((numbers[np.isfinite(numbers)] % 1).any())


def _ranges(bounds: list[tuple[float, float]]) -> list[str]:
    """Write each range as `18 to 34`, with just enough digits to tell all the ends apart."""
    values = {end for pair in bounds for end in pair}

    def written(value: float, digits: int) -> str:
        return f"{value:.0f}" if float(value).is_integer() else f"{value:.{digits}g}"

    digits = next(n for n in range(3, 18) if len({written(v, n) for v in values}) == len(values))
    return [" to ".join(dict.fromkeys(written(end, digits) for end in pair)) for pair in bounds]
