"""Read each run's outputs from its table, and put them in the order of the examples."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from realgain import findings
from realgain.arrays import Ints
from realgain.columns.lookup import find_column, its_columns
from realgain.data.dataset import Run
from realgain.data.pairing import Pairing
from realgain.data.parts import TablePart
from realgain.data.preferences import NET_WINS, WINS, net_wins, ties, wins
from realgain.data.probabilities import of_predicted_class
from realgain.errors import InputError
from realgain.flags import flag
from realgain.options import Options
from realgain.phrases import quoted
from realgain.readers.cells import Selection
from realgain.readers.column import Column
from realgain.readers.numerals import MARKERS
from realgain.vocabulary import plain


@dataclass(frozen=True)
class SharedOutputs:
    """Says which outputs, such as predictions, probabilities or scores, all the models have."""

    prediction: bool = False
    probability: bool = False
    scores: tuple[str, ...] = ()
    wide_outputs: bool = False
    """Whether the outputs have no fixed role, so that the metric decides what they hold."""
    preference: bool = False

    @property
    def needs_label(self) -> bool:
        return self.prediction or self.probability or self.wide_outputs


def shared_outputs(parts: list[TablePart], options: Options) -> SharedOutputs:
    """Return which outputs, such as predictions or scores, all the models have. Raise if none."""
    first = parts[0]
    has_label = any(part.roles.label for part in parts)
    is_judged = any(part.roles.preference for part in parts)
    if len(first.models) > 1:
        return SharedOutputs(wide_outputs=has_label and not is_judged, preference=is_judged)
    if any(part.schema.output for part in parts) and all(map(_output_of, parts)):
        return SharedOutputs(wide_outputs=True)
    in_all = set.intersection(*({plain(name) for name in part.roles.score} for part in parts))
    scores = tuple(name for name in first.roles.score if plain(name) in in_all)
    if is_judged:
        return SharedOutputs(scores=scores, preference=True)
    shared = SharedOutputs(
        prediction=has_label and all(part.roles.prediction for part in parts),
        probability=has_label
        and all(part.roles.probability or part.roles.class_probabilities for part in parts),
        scores=scores,
    )
    if shared.prediction and shared.probability:
        # A blank in a column that no metric reads is not a missing output.
        read = outputs_read(options)
        return replace(shared, prediction="prediction" in read, probability="probability" in read)
    if shared.needs_label or shared.scores:
        return shared
    if not has_label and (bare := next((part for part in parts if not part.roles.score), None)):
        raise InputError(
            f"{bare.table.origin} has a model's outputs, but no label to grade them by. Name the "
            f"column of true values with {flag('label')}, or their file with {flag('reference')}, "
            "or the column of graded results with "
            f"{flag('score')}. " + its_columns(bare.table)
        )
    held = {part.table.origin: _output_names(part) for part in parts}
    listing = "; ".join(f"{origin} has {quoted(names)}" for origin, names in list(held.items())[:4])
    raise InputError(
        f"The sources have no kind of result in common: {listing}. Give the column one name in "
        f"all of them, and choose it with {flag('score')}, {flag('prediction')} or "
        f"{flag('probability')}. Logs must be of the same task, scored in the same way."
    )


def outputs_read(options: Options) -> set[str]:
    """Return which outputs the chosen metrics need: "prediction", "probability" or both."""
    return {
        "probability" if kind == "probability" else "prediction" for kind in options.output_types
    } or {"prediction"}


def _output_of(part: TablePart) -> str | None:
    return part.schema.output or part.roles.prediction or part.roles.probability


def _output_names(part: TablePart) -> list[str]:
    roles = part.roles
    names = (roles.prediction, roles.probability, *roles.class_probabilities.values(), *roles.score)
    return [name for name in (part.schema.output, *names) if name]


def aligned_runs(
    parts: list[TablePart],
    pairing: Pairing,
    shared: SharedOutputs,
    label: Column | None,
    *,
    verbatim: bool,
    extras: Mapping[str, Column] | None = None,
    notes: list[findings.Finding] | None = None,
) -> dict[str, list[Run]]:
    """Return each model's runs, with their answers in the order of the examples.

    `extras` holds the further columns that custom metrics ask for, with a cell per example. A run
    takes them from its own table if that has them, and otherwise from `extras`.
    """
    models: dict[str, list[Run]] = {name: [] for part in parts for name in part.models}
    reader = _OutputReader(
        shared, label, verbatim, [] if notes is None else notes, baseline=parts[0].models[0]
    )
    for number, part in enumerate(parts):
        rows, example = _answer_rows(pairing, number)
        paired, own = None if rows is None else Selection(rows), {}
        for name, cells in (extras or {}).items():
            if column := find_column(part.table, name):
                cells = part.column(column, nested=True)
                own[name] = cells if rows is None else cells.take(rows)
            else:
                own[name] = cells if example is None else cells.take(example)
        for name in part.models:
            run = replace(reader.run(part, name), human=reader.human(part, name))
            run = run if paired is None else run.take(paired)
            models[name].append(replace(run, example=example, extras=own))
    return _as_wins(models) if shared.preference and len(models) == 2 else models


def _as_wins(models: dict[str, list[Run]]) -> dict[str, list[Run]]:
    """Return two models' runs with the judge's preferences recoded as 1 for a win, else 0.

    They are unchanged if the models have different numbers of runs, or several answers per example.
    """
    baseline, candidate = models.values()
    if len(baseline) != len(candidate) or not all(
        NET_WINS in old.scores and old.example is None and new.example is None
        for old, new in zip(baseline, candidate, strict=True)
    ):
        return models

    def scored(run: Run, judged: Run) -> Run:
        won = partial(wins, of_candidate=run is judged)
        others = {name: cells for name, cells in run.scores.items() if name != NET_WINS}
        human = None if judged.human is None else won(judged.human)
        return replace(run, scores={WINS: won(judged.scores[NET_WINS])} | others, human=human)

    return {name: list(map(scored, runs, candidate)) for name, runs in models.items()}


def _answer_rows(pairing: Pairing, number: int) -> tuple[Ints | None, Ints | None]:
    """Work out how to reorder table `number` so that its rows line up with the other tables'.

    Returns (its row indexes in the new order, the test example that each of those rows is for).
    """
    # Either is None where it is not needed.
    # An index of −1 marks an example that the table lacks. Each row's example is given only if
    # examples have several answers. Tables that are matched by row order need no sorting.
    if pairing.examples is None:
        return None, None
    examples = pairing.examples[number]
    if pairing.draws is None:
        rows = np.full(pairing.size, -1)
        rows[examples] = np.arange(len(examples))
        return rows, None
    absent = np.flatnonzero(np.bincount(examples, minlength=pairing.size) == 0)
    rows = np.concatenate([np.arange(len(examples)), np.full(len(absent), -1)])
    examples = np.concatenate([examples, absent])
    order = np.lexsort((pairing.draws[number][rows], examples))
    return rows[order], examples[order]


class _OutputReader:
    def __init__(
        self,
        shared: SharedOutputs,
        label: Column | None,
        verbatim: bool,
        notes: list[findings.Finding],
        *,
        baseline: str,
    ) -> None:
        self.baseline = baseline
        self.shared, self.label, self.verbatim, self.notes = shared, label, verbatim, notes
        # A prediction of NA is a missing one, unless the labels have a class of that name.
        self.markers = MARKERS
        if label is not None and label.values.dtype == pl.String:
            classes = set(label.values.filter(label.values.is_in(MARKERS)).unique())
            self.markers = [marker for marker in MARKERS if marker not in classes]
        if label is not None and label.values.dtype in (pl.String, pl.List(pl.String)):
            # So too if it is among a label's accepted answers, in a list or in one written out.
            cells = label.values
            words = (
                cells
                if label.is_nested()
                else cells.filter(cells.str.starts_with("[")).str.extract_all(r"[^\"',\[\]]+")
            )
            listed = set(words.explode().unique())
            self.markers = [marker for marker in self.markers if marker not in listed]

    def run(self, part: TablePart, model: str) -> Run:
        roles, shared = part.roles, self.shared
        if shared.preference and len(part.models) > 1:
            name = WINS if len(part.models) == 2 else NET_WINS
            return Run(seed=part.seed, scores={name: self._judged(part, model, roles.preference)})
        if shared.wide_outputs:
            name = model if part.schema.models else _output_of(part) or ""
            return Run(seed=part.seed, output=self._answers(part, name))
        if part.schema.models:
            return Run(seed=part.seed, scores={"score": _numbers(part, model)})
        own = {plain(name): name for name in roles.score}
        scores = {name: name if name in roles.score else own[plain(name)] for name in shared.scores}
        kinds = part.table.facts.scores
        weights = {
            name: weight
            for name, column in scores.items()
            if column in kinds and (weight := kinds[column].weight)
        }
        judged = (
            {NET_WINS: self._judged(part, model, roles.preference)} if shared.preference else {}
        )
        prediction = roles.prediction if shared.prediction else None
        probability = roles.probability if shared.probability else None
        run = Run(
            seed=part.seed,
            prediction=self._answers(part, prediction) if prediction else None,
            probability=_numbers(part, probability, nested=True) if probability else None,
            class_probabilities=_each(
                part, roles.class_probabilities if shared.probability else {}
            ),
            scores=judged | _each(part, scores),
            weights=_each(part, weights),
        )
        return self._with_both_classes(run, part)

    def human(self, part: TablePart, model: str) -> Column | None:
        """Return the column of human grades or preferences for `model`, or None if it has none."""
        if not (names := part.roles.human):
            return None
        if self.shared.preference:
            return self._judged(part, model, names)
        return _numbers(part, part.schema.human.get(model, names[0]))

    def _judged(self, part: TablePart, model: str, names: tuple[str, ...]) -> Column:
        """Return a model's score on each row, from a judge's preferences in the columns `names`."""
        # With two models, a win is 1 and anything else 0. Otherwise, a candidate gets +1, 0 or −1
        # for a win, tie or loss against the baseline, which always gets 0.
        if len(part.models) == 2:
            return wins(_numbers(part, names[0]), of_candidate=model != self.baseline)
        if model == self.baseline:
            return ties(part.column(part.table.frame.columns[0]))
        if not names:
            raise InputError(
                f"{part.title} has no column of preferences. Every candidate needs one, and only "
                f"the baseline, {quoted([self.baseline])}, does not."
            )
        return net_wins(_numbers(part, names[max(part.models.index(model) - 1, 0)]))

    def _with_both_classes(self, run: Run, part: TablePart) -> Run:
        if run.probability is None or self.label is None or not part.roles.prediction:
            return run
        prediction = self._answers(part, part.roles.prediction)
        if prediction.is_nested() or self.label.is_nested():
            return run
        if (both := of_predicted_class(prediction, run.probability, self.label)) is None:
            return run
        message = (
            f"{quoted([run.probability.name])} is never below 0.5 for either prediction, so it "
            "was read as the probability of the predicted class."
        )
        self.notes.append(findings.note(message))
        return replace(run, probability=None, class_probabilities=both)

    def _answers(self, part: TablePart, name: str) -> Column:
        if self.verbatim or part.is_log:
            return part.column(name, verbatim=True, nested=True)
        return part.column(name, nested=True).blanking(self.markers)


def _numbers(part: TablePart, name: str, *, nested: bool = False) -> Column:
    return part.column(name, nested=nested).blanking(MARKERS)


def _each(part: TablePart, columns: Mapping[str, str]) -> dict[str, Column]:
    return {key: _numbers(part, name) for key, name in columns.items()}
