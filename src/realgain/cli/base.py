"""Defines the CLI's command classes, which lay out the help and reject mistyped flags."""

import re
from collections import Counter
from typing import Any, cast

import click

from realgain.cli.parameters import flags_of
from realgain.cli.process import printing
from realgain.errors import InputError
from realgain.flags import flag
from realgain.options import several
from realgain.options.declaring import COMPARING, Call, Panel

_NEGATIVE_NUMBER = re.compile(r"-[\d.]")


class _PrintsHelp(click.Command):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Parse the arguments, printing help if asked. Exit with 0 if stdout is a closed pipe."""
        with printing():
            return super().parse_args(ctx, args)
        raise click.exceptions.Exit


class RealgainGroup(_PrintsHelp, click.Group):
    def list_commands(self, ctx: Any) -> list[str]:
        """Return the commands in the order of their declaration, where Click would sort them."""
        return list(self.commands)


class RealgainCommand(_PrintsHelp):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Parse the command line, raising InputError for typing mistakes that Click would accept.

        These are a single-value flag given twice, a flag without its value, and a misspelt flag
        that would be read as an argument.
        """
        # Click keeps the last of a repeated flag, and takes the next flag for a missing value. In
        # `claim`, whose scores may be negative, it takes a misspelt flag for a score.
        parser = self.make_parser(ctx)
        parser.ignore_unknown_options = False
        values, _, given = parser.parse_args(
            ["0" if _NEGATIVE_NUMBER.match(a) else a for a in args]
        )
        flags = {name for each in self.params for name in each.opts if name.startswith("--")}
        for option, times in Counter[Any](given).items():
            if isinstance(option, click.Argument) or option.is_flag:
                continue
            for value in several(values[option.name]):
                if str(value).partition("=")[0] in flags:
                    raise InputError(f"{flag(option.name)} has no value. Give one before {value}.")
            if times > 1 and not option.multiple:
                raise InputError(
                    f"{flag(option.name)} takes one value, and was given {times} times. "
                    "Keep the one that you mean."
                )
        return super().parse_args(ctx, args)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [*map(_term, self._parameters("argument")), "[OPTIONS]"]

    def format_help(self, ctx: Any, formatter: Any) -> None:
        if self.name not in COMPARING:  # The other commands have few options.
            return self._write(ctx, formatter, self._panels())
        declared = flags_of(self.name)
        common = [
            each for each in self._parameters("option") if self.name in declared[each.name].common
        ]
        more = f"Every option, metric and test: realgain {self.name} --help-all"
        return self._write(ctx, formatter, {"Most people need only these": common}, more)

    def show_all(self, ctx: Any) -> None:
        """Print the help with every option, for `--help-all`, and exit."""
        formatter = ctx.make_formatter()
        self._write(ctx, formatter, self._panels(), *(_names() if self.name in COMPARING else ()))
        click.echo(formatter.getvalue().rstrip("\n"))
        ctx.exit()

    def _write(self, ctx: Any, formatter: Any, panels: dict[str, list[Any]], *notes: str) -> None:
        """Write a command's help to `formatter`, with a section per option group in `panels`."""
        # Click's own layout has no panels, and leaves out the arguments.
        self.format_usage(ctx, formatter)
        formatter.write_paragraph()
        formatter.write_text(self.help)
        for title, parameters in {"Arguments": self._parameters("argument"), **panels}.items():
            if parameters:
                with formatter.section(title):
                    formatter.write_dl([(_term(each), each.help) for each in parameters])
        for text in (*notes, self.epilog):
            formatter.write_paragraph()
            formatter.write_text(text)

    def _parameters(self, kind: str) -> list[Any]:
        return [
            each for each in self.params if each.param_type_name == kind and each.name != "help_all"
        ]

    def _panels(self) -> dict[str, list[Any]]:
        declared = flags_of(cast(Call, self.name))
        panels: dict[str, list[Any]] = {title: [] for title in ("Options", *Panel)}
        for each in self._parameters("option"):
            panels[declared[each.name].panel if each.name in declared else "Options"].append(each)
        return panels


def _names() -> list[str]:
    """Return two lines for `--help-all`, which list the available metrics and statistical tests.

    The short help leaves them out, because listing them imports NumPy.
    """
    from realgain.designs import TESTS
    from realgain.metrics import METRICS

    return [
        f"Metrics: {', '.join(METRICS)}; or module:name of your own.",
        f"Tests: {', '.join(TESTS)}.",
    ]


def _term(parameter: Any) -> str:
    """Return how the help names a parameter: `--group COL`, `SOURCE...` or `[BASELINE]`."""
    if parameter.param_type_name == "option":
        return f"{parameter.opts[0]} {parameter.metavar or ''}".rstrip()
    name = (parameter.metavar or parameter.name.upper()) + ("..." if parameter.nargs < 0 else "")
    return name if parameter.required else f"[{name}]"
