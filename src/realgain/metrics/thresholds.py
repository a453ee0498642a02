"""Choose and check each model's `--threshold`, the cut-off that turns scores into classes."""

import math
from collections.abc import Mapping

import numpy as np
import polars as pl

from realgain.data.dataset import Dataset
from realgain.errors import InputError
from realgain.findings import Doubt, Finding, OtherOptions, note
from realgain.flags import flag
from realgain.options import Options
from realgain.phrases import quoted
from realgain.readers.column import Column


def thresholds_by_model(dataset: Dataset, options: Options) -> dict[str, float]:
    """Return {model: the score from which a row counts as positive}, as set by `--threshold`."""
    if options.threshold is None:
        return {}
    if not isinstance(options.threshold, dict):
        return dict.fromkeys(dataset.models, options.threshold)
    unknown = [name for name in options.threshold if name not in dataset.models]
    # One may be the anchor's, whose own comparison comes later and checks the names.
    if unknown and options.anchor is None:
        raise InputError(
            f"{flag('threshold')} names {quoted(unknown)}, and the models are "
            f"{quoted(dataset.models)}."
        )
    return options.threshold


def threshold_for(model: str, scores: Column, thresholds: Mapping[str, float]) -> float:
    """Return the score from which this model's rows count as positive. Raise if none was set."""
    if model not in thresholds:
        raise InputError(
            f"{scores.place()} holds scores, and {quoted([model])} has no threshold. Give one for "
            f"each model, as in {flag('threshold', {**thresholds, model: 0.5})}."
        )
    # Round the threshold as the scores were, so that a score equal to it stays equal.
    is_single = scores.values.dtype == pl.Float32
    return float(np.float32(thresholds[model])) if is_single else thresholds[model]


def note_thresholds(used: Mapping[str, float], meaning: str) -> list[Finding]:
    """Return a note for the report that states each model's threshold, or [] if none was used.

    `meaning` is what a score at or above the threshold counts as, such as the positive class.
    """
    each = ", ".join(f"{threshold:.10g} for {model}" for model, threshold in used.items())
    if len(values := set(used.values())) == 1:
        each = f"{min(values):.10g}"
    return [note(f"A score counts as {meaning} from a threshold of {each}.")] if used else []


def doubt_scale(model: str, scores: Column, thresholds: Mapping[str, float]) -> list[Doubt]:
    """Flag a model's threshold as a suspected mistake if it seems to be on the wrong scale.

    An example is a threshold of 0.5 on logits. Returns one `Doubt`, or [] if all looks well.
    """
    values, threshold = scores.numbers(), thresholds[model]
    low, high = np.nanmin(values), np.nanmax(values)
    if not 0 < threshold < 1:
        if low < 0 or high > 1:
            return []
        other = threshold / 100 if threshold > 1 else 1 / (1 + math.exp(-max(threshold, -30)))
    elif low < -1:
        other = math.log(threshold / (1 - threshold))
    elif high > 2:
        other = 100 * threshold if high <= 100 else high * threshold
    else:
        # A linear model's estimates of a probability stray a little beyond 0 and 1.
        return []
    words = f"with a threshold of {other:.3g} for {model}"
    doubt = Doubt(
        headline="the threshold may be on another scale than the scores",
        message=f"{scores.place()} runs from {low:.3g} to {high:.3g}, and the threshold is "
        f"{threshold:g}.",
        remedy=f"Give {flag('threshold')} on the scores' own scale: 0 for logits.",
        reading=OtherOptions(words, {"threshold": {**thresholds, model: other}}),
        models=(model,),
    )
    return [doubt]
