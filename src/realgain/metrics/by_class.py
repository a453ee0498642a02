"""Metrics, such as macro-F1, that are computed from a few counts for each class.

The counts are kept sparse, so a thousand classes cost no more than ten.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from realgain.arrays import Floats, Ints, sum_by
from realgain.metrics.scorer import Answers, Units, ratio

Terms = Callable[[Floats, Floats, Floats], list[Floats]]


class ByClass:
    """Scorer for a metric that is built from per-class counts, such as macro-F1 or kappa.

    The function `terms` turns the counts into per-class numbers, such as each class's F1. The
    function `finish` turns their sums over the classes into the metric's value.
    """

    def __init__(self, answers: Answers, terms: Terms, finish: Callable[..., Floats]) -> None:
        assert answers.truth is not None
        self.answers, self.terms, self.finish = answers, terms, finish
        self.truth, self.predicted = answers.truth, answers.output
        self.size = int(max(self.truth.max(), self.predicted.max())) + 1
        self.tallies = self.tally(self.truth, self.predicted, answers.weight, self.size)

    def tally(self, truth: Ints, predicted: Ints, weight: Floats, size: int) -> Floats:
        """Count how often each class is (predicted correctly, the true label, predicted).

        Returns a 3 × `size` array, with a column for each class. The counts are sums of `weight`.
        """
        hit = weight * (self.truth == self.predicted)
        pairs = ((truth, hit), (truth, weight), (predicted, weight))
        return np.array([sum_by(index, amount, size) for index, amount in pairs])

    def _from(self, tallies: Any) -> Floats:
        return self.finish(*(term.sum(axis=0) for term in self.terms(*tallies)))

    @cached_property
    def value(self) -> float:
        return float(self._from(self.tallies))

    def _cells(self, units: Units) -> tuple[Ints, Ints, Floats]:
        """Count, per group of rows, how often each class is (predicted right, true, predicted).

        Returns (group indexes, class indexes, 3 × n counts) for the n such pairs that occur.
        """
        unit, weight = units.locate(self.answers)
        keys = unit * self.size + np.array([self.truth, self.predicted])
        cells, index = np.unique(keys, return_inverse=True)
        of_truth, of_prediction = index.reshape(keys.shape)
        tallies = self.tally(of_truth, of_prediction, weight, len(cells))
        return cells // self.size, cells % self.size, tallies

    def drops(self, units: Units) -> Floats:
        unit, kind, removed = self._cells(units)
        before, after = self.terms(*self.tallies), self.terms(*(self.tallies[:, kind] - removed))
        sums = (
            whole.sum() + sum_by(unit, rest - whole[kind], len(units))
            for whole, rest in zip(before, after, strict=True)
        )
        return self.value - self.finish(*sums)

    def resampler(self, units: Units) -> Callable[[Floats], Floats]:
        from scipy.sparse import csc_array

        unit, kind, tallies = self._cells(units)
        which, cell = np.nonzero(tallies)
        matrix = csc_array(
            (tallies[which, cell], (which * self.size + kind[cell], unit[cell])),
            shape=(3 * self.size, len(units)),
        )
        return lambda weights: self._from((matrix @ weights.T).reshape(3, self.size, -1))


def _f1(hits: Floats, labelled: Floats, predicted: Floats) -> Floats:
    return ratio(2 * hits, labelled + predicted, 0.0)


def macro_terms(hits: Floats, labelled: Floats, predicted: Floats) -> list[Floats]:
    """Return each class's F1, which macro-F1 averages."""
    return [_f1(hits, labelled, predicted)]


def weighted_terms(hits: Floats, labelled: Floats, predicted: Floats) -> list[Floats]:
    """Return two per-class arrays: F1 times the number of true rows, and the number of true rows.

    Weighted F1 is the sum of the first divided by the sum of the second.
    """
    return [labelled * _f1(hits, labelled, predicted), labelled]


def macro_f1(answers: Answers) -> ByClass:
    """Return the scorer for macro-F1: the plain average of each class's F1."""
    # A class counts if it is a true label or if any of the models predicts it.
    return ByClass(answers, macro_terms, lambda f1: f1 / answers.classes)


def weighted_f1(answers: Answers) -> ByClass:
    return ByClass(answers, weighted_terms, ratio)


def kappa(answers: Answers) -> ByClass:
    """Return the scorer for Cohen's kappa: accuracy rescaled so that chance is 0, perfect 1."""

    def finish(hits: Floats, rows: Floats, crossed: Floats) -> Floats:
        chance = ratio(crossed, rows**2)
        return ratio(ratio(hits, rows) - chance, 1 - chance)

    return ByClass(
        answers, lambda hits, labelled, predicted: [hits, labelled, labelled * predicted], finish
    )


def balanced_accuracy(answers: Answers) -> ByClass:
    """Return the scorer that finds the accuracy on each true class's rows, and averages those."""
    assert answers.truth is not None
    classes = np.count_nonzero(np.bincount(answers.truth))
    return ByClass(
        answers,
        lambda hits, labelled, _: [ratio(hits, labelled, 0.0)],
        lambda recall: recall / classes,
    )


def mcc(answers: Answers) -> ByClass:
    """Return the scorer for Matthews' correlation: 1 if all predictions are right, 0 for chance."""

    def terms(hits: Floats, labelled: Floats, predicted: Floats) -> list[Floats]:
        return [hits, labelled, labelled * predicted, labelled**2, predicted**2]

    def finish(
        hits: Floats, rows: Floats, crossed: Floats, labelled: Floats, predicted: Floats
    ) -> Floats:
        spreads = [rows**2 - squares for squares in (labelled, predicted)]
        left, right = (np.where(spread > 1e-12 * rows**2, spread, 0) for spread in spreads)
        # As in scikit-learn, a model that always predicts the same class gets 0.
        return ratio(hits * rows - crossed, np.sqrt(left * right), 0.0)

    return ByClass(answers, terms, finish)
