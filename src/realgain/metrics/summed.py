"""Metrics that are a function of sums over the rows."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from realgain.arrays import Floats, sum_by
from realgain.metrics.scorer import Answers, Units, ratio

Finish = Callable[[Floats], Floats]
"""From the sums, along the first axis, to the metric."""

_BLOCK = 8192


class Summed:
    """The answers' output holds their terms, a column for each sum."""

    def __init__(self, answers: Answers, finish: Finish) -> None:
        self.answers, self.finish = answers, finish

    @cached_property
    def totals(self) -> Floats:
        return np.array([(column * self.answers.weight).sum() for column in self.answers.output.T])

    @cached_property
    def value(self) -> float:
        return float(self.finish(self.totals))

    def sums(self, units: Units) -> Floats:
        unit, weight = units.locate(self.answers)
        columns = self.answers.output.T
        return np.array([sum_by(unit, column * weight, len(units)) for column in columns])

    def drops(self, units: Units) -> Floats:
        return self.value - self.finish(self.totals[:, None] - self.sums(units))

    def resampler(self, units: Units) -> Callable[[Floats], Floats]:
        sums = self.sums(units)
        return lambda weights: self.finish(np.array([_dots(weights, row) for row in sums]))


def _dots(weights: Floats, row: Floats) -> Floats:
    # In blocks too short for BLAS to start threads, which would fight ours and move last digits.
    whole = len(row) - len(row) % _BLOCK
    blocks = np.vecdot(
        weights[:, :whole].reshape(len(weights), -1, _BLOCK), row[:whole].reshape(-1, _BLOCK)
    )
    return blocks.sum(axis=1) + np.vecdot(weights[:, whole:], row[whole:])


class Mean:
    """The answers' output is their score."""

    def __init__(self, answers: Answers) -> None:
        self.answers = answers
        self.value = float((answers.output * answers.weight).sum() / answers.weight.sum())

    def scores(self, units: Units) -> Floats:
        """Each unit's own mean."""
        unit, weight = units.locate(self.answers)
        return sum_by(unit, self.answers.output * weight, len(units)) / units.sizes

    def drops(self, units: Units) -> Floats:
        # The direct form keeps its digits where subtracting two near-equal means would not.
        return ratio((self.scores(units) - self.value) * units.sizes, units.examples - units.sizes)

    def resampler(self, units: Units) -> Callable[[Floats], Floats]:
        sums = self.scores(units) * units.sizes
        return lambda weights: _dots(weights, sums) / _dots(weights, units.sizes)
