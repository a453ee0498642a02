"""Runs the `realgain` command: parses its options, calls the API and sets the exit status."""

import errno
import os
import sys

from realgain.cli.process import BAD_INPUT, INTERNAL_ERROR, INTERRUPTED, tell
from realgain.errors import InputError
from realgain.flags import command_line
from realgain.report.text import visible


def main() -> None:
    """Run the `realgain` command, and turn any error into a message and an exit status."""
    try:
        # Within the try, so that Ctrl-C during the import prints no traceback.
        from realgain.cli.commands import app

        with command_line():
            app(prog_name="realgain")
    except InputError as error:
        _fail(str(error), BAD_INPUT)
    except MemoryError:
        _fail("There is not enough memory for this input. Give it as one Parquet file.", BAD_INPUT)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except SystemExit as stop:
        # Click exits with 1 if the reader of --help has left, and 1 means a failed gate.
        if isinstance(stop.__context__, BrokenPipeError):
            sys.exit(0)
        raise
    # Not only Exception: a panic in a compiled library must not look like an unmet requirement.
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


def _fail(message: str, status: int) -> None:
    tell("Error: " + "\n".join(map(visible, message.split("\n"))))
    sys.exit(status)
