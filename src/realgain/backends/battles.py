"""Rates and compares models from battles: head-to-head contests between two of many models."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from realgain.analysis.family import Family
from realgain.analysis.pairs import ModelPairs, Scope
from realgain.arrays import Bools, Ints
from realgain.backends.base import Backend
from realgain.columns.contents import LEAST_GROUPS
from realgain.columns.lookup import chosen_models
from realgain.data.battles import BattleTable, read_battles
from realgain.data.models import refuse_unknown_columns
from realgain.data.slices import slices_of
from realgain.designs.base import Design
from realgain.designs.battles import RATING, Arena
from realgain.designs.presentation_order import battle_order_notes
from realgain.designs.structure import Partition
from realgain.errors import InputError
from realgain.findings import Finding
from realgain.flags import either, flag
from realgain.options import Options
from realgain.phrases import count, quoted
from realgain.readers import Source
from realgain.readers.column import Column
from realgain.records import Check
from realgain.stats.bradley_terry import Battles
from realgain.vocabulary import GROUP

MOST_MODELS = 2000


class BattleBackend(Backend):
    """Rates models from head-to-head contests (battles), with Elo-like Bradley-Terry ratings."""

    unchecked = "Not checked for battles."

    def __init__(self, sources: Sequence[Source], options: Options, *, all_pairs: bool) -> None:
        _refuse_options(options)
        tables = [table for source in sources for table in source.tables]
        refuse_unknown_columns(tables, options)
        self.facts = [note for table in tables for note in table.facts.notes]
        self.table = table = read_battles(tables, options)
        self.roles = table.roles
        self.kept = _usable(table, options)
        names = _models(table, self.kept, options, all_pairs)
        self.pairs = ModelPairs(names, all_pairs, options.tried)
        self.roles["models"] = names

        self.questions, prompts = _prompts(table)
        codes = np.arange(len(table.first)) if prompts is None else prompts.codes
        battles = Battles(table.first, table.second, table.outcome, codes, len(table.models))
        self.battles, self.scopes = battles, []
        for name, keep in {None: self.kept, **_slices(table, self.kept)}.items():
            # A row that counts several times keeps its prompt, and so stays one unit.
            rows = np.repeat(np.flatnonzero(keep), table.weight[keep])
            arena = Design(Arena(battles.take(rows), table.models, prompts.by if prompts else ()))
            # Taking the slices' ratings to be independent of each other errs on the safe side.
            places = np.arange(battles.models) + battles.models * len(self.scopes)
            self.scopes.append(Scope(arena, name, places))

    def checks(self, family: Family) -> Iterator[Finding]:
        design, table = family.design, self.table
        message = f"{count(design.rows, 'battle')} of {count(len(table.models), 'model')}."
        yield Check("same-examples", "pass", message)
        if blank := int(np.isnan(table.outcome).sum()):
            message = f"{count(blank, 'battle')} without a winner left out."
            remedy = "If the judge fails more on some models' answers, judge those again."
            yield Check("same-examples", "warn", message, remedy)
        if mirrored := int((table.first == table.second).sum()):
            message = f"{count(mirrored, 'battle')} of a model against itself left out."
            yield Check("same-examples", "pass", message, shown=True)
        if strong := int((table.weight[self.kept] > 1).sum()):
            message = (
                f"{count(strong, 'strong preference counts', 'strong preferences count')} as "
                f"{table.weight.max()} battles each, as in Arena-Hard."
            )
            yield Check("same-examples", "pass", message, shown=True)
        if design.grouped_by:
            message = f"{count(design.units, 'prompt')} by {' and '.join(design.grouped_by)}."
            yield Check("groups", "pass", message, details={"groups": design.units})
        else:
            message = f"Not checked. If battles share a prompt, name it with {flag('group')}."
            yield Check("groups", "unchecked", message)
        yield from self.facts

    def notes(self) -> list[str]:
        if self.questions is None:
            return []
        return battle_order_notes(replace(self.battles, prompt=self.questions).take(self.kept))


def _refuse_options(options: Options) -> None:
    refused = options.not_taken_by("battles")
    refused += ["metric"] if any(metric != RATING.name for metric in options.metric) else []
    if refused:
        raise InputError(
            f"{flag(refused[0])} cannot be used with battles, which are rated by who won and "
            f"nothing else. Leave it out. Battles take {flag('group')} and {flag('slice')}."
        )


def _usable(table: BattleTable, options: Options) -> Bools:
    for winner in table.winners:
        if (blank := winner.missing()).any() and options.missing != "drop":
            raise InputError(
                f"{winner.place(int(blank.argmax()))} is blank: {count(blank.sum(), 'battle')} "
                f"there {'has' if blank.sum() == 1 else 'have'} no winner, and so no loser either. "
                f"Add {flag('missing', 'drop')} to leave them out."
            )
    kept = ~np.isnan(table.outcome) & (table.first != table.second)
    if not kept.any():
        raise InputError("No battle is between two different models and has a winner.")
    if len(table.models) > MOST_MODELS:
        raise InputError(
            f"The battles name {len(table.models):,} models, and at most {MOST_MODELS:,} can be "
            f"rated. Check that {flag('battle')} names the models' columns, not their answers'."
        )
    return kept


def _models(table: BattleTable, kept: Bools, options: Options, all_pairs: bool) -> list[str]:
    """Return the names of the models to report, the baseline first."""
    # Battles of the models left out still count towards the ratings.
    names = chosen_models(table.models, options)
    if len(names) < 2:
        raise InputError(f"{flag('models')} must name at least two of {quoted(table.models, 30)}.")
    if all_pairs or options.models or options.baseline is not None:
        return names
    if len(names) == 2 and len(first := np.unique(table.first[kept])) == 1:
        return names[:: 1 if first[0] == 0 else -1]
    if len(names) == 2 and not options.require:
        return names
    raise InputError(
        f"Say which of {quoted(names)} is the baseline, as in {flag('baseline', names[0])}, or use "
        f"{either('realgain rank', 'rank')} to compare them all."
    )


def _prompts(table: BattleTable) -> tuple[Ints | None, Partition | None]:
    """Return which prompt each head-to-head vote was on, and which votes belong together.

    Votes belong together if they share, say, a prompt or a user. Either result may be None.
    """
    # A result is None if none of the values that it is based on repeats.
    shared = {
        role: Partition(codes, by=tuple(quoted([column.name]) for column in columns))
        for role in ("id", "input", "group")
        if (columns := table.columns[role]) and (codes := _codes(columns)).max() + 1 < len(codes)
    }
    question = shared.get("id", shared.get("input"))
    joined = None
    if shared:
        joined = functools.reduce(Partition.joined, shared.values())
        # One column is enough to name where the others only subdivide it.
        alike = [each.by for each in shared.values() if len(each) == len(joined)]
        joined = replace(joined, by=alike[-1] if alike else joined.by)
    for column in table.related:
        # A coarser grouping replaces a finer one. Two that cross would join all the battles.
        own = Partition(_codes([column]), by=(quoted([column.name]),))
        is_coarser = LEAST_GROUPS <= len(own) < (len(joined) if joined else len(table.first))
        if is_coarser and (joined is None or len(joined.joined(own)) == len(own)):
            joined, question = own, question or (None if column.name in GROUP else own)
    return None if question is None else question.codes, joined


def _codes(columns: Sequence[Column]) -> Ints:
    """Number the rows so that equal rows share a number. A row with a blank gets its own."""
    frame = pl.DataFrame([column.values.alias(str(n)) for n, column in enumerate(columns)])
    row, has_blank = pl.col("row"), pl.any_horizontal(pl.col(frame.columns).is_null())
    earliest = pl.when(has_blank).then(row).otherwise(row.first().over(frame.columns))
    first = frame.with_row_index("row").select(earliest).to_series().to_numpy()
    return (np.cumsum(first == np.arange(len(first))) - 1)[first]


def _slices(table: BattleTable, kept: Bools) -> dict[str | None, Bools]:
    every = slices_of(table.columns["slice"])
    return {name: keep for name, rows in every.items() if (keep := kept & rows).any()}
