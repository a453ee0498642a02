"""Demands more evidence of a gain from a model picked as the best, or on a reused test set."""

import math
from dataclasses import dataclass, replace

import numpy as np

from realgain.analysis.family import Family, conclude, test_family
from realgain.analysis.leaderboard import own_level, own_score
from realgain.analysis.pairs import ModelPairs, PairTest, Scope
from realgain.designs.base import Design
from realgain.designs.long_tails import long_tail_interval
from realgain.designs.noise.groups import Groups
from realgain.designs.noise.rows import Rows
from realgain.metrics.definition import SHARE
from realgain.metrics.summed import Summed, quotient
from realgain.options import Options
from realgain.options.demands import Demand
from realgain.records import Comparison, ModelScore
from realgain.stats.binomial import wilson
from realgain.stats.inference import Interval
from realgain.verdict.best import Choice
from realgain.verdict.gate import meets_floor
from realgain.verdict.requests import fitting


@dataclass(frozen=True)
class Standard:
    """Runs the model comparisons, and demands more evidence where luck had extra chances.

    That is when the candidate was picked as the best of several, or the test set was used before.
    It also gives confidence intervals of candidates' scores, for requirements like `recall>=0.7`.
    """

    given: ModelPairs
    """All the models, chosen or not."""
    options: Options
    choice: Choice | None = None
    share: float = 1.0
    """The part of alpha that the test set's history leaves for this try."""
    overall: "Standard | None" = None
    """A separate standard for the whole test set, if its correction leaves the slices out."""

    @classmethod
    def of(
        cls, pairs: ModelPairs, scopes: list[Scope], options: Options, share: float
    ) -> "Standard":
        """Build the object that runs the model comparisons.

        If `options.best` is set, it first picks the top-scoring candidate model.
        """
        # If slices need not meet the requirements, the whole test set gets a separate `Standard`,
        # so that having slices does not make its requirements harder to meet.
        choice = Choice(pairs, scopes, options.seed) if options.best else None
        whole = [each for each in scopes if each.slice is None]
        is_apart = options.require and options.require_slices != "all" and len(whole) < len(scopes)
        overall = cls.of(pairs, whole, options, share) if is_apart and whole else None
        return cls(pairs, options, choice, share, overall)

    @property
    def pairs(self) -> ModelPairs:
        """The pairs of models to report on.

        If the best candidate was picked, that is only it and the baseline. Otherwise it is every
        pair that was given.
        """
        if self.choice is None:
            return self.given
        return ModelPairs([self.choice.baseline, self.choice.name], all_pairs=False)

    @property
    def has_floors(self) -> bool:
        return any(Demand.of(each).is_floor for each in self.options.require)

    def family(self, scopes: list[Scope]) -> Family:
        """Test whether each pair of models differs, on each metric and data slice in `scopes`.

        More comparisons, candidates or past uses of the test set mean that a win needs more proof.
        """
        options, choice = self.options, self.choice
        if choice is None and self.share == 1:
            family = test_family(self.given, scopes, options)
        else:
            level = options.alpha * self.share
            stricter = replace(
                options,
                alpha=choice.luck.level(level) if choice else level,
                resamples=self.given.resampling(len(scopes), options).resamples,
            )
            family = test_family(self.pairs, scopes, stricter)
            adjusted = [replace(c, p_adjusted=self._adjusted(c)) for c in family.comparisons]
            family = replace(family, comparisons=adjusted, alpha=options.alpha)
        if choice and choice.tried > 1:
            size = choice.tried * len(scopes)
            correction = "max-t" if choice.has_max_t else "bonferroni"
            family = replace(family, size=size, hidden=size - len(scopes), correction=correction)
        completed = [self.completed(*each, family, options) for each in family.results]
        family = replace(family, comparisons=completed)
        if self.overall is None:
            return family
        return family.with_overall(self.overall.family([s for s in scopes if s.slice is None]))

    def _adjusted(self, comparison: Comparison) -> float | None:
        if (p := comparison.p_adjusted) is None:
            return None
        return min((self.choice.luck.adjusted(p) if self.choice else p) / self.share, 1.0)

    def completed(
        self, tested: PairTest, comparison: Comparison, family: Family, options: Options
    ) -> Comparison:
        """Return `comparison` with the extra confidence intervals needed to judge pass/fail rules.

        For example, the rule `recall>=0.7` needs an interval for the candidate's own score.
        """
        if self.overall and comparison.slice is None:
            return self.overall.completed(tested, comparison, family, options)
        more: dict[str, float | str | None] = {}
        if self._leads_on_only_metric(tested.scope) and comparison.ci_low is not None:
            comparison = self._with_far_end(tested, comparison, family, options)
        if (p := comparison.p_value) is not None:
            level = min(family.level / self.share, family.alpha)
            if self.share < 1:
                ends = tested.inference.interval(level)
                more |= dict(zip(("plain_low", "plain_high"), map(float, ends or ()), strict=False))
            # Luck in choosing a candidate fakes gains, not losses, so it must not hide a loss.
            is_spared = family.hidden and comparison.is_only_guarded(options.require_slices)
            if is_spared:
                level = family.alpha / max(family.size - family.hidden, 1)
            if (self.share < 1 or is_spared) and comparison.verdict == "inconclusive" and p < level:
                more["plain_verdict"] = conclude(tested, level, True, None).verdict
        if self.has_floors:
            own = self.own_score(tested.scope, tested.candidate, family)
            more |= {"own_low": own.ci_low, "own_high": own.ci_high}
        return replace(comparison, details=comparison.details | more) if more else comparison

    def _leads_on_only_metric(self, scope: Scope) -> bool:
        """Whether the candidate chosen as the best scores highest on the only metric compared.

        False if the models are also compared on subsets of the rows.
        """
        # Picking it can then only overstate its gain, so the correction is in one direction only.
        choice = self.choice
        return bool(choice and choice.is_one_test and choice.best_in(scope.design) == choice.name)

    def _with_far_end(
        self, tested: PairTest, comparison: Comparison, family: Family, options: Options
    ) -> Comparison:
        """Return the top candidate's comparison, its interval stretched to cover the runners-up.

        One of them may truly be the best, so the confidence interval for the gain ends at the
        largest gain that is plausible for any candidate.
        """
        assert self.choice is not None
        scope, sign = tested.scope, tested.design.metric.sign
        _, *others = self.choice.rivals(scope.design, tested.baseline)
        results = [tested.inference]
        results += [PairTest.run(scope, options.test, tested.baseline, n).inference for n in others]
        results = [each for each in results if each.p_value is not None]
        ordinary = [each.interval(family.alpha * self.share) or (0.0, 0.0) for each in results]
        ends = _reaching(tested.inference.interval(family.level), ordinary, sign)

        p, is_significant = comparison.p_adjusted, comparison.verdict == "better"
        if all(sign * (each.leaning or each.estimate) < 0 for each in results):
            # The best is worse only if every candidate is, which needs no correction.
            p = min(max(each.p_value or 0 for each in results) / self.share, 1.0)
            is_significant = p < family.alpha
        fixed = replace(tested, inference=replace(tested.inference, interval=lambda _: ends))
        margin = options.min_effect_for(comparison.metric)
        found = conclude(fixed, family.level, is_significant, margin, p)
        return replace(found, details=comparison.details | found.details)

    def own_score(self, scope: Scope, model: str, family: Family) -> ModelScore:
        """Return a candidate's score and its confidence interval, on one metric and data slice.

        The interval is wider if other candidates were tried too, or if the rows are not
        independent.
        """
        if self.overall and scope.slice is None:
            return self.overall.own_score(scope, model, family)
        choice, share = self.choice, self._share_for_floors(scope, family.alpha)
        alpha = family.alpha * share
        level = own_level(model, self.given, family) * share
        level = choice.own_luck.level(alpha) if choice else level
        score, ends = own_score(scope, model, level), _own_interval(scope, model, level)
        if choice and self._leads_on_only_metric(scope):
            rivals = (_own_interval(scope, n, alpha) for n in choice.rivals(scope.design, None))
            ends = _reaching(ends, list(filter(None, rivals)), scope.design.metric.sign)
        low, high = ends or (None, None)
        return replace(score, ci_low=low, ci_high=high)

    def _share_for_floors(self, scope: Scope, alpha: float) -> float:
        """Return how much stricter a reused test set makes a rule like `recall>=0.7`.

        1 is no stricter; 0.5 halves `alpha`, the accepted risk of passing the rule by luck.
        """
        # Enough attempts would pass by luck, unless the baseline already meets every such rule.
        if self.share == 1:
            return 1.0
        floors = [
            each
            for each in map(Demand.of, self.options.require)
            if each.is_floor and fitting(each.metric, [scope.design.metric.name])
        ]
        if not floors:
            return 1.0
        low, high = _own_interval(scope, self.given.models[0], alpha) or (None, None)
        return 1.0 if all(meets_floor(each, low, high) for each in floors) else self.share

    def with_own_scores(
        self, family: Family, models: list[ModelScore]
    ) -> tuple[Family, list[ModelScore]]:
        """Return the comparisons and `models`, with confidence intervals for candidates' scores.

        Nothing is added unless there is a requirement such as `recall>=0.7`, or one candidate was
        picked as the best. For a picked candidate, its expected score on new data is added too.
        """
        if not (self.choice or self.has_floors):
            return family, models
        own = {
            (c.candidate, c.metric, c.slice): self.own_score(tested.scope, c.candidate, family)
            for tested, c in family.results
        }
        models = [own.get((each.name, each.metric, each.slice), each) for each in models]
        if self.choice is None:
            return family, models
        first, *others = family.comparisons
        score, value = next(iter(own.values())), self.choice.expected_value
        before = family.design.value(first.baseline)
        if value is not None and math.isclose(value, before, rel_tol=1e-10):
            value = before  # Round-off in the halves is no gain.
        gap = None if value is None else value - before
        found = {
            "expected_value": _within(value, score),
            "expected_difference": _within(gap, first),
        }
        count = {"chosen_from": self.choice.tried}
        comparisons = [replace(first, details=first.details | count | found)]
        comparisons += [replace(each, details=each.details | count) for each in others]
        return replace(family, comparisons=comparisons), models


def _own_interval(scope: Scope, model: str, level: float) -> Interval | None:
    """Return a confidence interval for one model's score, or None if it has none."""
    # It also covers `scope.others`: groups or a time order that the user did not declare.
    found: list[Interval | None] = []
    for design in (scope.design, *scope.others):
        score = own_score(Scope(design), model, level)
        ends = (
            None if score.ci_low is None or score.ci_high is None else (score.ci_low, score.ci_high)
        )
        skewed = ends and long_tail_interval(design.estimand, model, level)
        as_share = _wilson(design, model, level, is_alone=ends is None)
        found.append(_spanning([ends, skewed, as_share]))
    return found[0] and _spanning(found)


def _wilson(design: Design, model: str, level: float, *, is_alone: bool) -> Interval | None:
    """Return Wilson's confidence interval for a model's success rate, such as its recall.

    Returns None if the metric is not such a rate, or the method does not suit the data.
    """
    # `is_alone` says that the jackknife gave no interval, as at a score of 100%.
    # Wilson's method, since the usual jackknife interval is too narrow near 100%. With `is_alone`,
    # only the rows or groups in the proportion's denominator count. `Design.own_estimate` uses
    # Wilson's interval too, but only near 0 or 1. This one applies at every value, and allows for
    # groups.
    noise = design.noise
    if not isinstance(noise, Rows | Groups) or design.obstacle():
        return None
    sample, scorer = noise.sample, noise.sample.scorers[model]
    if noise.groups and noise.estimand.has_binary_outputs and not is_alone:
        size = float(design.rows)
    elif isinstance(scorer, Summed) and scorer.finish is quotient and design.metric.bounds == SHARE:
        size = int(np.count_nonzero(scorer.sums(sample.units)[1])) if is_alone else scorer.totals[1]
    else:
        return None
    value, by_group, df = min(scorer.value, 1.0), sample.influence(model), math.inf
    if noise.groups and by_group.defined and by_group.variance > 0 and 0 < value < 1:
        # Groups that score high by luck also look steady by luck, which a t interval misses.
        size, df = min(size, value * (1 - value) / by_group.variance), by_group.df
    return wilson(value, float(size), df).interval(level) if size else None


def _spanning(intervals: list[Interval | None]) -> Interval | None:
    ends = [float(end) for each in intervals for end in each or ()]
    return (min(ends), max(ends)) if ends else None


def _reaching(own: Interval | None, others: list[Interval], sign: int) -> Interval | None:
    """Return the interval `own`, with its better end replaced by the best end among `others`.

    The better end is the upper one if `sign` is positive, and otherwise the lower one.
    """
    if own is None or not others:
        return own
    return (own[0], float(np.max(others))) if sign > 0 else (float(np.min(others)), own[1])


def _within(value: float | None, ends: ModelScore | Comparison) -> float | None:
    if value is None or ends.ci_low is None or ends.ci_high is None:
        return value
    return min(max(value, ends.ci_low), ends.ci_high)
