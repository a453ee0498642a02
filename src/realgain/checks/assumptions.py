"""Signs that the test's approximations, or the reading of the outputs, may not hold."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from realgain.analysis.family import Contest, Family
from realgain.analysis.independent import MCNEMAR
from realgain.analysis.trials import Folds, Rows, Runs, RunScores
from realgain.analysis.what_if import most_doubtful
from realgain.arrays import Floats
from realgain.checks.lines import merged, where
from realgain.metrics.scorer import Answers
from realgain.phrases import count, quoted
from realgain.records import Check, Comparison, ModelScore

CODE = "assumptions"

_EXACT = (*MCNEMAR, "sign", "wilcoxon", "permutation")
_LEAST_IN_CLASS = 10
_LEAST_POSITIVES = 20
_LEAST_DIFFERING = 10
_LEAST_BOOTSTRAP_UNITS = 100
_MOST_EXAMINED = 50


@dataclass(frozen=True)
class _Doubt:
    message: str
    """With {where} for the comparison that it is about."""
    remedy: str


def check_assumptions(family: Family, scores: list[ModelScore], strays: list[str]) -> Check:
    # Of a large family, the findings that a false assumption would overturn first.
    examined = list(zip(family.contests, family.comparisons, strict=True))
    if len(examined) > _MOST_EXAMINED:
        sliced = [
            each for each in examined if each[1].slice and each[1].verdict in ("better", "worse")
        ]
        examined = [*most_doubtful(family), *sliced[:_MOST_EXAMINED]]
    examined = [each for each in examined if each[1].verdict is not None]

    parts = [*_inverted(scores), *_stray_classes(strays)]
    for doubt_about in _DOUBTS:
        for contest, comparison in examined:
            if doubt := doubt_about(contest, comparison, family):
                message = doubt.message.replace("{where}", where(comparison, family))
                parts.append(Check(CODE, "warn", message, doubt.remedy))
                break
    if parts:
        return merged(parts)
    if not examined:
        return Check(CODE, "unchecked", "Not checked: no test could be run.")
    if all(comparison.test in _EXACT for _, comparison in examined):
        return Check(CODE, "pass", "The test needs only that its units are independent.")
    if not isinstance(family.contests[0].trial, Rows | Runs):
        return Check(CODE, "unchecked", "Not checked: the test takes the scores to be bell-shaped.")
    return Check(CODE, "pass", "No rare class, and no few rows that carry the difference.")


def _inverted(scores: list[ModelScore]) -> Iterator[Check]:
    for score in scores:
        if score.metric != "roc-auc" or score.slice is not None or score.value is None:
            continue
        if score.value < 0.4 or (score.ci_high or 1) < 0.5:
            message = f"The scores of {score.name} look inverted: its AUC is {score.value:.2f}."
            yield Check(CODE, "warn", message, "Check --positive, and that a high score means it.")
            return


def _stray_classes(strays: list[str]) -> Iterator[Check]:
    if strays:
        message = f"No label has the predicted class {quoted(strays, 3)}, so it is always wrong."
        yield Check(CODE, "warn", message, "If it is another spelling of a class, correct it.")


def _labelled(contest: Contest) -> tuple[Answers, Floats] | None:
    trial = contest.trial
    if isinstance(trial, Runs):
        answers = trial.reading.runs[contest.baseline][0]
    elif isinstance(trial, Rows):
        answers = trial.by_row.answers[contest.baseline]
    else:
        return None
    if (
        answers.truth is None
        or answers.truth.dtype.kind not in "bi"
        or trial.metric.takes == "anything"
    ):
        return None
    sizes = np.bincount(answers.truth, answers.weight, 2 if answers.truth.dtype == bool else 0)
    return answers, sizes


def _rare_class(contest: Contest, comparison: Comparison, family: Family) -> _Doubt | None:
    metric, labelled = contest.trial.metric, _labelled(contest)
    if labelled is None or comparison.test in _EXACT:
        return None
    answers, sizes = labelled
    remedy = "Add examples of the rare class; until then the interval is rough."
    if answers.truth is not None and answers.truth.dtype == bool and sizes[1] < _LEAST_POSITIVES:
        return _Doubt(f"Only {count(round(sizes[1]), 'positive example')}{{where}}.", remedy)
    if metric.by_class and (least := sizes[sizes > 0].min()) < _LEAST_IN_CLASS:
        return _Doubt(f"The rarest class has only {count(round(least), 'row')}{{where}}.", remedy)
    return None


def _few_differ(contest: Contest, comparison: Comparison, family: Family) -> _Doubt | None:
    trial, pair = contest.trial, (contest.baseline, contest.candidate)
    exact_floor = comparison.test == "wild-cluster" and "only_baseline" in comparison.details
    if comparison.test in _EXACT or exact_floor or comparison.p_value == 1:
        return None
    if isinstance(trial, Runs):
        first, second = (trial.row_tables[name].mean(axis=0) for name in pair)
        parts, counts = second - first, np.ones(trial.rows)
        differing = np.abs(parts) > 1e-9 * np.abs(parts).max()
    elif isinstance(trial, Rows) and not trial.by_row.is_summary:
        rows = trial.by_row
        counts, differing = rows.units.counts, rows.differing(*pair)
        parts = np.zeros(trial.rows) if rows.is_custom else rows.gap(*pair).drops
    else:
        return None
    remedy = "Add examples, or confirm with --test permutation, which is exact."
    if (number := counts[differing].sum()) < min(_LEAST_DIFFERING, trial.rows / 2):
        return _Doubt(f"The models differ on only {count(number, 'row')}{{where}}.", remedy)
    centred = parts - np.average(parts, weights=counts)
    if not np.isfinite(centred).all() or not centred.any():
        return None
    squares = (centred / np.abs(centred).max()) ** 2
    # The number of equal rows whose variance would be as unsure as this one.
    carrying = (counts @ squares) ** 2 / (counts @ squares**2)
    if carrying < min(10, trial.rows / 6):
        message = f"About {count(round(carrying), 'row')} of {trial.rows:,} dominate the difference{{where}}."
        return _Doubt(
            message, "Look at those rows for errors. The interval is rough until there are more."
        )
    return None


def _rough_bootstrap(contest: Contest, comparison: Comparison, family: Family) -> _Doubt | None:
    if share := comparison.details.get("undefined_share"):
        percent = f"{share:.0%}" if share >= 0.01 else "under 1%"
        message = f"The metric was undefined on {percent} of the resamples{{where}}."
        return _Doubt(message, "Add examples of the rare class.")
    if comparison.test == "bootstrap" and contest.trial.rows < _LEAST_BOOTSTRAP_UNITS:
        message = f"On {count(contest.trial.rows, 'row')} the bootstrap's interval is too narrow{{where}}."
        return _Doubt(message, "Confirm with --test permutation, which is exact.")
    return None


def _single_run(contest: Contest, comparison: Comparison, family: Family) -> _Doubt | None:
    trial = contest.trial
    for name in (contest.baseline, contest.candidate):
        if isinstance(trial, RunScores) and len(trial.scores[name]) == 1:
            message = f"{name} has a single run, so the noise of retraining it is left out."
            return _Doubt(message, "Train it with more seeds.")
    return None


def _custom_runs(contest: Contest, comparison: Comparison, family: Family) -> _Doubt | None:
    if contest.trial.metric.takes != "anything" or comparison.test in (*_EXACT, "bootstrap"):
        return None
    if not isinstance(contest.trial, Rows | Runs):
        return None
    message = (
        f"{comparison.test} leaves out one unit at a time, which fails for medians and quantiles."
    )
    return _Doubt(message, "If the metric is one of those, do not rely on this interval.")


def _narrow_folds(contest: Contest, comparison: Comparison, family: Family) -> _Doubt | None:
    trial = contest.trial
    if not isinstance(trial, Folds) or comparison.test not in trial.sound:
        return None
    if trial.test_fraction < 0.04:
        message = f"Each fold is taken to hold {trial.test_fraction:.1%} of the rows."
        return _Doubt(
            message, "If the folds are repeats numbered as one, add --repeat or --test-fraction."
        )
    if comparison.verdict != "inconclusive" and (comparison.p_value or 0) > family.threshold / 10:
        message = (
            "The result{where} is near the line, where unstable models fool any test on folds."
        )
        return _Doubt(message, "Confirm it on held-out data.")
    return None


_DOUBTS: tuple[Callable[[Contest, Comparison, Family], _Doubt | None], ...] = (
    _rare_class,
    _few_differ,
    _rough_bootstrap,
    _single_run,
    _custom_runs,
    _narrow_folds,
)
