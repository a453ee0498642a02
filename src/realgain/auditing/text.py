"""Find texts that are nearly the same, such as a question and a lightly edited copy of it.

Similarity is the share of words and two-word phrases that two texts have in common (Dice's
coefficient). The phrases make word order count. For speed, hashes (MinHash) shortlist the texts.
"""

from functools import partial, reduce

import numpy as np
import polars as pl
from numpy.typing import NDArray

from realgain.arrays import Floats, Ints
from realgain.auditing.links import Hashes, Links, band_shape, links_in_bands, sorted_set, verified
from realgain.auditing.words import Words, mixed, without_instructions, words_of
from realgain.progress import track

# These three bound the work of the search. See `band_shape` and `links_in_bands`.
_MOST_BANDS = 32
_WIDEST_BAND = 8
_TRIES_PER_BUCKET = 4
_EDGE = np.uint32(0x2545F491)
"""An arbitrary hash that stands for the start and the end of a text in a word pair."""


def similar_texts(texts: pl.Series, similarity: float, known: int | None = None) -> Links:
    """Return the pairs of texts whose similarity is at least `similarity`.

    If `known` is given, the first `known` texts are training data, and only pairs of a training
    text and a test text are returned.
    """
    words = without_instructions(words_of(texts), known)
    worded = np.flatnonzero(words.lengths)
    words = Words(words.hashes, words.lengths[worded])
    if known is not None:
        known = int(np.searchsorted(worded, known))

    jaccard = similarity / (2 - similarity)
    bands, width = band_shape(jaccard, _MOST_BANDS, _WIDEST_BAND)
    keys, sketches = _signatures(words, bands, width)
    # The sketches only spare work, so they pass all within four standard errors of the threshold.
    plausible = jaccard - 4 * np.sqrt(jaccard * (1 - jaccard) / (bands * width))
    proposed = links_in_bands(
        track(keys, "Matching texts", bands),
        lambda a, b: np.count_nonzero(sketches[a] == sketches[b], axis=1) / (bands * width),
        plausible,
        tries=_TRIES_PER_BUCKET,
        known=known,
    )
    links = verified(proposed.earlier, proposed.later, partial(_dice, words), similarity)
    return links.renumbered(worded)


def _signatures(words: Words, bands: int, width: int) -> tuple[Hashes, NDArray[np.uint8]]:
    """Compute compact fingerprints (MinHash) of the texts, for finding similar texts quickly.

    Returns `bands` hashes per text, of which similar texts are likely to share one, and `bands *
    width` bytes per text, from which to estimate how similar two texts are.
    """
    multipliers = np.random.default_rng(0).integers(2**32, size=bands * width, dtype=np.uint32) | 1
    keys = np.empty((bands, len(words.lengths)), np.uint32)
    sketches = np.empty((len(words.lengths), bands * width), np.uint8)
    blocks, done = words.blocks(), 0
    for block in track(blocks, "Hashing texts", len(blocks)):
        shingles, sizes = _shingles(block)
        starts, permuted = np.cumsum(sizes) - sizes, np.empty_like(shingles)
        minima = np.stack(
            [
                np.minimum.reduceat(np.multiply(shingles, multiplier, out=permuted), starts)
                for multiplier in multipliers
            ]
        )
        place = slice(done, done := done + len(sizes))
        keys[:, place] = reduce(mixed, minima.reshape(width, bands, -1))
        sketches[place] = minima.astype(np.uint8).T
    return keys, sketches


def _shingles(words: Words) -> tuple[Hashes, Ints]:
    """Hash every word and every pair of adjacent words in the texts.

    Returns all the hashes in one array, text after text, and how many belong to each text.
    """
    previous = np.roll(words.hashes, 1)
    previous[words.starts] = _EDGE
    body = np.column_stack([words.hashes, mixed(previous, words.hashes)]).ravel()
    closing = mixed(words.hashes[words.ends - 1], np.full(len(words.lengths), _EDGE))
    return np.insert(body, 2 * words.ends, closing), 2 * words.lengths + 1


def _dice(words: Words, first: Ints, second: Ints) -> Floats:
    def sizes(packed: Ints) -> Ints:
        return np.bincount(packed >> 32, minlength=len(first))

    one, other = _shingle_sets(words, first), _shingle_sets(words, second)
    union = sorted_set(np.concatenate([one, other]))
    return 2 - 2 * sizes(union) / (sizes(one) + sizes(other))


def _shingle_sets(words: Words, texts: Ints) -> Ints:
    """Return the distinct hashed words and word pairs of the texts with the indices `texts`.

    They come as one sorted array. Each value's high 32 bits hold its text's position in `texts`.
    """
    lengths = words.lengths[texts]
    shift = np.repeat(words.ends[texts] - np.cumsum(lengths), lengths)
    chosen = Words(words.hashes[np.arange(len(shift)) + shift], lengths)
    shingles, sizes = _shingles(chosen)
    return sorted_set(np.repeat(np.arange(len(texts)), sizes) << 32 | shingles)
