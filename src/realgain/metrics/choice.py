"""Chooses the metrics to compare on: those the user named, or a default that suits the columns."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from realgain.data.dataset import Dataset
from realgain.errors import InputError
from realgain.flags import flag
from realgain.metrics import METRICS
from realgain.metrics.classifiers import on_labels, scored_class, with_positive
from realgain.metrics.custom import Metric, custom_metric
from realgain.metrics.definition import SHARE, MetricDefinition
from realgain.metrics.directions import directed
from realgain.metrics.evident import evident_metric
from realgain.metrics.graded import are_shares, graded_metric
from realgain.metrics.lists import as_lists
from realgain.metrics.names import built_in, no_such_metric
from realgain.metrics.own import equals_built_in, users_own
from realgain.metrics.scikit_learn import keywords_in_words, likely_built_in
from realgain.metrics.shapes import OF_MASKS, SINGLE_VALUES, Shape, are_short_answers, shapes_of
from realgain.metrics.summaries import summarised
from realgain.metrics.survival import refuse_time_as_order
from realgain.options import Options
from realgain.phrases import quoted
from realgain.plugins import find_plugins
from realgain.readers.column import class_name

_HIDDEN_LABELS = ("-1", "-100")
"""What published test sets hold in place of their labels."""


def with_output_types(options: Options) -> Options:
    """Return `options`, updated to say which columns must be read for the requested metrics.

    This sets `output_types` (such as classes or probabilities) and `extra_columns`.
    """
    types: set[str] = set()
    columns: list[str] = []
    for named in options.metric:
        try:
            metric = built_in(named)
            own = None if metric else users_own(named, options)
        except InputError:
            metric = own = None  # `choose_metrics` raises it, once the data have been read.
        if own is not None:
            columns += own.columns
            metric = likely_built_in(own, options.positive)
        types |= _output_types(metric, own, options)
    if options.threshold is not None:
        types = types - {"class"} | {"probability"}
    if options.named("query"):
        types |= {"nested"} if options.named("prediction") else {"nested", "probability"}
    extra_columns = tuple(dict.fromkeys(columns))
    return replace(options, output_types=frozenset(types), extra_columns=extra_columns)


def _output_types(
    metric: MetricDefinition | None, own: Metric | None, options: Options
) -> set[str]:
    if metric is not None:
        # These score a ranked list of predictions, or else a classifier's probabilities.
        takes_either = metric.name.startswith(("precision@", "recall@"))
        return {metric.takes.output_type, *(["probability"] if takes_either else [])}
    if own is None or own.reads == "prediction":
        return {"any"}
    is_told = own.reads is None and options.named("prediction") and not options.named("probability")
    return {"any"} if is_told else {"any", "probability"}


def choose_metrics(dataset: Dataset, options: Options) -> list[MetricDefinition]:
    """Return the metrics to compare on: those the user named, or defaults that suit the data."""
    refuse_time_as_order(dataset, options)
    runs = dataset.runs()
    scores = [name for name in runs[0].scores if all(name in run.scores for run in runs)]
    if _is_labelled(dataset):
        _refuse_hidden_labels(dataset)
    named = options.metric or dataset.facts.metrics
    metrics = [_named(metric, scores, dataset, options) for metric in named]
    names = [metric.name for metric in metrics]
    for index, (name, given) in enumerate(zip(names, named, strict=True)):
        if names.count(name) > 1:
            metrics[index] = replace(metrics[index], name=name + keywords_in_words(given))
    names = [metric.name for metric in metrics]
    if repeated := {name for name in names if names.count(name) > 1}:
        raise InputError(
            f"The metric {quoted(repeated)} is named twice. Name each once, and give custom "
            "metrics names of their own."
        )
    taken = {each.score for each in metrics} - {None}
    # Other scores that were named beside pass@k, such as a cost, are compared too.
    has_draws = any(each.of_draws for each in metrics)
    if not metrics or (options.named("score") and (has_draws or not taken)):
        metrics += [graded_metric(score, dataset) for score in scores if score not in taken]
    metrics = metrics or [_fitted(METRICS[evident_metric(dataset, options)], dataset, options)]
    return summarised(directed(metrics, dataset, options), options)


def _is_labelled(dataset: Dataset) -> bool:
    """Whether there are labels, and outputs to judge by them."""
    first = dataset.runs()[0]
    outputs = first.output, first.prediction, first.probability, first.class_probabilities or None
    return dataset.examples.label is not None and any(each is not None for each in outputs)


def _refuse_hidden_labels(dataset: Dataset) -> None:
    label = dataset.examples.label
    assert label is not None
    if label.is_nested() or (first := class_name(label.values[0])) not in _HIDDEN_LABELS:
        return
    columns = [column for run in dataset.runs() for column in run.columns()]
    if label.values.n_unique() == 1 and not any(first in each.classes().names for each in columns):
        raise InputError(
            f"Every label in {label.place()} is {first}, as in a test set whose labels are hidden. "
            f"Compare on the validation set, or name the true answers with {flag('reference')}."
        )


def _named(metric: Any, scores: list[str], dataset: Dataset, options: Options) -> MetricDefinition:
    labelled = _is_labelled(dataset)
    if isinstance(metric, str) and metric in scores and not (labelled and metric in METRICS):
        return graded_metric(metric, dataset)
    if (known := built_in(metric)) is None:
        return _custom(metric, scores, dataset, options)
    if labelled or known.of_draws:
        return _fitted(known, dataset, options)
    if known.name == "accuracy" and len(scores) == 1 and are_shares(dataset, scores[0]):
        graded = graded_metric(scores[0], dataset)
        return replace(
            graded,
            name=known.name,
            percent=True,
            bounds=SHARE,
            higher_is_better=True,
            direction_assumed=False,
        )
    raise InputError(
        f"{flag('metric', known.name)} needs labels and predictions. Name their columns with "
        f"{flag('label')} and {flag('prediction')}. If the values are graded already, leave out "
        f"{flag('metric')}, and add {flag('lower_is_better')} if they are errors."
    )


def _custom(given: Any, scores: list[str], dataset: Dataset, options: Options) -> MetricDefinition:
    """Return the definition of a metric that the user supplied, such as a function or plug-in.

    If a built-in metric gives the same values, that is used instead, under the user's name.
    """
    labelled = _is_labelled(dataset)
    if (own := users_own(given, options)) is None:
        shape = shapes_of(dataset)[0] if labelled else None
        fitting = _suggested(shape, dataset) if shape else []
        error = no_such_metric(given, [*scores, *find_plugins("realgain.metrics")], fitting)
        raise InputError(f"{error} {OF_MASKS}") if shape is Shape.RECORDS else error
    if not labelled and len(scores) > 1:
        raise InputError(
            f"A custom metric takes one score. Pick from {quoted(scores)} with {flag('score')}."
        )
    if not labelled:
        return custom_metric(own, scores[0] if scores else None)
    custom, positive = on_labels(own, dataset, options), scored_class(own, dataset, options)
    if known := likely_built_in(own, positive):
        with suppress(InputError):
            known = with_positive(_fitted(known, dataset, options), positive)
            if equals_built_in(custom, known, dataset, options):
                return replace(known, name=custom.name)
    return custom


def _fitted(metric: MetricDefinition, dataset: Dataset, options: Options) -> MetricDefinition:
    """Return the variant of `metric` that suits the data, such as multi-label F1 for lists.

    Raise if the metric cannot score labels and outputs of this kind.
    """
    if metric.of_draws:
        return _adapted(metric, dataset, options)
    shapes = shapes_of(dataset)
    # A metric of classes or of rankings may have another form for another shape.
    if metric.takes.output_type in ("class", "nested") or metric.takes.shapes.issuperset(shapes):
        metric = _adapted(metric, dataset, options)
    if "query" in dataset.roles and metric.takes.noun != "query":
        raise InputError(
            f"{flag('query')} makes a ranked list of each query's rows, which {metric.name} does "
            f"not score. Choose {flag('metric', 'ndcg@10')}, map or mrr; or, to score the rows, "
            f"give that column as {flag('group')} instead."
        )
    for shape in (each for each in shapes if each not in metric.takes.shapes | metric.more_shapes):
        raise _refusal(metric, shape, dataset)
    return metric


def _adapted(metric: MetricDefinition, dataset: Dataset, options: Options) -> MetricDefinition:
    return metric.adapt(metric, dataset, options) if metric.adapt else metric


def _refusal(metric: MetricDefinition, shape: Shape, dataset: Dataset) -> InputError:
    place = metric.label_of(dataset).place()
    first, *others = _suggested(shape, dataset)
    remedy = (
        f"For such data, choose {flag('metric', first)}"
        + "".join(f", or {name}" for name in others)
        + "."
    )
    if shape is Shape.RECORDS:
        remedy = f"{remedy} {OF_MASKS}"
    if metric.takes.noun == "query" and shape in SINGLE_VALUES:
        remedy = f"If several rows form one list, name their column with {flag('query')}. {remedy}"
    return InputError(
        f"{metric.name} needs {metric.takes.needs}, and the labels ({place}) and outputs hold "
        f"{shape.value.words}. {remedy}"
    )


def _suggested(shape: Shape, dataset: Dataset) -> Sequence[str]:
    """Return a few metrics that are usual for these data."""
    label = dataset.examples.label
    lists = None if label is None else as_lists(label)
    if shape in (Shape.LISTS, Shape.SCORED_LISTS) and lists is not None and lists.is_indicator():
        return ("micro-f1", "macro-f1", *(["ndcg@10"] if shape is Shape.SCORED_LISTS else []))
    if shape is Shape.SCORES and label is not None and len(label.classes().names) > 2:
        return Shape.NUMBERS.value.usual_metrics
    if shape is Shape.LISTS and lists is not None and lists.repeats().any():
        return ("accuracy", "ndcg@10")
    if shape is Shape.TEXTS and label is not None and are_short_answers(label):
        return ("accuracy", "chrf", "wer")
    return shape.value.usual_metrics
