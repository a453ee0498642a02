"""Recomputes a score on many random redraws of the data ("resamples"), to see how it varies.

It uses every core and bounded memory, and gives the same result for any number of cores.
"""

import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import pdtr

from realgain.arrays import Floats
from realgain.progress import track

DrawWeights = Callable[[np.random.Generator, int], Floats]
"""So many random rows of weights, one weight for each unit."""
Statistic = Callable[[Floats], Floats]
"""A value, or a row of values, for each row of weights."""

# A batch of weights stays in the processor's cache; a task is short, so Ctrl-C takes at once.
_BATCH_CELLS = 1 << 19
_TASK_BATCHES = 8


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class EarlyStop:
    """Settings for cutting short the slow rescoring of a custom metric on random redraws of rows.

    It stops after the first `resamples` redraws if more would change no verdict.
    """

    resamples: int
    alpha: float
    strictest: float
    """The lowest level that the correction may set."""
    margins: tuple[float, ...] = ()
    """The minimum effects, in their metrics' own units."""
    shares: tuple[float, ...] = ()
    """Those that are shares of the baseline's value."""


@dataclass(frozen=True)
class Resampling:
    """How many random redraws of the data a test makes, and from which seed."""

    resamples: int
    seed: int
    shared: int | None = None
    """For a large family: so many resamples serve all its pairs together, where a test allows."""
    early_stop: EarlyStop | None = None

    def for_one(self) -> "Resampling":
        """Return the number of random draws and the seed to use for testing one pair of models."""
        return Resampling(self.shared or self.resamples, self.seed)

    def run(
        self,
        draw: DrawWeights,
        statistic: Statistic,
        units: int,
        *,
        slow: bool = False,
        is_enough: Callable[[Floats], bool] | None = None,
    ) -> Floats:
        """Return the value of `statistic` on each of many random resamples of the data.

        `draw` generates the resamples, and `units` is the number of rows or groups. `is_enough` may
        stop the run early, given the values so far. `slow=True` uses one thread, for users' code.
        """
        batch = max(1, min(_BATCH_CELLS // units, 2 if slow else 512))
        per_task = batch * _TASK_BATCHES
        starts = range(0, self.resamples, per_task)

        def task(start: int) -> Floats:
            rng = np.random.Generator(np.random.SFC64([self.seed, start]))
            stop = min(start + per_task, self.resamples)
            sizes = (min(batch, stop - first) for first in range(start, stop, batch))
            with np.errstate(divide="ignore", invalid="ignore"):
                return np.concatenate([statistic(draw(rng, size)) for size in sizes])

        pool = ThreadPoolExecutor(cores())
        try:
            results = map(task, starts) if slow else pool.map(task, starts)
            look = math.ceil(self.early_stop.resamples / per_task) if self.early_stop else 0
            done: list[Floats] = []
            for values in track(results, "Resampling", len(starts)):
                done.append(values)
                if is_enough and len(done) == look and is_enough(np.concatenate(done)):
                    break
            return np.concatenate(done)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def with_replacement(counts: Floats) -> DrawWeights:
    """Return a function that redraws the rows at random, with repeats, and counts their picks.

    For three rows, one draw might be [2, 0, 1]. Row i stands for `counts[i]` identical rows.
    """
    total = round(counts.sum())
    if total > len(counts):
        return lambda rng, size: rng.multinomial(total, counts / total, size).astype(float)

    # Poisson counts are multinomial given their sum, and a table lookup is several times faster
    # than drawing indexes. So they supply a little under the total, and indexes the rest.
    poisson = _poisson_pairs(max(0.0, 1 - 3 / math.sqrt(total)))

    def draw(rng: np.random.Generator, size: int) -> Floats:
        bits = rng.bit_generator.random_raw(size * total // 8 + 1).view(np.uint16)
        weights = poisson.take(bits, mode="wrap").view(np.uint8)[: size * total].reshape(size, -1)
        short = total - weights.sum(axis=1, dtype=np.uint32).astype(np.int64)
        weights[short < 0], short[short < 0] = 0, total
        rest = np.repeat(np.arange(size) * total, short) + rng.integers(total, size=short.sum())
        result = weights.astype(float)
        np.add.at(result.reshape(-1), rest, 1.0)
        return result

    return draw


def _poisson_pairs(rate: float) -> NDArray[np.uint16]:
    """Return a lookup table for quickly drawing Poisson random numbers with mean `rate`.

    Index it with 16 random bits. Each entry packs two such numbers, one in each byte.
    """
    # Rounding the chances to 1 in 65,536 moves a count's variance by less than 0.2%.
    chances = np.diff(pdtr(np.arange(10), rate), prepend=0)
    pairs = np.array(list(np.ndindex(10, 10)), dtype=np.uint8)
    joint = np.cumsum(np.outer(chances, chances))
    cells = np.diff(np.rint(joint / joint[-1] * 2**16).astype(int), prepend=0)
    return np.repeat(pairs.view(np.uint16).ravel(), cells)


def share_as_extreme(extreme: int, draws: int, *, enumerated: bool) -> float:
    """Return the p-value: the share of random `draws` with a difference as big as the real one.

    `extreme` is the number of those. `enumerated` means that every possible draw was tried.
    """
    # Unless all were tried, the real data count as one more draw, so that p > 0.
    return extreme / draws if enumerated else (extreme + 1) / (draws + 1)
