"""Computes Spearman's correlation: how closely predictions rank the rows as the labels do."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from realgain.arrays import Floats, Ints, sum_by
from realgain.metrics.pairs import Count, later, levels
from realgain.metrics.scorer import Answers, Units, ratio


class Spearman:
    """Computes Spearman's rank correlation between labels and predictions, with row weights."""

    def __init__(self, answers: Answers) -> None:
        assert answers.truth is not None
        self.answers = answers
        self.above = [_above(levels(each)) for each in (answers.truth, answers.output)]

    def _terms(self, weights: Floats) -> Floats:
        """Return 1, x, y, x², y² and xy for each row, to be summed and passed to `correlation`.

        x is the rank of the row's label and y that of its prediction, scaled to lie from −½ to ½.
        """
        total = weights.sum(axis=-1, keepdims=True)
        x, y = (0.5 - above(weights) / total for above in self.above)
        return np.array([np.ones(x.shape), x, y, x * x, y * y, x * y])

    @cached_property
    def terms(self) -> Floats:
        return self._terms(self.answers.weight)

    @cached_property
    def totals(self) -> Floats:
        return (self.terms * self.answers.weight).sum(axis=1)

    @cached_property
    def value(self) -> float:
        return float(correlation(self.totals))

    def drops(self, units: Units) -> Floats:
        """Estimate the fall in Spearman's correlation without each row or group in `units`."""
        # The effect of removing its rows is computed exactly. The remaining rows' ranks then shift
        # too, and the effect of that is approximated linearly.
        unit, weight = units.locate(self.answers)
        sums = np.array([sum_by(unit, term * weight, len(units)) for term in self.terms])
        own = self.value - correlation(self.totals[:, None] - sums)

        (_, x, y, *_), (rows, _, _, xx, yy, _) = self.terms, self.totals
        shift = np.zeros(len(unit))
        for above, rank, other, squares in zip(self.above, (x, y), (y, x), (xx, yy), strict=True):
            slope = ratio(other, np.sqrt(xx * yy)) - self.value * ratio(rank, squares)
            shift += above(slope * self.answers.weight)
        return own + ratio(sum_by(unit, shift * weight, len(units)), rows - sums[0])

    def resampler(self, units: Units) -> Callable[[Floats], Floats]:
        unit, weight = units.locate(self.answers)

        def resampled(weights: Floats) -> Floats:
            own = weights.take(unit, axis=1) * weight
            return correlation(np.einsum("tra,ra->tr", self._terms(own), own))

        return resampled


def correlation(sums: Floats) -> Floats:
    """Return Pearson's correlation of x and y, given the sums of 1, x, y, x², y² and xy.

    The result is NaN if x or y is constant.
    """
    rows, x, y, xx, yy, xy = sums
    left, right = (squares * rows - total**2 for squares, total in ((xx, x), (yy, y)))
    varies = (left > 1e-12 * xx * rows + 1e-24) & (right > 1e-12 * yy * rows + 1e-24)
    return np.where(varies, xy * rows - x * y, np.nan) / np.sqrt(np.where(varies, left * right, 1))


def _above(level: Ints) -> Count:
    """Return a function that takes row weights and counts, for each row, the rows ranked above it.

    `level` is each row's rank. Rows count by their weight, and tied rows, itself included, by half.
    """
    higher, lower = later(level), later(level.max() - level)
    return lambda weights: (weights.sum(-1, keepdims=True) + higher(weights) - lower(weights)) / 2
