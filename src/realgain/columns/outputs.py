"""Find the column of predictions or scores, in a table with one model's answer per row."""

from dataclasses import replace

from realgain import vocabulary
from realgain.columns.assignment import BY_NAME, BY_VALUES, Assignment
from realgain.columns.candidates import candidates, possible_scores
from realgain.columns.contents import SAMPLE
from realgain.columns.lookup import MOST_NAMES, its_columns
from realgain.columns.schema import Schema
from realgain.errors import InputError
from realgain.flags import flag
from realgain.phrases import quoted
from realgain.readers.cells import as_matrix
from realgain.readers.column import class_name
from realgain.readers.table import Table
from realgain.vocabulary import possible_role_of


def guess_by_name(columns: Assignment) -> None:
    """Give the prediction, probability and score roles to columns with their usual names."""
    columns.guess("prediction")
    columns.guess("probability")
    if "probability" not in columns.roles:
        columns.take_class_probabilities(vocabulary.CLASS_PREFIX, BY_NAME)
    scores = [name for name in columns.own if vocabulary.role_of(name) == "score"]
    # Beside a label, `score` could be a grade or a model's output.
    graded = [name for name in scores if name in vocabulary.RIGHT_OR_WRONG]
    found = (graded or ([] if "label" in columns.roles else scores))[:1]
    if columns.joined.label and columns.roles.keys() & {"prediction", "probability"}:
        columns.take(found, None, "the answers are graded by the reference")
    else:
        columns.give("score", found, BY_NAME)


def one_model_schema(columns: Assignment) -> Schema:
    """Return the columns' roles, after finding which one holds a model's predictions or scores."""
    # Each row belongs to one model. Less certain names are tried first, then the columns' values.
    table = columns.table
    if not columns.has_outputs() and columns.joined.output:
        return _with_output(
            columns, columns.joined.output, "it is named like the reference's label"
        )
    if not columns.has_outputs() and not _has_evident_score(columns):
        for role in ("prediction", "probability"):
            columns.guess(role, less_certain=True)
        if not columns.has_outputs():
            columns.guess("score", less_certain=True)
    if "score" not in columns.roles and (columns.has_outputs() or table.from_arrays):
        columns.guess("label", less_certain=True)
    if columns.has_outputs():
        return columns.schema()
    if columns.joined.label and columns.take_class_probabilities("", BY_NAME):
        return columns.schema()
    if "label" in columns.roles and (output := _only_output(columns)):
        return _with_output(columns, output, BY_VALUES)
    if table.from_arrays and "label" not in columns.roles:
        _refuse_unlabelled_matrix(table, columns.own)
    columns.give("score", [_only_score(columns)], "it is the only column of numbers that fits")
    return replace(columns.schema(), score_is_guessed=True)


def _with_output(columns: Assignment, name: str, reason: str) -> Schema:
    columns.take([name], "prediction", reason)
    return replace(columns.schema(), output=name)


def _has_evident_score(columns: Assignment) -> bool:
    """Whether the table has no labels, and exactly one numeric column that can be the score."""
    # Other columns may be named like a label and a prediction. The numeric one then counts only if
    # it has a usual name for a score.
    numeric = possible_scores(columns)
    if len(numeric) != 1 or "label" in columns.roles or possible_role_of(numeric[0]):
        return False
    roles = set(map(possible_role_of, columns.own))
    has_answers = "label" in roles and roles & {"prediction", "probability"}
    return not has_answers or numeric[0] in vocabulary.SCORE


def _only_output(columns: Assignment) -> str | None:
    """Return the only unassigned column that could hold the predictions. None if not just one."""
    names = [name for name in candidates(columns) if name not in vocabulary.ATTRIBUTE]
    if not (columns.joined.label or columns.table.from_arrays):
        frame = columns.table.frame
        names = [name for name in names if as_matrix(frame[name].head(SAMPLE)) is not None]
    return names[0] if len(names) == 1 else None


def _refuse_unlabelled_matrix(table: Table, names: list[str]) -> None:
    """Raise, asking for true labels, if one of the arrays `names` has several values per row.

    Such outputs cannot be scored without labels. Nothing is raised if another of the arrays is
    one-dimensional and could hold ready-made scores.
    """
    flat = [name for name in names if not table.frame[name].dtype.is_nested()]
    could_be_labels = all(
        table.frame[name].dtype.is_integer() and name not in vocabulary.SCORE for name in flat
    )
    if len(flat) == len(names) or not could_be_labels:
        return
    own = "".join(f", or add {flag('label', n)} if that array holds them" for n in flat[:1])
    raise InputError(
        f"{table.origin} has several values in a row, but no label to grade them by. "
        f"Name the file of true answers with {flag('reference')}{own}."
    )


def _only_score(columns: Assignment) -> str:
    """Return the only column that can be the score. Raise if there is none, or it is unclear."""
    table, label, numeric = columns.table, columns.roles.get("label"), possible_scores(columns)
    if not numeric:
        raise no_score(table)
    if label is None and len(numeric) == 1:
        return numeric[0]
    likeliest = max(numeric, key=lambda n: (vocabulary.is_a_score(n), n not in vocabulary.EXPENSE))
    if label is None:
        raise InputError(
            f"{table.origin}: it is not clear which column holds the model's results. Choose "
            f"among {quoted(numeric, MOST_NAMES)}, as in {flag('score', likeliest)}, or with "
            f"{flag('prediction')} or {flag('probability')} and {flag('label')}."
        )
    prefix, *other_prefixes = {name.rpartition("_")[0] for name in numeric}
    if len(numeric) > 1 and prefix and not other_prefixes:
        classes = {class_name(name.removeprefix(f"{prefix}_")) for name in numeric}
        if classes >= set(table.column(label).classes().names):
            raise InputError(
                f"{table.origin}: if {quoted(numeric, 3)} are each class's probability, add "
                f"{flag('probability', prefix)}. Otherwise name one with {flag('score')}."
            )
    raise InputError(
        f"{table.origin}: beside a label, {quoted([likeliest])} could be a grade or a model's "
        f"output. Add {flag('score', likeliest)} if it is already graded, "
        f"{flag('probability', likeliest)} if it scores the positive class, or "
        f"{flag('prediction', likeliest)}. {its_columns(table)}"
    )


def no_score(table: Table, why: str = "") -> InputError:
    """Return the error for a table in which no score was found."""
    return InputError(
        f"{table.origin} has no score{why}. Name the column of graded results with "
        f"{flag('score')}, or the model's answers with {flag('prediction')} and the true ones "
        f"with {flag('label')} or {flag('reference')}. {its_columns(table)}"
    )
