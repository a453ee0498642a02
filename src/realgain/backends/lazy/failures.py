"""Give a model the worst score where its output is missing, for data in a query engine.

`metrics.answers.encode` does this for data in memory.
"""

from collections.abc import Sequence

import narwhals as nw

from realgain.backends.lazy.limits import NeedsRows
from realgain.backends.lazy.queries import Frame, fetch
from realgain.backends.lazy.tracing import TracedColumn
from realgain.backends.lazy.values import ColumnValues
from realgain.flags import flag
from realgain.metrics.definition import NOT_NEGATIVE, Decoded, MetricDefinition
from realgain.metrics.summed import Mean

Terms = list[TracedColumn | float]

# For these the largest error seen is the worst, on whichever side of the label it falls.
_SYMMETRIC = ("rmse", "r2")


def with_worst_outputs(
    metric: MetricDefinition,
    decoded: Decoded,
    label: ColumnValues | None,
    truth: TracedColumn | None,
    outputs: list[TracedColumn],
    values: Sequence[ColumnValues],
) -> list[TracedColumn]:
    """Return each model's outputs, with the worst possible one in the place of each blank."""
    if (frame := _failing(values)) is None or _is_unbounded_loss(metric):
        return outputs
    filled = []
    for output, own, run in zip(outputs, values, decoded.runs, strict=False):
        if not own.blanks:
            filled.append(output)
            continue
        if metric.of_draws:
            worst = nw.lit(0.0)
        elif truth is not None and metric.name in _SYMMETRIC:
            errors = [(each.expression - truth.expression).abs() for each in outputs]
            worst = truth.expression + _largest(frame, errors)
        elif run.worst is None or metric.takes.output_type == "number":
            raise NeedsRows(
                f"{flag('missing', 'worst')} with {metric.name}",
                f"Fill in the outputs, or choose another {flag('metric')}.",
            )
        elif truth is None or label is None:
            worst = nw.lit(float(run.worst(None)))
        elif metric.name == "accuracy":
            worst = truth.expression + 1
        else:
            worst = label.meaning(run.worst(decoded.truth))
        filled.append(_unless_blank(output, own, worst))
    return filled


def with_worst_terms(
    metric: MetricDefinition, terms: list[Terms], values: Sequence[ColumnValues]
) -> list[Terms]:
    """Return `terms`, each model's loss per row, with missing outputs given the largest loss seen.

    This is for a loss with no worst value, such as squared error. For other metrics, or if no
    output is missing, `terms` is returned unchanged.
    """
    if (frame := _failing(values)) is None or not _is_unbounded_loss(metric):
        return terms
    losses = [loss for (loss,) in terms if isinstance(loss, TracedColumn)]
    pairs = list(zip(losses, values, strict=True))
    seen = [_unless_blank(loss, own, nw.lit(0.0)).expression for loss, own in pairs]
    largest = nw.lit(_largest(frame, seen))
    return [[_unless_blank(loss, own, largest)] for loss, own in pairs]


def _failing(values: Sequence[ColumnValues]) -> Frame | None:
    return next((each.failing for each in values if each.blanks), None)


def _is_unbounded_loss(metric: MetricDefinition) -> bool:
    return metric.scorer is Mean and metric.terms is not None and metric.bounds == NOT_NEGATIVE


def _largest(frame: Frame, columns: list[nw.Expr]) -> float:
    found = fetch(frame.select(**{f"most{i}": each.max() for i, each in enumerate(columns)}))
    return float(max(found.row(0)))


def _unless_blank(column: TracedColumn, values: ColumnValues, worst: nw.Expr) -> TracedColumn:
    filled = nw.when(values.is_blank()).then(worst).otherwise(column.expression)
    return TracedColumn(filled, of_model=True, some_values=column.some_values)
