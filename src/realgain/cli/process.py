"""Defines the command's exit statuses, and handles failed writes to stdout and stderr."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

from realgain.errors import InputError

UNMET = 1  # A requirement of the gate is not met.
BAD_INPUT = 2
INTERNAL_ERROR = 3
INTERRUPTED = 130  # What shells report after Ctrl-C.


@contextmanager
def printing() -> Iterator[None]:
    """Guard writes to standard output. A closed pipe, as after `| head`, is not an error."""
    try:
        yield
        if sys.stdout is not None:
            sys.stdout.flush()
    except OSError as error:
        _discard(sys.stdout)
        if not isinstance(error, BrokenPipeError):
            raise InputError(f"Cannot write the output: {error.strerror}.") from None


def tell(message: str) -> None:
    """Print a message to standard error, if that is still possible."""
    try:
        if sys.stderr is not None:
            print(message, file=sys.stderr, flush=True)
    except OSError:
        _discard(sys.stderr)


def _discard(stream: TextIO) -> None:
    """Redirect a broken stream to the null device, so that its flush at exit cannot fail."""
    with suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
