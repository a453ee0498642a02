"""Defines `Audit`, the result of checking a test set for duplicates, leaks and other flaws."""

from dataclasses import dataclass

from realgain.records.common import Check, Record, Requirement


@dataclass(frozen=True, kw_only=True)
class Audit(Record):
    """The result of `audit`: its checks, and the ids of duplicated and leaked rows."""

    rows: int
    roles: dict[str, str | list[str]]
    checks: list[Check]
    duplicates: list[list[str]]
    near_duplicates: list[list[str]]
    leaked: list[str]
    requirements: list[Requirement]
