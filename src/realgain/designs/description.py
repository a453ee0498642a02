"""Small records that explain a statistical test in the report: what it counted, and caveats."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from realgain.arrays import Floats
from realgain.findings import Finding
from realgain.page_records import ChartData, PartDifference
from realgain.records import Comparison


@dataclass(frozen=True, kw_only=True)
class Description:
    """Tells the report what data a statistical test rests on, and how far its result generalises.

    For example, it rests on 12 groups, and says nothing about retraining the models.
    """

    kind: str
    included: str
    """What a result extends to, to follow "Covers"."""
    excluded: tuple[str, ...] = ()
    words: tuple[str, ...] = ()
    """What the test counted, unless plain rows: `12 groups by "repo"`."""
    effective_rows: int | None = None
    groups: int | None = None
    runs: int | None = None
    folds: int | None = None
    datasets: int | None = None
    tasks: int | None = None


@dataclass(frozen=True)
class Caveat:
    """A warning that a test's p-value may be inaccurate on these data, with a remedy."""

    message: str
    """Without its full stop: the comparison that it is about may be added."""
    remedy: str


@dataclass(frozen=True)
class PlanUnit:
    """The unit in which `rg.plan` says how much data is needed: rows, groups, runs or data sets."""

    name: Literal["rows", "groups", "runs", "datasets"] = "rows"
    rows: float | None = 1.0
    """The rows in each, if it is made of rows."""
    least: int = 2
    note: str | None = None
    """What the plan assumes about them."""


class Remarks:
    """A base class with hooks that add checks and notes to the report. By default it adds none."""

    def findings(self, comparisons: Sequence[Comparison]) -> Iterable[Finding]:
        """Return any checklist lines, warnings or suspected input mistakes to add to the report.

        This is called for the whole test set only, not for slices of it.
        """
        return ()

    def notes(self, comparisons: Sequence[Comparison]) -> list[str]:
        """Return sentences for every report to show under the scores."""
        return []


def chart_of_parts(name: str, sizes: dict[str, int], gaps: Floats) -> ChartData:
    """Return the data for a chart of the models' difference in each group, task, fold or the like.

    `name` says which of those, `sizes` has each one's name and row count, and `gaps` its
    difference.
    """
    parts = [
        PartDifference(name=part, difference=float(gap), rows=size)
        for (part, size), gap in zip(sizes.items(), gaps, strict=True)
        if np.isfinite(gap)
    ]
    return ChartData(part_name=name if parts else None, parts=parts)
