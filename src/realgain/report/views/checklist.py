"""Turns the checks into a report's checklist, and puts any serious problem in its headline."""

from collections.abc import Sequence
from dataclasses import replace

from realgain.flags import flag
from realgain.options.demands import ON_THE_DIFFERENCE, Demand
from realgain.records import Check, Requirement, Verdicts
from realgain.report import wording
from realgain.report.view import CheckLine, View

_TITLES = {"paired-test": "Test", "multiple-comparisons": "Comparisons"}


def title(check: Check) -> str:
    return _TITLES.get(check.code, check.code.replace("-", " ").capitalize())


def lines(checks: list[Check], requirements: Sequence[Requirement]) -> list[CheckLine]:
    """Convert each check to a line of the report's checklist.

    The wording depends on `requirements`, the conditions that the user set with `require`.
    """
    return [_line(check, requirements) for check in checks]


def _line(check: Check, requirements: Sequence[Requirement]) -> CheckLine:
    message = f"(Accepted.) {check.message}" if check.accepted else check.message
    remedy = None if check.accepted else check.remedy
    unmet = [each for each in requirements if not each.met]
    if check.remark and not any(each.name == check.code for each in unmet):
        # The advice is about the difference from the baseline, which may not be what is at issue.
        is_at_issue = any(Demand.of(each.name).what in ON_THE_DIFFERENCE for each in unmet)
        remedy = remedy if is_at_issue or not requirements else None
        return CheckLine("note", title(check), message, remedy, prominent=False)
    blocks = check.headline or any(check.code in each.blocked_by for each in unmet)
    if blocks and (accept := flag("accept", check.code)) not in (remedy or ""):
        remedy = f"{remedy or ''} If the data are as they should be, add {accept}.".strip()
    shown = check.status in ("warn", "fail") or check.shown
    return CheckLine(check.status, title(check), message, remedy, prominent=shown)


def doubts(checks: list[Check]) -> list[Check]:
    """Return the checks that suspect a mistake in the input that affects the outcome."""
    return [check for check in checks if check.headline]


def first_doubt(checks: list[Check]) -> str | None:
    """Return a headline phrase for the first input problem that affects a verdict, or None.

    If more checks found such problems, the phrase ends with "see also the check on ...".
    """
    if not (found := doubts(checks)):
        return None
    others = wording.listed([title(check).lower() for check in found[1:]])
    return f"{found[0].headline}{f'; see also the check on {others}' if others else ''}"


def with_doubts(view: View, result: Verdicts) -> View:
    """Return `view` with its headline naming any suspected input problem that affects a verdict."""
    if (doubt := first_doubt(result.checks)) is None:
        return view
    if all(each.is_withheld for each in result.comparisons):
        return _on_hold(view, result)
    is_said = doubt in view.headline
    headline = view.headline if is_said else wording.but(view.headline, doubt)
    return replace(view, headline=headline, tone="caution")


def _on_hold(view: View, result: Verdicts) -> View:
    """Return `view` headlined "Hold", for when a suspected input problem blocks every verdict.

    The line under the headline tells the user which checks explain how to fix it.
    """
    found = doubts(result.checks)
    doubt, titles = str(found[0].headline), [title(each).lower() for each in found]
    advice = f"until that is settled: see what to do under {wording.listed(titles)}, below"
    headline, evidence = f"Hold: {doubt}", f"No verdict {advice}. As given, {view.evidence}"
    unmet = next((each for each in result.requirements if not each.met), None)
    if unmet and unmet.comparison is not None:
        # A failed gate's headline comes first, and names the suspicion already.
        named = result.comparisons[unmet.comparison].particulars.doubt
        if named and doubt.startswith(named):
            both_answers = doubt.removeprefix(named).lstrip(". ")
            headline, evidence = f"Hold {advice}", both_answers or f"As given, {view.evidence}"
    return replace(view, headline=headline, evidence=evidence, tone="caution")
