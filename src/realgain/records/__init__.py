"""The frozen dataclasses that hold results. Their fields are the keys of a result saved as JSON.

Import them from here, whichever module defines them.
"""

from realgain.page_records import CopyPair, PageDetails
from realgain.records.audits import Audit
from realgain.records.common import (
    CHECK_CODES,
    SCHEMA,
    Check,
    MetricInfo,
    Record,
    Requirement,
    Status,
    Verdict,
)
from realgain.records.comparisons import (
    Cell,
    Comparison,
    DesignInfo,
    HistoryUse,
    Interaction,
    ModelScore,
    Particulars,
    Practical,
    Ranking,
    Settings,
    Verdicts,
)
from realgain.records.histories import History, TestSetUse, Try
from realgain.records.plans import Plan, PlanSize
from realgain.roles import ColumnUse

__all__ = [
    "CHECK_CODES",
    "SCHEMA",
    "Audit",
    "Cell",
    "Check",
    "ColumnUse",
    "Comparison",
    "CopyPair",
    "DesignInfo",
    "History",
    "HistoryUse",
    "Interaction",
    "MetricInfo",
    "ModelScore",
    "PageDetails",
    "Particulars",
    "Plan",
    "PlanSize",
    "Practical",
    "Ranking",
    "Record",
    "Requirement",
    "Settings",
    "Status",
    "TestSetUse",
    "Try",
    "Verdict",
    "Verdicts",
]
