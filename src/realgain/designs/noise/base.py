"""Base classes for measuring how much a score varies by chance, and testing a difference."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from realgain.arrays import Floats
from realgain.designs import sample_tests
from realgain.designs.description import Caveat, Description, PlanUnit, Remarks
from realgain.designs.estimands.base import Estimand
from realgain.designs.estimate import Estimate
from realgain.designs.hypothesis_test import HypothesisTest
from realgain.designs.sample import Sample
from realgain.errors import InputError
from realgain.flags import either, flag
from realgain.metrics.scorer import Units
from realgain.page_records import ChartData
from realgain.stats.inference import Inference, Interval, no_verdict
from realgain.stats.influence import effective_df
from realgain.stats.ranks import unanimous
from realgain.stats.round_off import ROUND_OFF


class NoiseModel(Remarks, ABC):
    """Measures how much the models' scores vary by chance, and tests their differences.

    There is a subclass for each layout of data, such as independent rows, groups or training runs.
    A new one needs only `estimate` and `describe`: tests, intervals and sample-size plans are
    derived from `estimate`, unless it overrides them with an exact method.
    """

    estimand: Estimand
    tests: tuple[HypothesisTest, ...]
    """The tests whose error rate holds here, the default first."""
    flaw: str
    """What is wrong with any other test, to follow "it"."""
    unit: str
    """What is independent: `row`, `group`, `fold`..."""
    units: int
    sample: Sample | None = None
    """The units, if every model has a value on the same ones."""
    groups: Units | None = None
    grouped_by: tuple[str, ...] = ()
    remedy: str | None = None
    """What to do about the obstacle, if not to add units."""

    @abstractmethod
    def estimate(self, model: str, baseline: str | None = None) -> Estimate:
        """Return `model`'s score and its variance, or with `baseline`, those of the difference."""

    @abstractmethod
    def describe(self, first: Inference) -> Description:
        """Return what the report says the test rests on, such as 12 patients, and what it covers.

        For example, the result may hold for new patients, but not for a retrained model.
        `first` is the test result of the first pair of models.
        """

    # Testing

    def obstacle(self) -> str | None:
        """Return why the data allow no valid test, such as "there is only one row"; else None."""
        return f"there is only one {self.unit}" if self.units < 2 else None

    def default_test(self, baseline: str, candidate: str) -> HypothesisTest:
        return self.tests[0]

    def infer(self, baseline: str, candidate: str) -> Inference:
        """Test whether `candidate` differs from `baseline`, by the default test for these data."""
        # A subclass may add safeguards here that a test chosen by name lacks.
        return self.run(self.default_test(baseline, candidate), baseline, candidate)

    def run(self, test: HypothesisTest, baseline: str, candidate: str) -> Inference:
        """Test whether the models differ, using `test`. Raise InputError if it is unsuitable."""
        if test in sample_tests.SAMPLE_TESTS:
            return self._run_general(test, baseline, candidate)
        if test not in self.tests:
            raise test.refusal(self.estimand.metric.name)
        if test.run is None:
            return self._t_test(test, baseline, candidate)
        return test.run(self, baseline, candidate)

    def _run_general(self, test: HypothesisTest, baseline: str, candidate: str) -> Inference:
        """Run one of the standard tests that compare two models on the same rows or groups.

        Raises InputError, unless a subclass that supports such tests overrides it.
        """
        raise InputError(
            f"{flag('test', test.name)} does not suit this design: it {self.flaw}. "
            f"Leave out {flag('test')}."
        )

    def _t_test(self, test: HypothesisTest, baseline: str, candidate: str) -> Inference:
        gap = self.estimate(candidate, baseline)
        if not gap.defined:
            return no_verdict(test.name, gap.value, gap.why_not)
        tolerance = ROUND_OFF * sum(abs(self.estimand.value(m)) for m in (baseline, candidate))
        if math.sqrt(gap.variance) > tolerance:
            return gap.t_test(test.name)
        differing = self.differing_units(baseline, candidate)
        if abs(gap.value) <= tolerance:
            return sample_tests.tie(test, identical=differing == 0)
        return unanimous(gap.value, differing or self.units)

    def own_estimate(self, model: str) -> Inference | None:
        """Return one model's score with its confidence interval, or None if it has no interval."""
        own, value = self.estimate(model), self.estimand.value(model)
        if not own.defined or math.sqrt(own.variance) <= ROUND_OFF * abs(value):
            return None
        result = own.t_test("t")

        def interval(level: float) -> Interval | None:
            ends = result.interval(level)
            return ends and (min(ends[0], value), max(ends[1], value))

        return replace(result, interval=interval)

    def without_groups(self) -> "NoiseModel":
        return self

    @property
    def effective_units(self) -> float:
        """The number of rows or groups, reduced if a few carry most of the weight in the score.

        Ten groups count as 10 if they are the same size, but as far fewer if one has most rows.
        """
        units = self.sample.units if self.sample else self.groups
        return effective_df(units.shares, units.counts) + 1 if units else self.units

    def differing_units(self, baseline: str, candidate: str) -> int | None:
        """Count the rows or groups on which the two models' outputs differ; None if unknown."""
        return None

    # For the plan and the report

    def plan_unit(self) -> PlanUnit:
        """Return what a sample-size plan should count: rows, groups, runs or data sets.

        Raise InputError if no plan can be made for this kind of data.
        """
        return PlanUnit()

    def caveat(self, test: HypothesisTest, baseline: str, candidate: str) -> Caveat | None:
        return None

    def details_at(self, result: Inference, level: float) -> dict[str, Any]:
        """Return extra entries for a comparison's `details` in the JSON report, if any."""
        # `level` is the significance level, after any correction for multiple comparisons.
        return {}

    def chart(self, baseline: str, candidate: str) -> ChartData:
        """Return the data for the report's chart of the difference by group, task or the like."""
        return ChartData()

    def tested_units(self, test: HypothesisTest, candidate: str) -> tuple[int, str]:
        """Return the test's sample size and what it counts, such as (12, "group")."""
        return self.units, self.unit

    def explain(self, test: HypothesisTest, result: Inference, *pair: str) -> str:
        """Return a sentence for the report's checklist on why this test was chosen."""
        unit = self.tested_units(test, pair[1])[1]
        return test.reason.format(unit="example" if unit == "row" else unit)

    def more_data(self) -> str:
        """Return advice on what data to collect, such as more groups, to narrow the interval."""
        more = "data" if self.unit == "row" else f"{self.unit}s"
        return f"More {more} would narrow the interval; {see_plan()}"


class Shortcuts:
    """Optional methods for testing many pairs of models at once, rather than one by one."""

    def residuals(self, model: str) -> Floats | None:
        """Return how far each example pulls the model's score up or down, or None if unknown."""
        # The max-T correction for multiple comparisons uses this to see how tests are correlated.
        return None

    def shared_resamples(self, pairs: Sequence[tuple[str, str]]) -> Floats | None:
        """Simulate how small a p-value gets by luck alone when all these model `pairs` are tested.

        Returns the smallest p-value from each random redraw of the data, or None if unsupported.
        """
        # The max-T correction uses this when `residuals` gives None.
        return None

    def infer_many(self, pairs: Sequence[tuple[str, str]]) -> dict[tuple[str, str], Inference]:
        """Run the default test on many pairs of models at once, and return the results by pair.

        Pairs that cannot be tested in bulk are left out, for the caller to test one by one.
        """
        return {}

    def score_table(self, models: Sequence[str]) -> Floats | None:
        """Return a table of scores: a row per example, run or data set, and a column per model.

        Return None unless those rows are independent and each has a score of its own.
        """
        return None


def see_plan() -> str:
    """Return the words "realgain plan says how much.", to end advice to collect more data."""
    return f"{either('realgain plan', 'realgain.plan')} says how much."
