"""Refuse, or leave out, the examples and runs for which a model has no usable output."""

from dataclasses import replace

import numpy as np

from realgain import findings, vocabulary
from realgain.data.dataset import Dataset, Run
from realgain.data.failures import with_failures_blank
from realgain.errors import InputError
from realgain.flags import flag
from realgain.phrases import count, quoted
from realgain.readers.column import class_name
from realgain.records import Check

_MOST_MODELS_SHOWN = 3


def with_unscored_noted(dataset: Dataset) -> Dataset:
    """Return the data set without the examples that no model has a score for, with a note.

    An organ that is absent from a scan, for example, has no Dice score.
    """
    scores = list(dataset.runs()[0].scores)
    applies = {name: dataset.scored(name) for name in scores}
    for name in (name for name in scores if not applies[name].all()):
        if not applies[name].any():
            raise InputError(
                f"{dataset.runs()[0].scores[name].place()} is blank for every model and example. "
                f"Choose another column with {flag('score')}."
            )
        message = (
            f"{quoted([name])} is blank for every model on {(~applies[name]).sum():,} of "
            f"{count(len(dataset.examples), 'example')}, and is compared on the others."
        )
        dataset = dataset.with_note(findings.note(message))
    anywhere = np.logical_or.reduce(list(applies.values()))
    return dataset if anywhere.all() else dataset.take(anywhere)


def with_failed_runs_blank(dataset: Dataset) -> Dataset:
    """Return the data set with each score that marks a failed run (`OOM`, `inf`) made missing."""

    def blanked(run: Run) -> Run:
        return replace(run, scores={n: with_failures_blank(c) for n, c in run.scores.items()})

    return dataset.with_runs(blanked)


def refuse_missing(dataset: Dataset) -> None:
    """Raise if any model lacks an output, saying where, and which options allow it."""
    lacking = [
        (name, run)
        for name, run in dataset.runs_by_model()
        if any(cells.values.null_count() for cells in run.columns())
    ]
    if not lacking:
        return
    # One run speaks for its model.
    lacking = list(dict(reversed(lacking)).items())[::-1]
    reports = [_report(dataset, name, run) for name, run in lacking[:_MOST_MODELS_SHOWN]]
    if len(lacking) > len(reports):
        reports.append(f"So it is for {len(lacking) - len(reports):,} more.")
    remedy = (
        f"Add {flag('missing', 'drop')} to leave those runs out, or {flag('missing', 'worst')} to "
        "count each as the worst run."
        if dataset.matched_by == "run"
        else f"Add {flag('missing', 'drop')} to compare on the {dataset.examples.noun}s that every "
        f"model answered, or {flag('missing', 'worst')} to count a missing output as the worst."
    )
    if dataset.curves.charts:
        remedy += " Blank last rows count as diverged. If the run only stopped, remove them."
    has_rows = dataset.matched_by != "run" and not dataset.examples.keyed_by_design
    if has_rows and all(_lacks_rows(run) for _, run in lacking):
        remedy += f" If the evaluation is still running, give its size with {flag('planned')}."
    if len(dataset.models) == 2 and (graded := lacking[0][0]) in vocabulary.HUMAN:
        (judge,) = set(dataset.models) - {graded}
        remedy = (
            f"If these are people's preferences beside a judge's, add {flag('preference', judge)} "
            f"{flag('human', graded)}. If it is a model: {remedy}"
        )
    raise InputError(" ".join([*reports, *_respelled_ids(dataset), remedy]))


def _lacks_rows(run: Run) -> bool:
    """Whether some examples have no row at all in the run's source, not just a blank cell."""
    return any(cells.rows is not None and not cells.rows.all() for cells in run.columns())


def _respelled_ids(dataset: Dataset) -> list[str]:
    """Return, in a list, a hint for an error message if two ids differ only as "007" and "7" do.

    The list is empty otherwise. Spreadsheets cause this by stripping leading zeros.
    """
    if len(ids := dataset.examples.id) != 1:
        return []
    spellings = ids[0].levels().names
    known = set(spellings)
    for name in spellings:
        if (short := class_name(name)) != name and short in known:
            return [f"The ids {quoted([name, short])} count as two: if one, spell them alike."]
    return []


def _report(dataset: Dataset, model: str, run: Run) -> str:
    who = quoted([model]) + ("" if run.seed is None else f", run {quoted([run.seed])},")
    failed = np.flatnonzero(run.failed())
    column = next(cells for cells in run.columns() if cells.values.null_count())
    rows = column.row_numbers()
    empty = np.flatnonzero(column.missing() & (rows > 0))
    absent = int((rows == 0).sum())
    causes = [f"{absent:,} absent from {column.origin}"] if absent else []
    if len(empty):
        first = int(empty[rows[empty].argmin()])
        causes.append(f"{len(failed) - absent:,} empty or failed, first at {column.place(first)}")
    if dataset.matched_by == "run":
        return f"{who} has no score ({causes[0]})."
    examples = failed if run.example is None else np.unique(run.example[failed])
    examples = examples[np.argsort(dataset.examples.position[examples])]
    is_named = dataset.examples.id or dataset.examples.keyed_by_design
    more = f" and {len(examples) - 5:,} more" if len(examples) > 5 else ""
    ids = f": {quoted(dataset.examples.ids(examples[:5]))}{more}" if is_named else ""
    has_draws = run.example is not None and np.bincount(run.example).max() > 1
    total = count(len(column), "draw" if has_draws else dataset.examples.noun)
    return f"{who} has no output for {len(failed):,} of {total} ({'; '.join(causes)}){ids}."


def without_failed_runs(dataset: Dataset) -> Dataset:
    """Return the data set without the training runs that have no score, and with a warning.

    The verdict is later rechecked with those runs included, each scored as the worst run.
    """
    kept = {
        name: [run for run in runs if not run.failed().any()]
        for name, runs in dataset.models.items()
    }
    if empty := [name for name, runs in kept.items() if not runs]:
        raise InputError(
            f"No run of {quoted(empty)} has a score. Name the others with {flag('models')}."
        )
    lost = {name: len(runs) - len(kept[name]) for name, runs in dataset.models.items()}
    if not any(lost.values()):
        return dataset
    note = Check(
        "same-examples",
        "warn",
        f"Left out {count(sum(lost.values()), 'run')} without a score, of "
        f"{quoted(name for name in lost if lost[name])}.",
        "A run that failed is seldom a typical one. Run it again if you can.",
    )
    doubt = findings.Doubt(
        headline="the result turns on the runs that failed",
        message=f"{count(max(lost.values()), 'run')} of {max(lost, key=lost.__getitem__)} failed.",
        remedy=f"If a failure is the model's own, use {flag('missing', 'worst')}. If not, run "
        "those again.",
        reading=findings.OtherOptions("with failed runs as the worst run", {"missing": "worst"}),
        quiet=True,
    )
    return replace(dataset, models=kept).with_note(note).with_note(doubt)
