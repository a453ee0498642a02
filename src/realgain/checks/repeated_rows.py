"""Detect examples that appear several times in a table that has no id column.

Repeated cross-validation gives such tables. Counting every copy makes a verdict too sure.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from realgain import vocabulary
from realgain.analysis.analysis import Analysis
from realgain.analysis.readings import OtherAnalysis
from realgain.arrays import Array, Bools, Floats, Ints
from realgain.checks.outputs.inspection import Inspection
from realgain.columns.contents import LEAST_ROWS, MOST_CLASSES, SAMPLE
from realgain.findings import Doubt
from realgain.flags import flag
from realgain.phrases import quoted
from realgain.readers.column import Column
from realgain.readers.frames import is_pandas
from realgain.readers.table import Table

_MOST_REPEATS = 100
# A fold's rows were written together if at least this many follow each other.
_LEAST_IN_A_FOLD = 4
# The correlation of two rows' outputs, and its standard errors, that make them one example.
_ALIKE, _BEYOND_LUCK = 0.3, 5
# Below this correlation, the gap between two models must recur too, by so many standard errors.
_NEARLY_EQUAL, _GAP_BEYOND_LUCK = 0.9, 2

Sign = tuple[str, Bools]
"""The evidence as a clause, and a mask of the rows of one repeat."""


def doubt_repeats(analysis: Analysis, table: Table, given: Sequence[Any]) -> Iterator[Doubt]:
    """Yield a suspected mistake if the data seems to hold each example several times."""
    # The verdict then stands only if it also holds with each example counted once.
    # `table` is the first input's table, and `given` the inputs as the user passed them. An unnamed
    # index of either may show which rows are the same example.
    examples = analysis.dataset.examples
    declared = any(map(examples.columns, ("id", "repeat", "group", "time", "dataset", "query")))
    if declared or analysis.groups is not None or analysis.by_score or examples.keyed_by_design:
        return
    seen = Inspection.of(analysis, analysis.metrics[0])
    if seen is None or seen.kind not in ("class", "probability", "number", "score"):
        return
    if len(examples) < 2 * LEAST_ROWS or any(r.example is not None for *_, r in seen.named_runs()):
        return
    others = list(examples.roleless)
    if table.frame.height == len(examples) + examples.left_out:
        unnamed = filter(vocabulary.is_unnamed, table.frame.columns)
        others += [table.column(name).take(examples.position) for name in unnamed]
        sources = [*given[0].values()] if given and isinstance(given[0], Mapping) else given
        for index in (each.index for each in sources[:1] if is_pandas(each)):
            if len(index) == table.frame.height and not index.is_unique:
                codes = index.factorize()[0][examples.position]
                others.append(Column(pl.Series(vocabulary.UNNAMED, codes), table.origin))
    if sign := next(_signs(seen, others), None):
        evidence, first = sign
        yield Doubt(
            code="duplicates",
            headline="each example may be counted several times",
            message=f"{evidence}, as in repeated cross-validation.",
            remedy=f"If so, keep one repeat, or name the columns that number the folds and the "
            f"repeats with {flag('fold')} and {flag('repeat')}.",
            reading=OtherAnalysis("on one repeat alone", analysis, first),
            # Where each slice is one version of the examples, as a language is, none recurs in it.
            spared=tuple(name for name, rows in analysis.slices.items() if not first[rows].any()),
        )


def _signs(seen: Inspection, others: list[Column]) -> Iterator[Sign]:
    """Yield each piece of evidence that the table holds the same examples several times.

    Each is (a description, a mask that keeps one copy of each example). `others` are the table's
    unused columns, which may number the repeats.
    """
    truth, fold = seen.decoded.truth, seen.dataset.examples.fold
    if truth is not None and truth.ndim > 1:
        return
    for cells in others:
        name = "the index" if vocabulary.is_unnamed(cells.name) else quoted([cells.name])
        # Beside grades, equal parts are no evidence unless there are folds as well.
        if cells.name in vocabulary.REPEAT and (truth is not None or fold is not None):
            if _are_rounds(codes := cells.classes().codes, truth):
                yield f"Every value of {name} seems to have the same examples", codes == 0
        elif name == "the index" or cells.name in vocabulary.ROW_INDEX:
            copies = _recurring(cells.values.rank("dense").fill_null(0).to_numpy(), seen.order)
            if copies is None:
                continue
            if _are_one_example(seen, copies[:SAMPLE, :-1].ravel(), copies[:SAMPLE, 1:].ravel()):
                yield f"Rows with one value of {name} are alike", _mask(seen, copies[:, 0])
    if fold is not None and truth is not None:
        codes = fold.classes().codes[seen.order]
        starts = np.diff(codes, prepend=-1) != 0
        rounds = np.empty_like(codes)
        rounds[seen.order] = np.cumsum(starts & (codes == codes[0])) - 1
        if _LEAST_IN_A_FOLD * starts.sum() <= len(codes) and _are_rounds(rounds, truth):
            yield "The folds start again with the same labels", rounds == 0
    if size := _period(seen):
        yield f"The rows are much the same every {size:,} rows", _mask(seen, seen.order[:size])
    if seen.kind == "number" and truth is not None and (truth == truth[0]).sum() > 1:
        values, counts = np.unique(truth, return_counts=True)
        # Evenly spaced labels, or a few, may be the levels of an experiment.
        is_measured = len(values) > MOST_CLASSES and np.ptp(steps := np.diff(values)) > steps.min()
        if is_measured and (times := np.gcd.reduce(counts)) > 1:
            yield f"Every label comes {times} times", _first_share(seen, truth, counts // times)


def _mask(seen: Inspection, rows: Ints) -> Bools:
    return np.bincount(rows, minlength=len(seen.order)) > 0


def _sorted_by(values: Array, order: Ints) -> Ints:
    return order[np.argsort(values[order], kind="stable")]


def _first_share(seen: Inspection, truth: Array, kept: Ints) -> Bools:
    """Return a row mask that keeps only the first few rows of each label, in the file's order.

    `truth` has each row's label. `kept` says how many rows to keep of each label, in sorted order.
    """
    rows = _sorted_by(truth, seen.order)
    _, starts, which = np.unique(truth[rows], return_index=True, return_inverse=True)
    return _mask(seen, rows[np.arange(len(rows)) - starts[which] < kept[which]])


def _recurring(keys: Ints, order: Ints) -> Ints | None:
    """Group the row indexes by key, and return a matrix with one key's indexes in each row.

    Returns None unless there are many keys, and all occur equally often and at least twice.
    """
    counts = np.unique(keys, return_counts=True)[1]
    if np.ptp(counts) or counts[0] < 2 or len(counts) < LEAST_ROWS:
        return None
    return _sorted_by(keys, order).reshape(len(counts), -1)


def _are_rounds(codes: Ints, truth: Array | None) -> bool:
    """Whether the rows, grouped by `codes`, look like several passes over the same examples.

    The groups must be equally large and, if the labels (`truth`) are known, hold the same labels.
    """
    sizes = np.bincount(codes + 1)[1:]
    if len(sizes) < 2 or np.ptp(sizes) or sizes[0] < LEAST_ROWS or sizes.sum() < len(codes):
        return False
    if truth is None:
        return True
    labels = truth[np.lexsort((truth, codes))].reshape(len(sizes), -1)
    return bool((labels == labels[0]).all())


def _period(seen: Inspection) -> int | None:
    """Return the number of rows after which the same examples come again in order, or None."""
    rows = len(seen.order)
    for size in (rows // n for n in range(_MOST_REPEATS, 1, -1) if rows % n == 0):
        order = seen.order[: size + SAMPLE]
        if size < LEAST_ROWS or not (alike := _likeness(seen, order[:-size], order[size:])):
            continue
        # Sorted rows, drifts and short patterns are alike at other distances too.
        lags = (*range(1, LEAST_ROWS), size + 1)
        if all(_correlation(seen, order[:-lag], order[lag:]) < alike / 2 for lag in lags):
            # Only the shortest is tested, as each multiple of a season would be another chance.
            return size if _are_one_example(seen, order[:-size], order[size:]) else None
    return None


def _are_one_example(seen: Inspection, rows: Ints, others: Ints) -> bool:
    """Whether the rows at indexes `rows` and `others` seem to be the same examples, pair by pair.

    Their outputs must be nearly the same, or else be similar and show the same differences between
    models.
    """
    # Only a difference between models that recurs makes a verdict too sure. A season that is hard
    # for every model has none, and nor have two or three rare errors that line up by chance.
    if not 0 < (alike := _likeness(seen, rows, others)) <= _NEARLY_EQUAL:
        return alike > 0
    first, *rest = (
        np.array([_residuals(run.values, seen.decoded.truth, each) for each in (rows, others)])
        for run in seen.decoded.runs
    )
    products = ((run - first).prod(axis=0) for run in rest)
    return any(each.sum() > _GAP_BEYOND_LUCK * math.sqrt(each @ each) for each in products)


def _likeness(seen: Inspection, rows: Ints, others: Ints) -> float:
    """Return how strongly the outputs at indexes `rows` correlate with those at `others`.

    Returns 0 if the correlation is weak, or if any two paired rows have different labels.
    """
    truth = seen.decoded.truth
    if truth is not None and (truth[rows] != truth[others]).any():
        return 0.0
    found = _correlation(seen, rows, others)
    return found if found > max(_ALIKE, _BEYOND_LUCK / math.sqrt(len(rows))) else 0.0


def _correlation(seen: Inspection, rows: Ints, others: Ints) -> float:
    """Return the correlation between the outputs at two lists of row indexes, paired in order.

    Similarity that comes only from having the same label is removed first. The result is averaged
    over the first two runs.
    """
    truth, found = seen.decoded.truth, []
    for run in seen.decoded.runs[:2]:
        first, second = (_residuals(run.values, truth, each) for each in (rows, others))
        if spread := math.sqrt((first @ first) * (second @ second)):
            found.append(first @ second / spread)
    return float(np.mean(found)) if found else 0.0


def _residuals(values: Array, truth: Array | None, rows: Ints) -> Floats:
    """Return how high each output in `rows` ranks, relative to the mean rank for its true label.

    `values` has every row's output, and `truth` every row's label.
    """
    own = values[rows].reshape(len(rows), -1).max(axis=1)
    ranks = np.unique(own, return_inverse=True)[1].astype(float)
    if truth is None:
        return ranks - ranks.mean()
    labels = np.unique(truth[rows], return_inverse=True)[1]
    return np.asarray(ranks - (np.bincount(labels, ranks) / np.bincount(labels))[labels])
