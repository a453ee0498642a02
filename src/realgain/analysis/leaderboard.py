"""Computes each model's own score, and the range of leaderboard places that it could truly hold."""

import itertools
import math
from collections import Counter
from dataclasses import replace

import numpy as np

from realgain.analysis.family import Family, finite
from realgain.analysis.pairs import ModelPairs, Scope, is_too_small
from realgain.analysis.standings import oriented_scores, standings
from realgain.designs.base import Design
from realgain.designs.datasets import Datasets
from realgain.metrics.definition import MetricDefinition
from realgain.phrases import SMALLEST_P
from realgain.records import Comparison, ModelScore, Ranking
from realgain.stats.ranks import critical_difference, friedman


def model_scores(family: Family, pairs: ModelPairs) -> tuple[list[ModelScore], list[Ranking]]:
    """Return (each model's score on each metric and slice of the data, the leaderboards).

    There are leaderboards only if every model was compared with every other, as `rg.rank` does.
    """
    models, rankings = [], []
    for scope, within in itertools.groupby(family.results, lambda each: each[0].scope):
        scores = [own_score(scope, name, own_level(name, pairs, family)) for name in pairs.models]
        if pairs.all_pairs:
            scores, ranking = _ranked(scope, scores, [each[1] for each in within], family.alpha)
            rankings.append(ranking)
        models += scores
    return models, rankings


def own_level(model: str, pairs: ModelPairs, family: Family) -> float:
    """Return the significance level (0.05 for 95%) of the confidence interval of a model's score.

    If the model was picked from among several tried, the level is divided by their number. That
    widens the interval, since the pick may owe its score to luck.
    """
    is_picked = pairs.all_pairs or model != pairs.models[0]
    tried = pairs.tried if is_picked and family.correction != "none" else None
    return family.alpha / (tried or 1)


def own_score(scope: Scope, model: str, level: float) -> ModelScore:
    """Return one model's score on one metric and slice, with its confidence interval.

    `level` is the significance level: 0.05 gives a 95% interval.
    """
    design = scope.design
    value = finite(design.value(model))
    has_interval = value is not None and not is_too_small(value) and not design.obstacle()
    estimate = design.own_estimate(model) if has_interval else None
    ends = estimate.interval(level) if estimate else None
    # Resamples that all agree, as at a perfect score, do not show that the value is certain.
    ends = None if ends and ends[0] == ends[1] and design.metric.is_custom else ends
    low, high = np.clip(ends, *_bounds(design.metric, value)).tolist() if ends else (None, None)
    return ModelScore(
        name=model,
        metric=design.metric.name,
        slice=scope.slice,
        value=value,
        ci_low=low,
        ci_high=high,
    )


def _bounds(metric: MetricDefinition, value: float | None) -> tuple[float, float]:
    """Return the (lowest, highest) limits at which to clip a score's confidence interval."""
    if metric.relative_to is not None:
        return metric.bounds
    # A graded score declares no bounds. It is shown as a percentage only if it is a share.
    low, high = (0, 1) if metric.is_graded and metric.percent else metric.bounds
    # Scores that only happen to lie from 0 to 1 are cut at the good end alone, since cutting the
    # bad end would make a requirement such as `reward>=0` easier to meet.
    ends_at_one = metric.has_only_shares and metric.higher_is_better and (value or 0) <= 1
    return low, 1 if ends_at_one else high


def _ranked(
    scope: Scope, scores: list[ModelScore], comparisons: list[Comparison], alpha: float
) -> tuple[list[ModelScore], Ranking]:
    design = scope.design
    keys = standings(design, [score.name for score in scores])
    beaten: Counter[str] = Counter()
    beats: Counter[str] = Counter()
    for each in comparisons:
        if each.verdict in ("better", "worse"):
            winner, loser = (each.candidate, each.baseline)[
                :: 1 if each.verdict == "better" else -1
            ]
            beats[winner] += 1
            beaten[loser] += 1
    by_name = {score.name: score for score in scores}
    placed = [
        replace(
            by_name[name],
            rank=1 + sum(other < key for other in keys.values()) if key < math.inf else None,
            rank_low=1 + beaten[name],
            rank_high=len(keys) - beats[name],
        )
        for name, key in keys.items()
    ]
    contenders = [name for name in keys if not beaten[name]]
    ranking = Ranking(metric=design.metric.name, slice=scope.slice, contenders=contenders)
    return placed, _with_omnibus(ranking, design, list(keys), alpha)


def _with_omnibus(ranking: Ranking, design: Design, models: list[str], alpha: float) -> Ranking:
    table = None if design.obstacle() else oriented_scores(design, models)
    if table is None:
        return ranking
    mean_ranks, statistic, p_value = friedman(table)
    right_or_wrong = design.noise.sample is not None and design.noise.sample.right_or_wrong
    ranking = replace(
        ranking,
        omnibus="cochran-q" if right_or_wrong else "friedman",
        statistic=statistic,
        df=len(models) - 1,
        p_value=max(p_value, SMALLEST_P),
    )
    if not isinstance(design.noise, Datasets):
        return ranking
    return replace(
        ranking,
        mean_ranks=dict(zip(models, mean_ranks.tolist(), strict=True)),
        critical_difference=critical_difference(len(models), len(table), alpha),
    )
