"""Reads an evaluation tool's JSON log into a table, and checks it against the tool's own totals.

Each tool's format is a `JsonLog`, which says where its records are and how to read one.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from realgain.errors import InputError
from realgain.findings import note
from realgain.options import Options
from realgain.phrases import count, quoted
from realgain.progress import track
from realgain.readers.logs import fields
from realgain.readers.logs.json_stream import JsonStream, first_keys, open_json
from realgain.readers.logs.log_table import (
    Conditions,
    DifferingTotal,
    LogTable,
)
from realgain.readers.logs.scores import choose_scores
from realgain.readers.logs.totals import is_same_total, mean_by_example
from realgain.readers.table import Facts, ScoreKind, Table
from realgain.records import Check
from realgain.roles import ROLES, Roles
from realgain.vocabulary import role_of

Header = dict[str, Any]
"""The fields beside the table or, in a file of one record, that record."""


@dataclass(frozen=True)
class Entry:
    """One model's graded output on one example, as read from a log.

    A score of None means that there was no output, as after an error in the evaluation tool.
    """

    id: Mapping[str, Any]
    scores: Mapping[str, Any]
    costs: Mapping[str, Any] = field(default_factory=dict)
    """Tokens, time and money; None if unknown. Lower is better. Compared only on request."""
    graded_by: Mapping[str, Any] = field(default_factory=dict)
    """For each score, what should be the same for all models, such as the judge."""
    higher_is_better: Mapping[str, bool | None] = field(default_factory=dict)
    """Each score's direction, or None if it is unknown. A score that is not listed has True."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """Fields to group or slice by."""
    input: str | None = None
    """The example's content, for finding duplicates."""
    model: str | None = None
    draw: Any = None
    """Which of an example's answers this is. If None, they are numbered as they come."""
    requested: Mapping[str, Any] = field(default_factory=dict)
    """Other numbers of the record that the user named as scores."""

    conditions: Conditions = field(default_factory=Conditions)

    def numbers(self) -> dict[str, Any]:
        """Return the entry's scores, costs and other numbers that the user asked for, by name."""
        return {**self.requested, **self.costs, **self.scores}


@dataclass(frozen=True)
class LogSummary:
    """The mean scores that a log itself reports, and any notes about the log to show the user."""

    totals: Mapping[str, float] = field(default_factory=dict)
    """The mean of each score, as the tool reports it."""
    notes: tuple[Check, ...] = ()


@dataclass(frozen=True, kw_only=True, eq=False)
class JsonLog:
    """One tool's JSON log format: how to recognise it, and how its records become entries."""

    tool: str
    keys: set[str]
    """The file is this tool's if its first object has all of these."""
    entries: Callable[[Any], Iterable[Entry]]
    """Converts a record to its answers. If the table is a mapping, a record is (key, value)."""
    tables: tuple[str, ...] = ()
    """The keys of the table, if it lies within an object."""
    wrapper: str | None = None
    """A key under which the whole log may lie."""
    draw: str | None = "sample"
    """The column that counts an example's answers. None if a repeated id is another example."""
    default_score: str | None = None
    must_match: tuple[str, ...] = ()
    should_match: tuple[str, ...] = ()
    """Details or header fields on which the models' logs should agree. See `Table`."""
    summary: Callable[[Header], LogSummary] = lambda header: LogSummary()

    def recognises(self, head: bytes, path: Path) -> bool:
        return self.keys <= first_keys(head, path, self.wrapper)

    def read(self, paths: list[Path], options: Options) -> list[Table]:
        if any(map(options.named, ("label", "prediction", "probability"))):
            return []  # The user grades the records anew, so they are a plain table.
        return [self.table(*self.parse(path, options), path, options) for path in paths]

    def parse(self, path: Path, options: Options) -> tuple[list[Entry], LogSummary]:
        """Read a log into its entries and its summary. Raise InputError if nothing was graded."""
        header: Header = {}
        with open_json(path, self.tool) as stream:
            records = self._records(stream, header, unfinished=options.planned is not None)
            entries = [
                _kept(entry, record, self.draw, options)
                for record in track(records, f"Reading {path.name}")
                for entry in self.entries(record)
            ]
            summary = self.summary(header)
        is_graded = any(value is not None for entry in entries for value in entry.scores.values())
        if not is_graded and not (entries and options.missing == "worst"):
            errors = f", only {count(len(entries), 'error')}" if entries else ""
            raise InputError(f"{path} has no graded results{errors}. Run {self.tool} again.")
        if shared := {
            n: fields.brief(header[n]) for n in self.should_match if self.tables and n in header
        }:
            entries = [replace(entry, details={**shared, **entry.details}) for entry in entries]
        return entries, summary

    def _records(self, stream: JsonStream, header: Header, *, unfinished: bool) -> Iterator[Any]:
        if not self.tables:
            for record in stream.records(unfinished=unfinished):
                header.update(record)
                yield record
            return
        for key in stream.keys():  # noqa: SIM118
            if key == self.wrapper:
                yield from self._records(stream, header, unfinished=unfinished)
            elif key not in self.tables:
                header[key] = stream.value()
            elif stream.peek() == "{":
                yield from ((name, stream.value()) for name in stream.keys())  # noqa: SIM118
            else:
                yield from stream.items()

    def table(
        self, entries: list[Entry], summary: LogSummary, path: Path, options: Options
    ) -> LogTable:
        """Build a table from a log's entries, with a column for each score to be compared.

        `options` decides which scores those are. An entry that has none of them is left out.
        """
        entries = _without_unknown_costs(entries)
        kinds = _kinds(entries)
        offered = dict.fromkeys(name for entry in entries for name in entry.scores)
        chosen = choose_scores(
            offered, options, str(path), on_request=kinds, default=self.default_score
        )
        notes = list(summary.notes)
        scored = [entry for entry in entries if not entry.numbers().keys().isdisjoint(chosen)]
        if left_out := len(entries) - len(scored):
            message = f"{path}: left out {count(left_out, 'record')} without {quoted(chosen)}."
            notes.append(note(message))
        entries, numbers = scored, [entry.numbers() for entry in scored]
        scores = {name: [row.get(name) for row in numbers] for name in chosen}
        columns = self.id_columns(entries)
        if any(entry.input for entry in entries):
            columns["input"] = [entry.input for entry in entries]
        models = list(dict.fromkeys(entry.model for entry in entries))
        if len(models) > 1:
            columns["model"] = [entry.model for entry in entries]
        frame = fields.frame_of(columns | scores, [e.details for e in entries], "record.", scores)
        return LogTable(
            frame=frame,
            origin=str(path),
            path=path,
            model=models[0] if len(models) == 1 else None,
            roles=Roles(
                id=tuple(entries[0].id),
                draw=self.draw,
                run=next((name for name in frame.columns if role_of(name) == "run"), None),
                model_column="model" if len(models) > 1 else None,
                input=("input",) if "input" in columns else (),
                score=tuple(chosen),
            ),
            must_match=tuple(name for name in self.must_match if name in frame),
            should_match=tuple(name for name in self.should_match if name in frame),
            facts=Facts(scores={name: kinds[name] for name in chosen}, notes=tuple(notes)),
            conditions=[_with_grader(entry, chosen) for entry in entries],
            differing_totals=list(self.differing_totals(entries, summary.totals, chosen, path)),
        )

    def id_columns(self, entries: list[Entry]) -> dict[str, list[Any]]:
        """Return the columns that identify each entry: its example's id, and which attempt it is.

        In a format without repeated attempts, a repeated id gets a suffix instead, such as `#2`.
        """
        seen: Counter[tuple[object, ...]] = Counter()
        turns = []
        for entry in entries:
            seen[key := (entry.model, *entry.id.values())] += 1
            turns.append(seen[key])
        columns = {name: [entry.id[name] for entry in entries] for name in entries[0].id}
        if self.draw is None:
            name, ids = columns.popitem()
            numbered = [
                i if turn == 1 else f"{i} #{turn}" for i, turn in zip(ids, turns, strict=True)
            ]
            return columns | {name: numbered}
        draws = [turn if e.draw is None else e.draw for e, turn in zip(entries, turns, strict=True)]
        return columns | {self.draw: list(map(fields.text, draws))}

    def differing_totals(
        self, entries: list[Entry], totals: Mapping[str, float], chosen: Iterable[str], path: Path
    ) -> Iterator[DifferingTotal]:
        """Yield a record of each score whose mean over `entries` is not what the log reports.

        `totals` has the reported means by score name. Only the scores named in `chosen` are
        checked.
        """
        ids = [tuple(e.id.values()) if self.draw else i for i, e in enumerate(entries)]
        for name in chosen:
            values = [
                (i, e.scores[name]) for i, e in zip(ids, entries, strict=True) if name in e.scores
            ]
            # Tools differ in how they count a missing output, which has its own check.
            if name in totals and values and all(value is not None for _, value in values):
                mean = mean_by_example(values)
                if not is_same_total(mean, totals[name]):
                    remedy = f"Use the file as {self.tool} wrote it."
                    yield DifferingTotal(str(path), name, mean, totals[name], remedy)


def _with_grader(entry: Entry, scores: Iterable[str]) -> Conditions:
    graders = {f"{n}, by": fields.text(by) for n in scores if (by := entry.graded_by.get(n))}
    return replace(entry.conditions, grader=graders) if graders else entry.conditions


def _kept(entry: Entry, record: Any, draw: str | None, options: Options) -> Entry:
    """Return a copy of `entry` with its ids converted to text, and its scores and costs to floats.

    Fields of the raw `record` that `options` names, such as a column to group by, are added.
    """
    named = {
        name: value
        for role in ROLES
        for name in options.named(role)
        if isinstance(name, str) and (value := _field(record, name)) is not None
    }
    own = record if isinstance(record, dict) else {}
    runs = {name: own[name] for name in own if role_of(name) == "run"}
    models = [named.get(name) for name in options.named("model_column")]
    models += [entry.model, *(own[name] for name in own if role_of(name) == "model_column")]
    scores = options.named("score")
    taken = {
        *entry.id,
        draw,
        *scores,
        *options.named("model_column"),
        *["input"] * bool(entry.input),
    }
    details = {k: v for k, v in {**runs, **named, **entry.details}.items() if k not in taken}
    return replace(
        entry,
        id={name: fields.text(value) for name, value in entry.id.items()},
        scores={fields.text(name): _grade(value) for name, value in entry.scores.items()},
        costs={k: fields.number(v) for k, v in entry.costs.items()},
        details=fields.details(details, options),
        model=next((fields.text(model) for model in models if model is not None), None),
        requested={
            n: fields.number(named[n]) for n in scores if isinstance(named.get(n), int | float)
        },
    )


def _grade(value: Any) -> float | None:
    """Convert a grade to a float, even if it is text such as "true"; None if it is missing."""
    if isinstance(value, str):
        value = float({"true": "1", "false": "0", "": "nan"}.get(value.lower(), value))
    return fields.number(value)


def _field(record: Any, name: str) -> Any:
    """Return a record's field by its dotted name, such as `info.user_cost`; None if absent."""
    if not isinstance(record, dict):
        return None
    outer, _, inner = name.partition(".")
    return record[name] if name in record else _field(record.get(outer), inner) if inner else None


def _without_unknown_costs(entries: list[Entry]) -> list[Entry]:
    """Drop each cost field, such as latency, that no entry has a value for.

    Every entry gets all the remaining cost fields, with None where it has no value.
    """
    known = {name for entry in entries for name, cost in entry.costs.items() if cost is not None}
    return [replace(e, costs={name: e.costs.get(name) for name in sorted(known)}) for e in entries]


def _kinds(entries: list[Entry]) -> dict[str, ScoreKind]:
    directions: dict[str, bool | None] = {}
    for entry in entries:
        stated = dict.fromkeys(entry.scores, True) | dict(entry.higher_is_better)
        for name, higher in (stated | dict.fromkeys(entry.costs, False)).items():
            if directions.get(name) is None:
                directions[name] = higher
    requested = dict.fromkeys(name for entry in entries for name in entry.requested)
    return {name: ScoreKind(directions.get(name)) for name in [*directions, *requested]}
