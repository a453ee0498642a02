"""Phrases that checks share, and the merging of several checks into one line of the checklist."""

from collections.abc import Iterable, Sequence

from realgain import phrases
from realgain.analysis.family import Family
from realgain.records import Check, Comparison

# The statuses, from the least serious to the most.
_GRAVITY = ("unchecked", "pass", "warn", "fail")

NO_SLIP = Check("outputs", "pass", "No sign of a slip, such as rows out of line or another scale.")
"""The outputs check's passing line. It is dropped if the check has anything else to say."""


def merged(parts: Iterable[Check]) -> Check:
    """Merge checks into one, with all their messages and remedies and the most serious status."""
    checks = list(parts)
    if any(check.status in ("warn", "fail") for check in checks):
        checks = [check for check in checks if check.status != "unchecked" or check.shown]
    checks = [check for check in checks if check is not NO_SLIP] or checks
    remedies = dict.fromkeys(check.remedy for check in checks if check.remedy)
    return Check(
        checks[0].code,
        max(checks, key=_gravity).status,
        _joined(dict.fromkeys(check.message for check in checks)),
        " ".join(remedies) or None,
        {
            key: value
            for check in sorted(checks, key=_gravity, reverse=True)[::-1]
            for key, value in check.details.items()
        },
        headline=next((check.headline for check in checks if check.headline), None),
        method=". ".join(dict.fromkeys(c.method for c in checks if c.method)) or None,
        shown=any(check.shown for check in checks),
        remark={check.remark for check in checks if check.status in ("warn", "fail")} == {True},
    )


def _joined(messages: Iterable[str]) -> str:
    """Join the messages into one. If several start with the same sentence, it is given once."""
    said: dict[str, str] = {}
    for message in messages:
        first, _, rest = message.partition(". ")
        if first.count('"') % 2:  # The full stop is inside a quoted name.
            first, rest = message, ""
        said[first] = f"{said[first]} {rest}".rstrip() if first in said else message
    return " ".join(said.values())


def _gravity(check: Check) -> int:
    return _GRAVITY.index(check.status)


def where(comparison: Comparison, family: Family, *, pair: bool = True) -> str:
    """Return words that identify a comparison, such as ` for b against a on f1 in slice "x"`.

    Anything that all the comparisons share is left out.
    """
    others = family.comparisons
    words = ""
    if pair and any(
        (c.baseline, c.candidate) != (comparison.baseline, comparison.candidate) for c in others
    ):
        words += f" for {comparison.candidate} against {comparison.baseline}"
    if any(other.metric != comparison.metric for other in others):
        words += f" on {comparison.metric}"
    if comparison.slice is not None:
        words += f" in slice {phrases.quoted([comparison.slice])}"
    return words


def first_of(comparisons: Sequence[Comparison], family: Family) -> str:
    """Return words that identify the first of these comparisons, with "(and 3 more)" if needed."""
    more = f" (and {len(comparisons) - 1:,} more)" if len(comparisons) > 1 else ""
    return where(comparisons[0], family) + more


def size_of(value: float, comparison: Comparison, family: Family) -> str:
    """Return the size of a difference as text in the metric's unit, such as `1.14 points`."""
    metrics = (tested.design.metric for tested in family.tests)
    percent = next(metric.percent for metric in metrics if metric.name == comparison.metric)
    return phrases.gap(abs(value), percent=percent, signed=False)
