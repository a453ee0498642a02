"""Put a column of times in order, whether they are numbers or dates in any usual layout."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from realgain.arrays import Bools, Floats, Ints
from realgain.errors import InputError
from realgain.phrases import quoted
from realgain.readers.column import Column

# In seconds.
_DAY = 86_400
# Numbers pass for a series of dates only if their median gap is at most a quarter of a year.
_QUARTER_DAYS = 92
_LONGEST_DAYS = 45 * 365
"""The longest span of numbers that pass for dates.

A plain counter, misread as dates with two-digit years, spans 50 or 100 years.
"""
_ENOUGH_DATES = 8
"""The fewest numbers that can pass for dates. Fewer could be in date order by chance."""
_ISO = re.compile(
    r"\d{4}-\d\d-\d\d"
    r"((?P<mark>[T ])\d\d:\d\d:\d\d(\.(?P<fraction>\d{1,9}))?(?P<zone>Z|[+-][\d:]+)?)?",
    re.ASCII,
)
_CLOCK = (
    r"(?:^|[t\s,_]+|\sat\s)(?<hour>\d{1,2})(?::(?<minute>\d\d)(?::(?<second>\d\d(?:[.,]\d+)?))?"
    r"\s*(?<half>[ap]\.?m\.?)?|\s*(?<bare_half>[ap]\.?m\.?))"
    r"\s*(?:z|utc|gmt)?(?:(?<sign>[+-])(?<zone_hour>\d\d):?(?<zone_minute>\d\d)?)?$"
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# Enough to pass over most other text at once.
_DATE_LIKE = re.compile(
    r"(?i)\d[-/.]\d\d?[-/.]\d|^\d{4}[-/ mqw年]|^[qw]?\d\d?[-/ ]\d{4}|\d:\d\d|" + "|".join(_MONTHS)
)
# Each becomes numbers between spaces; a month's name becomes "m3", so that it stays a month.
_REWRITES = (
    (r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*\b|\bof\b", " "),
    (r"(\d)(st|nd|rd|th)\b", "$1"),
    *((rf"{name}[a-z]*", f" m{number} ") for number, name in enumerate(_MONTHS, 1)),
    (r"([mqw]\d+)", " $1 "),
    (r"[-/.,_\s年月日]+", " "),
    (r"^(\d{4})(\d\d)(\d\d)$", "$1 $2 $3"),
)
_FIELDS = {
    "Y": r"(?<year>\d{4})",
    "y": r"(?<year>\d\d)",
    "m": r"m?(?<month>\d\d?)",
    "b": r"m(?<month>\d\d?)",
    "d": r"(?<day>\d\d?)",
    "q": r"q(?<quarter>[1-4])",
    "w": r"w(?<week>\d\d?)",
}
_LAYOUTS = ("Ymd", "dmY", "mdY", "dmy", "mdy", "ymd", "Ym", "mY", "by", "Yq", "qY", "Yw", "wY")


@dataclass(frozen=True)
class Times:
    """A time column, as an integer for each cell: 0 for the earliest time, 1 for the next."""

    codes: Ints
    """Each cell's place among the distinct times, from 0."""
    names: pl.Series
    """Each distinct time, as it was written."""

    def __len__(self) -> int:
        return len(self.names)

    def name(self, code: int) -> str:
        return str(self.names[int(code)])

    def take(self, keep: Bools | None) -> "Times":
        return self if keep is None else Times(self.codes[keep], self.names)

    def present(self) -> Ints:
        """Return the distinct times that occur in the column, as integer ranks, in order."""
        return np.flatnonzero(np.bincount(self.codes))


# Every metric and slice asks for the same column.
_read: WeakKeyDictionary[Column, Times] = WeakKeyDictionary()


def read_times(column: Column) -> Times:
    """Parse a column of numbers or dates, and rank them in time.

    Raises InputError if a time is blank or unreadable, or if the dates' order is ambiguous.
    """
    if column not in _read:
        _read[column] = _parse(column)
    return _read[column]


def _parse(column: Column) -> Times:
    if (instants := _as_iso(column.values)) is not None:
        return _ordered(instants, column)
    numeric = column.is_numeric()
    if (blank := np.isnan(column.numbers()) if numeric else column.missing()).any():
        raise InputError(
            f"{column.place(int(blank.argmax()))}: the time is blank. Give every row its time."
        )
    cells = _unpacked_dates(column) if numeric else column.values
    if cells is None:
        is_exact = column.values.dtype.is_integer()
        return _ordered(column.values.to_numpy() if is_exact else column.numbers(), column)
    # Chinese and Japanese keyboards write full-width digits and colons.
    cells = cells.str.normalize("NFKC")
    distinct = cells.unique(maintain_order=True)
    place = cells.cast(pl.Enum(distinct)).to_physical().to_numpy()

    def locate(index: int) -> str:
        row = int((place == index).argmax())
        return f"{column.place(row)}: {quoted([column.values[row]])}"

    return _ordered(_instants(distinct, locate)[place], column)


def looks_like_dates(column: Column) -> bool:
    """Whether the first 20 cells are dates in some known layout."""
    cells = column.values.head(20).drop_nulls()
    if cells.dtype != pl.String or cells.is_empty():
        return False
    if all(_ISO.fullmatch(cell) for cell in cells):
        return True
    if not all(len(cell) < 50 and _DATE_LIKE.search(cell) for cell in cells):
        return False
    dates = _split(cells)[0]
    return any(not np.isnan(_days(dates, layout)).any() for layout in _LAYOUTS)


def _unpacked_dates(column: Column) -> pl.Series | None:
    """Rewrite a column of dates stored as numbers, such as 31012024 or 01.2024, as date text.

    Returns None if the numbers do not look like such dates, or can be sorted as they are.
    """
    # A month may be 012024, 12024 or 01.2024. 310124 counts only if reading it as a date puts the
    # rows in order.
    numbers = column.numbers()
    if not 1 <= numbers.min() <= numbers.max() < 10**8:
        return None
    is_whole = bool((numbers == np.round(numbers)).all())
    front, year = np.divmod(np.round(numbers * (1 if is_whole else 10_000)).astype(int), 10_000)
    if year.min() >= 1900 and year.max() <= 2100 and np.ptp(front):
        if front.min() >= 1 and front.max() <= 12:
            return _with_slashes(front, year)
        if is_whole and front.min() >= 101 and front.max() <= 3112:
            return _with_slashes(*np.divmod(front, 100), year)
    return _with_short_years(numbers.astype(int), column.place()) if is_whole else None


def _with_short_years(numbers: Ints, place: str) -> pl.Series | None:
    """Convert dates with two-digit years, such as 310124, to 2024-01-31; None for plain numbers.

    Raises InputError, naming the column as `place`, if they look like dates but cannot be sorted.
    """
    # Which digits are the day, month and year is chosen so that the rows are in date order.
    in_turn = pl.Series(numbers).unique(maintain_order=True).to_numpy()
    has_days = numbers.max() >= 10**4
    if numbers.max() >= 10**6 or (not has_days and _is_monotonic(in_turn)):
        return None
    first, second, third = in_turn // 10**4, in_turn // 100 % 100, in_turn % 100
    layouts = dict.fromkeys(("dmy", "mdy", "ymd"), (first, second, third))
    if not has_days:
        layouts = {"dmy": (first + 1, second, third), "ymd": (second, third, first + 1)}
    readings = [
        _days(_with_slashes(*fields).str.replace_all("/", " "), layout)
        for layout, fields in layouts.items()
    ]
    series = [days for days in readings if _is_series(days)]
    if in_order := [days for days in series if _is_monotonic(days)]:
        dates = pl.Series(in_order[0].astype(int)).cast(pl.Date).cast(pl.String)
        return pl.Series(numbers).replace_strict(in_turn, dates)
    if series and not any(_is_monotonic(days[np.argsort(in_turn)]) for days in series):
        raise InputError(
            f"{place} may hold dates with two-digit years, such as {in_turn[0]}, which do not sort "
            "as numbers. Write them as 2024-01-31 or, if they are plain numbers, add 1,000,000."
        )
    return None


def _is_monotonic(values: Floats | Ints) -> bool:
    steps = np.diff(values)
    return bool((steps > 0).all() or (steps < 0).all())


def _is_series(days: Floats) -> bool:
    """Whether `days`, dates counted in days since 1970, are plausible as a time series.

    It takes at least 8 dates, all valid, within 45 years, and typically at most 3 months apart.
    """
    if len(days) < _ENOUGH_DATES or np.isnan(days).any() or np.ptp(days) > _LONGEST_DAYS:
        return False
    return bool(np.median(np.diff(np.sort(days))) <= _QUARTER_DAYS)


def _with_slashes(*fields: Ints) -> pl.Series:
    padded = [
        pl.Series(str(at), each).cast(pl.String).str.zfill(2) for at, each in enumerate(fields)
    ]
    return pl.DataFrame(padded).select(pl.concat_str("*", separator="/")).to_series()


def _ordered(instants: Floats, column: Column) -> Times:
    distinct, codes = np.unique(instants, return_inverse=True)
    cell = np.empty(len(distinct), dtype=np.int64)
    cell[codes] = np.arange(len(codes))
    return Times(codes, column.values[cell])


def _instants(cells: pl.Series, locate: Callable[[int], str]) -> Floats:
    """Parse dates or times into numbers that sort chronologically.

    Raises InputError if no layout fits all the cells, or if two that fit give different orders.
    """
    dates, clock = _split(cells)
    if (dates == "").all() and not np.isnan(clock).any():
        return clock
    distinct = dates.unique()
    place = dates.cast(pl.Enum(distinct)).to_physical().to_numpy()
    readings = {layout: _days(distinct, layout)[place] * _DAY + clock for layout in _LAYOUTS}
    fitting = [each for each in readings.values() if not np.isnan(each).any()]
    if not fitting:
        if (counted := _as_counted(cells)) is not None:
            return counted
        unfit = min(map(np.isnan, readings.values()), key=np.sum)
        raise InputError(
            f"{locate(int(unfit.argmax()))} is not a number, or a date written like the others. "
            "Write every time as a number, or as 2024-01-31 or 2024-01-31 13:00."
        )
    # Read year first, 01/03/24 to 31/03/24 would be one day in each of 31 years.
    if np.ptp(readings["ymd"]) > 10 * np.ptp(fitting[0]) + _DAY:
        fitting = [each for each in fitting if each is not readings["ymd"]]
    order = np.argsort(fitting[0], kind="stable")
    for other in fitting[1:]:
        if (swapped := np.diff(other[order]) < 0).any():
            first, second = order[swapped.argmax() :][:2].tolist()
            raise InputError(
                f"{locate(first)} may come before or after {quoted([cells[second]])}, as nothing "
                "shows which number is the day, the month or the year. Write the dates with the "
                "whole year first, as 2024-01-31."
            )
    return fitting[0]


def _as_iso(cells: pl.Series) -> Floats | None:
    """Parse ISO 8601 times into microseconds; None for other cells. This is the fast path."""
    if not (first := _ISO.fullmatch(str(cells[0]))):
        return None
    layout = "%Y-%m-%d" + (f"{first['mark']}%H:%M:%S" if first["mark"] else "")
    if digits := len(first["fraction"] or ""):
        layout += f".%{digits}f" if digits % 3 == 0 else "%.f"
    if first["zone"]:
        layout += first["zone"] if first["zone"] in ("Z", "+00:00") else "%#z"
    parsed = cells.str.to_datetime(layout, time_unit="us", strict=False, cache=False)
    return None if parsed.null_count() else parsed.to_physical().to_numpy()


def _as_counted(cells: pl.Series) -> Floats | None:
    """Return the numbers in cells such as `week 9` and `week 10`, or None for other cells."""
    parts = cells.str.extract_groups(
        r"^(?<word>\p{L}+[ _-]?)(?<number>[0-9]{1,15})$"
    ).struct.unnest()
    if parts["word"].null_count() or parts["word"].n_unique() > 1:
        return None
    return parts["number"].cast(pl.Float64).to_numpy()


def _split(cells: pl.Series) -> tuple[pl.Series, Floats]:
    """Return each cell's date as text, and its time of day in seconds after midnight UTC."""
    # pandas writes a week as its first and last day.
    text = cells.str.to_lowercase().str.replace(r"^(\d{4}-\d\d-\d\d)/\d{4}-\d\d-\d\d$", "$1")
    parts = text.str.extract_groups(_CLOCK).struct.unnest()

    def number(name: str) -> pl.Expr:
        # Digits of other scripts match the pattern, but are no number.
        value = pl.col(name).str.replace(",", ".").cast(pl.Float64, strict=False)
        return pl.when(pl.col(name).is_null()).then(0).otherwise(value)

    half, hour = pl.coalesce("half", "bare_half").str.head(1), number("hour")
    hours = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "p"))
    zone = (60 * number("zone_hour") + number("zone_minute")) * (
        pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    )
    seconds = 60 * (60 * hours + number("minute") - zone) + number("second")
    clock = parts.select(pl.when((hour <= 24) & (number("minute") < 60)).then(seconds))
    dates = text.str.replace(_CLOCK, "")
    distinct = rewritten = dates.unique()
    for pattern, replacement in _REWRITES:
        rewritten = rewritten.str.replace_all(pattern, replacement)
    return dates.replace_strict(distinct, rewritten.str.strip_chars()), clock.to_series().to_numpy()


def _with_century(years: Floats) -> Floats:
    """Expand two-digit years so that the series spans the least time: 98, 03 become 1998, 2003."""
    seen = np.unique(years[~np.isnan(years)])
    if not len(seen):
        return years
    first = seen[np.diff(seen, prepend=seen[-1] - 100).argmax()]
    # Only the order matters, but 2000 was a leap year and 1900 was not.
    start = 2000 if first == 0 else 1900
    return years + np.where(years < first, start + 100, start)


def _days(dates: pl.Series, layout: str) -> Floats:
    """Parse dates into days since 1970; NaN for one that is invalid or does not fit the layout."""
    pattern = "^" + " ".join(_FIELDS[field] for field in layout) + "$"
    fields = dates.str.extract_groups(pattern).struct.unnest().cast(pl.Float64, strict=False)

    def field(name: str) -> Floats:
        return fields[name].to_numpy() if name in fields.columns else np.ones(len(dates))

    year, day = field("year"), field("day")
    if "y" in layout:
        year = _with_century(year)
    month = field("month") + 3 * (field("quarter") - 1)
    months = np.nan_to_num(12 * (year - 1970) + month - 1).astype("datetime64[M]")
    start, end = (each.astype("datetime64[D]").astype(float) for each in (months, months + 1))
    real = (month >= 1) & (month <= 12) & (day >= 1) & (day <= end - start) & (field("week") <= 53)
    if layout == "by" and np.ptp(months.astype(int)) >= len(np.unique(months)):
        # Spreadsheets write months as Jan-24. With gaps between them, 24 may as well be the day.
        real[:] = False
    return np.where(real, start + day - 1 + 6 * (field("week") - 1), np.nan)
