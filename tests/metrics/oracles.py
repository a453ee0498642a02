"""Each built-in metric as its usual library computes it, and outputs that suit it."""

from functools import partial

import numpy as np
from sklearn import metrics as sk

ON_CLASSES = {
    "accuracy": sk.accuracy_score,
    "balanced-accuracy": sk.balanced_accuracy_score,
    "macro-f1": partial(sk.f1_score, average="macro"),
    "weighted-f1": partial(sk.f1_score, average="weighted"),
    "mcc": sk.matthews_corrcoef,
}
ON_TWO_CLASSES = {"precision": sk.precision_score, "recall": sk.recall_score, "f1": sk.f1_score}
ON_PROBABILITIES = {
    "roc-auc": sk.roc_auc_score,
    "average-precision": sk.average_precision_score,
    "log-loss": sk.log_loss,
    "brier": sk.brier_score_loss,
}
ON_NUMBERS = {
    "mae": sk.mean_absolute_error,
    "mse": sk.mean_squared_error,
    "rmse": sk.root_mean_squared_error,
    "r2": sk.r2_score,
}
SCIKIT_LEARN = ON_CLASSES | ON_TWO_CLASSES | ON_PROBABILITIES | ON_NUMBERS


def labels(metric, rows, rng):
    if metric in ON_NUMBERS:
        return rng.normal(5, 2, rows)
    return rng.permutation(np.arange(rows) % (3 if metric in ON_CLASSES else 2))


def outputs(metric, label, rng):
    """Probabilities have one decimal, so they are full of ties."""
    rows = len(label)
    if metric in ON_NUMBERS:
        return label + rng.normal(size=rows)
    if metric in ON_PROBABILITIES:
        return (0.1 + 0.2 * label + 0.6 * rng.random(rows)).round(1)
    return np.where(rng.random(rows) < 0.6, label, rng.integers(label.max() + 1, size=rows))
