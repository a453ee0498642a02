"""Apply the `positive` and `threshold` options to a user's own classification metric."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from realgain.arrays import Array, Floats
from realgain.data.dataset import Dataset
from realgain.errors import InputError
from realgain.metrics import scikit_learn
from realgain.metrics.classification import CLASSES, positive_class
from realgain.metrics.custom import Metric, as_given, custom_metric
from realgain.metrics.custom_calls import CustomScorer
from realgain.metrics.definition import Decoded, InputKind, MetricDefinition, RunOutputs
from realgain.metrics.shapes import shapes_of
from realgain.options import Options
from realgain.phrases import cited, quoted
from realgain.readers.column import Column, class_name
from realgain.readers.numerals import WORDS


def on_labels(own: Metric, dataset: Dataset, options: Options) -> MetricDefinition:
    """Wrap the user's own metric, a function of labels and outputs, as a `MetricDefinition`."""
    plain, shapes = custom_metric(own, None), shapes_of(dataset)
    kind = scikit_learn.kind_of_scores(own)
    if kind and kind.shapes.issuperset(shapes):
        return _of_scores(own, plain, kind, dataset, options)
    if not (scikit_learn.may_take_classes(own) and CLASSES.shapes.issuperset(shapes)):
        return plain
    label, follows = plain.label_of(dataset), []
    is_unclear = options.positive is not None or not label.is_numeric()
    if is_unclear and scikit_learn.needs_positive(own):
        positive = _spellings(label)[positive_class(plain, label, options.positive)]
        own = replace(own, name=plain.name, function=partial(own.function, pos_label=positive))
        follows.append("positive")
    if options.threshold is None:
        return replace(custom_metric(own, None), follows=tuple(follows))
    return replace(custom_metric(own, None, _at_threshold), follows=("positive", "threshold"))


def _spellings(label: Column) -> Array:
    """Return each class's original label, such as "cat" or 7, indexed by the class's number."""
    return as_given(label.take(np.unique(label.classes().codes, return_index=True)[1]))


def _at_threshold(metric: MetricDefinition, dataset: Dataset, options: Options) -> Decoded:
    """Apply a threshold to each run's scores, to get predicted classes named like the labels."""
    found, known = CLASSES.decode(metric, dataset, options), _spellings(metric.label_of(dataset))
    spelled = np.array([*known, *found.stray_classes], dtype=known.dtype)
    runs = [RunOutputs(spelled[run.values], missing=run.missing) for run in found.runs]
    return Decoded(None, runs, notes=found.notes)


def scored_class(own: Metric, dataset: Dataset, options: Options) -> object:
    """Return the positive class: the one that a high score stands for. None if there is none.

    It is `options.positive` if set, or else the class that scikit-learn would assume.
    """
    label, asked = dataset.examples.label, scikit_learn.keyword(own, "pos_label")
    if options.positive is not None or label is None or not scikit_learn.kind_of_scores(own):
        return options.positive
    if label.is_nested() or len(names := label.classes().names) != 2:
        return None
    # A function takes its column as it is. A scorer picks that column from the model's outputs.
    if asked is not None and not scikit_learn.is_from_scorer(own):
        return asked
    if "0" in (meanings := [WORDS.get(name, name) for name in names]) and "1" in meanings:
        return names[meanings.index("1")]
    if asked is not None:
        return asked
    default = scikit_learn.default(own, "pos_label")
    if default is not None:
        return default if class_name(default) in names else None
    return names[int(_spellings(label).argmax())]


def with_positive(metric: MetricDefinition, positive: object) -> MetricDefinition:
    """Return `metric`, set to treat a model's scores as scores for the class `positive`.

    A metric that does not read probabilities or scores is returned unchanged.
    """
    if metric.takes.output_type != "probability":
        return metric
    decode = metric.takes.decode

    def as_scores_for(metric: MetricDefinition, dataset: Dataset, options: Options) -> Decoded:
        return decode(metric, dataset, replace(options, positive=positive))

    return replace(metric, takes=replace(metric.takes, decode=as_scores_for))


def _of_scores(
    own: Metric, plain: MetricDefinition, kind: InputKind, dataset: Dataset, options: Options
) -> MetricDefinition:
    """Turn `own`, a scikit-learn metric such as `roc_auc_score`, into a realgain metric.

    It also settles which class a high score stands for, such as "spam".
    """
    # `plain` is `own` wrapped as any other function would be. `kind` is the output that it takes.
    scored, asked = scored_class(own, dataset, options), scikit_learn.keyword(own, "pos_label")
    names = plain.label_of(dataset).classes().names
    if asked is not None and class_name(asked) not in names:
        raise InputError(
            f"The metric {quoted([plain.name])} has pos_label={asked!r}, which is no label. "
            f"Choose from {cited(names)}."
        )
    if asked is not None and len(names) > 2:
        scored = asked
    is_reversed = asked is not None and class_name(asked) != class_name(scored)
    function = _on_numbered_classes(own, is_reversed=is_reversed, is_ranked=kind.ranked)
    scorer = partial(CustomScorer, function=function, name=plain.name)
    return with_positive(replace(plain, takes=kind, scorer=scorer), scored)


def _on_numbered_classes(own: Metric, *, is_reversed: bool, is_ranked: bool) -> Callable[..., Any]:
    """Wrap the user's metric function so that it accepts labels encoded as 0, 1, 2 and so on.

    `is_reversed` makes class 0 the positive one, not class 1. `is_ranked` says that the metric
    uses only the order of the scores, as ROC AUC does.
    """
    fixed = [key for key in ("pos_label", "labels") if scikit_learn.keyword(own, key) is not None]

    def function(truth: Array, scores: Floats, sample_weight: Floats | None = None) -> Any:
        # Label i goes with column i of the scores. A single column is for class 1.
        if is_reversed:
            truth, scores = ~truth, (-scores if is_ranked else 1 - scores)
        numbered = {"pos_label": 1, "labels": np.arange(2 if scores.ndim == 1 else scores.shape[1])}
        keywords = {name: numbered[name] for name in fixed}
        return own.function(truth.astype(int), scores, sample_weight=sample_weight, **keywords)

    return function
