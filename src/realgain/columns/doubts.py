"""Flags columns that may have been misread, such as predictions taken for scores.

Each warning is a `Doubt`. It names the options that would fix it, and can stop a winner from being
declared.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from realgain import vocabulary
from realgain.columns import contents, truth
from realgain.columns.lookup import listed_models
from realgain.columns.rows import MOST_FOLDS, ROW_NUMBER, which_rows
from realgain.columns.schema import ResolvedTable, suggested_roles
from realgain.findings import Doubt, OtherOptions
from realgain.flags import either, flag
from realgain.options import Options
from realgain.phrases import quoted
from realgain.readers.column import Column

# With more unnamed columns that the models follow, the table is a leaderboard.
_MOST_OTHER_MODELS = 2


@dataclass(frozen=True, kw_only=True)
class PairedColumns:
    """The columns that `doubt_roles` examines, after the models' rows are matched by example."""

    first: ResolvedTable
    rows: int
    by_role: Mapping[str, tuple[Column, ...]]
    roleless: tuple[Column, ...]
    """Only those on which the models agree, since the others describe a model's answers."""
    grades: list[Column]
    """Each model's one score, if there is no label. Otherwise empty."""

    def has(self, *roles: str) -> bool:
        return any(self.by_role.get(role) for role in roles)


def doubt_roles(paired: PairedColumns, options: Options) -> Iterator[Doubt]:
    """Yield a `Doubt` (a suspected mistake) for each way that the table may have been misread.

    For example, the supposed scores may be predictions, or the rows may be cross-validation folds
    rather than examples. Each doubt names the options that would fix it.
    """
    if paired.grades and not paired.first.is_log:
        yield from _truth(paired, options) or _answers_as_grades(paired, options)
    if not paired.has("fold", "dataset", "time"):
        yield from _folds_or_runs(paired) or _bare_scores(paired, options)
    yield from _draws(paired)
    yield from _tasks(paired)


def _pasted(options: Mapping[str, str]) -> str:
    return either(" ", ", ").join(flag(role, name) for role, name in options.items())


def _truth(paired: PairedColumns, options: Options) -> list[Doubt]:
    """Flag a suspected mistake if the columns read as scores seem to predict another column.

    That column may then hold the true labels.
    """
    if options.named("score") or options.named("preference"):
        return []
    is_wide = bool(paired.first.schema.models)
    label = truth.named_truth(paired.roleless, paired.grades)
    if label is None and is_wide:
        label = _unnamed_truth(paired, options)
    elif label is None:
        label = next(iter(truth.unnamed_truths(paired.roleless, paired.grades)), None)
    if label is None:
        return []
    name, reading = quoted([label.name]), {"label": label.name}
    # As the label it would be no model, and its own comparisons have no counterpart.
    is_a_model = label in paired.grades
    if is_wide:
        subject = "The models' columns were taken for grades, but they follow"
        otherwise = f"If they are grades, add {flag('higher_is_better', 'score')}"
        if not is_a_model:
            otherwise = f"If it is something else, add {flag('ignore', label.name)}"
    else:
        score = paired.grades[0].name
        reading["probability" if label.values.n_unique() == 2 else "prediction"] = score
        subject = f"{quoted([score])} was taken for a grade, but it follows"
        otherwise = f"If it is a grade, add {flag('score', score)}"
    in_full = reading | _to_grade_by(label, paired.grades[0])
    doubt = Doubt(
        headline=f"{name} may hold the true answers",
        message=f"{subject} {name}, as predictions of it would.",
        remedy=f"Add {_pasted(reading)}. {otherwise}.",
        reading=None if is_a_model else OtherOptions(f"with {name} as the label", in_full),
    )
    return [doubt]


def _to_grade_by(label: Column, output: Column) -> dict[str, object]:
    """Return the options, such as the metric, for scoring the `output` column against `label`."""
    options: dict[str, object] = dict.fromkeys(("higher_is_better", "lower_is_better", "test"))
    if label.values.null_count():
        options["ignore_label"] = ""
    classes = contents.sample(label).classes().names
    if len(classes) == 2 and contents.has_fractions(output):
        # The positive class is the one that gets the higher scores.
        values, true = contents.side_by_side(output, label)
        options["positive"] = classes[int(np.corrcoef(values, true)[0, 1] > 0)]
    elif len(classes) > contents.MOST_CLASSES or contents.has_fractions(output):
        options["metric"] = "mae"
    return options


def _unnamed_truth(paired: PairedColumns, options: Options) -> Column | None:
    """Return a column that seems to hold the true labels, judging by its values; or None.

    This is for tables with one column of outputs for each model.
    """
    if options.higher_is_better or options.lower_is_better or paired.has("dataset", "fold"):
        return None
    models = [cells.name for cells in paired.grades]
    if any(map(vocabulary.is_a_score, models)):
        return None
    others = list(paired.roleless)
    if not listed_models(options) and len(models) > 2 and paired.first.table.roles is None:
        # The truth itself may have been taken for a model. It comes before its predictions.
        first = min(paired.grades, key=lambda c: paired.first.table.frame.get_column_index(c.name))
        rest = [name for name in models if name != first.name]
        if all(truth.is_named_like_a_model(n, [m for m in rest if m != n]) for n in rest):
            others, models = [*others, first], rest
    others = [cells for cells in others if not truth.is_named_like_a_model(cells.name, models)]
    found = truth.unnamed_truths(others, paired.grades)
    return found[0] if 0 < len(found) <= _MOST_OTHER_MODELS else None


def _answers_as_grades(paired: PairedColumns, options: Options) -> list[Doubt]:
    """Flag a suspected mistake if columns named like predictions were compared as scores.

    That happens when there is no label. The list is empty if the user named the score column, or
    said whether higher is better.
    """
    names = list(dict.fromkeys(cells.name for cells in paired.grades))
    if options.higher_is_better or options.lower_is_better or options.named("score"):
        return []
    if not all(name in vocabulary.ANSWER and name not in vocabulary.SCORE for name in names):
        return []
    score = "score" if paired.first.schema.models else names[0]
    doubt = Doubt(
        headline="the columns may hold predictions, not grades",
        message=f"The values of {quoted(names, 3)} were taken for grades, as there is no label. If "
        "they are predictions, this compares their size and not their quality.",
        remedy=f"Name the true answers with {flag('label')} or {flag('reference')}. If they are "
        f"grades, add {flag('higher_is_better', score)} or {flag('lower_is_better', score)}.",
    )
    return [doubt]


def _folds_or_runs(paired: PairedColumns) -> list[Doubt]:
    """Flag a suspected mistake if an unused or id column seems to number folds or training runs."""
    ids = paired.by_role.get("id", ())
    for cells in (*paired.roleless, *ids):
        called = _what_it_numbers(cells)
        if not {"fold", "run"} & set(hinted := suggested_roles(called)):
            continue
        values = cells.values.n_unique()
        has_one_row_each = values == paired.rows and _has_fractions(paired)
        # `split` may as well hold "train" and "test".
        is_numbered = cells.is_numeric() or called != cells.name or called not in vocabulary.SPLIT
        has_rows_within = "fold" in hinted and is_numbered and 2 <= values <= paired.rows / 2
        if values > MOST_FOLDS or not (has_one_row_each or has_rows_within):
            continue
        name = quoted([cells.name])
        role = "run" if called in vocabulary.SEED and "fold" not in hinted else "fold"
        rest = [each.name for each in ids if each is not cells]
        reading = {role: cells.name} | ({"id": rest or None} if cells in ids else {})
        remedy = f"If so, add {flag('fold', cells.name)}"
        if has_one_row_each:
            remedy += f" for folds, or {flag('run', cells.name)} for runs"
        remedy += f", in place of {flag('id')}." if cells in ids else "."
        if cells not in ids:
            remedy += f" If not, add {flag('ignore', cells.name)}."
        doubt = Doubt(
            code="groups" if has_one_row_each else "outputs",
            headline=f"{name} may number {role}s",
            message=f"{name} may number folds or runs, not examples."
            if has_one_row_each
            else f"{name} looks like folds. Each has a model of its own, so their rows should not "
            "be pooled.",
            remedy=remedy,
            reading=OtherOptions(f"with {name} as {role}s", {**reading, "test": None}),
        )
        return [doubt]
    return []


def _what_it_numbers(cells: Column) -> str:
    """Return the word before the number in cells such as `Fold01`, or else the column's name."""
    if cells.values.dtype != pl.String:
        return cells.name
    words = contents.sample(cells).values.str.extract(r"^([A-Za-z]+)[ _#-]*\d").unique()
    word = words[0] if len(words) == 1 else None
    return word if word and (word in vocabulary.FOLD or word in vocabulary.RUN) else cells.name


def _has_fractions(paired: PairedColumns) -> bool:
    return bool(paired.grades) and contents.has_fractions(contents.sample(paired.grades[0]))


def _bare_scores(paired: PairedColumns, options: Options) -> list[Doubt]:
    """Flag a suspected mistake if a short table's rows may be cross-validation folds.

    They may be if the scores have decimals and no column says what the rows are, as in the output
    of `cross_val_score`.
    """
    if paired.rows > MOST_FOLDS or paired.first.roles.run or options.planned:
        return []
    # Other fractions are as likely another model's scores, or the times that the fits took.
    described = [
        c
        for c in paired.roleless
        if not (contents.counts_rows(c) or contents.has_fractions(c))
        or c.name in vocabulary.ID_LIKE
    ]
    if described or paired.has(*paired.by_role) or not _has_fractions(paired):
        return []
    doubt = Doubt(
        code="groups",
        headline="these scores may be folds",
        message=f"These {paired.rows} scores were taken for examples. If they are folds, that test "
        "is far too sure.",
        remedy=which_rows(ROW_NUMBER, ROW_NUMBER, ROW_NUMBER),
        reading=OtherOptions("as folds", {"fold": ROW_NUMBER, "test": None}),
    )
    return [doubt]


def _draws(paired: PairedColumns) -> Iterator[Doubt]:
    """Warn if several answers to one question seem to be counted as separate examples.

    That happens if the id is made of two columns such as `question` and `sample`.
    """
    ids = paired.by_role.get("id", ())
    if len(ids) < 2 or paired.has("group", "time") or paired.first.roles.draw:
        return
    for cells in ids:
        hinted = suggested_roles(cells.name)
        is_step = cells.name in vocabulary.STEP
        if not (is_step or {"draw", "run"} & set(hinted)):
            continue
        if not 2 <= cells.values.n_unique() <= paired.rows / 2:
            continue
        name, rest = quoted([cells.name]), [each.name for each in ids if each is not cells]
        role = "run" if cells.name in vocabulary.SEED else "draw"
        yield Doubt(
            headline="each example may be counted several times",
            message=f"{name} is a part of the id, and looks as if it numbers the answers to one "
            "question.",
            remedy=f"If it does, use {flag('id', rest)} {flag(role, cells.name)}.",
            reading=OtherOptions(
                f"with {name} as {role}s", {"id": rest, role: cells.name, "test": None}
            ),
        )
        return


def _tasks(paired: PairedColumns) -> Iterator[Doubt]:
    """Warn if the `dataset` column may name parts of one benchmark, such as MMLU's subjects.

    Scores on such parts should be averaged, but they are being compared as separate data sets.
    """
    # The test for separate data sets only counts wins, so it would overlook a very large loss on a
    # few.
    for cells in () if paired.has("fold") else paired.by_role.get("dataset", ()):
        if cells.values.n_unique() < paired.rows:
            name = quoted([cells.name])
            options = {"dataset": None, "task": cells.name, "test": None}
            yield Doubt(
                headline=f"{name} may be the tasks of one benchmark",
                message=f"The rows are examples, so {name} may be the tasks of one benchmark.",
                remedy=f"If so, use {flag('task', cells.name)} instead of {flag('dataset')}.",
                reading=OtherOptions(f"by the mean over {name}", options),
                only_reversal=True,
            )
