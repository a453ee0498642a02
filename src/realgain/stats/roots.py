"""Finds where a function crosses zero, without SciPy's root finders, which are slow to import."""

from collections.abc import Callable


def crossing(f: Callable[[float], float], below: float, above: float, tolerance: float) -> float:
    """Return the x at which `f(x)` crosses zero, to within `tolerance`.

    It searches between `below`, where `f` is negative, and `above`, where `f` is positive.
    """
    # False position with the Illinois rule, and halving whenever that stalls on a step function.
    at_below, at_above = f(below), f(above)
    last_was_above, earlier_width = None, abs(above - below) * 2
    for step in range(200):
        width = abs(above - below)
        if width <= tolerance:
            break
        share = at_below / (at_below - at_above)
        if step % 3 == 0:
            share, earlier_width = (0.5 if width > earlier_width / 2 else share), width
        # Stepping at least half the tolerance closes the bracket from the far side too.
        least = tolerance / width / 2
        middle = below + (above - below) * min(max(share, least), 1 - least)
        is_above = (value := f(middle)) > 0
        damping = 0.5 if is_above == last_was_above else 1
        if is_above:
            above, at_above, at_below = middle, value, at_below * damping
        else:
            below, at_below, at_above = middle, value, at_above * damping
        last_was_above = is_above
    return (below + above) / 2
