"""Find near duplicates by the cosine similarity of embeddings that the user supplies."""

from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from realgain.arrays import Floats, Ints
from realgain.auditing.links import Links
from realgain.errors import InputError
from realgain.files_read import note_read
from realgain.flags import flag
from realgain.phrases import count
from realgain.progress import track

Vectors = NDArray[np.float32]

# Vectors are handled so many at a time, to bound the memory.
_BLOCK = 1024
# The error allowed in a cosine, which is computed in single precision.
_ROUND_OFF = 1e-5


def read_embeddings(source: Any, position: Ints, rows: Ints, left_out: int = 0) -> Vectors:
    """Read the embeddings of the examples numbered `rows`, and scale each to length 1.

    `source` is an array or the path of a .npy file.
    """
    is_file = isinstance(source, str | PathLike)
    origin = flag("embeddings", str(source) if is_file else None)
    if is_file:
        note_read(source)
    try:
        # Mapping a file reads plain arrays only, never a pickle.
        matrix = np.lib.format.open_memmap(source, mode="r") if is_file else np.asarray(source)
    except OSError as error:
        raise InputError(f"{origin}: {error.strerror}. Give the path of a .npy file.") from None
    except (ValueError, TypeError):
        matrix = np.empty(0)
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf" or not matrix.shape[1]:
        raise InputError(
            f"{origin} is not a table of numbers. Give a 2-D array with a row for each example, "
            "as numpy.save writes it."
        )
    # There is a vector for every row of the user's table, or for just these examples. `position`
    # is each example's row in that table, and `left_out` counts its rows that are not compared.
    if len(matrix) == len(position) + left_out:
        places = position[rows]
    elif len(matrix) == len(rows):
        places = np.argsort(np.argsort(position[rows]))
    else:
        raise InputError(
            f"{origin} has {count(len(matrix), 'row')} for {count(len(rows), 'example')}. "
            "Give one row for each example, in the order of the first source."
        )

    vectors = np.empty((len(places), matrix.shape[1]), np.float32)
    for start in range(0, len(places), _BLOCK):
        block = matrix[places[start : start + _BLOCK]].astype(np.float64)
        broken = np.flatnonzero(~np.isfinite(block).all(axis=1))
        if len(broken):
            raise InputError(
                f"{origin}, row {places[start + broken[0]] + 1}: NaN or infinity. "
                "Embed that example again, or give it zeros to leave it out of the search."
            )
        lengths = np.linalg.norm(block, axis=1, keepdims=True)
        vectors[start : start + _BLOCK] = block / np.where(lengths > 0, lengths, 1)
    return vectors


def similar_embeddings(vectors: Vectors, similarity: float) -> Links:
    """Find near duplicates: embeddings whose cosine similarity is at least `similarity`.

    They are put in clusters, and the result links each cluster's first vector to its other members.
    """
    # The result is that of `links.links_to_leaders`, but the pairs are never all in memory.
    least = max(similarity - _ROUND_OFF, _ROUND_OFF)
    leader = np.arange(len(vectors))
    cosine = np.zeros(len(vectors))
    starts = range(0, len(vectors), _BLOCK)
    for start in track(starts, "Comparing embeddings", len(starts)):
        block = vectors[start : start + _BLOCK]
        best, nearest = _nearest(block, vectors, np.flatnonzero(cosine[:start] == 0))
        within = block @ block.T
        for row in range(len(block)):
            if best[row] >= least:
                leader[start + row], cosine[start + row] = nearest[row], min(best[row], 1)
            else:
                closer = within[row] > best
                best[closer], nearest[closer] = within[row, closer], start + row
    followers = np.flatnonzero(cosine)
    return Links(leader[followers], followers, cosine[followers])


def _nearest(block: Vectors, vectors: Vectors, leaders: Ints) -> tuple[Floats, Ints]:
    best, nearest = np.zeros(len(block)), np.zeros(len(block), np.int64)
    for start in range(0, len(leaders), _BLOCK):
        some = leaders[start : start + _BLOCK]
        cosines = block @ vectors[some].T
        top = cosines.argmax(axis=1)
        highest = cosines[np.arange(len(block)), top]
        closer = highest > best
        best[closer], nearest[closer] = highest[closer], some[top[closer]]
    return best, nearest
