"""Parses rounded scores, as quoted in a paper: 91.2 stands for anything from 91.15 to 91.25."""

import math
import re
from dataclasses import dataclass, replace
from fractions import Fraction
from numbers import Integral
from typing import Any

from realgain.errors import InputError
from realgain.flags import flag
from realgain.phrases import quoted

_NUMBER = re.compile(r"([+-]?(?=\.?\d)\d{0,30}(?:\.(\d{0,30}))?(?:e([+-]?\d\d?))?)\s*(%?)")
_OUT_OF = re.compile(r"(\d{1,13})\s*/\s*(\d{1,13})")
# What single precision can tell apart, so that a computed accuracy finds its count.
_FINEST = Fraction(1, 10**7)


@dataclass(frozen=True)
class Printed:
    """A number as it was printed, which stands for every number that rounds to it."""

    text: str
    value: Fraction
    step: Fraction
    """The worth of the last digit; zero for an exact count."""
    percent: bool
    lost_zeros: bool
    """It came as a float, which does not remember whether it was typed as 0.8 or as 0.800."""

    @classmethod
    def of(cls, given: Any, what: str) -> "Printed":
        text = str(given).strip()
        # 91,2 has a decimal comma, but 1,000 may not.
        plain = re.sub(r"^(\d+),(\d\d?\s*%?)$", r"\1.\2", text.lower().replace("−", "-"))
        if not (found := _NUMBER.fullmatch(plain)):
            hint = f" Give a spread apart, as {flag('sd')} or {flag('se')}." if "±" in text else ""
            raise InputError(f"{what} must be a number such as 91.2%; not {quoted([text])}.{hint}")
        number, decimals, exponent, percent = found.groups()
        step = Fraction(10) ** (int(exponent or 0) - len(decimals or ""))
        lost_zeros = not isinstance(given, str | Integral)
        return cls(text, Fraction(number), step, bool(percent), lost_zeros)

    def hundredth(self) -> "Printed":
        return replace(self, value=self.value / 100, step=self.step / 100)

    def counts(self, rows: int) -> range:
        """Return each count k for which k / `rows`, once rounded, gives this printed number."""
        # Halves may round either way.
        reach = max(self.step / 2, _FINEST) if self.step else 0
        low, high = math.ceil((self.value - reach) * rows), math.floor((self.value + reach) * rows)
        return range(max(low, 0), min(high, rows) + 1)


def rows_in(values: tuple[Any, Any]) -> int | None:
    """Return the test set's size if a score is a fraction (1000 for 912/1000); else None."""
    found = (_OUT_OF.fullmatch(str(value).strip()) for value in values)
    return next((int(each[2]) for each in found if each), None)


def _share(given: Any, rows: int) -> Printed:
    if not (found := _OUT_OF.fullmatch(str(given).strip())):
        return Printed.of(given, "An accuracy")
    if int(found[2]) != rows:
        raise InputError(
            f"{found[0]} is not out of {rows:,} rows. Both models must have answered the same rows."
        )
    return Printed(found[0], Fraction(100 * int(found[1]), rows), Fraction(0), True, False)


def shares(values: tuple[Any, Any], rows: int) -> list[Printed]:
    """Parse two accuracies, written as 0.912, 91.2, 91.2% or 912/1000, into numbers from 0 to 1.

    `rows` is the size of the test set.
    """
    both = [_share(value, rows) for value in values]
    most = max(each.value for each in both)
    if all(each.text.isdecimal() for each in both) and 1 < most <= rows != 100:
        first, second = (each.text for each in both)
        percentages = f", or percentages as {first}% {second}%" * (most <= 100)
        raise InputError(
            f"{first} and {second} may be numbers of rows. Write those as {first}/{rows} "
            f"{second}/{rows}{percentages}."
        )
    if len({each.value > 1 for each in both if not each.percent}) > 1:
        raise InputError(
            f"Of {both[0].text} and {both[1].text}, one may be a share and the other a percentage. "
            "Write both with a percent sign."
        )
    both = [each.hundredth() if each.percent or each.value > 1 else each for each in both]
    for each in both:
        if not 0 <= each.value <= 1:
            raise InputError(
                f"An accuracy lies between 0% and 100%, and {each.text} does not. For a mean over "
                f"seeds, give {flag('sd')} and {flag('runs')} instead of {flag('rows')}."
            )
    return both


def possible_counts(share: Printed, rows: int) -> range:
    """Return the numbers of right answers, out of `rows`, that round to the accuracy `share`.

    Raise InputError if there is none.
    """
    if counts := share.counts(rows):
        return counts
    below = min(math.floor(share.value * rows), rows - 1)
    nearest = " and ".join(f"{count:,} give {count / rows:.3%}" for count in (below, below + 1))
    raise InputError(
        f"No number of {rows:,} rows rounds to {share.text}: {nearest}. Check the number and "
        f"{flag('rows')}. A mean over seeds or tasks, or a metric such as F1, is not a share of "
        "rows, and cannot be checked this way."
    )


def pair(option: str, given: Any, example: str, *, one_serves: bool = False) -> list[Printed]:
    """Parse an option's value, such as "0.4,0.5" or a list, into [baseline's, candidate's].

    With `one_serves`, a single number is used for both. `example` is shown in the error message.
    """
    parts = given.split(",") if isinstance(given, str) else given
    parts = list(parts) if hasattr(parts, "__iter__") else [parts]
    if one_serves and len(parts) == 1:
        parts *= 2
    if len(parts) != 2:
        raise InputError(
            f"{flag(option)} takes two numbers, the baseline's first: {flag(option, example)}."
        )
    both = [Printed.of(part, f"Each of {flag(option)}") for part in parts]
    if min(each.value for each in both) < 0:
        raise InputError(f"{flag(option)} cannot be negative.")
    return both


def whole_pair(option: str, given: Any, example: str, *, one_serves: bool = False) -> list[int]:
    both = pair(option, given, example, one_serves=one_serves)
    if any(each.value.denominator != 1 or each.percent for each in both):
        raise InputError(f"{flag(option)} takes whole numbers, such as {flag(option, example)}.")
    return [int(each.value) for each in both]
