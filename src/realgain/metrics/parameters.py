"""Parse and validate the value after @ in a metric's name, as in `ndcg@10`."""

import math

from realgain.errors import InputError
from realgain.flags import flag


def share(stem: str, value: str, meaning: str, example: float) -> float:
    """Parse the `value` after @ in a metric's name as a number above 0 and below 1.

    Otherwise raise an InputError that names the metric (`stem`), says what the value stands for
    (`meaning`) and suggests `example`.
    """
    try:
        number = float(value)
    except ValueError:
        number = math.nan
    if not 0 < number < 1:
        raise refusal(stem, value, f"{meaning}, above 0 and below 1", example)
    return number


def positive_numbers(stem: str, value: str, meaning: str, example: str) -> list[float]:
    """Parse the `value` after @ in a metric's name as positive, comma-separated numbers.

    An `example` of "50,400" means that exactly two are needed. For a bad value, the InputError
    names the metric (`stem`) and says what the numbers stand for (`meaning`).
    """
    try:
        numbers = [float(each) for each in value.split(",")]
    except ValueError:
        numbers = []
    if len(numbers) != len(example.split(",")) or not all(0 < each < 1e12 for each in numbers):
        raise refusal(stem, value, f"{meaning}, above 0", example)
    return numbers


def whole_number(stem: str, value: str, meaning: str, example: int) -> int:
    """Parse the `value` after @ in a name such as `ndcg@10` as a positive integer.

    Otherwise raise an InputError that names the metric (`stem`), says what the value stands for
    (`meaning`) and suggests `example`.
    """
    if not value.isdecimal() or not 0 < int(value[:10]) < 10**9:
        raise refusal(stem, value, f"{meaning}, a whole number from 1", example)
    return int(value)


def refusal(stem: str, value: str, needed: str, example: object) -> InputError:
    """Return the error for an invalid `value` after @ in a metric's name, as in `ndcg@ten`.

    `stem` is the part before @, and `needed` says what is valid, such as "a whole number from 1".
    """
    return InputError(
        f'In the metric "{stem}@{value}", the value after @ must be {needed}. For example: '
        f"{flag('metric', f'{stem}@{example}')}."
    )
