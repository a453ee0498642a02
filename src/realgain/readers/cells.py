"""Convert cells of any type to numbers, booleans, text or lists."""

import json
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from realgain.arrays import EXACT_IN_A_FLOAT, Bools, Ints

_FIRST_CELLS = 100  # A column of other text usually shows itself within these.
_DEEPEST = 5
"""The most levels of nesting in a cell. A deeper cell is kept as its JSON text."""
_LISTS = (list, tuple, set, frozenset, np.ndarray)
_DTYPES: dict[type, Any] = {str: pl.String, bool: pl.Boolean, int: pl.Int64, float: pl.Float64}
# Web pages leave no-break and zero-width spaces, and fixed-width exports leave NULs.
_SPACES = "\0 \t\r\n\u00a0\u202f\u3000\u200b\ufeff"


def trim(text: str) -> str:
    """Strip the spaces around a text, including the invisible ones of Unicode."""
    return text.strip(_SPACES)


def trimmed(cells: pl.Expr) -> pl.Expr:
    """Return an expression that strips the spaces around text, and makes empty text null."""
    text = cells.str.strip_chars(_SPACES)
    return pl.when(text != "").then(text)


def may_need_trimming(text: str) -> bool:
    """Whether this CSV text has any quotes or spaces, so that its cells may need trimming."""
    return any(mark in text for mark in '"' + _SPACES if mark != "\n")


def with_whole_numbers(text: pl.DataFrame) -> pl.DataFrame:
    """Convert each text column that holds only plain integers to Int32. One with 007 stays text.

    Integers take a fraction of the memory, and are then read just as a Parquet file's are.
    """
    places = list(range(text.width))
    for rows in (text.head(_FIRST_CELLS), text):
        cells = pl.nth(places)
        numbers = cells.cast(pl.Int32, strict=False)
        fits = rows.select(numbers.cast(pl.String).eq_missing(cells).all())
        places = [place for place, own in zip(places, fits, strict=True) if own.item()]
    filled = [place for place in places if text[:, place].null_count() < text.height]
    return text.with_columns(pl.nth(filled).cast(pl.Int32))


def tidy(values: pl.Series, *, verbatim: bool = False) -> pl.Series:
    """Convert cells to integers, floats, booleans or text, with null for each missing one.

    Text is trimmed unless `verbatim`.
    """
    dtype = values.dtype
    if dtype.is_integer() or dtype == pl.Boolean:
        return values
    if dtype.is_float():
        return values.fill_nan(None) if np.isnan(values.to_numpy()).any() else values
    if dtype == pl.Binary:
        return tidy(_decoded(values), verbatim=verbatim)
    if dtype.is_nested() or dtype in (pl.Object, pl.Duration):
        return tidy(_scalars(values.name, values.to_list()), verbatim=verbatim)
    text = as_text(values) if dtype == pl.Datetime else values.cast(pl.String)
    if verbatim:
        return text
    return text.to_frame("cells").select(trimmed(pl.first())).to_series().alias(values.name)


def _decoded(values: pl.Series) -> pl.Series:
    """Decode bytes as text or, if they are not text (UUIDs, for example), as hexadecimal."""
    with suppress(pl.exceptions.PolarsError):
        if not (text := values.cast(pl.String)).str.contains(r"[\x00-\x08]").any():
            return text
    return values.bin.encode("hex")


def from_objects(name: str, cells: Sequence[Any]) -> pl.Series:
    """Build a column from Python values. Mixed types become text, so that no cell is lost."""
    first = next((cell for cell in cells if not _is_missing(cell)), None)
    if isinstance(first, (*_LISTS, dict)):
        with suppress(TypeError, OverflowError, UnicodeError, RecursionError):
            lists = [_as_list(cell) for cell in cells]
            return pl.Series(name, lists, dtype=_dtype_of(lists, _DEEPEST), strict=False)
    return _scalars(name, cells)


def _as_list(cell: Any) -> list[Any] | None:
    """Convert a list-like cell to a plain list, and a missing one to None.

    A dict becomes a list of {"key": ..., "value": ...} records. Anything else raises TypeError.
    """
    if isinstance(cell, dict):
        return [{"key": _plain(key), "value": _plain(value)} for key, value in cell.items()]
    if not isinstance(cell, _LISTS) and not _is_missing(cell):
        raise TypeError
    return _plain(cell)


def _plain(value: Any) -> Any:
    """Convert a value to built-in Python types, recursively, with None for a missing one."""
    if isinstance(value, str):
        return str(value)
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, _LISTS):
        items = sorted(value) if isinstance(value, set | frozenset) else list(value)
        return items if set(map(type, items)) <= _DTYPES.keys() else [*map(_plain, items)]
    return None if _is_missing(value) else value


def _dtype_of(values: list[Any], depth: int) -> Any:
    """Return a Polars dtype that fits all the `values`, with at most `depth` levels of nesting.

    Polars itself looks only at the first few. Raises if none fits, or if text is invalid Unicode.
    """
    present = [value for value in values if value is not None]
    kinds = set(map(type, present))
    if kinds == {list} and depth:
        return pl.List(_dtype_of(list(chain.from_iterable(present)), depth - 1))
    if kinds == {dict} and depth and len(set(map(frozenset, present))) == 1 and present[0]:
        "".join(present[0]).encode()
        return pl.Struct({k: _dtype_of([v[k] for v in present], depth - 1) for k in present[0]})
    if int in kinds and kinds <= {int, float}:
        if max(map(abs, present)) >= (2**63 if kinds == {int} else EXACT_IN_A_FLOAT):
            raise OverflowError
    elif kinds == {str}:
        "".join(present).encode()
    kinds = {float} if kinds == {int, float} else kinds or {str}
    if len(kinds) > 1 or not kinds <= _DTYPES.keys():
        raise TypeError
    return _DTYPES[kinds.pop()]


def as_matrix(values: pl.Series) -> NDArray[Any] | None:
    """Return a column of equally long lists of numbers as a matrix; None for any other column."""
    if isinstance(values.dtype, pl.List):
        lengths = values.list.len().drop_nulls().unique()
        if len(lengths) != 1 or not lengths[0]:
            return None
        values = values.list.to_array(lengths[0])
    if not isinstance(values.dtype, pl.Array):
        return None
    inner = values.dtype.inner
    while isinstance(inner, pl.Array):
        inner = inner.inner
    if not (inner.is_numeric() or inner == pl.Boolean):
        return None
    matrix = values.to_numpy().reshape(len(values), -1)
    if values.null_count() or matrix.dtype == object:
        matrix = np.where(values.is_null().to_numpy()[:, None], np.nan, matrix.astype(float))
    return matrix


def _scalars(name: str, cells: Sequence[Any]) -> pl.Series:
    kinds = set(map(type, cells)) - {type(None)}
    if len(kinds) == 1 and kinds <= {str, bool, float, int}:
        try:
            return pl.Series(name, cells)
        except (OverflowError, TypeError, UnicodeError):
            pass
    return pl.Series(name, [_text_of(cell) for cell in cells], dtype=pl.String)


def _is_missing(cell: Any) -> bool:
    is_nan = isinstance(cell, Real) and cell != cell
    return cell is None or is_nan or type(cell).__name__ in ("NAType", "NaTType")


def _text_of(cell: Any) -> str | None:
    if isinstance(cell, np.generic | np.ndarray):
        cell = cell.tolist()
    if _is_missing(cell):
        return None
    if isinstance(cell, float) and cell.is_integer() and abs(cell) <= EXACT_IN_A_FLOAT:
        return str(int(cell))
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    if isinstance(cell, list | tuple | dict):
        cell = json.dumps(cell, ensure_ascii=False, default=_text_of)
    return valid_text(str(cell))


def valid_text(text: str) -> str:
    """Escape lone surrogates, which Polars cannot store. Text cut within an emoji has them."""
    return text.encode(errors="backslashreplace").decode()


def as_text(values: pl.Series) -> pl.Series:
    """Convert cells to text that can be matched across files.

    7, "7" and a column of whole numbers written as 7.0 all give "7".
    """
    if values.dtype.is_nested():
        return _scalars(values.name, values.to_list()).cast(pl.String)
    if isinstance(values.dtype, pl.Datetime):
        return _timestamps(values)
    text = values.cast(pl.String)
    if values.dtype.is_float():
        return text.str.replace(r"^-0\.0$", "0").str.strip_suffix(".0")
    if values.dtype == pl.String:
        first = text.drop_nulls().first()
        if str(first).endswith("0") and "." in str(first):
            whole = text.str.extract(r"^(-?\d+)\.0+$")
            if whole.null_count() == text.null_count():
                return whole
    return text


def _timestamps(values: pl.Series) -> pl.Series:
    """Format timestamps as text that is the same whatever unit they are stored in."""
    zone = "%:z" if values.dtype.time_zone else ""  # type: ignore[attr-defined]
    return values.dt.to_string(f"%Y-%m-%d %H:%M:%S%.f{zone}")


class Selection:
    """Some of a table's rows, prepared once so that they can be taken from many columns."""

    def __init__(self, index: Ints | Bools) -> None:
        """Select rows by a mask, or by their positions. Position −1 gives a missing cell."""
        is_mask = index.dtype == bool
        self.index = np.flatnonzero(index) if is_mask else index.astype(np.int64, copy=False)

    @classmethod
    def given(cls, rows: "Ints | Bools | Selection") -> "Selection":
        """Return `rows` as a `Selection`, if it is not one already."""
        return rows if isinstance(rows, Selection) else cls(rows)

    @cached_property
    def _places(self) -> pl.Series:
        places = self.index
        if len(places) and places.min() < 0:
            # Several times as fast as replacing, on the short columns of a table with many runs.
            places = np.where(places < 0, np.nan, places)
        return pl.Series(places, nan_to_null=True).cast(pl.get_index_type())

    @cached_property
    def numbers(self) -> Ints:
        """The selected rows' numbers, counted from 1: positions [0, 4] give [1, 5]."""
        # Position −1, which stands for a missing row, gives 0.
        return self.index + 1

    def of(self, values: pl.Series) -> pl.Series:
        """Return the selected cells of the column `values`."""
        if len(self.index) > len(values) / 10:
            # Text that was read in chunks is gathered tens of times faster from one.
            values = values.rechunk()
        return values[self._places]


def gather(values: pl.Series, index: Ints) -> pl.Series:
    """Return the cells of `values` at each position in `index`. Position −1 gives a null."""
    return Selection(index).of(values)
