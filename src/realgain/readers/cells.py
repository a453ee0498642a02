"""Cells of any type become numbers, truth values or text."""

import json
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from realgain.arrays import Ints

_EXACT_IN_A_FLOAT = 2**53
# Web pages leave no-break and zero-width spaces, and fixed-width exports leave NULs.
_SPACES = "\0 \t\r\n\u00a0\u202f\u3000\u200b\ufeff"


def trim(text: str) -> str:
    return text.strip(_SPACES)


def trimmed(cells: pl.Expr) -> pl.Expr:
    """Text without the spaces around it, and null where none is left."""
    text = cells.str.strip_chars(_SPACES)
    return pl.when(text != "").then(text)


def tidy(values: pl.Series, *, verbatim: bool = False) -> pl.Series:
    """The same cells as integers, floats, booleans or text, with null for each missing one."""
    dtype = values.dtype
    if dtype.is_integer() or dtype == pl.Boolean:
        return values
    if dtype.is_float():
        return values.fill_nan(None) if np.isnan(values.to_numpy()).any() else values
    if dtype.is_nested() or dtype in (pl.Object, pl.Binary, pl.Duration):
        return tidy(from_objects(values.name, values.to_list()), verbatim=verbatim)
    text = values.cast(pl.String)
    if verbatim:
        return text
    return text.to_frame("cells").select(trimmed(pl.first())).to_series().alias(values.name)


def from_objects(name: str, cells: Sequence[Any]) -> pl.Series:
    """Python values as one column. A mixture becomes text, so that no cell is lost."""
    kinds = set(map(type, cells)) - {type(None)}
    if len(kinds) == 1 and kinds <= {str, bool, float, int}:
        try:
            return pl.Series(name, cells)
        except (OverflowError, TypeError, UnicodeError):
            pass
    return pl.Series(name, [_text_of(cell) for cell in cells], dtype=pl.String)


def _text_of(cell: Any) -> str | None:
    if isinstance(cell, np.generic | np.ndarray):
        cell = cell.tolist()
    if cell is None or type(cell).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(cell, Real) and cell != cell:
        return None
    if isinstance(cell, float) and cell.is_integer() and abs(cell) <= _EXACT_IN_A_FLOAT:
        return str(int(cell))
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    if isinstance(cell, list | tuple | dict):
        cell = json.dumps(cell, ensure_ascii=False, default=_text_of)
    return valid_text(str(cell))


def valid_text(text: str) -> str:
    """Output cut in the middle of an emoji leaves half of it, which cannot be stored."""
    return text.encode(errors="backslashreplace").decode()


def as_text(values: pl.Series) -> pl.Series:
    """Cells as names: 7, "7" and a column of whole numbers written as 7.0 all give "7"."""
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


def gather(values: pl.Series, index: Ints) -> pl.Series:
    """The cells at these places; null for −1."""
    if len(index) and index.min() < 0:
        return values.gather(pl.Series(index).replace(-1, None))
    return values[index]
