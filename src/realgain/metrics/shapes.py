"""Identifies what kind of data the labels and outputs are, such as classes, text or boxes."""

from dataclasses import dataclass
from enum import Enum

import numpy as np
import polars as pl

from realgain.columns.contents import finite
from realgain.data.dataset import Dataset, Run
from realgain.metrics.lists import Lists, are_tags, as_lists
from realgain.readers.column import Column

MOST_NUMBERED_CLASSES = 20
"""Labels with more different numbers than this may well be quantities."""
# How many cells of a column are looked at to tell its shape.
_SAMPLE = 1000


@dataclass(frozen=True)
class _Description:
    words: str
    usual_metrics: tuple[str, ...]


class Shape(Enum):
    """The kinds of data that a model's labels and outputs can be, such as classes, text or boxes.

    Each kind lists the metrics to suggest for it.
    """

    CLASSES = _Description("a class each", ("accuracy", "macro-f1", "mcc"))
    SCORES = _Description("a class and a score", ("roc-auc", "average-precision"))
    CLASS_SCORES = _Description(
        "a class and a score for each class", ("accuracy", "roc-auc", "log-loss")
    )
    NUMBERS = _Description("a quantity each", ("mae", "rmse", "r2"))
    TEXTS = _Description("a text each", ("bleu", "chrf", "wer"))
    TAGS = _Description("sequences of tags", ("entity-f1",))
    LISTS = _Description("a list each", ("micro-f1", "ndcg@10"))
    SCORED_LISTS = _Description("a list and a score for each of its places", ("ndcg@10", "map"))
    ONE_IN_A_LIST = _Description("one value and a list", ("mrr", "recall@10"))
    ACCEPTED_ANSWERS = _Description("a list of answers and one answer", ("accuracy",))
    JUDGMENTS = _Description("relevance judgments and rankings", ("ndcg@10", "map", "mrr"))
    BOXES = _Description("lists of boxes", ("coco-ap", "coco-ap@0.5"))
    RECORDS = _Description("nested records", ("accuracy",))


SINGLE_VALUES = frozenset({Shape.CLASSES, Shape.SCORES, Shape.NUMBERS})
OF_MASKS = "Accuracy matches masks only whole: score each case, and compare those scores."


def shapes_of(dataset: Dataset) -> list[Shape]:
    """Return what kinds of label and output the runs hold, such as classes, text or boxes.

    Each `Shape` is listed once, the baseline's first.
    """
    label = dataset.examples.label
    assert label is not None
    label = _sample(label)
    return list(dict.fromkeys(_shape(label, run) for run in dataset.runs()))


def of_labels_in_lists(label: Lists) -> Shape | None:
    """Identify labels that are a list in each row, such as entity tags or bounding boxes.

    Returns None if the lists could mean several things, as `[3, 7]` or `["cat", "dog"]` could.
    """
    kind = label.items.values.dtype
    if not kind.is_nested():
        return Shape.TAGS if are_tags(label.items.classes().names) else None
    if not isinstance(kind, pl.Struct):
        return Shape.RECORDS
    if "bbox" in kind.to_schema():
        return Shape.BOXES
    is_judged = len(kind.fields) == 2 and kind.fields[1].dtype.is_numeric()
    return Shape.JUDGMENTS if is_judged else Shape.RECORDS


def are_short_answers(label: Column) -> bool:
    """Whether most labels have fewer than the four words in a row that BLEU looks for."""
    words = _sample(label).values.cast(pl.String).str.count_matches(r"\S+")
    return 2 * (words < 4).sum() > len(words)


def _shape(label: Column, run: Run) -> Shape:
    given = (run.output, run.prediction, run.probability)
    output = next((_sample(each) for each in given if each is not None), None)
    outputs = None if output is None else as_lists(output)
    if (labels := as_lists(label)) is not None:
        if settled := of_labels_in_lists(labels):
            return settled
        if output is None or (outputs is not None and _are_fractions(outputs.items)):
            return Shape.SCORED_LISTS
        return Shape.ACCEPTED_ANSWERS if outputs is None else Shape.LISTS
    if label.is_nested() or (output is not None and outputs is None and output.is_nested()):
        return Shape.RECORDS
    if output is None or (outputs is not None and _are_fractions(outputs.items)):
        return Shape.CLASS_SCORES
    return _of_single_values(label, output) if outputs is None else Shape.ONE_IN_A_LIST


def _of_single_values(label: Column, output: Column) -> Shape:
    # Counting first spares naming thousands of numbers as classes, which is slow.
    if _are_fractions(label) and len(np.unique(finite(label))) > MOST_NUMBERED_CLASSES:
        return Shape.NUMBERS
    classes = label.classes().names
    if _are_fractions(output) and (
        output.values.drop_nulls().n_unique() > 2 * len(classes)
        or not set(output.classes().names) <= set(classes)
    ):
        has_many = label.is_numeric() and len(classes) > MOST_NUMBERED_CLASSES
        return Shape.NUMBERS if has_many or _are_fractions(label) else Shape.SCORES
    if output.values.dtype != pl.String or not output.values.str.contains(r"\S\s+\S").any():
        return Shape.CLASSES
    # A class may have a name of several words, but then the models predict that very name.
    is_class = output.values.is_in(classes).mean()
    are_repeated = 2 * len(classes) <= len(label)
    return Shape.CLASSES if are_repeated and float(is_class) >= 0.9 else Shape.TEXTS  # type: ignore[arg-type]


def _are_fractions(column: Column) -> bool:
    """Whether the cells are numbers, and at least a quarter of them not whole."""
    values = finite(column)
    return len(values) > len(column) / 2 and bool(np.mean(values % 1 > 0) >= 0.25)


def _sample(column: Column) -> Column:
    """Return up to `_SAMPLE` evenly spaced cells that are not blank."""
    if not column.values.null_count():
        return column.take(np.arange(0, len(column), len(column) // _SAMPLE + 1))
    filled = np.flatnonzero(~column.missing())
    return column.take(filled[:: len(filled) // _SAMPLE + 1])
