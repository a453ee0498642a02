"""Tests hundreds of pairs of models at once for a difference in score, using matrix products.

Pairs with too little data for this shortcut are left out, to be tested one by one.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from realgain.arrays import Bools, Floats
from realgain.designs.sample import Sample
from realgain.designs.sample_tests import with_effect_size
from realgain.stats.inference import Inference
from realgain.stats.mcnemar import Disagreement
from realgain.stats.mcnemar_many import mcnemar_many
from realgain.stats.skew import SMALL_SAMPLE, few_rows_carry
from realgain.stats.student import student

Pair = tuple[str, str]

MANY = 300
"""With fewer pairs, there is little time to save."""

# The variance of two models that are nearly the same loses its digits in the product.
_LEAST_VARIANCE_SHARE = 1e-5
# A pair that differs on fewer of the units inspected may need the small-sample rules.
_LEAST_DIFFERING = 10
_UNITS_INSPECTED = 256


class PairTable:
    """Tests many pairs of models at once, to find in which pairs the scores really differ."""

    def __init__(self, sample: Sample, pairs: Sequence[Pair]) -> None:
        self.sample, self.models = sample, list(dict.fromkeys(n for pair in pairs for n in pair))
        place = {name: number for number, name in enumerate(self.models)}
        self.first, self.second = np.array([(place[one], place[other]) for one, other in pairs]).T

    @cached_property
    def variances(self) -> Floats:
        """For each pair of models, how uncertain the gap between their scores is, as a variance.

        NaN if the two models barely differ, or if the metric is undefined.
        """
        # The leave-one-out (jackknife) estimate.
        units = self.sample.units
        terms = np.array([self.sample.influence(name).residuals for name in self.models])
        terms *= np.sqrt(units.counts / (1 - units.shares))
        first, both, second = self._products(terms, terms)
        variances = first + second - 2 * both
        is_ordinary = variances > _LEAST_VARIANCE_SHARE * (first + second)
        return np.where(is_ordinary & (self._differing() >= _LEAST_DIFFERING), variances, np.nan)

    @cached_property
    def need_own_test(self) -> Bools:
        """A mask of the pairs of models for which the fast, all-at-once test is unreliable.

        For example, a few extreme rows dominate the score, or recall is near 0 or 1.
        """
        sample, counts = self.sample, self.sample.units.counts
        has_outliers = sample.metric.takes.has_outliers
        if sample.metric.trials:
            near = sample.metric.trials_near_an_end
            few = np.array([bool(near(sample.answers[m], sample.value(m))) for m in self.models])
            return few[self.first] | few[self.second]
        if not has_outliers or counts.sum() < SMALL_SAMPLE:
            return np.full(len(self.first), has_outliers or bool(sample.metric.rare_score))
        terms = np.array([sample.influence(name).residuals for name in self.models])
        terms /= np.abs(terms).max() or 1
        one, other, squares = self.first, self.second, terms * terms
        odd, even = (squares * terms * counts) @ terms.T, (squares * counts) @ squares.T
        fourth = even[one, one] + even[other, other] + 6 * even[one, other]
        fourth -= 4 * (odd[one, other] + odd[other, one])
        first, both, second = self._products(terms * counts, terms)
        variance = np.maximum(first + second - 2 * both, 1e-100)
        return few_rows_carry(counts.sum() * fourth / variance**2, counts.sum())

    @cached_property
    def outcomes(self) -> Floats:
        """Three counts per pair: rows where only the first model, only the second, or both score 1.

        The array has a row for each count and a column for each pair.
        """
        scores = np.array([self.sample.scores[name] for name in self.models])
        first, both, second = self._products(scores * self.sample.units.counts, scores).round()
        return np.array([first - both, second - both, both])

    def _products(self, left: Floats, right: Floats) -> Floats:
        table, one, other = left @ right.T, self.first, self.second
        return np.array([table[one, one], table[one, other], table[other, other]])

    def _differing(self) -> Floats:
        """Count, for each pair, the rows or groups whose outputs differ beyond round-off.

        For speed, at most 256 are looked at, so this is a lower bound.
        """
        sample, size = self.sample, len(self.sample.units)
        outputs = [sample.scores.get(name, sample.answers[name].output) for name in self.models]
        is_plain = all(len(each) == size and each.dtype.kind in "biuf" for each in outputs)
        if sample.is_summary or not is_plain:
            return np.zeros(len(self.first))
        step = 1 + size // _UNITS_INSPECTED
        some = np.array([each.reshape(size, -1)[::step, 0] for each in outputs], dtype=float)
        slack = 1e-5 * np.maximum(np.abs(some).max(axis=0), np.median(np.abs(some)))
        differing = np.array([(np.abs(some - own) > slack).sum(axis=1) for own in some])
        return differing[self.first, self.second]

    def jackknife(self, test: str) -> Iterator[tuple[int, Inference]]:
        """Test whether each pair of models differs, by a leave-one-out (jackknife) t-test.

        Yields (pair's index, result), with `test` as the test's name in the result. Pairs that
        cannot be tested this way, such as nearly identical models, are skipped.
        """
        values = np.array([self.sample.value(name) for name in self.models])
        estimates, errors = values[self.second] - values[self.first], np.sqrt(self.variances)
        influence = self.sample.influence(self.models[0])
        for place in np.flatnonzero(np.isfinite(errors)).tolist():
            estimate, error = float(estimates[place]), float(errors[place])
            result = student(test, estimate, error, influence.df)
            yield place, with_effect_size(result, error * math.sqrt(influence.units))

    def mcnemar(self, inflation: Floats | None = None) -> Iterator[tuple[int, Inference]]:
        """Test whether each pair of models differs on right-or-wrong scores, by McNemar's test.

        Yields (pair's index, result), skipping pairs with few wins, losses or ties. For grouped
        rows, `inflation` says for each pair how many rows are worth one independent row.
        """
        rows, outcomes = self.sample.units.examples, self.outcomes.T.tolist()
        scale = np.ones(len(outcomes)) if inflation is None else inflation
        losses, gains, _ = self.outcomes / scale
        for place, result in mcnemar_many(losses, gains, rows / scale):
            only_first, only_second, both = outcomes[place]
            counts = Disagreement(only_first, only_second, rows)
            table = counts.table(both, self.sample.metric.higher_is_better)
            yield place, with_effect_size(result.changed(outcomes=table), counts.spread)
