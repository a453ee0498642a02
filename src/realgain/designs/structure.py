"""`Structure`: how the examples are related, by groups, runs, time and so on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from realgain.arrays import Bools, Ints
from realgain.data.dataset import Dataset, Examples
from realgain.errors import InputError
from realgain.flags import flag
from realgain.metrics.answers import ModelAnswers
from realgain.metrics.scorer import Units
from realgain.options import Options
from realgain.phrases import quoted
from realgain.readers.column import Column
from realgain.roles import ROLES


@dataclass(frozen=True)
class Partition:
    """The group, fold or data set that each example falls into."""

    codes: Ints
    names: Sequence[str] | None = None
    by: tuple[str, ...] = ()
    """For groups, what makes one, in words: `"patient"`, `input`."""

    @classmethod
    def of(cls, *columns: Column) -> "Partition":
        levels = [column.levels() for column in columns]
        if len(levels) == 1:
            return cls(levels[0].codes, levels[0].names)
        keys, codes = np.unique([level.codes for level in levels], axis=1, return_inverse=True)
        names = [
            " / ".join(level.names[code] for level, code in zip(levels, key, strict=True))
            for key in keys.T
        ]
        return cls(codes.ravel(), names)

    def __len__(self) -> int:
        return int(np.count_nonzero(np.bincount(self.codes)))

    def present(self) -> Ints:
        """Return the codes of the groups, folds or data sets that have at least one example."""
        return np.flatnonzero(np.bincount(self.codes))

    def take(self, keep: Bools | None) -> "Partition":
        return self if keep is None else replace(self, codes=self.codes[keep])

    def sizes(self) -> dict[str, int]:
        """Return how many examples each non-empty group, fold or data set has, by its name."""
        codes, sizes = np.unique(self.codes, return_counts=True)
        return {
            (self.names or ())[code]: size for code, size in zip(codes, sizes.tolist(), strict=True)
        }

    def crossed_with(self, other: "Partition") -> "Partition":
        """Split groups so that two examples share one only if they do in `self` and `other`."""
        cells = self.codes * (other.codes.max() + 1) + other.codes
        return Partition(np.unique(cells, return_inverse=True)[1])

    def joined(self, other: "Partition") -> "Partition":
        """Merge groups so that two examples share one if they do in either `self` or `other`."""
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        offset = self.codes.max() + 1
        size = offset + other.codes.max() + 1
        links = coo_array(
            (np.ones(len(self.codes)), (self.codes, offset + other.codes)), (size, size)
        )
        codes = connected_components(links, directed=False)[1][self.codes].astype(np.int64)
        if self.names is None:
            return Partition(codes, None, self.by + other.by)
        names = dict(zip(codes.tolist(), (self.names[code] for code in self.codes), strict=True))
        return Partition(
            codes, [names.get(code, "") for code in range(codes.max() + 1)], self.by + other.by
        )


class Grouping(NamedTuple):
    """Holds which group each example is in (`partition`), and the groups' sizes (`units`)."""

    partition: Partition
    units: Units


def declared_groups(examples: Examples) -> list[Partition]:
    """Return how each of the user's `group` columns splits the examples, most groups first.

    A column nested in another, as patients are in hospitals, is left out: the outer one covers it.
    """
    every = [replace(Partition.of(c), by=(quoted([c.name]),)) for c in examples.columns("group")]
    outer: list[Partition] = []
    for each in sorted(every, key=lambda groups: (len(groups), groups.by)):
        if all(len(each.crossed_with(other)) > len(each) for other in outer):
            outer.insert(0, each)
    if len(outer) > 2:
        raise InputError(
            f"The groups by {', '.join(each.by[0] for each in outer)} all cross, and a test can "
            f"count two. Leave out the {flag('group')} whose values will stay the same."
        )
    return outer


@dataclass(frozen=True)
class Structure:
    """Describes how the data are organised (groups, runs, folds, time), which decides the test.

    `keep`, if set, is a mask that narrows the examples to one slice of the test set.
    """

    dataset: Dataset
    options: Options
    groups: Partition | None = None
    """Declared groups, joined with any copies among the inputs."""
    keep: Bools | None = None
    on_one_scale: bool = False
    """Bring the tasks' or data sets' scores to one size before they are summarised."""

    def has(self, name: str) -> bool:
        """Whether the user supplied the column or option `name`, such as "fold" or "task".

        The special name "crossed" asks if rows are grouped in two overlapping ways, as by user and
        item.
        """
        match name:
            case "run":
                return self._runs_are_draws or max(map(len, self.dataset.models.values())) > 1
            case "draw":
                return self._most_draws > 1 and not self._runs_are_draws
            case "crossed":
                return self.crossed is not None
            case "group" if self.groups is not None:
                return True
        is_role = name in self.dataset.roles or self.dataset.examples.column(name) is not None
        return is_role or (name not in ROLES and bool(getattr(self.options, name, None)))

    @property
    def has_run_scores(self) -> bool:
        """Whether the data hold one score per training run (or run and task), not per example."""
        if self.dataset.matched_by == "run":
            return True
        if not (self.has("task") and self.has("run")):
            return False
        return len(self.partition("task")) == len(self.dataset.examples)

    @cached_property
    def _most_draws(self) -> int:
        examples = (run.example for run in self.dataset.runs() if run.example is not None)
        return max((int(np.bincount(each).max(initial=1)) for each in examples), default=1)

    @property
    def _runs_are_draws(self) -> bool:
        """Whether the repeated outputs stored for an example come from separate training runs.

        The alternative is that they are several answers sampled from one trained model.
        """
        is_single = all(len(runs) == 1 for runs in self.dataset.models.values())
        has_own = is_single or "draw" not in self.dataset.roles
        keyed = self.dataset.examples.keyed_by_design and "run" in self.dataset.roles
        return keyed and has_own and self._most_draws > 1

    @property
    def most_runs(self) -> int:
        runs = max(map(len, self.dataset.models.values()))
        return max(runs, self._most_draws) if self._runs_are_draws else runs

    @cached_property
    def crossed(self) -> Partition | None:
        """The examples' second grouping, when they are grouped in two ways, as by user and by item.

        The second is the one with fewer groups. None if there is only one, or one nests in the
        other.
        """
        examples = self.dataset.examples
        return [*declared_groups(examples), None][1] if len(examples.columns("group")) > 1 else None

    @property
    def seeds(self) -> dict[str, list[str | None]]:
        return {name: [run.seed for run in runs] for name, runs in self.dataset.models.items()}

    def merged_runs(self, answers: ModelAnswers) -> dict[str, Ints]:
        """Return {model: the index of the training run behind each of its outputs in `answers`}.

        It covers only models whose outputs from several training runs are stored together.
        """
        # The indexes are into `Run.merged_seeds`.
        found = {}
        for name, (given, *_) in answers.runs.items():
            run = self.dataset.models[name][0]
            if run.merged_from is None or run.example is None or answers.metric.of_draws:
                continue
            rows = np.ones(len(run.example), bool) if self.keep is None else self.keep[run.example]
            if rows.sum() > len(given.example):  # One of several scores left out its own failures.
                rows &= ~answers.metric.column_of(run).missing()
            found[name] = run.merged_from[rows]
        return found

    def partition(self, *roles: str) -> Partition:
        """Group the examples by their values in the columns for `roles`, such as "task" or "fold".

        A role that has no column is skipped.
        """
        columns = map(self.dataset.examples.column, roles)
        return Partition.of(*(column for column in columns if column is not None))

    @property
    def size(self) -> int:
        """The number of examples in the current slice, or in the test set if there is none."""
        return len(self.dataset.examples) if self.keep is None else int(self.keep.sum())

    def kept(self, values: NDArray[Any]) -> NDArray[Any]:
        """Filter `values`, which has one entry per test example, down to the current slice."""
        return values if self.keep is None else values[self.keep]

    def within(self, some: Bools) -> "Structure":
        """Return a copy narrowed by `some`, a mask over the examples of the current slice."""
        keep = np.zeros(len(self.dataset.examples), dtype=bool)
        keep[self.kept(np.arange(len(keep)))[some]] = True
        return replace(self, keep=keep)
