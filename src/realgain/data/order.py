"""Number and sort rows by their content, so that a file's row order cannot change a result."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import polars as pl

from realgain.arrays import Ints, dense_ranks, stable_order
from realgain.data.dataset import Dataset, Examples
from realgain.readers.cells import Selection, as_text, gather
from realgain.readers.column import Column
from realgain.roles import SPLIT_ROLES
from realgain.vocabulary import plain

# Sort keys that pack several columns must stay below this, to fit in 64 bits.
_KEY_SPACE = 2**62
# How many names are looked at to choose the quickest way to rank them.
_SAMPLE = 1_000


def key_codes(keys: Sequence[Sequence[Column]]) -> tuple[list[Ints], int]:
    """Give each distinct key an integer code, in sorted order and the same in every table.

    `keys` has each table's key columns. Returns (an array of row codes per table, number of keys).
    """
    codes, size = np.zeros(sum(len(key[0]) for key in keys), dtype=np.int64), 1
    for columns in zip(*keys, strict=True):
        ranks, distinct = _name_ranks([column.values for column in columns])
        codes, size = (ranks, distinct) if size == 1 else dense_ranks(codes * distinct + ranks)
    return np.split(codes, np.cumsum([len(key[0]) for key in keys])[:-1]), size


def _name_ranks(pieces: list[pl.Series]) -> tuple[Ints, int]:
    """Number the ids in the columns `pieces` in sorted order: b, a, b gives ([1, 0, 1], 2).

    The 2 counts the distinct ids. They sort by value if all are whole numbers, and else as text.
    """
    if all(piece.dtype.is_integer() for piece in pieces):
        numbers = pl.concat([piece.cast(pl.Int64, strict=False) for piece in pieces])
        if not numbers.null_count():
            return dense_ranks(numbers.to_numpy())
    if len(pieces) > 1 and all(pieces[0].equals(each, check_dtypes=True) for each in pieces[1:]):
        ranks, size = _name_ranks(pieces[:1])
        return np.tile(ranks, len(pieces)), size
    if len(pieces) > 1 and all(p.dtype == pl.String and len(p) == len(pieces[0]) for p in pieces):
        # The tables may hold the same names in other orders. Rank the first while finding out.
        with ThreadPoolExecutor(1) as other_core:
            ranking = other_core.submit(_name_ranks, pieces[:1])
            rows = _rows_in_first(pieces)
        if rows is not None:
            ranks, size = ranking.result()
            return np.concatenate([ranks, *(ranks[each] for each in rows)]), size
    text = pl.concat([as_text(piece) for piece in pieces]).fill_null("")
    if len(text) > _SAMPLE and text.head(_SAMPLE).n_unique() < _SAMPLE // 10:
        # Few distinct names: sort those alone.
        distinct = text.unique()
        if 2 * len(distinct) < len(text):
            ranks, size = _name_ranks([distinct])
            return text.replace_strict(distinct, pl.Series(ranks)).to_numpy(), size
    numbers = text.cast(pl.Int64, strict=False)
    if not numbers.null_count() and (numbers.cast(pl.String) == text).all():
        return dense_ranks(numbers.to_numpy())
    if len(pieces) > 1 and len(text) > _SAMPLE:
        # The tables mostly hold the same names, and looking one up costs less than sorting it.
        names = pl.DataFrame(
            {"name": (distinct := text.unique()), "rank": _text_ranks(distinct)[0]}
        )
        found = text.to_frame("name").join(names, on="name", how="left", maintain_order="left")
        return found["rank"].to_numpy(), names.height
    return _text_ranks(text)


def _rows_in_first(pieces: list[pl.Series]) -> list[Ints] | None:
    """Return, for each column after the first, the indexes that reorder the first to match it.

    None unless all the columns (`pieces`) hold the same strings, in any order.
    """
    # Sorting hashes lines the columns up several times as fast as a join.
    orders = (stable_order(each.hash().to_numpy().view(np.int64)) for each in pieces)
    first, found = next(orders), []
    for piece, order in zip(pieces[1:], orders, strict=True):
        rows = np.empty_like(order)
        rows[order] = first
        if not gather(pieces[0], rows).equals(piece):
            return None
        found.append(rows)
    return found


def _text_ranks(text: pl.Series) -> tuple[Ints, int]:
    """Return each cell's rank among the distinct texts, in byte order, and how many those are.

    For speed, eight bytes of each text are sorted as one integer. Only the cells that tie on those
    are sorted as text.
    """
    first, last = str(text.min()).encode(), str(text.max()).encode()
    shared = next((at for at, byte in enumerate(first) if byte != last[at]), len(first))
    padded = text.cast(pl.Binary).bin.slice(shared, 8) + pl.Series([bytes(8)])
    heads = padded.bin.slice(0, 8).bin.reinterpret(dtype=pl.UInt64, endianness="big").to_numpy()
    order = np.argsort(heads)
    is_new = np.append(True, np.diff(heads[order]) > 0)
    tied = np.flatnonzero(~is_new | np.append(~is_new[1:], False))
    rest = gather(text, order[tied]).rank("dense").to_numpy().astype(np.int64)
    within = stable_order(rest)
    order[tied], is_new[tied] = order[tied][within], np.diff(rest[within], prepend=0) > 0
    ranks = np.empty_like(order)
    ranks[order] = np.cumsum(is_new) - 1
    return ranks, int(is_new.sum())


def content_order(height: int, values: Iterable[Column], names: Iterable[Column]) -> Ints:
    """Return the indexes that sort `height` rows by the columns `values`, and then by `names`.

    Numbers stored as text sort numerically, except that decimals in `names` sort as text.
    """
    remaining = [(column, False) for column in values] + [(column, True) for column in names]
    remaining.reverse()
    order = np.arange(height)
    tied, key, size = np.arange(height), np.zeros(height, dtype=np.int64), 1
    rows = None
    while remaining and len(tied):
        # Pack columns into one integer, until it is likely to tell most of the rows apart.
        blocks, room = size, min(len(tied) ** 2, _KEY_SPACE // height)
        while remaining and (size == blocks or size < room):
            column, is_name = remaining.pop()
            ranks, distinct = _ranks(column, rows, is_name)
            key, size = key * distinct + ranks, size * distinct
            if 2 * distinct > len(tied):
                break
        within = stable_order(key.astype(np.uint16) if size < 2**16 else key)
        order[tied] = within if rows is None else rows[within]
        if not remaining:
            break
        same = np.diff(key[within]) == 0
        still = np.append(same, False) | np.append(False, same)
        tied, key = tied[still], np.cumsum(~np.append(False, same)[still]) - 1
        rows, size = order[tied], int(key.max(initial=0)) + 1
    return order


def _ranks(column: Column, rows: Ints | None, is_name: bool) -> tuple[Ints, int]:
    """Return (each cell's rank among the column's distinct values, the number of those values).

    Ranks start at 0. Only `rows` are ranked, or all if it is None. A text column of numbers sorts
    by value; with `is_name`, only whole numbers do.
    """
    values = column.values
    if values.dtype == pl.Array:
        # Any order that depends on the content will do, and masks are too large to spell out.
        values = values.hash()
    elif column.is_nested():
        values, is_name = as_text(values), True
    if not values.dtype.is_float() and values.dtype != pl.String and not values.null_count():
        if values.dtype in (pl.UInt64, pl.Int128):
            return _name_ranks([values if rows is None else values[rows]])
        numbers = values.to_numpy()
        return dense_ranks((numbers if rows is None else numbers[rows]).astype(np.int64))
    if values.dtype == pl.String and (is_name or not column.is_numeric()):
        ranks, distinct = _name_ranks([values])
        return (ranks, distinct) if rows is None else dense_ranks(ranks[rows])
    numbers = column.numbers() if values.dtype == pl.String else values.cast(pl.Float64).to_numpy()
    numbers = numbers if rows is None else numbers[rows]
    return dense_ranks(np.where(np.isnan(numbers), np.inf, numbers))


def sorted_by_content(dataset: Dataset) -> Dataset:
    """Return the data set with its examples sorted by their labels, outputs and other columns."""
    examples = dataset.examples
    values = [] if examples.label is None else [examples.label]
    for name in sorted(dataset.models):
        values += [cells for run in dataset.models[name] for cells in run.columns()]
    for name in sorted(dataset.models):
        for run in dataset.models[name]:
            values += [cells for cells in (run.human, *run.extras.values()) if cells is not None]
    order = Selection(content_order(len(examples), values, describing_columns(examples)))
    return replace(dataset.with_runs(lambda run: run.take(order)), examples=examples.take(order))


def describing_columns(examples: Examples) -> list[Column]:
    """Return the columns to sort otherwise equal examples by, so that file order cannot matter.

    The columns of splits (such as folds) and of groups come first, and then the rest by name.
    """
    first = (*reversed(SPLIT_ROLES), "group")
    rest = [role for role in examples.by_role if role not in (*first, "id", "label")]
    others = [cells for role in rest for cells in examples.columns(role)] + [*examples.roleless]
    return [cells for role in first for cells in examples.columns(role)] + sorted(
        others, key=lambda cells: plain(cells.name)
    )
