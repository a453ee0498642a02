"""Parses the conditions that a user sets with `require`, such as `better` or `recall>=0.7`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

ON_THE_DIFFERENCE = ("better", "matters", "not-worse")

_FLOOR = re.compile(r"(.+?)\s*([<>]=)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)(%?)")


@dataclass(frozen=True)
class Demand:
    """One condition that the user set with the `require` option, such as `recall>=0.7`, parsed."""

    metric: str
    """As the user spelled it. Empty for every metric."""
    what: str
    """One of `ON_THE_DIFFERENCE`, a floor's `>=` or `<=`, or a check's code."""
    bound: float | None = None
    """For a floor, the value that the candidate's own score must stay on one side of."""
    in_percent: bool = False
    """The bound was written as a percentage."""

    @classmethod
    def of(cls, text: str) -> "Demand":
        """Parse text such as `better`, `f1=not-worse` or `recall>=0.7`."""
        if floor := _FLOOR.fullmatch(str(text).strip()):
            metric, side, number, percent = floor.groups()
            return cls(metric, side, float(number) / (100 if percent else 1), bool(percent))
        metric, _, what = str(text).rpartition("=")
        return cls(metric, what)

    @property
    def is_floor(self) -> bool:
        """Whether this requires the new model's score to meet a fixed limit, like `recall>=0.7`."""
        return self.bound is not None

    @property
    def is_on_scores(self) -> bool:
        """Whether this requires something of the models' scores, as `recall>=0.7` does.

        The other kind of requirement is that a check of the data, such as for leakage, passes.
        """
        return self.is_floor or self.what in ON_THE_DIFFERENCE


def demands_scores(require: Iterable[str]) -> bool:
    """Whether any of the user's requirements is on the models' scores, as `recall>=0.7` is.

    The other kind of requirement is that a check of the data, such as for leakage, passes.
    """
    return any(Demand.of(each).is_on_scores for each in require)
