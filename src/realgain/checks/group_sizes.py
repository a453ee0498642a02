"""Check, for `audit`, that a test set has enough groups, such as patients, to compare models."""

import numpy as np

from realgain.auditing import id_like_columns
from realgain.auditing.repeats import first_appearances
from realgain.data.dataset import Examples
from realgain.flags import flag
from realgain.phrases import count, quoted
from realgain.readers.column import Column
from realgain.records import Check, Status
from realgain.stats.influence import effective_df
from realgain.stats.wild_cluster import SOUND_DF


def check_group_sizes(examples: Examples) -> Check:
    """Return the checklist's line on groups of related rows, such as one patient's.

    It warns if the groups that the user gave are too few or too uneven in size to compare models
    well. It also warns of columns such as `user_id` that look like groups but were not given.
    """
    group = examples.group
    suspects = [
        column
        for column in id_like_columns(examples)
        if group is None or not _lies_within(column, group)
    ]
    names = [column.name for column in suspects]
    details: dict[str, object] = {"id_like_columns": names}
    sentences, remedies = [], []

    if group is not None:
        codes = group.take(first_appearances(examples)).levels().codes
        sizes = np.unique(codes, return_counts=True)[1]
        details |= {"groups": len(sizes), "smallest": int(min(sizes)), "largest": int(max(sizes))}
        spread = "" if min(sizes) == max(sizes) else f"{min(sizes):,} to "
        sentences.append(
            f"{count(len(codes), 'row')} in {count(len(sizes), 'group')} by "
            f"{quoted([group.name])}, of {spread}{count(max(sizes), 'row')} each."
        )
        if effective_df(sizes / len(codes), np.ones(len(sizes))) < SOUND_DF:
            sentences.append("They are too few or too uneven for a sharp comparison.")
            remedies.append("Add more groups rather than more rows of the same ones.")
    if suspects:
        values = suspects[0].values.drop_nulls()
        sentences.append(
            f"{quoted(names[:1])} is named like an id and repeats: "
            f"{count(values.n_unique(), 'value')} in {count(len(values), 'row')}."
        )
        sentences += [f"So does {quoted(names[1:])}."] if names[1:] else []
        remedies.append(f"If rows that share it are related, add {flag('group', names[0])}.")

    if not sentences:
        message = f"Not checked: if rows are related, name their {flag('group')}."
        return Check("groups", "unchecked", message)
    status: Status = "warn" if remedies else "pass"
    return Check("groups", status, " ".join(sentences), " ".join(remedies) or None, details)


def _lies_within(column: Column, group: Column) -> bool:
    inner, outer = column.levels().codes, group.levels().codes
    pairs = np.unique(np.column_stack([inner, outer])[inner >= 0], axis=0)
    return len(pairs) == len(np.unique(pairs[:, 0]))
