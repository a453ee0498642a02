"""Are the rows independent? Declared groups, and columns that look like undeclared ones."""

import shlex
from dataclasses import replace

from realgain.analysis.family import Family
from realgain.analysis.screening import own_groups, screen
from realgain.analysis.study import Study
from realgain.analysis.trials import Groups, Runs
from realgain.analysis.what_if import Retried, most_doubtful, reconsidered, retry
from realgain.auditing import id_like_columns
from realgain.checks.lines import as_details, merged, would_be
from realgain.design import Layout, Partition
from realgain.methods.influence import effective_df
from realgain.methods.wild_cluster import SOUND_DF
from realgain.phrases import count, quoted
from realgain.readers.column import Column
from realgain.records import Check

CODE = "groups"


def check_groups(study: Study, family: Family) -> Check:
    layout, declared = study.layout, study.paired.examples.group
    if not layout.can_group:
        message = "Not checked: scores of whole runs, folds or data sets do not show groups."
        if layout.kind == "folds":
            message = "Not checked: rows of one patient, user or document must share a fold."
        return Check(CODE, "unchecked", message)
    parts = [check_declared(family, layout.grouped_by)] if layout.groups else []
    if declared is None:
        undeclared = _undeclared(study, family)
        parts += [undeclared] if undeclared.status == "warn" or not parts else []
    elif not parts:
        parts.append(Check(CODE, "pass", f"Each {quoted([declared.name])} has just one row."))
    return merged(parts)


def check_declared(family: Family, grouped_by: tuple[str, ...]) -> Check:
    trial, first = family.contests[0].trial, family.comparisons[0]
    assert isinstance(trial, Groups | Runs)
    units = trial.groups
    assert units is not None
    df = effective_df(units.shares, units.counts)
    retried = [
        Retried(
            before,
            reconsidered(
                family, contest, contest.trial.ungrouped(before.baseline, before.candidate)
            ),
        )
        for contest, before in most_doubtful(family)
        if isinstance(contest.trial, Groups | Runs)
    ]
    details = {"groups": trial.units, "df": df, "ignoring_groups": as_details(retried)}
    message = f"{count(trial.units, 'group')} by {' and '.join(grouped_by)}"
    if (worth := first.details.get("effective_rows", trial.rows)) < trial.rows:
        message += f": {count(trial.rows, 'row')} behave like {worth:,}"
    ignoring = f"Ignoring the groups, {would_be(retried, family)}."

    if reason := trial.obstacle():
        remedy = "Test on more groups, of more even size. More rows in each will not help."
        return Check(CODE, "fail", f"{message}. No verdict: {reason}. {ignoring}", remedy, details)
    if df < SOUND_DF:
        equal = (
            "" if round(df + 1) >= trial.units else f" Being unequal, they count as {df + 1:.1f}."
        )
        message += f".{equal} With so few groups the p-value is rough. {ignoring}"
        return Check(CODE, "warn", message, "Test on more groups, of more even size.", details)
    return Check(CODE, "pass", f"{message}. {ignoring}", details=details)


def _undeclared(study: Study, family: Family) -> Check:
    found = screen(study, family)
    screened = {"screened": [column.name for column in found.screened]}
    if found.suspects:
        column, inflation = found.suspects[0]
        evidence = (
            f"Rows with the same {quoted([column.name])} move together "
            f"({inflation:.1f} times the variance)"
        )
    elif named := id_like_columns(study.paired.examples):
        column = named[0]
        evidence = f"{quoted([column.name])} repeats, and is named like a group"
    else:
        looked = f"No clustering showed in {quoted(screened['screened'])}, which proves little. "
        message = "If rows share a patient, user or document, name it with --group."
        return Check(
            CODE,
            "unchecked",
            (looked if found.screened else "Not checked. ") + message,
            None,
            screened,
        )

    retried = retry(family, replace(study, layout=_grouped(study.layout, column)))
    return Check(
        CODE,
        "warn",
        f"{evidence}. Grouped by it, {would_be(retried, family)}.",
        f"If the result should hold for new values of it, add --group {shlex.quote(column.name)}.",
        screened | {"column": column.name, "grouped": as_details(retried)},
    )


def _grouped(layout: Layout, column: Column) -> Layout:
    return layout.joined(Partition(own_groups(column)), quoted([column.name]))
