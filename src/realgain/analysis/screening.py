"""Computes how much each row raises or lowers each model's score, for the checks to use."""

import itertools

import numpy as np

from realgain.analysis.analysis import Analysis
from realgain.analysis.standings import standings
from realgain.arrays import Floats

# Leaving out each row in turn calls a custom metric once for each.
_MOST_CUSTOM_ROWS = 5000
_MOST_PAIRS = 10


def row_parts(analysis: Analysis) -> list[tuple[Floats, Floats]]:
    """Return how much each row adds to each model's score, for a few pairs of models.

    Each item is (the baseline's array, the candidate's array) for one metric. Checks use these
    arrays to spot rows that are not independent, such as one patient's.
    """
    by_metric = []
    for design in (scope.design for scope in analysis.scopes if scope.slice is None):
        if design.metric.is_custom and design.rows > _MOST_CUSTOM_ROWS:
            continue
        places = list(standings(design, analysis.pairs.models))
        if analysis.pairs.all_pairs:
            pairs = list(itertools.pairwise(places))
        else:
            baseline = analysis.pairs.models[0]
            pairs = [(baseline, name) for name in places if name != baseline]
        by_metric.append([(design, pair) for pair in pairs])
    parts = []
    for design, pair in [*itertools.chain(*zip(*by_metric, strict=True))][:_MOST_PAIRS]:
        if not all(np.isfinite(design.value(name)) for name in pair):
            continue
        first, second = map(design.row_influence, pair)
        if first is None or second is None or len(first) != len(analysis.dataset.examples):
            continue
        if np.isfinite(first.sum() + second.sum()) and np.ptp(second - first):
            parts.append((first, second))
    return parts
