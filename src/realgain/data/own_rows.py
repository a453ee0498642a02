"""Handles runs that cover different examples, such as models tested on separate samples."""

from dataclasses import replace

import numpy as np
import polars as pl

from realgain.arrays import Bools, Ints
from realgain.data.dataset import Dataset, Run
from realgain.options import Options
from realgain.readers.cells import as_text
from realgain.readers.column import Column


def with_own_rows(dataset: Dataset, *, wide: bool) -> Dataset:
    """Return the data set marked as unpaired, meaning that each model has its own test examples.

    Each run keeps only the examples that it has a row for. In a `wide` table (a column for each
    model), it keeps those whose cell is filled in.
    """

    def own(run: Run) -> Run:
        return _with_examples(run).take(~run.blank() if wide else _has_row(run))

    dataset = replace(dataset.with_runs(own), unpaired=True)
    return dataset.take(dataset.answered())


def with_uneven_runs_pooled(dataset: Dataset, options: Options) -> Dataset:
    """Return `dataset` with a model's runs (seeds) merged into one if they cover different rows.

    For example, task A was run with seeds 1 and 2, and task B with 3 and 4. All scores are kept.
    With `missing="drop"`, runs are also merged if one of them failed.
    """
    # If any seed covers two tasks, a task that a seed lacks counts as missing.
    if any(run.example is not None for run in dataset.runs()):
        return dataset
    grids = {name: np.array(list(map(_has_row, runs))) for name, runs in dataset.models.items()}
    needs_every_row = dataset.examples.dataset is None and any(
        grid.sum(axis=1).max() > 1 for grid in grids.values()
    )

    def merged(runs: list[Run], has_row: Bools) -> list[Run]:
        has_row = has_row | needs_every_row
        lost = [run.failed().any() if options.named("step") else run.blank().all() for run in runs]
        loses_runs = options.missing == "drop" and len(runs) > 1 and any(lost)
        return [_pooled(runs, has_row)] if loses_runs or (has_row != has_row[0]).any() else runs

    models = {name: merged(runs, grids[name]) for name, runs in dataset.models.items()}
    return replace(dataset, models=models)


def _has_row(run: Run) -> Bools:
    cells = run.columns()[0]
    return ~run.blank() | (True if cells.rows is None else cells.rows > 0)


def _with_examples(run: Run) -> Run:
    if run.example is not None:
        return run
    return replace(run, example=np.arange(len(run.columns()[0])))


def _pooled(runs: list[Run], has_row: Bools) -> Run:
    """Merge several runs into one that holds all their scores, so an example may have several.

    `has_row[i, j]` says whether run i has example j. An example in no run gets one blank score.
    """
    has_row[0] |= ~has_row.any(axis=0)
    example, run = np.nonzero(has_row.T)
    places: Ints = run * has_row.shape[1] + example
    scores = {
        name: _stacked([each.scores[name] for each in runs]).take(places) for name in runs[0].scores
    }
    seeds = tuple(each.seed for each in runs)
    return Run(seed=None, example=example, merged_from=run, merged_seeds=seeds, scores=scores)


def _stacked(columns: list[Column]) -> Column:
    values = [cells.values for cells in columns]
    if len({each.dtype for each in values}) > 1:
        values = list(map(as_text, values))
    rows = [cells.row_numbers() for cells in columns]
    origin = " or ".join(dict.fromkeys(cells.origin for cells in columns))
    return replace(columns[0], values=pl.concat(values), origin=origin, rows=np.concatenate(rows))
