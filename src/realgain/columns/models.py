"""Find which columns hold models' outputs, in a table with a column for each model."""

from realgain import findings, vocabulary
from realgain.columns import contents
from realgain.columns.assignment import BY_VALUES, Assignment
from realgain.columns.candidates import (
    candidates,
    numbers_folds_or_runs,
    sample_of,
    without_counters,
)
from realgain.columns.lookup import compares_text, ignored_classes
from realgain.columns.model_errors import refuse_unclear_models
from realgain.flags import flag
from realgain.phrases import quoted
from realgain.readers.column import Column
from realgain.readers.numerals import MARKERS

_DOUBTFUL_NAMES = {
    "a fact about the example": vocabulary.ATTRIBUTE,
    "a setting": vocabulary.SETTING,
    "a duration": vocabulary.DURATION,
    "a weight, a time or a count": vocabulary.SELDOM_A_MODEL,
}


def guess_models(columns: Assignment, *, all_pairs: bool) -> None:
    """Decide which columns of a wide table hold models' outputs, and record them in `columns`.

    For a column that was considered and left out, the reason is recorded.
    """
    wants_all = all_pairs or columns.options.baseline is not None
    samples = candidates(columns)
    numeric = [name for name, cells in samples.items() if contents.holds_numbers(cells)]
    kept = without_counters(columns, numeric, least=2 - len(columns.models))
    for name in numeric:
        if numbers_folds_or_runs(samples[name]):
            columns.pass_over(name, "it is named like a fold or a run")
        if numbers_folds_or_runs(samples[name]) or (name not in kept and _is_graded(columns)):
            del samples[name]
    # A model may be called `prompt`, and an input is seldom one number.
    for name in () if columns.options.named("input") else columns.roles.get("input", ()):
        if name not in columns.joined.columns and contents.holds_numbers(sample_of(columns, name)):
            samples[name] = sample_of(columns, name)

    doubtful = {name: why for name in samples if (why := _doubt_of_name(name))}
    sure = _fitting(columns, {n: cells for n, cells in samples.items() if n not in doubtful})
    fitting = [name for name in _fitting(columns, samples) if name in doubtful] if doubtful else []
    peers, found = columns.models + sure or fitting, list(sure)
    if wants_all or len(columns.models + sure) < 2:
        found += [name for name in fitting if _resembles(columns, name, peers)]
    _take(columns, [name for name in columns.table.frame.columns if name in found])

    # A name may mislead: `pid` may be an id, or the scores of a PID controller.
    left_out = [
        name
        for name in columns.own
        if name in fitting or _could_be_a_model(columns, name, name in samples, wants_all=wants_all)
    ]
    for name in (name for name in columns.own if name in samples or name in left_out):
        why = doubtful.get(name, "its values are unlike the models'")
        why = why if len(sample_of(columns, name)) else "it is blank"
        columns.pass_over(name, why, could_be_model=name in left_out)
    left_out += [name for name in fitting if name in columns.roles.get("input", ())]
    refuse_unclear_models(columns, samples, wants_all=wants_all)
    if left_out:
        message = f"Not taken for a model: {quoted(left_out)}. To choose, use {flag('models')}."
        columns.notes.append(findings.note(message))


def _could_be_a_model(
    columns: Assignment, name: str, is_candidate: bool, *, wants_all: bool
) -> bool:
    """Whether to tell the user that the unused column `name` may hold a model's outputs.

    `is_candidate` means that it was already considered as a model, and turned down.
    `wants_all` means that the user is comparing all the table's models, not just two.
    """
    cells = sample_of(columns, name)
    if is_candidate:
        return wants_all and (contents.holds_numbers(cells) or not len(cells))
    is_result = contents.has_fractions(cells) or contents.are_outcomes(cells)
    if vocabulary.is_unnamed(name) or not is_result or columns.table.frame.height < 3:
        return False
    return _resembles(columns, name, columns.models)


def _is_graded(columns: Assignment) -> bool:
    return "label" not in columns.roles


def _take(columns: Assignment, models: list[str]) -> None:
    if inputs := [name for name in columns.roles.pop("input", ()) if name not in models]:
        columns.roles["input"] = tuple(inputs)
    columns.add_models(models, BY_VALUES)


def _doubt_of_name(name: str) -> str | None:
    if vocabulary.role_of(name) == "input":
        return "it is named like an input"
    kinds = (kind for kind, names in _DOUBTFUL_NAMES.items() if name in names)
    return next((f"it is named like {kind}" for kind in kinds), None)


def _resembles(columns: Assignment, name: str, peers: list[str]) -> bool:
    """Whether the column `name` holds a model's outputs, though its name does not suggest it.

    That is judged by whether its values are like the labels, or like those of `peers`, the columns
    that were taken for models.
    """
    table, own = columns.table, sample_of(columns, name)
    others = [other for other in peers if other != name]
    if not contents.holds_numbers(own):
        # It holds the label's classes, or text under a text metric.
        return name not in vocabulary.ATTRIBUTE and not compares_text(columns.options)
    is_a_fact = name in vocabulary.ATTRIBUTE or name in vocabulary.FOLD or name in vocabulary.TIME
    if is_a_fact:
        return False
    if others and all(contents.are_outcomes(sample_of(columns, n)) for n in [name, *others[:3]]):
        label = columns.roles.get("label")
        return label is None or contents.follows(table.column(name), table.column(label))
    targets = others if _is_graded(columns) else [columns.roles["label"], *others]
    return any(contents.predicts(table.column(name), table.column(each)) for each in targets)


def _fitting(columns: Assignment, free: dict[str, Column]) -> list[str]:
    """Return the names of the unassigned columns (`free`) whose values could be a model's outputs.

    For example, if the labels are "cat" and "dog", a column of those words could be.
    """
    label, named = columns.roles.get("label"), columns.models
    lists = [name for name, cells in free.items() if cells.is_nested()]
    is_text = compares_text(columns.options)
    if label is not None and columns.table.frame[label].dtype.is_nested() and not is_text:
        return lists
    samples = {name: sample_of(columns, name) for name in named}
    samples |= {name: cells for name, cells in free.items() if name not in lists}
    numeric = [name for name, cells in samples.items() if contents.holds_numbers(cells)]
    if label is None:
        found = _without_counts(numeric, samples)
    elif is_text:
        found = [name for name in samples if name not in numeric]
    else:
        found = _like_the_label(columns, numeric, samples)
    found = [name for name in found if name not in named]
    return found if label is None or len(named + found) > 1 else found + lists


def _like_the_label(
    columns: Assignment, numeric: list[str], samples: dict[str, Column]
) -> list[str]:
    label, options = columns.table.column(columns.roles["label"]), columns.options
    if "number" in options.output_types or contents.has_fractions(label):
        return numeric
    ignored = ignored_classes(options)
    classes = {name.casefold() for name in label.classes().names if name not in ignored}
    predictions = [name for name, cells in samples.items() if contents.comes_from(cells, classes)]
    if len(classes - set(MARKERS)) == 2:
        scores = _without_counts(numeric, samples, predictions)
        return [name for name in samples if name in predictions or name in scores]
    if len(predictions) < 2 and contents.holds_numbers(label):
        return numeric
    return predictions


def _without_counts(
    numeric: list[str], samples: dict[str, Column], predictions: list[str] | None = None
) -> list[str]:
    """Return the column names in `numeric`, without those that look like counts, not scores.

    A count is a column of whole numbers that are not just 0 and 1. Nothing is dropped unless at
    least two columns look like models: they lie from 0 to 1, or are listed in `predictions`.
    """
    shares = {name for name in numeric if contents.are_shares(samples[name])}
    shares |= set(predictions or ())
    if len(shares) < 2:
        return numeric
    return [name for name in numeric if name in shares or contents.has_fractions(samples[name])]
