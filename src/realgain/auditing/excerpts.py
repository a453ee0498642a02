"""Pick a few pairs of duplicates to show in the report."""

from typing import Literal

import numpy as np

from realgain.arrays import Ints
from realgain.auditing.links import Links
from realgain.data.dataset import Examples
from realgain.page_records import CopyPair
from realgain.phrases import shorten

_PAIRS_OF_EACH_KIND = 10
_LONGEST_INPUT = 300
# How many characters are shown before the first difference between two long inputs.
_CONTEXT = 60


def sample_pairs(
    kind: Literal["exact", "near", "leak"], links: Links, earlier: Examples, later: Examples
) -> list[CopyPair]:
    """Pick a few of the duplicate pairs in `links` to show, from the most to the least similar."""
    # Each link joins an example of `earlier`, such as the training set, to its copy in `later`.
    # No example of `earlier` is shown twice.
    links = links.take(np.unique(links.earlier, return_index=True)[1])
    order = np.argsort(-links.similarity, kind="stable")
    spread = np.linspace(0, len(order) - 1, min(len(order), _PAIRS_OF_EACH_KIND))
    links = links.take(order[spread.round().astype(int)])
    sides = [_described(earlier, links.earlier), _described(later, links.later)]
    if kind == "leak":
        sides.reverse()
    return [
        CopyPair(
            kind=kind,
            ids=(one[0], other[0]),
            inputs=_excerpts(one[1], other[1]),
            similarity=round(float(similarity), 4),
        )
        for one, other, similarity in zip(*sides, links.similarity, strict=True)
    ]


def _described(examples: Examples, index: Ints) -> list[tuple[str, str]]:
    columns = [column.take(index).texts() for column in examples.inputs]
    return [
        (name, " | ".join(texts[place] or "" for texts in columns))
        for place, name in enumerate(examples.ids(index))
    ]


def _excerpts(one: str, other: str) -> tuple[str, str]:
    """Shorten two texts for display, starting just before their first difference if long."""
    if max(len(one), len(other)) > _LONGEST_INPUT:
        same = next((i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), None)
        start = min(len(one), len(other)) - _LONGEST_INPUT + 1 if same is None else same - _CONTEXT
        if start > 0:
            one, other = "…" + one[start:], "…" + other[start:]
    return shorten(one, _LONGEST_INPUT), shorten(other, _LONGEST_INPUT)
