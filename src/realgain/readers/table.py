"""`Table`, which every reader returns, and the metadata that comes with it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
import polars as pl

from realgain.arrays import Ints
from realgain.errors import InputError
from realgain.findings import Finding
from realgain.phrases import quoted
from realgain.readers.cells import tidy
from realgain.readers.column import Column
from realgain.readers.joined_column import Pieces
from realgain.readers.splits import OutOfFold
from realgain.roles import Roles

Pooling = Literal["mean", "ratio", "perplexity", "bits"]
"""How a score's rows add up: Σs/n; Σs/Σw; exp(−Σs/Σw); −Σs/Σw/ln 2."""


@dataclass(frozen=True)
class ScoreKind:
    """Says whether higher is better for a score, and how to combine its rows, as by a mean."""

    higher_is_better: bool | None = None
    pooling: Pooling = "mean"
    weight: str | None = None
    """The column of each row's weight, the w of `Pooling`. Without one, w is 1."""


@dataclass(frozen=True, kw_only=True)
class Facts:
    """Metadata that a source gives about its evaluation, such as default metrics and warnings."""

    scores: Mapping[str, ScoreKind] = field(default_factory=dict)
    metrics: tuple[str, ...] = ()
    """Built-in metrics to use when the user names none."""
    tried: int | None = None
    """The number of comparisons that a search made, even if only some are reported."""
    test_fraction: float | None = None
    flattened_folds: bool = False
    """Whether repeats and folds share one numbering, so their count does not give their size."""
    out_of_fold: OutOfFold | None = None
    """The rows behind a table of folds' scores, if they are known."""
    from_logs: bool = False
    """Whether the rows are in a benchmark's own order, which is not that of time."""
    notes: tuple[Finding, ...] = ()
    """What the checklist must say, and the doubts about how the source was read."""


@dataclass(frozen=True, kw_only=True)
class JoinedReference:
    """Holds the columns that were joined to a model's table from a separate file of true labels."""

    columns: Mapping[str, Column]
    """The joined columns. They keep the reference's row numbers, for error messages."""
    id: tuple[str, ...] = ()
    label: str | None = None
    output: str | None = None
    """The table's own column of the label's name, which holds the model's answers."""
    judgments: tuple[Column, ...] = ()
    """With `query`, the whole reference's columns of the query, the item and its relevance."""


@dataclass(frozen=True, kw_only=True)
class Table:
    """Holds the rows read from one input, such as a file, and what is known about them.

    A model's output is null where it is absent, empty or an error.
    """

    frame: pl.DataFrame
    origin: str
    """The file, or what else to call the source in a message."""
    model: str | None = None
    """The model's name, if the source states one."""
    roles: Roles | None = None
    """The roles that a log's format fixes. None for a plain table, whose roles are guessed."""
    contestants: tuple[str, str] | None = None
    """For a log of preferences: the baseline and the candidate."""
    must_match: tuple[str, ...] = ()
    """Columns, such as a document's hash, on which all models must agree."""
    should_match: tuple[str, ...] = ()
    """Columns, such as a prompt's hash, on which a disagreement only warns."""
    facts: Facts = field(default_factory=Facts)
    model_columns: tuple[str, ...] | None = None
    """For a dict of arrays: the columns that are models."""
    from_arrays: bool = False
    """Whether the rows came from arrays, which have no ids and so pair by position."""
    reference: JoinedReference | None = None
    rows: Ints | None = None
    """Each row's number in the file, if that is not its place counted from 1."""
    pieces: Pieces | None = None
    """The files that it was joined from, if any. `rows` then numbers their rows end to end."""
    decimal: str | None = None
    """The file's decimal mark, if some column shows which it is."""
    path: Path | None = None
    from_text: bool = False
    """Whether the source held text, as a CSV file does. Its cells are then already trimmed."""

    def column(self, name: str, *, verbatim: bool = False, nested: bool = False) -> Column:
        """Return the cells of the column `name`, with text trimmed and empty text made missing.

        `verbatim` leaves text as it is. Cells that hold lists become JSON text, unless `nested`.
        """
        if name == "*" or (name.startswith("^") and name.endswith("$")):
            raise InputError(
                f"{self.origin}: the name {quoted([name])} would be taken for a pattern. Rename it."
            )
        joined = self.reference.columns.get(name) if self.reference else None
        raw = Column(self.frame[name], self.origin, self.rows, self.decimal, self.from_text)
        raw = self.pieces.column(raw) if self.pieces else raw
        raw, is_trimmed = (raw, self.from_text) if joined is None else (joined, False)
        if nested and raw.is_nested():
            return raw
        if (name, verbatim) not in self._columns:
            values = tidy(raw.values, verbatim=verbatim or is_trimmed)
            self._columns[name, verbatim] = replace(raw, values=values)
        return self._columns[name, verbatim]

    def row_numbers(self) -> Ints:
        """Return each row's number in the file, counted from 1."""
        return np.arange(1, self.frame.height + 1) if self.rows is None else self.rows

    @cached_property
    def _columns(self) -> dict[tuple[str, bool], Column]:
        return {}
