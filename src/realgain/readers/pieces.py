"""Put several files' tables end to end, so that a message still names the right file and row."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from realgain.errors import InputError
from realgain.readers.joined_column import Pieces
from realgain.readers.table import Table


def is_plain(table: Table) -> bool:
    """Whether the table is ordinary: not built from a tool's log, arrays or several files."""
    is_special = table.roles or table.model_columns is not None or table.from_arrays
    return not (is_special or table.pieces)


def end_to_end(tables: list[Table], origin: str, path: Path | None) -> Table:
    """Return one table of all the tables' rows. A column that a table lacks is blank there."""
    marks = {table.decimal: table.origin for table in tables if table.decimal}
    if len(marks) > 1:
        raise InputError(
            f"{marks[',']} has decimal commas, and {marks['.']} has points. Save them alike."
        )
    try:
        frame = pl.concat([table.frame for table in tables], how="diagonal_relaxed")
    except pl.exceptions.PolarsError:
        raise InputError(
            f"A column of {origin} holds lists in some files and single values in others. Save "
            "them alike."
        ) from None
    rows = [table.row_numbers() for table in tables]
    starts = np.cumsum([0, *(own.max(initial=0) for own in rows[:-1])])
    notes = tuple(note for table in tables for note in table.facts.notes)
    return Table(
        frame=frame,
        origin=origin,
        facts=replace(tables[0].facts, notes=notes),
        rows=np.concatenate([own + start for own, start in zip(rows, starts, strict=True)]),
        pieces=Pieces([table.origin for table in tables], starts),
        decimal=next(iter(marks), None),
        path=path,
        from_text=all(table.from_text for table in tables),
    )
