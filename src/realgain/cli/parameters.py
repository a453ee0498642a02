"""Builds Click's command-line flags from realgain's `Option` definitions."""

import os
from pathlib import Path
from typing import Any, Literal, cast, get_args, get_origin

import click

from realgain.cli.output import Output
from realgain.options import options_of
from realgain.options.declaring import Call, Option, declared_in


class Argument(click.Argument):
    """A positional command-line argument with help text, which Click's own arguments lack."""

    def __init__(self, name: str, help: str, **settings: Any) -> None:
        super().__init__([name], **settings)
        self.help = help


def flags_of(command: Call) -> dict[str, Option]:
    """Return a command's options by name, with those for printing and saving, like `--format`."""
    output = {name: each for name, each in declared_in(Output).items() if command in each.calls}
    return options_of(command) | output


def parameters_of(command: Call) -> list[click.Option]:
    """Return a Click option for each of a command's options, and one for `--help-all`."""
    help_all = click.Option(
        ["--help-all"], is_flag=True, is_eager=True, expose_value=False, callback=_show_all
    )
    return [*map(_flag, flags_of(command).values()), help_all]


def path(text: str) -> Path:
    """Return the path with `~` expanded, which a shell does not do in `--report=~/out.html`."""
    if not text:  # Click names the flag. As a path, this would be the working directory.
        raise click.BadParameter("the path is empty. Check the variable that should hold it.")
    return Path(os.path.expanduser(text))  # noqa: PTH111 - it never raises


def _show_all(ctx: click.Context, _: click.Parameter, asked: bool) -> None:
    if asked:
        cast(Any, ctx.command).show_all(ctx)


def _flag(option: Option) -> click.Option:
    names, kind = ["--" + option.keyword.replace("_", "-")], option.kind.flag_type
    if kind is bool:
        return click.Option(names, is_flag=True, help=option.help)
    is_repeatable = get_origin(kind) is list
    kind = get_args(kind)[0] if is_repeatable else kind
    kind = path if kind is Path else kind
    return click.Option(
        names,
        type=click.Choice(get_args(kind)) if get_origin(kind) is Literal else kind,
        multiple=is_repeatable,
        metavar=option.kind.placeholder,
        help=option.help + " Repeatable." * is_repeatable,
    )
