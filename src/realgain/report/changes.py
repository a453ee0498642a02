"""Exports the examples that a candidate model fixed or broke, as a data frame or a CSV file."""

import re
from collections.abc import Sequence

import polars as pl

from realgain.page_records import Changes

# A spreadsheet runs a cell that starts so, even after spaces. A plain number is harmless.
_FORMULA = r"^[\t\r]|^\s*[=+\-@＝＋－＠]"
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


def as_frame(every: Sequence[Changes], *, escape: bool) -> pl.DataFrame:
    """Return a row for each example that a candidate fixed or broke, against the baseline.

    With `escape`, text that a spreadsheet would run as a formula gets a leading apostrophe.
    """
    change = pl.when(pl.col("gain") > 0).then(pl.lit("fixed")).otherwise(pl.lit("broken"))
    frames = [
        changes.examples.sort(-pl.col("gain").abs(), "row").select(
            pl.lit(changes.candidate).alias("model"), change.alias("change"), pl.exclude("row")
        )
        for changes in every
    ]
    frame = pl.concat(frames, how="diagonal_relaxed")
    if not escape:
        return frame
    return frame.with_columns(
        pl.when(_is_formula(pl.col(name))).then("'" + pl.col(name)).otherwise(name).alias(name)
        for name in frame.select(pl.col(pl.String)).columns
    ).rename(lambda name: f"'{name}" if re.match(_FORMULA, name) else name)


def _is_formula(text: pl.Expr) -> pl.Expr:
    return text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)


def as_csv(frame: pl.DataFrame) -> bytes:
    """Return the frame as the bytes of a CSV file that Excel opens correctly."""
    text = frame.write_csv()
    # Excel takes UTF-8 for a local code page unless it finds the mark.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")
