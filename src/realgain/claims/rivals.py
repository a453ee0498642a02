"""Finds which rows and columns of a published results table hold competing methods' scores.

Others may hold model sizes, improvements or upper bounds such as human performance.
"""

from collections.abc import Mapping, Sequence

from realgain.claims.headings import Scores
from realgain.claims.markup import Contests, Entry
from realgain.errors import InputError
from realgain.phrases import quoted
from realgain.vocabulary import tables as words


def competing(scores: Scores) -> Scores:
    """Return a published table without the rows and columns that are not methods' scores.

    For example, it drops a "Parameters" column and a "Human performance" row.
    """
    every_row = [*range(len(scores.rows))]
    # A column with a bold number always stays, so that every claimed win is counted.
    columns = [
        index
        for index, column in enumerate(scores.columns)
        if not column.is_remark or _is_marked([row[index] for row in scores.entries])
    ]
    narrow = scores.only(every_row, columns)
    return scores.only([row for row in every_row if _is_rival(narrow, row)], columns)


def _is_marked(entries: Sequence[Entry | None]) -> bool:
    """Whether any of the numbers is bold or has a ± value, which suggests that they are scores."""
    return any(each.bold or each.spread for each in entries if each)


def _is_rival(scores: Scores, index: int) -> bool:
    """Whether row `index` of a paper's results table is a method that competes with the others.

    A row titled "Improvement" or "Human performance", for example, is not.
    """
    row, own = scores.rows[index], [each for each in scores.entries[index] if each]
    if row.name in words.A_BOUND or row.section in words.A_BOUND:
        is_claimed = any(each.bold for each in own) or row.name in words.A_METHOD
        return is_claimed or len(scores.rows) == 2
    if row.last in words.A_DESCRIPTION and _is_marked(own):
        return True
    signs = {each.mean.text[0] for each in own}
    # A method may be called GAIN or D, and then its numbers are like the others'.
    return _is_like_the_rest(scores, index) or not (row.is_remark or {"+"} <= signs <= {"+", "-"})


def _is_like_the_rest(scores: Scores, index: int) -> bool:
    """Whether most of a row's numbers resemble some other method's, in format and in size."""
    others = [i for i, row in enumerate(scores.rows) if i != index and not row.is_remark]
    alike = [
        any(_are_alike(own, other) for i in others if (other := scores.entries[i][column]))
        for column, own in enumerate(scores.entries[index])
        if own
    ]
    return 2 * sum(alike) > len(alike)


def _are_alike(first: Entry, second: Entry) -> bool:
    """Whether two numbers are written in the same form, and are within a factor of two."""
    forms = {
        (mean.percent, mean.step >= 1, mean.text[0] == "+") for mean in (first.mean, second.mean)
    }
    low, high = sorted(abs(each.mean.value) for each in (first, second))
    return len(forms) == 1 and high <= 2 * low


def refuse_outsiders(contests: Contests, higher: Mapping[str, bool | None], place: str) -> None:
    """Raise if the best-looking row of a published table may not be a competing method at all.

    For example, the row may hold data set sizes or human performance.
    """
    # Sizes show as whole numbers, and human performance as always ahead of the scores in bold.
    known = {name: own for name, own in contests.items() if higher[name] is not None}
    has_bold = any(each.bold for own in contests.values() for each in own.values())
    lines: dict[str, list[Entry]] = {}
    for own in contests.values():
        for method, entry in own.items():
            lines.setdefault(method, []).append(entry)
    plain = [method for method, line in lines.items() if not any(each.bold for each in line)]
    whole = [m for m in plain if all(e.mean.step >= 1 and not e.spread for e in lines[m])]
    ahead: dict[str, set[str]] = {}
    for name, own in known.items():
        value = {m: each.mean.value * (1 if higher[name] else -1) for m, each in own.items()}
        winners = [m for m, each in own.items() if (each.bold if has_bold else m not in whole)]
        if not winners:
            continue
        best = max(winners, key=value.__getitem__)
        ahead[name] = {method for method in own if value[method] > value[best]}
        is_unlike = own[best].mean.step < 1 or own[best].spread
        if is_unlike and (counts := [m for m in whole if m in ahead[name]]):
            raise InputError(
                f"{place}: cannot tell whether {quoted(counts, 1)} is a method, since it has only "
                "whole numbers. If it describes the data, delete it from the table. If it is a "
                f"method, write its numbers with a decimal point, as in {own[counts[0]].text}.0."
            )
    # Bold that marks the best of the others, data set after data set, passes over these on purpose.
    above = [
        method
        for method in plain
        if len(met := [name for name in ahead if method in known[name]]) > 1
        and all(method in ahead[name] for name in met)
    ]
    led = [
        ahead[name] <= {*above}
        and any(not e.bold for m, e in known[name].items() if m not in above)
        for name in ahead
    ]
    if above and has_bold and 2 * sum(led) > len(led):
        raise InputError(
            f"{place}: the bold numbers are behind {quoted(above, 3)} throughout. Against a rival "
            "that is ahead, no win holds. If that is only for reference, as an upper bound or a "
            "larger model is, delete it from the table."
        )
