"""CSV and its relatives."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import polars as pl

from realgain.errors import InputError
from realgain.readers import limits
from realgain.readers.grid import SAMPLE_ROWS, header_row, table_from
from realgain.readers.table import Table

# On a tie the comma loses, since it is also a decimal mark.
_DELIMITERS = "\t;|,"
_SAMPLE_CHARACTERS = 1 << 20


def read_delimited(text: str, origin: str) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_BYTES))
    if "\r" in text[:_SAMPLE_CHARACTERS]:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    start = text[:_SAMPLE_CHARACTERS]
    samples = {
        delimiter: list(islice(_reader(start, delimiter), SAMPLE_ROWS)) for delimiter in _DELIMITERS
    }
    delimiter = max(samples, key=lambda delimiter: _regularity(samples[delimiter]))
    if not _regularity(samples[delimiter]):
        delimiter = ","
    above = header_row(samples[delimiter])
    header = samples[delimiter][above]
    try:
        body = _parse_quickly(text, delimiter, above, len(header))
    except pl.exceptions.PolarsError:
        body = _parse_carefully(text, delimiter, above, len(header), origin)
    return table_from(header, body, origin, first_row=above + 2)


def _reader(text: str, delimiter: str, *, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict)


def _regularity(rows: list[list[str]]) -> float:
    """The share of the rows that split into the usual number of cells."""
    widths = Counter(len(row) for row in rows if row)
    return max((n for width, n in widths.items() if width > 1), default=0) / widths.total()


def _parse_quickly(text: str, delimiter: str, above: int, width: int) -> pl.DataFrame:
    start = text[:_SAMPLE_CHARACTERS]
    reader = csv.reader(io.StringIO(start), delimiter=delimiter, skipinitialspace=True)
    for _ in islice(reader, above + 1):
        pass
    if f'{delimiter} "' in start and '"' + delimiter + " " in start:
        raise pl.exceptions.ComputeError("Polars keeps the quotes that follow a space")
    return pl.read_csv(
        text.encode(),
        has_header=False,
        separator=delimiter,
        skip_lines=reader.line_num,
        schema={str(i): pl.String for i in range(width)},
        truncate_ragged_lines=False,
    )


def _parse_carefully(
    text: str, delimiter: str, above: int, width: int, origin: str
) -> pl.DataFrame:
    """Slow, but it takes a stray quote or a trailing delimiter, and can name a faulty row."""
    rows: list[list[str]] = []
    try:
        for cells in islice(_reader(text, delimiter, strict=True), above + 1, None):
            if any(cell.strip() for cell in cells[width:]):
                raise InputError(
                    f"{origin}, row {above + len(rows) + 2} has {len(cells)} cells, but the header "
                    f"in row {above + 1} has {width}. Put quotes around any cell that contains "
                    f"{delimiter!r}."
                )
            rows.append(cells[:width] + [""] * (width - len(cells)))
    except csv.Error as error:
        raise InputError(
            f"{origin}, row {above + len(rows) + 2} is malformed or cut short ({error}). Close "
            "each quoted cell, and double any quote inside one."
        ) from None
    return pl.DataFrame(rows, schema={str(i): pl.String for i in range(width)}, orient="row")
