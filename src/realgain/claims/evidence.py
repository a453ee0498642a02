"""Test whether methods' published scores on one data set differ, allowing for their rounding."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from realgain.analysis.pairs import Pair
from realgain.claims import numbers
from realgain.claims.markup import Entry
from realgain.errors import InputError
from realgain.flags import either, flag
from realgain.phrases import quoted
from realgain.stats.inference import Inference
from realgain.stats.right_answers import RightAnswers
from realgain.stats.welch import welch_of_summaries
from realgain.vocabulary.tables import may_be_a_share


@dataclass(frozen=True)
class Evidence:
    """Holds the result of testing whether two published scores differ, with a range of p-values.

    It is a range because the scores are rounded, and the per-row results are unknown.
    """

    inference: Inference
    p_worst: float
    p_best: float


@dataclass(frozen=True)
class Score:
    value: float
    printed: str
    bold: bool = False
    sd: float | None = None
    runs: int | None = None


@dataclass(frozen=True, kw_only=True)
class Contest:
    """The methods' published scores on one data set, and the tests of whether each pair differs."""

    scores: Mapping[str, Score]
    pairs: Mapping[Pair, Evidence] = field(default_factory=dict)
    untested: str = ""
    """Why any other pair cannot be."""


def of_runs(entries: Mapping[str, Entry], spread: str, runs: int) -> Contest:
    """Test whether each pair of methods differs, from their published mean ± spread over runs.

    It uses Welch's t-test. `spread` says what follows the ±: "sd" (standard deviation) or "se"
    (standard error).
    """
    to_sd = runs**0.5 if spread == "se" else 1
    scores = {
        name: replace(
            _score(each), sd=float(each.spread.value) * to_sd if each.spread else None, runs=runs
        )
        for name, each in entries.items()
    }
    pairs = {}
    for (old, first), (new, second) in itertools.combinations(entries.items(), 2):
        if first.spread and second.spread:
            both = first.spread, second.spread
            sds = to_sd * np.array([float(each.value) for each in both])
            slack = to_sd * np.array([float(each.step) / 2 for each in both])
            gap = float(second.mean.value - first.mean.value)
            rounding = float(first.mean.step + second.mean.step) / 2
            if 0 < sds.max() < rounding / 4 and slack.max() < rounding / 20:
                continue  # As in 85.3 ± 0.004, the spreads may be in other units.
            worst = _welch(max(abs(gap) - rounding, 0), sds + slack, runs)
            narrowest = np.maximum(sds - slack, slack / 1000)
            best = _welch(abs(gap) + rounding, narrowest, runs)
            # Spreads that are printed as zero may be anything up to half their last digit.
            stated = _welch(gap, sds if sds.any() else slack, runs)
            pairs[old, new] = Evidence(stated, worst.p_value or 0, best.p_value or 0)
    why = "a spread is missing, or seems to be in other units"
    return Contest(scores=scores, pairs=pairs, untested=why)


def _welch(gap: float, sds: np.ndarray, runs: int) -> Inference:
    return welch_of_summaries(gap, sds**2, np.full(2, float(runs)))


def _score(entry: Entry) -> Score:
    return Score(float(entry.mean.value), entry.text, entry.bold)


def of_rows(
    dataset: str, entries: Mapping[str, Entry], rows: int | None, *, in_percent: bool
) -> Contest:
    """Test whether each pair of methods differs in published accuracy on `rows` test examples.

    The p-value (McNemar's test) depends on how many examples the two disagree on. That is unknown,
    so each pair gets its highest and lowest possible p-value.
    """
    if rows is None or not may_be_a_share(dataset):
        why = "it is not a share of right answers" if rows else f"{flag('rows')} does not name it"
        return Contest(scores={name: _score(each) for name, each in entries.items()}, untested=why)
    counts, scores = {}, {}
    for name, entry in entries.items():
        share = entry.mean.hundredth() if in_percent else entry.mean
        place = f"{quoted([name])} in {quoted([dataset])}"
        if not 0 <= share.value <= 1:
            raise InputError(
                f"{place} is {share.text}, which is no accuracy. Name the data sets that do hold "
                f"accuracies, as in {flag('rows', {'NAME': rows})}."
            )
        try:
            counts[name] = numbers.possible_counts(share, rows)
        except InputError as error:
            raise InputError(
                f"{place}: {error} If the test sets differ in size, give each its own, as "
                f"""{either("--rows NAME=N", 'rows={"NAME": N}')}."""
            ) from None
        scores[name] = replace(_score(entry), value=float(share.value))
    pairs = {}
    for old, new in itertools.combinations(entries, 2):
        right = RightAnswers(counts[old], counts[new], rows)
        worst = replace(right.worst_case(), estimate=scores[new].value - scores[old].value)
        pairs[old, new] = Evidence(worst, right.p_value(right.most_losses), right.best_p())
    return Contest(scores=scores, pairs=pairs)
