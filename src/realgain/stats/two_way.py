"""Tests whether two models differ, allowing for chance in both training and the test examples."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from realgain.arrays import Floats
from realgain.stats.inference import Inference
from realgain.stats.influence import Influence
from realgain.stats.split_rule import Part, equivalent_df, split_t
from realgain.stats.student import FEW_RUNS, t_power


def pseudo_values(runs: Sequence[Influence]) -> Floats:
    """Return a score for each training run (row) on each example or group of examples (column).

    This works even for a metric such as F1: each row averages to that run's metric.
    """
    # These are jackknife pseudo-values, whose spread gives the metric's uncertainty. If the metric
    # is a mean over single examples, they are the plain scores.
    rows = []
    for run in runs:
        scaled = run.residuals / np.sqrt(1 - run.shares)
        rows.append(run.value + math.sqrt(run.units * (run.units - 1)) * (scaled - scaled.mean()))
    return np.array(rows)


@dataclass(frozen=True)
class TwoWayNoise:
    """How much of the noise in two models' score difference comes from each source.

    The sources are training runs (`seeds`), test examples (`units`) and the rest (`residual`).
    """

    # The variances are the mean squares of a two-way ANOVA, each divided by the number of scores.
    runs: Floats
    """The number of runs behind each entry of `seeds` and `residual`."""
    seeds: Floats
    residual: Floats
    units: float
    unit_df: float

    @property
    def variance(self) -> float:
        return float(self.seeds.sum() + max(self.units - self.residual.sum(), 0))

    @property
    def standard_error(self) -> float:
        return math.sqrt(self.variance)

    @property
    def df(self) -> float:
        """The degrees of freedom for the t-test of whether two models' scores differ."""
        # Satterthwaite's formula. With fewer than `FEW_RUNS` training runs, only the test examples
        # count here, and `few_runs` gives the seeds' degrees of freedom.
        if self.few_runs:
            return self.unit_df
        by_runs = (self.seeds**2 + self.residual**2 / self.unit_df) / (self.runs - 1)
        return max(1.0, self.variance**2 / float(by_runs.sum() + self.units**2 / self.unit_df))

    @property
    def few_runs(self) -> tuple[Part, ...]:
        """The variance that training seeds add to each retrained model's score, if runs are few.

        Each item is (variance, degrees of freedom). Empty if every model that was trained more than
        once has at least `FEW_RUNS` runs.
        """
        # With so few runs these are too uncertain to pool, so `split_t` takes them separately.
        if self.runs.round(9).min(initial=FEW_RUNS) >= FEW_RUNS:
            return ()
        return tuple(map(Part, self.seeds.tolist(), np.maximum(self.runs - 1, 1).tolist()))

    @property
    def parts(self) -> tuple[Part, ...]:
        rest = self.variance - sum(part.variance for part in self.few_runs)
        return (*self.few_runs, Part(max(rest, 0), self.df))

    @property
    def seed_share(self) -> float:
        """The fraction of the variance due to training seeds, which more examples cannot remove."""
        return float(np.maximum(self.seeds - self.residual, 0).sum()) / self.variance

    def scaled(self, *, units: float = 1.0, runs: float = 1.0) -> "TwoWayNoise":
        """Predict the variances if there were more examples or runs; `runs=2` doubles the runs.

        `units` multiplies the number of examples in the same way.
        """
        shared = np.minimum(self.residual, self.seeds)
        residual = shared / (units * runs)
        return TwoWayNoise(
            runs=self.runs * runs,
            seeds=(self.seeds - shared) / runs + residual,
            residual=residual,
            units=max(self.units - self.residual.sum(), 0) / units + float(residual.sum()),
            unit_df=max((self.unit_df + 1) * units - 1, 1e-9),
        )

    def power(self, difference: float, level: float, scale: float = 1.0) -> float:
        noise = self.scaled(units=scale)
        df = equivalent_df(noise.parts, level)
        return t_power(abs(difference) / noise.standard_error, df, level)


def two_way_noise(terms: Sequence[Floats], unit_df: float) -> TwoWayNoise:
    """Split the variance of two models' score difference between training runs and test examples.

    Each table in `terms` has scores, with a row for each run and a column for each example.
    `unit_df` is about the number of examples minus 1.
    """
    # Pass the candidate's scores and the baseline's negated, or one table of differences if they
    # share seeds.
    # The tables' runs must be independent, and their means must add up to the difference.
    size = terms[0].shape[1]
    retrained = [table for table in terms if len(table) > 1]
    runs = np.array([len(table) for table in retrained], dtype=float)
    seeds = [table.mean(axis=1).var(ddof=1) for table in retrained]
    residual = [
        (table - table.mean(axis=0)).var(axis=1, ddof=1).sum() / (len(table) - 1)
        for table in retrained
    ]
    by_seeds, by_residual = np.array(seeds) / runs, np.array(residual) / (runs * size)
    return TwoWayNoise(
        runs=runs,
        # Counts can tie by chance, and runs that differ row by row are not free of noise.
        seeds=np.where(by_seeds > 1e-12 * by_residual, by_seeds, by_residual),
        residual=by_residual,
        units=float(np.sum([table.mean(axis=0) for table in terms], axis=0).var(ddof=1)) / size,
        unit_df=unit_df,
    )


def two_way_t(estimate: float, noise: TwoWayNoise) -> Inference:
    result = split_t("two-way-t", estimate, noise.parts)
    return replace(result, noise=noise, seed_share=noise.seed_share)
