"""Detect outputs that are constant, no better than guessing, or equal to the labels.

A sound model can show any of these, so weak evidence gives only a warning. Stronger evidence gives
a `Doubt`: a suspected mistake that can hold back the verdict.
"""

import math

import numpy as np
import polars as pl

from realgain import vocabulary
from realgain.arrays import Array
from realgain.checks.outputs.agreement import agreement
from realgain.checks.outputs.inspection import Inspection, Outputs, equal_rows, warning
from realgain.checks.outputs.items import Items, Listed
from realgain.checks.outputs.sorting import is_sorted_by_result
from realgain.findings import Doubt, Finding, note
from realgain.options.demands import demands_scores
from realgain.phrases import quoted
from realgain.records import Check

IN_ORDER = "Check that the outputs are in the order of the labels, and are the right column."
# Fewer rows than the first are not screened. With the second, a doubt may withhold the verdict.
_LEAST_ROWS, _MANY_ROWS = 30, 100
# In standard errors above guessing.
_BY_LUCK, _SKILLED, _CLEARLY_SKILLED = 2.0, 3.0, 4.0
# The kinds of output for which it is known how well guessing does.
_WITH_CHANCE = ("class", "probability", "number", "risk", "text")


def constant(seen: Inspection, run: Outputs) -> Finding | None:
    """Flag a model that gives the same output for every example; otherwise return None.

    The result is a `Doubt` (a suspected mistake that can hold back the verdict). It is only a
    warning on a leaderboard, or if the model may be a deliberate dummy baseline.
    """
    if not _is_testable(run) or not equal_rows(run.values, run.values[0]).all():
        return None
    message = f"{run.name} gives the same answer to every example."
    remedy = "Check that its run finished, and that this is the right column."
    if _is_a_fair_constant(seen, run) or seen.is_leaderboard:
        return warning(message, remedy)
    # Training on unequal classes may honestly end in the commonest one.
    is_collapsed = run.kind == "class" and np.mean(run.truth == run.values[0]) > 0.6
    has_sound_peer = any(each.z > _CLEARLY_SKILLED for each in seen.others(run))
    return seen.doubt(
        run,
        headline=f"{run.name} always gives the same answer",
        message=message,
        remedy=remedy,
        withholds=has_sound_peer and len(run.values) >= _MANY_ROWS and not is_collapsed,
    )


def _is_a_fair_constant(seen: Inspection, run: Outputs) -> bool:
    value = run.values[0]
    if run.kind == "class":
        is_baseline = run.model == next(iter(seen.dataset.models))
        sizes = np.bincount(run.truth.astype(np.int64))
        # Among many classes of one size, nobody takes the commonest for a baseline.
        if (commonest := sizes.max()) < min(0.2, 1.5 / np.count_nonzero(sizes)) * sizes.sum():
            return False
        # The commonest class of the training data may be a little less common here.
        return is_baseline and bool((run.truth == value).sum() >= 0.7 * commonest)
    if run.kind == "number":
        return bool(run.truth.min() <= value <= run.truth.max())
    return run.kind == "probability" and bool(np.ndim(value) or 0 < value < 1)


def _is_testable(run: Outputs) -> bool:
    is_varied = not equal_rows(run.truth, run.truth[0]).all()
    return len(run.values) >= _LEAST_ROWS and is_varied and not _is_meant_to_guess(run)


def _is_meant_to_guess(run: Outputs | Listed) -> bool:
    return run.model in vocabulary.MEANT_TO_GUESS


def _is_at_chance(seen: Inspection, run: Outputs) -> bool:
    """Whether the run does no better than guessing at the labels.

    False if there is too little data to tell, or if the model's name says it is meant to guess.
    """
    # Beside a strong model, a little agreement is more likely to be luck than skill.
    # Unrelated series, which both drift, agree by luck far more often.
    best = max(each.z for each in seen.runs)
    if run.z > _BY_LUCK + best / 4:
        return False
    if run.z > _BY_LUCK + best / (6 if run.labels_follow_each_other else 25):
        return False
    return _is_testable(run)


def guessing_on_leaderboard(seen: Inspection, *, but: set[str]) -> Check | None:
    """Return a note that lists the leaderboard's models that may be no better than guessing.

    The models in `but` are not listed. Returns None if there is none to list.
    """
    # Leaderboards often have hopeless models, so this is no warning. But shuffled rows look the
    # same, so it is worth a note.
    if not seen.is_leaderboard or seen.kind not in _WITH_CHANCE:
        return None
    names = [run.name for run in seen.runs if run.model not in but and _is_at_chance(seen, run)]
    if not names:
        return None
    return note(
        f"Not shown to beat guessing: {quoted(names)}. If that is a surprise, check that the "
        "outputs are in the order of the labels."
    )


def guessing(seen: Inspection, run: Outputs) -> Finding | None:
    """Flag a model whose outputs (`run`) are no better than guessing, as when rows got shuffled.

    If shuffling looks likely, return a `Doubt` (a suspected mistake that holds back the verdict).
    If the model may just be weak, return only a warning.
    """
    if seen.is_leaderboard or not _is_at_chance(seen, run):
        return None
    others = [each for each in seen.others(run) if not _is_meant_to_guess(each)]
    if (peer := seen.peer(run)) is None or peer not in others:
        return None
    if is_sorted_by_result(seen, but=run):
        return None
    if peer.z < _SKILLED:
        return _all_guessing(seen, run, peer)
    if run.z > peer.z / 4:
        return None
    message = f"{run.name} does no better than guessing, unlike {peer.name}."
    # On few rows, an honest model with half the other's skill may score no better than this.
    may_be_weak = run.z + _BY_LUCK > 0.45 * peer.z
    if may_be_weak or min(each.z for each in others) < _SKILLED or not _looks_skilled(run, peer):
        return warning(message, IN_ORDER)
    return seen.doubt(
        run,
        headline=f"the outputs of {run.name} may be in another order than the labels",
        message=message,
        remedy=IN_ORDER,
    )


def _all_guessing(seen: Inspection, run: Outputs, peer: Outputs) -> Finding | None:
    """Report that no model does better than guessing; None if the evidence is too weak.

    If the models still agree with each other, the labels may be out of order. The result is then a
    `Doubt` (a suspected mistake) that holds back the verdict.
    """
    # Otherwise the warning only fails the user's pass/fail requirements (`require`), if any.
    message = "No model does better than guessing."
    if len(run.values) < 2 * _LEAST_ROWS:
        return None
    labels = peer.values.argmax(axis=1) if peer.values.ndim > 1 else peer.values
    together = agreement(run.kind, labels, run.values)(0)
    # A trace of skill is luck if the models agree with each other ten times as much.
    if peer.z > _BY_LUCK and together.mean() < 10 * peer.gain_over_chance.mean():
        return None
    is_agreed = together.mean() > max(0.4, 4 / math.sqrt(len(together)))
    if not is_agreed or not _looks_skilled(run, peer) or not _is_as_varied_as_labels(run):
        if not demands_scores(seen.analysis.options.require):
            return warning(message, IN_ORDER)
        headline = "no model does better than guessing"
        return seen.doubt(headline=headline, message=message, remedy=IN_ORDER, withholds=False)
    return seen.doubt(
        headline="the labels may be in another order than the outputs",
        message=f"{message} Yet they agree with each other.",
        remedy=IN_ORDER,
    )


def _is_as_varied_as_labels(run: Outputs) -> bool:
    """Whether the outputs vary about as much as the labels. A model with no skill varies less."""
    if run.kind == "text" or run.values.ndim > 1:
        return True
    if run.kind == "class":
        return _have_like_shares(run.values, run.truth)
    return run.kind != "risk" and bool(run.values.std() > 0.3 * run.truth.std())


def _looks_skilled(run: Outputs, peer: Outputs) -> bool:
    """Whether the outputs of `run` look like a trained model's, judging by their distribution.

    They are compared with those of `peer`, another model. Outputs that look trained, yet do no
    better than chance, may have been shuffled.
    """
    if run.kind == "text":
        return True
    if run.kind == "class":
        return any(_have_like_shares(run.values, each) for each in (peer.values, run.truth))
    own, other = run.values, peer.values
    if not (np.isfinite(own).all() and np.isfinite(other).all()):
        return False
    is_near = abs(own.mean() - other.mean()) < other.std()
    return bool(is_near and 0.5 * other.std() < own.std() < 2.5 * other.std())


def _have_like_shares(classes: Array, others: Array) -> bool:
    size = int(max(classes.max(), others.max())) + 1
    own, other = (np.bincount(each.astype(np.int64), minlength=size) for each in (classes, others))
    noise = np.sqrt(own + other).sum()
    rest, other_rest = (len(classes) - each[other.argmax()] for each in (own, other))
    is_close = abs(own - other).sum() < 0.15 * len(classes) + 1.5 * noise
    return bool(is_close and other_rest / 3 < rest < 3 * other_rest)


def perfect(seen: Inspection, run: Outputs) -> Finding | None:
    """Flag a run whose outputs all equal the labels, as if the label column were given as a model.

    Returns None if the task may just be easy, because another model is nearly perfect too.
    """
    # If the other models make only few errors, this is a plain warning: the verdict stands.
    if run.values.shape != run.truth.shape or (run.values != run.truth).any():
        return None
    informed = (each for each in seen.others(run) if each.z > _SKILLED)
    errors = min(map(_errors, informed), default=0)
    if errors < 10:
        return None
    message = f"The outputs of {run.name} equal the labels, without one error."
    remedy = "Check that it is a model's column, and that the labels did not reach the model."
    errors_of_a_constant = len(run.truth) - np.unique(run.truth, return_counts=True)[1].max()
    # Sets of a few classes can be told apart perfectly, and those of many hardly ever.
    is_hard = errors >= _MANY_ROWS and run.kind == "class" and len(np.unique(run.truth)) >= 10
    if not is_hard and errors < max(_LEAST_ROWS, 0.35 * errors_of_a_constant):
        return warning(message, remedy)
    return seen.doubt(
        run,
        headline=f"{run.name} may be the labels themselves",
        message=message,
        remedy=remedy,
        withholds=len(run.values) >= _MANY_ROWS and not is_sorted_by_result(seen, but=run),
    )


def _errors(run: Outputs) -> int:
    predicted = run.values
    if run.kind == "probability":
        predicted = predicted >= np.quantile(predicted, 1 - run.truth.mean())
    return int((predicted != run.truth).sum())


def perfect_ranking(items: Items, run: Listed) -> Doubt | None:
    """Flag as a suspected mistake a model whose rankings look copied from the labels.

    That is, it never ranks a wrong document above a relevant one, though all other models often do.
    """
    on, row = ["row", "key"], pl.col("row")
    hits = np.bincount(run.items.join(items.relevant, on, "semi")["row"], minlength=len(run.sizes))
    place = pl.coalesce(-pl.col("score"), "place").rank("min").over(row)
    is_top = place <= pl.lit(pl.Series(hits.clip(run.sizes > 0))).gather(row)
    others = [o for o in items.runs if o.model != run.model and not _is_meant_to_guess(o)]
    tops = (each.items.filter(is_top) for each in (run, *others))
    own, *errors = (len(top.join(items.relevant, on, "anti")) for top in tops)
    if own or min(errors, default=0) < np.clip(0.35 * hits.sum(), _LEAST_ROWS, _MANY_ROWS):
        return None
    return Doubt(
        headline=f"the rankings of {run.name} may have been made from the labels",
        message=f"{run.name} never puts a wrong document first, or above a relevant one.",
        remedy="Check that its run was not filtered, sorted or filled in by the judgments.",
        models=(run.model,),
        metric=items.seen.metric.name,
    )
