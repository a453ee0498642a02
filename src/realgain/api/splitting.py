"""Makes the train/test splits for `compare_estimators`.

Related rows, such as duplicates or one patient's, are kept together in training or in test.
"""

from collections.abc import Callable
from functools import cache
from numbers import Integral
from typing import Any

import numpy as np

from realgain.api.fitting import Split
from realgain.arrays import Ints
from realgain.errors import InputError
from realgain.findings import Doubt, Finding, OtherSources
from realgain.phrases import count
from realgain.readers.table import Table
from realgain.records import Check

_FOLDS = 10
_REPEATS = 10


def draw_splits(
    cv: Any, X: Any, y: Any, groups: Any, *, stratified: bool, seed: int
) -> list[Split]:
    """Return the (train, test) splits as a list, so that all estimators can use the same ones."""
    from sklearn.model_selection import GroupKFold, check_cv
    from sklearn.utils import check_consistent_length

    try:
        check_consistent_length(X, groups)
        if cv is None:
            splits = _default_splits(X, y, groups, stratified=stratified, seed=seed)
        elif isinstance(cv, Integral) and groups is not None:
            # scikit-learn would ignore the groups.
            splits = list(GroupKFold(cv).split(X, y, groups))
        else:
            splits = list(check_cv(cv, y, classifier=stratified).split(X, y, groups))
    except (TypeError, ValueError) as error:
        raise InputError(f"X and y cannot be split: {error} Check them, cv= and groups=.") from None
    if len(splits) < 2:
        raise InputError("One split cannot show how scores vary. Give cv= at least two.")
    if groups is not None:
        codes = np.unique(np.asarray(groups), return_inverse=True)[1]
        if is_divided(codes, splits):
            raise InputError(
                "cv= puts rows of one group in both training and test. "
                "Leave cv= out, or give a splitter that keeps groups whole, such as GroupKFold."
            )
    return splits


def _default_splits(X: Any, y: Any, groups: Any, *, stratified: bool, seed: int) -> list[Split]:
    from sklearn import model_selection as selection
    from sklearn.utils.multiclass import type_of_target

    if groups is None:
        stratified = stratified and type_of_target(y) in ("binary", "multiclass")
        splitter = selection.RepeatedStratifiedKFold if stratified else selection.RepeatedKFold
        state = seed % 2**32  # scikit-learn takes no larger seed
        return list(splitter(n_splits=_FOLDS, n_repeats=_REPEATS, random_state=state).split(X, y))
    if len(np.unique(np.asarray(groups))) <= _FOLDS:
        # Every repeat would be the same, and would only pretend to be more evidence.
        return list(selection.LeaveOneGroupOut().split(X, y, groups))
    # For that reason too, not StratifiedGroupKFold: it shuffles only groups with like classes.
    seeds = np.random.default_rng(seed).integers(2**31, size=_REPEATS)
    repeats = (selection.GroupKFold(_FOLDS, shuffle=True, random_state=int(s)) for s in seeds)
    return [split for repeat in repeats for split in repeat.split(X, y, groups)]


def is_divided(units: Ints, splits: list[Split]) -> bool:
    """Whether any split puts rows of the same group in both training and test.

    `units` has each row's group number.
    """
    return any(np.isin(units[test], units[train]).any() for train, test in splits)


def splits_of_distinct(cv: Any, first: Ints, y: Any, *, stratified: bool, seed: int) -> list[Split]:
    """Return (train, test) splits that keep each row and its duplicates on the same side.

    `first` has, for each row, the index of the first row equal to it.
    """
    from sklearn.utils import _safe_indexing  # Public, despite its name.

    rows, place = np.unique(first, return_inverse=True)
    labels = None if y is None else _safe_indexing(y, rows)
    drawn = draw_splits(cv, rows, labels, None, stratified=stratified, seed=seed)
    tested = (np.isin(place, test) for _, test in drawn)
    return [(np.flatnonzero(~test), np.flatnonzero(test)) for test in tested]


def without_copies(first: Ints, splits: list[Split]) -> list[Split]:
    """Return the (train, test) splits with only one row kept from each set of duplicate rows.

    `first` has, for each row, the index of the first row equal to it.
    """
    # A random one, as the first ones may all lie in the same fold.
    order = np.random.default_rng(0).permutation(len(first))
    is_kept = np.isin(np.arange(len(first)), order[np.unique(first[order], return_index=True)[1]])
    rows = ([np.arange(len(first))[np.asarray(side)] for side in split] for split in splits)
    left = ((train[is_kept[train]], test[is_kept[test]]) for train, test in rows)
    return [(train, test) for train, test in left if len(train) and len(test)]


def copies_finding(
    first: Ints | None, splits: list[Split], refit: Callable[[list[Split]], Table] | None
) -> Finding:
    """Report whether the data has duplicate rows, and whether they leak from training into test."""
    # `refit` scores the models again without the copies. It is None if the user accepts them.
    if first is None:
        message = "Not checked: copies in X cannot be told from rows that are just alike."
        remedy = "If X holds copies, give each row and its copies one number in groups=."
        return Check("duplicates", "unchecked", message, remedy)
    if not (copies := len(first) - len(np.unique(first))):
        return Check("duplicates", "pass", "No rows of X are equal beyond chance.")
    found = f"X has {count(copies, 'copy', 'copies')} of other rows, among {len(first):,} rows."
    remedy = "Remove the copies. To oversample, do it inside each estimator's pipeline."
    if not is_divided(first, splits):
        message = f"{found} Each row was kept in one fold with its copies."
        return Check("duplicates", "warn", message, remedy)
    message = f"{found} The folds put copies in both training and test, which rewards memorising."
    if refit is None:
        return Check("duplicates", "warn", message, remedy)
    return Doubt(
        code="duplicates",
        headline="the estimators were trained on copies of rows that they were tested on",
        message=message,
        remedy=remedy,
        reading=OtherSources(
            "without the copies", cache(lambda: [refit(without_copies(first, splits))])
        ),
    )
