"""Checks that the models answered the same examples, and reports on any missing outputs."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from realgain.analysis.analysis import Analysis
from realgain.analysis.family import Family
from realgain.analysis.readings import OtherAnalysis
from realgain.arrays import Floats
from realgain.checks.wording import first_of
from realgain.data.slices import slices_of
from realgain.findings import Doubt, Finding, Reading, note
from realgain.flags import flag
from realgain.options import Options, several
from realgain.options.demands import demands_scores
from realgain.phrases import count, quoted
from realgain.readers import Source
from realgain.records import Check

CODE = "same-examples"


def check_same_examples(analysis: Analysis, family: Family) -> Iterator[Finding]:
    """Yield the checklist's lines on how the models' rows were paired, and on missing outputs."""
    yield _matched(analysis)
    yield from identical_outputs(family)
    if analysis.options.missing == "drop" and _absent(analysis):
        yield from _dropped(analysis)
    elif analysis.options.missing == "worst" and (absent := _absent(analysis)):
        yield counted_wrong(absent, "ties" if analysis.dataset.preference else "the worst")


def given_twice(sources: Sequence[Source]) -> Iterator[Doubt]:
    """Flag, as a suspected mistake, each file given twice and so compared with itself."""
    paths = Counter(each.path.resolve() for each in sources if each.path)
    for path in (path for path, times in paths.items() if times > 1):
        yield Doubt(
            code=CODE,
            headline="one file was given twice",
            message=f"{path.name} was given twice, so it is compared with itself.",
            remedy="Give each model's own file.",
        )


def matched(rows: int, matched_by: str, ids: Sequence[str]) -> Check:
    """Return a passing checklist line on how many examples were paired across models, and how.

    `matched_by` is "id", "input", "position" or "row". `ids` names the id columns.
    """
    how = {
        "id": f"matched by {quoted(ids)}",
        "input": "matched by their inputs",
        "position": "matched by position",
        "row": "with all models' outputs side by side",
    }[matched_by]
    return Check(CODE, "pass", f"{count(rows, 'example')} {how}.", details={"matched": rows})


def counted_wrong(outputs: int, taken_as: str = "the worst") -> Check:
    """Return a warning that missing outputs were given the worst score, or counted as ties.

    `outputs` is their number, and `taken_as` is "the worst" or "ties".
    """
    message = f"{count(outputs, 'missing output counts', 'missing outputs count')} as {taken_as}."
    remedy = "If the fault was not the model's, run those examples again."
    return Check(CODE, "warn", message, remedy, {"counted_wrong": outputs})


def dropped(outputs: int, examples: int, ids: Sequence[str], noun: str = "example") -> Check:
    """Return a warning that missing outputs were left out of the comparison.

    `outputs` is their number. `examples` counts the examples dropped for that, and `ids` names
    them.
    """
    message = f"{count(outputs, 'missing output was', 'missing outputs were')} left out."
    if examples:
        such_as = f", such as {quoted(ids[:3])}" if ids else ""
        were = count(examples, f"{noun} was", f"{noun}s were")
        message = f"{were} dropped for missing outputs{such_as}."
    remedy = f"Outputs often fail on the hardest {noun}s. Fill them in before you rely on this."
    details = {"dropped": examples, "dropped_ids": list(ids)}
    return Check(CODE, "warn", message, remedy, details)


def _absent(analysis: Analysis) -> int:
    # One blank preference leaves both models without a score.
    models = analysis.pairs.models[analysis.given.preference :]
    return sum(int(analysis.failures(model).sum()) for model in models)


def _matched(analysis: Analysis) -> Check:
    dataset = analysis.dataset
    rows = len(dataset.examples)
    if dataset.matched_by == "run":
        message = "Not checked: one score for each run does not show which examples it was for."
        return Check(CODE, "unchecked", message)
    if dataset.examples.keyed_by_design:
        noun = dataset.examples.noun
        return Check(CODE, "pass", f"All models have a score for the same {count(rows, noun)}.")
    return matched(rows, dataset.matched_by, several(dataset.roles.get("id")))


def identical_outputs(family: Family) -> Iterator[Check]:
    """Yield a remark if two models have the same score on every example."""
    same = [
        each
        for tested, each in family.results
        if each.slice is None
        and tested.inference.p_value in (None, 1)
        and (
            each.particulars.identical
            or each.particulars.only_baseline == 0 == each.particulars.only_candidate
        )
    ]
    if same:
        message = f"Every example has the same score from both models{first_of(same, family)}."
        yield note(message, CODE)


def _dropped(analysis: Analysis) -> Iterator[Finding]:
    """Yield a warning that examples with missing outputs were left out.

    If the models failed on different examples, also yield a `Doubt` (a suspected mistake), which
    holds back any verdict that changes when each failure is given the worst score.
    """
    left_out = np.flatnonzero(analysis.dropped())
    examples = analysis.given.examples
    yield dropped(_absent(analysis), len(left_out), examples.ids(left_out[:20]), examples.noun)
    if analysis.dataset.preference or analysis.dataset.matched_by == "run":
        return
    failures = {name: analysis.failures(name) for name in analysis.pairs.models}
    shared = np.minimum.reduce(list(failures.values()))
    own = {name: int((each - shared).sum()) for name, each in failures.items()}
    if not any(own.values()):
        return
    yield from doubt_emptied(_emptied_slices(analysis, failures), analysis.options)
    counted = analysis.with_failures_counted()
    for metric in analysis.metrics:
        reading = OtherAnalysis(
            "with failures counted as the worst", replace(counted, metrics=[metric])
        )
        if metric.has_extremes or metric.of_draws:
            yield doubt_failures(own, reading, metric.name)


def _emptied_slices(analysis: Analysis, failures: Mapping[str, Floats]) -> dict[str, list[str]]:
    """Return, for each candidate, the slices that lose all their rows partly through its gaps."""
    baseline, *candidates = analysis.pairs.models
    answered, dropped = failures[baseline] == 0, analysis.dropped()
    slices = slices_of(analysis.given.examples.slices)
    emptied = {name: rows & answered for name, rows in slices.items() if dropped[rows].all()}
    return {
        model: [name for name, rows in emptied.items() if failures[model][rows].any()]
        for model in candidates
    }


def doubt_emptied(slices: Mapping[str, list[str]], options: Options) -> Iterator[Doubt]:
    """Fail the gate if a candidate's missing outputs leave no row of a slice, such as `lang=fr`.

    `slices` has the names of such slices for each candidate.
    """
    # With no rows to compare, the slice would escape `--require-slices`.
    if options.require_slices == "none" or not demands_scores(options.require):
        return
    for model, lost in slices.items():
        if lost:
            yield Doubt(
                code=CODE,
                headline=f"missing outputs leave nothing of the slice {quoted(lost[:1])}",
                message=f"{model} lacks outputs in {quoted(lost)}, so no row is left to compare.",
                remedy="Run those examples again.",
                models=(model,),
                withholds=False,
            )


def doubt_failures(
    failures: Mapping[str, int], counted: Reading, metric: str | None = None
) -> Doubt:
    """Flag a suspected mistake: dropping the examples that a model failed on may flatter it.

    `failures` is each model's number of missing outputs.
    """
    # It is reported only if the result changes in `counted`, a rerun that keeps those examples.
    most, least = (pick(failures, key=failures.__getitem__) for pick in (max, min))
    message = f"{most} lacks {count(failures[most], 'output')} that another model has"
    return Doubt(
        headline="the result turns on the missing outputs",
        message=message + ("." if most == least else f", and {least} {failures[least]:,}."),
        remedy=f"If a failure is the model's own, use {flag('missing', 'worst')}. If not, run "
        "those examples again.",
        reading=counted,
        metric=metric,
        quiet=True,
    )
