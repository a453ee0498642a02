"""Test whether the best scores in a paper's table, or in two lm-eval files, are real wins."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from realgain.claims import evidence, layout, rivals, tabular, totals
from realgain.claims.captions import Caption
from realgain.claims.directions import directions
from realgain.claims.evidence import Contest
from realgain.claims.files import table_text
from realgain.claims.markup import Contests
from realgain.claims.wins import Published, result_of
from realgain.errors import InputError
from realgain.flags import flag
from realgain.options import Options, one_of, whole
from realgain.phrases import count, quoted
from realgain.records import DesignInfo
from realgain.results import Result
from realgain.stats.student import FEW_RUNS
from realgain.vocabulary.tables import may_be_a_share

_SPREADS = {"sd": "standard deviations", "se": "standard errors"}


def check_table(table: Any, options: Options, given: dict[str, Any], told: bool | None) -> Result:
    """Test whether each bold (or best) score in a published table really beats the others.

    `given` has the user's facts about the table, such as the test set's size. `told` is whether
    they say that higher is better, or None if they did not say.
    """
    _refuse_others(given, options, "A table", "spread", "runs", "rows", "methods")
    text, place = table_text(table)
    laid_out = tabular.parse(text, place)
    methods = one_of("methods", given.get("methods"), ["rows", "columns"])
    entries, notes = layout.contests(laid_out, methods, place)
    if not entries:
        raise InputError(f"{place} has no data set in which two methods have a score.")
    _refuse_mixed_units(entries, place)
    _refuse_gains_as_spreads(entries, place)
    has_spreads = any(each.spread for own in entries.values() for each in own.values())
    read = _over_runs if has_spreads else _over_rows
    caption = Caption(laid_out, entries, place)
    contests, design = read(entries, given, caption, notes)
    higher = directions(entries, caption, told)
    rivals.refuse_outsiders(entries, higher, place)
    return result_of(Published("score", contests, higher, design, not has_spreads), options)


def check_totals(
    paths: list[Path], options: Options, given: dict[str, Any], told: bool | None
) -> Result:
    """Test, task by task, whether the overall scores in two lm-eval results files really differ.

    `given` may name the score to compare. `told` is whether the user says that higher is better,
    or None if they did not say.
    """
    _refuse_others(given, options, "A pair of results files", "score")
    found = totals.read(paths, given.get("score"))
    higher = dict.fromkeys(found.contests, found.higher_is_better if told is None else told)
    units = "lm-eval's totals and their standard errors"
    design = _design("rows", 1, units, "these trained models on new examples", found.notes)
    return result_of(Published(found.score, found.contests, higher, design), options)


def _refuse_others(given: dict[str, Any], options: Options, what: str, *taken: str) -> None:
    gate = [name for name in options.given() if name in ("require", "min_effect")]
    if others := [name for name in (*given, *gate) if name not in taken]:
        raise InputError(
            f"{what} cannot take {flag(others[0])}. Its options are {', '.join(map(flag, taken))}."
        )


def _refuse_mixed_units(entries: Contests, place: str) -> None:
    for dataset, own in entries.items():
        bare = [name for name, e in own.items() if not e.mean.percent and abs(e.mean.value) <= 1]
        if bare and any(each.mean.percent for each in own.values()):
            raise InputError(
                f"{place}: in {quoted([dataset])}, {quoted(bare, 1)} has no percent sign and "
                "others do. Write them all in one way."
            )


def _refuse_gains_as_spreads(entries: Contests, place: str) -> None:
    """Raise if bracketed numbers, as in 62.5 (1.0), are gains over a baseline, not error bars."""
    is_gain = [
        any(
            abs(each.mean.value - base.mean.value) == each.spread.value
            for base in own.values()
            if not base.spread
        )
        for own in entries.values()
        for each in own.values()
        if each.spread
    ]
    if len(is_gain) > 1 and sum(is_gain) >= 0.8 * len(is_gain):
        raise InputError(
            f"{place}: the numbers after the scores are their gains over another method, and not "
            "spreads. Delete them, or write each with its sign, as in 62.5 (+1.0)."
        )


def _over_runs(
    entries: Contests, given: dict[str, Any], caption: Caption, notes: list[str]
) -> tuple[dict[str, Contest], DesignInfo]:
    spread, runs = one_of("spread", given.get("spread"), _SPREADS), given.get("runs")
    if spread is None or runs is None or "rows" in given:
        raise InputError(
            f"{caption.place} has spreads, and does not show what they are. Find that in the "
            f"paper, and give {flag('spread', 'sd')} (standard deviations) or "
            f"{flag('spread', 'se')} (standard errors), with the number of seeds, as in "
            f"{flag('runs', 5)}{', and without ' + flag('rows') if 'rows' in given else ''}. A "
            "spread over folds, or a confidence interval, is neither."
        )
    runs = whole("runs", int(runs) if str(runs).isdecimal() else runs, 2, 10**9) or 0
    caption.refuse_other_spread(spread, runs)
    contests = {name: evidence.of_runs(own, spread, runs) for name, own in entries.items()}
    notes = [*notes, "The test set's own noise is left out."]
    if runs < FEW_RUNS:
        notes.append(f"With only {runs} runs, one odd run can mislead the test.")
    units = f"means and {_SPREADS[spread]} over {count(runs, 'run')}"
    included = "retraining with new seeds, on these very test sets"
    return contests, _design("run-scores", runs, units, included, notes)


def _over_rows(
    entries: Contests, given: dict[str, Any], caption: Caption, notes: list[str]
) -> tuple[dict[str, Contest], DesignInfo]:
    if "rows" not in given or given.keys() & {"spread", "runs"}:
        raise InputError(
            f"{caption.place} has no spreads, so it can be checked only if its numbers are "
            f"accuracies. Then give just the size of the test set, as in {flag('rows', 1000)}, or "
            f"of each, as in {flag('rows', {next(iter(entries)): 1000})}."
        )
    sizes = _sizes(given["rows"], entries)
    caption.refuse_other_metric(sizes, given["rows"])
    contests = {
        name: evidence.of_rows(
            name,
            own,
            sizes.get(name),
            in_percent=_is_in_percent(name, entries, sizes, caption.place),
        )
        for name, own in entries.items()
    }
    notes = [*notes, "Each number is taken as a share of right answers on the same rows."]
    if len(entries) > 1 and not isinstance(given["rows"], Mapping):
        notes.append(f"Every test set is taken to have {count(given['rows'], 'row')}.")
    included, rows = "these trained models on new examples", max(sizes.values())
    return contests, _design("rows", rows, "the printed scores alone", included, notes)


def _sizes(rows: Any, entries: Contests) -> dict[str, int]:
    """Return {data set: number of test examples} for a published table, from the user's `rows`.

    `rows` is one number for all the data sets, or a mapping that names some of them.
    """
    given = rows if isinstance(rows, Mapping) and rows else dict.fromkeys(entries, rows)
    sizes: dict[str, int] = {}
    for asked, size in given.items():
        # "Cora" stands for "Cora ↑" and for "Cora / Accuracy" too.
        names = [n for n in entries if asked in (n, *(p.strip("↑↓ ") for p in n.split(" / ")))]
        # "MMLU" stands for "MMLU (5-shot)", but "ARC" not for "ARC (easy)" and "ARC (hard)".
        longer = [name for name in entries if f" / {asked} (" in f" / {name}"]
        if not (names := names or longer * (len(longer) == 1)):
            raise InputError(
                f"{flag('rows')} names {quoted([asked])}, which the table does not have. Choose "
                f"from {quoted(entries, 20)}."
            )
        sizes |= dict.fromkeys(names, whole("rows", size, 1, 10**12) or 1)
    return sizes


def _is_in_percent(dataset: str, entries: Contests, sizes: Mapping[str, int], place: str) -> bool:
    means = [each.mean for each in entries[dataset].values()]
    if "%" in dataset or any(each.percent for each in means):
        return True
    largest, rows = max(each.value for each in means), sizes.get(dataset)
    if rows is None or not may_be_a_share(dataset):
        return False
    may_be_counts = all(each.text.isdecimal() for each in means) and 1 < largest <= rows != 100
    has_percentages = any(e.mean.value > 1 for name in sizes for e in entries[name].values())
    if may_be_counts or (largest <= 1 and has_percentages):
        raise InputError(
            f"{place}: the numbers in {quoted([dataset])} may be percentages or "
            f"{'counts of rows' if may_be_counts else 'shares'}. Write them as percentages, "
            "with (%) after the heading."
        )
    return largest > 1


def _design(kind: str, size: int, units: str, included: str, notes: list[str]) -> DesignInfo:
    return DesignInfo(
        kind=kind,
        rows=size,
        runs=size if kind == "run-scores" else None,
        units=units,
        covers=f"Covers {included}; not other data sets.",
        included=included,
        excluded=["other data sets"],
        notes=notes,
    )
