"""Rates and compares models from "battles": votes on which of two models answered better."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from realgain.arrays import Floats, Ints
from realgain.designs.description import Description
from realgain.designs.estimands.base import Given
from realgain.designs.estimate import Estimate
from realgain.designs.hypothesis_test import HypothesisTest
from realgain.designs.noise.base import NoiseModel, Shortcuts
from realgain.findings import Doubt, Finding
from realgain.flags import flag
from realgain.metrics.definition import MetricDefinition
from realgain.metrics.graded import GRADED
from realgain.phrases import count, quoted
from realgain.records import Check, Comparison
from realgain.stats.bradley_terry import Battles, Ratings, fit, slot_is_separable
from realgain.stats.inference import Inference, no_verdict

RATING = MetricDefinition(name="rating", takes=GRADED)
# A model whose battles are worth fewer independent prompts gets no verdict.
_LEAST_PROMPTS = 10
# With fewer prompts, the gaps look more alike than they are, and max-T would be too lenient.
_PROMPTS_PER_MODEL = 2

BRADLEY_TERRY = HypothesisTest(
    name="bradley-terry",
    run=lambda noise, *pair: noise.rating_gap(*pair),
    reason="Bradley-Terry ratings, with a tie as half a win. Each {unit} counts once.",
    citation="Bradley-Terry ratings (Bradley and Terry 1952), with a tie as half a win, about one "
    "drawn battle added for each model, and a sandwich variance clustered by prompt",
    needs=lambda _: f"a table of battles ({flag('battle')})",
)


@dataclass(frozen=True)
class _Linked:
    """Models connected by head-to-head votes (A against B, B against C), with their ratings."""

    members: Ints
    battles: Battles
    ratings: Ratings


class _Rated(Given):
    def why_undefined(self, model: str) -> str | None:
        return None if model in self.values else f"{model} has no battles"


class Arena(NoiseModel, Shortcuts):
    """Rates models from head-to-head votes, as Elo does in chess, and tests the rating gaps."""

    tests = (BRADLEY_TERRY,)
    flaw = "needs every model to have answered every example"
    remedy = "Add battles between those models, on new prompts."

    def __init__(self, battles: Battles, names: Sequence[str], grouped_by: tuple[str, ...]) -> None:
        self.battles, self.names, self.grouped_by = battles, names, grouped_by
        self.units = battles.prompts
        self.unit = "prompt" if grouped_by else "battle"
        component, self.sets = battles.components(), []
        for number in np.unique(component[battles.fought > 0]):
            own = battles.among(component == number)
            self.sets.append(_Linked(np.flatnonzero(component == number), own, fit(own)))
        self._places = {
            names[model]: (linked, place)
            for linked in self.sets
            for place, model in enumerate(linked.members.tolist())
        }
        self._worth = dict(zip(names, (battles.df + 1 + 1e-9).astype(int).tolist(), strict=True))
        values = {name: float(each.ratings.values[n]) for name, (each, n) in self._places.items()}
        self.estimand = _Rated(RATING, len(battles.outcome), values)

    # Testing

    def _too_few(self, model: str) -> str | None:
        if (worth := self._worth[model]) >= _LEAST_PROMPTS:
            return None
        units = count(worth, self.unit)
        has = f"the battles of {model} are worth" if self.grouped_by else f"{model} has"
        return f"{has} only {units}; {_LEAST_PROMPTS} are needed"

    def own_estimate(self, model: str) -> Inference | None:
        linked, place = self._places[model]
        return None if self._too_few(model) else linked.ratings.own(place, BRADLEY_TERRY.name)

    def infer_many(self, pairs: Sequence[tuple[str, str]]) -> dict[tuple[str, str], Inference]:
        rated = self._places
        return {(a, b): self.rating_gap(a, b) for a, b in pairs if a in rated and b in rated}

    def rating_gap(self, baseline: str, candidate: str) -> Inference:
        (linked, first), (other, second) = self._places[baseline], self._places[candidate]
        if linked is not other:
            reason = f"no chain of battles links {baseline} with {candidate}"
            return no_verdict(BRADLEY_TERRY.name, math.nan, reason)
        if too_few := self._too_few(baseline) or self._too_few(candidate):
            estimate = self.estimand.difference(candidate, baseline)
            return no_verdict(BRADLEY_TERRY.name, estimate, too_few)
        return linked.ratings.gap(first, second, BRADLEY_TERRY.name)

    def estimate(self, model: str, baseline: str | None = None) -> Estimate:
        found = self.own_estimate(model) if baseline is None else self.rating_gap(baseline, model)
        if found is None or found.p_value is None:
            return Estimate(self.estimand.difference(model, baseline), math.nan, 0)
        return Estimate(found.estimate, (found.standard_error or 0) ** 2, found.df or 0)

    @cached_property
    def _noise_vectors(self) -> dict[str, Floats]:
        """The uncertainty of each model's rating, as a vector: the longer, the less certain."""
        # The vectors are the rows of a square root of the covariance matrix, so the dot product
        # of two is the covariance of those models' ratings.
        root = np.zeros((len(self.names), len(self.names)))
        for linked in self.sets:
            values, vectors = np.linalg.eigh(linked.ratings.covariance)
            root[np.ix_(linked.members, linked.members)] = vectors * np.sqrt(values.clip(0))
        return dict(zip(self.names, root, strict=True))

    def residuals(self, model: str) -> Floats | None:
        is_known = self.battles.df.max() + 1 >= _PROMPTS_PER_MODEL * len(self._places)
        return self._noise_vectors[model] if is_known else None

    # Diagnostics and wording

    @cached_property
    def _order_corrected(self) -> _Linked | None:
        """The models' ratings, with the advantage of having one's answer shown first taken out.

        None if the votes cannot reveal that advantage, as when one model always comes first.
        """
        # Only the set of models with the most battles is rated.
        linked = max(self.sets, key=lambda each: len(each.battles.outcome))
        if not slot_is_separable(linked.battles):
            return None
        return _Linked(linked.members, linked.battles, fit(linked.battles, first_slot=True))

    def findings(self, comparisons: Sequence[Comparison]) -> Iterator[Finding]:
        if len(self.sets) > 1:
            apart = min(self.sets, key=lambda each: len(each.members)).members
            message = (
                f"The models fall into {len(self.sets):,} sets that never met; the smallest is "
                f"{quoted(self.names[model] for model in apart)}. Each set's ratings sum to zero, "
                "so ratings and places cannot be compared between sets."
            )
            yield Check("assumptions", "warn", message, "Add battles between the sets.")
        for linked in self.sets:
            yield from self._one_sided(linked)
        if self._order_corrected is None:
            message = (
                "The models never change places, so a judge's liking for the first or the second "
                "answer would pass for strength."
            )
            yield Check("assumptions", "warn", message, "Show each pair in both orders.")
        else:
            yield from self._slot_decides(self._order_corrected, comparisons)

    def _one_sided(self, linked: _Linked) -> Iterator[Check]:
        """Yield a warning if some models won, or lost, every head-to-head vote against the rest."""
        tier, unbeaten = linked.battles.tiers()
        if tier.any():
            top = unbeaten.sum() <= len(tier) / 2
            names = quoted(self.names[model] for model in linked.members[unbeaten == top])
            message = (
                f"{names} {'won' if top else 'lost'} every battle against the others, so nothing "
                "limits the gap. Its size comes from one added draw for each model."
            )
            yield Check("assumptions", "warn", message, "Trust the order, but not that gap's size.")

    def _slot_decides(self, slot: _Linked, comparisons: Sequence[Comparison]) -> Iterator[Doubt]:
        """Flag a win or loss that may be due only to which model's answer was shown first.

        Yields a `Doubt` (a suspected mistake that can hold back the verdict). `slot` has the
        models' ratings with the advantage of being shown first taken out.
        """
        if (slot.ratings.own(-1, BRADLEY_TERRY.name).p_value or 0) >= 0.05:
            return
        names = (self.names[model] for model in slot.members)
        fair = dict(zip(names, slot.ratings.values.tolist(), strict=False))
        explained = []
        for each in comparisons:
            if each.slice is None and each.verdict in ("better", "worse") and each.baseline in fair:
                gap, error = (
                    each.difference or 1,
                    self.rating_gap(each.baseline, each.candidate).standard_error,
                )
                kept = (fair[each.candidate] - fair[each.baseline]) / gap
                # Over one standard error of the gap is the slot's, and the rest is not significant.
                if (lost := (1 - kept) * abs(gap) / (error or 1)) > 1 and abs(gap) * kept < _reach(
                    each
                ):
                    explained.append((lost, each))
        if not explained:
            return
        worst = max(explained, key=lambda each: each[0])[1]
        gap = fair[worst.candidate] - fair[worst.baseline]
        yield Doubt(
            headline="the order of the answers may explain it",
            message=f"Some models come first more often than others. Allowing for that, the gap "
            f"of {worst.candidate} over {worst.baseline} is {gap:+.0f}, not "
            f"{worst.difference:+.0f}.",
            remedy="Show each pair in both orders, or in a random one.",
            models=tuple(dict.fromkeys(each.candidate for _, each in explained)),
        )

    def more_data(self) -> str:
        return "More battles, on new prompts, would narrow the intervals."

    def describe(self, first: Inference) -> Description:
        rows, words = self.estimand.rows, count(self.estimand.rows, "battle")
        if self.grouped_by:
            words += f" on {count(self.units, 'prompt')} by {' and '.join(self.grouped_by)}"
        return Description(
            kind="battles",
            included="these models, against these opponents and before these judges, on new "
            "prompts like these",
            words=(words,),
            groups=self.units if self.grouped_by else None,
            effective_rows=None if self.grouped_by else rows,
        )

    def notes(self, comparisons: Sequence[Comparison]) -> list[str]:
        notes = ["Ratings are Elo points that sum to zero: 100 more means winning 64% of battles."]
        if self._order_corrected is not None and self.units >= _LEAST_PROMPTS:
            slot = self._order_corrected.ratings.own(-1, BRADLEY_TERRY.name)
            low, high = slot.interval(0.05) or (math.nan, math.nan)
            notes.append(
                f"Being shown first is worth {slot.estimate:+.0f} points "
                f"(95% CI {low:+.0f} to {high:+.0f})."
            )
        return notes


def _reach(comparison: Comparison) -> float:
    """Return half the width of the comparison's interval."""
    return ((comparison.ci_high or 0) - (comparison.ci_low or 0)) / 2
