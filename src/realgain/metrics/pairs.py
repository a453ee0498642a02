"""Counts how many items rank above each item, in O(n log n) time, for metrics based on ranks.

The items are sorted once, and can then be recounted quickly with different weights.
"""

from collections.abc import Callable

import numpy as np

from realgain.arrays import Floats, Ints

Count = Callable[[Floats], Floats]


def levels(values: Floats | Ints) -> Ints:
    """Return each value's rank among the distinct values, from 0 for the lowest."""
    return np.unique(values, return_inverse=True)[1]


def running_sums(weights: Floats) -> Floats:
    """Return the cumulative sums along the last axis, with a leading 0."""
    sums = np.zeros((*weights.shape[:-1], weights.shape[-1] + 1))
    np.cumsum(weights, axis=-1, out=sums[..., 1:])
    return sums


def later(key: Ints, within: Ints | int = 0) -> Count:
    """Return a function that sums, for each item, the weights of the items with a greater key.

    The function takes the weights. `within` can give each item a group number, so that it is
    compared only with the items of its own group.
    """
    span = int(key.max()) + 1
    place = within * span + key
    order = np.argsort(place)
    ordered = place[order]
    start, stop = np.empty((2, len(key)), dtype=np.int64)
    start[order] = np.searchsorted(ordered, ordered, "right")
    stop[order] = np.searchsorted(ordered, (ordered // span + 1) * span)

    def count(weights: Floats) -> Floats:
        sums = running_sums(weights.take(order, axis=-1))
        return sums.take(stop, axis=-1) - sums.take(start, axis=-1)

    return count


def later_and_higher(key: Ints, level: Ints) -> Count:
    """Return a function that counts, for each item, the items that exceed it in both arrays.

    The function takes the items' weights, and counts each item by its weight.
    """
    # To avoid visiting every pair, the items are sorted by key and then split by each binary digit
    # of their level, as in a radix sort. A pair is counted at the first digit in which its two
    # levels differ.
    size = len(key)
    # Among equal keys the higher levels come first, so that they are never counted as later.
    order = np.argsort(key * (int(level.max()) + 1) - level)
    stop = np.full(size, size)
    steps = []
    for bit in reversed(range(int(level.max()).bit_length())):
        is_high = (level[order] >> bit & 1).astype(bool)
        low, high = np.flatnonzero(~is_high), np.flatnonzero(is_high)
        highs_before = np.append(0, np.cumsum(is_high))
        highs_to_stop = highs_before[stop]
        steps.append((order[low], order[high], highs_before[low], highs_to_stop[low]))
        order = np.append(order[low], order[high])
        stop = np.append((stop - highs_to_stop)[low], len(low) + highs_to_stop[high])

    def count(weights: Floats) -> Floats:
        total = np.zeros(weights.shape)
        for lows, highs, first, last in steps:
            sums = running_sums(weights.take(highs, axis=-1))
            total[..., lows] += sums.take(last, axis=-1) - sums.take(first, axis=-1)
        return total

    return count
