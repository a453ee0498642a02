"""The `Scorer` interface that every metric implements, and its inputs: outputs and groupings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from realgain.arrays import Bools, Floats, Ints, flat, indexes, is_flat


@dataclass(frozen=True, kw_only=True)
class Answers:
    """Holds one trained model's outputs, with their labels and weights, as arrays for a metric."""

    output: NDArray[Any]
    truth: NDArray[Any] | None = None
    example: Ints
    """The example that each answer belongs to, ascending."""
    weight: Floats
    """How many examples an answer stands for: 1/k for one of k draws."""
    classes: int = 0
    """How many classes the labels and all models' predictions have between them."""

    def take(self, keep: Bools) -> "Answers":
        """Return a copy with only the examples where the mask `keep` is true, renumbered from 0."""
        index = np.flatnonzero(keep[self.example])
        return replace(
            self,
            output=self.output[index],
            truth=None if self.truth is None else self.truth[index],
            example=np.cumsum(keep)[self.example[index]] - 1,
            weight=self.weight[index],
        )


def pooled(parts: Sequence[Answers], examples: int) -> Answers:
    """Concatenate several models' outputs and labels, as if from one model on a longer test set.

    `examples` is the size of the original test set.
    """
    truths = [part.truth for part in parts if part.truth is not None]
    return replace(
        parts[0],
        output=np.concatenate([part.output for part in parts]),
        truth=np.concatenate(truths) if truths else None,
        example=np.concatenate([part.example + i * examples for i, part in enumerate(parts)]),
        weight=np.concatenate([part.weight for part in parts]),
    )


@dataclass(frozen=True)
class Units:
    """Says which examples count together as one "unit", such as all the rows of one patient.

    Without such groups, each example is a unit of its own.
    """

    of_example: Ints
    sizes: Floats
    """How many examples are in one copy of each unit."""
    counts: Floats
    """How many identical units each stands for."""
    drawn: float | None = None
    """What each resample's weights add up to, if that is fixed. It saves a pass over them."""

    @classmethod
    def rows(cls, examples: int) -> "Units":
        """Return a grouping of this many examples in which each is a group of its own."""
        return cls(indexes(examples), flat(examples), flat(examples))

    @classmethod
    def groups(cls, codes: Ints) -> "Units":
        """Return a grouping in which the examples with the same value in `codes` form one group."""
        sizes = np.bincount(codes)
        present = sizes > 0
        return cls(
            (np.cumsum(present) - 1)[codes], sizes[present].astype(float), np.ones(present.sum())
        )

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def examples(self) -> float:
        return float((self.sizes * self.counts).sum())

    @cached_property
    def shares(self) -> Floats:
        if is_flat(self.sizes):
            return flat(len(self), self.sizes[0] / self.examples)
        return self.sizes / self.examples

    def are_answers(self, answers: Answers) -> bool:
        """Whether each model output in `answers` counts on its own, ungrouped and unweighted."""
        is_unweighted = is_flat(self.sizes, self.counts, answers.weight)
        return is_unweighted and answers.example is self.of_example

    def locate(self, answers: Answers) -> tuple[Ints, Floats]:
        """Return two arrays: for each model output, the index of its row or group, and its weight.

        Where identical rows were merged into one, the weight is that of a single copy.
        """
        if self.are_answers(answers):
            return answers.example, answers.weight
        unit = self.of_example[answers.example]
        return unit, answers.weight / self.counts[unit]


class Scorer(Protocol):
    """Computes a metric on one model's outputs: on all rows, on resamples, or with rows left out.

    An undefined value is NaN.
    """

    @property
    def value(self) -> float: ...

    def drops(self, units: Units) -> Floats:
        """Return how much the metric falls when each row or group is left out in turn.

        Where identical rows were merged into one, only a single copy is left out.
        """

    def resampler(self, units: Units) -> Callable[[Floats], Floats]:
        """Return a function that computes the metric on many random redraws of the test set.

        Its argument has a row per redraw, saying how much each row or group counts in that one.
        """


def ratio(numerator: Any, denominator: Any, otherwise: float = np.nan) -> Floats:
    """Return `numerator / denominator`, or `otherwise` where the denominator is about zero.

    Denominators are counts or sums of squares, which round-off can leave just off zero.
    """
    defined = np.abs(denominator) > 1e-9
    if np.ndim(defined) and defined.all():
        return numerator / denominator
    return np.where(defined, numerator / np.where(defined, denominator, 1), otherwise)
