"""Count a model's attempts at each question, and the correct ones, in an engine such as DuckDB.

The counts are for pass@k: the chance that at least one of k attempts is correct.
"""

import narwhals as nw
import numpy as np
import polars as pl

from realgain.arrays import Floats
from realgain.backends.lazy.limits import NeedsRows
from realgain.flags import flag
from realgain.readers.column import Column

# Both counts are packed into one integer, draws × _BASE + passes, which a float holds exactly.
_BASE = 2**26
_UNGRADED = -1


def tallies(key: str) -> dict[str, nw.Expr]:
    """Return two named 0/1 expressions that count graded and passing answers when summed.

    `key` names the column of 0/1 grades, with a row for each sampled answer to a question. The
    counts are for the metric pass@k.
    """
    grade = nw.col(key).cast(nw.Float64)
    is_graded = ((grade == 0) | (grade == 1)).fill_null(value=False)
    return {
        f"graded_{key}": is_graded.cast(nw.Int64),
        f"passes_{key}": (grade == 1).fill_null(value=False).cast(nw.Int64),
    }


def packed(key: str, draws: nw.Expr) -> nw.Expr:
    """Pack a question's count of sampled answers (`draws`) and of passing ones into one integer.

    The result is null for a question with no answers.
    """
    both = draws.cast(nw.Int64) * _BASE + nw.col(f"passes_{key}").cast(nw.Int64)
    both = nw.when(nw.col(f"graded_{key}") == draws).then(both).otherwise(_UNGRADED)
    return nw.when(draws > 0).then(both)


def unpacked(cells: Column) -> tuple[Floats, Floats]:
    """Decode the integers made by `packed`, one per question, into two arrays of counts.

    Returns (how many answers the model gave to each question, how many of them were correct).
    """
    if (cells.numbers() == _UNGRADED).any():
        raise NeedsRows(
            f"samples that are not graded 1 or 0 in {cells.place()}",
            f"Write 0 for a sample that failed, or name another column with {flag('score')}.",
        )
    return np.divmod(cells.numbers(), _BASE)


def spelled_out(cells: Column) -> tuple[Column, np.ndarray]:
    """Expand counts such as "3 answers, 2 correct" into a row for each answer: True, True, False.

    `cells` has each question's two counts, encoded as one integer by `packed`.
    Returns (whether each answer is correct, the index of its question).
    """
    draws, passes = (each.astype(np.int64) for each in unpacked(cells))
    example = np.repeat(np.arange(len(draws)), draws)
    place = np.arange(len(example)) - (np.cumsum(draws) - draws)[example]
    grades = pl.Series(cells.name, place < passes[example])
    return Column(grades, cells.origin, np.zeros(len(grades), dtype=np.int64)), example
