"""Check whether rows come in related groups, such as one patient's, that a test must allow for."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from realgain import phrases, vocabulary
from realgain.analysis.analysis import Analysis, Relation
from realgain.analysis.family import Family
from realgain.analysis.readings import OtherScopes
from realgain.analysis.screening import row_parts
from realgain.analysis.undeclared_groups import GroupScreen, beside_declared, own_groups
from realgain.checks.related_rows import Related
from realgain.checks.wording import where
from realgain.designs.folds import Folds
from realgain.designs.structure import Partition
from realgain.findings import Doubt, Finding, OtherOptions, Reading
from realgain.flags import flag
from realgain.phrases import count, quoted
from realgain.readers.column import Column
from realgain.records import Check
from realgain.stats.influence import effective_df
from realgain.stats.wild_cluster import SOUND_DF

CODE = "groups"


def related_by_group(analysis: Analysis, found: GroupScreen) -> Iterator[Related]:
    """Yield a finding for each column, such as a patient id, that seems to link rows together.

    `found` holds the columns that were picked out as such, by their name or their values.
    """
    for column in (*found.named, *found.clustered):
        name, given = quoted([column.name]), as_given(column, analysis)
        codes = own_groups(given)
        levels = given.levels().names
        names = [*levels, *[""] * (codes.max() + 1 - len(levels))]
        verb = "belong" if column in found.named else "seem to move"
        remedy = f"add {flag('group', column.name)}"
        if column not in analysis.dataset.examples.roleless:
            remedy = f"put it in a column of its own, and name that with {flag('group')}"
        yield Related(
            relation=Relation(CODE, groups=Partition(codes, names, by=(name,))),
            evidence=f"Rows with the same {name} {verb} together",
            beyond=f"new values of {name}",
            remedy=f"For a result that holds on new ones, {remedy}.",
            limited_to=f"these {count(len(levels), 'value')} of {name}",
        )


def as_given(column: Column, analysis: Analysis) -> Column:
    """Return `column` at its full length, including the examples dropped for missing outputs."""
    # A derived column has no original, so each dropped example takes a neighbour's value.
    given = analysis.given.examples
    columns = (*given.roleless, *(each for own in given.by_role.values() for each in own))
    found = next((each for each in columns if each.name == column.name), None)
    return found or column.take(np.maximum(np.cumsum(analysis.kept) - 1, 0))


def check_groups(analysis: Analysis, family: Family, found: GroupScreen) -> Iterator[Finding]:
    """Yield the checklist's lines on groups of related rows, such as one patient's.

    If the user gave `group`, they say whether there are enough groups for the test. If not, they
    say which columns were searched for groups. Groups that the search found are reported by
    `related_by_group` instead.
    """
    yield from _doubt_repeated_folds(family)
    if reason := family.design.why_no_groups:
        yield Check(CODE, "unchecked", f"Not checked: {reason}.")
        return
    declared = analysis.dataset.examples.group
    if declared is not None:
        yield check_declared(family) if analysis.groups else singletons(declared.name)
        yield from doubt_declared(analysis)
        return
    # Grouped copies say nothing of patients or users, so they cannot make this check pass.
    if analysis.groups and (of_copies := check_declared(family)).status != "pass":
        yield of_copies
    if found.uneven:
        name = found.uneven[0].name
        message = (
            f"The gain differs by {quoted([name])}: see how with {flag('slice', name)}, or weigh "
            f"its values equally with {flag('task', name)}."
        )
        yield Check(CODE, "unchecked", message, shown=name in vocabulary.CATEGORY)
    elif not (found.named or found.clustered):
        screened = [column.name for column in found.screened]
        yield unsuspected(screened, graded=analysis.dataset.examples.label is None)


def _doubt_repeated_folds(family: Family) -> Iterator[Doubt]:
    """Flag it as a suspected mistake if the folds are so many that they may be repeats.

    For example, 50 folds may be 10 rounds of 5-fold cross-validation. Taking them for 50 separate
    folds would make the result look too certain.
    """
    if isinstance(folds := family.design.noise, Folds) and folds.may_hide_repeats:
        yield Doubt(
            code=CODE,
            headline="the folds may come from repeated cross-validation",
            message=f"Each of the {folds.units} folds was taken to hold {folds.test_fraction:.1%} "
            "of the rows. If they are repeats of fewer folds, that test is too sure.",
            remedy=f"Give each fold's share of the rows with {flag('test_fraction')}, such as 0.1 "
            "for ten folds, however often repeated.",
            reading=OtherOptions("as repeats of five folds", {"test_fraction": 0.2}),
            quiet=True,
        )


def doubt_declared(analysis: Analysis) -> Iterator[Doubt]:
    """Flag it as a suspected mistake if another column links rows across the user's groups.

    For example, the user grouped by visit, but one patient has several visits.
    """
    examples = analysis.dataset.examples
    if examples.group is None or not examples.roleless or not analysis.can_group:
        return
    for column in beside_declared(analysis, row_parts(analysis)):
        name, both = quoted([column.name]), [examples.group.name, column.name]
        words, given = f"with {name} as groups too", as_given(column, analysis)
        reading: Reading = OtherOptions(words, {"group": both})
        use = "use"
        if given.missing().any():  # `group` refuses a column with blanks.
            use = "fill in its blanks and use"
            relation = Relation(CODE, groups=Partition(own_groups(given), by=(name,)))
            reading = OtherScopes(words, partial(analysis.scopes_counting, [relation]))
        yield Doubt(
            code=CODE,
            headline=f"the result may not carry over to new values of {name}",
            message=f"Rows with the same {name} move together, even in different groups.",
            remedy=f"For a result that holds on new ones, {use} {flag('group', both)}.",
            reading=reading,
            quiet=True,
        )


def check_declared(family: Family) -> Check:
    """Return the checklist's line on whether there are enough groups, such as patients, to test.

    Groups of very unequal size count as fewer.
    """
    design, first = family.design, family.comparisons[0]
    units = design.groups
    assert units is not None
    df = effective_df(units.shares, units.counts)
    message = f"{count(design.units, 'group')} by {' and '.join(design.grouped_by)}"
    if (worth := first.particulars.effective_rows or design.rows) < design.rows:
        message += f": {count(design.rows, 'row')} behave like {worth:,}"
    p = design.ungrouped(*family.tests[0].models).p_value
    details = {"groups": design.units, "df": df, "p_ignoring_groups": p}
    ignoring = ""
    if p is not None:
        p_value = phrases.p_value(p, family.threshold)
        ignoring = f" Ignoring the groups would give {p_value}{where(first, family)}."

    if reason := design.obstacle():
        remedy = "Test on more groups, of more even size. More rows in each will not help."
        return Check(CODE, "fail", f"{message}. No verdict: {reason}.{ignoring}", remedy, details)
    if df < SOUND_DF:
        equal = (
            "" if round(df + 1) >= design.units else f" Being unequal, they count as {df + 1:.1f}."
        )
        message += f".{equal} With so few groups the p-value is rough.{ignoring}"
        return Check(CODE, "warn", message, "Test on more groups, of more even size.", details)
    return Check(CODE, "pass", f"{message}.{ignoring}", details=details)


def singletons(column: str) -> Check:
    """Return a passing checklist line that says no two rows share a value of the group `column`."""
    return Check(CODE, "pass", f"Each {quoted([column])} has just one row.")


def unsuspected(screened: list[str], *, graded: bool = False) -> Check:
    """Return a checklist line that says no groups of related rows, such as patients, are known.

    `screened` names the columns searched. `graded` means the data have scores but no true labels.
    """
    looked = "Not checked."
    if screened:
        looked = f"No clustering showed in {quoted(screened)}, which proves little."
    shared = "a passage, repository or template" if graded else "a user, document or other source"
    message = f"{looked} If rows share {shared}, name it with {flag('group')}."
    return Check(CODE, "unchecked", message, details={"screened": screened})
