"""One command's run: its flags as options, the call, and its output."""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import typer

from realgain.errors import InputError
from realgain.report import terminal
from realgain.report.files import write_whole
from realgain.report.formats import PICTURES
from realgain.results import AuditResult, PlanResult, Result

UNMET = 1
AnyResult = Result | AuditResult | PlanResult


def run(call: Callable[..., AnyResult], sources: Sequence[str], flags: dict[str, Any]) -> None:
    output = _Output(*(flags.pop(name) for name in ("format", "report", "plot", "no_examples")))
    options = {name: value for name, value in flags.items() if value not in (None, [])}
    if len(models := options.get("models", ())) == 1:
        options["models"] = [name.strip() for name in models[0].split(",")]
    if "min_effect" in options:
        options["min_effect"] = _min_effect(options["min_effect"])
    files = [options.get(name) for name in ("train", "embeddings", "reference", "group")]
    output.refuse_harm([*_possible_paths(sources), *(Path(file) for file in files if file)])

    result = call(*sources, **options)
    output.write(result)
    if not isinstance(result, PlanResult) and not all(each.met for each in result.requirements):
        raise typer.Exit(UNMET)


def _min_effect(texts: list[str]) -> float | dict[str, float]:
    parts = [text.rpartition("=") for text in texts]
    try:
        if all(metric for metric, _, _ in parts):
            return {metric: float(size) for metric, _, size in parts}
        (only,) = texts
        return float(only)
    except ValueError:
        raise InputError(
            f"--min-effect cannot be {' '.join(texts)}. Give one number in the metric's own units, "
            "such as 0.01 for one point of accuracy, or METRIC=SIZE for each metric."
        ) from None


def _possible_paths(sources: Sequence[str]) -> Iterator[Path]:
    for source in sources:
        yield Path(source)
        yield from (Path(source[i + 1 :]) for i, mark in enumerate(source[:-1]) if mark == "=")


@dataclass(frozen=True)
class _Output:
    format: Literal["text", "json", "markdown", "latex"] | None
    report: Path | None
    plot: Path | None
    no_examples: bool

    def refuse_harm(self, inputs: list[Path]) -> None:
        """Before the work, which may take long."""
        if self.plot and self.plot.suffix.lower() not in PICTURES:
            raise InputError(f"--plot {self.plot} must end in one of {', '.join(PICTURES)}.")
        if self.plot and self.report and self.plot.resolve() == self.report.resolve():
            raise InputError(f"--report and --plot are both {self.plot}. Give each its own file.")
        for flag, path in (("--report", self.report), ("--plot", self.plot)):
            if path and not path.absolute().parent.is_dir():
                raise InputError(
                    f"{flag} {path}: there is no folder {path.parent}. Create it first."
                )
            if path and path.is_dir():
                raise InputError(f"{flag} {path} is a folder. Name a file in it.")
            if path and path.exists() and any(_holds(each, path) for each in inputs):
                raise InputError(f"{flag} {path} would overwrite an input. Choose another name.")

    def write(self, result: AnyResult) -> None:
        examples = not self.no_examples
        if self.format in (None, "text"):
            terminal.show(result, examples=examples)
        elif self.format:
            text = result.render(self.format, examples=examples)
            # These formats are UTF-8 files, whatever the terminal's encoding.
            typer.echo(text.encode() if hasattr(sys.stdout, "buffer") else text)
        if self.report:
            write_whole(self.report, result.render("html", examples=examples).encode())
        if self.plot:
            result.save(self.plot)


def _holds(source: Path, output: Path) -> bool:
    if source.is_dir():
        # No page or picture is read from a folder, so an earlier one may be replaced.
        is_ours = output.suffix.lower() in (".html", *PICTURES)
        return not is_ours and output.resolve().is_relative_to(source.resolve())
    return source.exists() and source.samefile(output)
