"""Choose which of a log's scores to compare, and word the notes that several readers share."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import partial

import polars as pl

from realgain.errors import InputError
from realgain.findings import Doubt, Finding, OtherOptions, note
from realgain.flags import flag
from realgain.options import Options
from realgain.phrases import count, quoted
from realgain.readers.readings import ChangedTables
from realgain.readers.table import Table
from realgain.records import Check

# The most names that an error lists for the user to choose from.
MOST_LISTED = 40
_FEWEST_IN_A_TASK = 5
"""The fewest rows that each task needs for a test of the mean over tasks."""


def choose_scores(
    offered: Collection[str],
    options: Options,
    origin: str,
    short_names: Callable[[str], Collection[str]] = lambda name: (),
    *,
    on_request: Collection[str] = (),
    default: str | None = None,
) -> dict[str, str]:
    """Choose which of a log's scores to compare: {name as the user gave it: name in the log}.

    If the user named none, take `default` or the only one `offered`, or else raise InputError.
    """
    # Scores in `on_request`, such as costs, are taken only if the user names them.
    every = dict.fromkeys([*offered, *on_request])
    listed = quoted(every, MOST_LISTED)
    wanted = [str(name) for name in options.named("score")]
    if not wanted and default in offered:
        wanted = [str(default)]
    if not wanted and len(offered) > 1:
        raise InputError(
            f"{origin} has {count(len(every), 'score')}: {listed}. "
            f"Choose with {flag('score')}, as in {flag('score', next(iter(offered)))}."
        )
    chosen = {}
    for name in wanted or offered:
        matches = [name] if name in every else [o for o in every if name in short_names(o)]
        if not matches:
            raise InputError(
                f'{origin} has no score "{name}". Give {flag("score")} one of {listed}.'
            )
        if len(matches) > 1:
            raise InputError(
                f'{origin} has several scores that "{name}" could mean. '
                f"Give {flag('score')} one of {quoted(matches, MOST_LISTED)}."
            )
        chosen[name] = matches[0]
    _refuse_unchosen([name for name in every if name not in chosen.values()], chosen, options)
    return chosen


def _refuse_unchosen(others: Collection[str], chosen: Iterable[str], options: Options) -> None:
    """Raise InputError if the user's options refer to a score in the log without selecting it.

    `chosen` names the scores selected for comparison, and `others` the log's remaining scores.
    """
    metrics = [name for name in options.metric if isinstance(name, str)]
    if not options.named("score") and (meant := [name for name in metrics if name in others]):
        raise InputError(
            f"{quoted(meant[:1])} is one of the log's own scores. Write {flag('score', meant[0])} "
            f"instead of {flag('metric', meant[0])}."
        )
    gated = dict.fromkeys(gate.rpartition("=")[0] for gate in options.require)
    if meant := [name for name in gated if name in others and name not in (*metrics, *chosen)]:
        raise InputError(
            f"{flag('require')} names {quoted(meant)}, which is compared only on request. "
            f"Use {flag('score', [*chosen, *meant])}."
        )


def mean_over_tasks(reason: str, tasks: pl.Series, options: Options) -> tuple[Finding, ...]:
    """Point out that the benchmark weights each task equally, while realgain weights each row.

    Return a note, and a `Doubt` (a suspected mistake) that withholds the verdict if weighting by
    task would change it. Return neither if the user has already said how to treat tasks.
    """
    is_settled = options.named("task") or options.named("dataset")
    if is_settled or tasks.name in options.named("group"):
        return ()
    words, option = "by the mean over tasks", flag("task", tasks.name)
    is_testable = min(Counter(tasks).values()) >= _FEWEST_IN_A_TASK
    doubt = Doubt(
        headline="the benchmark's own mean was not tested",
        message="The two means disagree.",
        remedy=f"Add {option}." if is_testable else "Leave out the smallest tasks.",
        reading=OtherOptions(words, {"task": tasks.name})
        if is_testable
        else ChangedTables(words, partial(_shifted_to_mean_over, tasks.name)),
        quiet=True,
    )
    return note(f"{reason} To test that number, add {option}."), doubt


def _shifted_to_mean_over(tasks: str, table: Table) -> Table:
    """Return the table with each score column shifted so that its mean weights tasks equally.

    `tasks` names the column that holds each row's task. Comparing the shifted tables shows whether
    the weighting would change the verdict.
    """
    if table.roles is None or tasks not in table.frame:
        return table
    scores = pl.col(table.roles.score)
    means = scores.mean().over(tasks).filter(pl.col(tasks).is_first_distinct())
    return replace(table, frame=table.frame.with_columns(scores + means.mean() - scores.mean()))


def named_models(options: Options) -> list[str]:
    """Return the models that the options name, the baseline first."""
    listed = [name.strip() for names in options.models for name in names.split(",")]
    return list(dict.fromkeys(filter(None, [options.baseline, *listed])))


def tasks_left_out(tasks: Sequence[object]) -> Check:
    """Return the warning that these tasks were dropped because they lack the chosen score."""
    return Check(
        "same-examples",
        "warn",
        f"Left out {count(len(tasks), 'task')} without this score: {quoted(tasks)}.",
        f"Compare those under their own {flag('score')}.",
    )
