"""Decide which columns of a separate answer file (the reference) hold the true labels."""

from dataclasses import replace

import numpy as np
import polars as pl

from realgain import vocabulary
from realgain.arrays import Bools, Floats, Ints
from realgain.columns.contents import differing_cells
from realgain.columns.lookup import find_column, named_columns
from realgain.errors import InputError
from realgain.flags import flag
from realgain.options import Options
from realgain.phrases import quoted
from realgain.readers.cells import tidy
from realgain.readers.column import Column
from realgain.readers.numerals import MARKERS
from realgain.readers.table import Table
from realgain.roles import OUTPUT_ROLES
from realgain.vocabulary import ID_LIKE, is_unnamed, plain, possible_role_of, role_of


def label_columns(
    table: Table, reference: Table, key: tuple[str, ...], options: Options
) -> list[str]:
    """Return the name of the column of `reference` that holds the true answers, in a list.

    There are several if the labels are a 0/1 column for each class, and none if the model's `table`
    has labels or scores itself. `key` names the id columns. Raise if the choice is unclear.
    """
    if options.named("label"):
        return named_columns(reference, options, "label")[:1]
    used = [*key, *named_columns(reference, options, *options.columns), *options.ignore]
    used += options.extra_columns
    # Slicing by class must not take the labels away.
    sliced = [n for n in named_columns(reference, options, "slice") if find_column(table, n)]
    used = [name for name in used if name not in sliced]
    named = [name for name in reference.frame.columns if role_of(name) == "label"]
    free = [
        name
        for name in reference.frame.columns
        if name not in used and role_of(name) not in ("id", "input", "fold", "repeat")
        if not is_unnamed(name) and plain(name) != vocabulary.KAGGLE_USAGE
        if name not in ID_LIKE or find_column(table, name)
    ]
    if not named and _has_own_truth(table, options):
        return []
    shared = [name for name in free if find_column(table, name)]
    found = (
        [name for name in named if name not in options.ignore]
        or [name for name in shared if name not in sliced and name not in ID_LIKE]
        or shared
        or [name for name in free if possible_role_of(name) == "label"]
        or free
    )
    if len(found) > 1 and not _are_classes(table, reference, found):
        likeliest = min(found, key=lambda name: reference.column(name).values.n_unique())
        other = "" if shared or named else " If none does, give the file that has them."
        raise InputError(
            f"{reference.origin}: each of {quoted(found)} could hold the true answers. "
            f"Choose one, as in {flag('label', likeliest)}.{other}"
        )
    return found


def answers_named_as(
    label: str, table: Table, reference: Table, truth: Column, options: Options, *, alone: bool
) -> str | None:
    """Return the column of `table` that is named like a label but holds predictions, or None.

    A Kaggle submission, for example, reuses the name `label` of the true answers (`truth`) in the
    answer file (`reference`). `alone` is whether `table` is the only table of results given.
    """
    labels = [name for name in table.frame.columns if role_of(name) == "label"]
    own = find_column(table, label) or next(iter(labels), None)
    named = named_columns(table, options, *OUTPUT_ROLES)
    if own is None or own in options.ignore or own in named:
        return own if own in named else None
    others = [
        name
        for name in table.frame.columns
        if name != own and not (name in ID_LIKE or find_column(reference, name))
    ]
    roles = set(map(possible_role_of, others))
    is_wide = alone and others and "model_column" not in {*roles, *options.columns}
    if named or roles & {"prediction", "probability"} or is_wide or table.roles:
        return None
    could_answer = [n for n in others if not (possible_role_of(n) or is_unnamed(n))]
    is_copy = (could_answer or "score" in roles) and not differing_cells(
        table.column(own), replace(truth, values=tidy(truth.values))
    ).any()
    return None if is_copy else own


def _has_own_truth(table: Table, options: Options) -> bool:
    """Whether a table has its own labels or scores, and so needs none from an answer file."""
    if table.roles is not None:
        return table.model_columns is None or table.roles.label is not None
    roles = {possible_role_of(name) for name in table.frame.columns}
    if options.named("score") or options.named("preference"):
        return True
    if roles & {"prediction", "probability"}:
        return any(role_of(name) == "label" for name in table.frame.columns)
    return any(name in vocabulary.RIGHT_OR_WRONG for name in table.frame.columns)


def _are_classes(table: Table, reference: Table, names: list[str]) -> bool:
    """Whether the columns `names` of the answer file `reference` are 0/1 labels, one per class."""
    own = [find_column(table, name) for name in names]
    rest = [name for name in table.frame.columns if not find_column(reference, name)]
    if not all(own) or not all(name in ID_LIKE or is_unnamed(name) for name in rest):
        return False
    if not all(reference.column(name).is_numeric() for name in names):
        return False
    truth = _side_by_side([*map(reference.column, names)])
    return bool(np.isin(truth[~withheld(reference, names)], (0, 1)).all())


def withheld(reference: Table, classes: list[str]) -> Bools:
    """Return a mask of the unscored rows of a Kaggle solution file: -1 in every class's column."""
    return np.logical_and.reduce([reference.column(name).numbers() == -1 for name in classes])


def as_one_label(
    table: Table, reference: Table, names: list[str], rows: Ints
) -> tuple[Table, Table]:
    """Merge the reference's 0/1 columns, one for each class (`names`), into one `label` column.

    Returns the model's table and the reference. If each example has one class, that is its label,
    and the model's table is unchanged. Otherwise the task is multi-label, and in both tables the
    per-class columns become one column of arrays.
    """
    truth = _side_by_side([*map(reference.column, names)])
    own = [find_column(table, name) or name for name in names]
    if (truth[rows].sum(axis=1) == 1).all():
        label = pl.Series("label", own).gather(truth.argmax(axis=1))
    else:
        label = pl.Series("label", truth)
        outputs = _side_by_side([table.column(name).blanking(MARKERS) for name in own])
        is_whole = pl.Series(np.isfinite(outputs).sum(axis=1) == len(own))
        answers = pl.when(is_whole).then(pl.Series("prediction", outputs))
        table = replace(table, frame=table.frame.drop(own).with_columns(answers))
    return table, replace(reference, frame=reference.frame.drop(names).with_columns(label))


def _side_by_side(columns: list[Column]) -> Floats:
    return np.column_stack([cells.numbers() for cells in columns])
