"""Builds a table of each model's score on each data set or task, marking who beats whom."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from realgain.analysis.family import finite
from realgain.analysis.pairs import ModelPairs, Pair, PairTest, Scope
from realgain.analysis.parts import ScoredRuns
from realgain.analysis.standings import oriented_scores
from realgain.arrays import Floats
from realgain.designs.base import Design
from realgain.designs.datasets import Datasets
from realgain.designs.folds import Folds
from realgain.designs.noise.run_scores import RunScores
from realgain.designs.noise.runs import Runs
from realgain.designs.noise.strata import Strata
from realgain.options import Options
from realgain.phrases import SMALLEST_P
from realgain.records import Cell, Verdict
from realgain.stats import corrections

# More tests than this would take several seconds, for a grid too large to read.
_MOST_TESTS = 10_000


@dataclass(frozen=True)
class Outcome:
    """Whether a pair's second model beat the first on one data set, with the test's p-value."""

    # `p_adjusted` is raised to allow for the number of pairs tested.

    verdict: Verdict
    p_adjusted: float


def correction_within(options: Options) -> str:
    """Name the method that allows for lucky wins when comparing many models on one data set."""
    return "bonferroni" if options.correction in (None, "max-t") else str(options.correction)


def outcomes(
    tests: Mapping[Pair, tuple[float, bool]], options: Options, hidden: int = 0
) -> dict[Pair, Outcome]:
    """Judge each pair of models on one data set: the second is better, worse or inconclusive.

    `tests` maps a pair to (its p-value, whether its second model leads). `hidden` counts the pairs
    with a model that was tried but not reported: the more pairs, the stricter each test.
    """
    p_values = np.maximum([p for p, _ in tests.values()], SMALLEST_P)
    corrected = corrections.correct(correction_within(options), p_values, hidden, options.alpha)
    return {
        pair: Outcome("inconclusive" if p >= options.alpha else "better" if leads else "worse", p)
        for (pair, (_, leads)), p in zip(tests.items(), corrected.p_adjusted.tolist(), strict=True)
    }


def with_outcomes(cells: Sequence[Cell], found: Mapping[Pair, Outcome]) -> list[Cell]:
    """Return `cells`, each model's result on one data set, with the verdicts in `found` added.

    A tested model that no other is shown to beat is marked as a `contender`.
    """
    tested = set(itertools.chain(*found))
    beaten = {
        pair[outcome.verdict == "worse"]
        for pair, outcome in found.items()
        if outcome.verdict != "inconclusive"
    }
    marked = []
    for cell in cells:
        own = found.get((cell.baseline, cell.model))
        marked.append(
            replace(
                cell,
                contender=cell.model not in beaten if cell.model in tested else None,
                verdict=own.verdict if own else None,
                p_adjusted=own.p_adjusted if own else None,
            )
        )
    return marked


def grid_of(scope: Scope, pairs: ModelPairs, options: Options) -> list[Cell]:
    """Return the cells of the report's table of models by data sets (or tasks), for one metric.

    Each cell has one model's score and verdict on one data set. Empty if there are no data sets.
    """
    parts, models = _parts(scope), pairs.models
    shown = math.comb(len(models), 2)
    hidden = math.comb(len(models) + (pairs.tried or pairs.shown) - pairs.shown, 2) - shown
    cells, ranks = [], _ranks(scope.design, models)
    for part in parts:
        own = [_cell(part, model, models[0], scope.design.metric.name) for model in models]
        own = [replace(cell, rank=ranks.get((cell.dataset, cell.model))) for cell in own]
        tests = _tests(part, own) if shown * len(parts) <= _MOST_TESTS else {}
        if any(cell.value is not None for cell in own):
            cells += with_outcomes(own, outcomes(tests, options, hidden))
    return cells


def _ranks(design: Design, models: Sequence[str]) -> dict[tuple[str, str], float]:
    """Return each model's rank (1 is best) on each data set, keyed by (data set, model).

    The dict is empty unless the models are compared across data sets, and have a score on each.
    """
    if not isinstance(design.noise, Datasets) or (table := oriented_scores(design, models)) is None:
        return {}
    from scipy.stats import rankdata

    places = itertools.product(design.noise.estimand.sizes, models)
    return dict(zip(places, rankdata(-table, axis=1).ravel().tolist(), strict=True))


def _parts(scope: Scope) -> list[Scope]:
    """Split a comparison of models on one metric into one comparison per data set or task."""
    noises = [each.noise for each in (scope.design, *scope.others)]
    views = [noise.tasks for noise in noises if isinstance(noise, Strata)]
    if len(views) < len(noises):
        return [Scope(design, name) for name, design in scope.parts().items()]
    return [
        Scope(Design(noise), name, others=tuple(Design(other[name]) for other in views[1:]))
        for name, noise in views[0].items()
    ]


def _repeated_scores(design: Design, model: str) -> Floats | None:
    """Return the model's score in each run or cross-validation fold; None if there are neither."""
    match design.noise:
        case RunScores() as noise:
            return noise.scores[model]
        case Runs() as noise:
            return noise.seeds_alone.scores[model]
        case Folds() as noise:
            return noise.sample.scores[model]
    return None


def _cell(part: Scope, model: str, baseline: str, metric: str) -> Cell:
    scores, noise = _repeated_scores(part.design, model), part.design.noise
    return Cell(
        dataset=str(part.slice),
        model=model,
        metric=metric,
        baseline=baseline,
        value=finite(part.design.value(model)),
        sd=finite(scores.std(ddof=1)) if scores is not None and len(scores) > 1 else None,
        runs=None if scores is None else len(scores),
        failed_runs=noise.failed[model] if isinstance(noise, ScoredRuns) else 0,
    )


def _tests(part: Scope, cells: Sequence[Cell]) -> dict[Pair, tuple[float, bool]]:
    noise = part.design.noise
    # One run does not show how far a second would land from it.
    models = [c.model for c in cells if c.runs not in (0, 1) and not c.failed_runs]
    # A slice needs six rows, but five folds are a whole evaluation.
    part = replace(part, slice=None) if isinstance(noise, Folds) else part
    tests = {}
    for pair in itertools.combinations(models, 2):
        found = PairTest.run(part, None, *pair).inference
        if found.p_value is not None:
            is_higher = (found.leaning or found.estimate) > 0
            tests[pair] = float(found.p_value), is_higher == part.design.metric.higher_is_better
    return tests
