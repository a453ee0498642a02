"""Checks rows in a query engine for repeated ids, conflicting values and missing values."""

from dataclasses import dataclass, field

import narwhals as nw
import polars as pl

from realgain.backends.lazy import draws, limits
from realgain.backends.lazy.joining import FAULT, JoinedColumn, JoinedRows
from realgain.backends.lazy.queries import ROWS, Frame, any_of, collected, fetch, totals
from realgain.backends.lazy.subsets import subsets_of
from realgain.backends.lazy.values import ColumnValues, ValueScan
from realgain.columns.ids import refuse_rounded_ids
from realgain.data.parts import TablePart
from realgain.errors import InputError
from realgain.flags import flag
from realgain.metrics import sampled
from realgain.phrases import cited, count, quoted
from realgain.readers.cells import as_text, tidy

# How many ids an error quotes.
_SHOWN = 3
# About this many ids are checked for repeats in a Polars table too large to check whole.
_SAMPLED_IDS = 1_000_000


@dataclass(frozen=True)
class MissingOutputs:
    """Counts of the examples that lack an output: for each model, for any, and for all."""

    by_model: dict[str, int] = field(default_factory=dict)
    examples: int = 0
    ids: list[str] = field(default_factory=list)
    """A few of those examples."""
    shared: int = 0
    """The examples that every model lacks."""
    emptied: dict[str, list[str]] = field(default_factory=dict)
    """For each candidate, the slices that lose all their rows partly through its gaps."""

    @property
    def own(self) -> dict[str, int]:
        """For each model, the number of examples that it lacks but some other model answered."""
        return {model: lacking - self.shared for model, lacking in self.by_model.items()}

    @property
    def outputs(self) -> int:
        return sum(self.by_model.values())


def refuse_faults(joined: JoinedRows, scan: ValueScan) -> None:
    """Raise InputError if an id is blank or repeated, or the tables disagree on an example."""
    if scan.fault is not None:
        fault, faulty = joined.faults[scan.fault], nw.col(FAULT) == scan.fault
        if isinstance(fault, TablePart):
            raise _repeated(fault.title, joined, _ids(joined, faulty))
        if fault in joined.ids:
            raise _blank(joined, fault, "id", faulty)
        raise _disagreement(joined, fault, faulty)


def refuse_blanks(joined: JoinedRows, scan: ValueScan) -> None:
    """Raise InputError if any label, task, weight or group is blank."""
    for role, column in (("label", joined.label), ("task", joined.task), ("weight", joined.weight)):
        if column and (values := scan.values[column]).blanks:
            raise _blank(joined, column, role, values.is_blank())
    if joined.group is not None:
        blank = nw.col(joined.group.key).is_null()
        if fetch(joined.frame.filter(blank).select(ROWS).head(1)).height:
            raise _blank(joined, joined.group, "group", blank)


def refuse_few_draws(joined: JoinedRows, scan: ValueScan, metric: str) -> None:
    """Raise InputError if a question has fewer sampled answers than the k of a pass@k metric."""
    for model, fields in joined.outputs.items():
        for values in (scan.values[each] for each in fields.values()):

            def place(index: int, values: ColumnValues = values) -> str:
                return quoted(_ids(joined, nw.col(values.field.key) == values.raw[index])[:1])

            sampled.refuse_few_draws(
                metric, model, draws.unpacked(values.cells)[0], place, values.counts
            )


def verify_ids(joined: JoinedRows, rows: int, *, thorough: bool) -> int:
    """Raise InputError if an example's id is blank or repeated.

    Returns 1 if every id was checked for repeats, or k if only one in k was. That shortcut saves
    memory on huge Polars tables, and `thorough` turns it off.
    """
    # Pairing has looked at every id already.
    if not joined.ids or joined.faults:
        return 1
    ids = joined.frame.select(each.key for each in joined.ids)
    # The other engines spill to disk, where Polars would hold every id in memory.
    is_heavy = ids.implementation.is_polars() and rows > limits.COLLECTED_ROWS
    if is_heavy and _ascending(joined, ids.to_native()):
        return 1
    if is_heavy:
        shares = -(-rows // (limits.COLLECTED_ROWS if thorough else _SAMPLED_IDS))
        suspects = [
            _suspects(joined, _share(ids, i, shares)) for i in range(shares if thorough else 1)
        ]
    else:
        suspects = [_suspects(joined, ids)]
    for found in map(fetch, suspects):
        for each in joined.ids:
            if found[each.key].null_count():
                raise _blank(joined, each, "id", nw.col(each.key).is_null())
        if found.height:
            raise _repeated(joined.ids[0].seen.origin, joined, _spelled(joined, found))
    return shares if is_heavy and not thorough else 1


def _ascending(joined: JoinedRows, ids: pl.LazyFrame) -> bool:
    """Whether the ids strictly increase, which proves them unique with little memory."""
    first = pl.first()
    if not joined.ids[0].seen.values.head(limits.PREVIEW_ROWS).is_sorted():
        return False
    rising = (first.is_not_null() & (first > first.shift())).all()
    return collected(ids.select(rising)).item()


def _share(ids: Frame, share: int, shares: int) -> Frame:
    """Hash the ids into `shares` buckets, and return those in bucket `share`, plus any blank ids.

    Copies of an id land in the same bucket, so each can be checked for repeats on its own.
    """
    hashed = (pl.struct(pl.all()) if ids.columns[1:] else pl.first()).hash()
    low, high = (
        pl.lit(2**64 * end // shares - less, pl.UInt64)
        for end, less in ((share, 0), (share + 1, 1))
    )
    blank = pl.any_horizontal(pl.all().is_null())
    return nw.from_native(ids.to_native().filter(hashed.is_between(low, high) | blank))


def _has_blank(joined: JoinedRows) -> nw.Expr:
    return any_of([nw.col(each.key).is_null() for each in joined.ids])


def _suspects(joined: JoinedRows, ids: Frame) -> Frame:
    counted = ids.group_by(ids.columns).agg(nw.len().alias(ROWS))
    return counted.filter((nw.col(ROWS) > 1) | _has_blank(joined)).sort(ids.columns).head(_SHOWN)


def count_missing(joined: JoinedRows, scan: ValueScan, policy: str | None) -> MissingOutputs:
    """Count the missing outputs. Raise InputError if there are any and `policy` is None."""
    outputs = {m: [scan.values[f] for f in own.values()] for m, own in joined.outputs.items()}
    if not any(each.blanks for own in outputs.values() for each in own):
        return MissingOutputs()
    refuse_rounded_ids(joined.seen_ids if joined.faults else [])
    lacks = {model: any_of([each.is_blank() for each in own]) for model, own in outputs.items()}
    first, anyone = next(iter(lacks.values())), any_of(list(lacks.values()))
    sums = {f"lacks{i}": each for i, each in enumerate(lacks.values())}
    sums |= {f"shares{i}": ~first & ~each for i, each in enumerate(lacks.values())}
    sums |= {"anyone": anyone, "all": ~any_of([~each for each in lacks.values()])}
    sums = {name: each.cast(nw.Float64) for name, each in sums.items()}
    found = fetch(totals(scan.frame, [], (), **sums)).row(0, named=True)

    for i, (model, own) in enumerate(outputs.items()):
        place = max(own, key=lambda each: each.blanks).field.seen.place()
        if not found[f"shares{i}"]:
            shared = f" that {quoted(list(lacks)[:1])} answered" if i else ""
            raise InputError(
                f"{quoted([model])} has no output ({place}) for any example{shared}. Use one test "
                f"set and spell its ids alike, or name another column with {flag('id')}."
            )
        if found[f"lacks{i}"] and policy is None:
            raise InputError(
                f"{quoted([model])} has no output for {found[f'lacks{i}']:,.0f} of "
                f"{count(scan.rows, 'example')} ({place}){_such_as(joined, lacks[model])}. Add "
                f"{flag('missing', 'drop')} to compare on the examples that every model answered, "
                f"or {flag('missing', 'worst')} to count a missing output as the worst."
            )
    if policy == "drop" and found["anyone"] == scan.rows:
        raise InputError(
            f"No example has an output from every model. Choose fewer with {flag('models')}."
        )
    lacking = {model: round(found[f"lacks{i}"]) for i, model in enumerate(lacks)}
    emptied = _emptied_slices(joined, scan, lacks) if policy == "drop" and joined.slices else {}
    return MissingOutputs(
        lacking, round(found["anyone"]), _ids(joined, anyone), round(found["all"]), emptied
    )


def _emptied_slices(
    joined: JoinedRows, scan: ValueScan, lacks: dict[str, nw.Expr]
) -> dict[str, list[str]]:
    """Return, for each candidate, the slices that lose all their rows partly through its gaps.

    `lacks` tells for each model, the baseline first, whether a row has no output.
    """
    baseline, *candidates = lacks
    masks = {f"lacks{i}": lacks[model] & ~lacks[baseline] for i, model in enumerate(candidates)}
    masks["kept"] = ~any_of(list(lacks.values()))
    sums = {name: each.cast(nw.Float64) for name, each in masks.items()}
    (_, *slices), codes = subsets_of(joined, scan)
    counts = {
        key: fetch(totals(scan.frame.with_columns(part=codes[key]), ["part"], (), **sums))
        for key in (column.key for column in joined.slices)
    }
    emptied: dict[str, list[str]] = {model: [] for model in candidates}
    for each in slices:
        found = counts[each.within].filter(pl.col("part").is_in([*each.codes.values()])).sum()
        for i, model in enumerate(candidates):
            if found[f"lacks{i}"].item() and not found["kept"].item():
                emptied[model].append(str(each.name))
    return emptied


def _ids(joined: JoinedRows, condition: nw.Expr) -> list[str]:
    return _spelled(joined, joined.first_by_id(condition, _SHOWN)) if joined.ids else []


def _spelled(joined: JoinedRows, rows: pl.DataFrame) -> list[str]:
    texts = [as_text(tidy(rows[each.key])).fill_null("") for each in joined.ids]
    return ["/".join(pieces) for pieces in zip(*texts, strict=True)]


def _such_as(joined: JoinedRows, condition: nw.Expr) -> str:
    ids = _ids(joined, condition)
    return f", such as {quoted(ids)}" if any(ids) else ""


def _count(joined: JoinedRows, condition: nw.Expr) -> int:
    return fetch(joined.frame.filter(condition).select(nw.len())).item()


def _repeated(title: str, joined: JoinedRows, ids: list[str]) -> InputError:
    refuse_rounded_ids(joined.seen_ids)
    columns = quoted(each.seen.name for each in joined.ids)
    return InputError(
        f"{title}: ids in {columns} are {'repeated' if all(ids) else 'blank or repeated'}, such as "
        f"{quoted(ids)}. If they are sampled answers to one example, add "
        f"{flag('metric', 'pass@1')}. Otherwise name the column that tells them apart with a "
        f"second {flag('id')}, or with {flag('model_column')} for another model. If the rows are "
        "the same throughout, they may have been written twice."
    )


def _blank(joined: JoinedRows, column: JoinedColumn, role: str, blank: nw.Expr) -> InputError:
    rows = "" if role == "id" and joined.faults else f" in {count(_count(joined, blank), 'row')}"
    leave_out = f", or add {flag('ignore_label', '')} to leave those rows out"
    return InputError(
        f"{column.seen.place()}: the {role} is blank or not available{rows}"
        f"{_such_as(joined, blank)}. Fill it in{leave_out if role == 'label' else ''}."
    )


def _disagreement(joined: JoinedRows, column: JoinedColumn, faulty: nw.Expr) -> InputError:
    keys = (f"least_{column.key}", column.key)
    rows = joined.first_by_id(faulty, 1, *keys)
    values = (cited(tidy(rows[key])) for key in keys)
    return InputError(
        f"The sources disagree on {quoted([column.seen.name])} for "
        f"{count(_count(joined, faulty), 'example')}: {quoted(_spelled(joined, rows))} has "
        f"{' in one and '.join(values)} in another. Check that they use one test set, spelled "
        f"alike, and that {flag('id')} identifies an example."
    )
