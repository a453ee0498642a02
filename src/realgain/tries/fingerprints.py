"""Hashes test sets and models' outputs, to recognise them later without storing the data.

The hashes are saved, so they must stay the same in every release and on every machine.
"""

import hashlib
import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from realgain.analysis.analysis import Analysis
from realgain.data.dataset import Dataset, Examples
from realgain.readers.column import Column

_HEX_DIGITS = 16


def digest(content: Any) -> str:
    """Return the hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:_HEX_DIGITS]


def of_test_set(examples: Examples) -> str:
    """Return a hash of a test set's ids and labels, which does not depend on the rows' order.

    Inputs are left out, since prompts change.
    """
    ids = examples.ids(np.arange(len(examples))) if examples.id else [""] * len(examples)
    labels = [""] * len(examples)
    if (label := examples.label) is not None and label.is_nested():
        labels = [json.dumps(cell, default=str) for cell in label.values.to_list()]
    elif label is not None:
        classes = label.classes()
        labels = np.array([*classes.names, ""], dtype=object)[classes.codes].tolist()
    return digest(sorted(zip(ids, labels, strict=True)))


def of_answered(dataset: Dataset, model: str) -> str:
    """Return the hash of the part of the test set for which `model` has some output."""
    has = np.zeros(len(dataset.examples), dtype=bool)
    for run in dataset.models[model]:
        given = np.flatnonzero(np.logical_or.reduce([~each.missing() for each in run.columns()]))
        has[given if run.example is None else run.example[given]] = True
    return of_test_set(dataset.examples.take(has))


def of_design(examples: Examples) -> list[list[str]]:
    """Return hashes of the columns that shape the analysis, such as groups, folds and weights.

    Each entry is the columns' purpose, then a hash of each column, as in `["group", "3fa9..."]`.
    """
    order = np.argsort(examples.ids(np.arange(len(examples))), kind="stable")

    def of_cells(column: Column) -> str:
        is_number = not column.is_nested() and column.is_numeric()
        cells = column.numbers() if is_number else np.array(column.values.to_list(), dtype=object)
        return hashlib.sha256(b"".join(_as_bytes(cells[order]))).hexdigest()

    return [
        [role, *sorted(map(of_cells, columns))]
        for role, columns in sorted(examples.by_role.items())
        if columns and role not in ("id", "label", "input")
    ]


def of_models(analysis: Analysis) -> dict[str, str]:
    """Map each model's name to a hash of its outputs on every row and metric.

    Renaming a model does not change its hash.
    """
    hashes = {name: hashlib.sha256() for name in analysis.pairs.models}
    for answers in analysis.answers:
        examples = analysis.dataset_of(answers.metric).examples
        ranks = np.argsort(np.argsort(examples.ids(np.arange(len(examples))), kind="stable"))
        for name, found in hashes.items():
            for run in answers.runs[name]:
                order = np.argsort(ranks[run.example], kind="stable")
                for part in _as_bytes(run.output[order]):
                    found.update(part)
    return {name: found.hexdigest()[:_HEX_DIGITS] for name, found in hashes.items()}


def _as_bytes(outputs: Any) -> Iterator[bytes]:
    if outputs.dtype.kind in "biuf":
        # Single precision hides the last digits, which differ between machines. Zero has one sign.
        with np.errstate(over="ignore"):
            yield (outputs + 0.0).astype("<f4").tobytes()
    else:
        for cell in outputs.tolist():
            yield json.dumps(cell, default=_as_list_or_text).encode()


def _as_list_or_text(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)
