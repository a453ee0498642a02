"""Works out how large a gain must be shown to meet `--require`, for an early stop or a plan."""

from typing import NamedTuple

from realgain.metrics.names import built_in
from realgain.options import Options
from realgain.options.demands import Demand

# In multiples of the smallest difference that matters.
_GAINS = {"better": 0, "matters": 1, "not-worse": -1}


class Gate(NamedTuple):
    gain: float
    """The interval must lie above this. Negative where some loss is allowed."""
    name: str


def is_a_gate_on(metric: str, demand: Demand) -> bool:
    """Whether the requirement is about the difference between the models in this metric."""
    asked = demand.metric
    spelled = known.name if (known := built_in(asked)) else asked
    is_meant = asked in ("", metric) or spelled in (metric, metric.partition("@")[0])
    return demand.what in _GAINS and is_meant


def strictest_gate(metric: str, options: Options) -> Gate | None:
    """Return the `--require` condition on `metric` that needs the largest gain, or None."""
    gates = [
        Gate(_GAINS[each.what] * (options.min_effect_for(metric) or 0), each.what)
        for each in map(Demand.of, options.require)
        if is_a_gate_on(metric, each)
    ]
    return max(gates, default=None)
