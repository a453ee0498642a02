"""Format numbers and lists for messages and reports."""

import math
from collections.abc import Iterable

# Smaller p-values are printed as "p < 1e-300": they are close to underflowing a float.
SMALLEST_P = 1e-300
# The limits beyond which a cell is free text: in characters, bytes and words.
_LONGEST_ID, _LONGEST_CLASS, _MOST_WORDS = 80, 40, 3


def count(number: float, noun: str, plural: str | None = None) -> str:
    """Return a number with its noun, such as `1 row` or `3,000 rows`."""
    return f"{number:,.0f} {noun if number == 1 else plural or noun + 's'}"


def quoted(values: Iterable[object], most: int = 5) -> str:
    """Return the first `most` values in quotes, such as `"a", "b" and 3 more`."""
    texts = [str(value) for value in values]
    shown = ", ".join(f'"{shorten(text, 80)}"' for text in texts[:most])
    return f"{shown} and {len(texts) - most:,} more" if len(texts) > most else shown


def is_free_text(text: str) -> bool:
    """Whether text is too long to be an id, a class or a number."""
    words = text.split()
    if len(words) == 1 and text.isascii():
        return len(text) > _LONGEST_ID
    # In bytes, since a language without spaces says more in each character.
    return len(words) > _MOST_WORDS or len(text.encode(errors="replace")) > _LONGEST_CLASS


def cited(values: Iterable[object], most: int = 5) -> str:
    """Return cells of a test set quoted for a message, with free text replaced by its length.

    Messages end up in CI logs and pull requests, and the test set may be private.
    """
    texts = [str(value) for value in values]
    shown = ", ".join(
        f"a text of {len(text):,} characters" if is_free_text(text) else quoted([text])
        for text in texts[:most]
    )
    return f"{shown} and {len(texts) - most:,} more" if len(texts) > most else shown


def capitalised(text: str) -> str:
    """Return the text with its first letter in upper case. The rest, such as a name, stays."""
    return text[:1].upper() + text[1:]


def shorten(text: str, length: int) -> str:
    """Return the text, cut to `length` characters with an ellipsis if it is longer."""
    return text if len(text) <= length else text[: length - 1] + "…"


def p_value(p: float, alpha: float = 0.05) -> str:
    """Format a p-value, as in `p = 0.031`.

    Digits are added if rounding would move it onto or across the significance threshold `alpha`.
    """
    if p <= SMALLEST_P:
        return f"p < {SMALLEST_P:g}"
    digits = next(
        (d for d in range(2, 17) if _side(float(f"{p:.{d}g}"), alpha) == _side(p, alpha)), 17
    )
    return f"p = {p:.{digits}g}"


def _side(p: float, alpha: float) -> int:
    return (p > alpha) - (p < alpha)


def number(value: float, *, signed: bool = False, digits: int = 3) -> str:
    """Format a number to `digits` significant digits, with an exponent only if tiny or huge."""
    sign = "+" if signed else ""
    if value == 0:
        return "0"
    if not 1e-6 <= abs(value) < 1e12:
        return f"{value:{sign}.{digits}g}"
    decimals = max(0, digits - 1 - math.floor(math.log10(abs(float(f"{value:.{digits}g}")))))
    return f"{value:{sign},.{decimals}f}"


def score(value: float, *, percent: bool) -> str:
    """Return a model's score as text, such as `93.56%` or `0.8237`."""
    return f"{100 * value:.2f}%" if percent else number(value, digits=4)


def margin(value: float, *, percent: bool) -> str:
    """Format the smallest difference that matters to the user, unrounded: `1 point` or `0.025`."""
    if not percent:
        return f"{value:,.10g}"
    points = f"{100 * value:.10g}"
    return f"{points} point{'' if points == '1' else 's'}"


def gap(value: float, *, percent: bool, signed: bool = True, unit: bool = True) -> str:
    """Return a difference as text, such as `+1.14 points`. A small one never rounds to zero."""
    if not percent:
        return number(value, signed=signed)
    points = 100 * value
    if 0 < abs(points) < 0.1:
        text = number(points, signed=signed, digits=2)
    else:
        text = f"{points:{'+' if signed and points else ''}.2f}"
    return f"{text} points" if unit else text
