"""Adjusts p-values for the number of comparisons, since among many, some win by luck."""

import itertools

import numpy as np

from realgain.analysis.pairs import PairTest
from realgain.arrays import Floats, Ints
from realgain.options import Options
from realgain.stats import corrections
from realgain.stats.corrections import Corrected

_ROWS_AT_ONCE = 1 << 15


def correct(
    tests: list[PairTest], p_values: Floats, hidden: int, options: Options
) -> tuple[str, Corrected]:
    """Adjust `p_values` so that making many comparisons does not produce wins by luck.

    Returns (the correction method's name, its result). `hidden` counts further comparisons that
    were made and are not shown.
    """
    # The default is max-T, which is less strict when tests are correlated. Bonferroni stands in
    # where it cannot run.
    name, alpha = (
        options.correction or ("max-t" if len(tests) + hidden > 1 else "none"),
        options.alpha,
    )
    if name == "max-t":
        if covariance := _covariance(tests):
            return name, corrections.max_t(p_values, *covariance, hidden, alpha, options.seed)
        smallest, others = _shared_resamples(tests)
        if smallest:
            return name, corrections.resampled_max_t(p_values, smallest, others, hidden, alpha)
        name = "bonferroni"
    return name, corrections.correct(name, p_values, hidden, alpha)


def _shared_resamples(tests: list[PairTest]) -> tuple[list[Floats], int]:
    """Run `tests` on the same random redraws of the data, to see how low luck can push a p-value.

    Returns (for each metric and subset of the rows, an array of each redraw's smallest p-value;
    how many of `tests` could not be run this way).
    """
    smallest, others = [], len(tests)
    for scope, within in itertools.groupby(tests, lambda each: each.scope):
        design = scope.design
        pairs = [
            each.models for each in within if each.test is design.noise.default_test(*each.models)
        ]
        if pairs and (own := design.shortcuts.shared_resamples(pairs)) is not None:
            smallest.append(own)
            others -= len(pairs)
    return smallest, others


def _covariance(tests: list[PairTest]) -> tuple[Floats, Ints] | None:
    """Return how the models' scores rise and fall together, or None if that cannot be used.

    The result is (their covariance matrix, the indexes in it of each test's two models).
    """
    # Knowing which tests are alike lets the correction be less strict.
    # That correction is max-T, which every test must support.
    if not tests or not all(each.test.allows_max_t for each in tests):
        return None
    scopes = {each.scope: None for each in tests}
    used = {(each.scope, name) for each in tests for name in each.models}
    names = sorted({name for _, name in used})
    place = {
        key: i for i, key in enumerate((s, n) for s in scopes for n in names if (s, n) in used)
    }

    columns = []
    for scope, name in place:
        if scope.examples is None or (residuals := scope.design.shortcuts.residuals(name)) is None:
            return None
        columns.append((scope.examples, residuals))
    covariance = np.zeros((len(columns), len(columns)))
    for start in range(0, max(examples[-1] for examples, _ in columns) + 1, _ROWS_AT_ONCE):
        block = np.zeros((len(columns), _ROWS_AT_ONCE))
        width = 0
        for row, (examples, residuals) in zip(block, columns, strict=True):
            part = slice(*np.searchsorted(examples, [start, start + _ROWS_AT_ONCE]))
            row[examples[part] - start] = residuals[part]
            width = max(width, int(examples[part].max(initial=start)) - start + 1)
        covariance += block[:, :width] @ block[:, :width].T
    pairs = [(place[c.scope, c.baseline], place[c.scope, c.candidate]) for c in tests]
    return covariance, np.array(pairs)
