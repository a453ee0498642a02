"""Defines the built-in metrics, with a module for each kind of model output, such as text.

The metrics do not depend on any statistical test, or on how the data is stored.
"""

from realgain.metrics import (
    classification,
    detection,
    entities,
    probability,
    regression,
    retrieval,
    sampled,
    survival,
    text,
)

_KINDS = (
    classification,
    probability,
    survival,
    regression,
    text,
    entities,
    retrieval,
    detection,
    sampled,
)

METRICS = {metric.name: metric for kind in _KINDS for metric in kind.METRICS}
"""A metric with a parameter is listed at a usual value, and gives the others by `with_value`."""
