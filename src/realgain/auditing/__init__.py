"""Find copies and leaks among the inputs. Nothing here sees a model's output."""

from realgain.auditing.examination import examine
from realgain.auditing.findings import Findings
from realgain.auditing.id_names import id_like_columns

__all__ = ["Findings", "examine", "id_like_columns"]
