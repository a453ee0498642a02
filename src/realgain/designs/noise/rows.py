"""Compares models that were each run once on the same independent rows, weighted or not."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from realgain.arrays import Floats
from realgain.designs import many_pairs, sample_tests
from realgain.designs.description import Description
from realgain.designs.estimands.pooled import Pooled
from realgain.designs.hypothesis_test import HypothesisTest
from realgain.designs.long_tails import long_tail
from realgain.designs.noise.base import Shortcuts
from realgain.designs.noise.independent import Independent
from realgain.designs.sample import Sample
from realgain.designs.sample_tests import BOOTSTRAP, JACKKNIFE, MCNEMAR, PAIRED_T, PERMUTATION
from realgain.flags import flag
from realgain.stats import weights
from realgain.stats.binomial import wilson
from realgain.stats.inference import Inference, no_verdict
from realgain.stats.skew import skew_guarded

WEIGHTED_T = HypothesisTest(
    name="weighted-t",
    run=lambda noise, *pair: noise.weighted_t(*pair),
    reason="Weighted t-test: heavy rows count for more, and so make the result less sure.",
    citation="a t-test on the weighted difference, with a leverage-adjusted sandwich variance "
    "and degrees of freedom reduced for unequal weights (Satterthwaite 1946)",
    needs=lambda _: f"sample weights ({flag('weight')}), and no groups",
    allows_max_t=False,
    from_sums=True,
    leaves_one_out=True,
)
_PAIRED = tuple(test for test in sample_tests.SAMPLE_TESTS if test is not sample_tests.WELCH)


def with_outcomes(result: Inference, rows: Sample, baseline: str, candidate: str) -> Inference:
    """Return `result` with counts of the rows that both models, only one, or neither got right.

    It is returned unchanged unless every score is right or wrong.
    """
    if not rows.right_or_wrong:
        return result
    counts = rows.disagreement(baseline, candidate)
    both_ones = round(rows.value(baseline) * rows.units.examples) - counts.only_baseline
    return replace(result, outcomes=counts.table(both_ones, rows.metric.higher_is_better))


class Rows(Independent, Shortcuts):
    """Compares models that each have one run on the same independent rows: the simplest case."""

    estimand: Pooled
    sample: Sample
    flaw = "ignores that both models answered the same examples"

    def __init__(self, estimand: Pooled) -> None:
        assert estimand.by_row is not None
        super().__init__(estimand, None, *_PAIRED)
        self.sample = estimand.by_row
        if estimand.is_weighted:
            self.tests = WEIGHTED_T, BOOTSTRAP, PERMUTATION
            self.flaw = "does not allow for unequal weights"

    def _sample_of(self, baseline: str, candidate: str) -> Sample:
        """Return the data on which to test this pair of models: usually `self.sample`, unchanged.

        Win/tie/loss data is converted so that each model scores 1 where it won, and otherwise 0.
        """
        # In such data one model scores 0 everywhere and the other -1, 0 or 1. Once converted,
        # McNemar's test applies.
        if baseline not in self._all_zero and candidate not in self._all_zero:
            return self.sample
        gaps = self.sample.scores[candidate] - self.sample.scores[baseline]
        if not np.isin(gaps, (-1, 0, 1)).all():
            return self.sample
        wins = {baseline: np.maximum(-gaps, 0), candidate: np.maximum(gaps, 0)}
        return Sample.of_scores(self.sample.metric, wins, self.sample.resampling)

    @cached_property
    def _all_zero(self) -> set[str]:
        """The names of the models that score 0 on every row."""
        # Win/tie/loss data scores each model 1, 0 or -1 against an opponent, which gets all 0s.
        scores = self.sample.scores if len(self.sample.answers) > 2 else {}
        if not scores or self.sample.right_or_wrong or len(self.sample.units) != self.units:
            return set()
        return {name for name in scores if not (self.estimand.is_uneven or scores[name].any())}

    def default_test(self, baseline: str, candidate: str) -> HypothesisTest:
        test = sample_tests.default_test(self._sample_of(baseline, candidate))
        return WEIGHTED_T if self.estimand.is_uneven and test is not BOOTSTRAP else test

    def infer(self, baseline: str, candidate: str) -> Inference:
        """Test whether the two models differ, by the default test for independent rows."""
        result = super().infer(baseline, candidate)
        is_t = result.test in (PAIRED_T.name, JACKKNIFE.name) and result.standard_error
        if not (is_t and long_tail(self.estimand, baseline, candidate)):
            return result
        # A few extreme rows dominate the t-test, so correct it for skew (Hall's method).
        guarded = skew_guarded(self.sample.gap(baseline, candidate), result.test)
        return replace(
            result, p_value=guarded.p_value, interval=guarded.interval, is_skew_corrected=True
        )

    def _run_general(self, test: HypothesisTest, baseline: str, candidate: str) -> Inference:
        rows = self._sample_of(baseline, candidate)
        result = sample_tests.run_test(rows, test, baseline, candidate)
        return with_outcomes(result, rows, baseline, candidate)

    def weighted_t(self, baseline: str, candidate: str) -> Inference:
        if settled := sample_tests.without_spread(self.sample, WEIGHTED_T, baseline, candidate):
            return settled
        gap, worth = self.sample.gap(baseline, candidate), self.estimand.worth
        if not gap.defined:
            return no_verdict(WEIGHTED_T.name, gap.value, sample_tests.FRAGILE)
        result = weights.weighted_t(gap, right_or_wrong=self.estimand.has_binary_outputs)
        return replace(sample_tests.standardised(result, worth), effective_rows=round(worth))

    def own_estimate(self, model: str) -> Inference | None:
        if not (self.estimand.is_uneven and self.sample.metric.smooth):
            return sample_tests.own_estimate(self.sample, model)
        influence, worth = self.sample.influence(model), self.estimand.worth
        if self.estimand.has_binary_outputs:
            share, variance = min(influence.value, 1.0), influence.variance
            rows = share * (1 - share) / variance if variance > 1e-20 else worth
            return wilson(share, min(rows, worth))
        varies = sample_tests.own_estimate(self.sample, model)
        return varies and weights.weighted_t(influence, right_or_wrong=False)

    def describe(self, first: Inference) -> Description:
        return replace(super().describe(first), effective_rows=round(self.estimand.worth))

    # Families

    def infer_many(self, pairs: Sequence[tuple[str, str]]) -> dict[tuple[str, str], Inference]:
        if len(pairs) <= many_pairs.MANY or self.estimand.is_uneven:
            return {}
        test, table = (
            sample_tests.default_test(self.sample),
            many_pairs.PairTable(self.sample, pairs),
        )
        if test is MCNEMAR:
            return {pairs[place]: result for place, result in table.mcnemar()}
        if test is BOOTSTRAP:
            return {}
        return {
            pairs[place]: result
            for place, result in table.jackknife(test.name)
            if not table.need_own_test[place] and self._sample_of(*pairs[place]) is self.sample
        }

    def residuals(self, model: str) -> Floats | None:
        if self.estimand.is_uneven or not self.sample.metric.smooth:
            return None
        influence = self.sample.influence(model)
        return np.nan_to_num(influence.residuals) * np.sqrt(influence.counts)

    def score_table(self, models: Sequence[str]) -> Floats | None:
        is_plain = self.units == len(self.sample.units) and not self.estimand.is_uneven
        return self.sample.score_table(models) if is_plain else None
