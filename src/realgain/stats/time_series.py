"""Tests whether a time series, such as two forecasts' difference in error, averages zero.

The tests allow for neighbouring values being correlated.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax, stdtr

from realgain.arrays import Floats, Ints, sum_by
from realgain.stats.inference import Inference, invert
from realgain.stats.student import student

# How many degrees of persistence the cosine test averages over.
_PERSISTENCES = 21


def cosine_transform(series: Floats, count: int) -> Floats:
    """Return how much of each of the `count` slowest cosine waves the series contains."""
    # These are its orthonormal DCT-II coefficients, without the constant one.
    times = len(series)
    centred = series - series.mean()
    # Makhoul's reordering gives the transform from one FFT, without importing SciPy's.
    spectrum = np.fft.fft(np.concatenate([centred[::2], centred[1::2][::-1]]))[1 : count + 1]
    turn = np.exp(-0.5j * np.pi * np.arange(1, count + 1) / times)
    return math.sqrt(2 / times) * (spectrum * turn).real


def cosine_count(times: int) -> int:
    """Return how many cosine waves `cosine_test` fits to a series of length `times`."""
    # This is also the test's degrees of freedom.
    return min(times - 1, max(30, math.isqrt(times)))


def cosine_test(series: Floats, added_variance: float = 0.0) -> Inference:
    """Test whether the mean of a time series is zero, allowing for related neighbouring values.

    `added_variance` is added to the variance of the mean, for uncertainty from other sources.
    """
    # This is the equal-weighted cosine test: the variance comes from the series' slowest waves. How
    # long values stay related (in an AR(1) process) is unknown, so the p-value is averaged over
    # many such lengths, weighted by fit.
    times, mean = len(series), float(series.mean())
    df = cosine_count(times)
    weights = cosine_transform(series, df)
    # Scaled, so that neither tiny nor huge scores overflow when squared.
    scale = max(float(np.abs(weights).max()), 1e-9 * float(np.ptp(series)))
    power = np.maximum((weights / scale) ** 2, 1e-18)
    persistence, chances, long_run = _mixture(power, times)
    errors = np.hypot(scale * np.sqrt(long_run / times), math.sqrt(added_variance))

    def p(delta: float) -> float:
        return min(1.0, float(chances @ (2 * stdtr(df, -abs(mean - delta) / errors))))

    error = math.exp(chances @ np.log(errors))
    # For planning. A long series' slowest cosines cannot tell a short persistence from none.
    inflation = max(times * (error / scale) ** 2 / float(((series - mean) / scale).var()), 1.0)
    return Inference(
        test="cosine",
        estimate=mean,
        p_value=p(0.0),
        interval=invert(p, mean, error),
        df=df,
        standard_error=error,
        effective_times=times / math.exp(chances @ np.log(persistence)),
        noise=MixtureNoise(error, chances, errors, times, inflation),
    )


def _whitening(persistence: Floats, times: int, cosines: int) -> Floats:
    """Return multipliers that cancel the effect of neighbouring values being alike in a series.

    The series, of length `times`, is seen as a sum of `cosines` waves, with a column for each.
    Each row is for one guess in `persistence`, such as "10 neighbours are worth 1 fresh value".
    """
    # They flatten the spectrum (the squared cosine coefficients) of an AR(1) process, in which slow
    # waves are stronger than fast ones.
    frequency = np.sin(np.pi * np.arange(1, cosines + 1) / (2 * times)) ** 2
    return 1 + np.outer(persistence**2 - 1, frequency)


def _mixture(power: Floats, times: int) -> tuple[Floats, Floats, Floats]:
    """Estimate how many neighbouring values of a time series are worth one independent value.

    `power` is the series' `cosine_transform`, squared, and `times` is its length.
    Returns (possible answers, the chance of each, the variance of the mean × `times` under each).
    """
    persistence = times ** np.linspace(0, 1, _PERSISTENCES)
    whitening = _whitening(persistence, times, len(power))
    long_run = whitening @ power / len(power)
    fit = np.log(whitening).sum(axis=1) / 2 - len(power) / 2 * np.log(long_run)
    return persistence, softmax(fit), long_run


@dataclass(frozen=True)
class MixtureNoise:
    """Predicts the chance that `cosine_test` detects a difference of a given size in a series.

    The series' noise is not known exactly, so it holds a mixture of several possible amounts.
    """

    # The standard error is itself uncertain: `errors` has possible ones, with their `chances`.
    standard_error: float
    chances: Floats
    errors: Floats
    times: int
    persistence: float
    """How many times are worth one independent one."""

    def power(self, difference: float, level: float, scale: float = 1.0) -> float:
        times, chances, errors = max(round(self.times * scale), 2), self.chances, self.errors
        df, unsteady = cosine_count(min(times, self.times)), 0.0
        if times < self.times:
            # A shorter series leaves its persistence less certain. That widens the interval, and
            # makes its width vary from one series to the next, by a share of `unsteady`.
            expected = 1 / _whitening(np.array([self.persistence]), times, df)[0]
            _, chances, long_run = _mixture(expected, times)
            errors = self.standard_error * np.sqrt(long_run)
            unsteady = math.sqrt(np.cov(np.log(errors), aweights=chances, ddof=0))

        def p(gap: float) -> float:
            return float(chances @ (2 * stdtr(df, -abs(gap) / errors)))

        ends = invert(p, 0.0, self.standard_error)(level)
        if ends is None:
            return 0.0
        shift = abs(difference) * math.sqrt(scale) - ends[1]
        return float(stdtr(df, shift / math.hypot(self.standard_error, unsteady * ends[1])))


def drifts_under_noise(series: Floats) -> bool:
    """Whether a noisy time series also seems to drift slowly up or down."""
    # In a drift, values a few steps apart are more alike than neighbours' correlation explains.
    centred, lags = series - series.mean(), np.arange(1, 8)
    centred /= np.abs(centred).max()
    correlations = np.array([centred[lag:] @ centred[:-lag] for lag in lags]) / (centred @ centred)
    excess = correlations - max(correlations[0], 0) ** lags
    return bool(excess[1:].mean() * math.sqrt(len(series)) > 1)


def horizon(times: int) -> int:
    """Return how many consecutive forecast errors to treat as correlated, out of `times` in all.

    `diebold_mariano` takes errors that are this many steps apart, or more, to be independent.
    """
    return int(np.cbrt(times) + 1e-9) + 1


def diebold_mariano(series: Floats, added_variance: float = 0.0) -> Inference:
    """Test whether two forecasts are equally good, given their difference in error at each time.

    This is Diebold and Mariano's (1995) test, corrected as by Harvey et al. (1997).
    """
    times, centred = len(series), series - series.mean()
    steps = horizon(times)
    lags = np.arange(1, steps)
    covariances = np.array([centred[lag:] @ centred[:-lag] for lag in lags])
    total = centred @ centred + 2 * covariances.sum()
    if total <= 0:
        # The plain sum can be negative. Bartlett's weights keep it positive.
        total = centred @ centred + 2 * covariances @ (1 - lags / steps)
    correction = (times + 1 - 2 * steps + steps * (steps - 1) / times) / times
    error = math.sqrt(total / times**2 / correction + added_variance)
    result = student("diebold-mariano", float(series.mean()), error, times - 1)
    return result.with_details(horizon=steps)


def without_seasons(series: Floats, phase: Ints) -> tuple[Floats, float]:
    """Remove a repeating pattern, such as a weekly one, from a time series.

    `phase` is each value's place in the cycle, such as its weekday. Returns (the new series, how
    far the mean is off because some places in the cycle occur more often than others).
    """
    pattern = sum_by(phase, series) / np.bincount(phase)
    return series - pattern[phase] + series.mean(), float(series.mean() - pattern.mean())
