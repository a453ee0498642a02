"""Read the training data's columns that can be compared with the test set's."""

from realgain import vocabulary
from realgain.auditing.features import feature_columns
from realgain.auditing.returning import returning_columns
from realgain.data import read_examples
from realgain.data.dataset import Examples
from realgain.errors import InputError
from realgain.flags import flag
from realgain.options import Options
from realgain.phrases import count, quoted
from realgain.readers.column import Column


def read_training(examples: Examples, options: Options) -> tuple[Examples, Examples]:
    """Read the training data, and return (training set, test set) with matching input columns.

    If the user named no input columns, the features that both sets have are used. Raises InputError
    if the sets share neither a feature nor a group column, such as a patient id.
    """
    # Any other columns that were read from the training set are held as its slices.
    group = None if examples.group is None else examples.group.name
    if examples.inputs:
        return _with_named_inputs(examples, group, options), examples
    features = {vocabulary.plain(column.name): column for column in feature_columns(examples)}
    # Unlike an input, a slice that the training data lack is passed over.
    sought = dict.fromkeys(c.name for c in (*features.values(), *returning_columns(examples)))
    wanted = Options.of(slice=list(sought), group=group)
    training, _ = read_examples(options.train, wanted, training=True)
    theirs = {vocabulary.plain(column.name): column for column in training.slices}
    shared = [n for n in features if n in theirs and not _is_useless(features[n], theirs[n])]
    if not shared and not (group and training.group is not None):
        looked_for = [*filter(None, [group]), *(column.name for column in features.values())]
        why = "the test set has no inputs that tell its rows apart"
        why = f"it has none of {quoted(looked_for)}" if looked_for else why
        raise InputError(
            f"Nothing in {flag('train')} can be compared with the test set: {why}. Give both what "
            f"the model saw, under the same names or with {flag('input')}, or who it came from "
            f"with {flag('group')}. Or leave out {flag('train')}."
        )
    return (
        training.with_role("input", *(theirs[name] for name in shared)),
        examples.with_role("input", *(features[name] for name in shared)),
    )


def _with_named_inputs(examples: Examples, group: str | None, options: Options) -> Examples:
    inputs = [column.name for column in examples.inputs]
    # A matrix's columns have no names, and match by position.
    is_matrix = len(getattr(options.columns.get("input"), "shape", ())) > 1
    named = options.columns["input"] if is_matrix else inputs
    others = [] if is_matrix else [column.name for column in returning_columns(examples)]
    wanted = Options.of(input=named, group=group, slice=others)
    training, _ = read_examples(options.train, wanted, training=True)
    if len(training.inputs) != len(inputs):
        raise InputError(
            f"{flag('train')} has {count(len(training.inputs), 'input column')}, but the test set "
            f"has {len(inputs):,}: {quoted(inputs)}. Give the training inputs in the same form."
        )
    return training


def _is_useless(test: Column, training: Column) -> bool:
    """Whether a column, given as it is in each of the two sets, is useless for finding copies.

    True for a row id, a column that is constant within each set (like `split`), and one that is all
    blank in either set.
    """
    sides = test.values, training.values
    if any(side.null_count() == len(side) for side in sides):
        return True
    is_constant = len(test) > 1 and all(side.n_unique() == 1 for side in sides)
    is_id = test.name in vocabulary.ID_LIKE and sides[1].n_unique() == len(training)
    return is_constant or is_id
