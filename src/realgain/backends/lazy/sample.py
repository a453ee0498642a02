"""Load a sample of rows from an engine such as DuckDB, so that it can be checked for mistakes.

No random numbers are drawn, so the same rows in the same order give the same sample.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import narwhals as nw
import polars as pl

from realgain.backends.lazy import limits
from realgain.backends.lazy.joining import JoinedRows
from realgain.backends.lazy.preview import Preview, table_of
from realgain.backends.lazy.queries import Frame, engine_errors, fetch, undotted
from realgain.readers import Source

Rows = dict[str, pl.DataFrame]
"""Some rows of each table, by its origin."""

# A sample is made of this many runs of consecutive rows.
_STRETCHES = 32
# The most rows in a sample, however many models and draws an example has.
_MOST_ROWS = 1_000_000
# The fewest whole groups that are asked for, however large they are.
_LEAST_GROUPS = 50
_KEY = "realgain_key"


@dataclass(frozen=True)
class Sampler:
    """Fetches a sample of examples, with every model's outputs, from an engine such as DuckDB."""

    seen: Preview
    joined: JoinedRows
    examples: int

    def sources(self, rows: Rows) -> list[Source]:
        return [
            replace(each, tables=[table_of(rows[t.origin], t.origin, t.path) for t in each.tables])
            for each in self.seen.sources
        ]

    def everything(self) -> Rows:
        return {origin: fetch(frame) for origin, frame in self.seen.frames.items()}

    def stretches(self, *, between: bool = False) -> Rows:
        """Fetch a sample made of evenly spaced blocks of rows, as {table's name: rows}.

        With `between`, fetch a second sample, whose blocks lie halfway between the usual ones.
        """
        table = self.seen.parts[0].table
        frame, total = self.seen.frames[table.origin], self.seen.sizes[table.origin]
        rows_of_one = max(sum(self.seen.sizes.values()) // self.examples, 1)
        length = max(min(limits.SAMPLED_ROWS, _MOST_ROWS // rows_of_one) // _STRETCHES, 1)
        period = (total - length) // (_STRETCHES - 1)
        if period > length:
            start = min(period // 2, period - length) if between else 0
            frame = _stretches(frame, start, period, length, is_file=table.path is not None)
        return self._paired(table.origin, frame)

    def relatives(self, name: str, sample: Rows) -> Rows | None:
        """Fetch all the rows of a few of the groups, such as patients, that appear in `sample`.

        `name` is the column that defines the groups. Returns {table's name: rows}, or None if
        `sample` already has several rows per group, or that column cannot be filtered on.
        """
        key = undotted(name)
        origin = next((origin for origin, rows in sample.items() if key in rows.columns), None)
        if origin is None or (dtype := sample[origin].schema[key]).is_nested():
            return None
        cells = nw.col(key) if dtype.is_numeric() else nw.col(key).cast(nw.String)
        ids = [undotted(n) for p in self.seen.parts if p.table.origin == origin for n in p.roles.id]
        once = (
            sample[origin].unique(list({key, *ids}), maintain_order=True) if ids else sample[origin]
        )
        values = once[key].drop_nulls()
        if not len(values) or 2 * values.n_unique() <= len(values):
            return None
        if dtype.is_temporal() or dtype == pl.Binary:
            return None
        # The share of repeats in the sample gives the size of a group, as in the birthday problem.
        size = 1 + 2 * (1 - values.n_unique() / len(values)) * self.examples / len(values)
        wanted = max(round(limits.SAMPLED_ROWS / size / 4), _LEAST_GROUPS)
        rare = values.filter(values.is_unique())
        rare = (rare if len(rare) else values).gather_every(max(len(rare) // wanted, 1))
        chosen = rare.to_list() if dtype.is_numeric() else rare.cast(pl.String).to_list()
        found = _among(self.seen.frames[origin], cells, chosen)
        return self._paired(origin, found.head(_MOST_ROWS))

    def _paired(self, origin: str, some: Frame) -> Rows:
        """Fetch the examples that the query `some` selects, from every model's table, by id.

        `origin` names the table that `some` selects from. Returns {table's name: rows}.
        """
        if not self.joined.id_cells:
            return {origin: fetch(some)}
        keys = {origin: _as_one(cells) for origin, cells in self.joined.id_cells.items()}
        keyed = fetch(some.with_columns(keys[origin].alias(_KEY)))
        ids = keyed[_KEY].drop_nulls().unique().to_list()
        # A table of one model's answers has no other row with those ids.
        parts = [part for part in self.seen.parts if part.table.origin == origin]
        is_complete = parts[0].rows is None and not self.joined.has_draws
        fetched = {origin: keyed.drop(_KEY)} if is_complete else {}
        return fetched | {
            other: fetch(_among(frame, keys[other], ids) if other in keys else frame.head(1))
            for other, frame in self.seen.frames.items()
            if other not in fetched
        }


def _as_one(columns: Sequence[nw.Expr]) -> nw.Expr:
    if len(columns) == 1:
        return columns[0]
    return nw.concat_str([each.cast(nw.String) for each in columns], separator="\t")


def _stretches(frame: Frame, start: int, period: int, length: int, *, is_file: bool) -> Frame:
    """Sample evenly spaced blocks of `length` rows: one every `period` rows, from row `start`."""
    # Each engine numbers the rows by a call of its own, as Narwhals can only number sorted rows.
    native, engine = frame.to_native(), frame.implementation
    if is_file:
        # A slice of a Parquet file reads only the row groups that it needs.
        starts = range(start, period * _STRETCHES, period)
        return nw.from_native(pl.concat([native.slice(each, length) for each in starts]))
    with engine_errors():
        if engine.is_polars():
            numbered = native.with_row_index(_KEY)
        elif engine.is_duckdb():
            numbered = native.project(f"*, row_number() over () - 1 as {_KEY}")
        else:
            numbered = native.selectExpr("*", f"monotonically_increasing_id() as {_KEY}")
        is_kept = (nw.col(_KEY) % period).is_between(start, start + length, closed="left")
        return nw.from_native(numbered).filter(is_kept).drop(_KEY)


def _among(frame: Frame, cells: nw.Expr, values: list[Any]) -> Frame:
    """Return `frame` filtered to the rows where the expression `cells` is one of `values`."""
    with engine_errors():
        if not frame.implementation.is_duckdb():
            return frame.filter(cells.is_in(values))
        import duckdb

        # Narwhals would have DuckDB go through the whole list for every row.
        is_in = duckdb.ColumnExpression(_KEY).isin(*map(duckdb.ConstantExpression, values))
        keyed = frame.with_columns(cells.alias(_KEY)).to_native()
        return nw.from_native(keyed.filter(is_in)).drop(_KEY)
