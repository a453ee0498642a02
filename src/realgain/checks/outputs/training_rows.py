"""Detect rows that a column such as `split` marks as training data."""

from collections.abc import Iterator

import numpy as np

from realgain import vocabulary
from realgain.analysis.analysis import Analysis
from realgain.analysis.readings import OtherAnalysis
from realgain.analysis.screening import row_parts
from realgain.arrays import Bools
from realgain.findings import Doubt
from realgain.flags import flag
from realgain.phrases import count, quoted
from realgain.readers.column import Column
from realgain.vocabulary import origins

# A 0/1 column whose name only may mean a split counts if the gain differs by this many standard
# errors between its two values.
_TELLING = 3


def doubt_training_rows(analysis: Analysis) -> Iterator[Doubt]:
    """Flag a suspected mistake if a column like `split` marks some rows as training data.

    Nothing is flagged if it marks all of them.
    """
    for column in analysis.dataset.examples.roleless:
        trained = _marked(column, analysis)
        if trained is not None and trained.any() and not trained.all():
            yield Doubt(
                headline="some rows may be training data",
                message=f"{quoted([column.name])} marks {count(int(trained.sum()), 'row')} as "
                "training data, which flatters the model that memorises.",
                remedy=f"Compare the test rows alone, or add {flag('slice', column.name)}.",
                reading=OtherAnalysis("without the training rows", analysis, ~trained),
            )


def _marked(column: Column, analysis: Analysis) -> Bools | None:
    """Return the rows that the column marks as training data, or None if it marks no split."""
    name = column.name
    is_flag = name in origins.TRAINING_FLAG or name in origins.MAYBE_SPLIT_FLAG
    if not (is_flag or name in vocabulary.SPLIT) or column.values.n_unique() > 10:
        return None
    classes = column.classes()
    if not is_flag or classes.names != ["0", "1"]:
        codes = [i for i, each in enumerate(classes.names) if each in vocabulary.TRAINING]
        return np.isin(classes.codes, codes)
    trained: Bools = classes.codes == int(name not in origins.HELD_OUT)
    return trained if name in origins.TRAINING_FLAG or _gain_differs(trained, analysis) else None


def _gain_differs(rows: Bools, analysis: Analysis) -> bool:
    """Whether one model's lead over another clearly differs inside and outside the mask `rows`."""
    for baseline, candidate in row_parts(analysis):
        gap = candidate - baseline
        error = np.sqrt(gap.var() * (1 / rows.sum() + 1 / (~rows).sum()))
        if abs(gap[rows].mean() - gap[~rows].mean()) > _TELLING * error:
            return True
    return False
