"""Defines `Dataset`, which holds the test examples and every model's outputs for them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import numpy as np

from realgain import findings
from realgain.arrays import Bools, Floats, Ints
from realgain.data.curves import Curves
from realgain.readers.cells import Selection, as_text
from realgain.readers.column import Column
from realgain.readers.table import Facts
from realgain.roles import ColumnUse


@dataclass(frozen=True, kw_only=True)
class Examples:
    """The test set's examples, with their ids, labels and other columns, but no model's outputs.

    Their order does not depend on the files' row order. Where the data has only one score for each
    fold or data set, each of those counts as an example.
    """

    # So does each appearance of a row in repeated cross-validation. With one score per run there is
    # just one example.

    position: Ints
    """Each example's place among the first source's examples, from 0."""
    arrival: Floats | None = None
    """If a source lacks examples, numbers that rise in the order in which the results came."""
    by_role: Mapping[str, tuple[Column, ...]] = field(default_factory=dict)
    """The columns of each role that describes the example."""
    roleless: tuple[Column, ...] = ()
    """The other columns that describe the example rather than a model's answer."""
    folder: Path | None = None
    """Where relative image paths start."""
    keyed_by_design: bool = False
    """Each example is a whole fold or data set, which then serves as its id."""
    left_out: int = 0
    """How many of the sources' examples are not here, such as those with an ignored label."""

    def __len__(self) -> int:
        return len(self.position)

    @property
    def noun(self) -> str:
        """The word that messages use for one example: "example", "fold", "data set" or "task"."""
        if not self.keyed_by_design:
            return "example"
        return "fold" if self.fold else "data set" if self.dataset else "task"

    def in_order(self) -> Ints:
        """Return the examples' indexes in the order in which they were evaluated, if that is known.

        Otherwise they are in the order of the first source's rows.
        """
        if self.arrival is not None:
            return np.argsort(self.arrival)
        order = np.full(self.position.max() + 1, -1)
        order[self.position] = np.arange(len(self))
        return order[order >= 0] if len(order) > len(self) else order

    def columns(self, role: str) -> tuple[Column, ...]:
        return self.by_role.get(role, ())

    def column(self, role: str) -> Column | None:
        """Return the column that has `role`, such as "weight", or None. Of several, the first."""
        return next(iter(self.columns(role)), None)

    def with_role(self, role: str, *columns: Column) -> "Examples":
        """Return a copy in which `columns` are used for the purpose `role`, such as "group"."""
        return replace(self, by_role={**self.by_role, role: columns})

    @property
    def id(self) -> tuple[Column, ...]:
        return self.columns("id")

    @property
    def label(self) -> Column | None:
        return self.column("label")

    @property
    def group(self) -> Column | None:
        return self.column("group")

    @property
    def fold(self) -> Column | None:
        return self.column("fold")

    @property
    def repeat(self) -> Column | None:
        return self.column("repeat")

    @property
    def dataset(self) -> Column | None:
        return self.column("dataset")

    @property
    def inputs(self) -> tuple[Column, ...]:
        return self.columns("input")

    @property
    def slices(self) -> tuple[Column, ...]:
        return self.columns("slice")

    def ids(self, index: Ints) -> list[str]:
        """Return these examples' names for a message: their ids, or else their row numbers."""
        key = [column for column in (self.dataset, self.repeat) if column is not None]
        key += self.id or self.columns("fold") or self.columns("task")
        if not self.id and not self.keyed_by_design:
            return [str(place + 1) for place in self.position[index].tolist()]
        texts = [as_text(column.take(np.asarray(index)).values).to_list() for column in key]
        return ["/".join(map(str, pieces)) for pieces in zip(*texts, strict=True)]

    def take(self, keep: Bools | Ints | Selection) -> "Examples":
        """Return the examples that a mask or an array of indexes selects."""
        kept = Selection.given(keep)
        index = kept.index

        def each(columns: tuple[Column, ...]) -> tuple[Column, ...]:
            return tuple(column.take(kept) for column in columns)

        return replace(
            self,
            position=self.position[index],
            arrival=None if self.arrival is None else self.arrival[index],
            left_out=self.left_out + len(self) - len(index),
            by_role={role: each(columns) for role, columns in self.by_role.items()},
            roleless=each(self.roleless),
        )


@dataclass(frozen=True, kw_only=True)
class Run:
    """One trained model's answers: one for each example, or several if answers were sampled."""

    seed: str | None
    """The run's own name; None if it has none, so that it cannot be matched with another's."""
    example: Ints | None = None
    """With draws, the example that each answer belongs to, ascending."""
    merged_from: Ints | None = None
    """If runs were merged into this one, each answer's run, as an index into `merged_seeds`."""
    merged_seeds: tuple[str | None, ...] = ()
    output: Column | None = None
    """A wide table's column beside a label: the metric decides what it holds."""
    prediction: Column | None = None
    probability: Column | None = None
    class_probabilities: Mapping[str, Column] = field(default_factory=dict)
    scores: Mapping[str, Column] = field(default_factory=dict)
    weights: Mapping[str, Column] = field(default_factory=dict)
    """The weight column of each score that has one."""
    human: Column | None = None
    """People's grades of these answers, blank where there is none."""
    extras: Mapping[str, Column] = field(default_factory=dict)
    """The columns that custom metrics ask for by name."""

    def columns(self) -> list[Column]:
        """Return all the output columns. A blank in any of them is a missing answer."""
        single = [
            cells for cells in (self.output, self.prediction, self.probability) if cells is not None
        ]
        named = (self.class_probabilities, self.scores, self.weights)
        return single + [columns[name] for columns in named for name in sorted(columns)]

    def failed(self) -> Bools:
        """Return a mask of this run's answers that are blank in at least one output column."""
        return np.logical_or.reduce([cells.missing() for cells in self.columns()])

    def blank(self) -> Bools:
        """Return a mask of this run's answers that are blank in every output column."""
        return np.logical_and.reduce([cells.missing() for cells in self.columns()])

    def take(self, keep: Bools | Ints | Selection) -> "Run":
        """Return the run with only the answers that a mask or an array of indexes selects."""
        kept = Selection.given(keep)
        index = kept.index

        def one(column: Column | None) -> Column | None:
            return None if column is None else column.take(kept)

        def each(columns: Mapping[str, Column]) -> dict[str, Column]:
            return {name: column.take(kept) for name, column in columns.items()}

        return Run(
            seed=self.seed,
            example=None if self.example is None else self.example[index],
            merged_from=None if self.merged_from is None else self.merged_from[index],
            merged_seeds=self.merged_seeds,
            output=one(self.output),
            prediction=one(self.prediction),
            probability=one(self.probability),
            class_probabilities=each(self.class_probabilities),
            scores=each(self.scores),
            weights=each(self.weights),
            human=one(self.human),
            extras=each(self.extras),
        )


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """The examples, and every model's answers to them."""

    examples: Examples
    models: Mapping[str, list[Run]]
    """The baseline first. Each model's runs are sorted by seed."""
    matched_by: Literal["id", "input", "position", "row", "run"]
    """`row`: all models came in one wide table or dict. `run`: one score per run."""
    roles: dict[str, str | list[str]]
    """For the report: role (`id`, `label`, `models`, `run`...) to column names."""
    facts: Facts
    score_remarks: tuple[str, ...] = ()
    """What a tidy table's `metric` column says that its values are."""
    preference: bool = False
    """The first score is a judge's: "wins" (0 or 1) or, for several candidates, "net wins"."""
    unpaired: bool = False
    """Each run holds only the examples that it was given, and lists them in its `example`."""
    columns: tuple[ColumnUse, ...] = ()
    """How each column was read, or why it was left out."""
    curves: Curves = field(default_factory=Curves)
    """The learning curves that the runs' scores were read from, if any."""
    pending: int = 0
    """In an unfinished evaluation, the examples left out because a model has not reached them."""
    reached: int = 0
    """In an unfinished evaluation, how many examples every model has reached, used or not."""

    def runs(self) -> list[Run]:
        return [run for runs in self.models.values() for run in runs]

    def runs_by_model(self) -> list[tuple[str, Run]]:
        """Return each run with its model's name, in the order of `runs`."""
        return [(model, run) for model, runs in self.models.items() for run in runs]

    def with_note(self, note: findings.Finding) -> "Dataset":
        return replace(self, facts=replace(self.facts, notes=(*self.facts.notes, note)))

    def scored(self, score: str) -> Bools:
        """Return a mask of the examples for which some model has a value in the column `score`."""
        has = np.zeros(len(self.examples), dtype=bool)
        for run in self.runs():
            given = ~run.scores[score].missing()
            if run.example is None:
                has |= given
            else:
                has[run.example[given]] = True
        return has

    def for_score(self, score: str) -> "Dataset":
        """Return a copy with only the score named `score`, and only the examples that have it."""

        def alone(run: Run) -> Run:
            weights = {name: cells for name, cells in run.weights.items() if name == score}
            bare = replace(run, output=None, prediction=None, probability=None)
            scores = {score: run.scores[score]}
            return replace(bare, class_probabilities={}, scores=scores, weights=weights)

        applies, dataset = self.scored(score), self.with_runs(alone)
        return dataset if applies.all() else dataset.take(applies)

    def take(self, keep: Bools) -> "Dataset":
        """Return a copy with only the examples where `keep` is true."""
        renumbered, rows = np.cumsum(keep) - 1, Selection(keep)

        def kept(run: Run) -> Run:
            if run.example is None:
                return run.take(rows)
            draws = run.take(keep[run.example])
            return replace(draws, example=renumbered[draws.example])

        return replace(self.with_runs(kept), examples=self.examples.take(rows))

    def with_runs(self, change: Callable[[Run], Run]) -> "Dataset":
        """Return a copy with `change` applied to every run."""
        models = {name: [change(run) for run in runs] for name, runs in self.models.items()}
        return replace(self, models=models)

    def answered(self) -> Bools:
        """Return a mask of the examples for which some run has an answer, usable or not."""
        has = np.zeros(len(self.examples), dtype=bool)
        for run in self.runs():
            has[slice(None) if run.example is None else run.example] = True
        return has

    def incomplete(self) -> Bools:
        """Return a mask of the examples for which some run has no usable answer.

        If the models were tested on different examples, it marks only those that no run answered.
        """
        if self.unpaired:
            return ~self.with_runs(lambda run: run.take(~run.failed())).answered()
        lacking = np.zeros(len(self.examples), dtype=bool)
        for run in self.runs():
            if run.example is None:
                lacking |= run.failed()
            else:
                lacking |= np.bincount(run.example[~run.failed()], minlength=len(lacking)) == 0
        return lacking

    def without_missing(self) -> "Dataset":
        """Return a copy with only the examples that every run answered, and no blank answers.

        If the models were tested on different examples, one run's answer is enough to keep an
        example.
        """
        complete = self.take(~self.incomplete())
        return complete.with_runs(lambda run: run.take(~run.failed()))
