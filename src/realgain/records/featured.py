"""Chooses which of a result's comparisons a report puts first."""

from realgain.records.common import Requirement
from realgain.records.comparisons import Comparison


def by_score(comparisons: list[Comparison]) -> list[Comparison]:
    """Return the comparisons on the first metric and the whole test set, biggest gain first."""
    overall = [c for c in comparisons if c.slice is None] or comparisons
    leading = [c for c in overall if c.metric == overall[0].metric]
    return sorted(leading, key=lambda c: (c.difference or 0) * (-1 if c.higher_is_better else 1))


def featured(comparisons: list[Comparison], requirements: list[Requirement]) -> int:
    """Return the index of the comparison that a report shows first.

    If the user required something, such as `better`, it is the comparison that decided that,
    failures first. Otherwise it is the best-scoring model's.
    """
    for requirement in sorted(requirements, key=lambda each: each.met):
        if requirement.comparison is not None:
            return requirement.comparison
    return comparisons.index(by_score(comparisons)[0])
