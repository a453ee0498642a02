"""Tests whether a model's gain differs between subsets of rows, such as between languages.

A win on one subset and no clear result on another is not enough to show that.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from realgain import phrases
from realgain.analysis.family import Family
from realgain.analysis.pairs import PairTest
from realgain.designs.estimate import covariance
from realgain.options import several
from realgain.phrases import SMALLEST_P, count, quoted
from realgain.records import Interaction
from realgain.stats.heterogeneity import Estimates


@dataclass(frozen=True)
class _Question:
    baseline: str
    candidate: str
    metric: str
    column: str


def find_interactions(family: Family, roles: Mapping[str, str | list[str]]) -> list[Interaction]:
    """Test whether a candidate's gain over the baseline differs by slice, such as by language.

    Returns one result for each candidate, metric and column that the data is sliced by.
    """
    columns = sorted(several(roles.get("slice")), key=len, reverse=True)
    questions: dict[_Question, list[PairTest]] = defaultdict(list)
    for tested in family.tests:
        if (label := tested.scope.slice) is not None and columns:
            column = next((each for each in columns if label.startswith(f"{each}=")), columns[0])
            questions[_Question(*tested.models, tested.design.metric.name, column)].append(tested)
    return [_answer(each, tests, list(questions), family) for each, tests in questions.items()]


def _answer(
    question: _Question, tests: list[PairTest], questions: list[_Question], family: Family
) -> Interaction:
    slices = {
        tested.scope.slice or "": estimate
        for tested in tests
        if tested.inference.p_value is not None
        and (estimate := tested.design.noise.estimate(tested.candidate, tested.baseline)).defined
    }
    gain = _gain_in_words(question, questions)
    between = f"between the values of {quoted([question.column])}"
    if len(slices) < 2 or not any(each.variance > 0 for each in slices.values()):
        reason = "fewer than two have a verdict" if len(slices) < 2 else "it varies within none"
        if not slices and sum(each.inference.p_value is not None for each in tests) > 1:
            reason = "this design has no test of that"
        message = f"Whether {gain} differs {between} was not tested: {reason}."
        untested: dict[str, Any] = dict.fromkeys(["statistic", "df", "p_value", "p_adjusted"])
        return Interaction(**vars(question), **untested, standouts=[], message=message)

    each = list(slices.values())
    estimates = Estimates(
        np.array([one.value for one in each]),
        covariance(each),
        np.array([one.overall_df for one in each]),
    )
    found, chances = estimates.heterogeneity(), 1 if family.correction == "none" else len(questions)
    p = max(found.p_value, SMALLEST_P)
    adjusted = min(p * chances, 1.0)
    standouts = [list(slices)[place] for place in estimates.standouts(family.alpha / chances)]
    evidence = phrases.p_value(adjusted, family.alpha)
    if len(slices) < len(tests):
        evidence += f"; {count(len(tests) - len(slices), 'slice')} without a verdict left out"
    if adjusted >= family.alpha:
        message = f"{gain} is not shown to differ {between} ({evidence})"
        if len({c.verdict for t, c in family.results if t in tests} - {None}) > 1:
            message += ", although the slices' own verdicts do"
    else:
        message = f"{gain} differs {between} ({evidence})"
        if standouts:
            message += f": {quoted(standouts)} {'stands' if len(standouts) == 1 else 'stand'} out"
    return Interaction(
        **vars(question),
        statistic=found.statistic,
        df=found.df,
        p_value=p,
        p_adjusted=adjusted,
        standouts=standouts,
        message=f"T{message[1:]}.",
    )


def _gain_in_words(question: _Question, questions: list[_Question]) -> str:
    words = "the gain"
    if any(other.candidate != question.candidate for other in questions):
        words += f" of {question.candidate}"
    if any(other.metric != question.metric for other in questions):
        words += f" in {question.metric}"
    return words
