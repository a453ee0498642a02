"""Compares models that were each trained several times, from each run's per-example outputs."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from realgain.arrays import Floats, Ints, sum_by
from realgain.designs import sample_tests
from realgain.designs.description import Caveat, Description
from realgain.designs.estimands.pooled import Pooled
from realgain.designs.estimate import GROUP, RUN, Estimate, error_terms
from realgain.designs.hypothesis_test import HypothesisTest
from realgain.designs.noise.independent import Independent
from realgain.designs.noise.run_scores import RunScores, Seeds, by_source
from realgain.designs.structure import Grouping
from realgain.flags import flag
from realgain.metrics.scorer import Units
from realgain.page_records import ChartData
from realgain.stats import half_samples, ranks, two_way
from realgain.stats.inference import Inference, less_certain, no_verdict
from realgain.stats.influence import effective_df
from realgain.stats.round_off import ROUND_OFF

# The fewest units from which half-samples can measure a variance.
_LEAST_BLOCKS = 8
# Half-samples give a rougher variance than the jackknife, and replace it only if this much larger.
_CLEARLY_LARGER = 1.25

TWO_WAY_T = HypothesisTest(
    name="two-way-t",
    run=lambda noise, *pair: noise.two_way_t(*pair),
    reason="Two-way t-test: it counts the noise of both retraining and the test set.",
    citation="a t-test whose variance adds that of retraining to that of the test set, with "
    "approximate degrees of freedom (Satterthwaite 1946)",
    needs=lambda _: f"several runs ({flag('run')}), each with an output for every example",
)


class _Sources(NamedTuple):
    tables: Mapping[int, Floats]
    noise: two_way.TwoWayNoise
    are_blocks: bool
    """The tables' columns are blocks of units, and not the units themselves."""


class Runs(Independent):
    """Compares models that were each trained several times, from each run's per-example outputs.

    It allows for luck both in training and in which examples are in the test set.
    """

    estimand: Pooled
    flaw = "leaves out the test set's noise"

    def __init__(self, estimand: Pooled, grouping: Grouping | None, seeds: Seeds) -> None:
        super().__init__(estimand, grouping, TWO_WAY_T)
        scores = {name: estimand.run_values(name) for name in estimand.runs}
        self.seeds_alone = RunScores(estimand, scores, seeds, estimand.resampling)
        self._tables: dict[str, Floats] = {}
        self._block_tables: dict[str, Floats] = {}
        self._rows = Runs(estimand, None, seeds) if grouping else None

    def without_groups(self) -> "Runs":
        return self._rows or self

    def _sources(self, model: str, baseline: str | None) -> _Sources:
        """Measure how much `model`'s lead over `baseline` varies across runs and examples.

        Returns that, with the tables of scores (runs × examples or groups) used to measure it.
        """
        # There is one table of differences if the models used the same seeds, and otherwise a table
        # for each model.
        groups, estimand, seeds = self.groups, self.estimand, self.seeds_alone.seeds
        for name in {model, baseline or model} - self._tables.keys():
            self._tables[name] = two_way.pseudo_values(estimand.influences(name, groups))
            if not estimand.metric.smooth and self.units >= _LEAST_BLOCKS:
                self._block_tables[name] = self._on_blocks(name)
        tables = by_source(self._tables, seeds, model, baseline)
        df = effective_df(groups.shares, groups.counts) if groups else estimand.df
        noise = two_way.two_way_noise([*tables.values()], df)
        if self._block_tables:
            blocks = by_source(self._block_tables, seeds, model, baseline)
            rougher = two_way.two_way_noise([*blocks.values()], min(df, blocks[RUN].shape[1] - 1))
            # On the same blocks the two methods agree closely, unless the jackknife fails.
            summed = two_way.two_way_noise([*map(self._summed_by_block, tables.values())], df)
            if rougher.variance > max(noise.variance, _CLEARLY_LARGER * summed.variance):
                return _Sources(blocks, rougher, are_blocks=True)
        return _Sources(tables, noise, are_blocks=False)

    @cached_property
    def _block(self) -> Ints:
        """Split the rows (or groups) into random blocks, and return each one's block number."""
        # The uncertainty of a metric such as a median cannot be measured by leaving out one row at
        # a time. The blocks are random because the examples may be sorted by their content.
        return np.random.default_rng(0).permutation(half_samples.blocks(self.units))

    def _summed_by_block(self, table: Floats) -> Floats:
        values, size = table.mean(axis=1, keepdims=True), self._block.max() + 1
        sums = np.array([sum_by(self._block, run) for run in table - values])
        return values + sums * math.sqrt(size * (size - 1) / (self.units * (self.units - 1)))

    def _on_blocks(self, model: str) -> Floats:
        """Return the model's scores: a row per training run and a column per block of examples.

        The blocks are random, non-overlapping subsets of the test set.
        """
        # The scores are estimates (pseudo-values): they average to the run's value.
        blocks = Units.groups(self._block[(self.groups or self.estimand.examples).of_example])
        rows, size = [], len(blocks)
        for run in self.estimand.runs[model]:
            terms = half_samples.error_terms(run.scorers[model].resampler(blocks), size)
            rows.append(run.value(model) + math.sqrt(size * (size - 1)) * (terms - terms.mean()))
        return np.array(rows)

    def estimate(self, model: str, baseline: str | None = None) -> Estimate:
        value = self.estimand.difference(model, baseline)
        if self.units < 2:
            return Estimate(value, math.nan, 0)
        tables, noise, are_blocks = self._sources(model, baseline)
        shared = {k: error_terms(each.mean(axis=1)) for k, each in tables.items() if len(each) > 1}
        if self.grouping and noise.units > 0 and not are_blocks:
            terms = error_terms(np.sum([each.mean(axis=0) for each in tables.values()], axis=0))[1]
            share = max(1 - noise.residual.sum() / noise.units, 0)
            shared[GROUP] = self.grouping.partition.present(), terms * math.sqrt(share)
        df = noise.df if noise.variance > 0 else 1
        return Estimate(value, noise.variance, df, shared, noise.few_runs)

    def two_way_t(self, baseline: str, candidate: str) -> Inference:
        """Test whether the models differ by more than lucky seeds and a lucky test set explain."""
        # With grouped rows, the result is never more certain than it would be without the groups.
        result = self._on_own_units(baseline, candidate)
        if self._rows is None or result.p_value is None:
            return result
        floor = self._rows.two_way_t(baseline, candidate)
        if result.standard_error and floor.standard_error:
            worth = min(1.0, (floor.standard_error / result.standard_error) ** 2)
            result = replace(result, effective_rows=round(self.estimand.rows * worth))
        return less_certain(result, floor)

    def _on_own_units(self, baseline: str, candidate: str) -> Inference:
        gap = self.estimand.difference(candidate, baseline)
        noise = self._sources(candidate, baseline).noise
        size = float(sum(np.abs(self._tables[name]).mean() for name in (baseline, candidate)))
        if not math.isfinite(size):
            return no_verdict(TWO_WAY_T.name, gap, sample_tests.FRAGILE)
        if noise.standard_error > ROUND_OFF * size:
            return sample_tests.standardised(two_way.two_way_t(gap, noise), self.units)
        if abs(gap) > ROUND_OFF * size:
            return ranks.unanimous(gap, self.units)
        return sample_tests.tie(TWO_WAY_T, identical=not self.differing_units(baseline, candidate))

    def _run_general(self, test: HypothesisTest, baseline: str, candidate: str) -> Inference:
        return self.seeds_alone.run(test, baseline, candidate)

    def caveat(self, test: HypothesisTest, baseline: str, candidate: str) -> Caveat | None:
        return self.seeds_alone.caveat(test, baseline, candidate)

    def chart(self, baseline: str, candidate: str) -> ChartData:
        return self.seeds_alone.chart(baseline, candidate, self.estimand.rows)

    def tested_units(self, test: HypothesisTest, candidate: str) -> tuple[int, str]:
        if test is TWO_WAY_T:
            return self.units, self.unit
        return self.seeds_alone.tested_units(test, candidate)

    def explain(self, test: HypothesisTest, result: Inference, *pair: str) -> str:
        reason, share = self.seeds_alone.explain(test, result, *pair), result.seed_share
        if share is None or all(len(self.estimand.runs[name]) == 1 for name in pair):
            return reason
        helps = "runs" if share > 0.5 else "groups" if self.groups else "examples"
        return (
            f"{reason} Seeds are {'' if self.seeds_alone.matched(*pair) else 'not '}matched. "
            f"About {share:.0%} of the uncertainty comes from seeds and {1 - share:.0%} from the "
            f"test set, so more {helps} would help most."
        )

    def describe(self, first: Inference) -> Description:
        runs, examples = self.seeds_alone.describe(first), super().describe(first)
        units = "groups" if self.groups else "examples"
        return replace(
            examples,
            kind="runs",
            included=f"retraining with new seeds, on new {units} like these",
            excluded=("new training data", "another domain"),
            words=(*runs.words, *examples.words),
            runs=runs.runs,
        )
