"""Detect scores that point the wrong way, or went through softmax or sigmoid twice."""

import math

import numpy as np

from realgain.arrays import Floats
from realgain.checks.outputs.classes import better_numbering
from realgain.checks.outputs.inspection import Inspection, Outputs, warning
from realgain.findings import Doubt, Finding
from realgain.flags import flag
from realgain.metrics.survival import lead_over_chance
from realgain.phrases import capitalised

# How far a score is below guessing, in standard errors.
_SOMEWHAT_BELOW_CHANCE, _BELOW_CHANCE, _CLEARLY_BELOW_CHANCE = -1.5, -2, -3


def inverted(seen: Inspection, run: Outputs) -> Finding | None:
    """Flag scores that are higher for the negative class than for the positive."""
    if run.values.ndim > 1 or run.z > _BELOW_CHANCE:
        return None
    remedy = f"Check {flag('positive')}, and that a high score means it."
    if run.z > _CLEARLY_BELOW_CHANCE:
        return warning(f"The scores of {run.name} look inverted: they are below chance.", remedy)
    # One mix-up of the classes usually befalls every model, the weak ones too.
    runs = [each for each in seen.runs if each.z < 0]
    whose = "all the scores" if len(runs) == len(seen.runs) else f"the scores of {run.name}"
    return seen.doubt(
        *runs,
        headline=f"{whose} may be for the other class",
        message=f"{capitalised(whose)} are higher for the negative class than for the positive.",
        remedy=remedy,
        reading=seen.changing(f"with {whose} inverted", runs, lambda values: 1 - values),
    )


def opposed_risks(seen: Inspection, run: Outputs) -> Doubt | None:
    """Flag predicted risks, such as of death, that do worse than chance and may be reversed.

    The model may have predicted the time left instead, for which higher means safer.
    """
    # This catches test sets with too few events, such as deaths, to be sure of a reversal.
    if run.is_trivial_baseline or lead_over_chance(run.truth, run.values) > _SOMEWHAT_BELOW_CHANCE:
        return None
    return seen.doubt(
        run,
        headline=f"the scores of {run.name} may point the other way",
        message=f"{run.name} is below chance, as when one model gives risks and another times.",
        remedy="If so, change the sign of one.",
        reading=seen.changing(f"with the sign of {run.name} changed", [run], np.negative),
    )


def reordered(seen: Inspection, run: Outputs) -> Doubt | None:
    """Flag columns of class probabilities that fit the labels far better in another order.

    Returns a `Doubt` (a suspected mistake that can hold back the verdict), or None.
    """
    if run.values.ndim == 1:
        return None
    numbers = better_numbering(run, run.values.argmax(axis=1), run.values.shape[1])
    if numbers is None:
        return None
    return seen.doubt(
        run,
        headline=f"the columns of {run.name} may be in another order",
        message=f"The probabilities of {run.name} fit the labels far better with their columns in "
        "another order.",
        remedy="Name each column for its own class; scikit-learn's order is that of classes_.",
        reading=seen.changing(
            f"with the columns of {run.name} reordered", [run], lambda v: v[:, np.argsort(numbers)]
        ),
    )


def squashed_twice(seen: Inspection, run: Outputs) -> Doubt | None:
    """Flag probabilities that seem to have had sigmoid or softmax applied twice.

    Returns a `Doubt` (a suspected mistake that can hold back the verdict), or None.
    """
    values = run.values
    is_ranked_alike = seen.metric.takes.ranked
    if is_ranked_alike or len(values) < 30 or not np.ptp(values):
        return None
    first = _unsquashed(np.maximum(values, 1e-300))
    if first.min() < -1e-3 or first.max() > 1 + 1e-3:
        return None
    target = run.truth if values.ndim == 1 else np.eye(values.shape[1])[run.truth]
    gain = ((values - target) ** 2 - (first - target) ** 2).reshape(len(values), -1).sum(axis=1)
    if gain.mean() < 3 * gain.std() / math.sqrt(len(gain)):
        return None
    step = "sigmoid" if values.ndim == 1 else "softmax"
    return seen.doubt(
        run,
        headline=f"{run.name} may have had its {step} applied twice",
        message=f"The probabilities of {run.name} stay between {values.min():.2f} and "
        f"{values.max():.2f}, as they do after a second {step}.",
        remedy=f"Apply the {step} to logits only.",
        reading=seen.changing(
            f"with one {step} undone", [run], lambda v: np.clip(_unsquashed(v), 0, 1)
        ),
    )


def _unsquashed(values: Floats) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = np.log(values)
        if values.ndim == 1:
            return logs - np.log1p(-values)
        return logs - logs.mean(axis=1, keepdims=True) + 1 / values.shape[1]
