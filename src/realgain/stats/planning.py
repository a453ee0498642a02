"""Finds how large a test set must be, or how small a difference it can reliably detect."""

from collections.abc import Callable

from realgain.stats.inference import Noise
from realgain.stats.roots import crossing

# The search for a large enough sample gives up here.
LARGEST_SIZE = 10**12


def smallest_size(power: Callable[[int], float], target: float, least: int) -> int | None:
    """Return the smallest test set size, from `least` up, with `power(size) >= target`, or None.

    `power` gives the chance that a test set of that size reveals a real difference between models.
    """
    low, high = least - 1, least
    while power(high) < target:
        if high > LARGEST_SIZE:
            return None
        low, high = high, 2 * high
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if power(middle) < target else (low, middle)
    return high


def smallest_difference(
    power: Callable[[float], float], target: float, guess: float, most: float
) -> float | None:
    """Return the smallest score difference that is detected with probability `target`.

    `power` gives that probability for any difference. The search starts at `guess`, and returns
    None if even `most` is too small.
    """
    low, high = 0.0, min(guess, most)
    for _ in range(200):
        if power(high) >= target:
            return crossing(lambda gap: power(gap) - target, low, high, high * 1e-7)
        if high >= most:
            break
        low, high = high, min(2 * high, most)
    return None


def detectable(noise: Noise, level: float, most: float, target: float = 0.8) -> float | None:
    """Return the smallest true difference that a test detects with probability `target`.

    To detect it is to get a p-value below `level`. None if even a difference of `most` falls short.
    """
    return smallest_difference(
        lambda gap: noise.power(gap, level), target, 3 * noise.standard_error, most
    )
