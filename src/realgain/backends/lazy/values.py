"""Scan a large table for each column's distinct values, as its first rows may not show them all."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from realgain.arrays import Bools, Floats, Ints
from realgain.backends.lazy import draws, limits
from realgain.backends.lazy.joining import FAULT, JoinedColumn, JoinedRows, run_of
from realgain.backends.lazy.limits import NeedsRows
from realgain.backends.lazy.queries import ROWS, Frame, counted, fetch, lookup, totals
from realgain.data.dataset import Examples, Run
from realgain.data.parts import without_markers
from realgain.flags import flag
from realgain.readers.cells import tidy
from realgain.readers.column import Column
from realgain.readers.numerals import MARKERS


@dataclass(frozen=True)
class ColumnValues:
    """One column's distinct values other than blanks, with their counts."""

    field: JoinedColumn
    raw: pl.Series
    """As the engine has them, the commonest first."""
    counts: Floats
    blanks: int
    complete: bool
    """Whether these are all its values. If not, they include the extremes, a fraction and 0."""
    engine: nw.Implementation
    failing: Frame | None = None
    """All the rows, if their blanks are failures that count as the worst."""

    def without(self, blank: Bools) -> "ColumnValues":
        blanks = self.blanks + round(self.counts[blank].sum())
        return replace(self, raw=self.raw.filter(~blank), counts=self.counts[~blank], blanks=blanks)

    @cached_property
    def cells(self) -> Column:
        values = tidy(self.raw.alias(self.field.seen.name))
        return Column(values, self.field.seen.origin, np.zeros(len(values), dtype=np.int64))

    def repeated(self, size: int) -> Column:
        """Build a synthetic column of `size` cells that mimics the real one's values.

        Each distinct value occurs once, and then again in proportion to its count.
        """
        rest = size - len(self.raw)
        ranks = (np.arange(rest) + 0.5) / rest * self.counts.sum()
        index = np.append(np.arange(len(self.raw)), np.searchsorted(self.counts.cumsum(), ranks))
        return self.cells.take(index)

    def meaning(self, of_each: Floats | Ints | Bools) -> nw.Expr:
        """Return an expression that replaces the i-th distinct value by `of_each[i]`.

        A blank cell becomes null.
        """
        if not self.complete:
            raise _too_many(self.field)
        meanings = dict(zip(self.raw, of_each, strict=False))
        return lookup(self.field.key, self.raw.dtype, meanings, self.engine)

    def numbers(self) -> nw.Expr:
        if self.raw.dtype == pl.String:
            return self.meaning(self.cells.numbers())
        return nw.col(self.field.key).cast(nw.Float64)

    def is_blank(self) -> nw.Expr:
        cells = nw.col(self.field.key)
        if self.raw.dtype != pl.String:
            return cells.is_null()
        return cells.is_null() | ~cells.is_in(self.raw.to_list())


@dataclass(frozen=True)
class ValueScan:
    """Holds the results of scanning a table: its row count, distinct values and any input error."""

    frame: Frame
    """The joined rows. If few of them are distinct: those, with their counts, in memory."""
    compact: bool
    rows: int
    values: dict[JoinedColumn, ColumnValues]
    fault: int | None
    """A place in `JoinedRows.faults`."""

    def without(self, condition: nw.Expr, joined: JoinedRows) -> "ValueScan":
        """Redo the row count and distinct values after the rows meeting `condition` are dropped.

        `joined` is the table with those rows already removed.
        """
        return _scan(joined, fetch(self.frame.filter(~condition)) if self.compact else None)


def scan_values(joined: JoinedRows) -> ValueScan:
    """Collect each column's distinct values, and look for input errors such as a blank id."""
    return _scan(joined, _patterns(joined))


def _scan(joined: JoinedRows, patterns: pl.DataFrame | None) -> ValueScan:
    frame = joined.frame if patterns is None else nw.from_native(patterns.lazy())
    numeric = [field for field in joined.values if _is_numeric(frame, field)]
    found = _extremes(frame, numeric, has_faults=bool(joined.faults))
    values = {}
    for field in joined.values:
        repeats = 2 * field.seen.values.n_unique() <= len(field.seen)
        own = _distinct(frame, field) if repeats or field not in numeric else None
        if own is None or not own.complete:
            if field not in numeric:
                raise _too_many(field)
            own = _some(frame, field, found)
        values[field] = own
    rows = round(found[ROWS])
    return ValueScan(frame, patterns is not None, rows, _unmarked(values, joined), found.get(FAULT))


def _patterns(joined: JoinedRows) -> pl.DataFrame | None:
    """Fetch each distinct combination of the columns' values, with its number of rows.

    Returns None if there may be too many combinations, or if there is a `--group` column.
    """
    seen = [field.seen.values for field in joined.values]
    combinations = np.prod([float(cells.n_unique()) for cells in seen])
    if joined.group is not None or combinations > limits.PATTERNS:
        return None
    if any(2 * cells.n_unique() > len(cells) for cells in seen):
        return None
    keys = [field.key for field in joined.values] + ([FAULT] if joined.faults else [])
    patterns = fetch(counted(joined.frame, keys).head(limits.PATTERNS + 1))
    return patterns if patterns.height <= limits.PATTERNS else None


def _is_numeric(frame: Frame, field: JoinedColumn) -> bool:
    return frame.collect_schema()[field.key].is_numeric()


def _extremes(frame: Frame, fields: list[JoinedColumn], *, has_faults: bool) -> dict[str, Any]:
    wanted = {ROWS: nw.col(ROWS).sum()} | ({FAULT: nw.col(FAULT).min()} if has_faults else {})
    for field in fields:
        cells = nw.col(field.key).cast(nw.Float64)
        wanted |= {
            f"least_{field.key}": cells.min(),
            f"most_{field.key}": cells.max(),
            f"fraction_{field.key}": nw.when(cells != cells.round()).then(cells).max(),
            f"zero_{field.key}": nw.when(cells == 0).then(cells).max(),
            f"blanks_{field.key}": nw.when(cells.is_null()).then(nw.col(ROWS)).sum(),
        }
    return fetch(frame.select(**wanted)).row(0, named=True)


def _distinct(frame: Frame, field: JoinedColumn) -> ColumnValues:
    found = fetch(totals(frame, [field.key]).head(limits.CLASSES + 1))
    found = found.sort(ROWS, field.key, descending=[True, False])
    values = ColumnValues(
        field,
        found[field.key],
        found[ROWS].to_numpy(),
        0,
        len(found) <= limits.CLASSES,
        frame.implementation,
    )
    return values.without(values.cells.missing())


def _some(frame: Frame, field: JoinedColumn, found: dict[str, float]) -> ColumnValues:
    telling = [found[f"{which}_{field.key}"] for which in ("least", "most", "fraction", "zero")]
    seen = field.seen.values.cast(pl.Float64, strict=False)
    raw = pl.concat([pl.Series(telling, dtype=pl.Float64), seen]).drop_nulls()
    # In a long table the preview has the other models' cells too.
    raw = (
        raw.filter(raw.is_between(telling[0], telling[1]))
        if telling[0] is not None
        else raw.clear()
    )
    return ColumnValues(
        field,
        raw,
        np.ones(len(raw)),
        round(found[f"blanks_{field.key}"] or 0),
        False,
        frame.implementation,
    )


def _too_many(field: JoinedColumn) -> NeedsRows:
    return NeedsRows(
        f"so many classes or texts in {field.seen.place()} (the limit is {limits.CLASSES:,}, and "
        "half as many for numbers)",
        "If they are numbers, cast them. Otherwise grade each row in the engine, and name that "
        f"column with {flag('score')}.",
    )


def _unmarked(
    values: dict[JoinedColumn, ColumnValues], joined: JoinedRows
) -> dict[JoinedColumn, ColumnValues]:
    """Return each column's distinct values without those that mean "missing", such as NA."""
    unmarked = {
        field: values[field].without(without_markers(values[field].cells).missing())
        for field in filter(None, [joined.label, joined.task, joined.weight, *joined.slices])
    }
    classes = set(unmarked[joined.label].cells.values) if joined.label else set()
    for fields in joined.outputs.values():
        for slot, field in fields.items():
            kept = classes if slot in ("output", "prediction") else set()
            cells = values[field].cells.blanking([each for each in MARKERS if each not in kept])
            unmarked[field] = values[field].without(cells.missing())
    return unmarked


def distinct_values(
    joined: JoinedRows, values: dict[JoinedColumn, ColumnValues]
) -> tuple[Examples, dict[str, list[Run]]]:
    """Build a small fake data set in which each column holds every value found in the real one.

    It stands in for the large table when choosing the metric and checking for bad values.
    """
    size = max(len(each.raw) for each in values.values())
    size += 3 if joined.has_draws else limits.PREVIEW_ROWS
    described = {"label": [joined.label], "task": [joined.task], "weight": [joined.weight]}
    by_role = {
        role: tuple(
            values[each].repeated(size) for each in fields if each and len(values[each].raw)
        )
        for role, fields in (described | {"slice": [*joined.slices]}).items()
    }

    def run(fields: dict[str, JoinedColumn]) -> Run:
        cells = {slot: values[field].repeated(size) for slot, field in fields.items()}
        if not joined.has_draws:
            return run_of(cells)
        if len(cells) > 1:
            raise NeedsRows("several scores for each sample", f"Name one with {flag('score')}.")
        ((slot, packed),) = cells.items()
        grades, example = draws.spelled_out(packed)
        return replace(run_of({slot: grades}), example=example)

    models = {model: [run(fields)] for model, fields in joined.outputs.items()}
    return Examples(position=np.arange(size), by_role=by_role), models
