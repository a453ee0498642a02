"""Keeps verdicts valid however often a running evaluation is checked (the `planned` option)."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from realgain.arrays import is_binary
from realgain.designs import sample_tests
from realgain.designs.arrival_order import doubt_order, find_blocks
from realgain.designs.description import Caveat, Description, PlanUnit
from realgain.designs.estimate import Estimate
from realgain.designs.gates import strictest_gate
from realgain.designs.hypothesis_test import HypothesisTest
from realgain.designs.judge import Judge
from realgain.designs.noise.base import NoiseModel
from realgain.designs.noise.groups import Groups
from realgain.designs.noise.rows import Rows
from realgain.designs.noise.strata import Strata
from realgain.designs.noise.wrapper import Wrapper
from realgain.designs.sample import Sample
from realgain.designs.structure import Structure
from realgain.errors import InputError
from realgain.findings import Doubt, Finding
from realgain.flags import flag
from realgain.phrases import count
from realgain.records import Check, Comparison
from realgain.stats.inference import Inference, less_certain
from realgain.stats.mcnemar import mcnemar
from realgain.stats.sequential import (
    Boundary,
    OpenEnded,
    Planned,
    at_any_look,
    results_needed,
    z_against,
)
from realgain.stats.skew import skew_guarded

# With fewer results, no test's statistic is close enough to normal for a boundary.
LEAST_UNITS = 20
# Beyond this many times the results so far, a forecast of how many are needed means nothing.
_LONGEST_FORECAST = 100
# The rule of three: what has not turned up in n examples may still have a rate of 3 in n.
_UNSEEN = 3
# A z-score for labels that come early or late. A steady rate reaches it once in a thousand.
_UNSTEADY = 3.3

SEQUENTIAL = HypothesisTest(
    name="sequential",
    run=lambda noise, *pair: noise.at_this_look(*pair),
    reason="Sequential test: it allows for a look after every {unit}.",
    citation="a sequential test, which holds the score statistic of Tango (1998) or, for scores, a "
    "t statistic guarded against skew (Hall 1992) to a continuous boundary (O'Brien and Fleming "
    "1979) or, with no planned end, to a normal mixture (Robbins 1970)",
    needs=lambda _: f"the number of examples that are planned ({flag('planned')})",
    allows_max_t=False,
)


class Sequential(Wrapper):
    """Makes a significance test stricter, so that it may be rerun after every new result."""

    def __init__(self, inner: NoiseModel, structure: Structure) -> None:
        super().__init__(inner)
        self.tests, self.flaw = (SEQUENTIAL,), "allows for one look only"
        self.structure, self.metric = structure, inner.estimand.metric
        if not self.metric.smooth:
            raise InputError(
                f"{flag('planned')} cannot serve for {self.metric.name}, whose noise takes a "
                f"bootstrap to measure. Give a score for each example, or leave out "
                f"{flag('planned')} and compare once, when all results are in."
            )
        planned, self.reached = structure.options.planned, structure.dataset.reached
        self.planned = planned if isinstance(planned, int) else None
        if self.planned is not None and self.reached > self.planned:
            raise InputError(
                f"There are results for {self.reached:,} examples, more than "
                f"{flag('planned', self.planned)}. A plan must be fixed beforehand: compare the "
                f"first {self.planned:,}, or use {flag('planned', 'open')}, which has no limit."
            )
        self.is_finished = self.reached == self.planned
        gate = strictest_gate(self.metric.name, structure.options)
        self.bar = gate and gate.gain * self.metric.sign
        self.blocks = None if self.is_finished else find_blocks(structure)
        self.in_task_blocks = self.blocks is not None and self.blocks.is_task
        self.remedy = (
            "Wait for them all." if self.in_task_blocks else inner.remedy or self.more_data()
        )

    @property
    def boundary(self) -> Boundary:
        # In random order, a slice is as far through its plan as the whole is.
        return Planned(self.reached / self.planned) if self.planned else OpenEnded(self.units)

    def obstacle(self) -> str | None:
        if self.units < LEAST_UNITS:
            noun = "example" if self.groups is None else "group"
            units = count(self.units, f"{noun} is", f"{noun}s are")
            return f"{units} too few; {LEAST_UNITS} are needed"
        if self.blocks and self.blocks.is_task:
            return f"the examples arrive sorted by {self.blocks.what}"
        if not self.is_finished and isinstance(self.inner, Judge) and self._labels_are_unsteady():
            return "the share of examples that people label has changed as they arrived"
        return self.inner.obstacle()

    def _labels_are_unsteady(self) -> bool:
        """Whether the examples that humans labelled come mostly early or late in the evaluation.

        A trend small enough to be chance does not count.
        """
        assert isinstance(self.inner, Judge)
        order = self.structure.dataset.examples.in_order()
        labelled, groups = self.inner.people.labelled[order], self.structure.groups
        if groups is not None:
            labelled = labelled[np.sort(np.unique(groups.codes[order], return_index=True)[1])]
        if labelled.all() or not labelled.any():
            return False
        trend = np.corrcoef(labelled, np.arange(len(labelled)))[0, 1]
        return bool(abs(trend) * math.sqrt(len(labelled)) > _UNSTEADY)

    def without_groups(self) -> "Sequential":
        return Sequential(self.inner.without_groups(), self.structure)

    def default_test(self, baseline: str, candidate: str) -> HypothesisTest:
        return SEQUENTIAL

    def at_this_look(self, baseline: str, candidate: str) -> Inference:
        """Test the results so far, corrected for checking again and again as more arrive."""
        fixed = _at_one_look(self.inner, baseline, candidate)
        if fixed.p_value is None:
            return fixed
        if fixed.identical:
            # Outputs that were the same so far may yet differ.
            fixed = replace(fixed, identical=self.is_finished)
        result = at_any_look(fixed, self.boundary, SEQUENTIAL.name)
        assert result.look is not None
        z_at_gate = z_against(fixed, self.bar) if self.bar else None
        look = replace(
            result.look, z_at_gate=z_at_gate, score_range=self._range(baseline, candidate)
        )
        # What could be detected depends on the examples still to come.
        return replace(
            result, look=look, least_p=0.0, noise=result.noise if self.is_finished else None
        )

    def _range(self, *pair: str) -> float | None:
        """Return the range (highest minus lowest) of the per-example scores of two models together.

        None if every score is 0 or 1, if there are no per-example scores, or if the scores come
        from an automatic judge that is checked against human labels.
        """
        rows = self.estimand.by_row
        if rows is None or not rows.scores or isinstance(self.inner, Judge):
            return None
        scores = np.array([rows.scores[name] for name in pair])
        return None if is_binary(scores.ravel()) else float(np.ptp(scores))

    def own_estimate(self, model: str) -> Inference | None:
        inner = self.inner
        # The wild bootstrap's draws do not reach the strict levels of an early look.
        is_grouped = isinstance(inner, Groups) and inner.sample
        fixed = (
            sample_tests.own_estimate(is_grouped, model)
            if is_grouped
            else inner.own_estimate(model)
        )
        return fixed and at_any_look(fixed, self.boundary, SEQUENTIAL.name)

    def estimate(self, model: str, baseline: str | None = None) -> Estimate:
        """Return the model's score, minus the baseline's if given. The variance is left as NaN."""
        # Without a variance, callers skip testing whether the result differs between subsets of the
        # data. That test is not valid when a running evaluation is checked again and again.
        return Estimate(self.estimand.difference(model, baseline), math.nan, 0)

    # Whether to keep going

    def details_at(self, result: Inference, level: float) -> dict[str, Any]:
        details: dict[str, Any] = {"planned": self.planned or "open", "reached": self.reached}
        if self.is_finished:
            return details
        is_settled = self._room(result, level) is not None
        if self.bar is not None:
            clears = (result.estimate - self.bar) * self.metric.sign > 0
            details["gate"] = "open" if not is_settled else "met" if clears else "missed"
        if is_settled:
            return details | ({"fragile": True} if self._is_fragile(result, level) else {})
        total, limit = self._results_needed(result, level)
        if total is None or (total >= limit and not self.planned):
            return details | {"keep_going": True}
        details["keep_going"] = min(int(float(f"{total - self.reached:.2g}")), limit - self.reached)
        return details | ({"likely_to_end_undecided": True} if total > limit else {})

    def _room(self, result: Inference, level: float) -> float | None:
        """Return how far the models' difference would have to move to change the conclusion.

        The conclusion is which model, if either, is better, or whether the user's pass/fail
        requirement is met. None if there is no conclusion yet at significance `level`.
        """
        if result.p_value is None:
            return None
        gap, bar, ends = result.estimate, self.bar or 0, result.interval(level)
        if result.p_value < level and (not bar or gap * bar < 0):
            return abs(gap - bar)
        if ends is None:
            return None
        if self.bar is not None:
            return None if ends[0] < bar < ends[1] else abs(gap - bar)
        margin = self.structure.options.min_effect_for(self.metric.name)
        return margin - abs(gap) if margin and max(-ends[0], ends[1]) <= margin else None

    def _is_fragile(self, result: Inference, level: float) -> bool:
        """Whether three extreme scores on examples not yet evaluated could change the verdict."""
        room, look = self._room(result, level), result.look
        if room is None or look is None or self.is_finished:
            return False
        return room * self.estimand.rows <= _UNSEEN * (look.score_range or 0)

    def _results_needed(self, result: Inference, level: float) -> tuple[int | None, int]:
        """Estimate how many examples in all it takes to reach a verdict. Return (estimate, limit).

        The limit is the number of examples that the user planned, or else 100 times those so far.
        """
        # The estimate is None if unknown, and above the limit if even that many would not do.
        limit = self.planned or self.reached * _LONGEST_FORECAST
        if result.look is None:
            return limit if self.in_task_blocks else None, limit
        z = result.look.z if result.look.z_at_gate is None else result.look.z_at_gate
        return results_needed(z, self.reached, self.boundary, level) or limit + 1, limit

    # For the report

    def caveat(self, test: HypothesisTest, baseline: str, candidate: str) -> Caveat | None:
        return None

    def findings(self, comparisons: Sequence[Comparison]) -> Iterator[Finding]:
        yield from self.inner.findings(comparisons)
        for found in () if self.is_finished else doubt_order(self.structure, self.blocks):
            # The order matters only once there is something to stop for.
            is_idle = isinstance(found, Doubt) and not self._is_settled(comparisons)
            yield Check(found.code, "warn", found.message, found.remedy) if is_idle else found
        if self.planned and (seen := self.reached + self.structure.dataset.pending) > self.planned:
            message = f"Some models have results for {seen:,} examples, more than were planned."
            remedy = f"If the others will go on that far, count those in {flag('planned')}."
            yield Check("assumptions", "warn", message, remedy)
        if self.is_finished:
            return
        if self._has_uneven_draws():
            message = (
                "Some examples have fewer draws than others. The plan counts examples, so looking "
                "again as more draws of the same examples arrive is not allowed for."
            )
            remedy = "Finish all the draws of an example before starting the next."
            yield Check("assumptions", "warn", message, remedy)
        for each, result in self._tested(comparisons):
            if self._is_fragile(result, self.structure.options.alpha):
                yield Doubt(
                    code="assumptions",
                    headline="three bad examples would undo the result so far",
                    message="Three examples that went badly the other way would undo the result "
                    "so far.",
                    remedy="Let the evaluation run on, unless rare failures are impossible.",
                    models=(each.candidate,),
                    metric=each.metric,
                )

    def _tested(self, comparisons: Sequence[Comparison]) -> list[tuple[Comparison, Inference]]:
        """Return (comparison, test result) for each of this metric's comparisons with a verdict.

        Comparisons on a slice of the test set are left out.
        """
        own = [
            c for c in comparisons if (c.metric, c.slice) == (self.metric.name, None) and c.verdict
        ]
        return [(each, self.infer(each.baseline, each.candidate)) for each in own]

    def _is_settled(self, comparisons: Sequence[Comparison]) -> bool:
        level = self.structure.options.alpha
        return any(self._room(each, level) is not None for _, each in self._tested(comparisons))

    def _has_uneven_draws(self) -> bool:
        """Whether the number of answers sampled per example varies a lot for some model.

        That is, whether over a quarter of its examples have fewer than its most-sampled one.
        """
        answers = self.estimand.by_row.answers.values() if self.estimand.by_row else ()
        draws = (np.bincount(each.example) for each in answers)
        return any((each < each.max()).sum() > len(each) / 4 for each in draws)

    def plan_unit(self) -> PlanUnit:
        raise InputError(
            f"A plan is for one look at the end, so leave out {flag('planned')}. To stop early "
            f"without losing power, give about an eighth more examples than it asks for."
        )

    def more_data(self) -> str:
        if self.is_finished:
            return "The plan is spent. To test on more examples, make a new plan with new ones."
        return "Keep going, and look again as often as you like."

    def notes(self, comparisons: Sequence[Comparison]) -> list[str]:
        of = f"of {self.planned:,} planned examples" if self.planned else "examples so far"
        pending = self.structure.dataset.pending
        note = f"{self.reached:,} {of}" + (f"; {pending:,} more pending" if pending else "")
        order = "" if self.is_finished else ", if they come in random order"
        notes = [f"{note}. The result holds however often you look{order}."]
        if not self.is_finished and any(c.verdict in ("better", "worse") for c in comparisons):
            notes.append("A gap at an early stop tends to be overstated: go by the interval.")
        elif self.planned and not self.is_finished and self._will_end_undecided(comparisons):
            notes.append("If the gap stays as it is, the whole plan will not settle it.")
        if isinstance(self.inner, Strata):
            so_far = "" if self.is_finished else " seen so far"
            notes.append(
                f"Scores are means over the {count(len(self.inner.tasks), 'task')}{so_far}."
            )
        return notes + self.inner.notes(comparisons)

    def _will_end_undecided(self, comparisons: Sequence[Comparison]) -> bool:
        level, results = self.structure.options.alpha, [r for _, r in self._tested(comparisons)]
        needs = (
            self._results_needed(each, level) for each in results if self._room(each, level) is None
        )
        return sum((total or 0) > limit for total, limit in needs) == len(results) > 0

    def describe(self, first: Inference) -> Description:
        inner = self.inner.describe(first)
        included = (
            "these models on new examples like these, however often you look, if the examples "
        )
        included += "come in random order"
        if isinstance(self.inner, Judge):
            included = f"how people would grade {included} and are labelled at random as they come"
        return replace(
            inner, kind="sequential", included=included, excluded=(), effective_rows=None
        )


def _at_one_look(noise: NoiseModel, baseline: str, candidate: str) -> Inference:
    """Test whether two models differ on the results so far, as if they were checked only once.

    The caller then corrects the result for being checked again and again.
    """
    # That correction needs a test whose statistic is very nearly normal.
    if isinstance(noise, Judge) and not noise.is_corrected:
        noise = noise.inner
    if isinstance(noise, Groups):
        by_row = _at_one_look(noise.without_groups(), baseline, candidate)
        if by_row.p_value is None:
            return by_row
        return less_certain(_on_units(noise.sample, baseline, candidate), by_row)
    if not isinstance(noise, Rows):
        return noise.infer(baseline, candidate)
    result = _on_units(noise.sample, baseline, candidate)
    is_weighted = noise.estimand.is_uneven and result.standard_error
    return less_certain(result, noise.weighted_t(baseline, candidate)) if is_weighted else result


def _on_units(sample: Sample, baseline: str, candidate: str) -> Inference:
    if sample.right_or_wrong:
        return mcnemar(sample.disagreement(baseline, candidate), "mcnemar-score")
    settled = sample_tests.without_spread(sample, SEQUENTIAL, baseline, candidate)
    return settled or skew_guarded(sample.gap(baseline, candidate), SEQUENTIAL.name)
