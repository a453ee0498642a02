"""Sets up a separate test on each data set, for the report's table of models by data sets."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from realgain.arrays import Floats, sum_by
from realgain.data.dataset import Dataset, Run
from realgain.designs import choose_design
from realgain.designs.base import Design
from realgain.designs.estimands.base import Given
from realgain.designs.noise.run_scores import RunScores
from realgain.designs.structure import Structure
from realgain.metrics.answers import ModelAnswers
from realgain.metrics.definition import MetricDefinition
from realgain.metrics.summed import Mean
from realgain.stats.resampling import Resampling


def designs_by_part(
    answers: ModelAnswers, structure: Structure, given: Dataset, resampling: Resampling
) -> dict[str, Design]:
    """Return {data set's name: the object that tests for a difference between models on it}.

    Empty if the input is not divided into data sets. `given` is the whole input, including the data
    sets that were dropped because some model has no results on them.
    """
    # Tasks count as data sets if each has one score for each run.
    role, metric = "dataset" if structure.has("dataset") else "task", answers.metric
    if not structure.has(role):
        return {}
    whole = replace(structure, dataset=given, keep=None)
    is_one_score_each = len(whole.partition(role)) == len(given.examples)
    if is_one_score_each and metric.is_graded and metric.scorer is Mean:
        return _of_scores(metric, whole, role, resampling)
    if role == "task":
        return {}
    # A test or a summary that was named is for the comparison across the data sets.
    answers = replace(answers, metric=replace(metric, summary="mean", relative_to=None))
    structure = replace(structure, options=replace(structure.options, test=None))
    parts, recipe = structure.partition(role).take(structure.keep), choose_design(structure)
    return {
        name: recipe.of(answers.take(own := parts.codes == code), structure.within(own), resampling)
        for code, name in zip(parts.present(), parts.sizes(), strict=True)
    }


class ScoredRuns(RunScores):
    """Holds each model's score in each of its runs on one data set. A model may have no runs."""

    failed: Mapping[str, int]
    """How many of each model's runs failed. Its others are the lucky ones, and are not tested."""


def _of_scores(
    metric: MetricDefinition, structure: Structure, role: str, resampling: Resampling
) -> dict[str, Design]:
    parts, models = structure.partition(role), structure.dataset.models
    by_model = {name: _by_example(metric, runs, structure) for name, runs in models.items()}
    designs = {}
    for example in np.argsort(parts.codes).tolist():
        every = {name: own[example] for name, own in by_model.items()}
        scores = {name: own[np.isfinite(own)] for name, own in every.items()}
        seeds = {
            name: [run.seed for run in runs] if len(runs) > 1 else [None]
            for name, runs in models.items()
        }
        values = {name: float(own.mean()) for name, own in scores.items() if len(own)}
        estimand = Given(metric, max(map(len, scores.values())), values)
        noise = ScoredRuns(estimand, scores, seeds, resampling)
        noise.failed = {name: len(every[name]) - len(scores[name]) for name in models}
        designs[(parts.names or ())[parts.codes[example]]] = Design(noise)
    return designs


def _by_example(metric: MetricDefinition, runs: list[Run], structure: Structure) -> list[Floats]:
    """Return one model's scores as a list with an array for each example.

    Each array has the example's score in each of the `runs`, and NaN where it is missing.
    """
    size = len(structure.dataset.examples)
    scores = [metric.column_of(run).readable() for run in runs]
    examples = [np.arange(size) if run.example is None else run.example for run in runs]
    if len(runs) == 1 and structure.has("run"):
        # Where each data set has seeds of its own, they are stored as one run's draws.
        return [scores[0][examples[0] == example] for example in range(size)]
    means = np.full((len(runs), size), np.nan)
    for row, own, example in zip(means, scores, examples, strict=True):
        present, place = np.unique(example, return_inverse=True)
        row[present] = sum_by(place, own) / np.bincount(place)
    return list(means.T)
