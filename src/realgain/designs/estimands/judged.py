"""Estimates the mean grade that people would give a model, when they graded only some examples.

An automatic judge's grades of all the examples make the estimate more precise.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from realgain.arrays import Bools, Floats, is_binary, sum_by
from realgain.data.dataset import Run
from realgain.designs.estimands.base import OverExamples
from realgain.designs.estimands.pooled import Pooled
from realgain.designs.estimate import Estimate
from realgain.designs.structure import Grouping, Partition, Structure
from realgain.errors import InputError
from realgain.flags import flag
from realgain.metrics.definition import SHARE, MetricDefinition
from realgain.metrics.summed import Mean
from realgain.phrases import count, quoted
from realgain.stats.inference import UNBOUNDED
from realgain.stats.prediction_powered import Corrected, corrected_mean

# The fewest human labels, and groups with any, from which the judge's errors can be measured.
_LEAST_LABELS = 20
_LEAST_LABELLED_GROUPS = 10
# With more distinct grades than this, they are taken for a continuous score.
_MOST_RATINGS = 20
# Squared errors: two ties for a win or a loss, of 1 each, and one win for a loss, of 4.
_PREFERENCE_PAD = 6.0


@dataclass(frozen=True)
class HumanGrades:
    """Holds the grades that people gave to each model's answer on each example.

    An example that was not graded for every model is NaN for them all.
    """

    metric: MetricDefinition
    """On the people's scale, which need not be the judge's."""
    grades: Mapping[str, Floats]
    labelled: Bools
    half_labelled: int
    """The examples that have a grade for only some of the models."""
    distinct: Floats
    pad: float
    """The squared errors to add for rare mistakes of the judge that the labels missed."""

    @classmethod
    def of(cls, metric: MetricDefinition, structure: Structure) -> Self | None:
        """Return the human grades, or None if `metric` is not the score that people graded."""
        dataset = structure.dataset
        runs = {name: own[0] for name, own in dataset.models.items()}
        scores = list(next(iter(runs.values())).scores)
        if metric.score is None or metric.scorer is not Mean:
            raise InputError(
                f"{flag('human')} corrects the mean of a judge's grades, or their pass@k. Name "
                f"their column with {flag('score')} or {flag('preference')}, and no other metric."
            )
        if metric.score != scores[0]:
            return None
        if len(scores) > 1 and not metric.higher_is_better:
            raise InputError(
                f"{flag('human')} corrects the first score, and {quoted(scores[:1])} looks like a "
                f"cost. Name the judge's grades first with {flag('score')}, or compare them alone."
            )
        given = {m: _by_example(m, run, len(dataset.examples), metric) for m, run in runs.items()}
        has = ~np.isnan(list(given.values()))
        labelled: Bools = np.logical_and.reduce(has)
        if not labelled.any():
            draws = f", on enough draws of each for {metric.name}" if metric.of_draws else ""
            raise InputError(
                "No example has a human grade for every model. Have people grade all the models' "
                f"answers to a random sample of the examples{draws}, or leave out {flag('human')}."
            )
        distinct = np.unique([own[labelled] for own in given.values()])
        is_share = is_binary(distinct)
        if not (metric.percent and scale_of(distinct) == 1):
            metric = replace(metric, percent=is_share, bounds=SHARE if is_share else UNBOUNDED)
        grades = {name: np.where(labelled, own, np.nan) for name, own in given.items()}
        half = int((has.any(axis=0) & ~labelled).sum())
        pad = _PREFERENCE_PAD if dataset.preference else _pad(distinct, metric)
        return cls(metric, grades, labelled, half, distinct, pad)


def _pad(distinct: Floats, metric: MetricDefinition) -> float:
    """Return how much to pad the uncertainty of an automatic judge's score, to be safe.

    People check only some of the judge's grades, so they may miss its rare mistakes.
    """
    # Count the squared error of two extra mistakes, each of one step between neighbouring grades.
    # `distinct` lists the grades that people used, such as 1 to 5.
    if is_binary(distinct) or len(distinct) < 2 or metric.of_draws:
        return 2.0
    return float(2 * np.diff(distinct).min() ** 2) if len(distinct) <= _MOST_RATINGS else 0.0


def scale_of(grades: Floats) -> float:
    """Guess the highest possible grade: 1, 5, 10 or infinity, whichever is the lowest that fits."""
    return next(top for top in (1, 5, 10, math.inf) if np.abs(grades).max() <= top)


def _by_example(model: str, run: Run, examples: int, metric: MetricDefinition) -> Floats:
    """Return the grade that people gave the model on each example; NaN if grades are lacking.

    Several answers to one example are averaged, unless `metric` combines them, as pass@5 does.
    """
    if run.human is None:
        raise InputError(
            f"{flag('human')} gives no grades for {model}. Name a column for each model."
        )
    grades = run.human.numbers()
    example, graded = np.arange(examples) if run.example is None else run.example, ~np.isnan(grades)
    draws = sum_by(example, graded, examples)
    totals = sum_by(example[graded], grades[graded], examples)
    if metric.of_draws is None:
        return np.divide(totals, draws, out=np.full(examples, np.nan), where=draws > 0)
    if not is_binary(grades[graded]):
        raise InputError(
            f"{metric.name} needs each sample graded 1 or 0, and {run.human.place()} has other "
            f"values. Name a pass-or-fail column with {flag('human')}."
        )
    return np.where(draws >= metric.least_draws, metric.of_draws(draws, totals), np.nan)


class Judged(OverExamples):
    """Estimates the mean grade that people would give each model, from their grades of some rows.

    An automatic judge's grades of all the rows make it more precise (prediction-powered inference).
    """

    def __init__(self, judge: Pooled, people: HumanGrades, structure: Structure) -> None:
        assert judge.by_row is not None
        self.judge, self.scores, self.pad = judge, judge.by_row.scores, people.pad
        self.metric, self.rows, self.is_weighted = people.metric, judge.rows, judge.is_weighted
        self.human = {name: structure.kept(own) for name, own in people.grades.items()}
        self.labelled = structure.kept(people.labelled)
        self.labels = int(self.labelled.sum())
        self.weights = judge.examples.sizes if judge.is_uneven else None

    @cached_property
    def _values(self) -> dict[str, float]:
        """Each model's mean grade as people would give it, estimated with the judge's help."""
        # One regression slope of people's grades on the judge's serves all the models, so that the
        # differences between these values match the tested ones.
        if not self.labels:
            return dict.fromkeys(self.human, math.nan)
        judge, human = (
            np.array([each[m] for m in self.human]) for each in (self.scores, self.human)
        )
        sizes = self.judge.examples.sizes
        shares = sizes[self.labelled] / sizes[self.labelled].sum()
        x, y = ((each - each.mean(axis=0))[:, self.labelled] for each in (judge, human))
        shifts = (judge - judge.mean(axis=0)) @ sizes / sizes.sum() - x @ shares
        x -= (x @ shares)[:, None]
        varies = np.abs(x).max() > 1e-6 * np.ptp(judge - judge.mean(axis=0))
        slope = (
            max((x * y).sum(axis=0) @ shares / ((x * x).sum(axis=0) @ shares), 0) if varies else 0
        )
        level = self.corrected(judge.mean(axis=0), human.mean(axis=0), None).estimate
        values = np.clip(level + y @ shares + slope * shifts, *self.metric.bounds)
        return dict(zip(self.human, values.tolist(), strict=True))

    def value(self, model: str) -> float:
        return self._values[model]

    def why_undefined(self, model: str) -> str | None:
        return None if self.labels else "no example has a human label"

    def gaps(self, model: str, baseline: str | None) -> tuple[Floats, Floats]:
        """Return how far `model` leads `baseline` on each example: (by the judge, by people).

        With no `baseline`, return `model`'s own grades.
        """
        if baseline is None:
            return self.scores[model], self.human[model]
        return self.scores[model] - self.scores[baseline], self.human[model] - self.human[baseline]

    def corrected(self, judge: Floats, human: Floats, grouping: Grouping | None) -> Corrected:
        groups = grouping.units.of_example if grouping else None
        return corrected_mean(judge, human, groups, self.pad, self.weights)

    def estimate(self, model: str, baseline: str | None, grouping: Grouping | None) -> Estimate:
        found = self.corrected(*self.gaps(model, baseline), grouping)
        if not found.variance > 0:
            return Estimate(found.estimate, math.nan, 0, why_not="the human labels do not vary")
        return Estimate(found.estimate, found.variance, found.df)

    def grouping(self, partition: Partition) -> Grouping:
        return self.judge.grouping(partition)

    def obstacle(self, grouping: Grouping | None) -> str | None:
        if self.labels < _LEAST_LABELS:
            labels = count(self.labels, "human label is", "human labels are")
            return f"{labels} too few; {_LEAST_LABELS} are needed"
        groups = len(np.unique(grouping.units.of_example[self.labelled])) if grouping else math.inf
        if groups < _LEAST_LABELLED_GROUPS:
            return (
                f"human labels in {count(groups, 'group')} are too few; "
                f"{_LEAST_LABELLED_GROUPS} groups are needed"
            )
        return self.judge.obstacle(grouping)
