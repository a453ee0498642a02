"""Data classes for what only the HTML report shows, such as charts and changed examples."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import polars as pl

    from realgain.arrays import Floats


@dataclass(frozen=True, kw_only=True)
class BootstrapHistogram:
    """A histogram of the difference between two models' scores, over resampled test sets."""

    edges: list[float]
    counts: list[int]
    win_share: float
    p_value: float


@dataclass(frozen=True, kw_only=True)
class PartDifference:
    """The difference between two models' scores within one group, fold, run or data set."""

    name: str
    difference: float
    rows: int


@dataclass(frozen=True, kw_only=True)
class LearningCurves:
    """How one score changed during training, in each run of each model, on one task or data set."""

    step: str
    score: str
    part: str
    """The task's or data set's name. Empty if there is only one."""
    compared: tuple[float, float]
    """The first and the last of the steps at which the models were compared."""
    runs: "dict[str, list[Floats]]"
    """Each model's runs, as a row of steps above a row of scores."""


@dataclass(frozen=True, kw_only=True)
class ChartData:
    """The data for the HTML page's extra charts, such as a histogram and learning curves.

    If the result has several comparisons, every chart but the learning curves shows only the one
    that the report opens with.
    """

    bootstrap: BootstrapHistogram | None = None
    part_name: str | None = None
    parts: list[PartDifference] = field(default_factory=list)
    power_curve: list[tuple[float, float]] = field(default_factory=list)
    """(size of a true difference, the chance that a test set like this one detects it)."""
    cumulative: list[tuple[str, float]] = field(default_factory=list)
    """(a time, the part of the difference that had built up by then)."""
    curves: list[LearningCurves] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class ChangeCounts:
    """How many examples the candidate fixed and broke, by class or by the values of one column."""

    column: str | None
    """The slice column. None for the classes."""
    names: list[str]
    rows: list[int]
    fixed: list[int]
    broken: list[int]


@dataclass(frozen=True)
class Item:
    """One thing listed for an example: a retrieved document, a tagged entity or an object class."""

    name: str
    """How it is shown by default. Never free text."""
    is_right: bool | None = None
    quoted: str | None = None
    """How it is shown where free text may be quoted, if that differs."""


@dataclass(frozen=True)
class Outline:
    """One example's output or true answer, ready to display as a summary and a list of items.

    The items are retrieved documents, tagged entities or classes of objects in an image.
    """

    summary: str
    items: list[Item]


@dataclass(frozen=True, kw_only=True)
class OutlinedExample:
    """One query, sentence or image, with both models' outputs and the truth, ready to display."""

    baseline: Outline
    candidate: Outline
    truth: Outline | None = None
    words: str | None = None
    """A sentence's words, which are free text."""


@dataclass(frozen=True, kw_only=True)
class Changes:
    """The examples on which one candidate did better or worse than the baseline."""

    baseline: str
    candidate: str
    metric: str
    examples: "pl.DataFrame"
    """`id`; any `input`, `label` and slices; the `baseline`'s and the `candidate`'s output; the
    `gain`; and the `row`, which gives the order of the user's file."""
    least: float | None
    """For graded outcomes, the smallest move that counts as a change. None for right or wrong."""
    unit: str = ""
    """The words after a gain that is shown in hundredths, such as " points"; otherwise empty."""
    counts: list[ChangeCounts]
    outlines: dict[int, OutlinedExample] = field(default_factory=dict)
    """For rankings, tags and boxes: the largest changes in readable form, by their `row`."""
    legend: str = ""
    """What the marks in the outlines mean."""


@dataclass(frozen=True, kw_only=True)
class PageDetails:
    """The chart data and changed examples, as functions that compute them when first called."""

    charts: Callable[[], ChartData] = ChartData
    changes: list[Callable[[], Changes]] = field(default_factory=list)
    """One for each candidate, on the first metric."""


@dataclass(frozen=True, kw_only=True)
class CopyPair:
    """Two examples with identical or nearly identical inputs.

    If `kind` is "leak", the first is a test example and the second is in the training data.
    """

    kind: Literal["exact", "near", "leak"]
    ids: tuple[str, str]
    inputs: tuple[str, str]
    similarity: float
