"""Reads a published table's caption for hints, such as its metric or what ± stands for.

A metric named there is never assumed. It is used only to raise an error if it conflicts with how
the scores would be read.
"""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

from realgain.claims.tabular import Tabular
from realgain.errors import InputError
from realgain.flags import flag
from realgain.phrases import quoted
from realgain.vocabulary import Names
from realgain.vocabulary import tables as words

_STATED = re.compile(r"\b(higher|larger|lower|smaller)\b[\w ,]{0,20}?\b(?:is|are|the) better")
_RUNS = re.compile(
    rf"(?<![\w.,-])(\d+|{'|'.join(words.NUMBERS)}) (?:[a-z]+ )??(?:{words.RUNS})\b", re.IGNORECASE
)
_KINDS = {"sd": words.SAYS_SD, "se": words.SAYS_SE}


class Caption:
    """A table's caption, with its top left cell, which often names the metric too."""

    def __init__(self, table: Tabular, datasets: Iterable[str], place: str) -> None:
        self.place = place
        self.text = " ".join(f"{table.caption} {table.rows[0].cells[0].name}".split())
        self._with_headings = " ".join([self.text, *(cell.name for cell in table.rows[0].cells)])
        # A metric that heads a column is that column's, and says nothing of the others.
        in_headings = set(re.findall(r"\w+", " ".join(datasets).lower()))
        pairs = re.findall(r"(\w+)(?=(\W+\w+)?)", self.text)
        before = ["", *(word for word, _ in pairs)]
        self._words = [
            word
            for previous, (word, after) in zip(before, pairs, strict=False)
            if word.lower() not in in_headings
            and f"{previous} {word}" not in words.NO_METRIC
            and word + after not in words.NO_METRIC
            and (word.lower() != "loss" or previous in words.MEASURED_ON)
        ]

    def first(self, *kinds: Names) -> str:
        """Return the caption's first word that is in one of the word lists `kinds`, or ""."""
        return next((word for word in self._words if any(word in kind for kind in kinds)), "")

    @property
    def stated(self) -> set[bool]:
        """Whether the caption says that higher scores are better ({True}) or lower ones ({False}).

        The set is empty if it says neither, and has both values if it says both.
        """
        return {word in ("higher", "larger") for word in _STATED.findall(self.text.lower())}

    def refuse_other_spread(self, spread: str, runs: int) -> None:
        """Raise if the table's caption or headings contradict what the user said its ± values are.

        The user said that they are `spread` ("sd" or "se": standard deviations or standard errors),
        over `runs` training runs.
        """
        said = {kind for kind, names in _KINDS.items() if self._with_headings in names}
        numbers = [n.lower() for n in _RUNS.findall(self.text)]
        counts = sorted({words.NUMBERS.get(each) or int(each) for each in numbers})
        if not said and self._with_headings in words.SAYS_INTERVAL:
            problem = "speaks of confidence intervals. Write each as a standard error instead"
        elif self.text in words.SAYS_FOLDS and self.text not in words.SAYS_SEEDS:
            problem = "speaks of folds. A spread over folds cannot be tested"
        else:
            # Three seeds on each of ten splits may be counted as thirty runs.
            wrong = [flag("spread", *said)] if said and spread not in said else []
            if counts and runs not in (*counts, math.prod(counts)):
                wrong.append(flag("runs", counts[0]))
            if not wrong:
                return
            problem = f"contradicts the options. Give {' and '.join(wrong)}"
        raise InputError(
            f"The caption or a heading of {self.place} {problem}. If those words are not about "
            "the spreads, delete them."
        )

    def refuse_other_metric(self, sizes: Mapping[str, int], rows: Any) -> None:
        """Raise if the caption names a metric such as F1, when only accuracies can be tested.

        `sizes` is {data set: number of test examples}, from the user's `rows` option.
        """
        unnamed = [n for n in sizes if n not in words.A_SHARE and words.may_be_a_share(n)]
        if not unnamed or not (metric := self.first(words.NOT_A_SHARE)):
            return
        if not self.first(words.A_SHARE):
            remedy = "If a data set does hold accuracies, put (accuracy) after its name"
        elif not isinstance(rows, Mapping):
            remedy = f"Name those that hold accuracies, as in {flag('rows', {unnamed[0]: rows})}"
        else:
            return
        raise InputError(
            f"The caption of {self.place} names {quoted([metric])}, which is not a share of right "
            f"answers, and cannot be checked with {flag('rows')}. {remedy}."
        )
