"""Find examples with the same or nearly the same inputs, after normalising those inputs."""

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from realgain.arrays import EXACT_IN_A_FLOAT, Bools, Ints
from realgain.auditing import images
from realgain.auditing.findings import DEFAULT_SIMILARITY, Medium, NearSearch, Skipped
from realgain.auditing.links import Links
from realgain.auditing.precision import at_one_precision
from realgain.auditing.text import similar_texts
from realgain.data.dataset import Examples
from realgain.data.parts import without_markers
from realgain.errors import InputError
from realgain.progress import track
from realgain.readers.column import Column

_ROWS_AT_ONCE = 10_000


@dataclass(frozen=True)
class _InputColumn:
    values: pl.Series
    """Numbers, normalised text, or the digests of image files. Null where empty."""
    files: pl.Series | None = None
    """For images, the paths."""


class Inputs:
    """The texts, features or images of one or more data sets, in which to search for duplicates.

    Differences of letter case and spacing are ignored.
    """

    def __init__(self, *sides: Examples) -> None:
        self._columns = [
            _cells([(side.inputs[place], side.folder) for side in sides])
            for place in range(len(sides[0].inputs))
        ]
        self.first, self.empty = first_alike(self.values)
        self.first[self.empty] = np.flatnonzero(self.empty)
        self.distinct = np.flatnonzero((self.first == np.arange(len(self.first))) & ~self.empty)
        self._images = next((cells for cells in self._columns if cells.files is not None), None)
        self.unreadable: list[str] = [
            path
            for cells in self._columns
            if cells.files is not None
            for path in cells.files.filter(cells.files == cells.values).unique(maintain_order=True)
        ]

    @property
    def values(self) -> list[pl.Series]:
        """The columns, ready for finding duplicates: case and spacing evened out, images hashed."""
        return [cells.values for cells in self._columns]

    def are_features(self) -> bool:
        """Whether the columns hold only numbers and names of categories, not prose or images."""
        worded = (column for column in self.values if column.dtype == pl.String)
        return self._images is None and not any(map(is_prose, worded))

    def are_categories(self) -> bool:
        """Whether the inputs are just category names: at most ten values, which recur often."""
        values, rows = len(self.distinct), int((~self.empty).sum())
        return self._images is None and 0 < values <= 10 and rows > values * max(values, 2)

    def similar(
        self, similarity: float | None, known: int | None = None
    ) -> tuple[NearSearch, Links] | Skipped:
        """Find the pairs of rows whose inputs are nearly, but not exactly, the same.

        Returns the search's settings and the pairs, or `Skipped` with the reason if it cannot run.
        If `known` is given, the first `known` rows are training data, and each pair has one
        training row and one test row.
        """
        medium: Medium = "text" if self._images is None else "images"
        search = NearSearch(medium, similarity or DEFAULT_SIMILARITY[medium])
        if known is not None:
            known = int(np.searchsorted(self.distinct, known))
        if self._images is not None:
            links = self._similar_images(self._images, search.similarity, known)
        elif (texts := self._texts()) is not None:
            links = similar_texts(texts.gather(self.distinct), search.similarity, known)
        else:
            links = Skipped("the inputs are features, not text or images")
        return links if isinstance(links, Skipped) else (search, links.renumbered(self.distinct))

    def _texts(self) -> pl.Series | None:
        """Join each row's columns into one text; None if they are only numbers and categories."""
        columns = self.values
        if len(columns) == 1 and columns[0].dtype == pl.String:
            return columns[0]
        if self.are_features():
            return None
        return pl.select(pl.concat_str(columns, separator=" ", ignore_nulls=True)).to_series()

    def _similar_images(
        self, cells: _InputColumn, similarity: float, known: int | None
    ) -> Links | Skipped:
        assert cells.files is not None
        files = cells.files.gather(self.distinct)
        readable = files.filter(files != cells.values.gather(self.distinct))
        paths = readable.unique(maintain_order=True).to_list()
        if not paths:
            return Skipped("no image could be read")
        try:
            prints = dict(zip(paths, images.fingerprints([*map(Path, paths)]), strict=True))
        except InputError:
            return Skipped('images need the "images" extra, realgain[images]')
        self.unreadable += [path for path, look in prints.items() if look is None]
        links = images.similar_images([prints.get(file) for file in files], similarity, known)

        # A similar image under another question is another example.
        others = [
            other.values.gather(self.distinct) for other in self._columns if other is not cells
        ]
        if not others:
            return links
        rest, _ = first_alike(others)
        return links.take(rest[links.earlier] == rest[links.later])


def first_alike(columns: list[pl.Series]) -> tuple[Ints, Bools]:
    """Return the index of the first row equal to each row, and a mask of the all-null rows.

    For the rows a, b, a the indices are 0, 1, 0.
    """
    frame = pl.DataFrame({str(place): column for place, column in enumerate(columns)})
    found = frame.with_row_index().select(
        first=pl.col("index").min().over(frame.columns),
        empty=pl.all_horizontal(pl.col(frame.columns).is_null()),
    )
    return found["first"].to_numpy().astype(np.int64), found["empty"].to_numpy()


def as_compared(column: Column) -> pl.Series:
    """Return the column ready for finding equal cells: "1.0" and "1" become the same number."""
    is_amount = _holds_quantities(column)
    return pl.Series(column.numbers(), nan_to_null=True) if is_amount else column.values


def _cells(sides: list[tuple[Column, Path | None]]) -> _InputColumn:
    unmarked = [without_markers(column) for column, _ in sides]
    if all(map(_holds_quantities, unmarked)):
        numbers = np.concatenate(at_one_precision([column.numbers() for column in unmarked]))
        return _InputColumn(pl.Series(numbers, nan_to_null=True))
    if not _are_image_paths(sides[-1][0].values):
        return _InputColumn(pl.concat([_mapped(_normalised, column) for column, _ in sides]))
    files = pl.concat([_mapped(partial(_located, folder), column) for column, folder in sides])
    paths = files.drop_nulls().unique(maintain_order=True).to_list()
    found = images.digests([*map(Path, paths)])
    contents = [digest or path for digest, path in zip(found, paths, strict=True)]
    return _InputColumn(files.replace(paths, contents), files)


def _holds_quantities(column: Column) -> bool:
    """Whether the column is numeric, and parsing it would not make distinct ids (007, 7) equal."""
    # The first cells spare parsing a whole column of prose.
    if not (column.head(20).is_numeric() and column.is_numeric()):
        return False
    if (np.abs(column.numbers()) >= EXACT_IN_A_FLOAT).any():
        return False
    return column.values.dtype != pl.String or not column.values.str.contains(r"^0\d").any()


def _are_image_paths(values: pl.Series) -> bool:
    if values.dtype != pl.String:
        return False
    return 2 * values.str.contains(images.IMAGE_PATH).sum() > (values != "").sum()


def _mapped(change: Callable[[str], str], column: Column) -> pl.Series:
    """Apply `change` to each cell's text, with null for a blank one.

    It works in blocks, as Python's strings take much memory.
    """
    blocks = []
    starts = range(0, len(column), _ROWS_AT_ONCE)
    for start in track(starts, "Reading inputs", len(starts)):
        texts = column.take(np.arange(start, min(start + _ROWS_AT_ONCE, len(column)))).texts()
        changed = {text: change(text) for text in set(texts) if text and not text.isspace()}
        blocks.append(pl.Series([changed.get(text or "") for text in texts], dtype=pl.String))
    return pl.concat(blocks)


def _normalised(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _located(folder: Path | None, name: str) -> str:
    """Resolve an image's path from the table's folder, or else from the working directory."""
    given = Path(name.strip())
    beside = (folder or Path()) / given
    return str(given if not images.is_file(beside) and images.is_file(given) else beside)


def is_prose(column: pl.Series) -> bool:
    """Whether the column holds free text, with long and varied cells, and not category names."""
    present = column.drop_nulls()
    return present.str.len_bytes().sum() > 20 * len(present) and (
        present.n_unique() > min(100, len(present) / 4)
    )
