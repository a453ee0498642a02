"""Formats the table of each model's score on each data set, for the terminal."""

from collections.abc import Iterator
from itertools import zip_longest

from rich.cells import cell_len, chop_cells
from rich.text import Text

from realgain.report.view import Grid, GridCell

BOLD = "*"
"""The mark after a bold number, since bold type is lost in a pipe or a log."""
_GAP = "  "
# In characters. A longer name wraps.
_WIDEST_ROW_NAME, _WIDEST_MODEL_NAME = 40, 24


def lines(grid: Grid, width: int, indent: str) -> Iterator[Text]:
    """Yield the terminal lines of a table of scores, with a column for each model.

    Columns that do not fit in `width` continue in another table below.
    """
    names = [grid.corner, *(row.name for row in grid.every_row)]
    first = min(max(map(cell_len, names)), _WIDEST_ROW_NAME, width // 2 - len(indent))
    room = width - len(indent) - first

    def fits(part: Grid) -> bool:
        return sum(len(_GAP) + len(column[0]) for column in _columns(part, room)) <= room

    for place, block in enumerate(grid.split(fits)):
        columns = _columns(block, room)
        heads = [
            chop_cells(name, size)[::-1]
            for name, size in zip(block.models, _name_widths(block, room), strict=True)
        ]
        yield from [Text()] * (place > 0)
        for depth, parts in reversed([*enumerate(zip_longest(*heads, fillvalue=""))]):
            titles = [
                Text(_padded(" " * (size - cell_len(part)) + part, len(column[0])))
                for part, size, column in zip(
                    parts, _name_widths(block, room), columns, strict=True
                )
            ]
            line = _line(indent + _padded("" if depth else grid.corner, first), titles)
            line.stylize("dim")
            yield line
        for row, *cells in zip(block.every_row, *columns, strict=True):
            if row is block.overall:
                length = first + sum(len(_GAP) + len(cell) for cell in cells)
                yield Text(indent + "-" * length, "dim")
            *above, last = chop_cells(row.name, first) or [""]
            yield from (Text(indent + part.rstrip()) for part in above)
            yield _line(indent + _padded(last, first), cells)


def _line(start: str, cells: list[Text]) -> Text:
    line = Text(_GAP).join([Text(start), *cells])
    line.rstrip()
    return line


def _padded(text: str, width: int) -> str:
    return text + " " * (width - cell_len(text))


def _marks(cell: GridCell) -> str:
    return BOLD * cell.bold + cell.mark


def _name_widths(grid: Grid, room: int) -> list[int]:
    """Return each model's column width: enough for its name and scores, not for marks like `*`."""
    widest = min(_WIDEST_MODEL_NAME, room // 2)
    return [
        max(min(cell_len(name), widest), *(len(row.cells[i].text) for row in grid.every_row))
        for i, name in enumerate(grid.models)
    ]


def _columns(grid: Grid, room: int) -> list[list[Text]]:
    """Return a column of padded cells for each model, with the numbers aligned on the right."""
    columns = []
    for place, size in enumerate(_name_widths(grid, room)):
        cells = [row.cells[place] for row in grid.every_row]
        marks = max(len(_marks(cell)) for cell in cells)
        columns.append(
            [Text(f"{c.text:>{size}}{_marks(c):{marks or ''}}", "bold" * c.bold) for c in cells]
        )
    return columns
