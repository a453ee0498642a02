"""Tests whether two models differ, using only published numbers such as their accuracies."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, Self

import numpy as np

from realgain import phrases
from realgain.claims import numbers
from realgain.claims.numbers import Printed
from realgain.designs.base import Design
from realgain.designs.description import Description
from realgain.designs.estimands.base import Given
from realgain.designs.estimate import Estimate
from realgain.designs.hypothesis_test import HypothesisTest
from realgain.designs.noise.base import NoiseModel
from realgain.designs.noise.independent import on_new
from realgain.designs.noise.run_scores import OF_RUN_SCORES
from realgain.designs.sample_tests import MCNEMAR, WELCH
from realgain.errors import InputError
from realgain.findings import Doubt, Finding
from realgain.flags import flag
from realgain.metrics.definition import SHARE, MetricDefinition
from realgain.metrics.graded import GRADED
from realgain.phrases import count
from realgain.records import Check, Comparison
from realgain.stats.binomial import wilson
from realgain.stats.inference import Inference
from realgain.stats.mcnemar import Disagreement, mcnemar
from realgain.stats.right_answers import RightAnswers
from realgain.stats.student import student
from realgain.stats.welch import welch_of_summaries

MODELS = ("baseline", "candidate")
# Accuracies are usually printed to a tenth of a point.
_USUAL_STEP = Fraction(1, 1000)
_MORE_DIGITS = "Ask for more digits, or each run's score."


class _Reported(Given):
    def why_undefined(self, model: str) -> None:
        """Return None: with published numbers, there is never an undefined score to explain."""


class Claim(NoiseModel):
    """Base class for testing the difference between two published scores, without per-row data."""

    flaw = "cannot be run on these numbers"
    metric: MetricDefinition
    rows: int
    values: Sequence[float] = (math.nan, math.nan)
    inference: Inference
    level: float
    """What the p-value must be below, given how many candidates were tried."""

    def design(self) -> Design:
        self.estimand = _Reported(
            self.metric, self.rows, dict(zip(MODELS, self.values, strict=True))
        )
        return Design(self)

    def value(self, model: str) -> float:
        return self.values[MODELS.index(model)]

    def estimate(self, model: str, baseline: str | None = None) -> Estimate:
        return Estimate(self.estimand.difference(model, baseline), math.nan, 0)

    def obstacle(self) -> None:
        return None

    def run(self, test: HypothesisTest, baseline: str, candidate: str) -> Inference:
        outcome, message = self.outcome()
        return self.inference.with_details(claim=outcome, claim_message=message)

    @property
    def _holds(self) -> bool:
        return self.inference.p_value is not None and self.inference.p_value < self.level

    def outcome(self) -> tuple[str, str]:
        """Return whether the published scores show that two models differ, as (code, sentence).

        For example: ("holds", "These numbers show a difference.").
        """
        if self._holds:
            return "holds", "These numbers show a difference."
        return "cannot-hold", "These numbers do not show a difference."

    def more_data(self) -> str:
        return f"It would take more {self.unit}s."


class _OnRows(Claim):
    unit, tests = "row", (MCNEMAR,)

    def describe(self, first: Inference) -> Description:
        return on_new("examples", effective_rows=self.rows)

    def __init__(self, rows: int, level: float, *, lower_is_better: bool = False) -> None:
        self.rows, self.units, self.level = rows, rows, level
        self.metric = MetricDefinition(
            name="error rate" if lower_is_better else "accuracy",
            takes=GRADED,
            higher_is_better=not lower_is_better,
            bounds=SHARE,
            percent=True,
        )

    def notes(self, comparisons: Sequence[Comparison]) -> list[str]:
        return ["It is assumed that both models answered the same, independent rows."]


class Disagreements(_OnRows):
    """Tests whether two models differ, from published counts of where they disagree.

    The counts are how many rows only the baseline got right, and how many only the candidate did.
    """

    def __init__(self, given: Any, rows: int, level: float) -> None:
        super().__init__(rows, level)
        losses, gains = numbers.whole_pair("disagreements", given, "65,35")
        if losses + gains > rows:
            raise InputError(
                f"The models cannot disagree on {losses + gains:,} of {count(rows, 'row')}. Check "
                f"{flag('disagreements')} and {flag('rows')}."
            )
        self.losses, self.gains = losses, gains
        self.inference = mcnemar(Disagreement(losses, gains, rows)).with_details(
            only_baseline=losses, only_candidate=gains
        )

    def fitted_to(self, accuracies: "Accuracies") -> Self:
        """Store the two models' accuracies, and return self.

        Raise InputError if they contradict the counts of rows that only one model got right.
        """
        right, gap = accuracies.as_typed, self.gains - self.losses
        least = max(right.baseline[0], right.candidate[0] - gap, self.losses)
        most = min(right.baseline[-1], right.candidate[-1] - gap, self.rows - self.gains)
        if least > most:
            raise InputError(
                f"No {self.rows:,} rows give these accuracies with {self.losses:,} that only the "
                f"baseline got right and {self.gains:,} that only the candidate did. Check the "
                f"numbers, and that {flag('disagreements')} has the baseline's count first."
            )
        baseline = min(max(round(accuracies.values[0] * self.rows), least), most)
        self.values = [baseline / self.rows, (baseline + gap) / self.rows]
        return self

    def own_estimate(self, model: str) -> Inference | None:
        value = self.value(model)
        return None if math.isnan(value) else wilson(value, self.rows)


class Accuracies(_OnRows):
    """Tests whether two models differ, given only their accuracies on the same test set.

    It is not known how often they disagree, so the test assumes the least favourable case.
    """

    def __init__(
        self, values: tuple[Any, Any], rows: int, level: float, *, lower_is_better: bool
    ) -> None:
        super().__init__(rows, level, lower_is_better=lower_is_better)
        typed = numbers.shares(values, rows)
        self.as_typed = self._counts(typed)
        self.right = self._counts([self._with_zeros(each) for each in typed])
        self.values = [
            min(max(round(share.value * rows), counts[0]), counts[-1]) / rows
            for share, counts in zip(
                typed, (self.right.baseline, self.right.candidate), strict=True
            )
        ]
        self.inference = replace(
            self.right.worst_case(), estimate=self.values[1] - self.values[0], noise=None
        ).with_details(p_best=max(self.right.best_p(), phrases.SMALLEST_P))

    def _counts(self, shares: list[Printed]) -> RightAnswers:
        baseline, candidate = (numbers.possible_counts(each, self.rows) for each in shares)
        return RightAnswers(baseline, candidate, self.rows)

    def _with_zeros(self, share: Printed) -> Printed:
        """Restore the trailing zeros that a float dropped from an accuracy: read 0.8 as 80.0%."""
        finer = replace(share, step=min(share.step, _USUAL_STEP))
        # Keep it as typed if no whole number of correct rows rounds to the finer value.
        return finer if share.lost_zeros and finer.counts(self.rows) else share

    def own_estimate(self, model: str) -> Inference:
        return wilson(self.value(model), self.rows)

    def outcome(self) -> tuple[str, str]:
        if self._holds:
            return "holds", "The difference holds however the rows fell."
        if self.right.best_p() >= self.level:
            best = phrases.p_value(self.right.best_p(), self.level)
            return "cannot-hold", f"No difference is shown, however the rows fell: at best {best}."
        if (losses := self.right.most_significant_losses(self.level)) is None:
            needs = "Rounding may account for too much of the gap to tell"
        else:
            most = count(2 * losses + self.right.least_gap, "row")
            possible = 2 * self.right.most_losses + self.right.least_gap
            needs = (
                f"The gap is shown if the models disagree on at most {most}; "
                f"{possible:,} are possible"
            )
        return "needs-rows", (
            f"{needs}. Equally good models often land here too. Ask for the predictions, or for "
            f"the counts that {flag('disagreements')} takes."
        )

    def notes(self, comparisons: Sequence[Comparison]) -> list[str]:
        return [
            "The p-value is the largest that these numbers allow on one set of independent rows. "
            "It does not hold for F1, BLEU or a mean over tasks."
        ]

    def details_at(self, result: Inference, level: float) -> dict[str, Any]:
        return {"most_losses": self.right.most_significant_losses(self.level)}

    def explain(self, test: HypothesisTest, result: Inference, *pair: str) -> str:
        return "Exact McNemar, had the models disagreed as often as these numbers allow."

    def findings(self, comparisons: Sequence[Comparison]) -> Iterator[Finding]:
        if self._holds and self.as_typed.p_value(self.as_typed.most_losses) >= self.level:
            yield Check(
                "assumptions",
                "warn",
                "The numbers were read to a tenth of a point. Had they been rounded to the digits "
                "given, the difference would not be shown.",
                'Give them as text, with the digits that were printed: "80%" or "80.0%".',
            )


class RunSummaries(Claim):
    """Tests whether two models differ, given each one's mean ± spread over its training runs."""

    unit, tests = "run", (WELCH,)
    min_effect: float | None = None

    def __init__(
        self,
        values: tuple[Any, Any],
        spread: str,
        spreads: Any,
        runs: Any,
        level: float,
        *,
        lower_is_better: bool,
    ) -> None:
        """Read two models' means, their `spreads` and their numbers of `runs`.

        `spread` says what the spreads are: "sd" or "se". If any of the numbers has a % sign, the
        spreads are in percentage points.
        """
        means = [Printed.of(value, "A mean") for value in values]
        errors = numbers.pair(spread, spreads, "0.4,0.9")
        self.runs = np.array(numbers.whole_pair("runs", runs, "8,4", one_serves=True), dtype=float)
        if self.runs.min() < 2 or not any(each.value for each in errors):
            raise InputError(
                f"The seeds' noise takes {flag('runs')} of at least 2 for each model, and a "
                f"{flag(spread)} above zero for one of them."
            )
        self.typed_means = means
        if percent := any(each.percent for each in (*means, *errors)):
            # Beside spreads in percent, means such as 0.812 are shares already.
            if any(each.percent or abs(each.value) > 1 for each in means):
                means = [each.hundredth() for each in means]
            errors = [each.hundredth() for each in errors]
        self.rounding = float(sum(each.step for each in means)) / 2
        self.spreads_look_scaled = max(each.value for each in errors) < self.rounding / 4
        self.metric = MetricDefinition(
            name="score", takes=GRADED, higher_is_better=not lower_is_better, percent=percent
        )
        self.values, self.level = [float(each.value) for each in means], level
        self.rows = self.units = int(self.runs.max())
        to_sd = np.sqrt(self.runs) if spread == "se" else 1
        self.sds = np.array([float(each.value) for each in errors]) * to_sd
        gap = float(means[1].value - means[0].value)
        self.inference = welch_of_summaries(gap, self.sds**2, self.runs)
        widest = self.sds + np.array([float(each.step) / 2 for each in errors]) * to_sd
        least_gap = max(abs(gap) - self.rounding, 0)
        self.unluckiest = welch_of_summaries(least_gap, widest**2, self.runs).p_value or 0

    def own_estimate(self, model: str) -> Inference | None:
        runs, sd = (float(each[MODELS.index(model)]) for each in (self.runs, self.sds))
        return student("t", self.value(model), sd / math.sqrt(runs), runs - 1) if sd else None

    def explain(self, test: HypothesisTest, result: Inference, *pair: str) -> str:
        return "Welch's t-test: means and spreads do not show which runs belong together."

    def findings(self, comparisons: Sequence[Comparison]) -> Iterator[Finding]:
        if self._holds and self.unluckiest >= self.level:
            p = phrases.p_value(self.unluckiest, self.level)
            message = f"Numbers that round to these could give {p}, and no difference."
            yield Check("assumptions", "warn", message, _MORE_DIGITS)
        if self._holds and self.spreads_look_scaled:
            yield Doubt(
                headline="the spreads may be in other units than the means",
                message="The spreads are far smaller than the means' last digit.",
                remedy="Give both in the same units: 80.0 with 0.4, or 0.800 with 0.004.",
            )
        if self.min_effect:
            yield from self._doubts_about_size(comparisons[0], self.min_effect)

    def _doubts_about_size(self, found: Comparison, margin: float) -> Iterator[Finding]:
        if found.practical not in ("matters", "negligible"):
            return
        is_bare = all(1 < each.value <= 100 and not each.percent for each in self.typed_means)
        if is_bare and not self.metric.percent and margin < self.rounding:
            yield Doubt(
                headline=f"{flag('min_effect')} may be in other units than the means",
                message=f"{flag('min_effect', margin)} is less than the means' last digit.",
                remedy=f"It is in their units. If they are percentages, and you meant "
                f"{100 * margin:g} in a hundred, write them with a percent sign.",
                withholds=False,
            )
        ends = abs(found.ci_low or 0), abs(found.ci_high or 0)
        room = min(ends) - margin if found.practical == "matters" else margin - max(ends)
        if room < self.rounding:
            message = "Numbers that round to these could leave open whether the difference matters."
            yield Check("assumptions", "warn", message, _MORE_DIGITS)

    def notes(self, comparisons: Sequence[Comparison]) -> list[str]:
        higher = f"Higher is taken to be better; if not, add {flag('lower_is_better', True)}."
        return ["The test set's own noise is left out.", *[higher] * self.metric.higher_is_better]

    def describe(self, first: Inference) -> Description:
        words = f"{self.runs[0]:,.0f} and {self.runs[1]:,.0f} runs"
        return replace(OF_RUN_SCORES, words=(words,), runs=self.rows)
