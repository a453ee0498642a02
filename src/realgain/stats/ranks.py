"""Tests whether one model tends to beat another, from wins and ranks rather than mean scores."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import chdtrc, ndtr, ndtri

from realgain.arrays import Floats
from realgain.stats.binomial import binomial_cdf
from realgain.stats.inference import EffectSize, Inference, Interval, agreeing, no_interval

# With more values, the rank tests use the normal approximation.
EXACT_UP_TO = 50


def midranks(values: Floats) -> Floats:
    """Return the values' ranks from 1, with ties sharing their mean rank."""
    _, index, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts - 1) / 2)[index]


def unanimous(estimate: float, units: float) -> Inference:
    """Test whether two models differ, given that one of them won on every example or group.

    `units` is the number of wins. The p-value is the chance of such a sweep in coin tosses (the
    sign test). `estimate` is the score difference to report. There is no confidence interval.
    """
    least_p = min(1.0, 2.0 ** (1 - float(units)))
    return Inference(test="sign", estimate=estimate, p_value=least_p, least_p=least_p)


def sign(differences: Floats) -> Inference:
    """Test whether one model wins more often than the other, ignoring the size of each win.

    This is the exact sign test on their score `differences`. Its confidence interval is for the
    median difference.
    """
    wins, losses, size = (
        int((differences > 0).sum()),
        int((differences < 0).sum()),
        len(differences),
    )
    ordered = np.sort(differences)

    def interval(level: float) -> Interval | None:
        tails = 2 * binomial_cdf(np.arange(size // 2 + 1.0), size, 0.5)
        return _trimmed(lambda k: float(ordered[k]), size, int((tails < level).sum()))

    result = Inference(
        test="sign",
        estimate=float(np.median(ordered)),
        p_value=min(1.0, 2 * float(binomial_cdf(min(wins, losses), wins + losses, 0.5))),
        interval=interval,
        effect_size=EffectSize((wins - losses) / size, "net share of wins"),
        least_p=min(1.0, 2.0 ** (1 - size)),
        leaning=wins - losses,
    )
    return _located(result, "the median difference", float(differences.mean()), differences)


def signed_rank(differences: Floats, *, split_zeros: bool = False) -> Inference:
    """Test whether one model tends to beat the other, counting larger wins for more.

    This is Wilcoxon's (1945) signed-rank test, on the score `differences` per example or data set.
    """
    # Ties are dropped or, with `split_zeros`, count half for each model (Demšar 2006).
    ranked = differences if split_zeros else differences[differences != 0]
    ranks = midranks(np.abs(ranked))
    above, below = float(ranks[ranked > 0].sum()), float(ranks[ranked < 0].sum())
    signed = ranks[ranked != 0]
    if len(signed) <= EXACT_UP_TO:
        tail = _flip_tails(signed)[round(2 * min(above, below))]
    else:
        tail = ndtr(-abs(above - below) / math.sqrt((signed**2).sum()))

    size = len(differences)
    pairs = size * (size + 1) // 2
    walsh = _walsh_averages(np.sort(differences))

    def interval(level: float) -> Interval | None:
        if size <= EXACT_UP_TO:
            rejected = int((2 * _flip_tails(np.arange(1.0, size + 1))[::2] < level).sum())
        else:
            spread = math.sqrt(pairs * (2 * size + 1) / 12)
            rejected = math.ceil(pairs / 2 + ndtri(level / 2) * spread)
        return _trimmed(walsh, pairs, rejected)

    result = Inference(
        test="wilcoxon",
        estimate=(walsh((pairs - 1) // 2) + walsh(pairs // 2)) / 2,
        p_value=min(1.0, 2 * float(tail)),
        interval=interval,
        effect_size=EffectSize((above - below) / (above + below), "rank-biserial correlation"),
        extras={"statistic": min(above, below) + float(ranks[ranked == 0].sum()) / 2},
        least_p=min(1.0, 2.0 ** (1 - size)),
        leaning=above - below,
    )
    return _located(result, "the Hodges-Lehmann shift", float(differences.mean()), differences)


def rank_sum(baseline: Floats, candidate: Floats) -> Inference:
    """Test whether one model's scores tend to be higher than the other's, without pairing them.

    This is Wilcoxon's rank-sum test, also known as Mann-Whitney's.
    """
    first, second = len(baseline), len(candidate)
    ranks = midranks(np.concatenate([baseline, candidate]))
    pairs = first * second
    wins = float(ranks[first:].sum()) - second * (second + 1) / 2
    shifts = np.sort(np.subtract.outer(candidate, baseline), axis=None)

    def p(ranks: Floats, wins: Floats) -> Floats:
        excess = np.abs(wins - pairs / 2)
        if len(ranks) > EXACT_UP_TO:
            return 2 * ndtr(-excess / math.sqrt(pairs * ranks.var() / (len(ranks) - 1)))
        chances = _subset_sums(ranks, second)
        distance = np.abs(np.arange(len(chances)) - second * (len(ranks) + 1)) / 2
        return np.minimum((distance >= excess[:, None]) @ chances, 1.0)

    def interval(level: float) -> Interval | None:
        untied = p(np.arange(1.0, len(ranks) + 1), np.arange(pairs // 2 + 1.0))
        return _trimmed(lambda k: float(shifts[k]), pairs, int((untied < level).sum()))

    result = Inference(
        test="wilcoxon",
        estimate=float(np.median(shifts)),
        p_value=float(p(ranks, np.array([wins]))[0]),
        interval=interval,
        effect_size=EffectSize(2 * wins / pairs - 1, "rank-biserial correlation"),
        extras={"statistic": min(wins, pairs - wins)},
        least_p=min(1.0, 2 / math.comb(first + second, first)),
        leaning=wins - pairs / 2,
    )
    return _located(
        result, "the Hodges-Lehmann shift", float(candidate.mean() - baseline.mean()), shifts
    )


def _located(result: Inference, name: str, mean: float, gaps: Floats) -> Inference:
    """Return the test's `result`, with the score difference to report filled in.

    If the test favours one model but its estimate of the difference does not (ties can make it 0),
    the estimate is replaced by the `mean` difference, or the median of the non-zero `gaps`.
    """
    assert result.p_value is not None and result.leaning is not None
    if result.estimate * result.leaning <= 0 and result.leaning != 0:
        # Only the test's own estimate, which the report calls `name`, has an interval.
        if mean * result.leaning > 0:
            return replace(result, estimate=mean, interval=no_interval)
        tied = replace(result, estimate=float(np.median(gaps[gaps != 0])), interval=no_interval)
        tied = replace(tied, mean_difference=mean)
        return tied.with_details(interval_of="the median where there is no tie")

    def interval(level: float) -> Interval | None:
        ends = result.interval(level)
        return ends if ends and ends[0] < ends[1] else None

    located = replace(result, interval=agreeing(interval, result.p_value), mean_difference=mean)
    return located.with_details(interval_of=name)


def _trimmed(kth: Callable[[int], float], size: int, rejected: int) -> Interval | None:
    """Return the n-th smallest and n-th largest of `size` values, where n is `rejected`.

    `kth(i)` gives the value at index i in sorted order. Returns None if n is 0.
    """
    return (kth(rejected - 1), kth(size - rejected)) if rejected > 0 else None


def _flip_tails(ranks: Floats) -> Floats:
    """Return the cumulative distribution of the sum of `ranks`, if each is kept on a coin flip.

    Entry k is the chance of a sum of at most k/2, since tied ranks can end in a half.
    """
    chances = np.zeros(round(2 * ranks.sum()) + 1)
    chances[0] = 1
    for step in np.rint(2 * ranks).astype(int):
        chances = (chances + np.roll(chances, step)) / 2
    return np.cumsum(chances)


def _subset_sums(ranks: Floats, size: int) -> Floats:
    """Return the distribution of the sum of `size` ranks picked at random from `ranks`.

    Entry k is the chance of a sum of k/2, since tied ranks can end in a half.
    """
    ways = np.zeros((size + 1, round(2 * ranks.sum()) + 1))
    ways[0, 0] = 1
    for step in np.rint(2 * ranks).astype(int):
        ways[1:, step:] += ways[:-1, :-step].copy()
    return ways[size] / ways[size].sum()


def _walsh_averages(ordered: Floats) -> Callable[[int], float]:
    """Return a function that gives the k-th smallest average of two of the sorted values.

    Every pair counts once, including each value paired with itself.
    """
    size = len(ordered)
    if size <= 500:
        first, second = np.triu_indices(size)
        averages = np.sort(ordered[first] + ordered[second]) / 2
        return lambda k: float(averages[k])
    own = np.arange(size)

    def kth(k: int) -> float:
        low, high = 2 * ordered[0], 2 * ordered[-1]
        for _ in range(55):
            middle = (low + high) / 2
            partners = np.searchsorted(ordered, middle - ordered, side="right") - own
            low, high = (low, middle) if np.maximum(partners, 0).sum() > k else (middle, high)
        return 0.0 if abs(high) < 1e-14 * (ordered[-1] - ordered[0]) else float(high / 2)

    return kth


def friedman(scores: Floats) -> tuple[Floats, float, float]:
    """Test whether some models consistently rank above others, by Friedman's test.

    `scores` has a row for each data set or example, and a column for each model.
    Returns (each model's mean rank, where 1 is the top; how much these differ; the p-value).
    """
    # On right/wrong scores this is Cochran's Q.
    from scipy.stats import rankdata

    units, models = scores.shape
    centred = rankdata(-scores, axis=1) - (models + 1) / 2
    spread = (centred**2).sum()
    statistic = (models - 1) * (centred.sum(axis=0) ** 2).sum() / spread if spread else 0.0
    mean_ranks = centred.sum(axis=0) / units + (models + 1) / 2
    return mean_ranks, float(statistic), float(chdtrc(models - 1, statistic))


def friedman_with_gaps(scores: Floats) -> float:
    """Return the p-value for whether models differ in rank, when some scores are missing (NaN).

    `scores` has a row for each data set or example, and a column for each model. This is Friedman's
    test, with each row ranking only the scores that it has (Benard and van Elteren 1953).
    """
    from scipy.stats import rankdata

    present = ~np.isnan(scores)
    sizes = present.sum(axis=1, keepdims=True)
    ranks = rankdata(np.where(present, scores, np.inf), axis=1)
    centred = present * (ranks - (sizes + 1) / 2)
    spread = present * (centred**2).sum(axis=1, keepdims=True) / np.maximum(sizes - 1, 1)
    covariance = np.diag(spread.sum(axis=0)) - (spread / np.maximum(sizes, 1)).T @ present
    totals = centred.sum(axis=0)
    solved, _, df, _ = np.linalg.lstsq(covariance, totals, rcond=1e-10)
    return float(chdtrc(df, max(totals @ solved, 0))) if df else 1.0


def critical_difference(models: int, units: int, alpha: float) -> float:
    """Return how far apart two models' mean ranks must be to differ significantly (Nemenyi).

    `units` is the number of data sets or examples on which the models were ranked.
    """
    from scipy.stats import studentized_range

    quantile = studentized_range.ppf(1 - alpha, models, math.inf)
    return float(quantile * math.sqrt(models * (models + 1) / (12 * units)))
