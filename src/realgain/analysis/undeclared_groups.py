"""Searches the unused columns for groups, such as patients, that the user did not declare."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from realgain import vocabulary
from realgain.analysis.analysis import Analysis
from realgain.analysis.id_stems import id_stems
from realgain.arrays import Floats, Ints, sum_by
from realgain.auditing import id_like_columns
from realgain.columns.contents import LEAST_GROUPS, is_whole
from realgain.designs.structure import Partition
from realgain.readers.column import Column
from realgain.stats.clustering import Clustering, adjusted_rand, kappa

# The screen's chance of a false alarm, and its least when there are many columns. It is high
# because a missed grouping costs far more than a needless one.
_LEVEL = 0.25
_LEAST_LEVEL = 0.05
# The level if the user named the groups. They have thought about it, so a doubt takes more.
_DECLARED_LEVEL = 0.02
# The level for only remarking that the gain differs by a column, which changes no number.
_HINT_LEVEL = 0.001
_LEAST_REPEATING_VALUES = 5
_MOST_HINTED_VALUES = 100
# A table holds features if it has this many columns with few values, such as sex or marital status.
_LEAST_CATEGORIES = 5
# In such a table, a column of words with up to this many values is a feature too.
_MOST_WORDS = 50


@dataclass(frozen=True)
class GroupScreen:
    """Lists the unused columns by how likely they are to group the rows, as a patient id does."""

    named: list[Column] = field(default_factory=list)
    """Those named like a patient, user or document."""
    screened: list[Column] = field(default_factory=list)
    """The others that could be groups."""
    clustered: list[Column] = field(default_factory=list)
    """Of those, the ones whose rows move together."""
    uneven: list[Column] = field(default_factory=list)
    """Columns that are no groups, such as a task or a feature, by which the gain differs."""


def screen(analysis: Analysis, parts: list[tuple[Floats, Floats]]) -> GroupScreen:
    """Search the unused columns for groups, such as patients, that the user did not declare.

    A column is suspected if rows that share its value have a similar score difference between two
    models. `parts` holds a few pairs of arrays, each with two models' per-row scores.
    """
    examples, groups = analysis.dataset.examples, analysis.groups
    named = id_like_columns(examples)
    columns = [*examples.roleless, *(id_stems(examples) if parts and not named else ())]
    if not parts or not columns:
        return GroupScreen(named)
    # Copies move together in every column, and are grouped already: one of each will do.
    everything = np.arange(len(examples))
    rows = everything if groups is None else np.unique(groups.codes, return_index=True)[1]
    gaps = [gap - gap.mean() for a, b in parts if np.ptp(gap := b[rows] - a[rows])]
    if not gaps:
        return GroupScreen(named)
    residuals = np.array([gap / np.linalg.norm(gap) for gap in gaps])
    possible: dict[Column, Clustering] = {}
    fixed: dict[Column, Clustering] = {}
    repeating = dict(_repeating([each for each in columns if each not in named], rows))
    features = _categorical_features([each for each in repeating if each in examples.roleless])
    for column, codes in repeating.items():
        is_stem = column not in examples.roleless
        if column not in features and _could_be_groups(column, is_stem):
            possible[column] = Clustering(codes, residuals)
        elif not is_stem:
            fixed[column] = Clustering(codes, residuals)

    seed = analysis.options.seed
    levels = _levels(list(possible))
    clustered = [column for column, each in possible.items() if each.is_real(levels[column], seed)]
    uneven = [
        column
        for column, each in fixed.items()
        if each.codes.max() < _MOST_HINTED_VALUES and each.rough_p() < _HINT_LEVEL / len(fixed)
    ]
    # Another model's predictions go with the differences too, and are no groups.
    clustered, uneven = (
        [column for column in columns if not _echoes_answers(column, analysis)]
        for columns in (clustered, uneven)
    )
    return GroupScreen(named, list(possible), clustered, uneven)


def beside_declared(analysis: Analysis, parts: list[tuple[Floats, Floats]]) -> Iterator[Column]:
    """Yield columns that the user should perhaps have grouped the rows by instead.

    For example, `patient`, if they grouped by visit and one patient's visits have similar results.
    `parts` holds a few pairs of arrays, each with two models' per-row scores.
    """
    # A column counts if it is named like a patient or a site, and groups that share its value have
    # a similar score difference.
    examples, groups = analysis.dataset.examples, analysis.groups
    if not parts or groups is None or len(examples.columns("group")) != 1:
        return
    named = [
        c for c in examples.roleless if c.name in vocabulary.GROUP or c.name in vocabulary.UNIT
    ]
    for column, codes in _repeating(named, np.arange(len(examples))):
        cells = groups.crossed_with(Partition(codes)).codes
        of_cell = codes[np.unique(cells, return_index=True)[1]]
        if column.values.n_unique() < LEAST_GROUPS or np.bincount(of_cell).max() < 2:
            continue
        sums = np.array([sum_by(cells, b - a - np.mean(b - a)) for a, b in parts])
        sizes = np.linalg.norm(sums, axis=1, keepdims=True)
        level, seed = _DECLARED_LEVEL / len(named), analysis.options.seed
        if sizes.all() and Clustering(of_cell, sums / sizes).is_real(level, seed):
            yield column


def _levels(columns: list[Column]) -> dict[Column, float]:
    """Return the p-value threshold for each column's test of whether it groups related rows.

    The more columns are tested, the lower the thresholds, so that false alarms stay rare.
    """
    # Columns named like ids share one budget for false alarms, and the rest share another.
    ids = [column for column in columns if column.name in vocabulary.UNIT]
    others = [column for column in columns if column not in ids]
    # Many columns of text are a table of features, where a false alarm is likelier than a group.
    shared = float(np.clip(2 * _LEVEL / max(len(others), 1), _LEAST_LEVEL, _LEVEL))
    return {c: _LEVEL / len(ids) for c in ids} | {c: shared / len(others) for c in others}


def _categorical_features(columns: list[Column]) -> list[Column]:
    """Return the columns that are categorical features, such as an occupation, and not groups.

    They hold plain words, and count only if the table has several such columns. Codes such as W12,
    and columns named like a hospital or a store, are left out, as they may be groups.
    """
    texts = [
        c for c in columns if not (c.is_numeric() or c.is_nested() or c.name in vocabulary.UNIT)
    ]
    if len(texts) < _LEAST_CATEGORIES:
        return []
    worded = [
        column
        for column in texts
        if column.values.n_unique() <= _MOST_WORDS
        and np.mean([any(map(str.isdigit, name)) for name in column.levels().names]) <= 0.5
    ]
    short = sum(column.values.n_unique() < LEAST_GROUPS for column in worded)
    return worded if short >= _LEAST_CATEGORIES else []


def _could_be_groups(column: Column, is_stem: bool) -> bool:
    """Whether the column could hold group ids, such as patient ids, and not amounts or categories.

    `is_stem` means that its values were cut from row ids, as P003 is from P003_0012.
    """
    is_category = column.name in vocabulary.CATEGORY and not is_stem
    if is_category or column.values.n_unique() < LEAST_GROUPS:
        return False
    return not column.is_numeric() or column.name in vocabulary.UNIT


def own_groups(column: Column) -> Ints:
    """Return the column's values as group codes. A blank cell is a group of its own."""
    levels = column.levels()
    blank = levels.codes < 0
    return np.where(blank, len(levels.names) + np.cumsum(blank) - 1, levels.codes)


def _repeating(columns: list[Column], rows: Ints) -> Iterator[tuple[Column, Ints]]:
    """Yield each column with repeated values, and its values at `rows` as group codes.

    Constant columns and columns of fractional numbers are skipped.
    """
    for column in columns:
        if not 1 < column.values.n_unique() <= len(column) - _LEAST_REPEATING_VALUES:
            continue
        if column.is_numeric() and not is_whole(column):
            continue
        codes = own_groups(column)[rows]
        if np.ptp(codes) and np.bincount(codes).max() > 1:
            yield column, codes


def _echoes_answers(column: Column, analysis: Analysis) -> bool:
    """Whether the column largely agrees with the labels or with a model's outputs."""
    runs = [model[0] for model in analysis.dataset.models.values() if model[0].example is None]
    outputs = [each for run in runs for each in (run.output, run.prediction, *run.scores.values())]
    own = column.classes()
    for other in (analysis.dataset.examples.label, *outputs):
        if other is None or other.is_nested() != column.is_nested():
            continue
        if other.values.n_unique() > max(2 * len(own.names), 1000):
            continue
        found = other.classes()
        place = {name: code for code, name in enumerate(dict.fromkeys(own.names + found.names))}
        theirs = np.array([*(place[name] for name in found.names), -1])[found.codes]
        pair = own.codes + 1, theirs + 1
        if kappa(*pair) >= 0.1 or adjusted_rand(*pair) >= 0.3:
            return True
    return False
