"""Choose the metric from the labels and outputs, when the user names none."""

import numpy as np

from realgain.data.dataset import Dataset
from realgain.errors import InputError
from realgain.flags import flag
from realgain.metrics.classification import classes_among
from realgain.metrics.lists import as_lists
from realgain.metrics.shapes import MOST_NUMBERED_CLASSES, Shape, of_labels_in_lists
from realgain.options import Options
from realgain.phrases import cited
from realgain.readers.column import Column


def evident_metric(dataset: Dataset, options: Options) -> str:
    """Return the name of the default metric for these labels and outputs. Raise if unclear."""
    label = dataset.examples.label
    if label is None:
        raise InputError(
            f"There are no labels to judge the outputs by. Name the true answers with "
            f"{flag('label')}, or already graded values with {flag('score')}."
        )
    if dataset.examples.column("event") is not None:
        return "c-index"
    if "query" in dataset.roles:
        return "ndcg@10"
    if (lists := as_lists(label)) is not None:
        return (of_labels_in_lists(lists) or Shape.RECORDS).value.usual_metrics[0]
    if options.threshold is not None:
        return "accuracy"
    numbers = label.numbers() if label.is_numeric() else None
    if numbers is not None and (numbers % 1).any():
        return "mae"
    outputs = [run.prediction if run.output is None else run.output for run in dataset.runs()]
    given = [column for column in outputs if column is not None]
    names = label.classes().names
    if len(given) < len(outputs):
        # Beside one model's classes, another's probabilities count through their top class.
        return "accuracy" if given and len(names) > 2 else "roc-auc"
    classes = set(names)
    if numbers is not None and len(classes) > MOST_NUMBERED_CLASSES:
        raise InputError(
            f"{label.place()} has {len(classes):,} different whole numbers, which may be classes "
            f"or quantities. Add {flag('metric', 'accuracy')} for classes, or "
            f"{flag('metric', 'mae')} for quantities."
        )
    shares = [_share_among(column, names) for column in given]
    if min(shares) < 1 and len(classes) == 2 and _are_scores(given, classes):
        return "roc-auc"
    # A few answers outside the classes are wrong answers, and the checklist points them out.
    if min(shares) >= 0.9 and len(classes) <= max(MOST_NUMBERED_CLASSES, len(label.values) / 2):
        return "accuracy"
    if min(shares) == 1:
        return "accuracy"
    odd = given[int(np.argmin(shares))]
    strays = [name for name in odd.classes().names if name not in classes] or classes
    raise InputError(
        f"{odd.place()} has values such as {cited(strays, 3)}, and the labels are "
        f"{cited(sorted(classes), 3)}, so the metric is not evident. Spell the classes alike, or "
        f"choose with {flag('metric')} among accuracy for classes, mae for quantities, and bleu "
        "or wer for text."
    )


def _are_scores(outputs: list[Column], classes: set[str]) -> bool:
    """Whether the outputs are numeric scores, such as probabilities, and not predicted classes.

    They are if any is a fraction, or if a column has two or more values outside the labels'
    `classes`. One such value, like −1, may just mean "no answer".
    """
    if not all(column.is_numeric() for column in outputs):
        return False
    if any((column.numbers() % 1 > 0).any() for column in outputs):
        return True
    return any(len(set(column.classes().names) - classes) > 1 for column in outputs)


def _share_among(column: Column, names: list[str]) -> float:
    # A thousand cells tell continuous values from classes, without spelling out a million.
    for cells in (column.head(1000), column):
        found, classes = classes_among(cells, names), set(names)
        codes = found.codes[found.codes >= 0]
        known = np.array([name in classes for name in found.names], dtype=bool)
        share = float(known[codes].mean()) if len(codes) else 1.0
        if len(found.names) > 100 and share < 0.1:
            break
    return share
