"""Works out how large a gain a model must show to pass a condition such as `--require better`."""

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
    """Whether `demand` asks for `better`, `matters` or `not-worse` on this metric.

    A demand is a pass/fail condition that the user set, as in `--require better`.
    """
    asked = demand.metric
    spelled = known.name if (known := built_in(asked)) else asked
    is_meant = asked in ("", metric) or spelled in (metric, metric.partition("@")[0])
    return demand.what in _GAINS and is_meant


def strictest_gate(metric: str, options: Options) -> Gate | None:
    """Return the user's hardest pass/fail condition on the gain in `metric`, or None.

    For example, `better` is harder to pass than `not-worse`.
    """
    gates = [
        Gate(_GAINS[each.what] * (options.min_effect_for(metric) or 0), each.what)
        for each in map(Demand.of, options.require)
        if is_a_gate_on(metric, each)
    ]
    return max(gates, default=None)
