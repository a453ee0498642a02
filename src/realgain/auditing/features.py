"""Find a table's duplicate rows, and guess which of its columns are features and which ids."""

import numpy as np
import polars as pl

from realgain import vocabulary
from realgain.arrays import Bools, Ints
from realgain.auditing.chance import equal_rows, has_equal_rows
from realgain.auditing.inputs import as_compared, first_alike
from realgain.auditing.repeats import first_appearances
from realgain.columns.contents import is_whole
from realgain.data.dataset import Examples
from realgain.readers.cells import as_text
from realgain.readers.column import Column
from realgain.readers.dates import looks_like_dates
from realgain.vocabulary import origins

# Fewer columns beside the outputs are more often notes about the example than its features.
_LEAST_FEATURES = 3
# Copies share their label. Rows that often do not are other examples, described too coarsely.
_MOST_CONFLICTS = 0.1
# Agreement with the label, as Cohen's kappa, from which a column is taken for a model's output.
_ECHO = 0.3
# How many sampled rows decide whether a column agrees with the label.
_ROWS_COMPARED = 2_000
# A column may be a serial number if at least this share of its cells are distinct.
_SERIAL = 0.9
# Rows that are equal but for a serial number count as copies from this many on, or this share.
_LEAST_HIDDEN, _LEAST_HIDDEN_SHARE = 5, 0.02
# The fewest copies, and the fewest distinct rows, for equal outputs alone to show copying.
_LEAST_COPIED = 30


def feature_columns(examples: Examples) -> list[Column]:
    """Return the columns that describe the example, without ids, splits and models' outputs."""
    described = (*examples.roleless, *examples.slices, *examples.columns("time"))
    return [
        column
        for column in {column.name: column for column in described}.values()
        if not (
            column.name in vocabulary.ANSWER
            or _names_a_split(column)
            or _numbers_the_rows(column)
            or _echoes(column, examples.label)
        )
    ]


def id_like_columns(examples: Examples) -> list[Column]:
    """Return the columns that may group the rows, though the comparison does not use them.

    They have a name such as `patient_id`, and several values, some of which occur more than once.
    """
    named = list(filter(names_a_group, examples.roleless))
    if not named:
        return []
    rows = first_appearances(examples)
    return [column for column in named if _repeats(column.take(rows))]


def names_a_group(column: Column) -> bool:
    """Whether the column is named like a patient or a user.

    A `subject` is a person if it holds codes such as 7 or S07, and a topic if it holds words.
    """
    if column.name not in origins.PERSON_OR_TOPIC or column.is_nested():
        return column.name in vocabulary.GROUP
    words = as_text(column.values.unique()).drop_nulls().str.extract(r"^(\D*)\d+$")
    return not words.null_count() and words.n_unique() == 1


def _repeats(column: Column) -> bool:
    present = column.values.drop_nulls()
    return 1 < present.n_unique() < len(present)


def without_serials(features: list[Column]) -> list[Column] | None:
    """Return the feature columns without serial numbers, such as a file name or an order number.

    Those make a row's copies look different. Returns None if no column is a serial number, or if so
    few columns remain that different rows could easily match.
    """
    rest = [column for column in features if not _may_be_serial(column)]
    return rest if _LEAST_FEATURES <= len(rest) < len(features) else None


def are_coincidences(copies: Bools, features: list[Column], compared: list[Column]) -> bool:
    """Whether the suspected duplicates in the mask `copies` are probably just coincidences.

    True if there are few of them, and some numeric column of `features` was not among the columns
    `compared` to find them.
    """
    # The feature left out could be a real amount that tells the rows apart.
    is_few = copies.sum() < min(_LEAST_HIDDEN, _LEAST_HIDDEN_SHARE * len(copies))
    return bool(is_few) and any(c.is_numeric() for c in features if c not in compared)


def _may_be_serial(column: Column) -> bool:
    """Whether the column holds codes or whole numbers, and nearly every row has its own."""
    first = column.head(_ROWS_COMPARED)
    if column.is_nested() or first.values.n_unique() < _SERIAL * len(first):
        return False
    # The same thing at another time, or with another text, is another example.
    if column.name in vocabulary.TIME or looks_like_dates(first):
        return False
    if first.is_numeric():
        return is_whole(first)
    return 2 * as_text(first.values).str.contains(r"\s.*\s").sum() < len(first)


def copies_by_features(examples: Examples, features: list[Column]) -> Ints | None:
    """Return, for each example, the index of the first example with the same features.

    Returns None if no rows are equal beyond what chance or a shared group explains.
    """
    values = [column.values for column in features]
    if len(values) < _LEAST_FEATURES or not has_equal_rows(values):
        return None
    equal, own = equal_rows([*map(as_compared, features)]), np.arange(len(examples))
    is_copy = equal.beyond_chance(equal.first != own)
    if not is_copy.any() or describe_a_group(examples, equal.first):
        return None
    if examples.label is not None and labels_conflict(
        examples.label.take(is_copy), examples.label.take(equal.first[is_copy])
    ):
        return None
    return np.where(is_copy, equal.first, own)


def copies_by_outputs(label: Column, outputs: list[Column]) -> Ints | None:
    """Find duplicate examples by their identical labels and model outputs.

    Returns, for each row, the index of the first row that it equals. Returns None if there are few
    such duplicates, or if they could be coincidence.
    """
    if any(each.is_nested() for each in (label, *outputs)):
        return None
    distinct = outputs[0].values.n_unique()
    if not _LEAST_COPIED <= distinct <= len(label) - _LEAST_COPIED:
        return None
    if any(c.values.n_unique() != distinct or not c.is_numeric() or is_whole(c) for c in outputs):
        return None
    first, _ = first_alike([each.values for each in (label, *outputs)])
    copies = np.flatnonzero(first != np.arange(len(first)))
    if len(first) - len(copies) != distinct:
        return None
    # Where one class is nearly all, equal labels prove nothing.
    codes = label.classes().codes + 1
    conflicts_by_chance = (1 - np.bincount(codes)[codes[copies]] / len(codes)).sum()
    return first if conflicts_by_chance >= _LEAST_COPIED else None


def labels_conflict(copies: Column, originals: Column) -> bool:
    """Whether suspected duplicates differ in label from their originals too often to be copies.

    `copies` and `originals` hold the labels of the two rows of each pair.
    """
    own, theirs = (
        np.array([*each.classes().names, ""])[each.classes().codes] for each in (copies, originals)
    )
    return bool((own != theirs).mean() > _MOST_CONFLICTS)


def _names_a_split(column: Column) -> bool:
    kinds = (vocabulary.SPLIT, vocabulary.FOLD, origins.TRAINING_FLAG)
    is_named = any(column.name in names for names in kinds)
    return is_named and (is_whole(column) or not column.is_numeric())


def _numbers_the_rows(column: Column) -> bool:
    """Whether the column is an id or a row counter, in which even copies would differ."""
    name, values = column.name, column.values
    if name in vocabulary.ID_LIKE or name in vocabulary.COUNTER or vocabulary.is_unnamed(name):
        return values.n_unique() == len(values)
    # The first cells spare parsing a whole column of measurements.
    if not is_whole(column.head(20)) or not is_whole(column):
        return False
    return bool(np.ptp(column.numbers()) == len(values) - 1 == values.n_unique() - 1)


def _echoes(column: Column, label: Column | None) -> bool:
    """Whether the column agrees with the label so often that it looks like predictions."""
    if label is None:
        return False
    rows = np.random.default_rng(0).integers(len(label), size=_ROWS_COMPARED)
    sides = column.take(rows), label.take(rows)
    if not all(each.is_numeric() for each in sides):
        own, truth = (_spelled(each.values) for each in sides)
    elif is_whole(sides[0]) == is_whole(sides[1]):
        own, truth = (pl.Series(each.numbers(), nan_to_null=True) for each in sides)
    else:
        return False
    agreement, by_chance = (
        int((own == each).sum()) / len(rows) for each in (truth, truth.reverse())
    )
    return agreement - by_chance > _ECHO * (1 - by_chance)


def _spelled(values: pl.Series) -> pl.Series:
    return as_text(values) if values.dtype.is_nested() else values.cast(pl.String)


def describe_a_group(examples: Examples, first: Ints) -> bool:
    """Whether rows have equal features just because they share a patient, a task or a day.

    Such rows are not duplicates. `first[i]` is the index of the first row with row i's features.
    """
    kinds = (vocabulary.GROUP, vocabulary.CATEGORY, vocabulary.TIME)
    named = [c for c in examples.roleless if any(c.name in names for names in kinds)]
    distinct = np.count_nonzero(first == np.arange(len(first)))
    return any(
        column.values.n_unique() == distinct and column.values.equals(column.values.gather(first))
        for column in (*named, *examples.columns("group"))
    )
