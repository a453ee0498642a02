"""Base classes for computing the score on which models are compared (the "estimand")."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping

from realgain.arrays import Floats
from realgain.designs.description import Remarks
from realgain.designs.estimate import Estimate
from realgain.designs.sample import Sample
from realgain.designs.structure import Grouping, Partition
from realgain.metrics.definition import MetricDefinition
from realgain.metrics.scorer import Answers, Units


class Estimand(Remarks, ABC):
    """Computes the score on which models are compared, such as accuracy or a mean over tasks."""

    metric: MetricDefinition
    rows: int
    by_row: Sample | None = None
    """Each model's outputs on all the rows, if each has one run."""
    is_weighted = False

    @abstractmethod
    def value(self, model: str) -> float:
        """Return the model's overall score, such as its accuracy, or NaN if that is undefined."""

    def difference(self, model: str, baseline: str | None) -> float:
        """Return the score of `model`, minus that of `baseline` if one is given."""
        return self.value(model) - (0 if baseline is None else self.value(baseline))

    def why_undefined(self, model: str) -> str | None:
        """Return why the model's score cannot be computed, or None if it can."""
        is_defined = math.isfinite(self.value(model))
        return None if is_defined else f"{self.metric.name} is undefined for {model}"

    def answers(self, model: str) -> Answers | None:
        """Return the model's outputs on all examples, or None if they are not kept as one set."""
        return None

    def row_influence(self, model: str) -> Floats | None:
        """Return how far each row pulls the model's score up or down, or None if that is unknown.

        The amounts sum to zero.
        """
        return None


class OverExamples(Estimand):
    """Computes each model's score, and its variance, on examples that all the models answered."""

    @abstractmethod
    def estimate(self, model: str, baseline: str | None, grouping: Grouping | None) -> Estimate:
        """Return the score of `model` minus that of any `baseline`, and how uncertain that is.

        `grouping` says which rows are related, such as those of one patient; None if none are.
        """

    def grouping(self, partition: Partition) -> Grouping:
        """Return the groups of rows in `partition`, each with its weight in the metric.

        By default a group's weight is its number of rows.
        """
        return Grouping(partition, Units.groups(partition.codes))

    def obstacle(self, grouping: Grouping | None) -> str | None:
        """Return why the score's uncertainty cannot be measured, or None if it can."""
        return None

    def count_differing(self, baseline: str, candidate: str, units: Units | None) -> int | None:
        """Count the rows, or groups in `units`, on which the models differ; None if unknown."""
        return None

    def resampler(self, model: str, units: Units) -> Callable[[Floats], Floats]:
        """Return a function that scores the model on random redraws of the test set.

        It takes a matrix with a row per redraw, which says how much each example or group in
        `units` counts (0 is left out, 2 is drawn twice). It returns a score per redraw.
        """
        raise NotImplementedError


class Given(Estimand):
    """Holds a score for each model that was already computed elsewhere."""

    def __init__(self, metric: MetricDefinition, rows: int, values: Mapping[str, float]) -> None:
        self.metric, self.rows, self.values = metric, rows, values

    def value(self, model: str) -> float:
        return self.values.get(model, math.nan)
