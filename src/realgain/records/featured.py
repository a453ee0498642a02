"""Chooses which of a result's comparisons a report puts first."""

from realgain.records.common import Requirement
from realgain.records.comparisons import Comparison


def by_score(comparisons: list[Comparison]) -> list[Comparison]:
    """Return each candidate's overall comparison on the first metric, the best-scoring first."""
    overall = [c for c in comparisons if c.slice is None] or comparisons
    leading = [c for c in overall if c.metric == overall[0].metric]
    return sorted(leading, key=lambda c: (c.difference or 0) * (-1 if c.higher_is_better else 1))


def featured(comparisons: list[Comparison], requirements: list[Requirement]) -> int:
    """Return the index of the comparison that a report shows first.

    That is the one behind a pass/fail requirement, preferring a failed one. If there is no such
    comparison, it is the best-scoring candidate's.
    """
    for requirement in sorted(requirements, key=lambda each: each.met):
        if requirement.comparison is not None:
            return requirement.comparison
    return comparisons.index(by_score(comparisons)[0])
