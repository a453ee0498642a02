"""Precision and recall among the k rows that a classifier scores highest."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from realgain.arrays import Floats, sum_by
from realgain.metrics.pairs import running_sums
from realgain.metrics.ranked import SortedScores
from realgain.metrics.scorer import Answers, Units, ratio


class TopRows(SortedScores):
    """Computes a classifier's precision or recall among the k rows that it scores highest.

    Rows with equal scores at the cutoff each count in part, so row order does not matter.
    """

    def __init__(self, answers: Answers, k: int, is_recall: bool) -> None:
        super().__init__(answers)
        self.k, self.is_recall = k, is_recall
        self.sizes = self.positive + self.negative
        self.rows = float(self.sizes.sum())
        self.taken = _shares_taken(self.sizes, k)
        self.hits = float((self.taken * self.positive).sum())

    @cached_property
    def value(self) -> float:
        if self.rows <= self.k:
            return math.nan
        return float(ratio(self.hits, self.positives if self.is_recall else self.k))

    def drops(self, units: Units) -> Floats:
        """Estimate, for each row, how much precision@k or recall@k would fall without that row.

        If `units` groups the rows, such as by user, there is one number for each group instead.
        """
        # A top row that leaves is replaced by one from just below rank k. So its effect is its
        # label (1 or 0) minus the share of positives around that rank. This is a linear
        # approximation (the delta method), with k held at a fixed share of the rows.
        unit, weight = units.locate(self.answers)
        margin, taken = self._precision_at_cut_off(), self.taken[self.level]
        hits = taken * (self.truth - margin) + margin * self.k / self.rows
        counted = self.truth if self.is_recall else self.k / self.rows
        total = self.positives if self.is_recall else self.k
        changes = sum_by(unit, weight * (hits - self.value * counted), len(units))
        return ratio(changes, total - sum_by(unit, weight * counted, len(units)))

    def _precision_at_cut_off(self) -> float:
        """Return the share of positive labels among the rows ranked just above and below rank k."""
        # About k^(2/3) rows on each side, after Hall and Sheather's rule for quantiles.
        reach = max(min(self.k, self.rows - self.k), 1) ** (2 / 3) + 2
        low, high = max(self.k - reach, 0), min(self.k + reach, self.rows)
        found = np.interp([low, high], running_sums(self.sizes), running_sums(self.positive))
        return float(ratio(found[1] - found[0], high - low))

    def resampler(self, units: Units) -> Callable[[Floats], Floats]:
        unit, weight = units.locate(self.answers)
        order = np.argsort(self.level, kind="stable")
        starts = np.flatnonzero(np.diff(self.level[order], prepend=-1))
        unit, weight, truth = unit[order], weight[order], self.truth[order]

        def resampled(weights: Floats) -> Floats:
            own = weights.take(unit, axis=1) * weight
            sizes, positive = own, own * truth
            if len(starts) < len(unit):
                sizes, positive = (
                    np.add.reduceat(each, starts, axis=1) for each in (own, positive)
                )
            hits = np.einsum("rl,rl->r", _shares_taken(sizes, self.k), positive)
            return ratio(hits, positive.sum(axis=1)) if self.is_recall else hits / self.k

        return resampled


def _shares_taken(sizes: Floats, k: int) -> Floats:
    """For each set of rows with equal scores, return the fraction of it that fits in the top `k`.

    `sizes` counts each set's rows, highest score first. Sizes [2, 4, 1] and k=3 give [1, 0.25, 0].
    """
    above = np.cumsum(sizes, axis=-1) - sizes
    return np.clip((k - above) / np.maximum(sizes, 1e-300), 0, 1)
