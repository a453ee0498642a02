"""Check how duplicates and leaked rows affect a comparison's verdict."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from realgain import phrases
from realgain.analysis.analysis import Analysis, Relation
from realgain.analysis.family import finite
from realgain.analysis.readings import OtherAnalysis
from realgain.arrays import Bools
from realgain.auditing.features import copies_by_outputs
from realgain.auditing.findings import Findings, near_clusters
from realgain.auditing.repeats import copied_across_folds
from realgain.checks.duplicates import check_duplicates
from realgain.checks.leakage import check_leakage, returning_words
from realgain.checks.related_rows import Related
from realgain.designs.structure import Partition
from realgain.findings import Doubt, Finding
from realgain.flags import flag
from realgain.phrases import quoted
from realgain.records import Check

_MODELS_NAMED = 3


def related_copies(analysis: Analysis, findings: Findings) -> Iterator[Related]:
    """Yield groupings of rows that look like copies, so a test need not treat them as independent.

    One groups rows with identical labels and outputs. Another groups rows with very similar inputs,
    unless the user already chose how to handle those (the `near_duplicates` option).
    """
    yield from _equal_outputs(analysis, findings)
    if analysis.options.near_duplicates is None and near_clusters(findings):
        assert findings.near_duplicates is not None
        groups = Partition(findings.near_duplicates, by=("similar input",))
        yield Related(
            relation=Relation("duplicates", groups=groups),
            evidence="Near copies tend to get the same answer",
            beyond="inputs unlike these",
            remedy=f"To count each cluster once, add {flag('near_duplicates', 'group')}.",
        )


def _equal_outputs(analysis: Analysis, findings: Findings) -> Iterator[Related]:
    """Yield a grouping of rows that look like copies because their label and outputs are equal.

    Yields nothing if duplicates were already sought by input, or if the user grouped the rows.
    """
    dataset = analysis.dataset
    runs = [own[0] for own in list(dataset.models.values())[:2] if own[0].example is None]
    outputs = [c for run in runs if (c := run.probability or run.prediction or run.output)]
    is_bare = findings.duplicates is None and analysis.groups is None and analysis.can_group
    if not is_bare or len(outputs) < 2 or (label := dataset.examples.label) is None:
        return
    if (first := copies_by_outputs(label, outputs)) is not None:
        kept, codes = np.flatnonzero(analysis.kept), np.arange(len(analysis.kept))
        codes[kept] = kept[first]
        yield Related(
            relation=Relation("duplicates", groups=Partition(codes, by=("equal outputs",))),
            evidence="Rows with the very same label and outputs look like copies",
            beyond="inputs unlike these",
            remedy=f"Keep one row for each input, or name the inputs with {flag('input')}.",
        )


def check_copies(analysis: Analysis, findings: Findings) -> Check:
    """Return the checklist's line on duplicate test rows, and whether they were treated as one."""
    options = analysis.options
    return check_duplicates(
        findings,
        analysis.given.examples,
        grouped=analysis.can_group and "duplicates" not in options.accept,
        near_grouped=analysis.can_group and options.near_duplicates == "group",
    )


def check_leaks(analysis: Analysis, findings: Findings) -> Iterator[Finding]:
    """Yield the check on whether test rows are also in the training data.

    If some are, also yield a `Doubt`, which withholds the verdict unless it is the same without
    those rows.
    """
    yield (check := check_leakage(findings, analysis.given.examples))
    yield from _copies_across_folds(analysis, findings)
    yield from _returning(analysis, findings, check)
    if findings.leaked is None or not (leaked := findings.leaked[analysis.kept]).any():
        return
    yield _doubt(
        analysis,
        leaked,
        code="leakage",
        headline=f"{'all' if leaked.all() else 'part'} of the test set was in the training data",
        remedy=str(check.remedy),
    )


def _returning(analysis: Analysis, findings: Findings, check: Check) -> Iterator[Doubt]:
    """Flag a suspected mistake if the same patients or users are in the test and training data."""
    returning = findings.leaks.returning if findings.leaks else None
    if returning is None or returning.is_later or not returning.rows[analysis.kept].any():
        return
    message, remedy = returning_words(returning)
    headline = f"the test set shares values of {quoted([returning.column])} with the training data"
    rows = returning.rows[analysis.kept]
    doubt = _doubt(analysis, rows, code="leakage", headline=headline, remedy=remedy)
    if check.status == "fail":
        doubt = replace(doubt, message=f"{message} {doubt.message}")
    # The overlap may be intended, so the verdict is still given. But a requirement such as
    # `better` cannot pass.
    yield replace(doubt, withholds=False)


def _copies_across_folds(analysis: Analysis, findings: Findings) -> Iterator[Doubt]:
    """Flag a suspected mistake if a fold's test rows have copies among its training rows."""
    if (copied := copied_across_folds(findings, analysis.given.examples)[analysis.kept]).any():
        yield _doubt(
            analysis,
            copied,
            code="duplicates",
            headline="the models were trained on copies of rows that they were tested on",
            remedy="Remove the copies, or keep each input within one fold, and run again.",
        )


def _doubt(analysis: Analysis, leaked: Bools, *, code: str, headline: str, remedy: str) -> Doubt:
    """Return a `Doubt` (a suspected mistake) saying that some test rows were in the training data.

    `leaked` is a mask of those rows. The doubt asks for a rerun without them, to see whether the
    verdict holds, unless that would leave no rows or only one class.
    """
    label, reading = analysis.dataset.examples.label, None
    if leaked.all():
        message = "No clean row is left to compare on."
    elif label is not None and label.values.filter(~leaked).n_unique() == 1 < len(
        label.classes().names
    ):
        message = "The clean rows are all of one class, so they cannot tell the models apart."
    else:
        message = _scores(analysis, leaked)
        reading = OtherAnalysis("on the clean rows alone", analysis, ~leaked)
    return Doubt(code=code, headline=headline, message=message, remedy=remedy, reading=reading)


def _scores(analysis: Analysis, leaked: Bools) -> str:
    """Return a sentence with a few models' scores on the leaked rows."""
    answers = analysis.answers[0]
    if not leaked[analysis.rows_of(answers.metric)].any():
        return "A model can remember such rows."
    design = analysis.design(answers, leaked)
    values = {name: finite(design.value(name)) for name in analysis.pairs.models[:_MODELS_NAMED]}
    percent = answers.metric.percent
    named = [
        f"{name} {'undefined' if value is None else phrases.score(value, percent=percent)}"
        for name, value in values.items()
    ]
    return f"On the leaked rows: {', '.join(named)}."
