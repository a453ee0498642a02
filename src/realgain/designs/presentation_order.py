"""Write notes on how often a judge's preference changed when the two answers were swapped."""

import numpy as np

from realgain.arrays import Floats, Ints
from realgain.data.dataset import Dataset
from realgain.phrases import count, quoted
from realgain.stats.bradley_terry import Battles


def order_notes(dataset: Dataset) -> list[str]:
    """Return a note on how often swapping the two answers changed a judge's preference.

    The list is empty unless the data are preferences with questions that were judged twice.
    """
    baseline, candidate = (runs[0] for runs in list(dataset.models.values())[:2])
    if not dataset.preference or candidate.example is None:
        return []
    lost, won = (next(iter(run.scores.values())).numbers() for run in (baseline, candidate))
    given = ~np.isnan(won)
    first = _pairs(candidate.example[given])
    draw = dataset.roles.get("draw")
    changed = f"{quoted([draw]) if draw else 'the second draw'} changed the winner"
    return _note((won - lost)[given], first, "question", "twice, and counted once", changed)


def battle_order_notes(battles: Battles) -> list[str]:
    """Return a note on how often head-to-head votes flip when the other answer is shown first.

    The list is empty unless at least half the votes are on answers shown in both orders.
    """
    low, high = np.sort([battles.first, battles.second], axis=0)
    key = (battles.prompt * battles.models + low) * battles.models + high
    order = np.argsort(key)
    swapped = (battles.first == high)[order]
    outcome = np.where(swapped, 1 - battles.outcome[order], battles.outcome[order])
    first = _pairs(key[order])
    first = first[swapped[first] != swapped[first + 1]]
    return _note(outcome, first, "pairing", "in both orders", "the order changed the winner")


def _pairs(keys: Ints) -> Ints:
    """Return the first index of each key that occurs exactly twice in the sorted `keys`."""
    starts = np.flatnonzero(np.diff(keys, prepend=-1, append=-1))
    return starts[:-1][np.diff(starts) == 2]


def _note(outcome: Floats, first: Ints, noun: str, how: str, what: str) -> list[str]:
    # In a large arena, a few pairs meet twice on a prompt by chance, before different voters.
    if 4 * len(first) < max(len(outcome), 1):
        return []
    changed = int((outcome[first] != outcome[first + 1]).sum())
    share = f"{changed:,} of them ({changed / len(first):.0%})"
    return [f"{count(len(first), noun + ' was', noun + 's were')} judged {how}; {what} on {share}."]
