"""Tests whether two models differ when the rows come in groups, such as patients or documents.

Each model has a single training run.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from realgain.arrays import Floats
from realgain.designs import many_pairs, sample_tests
from realgain.designs.description import chart_of_parts
from realgain.designs.estimands.pooled import Pooled
from realgain.designs.estimate import GROUP, Estimate
from realgain.designs.hypothesis_test import HypothesisTest
from realgain.designs.noise.base import Shortcuts
from realgain.designs.noise.independent import Independent
from realgain.designs.noise.rows import Rows, with_outcomes
from realgain.designs.sample import Sample, values_by_part
from realgain.designs.sample_tests import BOOTSTRAP, PERMUTATION
from realgain.designs.structure import Grouping
from realgain.flags import flag
from realgain.metrics.answers import ModelAnswers
from realgain.metrics.scorer import Units
from realgain.page_records import ChartData
from realgain.stats import weights, wild_cluster
from realgain.stats.binomial import wilson
from realgain.stats.inference import Inference, Interval, Weakest, less_certain, no_verdict
from realgain.stats.influence import Influence
from realgain.stats.mcnemar import mcnemar
from realgain.stats.ranks import unanimous
from realgain.stats.resampling import Resampling
from realgain.stats.student import jackknife

# Beyond these, the chart would be unreadable, or take longer than the verdict did.
_MOST_GROUPS_CHARTED, _MOST_ROWS_CHARTED = 500, 50_000

WILD_CLUSTER = HypothesisTest(
    name="wild-cluster",
    run=lambda noise, *pair: noise.wild_cluster(*pair),
    reason="Wild cluster test: rows in a group move together, so groups are the units.",
    citation="a null-imposed wild cluster bootstrap-t (Cameron et al. 2008) on "
    "leave-one-group-out values with six-point weights (Webb 2023)",
    needs=lambda _: f"groups ({flag('group')}) and a single run of each model",
    from_sums=True,
    resamples=True,
    leaves_one_out=True,
)


def _with_floor(result: Inference, floor: Inference) -> Inference:
    """Return the test result `result`, made no more certain than the test result `floor`.

    It takes the larger p-value, and an interval that covers both.
    """
    noises = [noise for noise in (result.noise, floor.noise) if noise]
    return less_certain(result, floor).changed(noise=Weakest(noises) if noises else None)


class Groups(Independent, Shortcuts):
    """Compares models on rows that come in groups, by resampling whole groups.

    The default test is the wild cluster bootstrap.
    """

    estimand: Pooled
    sample: Sample
    grouping: Grouping
    groups: Units
    flaw = "takes the rows of a group to be independent"

    def __init__(self, estimand: Pooled, grouping: Grouping, sample: Sample | None = None) -> None:
        """Set up the tests on the groups of rows in `grouping`. `estimand` computes the scores.

        Pass `sample` if a database has already summed each group's rows; otherwise that is done
        here.
        """
        super().__init__(estimand, grouping, WILD_CLUSTER, BOOTSTRAP, PERMUTATION)
        self._rows = Rows(estimand)
        self.by_row = self._rows.sample
        self.sample = sample or self.by_row.regrouped(grouping.units)

    def without_groups(self) -> Rows:
        return self._rows

    def estimate(self, model: str, baseline: str | None = None) -> Estimate:
        codes = GROUP, self.grouping.partition.present()
        by_group = Estimate.of(self.sample, model, baseline, codes)
        return by_group.at_least(self._rows.estimate(model, baseline))

    def differing_units(self, baseline: str, candidate: str) -> int | None:
        return self.sample.count_differing(baseline, candidate)

    def default_test(self, baseline: str, candidate: str) -> HypothesisTest:
        return WILD_CLUSTER if self.estimand.metric.smooth else BOOTSTRAP

    def run(self, test: HypothesisTest, baseline: str, candidate: str) -> Inference:
        result = with_outcomes(
            super().run(test, baseline, candidate), self.by_row, baseline, candidate
        )
        if test not in self.tests:
            return result
        if result.identical and self.by_row.differing(baseline, candidate).any():
            result = replace(result, identical=False)
        if not self.estimand.metric.smooth or result.p_value is None:
            return result
        inflation = self._inflation(*self._gaps(baseline, candidate))
        return replace(result, effective_rows=round(self.estimand.rows / inflation))

    def _run_general(self, test: HypothesisTest, baseline: str, candidate: str) -> Inference:
        if test is PERMUTATION:
            result = sample_tests.exchanged(self.sample, baseline, candidate)
            return sample_tests.with_interval_of(result, self.infer(baseline, candidate))
        sample = self.sample if test is BOOTSTRAP else self.by_row
        return sample_tests.run_test(sample, test, baseline, candidate)

    def _gaps(self, baseline: str, candidate: str) -> tuple[Influence, Influence]:
        return self.sample.gap(baseline, candidate), self.by_row.gap(baseline, candidate)

    def wild_cluster(self, baseline: str, candidate: str) -> Inference:
        """Test whether the models differ, by resampling whole groups (the wild cluster bootstrap).

        The p-value is never smaller, nor the interval narrower, than if the rows were independent.
        """
        by_group, by_row = self._gaps(baseline, candidate)
        if not (by_group.defined and by_row.defined):
            return no_verdict(WILD_CLUSTER.name, by_row.value, sample_tests.FRAGILE)
        if self.by_row.right_or_wrong:
            counts = self.by_row.disagreement(baseline, candidate)
            floor = mcnemar(counts.deflated(self._inflation(by_group, by_row)))
        elif settled := sample_tests.without_spread(self.by_row, WILD_CLUSTER, baseline, candidate):
            if settled.p_value == 1:
                return settled
            return less_certain(unanimous(by_row.value, self.units), settled)
        elif self.estimand.is_weighted:
            floor = weights.weighted_t(by_row, right_or_wrong=self.estimand.has_binary_outputs)
        else:
            floor = jackknife(by_row)
        widest = self.estimand.metric.widest_difference
        result = self._wild(by_group, by_row, floor, (-widest, widest), self.sample.resampling)
        spread = math.sqrt(by_row.variance * self.estimand.rows)
        return sample_tests.with_effect_size(result, spread)

    def own_estimate(self, model: str) -> Inference | None:
        if not self.estimand.metric.smooth:
            return sample_tests.own_estimate(self.sample, model)
        by_group, floor = self.sample.influence(model), self._rows.own_estimate(model)
        if floor is None or not by_group.defined:
            return None
        by_row = self.by_row.influence(model)
        if self.by_row.right_or_wrong:
            floor = wilson(by_row.value, self.estimand.rows / self._inflation(by_group, by_row))
        resampling = self.sample.resampling.for_one()
        return self._wild(by_group, by_row, floor, self.estimand.metric.bounds, resampling)

    def _wild(
        self,
        by_group: Influence,
        by_row: Influence,
        floor: Inference,
        bounds: Interval,
        resampling: Resampling,
    ) -> Inference:
        spread = math.sqrt(max(by_group.variance, by_row.variance))
        if not spread:
            return floor.reported_as(WILD_CLUSTER.name)
        return _with_floor(wild_cluster.wild_cluster(by_group, spread, resampling, bounds), floor)

    def _inflation(self, by_group: Influence, by_row: Influence) -> float:
        """Return how many of these grouped or weighted rows are worth one independent row.

        `by_group` and `by_row` hold the same estimate's uncertainty, with and without the groups.
        """
        # Statisticians call this the design effect.
        rows = self.estimand.rows
        if not (by_group.defined and by_row.defined and by_row.variance > 1e-28 * by_row.value**2):
            # Rows that all agree cannot show that they are independent.
            return rows * float((by_group.counts * by_group.shares**2).sum())
        by_weights = rows / self.estimand.worth if self.estimand.is_uneven else 1
        return max(1.0, by_group.variance / by_row.variance) * by_weights

    def chart(self, baseline: str, candidate: str) -> ChartData:
        partition, estimand = self.grouping.partition, self.estimand
        is_slow = estimand.rows > _MOST_ROWS_CHARTED and not self.by_row.scores
        if not partition.names or self.units > _MOST_GROUPS_CHARTED or is_slow:
            return ChartData()
        pair = {name: [estimand.answers(name)] for name in (baseline, candidate)}
        values = values_by_part(ModelAnswers(estimand.metric, pair), partition.codes)
        return chart_of_parts(self.unit, partition.sizes(), values[candidate] - values[baseline])

    def tested_units(self, test: HypothesisTest, candidate: str) -> tuple[int, str]:
        return (self.units, self.unit) if test in self.tests else (self.estimand.rows, "row")

    # Families

    @property
    def _shares_resamples(self) -> bool:
        return bool(self.sample.resampling.shared) and self.estimand.metric.smooth

    def infer_many(self, pairs: Sequence[tuple[str, str]]) -> dict[tuple[str, str], Inference]:
        is_plain = not self.estimand.is_weighted and not self.obstacle()
        if not (is_plain and len(pairs) > many_pairs.MANY and self._shares_resamples):
            return {}
        groups, rows = (many_pairs.PairTable(each, pairs) for each in (self.sample, self.by_row))
        inflation = np.maximum(groups.variances / rows.variances, 1)
        is_binary = self.by_row.right_or_wrong
        floors = dict(rows.mcnemar(inflation) if is_binary else rows.jackknife("jackknife"))
        return {
            pairs[place]: _with_floor(result, floor).changed(
                effect_size=floor.effect_size,
                outcomes=floor.outcomes,
                effective_rows=round(self.estimand.rows / inflation[place]),
                extras=result.extras | {"resamples": 0},
            )
            for place, result in groups.jackknife(WILD_CLUSTER.name)
            if (floor := floors.get(place))
        }

    def shared_resamples(self, pairs: Sequence[tuple[str, str]]) -> Floats | None:
        if not self._shares_resamples:
            return None
        influences = [(self.sample.influence(a), self.sample.influence(b)) for a, b in pairs]
        return wild_cluster.smallest_p_values(influences, self.sample.resampling.for_one())
