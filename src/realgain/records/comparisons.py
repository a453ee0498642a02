"""Defines the dataclasses that hold the results of the `compare`, `rank` and `claim` commands."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Literal

from realgain.records.common import Check, MetricInfo, Record, Requirement, Verdict
from realgain.roles import ColumnUse

Practical = Literal["matters", "negligible", "unclear"]
BLANK_SLICE = "(blank)"
"""The name of the slice of rows that have no value in the slice column."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Holds the options used, such as alpha, and which columns were read as id, label and so on."""

    alpha: float
    correction: str
    family_size: int
    """How many comparisons the p-values were corrected for."""
    min_effect: float | dict[str, float] | None
    roles: dict[str, str | list[str]]
    require_slices: Literal["all", "no-loss", "none"] = "all"
    overall_family_size: int | None = None
    """How many comparisons the overall results allow for, if slices are left out of that count."""
    gate: str | None = None
    """The named gate that options were taken from."""
    gate_file: str | None = None
    threshold: float | dict[str, float] | None = None
    positive: str | None = None
    """The positive class, if one was named."""

    def min_effect_for(self, metric: str) -> float | None:
        return self.min_effect.get(metric) if isinstance(self.min_effect, dict) else self.min_effect


@dataclass(frozen=True, kw_only=True)
class DesignInfo:
    """Describes the evaluation's data: how many rows, groups, runs and folds it has.

    It also says what the conclusion applies to, such as new examples but not new training runs.
    """

    kind: str
    rows: int
    effective_rows: int | None = None
    groups: int | None = None
    runs: int | None = None
    folds: int | None = None
    datasets: int | None = None
    tasks: int | None = None
    draws: bool = False
    weighted: bool = False
    units: str | None
    """What the test counted, unless plain rows: `12 groups by "repo"`. For the headline."""
    covers: str
    """One sentence on what the result extends to, and what it does not."""
    included: str | None = None
    excluded: list[str] = field(default_factory=list)
    """With `included`, the two halves of `covers`, for the methods paragraph."""
    notes: list[str] = field(default_factory=list)
    """What else the design has to say, in sentences."""
    limited_to: str | None = None
    """Groups too few to test, to which the verdict is confined: `these 3 values of "site"`."""
    may_not_carry_over: str | None = None
    """Where a gap may not hold, if counting related rows removed its verdict: `later times`."""


@dataclass(frozen=True, kw_only=True)
class ModelScore:
    """One model's score on one metric, with its confidence interval and any leaderboard rank.

    It covers the whole test set, or the subset of rows that `slice` names.
    """

    name: str
    metric: str
    slice: str | None
    value: float | None
    ci_low: float | None
    ci_high: float | None
    rank: int | None = None
    rank_low: int | None = None
    rank_high: int | None = None


@dataclass(frozen=True, kw_only=True)
class Particulars:
    """Holds the extra values that only some statistical tests report, such as an effect size.

    It is a typed view of the `Comparison.details` dict.
    """

    rows: int | None = None
    no_verdict: str | None = None
    identical: bool | None = None
    statistic: float | None = None
    df: float | None = None
    standard_error: float | None = None
    effect_size: float | None = None
    effect_size_name: str | None = None
    interval_of: str | None = None
    """What the interval is of, if not of the difference in the metric."""
    mean_difference: float | None = None
    """Given where the estimate is something else, such as a median."""
    detectable_difference: float | None = None
    effective_rows: int | None = None
    seed_share: float | None = None
    win_share: float | None = None
    undefined_share: float | None = None

    only_baseline: float | None = None
    only_candidate: float | None = None
    both_right: float | None = None
    both_wrong: float | None = None
    wins: int | None = None
    ties: int | None = None
    losses: int | None = None
    probability_worse: float | None = None
    probability_equivalent: float | None = None
    probability_better: float | None = None
    probability_of_improvement: float | None = None
    """With tasks and runs, the chance that a run of the candidate beats one of the baseline."""
    probability_low: float | None = None
    probability_high: float | None = None
    ratio: float | None = None
    """The candidate's geometric mean over the baseline's."""
    ratio_low: float | None = None
    ratio_high: float | None = None

    keep_going: int | bool | None = None
    """In an unfinished evaluation, about how many more examples it needs; True if not known."""
    likely_to_end_undecided: bool = False
    gate: Literal["open", "met", "missed"] | None = None
    fragile: bool = False
    """Whether a few more failures would undo this early stop."""

    chosen_from: int | None = None
    """With `best`, how many candidates this one was the best of."""
    expected_value: float | None = None
    """What that candidate should score on new data, without the luck that got it chosen."""
    expected_difference: float | None = None
    plain_low: float | None = None
    """With a history, the interval for this try alone. Losses are judged by it."""
    plain_high: float | None = None
    plain_verdict: Verdict | None = None
    """A verdict lost only to earlier tries or, on a guarded slice, to other candidates."""
    own_low: float | None = None
    """With a floor, the interval of the candidate's own score."""
    own_high: float | None = None
    doubt: str | None = None
    """The suspicion behind `doubted_by`, as a short clause."""
    size_doubt: str | None = None
    """A suspicion, as a short clause, that alone leaves open whether the difference matters."""
    gate_holds: bool = False
    """Whether this slice passes its gate despite a doubt, as no reading shows it to be worse."""

    claim: Literal["holds", "cannot-hold", "needs-rows"] | None = None
    claim_message: str | None = None
    p_best: float | None = None
    """The smallest p-value that a claim's two scores allow."""


_PARTICULARS = frozenset(each.name for each in fields(Particulars))


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """Holds the result of comparing a candidate model with a baseline on one metric.

    It covers the whole test set, or the subset of rows that `slice` names.
    """

    baseline: str
    candidate: str
    metric: str
    slice: str | None
    higher_is_better: bool
    test: str
    difference: float | None
    ci_low: float | None
    ci_high: float | None
    p_value: float | None
    p_adjusted: float | None
    verdict: Verdict | None
    practical: Practical | None
    details: dict[str, Any]
    few_rows_decide: bool = False
    """The differences have so long a tail that the interval cannot rule out a loss."""
    doubted_by: str | None = None
    """The code of a check whose doubt changes this comparison. It then meets no requirement."""

    @cached_property
    def particulars(self) -> Particulars:
        """The entries of the `details` dict that code depends on, as typed fields."""
        return Particulars(**{key: self.details[key] for key in self.details.keys() & _PARTICULARS})

    def is_only_guarded(self, require_slices: str) -> bool:
        """Whether this is on a subset of rows where the candidate need only avoid a clear loss.

        `require_slices` is the user's `--require-slices` option.
        """
        # That holds for every slice if `require_slices` is "no-loss". If it is "all", it holds only
        # for the rows with no value in the column that defines the slices.
        if self.slice is None or require_slices == "none":
            return False
        return require_slices == "no-loss" or self.slice.endswith(BLANK_SLICE)

    def gains(self, *, alone: bool = False) -> tuple[float, float] | None:
        """Return the confidence interval of the candidate's gain over the baseline, or None.

        Positive always means better. With `alone`, the interval is not widened to allow for earlier
        comparisons on the same test set.
        """
        low, high = self.ci_low, self.ci_high
        if self.p_value is not None and alone and self.particulars.plain_low is not None:
            low, high = self.particulars.plain_low, self.particulars.plain_high
        if low is None or high is None:
            return None
        return (low, high) if self.higher_is_better else (-high, -low)

    def is_shown(self, verdict: Verdict) -> bool:
        """Whether the data show `verdict`, such as "worse", for this comparison."""
        # It also counts if it was lost only to the stricter cut-off for having tried other models.
        alone = None if self.p_value is None else self.particulars.plain_verdict
        return verdict in (self.verdict, alone)

    @property
    def is_withheld(self) -> bool:
        """Whether the verdict was withheld because a check cast doubt on the input."""
        return self.verdict == "inconclusive" and self.p_value is None


@dataclass(frozen=True, kw_only=True)
class Interaction:
    """The result of testing whether a candidate gains more on some subsets of rows than others.

    The subsets, or slices, are the values of one column, such as language.
    """

    baseline: str
    candidate: str
    metric: str
    column: str
    statistic: float | None
    df: int | None
    p_value: float | None
    p_adjusted: float | None
    standouts: list[str]
    """The slices whose gain differs from the others', allowing for how many there are."""
    message: str


@dataclass(frozen=True, kw_only=True)
class Ranking:
    """Summarises a leaderboard: which models could be first, and whether any differ at all."""

    metric: str
    slice: str | None
    contenders: list[str]
    """The models that no other model is shown to beat."""
    omnibus: Literal["cochran-q", "friedman"] | None = None
    statistic: float | None = None
    df: int | None = None
    p_value: float | None = None
    mean_ranks: dict[str, float] | None = None
    critical_difference: float | None = None


@dataclass(frozen=True, kw_only=True)
class Cell:
    """Holds one model's score on one data set or task, and how it compares with others there."""

    dataset: str
    model: str
    metric: str
    value: float | None
    sd: float | None = None
    runs: int | None = None
    """How many runs or folds `value` and `sd` are over."""
    failed_runs: int = 0
    """How many more runs failed, and so are not in `value`."""
    rank: float | None = None
    """The model's place on this data set, from 1. None for tasks, and for a data set left out."""
    contender: bool | None = None
    """No model is shown to beat it here. None if that was not tested, or is in doubt."""
    baseline: str
    verdict: Verdict | None = None
    p_adjusted: float | None = None
    doubt: str | None = None
    """The doubt that took away its `contender` or its `verdict`."""
    printed: str | None = None
    """From `claim`: the number as its table gives it."""
    bold: bool | None = None
    """From `claim`: whether its table has it in bold."""
    claim: Literal["holds", "cannot-hold", "needs-rows"] | None = None
    """From `claim`, for a bold or leading number: whether it is shown to beat the others."""
    claim_message: str | None = None


@dataclass(frozen=True, kw_only=True)
class HistoryUse:
    """Records how much stricter a comparison was made because its test set had been used before.

    A history file logs each comparison, or "try". Each try gets only a share of alpha, the allowed
    chance of a false win, so that trying again and again does not produce one.
    """

    file: str
    number: int
    """Its place among the tries since the last accepted gain; of several candidates, the last's."""
    new_tries: int
    """How many tries it added. 0 for a repeat."""
    share: float
    """The part of alpha that it was tested at."""
    is_other_test_set: bool
    """The file had tries, but none on this test set."""


@dataclass(frozen=True, kw_only=True)
class Verdicts(Record):
    """Holds the whole result of `compare`, `rank` or `claim`: scores, comparisons and checks."""

    settings: Settings
    design: DesignInfo
    metrics: list[MetricInfo]
    models: list[ModelScore]
    comparisons: list[Comparison]
    rankings: list[Ranking]
    interactions: list[Interaction] = field(default_factory=list)
    checks: list[Check]
    requirements: list[Requirement]
    columns: list[ColumnUse] = field(default_factory=list)
    """How each column of the sources was read, or why it was left out."""
    cells: list[Cell] = field(default_factory=list)
    """The grid of models × data sets or tasks."""
    history: HistoryUse | None = None
    anchor: "Verdicts | None" = None
    """The same candidates against the anchor."""
