"""Turn a judge's or a person's choices between two models into wins, ties and losses."""

from dataclasses import replace

import numpy as np
import polars as pl

from realgain.arrays import Floats
from realgain.errors import InputError
from realgain.findings import Doubt, Finding
from realgain.flags import flag
from realgain.readers.cells import as_text
from realgain.readers.column import Column
from realgain.records import Check

_OUTCOMES = {"win": 1, "won": 1, "1": 1, "yes": 1, "tie": 0, "draw": 0, "0": 0}
_OUTCOMES |= {"loss": -1, "lose": -1, "lost": -1, "-1": -1, "no": -1}


WINS, NET_WINS = "wins", "net wins"
"""The score's name with one candidate, and with several."""


def wins(preferences: Column, *, of_candidate: bool) -> Column:
    """Return 1 in each row that the candidate won, and 0 where it tied or lost.

    If not `of_candidate`, do the same for the baseline. A blank stays blank.
    """
    outcomes = _outcomes(preferences)
    won = np.where(np.isnan(outcomes), np.nan, outcomes == (1 if of_candidate else -1))
    return replace(preferences, values=pl.Series(preferences.name, won, nan_to_null=True))


def net_wins(preferences: Column) -> Column:
    """Return each row's result for the candidate: +1 for a win, 0 for a tie and −1 for a loss."""
    values = pl.Series(preferences.name, _outcomes(preferences), nan_to_null=True)
    return replace(preferences, values=values)


def ties(like: Column) -> Column:
    """Return a column of zeros as long as `like`, meaning a tie in every row.

    It serves as the baseline's scores when the candidate's are +1 (win), 0 (tie) or −1 (loss).
    """
    return replace(like, values=pl.Series(like.name, np.zeros(len(like))))


def _outcomes(preferences: Column) -> Floats:
    classes = preferences.classes()
    known = [_OUTCOMES.get(name.lower()) for name in classes.names]
    if None in known:
        index = int((classes.codes == known.index(None)).argmax())
        raise InputError(
            f"{preferences.place(index)}: {preferences.cell(index)} is not a preference. Write "
            "win, tie or loss for the candidate, or +1, 0 or -1."
        )
    outcomes = np.array([*known, np.nan], dtype=float)[classes.codes]
    # As a class, False is spelled 0. But "the candidate won: false" is a loss and not a tie.
    is_false = as_text(preferences.values).str.to_lowercase().eq_missing("false").to_numpy()
    return np.where(is_false, -1, outcomes)


def doubt_zeros(preferences: Column, alpha: float) -> list[Finding]:
    """Flag preferences that are only 1 and 0, since 0 is read as a tie but may mean a loss.

    Returns a list that is empty or holds a `Doubt` (a suspected mistake that can hold back the
    verdict). It holds a plain warning instead if the candidate clearly wins either way.
    """
    # The warning withholds the verdict, unless the candidate is better even with 0 as a loss.
    if set(preferences.classes().names) not in ({"0", "1"}, {"0"}):
        return []
    outcomes = _outcomes(preferences)
    won, zeros = int((outcomes == 1).sum()), int((outcomes == 0).sum())
    if not zeros:
        return []
    from scipy.special import bdtr

    message = (
        f"{preferences.place()} holds only 1 and 0, and 0 was read as a tie. If 0 is a loss, the "
        f"candidate wins {won:,} and loses {zeros:,}."
    )
    remedy = (
        f"Write a loss as -1, loss or False. If they are ties, add {flag('accept', 'outputs')}."
    )
    # A sign test says whether the candidate is better under that reading too.
    if 2 * bdtr(zeros, won + zeros, 0.5) < alpha:
        return [Check("outputs", "warn", message, remedy)]
    return [Doubt(headline="0 may be a loss, and not a tie", message=message, remedy=remedy)]
