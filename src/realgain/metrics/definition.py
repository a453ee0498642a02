"""Classes that describe a metric: the model outputs that it needs, and how it scores them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from realgain.arrays import Array, Bools, Floats
from realgain.data.dataset import Dataset, Run
from realgain.errors import InputError
from realgain.findings import Finding
from realgain.flags import flag
from realgain.metrics.lists import joined_in_lists
from realgain.metrics.scorer import Answers, Scorer
from realgain.metrics.shapes import Shape
from realgain.metrics.summed import Mean
from realgain.options import Options
from realgain.readers.column import Column
from realgain.records import MetricInfo

SHARE = (0.0, 1.0)
NOT_NEGATIVE = (0.0, math.inf)
# With this many hits and as many misses, a share is close to normal.
_FEW_MISSES = 10


@dataclass(frozen=True)
class RunOutputs:
    """The predictions or scores from one training run of a model, as an array."""

    values: Array
    worst: Callable[[Any], Array] | None = None
    """A function from the labels to the worst possible outputs, which replace missing ones."""
    missing: Bools | None = None
    """Which answers are missing. Without it, those whose values are NaN."""

    def absent(self) -> Bools:
        """Return a mask of the rows for which the model's output is missing."""
        if self.missing is not None:
            return self.missing
        if self.values.dtype.kind != "f":
            return np.zeros(len(self.values), dtype=bool)
        return np.asarray(np.isnan(self.values).any(axis=tuple(range(1, self.values.ndim))))


@dataclass(frozen=True)
class Decoded:
    """The labels and every run's outputs, as the arrays that one metric takes."""

    truth: Array | None
    """Each example's label. None for scores that are graded already."""
    runs: list[RunOutputs]
    """In the order of `Dataset.runs`."""
    stray_classes: list[str] = field(default_factory=list)
    """The predicted classes that no label has."""
    notes: list[Finding] = field(default_factory=list)
    """What the checklist should say of how the outputs were read."""


@dataclass(frozen=True, kw_only=True)
class InputKind:
    """A kind of model output, such as classes or text, and how to read its columns into arrays."""

    output_type: Literal[
        "class", "probability", "number", "text", "nested", "score", "draws", "any"
    ]
    decode: Callable[["MetricDefinition", Dataset, Options], Decoded]
    """Reads the columns into arrays. Raises InputError for columns that it would misread."""
    shapes: frozenset[Shape] = frozenset()
    """The shapes of labels and outputs that it takes. Any other is refused before decoding."""
    needs: str = ""
    """Those shapes in words, for the refusal."""
    merit: Callable[[Any, Any], Any] | None = None
    """Gives each example's score, higher being better. Used to list fixed and broken examples."""
    ranked: bool = False
    """Only the order of the outputs matters."""
    noun: str = "row"
    """What messages call one example, such as "query" or "image"."""
    least_rows: int = 0
    """The fewest rows whose intervals held in simulation. With fewer, the checklist warns."""

    @property
    def has_classes(self) -> bool:
        return self.output_type in ("class", "probability")

    @property
    def has_outliers(self) -> bool:
        """Whether one extreme output can dominate the metric, as a wild predicted number can.

        False for classes, and for scores of which only the order matters.
        """
        return self.output_type != "class" and not self.ranked


@dataclass(frozen=True, kw_only=True)
class MetricDefinition:
    """Everything known about one metric: what it reads, how it is scored and how it is shown."""

    name: str
    takes: InputKind
    higher_is_better: bool = True
    terms: Callable[[Any, Any], Any] | None = None
    """A function from labels and outputs to each row's score, or to a tuple of terms to sum.

    Row-by-row NumPy arithmetic runs in every backend. The lazy one refuses anything else.
    """
    scorer: Callable[[Answers], Scorer] = Mean
    """Makes the `Scorer`, from the terms if there are any, and otherwise from the outputs."""
    bounds: tuple[float, float] = (-math.inf, math.inf)
    has_only_shares: bool = False
    """Whether it is a graded score whose values all lie from 0 to 1, whatever its name."""
    percent: bool = False
    weighs_classes_equally: bool = False
    """Each class counts equally, so a rare one makes the value unsteady."""
    rare_score: float | None = None
    """The largest cost of one row, for a metric that a few rare, costly errors can decide."""
    trials: Callable[[Answers], float] | None = None
    """Gives how many rows a model's value is out of, if that is not all, as for precision."""
    is_auc: bool = False
    """The value is the share of (positive, negative) pairs that are in the right order."""
    smooth: bool = True
    """Whether the jackknife can measure its noise. If not, the bootstrap is the default."""
    is_thresholded: bool = False
    """Whether it uses a threshold chosen on the test rows, as sensitivity@0.9 does.

    Independent rows are then resampled.
    """
    is_custom: bool = False
    """Every value is a call of the user's own function."""
    follows: tuple[str, ...] = ()
    """Which of the options `positive` and `threshold` change what the user's own function gets."""
    score: str | None = None
    """The column of graded values that it is taken over, instead of labels and outputs."""
    direction_assumed: bool = False
    """Whether `higher_is_better` is only a default, which no name or option confirms."""
    of_draws: Callable[[Floats, Floats], Floats] | None = None
    """An example's score from its numbers of draws and of passes. A repeated id is another draw."""
    least_draws: int = 1
    """How many draws of an example `of_draws` takes."""
    with_value: Callable[[str], "MetricDefinition"] | None = None
    """Returns the same metric with another value after the @ in its name."""
    adapt: Callable[["MetricDefinition", Dataset, Options], "MetricDefinition"] | None = None
    """Returns the form that suits the data, such as BLEU with the script's tokenizer."""
    more_shapes: frozenset[Shape] = frozenset()
    """The shapes that this form takes beyond those of its kind."""
    notes: tuple[Finding, ...] = ()
    """What the checklist should say of the form that `adapt` chose."""
    summary: str = "mean"
    """How the scores of rows, tasks or data sets are summarised. See `summaries`."""
    relative_to: str | None = None
    """The model by whose score each data set's or task's scores are divided."""

    @property
    def is_summarised(self) -> bool:
        """Whether the overall score is something other than a plain mean of the scores.

        Examples are a 95th percentile, or a ratio to a reference model's score.
        """
        return self.summary != "mean" or self.relative_to is not None

    @property
    def is_trimmed(self) -> bool:
        """Whether the metric ignores the most extreme scores, as a median does."""
        return self.summary not in ("mean", "geomean")

    @property
    def is_graded(self) -> bool:
        """Whether the metric reads ready-made scores, rather than labels and predictions."""
        return self.takes.output_type == "score"

    @property
    def has_extremes(self) -> bool:
        """Whether a missing output can be given a worst-case score. False for custom metrics."""
        return self.takes.output_type != "any"

    @property
    def widest_difference(self) -> float:
        return self.bounds[1] - self.bounds[0]

    @property
    def sign(self) -> int:
        """1 if higher is better, and −1 if lower is. A difference times this is a gain."""
        return 1 if self.higher_is_better else -1

    @property
    def info(self) -> MetricInfo:
        return MetricInfo(
            name=self.name,
            higher_is_better=self.higher_is_better,
            percent=self.percent,
            summary=self.summary,
            relative_to=self.relative_to,
        )

    def trials_near_an_end(self, answers: Answers, share: float) -> float | None:
        """Return how many rows a rate such as recall is out of, if it is near 0 or 1; else None.

        For a recall (`share`) of 48 out of 50, it returns 50. Near means under 10 hits or misses.
        """
        trials = self.trials(answers) if self.trials else 0
        # With so few hits or misses, the usual confidence interval is too narrow.
        return trials if trials > 0 and min(share, 1 - share) * trials < _FEW_MISSES else None

    def terms_of(self, truth: Array | None, output: Array) -> Array:
        """Return what each row adds to the metric, such as its squared error for MSE.

        That is one number per row, or several. If the metric defines no such function
        (`self.terms`), `output` is returned unchanged.
        """
        if self.terms is None:
            return output
        with np.errstate(over="ignore"):
            terms = self.terms(truth, output)
        if isinstance(terms, tuple):
            return np.array(np.broadcast_arrays(*terms), dtype=float).T
        return np.asarray(terms, dtype=float) if np.ndim(terms) == 1 else terms

    def column_of(self, run: Run) -> Column:
        """Return the run's one column that this metric reads."""
        if self.score is not None:
            return run.scores[self.score]
        named = [run.prediction, run.probability]
        if self.takes.output_type == "probability":
            named.reverse()
        elif self.takes.output_type in ("class", "text"):
            named.pop()
        for column in (run.output, *named):
            if column is not None:
                return column
        raise InputError(
            f"{self.name} needs each model's predictions, and one has only probabilities or "
            f"scores. Name the column with {flag('prediction')}, turn a probability into a class "
            f"with {flag('threshold', 0.5)}, or choose {flag('metric', 'roc-auc')}."
        )

    def numbers_in(self, column: Column) -> Floats:
        """Return the cells of `column` as numbers.

        If the metric uses only their order, as ROC AUC does, ±infinity is accepted, and replaced by
        a finite number beyond all the others.
        """
        values = column.readable()
        infinite = np.isinf(values)
        if not self.takes.ranked or not infinite.any() or (column.unreadable() > infinite).any():
            return column.numbers()
        beyond = 2 * np.abs(values).max(where=np.isfinite(values), initial=1)
        return np.where(infinite, np.sign(values) * beyond, values)

    def outputs_of(self, run: Run) -> Column:
        """Return the run's outputs as one column.

        If it has a probability column for each class and no predictions, each cell is the list of
        that row's probabilities. Otherwise this is `column_of(run)`.
        """
        if run.output is not None or run.prediction is not None or not run.class_probabilities:
            return self.column_of(run)
        return joined_in_lists(list(run.class_probabilities.values()))

    def label_of(self, dataset: Dataset) -> Column:
        if dataset.examples.label is None:
            raise InputError(
                f"{self.name} needs the true answers. Name their column with {flag('label')}."
            )
        return dataset.examples.label


def probability_table(run: Run) -> Floats | None:
    """Stack a model's probability columns, one for each class, into an array of rows × classes.

    Returns None if `run` has no such columns, or also has a column of predictions.
    """
    if run.output is not None or run.prediction is not None or not run.class_probabilities:
        return None
    return np.array([column.numbers() for column in run.class_probabilities.values()]).T
