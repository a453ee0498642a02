"""Builds the `history` command's report: past comparisons, and what reusing a test set costs."""

from realgain import phrases
from realgain.flags import flag
from realgain.records import History, TestSetUse, Try
from realgain.report import wording
from realgain.report.view import ReportTable, TableColumn, View

TUNING = (
    "No correction protects a test set that someone tunes on. If changes are kept because they "
    "raise this score, confirm the final model on examples that nobody has seen."
)

# With this much of alpha spent, a new try finds about one in five of the gains it should.
_USED_UP = 0.75
_MOST_LISTED = 30


def view(result: History) -> View:
    if not result.test_sets:
        return View(
            headline="No tries yet",
            tone="neutral",
            evidence=f"To record each try, compare with {flag('history', result.file)}",
            signature=result.signature,
        )
    *older, use = result.test_sets
    is_used_up = use.spent >= _USED_UP
    headline = f"{phrases.count(use.tries, 'try', 'tries')} on this test set"
    if use.tries_on_baseline < use.tries:
        headline += f", {use.tries_on_baseline:,} of them since the last accepted gain"
    notes = [_power(use)]
    if not is_used_up:
        notes.append(f"Get fresh examples by the time that {_USED_UP:.0%} is used up.")
    if older:
        tries = phrases.count(sum(each.tries for each in older), "try", "tries")
        sets = phrases.count(len(older), "other test set")
        notes.append(f"The file also holds {tries} on {sets}, which the JSON lists.")
    return View(
        headline=f"Get fresh examples: {headline}" if is_used_up else headline,
        tone="caution" if is_used_up else "neutral",
        evidence=f"{use.spent:.0%} of the allowance for false gains is used up, on "
        f"{phrases.count(use.rows, 'row')}",
        tables=[_table(latest_tries(result))],
        notes=[*notes, TUNING],
        signature=result.signature,
    )


def latest_tries(result: History) -> list[Try]:
    """Return the comparisons that a history file records for its most recent test set."""
    return [each for each in result.tries if each.test_set == result.test_sets[-1].test_set]


def _power(use: TestSetUse) -> str:
    return (
        f"A gain that a single test finds 80% of the time, the next try finds "
        f"{wording.share(use.next_power)} of the time. To make up for that would take "
        f"{use.next_rows_factor:.1f} times the rows."
    )


def _table(tries: list[Try]) -> ReportTable:
    has_one_metric = len({each.metric for each in tries}) == 1
    columns = [
        TableColumn("Try"),
        TableColumn("Date", "words", optional=True),
        TableColumn("Model", "name"),
        TableColumn("Metric", "name"),
        TableColumn("Baseline"),
        TableColumn("Candidate"),
        TableColumn("Verdict", "words"),
        TableColumn("Gate", "words"),
    ]
    rows = [
        [
            f"{each.number:,}",
            each.time.partition("T")[0],
            each.candidate,
            "" if has_one_metric else each.metric,
            wording.score(each.baseline_value, each.metric_info),
            wording.score(each.candidate_value, each.metric_info),
            each.answer,
            {None: "", True: "passed", False: "failed"}[each.passed],
        ]
        for each in tries[-_MOST_LISTED:]
    ]
    left_out = len(tries) - len(rows)
    notes = [f"The JSON also lists the {left_out:,} before these."] if left_out else []
    title = tries[0].metric if has_one_metric else None
    return ReportTable(columns, rows, title, notes).without_empty_columns()
