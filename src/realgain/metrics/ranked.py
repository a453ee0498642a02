"""Computes ROC AUC and average precision, which judge how well scores rank the examples."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from realgain.arrays import Floats, Ints, dense_ranks, stable_order, sum_by
from realgain.metrics.pairs import running_sums
from realgain.metrics.scorer import Answers, Scorer, Units, ratio


@dataclass(frozen=True)
class _UnitLevels:
    """Holds how many positive and negative examples each row or group has at each score.

    An example with a weight of 2 counts twice.
    """

    # There is one entry for each (`unit`, `level`) that occurs, sorted by both. A unit is a row or
    # group, and a level is a score's rank, from the highest down.
    unit: Ints
    level: Ints
    positive: Floats
    negative: Floats

    @cached_property
    def first(self) -> Ints:
        """The index at which each example's or group's entries start in this object's arrays."""
        return np.flatnonzero(np.diff(self.unit, prepend=-1))

    def running(self, amounts: Floats) -> Floats:
        """Return the cumulative sum of `amounts`, restarting at each new example or group."""
        total = np.cumsum(amounts)
        return total - (total - amounts)[self.first][self.unit]


class SortedScores:
    """Base class for metrics, such as ROC AUC, that depend only on the order of the scores.

    It holds the total weight of positive and of negative rows at each distinct score, highest
    first.
    """

    def __init__(self, answers: Answers) -> None:
        assert answers.truth is not None
        self.answers, self.truth = answers, answers.truth
        self.level = dense_ranks(-answers.output)[0]
        self.positive = sum_by(self.level, answers.weight * self.truth)
        self.negative = sum_by(self.level, answers.weight * ~self.truth)
        self.positives, self.negatives = self.positive.sum(), self.negative.sum()

    def cells(self, units: Units) -> _UnitLevels:
        """Count the positive and negative examples at each score, for each row or group."""
        unit, weight = units.locate(self.answers)
        positive, negative = weight * self.truth, weight * ~self.truth
        if np.array_equal(unit, np.arange(len(units))):
            return _UnitLevels(unit, self.level, positive, negative)
        bits = len(self.positive).bit_length()
        keys = unit.astype(np.int64) << bits | self.level
        order = stable_order(keys)
        keys, positive, negative = keys[order], positive[order], negative[order]
        if len(first := np.flatnonzero(np.diff(keys, prepend=-1))) < len(keys):
            keys = keys[first]
            positive, negative = (np.add.reduceat(each, first) for each in (positive, negative))
        return _UnitLevels(keys >> bits, keys & (1 << bits) - 1, positive, negative)

    def side(self, units: Units, positive: bool) -> tuple[Ints, Callable[[Floats], Floats]]:
        """Return (ranks, get_weights) for the positive rows, or the negative, highest score first.

        `get_weights` turns a weight for each example or group in `units` into one for each row.
        """
        unit, weight = units.locate(self.answers)
        index = np.flatnonzero(self.truth == positive)
        index = index[np.argsort(self.level[index], kind="stable")]
        unit, weight = unit[index], weight[index]
        if (weight == 1).all():
            return self.level[index], lambda weights: weights.take(unit, axis=1)
        return self.level[index], lambda weights: weights.take(unit, axis=1) * weight


class RocAuc(SortedScores):
    """Computes ROC AUC: how often a positive row outscores a negative one. A tie counts half."""

    @cached_property
    def positives_above(self) -> Floats:
        return np.cumsum(self.positive) - self.positive / 2

    @cached_property
    def negatives_below(self) -> Floats:
        return self.negatives - np.cumsum(self.negative) + self.negative / 2

    @cached_property
    def right_pairs(self) -> float:
        return float((self.negative * self.positives_above).sum())

    @cached_property
    def value(self) -> float:
        return float(ratio(self.right_pairs, self.positives * self.negatives))

    def drops(self, units: Units) -> Floats:
        cells = self.cells(units)
        # A pair within the unit is already counted through its positive.
        others_above = self.positives_above[cells.level]
        if len(cells.unit) > len(units):
            others_above -= cells.running(cells.positive) - cells.positive
        others_above -= cells.positive / 2
        lost = cells.positive * self.negatives_below[cells.level] + cells.negative * others_above
        right, positives, negatives = (
            amount if len(amount) == len(units) else sum_by(cells.unit, amount)
            for amount in (lost, cells.positive, cells.negative)
        )
        pairs = _left(self.positives, positives) * _left(self.negatives, negatives)
        return self.value - ratio(self.right_pairs - right, pairs)

    def resampler(self, units: Units) -> Callable[[Floats], Floats]:
        (high, positives), (low, negatives) = self.side(units, True), self.side(units, False)
        above, above_or_tied = np.searchsorted(low, high), np.searchsorted(low, high, "right")
        ends = [above] if np.array_equal(above, above_or_tied) else [above, above_or_tied]

        def resampled(weights: Floats) -> Floats:
            positive, negative = positives(weights), running_sums(negatives(weights))
            wrong = sum(np.einsum("rp,rp->r", positive, negative.take(end, axis=1)) for end in ends)
            return 1 - ratio(wrong / len(ends), positive.sum(axis=1) * negative[:, -1])

        return resampled


def _left(total: float, removed: Floats) -> Floats:
    """Return `total - removed`, with exactly 0 where only round-off remains."""
    left = total - removed
    left[left <= 1e-7] = 0
    return left


class AveragePrecision(SortedScores):
    """Computes average precision, which summarises a classifier's precision-recall curve."""

    @cached_property
    def found(self) -> Floats:
        return np.cumsum(self.positive)

    @cached_property
    def flagged(self) -> Floats:
        return np.cumsum(self.positive + self.negative)

    @cached_property
    def value(self) -> float:
        return float(ratio((self.positive * self.found / self.flagged).sum(), self.positives))

    def drops(self, units: Units) -> Floats:
        # From one of a unit's cells to its next, the unit removes the same counts from every
        # precision. So one running sum serves all the stretches with the same count removed.
        cells = self.cells(units)
        found = cells.running(cells.positive)
        flagged = cells.running(cells.positive + cells.negative)
        stop = np.append(cells.level[1:], 0)
        stop[cells.first - 1] = len(self.positive)

        stretches = np.empty(len(stop))
        order = np.argsort(flagged, kind="stable")
        for same in np.split(order, np.flatnonzero(np.diff(flagged[order]) > 1e-7) + 1):
            begin = cells.level[same].min()
            span = slice(begin, stop[same].max())
            rest = self.flagged[span] - flagged[same[0]]
            inverse = ratio(1.0, np.where(rest > 1e-6, rest, 0), 0.0)
            terms = self.positive[span] * inverse
            sums = running_sums(np.array([terms * self.found[span], terms]))
            start = cells.level[same] - begin
            plain, per_found = sums[:, stop[same] - begin] - sums[:, start]
            own = cells.positive[same] * (self.found[span][start] - found[same]) * inverse[start]
            stretches[same] = plain - found[same] * per_found - own

        untouched = np.append(0, np.cumsum(self.positive * self.found / self.flagged))
        total = untouched[cells.level[cells.first]] + sum_by(cells.unit, stretches)
        positives = _left(self.positives, sum_by(cells.unit, cells.positive))
        return self.value - ratio(total, positives)

    def resampler(self, units: Units) -> Callable[[Floats], Floats]:
        (high, positives), (low, negatives) = self.side(units, True), self.side(units, False)
        hits, misses = np.searchsorted(high, high, "right"), np.searchsorted(low, high, "right")

        def resampled(weights: Floats) -> Floats:
            positive = positives(weights)
            found = running_sums(positive).take(hits, axis=1)
            flagged = found + running_sums(negatives(weights)).take(misses, axis=1)
            precision = found / np.maximum(flagged, 1e-300)
            return ratio(np.einsum("rp,rp->r", positive, precision), positive.sum(axis=1))

        return resampled


class OneAgainstRest:
    """Averages a two-class metric over several classes, treating each as positive in turn."""

    def __init__(self, answers: Answers, binary: Callable[[Answers], Scorer]) -> None:
        assert answers.truth is not None
        self.parts = [
            binary(replace(answers, truth=answers.truth == kind, output=answers.output[:, kind]))
            for kind in np.unique(answers.truth)
        ]
        self.value = float(np.mean([part.value for part in self.parts]))

    def drops(self, units: Units) -> Floats:
        return sum((part.drops(units) for part in self.parts), np.zeros(1)) / len(self.parts)

    def resampler(self, units: Units) -> Callable[[Floats], Floats]:
        parts = [part.resampler(units) for part in self.parts]
        return lambda weights: np.mean([part(weights) for part in parts], axis=0)


def roc_auc(answers: Answers) -> Scorer:
    """Return an object that computes the ROC AUC of a model's outputs (`answers`).

    With a score for each class, it is the mean over the classes, each treated as positive in turn.
    """
    return RocAuc(answers) if answers.output.ndim == 1 else OneAgainstRest(answers, RocAuc)


def average_precision(answers: Answers) -> Scorer:
    """Return an object that computes the average precision of a model's outputs (`answers`).

    With a score for each class, it is the mean over the classes, each treated as positive in turn.
    """
    if answers.output.ndim == 1:
        return AveragePrecision(answers)
    return OneAgainstRest(answers, AveragePrecision)
