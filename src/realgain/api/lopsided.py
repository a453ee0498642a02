"""Flags accuracy, the default in `compare_estimators`, as suspect on imbalanced classes."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from realgain.api.fitting import Split
from realgain.arrays import Floats
from realgain.checks.outputs.labels import IMBALANCED, has_given_up
from realgain.findings import Doubt, OtherSources
from realgain.readers.table import Table


def doubt_accuracy(
    table: Table, right: Mapping[str, list[Floats]], y: Any, splits: list[Split]
) -> Iterator[Doubt]:
    """Flag the use of accuracy as a suspected mistake if most labels are one class.

    The `Doubt` is reported only if balanced accuracy changes the result. `right` marks the
    correctly predicted test rows, by estimator and then by split.
    """
    if any(len(folds) != len(splits) for folds in right.values()):
        return
    _, classes, sizes = np.unique(np.ravel(y), return_inverse=True, return_counts=True)
    if not IMBALANCED <= (share := sizes.max() / len(classes)) < 1:
        return
    tested = [classes[np.asarray(test)] for _, test in splits]
    balanced = [
        np.mean([hits[truth == each].mean() for each in np.unique(truth)])
        for folds in right.values()
        for hits, truth in zip(folds, tested, strict=True)
    ]
    frame = table.frame.with_columns(accuracy=pl.Series(balanced))
    other = replace(table, frame=frame, facts=replace(table.facts, out_of_fold=None))
    hits = np.array([np.concatenate(folds) for folds in right.values()])
    is_rare = np.concatenate(tested) != sizes.argmax()
    found = hits[:, is_rare].sum(axis=1) / max(is_rare.sum(), 1)
    yield Doubt(
        headline="accuracy rewards ignoring the rare class",
        message=f"No scorer was named, and {share:.0%} of the labels are one class.",
        remedy='Add scoring="balanced_accuracy" if the rare class matters more, or '
        'scoring="accuracy" if every row counts alike.',
        reading=OtherSources("on balanced accuracy", lambda: [other]),
        quiet=True,
        only_reversal=not has_given_up(found, hits.mean(axis=1)),
    )
