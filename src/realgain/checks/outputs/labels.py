"""Detect misread labels: placeholders, several labels in one cell, or very unequal classes."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from realgain.analysis.readings import OtherAnalysis
from realgain.arrays import Bools, Floats
from realgain.checks.outputs.inspection import Inspection, Outputs, with_outputs
from realgain.checks.outputs.numbers import code_for_none
from realgain.findings import Doubt, OtherOptions, Reading
from realgain.flags import flag
from realgain.metrics.classification import CLASSES
from realgain.metrics.multilabel import for_lists
from realgain.phrases import cited, count
from realgain.readers.cells import as_text
from realgain.readers.column import Column

_NO_LABEL = {"-100", "-1", "255", "-999", "999", "-", "?", "unknown", "ignore", "unlabeled"}
_NO_LABEL |= {"unlabelled", "void", "pad", "<pad>", "[pad]", "n/a", "missing", "skip"}
IMBALANCED = 0.8
"""The share of the labels in one class from which accuracy may mislead."""
"""The share of the commonest class from which on accuracy says little about the others."""
_NEAR_MISSES = 0.2
"""Labels may be quantities if this share of wrong answers, beyond chance, is out by just one."""
_WHOLE = re.compile(r"-?\d+")


def unpredicted(seen: Inspection) -> Doubt | None:
    """Flag as a suspected mistake a label that no model predicts and that may mean "no label".

    Such a label is flagged if it is common, or is named like a placeholder, such as -100.
    """
    label = seen.dataset.examples.label
    if label is None or seen.kind not in ("class", "probability"):
        return None
    classes = label.classes()
    if len(classes.names) < 3:
        return None
    if seen.kind == "probability":
        # One score for the positive class predicts no other, so only the name can tell.
        is_predicted = np.ones(len(classes.names), dtype=bool)
        is_predicted[0] = classes.names[0] not in ("-100", "-999")
    else:
        if seen.metric.takes is not CLASSES and seen.analysis.options.threshold is not None:
            return None
        decoded = seen.classes
        size = len(classes.names) + 1
        counts = sum(np.bincount(run.values + 1, minlength=size)[1:size] for run in decoded.runs)
        is_predicted = np.asarray(counts) > 0
    if is_predicted.all() or is_predicted.sum() < 2:
        return None
    sizes = np.bincount(classes.codes)
    common = max(0.1 * sizes.sum(), 20, sizes[is_predicted].min())
    for code in np.flatnonzero(~is_predicted):
        name = classes.names[code]
        is_in_sequence = name.isdecimal() and str(int(name) - 1) in classes.names
        if sizes[code] >= common or (name.lower() in _NO_LABEL and not is_in_sequence):
            found = f"No model ever predicts the label {cited([name])}"
            return _doubt(seen, name, classes.codes == code, found)
    return None


def joined(seen: Inspection) -> Doubt | None:
    """Flag as a suspected mistake labels such as `cat|dog` that were read as a single class."""
    label = seen.dataset.examples.label
    if label is None or seen.kind != "class" or label.is_nested():
        return None
    if seen.metric.name not in ("micro-f1", "macro-f1", "weighted-f1"):
        return None
    names = set(label.classes().names)
    for mark in "|;, ":
        parts = {name: {part.strip() for part in name.split(mark)} for name in sorted(names)}
        lists = [name for name, own in parts.items() if len(own) > 1 and own <= names]
        if len(lists) >= max(2, len(names) / 4):
            return seen.doubt(
                headline="each combination of labels was taken for one class",
                message=f"{cited(lists[:1])} looks like several labels, and counts as one class.",
                remedy='To score each label, write every cell as a list, such as ["a", "b"].',
                reading=_as_sets(seen, mark),
            )
    return None


def _as_sets(seen: Inspection, mark: str) -> Reading:
    def split(column: Column) -> Column:
        parts = as_text(column.values).str.split(mark)
        return replace(column, values=parts.list.eval(pl.element().str.strip_chars().unique()))

    dataset = with_outputs(seen.dataset, seen.metric, split)
    examples = dataset.examples.with_role("label", split(seen.metric.label_of(dataset)))
    dataset = replace(dataset, examples=examples)
    metric = for_lists(seen.metric, dataset, seen.analysis.options)
    analysis = replace(seen.analysis, dataset=dataset, metrics=[metric])
    return OtherAnalysis("with each cell as a set of labels", analysis)


def imbalanced(seen: Inspection) -> Doubt | None:
    """Flag the default metric, accuracy, as a suspected mistake if most labels are one class.

    Most means 80% or more. It is reported only if balanced accuracy would change the result.
    """
    if not _is_default_accuracy(seen):
        return None
    sizes = np.bincount(truth := np.asarray(seen.decoded.truth))
    if not IMBALANCED * len(truth) <= sizes.max() < len(truth):
        return None
    rare = 1 - sizes.max() / len(truth)
    boldness = [np.mean(run.values != sizes.argmax()) / rare for run in seen.runs]
    accuracies = [np.mean(run.values == run.truth) for run in seen.runs]
    return Doubt(
        headline="accuracy rewards ignoring the rare class",
        message=f"No metric was named, and {1 - rare:.0%} of the labels are one class.",
        remedy=f"Choose {flag('metric', 'balanced-accuracy')} or {flag('metric', 'f1')} if the "
        f"rare class matters more, or {flag('metric', 'accuracy')} if every row counts alike.",
        reading=OtherOptions("by balanced accuracy", {"metric": "balanced-accuracy"}),
        metric=seen.metric.name,
        quiet=True,
        only_reversal=not has_given_up(np.array(boldness), np.array(accuracies)),
    )


def has_given_up(on_rare: Floats, accuracies: Floats) -> bool:
    """Whether the most accurate model all but ignores the rare classes, unlike another model.

    `on_rare` has the share of the rare rows that each model finds, or predicts.
    """
    # Accuracy and balanced accuracy often differ in significance. Only in this case does it matter.
    return bool(on_rare[accuracies.argmax()] < min(0.25, on_rare.max() / 3))


def counted(seen: Inspection) -> Doubt | None:
    """Flag the default metric, accuracy, as a suspected mistake if the labels look like ratings.

    The sign is that wrong answers are often off by exactly one, as with ratings or counts. It is
    reported only if mean absolute error would pick the other winner.
    """
    if not _is_default_accuracy(seen):
        return None
    label = seen.metric.label_of(seen.dataset)
    if len(names := label.classes().names) < 3 or not all(map(_WHOLE.fullmatch, names)):
        return None
    numbers, by_chance = np.array(names, dtype=float), 2 / len(names)

    def is_near(run: Outputs) -> bool:
        wrong = (run.values != run.truth) & (run.values < len(names))
        gaps = abs(numbers[run.values[wrong]] - numbers[run.truth[wrong]])
        return (gaps == 1).sum() > (by_chance + _NEAR_MISSES * (1 - by_chance)) * len(gaps)

    if not any(map(is_near, seen.runs)):
        return None
    return Doubt(
        headline="the labels may be quantities, and accuracy ignores how far off an answer is",
        message="No metric was named, and wrong answers are near the labels, as with counts.",
        remedy=f"Choose {flag('metric', 'mae')} for quantities, or {flag('metric', 'accuracy')} "
        "for classes.",
        reading=OtherOptions("by mean absolute error", {"metric": "mae", "test": None}),
        metric=seen.metric.name,
        quiet=True,
        only_reversal=True,
    )


def _is_default_accuracy(seen: Inspection) -> bool:
    is_named = seen.analysis.options.metric or seen.dataset.facts.metrics
    return seen.metric.name == "accuracy" and seen.kind == "class" and not is_named


def unknown_code(seen: Inspection) -> Doubt | None:
    """Flag as a suspected mistake a numeric label, such as −999, that seems to mean "unknown"."""
    truth = seen.decoded.truth
    if seen.kind != "number" or truth is None:
        return None
    code = code_for_none(seen.runs[0].truth)
    if code is None or any(np.any(abs(run.values - code) < 0.5) for run in seen.runs):
        return None
    found = f"No output and no other label comes near the label {code:g}"
    return _doubt(seen, f"{code:g}", truth == code, found)


def _doubt(seen: Inspection, name: str, rows: Bools, found: str) -> Doubt:
    return seen.doubt(
        headline=f"the label {cited([name])} may mean that there is none",
        message=f"{found}, which {count(int(rows.sum()), 'example has', 'examples have')}.",
        remedy=f"If it marks examples that should not count, add {flag('ignore_label', name)}.",
        reading=seen.without(f"without the label {cited([name])}", rows),
    )
