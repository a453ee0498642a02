"""Writes a result as plain text that fits the terminal's width."""

import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from realgain import records
from realgain.flags import either
from realgain.report import terminal_grid
from realgain.report.text import contrasted, visible
from realgain.report.view import SYMBOLS, CheckLine, Grid, Interval, ReportTable, View
from realgain.report.views import audit, changes, view_of

PIPED_WIDTH = 80
_NARROWEST, _WIDEST_PROSE = 40, 100  # characters
_INDENT, _QUOTE = "  ", "    | "
_GLUE = "\ufffe"  # stands in for a space that must not break; `visible` lets none through
_MOST_COPIES = 2  # Pairs quoted of each kind.
# A report on one comparison drops its picture and blank lines if that keeps it this short.
_MOST_CLEAN_LINES = 14
_TONES = {"good": "bold green", "bad": "bold red", "neutral": "bold", "caution": "bold yellow"}
_STATUSES = {
    "pass": "green",
    "warn": "bold yellow",
    "fail": "bold red",
    "unchecked": "dim",
    "note": "",
}
_SUMMARIES: dict[records.Status, str] = {"pass": "Passed:", "unchecked": "Not checked:"}


def show(result: records.Record, *, examples: bool | None, verbose: bool) -> None:
    """Print the report, in colour if standard output is a terminal."""
    on_terminal = sys.stdout.isatty()
    width = shutil.get_terminal_size().columns if on_terminal else PIPED_WIDTH
    report = _report(result, max(width, _NARROWEST), examples, verbose)
    console = Console(force_terminal=on_terminal and not os.environ.get("NO_COLOR"))
    with console.capture() as captured:
        console.print(report, soft_wrap=True)
    # Not "replace": a tick would turn into "?", which means unchecked.
    sys.stdout.write(
        captured.get().encode(console.encoding, "backslashreplace").decode(console.encoding)
    )


def as_text(result: records.Record, *, examples: bool | None, verbose: bool) -> str:
    return _report(result, PIPED_WIDTH, examples, verbose).plain


def _report(result: records.Record, width: int, examples: bool | None, verbose: bool) -> Text:
    view, prose = view_of(result), min(width, _WIDEST_PROSE)
    # An audit has no verdict: its checks are the whole report.
    verbose = verbose or isinstance(result, records.Audit)
    tables = [[*_table(table, width)] for table in view.tables_or_scores()] or [[]]
    tables[-1] += _paragraphs(view.notes + (view.further_notes if verbose else view.remarks), prose)
    picture = list(_picture(view.interval, prose))
    blocks: list[Iterable[Text]] = [
        [*_answer(view, prose), *picture],
        *(_grid(grid, width) for grid in view.grids),
        *tables,
        _checklist(view.checks, prose) if verbose else _brief_checklist(view, prose),
        *(_table(table, width) for table in (changes.of(result, examples) if verbose else [])),
        _copies(result, prose) if examples else [],
        _paragraphs(view.closing, prose) if verbose else [],
    ]
    lines = [line for block in map(list, blocks) if block for line in [Text(), *block]][1:]
    if (
        len(lines) > _MOST_CLEAN_LINES
        and view.scores
        and not (verbose or view.tables or view.grids)
    ):
        tight = [line for line in lines if line and line not in picture]
        warns = any(check.status in ("warn", "fail") for check in view.checks)
        lines = lines if warns and len(tight) > _MOST_CLEAN_LINES else tight
    return Text("\n").join(lines)


def _wrap(text: str, width: int, style: str = "", start: Text | str = _INDENT) -> Iterator[Text]:
    """Yield the text in lines. The first begins with `start`; the others are indented as far."""
    hang = cell_len(str(start))
    if hang + cell_len(text) <= width:
        yield Text.assemble(start, (text.replace(_GLUE, " "), style))
        return
    # A flag stays on one line with its value, so that it can be pasted.
    glued = Text(re.sub(r"\bp [=<] |(?<!\S)--[a-z-]+ ", lambda m: m[0].replace(" ", _GLUE), text))
    for index, line in enumerate(glued.wrap(Console(), width - hang, overflow="fold")):
        words = line.plain.rstrip().replace(_GLUE, " ")
        yield Text.assemble(" " * hang if index else start, (words, style))


def _paragraphs(texts: list[str], width: int) -> Iterator[Text]:
    for text in texts:
        yield from _wrap(text, width)


def _answer(view: View, width: int) -> Iterator[Text]:
    for index, text in enumerate(view.answer):
        yield from _wrap(text, width, "" if index else _TONES[view.tone], start="")


def _brief_checklist(view: View, width: int) -> Iterator[Text]:
    """Yield the short form of the checklist: warnings in full, and other checks by name only."""
    yield from _checklist([check for check in view.checks if check.prominent], width)
    for status, heading in _SUMMARIES.items():
        quiet = [c.title.lower() for c in view.checks if c.status == status and not c.prominent]
        if quiet:
            start = Text.assemble(_INDENT, (f"{SYMBOLS[status]} {heading}", _STATUSES[status]), " ")
            yield from _wrap(_as_many_as_fit(quiet, width - len(start)), width, start=start)
    if view.checks:
        hint = f"More with {either('--verbose', '.render(verbose=True)')}."
        yield from _wrap(f"{view.basis}. {hint}" if view.basis else hint, width, "dim")


def _as_many_as_fit(names: list[str], width: int) -> str:
    choices = (
        ", ".join(names[:shown]) + (f" and {len(names) - shown} more" if names[shown:] else "")
        for shown in range(len(names), 0, -1)
    )
    return next((text for text in choices if len(text) <= width), str(len(names)))


def _checklist(checks: list[CheckLine], width: int) -> Iterator[Text]:
    longest = max((len(check.title) for check in checks), default=0)
    for check in checks:
        label = f"{SYMBOLS[check.status]} {check.title:{longest}}"
        start = Text.assemble(_INDENT, (label, _STATUSES[check.status]), "  ")
        yield from _wrap(check.message, width, start=start)
        if check.remedy:
            yield from _wrap(check.remedy, width, start=" " * len(start) + "-> ")


def _copies(result: records.Record, width: int) -> Iterator[Text]:
    # Exact copies need no judgement; the reader should see what was called similar or leaked.
    for pair in audit.some_copies(result, ("near", "leak"), _MOST_COPIES):
        yield from _wrap(visible(audit.describe(pair)) + ":", width)
        for text in contrasted(pair.inputs, width - len(_QUOTE)):
            yield from _wrap(text, width, "dim", start=_QUOTE)


def _grid(grid: Grid, width: int) -> Iterator[Text]:
    yield from _wrap(grid.title, width, "bold")
    yield from terminal_grid.lines(grid, width, _INDENT)
    legend = " ".join(grid.legend_with(terminal_grid.BOLD) + grid.notes)
    yield from _wrap(legend, min(width, _WIDEST_PROSE))


def _table(table: ReportTable, width: int) -> Iterator[Text]:
    if table.title:
        yield from _wrap(table.title, width, "bold")
    if table.columns[-1].kind == "prose":
        yield from _with_prose_below(table, width)
        return
    if _length(table.widths(cell_len), 1) > width:
        table = table.keeping(lambda _, column: not column.optional)
    widths = table.widths(cell_len)
    lifted = _columns_to_lift(table, widths, width)
    names = [i for i, column in enumerate(table.columns) if column.kind == "name"]
    if lifted and len(names) == 1 and _length(widths, 2) - widths[names[0]] <= width // 2:
        yield from _with_names_last(table, names[0], width)
        return
    indent = _INDENT * (2 if lifted else 1)
    if _length(widths[lifted:], 1, indent) > width and len(widths[lifted:]) > 2:
        yield from _with_titles_beside(table, lifted or 1, width)
        return
    gap = 2 if _length(widths[lifted:], 2, indent) <= width else 1
    previous = None
    for index, cells in enumerate([[column.title for column in table.columns], *table.rows]):
        style = "" if index else "dim"
        if lifted and cells[:lifted] != previous:
            yield from _wrap("  ".join(cells[:lifted]), width, style)
        previous = cells[:lifted]
        padded = _padded(table, cells, widths)
        if rest := (" " * gap).join(padded[lifted:]).rstrip():
            yield from _wrap(rest, width, style, start=indent)
    yield from _paragraphs(table.notes, width)


def _with_titles_beside(table: ReportTable, leading: int, width: int) -> Iterator[Text]:
    """Yield the lines of a table that is too wide for columns, writing cells as `title: value`.

    The first `leading` cells of each row go above the rest, as a heading.
    """
    for row in table.rows:
        cells = [
            cell if column.kind == "name" else f"{column.title}: {cell}".replace(" ", _GLUE)
            for column, cell in zip(table.columns, row, strict=True)
        ]
        yield from _wrap("  ".join(cells[:leading]), width, "bold")
        rest = [cell for cell, value in zip(cells[leading:], row[leading:], strict=True) if value]
        # A cell that is longer than a line may break at its spaces after all.
        room = width - 2 * len(_INDENT)
        rest = [cell if len(cell) <= room else cell.replace(_GLUE, " ") for cell in rest]
        yield from _wrap("  ".join(rest), width, start=2 * _INDENT)
    yield from _paragraphs(table.notes, width)


def _with_prose_below(table: ReportTable, width: int) -> Iterator[Text]:
    """Yield a table's lines, with each row's last cell as a paragraph below the row."""
    rest = table.keeping(lambda _, column: column.kind != "prose")
    widths = rest.widths(cell_len)
    is_aligned = _length(widths, 2) <= width
    titles = [column.title for column in rest.columns]
    for index, (*cells, prose) in enumerate([[*titles, ""], *table.rows]):
        style, (first, *padded) = "" if index else "dim", _padded(rest, cells, widths)
        line = "  ".join(padded).rstrip() if is_aligned else ", ".join(cells[1:])
        yield from _wrap(line, width, style, start=Text(f"{_INDENT}{first}  ", style))
        if prose:
            yield from _wrap(prose, width, "dim", start=" " * _length([widths[0], 0], 2))


def _with_names_last(table: ReportTable, name: int, width: int) -> Iterator[Text]:
    """Yield a table's lines, with the column at index `name` moved last so long names can wrap."""
    widths = table.widths(cell_len)
    for index, cells in enumerate([[column.title for column in table.columns], *table.rows]):
        style = "" if index else "dim"
        padded = _padded(table, cells, widths)
        start = _INDENT + "".join(f"{cell}  " for i, cell in enumerate(padded) if i != name)
        yield from _wrap(cells[name], width, style, start=Text(start, style))
    yield from _paragraphs(table.notes, width)


def _columns_to_lift(table: ReportTable, widths: list[int], width: int) -> int:
    """Return how many leading columns to print on a line above each row, so the table fits."""
    ends = [i + 1 for i, column in enumerate(table.columns) if column.kind == "name"]
    if not ends or _length(widths, 1) <= width:
        return 0
    return next((n for n in ends if _length(widths[n:], 1, 2 * _INDENT) <= width), ends[-1])


def _length(widths: list[int], gap: int, indent: str = _INDENT) -> int:
    return len(indent) + sum(widths) + gap * (len(widths) - 1)


def _padded(table: ReportTable, cells: list[str], widths: list[int]) -> list[str]:
    return [
        _pad(cell, size, right=column.kind == "number")
        for cell, size, column in zip(cells, widths, table.columns, strict=True)
    ]


def _pad(cell: str, width: int, *, right: bool) -> str:
    space = " " * (width - cell_len(cell))
    return space + cell if right else cell + space


def _picture(interval: Interval | None, width: int) -> Iterator[Text]:
    """Draw the interval as `worse ........0...[---o---]. better`, with zero in the middle."""
    if interval is None:
        return
    values = (interval.low, interval.estimate, interval.high)
    reach, half = max(abs(value) for value in values), min(22, (width - 20) // 2)
    if not reach:
        return
    # Only zero itself lands on the middle cell, so rounding never contradicts the verdict.
    low, estimate, high = (
        half + ((v > 0) - (v < 0)) * max(1, round(abs(v) / reach * half)) for v in values
    )
    cells = ["-" if low < i < high else "." for i in range(2 * half + 1)]
    cells[estimate], cells[low], cells[high], cells[half] = "o", "[", "]", "0"
    if low == high != half:
        cells[low] = "o"
    left, right = ("worse", "better") if interval.higher_is_better else ("better", "worse")
    line = Text(f"{left} {''.join(cells)} {right}")
    line.highlight_regex(r"\.+", "dim")
    yield line
