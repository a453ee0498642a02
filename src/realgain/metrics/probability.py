"""Defines the metrics, such as log loss, that are computed from class probabilities or scores."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from realgain import vocabulary
from realgain.arrays import Array, Floats
from realgain.data.dataset import Dataset
from realgain.data.probabilities import with_matrices_by_class
from realgain.errors import InputError
from realgain.findings import Doubt, Finding, OtherOptions, note
from realgain.flags import flag
from realgain.metrics import ranked
from realgain.metrics.calibration_error import CalibrationError, gaps_by_bin
from realgain.metrics.classification import positive_class, positive_column
from realgain.metrics.definition import (
    NOT_NEGATIVE,
    SHARE,
    Decoded,
    InputKind,
    MetricDefinition,
    RunOutputs,
)
from realgain.metrics.logits import with_probabilities
from realgain.metrics.operating_point import Sensitivity, specificity_at
from realgain.metrics.parameters import refusal, share, whole_number
from realgain.metrics.scorer import Answers
from realgain.metrics.shapes import Shape
from realgain.metrics.top_rows import TopRows
from realgain.options import Options
from realgain.phrases import cited, count, quoted
from realgain.readers.column import Column, class_name, natural_order
from realgain.records import Check
from realgain.stats.ranks import midranks

_EPSILON = float(np.finfo(float).eps)
# With fewer rows beyond an operating point's threshold, the checklist warns.
_LEAST_BEYOND_THRESHOLD = 5
# ECE keeps a column of terms for each bin, so this limits its memory.
_MOST_BINS = 100


def _decode(metric: MetricDefinition, dataset: Dataset, options: Options) -> Decoded:
    dataset, notes = with_probabilities(dataset)
    label, runs, asked = metric.label_of(dataset), dataset.runs(), options.positive
    codes, names = label.classes().codes, label.classes().names
    if len(names) < 2 and metric.takes.ranked:
        raise InputError(
            f"{metric.name} needs both classes, and {label.place()} has only {cited(names)}. "
            "Add examples of the other class."
        )
    by_class = [{class_name(n): cells for n, cells in r.class_probabilities.items()} for r in runs]
    classes = names + sorted(set().union(*by_class) - set(names))
    if all(by_class) and len(classes) > 2 and asked is None and not metric.is_thresholded:
        tables = [_distribution(metric, columns, classes) for columns in by_class]
        return Decoded(codes, [_with_worst(metric, table) for table in tables], notes=notes)

    # With a column for each class, AUC and the losses are the same whichever is positive.
    is_symmetric = all(by_class) and (metric.is_auc or not metric.takes.ranked)
    if is_symmetric and asked is None and "1" not in names:
        positive = len(names) - 1
    else:
        positive = positive_class(metric, label, asked)
    columns = [positive_column(metric, run, label, positive, asked) for run in runs]
    scores = [_with_worst(metric, _numbers(metric, column)) for column in columns]
    return Decoded(codes == positive, scores, notes=notes)


def _decode_top(metric: MetricDefinition, dataset: Dataset, options: Options, k: int) -> Decoded:
    """Score a row 1 if its label is among the model's k highest-scored classes, and else 0.

    Of classes with equal scores, the later one ranks higher.
    """
    label, runs = metric.label_of(dataset).classes(), []
    for run in dataset.runs():
        columns = {class_name(name): cells for name, cells in run.class_probabilities.items()}
        if len(columns) <= k:
            raise InputError(
                f"{metric.name} needs a score for each of more than {k:,} classes, and a model has "
                f"{len(columns):,}. Give a prob_<class> column for each class, or an array; for "
                f"lists of the top classes, choose {flag('metric', f'recall@{k}')}."
            )
        classes = sorted({*columns, *label.names}, key=natural_order)
        table = _distribution(metric, columns, classes)
        place = {name: code for code, name in enumerate(classes)}
        truth = np.array([place[name] for name in label.names])[label.codes]
        truth = (truth if run.example is None else truth[run.example])[:, None]
        own = np.take_along_axis(table, truth, axis=1)
        ahead = np.where(np.arange(len(classes)) > truth, table >= own, table > own).sum(axis=1)
        missing = np.isnan(table.sum(axis=1))
        runs.append(RunOutputs((ahead < k) * 1.0, lambda _: np.array(0.0), missing))
    return Decoded(None, runs)


def _numbers(metric: MetricDefinition, column: Column) -> Floats:
    values = metric.numbers_in(column)
    if not metric.takes.ranked and (outside := (values < 0) | (values > 1)).any():
        row = int(outside.argmax())
        raise InputError(
            f"{column.place(row)} is {values[row]:g}, and {metric.name} needs probabilities from "
            f"0 to 1. Convert logits or percentages first, or choose {flag('metric', 'roc-auc')}."
        )
    return values


def _distribution(
    metric: MetricDefinition, columns: dict[str, Column], classes: list[str]
) -> Floats:
    first = next(iter(columns.values()))
    if absent := [name for name in classes if name not in columns]:
        raise InputError(
            f"{first.place()} has no probability beside it for the class {cited(absent)}. "
            "Give a prob_<class> column for every class."
        )
    table = np.array([_numbers(metric, columns[name]) for name in classes]).T
    if not metric.takes.ranked and (off := np.abs(table.sum(axis=1) - 1) > 0.02).any():
        row = int(off.argmax())
        raise InputError(
            f"{first.place(row)}: the classes' probabilities add up to {table[row].sum():g}, "
            f"and {metric.name} needs 1. Normalise each row."
        )
    return table


def _with_worst(metric: MetricDefinition, values: Floats) -> RunOutputs:
    def worst(truth: Array) -> Floats:
        low, high = (np.nanmin(values) - 1, np.nanmax(values) + 1) if metric.takes.ranked else SHARE
        if values.ndim == 1:
            return np.where(truth, low, high)
        classes = np.arange(values.shape[1])
        if metric.takes.ranked:
            return np.where(truth[:, None] == classes, low, high)
        # Probabilities add up to 1, so all of it goes to one wrong class.
        return 1.0 * ((truth[:, None] + 1) % len(classes) == classes)

    return RunOutputs(values, worst)


def _rank_toward_own_class(truth: Any, scores: Floats) -> Floats:
    if scores.ndim == 1:
        return np.where(truth, 1, -1) * midranks(scores)
    return np.apply_along_axis(midranks, 0, scores)[np.arange(len(truth)), truth]


def _log_loss(truth: Any, probability: Floats, epsilon: float = _EPSILON) -> Floats:
    if probability.ndim == 1:
        of_truth = np.where(truth, probability, 1 - probability)
    else:
        of_truth = probability[np.arange(len(truth)), truth]
    return -np.log(np.clip(of_truth, epsilon, 1 - epsilon))


def _for_precision(metric: MetricDefinition, dataset: Dataset, _: Options) -> MetricDefinition:
    """Return the log loss metric, set to keep probabilities a float32 epsilon away from 0 and 1.

    If no model's output is float32, `metric` is returned unchanged.
    """
    # All models are clipped alike, so that a probability of 0 costs each of them the same.
    # scikit-learn also clips float32 at float32's epsilon.
    if all(column.values.dtype != pl.Float32 for run in dataset.runs() for column in run.columns()):
        return metric
    return replace(metric, terms=partial(_log_loss, epsilon=float(np.finfo(np.float32).eps)))


def _brier(truth: Any, probability: Floats) -> Floats:
    if probability.ndim == 1:
        return (probability - truth) ** 2
    return ((probability - (truth[:, None] == np.arange(probability.shape[1]))) ** 2).sum(axis=1)


PROBABILITIES = InputKind(
    output_type="probability",
    decode=_decode,
    shapes=frozenset({Shape.CLASSES, Shape.SCORES, Shape.CLASS_SCORES}),
    needs="one class in each row, and a score for the positive class or for each class",
)
"""True or false labels with one column, or the classes' numbers with a column for each class."""
CLASS_SCORES = replace(PROBABILITIES, merit=_rank_toward_own_class, ranked=True)
"""The same, on any scale."""

_ranking = partial(MetricDefinition, takes=CLASS_SCORES, bounds=SHARE, weighs_classes_equally=True)
_loss = partial(MetricDefinition, takes=PROBABILITIES, higher_is_better=False, bounds=NOT_NEGATIVE)


def _top_accuracy(value: str) -> MetricDefinition:
    k = whole_number("accuracy", value, "the number of top classes", 5)
    return MetricDefinition(
        name=f"accuracy@{k}",
        takes=replace(CLASS_SCORES, decode=partial(_decode_top, k=k), merit=None),
        bounds=SHARE,
        percent=True,
        with_value=_top_accuracy,
    )


def _rows_of_class(answers: Answers, positive: bool) -> float:
    """Count the positive rows, or the negative ones. A row with a weight of 2 counts twice."""
    return float(answers.weight.sum(where=answers.truth == positive))


def _operating_point(stem: str, value: str) -> MetricDefinition:
    is_sensitivity = stem == "sensitivity"
    held = "specificity" if is_sensitivity else "sensitivity"
    level = share(stem, value, f"the {held} to hold", 0.9)

    def decode(metric: MetricDefinition, dataset: Dataset, options: Options) -> Decoded:
        decoded = _decode(metric, dataset, options)
        beyond = int(np.sum(decoded.truth != is_sensitivity) * min(level, 1 - level) + 1e-9)
        if beyond < _LEAST_BEYOND_THRESHOLD:
            kind = "negative" if is_sensitivity else "positive"
            message = f"The threshold of {metric.name} rests on just {count(beyond + 1, kind)}."
            remedy = f"Add {kind} examples; until then the interval is rough."
            decoded.notes.append(Check("assumptions", "warn", message, remedy))
        return decoded

    def for_ties(metric: MetricDefinition, dataset: Dataset, options: Options) -> MetricDefinition:
        """Return `metric`, marked as not smooth if a model gives many rows the same score.

        Its error bars then come from recomputing it on random samples of the rows, not a formula.
        """
        # The usual formula understates the uncertainty then, because a small move of the threshold
        # reclassifies all the tied rows at once.
        decoded = _decode(metric, dataset, options)
        measured = np.asarray(decoded.truth) == is_sensitivity
        for run, outputs in zip(dataset.runs(), decoded.runs, strict=True):
            scores = outputs.values[measured if run.example is None else measured[run.example]]
            most_tied = np.unique(scores, return_counts=True)[1].max(initial=0)
            if most_tied > max(2, len(scores) ** 0.5 / 3):
                return replace(metric, smooth=False)
        return metric

    scorer = Sensitivity if is_sensitivity else specificity_at
    return _ranking(
        name=f"{stem}@{level:g}",
        takes=replace(CLASS_SCORES, decode=decode),
        scorer=lambda answers: scorer(answers, level),
        trials=partial(_rows_of_class, positive=is_sensitivity),
        percent=True,
        is_thresholded=True,
        adapt=for_ties,
        with_value=partial(_operating_point, stem),
    )


def _calibration_error(value: str | None = None) -> MetricDefinition:
    bins = 10 if value is None else whole_number("ece", value, "the number of bins", 15)
    if bins > _MOST_BINS:
        raise refusal("ece", str(value), f"the number of bins, at most {_MOST_BINS}", 15)

    def decode(metric: MetricDefinition, dataset: Dataset, options: Options) -> Decoded:
        if dataset.examples.fold is not None or dataset.examples.dataset is not None:
            raise InputError(
                f"{metric.name} comes out too high on each fold or data set, and more so for some "
                f"models than for others. Choose {flag('metric', 'brier')} or log-loss."
            )
        return _decode(metric, dataset, options)

    return _loss(
        name="ece" if value is None else f"ece@{bins}",
        takes=replace(PROBABILITIES, decode=decode),
        terms=partial(gaps_by_bin, bins=bins),
        scorer=CalibrationError,
        bounds=SHARE,
        with_value=_calibration_error,
    )


def among_top_rows(stem: str, k: int) -> MetricDefinition:
    """Build a metric such as `precision@100`, on the k rows that a classifier scores highest.

    `stem` is "precision" or "recall".
    """

    def decode(metric: MetricDefinition, dataset: Dataset, options: Options) -> Decoded:
        is_weighted = dataset.examples.column("weight") is not None
        if k >= len(dataset.examples) or is_weighted or options.planned:
            raise InputError(
                f"{metric.name} on a classifier's scores needs a finished test set of over {k:,} "
                f"rows, without weights. Choose {flag('metric', 'average-precision')}; or for a "
                f"ranked list within each value of a column, name it with {flag('query')}."
            )
        # Arrays were kept as lists, since the same name scores rankings.
        dataset = with_matrices_by_class(dataset, replace(options, output_types=frozenset()))
        decoded = _decode(metric, dataset, options)
        if any(len(np.unique(run.values[~run.absent()])) < 3 for run in decoded.runs):
            raise InputError(
                f"{metric.name} needs ranked lists, or a score for each row, and a model gives "
                f"only classes. Name the scores with {flag('probability')}, or choose "
                f"{flag('metric', stem)}."
            )
        message = f"{metric.name} is among the {k:,} highest-scoring of all the rows."
        doubts = _doubts_of_one_list(metric, dataset, message)
        return replace(decoded, notes=[*decoded.notes, *(doubts or [note(message)])])

    return _ranking(
        name=f"{stem}@{k}",
        takes=replace(CLASS_SCORES, decode=decode),
        scorer=partial(TopRows, k=k, is_recall=stem == "recall"),
        trials=partial(_rows_of_class, positive=True) if stem == "recall" else lambda _: k,
        percent=True,
        is_thresholded=True,
    )


def _doubts_of_one_list(metric: MetricDefinition, dataset: Dataset, message: str) -> list[Finding]:
    """Warn that a metric such as `precision@10` may be meant per user, not over all the rows.

    Returns one warning, with `message` as its text, for each column that looks like a user id.
    """
    examples = dataset.examples
    return [
        Doubt(
            headline=f"each {quoted([column.name])} may have a ranked list of its own",
            message=message,
            remedy=f"For a list within each, add {flag('query', column.name)}.",
            reading=OtherOptions(f"with {flag('query', column.name)}", {"query": column.name}),
            metric=metric.name,
        )
        for column in (*examples.id, *examples.columns("group"), *examples.roleless)
        if column.name in vocabulary.GROUP and 2 * column.values.n_unique() <= len(column)
    ]


METRICS = (
    _top_accuracy("5"),
    _operating_point("sensitivity", "0.9"),
    _operating_point("specificity", "0.9"),
    _ranking(name="roc-auc", scorer=ranked.roc_auc, is_auc=True),
    _ranking(name="average-precision", scorer=ranked.average_precision),
    _loss(name="log-loss", terms=_log_loss, adapt=_for_precision),
    _loss(name="brier", terms=_brier, bounds=(0, 2)),
    _calibration_error(),
)
