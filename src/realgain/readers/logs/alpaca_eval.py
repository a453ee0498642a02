"""Read AlpacaEval's `annotations.json`: a judge's preferences between a model and a reference."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from realgain.findings import note
from realgain.options import Options
from realgain.readers.logs.json_log import Entry, JsonLog, LogSummary
from realgain.readers.logs.scores import named_models
from realgain.readers.table import Table

# A preference runs from 1 (the reference won) to 2. Older files mark a tie with 0.
_OLD_TIE, _TIE = 0, 1.5
_DETAILS = ("dataset", "generator_1", "annotator")


def _entries(annotation: dict[str, Any]) -> Iterator[Entry]:
    """Yield one entry with the judge's score for a model's answer against the reference model's.

    The score runs from 0 (the reference won) to 1 (the model won). It is None if the judge failed.
    """
    preference = _TIE if annotation["preference"] == _OLD_TIE else annotation["preference"]
    is_judged = preference is not None and 1 <= preference <= 2
    yield Entry(
        {"instruction": annotation["instruction"]},
        {"win_rate": preference - 1 if is_judged else None},
        graded_by={"win_rate": annotation.get("annotator")},
        details={name: annotation[name] for name in _DETAILS if name in annotation},
        model=annotation.get("generator_2"),
    )


_NOTE = note("These are the judge's plain win rates, not AlpacaEval's length-controlled ones.")
_LOG = JsonLog(
    tool="AlpacaEval",
    keys={"instruction", "output_1", "output_2", "preference"},
    entries=_entries,
    draw="annotation",
    must_match=("generator_1",),
    summary=lambda header: LogSummary(notes=(_NOTE,)),
)
recognises = _LOG.recognises


def read(paths: list[Path], options: Options) -> list[Table]:
    """Return a table for each AlpacaEval file, with the judge's score for each answer.

    The reference model, which the judge compares against, gets rows too if `options` names it.
    """
    tables: list[Table] = []
    named = named_models(options)
    for path in paths:
        entries, summary = _LOG.parse(path, options)
        entries += [_of_reference(e) for e in entries if e.details.get("generator_1") in named]
        tables.append(_LOG.table(entries, summary, path, options))
    return tables


def _of_reference(entry: Entry) -> Entry:
    """Turn a model's result against the reference model into the reference's result against it.

    The new score is 1 minus the old, so a win becomes a loss.
    """
    won = entry.scores["win_rate"]
    scores = {"win_rate": None if won is None else 1 - won}
    return replace(entry, model=entry.details["generator_1"], scores=scores)
