"""Read JSON of any size, one value at a time."""

# Streaming parsers reject the bare NaN that the evaluation tools Inspect and lm-eval write. So this
# parses only the outer lists and objects, and leaves each value to `json`, which accepts NaN.

import io
import json
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

from realgain.errors import InputError
from realgain.readers import limits
from realgain.readers.files import half_written, head_of, open_bytes

# The least that one read takes, in characters.
_CHUNK = 1 << 20
# The most bytes that are read to find the keys of a long first object.
_LONG_HEAD = 4 << 20
_LOOKAHEAD = 32
"""Enough characters to be sure that a number or a keyword has ended."""
_NOT_SPACE = re.compile(r"[^ \t\r\n]")
_DECODER = json.JSONDecoder(strict=False)


class JsonStream:
    """A cursor over JSON text, which parses or skips one value at a time."""

    def __init__(self, text: IO[str], origin: str) -> None:
        self._text, self._origin = text, origin
        self._buffer, self._at, self._lines_before = "", 0, 0

    def place(self) -> str:
        """Return the file and the current line, for a message."""
        line = self._lines_before + self._buffer.count("\n", 0, self._at) + 1
        return f"{self._origin}, line {line:,}"

    def peek(self) -> str:
        """Return the next character that is not a space; "" at the end."""
        while not (found := _NOT_SPACE.search(self._buffer, self._at)):
            self._at = len(self._buffer)
            if not self._read_more():
                return ""
        self._at = found.start()
        return found[0]

    def value(self) -> Any:
        """Parse and return the whole value that comes next."""
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._at)
            except json.JSONDecodeError as error:
                cut = error.msg.startswith("Unterminated") or self._near_the_end(error.pos)
                if cut and self._read_more():
                    continue
                raise self._corrupt() from None
            if isinstance(value, int | float) and self._near_the_end(end) and self._read_more():
                continue
            self._at = end
            return value

    def items(self) -> Iterator[Any]:
        """Yield the items of the list that comes next. Null is an empty list."""
        return (self.value() for _ in self.entries("[]"))

    def keys(self) -> Iterator[str]:
        """Yield the keys of the object that comes next. After each, the caller takes its value."""
        for _ in self.entries("{}"):
            key = self.value()
            self._expect(":")
            yield key

    def entries(self, brackets: str) -> Iterator[None]:
        """Yield once before each entry of the next list ("[]") or object ("{}").

        The caller must consume the entry before the next step.
        """
        if self.peek() == "n":
            self.value()
            return
        self._expect(brackets[0])
        while self.peek() != brackets[1]:
            yield
            if self.peek() != brackets[1]:
                self._expect(",")
        self._expect(brackets[1])

    def fields(self, wanted: Collection[str]) -> dict[str, Any]:
        """Parse the next object, keeping only the `wanted` keys."""
        kept = {}
        for key in self.keys():
            if key in wanted:
                kept[key] = self.value()
            else:
                self.skip()
        return kept

    def records(self, *, unfinished: bool = False) -> Iterator[Any]:
        """Yield each record of JSON Lines, or each item of a top-level list.

        The last line of an `unfinished` file may be half written, and is then skipped.
        """
        if self.peek() == "[":
            yield from self.items()
            return
        while self.peek():
            try:
                yield self.value()
            except InputError:
                if "\n" in self._buffer[self._at :] or self._read_more():
                    raise
                if not unfinished:
                    raise half_written(self.place()) from None
                self._at = len(self._buffer)

    def skip(self) -> None:
        """Skip the next value, holding only one of its entries in memory at a time."""
        if self.peek() == "[":
            for _ in self.items():
                pass
        elif self.peek() == "{":
            for _ in self.keys():
                self.value()
        else:
            self.value()

    def finish(self) -> None:
        """Raise InputError if anything but white space is left."""
        if self.peek():
            raise self._corrupt()

    def _expect(self, character: str) -> None:
        if self.peek() != character:
            raise self._corrupt()
        self._at += 1

    def _near_the_end(self, position: int) -> bool:
        return position > len(self._buffer) - _LOOKAHEAD

    def _read_more(self) -> bool:
        pending = len(self._buffer) - self._at
        if pending > limits.MAX_LINE_BYTES:
            raise InputError(
                f"{self.place()}: one record is longer than the limit of "
                f"{limits.MAX_LINE_BYTES / 1024**2:g} MB. Log less with each example."
            )
        # Doubling keeps the attempts on a long value linear in its length.
        more = self._text.read(max(_CHUNK, min(pending, limits.MAX_LINE_BYTES + 1 - pending)))
        if more:
            self._lines_before += self._buffer.count("\n", 0, self._at)
            self._buffer, self._at = self._buffer[self._at :] + more, 0
        return bool(more)

    def _corrupt(self) -> InputError:
        return InputError(
            f"{self.place()}: the JSON is cut short or corrupt. Copy or export the file again."
        )


@lru_cache(maxsize=2)
def first_keys(head: bytes, path: Path, wrapper: str | None = None) -> frozenset[str]:
    """Return the keys of a file's first JSON object, to tell its format by; none if not JSON.

    `head` is the file's first bytes. Up to 4 MB are read if the object is longer. The keys of the
    object nested under the key `wrapper` are included.
    """
    keys, is_whole = _keys_in(head, wrapper)
    if keys and not is_whole:  # One long answer must not make a log pass for a plain table.
        keys, _ = _keys_in(head_of(path, _LONG_HEAD), wrapper)
    return frozenset(keys)


def _keys_in(head: bytes, wrapper: str | None) -> tuple[set[str], bool]:
    """Return the keys of the first JSON object in `head`, and whether `head` holds all of it.

    The keys of the object nested under the key `wrapper` are included.
    """
    stream, keys = JsonStream(io.StringIO(head.decode(errors="ignore")), "head"), set()
    with suppress(ValueError, TypeError, RecursionError):
        if stream.peek() == "[":
            next(stream.entries("[]"), None)
        for key in stream.keys():  # noqa: SIM118
            keys.add(key)
            if key == wrapper:
                for inner in stream.keys():  # noqa: SIM118
                    keys.add(inner)
                    stream.value()
            else:
                stream.value()
        return keys, True
    return keys, False


@contextmanager
def stream_json(content: IO[bytes], origin: str, maker: str) -> Iterator[JsonStream]:
    """Open bytes as a `JsonStream`. `maker` names the tool that wrote them, for messages.

    Within the block, a KeyError, TypeError or the like is blamed on a malformed record, and becomes
    an InputError that gives its line.
    """
    stream = JsonStream(io.TextIOWrapper(content, encoding="utf-8-sig", newline=""), origin)
    try:
        yield stream
        stream.finish()
    except InputError:
        raise
    except RecursionError:
        raise InputError(
            f"{stream.place()}: the JSON is nested deeper than the limit of "
            f"{limits.MAX_NESTING} levels. Log flatter records."
        ) from None
    except UnicodeDecodeError:
        raise InputError(
            f"{origin} is corrupt: it is not UTF-8 throughout. Copy or export the file again."
        ) from None
    except (LookupError, TypeError, AttributeError, ValueError, OverflowError) as error:
        fault = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(
            f"{stream.place()}: this record is not as {maker} writes it ({fault}). "
            "Use the log as it was written, or save the scores as a plain table."
        ) from None


@contextmanager
def open_json(path: Path, maker: str) -> Iterator[JsonStream]:
    """Open a file as a `JsonStream`. A malformed record raises an InputError that gives its line.

    `maker` names the tool that wrote the file, for that message.
    """
    with open_bytes(path) as content, stream_json(content, str(path), maker) as stream:
        yield stream
