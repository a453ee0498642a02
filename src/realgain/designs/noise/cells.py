"""Compares models on a benchmark that has one score for each training run on each task."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from realgain.arrays import Floats
from realgain.designs.description import Description, PlanUnit, chart_of_parts
from realgain.designs.estimands.suite import SuiteMean
from realgain.designs.estimate import Estimate
from realgain.designs.hypothesis_test import HypothesisTest
from realgain.designs.noise.base import NoiseModel
from realgain.designs.noise.run_scores import RunScores, Seeds, runs_in_words
from realgain.designs.noise.strata import STRATIFIED_T
from realgain.page_records import ChartData
from realgain.phrases import count, quoted
from realgain.stats.improvement import design_effect, score_interval, win_shares
from realgain.stats.inference import Inference
from realgain.stats.resampling import Resampling
from realgain.stats.round_off import ROUND_OFF
from realgain.stats.split_rule import Part
from realgain.stats.stratified import satterthwaite
from realgain.stats.student import FEW_RUNS


def runs_within_tasks(suite: SuiteMean, seeds: Seeds, resampling: Resampling) -> NoiseModel:
    """Return the object that compares models on a benchmark with a score for each task and run.

    `seeds` names each model's training runs. If a model has several, each is taken to be one
    trained model that was scored on all the tasks.
    """
    if all(len(own) > 1 for own in seeds.values()):
        return _SpanningRuns(suite, seeds, resampling)
    return Cells(suite, seeds, resampling)


def _spanning(suite: SuiteMean, seeds: Seeds) -> set[str]:
    """Return the models whose runs were each scored on several tasks."""
    return {name for name, own in seeds.items() if len(own) > 1 or name in suite.gapped}


def _with_improvement(result: Inference, noise: "_SpanningRuns | Cells", *pair: str) -> Inference:
    return replace(result, extras_at=partial(_improvement, noise, pair[0], pair[1]))


def _improvement(
    noise: "_SpanningRuns | Cells", baseline: str, candidate: str, level: float
) -> dict[str, float]:
    """Return the probability that a candidate's run beats a baseline's run on a random task.

    The dict holds it and both ends of its confidence interval (95% if `level` is 0.05).
    """
    suite, sign = noise.estimand, noise.estimand.metric.sign
    tasks = list(zip(suite.cells[candidate], suite.cells[baseline], strict=True))
    wins, losses = zip(*(win_shares(sign * new, sign * old) for new, old in tasks), strict=True)
    shares = SuiteMean(suite.metric, suite.tasks, {candidate: wins, baseline: losses}, suite.gapped)
    chance, seeds = shares.value(candidate), {name: noise.seeds[name] for name in shares.cells}
    # The chance errs as the candidate's mean share less the baseline's does.
    of_shares = runs_within_tasks(shares, seeds, noise.resampling)
    error = replace(of_shares.estimate(candidate, baseline), value=chance)
    varies = error.defined and error.variance > ROUND_OFF**2
    runs = [(len(new), len(old)) for new, old in tasks]
    # A run that spans the tasks may win them all together.
    linked = [design_effect(suite.by_run(m, suite.cells[m])) for m in _spanning(suite, seeds)]
    ends = [*score_interval(chance, runs, max([1.0, *linked]), level)]
    ends += (varies and error.t_test("t").interval(level)) or ()
    return {
        "probability_of_improvement": chance,
        "probability_low": max(min(ends), 0.0),
        "probability_high": min(max(ends), 1.0),
    }


def _described(suite: SuiteMean) -> Description:
    runs = runs_in_words([len(cell) for own in suite.cells.values() for cell in own])
    return Description(
        kind="run-scores",
        included="retraining with new seeds, on these same tasks, each counting equally",
        excluded=("new tasks", "new examples"),
        words=(f"{count(len(suite.tasks), 'task')} counted equally", runs),
        runs=suite.rows,
        tasks=len(suite.tasks),
    )


class _SpanningRuns(RunScores):
    """Compares models whose runs were each scored on every task, by one overall score per run."""

    estimand: SuiteMean

    def __init__(self, suite: SuiteMean, seeds: Seeds, resampling: Resampling) -> None:
        means = {name: np.mean(suite.terms(name), axis=0) for name in seeds}
        scores = {name: own + (suite.value(name) - own.mean()) for name, own in means.items()}
        super().__init__(suite, scores, seeds, resampling)

    def run(self, test: HypothesisTest, baseline: str, candidate: str) -> Inference:
        return _with_improvement(super().run(test, baseline, candidate), self, baseline, candidate)

    def obstacle(self) -> str | None:
        return super().obstacle() or self.estimand.obstacle()

    def describe(self, first: Inference) -> Description:
        return _described(self.estimand)


def _pooled(parts: Floats) -> Part:
    """Add up several variances, keeping track of how much data their sum rests on."""
    # `parts` has two rows: the variances, and the degrees of freedom of each.
    variances, dfs = parts
    return Part(
        float(variances.sum()), satterthwaite(variances, dfs) if variances.any() else math.inf
    )


class Cells(NoiseModel):
    """Compares models on a benchmark where they were trained several times for each task.

    Each training run gives one score. Some models (`spanning`) may instead have runs that were each
    scored on every task.
    """

    estimand: SuiteMean
    tests = (STRATIFIED_T,)
    flaw = "takes each run to have been scored on every task"
    unit = "run"
    remedy = "Train each model with at least two seeds on every task."

    def __init__(self, suite: SuiteMean, seeds: Seeds, resampling: Resampling) -> None:
        self.estimand, self.seeds, self.resampling, self.units = (
            suite,
            seeds,
            resampling,
            suite.rows,
        )
        self.spanning = _spanning(suite, seeds)
        self._known_parts: dict[str, Floats] = {}

    def run(self, test: HypothesisTest, baseline: str, candidate: str) -> Inference:
        return _with_improvement(super().run(test, baseline, candidate), self, baseline, candidate)

    def estimate(self, model: str, baseline: str | None = None) -> Estimate:
        value = self.estimand.difference(model, baseline)
        sides = [self._parts(name) for name in filter(None, (model, baseline))]
        whole, fewest = _pooled(np.hstack(sides)), [1 + side[1].min() for side in sides]
        if min(fewest) >= min(FEW_RUNS, max(fewest)):
            return Estimate(value, *whole)
        # As in Welch's test, a few runs beside many get the split rule.
        few, many = (_pooled(sides[place]) for place in np.argsort(fewest))
        return Estimate(value, whole.variance, many.df, rough=(few,))

    def _parts(self, model: str) -> Floats:
        """Return how much each task adds to the variance of the model's overall score."""
        # A column per task: the variance in row 0, and its degrees of freedom in row 1.
        if model not in self._known_parts:
            cells = self.estimand.terms(model)
            parts = [(c.var(ddof=1) / len(c) / len(cells) ** 2, len(c) - 1) for c in cells]
            if model in self.spanning:
                # Each run was scored on every task, so the tasks share a single column.
                means = self.estimand.by_run(model, cells).mean(0)
                variances, dfs = np.array(parts).T
                # Linked tasks add no degrees of freedom, and a noisy one that lost runs has fewer.
                df = variances.sum() / (variances / dfs).sum() if variances.any() else dfs.min()
                parts = [(means.var(ddof=1) / len(means), df)]
            self._known_parts[model] = np.array(parts).T
        return self._known_parts[model]

    def obstacle(self) -> str | None:
        for name, cells in self.estimand.cells.items():
            for task, cell in zip(self.estimand.tasks, cells, strict=True):
                if len(cell) < 2:
                    return f"{name} has only one run of task {quoted([task])}"
        return self.estimand.obstacle()

    def chart(self, baseline: str, candidate: str) -> ChartData:
        old, new = (self.estimand.cells[name] for name in (baseline, candidate))
        gaps = np.array([b.mean() - a.mean() for a, b in zip(old, new, strict=True)])
        return chart_of_parts(
            "task", dict(zip(self.estimand.tasks, map(len, new), strict=True)), gaps
        )

    def plan_unit(self) -> PlanUnit:
        return PlanUnit("runs", None, note="The runs are those of each model on each task.")

    def explain(self, test: HypothesisTest, result: Inference, *pair: str) -> str:
        return "Stratified t-test: each task counts equally, and adds the noise of its own runs."

    def describe(self, first: Inference) -> Description:
        return _described(self.estimand)
