"""Find the patients or users who are in both the training and the test set."""

import numpy as np
import polars as pl

from realgain import vocabulary
from realgain.arrays import Bools
from realgain.auditing.features import names_a_group
from realgain.auditing.findings import Returning
from realgain.columns.contents import LEAST_GROUPS
from realgain.data.dataset import Examples
from realgain.errors import InputError
from realgain.readers.cells import as_text
from realgain.readers.column import Column
from realgain.readers.dates import looks_like_dates, read_times


def in_both(group: Column, training: Column) -> Bools:
    """Mark the test rows whose value of `group` is in the training data too."""
    classes, seen = group.classes(), set(training.classes().names)
    # A blank group has code −1, and is in neither.
    return np.array([*(name in seen for name in classes.names), False])[classes.codes]


def returning_columns(examples: Examples) -> list[Column]:
    """Return the columns named like a patient or user id, followed by the time columns.

    They serve to find people who are in the training data too. Empty if there is no such id column.
    """
    groups = _groups(examples)
    return [*groups, *_times(examples)] if groups else []


def find_returning(examples: Examples, training: Examples) -> Returning | None:
    """Return the test rows whose patient or user is in the training data too; None if none are.

    It looks at columns with names such as `patient_id`, unless the user declared a group column.
    """
    # `training.slices` holds the training data's versions of those columns.
    theirs = {vocabulary.plain(column.name): column for column in training.slices}

    def paired(columns: list[Column]) -> list[tuple[Column, Column]]:
        return [(c, theirs[name]) for c in columns if (name := vocabulary.plain(c.name)) in theirs]

    for own, other in paired(_groups(examples)):
        if (rows := in_both(own, other)).any():
            is_later = any(_is_later(*pair) for pair in paired(_times(examples)))
            return Returning(own.name, rows, is_later)
    return None


def _groups(examples: Examples) -> list[Column]:
    """Return the columns named like a patient or user id; none if the user set `group`."""
    unused = examples.roleless if examples.group is None else ()
    return [c for c in unused if names_a_group(c) and c.values.n_unique() >= LEAST_GROUPS]


def _times(examples: Examples) -> list[Column]:
    """Return the columns that may say when a row happened."""
    found = [c for c in examples.roleless if c.name in vocabulary.TIME or looks_like_dates(c)]
    # One date for a whole table says when it was exported.
    return [c for c in (*examples.columns("time"), *found) if c.values.n_unique() > 1]


def _is_later(test: Column, training: Column) -> bool:
    """Whether every time in `test` is at or after the latest time in `training`."""
    try:
        times = read_times(Column(pl.concat([as_text(test.values), as_text(training.values)])))
    except InputError:
        return False
    return bool(times.codes[: len(test)].min() >= times.codes[len(test) :].max())
