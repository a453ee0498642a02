"""Lets a file parser suggest another way to interpret a file, in case its first is wrong."""

from collections.abc import Callable
from dataclasses import dataclass

from realgain.findings import Reading
from realgain.readers.table import Table


@dataclass(frozen=True)
class ChangedTables(Reading):
    """Holds a function that corrects a suspected mistake in a table, such as misnumbered classes.

    The models are compared again on the corrected tables, to see whether the verdict changes.
    """

    change: Callable[[Table], Table]
