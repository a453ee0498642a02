"""Builds the report of the `audit` command, on a test set's duplicated and leaked rows."""

from realgain import phrases
from realgain.page_records import CopyPair
from realgain.records import Audit, Record
from realgain.report import wording
from realgain.report.view import ReportTable, TableColumn, Tone, View
from realgain.report.views import checklist, common

_MOST_LISTED = 5


def view(result: Audit) -> View:
    statuses = {check.status for check in result.checks}
    tone: Tone = "bad" if "fail" in statuses else "caution" if "warn" in statuses else "neutral"
    return View(
        headline=_headline(result),
        tone=tone,
        evidence=_evidence(result),
        tables=[table] if (table := _ids(result)).rows else [],
        closing=common.roles_line(result.roles),
        signature=result.signature,
    )


def findings(result: Audit) -> dict[str, int]:
    """Return the number of "exact duplicate", "near-duplicate" and "leaked row" findings.

    One row of the audited test set can count under several of these keys.
    """
    repeats = {id_ for ids in result.duplicates for id_ in ids[1:]}
    return {
        "exact duplicate": len(repeats),
        "near-duplicate": sum(len(set(ids) - repeats) - 1 for ids in result.near_duplicates),
        "leaked row": len(result.leaked),
    }


def _headline(result: Audit) -> str:
    rows = phrases.count(result.rows, "row")
    if found := [phrases.count(n, noun) for noun, n in findings(result).items() if n]:
        return f"Found {wording.listed(found)} in {rows}"
    if doubts := _titles(result, "warn", "fail"):
        return f"These {rows} need attention: {doubts}"
    if passed := _titles(result, "pass"):
        return f"No problem found in {rows} by the checks on {passed}"
    return f"Nothing could be checked in {rows}"


def _evidence(result: Audit) -> str:
    parts = [phrases.count(result.rows, "row")]
    if repeats := findings(result)["exact duplicate"]:
        parts[0] += f", {result.rows - repeats:,} distinct"
    if unchecked := _titles(result, "unchecked"):
        parts.append(f"not checked: {unchecked}")
    return "; ".join(parts)


def _titles(result: Audit, *statuses: str) -> str:
    return wording.listed(
        [checklist.title(c).lower() for c in result.checks if c.status in statuses]
    )


def _ids(result: Audit) -> ReportTable:
    sets = [("Identical", result.duplicates), ("Similar", result.near_duplicates)]
    rows = [[kind, phrases.quoted(ids)] for kind, every in sets for ids in every[:_MOST_LISTED]]
    if result.leaked:
        rows.append(["In training", phrases.quoted(result.leaked)])
    longest = max(len(ids) for ids in [*result.duplicates, *result.near_duplicates, result.leaked])
    cut = max(longest, len(result.duplicates), len(result.near_duplicates)) > _MOST_LISTED
    notes = ["These are the first few. The JSON lists every id."] if cut else []
    return ReportTable(
        [TableColumn("Finding", "words"), TableColumn("Ids", "name")], rows, notes=notes
    )


def some_copies(result: Record, kinds: tuple[str, ...], each: int) -> list[CopyPair]:
    """Return example pairs of duplicated or leaked rows: the first `each` for each of `kinds`."""
    return [pair for kind in kinds for pair in [p for p in result._copies if p.kind == kind][:each]]


def describe(pair: CopyPair) -> str:
    """Return text with the ids of two duplicate or near-duplicate rows, and how alike they are."""
    first, second = (phrases.quoted([id_]) for id_ in pair.ids)
    alike = "identical" if pair.kind == "exact" else f"similarity {wording.share(pair.similarity)}"
    if pair.kind == "leak":
        return f"{first} and training row {second}, {alike}"
    return f"{first} and {second}, {alike}"
