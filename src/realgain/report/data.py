"""Converts a result to JSON, or to a data frame."""

import json
import math
from dataclasses import fields, is_dataclass
from typing import TYPE_CHECKING, Any

from realgain import records

if TYPE_CHECKING:
    import polars as pl

# The JSON of more comparisons than this is written on one line.
_MOST_INDENTED = 5_000


def plain(value: Any) -> Any:
    """Return the value as JSON's dicts, lists and scalars. NaN and infinity become None."""
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if is_dataclass(value):
        public = (field.name for field in fields(value) if not field.name.startswith("_"))
        return {name: plain(getattr(value, name)) for name in public}
    return plain(value.tolist())


def as_json(result: records.Record) -> str:
    # Escaping all non-ASCII text also keeps bidi and terminal controls out of the output.
    # Indenting takes Python's slow encoder, and nobody reads thousands of comparisons by eye.
    is_long = isinstance(result, records.Verdicts) and len(result.comparisons) > _MOST_INDENTED
    return json.dumps(plain(result), indent=None if is_long else 2, allow_nan=False)


def as_frame(result: records.Record) -> "pl.DataFrame":
    """Return the result's main list as a data frame, usually with a row for each comparison.

    A row is a model for `rank`, a check for `audit`, a sample size for `plan`, and a recorded
    comparison for `history`.
    """
    import polars as pl

    rows: list[Any]
    if isinstance(result, records.Verdicts):
        rows = result.models if result.command == "rank" else result.comparisons
    elif isinstance(result, records.Audit):
        rows = result.checks
    elif isinstance(result, records.History):
        rows = result.tries
    else:
        assert isinstance(result, records.Plan)
        rows = result.ladder
    frame = pl.DataFrame(
        [{name: cell for name, cell in plain(row).items() if name != "details"} for row in rows],
        infer_schema_length=None,
    )
    # A column of nulls keeps its usual type, so that the tables of several results stack.
    texts = ("slice", "verdict", "practical", "remedy")
    return frame.with_columns(
        pl.col(name).cast(pl.String if name in texts else pl.Float64)
        for name, dtype in frame.schema.items()
        if dtype == pl.Null
    )
