"""Handles the command line's output flags, and writes a result to files and standard output."""

import os
import sys
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, cast, get_args

import click

from realgain.cli.process import printing
from realgain.errors import InputError
from realgain.files_read import is_among
from realgain.flags import flag
from realgain.options import kinds
from realgain.options.declaring import COMPARING, Call, Panel, option
from realgain.options.kinds import Kind
from realgain.report.files import holds_something_else, write_whole
from realgain.report.formats import PICTURES, SUFFIXES

if TYPE_CHECKING:
    from realgain.results import AnyResult, Result

_EVERY = get_args(Call)
_WITH_CHANGES: tuple[Call, ...] = ("compare", "demo")
Printed = Literal["text", "json", "markdown", "latex"]
# How to know realgain's own output, under the kinds of name that a model's predictions can have.
_CHANGES_MARK = rb"^(\xef\xbb\xbf)?model,change,"
_PAGE_MARK = rb"^\s*<!doctype html>"
_REPORT_MARKS = {".json": rb'"signature": ?"realgain ', ".txt": rb"^\S.*\n(.*\n){0,20}  "}


@dataclass(frozen=True, kw_only=True)
class Output:
    """What to print and which files to write, as the flags ask."""

    format: Printed = option(
        Kind("str", "NAME", Printed),
        Panel.OUTPUT,
        "text (default), json, markdown or latex.",
        default="text",
        calls=_EVERY,
        common=COMPARING,
    )
    verbose: bool = option(
        kinds.SWITCH,
        Panel.OUTPUT,
        "Show every check, how the input was read, and what changed.",
        default=False,
        calls=_EVERY,
        common=COMPARING,
    )
    report: Sequence[Path] = option(
        Kind("Path", "FILE", list[Path]),
        Panel.OUTPUT,
        "Also write a self-contained .html page, or a .json, .md, .tex or .txt file.",
        default=(),
        calls=_EVERY,
        common=COMPARING,
    )
    plot: Path | None = option(
        Kind("Path", "FILE", Path),
        Panel.OUTPUT,
        "Also draw the result as .png, .svg or .pdf.",
        calls=_EVERY,
    )
    changes: Path | None = option(
        Kind("Path", "FILE.csv", Path),
        Panel.OUTPUT,
        "Also write every example that was fixed or broken.",
        calls=_WITH_CHANGES,
    )
    examples: bool = option(
        kinds.SWITCH,
        Panel.OUTPUT,
        "Quote inputs and free-text outputs. Default: only ids, classes and scores.",
        default=False,
        calls=_EVERY,
    )
    no_examples: bool = option(
        kinds.SWITCH,
        Panel.OUTPUT,
        "List no examples, not even by id.",
        default=False,
        calls=_EVERY,
    )

    def validate(self) -> None:
        """Raise InputError if the output flags conflict, or name files that cannot be written.

        This is checked up front, as the comparison may take long.
        """
        from realgain.readers.sources import TABLE_SUFFIXES

        if self.examples and self.no_examples:
            raise InputError(f"Give {flag('examples')} or {flag('no_examples')}, not both.")
        if self.plot and self.plot.suffix.lower() not in PICTURES:
            raise InputError(
                f"{flag('plot', str(self.plot))} must end in one of {', '.join(PICTURES)}."
            )
        taken: dict[str, str] = {}
        for given, path in self._files():
            if str(path) == "-":
                raise InputError(
                    f"{given} needs a file's name. To print the result in another form, use "
                    f"{flag('format')}."
                )
            if (real := os.path.realpath(path)) in taken:
                raise InputError(f"{taken[real]} and {given} are one file. Give each its own.")
            taken[real] = given
            if not path.absolute().parent.is_dir():
                raise InputError(f"{given}: there is no folder {path.parent}. Create it first.")
            if path.is_dir():
                raise InputError(f"{given} is a folder. Name a file in it.")
        for report in self.report:
            if report.suffix.lower() in PICTURES:
                raise InputError(
                    f"{flag('report')} writes a web page, such as report.html. For a picture, use "
                    f"{flag('plot', str(report))}."
                )
            # In `rank --report *.csv`, a page would replace the first model's predictions.
            if report.suffix.lower() in {*TABLE_SUFFIXES} - {*SUFFIXES}:
                raise InputError(
                    f"{flag('report')} writes no table such as {report}. Follow it with the "
                    "report's own name, such as report.html."
                )
        if self.changes and self.changes.suffix.lower() not in (".csv", ".txt", ""):
            given = flag("changes", str(self.changes))
            raise InputError(f"{given} is written as CSV. End its name in .csv.")

    def refuse_replacing_data(self, sources: Sequence[str]) -> None:
        """Raise InputError if an output flag would overwrite a file that may hold the user's data.

        This happens when the shell expands `--changes *.csv`, for example.
        """
        marked = [("changes", self.changes, _CHANGES_MARK)] if self.changes else []
        of_data = {".json", *(Path(each).suffix.lower() for each in sources)} - {"", ".md", ".tex"}
        for report in self.report:
            if (suffix := report.suffix.lower()) in of_data:
                marked.append(("report", report, _REPORT_MARKS.get(suffix, _PAGE_MARK)))
        for name, path, mark in marked:
            if holds_something_else(path, mark):
                raise InputError(
                    f"{flag(name, str(path))} would overwrite a file that {flag(name)} did not "
                    "write. Choose another name, or move that file away."
                )

    def refuse_overwriting(self, inputs: Collection[str]) -> None:
        for given, path in self._files():
            if is_among(path, inputs):
                raise InputError(f"{given} would overwrite an input. Choose another name.")

    def write(self, result: "AnyResult", preface: str = "") -> None:
        """Write the files that were asked for, and then print the result."""
        examples = False if self.no_examples else self.examples or None
        try:
            self.refuse_overwriting(result._files_read)
            self._write_files(result, examples)
        finally:
            # A file that cannot be written must not cost the verdict.
            if sys.stdout is not None:
                with printing():
                    self._print(result, preface, examples)

    def _files(self) -> list[tuple[str, Path]]:
        """Return each file to write as (the flag as it was typed, its path)."""
        named = [("plot", self.plot), ("changes", self.changes)]
        named += [("report", each) for each in self.report]
        return [(flag(name, str(path)), path) for name, path in named if path]

    def _write_files(self, result: "AnyResult", examples: bool | None) -> None:
        for report in self.report:
            format = SUFFIXES.get(report.suffix.lower(), "html")
            text = result.render(format, examples=examples, verbose=self.verbose)
            write_whole(report, (text + "\n").encode())
        if self.plot:
            result.save(self.plot)
        if self.changes:
            from realgain.report.changes import as_csv

            write_whole(self.changes, as_csv(cast("Result", result).changes()))

    def _print(self, result: "AnyResult", preface: str, examples: bool | None) -> None:
        if self.format == "text":
            from realgain.report import terminal

            sys.stdout.write(preface)
            terminal.show(result, examples=examples, verbose=self.verbose)
        else:
            text = result.render(self.format, examples=examples, verbose=self.verbose)
            # These formats are UTF-8 files, whatever the terminal's encoding.
            click.echo(text.encode() if hasattr(sys.stdout, "buffer") else text)
