"""The built-in metrics. A new one is one more entry here."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from realgain.arrays import Floats
from realgain.metrics import by_class, ranked, text
from realgain.metrics.scorer import Answers, Definition, Scorer, Takes, ratio
from realgain.metrics.summed import Finish, Mean, Summed

_SHARE = (0.0, 1.0)
_POSITIVE = (0.0, math.inf)
_EPSILON = float(np.finfo(float).eps)


def _of_sums(finish: Finish) -> Callable[[Answers], Scorer]:
    return partial(Summed, finish=finish)


def _columns(*columns: Any) -> Floats:
    return np.array(np.broadcast_arrays(*columns), dtype=float).T


def _quotient(sums: Floats) -> Floats:
    return ratio(sums[0], sums[1])


def _log_loss(truth: Any, probability: Floats) -> Floats:
    if probability.ndim == 1:
        of_truth = np.where(truth, probability, 1 - probability)
    else:
        of_truth = probability[np.arange(len(truth)), truth]
    return -np.log(np.clip(of_truth, _EPSILON, 1 - _EPSILON))


def _brier(truth: Any, probability: Floats) -> Floats:
    if probability.ndim == 1:
        return (probability - truth) ** 2
    return ((probability - (truth[:, None] == np.arange(probability.shape[1]))) ** 2).sum(axis=1)


def _r2_terms(truth: Floats, output: Floats) -> Floats:
    # R² ignores the labels' origin and scale, and standard ones keep the sums' digits.
    scale = truth.std() or 1.0
    standard = (truth - truth.mean()) / scale
    return _columns(((truth - output) / scale) ** 2, standard**2, standard, 1)


def _r2(sums: Floats) -> Floats:
    errors, squares, total, rows = sums
    return 1 - ratio(errors, squares - ratio(total**2, rows))


def _rmse(sums: Floats) -> Floats:
    return np.sqrt(np.maximum(_quotient(sums), 0))


def _gain(name: str, takes: Takes, scorer: Callable[[Answers], Scorer], **rest: Any) -> Definition:
    rest = {"bounds": _SHARE} | rest
    return Definition(name=name, higher_is_better=True, takes=takes, scorer=scorer, **rest)


def _loss(name: str, takes: Takes, scorer: Callable[[Answers], Scorer], **rest: Any) -> Definition:
    return Definition(
        name=name, higher_is_better=False, takes=takes, scorer=scorer, bounds=_POSITIVE, **rest
    )


def _binary(name: str, terms: Callable[[Any, Any], Floats]) -> Definition:
    return _gain(name, "binary", _of_sums(_quotient), statistics=terms, percent=True)


BUILT_IN = {
    metric.name: metric
    for metric in (
        _gain("accuracy", "class", Mean, statistics=lambda y, p: (y == p) * 1.0, percent=True),
        _gain(
            "balanced-accuracy", "class", by_class.balanced_accuracy, percent=True, by_class=True
        ),
        _binary("precision", lambda y, p: _columns(y & p, p)),
        _binary("recall", lambda y, p: _columns(y & p, y)),
        _binary("f1", lambda y, p: _columns(2.0 * (y & p), 1.0 * y + p)),
        _gain("macro-f1", "class", by_class.macro_f1, percent=True, by_class=True),
        _gain("weighted-f1", "class", by_class.weighted_f1, percent=True),
        _gain("mcc", "class", by_class.mcc, bounds=(-1.0, 1.0), by_class=True),
        _gain("roc-auc", "ranking", ranked.roc_auc, by_class=True),
        _gain("average-precision", "ranking", ranked.average_precision, by_class=True),
        _loss("log-loss", "probability", Mean, statistics=_log_loss),
        _loss("brier", "probability", Mean, statistics=_brier),
        _loss("mae", "number", Mean, statistics=lambda y, p: np.abs(y - p)),
        _loss("mse", "number", Mean, statistics=lambda y, p: (y - p) ** 2),
        _loss("rmse", "number", _of_sums(_rmse), statistics=lambda y, p: _columns((y - p) ** 2, 1)),
        _gain("r2", "number", _of_sums(_r2), statistics=_r2_terms, bounds=(-math.inf, 1.0)),
        _gain("bleu", "text", _of_sums(text.bleu), statistics=text.bleu_counts, bounds=(0, 100)),
        _gain("chrf", "text", _of_sums(text.chrf), statistics=text.chrf_counts, bounds=(0, 100)),
        _loss("wer", "text", _of_sums(_quotient), statistics=text.wer_counts, percent=True),
    )
}

# How already graded values add up. All but the mean take a value and a weight for each row.
POOLINGS: dict[str, Callable[[Answers], Scorer]] = {
    "mean": Mean,
    "ratio": _of_sums(_quotient),
    "perplexity": _of_sums(lambda sums: np.exp(-_quotient(sums))),
    "bits": _of_sums(lambda sums: -_quotient(sums) / math.log(2)),
}
