"""Report whether the test set holds copies or near copies of its own rows."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from realgain.arrays import Ints
from realgain.auditing.findings import Findings, NearSearch, Skipped, clusters, near_clusters
from realgain.data.dataset import Examples
from realgain.flags import flag
from realgain.phrases import count, is_free_text, quoted
from realgain.readers.column import Column
from realgain.records import Check

_SETS_SHOWN = 5
_IDS_SHOWN = 5


@dataclass(frozen=True)
class _Problem:
    message: str
    remedy: str


@dataclass(frozen=True)
class _Conflict:
    """Lists the conflicting labels that copies of one input have, and an example's id for each."""

    ids: list[str]
    labels: list[str]


def check_duplicates(
    findings: Findings, examples: Examples, *, grouped: bool, near_grouped: bool
) -> Check:
    """Return the checklist's line on which test rows are copies or near copies of each other.

    `grouped` is True if the statistical test treats each set of exact copies as one group rather
    than as independent rows. `near_grouped` says the same of near copies.
    """
    if findings.rows is None or (findings.duplicates is None and findings.near_duplicates is None):
        return _unchecked(findings, examples)
    rows = len(findings.rows)
    exact, near = clusters(findings.duplicates), near_clusters(findings)
    conflicts = _mixed(exact, examples.label)
    details = _details(findings, examples, exact, near, conflicts)

    problems = []
    if exact:
        problems.append(_exact(rows, exact, conflicts, examples, grouped))
    if near and isinstance(search := findings.near_search, NearSearch):
        problems.append(_near(_near_copies(findings), search, examples, near_grouped))
    if not problems and len(findings.unreadable) >= rows - findings.empty > 0:
        message = f"Not checked: no image could be read ({quoted(findings.unreadable, 1)})."
        return Check("duplicates", "unchecked", message, UNREADABLE_REMEDY, details)
    if findings.unreadable:
        problems.append(_Problem(unreadable_images(findings.unreadable), UNREADABLE_REMEDY))

    sentences = [problem.message for problem in problems] or [_all_distinct(findings, rows)]
    if findings.by_features:
        names = [column.name for column in findings.compared]
        sentences.append(f"They are equal in {quoted(names)}, which chance does not explain.")
    if isinstance(findings.near_search, Skipped):
        sentences.append(f"Near copies were not checked: {findings.near_search.reason}.")
    remedy = " ".join(problem.remedy for problem in problems) or None
    return Check("duplicates", "warn" if problems else "pass", " ".join(sentences), remedy, details)


UNREADABLE_REMEDY = "Correct the paths, which start at the table's folder, or replace the files."


def unreadable_images(paths: list[str]) -> str:
    """Return a sentence that counts and names the images that could not be read."""
    return f"{count(len(paths), 'image')} could not be read: {quoted(paths, 3)}."


def _unchecked(findings: Findings, examples: Examples) -> Check:
    columns = quoted(column.name for column in examples.inputs)
    if findings.categories is not None:
        return Check(
            "duplicates",
            "unchecked",
            f"Not checked: {columns} has only {count(findings.categories, 'distinct value')}, "
            "which reads as the name of a template or a category, not as duplicates.",
            f"Name what the model saw with {flag('input')}. If these are the inputs, use them as "
            f"{flag('group')}.",
            {"categories": findings.categories},
        )
    if examples.inputs:
        message = f"Not checked: every input in {columns} is empty."
        return Check(
            "duplicates", "unchecked", message, f"Name what the model saw with {flag('input')}."
        )
    return Check("duplicates", "unchecked", f"Not checked: name the inputs with {flag('input')}.")


def _all_distinct(findings: Findings, rows: int) -> str:
    among = count(rows, "row")
    if findings.duplicates is not None:
        among = count(rows - findings.empty, "input")
        among += f" (and {findings.empty:,} empty)" if findings.empty else ""
    if isinstance(findings.near_search, NearSearch):
        return f"No copies or near copies among {among}."
    return f"No exact copies among {among}."


def _exact(
    rows: int, exact: list[Ints], conflicts: list[Ints], examples: Examples, grouped: bool
) -> _Problem:
    distinct = rows - sum(len(members) - 1 for members in exact)
    message = f"{count(rows, 'row')}, {distinct:,} distinct"
    remedy = "Keep one row for each input."
    if grouped:
        message += ": rows with the same input count as one group."
    elif across := _mixed(exact, examples.fold):
        message += (
            f": {count(len(across), 'input')} in more than one fold, "
            "so models were tested on what they were trained on."
        )
        remedy = "Remove the copies, or keep each input within one fold, and run again."
    else:
        message += "."
    if conflicts:
        example = _conflict(conflicts[0], examples)
        message += (
            f" Labels conflict for {count(len(conflicts), 'repeated input')} "
            f"(ids {quoted(example.ids)} have {quoted(example.labels)})."
        )
        remedy += " Settle the conflicting labels."
    return _Problem(message, remedy)


def _near(found: int, search: NearSearch, examples: Examples, grouped: bool) -> _Problem:
    copies = count(found, "input is a near copy", "inputs are near copies")
    message = f"{copies} of another (similarity {search.similarity:g} or more"
    if grouped:
        return _Problem(
            f"{message}); each cluster counts as one group.",
            f"Keep one row of each cluster, or raise {flag('similarity')} if they are not copies.",
        )
    remedy = "If the near copies are the same example, keep one"
    if examples.fold is None:
        remedy += f", or compare with {flag('near_duplicates', 'group')}"
    return _Problem(f"{message}).", f"{remedy}; if not, raise {flag('similarity')}.")


def _mixed(sets: list[Ints], column: Column | None) -> list[Ints]:
    """Return the sets of duplicate rows whose members disagree in `column`, such as the label.

    Each of `sets` holds the indexes of rows that are copies of each other.
    """
    if column is None or not sets:
        return []
    codes = column.classes().codes
    return [members for members in sets if len(set(codes[members].tolist()) - {-1}) > 1]


def _details(
    findings: Findings,
    examples: Examples,
    exact: list[Ints],
    near: list[Ints],
    conflicts: list[Ints],
) -> dict[str, Any]:
    assert findings.rows is not None
    rows, search = len(findings.rows), findings.near_search
    distinct = _leaders(findings.duplicates, findings.rows)
    details: dict[str, Any] = {
        "rows": rows,
        "distinct": distinct,
        "empty": findings.empty,
        "duplicate_sets": len(exact),
        "duplicate_ids": [examples.ids(members[:_IDS_SHOWN]) for members in exact[:_SETS_SHOWN]],
        "conflicting_labels": len(conflicts),
        "conflicts": [asdict(_conflict(each, examples)) for each in conflicts[:_SETS_SHOWN]],
        "unreadable": findings.unreadable,
    }
    if isinstance(search, NearSearch):
        details |= {
            "near_by": search.medium,
            "similarity": float(search.similarity),
            "near_copies": _near_copies(findings),
            "near_clusters": len(near),
            "near_ids": [examples.ids(members[:_IDS_SHOWN]) for members in near[:_SETS_SHOWN]],
        }
    return details


def _near_copies(findings: Findings) -> int:
    """Return how many distinct inputs are near copies of another."""
    rows = findings.rows
    assert rows is not None
    return _leaders(findings.duplicates, rows) - _leaders(findings.near_duplicates, rows)


def _leaders(first: Ints | None, rows: Ints) -> int:
    return len(rows) if first is None else int((first[rows] == rows).sum())


def _conflict(members: Ints, examples: Examples) -> _Conflict:
    """Describe copies of one input that have different labels: each label, and an id that has it.

    `members` are the copies' indexes. A label of free text is not quoted.
    """
    assert examples.label is not None
    labels = examples.label.take(members)
    codes, places = np.unique(labels.classes().codes, return_index=True)
    shown = np.sort(places[codes >= 0])[:_IDS_SHOWN]
    texts = map(str, labels.take(shown).texts())
    labels_shown = ["(free text)" if is_free_text(text) else text for text in texts]
    return _Conflict(examples.ids(members[shown]), labels_shown)
