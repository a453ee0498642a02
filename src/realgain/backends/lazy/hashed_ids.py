"""Join large Polars tables on their ids, a piece at a time, as Polars cannot spill to disk.

Text ids are replaced by hashes to save memory.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence

import narwhals as nw
import polars as pl
import polars.selectors as cs

from realgain.backends.lazy.queries import Frame, collected, engine_errors

Pair = Callable[[list[Frame], list[str]], Frame]
"""From tables and the columns to group them by, to a row for each example."""

# Rows are dealt into so many pieces by hash, and matched about a batch at a time.
_PIECES = 64
_BATCH_ROWS = 500_000
_MORE_BITS = "more_bits"
# The most hashed ids that are turned back into text, to quote some in a message.
_LOOKED_UP = 100_000


def _hashed(ids: Sequence[str]) -> pl.Expr:
    text = cs.by_name(ids) & (cs.string() | cs.binary())
    return pl.when(text.is_not_null()).then(text.hash(0))


def paired_in_memory(tables: list[Frame], ids: list[str], pair: Pair) -> Frame:
    """Match the rows of large Polars tables by their `ids` columns, using little memory.

    Ids are replaced by hashes, and the rows are split into pieces by hash. The function `pair`
    matches the rows of a few pieces at a time, and its results are stacked into one frame.
    """
    # With 96 bits of hash, the chance of any collision among a billion ids is under one in 10¹¹.
    more_bits = pl.struct(ids).hash(1) if ids[1:] else pl.col(ids).hash(1)
    more_bits = more_bits.cast(pl.UInt32, wrap_numerical=True).alias(_MORE_BITS)
    hashed = [table.to_native().with_columns(_hashed(ids), more_bits) for table in tables]
    schemas = [table.collect_schema() for table in hashed]
    pieces = [_pieces(table) for table in hashed]
    rows = sum(len(batch) for own in pieces for piece in own.values() for batch in piece)
    turns, results = min(-(-rows // _BATCH_ROWS), _PIECES), []
    for turn in range(turns):
        numbers = range(turn, _PIECES, turns)
        together = [
            _restored([batch for number in numbers for batch in own.pop(number, ())], schema)
            for own, schema in zip(pieces, schemas, strict=True)
        ]
        paired = pair(together, [*ids, _MORE_BITS]).to_native()
        results.append(_shrunk(collected(paired)))
    return _restored(results, paired.collect_schema())


def _pieces(table: pl.LazyFrame) -> dict[int, list[pl.DataFrame]]:
    """Split a table into numbered pieces by the hash of its ids, the same way for any table."""
    pieces = defaultdict(list)
    numbered = table.with_columns(piece=(pl.col(_MORE_BITS) % _PIECES).cast(pl.UInt8))
    with engine_errors():
        for batch in numbered.collect_batches(chunk_size=_BATCH_ROWS, engine="streaming"):
            split = _shrunk(batch).partition_by("piece", include_key=False, as_dict=True)
            for (number,), rows in split.items():
                pieces[number].append(rows)
    return pieces


def _shrunk(rows: pl.DataFrame) -> pl.DataFrame:
    narrow = [cells.shrink_dtype() for cells in rows.select(cs.signed_integer())]
    return rows.with_columns(*narrow, cs.string().cast(pl.Categorical))


def _restored(batches: list[pl.DataFrame], schema: pl.Schema) -> Frame:
    rows = pl.concat(batches, how="vertical_relaxed") if batches else pl.DataFrame(schema=schema)
    return nw.from_native(rows.lazy().cast(schema))


def with_ids(rows: Frame, ids: list[str], spelled: Frame) -> Frame:
    """Return a few of `rows` with their hashed ids turned back into the user's, for a message.

    `spelled` holds the original ids. The same rows are picked on every run.
    """
    some = collected(rows.to_native().bottom_k(_LOOKED_UP, by=ids))
    keys = [f"hashed_{name}" for name in ids]
    hashed = spelled.to_native().with_columns(_hashed(ids).name.prefix("hashed_"))
    keys = [key if key in hashed.collect_schema() else key.removeprefix("hashed_") for key in keys]
    found = hashed.join(some.lazy().rename(dict(zip(ids, keys, strict=True))), on=keys)
    return nw.from_native(found.unique(ids).select(some.columns))
