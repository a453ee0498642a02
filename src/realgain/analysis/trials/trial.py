"""What every design's trial offers."""

import math
from abc import ABC, abstractmethod

from realgain.analysis.sample import Sample
from realgain.methods.inference import Inference, no_verdict
from realgain.metrics.scorer import Definition


class Trial(ABC):
    metric: Definition
    rows: int
    unit: str
    """What the design takes to be independent: `row`, `group`, `fold`..."""
    units: int
    sound: tuple[str, ...]
    """The tests whose error rate holds under this design."""
    sample: Sample | None = None
    """The units, if all models share them."""
    by_row: Sample | None = None
    """The rows, if the value is taken over them all at once and each model has one run."""

    @abstractmethod
    def default_test(self, baseline: str, candidate: str) -> str: ...

    @abstractmethod
    def value(self, model: str) -> float: ...

    @abstractmethod
    def own_estimate(self, model: str) -> Inference | None:
        """A model's value, with an interval that respects the design."""

    @abstractmethod
    def _infer(self, test: str, baseline: str, candidate: str) -> Inference: ...

    def obstacle(self) -> str | None:
        """Why no comparison here can have an honest p-value, if that is so."""
        return f"there is only one {self.unit}" if self.units < 2 else None

    def infer(self, test: str | None, baseline: str, candidate: str) -> Inference:
        test = test or self.default_test(baseline, candidate)
        estimate = self.value(candidate) - self.value(baseline)
        for model in (baseline, candidate):
            if not math.isfinite(self.value(model)):
                return no_verdict(test, estimate, self._undefined(model))
        # A test that ignores the design was asked for by name, and gets its warning instead.
        if (test in self.sound or (self.units < 2 and self.unit != "group")) and (
            reason := self.obstacle()
        ):
            return no_verdict(test, estimate, reason)
        return self._infer(test, baseline, candidate)

    def _undefined(self, model: str) -> str:
        return f"{self.metric.name} is undefined for {model}"
