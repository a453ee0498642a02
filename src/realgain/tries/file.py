"""Reads and appends to the history file, which logs each model comparison made on a test set."""

import json
import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock
from pydantic import TypeAdapter, ValidationError

from realgain.errors import InputError
from realgain.files_read import note_read
from realgain.flags import either
from realgain.records import Try
from realgain.report.data import plain

# The file is append-only JSON Lines. Version 1 has a heading line, {"version": 1, "format":
# "realgain-history"}, and a `records.Try` on each other line. Every line stands alone, since a Git
# merge may reorder or repeat lines. Later releases may add fields, which readers pass over; any
# other change takes a new version.
VERSION = 1

_HEADING = {"format": "realgain-history"}
_LINE_START = b'{"version":'
_MERGE_MARKS = (b"<<<<<<<", b"|||||||", b"=======", b">>>>>>>")


def start(path: Path) -> None:
    """Create an empty history file, for recording uses of a test set, unless the file exists."""
    try:
        with path.open("xb") as file:
            file.write(_line(_HEADING))
    except FileExistsError:
        pass
    except OSError as error:
        raise InputError(f"Cannot create {path}: {error.strerror}.") from None


def read(path: Path) -> list[Try]:
    """Return the model comparisons recorded in a history file, oldest first.

    Raises InputError if the file is missing, damaged or not a history file.
    """
    note_read(path)
    command = either(
        f"realgain history {shlex.quote(str(path))} --start",
        f"realgain.history({str(path)!r}, start=True)",
    )
    try:
        lines = path.read_bytes().removeprefix(b"\xef\xbb\xbf").splitlines()
    except FileNotFoundError:
        raise InputError(
            f"There is no history at {path}, and without it the earlier tries would be forgotten. "
            f"Check the path or, the first time, run: {command}"
        ) from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    entries = {number: _entry(line) for number, line in enumerate(lines, start=1)}
    if not any(each and _HEADING.items() <= each.items() for each in entries.values()):
        raise InputError(
            f"{path} is not a history. Check the path or, to begin one under this name, move the "
            f"file away and run: {command}"
        )
    adapter = TypeAdapter(Try)
    tries = [
        _as_try(each, adapter, f"{path}, line {number}")
        for number, each in entries.items()
        if each is not None
    ]
    return sorted(filter(None, tries), key=lambda each: each.time)


def _entry(line: bytes) -> dict[str, Any] | None:
    """Parse one line of the history file as a JSON object. A damaged line gives an empty dict.

    Return None for a line to skip: a blank one, an interrupted write or a merge conflict's mark.
    """
    line = line.strip(b" \t\0")  # A power cut can leave zeros in place of the last write.
    try:
        found = json.loads(line)
    except (ValueError, RecursionError) as error:
        # A write that was cut short came before its verdict was shown, and so was no try.
        is_cut_short = line.startswith(_LINE_START) or _LINE_START.startswith(line)
        # One that reached its closing brace was whole once, unless the brace is within a name.
        is_cut_short &= not line.endswith(b"}") or "Unterminated string" in str(error)
        return None if is_cut_short or line.startswith(_MERGE_MARKS) else {}
    return found if isinstance(found, dict) else {}


def _as_try(entry: dict[str, Any], adapter: TypeAdapter[Try], place: str) -> Try | None:
    if isinstance(version := entry.get("version"), int) and version > VERSION:
        raise InputError(
            f"{place} has version {version}, and this realgain reads version {VERSION}. "
            "Upgrade realgain."
        )
    try:
        return None if _HEADING.items() <= entry.items() else adapter.validate_python(entry)
    except ValidationError:
        raise InputError(f"{place} is damaged. Restore it from version control.") from None


@contextmanager
def locked(path: Path) -> Iterator[list[Try]]:
    """Lock the history file for a `with` block, and yield the comparisons recorded in it."""
    read(path)  # So that a wrong path leaves no lock behind.
    real = path.resolve()
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(real.with_name(f".{real.name}.lock")))
        except OSError as error:
            raise InputError(f"Cannot write beside {path}: {error.strerror}.") from None
        yield read(path)


def append(path: Path, tries: Sequence[Try]) -> None:
    """Append one line per recorded comparison to the history file, and flush it to disk."""
    if not tries:
        return
    try:
        with path.open("a+b") as file:
            file.seek(-1, os.SEEK_END)
            ending = b"" if file.read(1) == b"\n" else b"\n"
            file.write(ending + b"".join(_line(plain(each)) for each in tries))
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise InputError(
            f"Cannot write to {path}: {error.strerror}. A try that is not recorded gets no verdict."
        ) from None


def _line(entry: dict[str, Any]) -> bytes:
    return json.dumps({"version": VERSION} | entry).encode() + b"\n"
