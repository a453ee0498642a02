"""Summaries of a model's scores other than the mean: percentiles, trimmed and geometric means."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from realgain.arrays import Floats
from realgain.designs.estimands.base import Estimand
from realgain.designs.estimands.pooled import Pooled
from realgain.designs.estimands.suite import SuiteMean
from realgain.designs.sample import Sample
from realgain.designs.structure import Grouping
from realgain.metrics.definition import MetricDefinition
from realgain.metrics.scorer import Answers, Units
from realgain.metrics.summaries import TrimmedMean, percentile_of
from realgain.phrases import count, number
from realgain.records import Comparison

# With fewer units beyond a percentile, no resample can reach far enough to cover it.
_LEAST_BEYOND = 5
# Pairs of random draws of the tasks' means. They give a percentile's error to about 5%.
_PERTURBATIONS = 200


def too_few_beyond(sample: Sample, units: Units, noun: str) -> str | None:
    """Return a message if there is too little data to test a percentile; else None.

    A median needs 10 rows or data sets, and a 95th percentile 100, so that five lie beyond it.
    `units` are the rows or data sets, and `noun` is their name in the message.
    """
    name = sample.metric.summary
    share = percentile_of(name) or 0.5
    needed = math.ceil(round(_LEAST_BEYOND / min(share, 1 - share), 6))
    if len(units) >= needed:
        return None
    are = count(len(units), f"{noun} is", f"{noun}s are")
    return f"{are} too few for the {name}; {needed:,} are needed"


class RowSummary(Pooled):
    """Computes each model's score as a percentile, or the mean of the middle half, of its rows."""

    def obstacle(self, grouping: Grouping | None) -> str | None:
        assert self.by_row is not None
        return too_few_beyond(self.by_row, self.examples, "row") or super().obstacle(grouping)


class SuiteIqm(SuiteMean):
    """Computes a model's benchmark score as the mean of the middle half of its runs' scores.

    The highest and lowest quarters, over all tasks, are dropped. Each task has the same weight.
    """

    @cached_property
    def _middles(self) -> dict[str, TrimmedMean]:
        def middle(cells: Sequence[Floats]) -> TrimmedMean:
            sizes = np.array([len(cell) for cell in cells])
            weight, example = np.repeat(sizes.mean() / sizes, sizes), np.arange(sizes.sum())
            return TrimmedMean(
                Answers(output=np.concatenate(cells), example=example, weight=weight)
            )

        return {name: middle(cells) for name, cells in self.cells.items()}

    @cached_property
    def _terms(self) -> dict[str, Sequence[Floats]]:
        return {
            name: np.split(
                middle.linearised(), np.cumsum([*map(len, self.cells[name][:-1])], dtype=int)
            )
            for name, middle in self._middles.items()
        }

    def value(self, model: str) -> float:
        return self._middles[model].value

    def terms(self, model: str) -> Sequence[Floats]:
        return self._terms[model]

    def obstacle(self) -> str | None:
        # One task's few runs give quartiles that are too close together.
        return "the interquartile mean needs at least two tasks" if len(self.tasks) < 2 else None

    def notes(self, comparisons: Sequence[Comparison]) -> list[str]:
        how = "The test is run on the scores, winsorised at each model's quartiles."
        return [how, *super().notes(comparisons)]


class SuitePercentile(SuiteMean):
    """Computes a model's benchmark score as the median, or another percentile, over tasks.

    A task's score is the mean of the model's runs on it.
    """

    @cached_property
    def _share(self) -> float:
        return percentile_of(self.metric.summary) or 0.5

    @cached_property
    def _values(self) -> dict[str, float]:
        return {
            name: float(np.quantile([cell.mean() for cell in cells], self._share))
            for name, cells in self.cells.items()
        }

    @cached_property
    def _terms(self) -> dict[str, Sequence[Floats]]:
        return {name: self._weighted(cells) for name, cells in self.cells.items()}

    def value(self, model: str) -> float:
        return self._values[model]

    def terms(self, model: str) -> Sequence[Floats]:
        return self._terms[model]

    def _weighted(self, cells: Sequence[Floats]) -> Sequence[Floats]:
        """Return each task's scores, multiplied by how much that task sways the benchmark's score.

        If that score is the median over tasks, for example, the tasks near the middle count most.
        """
        # The percentile's standard error can then be computed like that of a plain mean.
        # A simulation adds random noise to each task's mean. A task's weight is in proportion to
        # how often it then lands at the percentile.
        means = np.array([cell.mean() for cell in cells])
        errors = np.array([cell.std() / math.sqrt(max(len(cell) - 1, 1)) for cell in cells])
        noise = np.random.default_rng(0).normal(size=(_PERTURBATIONS, len(cells)))
        moved = means + errors * np.vstack([noise, -noise])
        parts = np.maximum(1 - np.abs(np.arange(len(cells)) - self._share * (len(cells) - 1)), 0)
        weights = np.bincount(np.argsort(moved, axis=1).ravel(), np.tile(parts, len(moved)))
        shifts = np.sort(moved, axis=1) @ parts - np.sort(means) @ parts
        # Noise pushes an outer percentile further out. Adding it a second time shows half of that.
        error = math.hypot(shifts.std(), 2 * shifts.mean())
        scale = len(cells) * error / (float(np.linalg.norm(weights * errors)) or math.inf)
        return [scale * weight * cell for weight, cell in zip(weights, cells, strict=True)]

    def notes(self, comparisons: Sequence[Comparison]) -> list[str]:
        return [
            f"The {self.metric.summary} is that of the tasks' means.",
            *super().notes(comparisons),
        ]


class GeometricMean(Estimand):
    """Computes each model's geometric mean score, from the mean of its scores' logarithms."""

    def __init__(self, metric: MetricDefinition, logarithms: Estimand) -> None:
        self.metric, self.rows, self.logarithms = metric, logarithms.rows, logarithms

    def value(self, model: str) -> float:
        return math.exp(self.logarithms.value(model))

    def why_undefined(self, model: str) -> str | None:
        return self.logarithms.why_undefined(model)

    def notes(self, comparisons: Sequence[Comparison]) -> list[str]:
        notes = self.logarithms.notes(comparisons)
        first, *others = (each for each in comparisons if each.slice is None)
        known = first.particulars
        if others or first.is_withheld or None in (known.ratio, known.ratio_low, known.ratio_high):
            return notes
        ratio, low, high = (
            number(n or 0) for n in (known.ratio, known.ratio_low, known.ratio_high)
        )
        times = f"{ratio} times that of {first.baseline} (interval {low} to {high})"
        return [f"The geometric mean of {first.candidate} is {times}.", *notes]
