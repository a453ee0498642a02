"""Runs one command: turns its flags into options, makes the Python call, and writes the result."""

import gc
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import click

import realgain
from realgain.cli.output import Output
from realgain.cli.process import INTERRUPTED, UNMET
from realgain.options import options_of, several
from realgain.options.declaring import Call, declared_in
from realgain.options.named_gates import NamedGate


def run(
    name: Call, sources: Sequence[str], flags: dict[str, Any], preface: str = "", **own: Any
) -> None:
    """Run the command `name`, such as "compare", and print `preface` and the result, or save it.

    Exit with a failing status if a condition that the user set, like `--require better`, is unmet.
    """
    given: dict[str, Any] = {
        key: list(value) if isinstance(value, tuple) else value
        for key, value in flags.items()
        if value is not False and value not in (None, ())
    }
    declared, about_output = options_of(name), declared_in(Output)
    in_gate = (
        NamedGate.find(given["gate"]).keywords(about_output, declared) if "gate" in given else {}
    )
    output = Output(**in_gate | {each: given.pop(each) for each in about_output if each in given})
    options = {each: declared[each].kind.from_flag(each, value) for each, value in given.items()}
    call = _load(name)
    output.refuse_overwriting([*_inputs(sources), *_possible_paths(list(given.values()))])
    output.validate()
    output.refuse_replacing_data(sources)

    result = call(*sources, **options, **own)
    output.write(result, preface)
    if name not in ("plan", "history") and not all(each.met for each in result.requirements):
        raise click.exceptions.Exit(UNMET)


def _load(name: Call) -> Callable[..., Any]:
    """Return the function `realgain.<name>`. The first call is slow: it imports NumPy and more."""
    if "realgain.pipeline" in sys.modules:
        return getattr(realgain, name)
    usual = signal.getsignal(signal.SIGINT)
    if usual is signal.default_int_handler:
        # Compiled libraries, while they load, would turn Ctrl-C into other errors.
        signal.signal(signal.SIGINT, lambda *_: os._exit(INTERRUPTED))
    # Modules are never garbage. Searching them for it, now and at exit, slows a short run.
    gc.disable()
    try:
        return getattr(realgain, name)
    finally:
        gc.freeze()
        gc.enable()
        signal.signal(signal.SIGINT, usual)


def _inputs(sources: Sequence[str]) -> Iterator[str]:
    """Yield the paths in the command's arguments, replacing each folder with its data files."""
    from realgain.readers.sources import table_files

    for path in _possible_paths(sources):
        is_folder = os.path.isdir(path)  # noqa: PTH112 - unlike Path's, it takes any text
        yield from map(str, table_files(Path(path)) if is_folder else [path])


def _possible_paths(values: Sequence[Any]) -> Iterator[str]:
    """Yield whatever on the command line could name a file, including the end of `NAME=FILE`."""
    for text in (str(each) for value in values for each in several(value)):
        for path in (text, *(text[i + 1 :] for i, mark in enumerate(text) if mark == "=")):
            yield "/dev/stdin" if path == "-" else os.path.expanduser(path)  # noqa: PTH111
