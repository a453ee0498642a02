"""Converts other forms of class probabilities, such as a matrix, to a column for each class."""

from dataclasses import replace

import numpy as np
import polars as pl

from realgain.columns.contents import has_fractions
from realgain.data.dataset import Dataset, Run
from realgain.errors import InputError
from realgain.options import Options
from realgain.phrases import cited, count, quoted
from realgain.readers.cells import as_matrix, as_text, tidy
from realgain.readers.column import Column, class_name
from realgain.readers.in_memory import ORIGIN
from realgain.records import Check


def with_matrices_by_class(dataset: Dataset, options: Options) -> Dataset:
    """Return the data set with each model's matrix of probabilities as a column for each class.

    A matrix of logits is split likewise.
    """
    label = dataset.examples.label
    if label is None or "nested" in options.output_types:
        return dataset
    if label.is_nested():
        if (label := _from_one_hot(label, dataset, options)) is None:
            return dataset
        dataset = replace(dataset, examples=dataset.examples.with_role("label", label))
    notes: list[Check] = []

    def by_class(run: Run) -> Run:
        for field in ("output", "probability", "prediction"):
            cells: Column | None = getattr(run, field)
            if cells is None or (matrix := as_matrix(cells.values)) is None:
                continue
            columns = [
                replace(cells, values=tidy(pl.Series(f"{cells.name}[{i}]", each)))
                for i, each in enumerate(matrix.T)
            ]
            if len(columns) == 1:
                run = replace(run, **{field: columns[0]})  # type: ignore[arg-type]
            elif classes := _classes(label, cells, len(columns), options, notes):
                named = dict(zip(classes, columns, strict=True))
                run = replace(run, class_probabilities=named, **{field: None})  # type: ignore[arg-type]
        return run

    dataset = dataset.with_runs(by_class)
    return dataset.with_note(notes[0]) if notes else dataset


def _from_one_hot(label: Column, dataset: Dataset, options: Options) -> Column | None:
    """Convert one-hot labels, as Keras has them, to class numbers: [0, 1, 0] becomes 1.

    None if they are not one-hot, or if the outputs or options suggest another task, such as
    multi-label. A matrix of one column is just flattened.
    """
    if (matrix := as_matrix(label.values)) is None:
        return None
    if matrix.shape[1] == 1:
        return replace(label, values=tidy(pl.Series(label.name, matrix[:, 0])))
    if options.threshold is not None or "any" in options.output_types:
        return None
    if not (np.isin(matrix, (0, 1)).all() and (matrix.sum(axis=1) == 1).all()):
        return None
    outputs = [as_matrix(cells.values) for run in dataset.runs() for cells in run.columns()]
    if "number" in options.output_types or any(
        each is None or each.shape[1] != matrix.shape[1] or not (each % 1 > 0).any()
        for each in outputs
    ):
        return None
    return replace(label, values=pl.Series(label.name, matrix.argmax(axis=1)))


def _classes(
    label: Column, cells: Column, width: int, options: Options, notes: list[Check]
) -> list[str] | None:
    """Return the class name for each of the `width` columns of a matrix of probabilities.

    They are the sorted distinct labels, or else the column numbers. If neither fits, raise
    InputError, or return None if the user chose a metric that accepts any kind of output.
    """
    # scikit-learn sorts "10" before "2". In a file, such labels are numbers.
    in_order = as_text(label.values.drop_nulls().unique().sort())
    is_numbered = label.is_numeric() and label.origin != ORIGIN
    present = label.classes().names if is_numbered else [*dict.fromkeys(map(class_name, in_order))]
    if len(present) == width:
        return present
    for start in (0, 1):
        if set(present) <= set(numbers := [str(start + i) for i in range(width)]):
            if not {"0", str(width)} & set(present):
                notes.append(
                    Check(
                        "outputs",
                        "warn",
                        f"The {width:,} columns of {quoted([cells.name])} were taken for the "
                        f"classes 0 to {width - 1:,}, though no label is 0.",
                        "If the first column is the class 1, subtract 1 from the labels.",
                        {"headline": "the first column was taken for class 0"},
                    )
                )
            return numbers
    if "any" in options.output_types:
        return None
    if options.named("event") or has_fractions(label):
        raise InputError(
            f"{cells.place()} has {width:,} numbers in a row, and the label is one quantity. Give "
            "one number for each row. For a survival curve, that can be the area under it."
        )
    raise InputError(
        f"{cells.place()} has {width:,} columns of probabilities, but the labels have "
        f"{count(len(present), 'class', 'classes')}: {cited(present)}. Give one column for each "
        "class in sorted order, number the classes from 0, or use a table with columns named "
        "prob_<class>."
    )


def of_predicted_class(
    prediction: Column, probability: Column, label: Column
) -> dict[str, Column] | None:
    """Turn a binary model's confidence in its own prediction into {class: probabilities}.

    Returns None unless the column `probability` looks like such a confidence.
    """
    # A confidence is never below a half, and no threshold on it gives the predictions.
    predicted, classes = prediction.classes(), label.classes().names
    if len(classes) != 2 or predicted.names != classes or not probability.is_numeric():
        return None
    values = np.where(predicted.codes < 0, np.nan, probability.numbers())
    sides = [values[(predicted.codes == code) & ~np.isnan(values)] for code in (0, 1)]
    if not all(len(side) and side.min() >= 0.5 and side.max() <= 1 for side in sides):
        return None
    if sides[0].max() <= sides[1].min() or sides[1].max() <= sides[0].min():
        return None
    return {
        name: replace(
            probability,
            values=tidy(
                pl.Series(probability.name, np.where(predicted.codes == code, values, 1 - values))
            ),
        )
        for code, name in enumerate(classes)
    }
