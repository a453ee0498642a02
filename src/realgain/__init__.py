"""Is this model really better than that one, or is the gap noise?"""

from realgain.api.auditing import audit
from realgain.api.comparing import compare, rank
from realgain.api.estimators import compare_estimators
from realgain.api.planning import plan
from realgain.errors import InputError
from realgain.metrics.custom import Metric
from realgain.results import AuditResult, PlanResult, Result, load
from realgain.version import __version__

__all__ = [
    "AuditResult",
    "InputError",
    "Metric",
    "PlanResult",
    "Result",
    "__version__",
    "audit",
    "compare",
    "compare_estimators",
    "load",
    "plan",
    "rank",
]
