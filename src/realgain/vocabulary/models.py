"""Guesses from names which model is the baseline, and what the models' columns measure."""

import re
from collections.abc import Sequence
from itertools import filterfalse, takewhile

from realgain.vocabulary.matching import Names, snake_case
from realgain.vocabulary.scores import EXPENSE, is_a_score

MEANT_TO_GUESS = Names(part="dummy majority random(?!_?(forest|search|seed)) chance constant")
"""Names of baselines that should do no better than chance."""

MEANT_TO_LAG = Names(part="naive persist last previous lag walk smooth ets arima moving")
"""Names of forecasts that follow past values, and so may look shifted by one row."""

MODEL = Names(
    word="old new base baseline ours theirs model candidate champion challenger control prod "
    r"v\d+ lstm gru cnn mlp svm rf gbm xgb lgbm ets naive small large",
    part="gpt llama bert resnet boost lightgbm forest arima prophet ensemble tuned transformer",
)
"""What people call a model, and never the true answers."""

_A_BASELINE = Names(word="baseline old(er)? champion incumbent prev(ious)? before dummy")
# `random_crop`, `constant_lr` and `majority_vote` are methods, so little else may be in the name.
_ONLY_GUESSES = Names(
    whole="(y_)?(pred_)?(majority|random|chance|constant)"
    "(_(class|classifier|clf|guess|model|policy|agent|pred|score|acc|correct))?"
)
_A_CANDIDATE = Names(word="candidate new(er|est)? challenger treatment ours proposed after")
# A bare number may be a size or a setting, so a version needs a word before it, or is a date.
_VERSION = re.compile(
    r"(?:(?<![a-z])(?=[a-z])|(?<![A-Z])(?=[A-Z]))"  # A word starts in `YOLOv8`, but not in `CV10`.
    r"(?i:v|ver|version|rev|release|checkpoint|ckpt|step|epoch)[ _=-]?"
    r"(\d+(?:\.\d+)*)(?![a-zA-Z\d])|(?<!\d)(20\d\d[_.-]?[01]\d[_.-]?[0-3]\d)(?!\d)"
)

# Words that models' names share without saying what was measured, as `7b` and `chat` do.
_DESCRIBES_A_MODEL = Names(
    whole=r"\d.* . (model|system|method|algo|agent|variant|approach|arm|config|prompt|run|seed|exp|"
    r"version|checkpoint|ckpt|epoch|step|pipeline|policy)\d* classifier clf regressor retriever "
    "net chat instruct it ft sft dpo lora shot cot rag mini tiny medium xl pro turbo flash"
)
_NAMES_A_FAMILY = Names(whole="a", part="gpt llama bert resnet boost forest claude gemini qwen")
_AN_OUTPUT = Names(
    whole="y?pred(s|ict(ed|ions?))? y?prob(s|as?|abilit(y|ies))? y?hat scores? logits? "
    "conf(idence)? labels? class"
)
# In `rf_class_weight_pred`, "class" is part of the model's name.
_A_METHOD = re.compile("(class|label)_(?=weight|balanc|smooth)")


def named_baseline(models: Sequence[str]) -> str | None:
    """Guess the baseline from the models' names: `old` in `[new, old]`, `v9` in `[v10, v9]`.

    Return None if the names give no reason to prefer another model to the first.
    """

    def newness(name: str, own: str) -> int:
        return (own in _A_CANDIDATE) - (own in _A_BASELINE or name in _ONLY_GUESSES)

    ages = list(map(newness, models, _shared_and_own(models)[1]))
    if min(ages) < ages[0]:
        return models[ages.index(min(ages))]
    stem, first = _versioned(models[0])
    earlier = [name for name in models if (own := _versioned(name))[0] == stem and own[1] < first]
    return max(earlier, key=_versioned, default=None)


def _versioned(name: str) -> tuple[str, list[int]]:
    """Split a name into its text and its version: `bert_v1.10` gives ("bert_#", [1, 10])."""
    found = " ".join(map("".join, _VERSION.findall(name)))
    return _VERSION.sub("#", name).lower(), list(map(int, re.findall(r"\d+", found)))


def shared_part(columns: Sequence[str]) -> str:
    """Return the words that all the names have: `abs_err` for `old_abs_err` and `new_abs_err`."""
    return "_".join(_shared_and_own(columns)[0])


def measure_in(columns: Sequence[str]) -> str:
    """Return the measured quantity that the models' column names mention, or "" if there is none.

    It is "turns" for `old_turns` and `new_turns`, and "" for `qwen_7b` and `qwen_14b`.
    """
    shared, own = _shared_and_own(columns)
    words = [word for word in shared if word not in MODEL and word not in _DESCRIBES_A_MODEL]
    kinds = (_A_BASELINE, _A_CANDIDATE, _NAMES_A_FAMILY)
    # Models of one family start alike, so a start counts only before a model's own name.
    if not any(name in kind for name in own for kind in kinds):
        ends = {snake_case(name).rpartition("_")[2] for name in columns}
        words = words if ends <= set(words) else []
    return "_".join(words)


def model_and_kind(column: str, *, graded: bool) -> tuple[str, str]:
    """Split a column's name into (model, kind of value): `LR_proba` gives ("lr", "proba").

    Pass `graded=True` if the column holds scores, like `LR_accuracy`, and not predictions.
    """

    def is_a_kind(word: str) -> bool:
        return is_a_score(word) or word in EXPENSE if graded else word in _AN_OUTPUT

    words = [word for word in _A_METHOD.sub(r"\1", snake_case(column)).split("_") if word != "y"]
    before = list(takewhile(lambda word: not is_a_kind(word), words))
    return "_".join(before or filterfalse(is_a_kind, words)), "_".join(filter(is_a_kind, words))


def _shared_and_own(names: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return the words that all the names have, and each name without them."""
    spelled = [snake_case(name).split("_") for name in names]
    shared = [word for word in spelled[0] if all(word in words for words in spelled)]
    return shared, ["_".join(word for word in words if word not in shared) for words in spelled]
