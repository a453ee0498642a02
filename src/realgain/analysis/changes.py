"""Finds the examples on which a candidate did better (fixed) or worse (broke)."""

import json
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from realgain.analysis.outlines import outlined
from realgain.arrays import Floats, Ints, is_binary
from realgain.columns.contents import is_whole
from realgain.data.dataset import Dataset, Examples, Run
from realgain.data.slices import slice_levels
from realgain.designs.sample import Sample
from realgain.metrics.answers import encode
from realgain.metrics.definition import MetricDefinition
from realgain.metrics.scorer import Answers
from realgain.metrics.shapes import Shape
from realgain.metrics.summed import Mean, Summed
from realgain.options import Options
from realgain.page_records import ChangeCounts, Changes
from realgain.phrases import shorten
from realgain.readers.cells import as_text, gather
from realgain.readers.column import Classes, Column

_MOST_VALUES_FOR_SPREAD = 20_000  # A sample this large gives the scores' range well enough.
_MOST_OUTLINED = 1_000  # Each way. A page has no room for more.
_LONGEST_LIST = 30  # A cell shows this many of a list's items.
_OWN_COLUMNS = ("model", "change", "input", "label", "baseline", "candidate", "gain", "row")


def scores_each_example(rows: Sample) -> bool:
    """Whether the metric can say which of two models did better on a single example."""
    metric, scorer = rows.metric, next(iter(rows.scorers.values()))
    is_known = metric.takes.merit is not None or isinstance(scorer, Mean | Summed)
    return not metric.is_custom and (is_known or metric.smooth)


def find_changes(dataset: Dataset, options: Options, pair: Sample) -> Changes:
    """Return the examples on which the candidate did better or worse than the baseline.

    `pair` holds the two models' outputs for one metric, the baseline first.
    """
    metric = pair.metric
    before, after = _merits(dataset, options, pair)
    baseline, candidate = pair.answers
    gains = after - before
    if metric.scorer is not Mean:  # An example's rank also moves when only the others change.
        gains = np.where(pair.differing(baseline, candidate), gains, 0)
    least = None if is_binary(before) and is_binary(after) else _least_move(before, after)
    changed = np.flatnonzero(np.abs(gains) > (least or 0))
    columns = _example_columns(dataset.examples, metric, changed)
    for role, name in (("baseline", baseline), ("candidate", candidate)):
        columns[role] = _outputs(dataset.models[name][0], metric, changed)
    signs = np.sign(gains[changed])
    partitions = {column.name: slice_levels(column) for column in dataset.examples.slices}
    counts = [_counts(name, parts, changed, signs) for name, parts in partitions.items()]
    if classes := _classes(dataset.examples, metric):
        counts.insert(0, _counts(None, classes, changed, signs))
    rows = _largest(changed, gains) if metric.takes.output_type == "nested" else changed[:0]
    outlines, legend = outlined(dataset, pair, rows, [before, after])
    return Changes(
        baseline=baseline,
        candidate=candidate,
        metric=metric.name,
        examples=pl.DataFrame(
            {**columns, "gain": gains[changed], "row": dataset.examples.position[changed]}
        ),
        least=least,
        unit=_unit(metric),
        counts=counts,
        outlines=dict(zip(dataset.examples.position[rows].tolist(), outlines, strict=False)),
        legend=legend,
    )


def _unit(metric: MetricDefinition) -> str:
    """Return the text to print after a change in one example's score, as in "+12.5 points".

    It is empty unless the change is shown multiplied by 100.
    """
    if metric.scorer is Mean or not metric.takes.merit:  # The gain is in the metric itself.
        return " points" * metric.percent
    return "% of the ranking" * metric.takes.ranked


def _largest(changed: Ints, gains: Floats) -> Ints:
    """Return the indexes of the few `changed` examples that improved most or worsened most."""
    ordered = changed[np.argsort(gains[changed], kind="stable")]
    return np.union1d(ordered[:_MOST_OUTLINED], ordered[-_MOST_OUTLINED:])


def _merits(dataset: Dataset, options: Options, pair: Sample) -> list[Floats]:
    """Return how well each model did on each example taken alone. Higher is better."""
    metric, answers, size = pair.metric, pair.answers, len(dataset.examples)
    merit = metric.takes.merit
    if metric.scorer is Mean:
        return [metric.sign * _by_example(each, each.output) for each in answers.values()]
    if merit and metric.terms:
        runs = encode(replace(metric, scorer=Mean, terms=merit), dataset, options).runs
        return [_by_example(runs[name][0], runs[name][0].output) for name in answers]
    if merit:
        unit = size if metric.takes.ranked else 1  # places in the ranking, as a share
        return [_by_example(a, merit(a.truth, a.output) / unit) for a in answers.values()]
    with np.errstate(all="ignore"):
        values = [_alone(pair, name) for name in answers]
    # F1 is undefined on a sentence without entities in which none was predicted, which is perfect.
    undefined = 1 if Shape.TAGS in metric.takes.shapes and metric.higher_is_better else 0
    return [metric.sign * np.nan_to_num(each, nan=undefined, posinf=0, neginf=0) for each in values]


def _alone(rows: Sample, model: str) -> Floats:
    """Return the model's score on each example taken alone.

    If the metric needs many examples, as AUC does, the score is inferred from how the metric
    changes when that example is left out (the jackknife pseudo-value).
    """
    scorer = rows.scorers[model]
    values = scorer.finish(scorer.sums(rows.units)) if isinstance(scorer, Summed) else None
    if values is not None and np.isfinite(values).any():
        return values
    return rows.value(model) + (len(rows.units) - 1) * rows.influence(model).drops


def _by_example(answers: Answers, values: Floats) -> Floats:
    """Return one value for each example, averaging `values` if it has several sampled answers."""
    if len(values) == answers.example[-1] + 1:
        return values
    return np.bincount(answers.example, values) / np.bincount(answers.example)


def _least_move(before: Floats, after: Floats) -> float:
    """Return how far an example's score must change to be listed as fixed or broken.

    Smaller changes are too slight to show. `before` and `after` are the two models' scores.
    """
    # It is 1% of the scores' usual range, or 0.05% of their median if that is more.
    step = -(-len(before) // _MOST_VALUES_FOR_SPREAD)
    values = np.concatenate([before[::step], after[::step]])
    low, middle, high = np.quantile(values, [0.05, 0.5, 0.95])
    spread = (high - low) or np.ptp(values)
    return float(f"{max(spread / 100, abs(middle) / 2000):.1g}")


def _classes(examples: Examples, metric: MetricDefinition) -> Classes | None:
    if examples.label is None or not metric.takes.has_classes:
        return None
    return None if examples.label.values.dtype.is_nested() else examples.label.classes()


def _counts(column: str | None, parts: Classes, changed: Ints, signs: Floats) -> ChangeCounts:
    def count(codes: Ints) -> list[int]:
        return np.bincount(codes + 1, minlength=len(parts.names) + 1)[1:].tolist()

    return ChangeCounts(
        column=column,
        names=parts.names,
        rows=count(parts.codes),
        fixed=count(parts.codes[changed[signs > 0]]),
        broken=count(parts.codes[changed[signs < 0]]),
    )


def _example_columns(
    examples: Examples, metric: MetricDefinition, changed: Ints
) -> dict[str, pl.Series]:
    ids = examples.id or ([examples.dataset] if examples.dataset else [])
    columns = {
        "id": _joined(ids, changed, "/") if ids else pl.Series(examples.position[changed] + 1)
    }
    for role in ("time", "task"):
        if column := examples.column(role):
            columns[role] = _cells(column, changed)
    if examples.inputs:
        columns["input"] = as_text(_joined(examples.inputs, changed, " | "))
    if classes := _classes(examples, metric):
        columns["label"] = pl.Series(classes.names, dtype=pl.String).gather(classes.codes[changed])
    elif examples.label:
        columns["label"] = _numbers_or_cells(examples.label, changed)
    for column in examples.slices:
        name = f"slice {column.name}" if column.name in (*_OWN_COLUMNS, *columns) else column.name
        columns[name] = _cells(column, changed)
    return columns


def _outputs(run: Run, metric: MetricDefinition, changed: Ints) -> pl.Series:
    """Return the model's outputs on the `changed` examples, for display.

    Several sampled answers to one question are joined by commas in one cell.
    """
    index = changed if run.example is None else np.flatnonzero(np.isin(run.example, changed))
    if column := _output_column(run, metric):
        is_class = column is not run.probability and metric.takes.output_type == "class"
        # Under a threshold, a wide table's column holds scores.
        is_class = is_class and (is_whole(column) or not column.is_numeric())
        cells = _cells(column, index) if is_class else _numbers_or_cells(column, index)
    else:
        cells = _likeliest_class(run, index)
    if run.example is None:
        return cells
    draws = pl.DataFrame({"example": run.example[index], "cell": as_text(cells).fill_null("")})
    joined = draws.group_by("example", maintain_order=True).agg(pl.col("cell").str.join(", "))
    return joined["cell"].gather(np.searchsorted(np.sort(changed), changed))


def _output_column(run: Run, metric: MetricDefinition) -> Column | None:
    """Return the column to display as the model's output; None if it has a column per class."""
    if metric.score is not None:
        return run.scores[metric.score]
    if metric.takes.output_type == "probability" and run.class_probabilities:
        return run.output or run.probability
    if metric.takes.output_type == "probability":
        return run.output or run.probability or run.prediction
    return run.output or run.prediction or run.probability or next(iter(run.scores.values()), None)


def _numbers_or_cells(column: Column, index: Ints) -> pl.Series:
    """Return the column's cells at `index`, converting numeric text so that it can be rounded."""
    if (column.from_text or column.values.dtype == pl.String) and column.is_numeric():
        return pl.Series(column.numbers()[index], nan_to_null=True)
    return _cells(column, index)


def _likeliest_class(run: Run, index: Ints) -> pl.Series:
    table = np.array([each.numbers()[index] for each in run.class_probabilities.values()])
    names = pl.Series(list(run.class_probabilities)).gather(table.argmax(axis=0))
    return names + " (" + pl.Series(table.max(axis=0)).round_sig_figs(3).cast(pl.String) + ")"


def _cells(column: Column, index: Ints) -> pl.Series:
    values = gather(column.values, index)
    if values.dtype.is_nested():
        is_list = isinstance(values.dtype, pl.List | pl.Array)
        lists = values.arr.to_list() if isinstance(values.dtype, pl.Array) else values
        cells = (lists.list.head(_LONGEST_LIST + 1) if is_list else values).to_list()
        return pl.Series([_spelled(cell) for cell in cells], dtype=pl.String)
    if column.from_text and values.dtype.is_integer():
        return values.cast(pl.String)
    is_plain = values.dtype.is_numeric() or values.dtype in (pl.String, pl.Boolean)
    return values if is_plain else as_text(values)


def _spelled(cell: object) -> str | None:
    if isinstance(cell, list) and len(cell) > _LONGEST_LIST:
        cell = [*cell[:_LONGEST_LIST], "…"]
    return None if cell is None else shorten(json.dumps(cell, ensure_ascii=False, default=str), 600)


def _joined(columns: Sequence[Column], index: Ints, between: str) -> pl.Series:
    cells = [_cells(column, index) for column in columns]
    if len(cells) == 1:
        return cells[0]
    texts = [as_text(each).fill_null("").alias(str(place)) for place, each in enumerate(cells)]
    return pl.DataFrame(texts).select(pl.concat_str(pl.all(), separator=between)).to_series()
