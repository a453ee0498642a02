"""Work out what kind of source each input is, and pass it to the right reader."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from realgain.errors import InputError
from realgain.findings import Doubt, Finding, OtherSources
from realgain.options import Options, several
from realgain.progress import track
from realgain.readers import (
    arrow_files,
    fields,
    hugging_face,
    lightning,
    logs,
    numpy_files,
    patterns,
    reference,
    searches,
)
from realgain.readers.column import natural_order
from realgain.readers.files import open_bytes
from realgain.readers.frames import is_frame, is_pandas, read_frame
from realgain.readers.in_memory import read_arrays, read_columns, role_arrays
from realgain.readers.json_tables import from_records
from realgain.readers.logs import conditions, mteb, totals
from realgain.readers.logs.scores import named_models
from realgain.readers.other_formats import refuse_unreadable_format
from realgain.readers.plain import read_plain
from realgain.readers.readings import ChangedTables
from realgain.readers.table import Table
from realgain.roles import ROLES
from realgain.vocabulary import role_of

TABLE_SUFFIXES = (
    ".csv",
    ".tsv",
    ".parquet",
    ".jsonl",
    ".ndjson",
    ".json",
    ".xlsx",
    ".arrow",
    ".feather",
)
# Tables this many folders down, or more, are not looked for.
_DEEPEST_SEARCH = 6


@dataclass(frozen=True)
class Source:
    """The tables read from one input: a file, a folder, a data frame or a dict."""

    tables: list[Table]
    name: str | None = None
    """What the user called the model."""
    path: Path | None = None
    ordered: bool = False
    """Whether the user chose the order of its models, so that the first can be the baseline."""
    index: Any = None
    """A pandas frame's index, which must agree with the others' if rows pair by position."""


def read(sources: Sequence[object], options: Options) -> list[Source]:
    """Read each input, such as a path, a data frame or a dict of arrays, into its tables.

    Evaluation logs are flagged if they contradict their own totals or differ in their settings. If
    all the inputs are `Source`s already, they are returned unchanged.
    """
    if sources and all(isinstance(source, Source) for source in sources):
        return [source for source in sources if isinstance(source, Source)]
    if not sources and options.named("preference"):
        sources = [{}]
    if not sources:
        raise InputError("There is nothing to compare. Give a file for each model, or one table.")
    found = []
    for number, source in enumerate(track(sources, "Reading", len(sources)), start=1):
        origin = "the table" if len(sources) == 1 else f"table {number}"
        found += _read_source(source, None, origin, options)
    # A folder gives no tables if they all lie too deep to be read without a pattern.
    if deep := [source.path for source in found if source.path and not source.tables]:
        is_one_model = len(deep) == 1 and (len(found) > 1 or found[0].name is not None)
        files = [file for folder in deep for file in _deep_files(folder)]
        raise InputError(
            f"The tables in {deep[0]} lie several folders deep. "
            + patterns.advice_for_paths(files, of_one_model=is_one_model)
        )
    for table in (table for source in found for table in source.tables):
        if table.frame.is_empty():
            raise InputError(f"There are no rows in {table.origin}. Check the step that made it.")
    compared = _compared_tables(found, options)
    checked = [totals.with_totals_checked(table, options) for table in compared]
    checked = list(conditions.with_differences(list(mteb.on_shared_subsets(checked)), options))
    by_identity = {id(table): other for table, other in zip(compared, checked, strict=True)}
    found = _changed(found, lambda table: by_identity.get(id(table), table))
    return _changed(found, partial(_with_fixes_for_all, found))


def _compared_tables(sources: list[Source], options: Options) -> list[Table]:
    """Return the tables of the models that the user chose to compare, or else all the tables."""
    # The choice counts only if `models` is given and, with `baseline`, names two or more whole
    # tables.
    tables = [(source.name or table.model, table) for source in sources for table in source.tables]
    named = set(named_models(options)) if options.models else set()
    is_narrowed = len(named) > 1 and named <= {name for name, _ in tables}
    return [table for name, table in tables if name in named or not is_narrowed]


def _changed(sources: list[Source], change: Callable[[Table], Table]) -> list[Source]:
    return [replace(source, tables=list(map(change, source.tables))) for source in sources]


def _with_fixes_for_all(sources: list[Source], table: Table) -> Table:
    """Return `table`, with each fix that its warnings propose set to apply to every input table."""
    # Each fix, such as renumbering classes, is tried later to see whether it changes the verdict.

    def complete(note: Finding) -> Finding:
        if not isinstance(note, Doubt) or not isinstance(note.reading, ChangedTables):
            return note
        changed = partial(_changed, sources, note.reading.change)
        return replace(note, reading=OtherSources(note.reading.words, changed))

    return replace(table, facts=replace(table.facts, notes=tuple(map(complete, table.facts.notes))))


def _read_source(source: Any, name: str | None, origin: str, options: Options) -> list[Source]:
    if _is_path(source):
        if name is None:
            name, source = split_name(source)
        if source == "":  # As a path, it would be the working directory.
            raise InputError("A source's path is empty. Check the variable that should hold it.")
        return [_read_path(Path(source), name, options)]
    hugging_face.refuse_unreadable_object(source)
    if (tables := searches.read_search(source, options)) is not None:
        return [Source(tables, name, ordered=True)]
    if isinstance(source, Mapping) and name is None and _holds_sources(source, options):
        return [
            found
            for key, value in source.items()
            for found in _read_source(value, str(key), f'the table of "{key}"', options)
        ]
    if isinstance(source, Mapping) and not _is_table(source, options):
        return [Source([read_arrays(source, options)], name)]
    if _is_list_of_sources(source):
        return [
            found
            for number, each in enumerate(source, start=1)
            for found in _read_source(each, name, f"{origin}, number {number}", options)
        ]
    table = Table(frame=_frame_of(source, origin), origin=origin)
    index = source.index if is_pandas(source) else None
    return [Source(_with_exports(table, options), name, index=index)]


def _frame_of(source: Any, origin: str) -> pl.DataFrame:
    if isinstance(source, Mapping):
        return read_columns(source)
    if is_frame(source):
        return read_frame(source, origin)
    if isinstance(source, list) and source and isinstance(source[0], dict):
        return from_records(source, origin)
    raise InputError(
        f"A source is a path, a data frame or a dict, not a {type(source).__name__}. Put arrays "
        'in a dict that names them: {"old": old, "new": new}.'
    )


def _is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def _is_list_of_sources(source: object) -> bool:
    """Whether this is a list of paths or frames, as opposed to a list of predictions."""
    return (
        isinstance(source, list | tuple)
        and len(source) > 0
        and all(
            is_frame(each)
            or isinstance(each, os.PathLike)
            or _is_file_name(each, *numpy_files.SUFFIXES)
            for each in source
        )
    )


def _is_file_name(value: object, *others: str) -> bool:
    suffixes = (*TABLE_SUFFIXES, ".eval", *others)
    return isinstance(value, str) and value.removesuffix(".gz").endswith(suffixes)


def _holds_sources(source: Mapping[Any, Any], options: Options) -> bool:
    """Whether a dict's values are all paths or data frames, each to be read as a table."""
    # If the `label` option is an array, a frame holds a model's class probabilities instead.
    frames_are_tables = isinstance(options.columns.get("label"), str | None)
    return bool(source) and all(
        _is_path(value) or (frames_are_tables and (is_frame(value) or _is_list_of_sources(value)))
        for value in source.values()
    )


def _is_table(source: Mapping[Any, Any], options: Options) -> bool:
    """Whether a dict is a table, with keys such as `id` and `label`, not {model: outputs}."""
    given = role_arrays(options)
    if given:
        return all(_names_keys(role, value, source) for role, value in given.items())
    roles = {role_of(str(key)) for key in source}
    return bool(roles & {"id", "label", "run", "fold", "dataset"} or options.named("model_column"))


def _names_keys(role: str, value: object, source: Mapping[Any, Any]) -> bool:
    names = several(value) if ROLES[role].repeatable else (value,)
    return all(isinstance(name, str) and name in source for name in names)


def split_name(source: str | os.PathLike[str]) -> tuple[str | None, str]:
    """Split `NAME=PATH` into the name and the path. The name is None for a plain path.

    Either side may contain an equals sign, so a split whose path exists is preferred.
    """
    text = os.fspath(source)
    if "=" not in text[1:-1] or _exists(text):
        return None, text
    splits = [(text[:i], text[i + 1 :]) for i in range(1, len(text) - 1) if text[i] == "="]
    return next((split for split in splits if _exists(split[1])), splits[0])


def _exists(path: str) -> bool:
    """Whether the path is there, or is a pattern that matches some file."""
    return _is_there(path) or (patterns.is_pattern(path) and bool(patterns.matching(path)))


def _is_there(path: str) -> bool:
    return path == "-" or os.path.exists(os.path.expanduser(path))  # noqa: PTH110, PTH111


def _read_path(path: Path, name: str | None, options: Options) -> Source:
    if reference.is_joined_to(path, options):
        # It is joined later. To the readers, a reference means files of aligned lines.
        options = replace(options, reference=None)
    if str(path) == "-":
        return Source(
            _read_stream(sys.stdin.buffer, "standard input", options), name, Path("stdin")
        )
    if not _is_there(str(path)):
        if patterns.is_pattern(str(path)):
            return Source(patterns.read(path, partial(_read_file, options=options)), name)
        raise InputError(
            f"{path} does not exist. Check the path; to name a model, write NAME=PATH."
        )
    path = path if path.exists() else path.expanduser()
    if path.is_dir():
        return Source(_read_folder(path, options), name, path)
    if path.is_file():
        return Source(_read_file(path, options), name, path)
    with open_bytes(path) as pipe:
        return Source(_read_stream(pipe, str(path), options), name, path)


def _read_file(path: Path, options: Options) -> list[Table]:
    if numpy_files.recognises(path):
        return [numpy_files.read(path)]
    if (table := fields.read(path, options)) is not None:
        return [table]
    tables = logs.read_log(path, options)
    return _with_exports(read_plain(path, options), options) if tables is None else tables


def _with_exports(table: Table, options: Options) -> list[Table]:
    tables = logs.read_export(table, options)
    if tables is None:
        return [table]
    # An export is reshaped, so the file's row numbers no longer apply.
    return [replace(each, rows=None, decimal=table.decimal) for each in tables]


def _read_folder(folder: Path, options: Options) -> list[Table]:
    if arrow_files.is_saved_dataset(folder):
        return [arrow_files.read_saved_dataset(folder)]
    if (tables := logs.read_log(folder, options)) is not None:
        return tables
    if not any(table_files(folder)) and (tables := lightning.read_folder(folder)):
        return tables
    subfolders = sorted(each for each in folder.glob("[!.]*") if each.is_dir())
    if not any(table_files(folder)) and any(map(arrow_files.is_saved_dataset, subfolders)):
        return [table for sub in subfolders for table in _read_folder(sub, options)]
    files = [*table_files(folder)] or [f for sub in subfolders for f in table_files(sub)]
    files = files or list(filter(numpy_files.recognises, folder.glob("[!.]*")))
    files.sort(key=lambda file: [natural_order(part) for part in file.parts])
    if not files and not _deep_files(folder):
        for other in sorted([*folder.glob("[!.]*"), *folder.glob("[!.]*/[!.]*")]):
            if other.is_file():
                refuse_unreadable_format(other)
        raise InputError(
            f"{folder} holds no known log, and no file ending in {', '.join(TABLE_SUFFIXES)}. "
            "Name the files themselves."
        )
    return [
        replace(table, path=table.path or file)
        for file in track(files, "Reading", len(files))
        for table in _read_file(file, options)
    ]


def _deep_files(folder: Path) -> list[Path]:
    """Return the tables that lie two or more folders down, from the first depth that has any."""
    for depth in range(2, _DEEPEST_SEARCH):
        if files := sorted(f for sub in folder.glob("[!.]*/" * depth) for f in table_files(sub)):
            return files
    return []


def table_files(folder: Path) -> Iterator[Path]:
    """Yield the folder's visible files that have a table's or a log's suffix."""
    for path in folder.glob("*"):
        is_hidden = path.name.startswith((".", "~$"))
        if not is_hidden and _is_file_name(path.name.lower()) and path.is_file():
            yield path


def _read_stream(stream: BinaryIO, origin: str, options: Options) -> list[Table]:
    """Read the tables in a pipe, via a temporary file, as detecting the format rereads the data."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "stream")
        with copy.open("wb") as file:
            shutil.copyfileobj(stream, file)
        try:
            tables = _read_file(copy, options)
        except InputError as error:
            raise InputError(str(error).replace(str(copy), origin)) from None
    return [replace(table, origin=origin, path=None) for table in tables]
