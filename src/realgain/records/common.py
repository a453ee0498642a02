"""Dataclasses used in the results of several commands, such as the outcome of a check."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from realgain.page_records import CopyPair, PageDetails

SCHEMA = 1

Status = Literal["pass", "warn", "fail", "unchecked"]

Verdict = Literal["better", "worse", "inconclusive"]

CHECK_CODES = (
    "same-examples",
    "paired-test",
    "duplicates",
    "groups",
    "leakage",
    "multiple-comparisons",
    "effect-size",
    "sample-size",
    "assumptions",
    "outputs",
    "time-order",
)


@dataclass(frozen=True)
class Check:
    """The outcome of one check on the data or the test: its status, message and suggested fix."""

    code: str
    status: Status
    message: str
    remedy: str | None = None
    details: dict[str, Any] = field(default_factory=dict)
    accepted: bool = False
    """Whether the user overruled it with `accept`. It is still shown, but blocks no gate."""
    headline: str | None = None
    """The doubt that this check puts in the headline, if it changes a verdict or a requirement."""
    shown: bool = False
    """Whether even a brief report prints it, though it is no warning."""
    method: str | None = None
    """A sentence for the methods paragraph, such as how BLEU was computed."""
    remark: bool = False
    """Whether its `warn` only means that a question is still open. Reports print it plainly."""


@dataclass(frozen=True)
class Requirement:
    """A pass/fail rule that the user set, such as "the new model is better", and its outcome."""

    name: str
    met: bool
    reason: str | None = None
    """Why it is not met, if a check stands in its way."""
    blocked_by: list[str] = field(default_factory=list)
    """The codes of those checks."""
    comparison: int | None = None
    """The index of the comparison that best shows why it is met, or why not."""


@dataclass(frozen=True, kw_only=True)
class MetricInfo:
    """Holds a metric's name, whether higher is better, and how its values are shown."""

    name: str
    higher_is_better: bool
    percent: bool
    """The values are shares, and read best as percentages and points."""
    direction_known: bool = True
    """False if nothing says that higher is better. "better" then means only "higher"."""
    summary: str = "mean"
    """How its scores are summarised: `mean`, `median`, `iqm`, `geomean`, or as in `p95`."""
    relative_to: str | None = None
    """The model by whose scores each data set's or task's were divided."""


@dataclass(frozen=True, kw_only=True)
class Record:
    """The fields that every command's result has."""

    schema: int = SCHEMA
    command: Literal["compare", "rank", "audit", "plan", "claim", "history"]
    signature: str
    _page_details: Callable[[], PageDetails] = field(default=PageDetails, repr=False, compare=False)
    """Called only to draw a page: exhibits take time, and hold example text. Never in the JSON."""
    _copies: list[CopyPair] = field(default_factory=list, repr=False, compare=False)
    """A few pairs of copies, with their text. Never in the JSON."""
