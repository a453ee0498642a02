"""Look up a built-in metric by any of its names, and suggest one for an unknown name."""

import difflib
import re
from collections.abc import Sequence

from realgain.errors import InputError
from realgain.flags import either, flag
from realgain.metrics import METRICS
from realgain.metrics.definition import MetricDefinition
from realgain.phrases import quoted

_MOST_SUGGESTED = 6

# Mostly scikit-learn's names. Its "neg_" scorers are left out: they have the other sign.
_OTHER_NAMES = {
    "accuracy": "acc top-1 top1",
    "accuracy@5": "top-5 top5 top-5-accuracy",
    "recall": "sensitivity tpr",
    "specificity": "tnr",
    "precision": "ppv",
    "macro-f1": "f1-macro",
    "micro-f1": "f1-micro",
    "weighted-f1": "f1-weighted",
    "f-beta@2": "f2",
    "ece": "calibration-error expected-calibration-error",
    "mcc": "matthews-corrcoef",
    "kappa": "cohen-kappa",
    "quadratic-kappa": "qwk",
    "roc-auc": "auc auroc roc-auc-ovr",
    "average-precision": "auprc pr-auc",
    "log-loss": "logloss cross-entropy",
    "brier": "brier-score-loss",
    "c-index": "concordance concordance-index",
    "mae": "mean-absolute-error",
    "mse": "mean-squared-error",
    "rmse": "root-mean-squared-error",
    "mape": "mean-absolute-percentage-error",
    "pearson": "pearsonr",
    "spearman": "spearmanr",
    "entity-f1": "seqeval",
    "mrr": "rr recip-rank",
    "coco-ap@0.5": "ap50",
    "coco-ap@0.75": "ap75",
}
_ALIASES = {alias: name for name, aliases in _OTHER_NAMES.items() for alias in aliases.split()}
# Only suggested: tools differ on whether an exact match overlooks case and punctuation.
_NEAR_NAMES = dict.fromkeys(("exact-match", "exact", "em", "subset-accuracy"), "accuracy")

# As trec_eval and ir_measures spell them: P_10, ndcg_cut.10, RR@10.
_CUT_OFF = re.compile(r"(.+?)(?:-cut)?[-.@](\d+)")
_RANKING_STEMS = {"p": "precision", "r": "recall", "rr": "mrr", "ap": "map"} | {
    stem: stem for stem in ("ndcg", "map", "mrr", "precision", "recall")
}
# Averages over the classes that scikit-learn has, and that are not built in.
_AVERAGED = re.compile(r"(precision|recall|jaccard)-(micro|macro|weighted|samples)")


def built_in(name: object) -> MetricDefinition | None:
    """Return the built-in metric of this name, in any spelling, or None if there is none.

    Raise if the name has an invalid parameter, such as the "x" in "accuracy@x".
    """
    if not isinstance(name, str) or ":" in name:
        return None
    spelled = _spelled(name)
    spelled = _ALIASES.get(spelled, spelled)
    if spelled in METRICS:
        return METRICS[spelled]
    for stem, value in (spelled.split(mark, 1) for mark in "@^" if mark in spelled):
        for known, metric in METRICS.items():
            is_kin = known == stem or known.startswith(spelled[: len(stem) + 1])
            if is_kin and metric.with_value:
                return metric.with_value(value)
    return None


def _spelled(name: str) -> str:
    return (
        name.strip()
        .lower()
        .replace("_", "-")
        .replace(" ", "-")
        .removesuffix("-score")
        .replace("fbeta", "f-beta")
    )


def no_such_metric(name: str, others: Sequence[str], fitting: Sequence[str]) -> InputError:
    """Return the error for an unknown metric `name`, suggesting a close match and alternatives.

    `fitting` names built-in metrics that suit the data. `others` names the other valid choices:
    plug-in metrics and the data's own score columns.
    """
    words = _spelled(name).split("-")
    if found := _AVERAGED.fullmatch("-".join(words)) or _AVERAGED.fullmatch("-".join(words[::-1])):
        return InputError(
            f"There is no metric {quoted([name])}. In Python, use scikit-learn's: "
            f'metric=sklearn.metrics.get_scorer("{found[1]}_{found[2]}"). Those built in that '
            "average over the classes are macro-f1, weighted-f1 and balanced-accuracy."
        )
    known = [*METRICS, *others]
    stem = _spelled(name).removeprefix("neg-").partition("@")[0]
    meanings = {each.partition("@")[0]: each for each in known[::-1]} | _ALIASES | _NEAR_NAMES
    cut, guess = _CUT_OFF.fullmatch(_spelled(name)), None
    if cut and cut[1] in _RANKING_STEMS:
        guess = f"{_RANKING_STEMS[cut[1]]}@{cut[2]}"
    elif close := difflib.get_close_matches(stem, meanings, n=1, cutoff=0.7):
        guess = meanings[close[0]]
    sentences = [f"There is no metric {quoted([name])}."]
    if len(several := re.split(r",\s*(?=\D)", name)) > 1 and all(map(built_in, several)):
        return InputError(f"{sentences[0]} For several, write {flag('metric', several)}.")
    if guess:
        sentences.append(f"Did you mean {flag('metric', guess)}?")
    if usual := [each for each in (*fitting, *others) if each != guess][:_MOST_SUGGESTED]:
        sentences.append(f"These data suit {', '.join(usual)}.")
    listing = either("--help-all lists them all", "The manual lists them all")
    sentences.append(f"{listing}. For a column of scores, use {flag('score', name)}.")
    return InputError(" ".join(sentences))
