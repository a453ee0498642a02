"""Defines the metrics that score predicted classes, such as accuracy, precision and F1."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from realgain.arrays import Floats, Ints
from realgain.columns.contents import is_whole
from realgain.data.dataset import Dataset, Run
from realgain.errors import InputError
from realgain.findings import Finding, note
from realgain.flags import flag
from realgain.metrics import by_class
from realgain.metrics.accepted import ACCEPTED_ANSWERS
from realgain.metrics.definition import (
    SHARE,
    Decoded,
    InputKind,
    MetricDefinition,
    RunOutputs,
    probability_table,
)
from realgain.metrics.entities import doubt_tags
from realgain.metrics.lists import are_tags
from realgain.metrics.logits import with_probabilities
from realgain.metrics.multilabel import for_lists
from realgain.metrics.parameters import positive_numbers
from realgain.metrics.scorer import Answers, ratio
from realgain.metrics.shapes import OF_MASKS, Shape, shapes_of
from realgain.metrics.summed import of_sums, quotient
from realgain.metrics.thresholds import (
    doubt_scale,
    note_thresholds,
    threshold_for,
    thresholds_by_model,
)
from realgain.options import Options
from realgain.phrases import cited
from realgain.readers.column import Classes, Column, class_name
from realgain.readers.numerals import WORDS


def classes_among(column: Column, labels: list[str]) -> Classes:
    """Return the classes in `column`, respelled to match `labels`: "yes" becomes "1", say.

    Nothing is respelled if a class already matches a label, or if two classes would merge.
    """
    found = column.classes()
    meanings = [WORDS.get(name, name) for name in labels]
    if set(found.names) & set(labels) or len(set(meanings)) < len(labels):
        return found
    spelled = dict(zip(meanings, labels, strict=True))
    names = [spelled.get(WORDS.get(name, name), name) for name in found.names]
    return Classes(found.codes, names) if len(set(names)) == len(names) else found


def positive_class(metric: MetricDefinition, label: Column, asked: object) -> int:
    """Return the index of the positive class among the label's classes. Raise if it is unclear.

    `asked` is the class that the user named as positive, or None.
    """
    names = label.classes().names
    if asked is not None:
        if (name := class_name(asked)) in names:
            return names.index(name)
        raise InputError(
            f"{flag('positive', str(asked))} is not in {label.place()}. Choose from {cited(names)}."
        )
    if len(names) > 2:
        raise InputError(
            f"{metric.name} is for two classes, and {label.place()} has {len(names):,}. Name one "
            f"against the rest with {flag('positive')}, choose {flag('metric', 'macro-f1')}, or "
            "give a prob_<class> column for each class."
        )
    if len(affirmed := [name for name in names if WORDS.get(name, name) == "1"]) != 1:
        raise InputError(
            f"{metric.name} needs to know which class of {label.place()} is the positive one. "
            f"Add {flag('positive')} with one of {cited(names)}."
        )
    return names.index(affirmed[0])


def positive_column(
    metric: MetricDefinition, run: Run, label: Column, positive: int, asked: object
) -> Column:
    """Return the column that holds a model's scores for the positive class.

    `positive` is that class's index. `asked` is the class that the user named as positive, or None.
    """
    names = label.classes().names
    of_class = {class_name(name): cells for name, cells in run.class_probabilities.items()}
    if names[positive] in of_class and run.output is None and run.probability is None:
        return of_class[names[positive]]
    column = run.probability or metric.column_of(run)
    # Of the classes 1 and 2, scikit-learn scores the second, and other tools the first.
    if asked is None and label.is_numeric() and label.numbers().max() > 1:
        raise InputError(
            f"{column.place()} could score either of the classes {cited(names)}. "
            f"Add {flag('positive')} with the one that a high score means."
        )
    return column


def _at_threshold(
    metric: MetricDefinition, dataset: Dataset, options: Options
) -> tuple[list[Classes], list[Finding]]:
    """Turn each run's scores into predicted classes: positive from the `threshold` option up.

    Returns the classes of each run, and any notes or warnings for the report. A run that holds
    classes already keeps them.
    """
    label = metric.label_of(dataset)
    names = label.classes().names
    if len(names) > 2 and metric.takes is not TWO_CLASSES:
        raise InputError(
            f"{flag('threshold')} decides between two classes, and {label.place()} has "
            f"{len(names):,}. Leave it out, or choose {flag('metric', 'f1')} with "
            f"{flag('positive')}."
        )
    positive = positive_class(metric, label, options.positive)
    sides = [next(iter(names[:positive] + names[positive + 1 :]), "0"), names[positive]]
    dataset, notes = with_probabilities(dataset)
    thresholds, predicted, used = thresholds_by_model(dataset, options), [], {}
    for model, run in dataset.runs_by_model():
        has_scores = run.probability is not None or run.class_probabilities
        if not has_scores and _holds_classes(metric.column_of(run), names):
            predicted.append(_predicted(metric, run, label))
            place = metric.column_of(run).place()
            if model in thresholds:
                notes.append(
                    note(f"{flag('threshold')} had no effect on {place}: it holds classes.")
                )
            continue
        column = positive_column(metric, run, label, positive, options.positive)
        scores, threshold = column.numbers(), threshold_for(model, column, thresholds)
        predicted.append(Classes(np.where(np.isnan(scores), -1, scores >= threshold), sides))
        notes += doubt_scale(model, column, thresholds)
        used[model] = thresholds[model]
    return predicted, notes + note_thresholds(used, cited(sides[1:]))


def _holds_classes(column: Column, labels: list[str]) -> bool:
    if not column.is_numeric():
        return True
    return is_whole(column) and set(column.classes().names) <= set(labels)


def _predicted(metric: MetricDefinition, run: Run, label: Column) -> Classes:
    if (table := probability_table(run)) is not None:
        codes = np.where(np.isnan(table).any(axis=1), -1, table.argmax(axis=1))
        return Classes(codes, [class_name(name) for name in run.class_probabilities])
    column, names = metric.column_of(run), label.classes().names
    found = classes_among(column, names)
    strays = sorted(set(found.names) - set(names))
    if strays and len(strays) == len(found.names):
        raise InputError(
            f"{column.place()} and the labels share no class: {cited(strays, 3)} against "
            f"{cited(names, 3)}. Spell the classes alike; for probabilities, add "
            f"{flag('threshold', 0.5)} or choose {flag('metric', 'roc-auc')}."
            + (f" {OF_MASKS}" if label.is_nested() else "")
        )
    unused = {name.casefold(): name for name in set(names) - set(found.names)}
    # In free text, an answer's case may be just what it got wrong.
    if len(names) <= len(column) / 5 and (twins := [s for s in strays if s.casefold() in unused]):
        raise InputError(
            f"{column.place()} has the class {cited(twins[:1])} where the labels have "
            f"{cited([unused[twins[0].casefold()]])}. Spell the classes alike."
        )
    if strays and column.is_numeric() and label.is_numeric():
        fractional = column.numbers() % 1 > 0
        if fractional.any() and not (label.numbers() % 1).any():
            raise InputError(
                f"{column.place(int(fractional.argmax()))} is a fraction, and {metric.name} needs "
                f"classes. Turn probabilities into classes with {flag('threshold', 0.5)}, or "
                f"choose {flag('metric', 'roc-auc')}."
            )
    return found


def _decode_classes(metric: MetricDefinition, dataset: Dataset, options: Options) -> Decoded:
    """Return the labels and every run's predictions as class numbers, numbered alike in all.

    Classes that are predicted but never occur as a label get the highest numbers.
    """
    label = metric.label_of(dataset)
    truth = label.classes()
    notes: list[Finding] = []
    if options.threshold is None:
        predicted = [_predicted(metric, run, label) for run in dataset.runs()]
    else:
        predicted, notes = _at_threshold(metric, dataset, options)
    if are_tags(truth.names) and "O" in truth.names:
        has_sentences = dataset.examples.group is not None
        notes.append(doubt_tags(metric, "single tokens", options, can_rescore=has_sentences))
    names = truth.names + sorted({n for each in predicted for n in each.names} - set(truth.names))
    place = {name: code for code, name in enumerate(names)}
    coded = [np.array([*(place[n] for n in each.names), -1])[each.codes] for each in predicted]
    strays = np.unique(np.concatenate([codes[codes >= len(truth.names)] for codes in coded]))

    def worst(labels: Ints) -> Ints:
        return (labels + 1) % max(len(truth.names), 2)

    runs = [RunOutputs(codes, worst, codes < 0) for codes in coded]
    return Decoded(truth.codes, runs, [names[code] for code in strays], notes)


def _decode_two_classes(metric: MetricDefinition, dataset: Dataset, options: Options) -> Decoded:
    positive = positive_class(metric, metric.label_of(dataset), options.positive)
    classes = _decode_classes(metric, dataset, options)
    runs = [RunOutputs(run.values == positive, np.logical_not, run.missing) for run in classes.runs]
    return replace(classes, truth=np.asarray(classes.truth) == positive, runs=runs)


def _decode_grades(metric: MetricDefinition, dataset: Dataset, options: Options) -> Decoded:
    """Return the labels and predictions of ordered classes, such as ratings, as ranks from 0.

    Ratings of 1, 2 and 5 become 0, 1 and 2, as in scikit-learn.
    """
    label, classes = metric.label_of(dataset), _decode_classes(metric, dataset, options)
    names = label.classes().names + classes.stray_classes
    try:
        step = np.argsort(np.argsort([float(name) for name in names]))
    except ValueError:
        raise InputError(
            f"{metric.name} needs grades in order, and the classes are {cited(names)}. Number "
            f"them from the lowest up, or choose {flag('metric', 'kappa')}."
        ) from None

    def worst(grades: Ints) -> Ints:
        return np.where(2 * grades < step.max(), step.max(), 0)

    runs = [RunOutputs(step[run.values], worst, run.missing) for run in classes.runs]
    return replace(classes, truth=step[classes.truth], runs=runs)


def _quadratic_terms(y: Ints, p: Ints) -> tuple[Any, ...]:
    return (y - p) ** 2, y**2 + p**2, y, p, 1


def _quadratic_kappa(sums: Floats) -> Floats:
    errors, squares, labelled, predicted, rows = sums
    return 1 - ratio(errors, squares - 2 * ratio(labelled * predicted, rows))


_SHAPES = frozenset({Shape.CLASSES, Shape.SCORES, Shape.CLASS_SCORES, Shape.TEXTS})
_kind = partial(
    InputKind, output_type="class", shapes=_SHAPES, needs="a predicted class in each row"
)

CLASSES = _kind(decode=_decode_classes, merit=np.equal)
"""Labels and predictions are the numbers of their classes."""
TWO_CLASSES = _kind(decode=_decode_two_classes, merit=np.equal)
"""Labels and predictions are True for the positive class."""
GRADES = _kind(decode=_decode_grades, merit=lambda y, p: -abs(y - p))
"""Labels and predictions are the places of their classes in order."""


def _for_any_label(
    metric: MetricDefinition, dataset: Dataset, options: Options
) -> MetricDefinition:
    """Return the variant of accuracy that suits the kind of labels in `dataset`.

    A label may be one class, a set of classes, a list of accepted answers, or free text.
    """
    shape = shapes_of(dataset)[0]
    if shape is Shape.ACCEPTED_ANSWERS:
        return replace(metric, takes=ACCEPTED_ANSWERS, terms=None)
    # A run never equals its judgments, nor detections their objects. Other records can.
    is_ranking = shape is Shape.JUDGMENTS and "ndcg@10" in dataset.facts.metrics
    if shape in (Shape.BOXES, Shape.ONE_IN_A_LIST) or is_ranking:
        return metric
    fitted = for_lists(metric, dataset, options)
    return replace(fitted, more_shapes=frozenset({shape}))


_of_classes = partial(MetricDefinition, takes=CLASSES, adapt=for_lists)
_rate = partial(_of_classes, bounds=SHARE, percent=True)
_agreement = partial(_of_classes, bounds=(-1, 1), weighs_classes_equally=True)


def _denominator(answers: Answers, costliest_error: float = 1) -> float:
    """Return how many rows a rate is out of: for precision, the rows predicted positive."""
    # F-beta counts one kind of mistake several times. The division makes that kind count once.
    return float(answers.output[:, 1] @ answers.weight) / costliest_error


_binary_rate = partial(_rate, takes=TWO_CLASSES, scorer=of_sums(quotient), trials=_denominator)


def _f_beta(value: str) -> MetricDefinition:
    (beta,) = positive_numbers(
        "f-beta", value, "how many times more recall counts than precision", "2"
    )
    return _binary_rate(
        name=f"f-beta@{beta:g}",
        terms=lambda y, p: ((1 + beta**2) * (y & p), beta**2 * y + p),
        trials=partial(_denominator, costliest_error=max(beta**2, 1)),
        with_value=_f_beta,
    )


def _cost(value: str) -> MetricDefinition:
    meaning = "the costs of a false positive and of a false negative"
    alarm, miss = positive_numbers("cost", value, meaning, "50,400")
    return _of_classes(
        name=f"cost@{alarm:.12g},{miss:.12g}",
        takes=TWO_CLASSES,
        higher_is_better=False,
        terms=lambda y, p: alarm * (~y & p) + miss * (y & ~p),
        bounds=(0, max(alarm, miss)),
        rare_score=max(alarm, miss),
        with_value=_cost,
    )


METRICS = (
    _rate(name="accuracy", terms=lambda y, p: y == p, adapt=_for_any_label),
    _rate(name="balanced-accuracy", scorer=by_class.balanced_accuracy, weighs_classes_equally=True),
    _binary_rate(name="precision", terms=lambda y, p: (y & p, p)),
    _binary_rate(name="recall", terms=lambda y, p: (y & p, y)),
    _binary_rate(name="specificity", terms=lambda y, p: (~y & ~p, ~y)),
    _binary_rate(name="f1", terms=lambda y, p: (2.0 * (y & p), 1.0 * y + p)),
    _f_beta("2"),
    _cost("1,5"),
    _rate(name="micro-f1", terms=lambda y, p: y == p),
    _rate(name="macro-f1", scorer=by_class.macro_f1, weighs_classes_equally=True),
    _rate(name="weighted-f1", scorer=by_class.weighted_f1),
    _agreement(name="mcc", scorer=by_class.mcc),
    _agreement(name="kappa", scorer=by_class.kappa),
    _agreement(
        name="quadratic-kappa",
        takes=GRADES,
        terms=_quadratic_terms,
        scorer=of_sums(_quadratic_kappa),
    ),
)
