"""Computes a classifier's best recall for a given limit on false alarms.

Also computes the most negatives that it can rightly reject while reaching a given recall.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from realgain.arrays import Floats, sum_by
from realgain.metrics.pairs import running_sums
from realgain.metrics.ranked import SortedScores
from realgain.metrics.scorer import Answers, Units, ratio

# 1 − 0.9 is just under 0.1, which would refuse the tenth false alarm of a hundred.
_ROUND_OFF = 1e-12


class Sensitivity(SortedScores):
    """Computes the best recall (sensitivity) of any threshold that raises few enough false alarms.

    The threshold must reject at least the share `specificity` of the negative rows.
    """

    def __init__(self, answers: Answers, specificity: float) -> None:
        super().__init__(answers)
        self.allowed = 1 - specificity + _ROUND_OFF
        self.found = ratio(running_sums(self.positive), self.positives)
        self.alarms = ratio(running_sums(self.negative), self.negatives)
        self.flagged_levels = int(np.searchsorted(self.alarms, self.allowed, "right")) - 1

    @cached_property
    def value(self) -> float:
        return float(self.found[self.flagged_levels]) if self.negatives else math.nan

    def drops(self, units: Units) -> Floats:
        """Estimate how much the sensitivity (recall) falls when each row or group is left out."""
        # Really leaving a row out moves the threshold by a jump or not at all, which gives a poor
        # standard error, so this uses the delta method. Leaving out a positive changes the share of
        # positives found. Leaving out a negative changes the false-alarm rate, which is converted
        # to sensitivity by the ROC curve's slope at the threshold.
        unit, weight = units.locate(self.answers)
        flagged = self.level < self.flagged_levels

        def change(side: Floats, total: float, share: float) -> Floats:
            removed = sum_by(unit, side * weight, len(units))
            return ratio(
                sum_by(unit, side * weight * (flagged - share), len(units)), total - removed
            )

        found = change(self.truth, self.positives, self.value)
        alarms = change(~self.truth, self.negatives, self.alarms[self.flagged_levels])
        return found - self._slope() * alarms

    def _slope(self) -> float:
        """Return the ROC curve's slope at the threshold, measured over a small range around it.

        The range's width follows Hall and Sheather (1988).
        """
        weights = self.answers.weight[~self.truth]
        negatives = weights.sum() ** 2 / max((weights**2).sum(), 1e-300)
        z = float(ndtri(self.allowed))
        shape = 1.5 * math.exp(-z * z) / (2 * math.pi) / (2 * z * z + 1)
        reach = max((1.96**2 * shape / max(negatives, 1)) ** (1 / 3), 2 / max(negatives, 1))
        low, high = max(self.allowed - reach, 0), min(self.allowed + reach, 1)
        rise = np.diff(np.interp([low, high], self.alarms, self.found))[0]
        return float(rise / (high - low))

    def resampler(self, units: Units) -> Callable[[Floats], Floats]:
        (high, positives), (low, negatives) = self.side(units, True), self.side(units, False)
        # With k negatives allowed, the threshold lies just above the next one.
        positives_above = np.append(np.searchsorted(high, low), len(high))

        def resampled(weights: Floats) -> Floats:
            found, alarms = running_sums(positives(weights)), running_sums(negatives(weights))
            allowed = (alarms[:, 1:] <= self.allowed * alarms[:, -1:]).sum(axis=1)
            share = ratio(found[np.arange(len(found)), positives_above[allowed]], found[:, -1])
            return np.where(alarms[:, -1] > 0, share, np.nan)

        return resampled


def specificity_at(answers: Answers, sensitivity: float) -> Sensitivity:
    """Return a scorer for the best true-negative rate at a recall of at least `sensitivity`."""
    # This is sensitivity at a specificity, with the two classes exchanged.
    assert answers.truth is not None
    return Sensitivity(replace(answers, truth=~answers.truth, output=-answers.output), sensitivity)
