"""Guess from a score's name what kind of score it is, above all whether higher is better."""

import re
from typing import Literal

from realgain.vocabulary.matching import Names, snake_case

Direction = Literal["gain", "loss", "ambiguous", "unknown"]

SCORE = Names(
    part="score loss match correct pass success reward bleu rouge grade rating solved",
    word="acc(uracy)? err(or)? f1 auc s?mape mae r?mse dice m?iou right em ok w[io]n [wc]er",
)
"""Names of values that are already graded, whether higher or lower is better."""

_RANKING_OR_TEXT_SCORE = Names(
    word="precision recall auroc ndcg mrr map r2 mcc kappa chrf comet meteor psnr ssim"
)

_ONLY_A_GRADE = Names(
    word="(in)?correct(ness)? wrong passed solved acc(uracy)? em exact_match f1 dice m?iou "
    "err(or)?s? resid(ual)?s?"
)

MAY_BE_SIGNED = Names(whole="(.*_)?(err(or)?|resid(ual)?|deviation|bias)s?")
"""Names of a prediction minus the truth, of which 0 is the best, and not the lowest."""

RANK = Names(word="rank ranks ranking position place", unless=Names(word="score scores points"))
"""Names of an item's place in a list, where the lowest number is the top."""

RATE = Names(word="rate acc accuracy precision recall f1 pass match")
"""Names of scores that are proportions, and read best as percentages."""

EXPENSE = Names(
    part="cost price usd dollar token latency time duration elapsed second ttft memory energy",
    word="secs?",
)
"""Names of costs, such as money, tokens and time, which have no fixed scale."""

_GAIN = Names(
    part="score correct accura match pass succe reward solved precision recall sensitivity "
    "specificity bleu rouge chrf meteor comet grade rating quality helpful relevan faithful "
    "coheren fluen harmless similarity ndcg recip_?rank pearson spearman kappa jaccard return "
    "profit revenue equiv",
    word="acc f1 f fmeasure auc auroc auprc ap map mrr rr p r2 mcc dice dsc m?iou psnr ssim em "
    "right ok hits? w[io]ns? safe valid stars mos elo",
)

_LOSS_ACRONYMS = (
    "n?r?msl?e n?mae w?s?mape wape mase w?rmsse crps wql wer cer ppl nll ece fid lpips bpb bpc "
    "fpr fnr eer hd95 assd"
)
_NEUTRAL_ENDING = r"(_(rate|mean|avg|test|val|valid|validation|eval|train|ms|s|usd|\d+))*"
_LOSS = Names(
    word=f"{_LOSS_ACRONYMS} neg(ative)?_?log_?likelihood",
    # In `error_detection` the errors are the task. Only the last noun says what is measured.
    whole="(.*_)?((log)?loss|error|err|perplexity|deviance|regret|latency|cost|cross_?entropy|"
    f"brier(_score)?|pinball|hausdorff){_NEUTRAL_ENDING}",
)
_TURNS_A_LOSS = Names(
    word="no non not without zero free inv inverse minus neg negative negated d2 1 one within "
    "below under ok gain skill delta diff drop saved savings?",
    part="reduc improv decreas detect found find fixed caught correct recover avoid",
    unless=Names(word="neg(ative)?_?log_?likelihood"),
)

_MAY_BE_A_LOSS = Names(
    part="loss error perplexity entropy latency distance divergence regret toxic hallucinat "
    "runtime refus fail wrong incorrect mistake misclassif violat unsafe harm(ful)?(?![a-z]) "
    "jailbr attack_?succ crash timeout timed_?out invalid defect penalt residual deviation "
    "hausdorff contradict false_?(pos|neg|alarm|acc|rej) collision delay elapsed energy retries",
    word=f"{_LOSS_ACRONYMS} errs? l[12] [tdp]er kl brier bits fdr deviance costs? price time "
    "duration seconds secs? ms memory tokens length miss(es|ed)? bias bugs? usd ttft [af]de epe "
    "pinball",
    whole="(mean_?)?rank",
)
_MEASURES_A_GAIN = Names(
    word="acc accuracy f1 auc precision recall",
    unless=Names(part="loss err drop time cost latency entropy distance"),
)
"""In `failure_f1` the failures are the task, and the measure is F1."""

_NEGATED_SCORER = re.compile(r"(?:(?:mean_)?(?:test|train)_)?neg_(?!log_?likelihood)(.+)")
_NEGATED_WORD = re.compile(r"(?<![a-z])(non_?|not_)[a-z]+")


def direction(name: str) -> Direction:
    """Return "gain" if higher is better for a score of this name, and "loss" if lower is.

    It is "ambiguous" if it may well be a loss (`toxicity`, `tokens`, `errors_found`), and "unknown"
    if the name says nothing (`num_turns`).
    """
    words = snake_case(name)
    if negated := _NEGATED_SCORER.fullmatch(words):
        # scikit-learn's scorers: `neg_mean_squared_error`.
        return "gain" if direction(negated[1]) == "loss" else "ambiguous"
    if words not in _MEASURES_A_GAIN:
        is_also_a_gain = re.sub("brier_score|valid", "", words) in _GAIN
        if words in _LOSS and words not in _TURNS_A_LOSS and not is_also_a_gain:
            return "loss"
        # `non_toxic` is the opposite of a failure.
        if _NEGATED_WORD.sub("", words) in _MAY_BE_A_LOSS:
            return "ambiguous"
    return "gain" if name in _GAIN else "unknown"


def is_negated_loss(name: str) -> bool:
    """Whether this is a scikit-learn scorer such as `neg_log_loss`, which is never above zero."""
    return _NEGATED_SCORER.fullmatch(snake_case(name)) is not None and direction(name) == "gain"


def is_a_score(name: str) -> bool:
    """Whether the name suggests a quality measure, such as `accuracy`, not a predicted value."""
    return name in SCORE or direction(name) == "loss" or name in _RANKING_OR_TEXT_SCORE


def is_only_a_grade(name: str) -> bool:
    """Whether the name surely means an already graded result, such as `correct` or `error`.

    `score` and `rating` do not count, since they may also be a model's raw output.
    """
    return name in _ONLY_A_GRADE or direction(name) == "loss"
