"""The data that is searched for mistakes in the outputs, and helpers to report and undo them."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

import numpy as np

from realgain import vocabulary
from realgain.analysis.analysis import Analysis
from realgain.analysis.readings import OtherAnalysis
from realgain.arrays import Array, Bools, Floats, Ints
from realgain.checks.outputs.agreement import Agreement, agreement
from realgain.data.dataset import Dataset, Run
from realgain.findings import Doubt, Reading
from realgain.metrics.classification import CLASSES
from realgain.metrics.definition import Decoded, MetricDefinition, RunOutputs
from realgain.metrics.multilabel import LABEL_SETS
from realgain.metrics.summed import Mean
from realgain.options import Options
from realgain.readers.column import Column
from realgain.records import Check

# The slips looked for are gross, so a large table is sampled, in stretches of neighbouring rows.
_MOST_ROWS = 10_000
_MOST_CELLS = 1_000_000
# The rows in one stretch.
_STRETCH = 100
_KIND_OF_NOUN = {"patient": "risk", "sentence": "tags", "query": "ranking", "image": "boxes"}
_PLAIN_KINDS = ("class", "probability", "number", "text", "score")


@dataclass(frozen=True, eq=False)
class Outputs:
    """Holds the outputs of one run of a model, and the labels, for a sample of the examples.

    Examples with a missing output are left out.
    """

    model: str
    name: str
    """What a message calls it: the model, and the run if there are several."""
    index: int
    """Its place among all the runs."""
    kind: str
    examples: Ints
    values: Array
    truth: Array
    """Empty for scores that are graded already."""
    example_of: Ints | None
    """If an example can have several outputs or none: the example of each of the run's outputs."""

    @cached_property
    def agreement(self) -> Agreement:
        """A function `f(lag)` that scores how well each label i matches output i + lag."""
        return agreement(self.kind, self.truth, self.values)

    @cached_property
    def gain_over_chance(self) -> Floats:
        """For each example, how much better its output matches its label than a random guess would.

        The values are scaled so that shuffled outputs would have a mean of 0 and a variance of 1.
        """
        return self.agreement(0)

    @cached_property
    def z(self) -> float:
        """How clearly this run beats guessing: about 0 if it guesses, and rarely over 3 by luck."""
        return float(self.gain_over_chance.sum() / math.sqrt(len(self.values)))

    @cached_property
    def labels_follow_each_other(self) -> bool:
        """Whether labels in adjacent rows tend to be alike, as in a time series or sorted file."""
        kind = "class" if self.kind == "probability" else self.kind
        labels = self.truth.reshape(len(self.truth), -1)[:, 0]
        return bool(agreement(kind, labels, labels)(1).sum() > 4 * math.sqrt(len(labels)))

    @property
    def has_draws(self) -> bool:
        return self.example_of is not None

    @property
    def is_trivial_baseline(self) -> bool:
        """Whether the model's name says that it only guesses, or repeats past values."""
        return self.model in vocabulary.MEANT_TO_GUESS or self.model in vocabulary.MEANT_TO_LAG


@dataclass(frozen=True)
class Inspection:
    """Holds the labels and model outputs that one metric uses, to be searched for mistakes."""

    analysis: Analysis
    metric: MetricDefinition
    dataset: Dataset

    @classmethod
    def of(cls, analysis: Analysis, metric: MetricDefinition) -> "Inspection | None":
        """Gather the labels and outputs that `metric` uses, so they can be searched for mistakes.

        Returns None if that search does not support the metric.
        """
        is_known = metric.takes.output_type in (*_PLAIN_KINDS, "nested")
        if not is_known or (metric.is_graded and metric.scorer is not Mean):
            return None
        return cls(analysis, metric, analysis.dataset_of(metric))

    @cached_property
    def kind(self) -> str:
        """What the model outputs, such as "class", "probability", "text" or "boxes" in an image."""
        takes = self.metric.takes
        if takes is LABEL_SETS:
            return "sets"
        if takes.noun in _KIND_OF_NOUN or takes.output_type == "nested":
            return _KIND_OF_NOUN.get(takes.noun, "nested")
        return "score" if self.decoded.truth is None else takes.output_type

    @cached_property
    def decoded(self) -> Decoded:
        return self.metric.takes.decode(self.metric, self.dataset, self.analysis.options)

    @cached_property
    def classes(self) -> Decoded:
        """The labels and predictions as class numbers: 0, 1, 2..."""
        # Cat, dog and bird stay three classes, even if the metric only asks "cat or not?".
        if self.metric.takes is CLASSES or self.analysis.options.threshold is not None:
            return self.decoded
        return CLASSES.decode(self.metric, self.dataset, self.analysis.options)

    @property
    def is_leaderboard(self) -> bool:
        """Whether three or more models are compared with each other, as on a leaderboard."""
        return self.analysis.pairs.all_pairs and len(self.dataset.models) > 2

    @cached_property
    def order(self) -> Ints:
        """The examples' indexes, in the order of the first file's rows."""
        position = self.dataset.examples.position
        order = np.full(position.max() + 1, -1)
        order[position] = np.arange(len(position))
        return order[order >= 0]

    def sample(self, most: int) -> Ints:
        """Return the indexes of at most `most` examples, in evenly spaced blocks of rows."""
        if len(self.order) <= most:
            return self.order
        starts = np.linspace(0, len(self.order) - _STRETCH, most // _STRETCH).astype(int)
        return self.order[(starts[:, None] + np.arange(_STRETCH)).ravel()]

    def named_runs(self) -> Iterator[tuple[str, str, Run]]:
        """Yield (model's name, name to show in messages, run) for every run of every model."""
        for model, runs in self.dataset.models.items():
            for run in runs:
                yield model, f"{model} (run {run.seed})" if runs[1:] and run.seed else model, run

    @cached_property
    def runs(self) -> list[Outputs]:
        """Each run's outputs on a sample of the examples.

        Of several answers to one example, only the first is used.
        """
        width = sum(math.prod(run.values.shape[1:]) for run in self.decoded.runs)
        sample = self.sample(min(max(_MOST_CELLS // width, 10 * _STRETCH), _MOST_ROWS))
        found, truth = [], self.decoded.truth
        for index, (model, name, run) in enumerate(self.named_runs()):
            own = self.decoded.runs[index]
            answered = rows = sample
            if run.example is not None:
                # With unpaired samples, a model has only some of the examples.
                answered = sample[np.isin(sample, run.example)]
                rows = np.searchsorted(run.example, answered)
            missing = None if own.missing is None else own.missing[rows]
            examples, values = answered, own.values[rows]
            if (absent := RunOutputs(values, missing=missing).absent()).any():
                examples, values = answered[~absent], values[~absent]
            if len(examples):
                labels = np.empty(0) if truth is None else truth[examples]
                found.append(
                    Outputs(model, name, index, self.kind, examples, values, labels, run.example)
                )
        return found

    @cached_property
    def runs_by_model(self) -> dict[str, list[Outputs]]:
        return {model: list(own) for model, own in groupby(self.runs, lambda run: run.model)}

    def others(self, run: Outputs) -> list[Outputs]:
        """Return the runs of all the other models."""
        return [each for each in self.runs if each.model != run.model]

    def peer(self, run: Outputs, among: Sequence[Outputs] = ()) -> Outputs | None:
        """Return a run of another model on the same examples as `run`, or None if there is none.

        If `among` is given, the first such run in it is taken.
        """
        # Without `among`, the most trusted runs are tried first.
        fitting = (each for each in among or self._most_trusted_first if each.model != run.model)
        for each in fitting:
            if each.examples is run.examples or np.array_equal(each.examples, run.examples):
                return each
        return None

    @cached_property
    def _most_trusted_first(self) -> list[Outputs]:
        # Without labels the best score may be the slip, so the middling one is trusted.
        if self.kind != "score":
            return sorted(self.runs, key=lambda run: -run.z)
        means = np.array([run.values.mean() for run in self.runs])
        return [self.runs[i] for i in np.argsort(abs(means - np.median(means)), kind="stable")]

    def row_number(self, run: Outputs, index: int) -> int:
        return int(self.dataset.examples.position[run.examples[index]]) + 1

    def all_values(self, run: Outputs) -> Array:
        """Return all of the run's outputs, whereas `run.values` holds only a sample of them."""
        return self.decoded.runs[run.index].values

    def examples_where(self, run: Outputs, answers: Bools) -> Bools:
        """Convert `answers`, a mask over the outputs of `run`, into a mask over the examples.

        An example with several outputs is True if any of them is.
        """
        if run.example_of is None:
            return answers
        return np.bincount(run.example_of[answers], minlength=len(self.dataset.examples)) > 0

    def from_row(self, run: Outputs, start: int) -> Bools:
        """Return a mask of the examples from `run.examples[start]` to the end of the file."""
        position = self.dataset.examples.position
        return position >= position[run.examples[start]]

    # Other readings. None does any work until it is tested.

    def changing(
        self, words: str, runs: Sequence[Outputs], change: Callable[[Array], Array]
    ) -> Reading:
        """Return a rerun of the comparison with `change` applied to the output arrays of `runs`.

        It shows whether the verdict holds once a suspected mistake is undone. `words` describe it
        in the report.
        """
        places = {run.index for run in runs}

        def changed() -> Decoded:
            outputs = [
                replace(each, values=change(each.values)) if place in places else each
                for place, each in enumerate(self.decoded.runs)
            ]
            return replace(self.decoded, runs=outputs)

        return self.decoding(words, changed)

    def rewriting(self, words: str, change: Callable[[Column], Column]) -> Reading:
        """Return a rerun of the comparison with `change` applied to every run's raw output column.

        `words` describe the change in the report.
        """

        def changed() -> Decoded:
            dataset = with_outputs(self.dataset, self.metric, change)
            return self.metric.takes.decode(self.metric, dataset, self.analysis.options)

        return self.decoding(words, changed)

    def decoding(self, words: str, decoded: Callable[[], Decoded]) -> Reading:
        """Return a plan to redo the comparison on the labels and outputs that `decoded()` returns.

        `words` describe the change in the report, such as "with the classes renumbered".
        """

        def decode(_metric: MetricDefinition, _dataset: Dataset, _options: Options) -> Decoded:
            return decoded()

        metric = replace(self.metric, takes=replace(self.metric.takes, decode=decode))
        return OtherAnalysis(words, replace(self.analysis, metrics=[metric]))

    def without(self, words: str, left_out: Bools) -> Reading:
        """Return a rerun of the comparison without the examples in the mask `left_out`.

        `words` describe it in the report.
        """
        keep = self.analysis.rows_of(self.metric).copy()
        keep[keep] = ~left_out
        return OtherAnalysis(words, replace(self.analysis, metrics=[self.metric]), keep)

    def doubt(
        self,
        *runs: Outputs,
        headline: str,
        message: str,
        remedy: str,
        reading: Reading | None = None,
        withholds: bool = True,
    ) -> Doubt:
        """Return a `Doubt` (a suspected mistake) about the outputs of `runs`, by default all runs.

        `reading` reruns the comparison with the mistake undone, such as with the classes
        renumbered. If `withholds` is True, the report names a winner only if that rerun agrees.
        """
        return Doubt(
            headline=headline,
            message=message,
            remedy=remedy,
            reading=reading,
            models=tuple(run.model for run in runs),
            metric=self.metric.name,
            withholds=withholds,
        )


def warning(message: str, remedy: str) -> Check:
    """Return a plain warning about the outputs, which does not affect the verdict.

    It is for signs of a mistake that a sound model could show too.
    """
    return Check("outputs", "warn", message, remedy)


def with_outputs(
    dataset: Dataset, metric: MetricDefinition, change: Callable[[Column], Column]
) -> Dataset:
    """Return a copy of `dataset` with `change` applied to the outputs that `metric` scores."""
    return dataset.with_runs(lambda run: replace(run, output=change(metric.column_of(run))))


def equal_rows(values: Array, other: Array) -> Bools:
    """Return a mask that is True for each row in which the two arrays match in every column."""
    same = values == other
    return np.asarray(same if same.ndim == 1 else same.reshape(len(values), -1).all(axis=1))
