"""Runs the `realgain` command: parses its options, calls the API and sets the exit status."""

import errno
import io
import os
import sys

from realgain.cli.process import BAD_INPUT, INTERNAL_ERROR, INTERRUPTED, tell
from realgain.errors import InputError
from realgain.flags import command_line
from realgain.report.text import visible


def main() -> None:
    """Run the `realgain` command, and turn any error into a message and an exit status."""
    try:
        with command_line():
            status = _run()
    except InputError as error:
        _fail(str(error), BAD_INPUT)
    except MemoryError:
        _fail("There is not enough memory for this input. Give it as one Parquet file.", BAD_INPUT)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    # Not only Exception: a library that panics or exits must not look like the gate's answer.
    except BaseException as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            _fail(f"{error.strerror}. Free some space on the disk, and try again.", BAD_INPUT)
        if os.environ.get("REALGAIN_TRACEBACK"):
            sys.excepthook(type(error), error, error.__traceback__)
        _fail(
            f"This is a fault in realgain, not in your input: {type(error).__name__}: {error}\n"
            "Please report it, with the output of the same command under REALGAIN_TRACEBACK=1.",
            INTERNAL_ERROR,
        )
    sys.exit(status)


def _run() -> int:
    """Run the command that was typed, and return its exit status."""
    # Imported here, so that Ctrl-C meanwhile prints no traceback.
    import click

    from realgain.cli.commands import app

    sys.stdin = sys.stdin or io.TextIOWrapper(io.BytesIO())  # A closed one has nothing to read.
    try:
        # Left alone, Click exits with 1 after Ctrl-C or an EOFError, and 1 means a failed gate.
        return app(prog_name="realgain", standalone_mode=False) or 0
    except click.Abort as stop:
        raise stop.__cause__ or KeyboardInterrupt from None
    except click.ClickException as error:
        error.show(message := io.StringIO())
        tell(message.getvalue().rstrip("\n"))
        return BAD_INPUT


def _fail(message: str, status: int) -> None:
    tell("Error: " + "\n".join(map(visible, message.split("\n"))))
    sys.exit(status)
