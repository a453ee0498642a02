"""Declares the commands. Their docstrings are their help."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import click

import realgain
from realgain import demo as demo_data
from realgain.cli.base import RealgainCommand, RealgainGroup
from realgain.cli.parameters import Argument, parameters_of, path
from realgain.cli.running import run
from realgain.options.declaring import Call

Command = Callable[..., None]

_SOURCES = Argument(
    "sources",
    "A table, a log or a folder; NAME=SOURCE names the model; - is standard input.",
    metavar="SOURCE",
    nargs=-1,
    required=True,
)


@click.group(
    cls=RealgainGroup,
    epilog="Exit status: 0 done, 1 the gate failed, 2 bad input, 3 an internal error.",
    context_settings={"help_option_names": ["--help", "-h"]},
)
@click.version_option(realgain.__version__, message="realgain %(version)s")
def app() -> None:
    """Is this model really better than that one, or is the gap noise?"""


def _command(example: str, *own: click.Parameter, **settings: Any) -> Callable[[Command], Any]:
    """Return a decorator that makes a function a subcommand, whose help ends with `example`."""
    # `own` has Click parameters to add to those that are declared under the function's name.

    def register(command: Command) -> click.Command:
        return app.command(
            cls=RealgainCommand,
            params=[*own, *parameters_of(cast(Call, command.__name__))],
            epilog=f"Example: {example}",
            context_settings=settings,
        )(command)

    return register


@_command("realgain compare old.csv new.csv --report report.html", _SOURCES)
def compare(sources: tuple[str, ...], **flags: Any) -> None:
    """Is each candidate better than the baseline?"""
    run("compare", sources, flags)


@_command("realgain rank leaderboard.csv --report leaderboard.html", _SOURCES)
def rank(sources: tuple[str, ...], **flags: Any) -> None:
    """Which places on this leaderboard are real?"""
    run("rank", sources, flags)


@_command(
    "realgain claim 91.2% 92.5% --rows 1000",
    Argument("baseline", "Its score, or a whole table.", required=False),
    Argument("candidate", "The score said to beat it.", required=False),
    ignore_unknown_options=True,  # A negative score would be taken for an unknown option.
)
def claim(baseline: str | None, candidate: str | None, **flags: Any) -> None:
    """Do two numbers, or a paper's table, show a difference?"""
    run("claim", [score for score in (baseline, candidate) if score is not None], flags)


@_command(
    "realgain audit test.csv --train train.csv --require leakage",
    Argument("file", "The test set. It needs no predictions."),
)
def audit(file: str, **flags: Any) -> None:
    """Is this test set as large and as clean as it looks?"""
    run("audit", [file], flags)


@_command(
    "realgain plan old.csv new.csv --difference 0.01",
    Argument("sources", "A pilot's predictions.", metavar="SOURCE", nargs=-1),
)
def plan(sources: tuple[str, ...], **flags: Any) -> None:
    """How many examples do I need, and what can I detect with these?"""
    run("plan", sources, flags)


@_command(
    "realgain history history.jsonl --report history.html",
    Argument("file", "The file that compare --history writes to."),
    click.Option(["--start"], is_flag=True, help="Create the file, unless it is there already."),
)
def history(file: str, start: bool, **flags: Any) -> None:
    """Which models were tried on this test set, and is it time for a fresh one?"""
    run("history", [file], flags, start=start)


@_command(
    "realgain demo --save .",
    click.Option(["--save"], type=path, metavar="FOLDER", help="Also copy the demo's files there."),
)
def demo(save: Path | None, **flags: Any) -> None:
    """A worked comparison of two classifiers of handwritten digits."""
    if save:
        demo_data.save(save)
    flags["min_effect"] = [demo_data.MIN_EFFECT]
    run("compare", demo_data.SOURCES, flags, preface=f"{demo_data.INTRODUCTION}\n\n")
