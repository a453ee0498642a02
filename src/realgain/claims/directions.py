"""Works out whether higher is better in each data set of a published table."""

import re
from collections.abc import Mapping

from realgain import vocabulary
from realgain.claims.captions import Caption
from realgain.claims.markup import Contests, Entry
from realgain.errors import InputError
from realgain.flags import flag
from realgain.phrases import quoted
from realgain.vocabulary.tables import A_DATASET, A_GAIN, A_LOSS, is_no_score


def directions(contests: Contests, caption: Caption, told: bool | None) -> dict[str, bool | None]:
    """Return {data set: whether higher is better} for a published table; None where unknown.

    `contests` is the table as {data set: {method: its score}}. `told` is the user's answer, if any.
    """
    # The evidence, in order of priority: an arrow or metric name in the heading, `told`, the
    # caption, and whether the highest or lowest numbers are in bold.
    named = {name: by_name(name) for name in contests}
    by_bold = {name: _by_bold(entries) for name, entries in contests.items()}
    # A column such as "Time" often runs against the rest of its table.
    unclear = [n for n in contests if named[n] is None and _may_be_lower_is_better(n)]
    rest = [name for name in contests if named[name] is None and name not in unclear]
    # Bold on the longest time is more likely on the authors' whole row than on a win.
    found = named | {name: False for name in unclear if by_bold[name] is False}
    metric = caption.first(A_GAIN, A_LOSS)
    if told is None:
        # Authors often bold their own method where it lost, so the bold must agree throughout.
        usual = _only(caption.stated or {by_bold[name] for name in rest} - {None})
        if metric and not caption.stated and usual == (metric in A_LOSS):
            raise InputError(
                f"The caption of {caption.place} names {quoted([metric])}, but the "
                f"{'highest' if usual else 'lowest'} numbers are in bold. Add "
                f"{flag('lower_is_better', True)} or {flag('higher_is_better', True)}."
            )
        return found | dict.fromkeys(rest, usual)
    option = flag("higher_is_better" if told else "lower_is_better", True)
    if set(named.values()) == {not told} or (rest == [*contests] and caption.stated == {not told}):
        raise InputError(
            f"{option} contradicts the {'caption' if rest else 'heading ' + quoted(named, 1)}. "
            "Leave it out, or put ↑ or ↓ after each heading."
        )
    # Bold that runs both ways shows either a loss in one data set or a metric of the other kind.
    is_one_metric = metric and (metric in A_GAIN) == told and len(rest) == len(contests)
    against = [name for name in rest if by_bold[name] == (not told) and name not in A_DATASET]
    if against and told in by_bold.values() and not is_one_metric:
        raise InputError(
            f"{option} may not fit {quoted(against)}, where the {'lowest' if told else 'highest'} "
            "number is in bold. Put ↑ after each such heading if higher is better there, or ↓."
        )
    # The option is meant for the unclear ones only if there is nothing else for it to be about.
    meant = [name for name in unclear if found[name] is None] if unclear == [*contests] else rest
    return found | dict.fromkeys(meant, told)


def _may_be_lower_is_better(name: str) -> bool:
    """Whether a heading, such as "Time", hints that lower is better in its column."""
    return vocabulary.direction(name) == "ambiguous" or name in A_LOSS or is_no_score(name)


def by_name(name: str) -> bool | None:
    """Whether a heading says higher is better: True for "↑", False for "MSE", None if unclear."""
    if arrows := {arrow in "↑⬆" for arrow in re.findall("[↑⬆↓⬇]", name)}:
        return _only(arrows)
    said = {part: vocabulary.direction(part.strip()) for part in re.split(" / |[()%]", name)}
    signs = {each == "gain" for part, each in said.items() if each == "loss" or part in A_GAIN}
    is_unclear = any(each == "ambiguous" and part in A_GAIN for part, each in said.items())
    return None if is_unclear else _only(signs)


def _by_bold(entries: Mapping[str, Entry]) -> bool | None:
    values = [each.mean.value for each in entries.values()]
    bold = {each.mean.value for each in entries.values() if each.bold}
    has_highest, has_lowest = max(values) in bold, min(values) in bold
    return has_highest if has_highest != has_lowest else None


def _only(signs: set[bool] | set[bool | None]) -> bool | None:
    return next(iter(signs)) if len(signs) == 1 else None
