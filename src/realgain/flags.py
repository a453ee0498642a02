"""How a message names an option: `--group site` on the command line, `group="site"` in Python."""

import json
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_on_command_line = ContextVar("on_command_line", default=False)

Value = str | float | list[str] | dict[str, float]


@contextmanager
def command_line() -> Iterator[None]:
    """Within this block, make messages spell options as flags: `--group x`, not `group="x"`."""
    token = _on_command_line.set(True)
    try:
        yield
    finally:
        _on_command_line.reset(token)


def flag(option: str, value: Value | None = None) -> str:
    """Return an option as the user types it: `--group x` in a shell, `group="x"` in Python."""
    # Call this when the message is written: the spelling changes inside `with command_line()`.
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if not _on_command_line.get():
        return f"{option}=" + ("" if value is None else _in_python(value))
    name = "--" + option.replace("_", "-")
    if value is None or value is True:
        return name
    if isinstance(value, dict):
        value = [f"{key}={size:g}" for key, size in value.items()]
    elif isinstance(value, list) and option == "models" and "," not in "".join(value):
        value = ",".join(value)
    values = value if isinstance(value, list) else [value]
    return " ".join(f"{name} {shlex.quote(str(each))}" for each in values)


def either(command_line: str, python: str) -> str:
    """Return the text `command_line` when run from the command line, and else the text `python`."""
    return command_line if _on_command_line.get() else python


def _in_python(value: Value) -> str:
    return repr(value) if isinstance(value, bool) else json.dumps(value, ensure_ascii=False)
