"""Checks whether the data, such as a very rare class, make a test's p-value unreliable."""

from collections.abc import Iterator, Sequence

from realgain.analysis.family import Family
from realgain.analysis.pairs import PairTest
from realgain.checks.approximations import CAVEATS, is_exact
from realgain.checks.wording import merged, where
from realgain.phrases import cited
from realgain.records import Check, Comparison

CODE = "assumptions"

# With more comparisons, only the narrowest wins are examined.
_MOST_EXAMINED = 50


def check_assumptions(family: Family, strays: Sequence[str]) -> Check:
    """Return the checklist's line on whether the data make the p-values unreliable.

    It warns of a rare class, for example, or of a difference that is due to just a few rows.
    `strays` are predicted classes that never occur as a label, which also get a warning.
    """
    examined = _worth_examining(family)
    parts = list(_stray_classes(strays))
    for find in CAVEATS:
        caveats = [(caveat, each[1]) for each in examined if (caveat := find(*each))]
        if caveats:
            caveat, comparison = caveats[0]
            everywhere = [each for each, _ in caveats] == [caveat] * len(examined)
            place = "" if everywhere else where(comparison, family)
            parts.append(Check(CODE, "warn", f"{caveat.message}{place}.", caveat.remedy))
    if parts:
        return merged(parts)
    if not examined:
        return Check(CODE, "unchecked", "Not checked: no test could be run.")
    if all(is_exact(*each) for each in examined):
        return Check(CODE, "pass", "The test needs only that its units are independent.")
    if family.design.answers(family.tests[0].baseline) is None:
        return Check(CODE, "unchecked", "Not checked: the test takes the scores to be bell-shaped.")
    if any(each.design.metric.is_custom for each, _ in examined):
        message = "Not checked: a custom metric does not show which rows carry the difference."
        return Check(CODE, "unchecked", message)
    if any(each.design.by_row and each.design.by_row.is_summary for each, _ in examined):
        message = "Not checked: sums do not show whether a few rows carry the difference."
        return Check(CODE, "unchecked", message)
    return Check(CODE, "pass", "No rare class, and no few rows that carry the difference.")


def _worth_examining(family: Family) -> list[tuple[PairTest, Comparison]]:
    """Pick the model comparisons whose p-values to check for reliability, as (test, result) pairs.

    Those that could not be tested are skipped. If over 50 remain, only some are picked, starting
    with the barely significant ones.
    """
    examined = [each for each in family.results if each[1].verdict is not None]
    if len(examined) <= _MOST_EXAMINED:
        return examined
    examined.sort(key=lambda each: (each[1].verdict == "inconclusive", -(each[1].p_value or 0)))
    whole = [each for each in examined if each[1].slice is None]
    return [*whole[:10], *[each for each in examined if each[1].slice][:_MOST_EXAMINED]]


def _stray_classes(strays: Sequence[str]) -> Iterator[Check]:
    if strays:
        message = f"No label has the predicted class {cited(strays, 3)}, so it is never a hit."
        yield Check(CODE, "warn", message, "If it is another spelling of a class, correct it.")
