"""Renders a result in the format asked for. Writers are imported late, for a quick start."""

from pathlib import Path
from typing import Literal

from realgain import records
from realgain.errors import InputError

Format = Literal["text", "json", "markdown", "latex", "html"]

SUFFIXES: dict[str, Format] = {
    ".html": "html",
    ".json": "json",
    ".md": "markdown",
    ".tex": "latex",
    ".txt": "text",
}
PICTURES = (".png", ".svg", ".pdf")


def render(result: records.Record, format: str, *, examples: bool | None, verbose: bool) -> str:
    """Return the result as a report in `format`, such as "markdown" or "json".

    `examples` says whether it may quote the test data, which could be private.
    """
    match format:
        case "text":
            from realgain.report.terminal import as_text

            return as_text(result, examples=examples, verbose=verbose)
        case "json":
            from realgain.report.data import as_json

            return as_json(result)
        case "markdown":
            from realgain.report.markdown import as_markdown

            return as_markdown(result, examples=examples, verbose=verbose)
        case "latex":
            from realgain.report.latex import as_latex

            return as_latex(result)
        case "html":
            from realgain.report.page import as_page

            return as_page(result, examples=examples)
    raise InputError(f'Unknown format "{format}". Choose from: {", ".join(SUFFIXES.values())}.')


def contents(result: records.Record, path: Path, *, examples: bool | None, verbose: bool) -> bytes:
    """Return the bytes of the report to save at `path`, in the format that its suffix names.

    `examples` says whether it may quote the test data, which could be private.
    """
    suffix = path.suffix.lower()
    if suffix in PICTURES:
        from realgain.report.charts import picture

        return picture(result, suffix[1:])
    if suffix not in SUFFIXES:
        choices = ", ".join([*SUFFIXES, *PICTURES])
        raise InputError(f"Cannot tell what to write to {path}. End its name in one of: {choices}.")
    return (render(result, SUFFIXES[suffix], examples=examples, verbose=verbose) + "\n").encode()
