"""Tests whether one model is really better than another, or the difference is just noise."""

import importlib
from typing import TYPE_CHECKING

from realgain.version import __version__ as __version__

# Each name's module. It loads on first use, so that the command line is ready for Ctrl-C by the
# time that NumPy and Polars load.
_MODULES = {
    "AuditResult": "results",
    "HistoryResult": "results",
    "InputError": "errors",
    "Metric": "metrics.custom",
    "PlanResult": "results",
    "Result": "results",
    "audit": "api.auditing",
    "claim": "api.claims",
    "compare": "api.comparing",
    "compare_estimators": "api.estimators",
    "history": "api.history",
    "load": "results",
    "plan": "api.planning",
    "race": "api.racing",
    "rank": "api.comparing",
}

if TYPE_CHECKING:
    from realgain.api.auditing import audit as audit
    from realgain.api.claims import claim as claim
    from realgain.api.comparing import compare as compare
    from realgain.api.comparing import rank as rank
    from realgain.api.estimators import compare_estimators as compare_estimators
    from realgain.api.history import history as history
    from realgain.api.planning import plan as plan
    from realgain.api.racing import race as race
    from realgain.errors import InputError as InputError
    from realgain.metrics.custom import Metric as Metric
    from realgain.results import AuditResult as AuditResult
    from realgain.results import HistoryResult as HistoryResult
    from realgain.results import PlanResult as PlanResult
    from realgain.results import Result as Result
    from realgain.results import load as load
else:
    __all__ = sorted([*_MODULES, "__version__"])

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module 'realgain' has no attribute {name!r}")
        return getattr(importlib.import_module(f"realgain.{_MODULES[name]}"), name)

    def __dir__():
        return sorted({*globals(), *_MODULES})
