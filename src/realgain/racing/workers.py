"""Provides the threads and the event loop on which `race` calls the models that it compares."""

import asyncio
import functools
import queue
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Any

_starting = threading.Lock()


class Workers:
    """A pool of up to `most` daemon threads, which do not keep Python from exiting.

    Python waits at exit for a ThreadPoolExecutor's threads, so with one of those a single blocked
    call would keep Ctrl-C from ending the program.
    """

    def __init__(self, most: int) -> None:
        self._most, self._started = most, 0
        self._tasks: queue.SimpleQueue[tuple[Future[None], Callable[[], None]] | None]
        self._tasks = queue.SimpleQueue()

    def submit(self, call: Callable[[], None]) -> Future[None]:
        future: Future[None] = Future()
        self._tasks.put((future, call))
        if self._started < self._most:
            self._started += 1
            threading.Thread(target=self._work, name="realgain-race", daemon=True).start()
        return future

    def dismiss(self) -> None:
        """Let each thread end once it is idle."""
        for _ in range(self._started):
            self._tasks.put(None)

    def _work(self) -> None:
        for future, call in iter(self._tasks.get, None):
            try:
                call()
            except BaseException as error:
                future.set_exception(error)
            else:
                future.set_result(None)


def awaited(awaitable: Awaitable[Any]) -> Any:
    """Run an awaitable on the shared event loop, and block until it returns its result."""

    async def result() -> Any:
        return await awaitable

    with _starting:
        loop = _loop()
    return asyncio.run_coroutine_threadsafe(result(), loop).result()


@functools.cache
def _loop() -> asyncio.AbstractEventLoop:
    """Return the event loop on which all async model calls run, starting it on first use."""
    # There is only one, because an async client is tied to the first loop that used it. It has its
    # own thread, because a notebook already runs a loop in the main one.
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="realgain-race", daemon=True).start()
    return loop
