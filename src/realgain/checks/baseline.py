"""Checks that the old and the new model were not given in the wrong order."""

from collections.abc import Iterator, Sequence

from realgain.findings import Doubt
from realgain.flags import flag
from realgain.options import Options
from realgain.options.demands import demands_scores
from realgain.vocabulary.models import named_baseline


def doubt_baseline(models: Sequence[str], options: Options) -> Iterator[Doubt]:
    """Flag a suspected mistake (`Doubt`) if the names suggest the old and new models are swapped.

    The first of `models` is taken as the old one. This is checked only if the user set pass/fail
    requirements on the scores, and the `Doubt` makes those requirements fail.
    """
    if options.baseline is not None or options.models or not demands_scores(options.require):
        return
    if (other := named_baseline(models)) is not None:
        yield Doubt(
            headline=f"{models[0]} and {other} may have changed places",
            message=f"{models[0]} came first, so it is the baseline, and the gate judges {other}.",
            remedy=f"Add {flag('baseline', other)}, or {flag('baseline', models[0])} if this order "
            "is meant.",
            withholds=False,
        )
