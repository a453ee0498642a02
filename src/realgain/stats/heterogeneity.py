"""Tests whether several estimates share one true value, and finds those that stand out."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, chdtri, fdtrc, stdtr

from realgain.arrays import Floats, Ints

# A variance on this many degrees of freedom is trusted as much as the pooled one.
_POOLED_DF = 100
# Bartlett's test alone takes right/wrong samples with few disagreements for unequal, so the
# variances must also be this far apart.
_UNEQUAL_RATIO, _UNEQUAL_LEVEL = 20, 1e-4


@dataclass(frozen=True)
class Heterogeneity:
    statistic: float
    """The chi-squared value with the same p. For large independent estimates, Cochran's Q."""
    df: int
    p_value: float


@dataclass(frozen=True)
class Estimates:
    values: Floats
    covariance: Floats
    dfs: Floats
    """The degrees of freedom of each variance."""

    def take(self, index: Ints) -> "Estimates":
        return Estimates(self.values[index], self.covariance[np.ix_(index, index)], self.dfs[index])

    def heterogeneity(self) -> Heterogeneity:
        """Test whether the estimates, such as one for each task, differ by more than chance."""
        # An estimate from few rows can have a small variance by luck, so the test is also run with
        # typical variances, and the larger p-value counts. Clearly unequal variances get Welch's
        # ANOVA.
        own, steadied = np.diag(self.covariance), self._steadied_variances()
        factors = np.sqrt(steadied / np.where(own > 0, own, np.inf))
        typical = self.covariance * np.outer(factors, factors)
        np.fill_diagonal(typical, steadied)
        p, ratio = max(
            self._spread(self.covariance, self.dfs), self._spread(typical, self.dfs + _POOLED_DF)
        )
        if self._are_unequal() and np.array_equal(self.covariance, np.diag(own)):
            p, ratio = self._welch(steadied)
        df = len(self.values) - 1
        return Heterogeneity(float(chdtri(df, p)) if p > 1e-300 else df * ratio, df, p)

    def _welch(self, variances: Floats) -> tuple[float, float]:
        """Test whether estimates with unequal `variances` differ by more than chance.

        Return the p-value and the F statistic. This is Welch's (1951) ANOVA.
        """
        weights, size = 1 / variances, len(variances)
        shares = weights / weights.sum()
        unsure = float(((1 - shares) ** 2 / self.dfs).sum()) / (size**2 - 1)
        spread = float(weights @ (self.values - shares @ self.values) ** 2) / (size - 1)
        ratio = spread / (1 + 2 * (size - 2) * unsure)
        return float(fdtrc(size - 1, 1 / (3 * unsure), ratio)), ratio

    def _are_unequal(self) -> bool:
        """Whether the data behind one estimate vary far more than those behind another.

        The variances must be `_UNEQUAL_RATIO` times apart, and differ by Bartlett's test too.
        """
        varies = np.diag(self.covariance) > 0
        spreads, dfs = (np.diag(self.covariance) * (self.dfs + 1))[varies], self.dfs[varies]
        if len(spreads) < 2 or spreads.max() < _UNEQUAL_RATIO * spreads.min():
            return False
        statistic = dfs @ np.log(np.average(spreads, weights=dfs) / spreads)
        statistic /= 1 + ((1 / dfs).sum() - 1 / dfs.sum()) / (3 * (len(dfs) - 1))
        return bool(chdtrc(len(dfs) - 1, statistic) < _UNEQUAL_LEVEL)

    def _spread(self, covariance: Floats, dfs: Floats) -> tuple[float, float]:
        """Test whether the estimates, such as one for each task, differ by more than chance.

        Return (p-value, their scatter / the scatter expected by chance). `covariance` says how
        noisy they are, alone and together, and `dfs` roughly how much data is behind each.
        """
        # Box (1954). It inverts no matrix, so it works even with fewer examples than estimates.
        weights = 1 / self._steadied_variances()
        shares = weights / weights.sum()
        expected = weights[:, None] * (covariance - shares @ covariance)
        total, squares = np.trace(expected), expected * expected.T
        if total < 1e-9:
            return 0.0 if np.ptp(self.values) ** 2 * weights.min() > 1e-9 else 1.0, 0.0
        ratio = float(weights @ (self.values - shares @ self.values) ** 2 / total)
        # Values that share no units have a covariance of exactly zero, which is no estimate.
        noise = np.abs(squares) / np.minimum.outer(dfs, dfs) * (covariance != 0)
        return float(fdtrc(total**2 / squares.sum(), total**2 / noise.sum(), ratio)), ratio

    def standouts(self, alpha: float) -> list[int]:
        """Return the indexes of estimates that clearly differ from the rest, clearest first."""
        # The test is corrected by Bonferroni's bound. Each value is set aside before the next is
        # sought, or one outlier would make all stand out.
        rest, found = np.arange(len(self.values)), []
        while len(rest) > 2 and (remaining := self.take(rest)).heterogeneity().p_value < alpha:
            p_values, sizes = remaining._against_the_rest()
            clearest = int(np.lexsort((-np.abs(sizes), p_values))[0])
            # It must not owe its place to an outlier on the other side.
            opposite = int(np.argmin(sizes * np.sign(sizes[clearest])))
            without = self.take(np.delete(rest, opposite))._against_the_rest()[0]
            if (
                max(p_values[clearest] * len(rest), without[clearest - (opposite < clearest)])
                >= alpha
            ):
                break
            found.append(int(rest[clearest]))
            rest = np.delete(rest, clearest)
        return found

    def _against_the_rest(self) -> tuple[Floats, Floats]:
        """Test whether each estimate differs from the mean of the others.

        Return two arrays with an entry for each estimate: the p-values and the t statistics.
        """
        steadied, own = self._steadied_variances(), np.diag(self.covariance)
        others = (1 - np.eye(len(own))) / steadied
        contrasts = np.eye(len(own)) - others / others.sum(axis=1, keepdims=True)
        # A small sample that looks steady by chance must not stand out for that.
        covariance = self.covariance + np.diag(np.maximum(steadied - own, 0))
        variances = ((contrasts @ covariance) * contrasts).sum(axis=1)
        sizes = contrasts @ self.values / np.sqrt(np.maximum(variances, 1e-12 * steadied))
        parts = contrasts**2 * np.diag(covariance)
        dfs = parts.sum(axis=1) ** 2 / (parts**2 / self.dfs).sum(axis=1)
        return 2 * stdtr(np.minimum(dfs, self.dfs), -np.abs(sizes)), sizes

    def _steadied_variances(self) -> Floats:
        """Return each estimate's variance, pulled towards the average so that none is tiny by luck.

        If the variances clearly differ, they are kept, and only zeros are replaced.
        """
        own, sizes = np.diag(self.covariance), self.dfs + 1
        if self._are_unequal():
            return np.where(own > 0, own, np.median((own * sizes)[own > 0]) / sizes)
        pooled = np.average(own * sizes, weights=self.dfs) / sizes
        return (self.dfs * own + _POOLED_DF * pooled) / (self.dfs + _POOLED_DF)
