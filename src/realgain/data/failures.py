"""Recognises a failed run by a marker, such as `OOM` or `inf`, in place of its score."""

from dataclasses import replace

import numpy as np

from realgain import vocabulary
from realgain.arrays import Bools
from realgain.readers.column import Column
from realgain.vocabulary.tables import NO_SCORE


def marks_failure(cells: Column) -> Bools:
    """Return a mask of the scores that say that their run failed, such as `OOM` or `inf`.

    Infinity at the good end of a scale is no failure: a perfect image has an infinite PSNR.
    """
    failed, odd = np.zeros(len(cells), dtype=bool), cells.unreadable()
    if odd.any() and not cells.is_nested():
        best = {"gain": np.inf, "loss": -np.inf}.get(vocabulary.direction(cells.name))
        values, texts = cells.readable()[odd], cells.take(odd).texts()
        is_word = np.array([str(text) in NO_SCORE for text in texts])
        failed[odd] = is_word | (np.isinf(values) & (values != best))
    return failed


def with_failures_blank(cells: Column) -> Column:
    """Return a column of scores, one per run, with failures such as `OOM` or `inf` made null."""
    if not (failed := marks_failure(cells)).any():
        return cells
    return replace(cells, values=cells.values.clone().scatter(np.flatnonzero(failed), None))
