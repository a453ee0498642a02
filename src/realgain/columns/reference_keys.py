"""Choose the id columns on which to join a model's table to the file of correct answers."""

import numpy as np

from realgain.arrays import Ints
from realgain.columns.contents import is_whole
from realgain.columns.lookup import find_column, named_columns
from realgain.errors import InputError
from realgain.flags import flag
from realgain.options import Options
from realgain.phrases import quoted
from realgain.readers.cells import as_text
from realgain.readers.column import Column
from realgain.readers.table import Table
from realgain.vocabulary import ID_LIKE, is_unnamed, plain, possible_role_of, role_of

Key = tuple[str, ...]


def join_keys(table: Table, reference: Table, options: Options) -> tuple[Key, Key]:
    """Return the id columns to join on: (those of `table`, those of the answer file `reference`).

    Both are empty if the rows must be joined by position.
    """
    common = _common_columns(table, reference, options)

    def ids_of(side: Table) -> list[str]:
        found = [n for n in side.frame.columns if role_of(n) == "id" and not _is_index(n)]
        shared = [name for name in found if name in (*common, *common.values())]
        fixed = list(side.roles.id) if side.roles else []
        return named_columns(side, options, "id") or fixed or (shared or found)[:1]

    own, key = ids_of(table), ids_of(reference)
    if own and set(own) <= set(common.values()):
        key = [find_column(reference, name) or name for name in own]
    elif table.roles is not None and len(own) > len(key) == 1:
        # A log's id is its task and the sample's own id.
        own = own[-1:] if table.frame.select(own[:-1]).n_unique() == 1 else own
    elif not (own and key) and min(table.frame.width, reference.frame.width) > 1:
        own, key = _found_by_values(table, reference, common, options)
    if not (own and key):
        return (), ()
    if len(own) != len(key):
        raise InputError(
            f"{table.origin} identifies an example by {quoted(own)}, and {reference.origin} "
            f"by {quoted(key)}. Give both the same columns, and name them with {flag('id')}."
        )
    for name in named_columns(reference, options, "task", "time", "dataset"):
        if name in common and name not in key and reference.frame[key].is_duplicated().any():
            key, own = [name, *key], [common[name], *own]
    return tuple(own), tuple(key)


def query_keys(table: Table, reference: Table, options: Options) -> tuple[Key, Key] | None:
    """Return the (query, item) column names on which to join search results to the answer file.

    The result is (the names in `table`, the names in the answer file `reference`). It is None if
    the user named no query column, or the two tables do not share both columns.
    """
    common = _common_columns(table, reference, options)
    if not (query := [n for n in named_columns(reference, options, "query") if n in common]):
        return None
    taken = named_columns(reference, options, *options.columns)
    free = [n for n in common if n not in taken and not _is_index(n)]
    free = [name for name in free if possible_role_of(name) in (None, "id")]
    items = (
        [name for name in named_columns(reference, options, "id") if name in common]
        or [name for name in free if name in ID_LIKE]
        or free * (len(free) == 1)
    )
    key = tuple(dict.fromkeys(query + items))
    return (tuple(common[name] for name in key), key) if len(key) > 1 else None


def _common_columns(table: Table, reference: Table, options: Options) -> dict[str, str]:
    """Return the columns that a model's `table` shares with the answer file `reference`.

    The result maps each one's name in `reference` to its name in `table`.
    """
    return {
        name: found
        for name in reference.frame.columns
        if (found := find_column(table, name)) and found not in options.ignore
    }


def _is_index(name: str) -> bool:
    """Whether the column's name is that of a saved pandas index, such as `Unnamed: 0`.

    An index is a poor id: it often just counts the rows of its file.
    """
    return is_unnamed(name) or plain(name) == "index"


def _found_by_values(
    table: Table, reference: Table, common: dict[str, str], options: Options
) -> tuple[list[str], list[str]]:
    """Guess the id column on which to join a model's `table` to the answer file `reference`.

    Returns ([its name in `table`], [its name in `reference`]), or ([], []) if no column fits.
    """
    hidden = [*named_columns(reference, options, "label"), *options.ignore]

    def candidates(side: Table) -> list[str]:
        names = [n for n in side.frame.columns if n not in hidden and not _is_index(n)]
        usable = [n for n in names if possible_role_of(n) in (None, "id", "input")]
        return [name for name in usable if name in ID_LIKE or name == names[0]]

    shared = [
        name
        for name in sorted(common, key=lambda name: name not in ID_LIKE)
        if name not in hidden and possible_role_of(name) != "label" and not _is_index(name)
    ]
    for name in (name for name in shared if name in ID_LIKE):
        return [common[name]], [name]
    for name in (name for name in candidates(reference) if _could_be_key(reference.column(name))):
        for own in candidates(table):
            if _names_the_same_examples(table.column(own), reference.column(name)):
                return [own], [name]
    for name in (*shared, *filter(_is_index, common)):
        if _could_be_key(reference.column(name)) and not (
            _is_index(name)
            and _counts_rows(reference.column(name))
            and _counts_rows(table.column(common[name]))
        ):
            return [common[name]], [name]
    return [], []


def _could_be_key(cells: Column) -> bool:
    """Whether a column could be an id: its cells are unique, and are not fractions."""
    has_fractions = cells.is_numeric() and not is_whole(cells)
    return not has_fractions and cells.values.n_unique() == len(cells)


def _counts_rows(cells: Column) -> bool:
    return cells.is_numeric() and np.array_equal(cells.numbers(), np.arange(len(cells)))


def _names_the_same_examples(ours: Column, theirs: Column) -> bool:
    # A few classes can all occur among ids that start at 0.
    distinct = as_text(ours.values).unique()
    shared = distinct.is_in(as_text(theirs.values).implode()).sum()
    return bool(shared > 0.9 * len(distinct) and 2 * shared > min(len(ours), len(theirs)))


def refuse_other_key(table: Table, reference: Table, rows: Ints, options: Options) -> None:
    """Raise if another id-like column shows that the join has matched the wrong rows."""
    if options.named("id"):
        return
    for name, own in _common_columns(table, reference, options).items():
        if _is_index(name) or possible_role_of(name) not in (None, "id", "input"):
            continue
        ours, theirs = table.column(own), reference.column(name)
        if (ours.is_numeric() and name not in ID_LIKE) or not _could_be_key(theirs):
            continue
        joined = theirs.take(rows)
        differing = (as_text(ours.values) != as_text(joined.values)).fill_null(False)
        if 2 * differing.sum() > len(ours) and _names_the_same_examples(ours, theirs):
            row = int(differing.arg_true()[0])
            raise InputError(
                f"{ours.place(row)} has {ours.cell(row)}, but its id leads to {joined.place(row)}, "
                f"which has {joined.cell(row)}. To join by that column, add {flag('id', own)}."
            )
