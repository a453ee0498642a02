"""Build the columns that a query engine counts or sums to compute a metric without loading rows."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import narwhals as nw
import numpy as np

from realgain.arrays import Floats, is_binary
from realgain.backends.lazy import draws, failures
from realgain.backends.lazy.limits import NeedsRows
from realgain.backends.lazy.queries import any_of
from realgain.backends.lazy.tracing import TracedColumn
from realgain.backends.lazy.values import ColumnValues
from realgain.flags import flag
from realgain.metrics.classification import CLASSES, TWO_CLASSES
from realgain.metrics.definition import Decoded, MetricDefinition, RunOutputs
from realgain.metrics.scorer import Answers
from realgain.metrics.summed import Mean
from realgain.metrics.thresholds import threshold_for
from realgain.stats.round_off import ROUND_OFF


@dataclass(frozen=True, kw_only=True)
class MetricColumns:
    """Names, for each model, the query columns to count or sum in order to compute one metric."""

    metric: MetricDefinition
    outputs: dict[str, list[str]]
    """Each model's terms. One that depends on the label alone has the same name for all."""
    counted: bool
    """Whether the columns hold few values, which are counted. Otherwise they are summed."""
    truth: str | None = None
    constants: dict[int, float] = field(default_factory=dict)
    """The terms that are the same in every row, by their place among all the terms."""

    def key_columns(self) -> list[str]:
        own = itertools.chain(*self.outputs.values()) if self.counted else ()
        return [*filter(None, [self.truth]), *own]

    def summed(self) -> dict[str, str | None]:
        """Return the columns that a query must sum; empty if the metric needs only counts.

        `{"a": None, "b": "a"}` asks for `sum(a)` and `sum(b - a)`.
        """
        # Subtracting the first model's column from the other models' reduces round-off.
        terms = () if self.counted else zip(*self.outputs.values(), strict=True)
        return {name: None if name == names[0] else names[0] for names in terms for name in names}

    def pairs(self) -> dict[tuple[str, str], str]:
        """Return, for each pair of models, the name of the column that flags where they differ."""
        pairs = itertools.combinations(() if self.counted else self.outputs.items(), 2)
        return {(one, other): f"{'_'.join(a)}_not_{'_'.join(b)}" for (one, a), (other, b) in pairs}

    def flags(self) -> dict[str, nw.Expr]:
        """Return {column name: expression} with a 0/1 column for each pair of models.

        It is 1 on the rows where the two models differ by more than round-off.
        """
        flags = {}
        for pair, name in self.pairs().items():
            terms = zip(*(map(nw.col, self.outputs[model]) for model in pair), strict=True)
            differ = [(one - other).abs() > ROUND_OFF * one.abs() for one, other in terms]
            flags[name] = any_of(differ).cast(nw.Float64)
        return flags

    def answers(self, model: str, cells: Mapping[str, Floats], weight: Floats) -> Answers:
        """Convert a query's results for `model` into the arrays that the metric is computed from.

        `cells` holds the fetched columns by name, and `weight` the weight of each fetched row.
        """
        metric, terms = self.metric, [cells[name] for name in self.outputs[model]]
        for place, value in self.constants.items():
            terms.insert(place, np.full(len(weight), value))
        kind = int if _counts_classes(metric) and metric.takes is not TWO_CLASSES else bool
        truth = None if self.truth is None else cells[self.truth].astype(kind)
        if _counts_classes(metric):
            output = metric.terms_of(truth, terms[0].astype(kind))
        else:
            output = terms[0] if metric.scorer is Mean or metric.is_auc else np.array(terms).T
        return Answers(output=output, truth=truth, example=np.arange(len(weight)), weight=weight)


def _counts_classes(metric: MetricDefinition) -> bool:
    """Whether the metric is computed from a confusion matrix, as F1 is, and not as a mean."""
    return metric.takes.output_type == "class" and metric.scorer is not Mean


def refuse_unless_summable(metric: MetricDefinition) -> None:
    """Raise `NeedsRows` if the metric needs all the rows in memory, not just counts and sums."""
    is_summed = metric.terms and metric.takes.output_type in ("class", "probability", "number")
    if not (
        is_summed or metric.is_graded or metric.of_draws or metric.is_auc or _counts_classes(metric)
    ):
        raise _needs_rows(metric)


def _needs_rows(metric: MetricDefinition) -> NeedsRows:
    return NeedsRows(
        f"the metric {metric.name}",
        f"Choose another with {flag('metric')}, or grade each row in the engine and name that "
        f"column with {flag('score')}.",
    )


def metric_columns(
    metric: MetricDefinition,
    decoded: Decoded,
    label: ColumnValues | None,
    outputs: Mapping[str, ColumnValues],
    prefix: str,
    threshold: float | dict[str, float] | None,
) -> tuple[MetricColumns, dict[str, nw.Expr]]:
    """Build the columns that a query must count or sum to compute `metric` for each model.

    Returns (each model's column names, {name: expression}). The names start with `prefix`.
    `decoded` gives each class its number, and a score of `threshold` or more counts as positive.
    """
    # `decoded` supplies the number that stands for each distinct label and output.
    # `decoded` was worked out on the synthetic rows from `distinct_values`.
    values = list(outputs.values())
    if not isinstance(threshold, dict):
        threshold = {} if threshold is None else dict.fromkeys(outputs, threshold)
    cuts = [
        threshold_for(model, each.field.seen, threshold) if model in threshold else None
        for model, each in outputs.items()
    ]
    truth, given = _numeric_columns(metric, decoded, label, values, cuts)
    given = failures.with_worst_outputs(metric, decoded, label, truth, given, values)
    terms = [list(_terms(metric, truth, output)) for output in given]
    terms = failures.with_worst_terms(metric, terms, values)
    names: dict[str, list[str]] = {model: [] for model in outputs}
    expressions, constants = {}, {}
    for number, (model, own) in enumerate(zip(outputs, terms, strict=True)):
        for place, term in enumerate(own):
            if not isinstance(term, TracedColumn):
                constants[place] = float(term)
                continue
            names[model].append(name := f"{prefix}_{number if term.of_model else 'all'}_{place}")
            expressions[name] = term.expression

    is_class = metric.takes.output_type == "class"
    keeps_truth = _counts_classes(metric) or metric.takes.output_type == "probability"
    if truth is not None and keeps_truth:
        expressions[f"{prefix}_truth"] = truth.expression
    read = [*outputs.values(), *([] if metric.score or label is None else [label])]
    columns = MetricColumns(
        metric=metric,
        outputs=names,
        counted=is_class or bool(metric.of_draws) or (metric.scorer is Mean and _are_binary(read)),
        truth=f"{prefix}_truth" if keeps_truth else None,
        constants=constants,
    )
    return columns, expressions


def _terms(
    metric: MetricDefinition, truth: TracedColumn | None, output: TracedColumn
) -> Sequence[TracedColumn | float]:
    if metric.terms is None or _counts_classes(metric):
        return [output]
    try:
        terms = metric.terms(truth, output)
    except (TypeError, AttributeError):
        raise _needs_rows(metric) from None
    return terms if isinstance(terms, tuple) else [terms]


def _are_binary(columns: Sequence[ColumnValues]) -> bool:
    """Whether all the columns hold only 0 and 1."""
    return all(is_binary(each.cells.readable()) for each in columns)


def _numeric_columns(
    metric: MetricDefinition,
    decoded: Decoded,
    label: ColumnValues | None,
    outputs: list[ColumnValues],
    thresholds: list[float | None],
) -> tuple[TracedColumn | None, list[TracedColumn]]:
    """Return query expressions for the label and each model's output, converted to numbers.

    A class such as "cat" gets its number from `decoded`. The label is None if it is not needed.
    """
    if metric.of_draws:
        scores = (each.meaning(metric.of_draws(*draws.unpacked(each.cells))) for each in outputs)
        return None, [TracedColumn(each, of_model=True) for each in scores]
    if decoded.truth is None or label is None:
        return None, [TracedColumn(each.numbers(), of_model=True) for each in outputs]
    are_whole = all(each.field.seen.values.dtype.is_integer() for each in (label, *outputs))
    are_whole &= all(each is None for each in thresholds)
    if metric.takes is CLASSES and metric.scorer is Mean and are_whole:
        # Whole numbers have one spelling, so there can be any number of classes.
        truth, own = nw.col(label.field.key), [nw.col(each.field.key) for each in outputs]
    elif metric.takes.output_type == "class":
        truth = label.meaning(decoded.truth)
        own = [_classes(*each) for each in zip(outputs, decoded.runs, thresholds, strict=True)]
    else:
        truth = label.meaning(decoded.truth) if metric.takes.has_classes else label.numbers()
        own = [each.numbers() for each in outputs]
    return (
        TracedColumn(truth, of_model=False, some_values=decoded.truth),
        [
            TracedColumn(each, of_model=True, some_values=run.values)
            for each, run in zip(own, decoded.runs, strict=True)
        ],
    )


def _classes(output: ColumnValues, decoded: RunOutputs, threshold: float | None) -> nw.Expr:
    if threshold is None or output.complete:
        return output.meaning(decoded.values)
    scores = output.cells.numbers()
    below, above = (float(decoded.values[place]) for place in (scores.argmin(), scores.argmax()))
    return nw.when(output.numbers() >= threshold).then(above).otherwise(below)
