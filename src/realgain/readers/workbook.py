"""Excel workbooks."""

import io
import zipfile
from typing import Any

import polars as pl

from realgain.errors import InputError
from realgain.phrases import quoted
from realgain.readers import limits
from realgain.readers.files import too_large
from realgain.readers.grid import SAMPLE_ROWS, header_row, table_from
from realgain.readers.table import Table


def read_workbook(content: bytes, origin: str) -> Table:
    import fastexcel

    try:
        if content.startswith(b"PK"):
            members = zipfile.ZipFile(io.BytesIO(content)).infolist()
            if sum(member.file_size for member in members) > limits.MAX_TABLE_BYTES:
                raise too_large(origin, limits.MAX_TABLE_BYTES)
        book = fastexcel.read_excel(content)
        grids = {name: _grid(book, name) for name in book.sheet_names}
    except (fastexcel.FastExcelError, zipfile.BadZipFile) as error:
        reason = str(error).splitlines()[0]
        raise InputError(
            f"{origin} is not a workbook, or is cut short or corrupt ({reason}). "
            "Save the table again as xlsx or CSV."
        ) from None
    tables = {name: grid for name, grid in grids.items() if min(grid.shape) > 1}
    if len(tables) > 1:
        raise InputError(
            f"{origin} has a table on each of the sheets {quoted(tables)}. "
            "Save the one to use as a file of its own."
        )
    grid = max((tables or grids).values(), key=len, default=pl.DataFrame())
    if grid.is_empty():
        return Table(frame=grid, origin=origin)
    above = header_row(grid.head(SAMPLE_ROWS).rows())
    return table_from(grid.row(above), grid[above + 1 :], origin, first_row=above + 2)


def _grid(book: Any, name: str) -> pl.DataFrame:
    """A visible sheet's cells as text."""
    sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
    if sheet.visible != "visible" or not sheet.width:
        return pl.DataFrame()
    # As text, numbers come rounded to nine decimals; as numbers, an id such as 007 is lost.
    numbers = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
    return pl.DataFrame(
        number.cast(pl.String).zip_with(_is_fraction(number, text), text)
        for text, number in zip(sheet.to_polars(), numbers, strict=True)
    )


def _is_fraction(number: pl.Series, text: pl.Series) -> pl.Series:
    rounded = text.cast(pl.Float64, strict=False)
    return (number != rounded).fill_null(False)
