"""Guess which column holds the true labels, if the user did not say and none has a usual name."""

from collections.abc import Sequence

import numpy as np

from realgain import vocabulary
from realgain.columns import contents
from realgain.columns.assignment import Assignment
from realgain.columns.candidates import candidates, possible_scores, sample_of
from realgain.columns.lookup import listed_models
from realgain.errors import InputError
from realgain.flags import flag
from realgain.phrases import quoted
from realgain.readers.column import Column
from realgain.vocabulary import plain, possible_role_of

# Ratings from 0 to 10 have eleven values.
_MOST_GRADES = 11
# A column is the truth if it explains this share of the correlation between two models' outputs. A
# third model's right/wrong grades explain only about a half.
_EXPLAINED_SHARE = 0.88
# That test needs this many rows, and an output whose mean is within `_CENTRED` standard deviations
# of the column's.
_LEAST_ROWS_TO_EXPLAIN = 200
_CENTRED = 0.15


def guess_label(columns: Assignment) -> None:
    """Guess which column holds the true labels, when none has a standard name, and mark it so.

    It must have a name that could mean a label, and the models must seem to predict it. If only its
    values suggest labels, raise InputError to ask the user.
    """
    table, is_listed = columns.table, bool(listed_models(columns.options))
    if "y" in columns.own and vocabulary.FORECAST_KEYS[0] in table.frame.columns:
        # Prophet's and Nixtla's frames. Their forecasts may be no closer than the mean is.
        label: str | None = "y"
    else:
        label = _predicted_label(columns, is_listed=is_listed)
    if label is not None and possible_role_of(label) == "label":
        columns.give("label", [label], "by its name, and the models predict it")
        columns.note_label()
        return
    if is_listed:
        return
    if label is None and len(names := columns.models + possible_scores(columns)) > 2:
        outputs = list(map(table.column, names))
        found = named_truth(list(map(table.column, columns.own)), outputs)
        label = None if found is None else found.name
    if label is not None:
        raise InputError(
            f"{table.origin}: {quoted([label])} looks like the true answers, which the other "
            f"columns predict. Add {flag('label', label)}. If it is a model's scores, name "
            f"all the models with {flag('models')}."
        )


def _predicted_label(columns: Assignment, *, is_listed: bool) -> str | None:
    """Return the name of a column that seems to hold the true labels, or None.

    It must be named like a label, and other columns must look like predictions of it. If the user
    named the models (`is_listed`), only the models' columns are checked for that.
    """
    table = columns.table
    free = [name for name in candidates(columns) if name not in vocabulary.ATTRIBUTE]
    for name in sorted(free, key=lambda name: possible_role_of(name) != "label"):
        is_label = possible_role_of(name) == "label"
        others = columns.models + [each for each in free if each != name and not is_listed]
        if not (is_label or name in vocabulary.TRUTH) or _is_a_variant(name, others):
            continue
        if len(others) < 2 or (plain(name) == "y" and "x" in map(plain, others)):
            continue
        samples = [sample_of(columns, each) for each in others]
        numeric = [cells.name for cells in samples if contents.holds_numbers(cells)]
        if not contents.holds_numbers(truth := sample_of(columns, name)):
            classes = {each.casefold() for each in truth.classes().names}
            if len(numeric) < 2 and any(contents.comes_from(each, classes) for each in samples):
                return name
            continue
        close = sum(contents.predicts(table.column(n), table.column(name)) for n in numeric)
        if not is_label and close > max(1, len(numeric) / 2):
            return name
        if is_label and (close or (not is_listed and name in vocabulary.SAYS_LABEL)):
            return name
    return None


def _is_a_variant(name: str, others: Sequence[str]) -> bool:
    """Whether `name` is one of `others` with a word in front, such as `true_mix` for `mix`."""
    rest = vocabulary.snake_case(name).partition("_")[2]
    return name not in vocabulary.OFTEN_PREDICTED and plain(rest) in map(plain, others)


def named_truth(others: Sequence[Column], outputs: Sequence[Column]) -> Column | None:
    """Return the column of `others` that seems to hold the true labels, or None.

    It must have a name such as `target`, and the models' `outputs` must look like predictions of
    it.
    """
    for cells in others:
        name, rest = cells.name, [each for each in outputs if each.name != cells.name]
        if _is_a_variant(name, [each.name for each in rest]):
            continue
        if (
            possible_role_of(name) == "label"
            or name in vocabulary.OFTEN_PREDICTED
            or name in vocabulary.PLAINLY_TRUTH
        ) and any(_answers(each, cells) for each in rest):
            return cells
        if name in vocabulary.TRUTH:
            close = sum(contents.predicts(each, cells) for each in rest)
            if close > max(1, len(rest) / 2):
                return cells
    return None


def _answers(output: Column, truth: Column) -> bool:
    # Grades follow the class too, where the models are better at one class.
    is_grade = output.name in vocabulary.SCORE
    if is_grade and contents.sample(output).values.n_unique() <= contents.MOST_CLASSES:
        return False
    return contents.follows(output, truth)


def unnamed_truths(others: Sequence[Column], outputs: Sequence[Column]) -> list[Column]:
    """Return the columns of `others` that the models' `outputs` seem to predict: possible labels.

    They are judged by their values, so they need not be named like labels.
    """
    # Two models' scores are correlated too. So if the values could be scores, the column must also
    # be the only candidate, and account for the correlation between the outputs.
    followed = {
        cells: own
        for cells in others
        if not vocabulary.is_a_score(cells.name)
        and contents.holds_numbers(contents.sample(cells))
        and (own := [each for each in outputs if each is not cells and _answers(each, cells)])
        and not contents.counts_rows(cells)
    }
    return [
        cells
        for cells, own in followed.items()
        if any(_are_unlike_grades(each, cells) for each in own)
        or (len(followed) == 1 and _explains_agreement(cells, outputs))
    ]


def _explains_agreement(truth: Column, outputs: Sequence[Column]) -> bool:
    """Whether the column `truth` behaves like the true labels, not like another model's scores.

    It does if two models' `outputs` resemble each other only because both resemble `truth`.
    """
    # With unrelated errors, corr(a, b) = corr(a, truth) * corr(b, truth). A third model's scores
    # explain far less, since they are noisy too.
    columns = [truth, *(each for each in outputs if each is not truth)][:3]
    rows = np.arange(0, len(truth), len(truth) // contents.SAMPLE + 1)
    table = np.array([each.take(rows).readable() for each in columns])
    table = table[:, np.isfinite(table).all(axis=0)]
    if len(table) < 3 or table.shape[1] < _LEAST_ROWS_TO_EXPLAIN or (table[0] % 1).any():
        return False
    # The grades of a model of middling skill lie between a weak one's and a strong one's.
    gaps, spreads = np.abs(table[1:].mean(axis=1) - table[0].mean()), table.std(axis=1)
    if not spreads.all() or gaps.min() > _CENTRED * spreads[0]:
        return False
    (_, first, second), (*_, between), _ = np.corrcoef(table)
    return bool(min(first, second) > 0 and first * second > _EXPLAINED_SHARE * between)


def _are_unlike_grades(output: Column, truth: Column) -> bool:
    values, true = contents.side_by_side(output, truth)
    classes = np.unique(true)
    if len(classes) == 2:
        # Probabilities that do better than the base rate. Zeros and ones could be grades.
        is_graded = len(np.unique(values)) <= _MOST_GRADES
        return not is_graded and bool(((values - true) ** 2).mean() < true.var())
    if len(classes) <= _MOST_GRADES and len(np.unique(values)) <= _MOST_GRADES:
        return not (true % 1).any() and _are_unordered(values, true)
    return not contents.are_shares(truth)


def _are_unordered(values: np.ndarray, true: np.ndarray) -> bool:
    """Whether predictions `values` and labels `true` look like class ids rather than ratings."""
    # For classes, Cohen's kappa is about as high as the correlation. For ratings it is far lower.
    by_chance = sum((values == each).mean() * (true == each).mean() for each in np.unique(true))
    kappa = ((values == true).mean() - by_chance) / (1 - by_chance)
    return bool(kappa > 0.85 * np.corrcoef(values, true)[0, 1] > 0)


def is_named_like_a_model(name: str, models: Sequence[str]) -> bool:
    """Whether a column's name suggests a model: it is a common one, or resembles `models`."""
    names = [name, *models]
    return (
        name in vocabulary.MODEL
        or any(vocabulary.are_named_alike([name, model]) for model in models)
        or all(len(each) == 1 for each in names)
        or all(any(map(str.isdigit, each)) for each in names)
    )
