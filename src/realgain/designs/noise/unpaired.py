"""Compares models that were scored on different or partly shared examples, as in an A/B test."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from realgain.arrays import Bools, Floats
from realgain.designs.description import Description, PlanUnit
from realgain.designs.estimands.base import Given
from realgain.designs.estimate import RESAMPLES, Estimate
from realgain.designs.hypothesis_test import HypothesisTest
from realgain.designs.noise.base import NoiseModel
from realgain.designs.noise.groups import Groups
from realgain.designs.noise.independent import groups_in_words, on_new
from realgain.designs.noise.rows import Rows
from realgain.designs.sample import Sample
from realgain.designs.structure import Partition
from realgain.flags import flag
from realgain.metrics.answers import ModelAnswers
from realgain.metrics.scorer import Answers, Units
from realgain.phrases import count
from realgain.records import Comparison
from realgain.stats.inference import Inference, less_certain, no_verdict
from realgain.stats.resampling import with_replacement
from realgain.stats.student import StudentNoise
from realgain.stats.unpaired import newcombe, unseen_variance, variance_of_sets
from realgain.stats.welch import welch

# The fewest rows of each model that the test is run on.
_LEAST_ROWS = 10
# If over this share of the smallest sample is shared, the shared rows alone give more power.
_MOSTLY = 0.5
# For the test of whether a model scores differently on its shared and its own rows.
_SCREEN_LEVEL = 0.05

Paired = Callable[[ModelAnswers, Bools], Rows | Groups]
"""Builds the noise model of answers to the marked examples, which all their models share."""

UNPAIRED = HypothesisTest(
    name="unpaired",
    run=lambda noise, *pair: noise.unpaired(*pair),
    reason="Unpaired test: the models answered different samples, so each adds its own noise.",
    citation="a t-test for separate or partly shared samples, with approximate degrees of freedom "
    "(Satterthwaite 1946)",
    needs=lambda _: f"separate or partly shared samples ({flag('unpaired')})",
    allows_max_t=False,
)


class Unpaired(NoiseModel):
    """Compares models that were scored on different examples, or on only some of the same ones."""

    tests: tuple[HypothesisTest, ...] = (UNPAIRED,)
    flaw = "needs every model to have answered every example"

    def __init__(
        self, answers: ModelAnswers, rows: int, groups: Partition | None, paired: Paired
    ) -> None:
        self._paired, self._answers = paired, answers
        self.has = {
            m: np.bincount(a.example, minlength=rows) > 0 for m, a in answers.first_runs().items()
        }
        self.own = {name: self._on(has, name) for name, has in self.has.items() if has.any()}
        self.common = np.logical_and.reduce(list(self.has.values()))
        is_mostly_shared = self.common.sum() > min(map(np.sum, self.has.values())) * _MOSTLY
        self.shared = self._on(self.common, *self.has) if is_mostly_shared else None
        values = {m: (self.shared or own).estimand.value(m) for m, own in self.own.items()}
        self.estimand = Given(answers.metric, rows, values)
        self._units = Units.groups(groups.codes) if groups else Units.rows(rows)
        self.unit, self.units = "group" if groups else "row", len(self._units)
        if groups:
            self.groups, self.grouped_by = self._units, groups.by

    def _on(self, keep: Bools, *models: str) -> Rows | Groups:
        runs = {name: [self._answers.runs[name][0].take(keep)] for name in models}
        return self._paired(replace(self._answers, runs=runs), keep)

    def without_groups(self) -> "Unpaired":
        def on_rows(answers: ModelAnswers, keep: Bools) -> Rows:
            return Rows(self._paired(answers, keep).estimand)

        return Unpaired(self._answers, self.estimand.rows, None, on_rows)

    def obstacle(self) -> str | None:
        for name, has in self.has.items():
            if (rows := int(has.sum())) < _LEAST_ROWS:
                return f"{name} has only {count(rows, 'example')}; {_LEAST_ROWS} are needed"
            if reason := (self.shared or self.own[name]).obstacle():
                return f"for {name}, {reason}"
        return None

    def own_estimate(self, model: str) -> Inference | None:
        return (self.shared or self.own[model]).own_estimate(model)

    def estimate(self, model: str, baseline: str | None = None) -> Estimate:
        if self.shared or baseline is None:
            return (self.shared or self.own[model]).estimate(model, baseline)
        value, influences = self.estimand.difference(model, baseline), np.zeros(self.units)
        places = {m: np.unique(self._units.of_example[self.has[m]]) for m in (model, baseline)}
        kinds = np.zeros(self.units)
        metric = self.estimand.metric
        is_smooth = metric.smooth and not metric.is_thresholded
        for name, sign, kind in ((model, 1, 1), (baseline, -1, 2)):
            kinds[places[name]] += kind
            if is_smooth:
                influences[places[name]] += sign * self.own[name].sample.influence(name).residuals
        sets = [(influences[kinds == k], self._units.sizes[kinds == k]) for k in (1, 2, 3)]
        variance, df = variance_of_sets(sets)
        # Newcombe's interval allows for the skew of right/wrong rows.
        if is_smooth and not all(self._rows(name).right_or_wrong for name in places):
            variance += unseen_variance(
                *(self.own[m].sample.influence(m).residuals for m in places)
            )
        if not is_smooth:
            df = min(self.own[name].effective_units for name in places) - 1
            variance = self._resampled_variance(places) * (df + 1) / df
        return Estimate(value, variance, df)

    def _resampled_variance(self, places: dict[str, np.ndarray]) -> float:
        samples = {name: self.own[name].sample for name in places}
        first, second = (
            (samples[m].scorers[m].resampler(samples[m].units), own) for m, own in places.items()
        )
        gaps = replace(samples[next(iter(places))].resampling, resamples=RESAMPLES).run(
            with_replacement(np.ones(self.units)),
            lambda draws: first[0](draws[:, first[1]]) - second[0](draws[:, second[1]]),
            self.units,
            slow=self.estimand.metric.is_custom,
        )
        is_defined = np.isfinite(gaps)
        return float(gaps[is_defined].var()) if is_defined.mean() > 0.5 else math.nan

    def unpaired(self, baseline: str, candidate: str) -> Inference:
        """Test the difference between two models that did not answer all the same examples."""
        # If the examples seem not to have been assigned to the models at random, there is a verdict
        # only if it holds whatever the missing scores would have been.
        pair = baseline, candidate
        if self.shared:
            result = self.shared.infer(*pair).reported_as(UNPAIRED.name)
        else:
            result = self._on_all_rows(*pair)
        uneven = next((name for name in pair if self._shared_rows_differ(name, *pair)), None)
        if uneven is None or result.p_value is None:
            return result
        extremes = self._extremes(*pair)
        if extremes and extremes[0].estimate * extremes[1].estimate > 0:
            return less_certain(less_certain(result, extremes[0]), extremes[1])
        reason = (
            f"{uneven} scores differently on the examples that the other lacks, so they may not "
            "have been assigned at random, and the missing answers could change the result"
        )
        return no_verdict(UNPAIRED.name, result.estimate, reason)

    def _on_all_rows(self, baseline: str, candidate: str) -> Inference:
        first, second = self.has[baseline], self.has[candidate]
        if not self.groups and 1 in np.bincount(first + 2 * second)[1:]:
            gap = self.estimand.difference(candidate, baseline)
            reason = "just one example is shared, or is one model's alone; leave it out"
            return no_verdict(UNPAIRED.name, gap, reason)
        result = self._t_test(UNPAIRED, baseline, candidate)
        if not all(self._rows(name).right_or_wrong for name in (baseline, candidate)):
            return result
        exact = newcombe("newcombe", self._scores(baseline), self._scores(candidate))
        if self.groups and result.standard_error:
            return less_certain(result, exact)
        noise = result.noise or StudentNoise(1 / self.units, self.units - 1)
        return replace(exact.reported_as(UNPAIRED.name), noise=noise)

    def _rows(self, model: str) -> Sample:
        rows = self.own[model].estimand.by_row
        assert rows is not None
        return rows

    def _scores(self, model: str) -> Floats:
        """Return the model's score on each example, with NaN for those it did not answer."""
        scores = np.full(self.estimand.rows, np.nan)
        scores[self.has[model]] = self._rows(model).scores[model]
        return scores

    def _shared_rows_differ(self, model: str, baseline: str, candidate: str) -> bool:
        """Whether `model` scores differently on shared rows than on rows that only it answered.

        `model` is either `baseline` or `candidate`, and the shared rows are those that both
        answered.
        """
        is_shared = (self.has[baseline] & self.has[candidate])[self.has[model]]
        if min(is_shared.sum(), (~is_shared).sum()) < 2 or not self.estimand.metric.smooth:
            return False
        parts = self.own[model].estimand.row_influence(model)
        assert parts is not None
        sides = parts[is_shared], parts[~is_shared]
        if not np.isfinite(parts).all() or not np.ptp(parts):
            return False
        # A few rows that agree by chance must not look different, so the variance is pooled too.
        pooled = parts.std(ddof=1) * math.sqrt(1 / len(sides[0]) + 1 / len(sides[1]))
        if abs(sides[0].mean() - sides[1].mean()) < 1.96 * pooled:
            return False
        return not any(map(np.ptp, sides)) or (welch(*sides).p_value or 0) < _SCREEN_LEVEL

    def _extremes(self, baseline: str, candidate: str) -> list[Inference]:
        """Return two test results, with the missing scores filled in to favour each model in turn.

        The list is empty unless each example has its own score, within fixed limits such as 0 to 1.
        """
        metric, either = self.estimand.metric, self.has[baseline] | self.has[candidate]
        if not (self.own[baseline].sample.scores and math.isfinite(metric.widest_difference)):
            return []
        example, results = np.arange(either.sum()), []
        for bounds in (metric.bounds, metric.bounds[::-1]):
            runs = {}
            for name, bound in zip((baseline, candidate), bounds, strict=True):
                filled = np.nan_to_num(self._scores(name)[either], nan=bound)
                runs[name] = [Answers(output=filled, example=example, weight=np.ones(len(filled)))]
            results.append(
                self._paired(ModelAnswers(metric, runs), either).infer(baseline, candidate)
            )
        return [replace(each, test="extremes") for each in results]

    def plan_unit(self) -> PlanUnit:
        note = "The rows are those of all the models together, divided as in the pilot."
        least = _LEAST_ROWS * len(self.has)
        rows = self.estimand.rows / self.units
        return PlanUnit("groups" if self.groups else "rows", rows, least, note)

    def notes(self, comparisons: Sequence[Comparison]) -> list[str]:
        sizes = " and ".join(f"{has.sum():,}" for has in self.has.values())
        note = f"The models answered {sizes} examples, {self.common.sum():,} of them shared."
        return [note + " Only the shared ones are compared." * bool(self.shared)]

    def describe(self, first: Inference) -> Description:
        words = [f"{self.estimand.rows:,} rows, not paired"]
        if self.shared:
            words = [f"{self.common.sum():,} shared rows of {self.estimand.rows:,}"]
        words += [groups_in_words(self.units, self.grouped_by)] if self.groups else []
        found = on_new("groups" if self.groups else "examples", *words)
        return replace(
            found,
            kind="unpaired",
            included=f"{found.included}, if the examples were assigned to them at random",
            groups=self.units if self.groups else None,
        )
