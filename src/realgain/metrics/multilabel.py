"""Multi-label metrics. A row's labels are a list, or a 0 or 1 for each possible label."""

from dataclasses import replace
from typing import Any

import numpy as np

from realgain.arrays import Array, Bools, Floats, Ints, is_binary, sum_by
from realgain.data.dataset import Dataset
from realgain.errors import InputError
from realgain.findings import Finding, note
from realgain.flags import flag
from realgain.metrics import by_class
from realgain.metrics.definition import (
    Decoded,
    InputKind,
    MetricDefinition,
    RunOutputs,
)
from realgain.metrics.entities import doubt_tags
from realgain.metrics.lists import Lists, are_tags, as_lists, first_cell, require_same_lengths
from realgain.metrics.scorer import Answers, ratio
from realgain.metrics.shapes import Shape, shapes_of
from realgain.metrics.summed import of_sums, quotient
from realgain.metrics.thresholds import (
    doubt_scale,
    note_thresholds,
    threshold_for,
    thresholds_by_model,
)
from realgain.options import Options
from realgain.phrases import cited, count
from realgain.records import Check

# Rows × labels, at one byte each: 2 GB for each table.
_MOST_CELLS = 2 * 10**9
# With a rarer label, the checklist warns that macro-F1's interval is rough.
_LEAST_ROWS_WITH_LABEL = 10


def for_lists(metric: MetricDefinition, dataset: Dataset, options: Options) -> MetricDefinition:
    """Return the metric's multi-label form if the labels are lists, and otherwise the metric."""
    label = as_lists(metric.label_of(dataset))
    if label is None or label.items.values.dtype.is_nested():
        return metric
    place, is_accuracy = label.column.place(), metric.name == "accuracy"
    if are_tags(label.items.classes().names):
        return replace(metric, notes=(doubt_tags(metric, "whole sentences", options),))
    if not label.is_indicator() and label.repeats().any():
        if is_accuracy or shapes_of(dataset)[0] is not Shape.LISTS:
            return metric
        raise InputError(
            f"Some lists in {place} repeat an item, so they are sequences and not sets of labels. "
            f"Give a row to each item, and name the sequence with {flag('group')}."
        )
    if metric.name not in _FORMS:
        return metric
    return replace(metric, takes=LABEL_SETS, **_FORMS[metric.name])


def _decode(metric: MetricDefinition, dataset: Dataset, options: Options) -> Decoded:
    """Return labels and outputs as tables of True and False, with a column for each label."""
    label, runs = as_lists(metric.label_of(dataset)), dataset.runs()
    assert label is not None
    outputs = []
    for column in (metric.outputs_of(run) for run in runs):
        if (output := as_lists(column)) is None:
            raise InputError(
                f"{column.place()} holds {first_cell(column)}, and the labels are lists, such as "
                f"{first_cell(label.column)}. Give the predictions as lists too."
            )
        outputs.append(output)
    strays: list[str] = []
    doubts: list[Finding] = []
    if label.is_indicator():
        truth = label.items.numbers().reshape(len(label.lengths), -1) == 1
        thresholds, tables, used = thresholds_by_model(dataset, options), [], {}
        for (model, run), output in zip(dataset.runs_by_model(), outputs, strict=True):
            threshold = None
            if thresholds and not is_binary(output.items.numbers()):
                threshold = threshold_for(model, output.items, thresholds)
                doubts += doubt_scale(model, output.items, thresholds)
                used[model] = thresholds[model]
            tables.append(_indicated(label.take(run.example), output, truth, threshold))
        doubts += note_thresholds(used, "its label")
    else:
        names = label.items.classes().names
        strays = sorted({n for each in outputs for n in _predicted(each, names)} - set(names))
        truth, *tables = (_listed(each, names + strays) for each in (label, *outputs))

    decoded = [
        RunOutputs(t, np.logical_not, o.column.missing())
        for t, o in zip(tables, outputs, strict=True)
    ]
    return Decoded(truth, decoded, strays, _notes(metric, truth) + doubts)


def _indicated(label: Lists, output: Lists, truth: Bools, threshold: float | None) -> Bools:
    require_same_lengths(label, output, "values", "Give one for each label, in the same order.")
    scores, answered = np.zeros((len(output.lengths), truth.shape[1])), ~output.column.missing()
    scores[answered] = output.items.numbers().reshape(-1, truth.shape[1])
    if is_binary(scores):
        return scores == 1
    if threshold is not None:
        return scores >= threshold
    if (truth.sum(axis=1) == 1).all():
        return np.arange(truth.shape[1]) == scores.argmax(axis=1)[:, None]
    usual = 0.5 if scores.min() >= 0 else 0
    raise InputError(
        f"{output.column.place()} holds a score for each label. Say from where on a label counts "
        f"as predicted, as in {flag('threshold', usual)}."
    )


def _predicted(output: Lists, labels: list[str]) -> list[str]:
    names = output.items.classes().names
    is_table = output.is_indicator() and output.lengths.max() > 2
    if names and (is_table or set(names).isdisjoint(labels)):
        raise InputError(
            f"{output.column.place()} holds {first_cell(output.column)}, and the labels list "
            f"classes such as {cited(labels, 3)}. List the predicted classes in the same way."
        )
    return names


def _listed(lists: Lists, names: list[str]) -> Bools:
    if len(lists.lengths) * len(names) > _MOST_CELLS:
        raise InputError(
            f"{lists.column.place()}: {count(len(lists.lengths), 'row')} by {len(names):,} labels "
            f"is over the limit of {_MOST_CELLS:,} cells. Compare on a sample of the rows."
        )
    found, place = lists.items.classes(), {name: code for code, name in enumerate(names)}
    codes = np.array([*(place[name] for name in found.names), -1])[found.codes]
    table = np.zeros((len(lists.lengths), len(names)), dtype=bool)
    table[lists.row[codes >= 0], codes[codes >= 0]] = True
    return table


def _notes(metric: MetricDefinition, truth: Bools) -> list[Finding]:
    message = f"Each row was read as a set of labels, out of {truth.shape[1]:,}."
    if metric.name == "accuracy":
        message += " It is right if it has just the true ones, in any order."
    notes: list[Finding] = [note(message)]
    sizes = truth.sum(axis=0)
    least = sizes.min(where=sizes > 0, initial=len(truth))
    if metric.weighs_classes_equally and least < _LEAST_ROWS_WITH_LABEL:
        message = f"The rarest label has only {count(least, 'row')}."
        remedy = "Add examples of the rare labels; until then the interval is rough."
        notes.append(Check("assumptions", "warn", message, remedy))
    return notes


class _ByLabel(by_class.ByClass):
    """Computes multi-label F1, where each row can have several true and predicted labels."""

    def __init__(self, answers: Answers, terms: by_class.Terms, finish: Any) -> None:
        row, label = np.nonzero(answers.output)
        # A slice in which nothing is labelled or predicted still needs one answer.
        row, label = np.append(row, 0), np.append(label, 0)
        self.state = np.append(answers.output[row[:-1], label[:-1]], 0).astype(np.uint8)
        own = Answers(
            output=label, truth=label, example=answers.example[row], weight=answers.weight[row]
        )
        super().__init__(own, terms, finish)

    def tally(self, truth: Ints, predicted: Ints, weight: Floats, size: int) -> Floats:
        counted = (self.state == 3, self.state >= 2, self.state % 2)
        return np.array([sum_by(truth, weight * each, size) for each in counted])


def _states(truth: Bools, predicted: Bools) -> Array:
    """Encode each (row, label) as 0 (neither), 1 (only predicted), 2 (only true) or 3 (both)."""
    return truth * np.uint8(2) + predicted


def _macro_f1(answers: Answers) -> _ByLabel:
    return _ByLabel(answers, by_class.macro_terms, lambda f1: f1 / answers.output.shape[1])


LABEL_SETS = InputKind(
    output_type="nested",
    decode=_decode,
    shapes=frozenset({Shape.LISTS, Shape.SCORED_LISTS}),
    needs="a list of predicted labels in each row",
    merit=lambda y, p: -(y != p).sum(1),
)

_FORMS: dict[str, dict[str, Any]] = {
    "accuracy": {"terms": lambda y, p: (y == p).all(axis=1)},
    "micro-f1": {
        "terms": lambda y, p: (2 * (y & p).sum(axis=1), y.sum(axis=1) + p.sum(axis=1)),
        "scorer": of_sums(quotient),
    },
    "macro-f1": {"terms": _states, "scorer": _macro_f1},
    "weighted-f1": {
        "terms": _states,
        "scorer": lambda answers: _ByLabel(answers, by_class.weighted_terms, ratio),
    },
}
