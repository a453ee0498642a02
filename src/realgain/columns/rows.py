"""What a row of scores stands for: an example, a fold, a training run or a step of training."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from realgain import vocabulary
from realgain.columns import contents
from realgain.columns.lookup import find_column, named_columns
from realgain.columns.schema import ResolvedTable
from realgain.errors import InputError
from realgain.flags import flag
from realgain.options import Options
from realgain.phrases import quoted
from realgain.readers.table import Table

MOST_FOLDS = 100
"""More rows than this are taken for examples, unless something says otherwise."""

ROW_NUMBER = "index"
"""What an option calls a table's unnamed first column or, without one, its row numbers."""


def with_row_numbers(table: Table, options: Options, *, alone: bool) -> Table:
    """Return the table, with a column of row numbers added if one is needed to identify rows.

    It is needed for the output of scikit-learn's `cross_validate`, or if the user asked for it.
    """
    # `alone` means that this is the only table.
    # Row numbers as ids would pair two files by position, with nothing to check that by.
    roles = ("fold", "run", "id") if alone else ("fold", "run")
    given = [name for role in roles for name in options.named(role) if isinstance(name, str)]
    if ROW_NUMBER in given and not find_column(table, ROW_NUMBER):
        name = ROW_NUMBER
    elif _is_cross_validated(table, options):
        name = "fold"
    else:
        return table
    if table.rows is not None and not table.rows.any():
        return table  # An engine's rows have no order.
    apart = ("model_column", "dataset", "repeat", "run")
    within = named_columns(table, options, *apart) + [
        column for column in table.frame.columns if vocabulary.possible_role_of(column) in apart
    ]
    within = [column for column in within if column not in (table.model_columns or ())]
    numbers = pl.int_range(pl.len())
    numbers = numbers.over(list(dict.fromkeys(within))) if within else numbers
    return replace(table, frame=table.frame.with_columns(numbers.alias(name)))


def _is_cross_validated(table: Table, options: Options) -> bool:
    """Whether the table is the output of scikit-learn's `cross_validate`, without a fold column."""
    if table.roles is not None or options.named("fold") or options.named("run"):
        return False
    has_folds = find_column(table, "fold") is not None
    return not has_folds and all(name in table.frame for name in vocabulary.CROSS_VALIDATE)


def refuse_learning_curves(parts: Sequence[ResolvedTable]) -> None:
    """Raise if the rows look like steps of training, which are not independent examples."""
    for part in parts:
        if part.is_log or part.roles.label or part.roles.preference:
            continue
        if (name := _step_column(part) or _axis_of_a_curve(part)) is None:
            continue
        repeats = ""
        if name in vocabulary.ITERATION:
            repeats = (
                f" If each row is a new split of the data, add {flag('fold', name)}; if a new "
                f"training run, {flag('run', name)}."
            )
        remedy = f"Add {flag('step', name)} to compare the runs at their last step."
        if not part.roles.run:
            remedy += " A verdict takes several runs of each model, with different seeds."
        raise InputError(
            f"{part.table.origin} has a score for each {quoted([name])}, like a learning curve, "
            f"whose points are not independent examples. {remedy}{repeats}"
        )


def _step_column(part: ResolvedTable) -> str | None:
    """Return the column that numbers training steps, such as `epoch`, or None if there is none."""
    roles = part.roles
    ids = [name for name in roles.id if name not in vocabulary.COUNTER]
    times = [name for name in roles.names("time") if name not in vocabulary.TIME]
    within = [*roles.names("fold"), *roles.names("task")]
    named = [n for n in (*ids, *times, *part.schema.roleless) if n in vocabulary.STEP]
    for name in sorted(named, key=lambda n: -part.column(n).values.n_unique()):
        others = {*ids, *roles.input, *roles.names("time"), *roles.names("group")}
        # Another id, input, time or group column shows that the rows are separate examples.
        if others - {name, *within} or part.is_key(*within):
            continue
        steps = contents.finite(part.column(name))
        _, rows_at = np.unique(steps, return_counts=True)
        # Several curves have the same steps. A count of an agent's steps has no such pattern.
        is_grid = len(rows_at) > rows_at.max(initial=0) > 1 and np.ptp(rows_at) == 0
        # Lightning writes a step's training and validation scores in rows of their own.
        is_sorted = len(rows_at) > 2 and rows_at.max() <= 3 and bool((np.diff(steps) >= 0).all())
        if (
            name in (*ids, *times)
            or is_grid
            or is_sorted
            or (within and part.is_key(name, *within))
        ):
            return name
    return None


def _axis_of_a_curve(part: ResolvedTable) -> str | None:
    """Return a column such as `episode` or `round` that seems to count training steps, or None.

    Its name alone is not enough: the scores must change gradually along it, as in a learning curve.
    """
    roles = part.roles
    if roles.input or roles.names("time") or roles.names("group") or roles.fold:
        return None
    ids = {name for name in roles.id if name not in vocabulary.COUNTER}
    scores = part.schema.models or roles.score
    for name in (*ids, *part.schema.roleless):
        if name not in vocabulary.MAYBE_STEP or ids - {name}:
            continue
        if any(contents.trace_a_curve(part.column(each), part.column(name)) for each in scores):
            return name
    return None


def which_rows(fold: str | None, run: str | None, example: str | None) -> str:
    """Return a sentence telling the user which flag marks rows as folds, runs or examples.

    Each argument is the column name to suggest for that flag, if any.
    """
    return (
        f"Add {flag('fold', fold)} if each row is a fold of cross-validation, {flag('run', run)} "
        f"if it is a training run, or {flag('id', example)} if it is a test example."
    )
