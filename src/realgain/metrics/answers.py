"""Converts every model's outputs into the arrays from which a metric is computed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from realgain.arrays import Array, Bools, flat, indexes, is_binary, sum_by
from realgain.data.dataset import Dataset, Run
from realgain.errors import InputError
from realgain.findings import Finding
from realgain.flags import flag
from realgain.metrics.definition import NOT_NEGATIVE, SHARE, MetricDefinition, RunOutputs
from realgain.metrics.scorer import Answers
from realgain.metrics.summed import Mean
from realgain.options import Options
from realgain.phrases import quoted

# Larger terms are refused: their fourth powers would come close to overflowing a float.
_LARGEST_VALUE = 1e70


@dataclass(frozen=True)
class ModelAnswers:
    """Holds the outputs of every run of every model, as arrays ready for one metric to score."""

    metric: MetricDefinition
    runs: Mapping[str, list[Answers]]
    """Each model's runs."""
    stray_classes: Sequence[str] = ()
    notes: Sequence[Finding] = ()

    def take(self, keep: Bools) -> "ModelAnswers":
        runs = {name: [run.take(keep) for run in model] for name, model in self.runs.items()}
        return replace(self, runs=runs).with_classes_counted()

    def with_classes_counted(self) -> "ModelAnswers":
        """Return a copy in which each run's `classes` is the number of classes in use.

        It is counted over the labels and all runs' predictions, so that it is the same for all.
        """
        if self.metric.takes.output_type != "class" or self.metric.terms:
            return self
        every = [run for model in self.runs.values() for run in model]
        used = np.concatenate([every[0].truth, *(run.output for run in every)])
        classes = int(np.count_nonzero(np.bincount(used)))
        runs = {
            name: [replace(run, classes=classes) for run in model]
            for name, model in self.runs.items()
        }
        return replace(self, runs=runs)

    def first_runs(self) -> dict[str, Answers]:
        return {name: runs[0] for name, runs in self.runs.items()}

    def is_right_or_wrong(self) -> bool:
        """Whether the metric is a plain mean of scores that are all 0 or 1."""
        outputs = (run.output for model in self.runs.values() for run in model)
        return self.metric.scorer is Mean and all(is_binary(each) for each in outputs)


def encode(metric: MetricDefinition, dataset: Dataset, options: Options) -> ModelAnswers:
    """Convert every run's output columns into the arrays from which `metric` is computed.

    A missing output gets the worst possible score or, for an unbounded metric such as MSE, the
    worst score that any model got.
    """
    decoded = metric.takes.decode(metric, dataset, options)
    outputs = iter(decoded.runs)
    runs = {
        name: [_answers(metric, run, decoded.truth, next(outputs)) for run in own]
        for name, own in dataset.models.items()
    }
    if metric.scorer is Mean and metric.terms and metric.bounds == NOT_NEGATIVE:
        runs = _with_largest_loss_seen(runs, decoded.runs)
    notes = [*metric.notes, *decoded.notes]
    answers = ModelAnswers(metric, runs, decoded.stray_classes, notes).with_classes_counted()
    if metric.is_graded and answers.is_right_or_wrong():
        return replace(answers, metric=replace(metric, percent=True, bounds=SHARE))
    return answers


def _with_largest_loss_seen(
    runs: dict[str, list[Answers]], outputs: Sequence[RunOutputs]
) -> dict[str, list[Answers]]:
    """Return `runs` with each missing output scored as the worst error that any model made.

    `outputs` has an entry for each run, in order, which says which of its outputs are missing.
    """
    absent = [each.absent() for each in outputs]
    if not any(each.any() for each in absent):
        return runs
    named = [(name, run) for name, own in runs.items() for run in own]
    pairs = list(zip(named, absent, strict=True))
    largest = max(run.output[~gaps].max(initial=0) for (_, run), gaps in pairs)
    filled: dict[str, list[Answers]] = {name: [] for name in runs}
    for (name, run), gaps in pairs:
        losses = np.where(gaps, largest, run.output)
        filled[name].append(replace(run, output=losses))
    return filled


def _answers(
    metric: MetricDefinition, run: Run, truth: Array | None, outputs: RunOutputs
) -> Answers:
    output = outputs.values
    if run.example is None:
        example, weight = indexes(len(output)), flat(len(output))
    else:
        example, weight = run.example, 1 / np.bincount(run.example)[run.example]
        truth = None if truth is None else truth[example]
    if (absent := outputs.absent()).any():
        if outputs.worst is None:
            raise InputError(
                f"Nothing says what the worst output is for the metric {quoted([metric.name])}. "
                f"Use {flag('missing', 'drop')}, or fill in the outputs."
            )
        output = np.where(absent, outputs.worst(truth).T, output.T).T
    if metric.of_draws:
        draws = np.bincount(example)
        answered = np.flatnonzero(draws)
        output = metric.of_draws(draws[answered].astype(float), sum_by(example, output)[answered])
        example, weight = answered, np.ones(len(answered))
    output = metric.terms_of(truth, output)
    is_summed = output.dtype.kind == "f" and not metric.takes.ranked
    if is_summed and max(output.max(), -output.min()) > _LARGEST_VALUE:
        raise InputError(
            f"Some values behind {metric.name} are too large to add up safely (over "
            f"{_LARGEST_VALUE:g}). Rescale them, or blank those that stand for a failure."
        )
    if metric.terms and not metric.takes.has_classes:
        truth = None
    return Answers(output=output, truth=truth, example=example, weight=weight)
