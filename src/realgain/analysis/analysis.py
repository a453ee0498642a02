"""Holds a comparison's rows, metrics and groups in memory, and sets up its statistical tests."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from realgain.analysis.pairs import ModelPairs, Scope
from realgain.analysis.parts import designs_by_part
from realgain.arrays import Bools, Floats, Ints, sum_by
from realgain.auditing.findings import Findings
from realgain.data.dataset import Dataset
from realgain.data.slices import slices_of
from realgain.designs import Recipe, choose_design
from realgain.designs.base import Design
from realgain.designs.structure import Partition, Structure, declared_groups
from realgain.errors import InputError
from realgain.flags import flag
from realgain.metrics.answers import ModelAnswers, encode
from realgain.metrics.choice import choose_metrics
from realgain.metrics.definition import MetricDefinition
from realgain.options import Options
from realgain.readers.column import Column


@dataclass(frozen=True)
class Relation:
    """Holds undeclared groups (such as patients) or a time order that a check found in the rows.

    It gives the group or time of every input example, even those left out of the comparison.
    """

    code: str
    """The check that found it. Accepting that check leaves the relation uncounted."""
    groups: Partition | None = None
    time: Column | None = None


@dataclass(frozen=True, kw_only=True)
class Analysis:
    """Holds one comparison's rows, metrics and groups in memory, and sets up its tests."""

    given: Dataset
    """As it came, missing outputs and all."""
    dataset: Dataset
    kept: Bools
    """Which of the given examples are compared."""
    options: Options
    metrics: list[MetricDefinition]
    pairs: ModelPairs
    groups: Partition | None = None
    dropping: bool = False
    """Missing outputs are left out. Otherwise they count as the worst there could be."""
    by_score: bool = False
    """The scores are blank on different examples, so each is compared on its own."""

    @classmethod
    def of(
        cls, given: Dataset, findings: Findings, options: Options, *, all_pairs: bool
    ) -> "Analysis":
        dropping = options.missing == "drop"
        scores = _scores_with_own_rows(given, options)
        if scores:
            usable = [_usable(given, score, dropping) for score in scores]
            dataset = given.take(np.logical_or.reduce(usable))
        else:
            usable = [~given.incomplete() if dropping else np.ones(len(given.examples), dtype=bool)]
            dataset = given.without_missing() if dropping else given
        if not all(each.any() for each in usable):
            raise InputError(
                f"No example has an output from every model and run, so {flag('missing', 'drop')} "
                "leaves nothing. Fill in the outputs, or leave out the model or run without them."
            )
        pairs = ModelPairs(list(dataset.models), all_pairs, options.tried)
        if options.tried is None and dataset.facts.tried:
            pairs = replace(pairs, tried=max(dataset.facts.tried + all_pairs, pairs.shown))
        analysis = cls(
            given=given,
            dataset=dataset,
            kept=np.logical_or.reduce(usable),
            options=options,
            metrics=choose_metrics(dataset, options),
            pairs=pairs,
            dropping=dropping,
            by_score=bool(scores),
        )
        analysis = analysis._with_declared_groups()
        if "duplicates" not in options.accept:
            analysis = analysis.with_copies_grouped(findings.duplicates, "input")
        if options.near_duplicates == "group":
            analysis = analysis.with_copies_grouped(findings.near_duplicates, "similar input")
        if options.missing == "worst":
            analysis._require_a_worst_value()
        return analysis

    @property
    def can_group(self) -> bool:
        return self.recipe.why_no_groups is None

    def with_groups(self, more: Partition) -> "Analysis":
        """Return a copy of the analysis with the grouping `more` merged into its groups.

        Examples that share a group in either end up in one. Returns this analysis itself if nothing
        changes, or if it cannot have groups.
        """
        if not self.can_group or len(more) == len(more.codes):
            return self
        if self.groups is None:
            return replace(self, groups=more)
        groups = self.groups.joined(more)
        return self if len(groups) == len(self.groups) else replace(self, groups=groups)

    def with_copies_grouped(self, copies: Ints | None, by: str) -> "Analysis":
        """Return a copy of the analysis in which each set of duplicate examples is one group.

        `copies` has an integer for each example in the input. Duplicates have the same integer.
        """
        return self if copies is None else self.with_groups(Partition(copies[self.kept], by=(by,)))

    def _with_declared_groups(self) -> "Analysis":
        declared = declared_groups(self.dataset.examples)
        return self.with_groups(declared[0]) if declared else self

    def with_failures_counted(self) -> "Analysis":
        """Return a copy that scores missing outputs as the worst, instead of dropping them.

        An example stays dropped if every model lacks an output for it.
        """
        lacks_all = np.logical_and.reduce([self.failures(name) > 0 for name in self.pairs.models])
        kept = self.kept | ~lacks_all
        dataset = self.given if kept.all() else self.given.take(kept)
        counted = replace(self, dataset=dataset, kept=kept, groups=None, dropping=False)
        if self.groups is None:
            return counted._with_declared_groups()
        codes = self.groups.codes.max() + np.cumsum(~self.kept)
        codes[self.kept] = self.groups.codes
        return counted._with_declared_groups().with_copies_grouped(codes, "input")

    def _require_a_worst_value(self) -> None:
        for metric in self.metrics:
            if metric.of_draws is None and not metric.has_extremes:
                raise InputError(
                    f"{flag('missing', 'worst')} counts a missing output as the worst there could "
                    f"be, and {metric.name} has no such value. Use {flag('missing', 'drop')}, or "
                    "fill in the outputs."
                )

    @cached_property
    def structure(self) -> Structure:
        return Structure(self.dataset, self.options, self.groups)

    @cached_property
    def recipe(self) -> Recipe:
        return choose_design(self.structure)

    def failures(self, model: str) -> Floats:
        """Return, for each example in the input, how many of the model's outputs are missing."""
        given, total = self.given, np.zeros(len(self.kept))
        scores = list(given.runs()[0].scores) if self.by_score else []
        parts = [(given.scored(each), given.for_score(each)) for each in scores]
        for applies, dataset in parts or [(np.ones_like(self.kept), given)]:
            for run in dataset.models[model]:
                failed: Bools | Floats = run.failed()
                if run.example is not None:
                    failed = sum_by(run.example, failed, len(dataset.examples))
                total[applies] += failed
        return total

    def dropped(self) -> Bools:
        """Mark the input's examples that some metric leaves out because an output is missing."""
        if not self.by_score:
            return ~self.kept
        lost = [
            self.given.scored(score) & ~_usable(self.given, score, self.dropping)
            for score in self.given.runs()[0].scores
        ]
        return np.logical_or.reduce(lost)

    def rows_of(self, metric: MetricDefinition) -> Bools:
        """Return a mask of the examples that are used to compute this metric."""
        if self.by_score and metric.score is not None:
            return _usable(self.dataset, metric.score, self.dropping)
        return np.ones(len(self.dataset.examples), dtype=bool)

    def dataset_of(self, metric: MetricDefinition) -> Dataset:
        """Return the examples used to compute this metric, with the models' outputs on them."""
        if not self.by_score or metric.score is None:
            return self.dataset
        own = self.dataset.for_score(metric.score)
        return own.without_missing() if self.dropping else own

    @cached_property
    def answers(self) -> list[ModelAnswers]:
        """For each metric, the models' outputs encoded as the arrays that it is computed from."""
        return [encode(each, self.dataset_of(each), self.options) for each in self.metrics]

    @cached_property
    def slices(self) -> dict[str, Bools]:
        return slices_of(self.dataset.examples.slices)

    @cached_property
    def scopes(self) -> list[Scope]:
        """The comparisons to run: one for each metric on the whole test set and on each slice.

        They use only the groups and time order that the user declared, not any that a check found.
        """
        return self._scopes(None)

    def scopes_counting(
        self, relations: Sequence[Relation], keep: Bools | None = None
    ) -> list[Scope]:
        """Return the tests to run for each metric and slice, allowing for rows that are related.

        `relations` are groups (such as patients) or time orders that checks found and the user did
        not declare. The mask `keep` selects the examples.
        """
        # Each scope gets a design for every testable relation, and a last one that ignores them.
        scopes = self.scopes if keep is None else self._scopes(keep)
        if not relations:
            return scopes
        structures = [self.structure_with(each) for each in relations]
        answers = {each.metric.name: each for each in self.answers}
        counted = []
        for scope in scopes:
            rows = self._rows_in(scope.slice, keep)
            designs = [self.design(answers[scope.design.metric.name], rows, s) for s in structures]
            design, *others = [*(each for each in designs if not each.obstacle()), scope.design]
            counted.append(replace(scope, design=design, others=tuple(others)))
        return counted

    def structure_with(self, relation: Relation) -> Structure:
        """Return how the rows are grouped and ordered in time, once `relation` is added.

        `relation` holds groups (such as patients) or a time order that the user did not declare.
        """
        dataset, groups = self.dataset, self.groups
        if relation.groups is not None:
            own = relation.groups.take(self.kept)
            groups = own if groups is None else own.joined(groups)
        if relation.time is not None:
            time = relation.time.take(np.flatnonzero(self.kept))
            examples = dataset.examples.with_role("time", time)
            dataset = replace(
                dataset, examples=examples, roles={**dataset.roles, "time": time.name}
            )
        return replace(self.structure, dataset=dataset, groups=groups)

    def _rows_in(self, slice_name: str | None, keep: Bools | None) -> Bools | None:
        if slice_name is None:
            return keep
        return self.slices[slice_name] if keep is None else self.slices[slice_name] & keep

    def _scopes(self, keep: Bools | None) -> list[Scope]:
        scopes = []
        for answers in self.answers:
            own, parts = self.rows_of(answers.metric), self._parts(answers, keep)
            for name in (None, *self.slices):
                rows = self._rows_in(name, keep)
                if len(places := np.flatnonzero(own if rows is None else rows & own)):
                    scopes.append(Scope(self.design(answers, rows), name, places, parts=parts))
        return scopes

    def _parts(self, answers: ModelAnswers, keep: Bools | None) -> Callable[[], dict[str, Design]]:
        if not (self.structure.has("dataset") or self.structure.has("task")):
            return dict
        own = self.rows_of(answers.metric)
        if keep is not None:
            answers, own = answers.take(keep[own]), own & keep
        structure = replace(self.structure, keep=own)
        resampling = self.pairs.resampling(1, self.options)
        return partial(designs_by_part, answers, structure, self.given, resampling)

    def design(
        self, answers: ModelAnswers, keep: Bools | None = None, structure: Structure | None = None
    ) -> Design:
        """Set up the statistical test of one metric, on all examples or those in the mask `keep`.

        `answers` holds the models' outputs. `structure` overrides how rows are grouped and ordered.
        """
        scopes = len(self.metrics) * (1 + len(self.slices))
        if self.by_score:
            own = self.rows_of(answers.metric)
            answers = answers if keep is None else answers.take(keep[own])
            keep = own if keep is None else keep & own
        elif keep is not None:
            answers = answers.take(keep)
        recipe = self.recipe if structure is None else choose_design(structure)
        return recipe.of(
            answers,
            replace(structure or self.structure, keep=keep),
            self.pairs.resampling(scopes, self.options),
        )


def _scores_with_own_rows(dataset: Dataset, options: Options) -> list[str]:
    """Return the score columns that are each compared on their own non-blank rows; often none.

    With columns `bleu` and `rouge`, say, an example that lacks `bleu` still counts for `rouge`.
    """
    run = dataset.runs()[0]
    only_scores = len(run.columns()) == len(run.scores) + len(run.weights)
    if len(run.scores) < 2 or not only_scores or options.missing == "worst":
        return []
    return list(run.scores) if any(each.failed().any() for each in dataset.runs()) else []


def _usable(dataset: Dataset, score: str, dropping: bool) -> Bools:
    usable = dataset.scored(score)
    if dropping:
        usable[usable] = ~dataset.for_score(score).incomplete()
    return usable
