"""Might the test's approximation, or the reading of the outputs, be wrong?"""

from collections.abc import Iterator, Sequence

from realgain.analysis.family import Contest, Family
from realgain.analysis.trials import Rows, Runs
from realgain.analysis.what_if import most_doubtful
from realgain.checks.doubts import DOUBTS, EXACT_TESTS
from realgain.checks.lines import merged, where
from realgain.phrases import quoted
from realgain.records import Check, Comparison, ModelScore

CODE = "assumptions"

_MOST_EXAMINED = 50


def check_assumptions(
    family: Family, scores: list[ModelScore], strays: Sequence[str], *, preference: bool
) -> Check:
    examined = _worth_examining(family)
    parts = [
        *_inverted(scores),
        *_other_scale(family, scores),
        *_hard_classes(family),
        *_stray_classes(strays),
    ]
    if preference and scores[0].value == 0 and 0 < (scores[1].value or 0) < 1:
        message = "The judge never prefers the baseline, and 0 counts as a tie."
        parts.append(Check(CODE, "warn", message, "If 0 means a loss, write it as -1."))
    for doubt_about in DOUBTS:
        doubts = [(doubt, each[1]) for each in examined if (doubt := doubt_about(*each))]
        if doubts:
            doubt, comparison = doubts[0]
            everywhere = [each for each, _ in doubts] == [doubt] * len(examined)
            place = "" if everywhere else where(comparison, family)
            parts.append(Check(CODE, "warn", f"{doubt.message}{place}.", doubt.remedy))
    if parts:
        return merged(parts)
    if not examined:
        return Check(CODE, "unchecked", "Not checked: no test could be run.")
    if all(comparison.test in EXACT_TESTS for _, comparison in examined):
        return Check(CODE, "pass", "The test needs only that its units are independent.")
    if not isinstance(family.contests[0].trial, Rows | Runs):
        return Check(CODE, "unchecked", "Not checked: the test takes the scores to be bell-shaped.")
    if any(each.trial.is_custom for each, _ in examined):
        message = "Not checked: a custom metric does not show which rows carry the difference."
        return Check(CODE, "unchecked", message)
    if any(each.trial.by_row and each.trial.by_row.is_summary for each, _ in examined):
        message = "Not checked: sums do not show whether a few rows carry the difference."
        return Check(CODE, "unchecked", message)
    return Check(CODE, "pass", "No rare class, and no few rows that carry the difference.")


def _worth_examining(family: Family) -> list[tuple[Contest, Comparison]]:
    """Of a large family, the findings that a false assumption would overturn first."""
    examined = list(zip(family.contests, family.comparisons, strict=True))
    if len(examined) > _MOST_EXAMINED:
        found = [each for each in examined if each[1].verdict in ("better", "worse")]
        sliced = [each for each in found if each[1].slice is not None]
        examined = [*most_doubtful(family), *sliced[:_MOST_EXAMINED]]
    return [each for each in examined if each[1].verdict is not None]


def _inverted(scores: list[ModelScore]) -> Iterator[Check]:
    for score in scores:
        if score.metric != "roc-auc" or score.slice is not None or score.value is None:
            continue
        if score.value < 0.4 or (score.ci_high or 1) < 0.5:
            message = f"The scores of {score.name} look inverted: its AUC is {score.value:.2f}."
            yield Check(CODE, "warn", message, "Check --positive, and that a high score means it.")
            return


def _other_scale(family: Family, scores: list[ModelScore]) -> Iterator[Check]:
    metric = family.contests[0].trial.metric
    whole = [each for each in scores if (each.metric, each.slice) == (metric.name, None)]
    (low, small), (high, large) = (
        pick((s.value or 0, s.name) for s in whole) for pick in (min, max)
    )
    if metric.takes == "score" and 0 < low <= 1 < high <= 100 and high > 30 * low:
        message = f"{large} scores {high / low:,.0f} times what {small} does."
        yield Check(CODE, "warn", message, "If one is in percent and the other not, rescale it.")


def _hard_classes(family: Family) -> Iterator[Check]:
    for contest, _ in most_doubtful(family):
        trial = contest.trial
        if not isinstance(trial, Rows | Runs) or trial.metric.takes != "ranking":
            continue
        for name in (contest.baseline, contest.candidate):
            answers = trial.answers(name)
            if answers.truth is None:
                continue
            low, high = answers.output.min(), answers.output.max()
            if low < high and ((answers.output == low) | (answers.output == high)).all():
                message = f"{name} gives only two values, which holds back its {trial.metric.name}."
                remedy = "Give its scores before any threshold, or choose --metric accuracy."
                yield Check(CODE, "warn", message, remedy)
                return


def _stray_classes(strays: Sequence[str]) -> Iterator[Check]:
    if strays:
        message = f"No label has the predicted class {quoted(strays, 3)}, so it is never a hit."
        yield Check(CODE, "warn", message, "If it is another spelling of a class, correct it.")
