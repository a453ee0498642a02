"""Fetch each table's first rows from an engine such as DuckDB, to see what each column holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import narwhals as nw
import numpy as np
import polars as pl
import polars.selectors as cs

from realgain.backends.lazy import coverage, limits
from realgain.backends.lazy.dtypes import fetchable
from realgain.backends.lazy.limits import NeedsRows
from realgain.backends.lazy.queries import Frame, dotted, fetch, undotted
from realgain.backends.lazy.sources import StoredSource, StoredTable
from realgain.columns.lookup import listed_models
from realgain.data.battles import holds_battles
from realgain.data.models import split_by_model
from realgain.data.parts import TablePart
from realgain.data.pieces import with_pieces_joined
from realgain.errors import InputError
from realgain.flags import flag
from realgain.options import Options
from realgain.phrases import quoted
from realgain.readers import Source
from realgain.readers.frames import flattened
from realgain.readers.table import Table
from realgain.vocabulary import plain, possible_role_of, role_of

_SPLITTING_ROLES = ("model_column", "run", "draw", "fold", "repeat", "dataset")


@dataclass(frozen=True)
class Preview:
    """Holds each table's first rows, its columns' roles (id, label, output) and its lazy frame."""

    sources: list[Source]
    parts: list[TablePart]
    """As in memory, but each on its table's few rows."""
    frames: dict[str, Frame]
    """The whole tables, by origin."""
    sizes: dict[str, int]
    """Their numbers of rows."""


def count_rows(given: Sequence[StoredSource]) -> dict[str, int]:
    """Count each table's rows in its engine, and return {the table's name in messages: count}."""
    tables = (table for source in given for table in source.tables)
    return {each.origin: fetch(fetchable(each.native).select(nw.len())).item() for each in tables}


def table_of(rows: pl.DataFrame, origin: str, path: Path | None) -> Table:
    """Wrap rows fetched from an engine in a `Table`, without row numbers."""
    unnumbered = np.zeros(rows.height, dtype=np.int64)
    return Table(frame=flattened(dotted(rows)), origin=origin, path=path, rows=unnumbered)


def preview(
    given: Sequence[StoredSource], sizes: dict[str, int], options: Options, *, all_pairs: bool
) -> Preview | None:
    """Fetch each table's first rows, and work out which columns are ids, labels, outputs and so on.

    Returns None if every table is shorter than the preview, so that it can simply be loaded.
    """
    coverage.refuse_other_options(options)
    frames = {table.origin: fetchable(table.native) for source in given for table in source.tables}
    engines = {frame.implementation for frame in frames.values()}
    if len(engines) > 1 or not all(source.tables for source in given):
        raise NeedsRows("sources of different kinds", "Load them all into one engine.")
    if any(holds_battles(frame.columns, options) for frame in frames.values()):
        raise NeedsRows("battles", "Keep the battles among fewer models, or of a shorter time.")
    heads = {origin: fetch(frame.head(limits.PREVIEW_ROWS)) for origin, frame in frames.items()}
    if all(head.height < limits.PREVIEW_ROWS for head in heads.values()):
        return None
    if empty := [origin for origin, head in heads.items() if head.is_empty()]:
        raise InputError(f"There are no rows in {empty[0]}. Check the step that made it.")

    def table(stored: StoredTable) -> Table:
        rows = _with_later_rows(heads[stored.origin], frames[stored.origin], options)
        return table_of(rows, stored.origin, stored.path)

    sources = [Source(list(map(table, each.tables)), each.name, each.path) for each in given]
    if with_pieces_joined(sources, options) is not sources:
        raise NeedsRows("a model whose rows are in several files", "Scan them as one lazy frame.")
    parts = split_by_model(sources, options, all_pairs=all_pairs)
    coverage.refuse_other_roles(parts, options)
    return Preview(sources, parts, frames, sizes)


def _with_later_rows(head: pl.DataFrame, frame: Frame, options: Options) -> pl.DataFrame:
    """Return a table's first rows, plus later rows for any models, seeds or classes they lack.

    The first rows of a sorted table may show only one model, for example.
    """
    roles = _SPLITTING_ROLES
    named = {plain(undotted(str(name))) for role in roles for name in options.named(role)}
    ignored = {plain(undotted(str(name))) for name in options.ignore}
    shown = [name for name in head.columns if plain(name) not in ignored]
    design = [name for name in shown if plain(name) in named or role_of(name) in roles]
    if "model_column" not in {*map(role_of, shown), *options.columns}:
        design += [name for name in shown if possible_role_of(name) == "model_column"]
    later = [fetch(frame.unique(design).head(limits.CLASSES + 1))] if design else []
    if later and later[0].height > limits.CLASSES:
        raise NeedsRows(
            f"over {limits.CLASSES:,} values of {quoted(design)}",
            f"Hide a column with {flag('ignore')}.",
        )
    has_outputs = {"prediction", "probability"} & set(map(role_of, shown))
    if not has_outputs and not listed_models(options):
        # The models' columns will be told by their values.
        for cells in head.select(cs.by_name(shown) - (cs.nested() | cs.temporal() | cs.binary())):
            if cells.n_unique() == 1 and cells.dtype != pl.Null and cells.name not in design:
                column = nw.col(cells.name)
                differs = ~column.is_null() if cells[0] is None else column != cells[0]
                later.append(fetch(frame.filter(differs).head(limits.PREVIEW_ROWS // 10)))
    return pl.concat([head, *later], how="vertical_relaxed")
