"""The base class that lets a comparison use data held in memory or in a query engine alike."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence

from realgain.analysis.family import Family
from realgain.analysis.pairs import ModelPairs, Scope
from realgain.analysis.readings import OtherScopes
from realgain.errors import InputError
from realgain.findings import Finding, Reading
from realgain.page_records import CopyPair, PageDetails
from realgain.records import DesignInfo
from realgain.roles import ColumnUse


class Backend(ABC):
    """The base class for holding the data to compare, in memory or in a query engine.

    It supplies the data for each metric (`scopes`), and runs the checks that need the raw rows.
    """

    pairs: ModelPairs
    scopes: list[Scope]
    """Each metric on the whole test set, followed by its slices."""
    roles: dict[str, str | list[str]]
    """The columns that were used, for the report."""
    columns: Sequence[ColumnUse] = ()
    stray_classes: Sequence[str] = ()
    copies: Sequence[CopyPair] = ()
    unchecked = "Not checked."
    """The message of a check about which `checks` says nothing."""

    @abstractmethod
    def checks(self, family: Family) -> Iterable[Finding]:
        """Check the raw rows for problems that the scores cannot show, and return the findings."""

    def scopes_under(self, reading: Reading) -> list[Scope]:
        """Return the data to test as it would be after a fix, such as renumbering the classes.

        `reading` describes the fix. Raises InputError if this backend cannot apply it.
        """
        # The caller tests the result, to see whether a suspected mistake changes the verdict.
        if isinstance(reading, OtherScopes):
            return reading.scopes()
        raise InputError(f"This input cannot be read {reading.words}.")

    def described(self, design: DesignInfo, family: Family) -> DesignInfo:
        """Return `design`, the report's summary of the evaluation, with this backend's additions.

        By default nothing is added.
        """
        return design

    def notes(self) -> list[str]:
        """Return extra sentences about the data, to show in every report."""
        return []

    def page_details(self, family: Family, featured: int) -> Callable[[], PageDetails]:
        """Return a function that builds the HTML page's details when they are needed."""
        return PageDetails
