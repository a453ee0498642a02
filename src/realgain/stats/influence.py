"""Measures an estimate's uncertainty by leaving out one row, group, fold or run at a time."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from realgain.arrays import Floats, is_flat


@dataclass(frozen=True)
class Influence:
    """An estimate, and how it changes when each row, group, fold or run is left out in turn."""

    value: float
    drops: Floats
    """The value minus the value without one unit, for each distinct unit."""
    counts: Floats
    """How many identical units each entry stands for."""
    shares: Floats
    """Each unit's share of the rows."""

    def __sub__(self, other: "Influence") -> "Influence":
        return replace(self, value=self.value - other.value, drops=self.drops - other.drops)

    @cached_property
    def units(self) -> float:
        return float(self.counts.sum())

    @cached_property
    def defined(self) -> bool:
        return bool(np.isfinite(self.value) and np.isfinite(self.drops).all())

    @cached_property
    def residuals(self) -> Floats:
        """How far each row or group pulls the estimate up or down. Over all of them it sums to 0.

        For a mean of n rows, it is a row's distance from the mean, divided by n.
        """
        if is_flat(self.shares, self.counts):
            raw = (1 - self.shares[0]) * self.drops
            return raw - self.shares[0] * raw.sum()
        raw = (1 - self.shares) * self.drops
        return raw - self.shares * (self.counts * raw).sum()

    @cached_property
    def variance(self) -> float:
        """The estimate's variance, from leaving out each row or group in turn (the jackknife)."""
        if is_flat(self.shares, self.counts):
            return float((self.residuals**2).sum() / (1 - self.shares[0]))
        return float((self.counts * self.residuals**2 / (1 - self.shares)).sum())

    @cached_property
    def df(self) -> float:
        return effective_df(self.shares, self.counts)


def effective_df(shares: Floats, counts: Floats) -> float:
    """Return how much independent data some groups of rows amount to (the degrees of freedom).

    It is n − 1 for n groups of equal size, and less if a few large groups dominate. There are
    `counts[i]` groups that each hold the fraction `shares[i]` of the rows.
    """
    # The formula is from Bell and McCaffrey (2002).
    if counts.sum() < 2:
        return 0.0
    if is_flat(shares, counts):
        return float(counts.sum() - 1)
    leverage = shares**2 / (1 - shares)
    total = (counts * (shares**2 - leverage**2)).sum() + (counts * leverage).sum() ** 2
    return float(f"{1 / total:.10g}")
