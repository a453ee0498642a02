"""`LogTable`: the table read from an evaluation log, with how its answers were produced."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from realgain.readers.table import Table

UNPARSED, EMPTY, CUT_OFF = "could not be parsed", "are empty", "were cut off"
UNGRADED, TIMED_OUT, PROMPT_CUT = "were not graded", "timed out", "had their prompt cut"


@dataclass(frozen=True, kw_only=True, slots=True)
class Conditions:
    """How one answer was produced and graded: its settings, limits, grader and any failure.

    When two models' conditions are compared, a setting that only one log records is ignored.
    """

    failure: str | None = None
    """Why the score may not reflect the answer, as in "3 answers could not be parsed"."""
    at_limit: bool = False
    """Whether the answer used up its budget. It is a failure only if the models' budgets differ."""
    limits: Mapping[str, str] = field(default_factory=dict)
    settings: Mapping[str, str | Mapping[str, str]] = field(default_factory=dict)
    grader: Mapping[str, str | Mapping[str, str]] = field(default_factory=dict)
    """How it was graded. A mapping has the options that a scorer was given, without defaults."""
    other_filters: Mapping[str, float | None] = field(default_factory=dict)
    """The score under each other filter of the log."""
    parsed_by: Collection[str] = ()
    """Those of the other filters that could parse the answer."""


@dataclass(frozen=True)
class DifferingTotal:
    """Records that a log's overall score differs from the one computed from its rows."""

    place: str
    """The file, or the task in it."""
    score: str
    computed: float
    reported: float
    remedy: str
    share: float = 1.0
    """The share of the table's rows that the total covers."""

    @property
    def gap(self) -> float:
        """The amount to add to the table's mean score so that it matches the one in the log."""
        # The reported total minus the computed one, times the share of the rows that the total
        # covers. A total reported in percent is first converted to a fraction.
        is_percent = abs(self.reported / 100 - self.computed) < abs(self.reported - self.computed)
        scale = 100 if is_percent and self.reported > 1 >= self.computed else 1
        return self.share * (self.reported / scale - self.computed)


@dataclass(frozen=True, kw_only=True)
class LogTable(Table):
    """A table read from an evaluation log, plus how each answer was generated and graded.

    It also lists any overall scores in the log that disagree with those computed from its rows.
    """

    conditions: Sequence[Conditions] = ()
    """One for each row, or none if the log shows nothing of them."""
    differing_totals: Sequence[DifferingTotal] = ()
