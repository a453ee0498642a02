"""The classes that hold what a report says, as words and cells, in no particular format."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, is_dataclass, replace
from itertools import pairwise
from typing import Any, Literal, TypeVar

from realgain.records import Status
from realgain.report.wording import ABSENT

Tone = Literal["good", "bad", "neutral", "caution"]

LineStatus = Literal[Status, "note"]
"""A check's status as shown. A note says that a question is open, and asks for no action."""

SYMBOLS: dict[LineStatus, str] = {
    "pass": "✓",
    "warn": "!",
    "fail": "✗",
    "unchecked": "?",
    "note": "i",
}
BETTER, WORSE, IN_DOUBT, FAILED = "▲", "▼", "?", "!"
"""The marks in a grid."""
# Fields that hold keywords of ours, not text to show. `map_text` leaves them alone.
_KEYWORDS = ("tone", "kind", "status", "role")


@dataclass(frozen=True)
class TableColumn:
    title: str
    kind: Literal["name", "number", "words", "prose"] = "number"
    """What it holds: users' names, which may be long; numbers; short words; or wrapping prose."""
    optional: bool = False
    """Whether it may be left out when there is no room."""


@dataclass(frozen=True)
class ReportTable:
    """A table whose cells are already formatted as text."""

    columns: list[TableColumn]
    rows: list[list[str]]
    title: str | None = None
    notes: list[str] = field(default_factory=list)

    def widths(self, measure: Callable[[str], int] = len) -> list[int]:
        titles = [column.title for column in self.columns]
        return [max(map(measure, cells)) for cells in zip(titles, *self.rows, strict=True)]

    def keeping(self, wanted: Callable[[int, TableColumn], bool]) -> "ReportTable":
        """Return the table with only the columns for which `wanted(index, column)` is true."""
        kept = [i for i, column in enumerate(self.columns) if wanted(i, column)]
        rows = [[row[i] for i in kept] for row in self.rows]
        return replace(self, columns=[self.columns[i] for i in kept], rows=rows)

    def without_empty_columns(self) -> "ReportTable":
        return self.keeping(lambda i, _: any(row[i] for row in self.rows))

    def without_absent_columns(self) -> "ReportTable":
        return self.keeping(lambda i, _: any(row[i] != ABSENT for row in self.rows))


@dataclass(frozen=True)
class GridCell:
    value: str
    spread: str = ""
    bold: bool = False
    mark: str = ""

    @property
    def text(self) -> str:
        return f"{self.value} ± {self.spread}" if self.spread else self.value


@dataclass(frozen=True)
class GridRow:
    name: str
    cells: list[GridCell]


@dataclass(frozen=True, kw_only=True)
class Grid:
    """Holds a table of scores, with a column for each model and a row for each data set or task."""

    title: str
    corner: str
    """The heading of the rows' names."""
    models: list[str]
    rows: list[GridRow]
    overall: GridRow | None
    bold_means: str | None
    """What a bold number means, for the legend. None if no number is bold."""
    legend: list[str]
    """What the numbers and the marks mean."""
    notes: list[str]
    """How the rows were tested."""

    @property
    def every_row(self) -> list[GridRow]:
        return [*self.rows, self.overall] if self.overall else self.rows

    def legend_with(self, bold: str) -> list[str]:
        """Return the legend's sentences, starting with what a highlighted cell means.

        `bold` names the highlight in the output format, such as "*" in plain text.
        """
        return [f"{bold}: {self.bold_means}"] * bool(self.bold_means) + self.legend

    def split(self, fits: Callable[["Grid"], bool]) -> list["Grid"]:
        """Split the models' columns evenly into the fewest grids for which `fits` is true."""
        total = len(self.models)
        for number in range(1, total + 1):
            ends = [-(-total * i // number) for i in range(number + 1)]
            if all(fits(self._of(slice(*pair))) for pair in pairwise(ends)):
                break
        return [self._of(slice(*pair)) for pair in pairwise(ends)]

    def _of(self, models: slice) -> "Grid":
        def cut(row: GridRow) -> GridRow:
            return GridRow(row.name, row.cells[models])

        overall = self.overall and cut(self.overall)
        return replace(
            self, models=self.models[models], rows=[*map(cut, self.rows)], overall=overall
        )


@dataclass(frozen=True)
class Interval:
    """The difference between two models and its likely range, for the terminal to draw."""

    low: float
    estimate: float
    high: float
    higher_is_better: bool


@dataclass(frozen=True)
class CheckLine:
    """Holds one line of a report's checklist: its status, title, message and suggested fix."""

    status: LineStatus
    title: str
    message: str
    remedy: str | None
    prominent: bool
    """Whether even a brief report shows it in full."""
    kind: Literal["check", "requirement", "anchor"] = "check"
    """What it reports: a check, an unmet requirement, or the comparison with the anchor."""

    @property
    def sentences(self) -> str:
        """The check's message followed by its suggested fix, as one paragraph."""
        return f"{self.message} {self.remedy}" if self.remedy else self.message


@dataclass(frozen=True)
class ScoreLine:
    """One model's own score and interval, formatted."""

    role: Literal["baseline", "candidate"]
    name: str
    metric: str
    value: str
    interval: str


@dataclass(frozen=True, kw_only=True)
class View:
    """Everything that a report says about one result. Each format lays this out in its own way."""

    headline: str
    """The decision: the gate's if there is one, and otherwise the verdict."""
    tone: Tone
    verdict: str | None = None
    """The verdict on the models, if the headline holds a gate's decision instead."""
    evidence: str
    """The numbers behind the verdict."""
    interval: Interval | None = None
    scores: list[ScoreLine] = field(default_factory=list)
    """The models' own overall scores, on the first metric."""
    score_interval_name: str = ""
    grids: list[Grid] = field(default_factory=list)
    tables: list[ReportTable] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    further_notes: list[str] = field(default_factory=list)
    """Notes that a brief report leaves out."""
    checks: list[CheckLine] = field(default_factory=list)
    basis: str | None = None
    """In a few words, what was counted and how it was tested."""
    closing: list[str] = field(default_factory=list)
    """How the input was read, and what the result covers."""
    signature: str

    @property
    def answer(self) -> list[str]:
        """The report's opening lines: its headline, the verdict if separate, and key numbers."""
        return [self.headline, *([self.verdict] if self.verdict else []), self.evidence]

    @property
    def remarks(self) -> list[str]:
        """The text of each check with the status "note", for a brief report to print as prose."""
        return [check.sentences for check in self.checks if check.status == "note"]

    def tables_or_scores(self) -> list[ReportTable]:
        """Return the tables or, if there are none, the two models' scores as a table."""
        if self.tables or not self.scores:
            return self.tables
        columns = [
            TableColumn("Role", "words"),
            TableColumn("Model", "name"),
            TableColumn(self.scores[0].metric),
            TableColumn(self.score_interval_name, optional=True),
        ]
        rows = [[line.role, line.name, line.value, line.interval] for line in self.scores]
        if all(line.role == line.name for line in self.scores):  # The names say it already.
            rows = [["", *cells] for _, *cells in rows]
        return [ReportTable(columns, rows).without_empty_columns()]


Shown = TypeVar("Shown")


def map_text(shown: Shown, change: Callable[[str], str]) -> Shown:
    """Return a view, or a part of one, with `change` applied to each string, as to escape them."""

    def walk(value: Any) -> Any:
        if isinstance(value, str):
            return change(value)
        if isinstance(value, list):
            return [walk(item) for item in value]
        if is_dataclass(value) and not isinstance(value, type):
            names = (f.name for f in fields(value) if f.name not in _KEYWORDS)
            return replace(value, **{name: walk(getattr(value, name)) for name in names})
        return value

    return walk(shown)
