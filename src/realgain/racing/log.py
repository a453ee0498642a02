"""Save each model call's result to a CSV file, so that an interrupted `race` can resume."""

import csv
import io
import os
import threading
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from realgain.errors import InputError
from realgain.files_read import note_read
from realgain.flags import flag
from realgain.phrases import quoted
from realgain.racing.examples import Entry, plain_content
from realgain.racing.fingerprints import fingerprints
from realgain.report.files import write_whole


@dataclass(frozen=True)
class Outcome:
    """The result of running one model on one example: its scores, or an error."""

    scores: tuple[float | None, ...]
    error: str = ""
    """Why there are no scores: an exception's type. Its text can hold a key, and is never kept."""


@contextmanager
def open_log(
    path: Path | None, scores: Sequence[str], entries: Sequence[Entry]
) -> Iterator["RaceLog"]:
    """Open or create the log of model results at `path`, and lock it for a `with` block."""
    log = RaceLog(path, scores, entries)
    with ExitStack() as stack:
        if path is not None:
            note_read(path)
            try:
                path.open("ab").close()  # Fails on a missing folder, which FileLock would create.
                # A file of its own, since the log is replaced when failures are forgotten.
                real = path.resolve()
                stack.enter_context(FileLock(real.with_name(f".{real.name}.lock"), timeout=0))
                log.resume(path)
            except Timeout:
                raise InputError(
                    f"Another race is using {path}. Wait for it to end, or give another file as "
                    f"{flag('log')}."
                ) from None
            except OSError as error:
                raise InputError(f"Cannot use {path} as the log: {error.strerror}.") from None
        stack.callback(log.close)
        yield log


class RaceLog:
    """Records each model's score or error on each example, as `race` evaluates the models.

    If it has a `path`, each result is saved to that file before `add` returns.
    """

    def __init__(self, path: Path | None, scores: Sequence[str], entries: Sequence[Entry]) -> None:
        self.path = path
        self.outcomes: dict[tuple[str, str], Outcome] = {}
        """By example id and model."""
        self.partly_checked: set[str] = set()
        """The ids of the examples that the log knows only by their partial fingerprints."""
        self._header = ["id", "model", *scores, "error", "fingerprint"]
        self._entries = entries
        self._fingerprints = {} if path is None else fingerprints(entries)
        self._writing = threading.Lock()
        self._is_closed = False

    def add(self, example: str, model: str, outcome: Outcome) -> None:
        with self._writing:
            if self._is_closed:
                return
            if self.path is not None:
                _append(self.path, _as_csv([self._line(example, model, outcome)]))
            self.outcomes[example, model] = outcome

    def close(self) -> None:
        """Stop recording outcomes.

        A model call that finishes later is not logged, so it is repeated if the evaluation is
        resumed.
        """
        with self._writing:
            self._is_closed = True

    def forget_failures(self, calls: Container[tuple[str, str]]) -> None:
        """Delete the failed `calls`, each (example id, model), from the log, to retry them."""
        with self._writing:
            kept = {c: each for c, each in self.outcomes.items() if not (each.error and c in calls)}
            if self.path is not None and len(kept) < len(self.outcomes):
                lines = [self._line(*call, kept[call]) for call in kept]
                write_whole(self.path, _as_csv([self._header]) + _as_csv(lines))
            self.outcomes = kept

    def resume(self, path: Path) -> None:
        """Load the outcomes in an existing log, or write the header of an empty one.

        Raises InputError if the log is damaged, or is about other examples.
        """
        if not (saved := path.read_bytes()):
            _append(path, _as_csv([self._header]))
            return
        # A crash can cut the last line short. If it ends in a fingerprint, it lacks only a newline.
        last = saved.rpartition(b",")[2].decode(errors="replace")
        is_whole = any(last in (each.full, each.partial) for each in self._fingerprints.values())
        whole = saved if is_whole else saved[: saved.rfind(b"\n") + 1]
        lines = csv.reader(io.StringIO(whole.decode("utf-8-sig", "replace")))
        if next(lines, None) != self._header:
            raise InputError(
                f"{path} is not the log of this race, whose columns are "
                f"{', '.join(self._header)}. Give another file as {flag('log')}."
            )
        for line in filter(None, lines):
            self._restore(line, f"{path}, line {lines.line_num}")
        if self.partly_checked:
            self._refuse_unverifiable(path)
        os.truncate(path, len(whole))
        if is_whole:
            _append(path, b"\n")

    def _line(self, example: str, model: str, outcome: Outcome) -> list[object]:
        return [example, model, *outcome.scores, outcome.error, self._fingerprints[example].full]

    def _restore(self, line: list[str], place: str) -> None:
        try:
            example, model, *cells, error, fingerprint = line
            scores = tuple(float(cell) if cell else None for cell in cells)
        except ValueError:
            scores = None
        if scores is None or len(line) != len(self._header):
            raise InputError(f"{place} is damaged. Delete it, and that call is made again.")
        due = self._fingerprints.get(example)
        if due is None or fingerprint not in (due.full, due.partial):
            raise InputError(
                f"{place}: example {quoted([example])} was run as part of another plan. To resume, "
                f"give the same examples, unchanged, and the same {flag('rng')}. To start afresh, "
                f"give another file as {flag('log')}."
            )
        if fingerprint != due.full:
            self.partly_checked.add(example)
        # The logs of realgain 0.2.0 have the exception's text after its type.
        self.outcomes[example, model] = Outcome(scores, error.partition(": ")[0])

    def _refuse_unverifiable(self, path: Path) -> None:
        """Refuse to resume from an old-format log that does not show which examples it was for."""
        # Its checksums skip images and other objects, so examples without ids may all look alike.
        first, *others = (plain_content(entry.example) for entry in self._entries)
        if not self._entries[0].has_id and all(each == first for each in others):
            raise InputError(
                f"{path} does not record which examples it is about. If they are these, in this "
                "order, resume it by giving them as dict(enumerate(examples)). Otherwise give "
                f"another file as {flag('log')}."
            )


def _as_csv(lines: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(lines)
    return text.getvalue().encode(errors="backslashreplace")


def _append(path: Path, data: bytes) -> None:
    size = None
    try:
        with path.open("ab") as file:
            size = file.tell()
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        if size is not None:
            with suppress(OSError):
                os.truncate(path, size)  # Half a line would spoil the next one.
        raise InputError(
            f"Cannot write to the log {path}: {error.strerror}. Mend that and call race again, "
            "which goes on from the results that were written."
        ) from None
