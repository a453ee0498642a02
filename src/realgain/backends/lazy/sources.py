"""Find the sources that an engine can query: lazy frames, and Parquet files and folders."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from realgain.backends.lazy import limits
from realgain.files_read import note_read
from realgain.readers.frames import is_frame
from realgain.readers.sources import split_name, table_files

_LAZY_PACKAGES = ("duckdb", "_duckdb", "pyspark")
# As Spark, Dask, DuckDB, Arrow, Polars and Hugging Face name the pieces of one table.
_PART_NAME = re.compile(
    r"(part|data|chunk|shard)[-_.]?\d|0{4}\d*[._]|.*\d-of-\d|[0-9a-f]{32}-\d|[^/]+=[^/]*/"
)


@dataclass(frozen=True)
class StoredTable:
    """Holds a table that Polars, DuckDB or Spark reads lazily, and its name for messages."""

    native: Any
    origin: str
    path: Path | None = None


@dataclass(frozen=True)
class StoredSource:
    """Holds one input from the user, such as a file or a frame, and the lazy tables in it.

    `tables` is empty if no query engine can read the input.
    """

    source: Any
    name: str | None
    tables: Sequence[StoredTable] = ()
    path: Path | None = None
    in_parts: bool = False
    """Whether it is a folder whose files are pieces of one table, not a table for each model."""

    @property
    def is_lazy(self) -> bool:
        return bool(self.tables) and self.path is None


def find_stored(sources: Sequence[Any]) -> list[StoredSource]:
    """Return a `StoredSource` for each source, opening Parquet files lazily."""
    return [
        given
        for number, source in enumerate(sources, start=1)
        for given in _found(source, None, "the table" if len(sources) == 1 else f"table {number}")
    ]


def needs_engine(given: Sequence[StoredSource]) -> bool:
    """Whether the inputs should be queried lazily rather than loaded into memory.

    True for a lazy frame, a table split over Parquet files, or Parquet with too many rows to load.
    """
    if any(each.is_lazy or each.in_parts for each in given):
        return True
    try:
        frames = (table.native for each in given for table in each.tables)
        return (
            sum(frame.select(pl.len()).collect().item() for frame in frames) > limits.COLLECTED_ROWS
        )
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        # The ordinary reader says what is wrong with the file.
        return False


def _found(source: Any, name: str | None, origin: str) -> Iterator[StoredSource]:
    if isinstance(source, str | os.PathLike):
        name, source = split_name(source) if name is None else (name, source)
        yield _on_disk(Path(os.path.expanduser(source)), name)  # noqa: PTH111
    elif isinstance(source, Mapping) and name is None and _are_sources(list(source.values())):
        for key, value in source.items():
            yield from _found(value, str(key), f'the table of "{key}"')
    elif isinstance(source, list | tuple) and _are_sources(source):
        for number, each in enumerate(source, start=1):
            yield from _found(each, name, f"{origin}, number {number}")
    else:
        yield StoredSource(source, name, [StoredTable(source, origin)] if is_lazy(source) else ())


def _are_sources(values: Sequence[Any]) -> bool:
    return bool(values) and all(
        isinstance(each, str | os.PathLike)
        or is_frame(each)
        or (isinstance(each, list | tuple) and bool(each) and is_lazy(each[0]))
        for each in values
    )


def is_lazy(source: object) -> bool:
    """Whether the source is a lazy frame of Polars, DuckDB or Spark."""
    package = type(source).__module__.partition(".")[0]
    return isinstance(source, pl.LazyFrame) or (package in _LAZY_PACKAGES and is_frame(source))


def _on_disk(path: Path, name: str | None) -> StoredSource:
    if parts := _part_files(path):
        note_read(*parts)
        frame = pl.scan_parquet(parts, glob=False, hive_partitioning=True)
        return StoredSource(path, name, [StoredTable(frame, str(path), path)], path, in_parts=True)
    files = sorted(table_files(path)) if os.path.isdir(path) else [path]  # noqa: PTH112
    if not all(file.suffix.lower() == ".parquet" and file.is_file() for file in files):
        return StoredSource(path, name)
    note_read(*files)
    tables = [StoredTable(pl.scan_parquet(file, glob=False), str(file), file) for file in files]
    return StoredSource(path, name, tables, path)


def _part_files(folder: Path) -> list[Path]:
    """Return the folder's Parquet files if all have names like `part-0.parquet`, or else []."""
    files = []
    for within, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if "=" in name]
        files += [Path(within, n) for n in names if n.endswith(".parquet") and n[0] not in "._"]
    are_parts = all(_PART_NAME.match(file.relative_to(folder).as_posix()) for file in files)
    return sorted(files) if are_parts else []
