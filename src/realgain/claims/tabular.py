"""Splits a Markdown table, a LaTeX tabular or a CSV file into rows of cells."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass

from realgain.claims.markup import BRACED, Text
from realgain.errors import InputError

_TABULAR = re.compile(
    rf"\\begin\{{(?:(?:tabular\*|tabularx|tabulary)\}}\s*{BRACED}|(?:tabular|longtable|tblr)\}})"
    rf"\s*(?:\[\w*\])?\s*({BRACED})"
)
_TOKEN = re.compile(r"\\begin\b|\\end\b|\\tabularnewline|\\\\\*?(?:\[[^\]]*\])?|\\.|[{}&]")
_RULE = re.compile(
    rf"\\(?:(?:top|mid|bottom)rule|s?hline|hdashline)(?:\[[^\]]*\])?|\\Xhline{BRACED}"
    rf"|\\specialrule{BRACED}{BRACED}{BRACED}"
)
_PARTIAL_RULE = re.compile(
    rf"\\(?:cmidrule|cline|cdashline|hhline|noalign)\s*(?:\[[^\]]*\])?(?:\([^)]*\))?\s*{BRACED}"
    r"|\\addlinespace(?:\[[^\]]*\])?"
)
_SPAN = re.compile(rf"\\multicolumn\s*\{{\s*(\d{{1,3}})\s*\}}\s*{BRACED}")
_STACK = re.compile(
    rf"\\multirow\s*(?:\[\w\])?\{{\s*(-?\d{{1,3}})[.\d]*\}}\s*(?:\*|{BRACED})(?:\[[^\]]*\])?"
)
_MACRO = re.compile(
    rf"\\(?:(?:re)?newcommand\*?|def)\s*\{{?\\([a-zA-Z]+)\}}?\s*(?:\[(\d)\])?\s*({BRACED})"
)
_MARKDOWN_RULE = re.compile(r"\s*\|?\s*:?-+:?\s*(\|\s*:?-+:?\s*)*\|?\s*")


@dataclass(frozen=True)
class Row:
    cells: list[Text]
    under_rule: bool = False
    """A line is drawn across the table above it."""


@dataclass(frozen=True)
class Tabular:
    rows: list[Row]
    caption: str = ""


def parse(text: str, place: str) -> Tabular:
    """Parse the Markdown, LaTeX or CSV table in `text`. Raise InputError unless there is just one.

    `place` says where the text came from, such as a file's name, for error messages.
    """
    if _TABULAR.search(text):
        tables = list(_latex(text))
    else:
        tables = list(_markdown(text)) or [_delimited(text, place)]
    if len(tables) != 1:
        raise InputError(
            f"{place} has {len(tables):,} tables. Copy the one to check into a file of its own."
        )
    (table,) = tables
    width = max((len(row.cells) for row in table.rows), default=0)
    if len(table.rows) < 2 or width < 2:
        raise InputError(
            f"{place} holds no table. Give a Markdown table, a LaTeX tabular or a CSV file, with "
            "a row of headings, or two of lm-eval's results files."
        )
    for row in table.rows:
        # A short row's numbers could belong to any of the columns.
        if len(row.cells) < width and any(cell.entry for cell in row.cells[1:]):
            longest = max(table.rows, key=lambda each: len(each.cells))
            raise InputError(
                f'{place}: row "{row.cells[0].name}" has {len(row.cells)} cells, and row '
                f'"{longest.cells[0].name}" has {width}. Give each row a cell for every column.'
            )
    padded = [Row(r.cells + [Text()] * (width - len(r.cells)), r.under_rule) for r in table.rows]
    return Tabular(padded, table.caption)


def _markdown(text: str) -> Iterator[Tabular]:
    for block in re.findall(r"(?:^.*\|.*(?:\n|\Z)){2,}", text, re.MULTILINE):
        rows, under_rule = [], False
        for line in block.splitlines():
            if is_rule := bool(_MARKDOWN_RULE.fullmatch(line)):
                under_rule = is_rule
                continue
            cells = re.split(r"(?<!\\)\|", line.strip().removeprefix("|").removesuffix("|"))
            rows.append(Row([Text.of_markdown(cell) for cell in cells], under_rule))
            under_rule = False
        yield Tabular(rows, text.replace(block, " "))


def _delimited(text: str, place: str) -> Tabular:
    delimiter = max("\t;,", key=text.strip("\n").partition("\n")[0].count)
    try:
        lines = list(csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f"{place} cannot be read as a table: {error}.") from None
    return Tabular([Row([Text.of_markdown(cell) for cell in line]) for line in lines if line])


def _latex(source: str) -> Iterator[Tabular]:
    text = _with_macros_expanded(re.sub(r"(?<!\\)%.*", "", source))
    captions = re.findall(rf"\\caption\s*(?:\[[^\]]*\])?({BRACED})", text)
    caption, end = " ".join(Text.of_latex(each).name for each in captions), 0
    while opening := _TABULAR.search(text, end):
        lines, end = _split(text, opening.end())
        # With r@{$\pm$}l, a mean and its spread are two cells.
        yield Tabular(_latex_rows(lines, joins_pairs=r"\pm" in opening[1]), caption)


def _with_macros_expanded(text: str) -> str:
    """Return LaTeX `text` with the macros that it defines, such as \\best{85.3}, expanded."""
    macros, text = _MACRO.findall(text), _MACRO.sub("", text)
    for name, count, body in reversed(macros):
        uses = re.compile(rf"\\{name}(?![a-zA-Z])" + rf"\s*({BRACED})" * int(count or 0))
        template = re.sub(r"#(\d)", r"\\g<\1>", body[1:-1].replace("\\", "\\\\"))
        if all(0 < int(each) <= int(count or 0) for each in re.findall(r"#(\d)", body)):
            text = uses.sub(template + " ", text)
    return text


def _split(text: str, start: int) -> tuple[list[list[str]], int]:
    """Split a LaTeX table into rows of cells. Return them, and the index in `text` of its end."""
    lines: list[list[str]] = [[]]
    depth, end = 0, len(text)
    for token in _TOKEN.finditer(text, start):
        depth += (token[0] in ("{", r"\begin")) - (token[0] in ("}", r"\end"))
        if depth < 0:
            end = token.start()
            break
        ends_line = token[0].startswith(("\\\\", r"\tabularnewline"))
        if not depth and (ends_line or token[0] == "&"):
            lines[-1].append(text[start : token.start()])
            lines += [[]] if ends_line else []
            start = token.end()
    lines[-1].append(text[start:end])
    return lines, end


def _latex_rows(lines: list[list[str]], *, joins_pairs: bool) -> list[Row]:
    rows: list[Row] = []
    stacks, under_rule = [], False
    for line in lines:
        under_rule = under_rule or bool(_RULE.search(line[0]))
        cells: list[Text] = []
        for source in line:
            span, stack = _SPAN.search(source), _STACK.search(source)
            for pattern in (_RULE, _PARTIAL_RULE, _SPAN, _STACK):
                source = pattern.sub("", source)
            if stack:
                stacks.append((len(rows), len(cells), int(stack[1])))
            cells += [Text.of_latex(source)] * (int(span[1]) if span else 1)
        if any(cell.plain for cell in cells):
            rows.append(Row(cells, under_rule))
            under_rule = False
    for top, column, height in stacks:
        covered = rows[top : top + height] if height > 0 else rows[max(top + height + 1, 0) : top]
        for row in covered if top < len(rows) and column < len(rows[top].cells) else ():
            if column < len(row.cells) and not row.cells[column].plain:
                row.cells[column] = rows[top].cells[column]
    return _with_pairs_joined(rows) if joins_pairs and rows else rows


def _with_pairs_joined(rows: list[Row]) -> list[Row]:
    """Return the rows, with two cells under one heading joined into one: "mean ± spread"."""
    head = rows[0].cells
    seconds = [i for i in range(2, len(head)) if head[i] is head[i - 1]]
    for row in rows:
        for i in reversed([i for i in seconds if i < len(row.cells)]):
            mean, spread = row.cells[i - 1], row.cells.pop(i)
            if spread is not mean and not spread.is_blank:
                row.cells[i - 1] = Text(f"{mean.plain} ± {spread.plain}", mean.bold)
    return rows
