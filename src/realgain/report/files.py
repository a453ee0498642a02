"""Writes a file atomically, so that a crash never leaves half of it."""

import os
import re
import shutil
import stat
import tempfile
from os import PathLike
from pathlib import Path

from realgain.errors import InputError

_START = 2**16  # bytes


def write_whole(path: str | PathLike[str], data: bytes) -> None:
    """Write the bytes to the path: by an atomic rename where possible, and otherwise directly."""
    try:
        if _can_be_replaced(Path(path)):
            _replace(Path(path).resolve(), data)
        else:
            Path(path).write_bytes(data)
    except BrokenPipeError:
        pass  # Its reader has seen enough.
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def holds_something_else(path: Path, mark: bytes) -> bool:
    """Whether `path` is a non-empty file that realgain does not seem to have written.

    `mark` is a regular expression that is found near the start of realgain's own files.
    """
    try:
        if not path.is_file() or _is_descriptor(path):
            return False
        with path.open("rb") as file:
            start = file.read(_START)
    except OSError:
        return False  # Writing says what is wrong, if anything is.
    return bool(start.strip()) and not re.search(mark, start)


def _is_descriptor(path: Path) -> bool:
    """Whether the path stands for a file that is already open, as /dev/stdout does."""
    return path.absolute().as_posix().startswith(("/dev/std", "/dev/fd/", "/proc/"))


def _can_be_replaced(path: Path) -> bool:
    """Whether it is safe to write `path` by renaming a new file over it."""
    # A rename would break a pipe, a device or a hard link, and take over another user's file.
    if not path.exists():
        return True
    found = path.stat()
    is_ours = not hasattr(os, "geteuid") or (found.st_uid, found.st_gid) == (
        os.geteuid(),
        os.getegid(),
    )
    is_writable = all(os.access(each, os.W_OK) for each in (path, path.resolve().parent))
    is_plain = stat.S_ISREG(found.st_mode) and found.st_nlink == 1 and not _is_descriptor(path)
    return is_plain and is_ours and is_writable


def _replace(target: Path, data: bytes) -> None:
    # A folder beside the target: renaming is atomic only within one file system, and a
    # temporary *file* would keep its owner-only permissions.
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".realgain-") as folder:
        draft = Path(folder, "draft")
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
