"""Files that appear whole or not at all."""

import tempfile
from os import PathLike
from pathlib import Path

from realgain.errors import InputError


def write_whole(path: str | PathLike[str], data: bytes) -> None:
    target = Path(path).resolve()
    try:
        # A folder beside the target: renaming is atomic only within one file system, and a
        # temporary *file* would keep its owner-only permissions.
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".realgain-") as folder:
            draft = Path(folder, "draft")
            draft.write_bytes(data)
            draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
