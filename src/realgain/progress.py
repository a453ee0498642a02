"""A progress bar that appears only on a terminal, and only once the work proves slow."""

import sys
import threading
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

# A loop that ends sooner shows no progress.
_PATIENCE_SECONDS = 1.0
# Nested loops share one line of the terminal: the first to prove slow takes it.
_terminal = threading.Lock()


def track(steps: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Yield the steps, with a bar on standard error if they take over a second."""
    remaining = iter(steps)
    watched = sys.stderr is not None and sys.stderr.isatty()
    deadline = time.monotonic() + _PATIENCE_SECONDS
    for done, step in enumerate(remaining, start=1):
        yield step
        if watched and time.monotonic() > deadline and _terminal.acquire(blocking=False):
            try:
                yield from _with_bar(remaining, description, done, total)
            finally:
                _terminal.release()


def _with_bar(steps: Iterator[T], description: str, done: int, total: int | None) -> Iterator[T]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(description), total=total, completed=done)
        for step in steps:
            yield step
            bar.advance(task)
