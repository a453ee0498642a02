"""A table's column, which can be read as numbers, classes or text."""

import math
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from realgain.arrays import Bools, Floats, Ints
from realgain.errors import InputError
from realgain.phrases import cited, quoted
from realgain.readers import numerals
from realgain.readers.cells import Selection, as_text, trim

_INTEGER = re.compile(r"[+-]?[0-9]{1,100}")
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
_DECIMAL_COMMA = re.compile(r"[+-]?[0-9]+,[0-9]+")
_DIGITS = re.compile(r"([0-9]{1,100})")


@dataclass(frozen=True)
class Classes:
    """A categorical column: the distinct names, and each cell's index among them."""

    codes: Ints
    """An index into `names` for each cell; −1 for a missing one."""
    names: list[str]
    """The classes present, sorted, in one spelling: 1, 1.0, "1" and True are all "1"."""


@dataclass(frozen=True, eq=False)
class Column:
    """A column's cells, with the file and rows that they came from, for error messages."""

    values: pl.Series
    origin: str = "the data"
    rows: Ints | None = None
    """Each cell's row in its source, 0 if it has none. None if the cells are rows 1, 2, 3..."""
    decimal: str | None = None
    """The source's decimal mark, if known."""
    from_text: bool = False
    """Whether the source held text, even if the cells are now integers."""

    def __len__(self) -> int:
        return len(self.values)

    @property
    def name(self) -> str:
        return self.values.name

    def place(self, index: int | None = None) -> str:
        """Return a location for a message, such as `preds.csv, column "score", row 7`."""
        place = f"{self.origin}, column {quoted([self.name])}"
        row = 0 if index is None else self.row(index)
        return f"{place}, row {row}" if row else place

    def row(self, index: int) -> int:
        """Return the row number, counted from 1, that cell `index` had in its file; 0 if none."""
        return int(index + 1 if self.rows is None else self.rows[index])

    def row_numbers(self) -> Ints:
        """Return the number of each cell's row in its table, counted from 1; 0 if there is none."""
        return np.arange(1, len(self) + 1) if self.rows is None else self.rows

    def cell(self, index: int) -> str:
        """Return one cell's value in quotes for a message. Long text is replaced by its length."""
        text = self.values[int(index)] if not self.is_nested() else as_text(self.values[[index]])[0]
        return cited([" ".join(str(text).split())])

    def is_nested(self) -> bool:
        """Whether each cell is a list."""
        return self.values.dtype.is_nested()

    def take(self, index: Ints | Bools | Selection) -> "Column":
        """Select cells by index or by boolean mask. Index −1 gives a missing cell."""
        kept = Selection.given(index)
        if self.rows is None:
            rows = kept.numbers
        else:
            rows = self.rows[kept.index]
            rows[kept.index < 0] = 0
        return replace(self, values=kept.of(self.values), rows=rows)

    def head(self, most: int) -> "Column":
        """Return the first cells, at most `most` of them."""
        return self.take(np.arange(min(len(self), most)))

    def missing(self) -> Bools:
        if (blanks := self.values.null_count()) in (0, len(self)):
            return np.full(len(self), blanks > 0)
        return self.values.is_null().to_numpy()

    def blanking(self, spellings: list[str]) -> "Column":
        """Return a copy in which the cells equal to any of `spellings` are missing."""
        if self.values.dtype != pl.String or not (found := self.values.is_in(spellings)).any():
            return self
        return replace(self, values=self.values.set(found.fill_null(False), None))

    def is_numeric(self) -> bool:
        """Whether every cell is a finite number or missing."""
        # A column of words usually shows itself in its first cell.
        if len(self) and isinstance(first := self.values[0], str) and numerals.is_word(first):
            return False
        return not self._parsed[1].any()

    def unreadable(self) -> Bools:
        """Return a mask of the cells that are neither missing nor finite numbers."""
        return self._parsed[1]

    def percentages(self) -> Bools:
        """Return a mask of the cells that are written with a percent sign."""
        if self.values.dtype != pl.String:
            return np.zeros(len(self), dtype=bool)
        return self.values.str.contains("%", literal=True).fill_null(False).to_numpy()

    def readable(self) -> Floats:
        """Return the cells as floats without raising: a missing or unreadable one is not finite."""
        return self._parsed[0]

    def numbers(self) -> Floats:
        """Return the cells as floats, NaN if missing. Raise InputError if one is not a number."""
        numbers, unreadable = self._parsed
        if unreadable.any():
            index = int(unreadable.argmax())
            why = numerals.why_unreadable(str(self.values[index]))
            raise InputError(f"{self.place(index)}: {self.cell(index)} {why}")
        return numbers

    @cached_property
    def _parsed(self) -> tuple[Floats, Bools]:
        if self.is_nested():
            return np.full(len(self), np.nan), ~self.missing()
        if self.values.dtype != pl.String:
            numbers = self.values.cast(pl.Float64).to_numpy()
            return numbers, np.isinf(numbers)
        parsed = numerals.parse(self.values, self.decimal)
        numbers = parsed.to_numpy()
        return numbers, np.isinf(numbers) | (parsed.is_null().to_numpy() & ~self.missing())

    def classes(self) -> Classes:
        """Encode the cells as class labels, in which 1, 1.0, "1" and True are the same."""
        return self._classes

    @cached_property
    def _classes(self) -> Classes:
        def spell(cell: str) -> str:
            with_comma = self.decimal == "," and _DECIMAL_COMMA.fullmatch(cell)
            return class_name(cell.replace(",", ".") if with_comma else cell)

        is_boolean = self.values.dtype == pl.Boolean
        return _coded(self.values.cast(pl.Int8) if is_boolean else self.values, spell)

    def levels(self) -> Classes:
        """Encode the cells as category names, such as groups or folds, in natural order.

        Unlike in `classes`, 007 and 7 stay different. "fold 2" sorts before "fold 10".
        """
        return _coded(self.values, _name)

    def texts(self) -> list[str | None]:
        is_text = self.values.dtype == pl.String
        return (self.values if is_text else as_text(self.values)).to_list()


def class_name(value: object) -> str:
    """Return a class label's canonical spelling: 1, 1.0, "1" and True all give "1"."""
    text = _name(str(value))
    if (word := text.lower()) in numerals.WORDS:
        return numerals.TRUTH_VALUES.get(word, word)
    if _INTEGER.fullmatch(text):
        return str(int(text))
    if _NUMBER.fullmatch(text) and math.isfinite(number := float(text)):
        return str(int(number)) if number.is_integer() and abs(number) < 1e16 else repr(number)
    return text


def _name(text: str) -> str:
    """Return the text trimmed and in Unicode's NFC form, as macOS writes é as two characters."""
    return unicodedata.normalize("NFC", trim(text))


def _coded(values: pl.Series, spell: Callable[[str], str]) -> Classes:
    """Return the cells' distinct names, sorted, and each cell's index among them (−1 if null).

    `spell` turns a cell's text into its name, so that several spellings can count as one.
    """
    values = as_text(values) if values.dtype.is_nested() else values
    if values.dtype.is_integer() and not values.null_count() and len(values):
        low, high = int(values.min()), int(values.max())  # type: ignore[arg-type]
        if high - low <= 4 * len(values) + 1024 and max(-low, high) < 2**62:
            offsets = values.cast(pl.Int64).to_numpy() - low
            present = np.bincount(offsets) > 0
            names = [str(low + offset) for offset in np.flatnonzero(present).tolist()]
            return Classes((np.cumsum(present) - 1)[offsets], names)
    distinct = values.drop_nulls().unique()
    if distinct.is_empty():
        return Classes(np.full(len(values), -1), [])
    spellings = [spell(cell) for cell in as_text(distinct).to_list()]
    names = sorted(set(spellings), key=natural_order)
    code_of = {name: code for code, name in enumerate(names)}
    new = pl.Series([code_of[name] for name in spellings])
    if values.dtype == pl.String and not values.null_count():
        # Twice as fast as replacing.
        places = values.cast(pl.Enum(distinct)).to_physical().to_numpy()
        return Classes(new.to_numpy()[places], names)
    return Classes(values.replace_strict(distinct, new, default=-1).to_numpy(), names)


def natural_order(name: str) -> tuple[int, float, list[str | int], str]:
    """Return a sort key that puts numbers first, by value, and "run2" before "run10"."""
    if _NUMBER.fullmatch(name):
        return 0, float(name), [], name
    pieces = _DIGITS.split(name)
    return 1, 0, [int(piece) if i % 2 else piece for i, piece in enumerate(pieces)], name
