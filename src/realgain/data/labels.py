"""Drops labels that the user asked to ignore, and refuses stray text among numeric labels."""

from dataclasses import replace

import numpy as np
import polars as pl

from realgain import findings
from realgain.arrays import Bools
from realgain.columns.lookup import ignored_classes
from realgain.data.dataset import Dataset, Run
from realgain.errors import InputError
from realgain.flags import flag
from realgain.options import Options
from realgain.phrases import cited, count, quoted
from realgain.readers.column import Column

# How many labels are looked at to tell numbers from classes.
_SAMPLE = 2_000


def without_ignored_labels(dataset: Dataset, options: Options) -> Dataset:
    """Return the data set without the examples, or tokens, whose label `ignore_label` names."""
    if not (ignored := ignored_classes(options)):
        return dataset
    label, dropped, unit = dataset.examples.label, 0, "example"
    if label is not None and label.is_nested() and not label.values.null_count():
        (dataset, dropped), unit = _without_tokens(dataset, label, ignored), "token"
    elif label is not None:
        if (drop := is_among(label, ignored)).all():
            raise InputError(
                f"{flag('ignore_label')} leaves none of the examples of {label.place()}. Name "
                "only the labels to leave out."
            )
        dataset, dropped = dataset.take(~drop), int(drop.sum())
    names = quoted(sorted(ignored))
    if dropped:
        message = f"Left out {count(dropped, unit)} labelled {names}."
        return dataset.with_note(findings.note(message))
    has = (
        "There are no labels."
        if label is None
        else f"The labels are {cited(label.classes().names)}."
    )
    message = f"{flag('ignore_label')} had no effect: no label is {names}. {has}"
    return dataset.with_note(findings.note(message))


def is_among(cells: Column, classes: set[str]) -> Bools:
    """Return a mask of the cells that hold one of `classes`. A blank cell's class is ""."""
    found = cells.classes()
    return np.array([name in classes for name in (*found.names, "")])[found.codes]


def _without_tokens(dataset: Dataset, label: Column, ignored: set[str]) -> tuple[Dataset, int]:
    """Remove tokens with an `ignored` label, such as −100, from the label and output lists.

    Returns the new data set, and how many tokens were removed.
    """
    tags = _as_lists(label)
    lengths = tags.list.len().to_numpy().astype(np.int64)
    drop = is_among(Column(tags.filter(lengths > 0).explode()), ignored)
    if not drop.any():
        return dataset, 0
    starts = np.cumsum(lengths) - lengths
    kept = pl.Series(
        [np.flatnonzero(~each).tolist() for each in np.split(drop, starts[1:])],
        dtype=pl.List(pl.Int64),
    )

    def shortened(cells: Column | None, example: np.ndarray | None = None) -> Column | None:
        if cells is None or not cells.is_nested():
            return cells
        rows = np.arange(len(cells)) if example is None else example
        lists = _as_lists(cells)
        if len(uneven := (lists.list.len() != pl.Series(lengths[rows])).arg_true()):
            raise InputError(
                f"{cells.place(uneven[0])} and its label differ in length, so it is not clear "
                f"which tokens {flag('ignore_label')} leaves out. Give an output for every token."
            )
        return replace(cells, values=lists.list.gather(kept[rows], null_on_oob=True))

    def of_run(run: Run) -> Run:
        output, prediction = (shortened(c, run.example) for c in (run.output, run.prediction))
        return replace(run, output=output, prediction=prediction)

    examples = dataset.examples.with_role("label", replace(label, values=tags.list.gather(kept)))
    return replace(dataset.with_runs(of_run), examples=examples), int(drop.sum())


def _as_lists(cells: Column) -> pl.Series:
    return cells.values.arr.to_list() if cells.values.dtype == pl.Array else cells.values


def refuse_text_among_numbers(dataset: Dataset, options: Options) -> None:
    """Raise if the labels are numbers but for a few stray words, such as "unknown".

    Otherwise a regression task would be mistaken for classification.
    """
    label = dataset.examples.label
    if label is None or options.output_types or label.is_nested():
        return
    run = dataset.runs()[0]
    output = run.prediction if run.output is None else run.output
    if output is None or run.scores or run.example is not None or output.is_nested():
        return
    rows = np.arange(0, len(label), len(label) // _SAMPLE + 1)
    sample = label.take(rows)
    if 5 * sample.unreadable().sum() > len(rows) or label.is_numeric():
        return
    # Classes, such as 1, 2 and "other", are what the models predict too.
    classes, predicted = set(sample.classes().names), output.take(rows).classes()
    known = np.array([name in classes for name in (*predicted.names, "")])[predicted.codes]
    if known.mean() < 0.9 and len(classes) > 2:
        label.numbers()
