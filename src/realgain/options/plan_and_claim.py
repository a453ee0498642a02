"""The options that only the `plan` or the `claim` command takes. Each validates its own."""

from dataclasses import dataclass
from typing import Any

from realgain.errors import InputError
from realgain.flags import flag
from realgain.options.declaring import Panel, option
from realgain.options.kinds import SWITCH, Kind, choice, text


def _of_plan(kind: type, placeholder: str, help: str) -> Any:
    return option(Kind(kind.__name__, placeholder, kind), Panel.PLAN, help, common=["plan"])


def _size_or_one_each(option: str, texts: list[str]) -> int | dict[str, int]:
    """Parse a size option: "1000" gives 1000, and `NAME=N` values give {data set name: size}."""
    parts = [each.rpartition("=") for each in texts]
    if all(size.isdecimal() for _, _, size in parts):
        sizes = {name: int(size) for name, _, size in parts}
        if "" not in sizes:
            return sizes
        if len(sizes) == 1:
            return sizes[""]
    raise InputError(
        f"{flag(option)} cannot be {' '.join(texts)}. Give one whole number, such as 1000, or "
        "NAME=N once for each data set of a table."
    )


_PAIR = Kind("Pair", "A,B")
_COUNTS = Kind("int | Pair", "A,B")
_SIZES = Kind("int | Mapping[str, int]", "N", list[str], from_flag=_size_or_one_each)


@dataclass(frozen=True, kw_only=True)
class PlanOptions:
    """The options specific to `plan`, the command that works out how much test data is needed."""

    difference: float | None = _of_plan(
        float, "SIZE", "The true difference to detect. Default: the smallest that matters."
    )
    rows: int | None = _of_plan(
        int, "N", "The size of the test set (runs or data sets, if those are the units)."
    )
    power: float | None = _of_plan(float, "CHANCE", "The chance of detecting it. Default: 0.8.")
    discordance: float | None = _of_plan(
        float, "SHARE", "Without a pilot: the share of rows that only one model gets right."
    )
    sd: float | None = _of_plan(
        float, "SIZE", "Without a pilot: the standard deviation of a row's difference."
    )


@dataclass(frozen=True, kw_only=True)
class ClaimOptions:
    """The options specific to `claim`, the command that checks a win from published scores."""

    rows: Any = option(
        _SIZES, Panel.CLAIM, "The size of the test set; for a table, also NAME=N for each."
    )
    disagreements: Any = option(
        _PAIR,
        Panel.CLAIM,
        "Instead of scores: the rows that only the baseline, and only the candidate, got right.",
    )
    sd: Any = option(_PAIR, Panel.CLAIM, "For means over seeds: the two standard deviations.")
    se: Any = option(_PAIR, Panel.CLAIM, "Or the two standard errors.")
    runs: Any = option(_COUNTS, Panel.CLAIM, "The numbers of seeds; one number serves for both.")
    spread: str | None = option(
        choice(["sd", "se"]),
        Panel.CLAIM,
        "What follows a table's ±: standard deviations or standard errors over seeds.",
    )
    methods: str | None = option(
        choice(["rows", "columns"]), Panel.CLAIM, "Where a table has its methods, if unclear."
    )
    score: str | None = option(text("NAME"), Panel.CLAIM, "Which of lm-eval's totals to take.")
    lower_is_better: bool = option(
        SWITCH, Panel.CLAIM, "The scores are error rates or losses.", default=False
    )
    higher_is_better: bool = option(
        SWITCH, Panel.CLAIM, "For a table that does not show its direction.", default=False
    )
