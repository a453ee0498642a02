"""Tells real duplicate examples from rows that repeated cross-validation just lists again."""

import numpy as np
import polars as pl

from realgain.arrays import Bools
from realgain.auditing.findings import Findings
from realgain.auditing.inputs import first_alike
from realgain.data.dataset import Examples


def first_appearances(examples: Examples) -> Bools:
    """Return a mask that keeps each example once, where cross-validation lists it many times.

    It keeps the first row with each id or, without ids, the rows of the first repeat. Without
    cross-validation it keeps every row.
    """
    if examples.id and (examples.fold is not None or examples.repeat is not None):
        key = [column.values for column in (*examples.id, examples.dataset) if column is not None]
        first, _ = first_alike(key)
        return first == np.arange(len(examples))
    if examples.repeat is not None:
        return examples.repeat.classes().codes == 0
    return np.ones(len(examples), bool)


def copied_across_folds(findings: Findings, examples: Examples) -> Bools:
    """Mark the examples that have a copy or near copy in another cross-validation fold.

    `findings` holds the duplicates already found.
    """
    first = findings.duplicates if findings.near_duplicates is None else findings.near_duplicates
    if first is None or findings.rows is None or examples.fold is None:
        return np.zeros(len(examples), bool)
    is_copied = np.bincount(first)[first] > 1
    if len(findings.rows) < len(examples) and (key := findings.compared or examples.id):
        # Only first appearances were searched. The others have the same cells.
        alike, _ = first_alike([column.values for column in key])
        searched = np.arange(len(examples))
        searched[alike[findings.rows]] = findings.rows
        first, is_copied = first[searched[alike]], is_copied[searched[alike]]
    # Folds are compared only within one repeat of one data set.
    within = [each.values for each in (examples.repeat, examples.dataset) if each is not None]
    sets, _ = first_alike([pl.Series(first), *within])
    folds = examples.fold.levels().codes
    return is_copied & np.isin(sets, sets[folds != folds[sets]])
