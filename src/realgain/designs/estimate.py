"""Defines `Estimate`: a score and its variance, which can be combined across tasks and slices."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from realgain.arrays import Floats, Ints
from realgain.designs.sample import Sample
from realgain.stats.inference import Inference
from realgain.stats.influence import effective_df
from realgain.stats.split_rule import Part, equivalent_df, split_t

# Enough to know a variance to within 5%.
RESAMPLES = 1000

ErrorTerms = tuple[Ints, Floats]
"""Units, numbered as in the whole test set, and each one's part in the error of a value."""

# The kinds of unit that slices and tasks may share.
GROUP, SECOND_GROUP, RUN, BASELINE_RUN, PART, COSINE = range(6)

FRAGILE = "the metric is undefined once a single unit is left out"


def error_terms(values: Floats) -> ErrorTerms:
    """Return two arrays: each value's index, and its scaled distance from the values' mean."""
    # The distances are scaled so that their squares add up to the variance of the mean.
    size = len(values)
    return np.arange(size), (values - values.mean()) / math.sqrt(size * (size - 1))


@dataclass(frozen=True)
class Estimate:
    """A score, or a difference of two scores, together with how uncertain it is."""

    value: float
    variance: float
    df: float
    """The degrees of freedom of the variance, less its `rough` parts."""
    shared: Mapping[int, ErrorTerms] = field(default_factory=dict)
    """By kind of unit, such as GROUP or RUN: the errors that other slices may share."""
    rough: tuple[Part, ...] = ()
    """Parts of the variance that rest on a few units, and get the split rule."""
    why_not: str = FRAGILE
    """Why there is no variance, if it is NaN."""

    @classmethod
    def of(
        cls, sample: Sample, model: str, baseline: str | None, codes: tuple[int, Ints] | None = None
    ) -> "Estimate":
        """Return `model`'s score, minus `baseline`'s if given, and how uncertain that number is.

        `codes` identifies the groups of rows used, so that overlap between estimates can be found.
        """
        # The variance comes from the jackknife or, if the metric is not smooth, the bootstrap.
        if sample.metric.smooth:
            own = sample.gap(baseline, model) if baseline else sample.influence(model)
            if own.units < 2 or not own.defined:
                return cls(own.value, np.nan, 0)
            if codes is None or len(codes[1]) != len(own.drops):
                return cls(own.value, own.variance, own.df)
            # `codes` is, say, (GROUP, each group's id). `covariance` finds shared groups by it.
            terms = own.residuals * np.sqrt(own.counts / (1 - own.shares))
            return cls(own.value, own.variance, own.df, {codes[0]: (codes[1], terms)})
        models = [baseline, model] if baseline else [model]
        resampled, units = sample.only(models, RESAMPLES).resampled, sample.units
        values = resampled[model] - (resampled[baseline] if baseline else 0)
        values, df = values[np.isfinite(values)], effective_df(units.shares, units.counts)
        variance = float(values.var()) * (df + 1) / df if len(values) and df else np.nan
        return cls(sample.value(model) - (sample.value(baseline) if baseline else 0), variance, df)

    def at_least(self, floor: "Estimate") -> "Estimate":
        """Return a copy whose variance is no smaller than that of `floor`."""
        return replace(self, variance=floor.variance) if floor.variance > self.variance else self

    def scaled(self, factor: float, df: float) -> "Estimate":
        """Return a copy with the variance multiplied by `factor`.

        `df` says how much data the new variance was measured from: about the sample size minus 1.
        """
        shared = {k: (units, terms * factor**0.5) for k, (units, terms) in self.shared.items()}
        return Estimate(self.value, self.variance * factor, df, shared)

    @property
    def parts(self) -> tuple[Part, ...]:
        """This estimate's variance, split by cause, such as training runs and test examples."""
        rest = self.variance - sum(part.variance for part in self.rough)
        return (*self.rough, Part(max(rest, 0), self.df))

    @property
    def overall_df(self) -> float:
        """How much data the variance was measured from: about n − 1 for n independent examples.

        Statisticians call this the degrees of freedom. The fewer, the less the variance is trusted.
        """
        # With this number, a plain t-test is as cautious as the `t_test` method.
        return equivalent_df(self.parts)

    def t_test(self, test: str) -> Inference:
        return split_t(test, self.value, self.parts)

    @property
    def defined(self) -> bool:
        return bool(np.isfinite([self.value, self.variance]).all() and self.df > 0)


def covariance(estimates: Sequence[Estimate]) -> Floats:
    """Return the covariance matrix of `estimates`, such as one for each slice.

    Two estimates are correlated if they were computed from some of the same groups or runs.
    """
    result = np.zeros((len(estimates), len(estimates)))
    for kind in shared_kinds(estimates):
        from scipy.sparse import csr_array

        units, terms = zip(*(each.shared[kind] for each in estimates), strict=True)
        rows = np.repeat(np.arange(len(estimates)), [len(each) for each in units])
        table = csr_array((np.concatenate(terms), (rows, np.concatenate(units))))
        result += (table @ table.T).toarray()
    np.fill_diagonal(result, [each.variance for each in estimates])
    return result


def shared_kinds(estimates: Sequence[Estimate]) -> list[int]:
    """Return the sources of chance variation that all the `estimates` have in common.

    Each is a constant, such as `GROUP` (which groups were sampled) or `RUN` (luck in training).
    """
    return [kind for kind in estimates[0].shared if all(kind in each.shared for each in estimates)]
