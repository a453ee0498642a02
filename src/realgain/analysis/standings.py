"""Order the models on a leaderboard, from best to worst."""

import math
from collections.abc import Sequence

import numpy as np

from realgain.arrays import Floats
from realgain.designs.base import Design
from realgain.designs.datasets import Datasets
from realgain.stats.ranks import friedman
from realgain.stats.round_off import resolution, snapped


def standings(design: Design, models: Sequence[str]) -> dict[str, float]:
    """Return each model's sort key, with the best (lowest) first and undefined values last."""
    table = oriented_scores(design, models) if isinstance(design.noise, Datasets) else None
    if table is None:
        keys = [float(f"{-design.metric.sign * design.value(name):.12g}") for name in models]
    else:
        # Scores from different data sets share no scale, but ranks do.
        keys = friedman(table)[0].tolist()
    ordered = sorted(
        (math.inf if math.isnan(key) else key, name) for key, name in zip(keys, models, strict=True)
    )
    return {name: key for key, name in ordered}


def oriented_scores(design: Design, models: Sequence[str]) -> Floats | None:
    """Return a table of scores in which higher is better, with a column for each model.

    Each row is an example, a data set or the like. Scores that differ only by round-off are made
    equal. Return None unless every row has a score from every model.
    """
    table = design.shortcuts.score_table(models)
    if table is None or not np.isfinite(table).all():
        return None
    tolerances, gaps = resolution(table.ravel()), np.diff(np.sort(table, axis=1), axis=1)
    # Snapping sorts the whole table, and matters only where two of a unit's scores nearly tie.
    if ((gaps > 0) & (gaps < 10 * tolerances.max())).any():
        table = snapped(table.ravel(), tolerances).reshape(table.shape)
    return design.metric.sign * table
