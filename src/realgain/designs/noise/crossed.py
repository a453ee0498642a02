"""Compares models when rows are grouped in two ways at once, such as by rater and by document."""

import math
from dataclasses import replace

from realgain.designs.description import Description, PlanUnit
from realgain.designs.estimands.pooled import Pooled
from realgain.designs.estimate import GROUP, SECOND_GROUP, Estimate
from realgain.designs.hypothesis_test import HypothesisTest
from realgain.designs.noise.base import NoiseModel
from realgain.designs.noise.groups import Groups
from realgain.designs.noise.independent import groups_in_words
from realgain.designs.structure import Partition
from realgain.errors import InputError
from realgain.flags import flag
from realgain.stats.inference import Inference, less_certain
from realgain.stats.influence import effective_df
from realgain.stats.split_rule import Part

# It takes the worth of three equally busy raters to say anything about raters in general.
_LEAST_DF = 2

CROSSED_T = HypothesisTest(
    name="crossed-t",
    run=lambda noise, *pair: noise.crossed_t(*pair),
    reason="Crossed t-test: it counts the noise of both groupings.",
    citation="a t-test on a two-way cluster-robust variance (Cameron et al. 2011)",
    needs=lambda _: f"two groupings that cross, each named with {flag('group')}",
)


class Crossed(NoiseModel):
    """Compares models when rows are grouped in two ways, such as by test item and by rater.

    It allows for luck in both which items and which raters were picked.
    """

    # The grouping with more values is called the items, and the other the raters.

    estimand: Pooled
    tests = (CROSSED_T,)
    flaw = "counts one grouping at most"

    def __init__(self, items: Groups, raters: Partition) -> None:
        self.estimand, self.items = items.estimand, items
        self.unit, self.units = items.unit, items.units
        self.groups, self.grouped_by = items.groups, items.grouped_by
        self.raters = self.estimand.grouping(raters)
        self._cells = self.estimand.grouping(raters.crossed_with(items.grouping.partition))

    def estimate(self, model: str, baseline: str | None = None) -> Estimate:
        raters, items, cells = (
            self.estimand.estimate(model, baseline, each)
            for each in (self.raters, self.items.grouping, self._cells)
        )
        if not (raters.defined and items.defined and cells.defined):
            return Estimate(items.value, math.nan, 0)
        # Each of the two variances holds the cells' own noise, which is to count once.
        rest = max(items.variance - cells.variance, 0)
        shared = {}
        if GROUP in items.shared:  # A bootstrap does not say which units the error comes from.
            units, terms = items.shared[GROUP]
            share = math.sqrt(rest / items.variance) if rest else 0
            shared = {SECOND_GROUP: raters.shared[GROUP], GROUP: (units, terms * share)}
        rough = (Part(raters.variance, raters.df),)
        return Estimate(items.value, raters.variance + rest, items.df, shared, rough)

    def crossed_t(self, baseline: str, candidate: str) -> Inference:
        """Test whether two models' scores differ, when rows are grouped both by item and by rater.

        The test allows for chance in which items and which raters were picked. Its p-value is never
        smaller than that of a test that allows for the items alone.
        """
        floor, gap = self.items.infer(baseline, candidate), self.estimate(candidate, baseline)
        if floor.identical is not None or floor.p_value is None or not gap.variance > 0:
            return replace(floor, test=CROSSED_T.name) if floor.noise is None else floor
        result = less_certain(gap.t_test(CROSSED_T.name), floor)
        return replace(result, effect_size=floor.effect_size, outcomes=floor.outcomes)

    def own_estimate(self, model: str) -> Inference | None:
        own, floor = super().own_estimate(model), self.items.own_estimate(model)
        return less_certain(own, floor) if own and floor else floor

    def obstacle(self) -> str | None:
        raters = self.raters.units
        if (df := effective_df(raters.shares, raters.counts)) < _LEAST_DF:
            return (
                f"{self._raters_in_words} count as {df + 1:.2g} equal ones, and {_LEAST_DF + 1} "
                "are needed; for a result about these very ones, leave out that grouping"
            )
        return self.items.obstacle()

    def without_groups(self) -> NoiseModel:
        return self.items.without_groups()

    def differing_units(self, baseline: str, candidate: str) -> int | None:
        return self.items.differing_units(baseline, candidate)

    @property
    def _raters_in_words(self) -> str:
        return groups_in_words(len(self.raters.units), self.raters.partition.by)

    def plan_unit(self) -> PlanUnit:
        raise InputError(
            "A plan cannot say how to divide new rows between two groupings. Plan with each "
            f"{flag('group')} alone: it takes at least as many groups as each plan asks for."
        )

    def more_data(self) -> str:
        return f"More values of {' and '.join(self.raters.partition.by)} are likely to help most."

    def describe(self, first: Inference) -> Description:
        items = self.items.describe(first)
        return replace(items, words=(f"{items.words[0]} crossed with {self._raters_in_words}",))
