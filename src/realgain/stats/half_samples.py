"""Estimates how much a metric such as a median varies by chance, from halves of the data."""

from collections.abc import Callable

import numpy as np

from realgain.arrays import Floats, Ints

_MOST_BLOCKS = 128


def blocks(length: int) -> Ints:
    """Cut `length` positions into near-equal blocks, and return each position's block number.

    The number of blocks is the largest power of two that fits, up to `_MOST_BLOCKS`.
    """
    return np.arange(length) * min(_MOST_BLOCKS, 1 << (length.bit_length() - 1)) // length


def error_terms(value_under: Callable[[Floats], Floats], count: int) -> Floats:
    """Return how far each of `count` blocks of rows pulls a metric up or down.

    `value_under(weights)` computes the metric once for each row of `weights`, a matrix with a
    column for each block.
    """
    # The usual method, leaving out one row at a time (the jackknife), hardly moves a median.
    # The metric is compared on opposite halves of the blocks, balanced by a Hadamard matrix.
    signs = np.ones((1, 1))
    while len(signs) < count:
        signs = np.block([[signs, signs], [signs, -signs]])
    # Shuffled, so that no half is one stretch of time, which might lack a whole class.
    signs = signs[1:, np.random.default_rng(0).permutation(count)]
    return (value_under(1 + signs) - value_under(1 - signs)) / 2 @ signs / count
