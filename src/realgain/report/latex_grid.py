"""Writes each model's score on each data set as a LaTeX table that fits a page."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

from realgain.report.latex_floats import COLUMN_WIDTH, TEXT_HEIGHT, TEXT_WIDTH, floats, tabular
from realgain.report.latex_text import escape
from realgain.report.view import Grid, GridCell, GridRow

# The height of a caption's line and the width of its characters, in points.
_CAPTION_LINE, _CAPTION_CHARACTER = 12, 4.9
# In characters. A longer name wraps.
_WIDEST_ROW_NAME, _WIDEST_MODEL_NAME = 22, 14
_RULES = 2
"""The height of a block's rules, in lines."""


@dataclass(frozen=True)
class _Size:
    """Holds a font size and spacing for a LaTeX table, and estimates how wide text is in it."""

    commands: str
    digit: float
    """The width of a digit in points. A bold digit, or a letter, takes about a seventh more."""
    line: float
    padding: int = 3
    stacked: bool = False
    """Whether each ± spread goes on a line below its mean, which halves a column's width."""

    def width(self, text: str, *, bold: bool = False) -> float:
        narrow, wide = (
            sum(c in ".,:il " for c in text),
            sum(c.isupper() or c in "mw-±" for c in text),
        )
        return self.digit * (len(text) - 0.4 * narrow + 0.55 * wide) * (1.15 if bold else 1)


_USUAL = _Size(r"\footnotesize", 4.3, 9.6)
_SMALL = _Size(r"\scriptsize\renewcommand{\arraystretch}{0.85}", 4.0, 6.9)
_SIZES = (_USUAL, _SMALL, replace(_USUAL, stacked=True), replace(_SMALL, stacked=True, padding=2))


@dataclass(frozen=True)
class _Block:
    """One LaTeX `tabular`: a part of the table of scores, with a column for each of its models."""

    grid: Grid
    size: _Size

    @property
    def widths(self) -> list[float]:
        """The columns' widths in points: that of the rows' names, and then each model's."""
        size, rows = self.size, self.grid.every_row
        names = max(size.width(name) for name in (self.grid.corner, *(row.name for row in rows)))
        return [
            min(names, size.digit * _WIDEST_ROW_NAME),
            *(
                max(
                    min(size.width(model), size.digit * _WIDEST_MODEL_NAME),
                    *(self._width(row.cells[place]) for row in rows),
                )
                for place, model in enumerate(self.grid.models)
            ),
        ]

    def _width(self, cell: GridCell) -> float:
        spread = self.size.width(f"±{cell.spread}") + 1 if cell.spread else 0
        value = self.size.width(cell.value, bold=cell.bold)
        return max(value, spread) if self.size.stacked else value + spread

    @property
    def mark_width(self) -> float:
        return 6.5 * max(len(cell.mark) for row in self.grid.every_row for cell in row.cells)

    @property
    def width(self) -> float:
        gaps = (2 * self.size.padding + self.mark_width) * len(self.grid.models)
        return sum(self.widths) + gaps

    @property
    def height(self) -> float:
        first, *others = self.widths
        head = max(map(self._lines, self.grid.models, others))
        rows = sum(self._lines(row.name, first) + self.size.stacked for row in self.grid.every_row)
        return self.size.line * (head + rows + _RULES)

    def _lines(self, name: str, width: float) -> int:
        needed = self.size.width(name) / width
        return 1 if needed <= 1 else math.ceil(1.5 * needed)  # Wrapped lines are not full.

    @property
    def latex(self) -> str:
        return tabular("@{}l" + "r@{}l" * len(self.grid.models) + "@{}", [*self.head, *self.body])

    def cut(self, room: float) -> list["_Block"]:
        """Split the rows evenly into the fewest blocks that are no taller than `room`."""
        rows = self.grid.rows
        for number in range(min(math.ceil(self.height / room), len(rows)), len(rows) + 1):
            ends = [-(-len(rows) * i // number) for i in range(number + 1)]
            grids = [replace(self.grid, rows=rows[a:b], overall=None) for a, b in pairwise(ends)]
            grids[-1] = replace(grids[-1], overall=self.grid.overall)
            blocks = [_Block(grid, self.size) for grid in grids]
            if all(block.height <= room for block in blocks):
                break
        return blocks

    @property
    def head(self) -> list[str]:
        names = [
            self._name(name, width, "b", r"\raggedleft")
            for name, width in zip(self.grid.models, self.widths[1:], strict=True)
        ]
        cells = [escape(self.grid.corner), *(f"{name} &" for name in names)]
        return [r"\toprule", " & ".join(cells) + r" \\", r"\midrule"]

    @property
    def body(self) -> list[str]:
        width = self.widths[0]
        rows = [self._row(row, width) for row in self.grid.rows]
        last = [r"\midrule", self._row(self.grid.overall, width)] if self.grid.overall else []
        return [*rows, *last, r"\bottomrule"]

    def _row(self, row: GridRow, width: float) -> str:
        name = self._name(row.name, width, "t", r"\raggedright")
        if not self.size.stacked or not any(cell.spread for cell in row.cells):
            return " & ".join([name, *map(_cell, row.cells)]) + r" \\"
        means = [_cell(replace(cell, spread="")) for cell in row.cells]
        spreads = [rf"$\pm${escape(c.spread)} &" if c.spread else "&" for c in row.cells]
        return " & ".join([name, *means]) + " \\\\\n" + " & ".join(["", *spreads]) + r" \\"

    def _name(self, name: str, width: float, side: str, ragged: str) -> str:
        if self._lines(name, width) == 1:
            return escape(name)
        return rf"\parbox[{side}]{{{width:.0f}pt}}{{{ragged} {escape(name, narrow=True)}\strut}}"


def _cell(cell: GridCell) -> str:
    """Return a score as two LaTeX columns: the number, and any raised symbol that follows it."""
    # The symbol has its own column so that digits stay aligned.
    value = escape(cell.value)
    text = rf"\textbf{{{value}}}" if cell.bold else value
    if cell.spread:
        text += rf"\,$\pm${escape(cell.spread)}"
    return f"{text} &" + (
        rf" \raisebox{{1pt}}[0pt][0pt]{{\tiny {escape(cell.mark)}}}" if cell.mark else ""
    )


def _blocks(grid: Grid, size: _Size) -> list[_Block]:
    parts = grid.split(lambda part: _Block(part, size).width <= TEXT_WIDTH)
    return [_Block(part, size) for part in parts]


def table(grid: Grid, answer: str, notes: list[str]) -> str:
    """Return LaTeX for a table of each model's score on each data set, split up to fit the page.

    `answer` (the conclusion, in words) and `notes` are printed below it.
    """
    words = " ".join([f"{grid.title}.", *grid.legend_with("Bold")])
    footer = " ".join([*grid.notes, answer, *notes])

    def room(width: float) -> float:
        """Return the height that the caption and the footer leave on a page, at this width."""
        # The footer is in smaller type, and takes half the room.
        lines = (len(words) + len(footer) / 2) * _CAPTION_CHARACTER / width + 2
        return max(TEXT_HEIGHT - _CAPTION_LINE * lines, TEXT_HEIGHT / 4)

    whole = _Block(grid, _USUAL)
    is_wide = whole.width > COLUMN_WIDTH or whole.height > room(COLUMN_WIDTH)
    choices = [_blocks(grid, size) for size in _SIZES]
    fitting = [blocks for blocks in choices if sum(b.height for b in blocks) <= room(TEXT_WIDTH)]
    blocks = min(fitting or choices[:2], key=len)
    pages: list[list[_Block]] = []
    for block in (part for each in blocks for part in each.cut(room(TEXT_WIDTH))):
        if not pages or sum(b.height for b in [*pages[-1], block]) > room(TEXT_WIDTH):
            pages.append([])
        pages[-1].append(block)
    size = blocks[0].size
    style = rf"{size.commands}\setlength{{\tabcolsep}}{{{size.padding}pt}}"
    bodies = ["\n\\par\\medskip\n".join(block.latex for block in page) for page in pages]
    return floats(bodies, escape(words), style, escape(footer), wide=is_wide)
