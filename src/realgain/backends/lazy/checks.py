"""Checks data in Polars, DuckDB or Spark for mistakes, using counts and a sample of the rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from realgain.analysis.analysis import Analysis
from realgain.analysis.family import Family
from realgain.backends.lazy.counts import Counts
from realgain.backends.lazy.reduction import Reduction
from realgain.backends.lazy.related import Suspect
from realgain.backends.memory import MemoryBackend
from realgain.checks import groups, same_examples
from realgain.checks.outputs import check_outputs
from realgain.checks.time_order import check_time_order
from realgain.checks.wording import NO_SLIP
from realgain.findings import Doubt, Finding, Reading
from realgain.flags import flag
from realgain.options import Options
from realgain.phrases import count
from realgain.records import Check

# Leaving out a group to first order errs by about the group's share of the rows.
_LARGE_GROUP = 0.02


def check_same_examples(counts: Counts, family: Family, policy: str | None) -> Iterator[Check]:
    """Yield report lines on whether the models were scored on the same examples.

    They also say whether missing outputs were dropped or, if `policy` is "worst", counted as wrong.
    """
    missing, one_in = counts.missing, counts.one_in
    rows, ids = family.design.rows, [each.seen.name for each in counts.joined.ids]
    matched = same_examples.matched(rows, "id" if ids else "row", ids)
    if one_in > 1:
        matched = replace(
            matched,
            status="unchecked",
            message=f"{count(rows, 'example')} side by side. Only one id in {one_in:,} was "
            "checked for repeats, and none of those is repeated.",
            remedy=f"To check them all, in several passes, add {flag('require', 'same-examples')}.",
        )
    yield matched
    yield from same_examples.identical_outputs(family)
    if missing.outputs and policy == "worst":
        yield same_examples.counted_wrong(missing.outputs)
    elif missing.outputs:
        yield same_examples.dropped(missing.outputs, missing.examples, missing.ids)


def sample_findings(sample: MemoryBackend) -> list[Finding]:
    """Check the models' outputs in a sample of the rows, and return the findings.

    They include suspected mistakes in reading the input, such as a column taken for something else.
    """
    doubts = [each for each in _notes(sample.analysis) if isinstance(each, Doubt)]
    return [*check_outputs(sample.analysis), *doubts, *groups.doubt_declared(sample.analysis)]


def check_reading(counts: Counts, sampled: Sequence[Finding]) -> Iterator[Finding]:
    """Yield the notes and suspected mistakes from loading the full input, such as dropped rows.

    A suspected mistake that is already in `sampled`, the findings on a sample, is not repeated.
    """
    known = {each.headline for each in sampled if isinstance(each, Doubt)}
    for note in _notes(counts.analysis):
        if isinstance(note, Doubt):
            yield from () if note.headline in known else [note]
        else:
            # A remark must not make a line pass that nothing has checked.
            is_remark = note.status == "pass" and not sampled
            yield replace(note, status="unchecked") if is_remark else note


def _notes(analysis: Analysis) -> list[Finding]:
    return [*analysis.given.facts.notes, *(n for each in analysis.answers for n in each.notes)]


def check_independence(
    counts: Counts, family: Family, sample: MemoryBackend | None
) -> Iterator[Finding]:
    """Check whether rows are related by a group or by time order, and yield the findings."""
    if declared := counts.joined.group:
        is_grouped = family.design.groups is not None
        yield groups.check_declared(family) if is_grouped else groups.singletons(declared.seen.name)
    elif sample is not None:
        yield from groups.check_groups(sample.analysis, family, sample.groups)
    if sample is not None:
        yield from check_time_order(sample.analysis, sample.order)


def of_relation(suspect: Suspect, options: Options, *, is_counted: bool, is_exact: bool) -> Finding:
    """Return the report's finding that some rows seem related, such as those of one patient.

    `is_counted` is whether the statistical test allowed for that. `is_exact` is whether the
    relation was measured on all the rows, and not just on a sample.
    """
    related, code = suspect.related, suspect.code
    if is_counted:
        how = "" if is_exact else f", as far as a sample can show it. {related.remedy[:-1]}"
        return replace(related.counted(how), status="warn" if code == "duplicates" else "pass")
    if code in options.accept:
        return related.accepted()
    if options.test:
        return related.ignored_by_test()
    return (related if is_exact else replace(related, limited_to=None)).untestable()


def of_sample(
    findings: Sequence[Finding],
    sample: MemoryBackend | None,
    for_all_rows: Callable[[Reading], Reading],
) -> Iterator[Finding]:
    """Yield the `findings` from a sample of the rows, each prefixed with "In a sample of ...".

    If `sample` is None, yields only a "not checked" line.
    """
    if sample is None:
        message = "Not checked: a sample of the rows could not be compared by itself."
        remedy = "First compare a random part of the examples that fits in memory."
        yield Check("outputs", "unchecked", message, remedy, shown=True)
        return
    within = f"In a sample of {count(len(sample.analysis.kept), 'example')}: "
    for finding in findings:
        if isinstance(finding, Doubt):
            # A proposed rerun, such as with classes renumbered, must be on the full data.
            reading = finding.reading and for_all_rows(finding.reading)
            yield replace(finding, message=within + finding.message, reading=reading)
        else:
            yield (
                finding
                if finding is NO_SLIP
                else replace(finding, message=within + finding.message)
            )


def check_approximations(reduction: Reduction, family: Family) -> Iterator[Check]:
    """Yield report lines on how far off the AUC may be, if the query engine approximated it."""
    code = "assumptions"
    judged = family.results
    aucs = [each for each in judged if each[0].design.metric.is_auc]
    if error := reduction.binning_error():
        message = (
            f"Scores were counted in bins, which moves no AUC by more than {error:.2g}, and no "
            f"difference by more than {2 * error:.2g}."
        )
        details = {"auc_error_bound": error}
        ends = [end for _, each in aucs for end in (each.ci_low, each.ci_high) if end is not None]
        if any(abs(end) <= 2 * error for end in ends) or any(c.p_value == 1 for _, c in aucs):
            remedy = "Confirm it on a sample of a million rows, whose scores are not binned."
            yield Check(code, "warn", f"{message} That could change a verdict.", remedy, details)
        else:
            yield Check(code, "unchecked", message, details=details)
    grouped = [tested.design.groups for tested, _ in aucs]
    largest = max((units.shares.max() for units in grouped if units is not None), default=0)
    # A group is a set of related rows, such as one patient's.
    if reduction.first_order and largest > _LARGE_GROUP:
        message = f"One group has {largest:.0%} of the rows, so the interval of the AUC is rough."
        yield Check(code, "warn", message, "Confirm it on a sample that fits in memory.")
