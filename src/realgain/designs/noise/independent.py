"""The base class for comparing models when no row (or group of rows) is related to another."""

import copy

from realgain.designs.description import Description, PlanUnit
from realgain.designs.estimands.base import OverExamples
from realgain.designs.estimate import Estimate
from realgain.designs.hypothesis_test import HypothesisTest
from realgain.designs.noise.base import NoiseModel
from realgain.designs.structure import Grouping
from realgain.flags import flag
from realgain.metrics.scorer import Units
from realgain.phrases import count
from realgain.stats import wild_cluster
from realgain.stats.inference import Inference
from realgain.stats.influence import effective_df

PPI = HypothesisTest(
    name="ppi",
    reason="Prediction-powered test: the human labels correct the judge's grades.",
    citation="prediction-powered inference (PPI++, Angelopoulos et al. 2023) in regression form, "
    "with a jackknife variance that allows for judge errors which the human labels missed",
    needs=lambda _: f"human grades on some examples ({flag('human')})",
    allows_max_t=False,
)


def too_few_groups(units: Units) -> str | None:
    """Return a message if the groups are too few, or too unequal in size, for a test; else None."""
    groups, df = round(units.counts.sum()), effective_df(units.shares, units.counts)
    if groups < (least := wild_cluster.LEAST_GROUPS):
        return f"{count(groups, 'group is', 'groups are')} too few; at least {least} are needed"
    if df < wild_cluster.LEAST_DF:
        return (
            f"the {groups:,} groups are so unequal that they count as {df + 1:.1f} equal ones; "
            f"the largest has {units.shares.max():.0%} of the rows"
        )
    return None


def groups_in_words(groups: int, by: tuple[str, ...]) -> str:
    return f"{count(groups, 'group')} by {' and '.join(by)}"


def on_new(units: str, *words: str, **counts: int | None) -> Description:
    """Build the note that a result applies to new, similar data, but not to retrained models.

    `units` is the note's word for that data: "examples" or "groups".
    """
    return Description(
        kind="rows" if units == "examples" else "groups",
        included=f"these trained models on new {units} like these",
        excluded=("retraining", "another domain"),
        words=words,
        **counts,
    )


class Independent(NoiseModel):
    """Tests whether models differ, assuming that no row (or group of rows) is related to another.

    It is the base class of `Rows` and `Groups`.
    """

    estimand: OverExamples
    flaw = "is a test of something else"

    def __init__(
        self, estimand: OverExamples, grouping: Grouping | None, *tests: HypothesisTest
    ) -> None:
        self.estimand, self.tests = estimand, tests
        self._count(grouping)

    def _count(self, grouping: Grouping | None) -> None:
        self.grouping, self.groups, self.grouped_by = grouping, None, ()
        self.unit, self.units = "row", self.estimand.rows
        if grouping:
            self.groups, self.grouped_by = grouping.units, grouping.partition.by
            self.unit, self.units = "group", round(grouping.units.counts.sum())

    def estimate(self, model: str, baseline: str | None = None) -> Estimate:
        return self.estimand.estimate(model, baseline, self.grouping)

    def obstacle(self) -> str | None:
        of_units = too_few_groups(self.groups) if self.groups else super().obstacle()
        return of_units or self.estimand.obstacle(self.grouping)

    def without_groups(self) -> NoiseModel:
        rows = copy.copy(self)
        rows._count(None)
        return rows

    def differing_units(self, baseline: str, candidate: str) -> int | None:
        return self.estimand.count_differing(baseline, candidate, self.groups)

    def plan_unit(self) -> PlanUnit:
        if self.groups is None:
            return PlanUnit()
        return PlanUnit("groups", self.estimand.rows / self.units, wild_cluster.LEAST_GROUPS)

    def describe(self, first: Inference) -> Description:
        if self.groups:
            words = groups_in_words(self.units, self.grouped_by)
            return on_new("groups", words, groups=self.units, effective_rows=first.effective_rows)
        weighted = [f"{self.units:,} weighted rows"] * self.estimand.is_weighted
        return on_new("examples", *weighted, effective_rows=self.units)
