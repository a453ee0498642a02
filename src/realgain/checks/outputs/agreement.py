"""Measures how much better than chance a model's outputs match the labels."""

import math
from collections.abc import Callable

import numpy as np

from realgain.arrays import Array, Floats, Ints
from realgain.stats.ranks import midranks

Agreement = Callable[[int], Floats]
"""A function from a lag to how well each label fits the output that many rows down.

Guessing gives a mean of 0 and a standard deviation of 1.
"""

# Only so many words of each text are compared.
_WORDS_A_LINE = 50


def agreement(kind: str, truth: Array, values: Array) -> Agreement:
    """Return a function `f(lag)` that scores how well `truth[i]` matches `values[i + lag]`.

    It gives one score per row, and guessing scores 0 on average. Trying several lags shows whether
    a model's outputs (`values`) are shifted against the labels (`truth`).
    """
    if kind == "text":
        return _of_texts(truth.reshape(len(truth), -1)[:, 0], values)
    if kind == "class":
        return _of_classes(truth.astype(np.int64), values.astype(np.int64))
    if values.ndim > 1:
        return _of_classes(truth, values.argmax(axis=1))
    labels, outputs = standard_ranks(truth), standard_ranks(values)
    return lambda lag: labels * np.roll(outputs, -lag)


def sums_to_end(values: Floats) -> Floats:
    """Return, for each row, the sum of the values from that row to the last."""
    return np.cumsum(values[::-1])[::-1]


def standard_ranks(values: Array) -> Floats:
    """Return the ranks, scaled to a mean of 0 and a variance of 1."""
    ranks = values * 1.0 if values.dtype == bool else midranks(values)
    return (ranks - ranks.mean()) / (ranks.std() or 1.0)


def _of_classes(truth: Ints, predicted: Ints) -> Agreement:
    """Return a function `f(lag)` that scores, for each i, `truth[i] == predicted[i + lag]`.

    Guessing scores 0 on average. High scores at lag 1 suggest that the predictions are a row off.
    """
    size = max(truth.max(), predicted.max()) + 1
    true, given = (np.bincount(each, minlength=size) / len(truth) for each in (truth, predicted))
    chance = float(true @ given)
    # Dividing by this gives the scores of guesses a variance of 1.
    spread = math.sqrt(max(chance + chance**2 - float((true * given) @ (true + given)), 1e-12))

    def at(lag: int) -> Floats:
        moved = np.roll(predicted, -lag)
        return ((truth == moved) - given[truth] - true[moved] + chance) / spread

    return at


def _of_texts(references: Array, outputs: Array) -> Agreement:
    """Return a function `f(lag)` that scores how alike `references[i]` and `outputs[i + lag]` are.

    Unrelated texts score 0 on average. High scores at lag 1 suggest that the outputs are a row off.
    """
    is_spaced = sum(" " in line for line in references[:100]) > min(len(references), 100) / 10
    expected, given = (
        [set(line.lower().split()[:_WORDS_A_LINE] if is_spaced else line.lower()) for line in lines]
        for lines in (references, outputs)
    )

    def overlap(lag: int) -> Floats:
        pairs = zip(expected, given[lag:] + given[:lag], strict=True)
        return np.array([2 * len(a & b) / (len(a) + len(b) or 1) for a, b in pairs])

    chance = overlap(len(given) // 2)
    return lambda lag: (overlap(lag) - chance.mean()) / max(float(chance.std()), 0.05)
