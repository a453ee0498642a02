"""Checks that an evaluation that is still running takes its examples in random order.

If it does not, the results so far cannot be trusted to name a winner.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from realgain import vocabulary
from realgain.arrays import Ints
from realgain.designs.structure import Structure
from realgain.findings import Doubt, Finding
from realgain.flags import either, flag
from realgain.phrases import quoted
from realgain.readers.cells import as_text
from realgain.readers.column import Column
from realgain.records import Check

# Shuffled rows fall this many standard deviations short of the usual number of changes less than
# once in 30,000 looks.
_SHORTFALL = 4
# The least correlation of ids with their order of arrival. Calls that run at once finish a little
# out of turn.
_IN_TURN = 0.9


@dataclass(frozen=True)
class Blocks:
    """Names a column whose equal values come in blocks of rows: all of maths, then all of law."""

    what: str
    column: str
    is_task: bool
    """Its values are kinds of example, as opposed to, say, a batch's number."""


def find_blocks(structure: Structure) -> Blocks | None:
    """Find a column whose equal values come in blocks (all of maths, then all of law), or None."""
    order = _arrival(structure)
    found = [
        blocks
        for blocks, column in _candidates(structure)
        if column.values.n_unique() <= len(order) / 2 and _in_blocks(column.levels().codes[order])
    ]
    return max(found, key=lambda blocks: blocks.is_task, default=None)


def counting_id(structure: Structure) -> Column | None:
    """Return an id column that counts up (q1, q2, q3), a sign of unshuffled examples, or None."""
    # Only logs are checked, since a table's ids may have been given after a shuffle.
    if not structure.dataset.facts.from_logs:
        return None
    order = _arrival(structure)
    for column in structure.dataset.examples.id:
        digits = as_text(column.values[order]).str.extract(r"(?:^|[-_/:. ])(\d+)$")
        numbers = digits.cast(pl.Float64, strict=False)
        if not numbers.has_nulls() and numbers.n_unique() > max(len(order) / 2, 10):
            ranks = numbers.rank().to_numpy()
            if np.corrcoef(ranks, np.arange(len(ranks)))[0, 1] > _IN_TURN:
                return column
    return None


def only_task(structure: Structure) -> Column | None:
    """Return a column such as `task` that has had just one value so far, or None.

    It suggests that an evaluation is running one task after another, not in random order.
    """
    examples = structure.dataset.examples
    named = [column for column in examples.roleless if column.name in vocabulary.TASK]
    return next(
        (
            c
            for c in (*examples.slices, *examples.columns("task"), *named)
            if c.values.n_unique() == 1
        ),
        None,
    )


def _arrival(structure: Structure) -> Ints:
    """Return the examples' indexes in the order in which their results arrived.

    If the examples come in groups, only the first example of each group is included.
    """
    order = structure.dataset.examples.in_order()
    if structure.groups is None:
        return order
    return order[np.sort(np.unique(structure.groups.codes[order], return_index=True)[1])]


def _candidates(structure: Structure) -> Iterator[tuple[Blocks, Column]]:
    examples = structure.dataset.examples
    kinds = (
        *examples.slices,
        *examples.columns("task"),
        *examples.columns("label"),
        *examples.id[:-1],
    )
    for column in (*kinds, *examples.roleless):
        if not column.values.dtype.is_nested():
            is_task = column in kinds or column.name in vocabulary.TASK
            yield Blocks(quoted([column.name]), column.name, is_task), column
    for column in examples.id:
        if column.values.dtype == pl.String:
            # "django__django-11099" and "algebra/17" name their task.
            stems = Column(column.values.str.replace(r"[-_/:. ]\d+$", ""))
            yield Blocks(f"the start of {quoted([column.name])}", column.name, True), stems


def _in_blocks(codes: Ints) -> bool:
    """Whether equal values in `codes` are next to each other far more often than after a shuffle.

    This is the runs test of Wald and Wolfowitz (1940).
    """
    n, sizes = len(codes), np.bincount(codes - codes.min()).astype(float)
    if n < 3:
        return False
    pairs, triples = (sizes * (sizes - 1)).sum(), (sizes * (sizes - 1) * (sizes - 2)).sum()
    changes, expected = np.count_nonzero(np.diff(codes)), n - 1 - pairs / n
    variance = (pairs * (n - 3) + pairs**2 / n - 2 * triples) / (n * (n - 1))
    return changes < min(0.75 * expected, expected - _SHORTFALL * math.sqrt(max(variance, 0)))


def doubt_order(structure: Structure, blocks: Blocks | None) -> Iterator[Finding]:
    """Yield a finding if an unfinished evaluation seems not to run its examples in random order."""
    shuffle = f"Run the examples in random order, as {either('realgain.race', 'race')} does"
    if blocks:
        message = f"The examples arrive sorted by {blocks.what}"
        if blocks.is_task:
            message += ", so those so far say little about the rest."
            remedy = f"{shuffle}, or wait for them all."
            yield Check("time-order", "warn", message, remedy, {"column": blocks.column})
        else:
            message += ". If it affects the gap, an early verdict does not hold."
            remedy = f"{shuffle}. If they are, add {flag('ignore', blocks.column)}."
            yield _not_shuffled(message, remedy)
    elif (column := counting_id(structure)) is not None:
        yield _not_shuffled(
            f"The examples arrive in the order of {quoted([column.name])}. Many benchmarks, "
            "such as MT-Bench, are sorted by topic, and then an early verdict does not hold.",
            f"{shuffle}, or wait for them all. If this benchmark is already in random order, "
            f"add {flag('accept', 'time-order')}.",
        )
    elif (column := only_task(structure)) is not None:
        message = (
            f"All examples so far have one {quoted([column.name])}. If other values are to "
            "come, an early verdict does not hold for them."
        )
        yield Check("time-order", "unchecked", message, shown=True)


def _not_shuffled(message: str, remedy: str) -> Doubt:
    headline = "the examples are not shuffled"
    return Doubt(code="time-order", headline=headline, message=message, remedy=remedy)
