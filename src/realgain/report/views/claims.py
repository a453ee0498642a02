"""Builds the `claim` command's report: which wins in a paper's table are more than chance."""

from collections import Counter

from realgain import phrases
from realgain.records import Cell, Verdicts
from realgain.report import wording
from realgain.report.view import ReportTable, TableColumn, View
from realgain.report.views.grid import by_dataset

_ANSWERS = {"holds": "holds", "cannot-hold": "cannot hold", "needs-rows": "needs the rows"}
_MEANINGS = {
    "cannot-hold": '"Cannot hold" means that these numbers show no win, not that there is none.',
    "needs-rows": '"Needs the rows" means that these numbers leave it open. Ask for the results.',
}


def view(result: Verdicts) -> View:
    wins = [cell for cell in result.cells if cell.claim]
    answers = Counter(str(cell.claim) for cell in wins)
    noun = "bold win" if any(cell.bold for cell in wins) else "lead"
    models, datasets = len({c.model for c in result.cells}), len(by_dataset(result.cells))
    cannot, unsettled = answers["cannot-hold"], answers["needs-rows"]
    others = [f"{cannot:,} cannot"] * bool(cannot)
    others += [f"{unsettled:,} need{'s' * (unsettled == 1)} the rows"] * bool(unsettled)
    holding = f"{answers['holds']:,} of {phrases.count(len(wins), noun)} hold"
    holding += "s" * (1 in (answers["holds"], len(wins)))
    return View(
        headline="; ".join(filter(None, [holding, wording.listed(others)]))
        if wins
        else "This table claims no win: its bold numbers have no rival that is not bold",
        tone="good" if answers.keys() == {"holds"} else "neutral",
        evidence=f"{models:,} methods in {phrases.count(datasets, 'data set')}, "
        f"from {result.design.units}",
        tables=[_table(wins)] if wins else [],
        notes=[
            *(text for claim, text in _MEANINGS.items() if answers[claim]),
            *result.design.notes,
        ],
        closing=[result.design.covers],
        signature=result.signature,
    )


def _table(wins: list[Cell]) -> ReportTable:
    columns = [
        TableColumn("Answer", "words"),
        TableColumn("Data set", "name"),
        TableColumn("Method", "name"),
        TableColumn("Printed"),
        TableColumn("Why", "prose", optional=True),
    ]
    rows = [
        [_ANSWERS[str(c.claim)], c.dataset, c.model, c.printed or "", c.claim_message or ""]
        for c in sorted(wins, key=lambda cell: list(_ANSWERS).index(str(cell.claim)))
    ]
    return ReportTable(columns, rows)
