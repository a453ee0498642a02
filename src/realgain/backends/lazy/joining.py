"""Join the models' outputs inside a query engine, giving one row for each example."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import narwhals as nw
import polars as pl

from realgain.backends.lazy import draws, dtypes, hashed_ids
from realgain.backends.lazy.limits import NeedsRows
from realgain.backends.lazy.preview import Preview
from realgain.backends.lazy.queries import ROWS, Frame, any_of, engine_errors, fetch, undotted
from realgain.columns.contents import RELATIVE_TOLERANCE
from realgain.data.dataset import Run
from realgain.data.outputs import SharedOutputs, aligned_runs
from realgain.data.pairing import Pairing
from realgain.data.parts import TablePart
from realgain.metrics.definition import MetricDefinition
from realgain.phrases import quoted
from realgain.readers.column import Column
from realgain.vocabulary import plain

FAULT = "fault"
"""The column that holds a row's place in `JoinedRows.faults`, if anything is wrong with it."""
SCORE = "score:"


@dataclass(frozen=True, eq=False)
class JoinedColumn:
    """A column of the frame that joins all models' outputs, with a preview of its first cells."""

    key: str
    """Its name in the joined frame."""
    seen: Column
    """Its cells in the preview, under the user's name for it."""


@dataclass(frozen=True, kw_only=True)
class JoinedRows:
    """Holds a lazy frame with a row for each example, and which column is the id, label, etc."""

    frame: Frame
    ids: list[JoinedColumn]
    label: JoinedColumn | None
    group: JoinedColumn | None
    task: JoinedColumn | None
    weight: JoinedColumn | None
    slices: list[JoinedColumn]
    outputs: dict[str, dict[str, JoinedColumn]]
    """For each model: `output`, `prediction`, `probability` or `score:NAME`, and its column."""
    faults: list[TablePart | JoinedColumn]
    """What a row's `FAULT` may point to: a blank id, a part that repeats an id, or a column.

    A column is at fault if the parts disagree on it.
    """
    given_ids: Frame | None
    """The ids of every table, one below the other."""
    seen_ids: list[Column]
    """The same in the preview, table by table."""
    id_cells: dict[str, list[nw.Expr]]
    """For each table whose rows are paired, its ids in the form in which they match."""
    are_ids_hashed: bool
    has_draws: bool
    """Whether each output is a count of draws and passes, as `draws.packed` writes them."""

    @property
    def values(self) -> list[JoinedColumn]:
        """The columns needed to compute the results: label, task, weight, outputs and slices."""
        outputs = [field for fields in self.outputs.values() for field in fields.values()]
        return [*filter(None, [self.label, self.task, self.weight]), *outputs, *self.slices]

    def without(self, condition: nw.Expr) -> "JoinedRows":
        return replace(self, frame=self.frame.filter(~condition))

    def first_by_id(self, condition: nw.Expr, most: int, *also: str) -> pl.DataFrame:
        """Fetch the ids, and the `also` columns, of up to `most` rows that meet `condition`.

        The rows are sorted by id, so that a message always cites the same ones.
        """
        keys = [each.key for each in self.ids]
        rows = self.frame.filter(condition).select(*keys, *also)
        if self.are_ids_hashed and self.given_ids is not None:
            rows = hashed_ids.with_ids(rows, keys, self.given_ids)
        return fetch(rows.sort(keys, nulls_last=True).head(most))


def join(preview: Preview, shared: SharedOutputs, *, has_draws: bool) -> JoinedRows:
    """Build the query that puts all models' outputs for an example in one row.

    `preview` describes the tables, and `shared` says which kinds of output all the models have.
    `has_draws` means that a model may have several answers to one example.
    """
    parts = preview.parts
    plan = _Selection(preview, has_draws)
    # Ids may start afresh in each task.
    names = {part: dict.fromkeys(part.roles.id) for part in parts}
    if all(part.roles.id and part.roles.task for part in parts):
        names = {part: own | {str(part.roles.task): None} for part, own in names.items()}
    ids = [
        plan.describe(f"id{i}", dict(zip(parts, own, strict=True)), opaque=True)
        for i, own in enumerate(zip(*names.values(), strict=True))
    ]

    def single(role: str, *, opaque: bool = False) -> JoinedColumn | None:
        held = {part: name for part in parts for name in part.roles.names(role)}
        return plan.describe(role, held, opaque=opaque) if held else None

    label = single("label") if shared.needs_label else None
    group, task, weight = single("group", opaque=True), single("task"), single("weight")
    slices = [
        plan.describe(f"slice{i}", {p: n for p in parts for n in p.roles.slice if plain(n) == name})
        for i, name in enumerate(dict.fromkeys(plain(n) for p in parts for n in p.roles.slice))
    ]
    runs = aligned_runs(parts, Pairing("row", 0), shared, None, verbatim=False)
    outputs = {
        model: {slot: plan.output(part, name) for slot, name in _slots(runs[model][0]).items()}
        for part in parts
        for model in part.models
    }
    described = [*filter(None, [label, group, task, weight]), *slices]
    keys, is_paired = [each.key for each in ids], len(parts) > 1 or has_draws
    given_ids, in_polars = None, False
    if is_paired:
        tables, pair = plan.tallied(), partial(plan.paired, ids=keys, described=described)
        with engine_errors():
            given_ids = nw.concat([table.select(keys) for table in tables])
            in_polars = given_ids.implementation.is_polars()
        frame = hashed_ids.paired_in_memory(tables, keys, pair) if in_polars else pair(tables, keys)
    else:
        frame = plan.selected(parts[0].table.origin)
    return JoinedRows(
        frame=frame.with_columns(nw.lit(1.0, nw.Float64).alias(ROWS)),
        ids=ids,
        label=label,
        group=group,
        task=task,
        weight=weight,
        slices=slices,
        outputs=outputs,
        faults=[*ids, *parts, *described] if is_paired else [],
        given_ids=given_ids,
        seen_ids=[part.column(name) for part in parts for name in part.roles.id],
        id_cells={
            origin: [own[key] for key in keys] for origin, own in plan.names.items() if is_paired
        },
        are_ids_hashed=in_polars,
        has_draws=has_draws,
    )


def _slots(run: Run) -> dict[str, str]:
    single = {"output": run.output, "prediction": run.prediction, "probability": run.probability}
    cells = single | {SCORE + name: column for name, column in run.scores.items()}
    return {slot: column.name for slot, column in cells.items() if column is not None}


class _Selection:
    """Collects the columns to select from each table, converted to common types."""

    def __init__(self, preview: Preview, has_draws: bool) -> None:
        self.parts, self.frames, self.has_draws = preview.parts, preview.frames, has_draws
        self.schemas = {origin: frame.collect_schema() for origin, frame in self.frames.items()}
        self.columns: dict[str, dict[str, nw.Expr]] = defaultdict(dict)
        self.names: dict[str, dict[str, nw.Expr]] = defaultdict(dict)
        """The same without the search for blanks, for a lookup once blanks have been refused."""
        self.outputs: dict[str, TablePart] = {}
        self.tallies = {part: f"tally{number}" for number, part in enumerate(self.parts)}
        self.fractional: set[str] = set()

    def _dtype(self, part: TablePart, name: str) -> nw.dtypes.DType:
        dtype = self.schemas[part.table.origin].get(undotted(name))
        if dtype is None or dtype.is_nested():
            raise NeedsRows(f"the nested column {quoted([name])}", "Make it a plain column.")
        return dtype

    def describe(
        self, key: str, held: Mapping[TablePart, str], *, opaque: bool = False
    ) -> JoinedColumn:
        """Add to the query a column that all models share, such as the label, and return it.

        It is renamed to `key`, and `held` gives its name in each model's table. Pass `opaque` for
        values such as group ids, which are only compared for equality.
        """
        types = [self._dtype(part, name) for part, name in held.items()]
        common = dtypes.common_type(types, opaque=opaque)
        copies = [part.table.column(name) for part, name in held.items()]
        is_text = common == nw.String and (opaque or len(self.parts) > 1)
        respell = is_text and key == "label" and dtypes.are_spelled_apart(copies)
        for (part, name), dtype, seen in zip(held.items(), types, copies, strict=True):
            cells = dtypes.converted(name, dtype, common)
            self.names[part.table.origin][key] = cells.str.strip_chars() if is_text else cells
            cells = dtypes.trimmed(cells, seen) if is_text else cells
            if respell:
                cells = dtypes.one_spelling(cells)
            elif is_text and nw.Boolean in types:
                cells = cells.str.to_lowercase()
            self.columns[part.table.origin][key] = cells
        if common.is_float() and key in ("label", "weight"):
            self.fractional.add(key)
        return JoinedColumn(key, copies[0])

    def output(self, part: TablePart, name: str) -> JoinedColumn:
        key, dtype = f"output{len(self.outputs)}", self._dtype(part, name)
        self.outputs[key] = part
        if self.has_draws and not (dtype.is_numeric() or dtype.is_boolean()):
            raise NeedsRows(f"the text in {quoted([name])}", "Cast it to 1 or 0.")
        self.columns[part.table.origin][key] = _own(
            part, dtypes.converted(name, dtype, dtypes.common_type([dtype]))
        )
        return JoinedColumn(key, part.table.column(name))

    def selected(self, origin: str) -> Frame:
        frame = self.frames[origin]
        masks = [_mask(part) for part in self.parts if part.table.origin == origin]
        if all(mask is not None for mask in masks):
            frame = frame.filter(any_of([mask for mask in masks if mask is not None]))
        with engine_errors():
            return frame.select(**self.columns[origin])

    def tallied(self) -> list[Frame]:
        """Return each table with a marker column per model in it, which is 1 on the model's rows.

        Summing a marker by id then shows whether the model lacks or repeats an example.
        """
        for part, tally in self.tallies.items():
            own = self.columns[part.table.origin]
            own[tally] = _own(part, nw.lit(1, nw.Int32))
            if part.roles.draw:
                own[f"draw_{tally}"] = _own(part, nw.col(undotted(part.roles.draw)))
        return list(map(self.selected, self.columns))

    def paired(
        self, tables: list[Frame], by: list[str], ids: list[str], described: list[JoinedColumn]
    ) -> Frame:
        """Merge the tables' rows that agree on the `by` columns into one row for each example.

        An added `FAULT` column flags examples whose `ids` are blank or repeated, or on which the
        tables disagree in one of the `described` columns, such as the label.
        """
        # This groups and does not join, since a join would hide those faults.
        keys, stacked = [field.key for field in described], nw.concat(tables, how="diagonal")
        sums = [nw.col(*self.tallies.values()).sum()]
        if self.has_draws:
            tallies = {n: each for key in self.outputs for n, each in draws.tallies(key).items()}
            stacked = stacked.with_columns(**tallies)
            sums += [nw.col(*tallies).sum(), nw.len().alias(ROWS)]
            sums += [
                nw.col(f"draw_{t}").n_unique() for p, t in self.tallies.items() if p.roles.draw
            ]
        else:
            sums.append(nw.col(*self.outputs).max())
        frame = stacked.group_by(by).agg(
            *sums,
            *(nw.col(key).max() for key in keys),
            *(nw.col(key).min().alias(f"least_{key}") for key in keys),
        )
        outputs = [
            draws.packed(key, nw.col(self.tallies[part])).alias(key) if self.has_draws else key
            for key, part in self.outputs.items()
        ]
        faults = [nw.col(key).is_null() for key in ids]
        faults += [*map(self._repeats, self.parts), *map(self._disagree, keys)]
        fault = nw.coalesce(*(nw.when(each).then(i) for i, each in enumerate(faults)))
        least = (f"least_{key}" for key in keys)
        return frame.select(*ids, *keys, *least, *outputs, fault.alias(FAULT))

    def _repeats(self, part: TablePart) -> nw.Expr:
        rows = nw.col(tally := self.tallies[part])
        if not part.roles.draw:
            return rows < 0 if self.has_draws else rows > 1
        # The other parts' rows have no draw of this one's, and that null counts as a value.
        return rows > nw.col(f"draw_{tally}") - (nw.col(ROWS) > rows).cast(nw.Int64)

    def _disagree(self, key: str) -> nw.Expr:
        most, least = nw.col(key), nw.col(f"least_{key}")
        if key not in self.fractional:
            return most != least
        are_whole = (most == most.floor()) & (least == least.floor())
        return (most != least) & (are_whole | (most - least > RELATIVE_TOLERANCE * most.abs()))


def _mask(part: TablePart) -> nw.Expr | None:
    """Return the filter that picks one model's rows from a table of several models.

    Returns None if the whole table belongs to that model.
    """
    if part.rows is None or (name := part.roles.model_column) is None:
        return None
    cells, spellings = nw.col(undotted(name)), part.table.frame[name].gather(part.rows).unique()
    if not spellings.dtype.is_numeric():
        cells, spellings = cells.cast(nw.String), spellings.cast(pl.String)
    return cells.is_in(spellings.to_list())


def _own(part: TablePart, cells: nw.Expr) -> nw.Expr:
    mask = _mask(part)
    return cells if mask is None else nw.when(mask).then(cells)


def run_of(cells: Mapping[str, Column]) -> Run:
    """Build a `Run`, the record of one model's outputs, from its columns.

    The keys of `cells` are "output", "prediction", "probability" or "score:NAME".
    """
    return Run(
        seed=None,
        output=cells.get("output"),
        prediction=cells.get("prediction"),
        probability=cells.get("probability"),
        scores={s.removeprefix(SCORE): c for s, c in cells.items() if s.startswith(SCORE)},
    )


def output_for(
    fields: Mapping[str, JoinedColumn], metric: MetricDefinition, *, thresholded: bool = False
) -> JoinedColumn:
    """Return the column, out of one model's `fields`, that the metric is computed from.

    If `thresholded` (classes come from a cutoff on the probability), prefer the probability column.
    """
    if thresholded and "probability" in fields:
        return fields["probability"]
    read = metric.column_of(run_of({slot: field.seen for slot, field in fields.items()}))
    return next(field for field in fields.values() if field.seen is read)
