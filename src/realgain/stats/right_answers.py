"""Finds how significant the difference between two accuracies could be, without per-row results."""

from dataclasses import dataclass, replace

from realgain.stats.binomial import binomial_cdf
from realgain.stats.inference import Inference, Interval
from realgain.stats.mcnemar import Disagreement, mcnemar


@dataclass(frozen=True)
class RightAnswers:
    """Holds how many rows each of two models may have got right, given its rounded accuracy."""

    baseline: range
    candidate: range
    rows: int

    @property
    def least_gap(self) -> int:
        """The smallest lead, in correct rows, that the two rounded accuracies allow."""
        behind, ahead = self._in_order
        return max(ahead[0] - behind[-1], 0)

    @property
    def most_losses(self) -> int:
        """The most rows that the better model could have got wrong while the other got them right.

        Only their rounded accuracies are known; these are assumed as close as rounding allows.
        """
        behind, ahead = self._in_order
        return min(behind[-1], self.rows - ahead[0])

    @property
    def _in_order(self) -> list[range]:
        return sorted([self.baseline, self.candidate], key=lambda counts: counts[0] + counts[-1])

    def worst_case(self) -> Inference:
        """Test whether two accuracies differ, assuming the per-row results least likely to show it.

        That is when the models disagree on as many rows as possible. It uses McNemar's test.
        """
        lowest = self._disagreeing(self.baseline[-1], self.candidate[0])
        highest = self._disagreeing(self.baseline[0], self.candidate[-1])

        def interval(level: float) -> Interval | None:
            low, high = lowest.interval(level), highest.interval(level)
            return low and high and (low[0], high[1])

        nearest = min(lowest, highest, key=lambda each: abs(each.estimate))
        return replace(nearest, p_value=self.p_value(self.most_losses), interval=interval)

    def best_p(self) -> float:
        """Return the smallest possible p-value for the difference between two rounded accuracies.

        It assumes the widest lead that rounding allows, and that the better model is right on every
        row where the other is.
        """
        behind, ahead = self._in_order
        return min(1.0, 2.0 ** (1 - (ahead[-1] - behind[0])))

    def p_value(self, losses: int) -> float:
        """Return the p-value for whether two accuracies differ, by McNemar's exact test.

        `losses` is the number of rows where the better model is wrong and the other is right. The
        accuracies are taken to be as close together as their rounding allows.
        """
        return min(1.0, 2 * float(binomial_cdf(losses, 2 * losses + self.least_gap, 0.5)))

    def most_significant_losses(self, level: float) -> int | None:
        """Return the most rows the better model can lose and still be significantly more accurate.

        It loses a row by being wrong where the other model is right. Significant means p < `level`.
        Returns None if the lead is not significant even with no rows lost.
        """
        below, above = -1, self.most_losses + 1
        while above - below > 1:
            middle = (below + above) // 2
            below, above = (middle, above) if self.p_value(middle) < level else (below, middle)
        return below if below >= 0 else None

    def _disagreeing(self, baseline: int, candidate: int) -> Inference:
        only_baseline = min(baseline, self.rows - candidate)
        return mcnemar(Disagreement(only_baseline, only_baseline + candidate - baseline, self.rows))
