"""Choose the pairs of models to compare, and test each pair on each metric.

Pairs are also tested on slices: parts of the test set, such as the rows in French.
"""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from realgain.analysis.standings import standings
from realgain.arrays import Ints
from realgain.designs import TESTS
from realgain.designs.base import Design
from realgain.designs.hypothesis_test import HypothesisTest
from realgain.errors import InputError
from realgain.flags import flag
from realgain.options import MOST_RESAMPLES, Options
from realgain.options.demands import Demand
from realgain.options.kinds import Share
from realgain.phrases import count
from realgain.stats.inference import Inference, less_certain, no_verdict
from realgain.stats.resampling import EarlyStop, Resampling

# With fewer, even a unanimous slice is no evidence at the 5% level.
_LEAST_SLICE_ROWS = 6
_SMALLEST_VALUE = 1e-70
_USUAL_RESAMPLES = 10_000
# These place each end of a 95% interval to within about 2% of its width.
_EARLY_RESAMPLES = 1_600
# The largest family for which the usual resamples reach Bonferroni's level at 5%.
_LARGEST_UNSHARED = 25

Pair = tuple[str, str]
"""A baseline and a candidate."""


@dataclass(frozen=True, eq=False)
class Scope:
    """What models are compared on: one metric, on all rows or a subset, like those in French."""

    design: Design
    slice: str | None = None
    examples: Ints | None = None
    """Where the design's `residuals` belong among those of the whole. None if not known."""
    others: tuple[Design, ...] = ()
    """Other views of which rows are independent. A test is no surer than it is under these."""
    parts: Callable[[], Mapping[str, Design]] = dict
    """Builds a design for each data set on its own, for the grid."""

    def infer_many(self, pairs: Sequence[Pair]) -> dict[Pair, Inference]:
        """Test many pairs of models in one fast batch, and return the results by pair.

        Pairs whose default test cannot be batched are left out.
        """
        ready = self.design.shortcuts.infer_many(pairs)
        for other in self.others if ready else ():
            floors = other.shortcuts.infer_many(pairs)
            ready = {
                pair: less_certain(result, floors.get(pair) or other.infer(None, *pair))
                for pair, result in ready.items()
            }
        return ready


@dataclass(frozen=True, eq=False)
class PairTest:
    """The result of testing one model against another on one metric.

    It does not yet allow for the lucky wins that come from running many tests.
    """

    scope: Scope
    baseline: str
    candidate: str
    inference: Inference

    @classmethod
    def run(cls, scope: Scope, test: str | None, baseline: str, candidate: str) -> "PairTest":
        design = scope.design
        if reason := _obstacle(scope, baseline, candidate):
            name = test or design.noise.default_test(baseline, candidate).name
            inference = no_verdict(name, design.value(candidate) - design.value(baseline), reason)
        else:
            inference = design.infer(TESTS[test] if test else None, baseline, candidate)
            for other in scope.others if test is None else ():
                inference = less_certain(inference, other.infer(None, baseline, candidate))
        return cls(scope, baseline, candidate, inference)

    def without_verdict(self, reason: str) -> "PairTest":
        return replace(self, inference=no_verdict(self.inference.test, math.nan, reason))

    @property
    def why_no_verdict(self) -> str:
        return str(self.inference.no_verdict)

    @property
    def design(self) -> Design:
        return self.scope.design

    @property
    def models(self) -> tuple[str, str]:
        return self.baseline, self.candidate

    @property
    def test(self) -> HypothesisTest:
        return TESTS[self.inference.test]


def is_too_small(value: float) -> bool:
    """Whether a value is not zero, but so tiny that a test's arithmetic on it would underflow."""
    return 0 < abs(value) < _SMALLEST_VALUE


def _obstacle(scope: Scope, *models: str) -> str | None:
    design = scope.design
    if scope.slice is not None and design.unit != "run" and design.rows < _LEAST_SLICE_ROWS:
        return f"the slice has only {count(design.rows, 'row')}"
    if not is_too_small(max(abs(design.value(name)) for name in models)):
        return None
    reason = f"the values of {design.metric.name} are under {_SMALLEST_VALUE:g}, too small to test"
    if scope.slice is None:
        raise InputError(f"Here {reason}. Multiply them by a constant, or take their logarithms.")
    return reason


@dataclass(frozen=True)
class ModelPairs:
    """Chooses the pairs of models to test.

    Each candidate is paired with the baseline or, for a leaderboard, with every other model.
    """

    models: list[str]
    """The baseline first."""
    all_pairs: bool
    tried: int | None = None
    """Candidates in all, shown or not. With `all_pairs`, models in all."""

    def __post_init__(self) -> None:
        if self.tried is not None and self.tried < self.shown:
            raise InputError(
                f"{flag('tried', self.tried)} is fewer than the {self.shown} that are compared "
                "here. Count every one that was tried, these included."
            )

    @property
    def shown(self) -> int:
        return len(self.models) - (not self.all_pairs)

    def within(self, scope: Scope) -> list[tuple[str, str]]:
        """Return the (baseline, candidate) pairs of model names to test.

        On a leaderboard that is every pair, as (lower-ranked model, higher-ranked model).
        """
        if not self.all_pairs:
            return [(self.models[0], candidate) for candidate in self.models[1:]]
        places = standings(scope.design, self.models)
        return [(lower, higher) for higher, lower in itertools.combinations(places, 2)]

    def family_size(self, scopes: int) -> int:
        tried = self.tried or self.shown
        return scopes * (math.comb(tried, 2) if self.all_pairs else tried)

    def resampling(self, scopes: int, options: Options) -> Resampling:
        """Decide how many random samples of the data each test draws to measure the noise.

        `scopes` is the number of metrics and subsets of the rows that each pair is tested on.
        """
        # More comparisons need smaller p-values, which take more resamples to reach.
        size = 1 if options.correction == "none" else self.family_size(scopes)
        needed = round(20 * size / options.alpha)
        default = min(max(_USUAL_RESAMPLES, needed), MOST_RESAMPLES)
        is_shared = size > _LARGEST_UNSHARED and options.correction in (None, "max-t")
        shared = (options.resamples or _USUAL_RESAMPLES) if is_shared else None
        stop = _early_stop(max(_EARLY_RESAMPLES, needed), options.alpha / size, options)
        return Resampling(options.resamples or default, options.seed, shared, stop)


def _early_stop(resamples: int, strictest: float, options: Options) -> EarlyStop | None:
    """Return the rule that lets a test stop drawing random samples once its answer is clear.

    Returns None if it must draw them all, as when the user chose how many.
    """
    # With these options, the p-value that it takes to pass is not known yet.
    is_set_later = options.best or options.history is not None or options.planned is not None
    if options.resamples or is_set_later or any(Demand.of(r).is_floor for r in options.require):
        return None
    given = options.min_effect
    sizes = given.values() if isinstance(given, dict) else [given] if given else []
    margins = tuple(size for size in sizes if not isinstance(size, Share))
    shares = tuple(size for size in sizes if isinstance(size, Share))
    # `strictest` is the smallest p-value threshold that a comparison may have to meet.
    return EarlyStop(resamples, options.alpha, strictest, margins, shares)
