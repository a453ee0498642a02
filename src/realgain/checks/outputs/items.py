"""Flattens lists of documents, boxes, labels or tags into a table with a row for each item.

Its columns are `row` (the example), `place` (the item's rank in its list, from 1), `key` (a
document, category, label or entity type) and `score`, which is null where there is none.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from realgain.arrays import Array, Bools, Ints
from realgain.checks.outputs.inspection import Inspection
from realgain.findings import Reading
from realgain.metrics.detection import field_of
from realgain.metrics.lists import Lists, as_words
from realgain.readers.cells import as_text
from realgain.readers.column import Column

# Rankings and boxes are sampled down to about this many items for each run.
_MOST_ITEMS = 50_000
SIDES = ("x", "y", "width", "height")
"""The columns that place a box."""
LEAST = 5
"""A pattern in fewer lists or items may be chance."""


@dataclass(frozen=True, eq=False)
class Listed:
    """One run's list outputs (documents, boxes, labels or entities) for a sample of examples."""

    model: str
    name: str
    items: pl.DataFrame
    sizes: Ints
    """How many items each example has, sampled or not. For tags, how many entities."""
    missing: Bools


@dataclass(frozen=True)
class Items:
    """Flattens each model's list outputs, such as rankings, into a table with one row per item."""

    seen: Inspection

    @cached_property
    def label(self) -> Lists:
        return as_words(self.seen.metric.label_of(self.seen.dataset))

    @property
    def are_listed(self) -> bool:
        """Whether every model gives one list per example, such as a list of documents or boxes."""
        # Not so if an example has several sampled answers, if each row is a single token, or if a
        # ranking only scores a fixed list of candidates.
        seen, runs = self.seen, self.seen.dataset.runs()
        if any(run.example is not None for run in runs):
            return False
        if seen.kind == "tags":
            return bool(self.label.lengths.max() > 1)
        if seen.kind != "ranking":
            return True
        if any(run.output is None and run.prediction is None for run in runs):
            return False
        first = as_words(seen.metric.column_of(runs[0]))
        is_beside = (first.lengths == self.label.lengths)[~first.column.missing()].all()
        return not (is_beside and self.label.items.is_numeric())

    @cached_property
    def judged(self) -> pl.DataFrame:
        """A table of all ground-truth boxes, labels, tags or documents.

        Unlike `relevant`, it includes the documents that were rated as not relevant to their query.
        """
        return self.of(self.label)

    @cached_property
    def relevant(self) -> pl.DataFrame:
        """A table of the correct items: each row's true labels, boxes, tags or documents."""
        if self.seen.kind == "sets":
            return _of_table(np.asarray(self.seen.decoded.truth))
        return self.judged.filter(pl.col("score").fill_null(1) > 0).drop_nulls("key")

    @cached_property
    def runs(self) -> list[Listed]:
        seen, found = self.seen, []
        for index, (model, name, run) in enumerate(seen.named_runs()):
            if seen.kind == "sets":
                own = seen.decoded.runs[index]
                table, missing = own.values, own.absent()
                found.append(Listed(model, name, _of_table(table), table.sum(axis=1), missing))
                continue
            lists = as_words(seen.metric.column_of(run))
            items = self.of(lists.take(self.rows), self.rows)
            sizes = lists.lengths
            if seen.kind == "tags":
                sizes = np.bincount(items.filter("starts")["row"], minlength=len(sizes))
            elif seen.kind == "ranking" and _is_padded(items):
                sizes = lists.column.values.list.eval(_IS_LISTED).list.sum().fill_null(0).to_numpy()
            found.append(
                Listed(model, name, items.drop_nulls("key"), sizes, lists.column.missing())
            )
        return found

    @cached_property
    def rows(self) -> Ints:
        """The indexes of the examples to search for mistakes.

        They are a sample if the outputs are rankings or boxes, and otherwise all the examples.
        """
        if self.seen.kind in ("tags", "sets"):
            return np.arange(len(self.label.lengths))
        columns = map(self.seen.metric.column_of, self.seen.dataset.runs())
        length = max(as_words(column).lengths.mean() for column in columns)
        return np.sort(self.seen.sample(max(int(_MOST_ITEMS / (length + 1)), 200)))

    def of(self, lists: Lists, rows: Ints | None = None) -> pl.DataFrame:
        """Flatten `lists` into a table with a row for each document, box, label or tag in them.

        `rows` gives each list's example; by default the i-th list belongs to example i.
        """
        values, kind = lists.items.values, self.seen.kind
        items = pl.DataFrame(
            {"row": lists.row if rows is None else rows[lists.row], "place": lists.rank + 1}
        ).with_columns(score=pl.lit(None, pl.Float64))
        if kind == "tags":
            # "B-PER" has the `prefix` "B" and the `key` "PER". `starts` marks where entities begin.
            tag, key = pl.lit(as_text(values)), pl.col("key")
            goes_on = key.eq_missing(key.shift()) & (pl.col("place") > 1)
            return items.with_columns(
                key=pl.when(tag != "O").then(tag.str.slice(2)), prefix=tag.str.head(1)
            ).with_columns(starts=key.is_not_null() & (~goes_on | tag.str.contains("^[BSU]")))
        if kind == "boxes":
            sides = as_words(field_of(lists, "bbox")).items.numbers().reshape(-1, 4)
            items = items.hstack(pl.DataFrame(sides, SIDES, orient="row"))
            keys, scores = (field_of(lists, name).values for name in ("category_id", "score"))
        elif isinstance(values.dtype, pl.Struct):
            keys, scores = values.struct.unnest()
        else:
            return items.with_columns(key=as_text(values))
        return items.with_columns(
            key=as_text(keys), score=scores.cast(pl.Float64, strict=False)
        ).with_columns(place=pl.col("score").rank("ordinal", descending=True).over("row"))

    def keeping(self, words: str, keep: pl.Expr) -> Reading:
        """Return an instruction to rerun the comparison on only the list items that pass `keep`.

        An item is, say, a document or box that a model returned. `words` is the phrase that
        describes the change in the report.
        """
        keep = keep.fill_null(True)
        if self.seen.kind == "tags":
            return self.changing(words, lambda t: t.with_columns(key=pl.when(keep).then("key")))
        return self.changing(words, lambda table: table.filter(keep))

    def changing(self, words: str, change: Callable[[pl.DataFrame], pl.DataFrame]) -> Reading:
        """Return an instruction to rerun the comparison with the models' list outputs altered.

        `change` takes and returns a table with a row for each item, such as a document or box.
        `words` is the phrase that describes the change in the report.
        """

        def in_table(table: Array) -> Array:
            kept, result = change(_of_table(table)), np.zeros_like(table)
            result[kept["row"].to_numpy(), kept["key"].to_numpy()] = True
            return result

        def in_lists(column: Column) -> Column:
            lists = as_words(column)
            items = change(self.of(lists))
            plain = pl.struct("key", "score") if items["score"].count() else pl.col("key")
            return _regrouped(lists, items.with_columns(item=_ITEM.get(self.seen.kind, plain)))

        if self.seen.kind == "sets":
            return self.seen.changing(words, self.seen.runs, in_table)
        return self.seen.rewriting(words, in_lists)


# How a row of the table is turned back into the item of a list.
_ITEM = {
    "tags": pl.format("{}-{}", "prefix", "key").str.strip_suffix("-").fill_null("O"),
    "boxes": pl.struct("score", category_id="key", bbox=pl.concat_list(SIDES)),
}
# Marks the real documents: a search index pads a short ranking with blanks, or an id such as -1.
_IS_LISTED = pl.element().is_not_null() & (
    pl.element().is_unique() | pl.element().ne_missing(pl.element().last())
)


def _is_padded(items: pl.DataFrame) -> bool:
    """Whether any ranking has a blank, or the same id twice in a row."""
    key, row = pl.col("key"), pl.col("row")
    is_repeat = (key == key.shift()) & (row == row.shift())
    return bool(items.select((key.is_null() | is_repeat).any()).item())


def _regrouped(lists: Lists, items: pl.DataFrame) -> Column:
    """Return the column of lists, rebuilt from a table with a `row` and an `item` column."""
    rows = pl.DataFrame({"row": np.arange(len(lists.lengths)), "given": ~lists.column.missing()})
    cells = rows.join(items.group_by("row").agg("item"), "row", "left", maintain_order="left")
    values = cells.select(pl.when("given").then(pl.col("item").fill_null([]))).to_series()
    return replace(lists.column, values=values.alias(lists.column.name))


def _of_table(table: Array) -> pl.DataFrame:
    row, key = np.nonzero(table)
    return pl.DataFrame({"row": row, "key": key})
