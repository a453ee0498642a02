"""The base class for adjusting a statistical test, such as for rows that are in time order."""

from realgain.designs.description import Caveat, Description
from realgain.designs.estimate import Estimate
from realgain.designs.hypothesis_test import HypothesisTest
from realgain.designs.noise.base import NoiseModel
from realgain.stats.inference import Inference


class Wrapper(NoiseModel):
    """Forwards every call to `inner`, the object that estimates uncertainty and runs the tests.

    A subclass overrides the calls that it adjusts.
    """

    def __init__(self, inner: NoiseModel) -> None:
        self.inner, self.estimand = inner, inner.estimand
        self.tests, self.flaw = inner.tests, inner.flaw
        self.unit, self.units = inner.unit, inner.units
        self.groups, self.grouped_by = inner.groups, inner.grouped_by

    def estimate(self, model: str, baseline: str | None = None) -> Estimate:
        return self.inner.estimate(model, baseline)

    def own_estimate(self, model: str) -> Inference | None:
        return self.inner.own_estimate(model)

    def obstacle(self) -> str | None:
        return self.inner.obstacle()

    def default_test(self, baseline: str, candidate: str) -> HypothesisTest:
        return self.inner.default_test(baseline, candidate)

    def differing_units(self, baseline: str, candidate: str) -> int | None:
        return self.inner.differing_units(baseline, candidate)

    def caveat(self, test: HypothesisTest, baseline: str, candidate: str) -> Caveat | None:
        return self.inner.caveat(test, baseline, candidate)

    def describe(self, first: Inference) -> Description:
        return self.inner.describe(first)
