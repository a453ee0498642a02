"""Checks whether test examples are also in the training data."""

from dataclasses import asdict, dataclass
from typing import Literal

import numpy as np

from realgain.arrays import Bools, Ints
from realgain.auditing.findings import Findings, Leaks, NearSearch, Returning, Skipped
from realgain.checks.duplicates import UNREADABLE_REMEDY, unreadable_images
from realgain.data.dataset import Examples
from realgain.flags import flag
from realgain.phrases import count, quoted
from realgain.records import Check

_IDS_SHOWN = 10


@dataclass(frozen=True)
class _Counts:
    """The leakage check's numbers: how many test rows are in the training data, by cause.

    A cause that was not looked for is None.
    """

    rows: int
    training_rows: int
    leaked: int
    exact: int | None
    near: int | None
    same_group: int | None
    shared_groups: int | None
    similarity: float | None
    ids: list[str]
    unreadable: list[str]


def check_leakage(findings: Findings, examples: Examples) -> Check:
    """Return the checklist's line on how many test examples are also in the training data.

    It also says how they were matched, and what could not be checked.
    """
    leaks = findings.leaks
    if leaks is None or findings.leaked is None:
        message = f"Not checked: give the training data with {flag('train')}."
        return Check("leakage", "unchecked", message)

    rows = np.arange(len(examples)) if findings.rows is None else findings.rows
    counts = _counts(leaks, rows[findings.leaked[rows]], rows, examples)
    details = asdict(counts)
    sentences = [_found(counts) if counts.leaked else _none_found(leaks)]
    sentences += _blind_spots(leaks, examples)
    if counts.leaked:
        remedy = "Remove these examples from the test set, or from the training data and retrain."
        return Check("leakage", "fail", " ".join(sentences), remedy, details)
    if (returning := leaks.returning) is not None:
        message, remedy = returning_words(returning)
        status: Literal["unchecked", "warn"] = "unchecked" if returning.is_later else "warn"
        return Check(
            "leakage", status, " ".join([*sentences, message]), remedy, details, shown=True
        )
    if leaks.unreadable:
        return Check("leakage", "warn", " ".join(sentences), UNREADABLE_REMEDY, details)
    if leaks.by_chance and leaks.same_group is None:
        remedy = f"If these columns are all that the model saw, name them with {flag('input')}."
        return Check("leakage", "unchecked", " ".join(sentences[1:]), remedy, details, shown=True)
    return Check("leakage", "pass", " ".join(sentences), None, details)


def returning_words(returning: Returning) -> tuple[str, str]:
    """Return (message, advice) saying that the test set's patients or users are in training too."""
    name = quoted([returning.column])
    later = ", from an earlier period" if returning.is_later else ""
    return (
        f"The training data have the {name} of {returning.rows.sum():,} of "
        f"{count(len(returning.rows), 'test row')} too{later}.",
        f"If the model is for new ones, split the data by {name} and retrain. If it is for the "
        f"same ones, add {flag('accept', 'leakage')}.",
    )


def _counts(leaks: Leaks, leaked: Ints, rows: Ints, examples: Examples) -> _Counts:
    def total(cause: Bools | None) -> int | None:
        return None if cause is None else int(cause[rows].sum())

    shared_groups = None
    if leaks.same_group is not None and examples.group is not None:
        shared_groups = len(np.unique(examples.group.classes().codes[leaks.same_group]))
    search = leaks.near_search
    return _Counts(
        rows=len(rows),
        training_rows=leaks.training_rows,
        leaked=len(leaked),
        exact=total(leaks.exact),
        near=total(leaks.near),
        same_group=total(leaks.same_group),
        shared_groups=shared_groups,
        similarity=float(search.similarity) if isinstance(search, NearSearch) else None,
        ids=examples.ids(leaked[:_IDS_SHOWN]),
        unreadable=leaks.unreadable,
    )


def _found(counts: _Counts) -> str:
    copies = {"exact": counts.exact, "near": counts.near}
    causes = [count(n, f"{kind} copy", f"{kind} copies") for kind, n in copies.items() if n]
    if counts.same_group and counts.shared_groups:
        groups = count(counts.shared_groups, "group")
        causes.append(f"{count(counts.same_group, 'row')} of {groups} on both sides")
    return (
        f"{counts.leaked:,} of {count(counts.rows, 'test row')} leaked from the training data: "
        f"{', '.join(causes)}."
    )


def _none_found(leaks: Leaks) -> str:
    sought = []
    if leaks.exact is not None:
        sought.append("exact copy" if leaks.near is None else "copy or near copy")
    if leaks.same_group is not None:
        sought.append("group")
    training = count(leaks.training_rows, "training row")
    return f"No {' and no '.join(sought)} is shared with the {training}."


def _blind_spots(leaks: Leaks, examples: Examples) -> list[str]:
    spots = [unreadable_images(leaks.unreadable)] if leaks.unreadable else []
    if leaks.shared:
        spots.append(f"Rows were compared on the columns that both have: {quoted(leaks.shared)}.")
    if leaks.by_chance:
        spots.append(
            f"They take so few values that chance explains {count(leaks.by_chance, 'test row')} "
            "with an equal training row, so a leak among those would not show."
        )
    if leaks.exact is None:
        spots.append("Inputs were not compared.")
    elif isinstance(leaks.near_search, Skipped) and not leaks.by_chance:
        spots.append(f"Near copies were not checked: {leaks.near_search.reason}.")
    if leaks.same_group is None and examples.group is not None:
        spots.append("Groups were not compared: the training data have none.")
    return spots
