"""Defines the data classes for a history: a log of the model comparisons run on each test set."""

from dataclasses import dataclass

from realgain.records.common import MetricInfo, Record, Verdict


@dataclass(frozen=True, kw_only=True)
class Try:
    """One line of a history file, recording one comparison of a candidate model with a baseline."""

    # The fields that hold hashes are in hex.

    time: str
    """In UTC, as ISO 8601."""
    realgain: str
    test_set: str
    """The hash of the ids and labels."""
    answered: str | None = None
    """The same hash, of only the examples that the baseline answered."""
    rows: int
    key: str
    """The hash of all that makes a try distinct. A known key costs nothing."""
    budget: str
    """The hash of the model whose alpha it spent: the first baseline, or an accepted gain."""
    number: int
    """Its place among the tries of that budget."""
    alpha: float
    share: float
    """The part of alpha that it spent."""
    metric: str
    """The first metric, which the numbers below are of."""
    higher_is_better: bool
    direction_known: bool = True
    """False if nothing said that higher is better. The verdict "better" then means "higher"."""
    percent: bool
    baseline: str
    candidate: str
    baseline_outcomes: str
    """The hash of the model's outcomes on every row."""
    candidate_outcomes: str
    baseline_value: float | None
    candidate_value: float | None
    ci_low: float | None = None
    ci_high: float | None = None
    p_value: float | None = None
    p_adjusted: float | None = None
    verdict: Verdict | None = None
    """None if there was no test, as for a candidate that `best` did not choose."""
    passed: bool | None = None
    """None without a gate."""

    @property
    def metric_info(self) -> MetricInfo:
        return MetricInfo(
            name=self.metric, higher_is_better=self.higher_is_better, percent=self.percent
        )

    @property
    def answer(self) -> str:
        """The comparison's verdict as reports word it, such as "better" or "cannot tell"."""
        words = {None: "not tested", "inconclusive": "cannot tell"}
        if not self.direction_known:
            words |= {"better": "higher", "worse": "lower"}
        return words.get(self.verdict, str(self.verdict))

    @property
    def is_accepted(self) -> bool:
        """Whether the new model was shown to be better, and broke no pass/fail requirement."""
        return self.verdict == "better" and self.direction_known and self.passed is not False


@dataclass(frozen=True, kw_only=True)
class TestSetUse:
    """Records how often one test set has been used, and how much harder it now is to show a gain.

    Each comparison ("try") on it is held to a stricter threshold, so that retrying does not produce
    a false win.
    """

    test_set: str
    rows: int
    tries: int
    tries_on_baseline: int
    """Those since the last accepted gain."""
    spent: float
    """The part of alpha that those have spent."""
    next_power: float
    """The next try's chance of finding a gain that a single test finds four times in five."""
    next_rows_factor: float
    """How many times the rows it would take to make up for that."""


@dataclass(frozen=True, kw_only=True)
class History(Record):
    """The result of `history`: the logged model comparisons, and each test set's usage."""

    file: str
    test_sets: list[TestSetUse]
    """The one that was tried last is at the end."""
    tries: list[Try]
