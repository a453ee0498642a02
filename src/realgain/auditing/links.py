"""Find pairs of similar items by locality-sensitive hashing (LSH), and cluster them."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from realgain.arrays import Floats, Ints
from realgain.progress import track

Hashes = NDArray[np.uint32]
Measure = Callable[[Ints, Ints], Floats]
"""The similarity of each pair of items, given as two arrays of indices."""

# A pair exactly at the threshold is missed this often; a closer pair, far less often.
_MISS_AT_THRESHOLD = 0.02
_PAIRS_AT_ONCE = 20_000
_ROUND_OFF = 1e-9


@dataclass(frozen=True)
class Links:
    """Pairs of similar items, as parallel arrays of two indices and a similarity."""

    earlier: Ints
    later: Ints
    similarity: Floats

    def take(self, index: NDArray[np.int64 | np.bool_]) -> "Links":
        return Links(self.earlier[index], self.later[index], self.similarity[index])

    def renumbered(self, index: Ints) -> "Links":
        """Return the links with each item `i` renumbered as `index[i]`."""
        return Links(index[self.earlier], index[self.later], self.similarity)

    def closest(self) -> "Links":
        """Keep, for each later item, only the link to its most similar earlier item."""
        order = np.lexsort((self.earlier, -self.similarity, self.later))
        return self.take(order[is_new(self.later[order])])


def links_to_leaders(links: Links) -> Links:
    """Cluster similar items, and keep only the links from each cluster's first item to the others.

    Every member is directly similar to that first item (the leader), so a chain of similar pairs
    cannot put unrelated items in one cluster.
    """
    # In order, each item joins the most similar earlier leader, or else starts a cluster.
    order = np.lexsort((links.earlier, -links.similarity, links.later))
    pairs = zip(links.earlier[order].tolist(), links.later[order].tolist(), strict=True)
    followers: dict[int, int] = {}
    for place, (earlier, later) in enumerate(pairs):
        if later not in followers and earlier not in followers:
            followers[later] = place
    return links.take(order[list(followers.values())])


def band_shape(agreement: float, most_bands: int, widest: int) -> tuple[int, int]:
    """Return how to cut an item's list of hashes into chunks: (chunks, hashes per chunk).

    The aim is that two items with the fraction `agreement` of their hashes in common almost
    always have an identical chunk, and so are found as near duplicates.
    """
    # Wider bands mean less work, so the widest that will do is taken.
    for width in range(widest, 0, -1):
        apart = 1 - agreement**width
        bands = math.ceil(math.log(_MISS_AT_THRESHOLD, apart)) if 0 < apart < 1 else 1
        if apart < 1 and bands <= most_bands:
            return bands, width
    return most_bands, 1


def links_in_bands(
    bands: Iterable[Hashes], measure: Measure, least: float, *, tries: int, known: int | None
) -> Links:
    """Return the pairs of similar items, comparing only those that share a hash to save time.

    A pair is kept if its similarity, by `measure`, is at least `least`. Each of the `bands` holds
    one hash for each item, and an item is compared with at most `tries` others per band. If `known`
    is given, each pair has one of the first `known` items (the training data) and one of the rest.
    """
    found = np.empty(0, np.int64)
    for keys in bands:
        fresh = [found]
        for earlier, later in _bucket_mates(keys, tries, known):
            close = verified(earlier, later, measure, least)
            fresh.append(close.earlier << 32 | close.later)
        found = sorted_set(np.concatenate(fresh))
    return verified(found >> 32, found & 0xFFFFFFFF, measure, least)


def verified(earlier: Ints, later: Ints, measure: Measure, least: float) -> Links:
    """Return the pairs of items (`earlier[i]`, `later[i]`) whose similarity is at least `least`.

    `measure` is the function that computes the similarities.
    """
    similarity = np.empty(len(earlier))
    starts = range(0, len(earlier), _PAIRS_AT_ONCE)
    for start in track(starts, "Verifying pairs", len(starts)):
        block = slice(start, start + _PAIRS_AT_ONCE)
        similarity[block] = measure(earlier[block], later[block])
    return Links(earlier, later, similarity).take(similarity >= least - _ROUND_OFF)


def _bucket_mates(keys: Hashes, tries: int, known: int | None) -> Iterator[tuple[Ints, Ints]]:
    """Yield batches of (earlier, later) indices of items with equal `keys`, as possible copies.

    To save time, each item is paired with only the first `tries` items that have its key. If
    `known` is given, each pair has one of the first `known` items (the training data) and one of
    the rest.
    """
    # The limit loses little, as clusters form around their first item.
    packed = np.sort(keys.astype(np.int64) << 32 | np.arange(len(keys)))
    items, opens = packed & 0xFFFFFFFF, is_new(packed >> 32)
    mates = np.flatnonzero(~opens if known is None else ~opens & (items >= known))
    starts = np.flatnonzero(opens)
    partners = starts[np.searchsorted(starts, mates) - 1]
    for _ in range(tries):
        usable = partners < mates if known is None else items[partners] < known
        partners, mates = partners[usable], mates[usable]
        if not len(mates):
            return
        yield items[partners], items[mates]
        partners = partners + 1


def is_new(ordered: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Mark the first of each run of equal values in a sorted array."""
    new = np.ones(len(ordered), bool)
    new[1:] = ordered[1:] != ordered[:-1]
    return new


def sorted_set(values: Ints) -> Ints:
    """Return the distinct values, sorted."""
    # np.unique goes through a hash table, which is many times slower than a vectorised sort.
    ordered = np.sort(values)
    return ordered[is_new(ordered)]
