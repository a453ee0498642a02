"""Recognise sorted files, so that checks do not mistake their order for a bug.

In a file sorted by errors, say, a model seems to break down in the last rows.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from realgain.arrays import Array
from realgain.checks.outputs.inspection import Inspection, Outputs

# A column divides the file into sections only if they average more rows than this.
_ROWS_OF_A_SECTION = 10


def is_sorted_by_result(seen: Inspection, but: Outputs | None = None) -> bool:
    """Whether the file's rows are sorted by a result, such as a model's confidence or errors.

    The outputs of `but`, one run of a model, are ignored.
    """
    runs = [run for run in seen.runs if run is not but]
    return seen.kind != "text" and any(map(is_in_order, _results(runs)))


def _results(runs: list[Outputs]) -> Iterator[Array]:
    merits = []
    for run in runs:
        values = merit = run.values * 1.0
        if run.kind == "class":
            merit = (run.values == run.truth) * 1.0
        elif values.ndim > 1:
            values, merit = values.max(axis=1), values[np.arange(len(values)), run.truth]
        elif run.kind in ("number", "probability"):
            merit = abs(values - run.truth)
            yield from (values - run.truth, abs(values - 0.5))
        yield from (values, merit)
        merits.append(merit)
    for first, second in pairwise(merits):
        if len(first) == len(second):
            # The last has one value for each pair of grades.
            yield from (first - second, first + second, first + np.pi * second)


def is_in_order(values: Array) -> bool:
    """Whether the values are sorted, up or down, or come in one block for each value."""
    steps = np.diff(values)
    changes = np.count_nonzero(steps)
    is_in_blocks = changes < len(values) / 5 and changes < len(np.unique(values))
    return bool(changes and (is_in_blocks or (steps >= 0).all() or (steps <= 0).all()))


def starts_a_section(seen: Inspection, run: Outputs, start: int, within: int) -> bool:
    """Whether a new block of rows, such as another task's, begins near row `start`.

    Near means at most `within` rows away. A block is a series of rows that share a value in some
    column, such as the task's name.
    """
    examples = seen.dataset.examples
    roles = ("id", "slice", "task", "dataset", "group")
    for column in (*examples.roleless, *(c for role in roles for c in examples.columns(role))):
        if column.is_nested():
            continue
        cells = column.values.gather(run.examples)
        edges = np.flatnonzero(np.diff(cells.rle_id().to_numpy())) + 1
        is_in_sections = len(edges) < min(cells.n_unique(), len(cells) / _ROWS_OF_A_SECTION)
        if is_in_sections and (abs(edges - start) <= within).any():
            return True
    return False
