"""Converts column types in DuckDB, Spark and the like, to match realgain's in-memory reading."""

import math
from collections.abc import Sequence
from typing import Any

import narwhals as nw
import polars as pl

from realgain.backends.lazy.queries import Frame, engine_errors, undotted
from realgain.data.parts import without_markers
from realgain.readers.cells import as_text, tidy
from realgain.readers.column import Column, class_name
from realgain.readers.numerals import MARKERS, TRUTH_VALUES

DType = nw.dtypes.DType


def fetchable(native: Any) -> Frame:
    """Prepare a DuckDB, Spark or similar data frame so that its rows can be loaded into Polars."""
    with engine_errors():
        frame = nw.from_native(native)
        names = {name: undotted(name) for name in frame.collect_schema()}
        if frame.implementation.is_polars():
            return frame.rename(names)
        is_spark = frame.implementation.is_spark_like()
        frame = nw.from_native(native.toDF(*names.values())) if is_spark else frame.rename(names)
        # Polars cannot receive these types, so they become text.
        odd = [
            n for n, dtype in frame.collect_schema().items() if dtype in (nw.Duration, nw.Unknown)
        ]
        return frame.with_columns(nw.col(odd).cast(nw.String)) if odd else frame


def common_type(dtypes: Sequence[DType], *, opaque: bool = False) -> DType:
    """Return one type that can hold all of `dtypes`: an integer, a float, a boolean or text.

    With `opaque`, for values such as ids that are only compared for equality, bytes are allowed
    too.
    """
    first = dtypes[0]
    is_plain = first.is_integer() or first.is_float() or first.is_boolean()
    if (is_plain or (opaque and first == nw.Binary)) and all(dtype == first for dtype in dtypes):
        return first
    if all(_is_whole(dtype) for dtype in dtypes):
        return nw.Decimal(38, 0) if nw.Decimal in dtypes else nw.Int64()
    numbers = all(dtype.is_numeric() or dtype.is_boolean() for dtype in dtypes)
    return nw.Float64() if numbers else nw.String()


def _is_whole(dtype: DType) -> bool:
    return dtype.is_integer() or dtype.is_boolean() or getattr(dtype, "scale", None) == 0


def converted(name: str, dtype: DType, common: DType) -> nw.Expr:
    """Return an expression that casts column `name` from `dtype` to `common`, with NaN as null."""
    cells = nw.col(undotted(name))
    if dtype.is_float():
        # Not `is_nan`: DuckDB answers that from Parquet's minimum and maximum, which omit NaN.
        cells = nw.when(cells.is_finite() | (cells.abs() == math.inf)).then(cells)
    return cells if dtype == common else cells.cast(common)


def trimmed(text: nw.Expr, seen: Column) -> nw.Expr:
    """Return an expression that strips the spaces around text, and makes empty cells null.

    Markers such as "NA" become null too if `seen`, the column's first cells, holds numbers. Among
    words, "NA" may be a real value.
    """
    with_marker = Column(pl.concat([seen.values.cast(pl.String), pl.Series(MARKERS[:1])]))
    blanks = ["", *MARKERS] if without_markers(with_marker).missing()[-1] else [""]
    text = text.str.strip_chars()
    return nw.when(~text.is_in(blanks)).then(text)


def are_spelled_apart(copies: Sequence[Column]) -> bool:
    """Whether the tables may write one class in two ways, such as True and "True"."""
    spellings = {text for each in copies for text in as_text(tidy(each.values)).unique().head(100)}
    return len({each.values.dtype for each in copies}) > 1 or (
        len(set(map(class_name, spellings))) < len(spellings)
    )


def one_spelling(text: nw.Expr) -> nw.Expr:
    """Normalise class labels in text: True, TRUE and 1.0 become 1, and 7.0 becomes 7."""
    spelled = text.str.replace_all(r"\.0+$", "")
    spelled = nw.when(text.str.contains(r"^-?[0-9]+\.0+$")).then(spelled).otherwise(text)
    for word, number in TRUTH_VALUES.items():
        spelled = nw.when(text.str.to_lowercase() == word).then(nw.lit(number)).otherwise(spelled)
    return spelled
