"""Limits on how much data is fetched from a query engine."""

COLLECTED_ROWS = 10_000_000
"""The most rows, over all sources, that may be read into memory."""

PREVIEW_ROWS = 10_000
"""How many of each table's first rows are read to give the columns their roles."""

SAMPLED_ROWS = 20_000
"""The size of the sample on which the checks run."""

CELLS = 10_000_000
"""The most rows of counts or sums that one query may return."""

PATTERNS = 1_000_000
"""The most distinct rows that are fetched with their counts, to spare further passes."""

CLASSES = 10_000
"""The most distinct values in a column of classes."""

TERMS = 64
"""The most continuous values in a row. The engine adds up the product of every two."""


class NeedsRows(Exception):
    """Raised when a request needs all the rows in memory, not just a query's counts and sums.

    `what` names the request, such as "several runs". `remedy` says what to do instead.
    """

    def __init__(self, what: str, remedy: str) -> None:
        super().__init__(what)
        self.remedy = remedy
