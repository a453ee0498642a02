"""Implements `claim`, which tests whether published scores differ, without per-example results."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from realgain import pipeline
from realgain.analysis.family import Family
from realgain.analysis.pairs import ModelPairs, Scope
from realgain.backends.base import Backend
from realgain.claims import numbers, table
from realgain.claims.designs import MODELS, Accuracies, Claim, Disagreements, RunSummaries
from realgain.claims.files import is_source
from realgain.errors import InputError
from realgain.flags import either, flag
from realgain.options import Options, whole
from realgain.records import Check
from realgain.results import Result


class _Numbers(Backend):
    unchecked = "Not checked: that takes the predictions themselves."

    def __init__(self, claimed: Claim, options: Options) -> None:
        self.pairs = ModelPairs(list(MODELS), all_pairs=False, tried=options.tried)
        self.scopes, self.roles = [Scope(claimed.design())], {}

    def checks(self, family: Family) -> Iterable[Check]:
        return ()


def claim(values: tuple[Any, Any], options: Options, **given: Any) -> Result:
    """Test whether published numbers show a real difference between models.

    `values` is one of: (score, score), (table, None), or the paths of two lm-eval results files.
    Other keywords describe the numbers: `rows=1000` says that the test set had 1,000 examples.
    """
    options = pipeline.resolved(options)
    higher, lower = given.pop("higher_is_better"), given.pop("lower_is_better")
    if higher and lower:
        raise InputError(f"Give {flag('higher_is_better')} or {flag('lower_is_better')}, not both.")
    given = {name: value for name, value in given.items() if value is not None}
    told = bool(higher) if higher or lower else None
    if is_source(values[0]) and values[1] is None:
        return table.check_table(values[0], options, given, told)
    if all(isinstance(each, str | Path) and is_source(each) for each in values):
        return table.check_totals([*map(Path, values)], options, given, told)
    options = options.changed(lower_is_better=lower or None)
    design = _design(values, options, given)
    result = pipeline.result_of(_Numbers(design, options), options)
    if design.outcome()[0] == "needs-rows":
        # The test set may well be large enough. It is the numbers that do not say.
        unknown = Check("sample-size", "unchecked", _Numbers.unchecked)
        result = replace(
            result, checks=[unknown if c.code == unknown.code else c for c in result.checks]
        )
    return replace(result, command="claim")


def _design(values: tuple[Any, Any], options: Options, given: dict[str, Any]) -> Claim:
    level, lower = options.alpha / (options.tried or 1), bool(options.lower_is_better)
    stated = sum(value is not None for value in values)
    if (out_of := numbers.rows_in(values)) is not None:
        given = {"rows": out_of} | given
    rows = whole("rows", given.get("rows"), 1, 10**12)
    if rows and not stated and given.keys() == {"rows", "disagreements"} and not lower:
        return Disagreements(given["disagreements"], rows, level)
    if rows and stated == 2 and given.keys() == {"rows", "disagreements"} and not lower:
        accuracies = Accuracies(values, rows, level, lower_is_better=False)
        return Disagreements(given["disagreements"], rows, level).fitted_to(accuracies)
    if rows and stated == 2 and given.keys() == {"rows"}:
        return Accuracies(values, rows, level, lower_is_better=lower)
    if stated == 2 and given.keys() in ({"sd", "runs"}, {"se", "runs"}):
        spread = "sd" if "sd" in given else "se"
        design = RunSummaries(
            values, spread, given[spread], given["runs"], level, lower_is_better=lower
        )
        design.min_effect = options.min_effect_for(design.metric.name)
        return design
    sd, se, runs = flag("sd"), flag("se"), flag("runs")
    if any(mark in str(value) for value in values for mark in ("±", "+-", "+/-")):
        raise InputError(
            f"A ± does not say which kind of spread follows it. Give the two means alone, with "
            f"{runs} and either {sd} (standard deviations) or {se} (standard errors), as in "
            f"{flag('sd', '0.4,0.9')}."
        )
    raise InputError(
        "A claim is a table, or one of three, each with the baseline first and nothing else: "
        f"two accuracies with {flag('rows')}, the size of the test set; "
        f"{flag('disagreements')} with {flag('rows')}; or two means over seeds with {runs} and "
        f"either {sd} (standard deviations) or {se} (standard errors). For example: "
        + either("realgain claim 91.2% 92.5% --rows 1000", 'claim("91.2%", "92.5%", rows=1000)')
    )
