"""Convert data frames and arrays from pandas, Arrow and other libraries to Polars."""

from collections import Counter
from typing import Any

import numpy as np
import polars as pl

from realgain.errors import InputError
from realgain.phrases import quoted
from realgain.readers import hugging_face
from realgain.readers.cells import from_objects, valid_text
from realgain.vocabulary import UNNAMED, is_unnamed

_TIME_UNITS = {"h": "ms", "m": "ms", "s": "ms", "ms": "ms", "us": "us", "ns": "ns"}
"""For each of NumPy's units of a timestamp, the unit of Polars that holds it."""


def is_pandas(value: object) -> bool:
    """Whether the value is a pandas frame or series, judged without importing pandas."""
    return hasattr(value, "iloc") and hasattr(value, "index")


def is_frame(value: object) -> bool:
    """Whether the value is a data frame of any library, or a Hugging Face `Dataset`."""
    # Asked of the type, since a lazy frame would do work to answer.
    return hasattr(type(value), "columns") or hugging_face.is_dataset(value)


def read_frame(source: Any, origin: str, *, keep_index: bool = True) -> pl.DataFrame:
    """Convert any supported data frame to a Polars one. A lazy frame is collected."""
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return flattened(source if isinstance(source, pl.DataFrame) else source.collect())
    if hugging_face.is_dataset(source):
        return flattened(hugging_face.frame_of(source))
    if is_pandas(source):
        return _from_pandas(source, origin, keep_index)
    import narwhals

    try:
        frame = narwhals.from_native(source)
    except TypeError:
        raise InputError(
            f"{origin} is a {type(source).__name__}, which cannot be read. Convert it to a pandas "
            "or Polars frame."
        ) from None
    eager = frame.collect() if isinstance(frame, narwhals.LazyFrame) else frame
    return flattened(eager.to_polars())


def _from_pandas(source: Any, origin: str, keep_index: bool) -> pl.DataFrame:
    """Convert a pandas frame column by column, which needs no Arrow and allows mixed types."""
    columns = [series_of(str(name), cells) for name, cells in source.items()]
    if keep_index:
        levels = [name for name in source.index.names if name is not None and name not in source]
        columns += [series_of(str(name), source.index.get_level_values(name)) for name in levels]
        columns += [dates for dates in dates_in(source.index) if is_unnamed(dates.name)]
    repeated = [name for name, n in Counter(cells.name for cells in columns).items() if n > 1]
    if repeated:
        raise InputError(
            f"{origin} has more than one column named {quoted(repeated)}. Give each its own name."
        )
    return pl.DataFrame(columns)


def dates_in(index: Any) -> list[pl.Series]:
    """Return the first level of a pandas index that holds dates, in a list; empty if none does."""
    levels = (index.get_level_values(level) for level in range(index.nlevels))
    dates = [each for each in levels if type(each).__name__ in ("DatetimeIndex", "PeriodIndex")]
    return [series_of(str(each.name or f"{UNNAMED}index"), each) for each in dates[:1]]


def without_device(values: Any) -> Any:
    """Convert a PyTorch tensor, on any device, to a NumPy array. Other values pass unchanged."""
    if not (hasattr(values, "detach") and hasattr(values, "cpu")):
        return values
    tensor = values.detach().cpu()
    return (tensor.float() if "bfloat16" in str(tensor.dtype) else tensor).numpy()


def series_of(name: str, cells: Any) -> pl.Series:
    """Convert an array of any kind to a Polars series. Each row of a matrix becomes one cell."""
    name = valid_text(name)
    if isinstance(cells, pl.Series):
        return cells.alias(name)
    if hugging_face.is_column(cells):
        return series_of(name, without_device(cells[:]))
    if isinstance(cells, list | tuple):
        if cells and len(set(map(type, cells))) == 1 and isinstance(cells[0], np.number | np.bool_):
            return series_of(name, np.array(cells))
        if cells and hasattr(cells[0], "detach"):
            cells = [without_device(cell).tolist() for cell in cells]
        return from_objects(name, cells)
    if isinstance(cells, np.ma.MaskedArray) or (is_pandas(cells) and _is_nullable(cells)):
        return from_objects(name, cells.tolist())
    if hasattr(cells, "to_pylist"):
        return pl.Series(cells).alias(name)
    array = np.asarray(cells)
    if array.dtype.kind == "f" and array.dtype.itemsize not in (4, 8):
        array = array.astype(np.float64)
    if array.ndim > 1 and array.dtype.kind in "biuf":
        return series_of(name, array.ravel()).reshape(array.shape)
    if array.dtype.kind in "biuf":
        return pl.Series(name, array.astype(array.dtype.newbyteorder("="), copy=False))
    if array.dtype.kind == "M" and (unit := _TIME_UNITS.get(np.datetime_data(array.dtype)[0])):
        return pl.Series(name, array.astype(f"datetime64[{unit}]"))
    return from_objects(name, (array.astype(str) if array.dtype.kind in "mM" else array).tolist())


def _is_nullable(cells: Any) -> bool:
    """Whether a pandas column has an extension type, such as Int64, and some missing values.

    Converting such a column through NumPy would turn its integers into floats.
    """
    return not isinstance(cells.dtype, np.dtype) and cells.hasnans


def flattened(frame: pl.DataFrame) -> pl.DataFrame:
    """Replace each struct column by a column for each of its fields, such as `metadata.repo`."""
    while structs := [name for name, dtype in frame.schema.items() if dtype == pl.Struct]:
        frame = frame.unnest(structs, separator=".")
    return frame
