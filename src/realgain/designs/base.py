"""Defines `Design`, which tests whether two models differ in one metric, overall or on a subset."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from realgain.arrays import Floats
from realgain.designs.description import Remarks
from realgain.designs.estimands.base import Estimand
from realgain.designs.hypothesis_test import HypothesisTest
from realgain.designs.long_tails import long_tail
from realgain.designs.noise.base import NoiseModel, Shortcuts
from realgain.designs.noise.rows import Rows
from realgain.designs.sample_tests import MCNEMAR
from realgain.findings import Finding
from realgain.metrics.scorer import Answers
from realgain.records import Comparison, DesignInfo
from realgain.stats.binomial import unseen_rate, wilson
from realgain.stats.inference import Inference, less_certain, no_verdict
from realgain.stats.ranks import unanimous
from realgain.stats.student import student

# Up to this many differing units, even a clean sweep cannot reach the 5% level. With more, the
# tests keep to their textbook form.
_HANDFUL = 5
# A count of zero allows a mean of about three. Adding such rows is Agresti and Min's (2005) remedy.
_UNSEEN_ROWS = 3
# With a variance of this many costly rows, three more would hardly change it.
_MANY_COSTLY_ROWS = 30


class Design:
    """Tests whether two models differ in one metric, on the whole test set or on a subset.

    An `Estimand` computes each model's score, and a `NoiseModel` how much it varies by chance.
    To support a new kind of data, subclass one of those two, not this.
    """

    def __init__(
        self, noise: NoiseModel, *, has_draws: bool = False, why_no_groups: str | None = None
    ) -> None:
        self.noise, self.has_draws, self.why_no_groups = noise, has_draws, why_no_groups
        self.estimand: Estimand = noise.estimand
        self.metric, self.rows = self.estimand.metric, self.estimand.rows
        self.by_row = self.estimand.by_row
        self.unit, self.units = noise.unit, noise.units
        self.groups, self.grouped_by = noise.groups, noise.grouped_by
        self.sound, self.flaw = noise.tests, noise.flaw
        self.shortcuts = noise if isinstance(noise, Shortcuts) else Shortcuts()
        self._known_trials: dict[str, float | None] = {}

    def value(self, model: str) -> float:
        return self.estimand.value(model)

    def obstacle(self) -> str | None:
        """Return why the data allow no valid test, such as "there is only one row"; else None."""
        return self.noise.obstacle()

    def infer(self, test: HypothesisTest | None, baseline: str, candidate: str) -> Inference:
        """Test `candidate` against `baseline`, and return the difference, interval and p-value.

        If `test` is None, the default test for this kind of data is run.
        """
        noise, pair = self.noise, (baseline, candidate)
        reason = self.estimand.why_undefined(baseline) or self.estimand.why_undefined(candidate)
        # A test that ignores the groups was asked for by name, and gets its warning instead.
        if not (test and self.groups and test not in self.sound and self.rows > 1):
            reason = reason or self.obstacle()
        if reason:
            name = (test or noise.default_test(*pair)).name
            return no_verdict(name, self.estimand.difference(candidate, baseline), reason)
        if test:
            return self._with_tail_flagged(noise.run(test, *pair), *pair)
        result = self._with_unseen_misses(self._with_unseen_rows(noise.infer(*pair)), *pair)
        return self._with_tail_flagged(self._with_lucky_streak(result, *pair), *pair)

    def own_estimate(self, model: str) -> Inference | None:
        """Return one model's score with its confidence interval, or None if it has no interval."""
        own = self.noise.own_estimate(model)
        if (trials := self._trials_near_an_end(model)) is None:
            return own and self._with_unseen_rows(own)
        # Near 0 or 1 the usual interval is too narrow, so it must at least cover Wilson's.
        floor = wilson(self.value(model), trials)
        if own is not None:
            return less_certain(own, floor)
        # Rows that all agree cannot show how much groups or weights would add.
        return floor if isinstance(self.noise, Rows) and not self.estimand.is_weighted else None

    def _trials_near_an_end(self, model: str) -> float | None:
        """Return how many rows a rate such as recall is based on, if it is near 0 or 1; else None.

        For recall, that is the number of positive rows. A metric that is not a rate gives None.
        """
        known = self._known_trials  # Counting takes a pass over the rows, and every pair asks.
        if self.metric.trials and model not in known and (own := self.answers(model)) is not None:
            known[model] = self.metric.trials_near_an_end(own, self.value(model))
        return known.get(model)

    def _with_unseen_misses(self, result: Inference, *pair: str) -> Inference:
        """Widen the interval of `result` if a rate such as recall is near 0 or 1 on few rows.

        A few rows can all be right by luck, which would make the result look certain.
        """
        trials = min(filter(None, map(self._trials_near_an_end, pair)), default=None)
        if trials is None or result.p_value is None or result.identical is not None:
            return result
        return less_certain(result, unseen_rate(result.test, result.estimate, trials))

    def _with_unseen_rows(self, result: Inference) -> Inference:
        """Widen `result`'s interval to allow for rare, costly errors that the test set may lack."""
        if not self.metric.rare_score or result.p_value is None:
            return result
        seen, one_row = result.standard_error or 0.0, self.metric.rare_score / self.rows
        if (seen / one_row) ** 2 >= _MANY_COSTLY_ROWS:
            return result
        error = math.hypot(seen, math.sqrt(_UNSEEN_ROWS) * one_row)
        floor = student(result.test, result.estimate, error, result.df or math.inf)
        return less_certain(result, floor)

    def _with_lucky_streak(self, result: Inference, baseline: str, candidate: str) -> Inference:
        """Raise `result`'s p-value and widen its interval if the models differ on very few rows.

        One model could win all of five rows (or five groups of rows) by luck.
        """
        # The p-value is raised to at least that of winning them all by coin toss (the sign test).
        if result.p_value is None or result.test == MCNEMAR.name:
            return result
        differing = self.noise.differing_units(baseline, candidate)
        if differing is None or differing > _HANDFUL or differing >= self.units / 2:
            return result
        return less_certain(result, unanimous(result.estimate, differing))

    def _with_tail_flagged(self, result: Inference, baseline: str, candidate: str) -> Inference:
        """Return `result`, marked as fragile if a few rows with extreme scores drive the test."""
        # On a bounded scale, no row that the sample lacks could move the value far.
        if result.p_value in (None, 1) or self.metric.widest_difference < float("inf"):
            return result
        tail = long_tail(self.estimand, baseline, candidate)
        return replace(result, few_rows_decide=True) if tail and tail.carrying else result

    def ungrouped(self, baseline: str, candidate: str) -> Inference:
        """Run the default test as if the rows were not grouped, and return the result."""
        return Design(self.noise.without_groups()).infer(None, baseline, candidate)

    def answers(self, model: str) -> Answers | None:
        return self.estimand.answers(model)

    def row_influence(self, model: str) -> Floats | None:
        return self.estimand.row_influence(model)

    def findings(self, comparisons: Sequence[Comparison]) -> Iterator[Finding]:
        for part in self._remarks():
            yield from part.findings(comparisons)

    def notes(self, comparisons: Sequence[Comparison]) -> list[str]:
        return [note for part in self._remarks() for note in part.notes(comparisons)]

    def _remarks(self) -> tuple[Remarks, ...]:
        return self.noise, self.estimand

    def describe(self, first: Inference) -> DesignInfo:
        """Return what the report says about how the data was tested, and what the result covers.

        For example, it may hold for new patients, but not for a retrained model.
        `first` is the test result of the first pair of models.
        """
        found = vars(self.noise.describe(first)).copy()
        words, excluded = list(found.pop("words")), list(found.pop("excluded"))
        if self.has_draws:
            is_averaged = self.metric.takes.output_type != "any"
            words += ["draws averaged for each example" if is_averaged else _EVERY_DRAW]
        limits = f"; not {', not '.join(excluded)}" if excluded else ""
        return DesignInfo(
            **found,
            rows=self.rows,
            units=", ".join(words) or None,
            covers=f"Covers {found['included']}{limits}.",
            excluded=excluded,
            draws=self.has_draws,
            weighted=self.estimand.is_weighted,
        )


_EVERY_DRAW = "every draw of each example"
