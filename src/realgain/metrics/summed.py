"""Metrics that are a function of sums over the rows."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np

from realgain.arrays import Floats, sum_by
from realgain.metrics.scorer import Answers, Scorer, Units, ratio

Finish = Callable[[Floats], Floats]
"""A function from the sums, along the first axis, to the metric's value."""


def of_sums(finish: Finish) -> Callable[[Answers], Scorer]:
    """Return a factory of scorers for a metric that is computed from totals over the rows.

    `finish` turns the totals into the metric's value, such as by dividing errors by words.
    """
    return partial(Summed, finish=finish)


def quotient(sums: Floats) -> Floats:
    """Return `sums[0] / sums[1]`, such as total errors divided by total words."""
    return ratio(sums[0], sums[1])


def typical_values(column: Any) -> Floats:
    """Return a column's values, or just a sample of them if it is lazy (not held in memory).

    They serve to choose a number to centre or scale the column by.
    """
    return getattr(column, "some_values", column)


class Summed:
    """Scorer for a metric that is computed from a few totals over the rows, as F1 is.

    The totals are the weighted column sums of `answers.output`, and the function `finish` turns
    them into the metric's value.
    """

    def __init__(self, answers: Answers, finish: Finish) -> None:
        self.answers, self.finish = answers, finish

    @cached_property
    def totals(self) -> Floats:
        return np.array([(column * self.answers.weight).sum() for column in self.answers.output.T])

    @cached_property
    def value(self) -> float:
        return float(self.finish(self.totals))

    def sums(self, units: Units) -> Floats:
        """Return each total that the metric needs, such as errors and words, for each group.

        The array has a row for each total, and a column for each group (or lone example).
        """
        unit, weight = units.locate(self.answers)
        columns = self.answers.output.T
        return np.array([sum_by(unit, column * weight, len(units)) for column in columns])

    def drops(self, units: Units) -> Floats:
        return self.value - self.finish(self.totals[:, None] - self.sums(units))

    def resampler(self, units: Units) -> Callable[[Floats], Floats]:
        sums = [_weighted_sum(terms, units) for terms in self.sums(units)]
        return lambda weights: self.finish(np.array([each(weights) for each in sums]))


def _weighted_sum(terms: Floats, units: Units) -> Callable[[Floats], Floats]:
    if units.drawn is not None and (terms == terms[0]).all():
        total = units.drawn * terms[0]
        return lambda weights: np.full(len(weights), total)
    # Not BLAS: its own threads would fight ours, and could change the last digits.
    return lambda weights: np.einsum("ru,u->r", weights, terms)


class Mean:
    """Computes a metric that is the weighted mean of a model's per-row scores, as accuracy is."""

    def __init__(self, answers: Answers) -> None:
        self.answers = answers
        self.value = float((answers.output * answers.weight).sum() / answers.weight.sum())

    def scores(self, units: Units) -> Floats:
        """Return the mean score within each unit (row or group)."""
        if units.are_answers(self.answers):
            return self.answers.output.astype(float, copy=False)
        unit, weight = units.locate(self.answers)
        return sum_by(unit, self.answers.output * weight, len(units)) / units.sizes

    def drops(self, units: Units) -> Floats:
        # The direct form keeps its digits where subtracting two near-equal means would not.
        if units.are_answers(self.answers) and len(units) > 1:
            return (self.scores(units) - self.value) / (len(units) - 1)
        return ratio((self.scores(units) - self.value) * units.sizes, units.examples - units.sizes)

    def resampler(self, units: Units) -> Callable[[Floats], Floats]:
        total = _weighted_sum(self.scores(units) * units.sizes, units)
        size = _weighted_sum(units.sizes, units)
        return lambda weights: total(weights) / size(weights)
