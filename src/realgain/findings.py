"""Defines what checks return: a line for the report, or a suspected mistake in the input."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from realgain.records import Check


@dataclass(frozen=True)
class Reading:
    """Another way to interpret the user's input, such as with the classes renumbered.

    The comparison can be rerun that way, to see if its verdict holds. Subclasses say how.
    """

    words: str
    """The reading as a phrase: `with the classes of new renumbered`."""


@dataclass(frozen=True)
class OtherOptions(Reading):
    """An instruction to rerun the model comparison with other options, such as another label."""

    options: Mapping[str, object]
    """Keywords of `compare`, such as {"label": "revenue"} or {"metric": "balanced-accuracy"}."""


@dataclass(frozen=True)
class OtherSources(Reading):
    """An instruction to rerun the model comparison on altered copies of the input tables."""

    sources: Callable[[], Sequence[object]]


@dataclass(frozen=True, kw_only=True)
class Doubt:
    """A suspected mistake in the input, such as misnumbered classes.

    By default, realgain then does not say which model is better, unless it can rerun the comparison
    with the mistake corrected (`reading`) and gets the same answer.
    """

    code: str = "outputs"
    """The line of the checklist, which is also the code that `--accept` takes."""
    headline: str
    """The suspicion as a short clause: `new may number the classes another way`."""
    message: str
    """The evidence, in sentences."""
    remedy: str
    reading: Reading | None = None
    models: tuple[str, ...] = ()
    """The models that it is about. Empty for all."""
    metric: str | None = None
    """The metric that it is about. None for all."""
    spared: tuple[str, ...] = ()
    """The slices that it is not about."""
    quiet: bool = False
    """Report it only if the other reading changes a result. For readings tried routinely."""
    only_reversal: bool = False
    """Count it only if the other reading turns a win into a loss, or the reverse.

    For readings that are unlikely.
    """
    withholds: bool = True
    """Whether it removes the verdict. If False, the verdict is shown but fails any gate.

    For numbers that the user asked for, or weak evidence.
    """


Finding = Check | Doubt


def note(message: str, code: str = "outputs") -> Check:
    """Return an informational message for the report, as a passed check that is always shown."""
    return Check(code, "pass", message, shown=True)
