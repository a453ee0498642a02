"""Merge the models' tables into one record of each example's label, input and so on.

It also checks that the tables agree.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl

from realgain.arrays import Bools, Floats, Ints
from realgain.columns.contents import differing_cells
from realgain.columns.ids import possible_id
from realgain.columns.lookup import (
    compares_text,
    find_column,
    ignored_classes,
    its_columns,
    near_miss,
)
from realgain.data.dataset import Examples
from realgain.data.pairing import Pairing
from realgain.data.parts import TablePart, refuse_blanks, without_markers
from realgain.errors import InputError
from realgain.flags import flag
from realgain.options import Options
from realgain.phrases import count, quoted
from realgain.readers.cells import as_text
from realgain.readers.column import Column
from realgain.records import Check
from realgain.roles import EXAMPLE_ROLES, ROLES
from realgain.vocabulary import plain

Copies = dict[int, Column]
"""One column, in each of the parts that have it, by the part's number."""


class _Disagreement(Exception):
    def __init__(self, merged: Column, cells: Column, examples: Ints, differing: Bools) -> None:
        row = int(differing.argmax())
        self.merged, self.examples = merged, np.unique(examples[differing])
        example = int(examples[row])
        ours, theirs = merged.cell(example), cells.cell(row)
        self.evidence = f"{merged.place(example)} has {ours}, but {cells.place(row)} has {theirs}"


def merge_examples(
    parts: list[TablePart], pairing: Pairing, options: Options, *, needs_label: bool
) -> tuple[Examples, list[Check]]:
    """Merge what each model's table says about the examples: ids, labels, inputs and groups.

    Returns the `Examples`, and warnings for columns in which the tables differ. Raise if they
    disagree on something that must match, such as a label.
    """
    merger = _ColumnMerger(parts, pairing)
    for cells in merger.by_name(lambda part: part.table.must_match):
        merger.agreed(cells, "content", "Run the models on the same version of the test set.")
    notes = [
        note
        for cells in merger.by_name(lambda part: part.table.should_match)
        if (note := merger.warning(cells))
    ]
    lenient = {plain(name) for part in parts for name in part.table.should_match}
    every_input = merger.by_name(lambda part: part.roles.input)
    warnings = [merger.warning(cells) for cells in every_input] if len(every_input) > 1 else []
    # With the same questions under two prompts, it is the prompts that are being compared.
    same_questions = any(
        warning is None and len(cells) == len(parts)
        for warning, cells in zip(warnings, every_input, strict=False)
    )
    inputs = []
    for place, cells in enumerate(every_input):
        name = next(iter(cells.values())).name
        if plain(name) in lenient:
            inputs.append(merger.merge(cells, check=False))
        elif same_questions and (warning := warnings[place]):
            notes.append(warning)
        else:
            remedy = (
                f"If the models were meant to see different inputs, add {flag('ignore', name)}."
            )
            inputs.append(merger.agreed(cells, "input", remedy))
    ids: list[Copies] = []
    if pairing.by == "id":
        ids = [
            {number: part.column(part.roles.id[i]) for number, part in enumerate(parts)}
            for i in range(len(parts[0].roles.id))
        ]
    path = parts[0].table.path
    label = merger.label(needs_label, compares_text(options), "" in ignored_classes(options))
    by_role = {
        "id": tuple(merger.merge(cells, check=False) for cells in ids),
        "label": () if label is None else (label,),
        "input": tuple(inputs),
    }
    for role in (role for role in EXAMPLE_ROLES if role not in by_role):
        by_role[role] = merger.optional(role) if role == "slice" else merger.required(role)
    examples = Examples(
        position=merger.position(),
        arrival=merger.arrival(),
        by_role=by_role,
        roleless=merger.roleless(),
        folder=path.parent if path else None,
        keyed_by_design=pairing.by == "design",
    )
    return examples, notes


def extra_columns(parts: list[TablePart], pairing: Pairing, options: Options) -> dict[str, Column]:
    """Return the extra columns that custom metrics ask for, with a cell for each example."""
    found = {}
    for name in options.extra_columns:
        cells = {
            number: part.column(column, nested=True)
            for number, part in enumerate(parts)
            if (column := find_column(part.table, name))
        }
        if not cells:
            raise InputError(
                f"The metric asks for a column {quoted([name])}, which {parts[0].table.origin} "
                "lacks. "
                f"{near_miss(name, parts[0].table.frame.columns)}{its_columns(parts[0].table)}"
            )
        found[name] = _ColumnMerger(parts, pairing).merge(cells, check=False)
    return found


class _ColumnMerger:
    """Merges the copies of a column in the models' tables into one, with a cell per example."""

    def __init__(self, parts: list[TablePart], pairing: Pairing) -> None:
        self.parts, self.pairing = parts, pairing
        # By name, so that the order of the models cannot decide whose spelling is kept.
        self.order = sorted(range(len(parts)), key=lambda number: parts[number].models)
        self._first_rows: dict[int, Ints] = {}

    def first_rows(self, number: int) -> Ints:
        """Return the first row of each example in input table `number`; −1 if it has none."""
        assert self.pairing.examples is not None
        if number not in self._first_rows:
            examples = self.pairing.examples[number]
            rows = np.full(self.pairing.size, -1)
            rows[examples[::-1]] = np.arange(len(examples))[::-1]
            self._first_rows[number] = rows
        return self._first_rows[number]

    def position(self) -> Ints:
        if self.pairing.examples is None:
            return np.arange(self.pairing.size)
        rows = self.first_rows(0)
        if len(self.parts[0]) == len(rows) and rows.min() >= 0:
            return rows
        order = np.argsort(np.where(rows < 0, len(self.parts[0]), rows), kind="stable")
        return np.argsort(order)

    def arrival(self) -> Floats | None:
        """Return each example's place in the order of evaluation; None if the first table has all.

        Tables with the examples [a, c] and [a, b, c] give the order a, b, c.
        """
        # An example that the first table lacks goes after the one before it in another table.
        # Put together at the end, as in `position`, they would look like one run of failures.
        if self.pairing.examples is None or (rows := self.first_rows(0)).min() >= 0:
            return None
        place = np.where(rows < 0, np.nan, rows)
        for examples in (self.pairing.examples[number] for number in self.order):
            known = pl.Series(place[examples], nan_to_null=True)
            place[examples] = known.forward_fill().fill_null(-1).to_numpy()
        return np.argsort(np.lexsort((rows < 0, place))).astype(float)

    def by_name(self, names_of: Callable[[TablePart], tuple[str, ...]]) -> list[Copies]:
        found: dict[str, Copies] = defaultdict(dict)
        for number in self.order:
            for name in names_of(self.parts[number]):
                key = name if number in found.get(plain(name), ()) else plain(name)
                found[key][number] = self.parts[number].column(name)
        return list(found.values())

    def merge(self, cells: Copies, *, check: bool = True, exact: bool = False) -> Column:
        """Merge several tables' copies of a column, taking each example's first non-blank cell.

        With `check`, raise `_Disagreement` if the copies differ. With `exact`, 1.0 differs from 1.
        """
        by_key = self.pairing.examples
        merged = None
        for number in (number for number in self.order if number in cells):
            column, is_first = cells[number], merged is None
            if merged is None or merged.values.null_count():
                own = column if by_key is None else column.take(self.first_rows(number))
                merged = own if merged is None else _filled(merged, own, exact)
            if check and (not is_first or self.pairing.draws is not None):
                examples = np.arange(len(column)) if by_key is None else by_key[number]
                expected = merged if by_key is None else merged.take(examples)
                if (differing := differing_cells(expected, column, exact)).any():
                    raise _Disagreement(merged, column, examples, differing)
        assert merged is not None
        return merged

    def agreed(self, cells: Copies, role: str, remedy: str = "", *, exact: bool = False) -> Column:
        """Merge the tables' copies of a column into one. Raise InputError if they disagree."""
        # The message calls the column by its `role`, such as "label", and ends with `remedy`.
        try:
            return self.merge(cells, exact=exact)
        except _Disagreement as found:
            if self.pairing.by == "position":
                remedy = (
                    "They have no ids, so they were paired by position. Name the column that "
                    f"identifies an example with {flag('id', possible_id(self.parts))}."
                )
            raise InputError(
                f"The sources disagree on the {role} of {count(len(found.examples), 'example')}: "
                f"{found.evidence}. "
                + (
                    remedy
                    or "Check that they use one test set, and that the id identifies an example."
                )
            ) from None

    def warning(self, cells: Copies) -> Check | None:
        """Return a warning if a column such as the prompt differs between tables, or else None."""
        try:
            self.merge(cells, exact=True)
        except _Disagreement as found:
            return Check(
                "same-examples",
                "warn",
                f"{quoted([found.merged.name])} differs on {len(found.examples):,} of "
                f"{count(self.pairing.size, 'example')}: the models were not prompted or "
                "graded alike.",
                "The difference includes that change. To compare the models alone, run both with "
                "the same prompts and settings.",
            )
        return None

    def label(self, needed: bool, verbatim: bool, may_be_blank: bool) -> Column | None:
        cells = {
            number: part.column(name, verbatim=True, nested=True)
            if verbatim or (needed and part.is_log)
            else without_markers(part.column(name, nested=True))
            for number, part in enumerate(self.parts)
            if (name := part.roles.label)
        }
        if not cells:
            return None
        if may_be_blank:
            return self.agreed(cells, "label")
        if needed:
            self._refuse_blanks(cells, "label")
        merged = self.agreed(cells, "label")
        if needed or self.pairing.by == "position":
            return refuse_blanks(merged, "label")
        return None if merged.values.null_count() else merged

    def optional(self, role: str) -> tuple[Column, ...]:
        """Return the columns with a `role` such as "slice", merged across tables. Allow blanks."""
        found = self.by_name(lambda part: part.roles.names(role))
        return tuple(without_markers(self.agreed(cells, role, exact=True)) for cells in found)

    def required(self, role: str) -> tuple[Column, ...]:
        """Return the columns used as `role`, such as "fold", merged across the models' tables.

        Raise InputError if an example has no value in one of them.
        """
        names = [part.roles.names(role) for part in self.parts]
        if max(map(len, names)) > 1:
            found = self.by_name(lambda part: part.roles.names(role))
        else:
            # The sources may each have their own name for a role's only column.
            only = {i: self.parts[i].column(own[0]) for i, own in enumerate(names) if own}
            found = [only] if only else []
        merged = []
        for copies in found:
            cells = {number: without_markers(column) for number, column in copies.items()}
            self._refuse_blanks(cells, role)
            remedy = "Score all the models on the same splits." if role == "fold" else ""
            agreed = self.agreed(cells, role, remedy, exact=not ROLES[role].is_number)
            merged.append(refuse_blanks(agreed, role))
        return tuple(merged)

    def _refuse_blanks(self, cells: Copies, role: str) -> None:
        # A log may know nothing about a sample that failed; another model's log fills it in.
        for number, column in cells.items():
            if not self.parts[number].is_log:
                refuse_blanks(column, role)

    def roleless(self) -> tuple[Column, ...]:
        """Return the spare columns (not the label, id and so on) on which the tables all agree.

        Each one's copies in the models' tables are merged, giving a cell for each example.
        """
        # A column that differs describes a model's outputs, and not the examples.
        kept = []
        for cells in self.by_name(lambda part: part.schema.roleless):
            try:
                kept.append(self.merge(cells, exact=True))
            except _Disagreement:
                continue
        return tuple(kept)


def _filled(merged: Column, other: Column, exact: bool) -> Column:
    gaps = merged.missing() & ~other.missing()
    if not gaps.any():
        return merged
    ours, theirs = merged.values, other.values
    if merged.decimal != other.decimal and not exact and merged.is_numeric() and other.is_numeric():
        ours, theirs = (pl.Series(c.name, c.numbers(), nan_to_null=True) for c in (merged, other))
    elif ours.dtype != theirs.dtype:
        ours, theirs = as_text(ours), as_text(theirs)
    return replace(merged, values=ours.zip_with(pl.Series(~gaps), theirs))
