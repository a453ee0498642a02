"""Splits a published table into the names of its rows and columns, and their numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from realgain import vocabulary
from realgain.claims.markup import Entry, Text
from realgain.claims.tabular import Row
from realgain.errors import InputError
from realgain.phrases import quoted
from realgain.vocabulary import tables as words


@dataclass(frozen=True)
class Heading:
    """The name of a row or a column in a published table."""

    levels: tuple[str, ...]
    """The outermost first, as in ("Cora", "F1")."""
    section: str = ""
    """The title above its block of rows, or that block's number if only a line sets it apart."""

    @property
    def name(self) -> str:
        return joined(self.levels)

    @property
    def last(self) -> str:
        """The most specific part of a nested heading, such as "F1" in "Cora / F1"."""
        return next(filter(None, reversed(self.levels)), "")

    @property
    def is_remark(self) -> bool:
        """Whether the heading is for something other than scores, such as model size or gain."""
        return self.last in words.A_DESCRIPTION or self.last in words.A_GAP


def joined(names: Sequence[str]) -> str:
    """Join the names with " / ", as in "Cora / F1", skipping blanks and repeats."""
    return " / ".join(dict.fromkeys(filter(None, names)))


@dataclass(frozen=True)
class Scores:
    """A table's numbers, with the heading of each row and column."""

    rows: list[Heading]
    columns: list[Heading]
    entries: list[list[Entry | None]]
    corner: tuple[str, ...] = ()
    """What stands above each level of the rows' names."""

    def transposed(self) -> "Scores":
        return Scores(self.columns, self.rows, [*map(list, zip(*self.entries, strict=True))])

    def only(self, rows: list[int], columns: list[int]) -> "Scores":
        """Return the rows and columns at these positions."""
        entries = [[self.entries[row][column] for column in columns] for row in rows]
        return Scores(
            [self.rows[i] for i in rows], [self.columns[i] for i in columns], entries, self.corner
        )


def scores_in(rows: list[Row], place: str) -> tuple[Scores, list[str]]:
    """Return a published table's numbers with their headings, and the names of skipped columns.

    `place` says where the table is, for error messages.
    """
    count = _count_heading_rows(rows)
    heads = _column_headings(rows[:count])
    body, sections = _body(rows[count:])
    scored = [i for i in range(1, len(heads)) if _holds_numbers([r[i] for r in body])]
    if all(heads[i].is_remark for i in scored) and not any(r[i].bold for r in body for i in scored):
        raise InputError(
            f"{place} has no column of scores. Put the names first, and one number in each other "
            "cell, such as 85.3 or 85.3 ± 0.4."
        )
    naming, names = _named_rows(heads, body, sections, scored)
    scored = [i for i in scored if i not in naming]
    filled = [i for i in range(len(heads)) if not all(row[i].is_blank for row in body)]
    left_out = [heads[i].name for i in filled if i not in (*naming, *scored)]
    for column in [i for i in scored[1:] if heads[i].last in words.A_SPREAD]:
        before = scored[scored.index(column) - 1]
        for row in body:
            if not row[column].is_blank:
                row[before] = Text(f"{row[before].plain} ± {row[column].plain}", row[before].bold)
        scored.remove(column)
    entries = [
        [_entry(row[i], name, heads[i], place) for i in scored]
        for name, row in zip(names, body, strict=True)
    ]
    worded = [i for i in naming if not _is_ticked(body, i)]
    corner = [" | ".join(heads[i].levels) for i in worded] + [""] * (worded != naming)
    return Scores(names, [heads[i] for i in scored], entries, tuple(corner)), left_out


def _is_title(row: Row) -> bool:
    """Whether the row only names the block of rows below it."""
    texts = {cell for cell in row.cells if cell.plain}
    return len(texts) == 1 and not any(cell.entry for cell in row.cells[1:])


def _is_subheading(row: Row, below: list[Row]) -> bool:
    """Whether a table's `row` is a second line of headings, such as "1-shot | 5-shot"."""
    # Markdown allows one header row, so a second one looks like data. It is told apart by its empty
    # first cell, and by having no decimals where the rows below do.
    return not row.cells[0].plain and all(
        not re.search(r"[.±]", cell.plain)
        and not cell.bold
        and any(each.cells[i].entry and "." in each.cells[i].plain for each in below)
        for i, cell in enumerate(row.cells)
        if cell.plain
    )


def _count_heading_rows(rows: list[Row]) -> int:
    first_rule = next((i for i, row in enumerate(rows) if i and row.under_rule), 0)
    for count, row in enumerate(rows[1:], start=1):
        has_name = row.cells[0].plain and row.cells[0] not in (r.cells[0] for r in rows[:count])
        has_numbers = any(cell.entry for cell in row.cells[1:])
        has_words = not all(cell.is_blank or cell.entry for cell in row.cells[1:])
        # Above the first line, numbers without a name are headings, such as 1, 5 and 10 shots.
        is_above = count < first_rule and not (
            has_name and any("." in c.plain for c in row.cells[1:])
        )
        has_digits = any(cell.plain[:1].isdigit() for cell in row.cells[1:])
        if _is_subheading(row, rows[count + 1 :]):
            continue
        if not is_above and (has_numbers or has_digits or not has_words or _is_title(row)):
            return count
    return 1


def _body(rows: list[Row]) -> tuple[list[list[Text]], list[str]]:
    """Return the rows that are neither blank nor titles, and the name of each one's section.

    A section starts at a title row, which names it, or at a horizontal rule.
    """
    body: list[list[Text]] = []
    sections: list[str] = []
    section = "block 1"
    for index, row in enumerate(rows):
        if _is_title(row):
            section = next(cell.name for cell in row.cells if cell.plain)
        elif any(cell.plain for cell in row.cells):
            if row.under_rule and body and not _is_title(rows[index - 1]):
                section = f"block {len(set(sections)) + 1}"
            body.append(list(row.cells))
            sections.append(section)
    return body, sections


def _column_headings(rows: list[Row]) -> list[Heading]:
    levels = [[cell.name for cell in row.cells] for row in rows]
    gaps = [i for i, names in enumerate(zip(*levels, strict=True)) if i and not any(names)]
    for upper in levels[:-1]:
        # Where empty columns part the groups, a heading may stand in the middle of its own.
        for left, right in pairwise([0, *gaps, len(upper)] if gaps else []):
            if len(names := [*filter(None, upper[left + 1 : right])]) == 1:
                upper[left + 1 : right] = names * (right - left - 1)
        # Markdown has no spans, so a heading over several columns is followed by blanks.
        if not any(left == right != "" for left, right in pairwise(upper)):
            for i in range(2, len(upper)):
                upper[i] = upper[i] or upper[i - 1]
    return [Heading(names) for names in zip(*levels, strict=True)]


def _named_rows(
    heads: list[Heading], body: list[list[Text]], sections: list[str], scored: list[int]
) -> tuple[list[int], list[Heading]]:
    """Return (indexes of the columns that name a published table's rows, each row's name).

    A name may span several columns, such as a data set and a method. A column such as model size is
    included only if it tells rows apart, as 7B and 13B do for one model.
    """

    def is_setting(column: int) -> bool:
        """Whether a column of a published table holds details such as model size, not scores."""
        entries = [entry for row in body if (entry := row[column].entry)]
        is_whole = all(e.mean.step >= 1 and not (e.bold or e.spread) for e in entries)
        # A horizon comes again for each data set, and a score does not.
        recurs = 2 * len({e.mean.value for e in entries}) <= len(entries)
        is_name = recurs or heads[column] == heads[0] or heads[0].name in words.HEADS_DATASETS
        return column not in scored or heads[column].is_remark or (is_whole and is_name)

    def distinct(columns: list[int]) -> int:
        return len(set(_row_headings(heads, body, sections, columns)))

    first = next((i for i in scored if not is_setting(i)), scored[0])
    naming = [0, *(i for i in range(1, first) if i not in scored and not heads[i].is_remark)]
    for column in range(1, first):
        name = heads[column].name
        is_run = name in vocabulary.SEED or name in vocabulary.RUN or name in vocabulary.FOLD
        if not is_run and distinct(wider := sorted({*naming, column})) > distinct(naming):
            naming = wider
    return naming, _row_headings(heads, body, sections, naming)


def _is_ticked(body: list[list[Text]], column: int) -> bool:
    """Whether a column holds only ticks and blanks, as in a table of ablations."""
    cells = [row[column] for row in body]
    return any(c.is_tick for c in cells) and all(c.is_tick or c.is_blank for c in cells)


def _row_headings(
    heads: list[Heading], body: list[list[Text]], sections: list[str], naming: list[int]
) -> list[Heading]:
    """Return the name of each row of a table, made from its cells in the columns `naming`.

    In an ablation table, a row with check marks under A and B is named "A + B".
    """
    ticked = [i for i in naming if _is_ticked(body, i)]
    names = [[row[i].name for i in naming if i not in ticked] for row in body]
    for name, row in zip(names, body, strict=True) if ticked else ():
        parts = " + ".join(heads[i].last for i in ticked if row[i].is_tick)
        name.append(parts or ("" if name else "none"))
    for above, name in pairwise(names):
        # A name that covers several rows is written beside the first.
        if not name[0] and len(name) > 1:
            name[0] = above[0]
    return [Heading(tuple(name), section) for name, section in zip(names, sections, strict=True)]


def _holds_numbers(cells: list[Text]) -> bool:
    filled = [cell for cell in cells if not cell.is_blank]
    # A bold score that cannot be read, such as 87.5/86.9, is a claim all the same.
    has_claim = any(c.bold and re.fullmatch(r"[^a-zA-Z]*\d\.\d[^a-zA-Z]*", c.name) for c in filled)
    if has_claim or any("±" in cell.plain for cell in filled):
        return True
    # A column with a few odd cells is one of scores, and those cells are then named.
    is_numeric = [bool(c.entry) or (c.plain[0].isdigit() and c.plain[-1] == ")") for c in filled]
    return bool(filled) and 2 * sum(is_numeric) >= len(filled)


def _entry(cell: Text, row: Heading, column: Heading, place: str) -> Entry | None:
    # Sizes and gains are written in many ways, such as 7B or 1.5×.
    is_remark = (row.is_remark or column.is_remark) and "±" not in cell.plain
    if cell.entry is None and not (cell.is_blank or is_remark):
        raise InputError(
            f"{place}, row {quoted([row.name])}, column {quoted([column.name])}: cannot read "
            f"{quoted([cell.name])}. Write it like 85.3 or 85.3 ± 0.4, or as - for no score."
        )
    return cell.entry
