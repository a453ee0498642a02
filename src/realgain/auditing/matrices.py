"""Find the copies among the rows of scikit-learn's `X`: an array, sparse matrix, frame or list."""

import pickle
from collections.abc import Mapping
from contextlib import suppress
from math import gcd
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from realgain.arrays import Bools, Ints
from realgain.auditing.chance import UNLIKELY, equal_rows, stands_for_nothing
from realgain.auditing.features import without_serials
from realgain.auditing.inputs import first_alike, is_prose
from realgain.readers.column import Column

# So few equal rows may be a coincidence, as in iris, and they hardly move a score.
_LEAST_COPIES, _LEAST_SHARE = 10, 0.05
# So few distinct rows are categories.
_MOST_CATEGORIES = 10
# Copies differ in label at most this often, as a share of how often any two rows do.
_MOST_CONFLICTS = 0.2
# A target is a measurement if at least this share of the distinct rows have their own.
_MEASURED = 0.9
# Where many rows recur, chance may explain up to this share of it.
_MOST_BY_CHANCE = 0.1
# The counts of this many distinct rows hardly ever have a common factor by chance.
_LEAST_KINDS = 16
# The shares of the distinct rows that recur, in a class left alone and in an oversampled one.
_FEW_RECUR, _MOST_RECUR = 0.3, 0.8
# A matrix that is sparse, or wider than this, is summed over runs of columns.
_WIDEST, _RUNS = 1_000, 4
_AT_ONCE = 64


def copies_in_matrix(X: Any, y: Any) -> Ints | None:
    """Return, for each row of `X`, the index of the first row that it is a copy of, or its own.

    Returns None if that cannot be told: the rows cannot be compared, or chance may explain why many
    are equal.
    """
    try:
        (columns, are_texts), targets = _columns(X), [] if y is None else _columns(y)[0]
    except (TypeError, ValueError, AttributeError, pickle.PicklingError):
        return None
    if len({len(each) for each in (*columns, *targets)}) != 1 or not columns:
        return None
    first, own = first_alike(columns)[0], np.arange(len(columns[0]))
    label = first_alike(targets)[0] if targets else np.zeros(len(own), np.int64)
    found = [_beyond_chance(columns, label, are_texts=are_texts), _oversampled(first, label)]
    if hasattr(X, "columns") and (rest := without_serials([*map(Column, columns)])):
        found.append(_beyond_chance([each.values for each in rest], label, are_texts=False))
    most = max(found, key=lambda each: (each != own).sum())
    if not _are_few(most != own):
        return most
    return own if _are_few(first != own) else None


def _are_few(copies: Bools) -> bool:
    return bool(copies.sum() < min(_LEAST_COPIES, _LEAST_SHARE * len(copies)))


def _beyond_chance(columns: list[pl.Series], label: Ints, *, are_texts: bool) -> Ints:
    """Return, for each row, the index of the first row that it duplicates, or its own index.

    Rows that may be equal by coincidence, as with a few coarse features, are not duplicates.
    """
    first, own = first_alike(columns)[0], np.arange(len(label))
    if (first == own).all():
        return own
    are_texts = are_texts or any(is_prose(each) for each in columns if each.dtype == pl.String)
    is_one = are_texts and len(columns) == 1
    # As numbers, so that only a row with every cell at its least is taken for a placeholder.
    columns = [c.rank("dense") if c.dtype == pl.String else c for c in columns]
    is_placeholder = columns[0].is_null().to_numpy() if is_one else stands_for_nothing(columns)
    labelled = first_alike([pl.Series(first), pl.Series(label)])[0]
    if len(np.unique(label)) >= _MEASURED * len(np.unique(labelled)):
        first, columns = labelled, [*columns, pl.Series(label)]
    distinct, is_repeat = (first == own).sum(), (first != own) & ~is_placeholder
    conflicts = (label != label[first])[is_repeat].sum() / max(is_repeat.sum(), 1)
    any_two_differ = 1 - ((np.bincount(label) / len(label)) ** 2).sum()
    if distinct <= _MOST_CATEGORIES or conflicts > _MOST_CONFLICTS * any_two_differ:
        return own
    # A few rows that recur very often are no evidence about the others, hence the cap.
    unlikely = max(UNLIKELY, _MOST_BY_CHANCE * min(is_repeat.sum() / distinct, 2))
    if not are_texts and _are_few(equal_rows(columns, unlikely).beyond_chance(is_repeat)):
        return own
    # Once there are copies, any equal row may be one.
    return np.where(is_repeat, first, own)


def _oversampled(first: Ints, label: Ints) -> Ints:
    """Find the duplicate rows made by oversampling, and return each row's original's index.

    A row that is no such duplicate gets its own index. `first` has, for each row, the index of the
    first row equal to it.
    """
    # Oversampling shows even where the features are coarse. Either every row of the table or of a
    # class occurs a multiple of, say, three times, or most rows of one class recur, and few of the
    # largest.
    rows = pl.DataFrame({"first": first, "label": label}).with_row_index()
    kinds = rows.group_by("label", "first").len()
    factor = np.full(len(label), gcd(*kinds["len"]) if len(kinds) >= _LEAST_KINDS else 1)
    classes = kinds.group_by("label").agg("len").filter(pl.col("len").list.len() >= _LEAST_KINDS)
    counts = {own: np.array(sizes) for own, sizes in classes.iter_rows()}
    is_largest_plain = bool(counts) and (max(counts.values(), key=len) > 1).mean() <= _FEW_RECUR
    for own, sizes in counts.items():
        is_redrawn = is_largest_plain and (sizes > 1).mean() >= _MOST_RECUR
        factor[label == own] = sizes.max() if is_redrawn else gcd(*sizes)
    turn = rows.select(pl.int_range(pl.len()).over("label", "first")).to_series().to_numpy()
    return first_alike([rows["first"], rows["label"], pl.Series(turn // factor)])[0]


def _columns(X: Any) -> tuple[list[pl.Series], bool]:
    """Convert `X` to Polars columns that can be compared to find duplicate rows.

    Returns (the columns, whether each row of `X` is a single text or object, not several features).
    """
    if hasattr(X, "columns") and hasattr(X, "sparse") and hasattr(X.sparse, "to_coo"):
        X = X.sparse.to_coo()
    if hasattr(X, "columns") and X.shape[1] <= _WIDEST:
        cut = (X.iloc[:, i] if hasattr(X, "iloc") else X.columns[i] for i in range(X.shape[1]))
        own = X.get_columns() if isinstance(X, pl.DataFrame) else cut
        return [_comparable(np.asarray(each)) for each in own], False
    if sparse.issparse(X):
        return _summed(X.tocsr()), False
    if not isinstance(X, list | tuple | np.ndarray) and not hasattr(X, "to_numpy"):
        raise TypeError("It may load its rows only on demand.")
    if isinstance(X, list | tuple) and len(X) and isinstance(X[0], str | bytes):
        X = np.array(X, object)  # NumPy would pad every text to the length of the longest.
    try:
        cells = np.asarray(X)
    except ValueError:  # The rows differ in length.
        cells = np.fromiter(X, object)
    if cells.ndim == 1 and len(cells) and isinstance(cells[0], Mapping):
        keys = dict.fromkeys(key for row in cells for key in row)
        if len(keys) <= _WIDEST:
            by_key = (np.fromiter((row.get(key) for row in cells), object) for key in keys)
            return [*map(_comparable, by_key)], False
    if cells.ndim == 1:
        return [_comparable(cells)], cells.dtype.kind in "OUST"
    cells = cells.reshape(len(cells), -1)
    if cells.shape[1] > _WIDEST and cells.dtype.kind in "biuf":
        # A few rows at a time, as summing takes many times the memory of an image's bytes.
        parts = (_summed(cells[at : at + _AT_ONCE]) for at in range(0, len(cells), _AT_ONCE))
        return [pl.concat(sums) for sums in zip(*parts, strict=True)], False
    return [*map(_comparable, cells.T)], False


def _comparable(cells: Any) -> pl.Series:
    """Return a column of any type as numbers or text, with null for a blank."""
    if cells.dtype.kind in "iu":
        return pl.Series(cells)
    if cells.dtype.kind in "OUT" and any(isinstance(cell, str) for cell in cells):
        return pl.Series([str(cell).strip() or None for cell in cells], dtype=pl.String)
    with suppress(TypeError, ValueError, OverflowError):
        return pl.Series(cells.astype(float), nan_to_null=True)
    codes: dict[bytes, int] = {}
    return pl.Series([codes.setdefault(pickle.dumps(cell), len(codes)) for cell in cells])


def _summed(X: Any) -> list[pl.Series]:
    """Reduce a wide or sparse matrix to a few checksum columns, for finding duplicate rows."""
    # Each is a randomly weighted sum of a run of columns, which only equal rows share.
    runs = np.array_split(np.arange(X.shape[1]), min(_RUNS, X.shape[1]))
    rng, sums = np.random.default_rng(0), []
    for run in runs:
        # A sparse product adds up each row in the same order, so equal rows round alike.
        block = sparse.csr_array(X[:, run[0] : run[-1] + 1].astype(float)).sorted_indices()
        block.data = np.nan_to_num(block.data, nan=np.pi, posinf=np.e, neginf=-np.e)
        sums.append(pl.Series(np.abs(block @ rng.uniform(1, 2, len(run)))))
    return sums
