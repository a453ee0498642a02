"""Limits false positives when many models are tried against one baseline on the same test set.

Each try gets only a fraction of the allowed false-positive rate (alpha).
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from scipy.special import ndtr, ndtri

from realgain.analysis.analysis import Analysis
from realgain.errors import InputError
from realgain.flags import flag
from realgain.options import Options
from realgain.readers.column import natural_order
from realgain.records import Comparison, HistoryUse, TestSetUse, Try, Verdicts
from realgain.tries import fingerprints
from realgain.version import __version__

# Half of alpha goes to this many first tries.
_EARLY_TRIES = 20
_USUAL_POWER = 0.8
_DESIGN_OPTIONS = ("period", "test_fraction", "relative_to")


def share_of(number: int) -> float:
    """Return the fraction of the allowed false-positive rate that the `number`-th try may use.

    A try is one attempt to beat the baseline on the same test set. The fractions add up to 1.
    """
    return _EARLY_TRIES / ((number + _EARLY_TRIES - 1) * (number + _EARLY_TRIES))


class Attempt:
    """One attempt to beat the baseline on a test set that may have been used before.

    Works out which candidates have not been tried on it yet, and what fraction of the allowed
    false-positive rate (alpha) each of them gets.
    """

    def __init__(self, earlier: Sequence[Try], analysis: Analysis, options: Options) -> None:
        self.analysis, self.options = analysis, options
        self.baseline, *candidates = analysis.pairs.models
        # An example that every model lacks is in no source, so the ids can vary with the candidate.
        # Those that the baseline answered cannot.
        self.answered = fingerprints.of_answered(analysis.given, self.baseline)
        same = (e.test_set for e in earlier if self.answered in (e.answered, e.test_set))
        self.test_set = next(same, None) or fingerprints.of_test_set(analysis.given.examples)
        self.earlier = [each for each in earlier if each.test_set == self.test_set]
        self.is_other_test_set = bool(earlier) and not self.earlier
        if other := {each.alpha for each in self.earlier} - {options.alpha}:
            raise InputError(
                f"{options.history} has spent an alpha of {min(other):g} on this test set, which "
                f"cannot change afterwards. Use {flag('alpha', min(other))}."
            )
        self.outcomes = fingerprints.of_models(analysis)
        self.design = fingerprints.of_design(analysis.given.examples)
        self.keys = {name: self._key(name) for name in sorted(candidates, key=natural_order)}
        self.budget = _budget_of(self.outcomes[self.baseline], self.earlier)

        self.places = {each.key: (each.number, each.share) for each in reversed(self.earlier)}
        """For each key, the try's number and its share."""
        self.new = [key for key in dict.fromkeys(self.keys.values()) if key not in self.places]
        done = _count(self.earlier, self.budget)
        numbers = range(done + 1, done + 1 + len(self.new))
        # Tries that come together split their shares evenly, so that their order does not matter.
        share = sum(map(share_of, numbers)) / max(len(numbers), 1)
        self.places |= {key: (n, share) for key, n in zip(self.new, numbers, strict=True)}

    def _key(self, candidate: str) -> str:
        """Return a hash that identifies this try, so that an exact repeat is not counted twice.

        It covers both models' outputs, and settings such as the metrics, test and seed.
        """
        analysis, options = self.analysis, self.options
        pair = [self.outcomes[name] for name in (self.baseline, candidate)]
        metrics = [[each.name, each.info.summary] for each in analysis.metrics]
        tuned = {name: getattr(options, name) for name in _DESIGN_OPTIONS}
        design = self.design + [[name, str(value)] for name, value in tuned.items() if value]
        groups = len(analysis.groups) if analysis.groups else None
        settings = [metrics, design, groups, list(analysis.slices), options.test, options.seed]
        return fingerprints.digest([*pair, *settings])

    @property
    def share(self) -> float:
        """The fraction of the allowed false-positive rate (alpha) that this call's candidates get.

        It shrinks as more candidates are tried on the same test set.
        """
        shares = [self.places[key][1] for key in set(self.keys.values())]
        return min(len(shares) * min(shares), 1.0)

    def use(self) -> HistoryUse:
        """Return a summary for the report of how often this test set has been used.

        It includes the fraction of the allowed false-positive rate (alpha) that this run gets.
        """
        return HistoryUse(
            file=str(self.options.history),
            number=max(self.places[key][0] for key in self.keys.values()),
            new_tries=len(self.new),
            share=self.share,
            is_other_test_set=self.is_other_test_set,
        )

    def lines(self, result: Verdicts) -> list[Try]:
        """Return the records to append to the history file, at most one for each candidate model.

        A candidate is left out if this same comparison is already recorded with the same outcome.
        """
        design = self.analysis.scopes[0].design
        shown = {each.candidate: each for each in reversed(result.comparisons)}
        passed = all(each.met for each in result.requirements) if result.requirements else None
        known = {(each.key, each.verdict, each.passed) for each in self.earlier}
        lines = []
        for name, key in self.keys.items():
            line = Try(
                time=datetime.now(UTC).isoformat(timespec="milliseconds"),
                realgain=__version__,
                test_set=self.test_set,
                answered=self.answered,
                rows=len(self.analysis.given.examples),
                key=key,
                budget=self.budget,
                number=self.places[key][0],
                alpha=self.options.alpha,
                share=self.places[key][1],
                metric=design.metric.name,
                higher_is_better=design.metric.higher_is_better,
                direction_known=result.metrics[0].direction_known,
                percent=design.metric.percent,
                baseline=self.baseline,
                candidate=name,
                baseline_outcomes=self.outcomes[self.baseline],
                candidate_outcomes=self.outcomes[name],
                baseline_value=design.value(self.baseline),
                candidate_value=design.value(name),
            )
            lines.append(_judged(line, shown[name], passed) if name in shown else line)
        return [each for each in lines if (each.key, each.verdict, each.passed) not in known]


def _judged(line: Try, comparison: Comparison, passed: bool | None) -> Try:
    return replace(
        line,
        ci_low=comparison.ci_low,
        ci_high=comparison.ci_high,
        p_value=comparison.p_value,
        p_adjusted=comparison.p_adjusted,
        verdict=comparison.verdict,
        passed=passed,
    )


def _budget_of(baseline: str, earlier: Sequence[Try]) -> str:
    """Return the id of the budget of allowed lucky wins that an attempt to beat `baseline` spends.

    Only the first baseline, or a model accepted as an improvement, gets a fresh budget.
    """
    # The id is a model's hash. Other baselines share an earlier budget, so no switch can reset it.
    if any(each.is_accepted and each.candidate_outcomes == baseline for each in earlier):
        return baseline
    # An old baseline keeps its count, even if it has since been tried against its successor.
    as_baseline = [each for each in earlier if each.baseline_outcomes == baseline]
    as_candidate = [each for each in earlier if each.candidate_outcomes == baseline]
    return (as_baseline or as_candidate or earlier)[-1].budget if earlier else baseline


def _count(tries: Sequence[Try], budget: str) -> int:
    return len({each.key for each in tries if each.budget == budget})


def use_of_test_sets(tries: Sequence[Try]) -> list[TestSetUse]:
    """Return a summary for each test set of how often it was used to compare models.

    Each includes how much of the allowed false-positive rate is spent. The most recently used test
    set comes last.
    """
    latest = {each.test_set: each for each in tries}
    uses = []
    for last in sorted(latest.values(), key=lambda each: each.time):
        own = [each for each in tries if each.test_set == last.test_set]
        done = _count(own, last.budget)
        plain, strict = (-ndtri(last.alpha * share / 2) for share in (1, share_of(done + 1)))
        gain = plain + ndtri(_USUAL_POWER)  # in standard errors
        uses.append(
            TestSetUse(
                test_set=last.test_set,
                rows=last.rows,
                tries=len({each.key for each in own}),
                tries_on_baseline=done,
                spent=done / (done + _EARLY_TRIES),
                next_power=float(ndtr(gain - strict)),
                next_rows_factor=float(((strict + gain - plain) / gain) ** 2),
            )
        )
    return uses
