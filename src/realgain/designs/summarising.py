"""Sets up comparisons of models by a statistic other than the plain mean score.

That is a median or the like (`--summary`), or a ratio to a reference model (`--relative-to`).
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from realgain.arrays import Floats
from realgain.designs.datasets import Datasets
from realgain.designs.estimands.suite import Cells, SuiteMean, cells_of, sizes_of
from realgain.designs.estimands.summaries import GeometricMean, SuiteIqm, SuitePercentile
from realgain.designs.noise.base import NoiseModel
from realgain.designs.noise.cells import runs_within_tasks
from realgain.designs.noise.summaries import Ratios, Relative, SummarisedDatasets
from realgain.designs.structure import Structure
from realgain.errors import InputError
from realgain.flags import flag
from realgain.metrics.answers import ModelAnswers
from realgain.metrics.definition import MetricDefinition
from realgain.metrics.summaries import percentile_of, with_summary_as_scorer
from realgain.metrics.summed import Mean
from realgain.phrases import quoted
from realgain.stats.inference import UNBOUNDED
from realgain.stats.resampling import Resampling

Build = Callable[[MetricDefinition, Cells], NoiseModel]


def of_suite(answers: ModelAnswers, structure: Structure, resampling: Resampling) -> NoiseModel:
    """Set up the comparison of models on a benchmark that has a score for each task and run.

    A model's overall score is its mean, median or the like over the tasks. Returns the object that
    runs the significance tests on that score.
    """
    tasks = structure.partition("task").take(structure.keep)
    names = [(tasks.names or ())[code] for code in tasks.codes]
    metric, cells = answers.metric, cells_of(answers, len(names))
    kind = SuitePercentile if percentile_of(metric.summary) else SuiteMean
    kind = SuiteIqm if metric.summary == "iqm" else kind
    if structure.keep is None and not metric.is_summarised:
        SuiteMean(metric, names, cells).refuse_unlike_scales()
    merged = structure.merged_runs(answers)
    gapped = {name: run for name, run in merged.items() if np.bincount(run).max() > 1}

    def build(metric: MetricDefinition, cells: Cells) -> NoiseModel:
        seeds = {name: structure.seeds[name] for name in cells}
        return runs_within_tasks(kind(metric, names, cells, gapped), seeds, resampling)

    cells = _on_one_scale(cells) if structure.on_one_scale else cells
    return _rescaled(metric, [f"task {quoted([name])}" for name in names], cells, build)


def of_datasets(answers: ModelAnswers, structure: Structure, resampling: Resampling) -> NoiseModel:
    """Set up the comparison of models by their median score, or the like, across data sets.

    Returns the object that runs the significance tests on that overall score.
    """
    plain = Datasets.of(answers, structure, resampling)
    parts = structure.partition("dataset").take(structure.keep)

    def build(metric: MetricDefinition, cells: Cells) -> NoiseModel:
        scores = {name: np.concatenate(own) for name, own in cells.items()}
        return SummarisedDatasets(plain, replace(answers, metric=metric), parts, scores)

    cells: Cells = {name: list(own[:, None]) for name, own in plain.sample.scores.items()}
    cells = _on_one_scale(cells) if structure.on_one_scale else cells
    places = [f"data set {quoted([name])}" for name in parts.sizes()]
    return _rescaled(answers.metric, places, cells, build)


def of_rows(answers: ModelAnswers) -> ModelAnswers:
    """Return `answers` with its metric changed from the rows' mean to, say, their median."""
    metric = answers.metric
    if metric.scorer is not Mean or answers.is_right_or_wrong():
        why = "is right or wrong" if metric.scorer is Mean else "has no score of its own"
        raise InputError(
            f"In {metric.name} each row {why}, so the rows have no useful {metric.summary}. Name "
            f"the score that it is for, as in {flag('summary', f'SCORE={metric.summary}')}."
        )
    if metric.summary == "geomean":
        scores = {name: [run.output for run in runs] for name, runs in answers.runs.items()}
        _require_positive(metric, scores, ["some rows"])
    return replace(answers, metric=with_summary_as_scorer(metric))


def _rescaled(
    metric: MetricDefinition, places: Sequence[str], cells: Cells, build: Build
) -> NoiseModel:
    """Rescale the per-task scores (`cells`) if needed, then set up their comparison with `build`.

    With `--relative-to`, they are divided by that model's scores. For a geometric mean, their
    logarithms are used. `places` names the tasks, for error messages.
    """
    reference, unitless = metric.relative_to, replace(metric, percent=False, bounds=UNBOUNDED)
    if reference is not None and reference not in cells:
        raise InputError(
            f"{flag('relative_to', reference)} must be one of the models that are compared: "
            f"{quoted(cells, 8)}."
        )
    if metric.summary == "geomean":
        _require_positive(metric, cells, places)
        logs: Cells = {name: list(map(np.log, own)) for name, own in cells.items()}
        if reference is not None:
            logs = _each(np.subtract, logs, _means(logs[reference]))
        noise = build(unitless, logs)
        return Ratios(noise, GeometricMean(unitless if reference else metric, noise.estimand))
    if reference is None:
        return build(metric, cells)
    if (unusable := _means(cells[reference]) <= 0).any():
        raise InputError(
            f"{flag('relative_to', reference)} divides by that model's score, which is zero or "
            f"negative in {places[int(unusable.argmax())]}. Choose another model, or put the "
            "scores on one scale beforehand."
        )

    def evenly(*pair: str) -> NoiseModel:
        sizes = np.mean([np.abs(_means(cells[name])) for name in pair], axis=0)
        return build(unitless, _each(np.divide, {name: cells[name] for name in pair}, sizes))

    ratios = _each(np.divide, cells, _means(cells[reference]))

    def unbiased(model: str) -> NoiseModel | None:
        divisors = ratios[reference]
        if min(map(len, divisors)) < 2:
            return None
        # A noisy divisor raises a ratio by its relative variance, which does not average out.
        bias = np.array([1 + cell.var(ddof=1) / len(cell) for cell in divisors])
        own = list(map(np.divide, ratios[model], bias))
        # It also moves the ratio in proportion to that ratio.
        moved = [1 + (cell - 1) * ratio for cell, ratio in zip(divisors, _means(own), strict=True)]
        return build(unitless, {reference: moved, model: own})

    return Relative(build(unitless, ratios), reference, evenly, unbiased)


def _on_one_scale(cells: Cells) -> Cells:
    """Rescale each task's scores so that all tasks have the same average magnitude."""
    sizes = sizes_of(cells)
    typical = np.median(sizes[sizes > 0]) if sizes.any() else 1.0
    return _each(np.multiply, cells, typical / np.where(sizes > 0, sizes, typical))


def _means(cells: Sequence[Floats]) -> Floats:
    return np.array([cell.mean() for cell in cells])


def _each(operation: np.ufunc, cells: Cells, by_task: Floats) -> Cells:
    """Return `operation(scores, by_task[i])` for each model's scores on each task i."""
    return {name: list(map(operation, own, by_task)) for name, own in cells.items()}


def _require_positive(
    metric: MetricDefinition, cells: Mapping[str, Sequence[Floats]], places: Sequence[str]
) -> None:
    for name, own in cells.items():
        for place, cell in zip(places, own, strict=True):
            if cell.min() <= 0:
                raise InputError(
                    f"A geometric mean needs scores above zero, and {metric.name} is "
                    f"{cell.min():.4g} for {name} in {place}. Choose {flag('summary', 'iqm')} "
                    "instead."
                )
