"""What each kind of result says. One module per kind; `view_of` picks."""

from realgain import records
from realgain.report.text import visible
from realgain.report.view import View, map_text
from realgain.report.views import audit, family, leaderboard, pair, plan


def view_of(result: records.Record) -> View:
    if isinstance(result, records.Audit):
        view = audit.view(result)
    elif isinstance(result, records.Plan):
        view = plan.view(result)
    else:
        assert isinstance(result, records.Verdicts)
        if result.command == "rank":
            view = leaderboard.view(result)
        else:
            view = pair.view(result) if len(result.comparisons) == 1 else family.view(result)
    return map_text(view, visible)
