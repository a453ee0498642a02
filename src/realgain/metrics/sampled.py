"""Compute pass@k and pass^k: the chance that any, or all, of k answers to a question pass."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from realgain.arrays import Floats, Ints, is_binary, sum_by
from realgain.data.dataset import Dataset, Run
from realgain.errors import InputError
from realgain.flags import flag
from realgain.metrics.definition import SHARE, Decoded, InputKind, MetricDefinition, RunOutputs
from realgain.options import Options
from realgain.phrases import count, quoted
from realgain.readers.column import Column


def all_pass(k: int, draws: Floats, passes: Floats) -> Floats:
    """Return pass^k for each example: the chance that k of its sampled answers all pass.

    `draws` counts each example's answers, and `passes` those that passed.
    """
    # C(passes, k) / C(draws, k). Only an example whose answers are missing has fewer than k draws.
    # It gets 1 if its stand-in answers all pass, and otherwise 0.
    chance = np.ones(len(draws))
    for taken in range(k):
        chance *= np.where(taken < draws, np.maximum(passes - taken, 0), 1)
        chance /= np.maximum(draws - taken, 1)
    return chance


def any_pass(k: int, draws: Floats, passes: Floats) -> Floats:
    """Return pass@k for each example: the chance that any of k sampled answers passes.

    `draws` counts each example's answers, and `passes` those that passed (Chen et al. 2021).
    """
    return 1 - all_pass(k, draws, draws - passes)


def refuse_few_draws(
    name: str, model: str, draws: Floats, place: Callable[[int], str], examples: Floats | int = 1
) -> None:
    """Raise if an example has too few sampled answers for the metric `name`: 3 for pass@5, say.

    `draws` counts each example's answers, and `place(i)` names example i for the message.
    """
    stem, k = name[:5], int(name[5:])
    if (few := draws < k).any():
        # One entry of `draws` may stand for several examples. `examples` says how many.
        least, short = int(draws.min()), round((few * examples).sum())
        raise InputError(
            f"{name} needs at least {k} samples of each example, and {model} has fewer for "
            f"{count(short, 'example')}: {place(int(draws.argmin()))} has {least}. Sample "
            f"more, or use {flag('metric', f'{stem}{least}')}."
        )


def _decode(metric: MetricDefinition, dataset: Dataset, options: Options) -> Decoded:
    outputs = []
    for model, runs in dataset.models.items():
        for run in runs:
            passed = _passed(metric, run)
            example = np.arange(len(passed)) if run.example is None else run.example
            answered = np.flatnonzero(sum_by(example, ~np.isnan(passed)))
            draws = np.bincount(example)[answered].astype(float)
            refuse_few_draws(metric.name, model, draws, partial(_place, dataset, answered))
            outputs.append(RunOutputs(passed, lambda _: np.array(0.0)))
    return Decoded(None, outputs)


def _place(dataset: Dataset, examples: Ints, index: int) -> str:
    return quoted(dataset.examples.ids(examples[index : index + 1]))


def _passed(metric: MetricDefinition, run: Run) -> Floats:
    column = metric.column_of(run)
    values = column.numbers()
    if (odd := (values != 0) & (values != 1) & ~np.isnan(values)).any():
        row = int(odd.argmax())
        raise InputError(
            f"{metric.name} needs each sample graded 1 or 0, and {column.place(row)} is "
            f"{values[row]:g}. Name a pass-or-fail column with {flag('score')}."
        )
    return values


def _on_score(metric: MetricDefinition, dataset: Dataset, options: Options) -> MetricDefinition:
    """Return `metric`, set to read the column that marks each generated answer as pass or fail.

    Raise unless exactly one score column can be that column.
    """
    runs = dataset.runs()
    scores = list(runs[0].scores)
    graded = [name for name in scores if all(_is_pass_or_fail(run.scores[name]) for run in runs)]
    scores = graded or scores
    if len(scores) != 1:
        choices = f"one of {quoted(scores)}" if scores else "it"
        raise InputError(
            f"{metric.name} needs one column that says whether each sample passed. Name "
            f"{choices} with {flag('score')}."
        )
    return replace(metric, score=scores[0])


def _is_pass_or_fail(column: Column) -> bool:
    return is_binary(column.readable()[~column.missing()])


def _metric(stem: str, value: str) -> MetricDefinition:
    if not value.isdecimal() or not 0 < int(value[:10]) <= 100_000:
        raise InputError(
            f"In the metric {quoted([stem + value])}, k must be a whole number of samples from 1. "
            f"For example: {flag('metric', stem + '5')}."
        )
    return MetricDefinition(
        name=f"{stem}{int(value)}",
        takes=SAMPLED,
        bounds=SHARE,
        percent=True,
        of_draws=partial(any_pass if stem == "pass@" else all_pass, int(value)),
        least_draws=int(value),
        with_value=partial(_metric, stem),
        adapt=_on_score,
    )


SAMPLED = InputKind(output_type="draws", decode=_decode)

METRICS = [_metric("pass@", "1"), _metric("pass^", "1")]
