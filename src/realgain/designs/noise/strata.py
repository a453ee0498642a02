"""Compares models by their mean score over a fixed set of tasks that count equally."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from realgain.arrays import Floats, sum_by
from realgain.designs.description import Caveat, Description, PlanUnit, chart_of_parts
from realgain.designs.estimands.task_mean import TaskMean
from realgain.designs.estimate import BASELINE_RUN, RUN, Estimate, shared_kinds
from realgain.designs.hypothesis_test import HypothesisTest
from realgain.designs.noise.base import NoiseModel
from realgain.designs.noise.independent import PPI, groups_in_words
from realgain.errors import InputError
from realgain.flags import flag
from realgain.metrics.scorer import Units
from realgain.page_records import ChartData
from realgain.phrases import count, quoted
from realgain.stats import stratified
from realgain.stats.inference import Inference
from realgain.stats.split_rule import Part

# The fewest rows or groups from which a task's noise can be measured.
_LEAST_UNITS = 5
# With fewer degrees of freedom over all the tasks, the checklist calls the interval rough.
_SOUND_DF = 20
# Weighted groups with fewer degrees of freedom than this fool Satterthwaite's approximation.
_ROUGH_DF = 5

STRATIFIED_T = HypothesisTest(
    name="stratified-t",
    reason="Stratified t-test: each task counts equally, and adds the noise of its own examples.",
    citation="a stratified t-test of the unweighted mean over fixed tasks, with approximate "
    "degrees of freedom (Satterthwaite 1946)",
    needs=lambda _: f"tasks ({flag('task')})",
    from_sums=True,
)


class Strata(NoiseModel):
    """Compares models by their mean score over a fixed set of tasks, each counting equally.

    It allows for luck in each task's examples, but not in which tasks were chosen.
    """

    estimand: TaskMean
    flaw = "pools the rows, so large tasks count for more"

    def __init__(
        self, estimand: TaskMean, tasks: Mapping[str, NoiseModel], groups: Units | None = None
    ) -> None:
        """Set up the test of the mean score over tasks, which `estimand` computes.

        `tasks` maps each task's name to the object that computes the variance of its score.
        `groups` are the groups of rows, if any, across all the tasks.
        """
        self.estimand, self.tasks, self.groups = estimand, tasks, groups
        self.first = next(iter(tasks.values()))
        self.tests = (PPI,) if PPI in self.first.tests else (STRATIFIED_T,)
        self.unit, self.grouped_by = self.first.unit, self.first.grouped_by
        self.units = round(groups.counts.sum()) if groups else estimand.rows

    def refuse_small_tasks(self) -> None:
        name, task = min(self.estimand.tasks.items(), key=lambda each: each[1].rows)
        if task.rows < _LEAST_UNITS:
            raise InputError(
                f"Task {quoted([name])} has only {count(task.rows, 'row')}, and {flag('task')} "
                f"needs {_LEAST_UNITS} in each to measure its noise. Merge small tasks into larger "
                f"ones. If each row is a whole task's score, name the column with "
                f"{flag('dataset')} instead."
            )

    def obstacle(self) -> str | None:
        return self._obstacle

    @cached_property
    def _obstacle(self) -> str | None:
        name, task = min(self.tasks.items(), key=lambda each: each[1].units)
        if task.units < _LEAST_UNITS:
            return f"task {quoted([name])} has only {count(task.units, task.unit)}"
        reasons = ((name, task.obstacle()) for name, task in self.tasks.items())
        return next((f"in task {quoted([name])}, {why}" for name, why in reasons if why), None)

    def estimate(self, model: str, baseline: str | None = None) -> Estimate:
        parts = [task.estimate(model, baseline) for task in self.tasks.values()]
        value, size = float(np.mean([part.value for part in parts])), len(parts)
        if undefined := [part for part in parts if not part.defined]:
            return replace(undefined[0], value=value)
        variances = np.array([part.variance for part in parts]) / size**2
        variance, df = variances.sum(), stratified.cautious_df(variances, self._sizes)
        if variances.any():
            df = min(df, stratified.satterthwaite(variances, np.array([p.df for p in parts])))
        shared = {}
        for kind in shared_kinds(parts):
            units, terms = map(np.concatenate, zip(*(p.shared[kind] for p in parts), strict=True))
            units, place = np.unique(units, return_inverse=True)
            shared[kind] = units, sum_by(place, terms) / size
            # A run, or a group that spans tasks, errs in all of them at once.
            variance += (shared[kind][1] ** 2).sum() - (terms**2).sum() / size**2
        variance = max(variance, 0.0) + self._unseen_variance
        sources = {kind: Part(float(t @ t), len(t) - 1) for kind, (_, t) in shared.items()}
        rough = []
        if any(part.rough for part in parts):
            rough = [sources.pop(kind) for kind in (RUN, BASELINE_RUN) if kind in sources]
        elif self.groups and self.estimand.is_weighted:
            rough = [
                Part(v, p.df) for v, p in zip(variances, parts, strict=True) if p.df < _ROUGH_DF
            ]
        # However many tasks there are, a few runs or groups say little about their own spread.
        if unsure := sum(each.variance**2 / each.df for each in sources.values()):
            df = max(min(df, float(variance**2 / unsure)), 1)
        return Estimate(value, float(variance), df, shared, tuple(rough))

    @cached_property
    def _sizes(self) -> Floats:
        """How many equally weighted rows (or groups of rows) each task's data is worth.

        For example, 100 rows are worth about 2 if two of them carry nearly all the weight.
        """
        return np.array([task.effective_units for task in self.tasks.values()])

    @cached_property
    def _unseen_variance(self) -> float:
        rows = [task.by_row for task in self.estimand.tasks.values()]
        is_binary = all(each and each.right_or_wrong for each in rows)
        return stratified.unseen_variance(self._sizes) if is_binary else 0.0

    def without_groups(self) -> "Strata":
        return Strata(self.estimand, {n: task.without_groups() for n, task in self.tasks.items()})

    def differing_units(self, baseline: str, candidate: str) -> int | None:
        counts = [task.differing_units(baseline, candidate) for task in self.tasks.values()]
        return None if None in counts else sum(filter(None, counts))

    def caveat(self, test: HypothesisTest, baseline: str, candidate: str) -> Caveat | None:
        if stratified.equal_spread_df(self._sizes) >= _SOUND_DF:
            return self.first.caveat(self.first.tests[0], baseline, candidate)
        name, task = list(self.tasks.items())[int(self._sizes.argmin())]
        return Caveat(
            f"Much of the noise comes from task {quoted([name])}, whose "
            f"{count(task.units, task.unit)} give only a rough measure of it",
            "Add examples to the smallest tasks, or merge them.",
        )

    def chart(self, baseline: str, candidate: str) -> ChartData:
        gaps = self.estimand.task_values(candidate) - self.estimand.task_values(baseline)
        return chart_of_parts("task", {n: t.rows for n, t in self.estimand.tasks.items()}, gaps)

    def plan_unit(self) -> PlanUnit:
        """Return the unit, rows or groups, in which `plan` says how much data is needed."""
        least = _LEAST_UNITS * self.units / min(task.units for task in self.tasks.values())
        rows = self.estimand.rows / self.units
        return PlanUnit(self.first.plan_unit().name, rows, math.ceil(least))

    def more_data(self) -> str:
        return f"{super().more_data()} Examples help most in the smallest tasks."

    def describe(self, first: Inference) -> Description:
        runs = self.first.describe(first).runs
        models = "retraining with new seeds," if runs else "these trained models"
        words = [f"{count(len(self.tasks), 'task')} counted equally"]
        words += [count(runs, "run")] if runs else []
        words += [groups_in_words(self.units, self.grouped_by)] if self.groups else []
        return Description(
            kind="tasks",
            included=f"{models} on new examples of these same tasks, each counting equally",
            excluded=("new tasks",),
            words=tuple(words),
            runs=runs,
            groups=self.units if self.groups else None,
            tasks=len(self.tasks),
        )
