"""Type aliases for NumPy arrays, and small array helpers that every layer uses."""

from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

# From this size on, a float can no longer tell a whole number from the next.
EXACT_IN_A_FLOAT = 2**53
# Shorter arrays are left to NumPy's own stable sort.
_MANY = 10_000
_INDEXES: WeakValueDictionary[int, Ints] = WeakValueDictionary()


def sum_by(index: Ints, amounts: Floats | Bools, size: int = 0) -> Floats:
    """Return an array whose entry `i` is the sum of the `amounts` whose `index` is `i`."""
    return np.bincount(index, amounts, size).astype(float, copy=False)


def flat(size: int, value: float = 1.0) -> Floats:
    """Return a read-only array that repeats one value, and takes no memory."""
    return np.broadcast_to(value, size)


def is_flat(*arrays: Floats) -> bool:
    """Whether each of the given arrays is a single value broadcast to its length.

    An ordinary array does not count, even if its values are all equal.
    """
    return all(each.strides == (0,) for each in arrays)


def indexes(size: int) -> Ints:
    """Return `np.arange(size)` as a read-only array, shared between callers to save memory."""
    if (found := _INDEXES.get(size)) is None:
        found = _INDEXES[size] = np.arange(size)
        found.flags.writeable = False
    return found


def is_binary(values: Floats) -> bool:
    """Whether every value is 0 or 1."""
    return bool(((values == 0) | (values == 1)).all())


def stable_order(values: Array) -> Ints:
    """Return `np.argsort(values, kind="stable")`, but faster. The values must hold no NaN."""
    if len(values) < _MANY or values.dtype not in (np.float64, np.int64):
        return np.argsort(values, kind="stable")
    # Sorting integers is several times as fast as argsort. So each value's leading bits and its
    # index are sorted as one integer, and any near ties are put right afterwards.
    bits = (len(values) - 1).bit_length()
    keys = (values + 0).view(np.int64)  # Adding makes a copy, and turns -0.0 into 0.0.
    if values.dtype == np.float64:
        keys ^= (keys >> 63) & (2**63 - 1)
    spare = 63 - max(int(keys.max()), -int(keys.min())).bit_length()
    keys >>= max(bits - spare, 0)
    keys <<= bits
    keys |= np.arange(len(keys))
    keys.sort()
    keys &= (1 << bits) - 1
    if spare >= bits:
        return keys
    ordered = values[keys]
    return keys[np.argsort(ordered, kind="stable")] if (ordered[1:] < ordered[:-1]).any() else keys


def dense_ranks(values: Array) -> tuple[Ints, int]:
    """Return each value's rank among the distinct values, from 0, and how many there are."""
    if values.dtype.kind == "i" and int(values.max()) - int(values.min()) <= 4 * len(values):
        offsets = (values - values.min()).astype(np.int64, copy=False)
        places = np.cumsum(np.bincount(offsets) > 0) - 1
        return places[offsets], int(places[-1]) + 1
    order = stable_order(values)
    ordered, places = values[order], np.zeros(len(values), dtype=np.int64)
    np.cumsum(ordered[1:] != ordered[:-1], out=places[1:])
    ranks = np.empty_like(places)
    ranks[order] = places
    return ranks, int(places[-1]) + 1
