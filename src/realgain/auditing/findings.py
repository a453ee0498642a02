"""The results of the search for duplicates and leaks. A field is None if it was not searched."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from realgain.arrays import Bools, Ints
from realgain.page_records import CopyPair
from realgain.readers.column import Column

Medium = Literal["text", "images", "embeddings"]

# The least similarity of near duplicates. Each medium's module defines its own measure.
DEFAULT_SIMILARITY: dict[Medium, float] = {"text": 0.8, "images": 0.97, "embeddings": 0.95}


@dataclass(frozen=True)
class NearSearch:
    """How near duplicates were searched for: in what kind of data, and at what similarity."""

    medium: Medium
    similarity: float


@dataclass(frozen=True)
class Skipped:
    """Holds why a search for duplicates or leaks was not run, as text to follow `Not checked: `."""

    reason: str


@dataclass(frozen=True)
class Returning:
    """Marks the test rows of patients or customers who are in the training data too.

    `column` names the column that identifies them, such as "patient_id".
    """

    column: str
    rows: Bools
    is_later: bool
    """Whether the test set is a later period, in which users are meant to return."""


@dataclass(frozen=True, kw_only=True)
class Leaks:
    """Which test examples have a copy, a near copy or, say, their patient in the training data."""

    training_rows: int
    exact: Bools | None
    near: Bools | None
    """Near copies that are not exact ones."""
    same_group: Bools | None
    returning: Returning | None = None
    near_search: NearSearch | Skipped
    unreadable: list[str]
    """Image files, on either side, that could be compared only by their paths."""
    shared: list[str] = field(default_factory=list)
    """The columns that were compared because both tables have them, if no input was named."""
    by_chance: int = 0
    """Rows whose features take so few values that a copy cannot be told from a coincidence."""


@dataclass(frozen=True, kw_only=True)
class Findings:
    """Everything that `find_copies` found: duplicates, near duplicates and leaks."""

    duplicates: Ints | None = None
    """For each example, the index of the first example with the same input (its own, if none)."""
    near_duplicates: Ints | None = None
    """The same for clusters of similar inputs, which contain the exact ones."""
    leaked: Bools | None = None
    """The examples that copy a training row, or share a group with one."""
    compared: tuple[Column, ...] = ()
    """The columns in which copies were sought."""
    by_features: bool = False
    """Whether those columns are features that we picked, since no inputs were named."""
    pairs: list[CopyPair] = field(default_factory=list)
    """A few examples of each kind."""
    rows: Ints | None = None
    """The examples that were searched: under repeated cross-validation, each row's first."""
    categories: int | None = None
    """The number of distinct inputs, if they are so few that they name kinds of example."""
    empty: int = 0
    """Rows without an input."""
    unreadable: list[str] = field(default_factory=list)
    """Image files that could be compared only by their paths."""
    near_search: NearSearch | Skipped | None = None
    leaks: Leaks | None = None


def clusters(first: Ints | None) -> list[Ints]:
    """Return the indices of each set of two or more copies, the largest set first.

    `first` gives each example's first copy, as `Findings.duplicates` does.
    """
    if first is None:
        return []
    sizes = np.bincount(first)[first]
    copies = np.flatnonzero(sizes > 1)
    if not len(copies):
        return []
    copies = copies[np.lexsort((first[copies], -sizes[copies]))]
    return np.split(copies, np.flatnonzero(np.diff(first[copies])) + 1)


def near_clusters(findings: Findings) -> list[Ints]:
    """Return the clusters of near duplicates, except those made only of exact copies."""
    near, exact = findings.near_duplicates, findings.duplicates
    if near is None or exact is None:
        return clusters(near)
    is_mixed = np.isin(near, near[near != exact])
    return clusters(np.where(is_mixed, near, np.arange(len(near))))
