"""Describe a cross-validation's splits, from scikit-learn's splitters or row indices."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from realgain.arrays import Floats, Ints
from realgain.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Splits:
    """What is known about a cross-validation's splits. None stands for unknown."""

    folds: int | None = None
    """The number of splits in one repeat."""
    test_fraction: float | None = None
    rows: str | None = None
    """A digest of which rows were tested in which split."""
    splitter: str | None = None
    """The splitter's repr. Equal splitters split equal data alike, unless they are unseeded."""
    unseeded: bool = False


@dataclass(frozen=True, eq=False)
class OutOfFold:
    """Holds the score of each held-out row in a cross-validation, concatenated over all splits."""

    repeat: Ints
    unit: Ints
    """The row's number or, if the rows come in groups, its group's."""
    scores: Mapping[str, Mapping[str, Floats]]
    """By scorer and then by model. Only a scorer that is a mean over rows has any."""


def of_indices(pairs: Sequence[tuple[Any, Any]]) -> Splits:
    """Return the fold count, test share and hash of splits given as (train, test) row indices.

    Raises InputError if a split tests on rows that it trains on.
    """
    sides = [(_positions(train), _positions(test)) for train, test in pairs]
    digest = hashlib.blake2b()
    for number, (train, test) in enumerate(sides, start=1):
        if both := np.isin(test, train).sum():
            raise InputError(
                f"Split {number} of cv= trains on {both:,} of its {len(test):,} test rows, which "
                "rewards memorising. Leave each split's test rows out of its training rows."
            )
        digest.update(train.tobytes() + b"|" + test.tobytes() + b";")
    tested = sum(len(test) for _, test in sides)
    return Splits(
        # In a TimeSeriesSplit the first splits are the smallest.
        folds=_folds([test for _, test in sides], max(len(a) + len(b) for a, b in sides)),
        test_fraction=tested / (tested + sum(len(train) for train, _ in sides)),
        rows=digest.hexdigest(),
    )


def of_search(search: Any) -> Splits:
    """Return what is known of the cross-validation splits that a fitted GridSearchCV, say, used."""
    cv, splits = search.cv, int(search.n_splits_)
    if isinstance(cv, list | tuple):
        return of_indices(cv)
    if cv is None or isinstance(cv, Integral):
        stratified = search.__sklearn_tags__().estimator_type == "classifier"
        name = "StratifiedKFold" if stratified else "KFold"
        splitter = f"{name}(n_splits={splits}, random_state=None, shuffle=False)"
        return Splits(folds=splits, test_fraction=1 / splits, splitter=splitter)
    if not type(cv).__module__.startswith("sklearn."):
        return Splits()
    name = type(cv).__name__
    if name == "PredefinedSplit":
        return of_indices(list(cv.split()))
    folds = fraction = None
    if name.endswith("KFold") or name in ("LeaveOneOut", "LeaveOneGroupOut"):
        folds = splits // getattr(cv, "n_repeats", 1)
        fraction = 1 / folds
    elif name.endswith("ShuffleSplit"):
        fraction = _shuffled_fraction(cv)
    shuffles = getattr(cv, "shuffle", hasattr(cv, "random_state"))
    return Splits(
        folds=folds,
        test_fraction=fraction,
        splitter=" ".join(repr(cv).split()),
        unseeded=shuffles and not isinstance(cv.random_state, Integral),
    )


def _positions(rows: Any) -> Any:
    rows = np.asarray(rows)
    return (np.flatnonzero(rows) if rows.dtype == bool else np.sort(rows)).astype(np.int64)


def _folds(tests: list[Any], rows: int) -> int | None:
    """Return k if these test-row indices are those of a k-fold cross-validation, else None.

    A repeated k-fold counts too.
    """
    folds = int(np.searchsorted(np.cumsum([len(test) for test in tests]), rows)) + 1
    if len(tests) % folds:
        return None
    repeats = (np.concatenate(tests[at : at + folds]) for at in range(0, len(tests), folds))
    return folds if all(len(r) == len(np.unique(r)) == rows for r in repeats) else None


def _shuffled_fraction(cv: Any) -> float | None:
    """Return the fraction of rows that a ShuffleSplit holds out; None if its sizes do not tell."""
    test, train = cv.test_size, cv.train_size
    if test is None and train is None:
        return 0.2 if type(cv).__name__ == "GroupShuffleSplit" else 0.1
    if test is None or train is None:
        share = train if test is None else test
        return None if isinstance(share, Integral) else 1 - share if test is None else share
    same_units = isinstance(test, Integral) == isinstance(train, Integral)
    return test / (test + train) if same_units else None
