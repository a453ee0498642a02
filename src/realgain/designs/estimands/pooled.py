"""Computes a model's metric over all the rows at once, and averages it over training runs."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from realgain.arrays import Floats, is_binary, sum_by
from realgain.designs.estimands.base import OverExamples
from realgain.designs.estimate import GROUP, Estimate
from realgain.designs.sample import Sample
from realgain.designs.structure import Grouping, Partition, Structure
from realgain.metrics.answers import ModelAnswers
from realgain.metrics.scorer import Answers, Units
from realgain.records import Check, Comparison
from realgain.stats import weights
from realgain.stats.influence import Influence
from realgain.stats.resampling import Resampling


def with_weights(answers: ModelAnswers, structure: Structure) -> tuple[ModelAnswers, Units]:
    """Apply the data's weight column, if it has one, to the models' outputs.

    Returns (the weighted outputs, a `Units` object that holds each row's weight).
    """
    rows = Units.rows(structure.size)
    if (column := structure.dataset.examples.column("weight")) is None:
        return answers, rows
    sizes = structure.kept(column.numbers())
    sizes = sizes / sizes.max()
    sizes /= sizes.mean()
    runs = {
        name: [replace(run, weight=run.weight * sizes[run.example]) for run in own]
        for name, own in answers.runs.items()
    }
    return replace(answers, runs=runs), replace(rows, sizes=sizes)


class Pooled(OverExamples):
    """Computes each model's metric over all the rows at once, rather than by task or by fold."""

    def __init__(self, runs: Mapping[str, Sequence[Sample]], *, is_weighted: bool = False) -> None:
        """Store the data to score. `runs` maps each model's name to one `Sample` per training run.

        Each `Sample` holds that run's outputs, and all cover the same rows.
        """
        self.runs, self.is_weighted = runs, is_weighted
        first = next(iter(runs.values()))[0]
        self.metric, self.examples, self.resampling = first.metric, first.units, first.resampling
        self.rows = round(self.examples.counts.sum())
        self.by_row = first if all(len(own) == 1 for own in runs.values()) else None
        self.is_uneven = is_weighted and not (self.examples.sizes == 1).all()

    @classmethod
    def of(cls, answers: ModelAnswers, structure: Structure, resampling: Resampling) -> Self:
        answers, rows = with_weights(answers, structure)
        models = answers.runs.items()
        samples = [
            Sample(
                answers.metric, {m: own[n] for m, own in models if n < len(own)}, rows, resampling
            )
            for n in range(max(len(own) for _, own in models))
        ]
        runs = {name: samples[: len(own)] for name, own in models}
        return cls(runs, is_weighted=structure.has("weight"))

    @classmethod
    def of_sample(cls, rows: Sample, *, is_weighted: bool = False) -> Self:
        return cls({name: [rows] for name in rows.answers}, is_weighted=is_weighted)

    def run_values(self, model: str) -> Floats:
        return np.array([run.value(model) for run in self.runs[model]])

    def value(self, model: str) -> float:
        return self.by_row.value(model) if self.by_row else float(self.run_values(model).mean())

    def answers(self, model: str) -> Answers:
        return self.runs[model][0].answers[model]

    def influences(self, model: str, units: Units | None = None) -> list[Influence]:
        """Return, for each training run, how the model's score changes as each row is left out.

        If `units` is given, whole groups of rows are left out instead.
        """
        runs = self.runs[model]
        return [(run.regrouped(units) if units else run).influence(model) for run in runs]

    def row_influence(self, model: str) -> Floats | None:
        if len(self.examples) != self.rows or self.runs[model][0].is_summary:
            return None
        residuals = [run.residuals for run in self.influences(model)]
        return residuals[0] if len(residuals) == 1 else np.mean(residuals, axis=0)

    def grouping(self, partition: Partition) -> Grouping:
        groups = Units.groups(partition.codes)
        sizes = sum_by(groups.of_example, self.examples.sizes)
        return Grouping(partition, replace(groups, sizes=sizes))

    def estimate(self, model: str, baseline: str | None, grouping: Grouping | None) -> Estimate:
        assert self.by_row is not None
        if grouping:
            codes = GROUP, grouping.partition.present()
            return Estimate.of(self.by_row.regrouped(grouping.units), model, baseline, codes)
        found = Estimate.of(self.by_row, model, baseline)
        return replace(found, df=self.df) if self.is_uneven else found

    def resampler(self, model: str, units: Units) -> Callable[[Floats], Floats]:
        each = [run.scorers[model].resampler(units) for run in self.runs[model]]
        return lambda draws: np.mean([value(draws) for value in each], axis=0)

    def count_differing(self, baseline: str, candidate: str, units: Units | None) -> int | None:
        if self.by_row:
            sample = self.by_row.regrouped(units) if units else self.by_row
            return sample.count_differing(baseline, candidate)
        runs = [(run, name) for name in (baseline, candidate) for run in self.runs[name]]
        answers = {str(n): run.answers[name] for n, (run, name) in enumerate(runs)}
        scorers = {str(n): run.scorers[name] for n, (run, name) in enumerate(runs)}
        every = Sample(self.metric, answers, units or self.examples, self.resampling, scorers)
        return int(np.any([every.differing("0", name) for name in list(answers)[1:]], axis=0).sum())

    # Sample weights

    @cached_property
    def df(self) -> float:
        """The number of rows minus 1, or less with uneven weights. Less gives wider intervals."""
        # These are the t-test's degrees of freedom.
        if not self.is_uneven:
            return self.rows - 1
        return weights.weighted_df(self.examples.shares, self.examples.counts)

    @cached_property
    def worth(self) -> float:
        """How many unweighted rows would give a score as precise as these weighted rows do."""
        return weights.effective_rows(self.examples.shares, self.examples.counts)

    @cached_property
    def has_binary_outputs(self) -> bool:
        rows = self.by_row
        return bool(
            rows and rows.scores and all(is_binary(a.output) for a in rows.answers.values())
        )

    def obstacle(self, grouping: Grouping | None) -> str | None:
        if not self.is_uneven or self.rows < 2 or self.df >= weights.LEAST_DF:
            return None
        heaviest = self.examples.shares.max()
        return f"a few rows hold nearly all the weight, the heaviest {heaviest:.0%} of it"

    def findings(self, comparisons: Sequence[Comparison]) -> Iterator[Check]:
        if self.is_uneven and self.df < weights.SOUND_DF:
            yield Check(
                "assumptions",
                "warn",
                f"A few heavy rows decide the result: the heaviest has "
                f"{self.examples.shares.max():.0%} of the weight, so the interval is rough.",
                "Add examples like the heavy ones, or cap the weights if that suits the question.",
            )

    def notes(self, comparisons: Sequence[Comparison]) -> list[str]:
        if not self.is_weighted:
            return []
        return [
            f"With these weights, the {self.rows:,} rows are worth about {self.worth:,.0f} of "
            "equal weight."
        ]
