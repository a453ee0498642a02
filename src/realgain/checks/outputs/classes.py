"""Detect predictions that are coded differently from the labels, such as "Cat" for "cat".

Also detects classes numbered in another order, and 0/1 predictions that are really grades.
"""

import math
import re
from dataclasses import replace

import numpy as np
import polars as pl

from realgain import vocabulary
from realgain.arrays import Array, Floats, Ints
from realgain.checks.outputs.agreement import agreement
from realgain.checks.outputs.chance import IN_ORDER
from realgain.checks.outputs.inspection import Inspection, Outputs
from realgain.columns.contents import SAMPLE
from realgain.findings import Doubt
from realgain.flags import flag
from realgain.metrics.classification import CLASSES
from realgain.phrases import cited
from realgain.readers.column import Classes, Column
from realgain.readers.numerals import WORDS
from realgain.vocabulary.models import shared_part
from realgain.vocabulary.scores import is_only_a_grade

# With more classes no renumbering is sought: it takes a classes × classes table.
_MOST_CLASSES = 2_000
# From this many on, a renumbering that repairs only in part suggests rows out of order.
_MANY_CLASSES = 20
# Outputs may be grades if they show this many times the skill when they are read so. A lenient
# judge that passes 96% of the good answers and 75% of the bad ones stays below it.
_MORE_SKILL = 4


def _names(seen: Inspection) -> dict[int, str]:
    """Return {class number: class name}. Empty if the metric merges classes, as binary F1 does."""
    if seen.metric.takes is not CLASSES:
        return {}
    names = dict(enumerate(seen.metric.label_of(seen.dataset).classes().names))
    if strays := seen.decoded.stray_classes:
        codes = np.concatenate([run.values[run.values >= len(names)] for run in seen.decoded.runs])
        names |= zip(np.unique(codes).tolist(), strays, strict=True)
    return names


def _strays(seen: Inspection, run: Outputs) -> dict[int, str]:
    """Return {number: name} for each class that `run` predicts but that is never a true label."""
    if not seen.decoded.stray_classes or not (names := _names(seen)):
        return {}
    labelled = len(names) - len(seen.decoded.stray_classes)
    return {code: names[code] for code in np.unique(run.values[run.values >= labelled]).tolist()}


def respelled(seen: Inspection, run: Outputs) -> Doubt | None:
    """Flag a suspected mistake if predictions differ from labels only in case or punctuation."""

    def plain(name: str) -> str:
        return re.sub(r"^[\s\"'(*]+|[\s\"').,!*]+$", "", name).casefold()

    if not (strays := _strays(seen, run)):
        return None
    names = _names(seen)
    labels = [*names.values()][: -len(seen.decoded.stray_classes)]
    code_of = {plain(name): code for code, name in enumerate(labels)}
    twins = {code: code_of[plain(name)] for code, name in strays.items() if plain(name) in code_of}
    if not twins or len(code_of) < len(labels):
        return None
    spelled = np.arange(max(names) + 1)
    spelled[list(twins)] = list(twins.values())
    stray, twin = next(iter(twins.items()))
    return seen.doubt(
        headline=f"{run.name} spells the classes its own way",
        message=f"{run.name} writes {cited([names[stray]])} where the labels have "
        f"{cited([names[twin]])}, and that counts as wrong.",
        remedy="Spell the classes alike.",
        reading=seen.changing("with the classes spelled alike", seen.runs, lambda v: spelled[v]),
    )


def graded(seen: Inspection) -> Doubt | None:
    """Flag a suspected mistake if 0/1 predictions seem really to be grades (1 for correct)."""
    # Grades are mostly 1 whatever the label is. So are a lenient judge's answers, and predictions
    # of a common class, so names that say which is meant come first.
    runs = [run for _, _, run in seen.named_runs()]
    is_plain = seen.kind in ("class", "probability", "number")
    if not is_plain or any(run.example is not None or run.class_probabilities for run in runs):
        return None
    if seen.kind == "class" and any(run.output is None and run.prediction is None for run in runs):
        return None  # A threshold made these classes.
    label, rows = seen.metric.label_of(seen.dataset), seen.sample(SAMPLE)
    columns = [seen.metric.column_of(run) for run in runs]
    shared = shared_part([cells.name for cells in columns])
    if shared in vocabulary.ANSWER or label.name in vocabulary.HUMAN or label.is_nested():
        return None
    if any(cells.is_nested() or cells.values[rows].n_unique() > 3 for cells in columns):
        return None
    truth = label.take(rows).classes()
    if len(truth.names) < 2 or (len(truth.names) > 2 and seen.kind != "class"):
        return None
    sizes, meant = np.bincount(truth.codes), _as_digits(truth)
    as_given: list[float] = []
    as_grades: list[float] = []
    for found in (cells.take(rows).classes() for cells in columns):
        said = _as_digits(found)
        # A model that answers "yes" or "pass", as the labels do, names a class.
        if not {*said} <= {"0", "1", ""} or {*found.names} & {*truth.names} & {*WORDS}:
            return None
        if len(found.names) == 2:
            # The share that is right in each class, beyond what guessing gets.
            for skills, is_right in ((as_given, said == meant), (as_grades, said == "1")):
                skills.append(np.mean(np.bincount(truth.codes, is_right) / sizes) - 1 / len(sizes))
    luck = math.sqrt((1 / sizes).sum()) / len(sizes)
    times = 1 if is_only_a_grade(shared) else _MORE_SKILL
    if not as_given or np.mean(as_grades) < max(luck, times * np.mean(as_given)):
        return None

    def predictions(cells: Column) -> Column:
        grades, classes = _as_digits(cells.classes()), label.classes()
        codes = (classes.codes + (grades == "0")) % len(classes.names)
        values = pl.Series(cells.name, classes.names)[codes]
        return replace(cells, values=values.set(pl.Series(grades == ""), None))

    return seen.doubt(
        headline="the outputs may be grades, not predictions",
        message="The outputs are 0 or 1, and make more sense as wrong or right than as classes.",
        remedy=f"If they are grades, leave out {flag('label')} and {flag('reference')}, and hide "
        f"any column of labels with {flag('ignore')}.",
        reading=seen.rewriting("as grades", predictions),
    )


def _as_digits(classes: Classes) -> Array:
    """Return each row's class as text, with "1" for words such as "yes", and "" if it is blank."""
    return np.array([*(WORDS.get(name, name) for name in classes.names), ""])[classes.codes]


def renumbered(seen: Inspection, run: Outputs) -> Doubt | None:
    """Flag a suspected mistake if the predicted classes fit far better when renumbered."""
    numbers = better_numbering(run, run.values.astype(np.int64), _size(seen, run))
    if numbers is None:
        return None
    # Shuffled outputs fit some numbering a little by luck. `chance.guessing` judges those.
    fit = agreement("class", run.truth, numbers[run.values.astype(np.int64)])(0).mean()
    if (peer := seen.peer(run)) and fit < peer.gain_over_chance.mean() / 4:
        return None
    # In a file sorted by class, outputs that were moved in blocks fit some numbering in part.
    if run.labels_follow_each_other and peer:
        hits = np.mean(numbers[run.values.astype(np.int64)] == run.truth)
        if (repaired := hits / max(np.mean(peer.values == peer.truth), 1e-9)) < 0.8:
            return None
        if repaired < 0.95 and len(np.unique(run.truth)) >= _MANY_CLASSES:
            return seen.doubt(
                run,
                headline=f"the outputs of {run.name} may be in another order than the labels",
                message=f"The rows are sorted by class, and {run.name} gives whole blocks of them "
                "another class. No renumbering fully repairs that.",
                remedy=IN_ORDER,
            )
    names = _names(seen)
    moved = np.bincount(run.values.astype(np.int64), minlength=len(numbers))
    old = int((moved * (numbers != np.arange(len(numbers)))).argmax())
    example = f"The classes of {run.name} fit the labels far better in another order."
    if old in names and numbers[old] in names:
        example = (
            f"Where {run.name} says {cited([names[old]])}, the label is mostly "
            f"{cited([names[numbers[old]]])}."
        )
    return seen.doubt(
        run,
        headline=f"{run.name} may number the classes another way",
        message=example,
        remedy="Give the predictions in the labels' own numbers or names.",
        reading=seen.changing(
            f"with the classes of {run.name} renumbered",
            [run],
            lambda values: numbers[values.astype(np.int64)].astype(values.dtype),
        ),
    )


def _size(seen: Inspection, run: Outputs) -> int:
    return int(max(run.truth.max(), seen.all_values(run).max(), 1)) + 1


def better_numbering(run: Outputs, predicted: Ints, size: int) -> Ints | None:
    """Look for a renumbering of the `predicted` classes that fits the true labels far better.

    Returns an array with the true class number for each predicted one, or None.
    """
    truth = run.truth.astype(np.int64)
    if size > _MOST_CLASSES or len(truth) < 20 or np.mean(truth == predicted) > 0.98:
        return None
    pairs, counts = np.unique(predicted * size + truth, return_counts=True)
    hits = np.bincount(truth[truth == predicted], minlength=size)[pairs // size]
    if not (counts - hits > 2 * np.sqrt(counts + hits)).any() and run.z > 3:
        return None
    # Some numbering always fits the rows that chose it, so each half is judged by the other's.
    half = run.examples % 2 == 0
    held_out = predicted.copy()
    for part in (half, ~half):
        held_out[part] = _assignment(_excess(truth[~part], predicted[~part], size))[predicted[part]]
    after = agreement("class", truth, held_out)(0)
    gain = after - run.gain_over_chance
    is_sharp = np.mean(truth == held_out) > np.mean(truth == predicted) + 0.02 or run.z < -3
    if min(after.sum(), gain.sum() / (gain.std() or 1)) < 3 * math.sqrt(len(truth)) or not is_sharp:
        return None
    return _assignment(_excess(truth, predicted, size))


def _excess(truth: Ints, predicted: Ints, size: int) -> Floats:
    """Return a confusion matrix, indexed [predicted, true], minus the counts expected by chance.

    A large entry suggests that the predicted class stands for that true class.
    """
    # The diagonal gets a small bonus, so that a class keeps its number in a tie.
    counts = np.bincount(predicted * size + truth, minlength=size**2).reshape(size, size)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / max(len(truth), 1)
    return counts - expected + np.eye(size) / 2


def _assignment(excess: Floats) -> Ints:
    # Slow to import, and most runs never get here.
    from scipy.optimize import linear_sum_assignment

    return np.asarray(linear_sum_assignment(excess, maximize=True)[1], dtype=np.int64)
