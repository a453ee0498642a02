"""Compute a benchmark's overall score: the mean of its tasks' scores, each counting equally."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from realgain.arrays import Floats, Ints
from realgain.designs.estimands.base import Estimand, OverExamples
from realgain.designs.sample import Sample
from realgain.findings import Finding
from realgain.metrics.scorer import Units
from realgain.phrases import quoted
from realgain.records import Comparison


class TaskMean(Estimand):
    """Averages a model's scores on the tasks, so that small and large tasks count equally."""

    def __init__(
        self,
        tasks: Mapping[str, Estimand],
        task_of_example: Ints | None = None,
        by_row: Sample | None = None,
    ) -> None:
        """Store `tasks`: {task name: the object that scores the models on that task}.

        `task_of_example` is each example's task number. `by_row` holds all the tasks' rows.
        """
        # Both are None if only totals were loaded from a database; `by_row` also if there are runs.
        self.tasks, self.by_row, first = tasks, by_row, next(iter(tasks.values()))
        self.metric, self.is_weighted = first.metric, first.is_weighted
        self.rows = sum(task.rows for task in tasks.values())
        self.task_of_example = None if task_of_example is None else Units.groups(task_of_example)

    def task_values(self, model: str) -> Floats:
        return np.array([task.value(model) for task in self.tasks.values()])

    def value(self, model: str) -> float:
        return float(self.task_values(model).mean())

    def why_undefined(self, model: str) -> str | None:
        reasons = ((name, task.why_undefined(model)) for name, task in self.tasks.items())
        return next((f"{why} in task {quoted([name])}" for name, why in reasons if why), None)

    def row_influence(self, model: str) -> Floats | None:
        known = (task.row_influence(model) for task in self.tasks.values())
        parts = [part / (1 - 1 / max(len(part), 2)) for part in known if part is not None]
        if self.task_of_example is None or len(parts) < len(self.tasks):
            return None
        errors = np.empty(self.rows)
        errors[np.argsort(self.task_of_example.of_example, kind="stable")] = np.concatenate(parts)
        return errors * (1 - 1 / self.rows) / len(parts)

    def between_tasks(self, model: str) -> Floats:
        """Return, for each row, (its task's score − overall score) / (tasks × rows in its task)."""
        # Each task's distance from the overall score is shared equally among its rows.
        assert self.task_of_example is not None
        values = self.task_values(model)
        return ((values - values.mean()) / self.task_of_example.sizes / len(values))[
            self.task_of_example.of_example
        ]

    def resampler(self, model: str, units: Units) -> Callable[[Floats], Floats]:
        """Return a function that computes the model's overall score on random redraws of the data.

        It takes a matrix with a row per redraw: how often each example or group in `units` counts.
        """
        assert self.task_of_example is not None
        parts = []
        for number, task in enumerate(self.tasks.values()):
            assert isinstance(task, OverExamples)
            codes = units.of_example[self.task_of_example.of_example == number]
            parts.append((np.unique(codes), task.resampler(model, Units.groups(codes))))
        return lambda draws: np.mean([value(draws[:, own]) for own, value in parts], axis=0)

    def findings(self, comparisons: Sequence[Comparison]) -> Iterator[Finding]:
        for name, task in self.tasks.items():
            for finding in task.findings(comparisons):
                yield replace(finding, message=f"Task {quoted([name])}: {finding.message}")
                return
