"""Defines requests to rerun a comparison on data with a suspected input mistake corrected."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from realgain.analysis.analysis import Analysis
from realgain.analysis.pairs import Scope
from realgain.arrays import Bools
from realgain.findings import Reading


@dataclass(frozen=True)
class OtherAnalysis(Reading):
    """A request to rerun the comparison on edited data, such as with leaked rows removed.

    A check makes one to see whether a suspected mistake in the input changes the verdict.
    """

    analysis: Analysis
    keep: Bools | None = None
    """The examples to compare on. None for all."""


@dataclass(frozen=True)
class OtherScopes(Reading):
    """A request to rerun the comparison on corrected data, which is built only when needed.

    Calling `scopes` builds it: one `Scope` (the data to test) for each metric and slice.
    """

    scopes: Callable[[], list[Scope]]
    options: Mapping[str, object] = field(default_factory=dict)
    """Keywords that change how they are judged: `test` or `min_effect`."""
