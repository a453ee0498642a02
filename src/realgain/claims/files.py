"""Reads the text of a table or file for `claim`, the command that checks published scores."""

import codecs
import os
import sys
from pathlib import Path
from typing import Any

from realgain.errors import InputError
from realgain.files_read import note_read


def is_source(given: Any) -> bool:
    """Whether an argument is a table or a file's path, rather than a score such as 912/1000."""
    if not isinstance(given, str):
        return isinstance(given, os.PathLike) or hasattr(given, "columns")
    is_file_name = Path(given).suffix[1:].isalpha()
    return given == "-" or "\n" in given or is_file_name or os.path.exists(given)  # noqa: PTH110


def table_text(given: Any) -> tuple[str, str]:
    """Return (a table's text, its name for error messages), given text, a path or a data frame."""
    if hasattr(given, "write_csv"):
        return given.write_csv(), "the table"
    if hasattr(given, "to_csv"):
        return given.to_csv(index=given.index.dtype.kind != "i"), "the table"
    if given == "-":
        return _decoded(sys.stdin.buffer.read()), "the table"
    if isinstance(given, str) and "\n" in given:
        return given, "the table"
    return text_of(Path(given)), str(given)


def text_of(path: Path) -> str:
    note_read(path := path.expanduser())
    try:
        return _decoded(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def _decoded(data: bytes) -> str:
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if is_wide else "utf-8-sig")
    except UnicodeDecodeError:
        text = data.decode("cp1252", "replace")  # as spreadsheets on Windows write ±
    return text.replace("\r\n", "\n")
