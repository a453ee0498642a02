"""Compute each model's mean score over a fixed set of tasks, from several runs of each task."""

from collections.abc import Mapping, Sequence

import numpy as np

from realgain.arrays import Floats, Ints
from realgain.designs.estimands.base import Estimand
from realgain.errors import InputError
from realgain.flags import flag
from realgain.metrics.answers import ModelAnswers
from realgain.metrics.definition import MetricDefinition
from realgain.phrases import quoted
from realgain.records import Comparison

Cells = Mapping[str, Sequence[Floats]]
"""For each model and task, the scores of its runs."""

# One task decides the mean if its scores are over 10 times the typical task's, and over a quarter
# of the sum of them all.
SCALE_RATIO, _MOST_SHARE = 10, 0.25
LARGEST_PERCENTAGE = 100


def cells_of(answers: ModelAnswers, examples: int) -> Cells:
    """Return, for each model, a list with an array of scores for each example.

    An array holds the scores of all the training runs, or sampled answers, on that example.
    """
    cells = {}
    for name, runs in answers.runs.items():
        example = np.concatenate([run.example for run in runs])
        scores = np.concatenate([run.output for run in runs])[np.argsort(example, kind="stable")]
        cells[name] = np.split(scores, np.cumsum(np.bincount(example, minlength=examples))[:-1])
    return cells


def sizes_of(cells: Cells) -> Floats:
    """Return each task's mean absolute score, averaged over all the models."""
    return np.mean([[np.abs(cell).mean() for cell in own] for own in cells.values()], axis=0)


class SuiteMean(Estimand):
    """Computes a model's benchmark score: average its runs on each task, then average the tasks."""

    # A subclass for another summary, such as the median, overrides `value` and `terms`.

    def __init__(
        self,
        metric: MetricDefinition,
        tasks: Sequence[str],
        cells: Cells,
        gapped: Mapping[str, Ints] | None = None,
    ) -> None:
        """Store the scores: `cells[model][task number]` is an array with a score for each run.

        If a model's runs skipped some tasks, `gapped[model]` says which run each score is from.
        """
        self.metric, self.tasks, self.cells, self.gapped = metric, tasks, cells, gapped or {}
        self.rows = max(len(cell) for own in cells.values() for cell in own)

    def value(self, model: str) -> float:
        return float(np.mean([cell.mean() for cell in self.cells[model]]))

    def terms(self, model: str) -> Sequence[Floats]:
        """Return the numbers from which the standard error of the model's score is computed.

        Here they are just its runs' scores, in one array for each task.
        """
        # A subclass for another summary, such as the median, transforms the scores so that their
        # mean varies as much as that summary does.
        return self.cells[model]

    def by_run(self, model: str, cells: Sequence[Floats]) -> Floats:
        """Return a model's scores (`cells`, an array for each task) as one table of tasks × runs.

        If a run skipped a task, that task's mean fills the gap.
        """
        if model not in self.gapped:
            return np.array(cells)
        run = np.unique(self.gapped[model], return_inverse=True)[1]
        sizes, runs = np.array([*map(len, cells)]), run.max() + 1
        task, means = np.repeat(np.arange(len(cells)), sizes), np.array([*map(np.mean, cells)])
        # Filling with the mean would make a task look less noisy than it is, so its real scores
        # are spread out to compensate.
        stretch = np.sqrt(runs * (runs - 1) / np.maximum(sizes * (sizes - 1), 1))
        table = np.repeat(means[:, None], runs, axis=1)
        table[task, run] += (np.concatenate(cells) - means[task]) * stretch[task]
        return table

    def obstacle(self) -> str | None:
        """Return why no standard error can be computed, such as having only one task; else None."""
        return None

    def notes(self, comparisons: Sequence[Comparison]) -> list[str]:
        first, *others = (each for each in comparisons if each.slice is None)
        known = first.particulars
        if others or first.p_value is None or known.probability_of_improvement is None:
            return []
        return [
            f"On one of these tasks, a run of {first.candidate} beats a run of {first.baseline} "
            f"{known.probability_of_improvement:.0%} of the time (interval "
            f"{known.probability_low:.0%} to {known.probability_high:.0%})."
        ]

    def refuse_unlike_scales(self) -> None:
        """Raise InputError if one task's scores are so large that they would dominate the mean."""
        sizes = sizes_of(self.cells)
        top, rest = sizes.max(), np.delete(sizes, sizes.argmax())
        if not len(rest) or top <= max(SCALE_RATIO * np.median(rest), _MOST_SHARE * sizes.sum()):
            return
        # Among shares, or among percentages, a hard task is near zero on the very same scale.
        if top <= 1 or (top <= LARGEST_PERCENTAGE and rest.max() > 1):
            return
        raise InputError(
            f"The scores of task {quoted([self.tasks[int(sizes.argmax())]])} are about "
            f"{top:,.4g}, and a typical task's {np.median(rest):,.4g}, so its scale would decide "
            f"their mean. Use {flag('summary', 'geomean')} if the scores are all above zero, or "
            f"name the tasks with {flag('dataset')}, which ranks the differences. If they are "
            f"normalised already, use {flag('summary', 'iqm')}."
        )
