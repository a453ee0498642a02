"""Regroups rows of (query, item) into one example for each query, for the `--query` option."""

from dataclasses import replace
from functools import reduce

import numpy as np
import polars as pl

from realgain import vocabulary
from realgain.arrays import Floats, Ints
from realgain.columns.lookup import ignored_classes
from realgain.data.dataset import Dataset, Examples, Run
from realgain.data.labels import is_among
from realgain.data.order import key_codes
from realgain.data.ranks import highest_first
from realgain.errors import InputError
from realgain.findings import Doubt, Finding, note
from realgain.flags import flag
from realgain.options import Options
from realgain.readers.cells import as_text
from realgain.readers.column import Column
from realgain.readers.table import JoinedReference
from realgain.roles import SPLIT_ROLES

# A model that ranks less than this share of another's number of items raises a doubt.
_NEARLY_ALL = 0.98


def by_query(dataset: Dataset, options: Options, reference: JoinedReference | None) -> Dataset:
    """Turn a data set with a row for each (query, item) into one with an example for each query.

    The label becomes the list of the items' relevances, and each model's output the list of their
    scores. An item that a model did not score is blank in its list.
    """
    # A relevant item that only the `reference` has is blank, and so unranked, for every model. A
    # model's whole answer is missing if it has no row for the query, or a row with an empty score.
    examples = dataset.examples
    (query,) = examples.columns("query")
    if examples.label is None or any(run.example is not None for run in dataset.runs()):
        raise InputError(
            f"{flag('query')} needs a row for each query and item, with its relevance and one "
            f"score from each model. Name their columns with {flag('label')} and "
            f"{flag('prediction')}."
        )
    keys = [query, *(each for role in SPLIT_ROLES for each in examples.columns(role))]
    codes = np.array([each.levels().codes for each in keys]).T
    _, first, of_row = np.unique(codes, axis=0, return_index=True, return_inverse=True)
    of_row = of_row.ravel()
    relevance = examples.label.numbers()
    given = [(name, _scores(run, options)) for name, run in dataset.runs_by_model()]
    scores, notes = highest_first(given, of_row, relevance)
    of_missed, missed = _missed(examples, of_row, reference, options)
    of_item = np.concatenate([of_row, of_missed])
    padded = np.concatenate([np.arange(len(of_row)), np.full(len(missed), -1)])

    def listed(column: Column) -> Column:
        return _in_lists(column.take(padded), of_item)

    def numbers(column: Column) -> Column:
        return replace(column, values=pl.Series(column.name, column.numbers(), nan_to_null=True))

    in_order = iter(scores)

    def of_run(run: Run) -> Run:
        extras = {name: listed(cells) for name, cells in run.extras.items()}
        return Run(seed=run.seed, output=listed(numbers(next(in_order))), extras=extras)

    relevances = pl.Series(examples.label.name, np.concatenate([relevance, missed]))
    label = replace(examples.label.take(padded), values=relevances.fill_nan(None))
    # An item that the labels' file lacks has a relevance all the same.
    label = replace(label, rows=np.maximum(label.rows, 1))  # type: ignore[arg-type]
    queries = _queries(examples, of_row, first).with_role("label", _in_lists(label, of_item))
    queries = queries.with_role("id", query.take(first))
    if (items := _item_names(examples, query, of_row)) is not None:
        queries = queries.with_role("item", listed(items))
    roles = {**dataset.roles, "query": query.name}
    dataset = replace(dataset.with_runs(of_run), examples=queries, roles=roles)
    return reduce(Dataset.with_note, [*notes, *_of_other_items(dataset)], dataset)


def _missed(
    examples: Examples, of_row: Ints, reference: JoinedReference | None, options: Options
) -> tuple[Ints, Floats]:
    """Find items that the file of true labels (`reference`) calls relevant but no model ranked.

    Returns two arrays with an entry for each such item: its query's number, and its relevance.
    """
    if reference is None or not reference.judgments:
        return np.zeros(0, dtype=np.int64), np.zeros(0)
    *key, label = reference.judgments
    (own_query, query), _ = key_codes([examples.id[:1], key[:1]])
    (own_item, item), _ = key_codes([examples.id, key])
    listed = pl.DataFrame({"list": of_row, "query": own_query, "item": own_item})
    judged = pl.DataFrame({"query": query, "item": item, "relevance": label.numbers()})
    is_ignored = is_among(label, ignored_classes(options))
    missed = (
        listed.select("list", "query")
        .unique()
        .join(judged.filter((label.numbers() > 0) & ~is_ignored), on="query")
        .join(listed, on=["list", "item"], how="anti")
        .sort("list", "item")
    )
    return missed["list"].to_numpy(), missed["relevance"].to_numpy()


def _item_names(examples: Examples, query: Column, of_row: Ints) -> Column | None:
    """Return the column of ids that tells a query's items apart, as text. None if there is none."""
    others = [cells for cells in examples.roleless if cells.name in vocabulary.ID_LIKE]
    for cells in (*examples.id, *others):
        if cells.name != query.name and not cells.values.null_count():
            pairs = pl.DataFrame({"query": of_row, "item": cells.values})
            if not pairs.is_duplicated().any():
                return replace(cells, values=as_text(cells.values))
    return None


def _of_other_items(dataset: Dataset) -> list[Finding]:
    """Return a list with one note if the models rank different items for a query; else empty.

    If one model ranks clearly fewer items, which flatters it, the list instead holds a `Doubt` (a
    suspected mistake that holds back the verdict).
    """
    complete = dataset.take(~dataset.incomplete())
    lists = {name: runs[0].columns()[0].values for name, runs in complete.models.items()}
    has = {name: each.explode().is_not_null() for name, each in lists.items() if len(each)}
    if all(each.equals(next(iter(has.values()))) for each in has.values()):
        return []
    ranked = {name: int(each.sum()) for name, each in has.items()}
    fewest, most = min(ranked, key=ranked.__getitem__), max(ranked, key=ranked.__getitem__)
    if ranked[fewest] >= _NEARLY_ALL * ranked[most]:
        return [note("The models list different items, and each ranks its own.")]
    doubt = Doubt(
        headline=f"{fewest} ranks fewer items than {most}",
        message=f"{fewest} lists {ranked[fewest]:,} items and {most} {ranked[most]:,}, for the "
        "same queries. A relevant item ranks higher among fewer others.",
        remedy="Score the same items with every model, or keep each query's top k of them all.",
    )
    return [doubt]


def _queries(examples: Examples, of_row: Ints, first: Ints) -> Examples:
    """Collapse the (query, item) rows into one example for each query.

    Only columns that are constant within a query are kept. `of_row` is each row's query, and
    `first` each query's first row.
    """

    def varies(column: Column) -> bool:
        return bool(column.values.ne_missing(column.take(first[of_row]).values).any())

    by_role = {}
    for role, columns in examples.by_role.items():
        uneven = next(filter(varies, columns), None)
        if uneven is None:
            by_role[role] = columns
        elif role not in ("id", "label", "input"):
            raise InputError(
                f"{uneven.place()} varies within a query, and each query has one score. Leave out "
                f"{flag(role)}, or give it a column with one value for each query."
            )
    roleless = tuple(column for column in examples.roleless if not varies(column))
    listed = np.argsort(examples.position)
    earliest = listed[np.unique(of_row[listed], return_index=True)[1]]
    queries = replace(examples, by_role=by_role, roleless=roleless).take(first)
    return replace(
        queries,
        position=np.argsort(np.argsort(examples.position[earliest])),
        arrival=None if examples.arrival is None else examples.arrival[earliest],
        left_out=examples.left_out,
    )


def _scores(run: Run, options: Options) -> Column:
    """Return the column of a model's outputs by which to rank each query's items.

    A probability is preferred to a predicted class, unless the user named the prediction column.
    """
    given = [run.output, run.probability, run.class_probabilities.get("1"), run.prediction]
    if options.named("prediction"):
        given.insert(0, run.prediction)
    if (scores := next((each for each in given if each is not None), None)) is None:
        raise InputError(
            f"{flag('query')} ranks the items by one score. Name it with {flag('prediction')}."
        )
    return scores


def _in_lists(column: Column, of_row: Ints) -> Column:
    """Gather a column's cells into one list for each query. `of_row` is each row's query.

    A query gets null instead if the model's file has no row for it, or a row with a blank cell.
    """
    # Row number 0 marks an item that the file lacks.
    rows = column.row_numbers()
    cell, is_listed = pl.col("cell"), pl.col("row") > 0
    lists = (
        pl.DataFrame({"query": of_row, "cell": column.values, "row": rows})
        .group_by("query")
        .agg(cell, pl.max("row"), is_whole=is_listed.any() & ~(is_listed & cell.is_null()).any())
        .sort("query")
        .with_columns(pl.when("is_whole").then(cell))
    )
    return replace(column, values=lists["cell"].alias(column.name), rows=lists["row"].to_numpy())
