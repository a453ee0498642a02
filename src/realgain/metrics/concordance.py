"""Compute the c-index: the share of pairs whose survival times a model ranks correctly."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from realgain.arrays import Floats, Ints, sum_by
from realgain.metrics.pairs import Count, later, later_and_higher, levels
from realgain.metrics.scorer import Answers, Units, ratio


class Concordance:
    """Computes the c-index, which grades predictions of how long patients (or machines) survive.

    It is the share of pairs of patients in which the model scored the longer-lived one higher.
    """

    # The truth is encoded by `outcomes`. A pair counts only if one had the event, such as death,
    # while the other was still observed. Equal outputs are half right.

    def __init__(self, answers: Answers) -> None:
        assert answers.truth is not None
        self.answers, self.outcome, self.level = answers, answers.truth, levels(answers.output)
        self.had_event = self.outcome % 2 == 0
        self.outliving, self.right_to_outlive = _counters(self.outcome, self.level)

    @cached_property
    def as_earlier(self) -> Floats:
        """For each patient (row) who died, count the patients known to have lived longer.

        `[0]` counts only those that the model rightly scored higher, and `[1]` counts them all.
        """
        # A patient of weight 2 counts twice. The counts are 0 for a row with no death or failure.
        weight = self.answers.weight
        return np.array([self.right_to_outlive(weight), self.outliving(weight)]) * self.had_event

    @cached_property
    def totals(self) -> Floats:
        return (self.as_earlier * self.answers.weight).sum(axis=1)

    @cached_property
    def value(self) -> float:
        return float(ratio(*self.totals))

    def drops(self, units: Units) -> Floats:
        unit, weight = units.locate(self.answers)
        events = self.answers.weight * self.had_event
        outlived, right = _counters(_reversed(self.outcome), _reversed(self.level))
        pairs = self.as_earlier + np.array([right(events), outlived(events)])
        if len(unit) > len(units):
            pairs -= self._within(unit, weight)
        lost = np.array([sum_by(unit, each * weight, len(units)) for each in pairs])
        right_left, left = self.totals[:, None] - lost
        return self.value - ratio(right_left, np.where(left > 1e-12 * self.totals[1], left, 0))

    def _within(self, unit: Ints, weight: Floats) -> Floats:
        """Count, for each row, the rows of its own group that survived longer, as a 2 × rows array.

        `[0]` counts only those that the model rightly scored higher, and `[1]` counts them all.
        `unit` is each row's group.
        """
        # `drops` would otherwise count a pair within one group twice.
        # Units follow each other in time and descend in level, so no pair across two is right.
        outcome = levels(unit * (self.outcome.max() + 1) + self.outcome)
        level = levels(self.level - unit * (self.level.max() + 1))
        right = _counters(outcome, level)[1]
        return np.array([right(weight), later(self.outcome, unit)(weight)]) * self.had_event

    def resampler(self, units: Units) -> Callable[[Floats], Floats]:
        unit, weight = units.locate(self.answers)

        def resampled(weights: Floats) -> Floats:
            own = weights.take(unit, axis=1) * weight
            events = own * self.had_event
            counts = (self.right_to_outlive(own), self.outliving(own))
            return ratio(*(np.einsum("ra,ra->r", events, each) for each in counts))

        return resampled


def outcomes(time: Floats, event: Floats) -> Ints:
    """Pack each row's survival time, and whether it ended in death or failure, into one integer.

    The integers sort by time. They are even for a death or failure (`event`), and otherwise odd.
    """
    # A censored row thus sorts after the observed events of the same time.
    return 2 * levels(time) + (event == 0)


def _counters(outcome: Ints, level: Ints) -> tuple[Count, Count]:
    """Return two functions that count, for each row, how many other rows survived longer.

    The first counts all such rows. The second counts only those that the model scored higher than
    this row, with a tie as half. Both take the rows' weights. `level` is each row's rank by score.
    """
    higher, tied = later_and_higher(outcome, level), later(outcome, level)
    return later(outcome), lambda weights: higher(weights) + tied(weights) / 2


def _reversed(keys: Ints) -> Ints:
    return keys.max() - keys
