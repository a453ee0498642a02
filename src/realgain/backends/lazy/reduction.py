"""Compares models without loading their rows, from sums computed by Polars, DuckDB or Spark."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import narwhals as nw
import numpy as np
import polars as pl

from realgain.analysis.analysis import Analysis
from realgain.analysis.pairs import Scope
from realgain.arrays import Bools, Floats, Ints
from realgain.backends.lazy import limits, moments, placements, weights
from realgain.backends.lazy.joining import JoinedRows, output_for
from realgain.backends.lazy.queries import ROWS, WEIGHT, Frame, any_of, fetch_cells, fetch_means
from realgain.backends.lazy.subsets import Subset, subsets_of
from realgain.backends.lazy.terms import MetricColumns, metric_columns, refuse_unless_summable
from realgain.backends.lazy.values import ValueScan
from realgain.designs.base import Design
from realgain.designs.estimands.pooled import Pooled
from realgain.designs.estimands.task_mean import TaskMean
from realgain.designs.noise.base import NoiseModel
from realgain.designs.noise.groups import Groups
from realgain.designs.noise.rows import Rows
from realgain.designs.noise.strata import Strata
from realgain.designs.sample import Sample
from realgain.designs.structure import Grouping, Partition
from realgain.metrics.answers import ModelAnswers
from realgain.metrics.scorer import Answers, Units
from realgain.metrics.summed import Mean
from realgain.phrases import quoted
from realgain.readers.cells import tidy
from realgain.readers.column import Column

# In fewer rows than this, a metric that is not a mean depends on more than the terms' spread.
_SMALL_SLICE = 1_000
# The rows on which two models differ are fetched one by one if they are at most so many.
_FEW_APART = 100
# Groups for which the counts of each score are likely to fit in `limits.CELLS`.
_FEW_GROUPS = 40


@dataclass(frozen=True)
class _GroupedAnswers:
    """Holds one model's outputs as counts and means for each group of rows, such as a patient's."""

    answers: Answers
    group: Ints
    columns: dict[str, Floats]


_ByGroup = tuple[MetricColumns, dict[str, _GroupedAnswers]]


class _SummarySample(Sample):
    """Stands in for a huge test set: a few synthetic rows with the same means and covariances."""

    is_summary = True
    rows_apart: Mapping[frozenset[str], int]
    """On how many rows each pair of models differs, which the stand-in units cannot show."""

    def count_differing(self, baseline: str, candidate: str) -> int:
        return self.rows_apart[frozenset((baseline, candidate))]

    def has_each_difference(self, baseline: str, candidate: str) -> bool:
        return 0 < self.count_differing(baseline, candidate) <= _FEW_APART


class Reduction:
    """Runs the queries that summarise all the rows, and sets up each test from the summaries."""

    def __init__(
        self, analysis: Analysis, joined: JoinedRows, scan: ValueScan, *, dropping: bool
    ) -> None:
        self.joined, self.scan = joined, scan
        self.has_draws = any(
            len(run.columns()[0]) > len(analysis.dataset.examples)
            for run in analysis.dataset.runs()
        )
        self.terms, columns = self._metric_columns(analysis)
        self.subsets, codes = subsets_of(joined, scan)
        scopes = len(self.terms) * len(self.subsets)
        self.resampling = analysis.pairs.resampling(scopes, analysis.options)
        self.partitions = list(codes)
        self.is_binned = not scan.compact and scan.rows > limits.PATTERNS
        self._is_huge = scan.rows > limits.CELLS
        self.first_order = False
        """Whether a group was left out of an AUC only to first order."""

        frame = scan.frame
        if dropping:
            outputs = (each for own in joined.outputs.values() for each in own.values())
            frame = frame.filter(~any_of([scan.values[each].is_blank() for each in outputs]))
        group = [joined.group.key] if joined.group else []
        weighing = weights.weight_columns(scan.values[joined.weight]) if joined.weight else {}
        self.frame = frame.select(ROWS, *group, **codes, **weighing, **columns)
        if levels := self._levels():
            self.frame = self.frame.with_columns(**levels)

    def _metric_columns(self, analysis: Analysis) -> tuple[list[MetricColumns], dict[str, nw.Expr]]:
        for metric in analysis.metrics:
            refuse_unless_summable(metric)
        joined, values = self.joined, self.scan.values
        label = None if joined.label is None else values[joined.label]
        every = []
        expressions: dict[str, nw.Expr] = {}
        for number, metric in enumerate(answers.metric for answers in analysis.answers):
            threshold = analysis.options.threshold if metric.takes.output_type == "class" else None
            outputs = {
                model: values[output_for(own, metric, thresholded=threshold is not None)]
                for model, own in joined.outputs.items()
            }
            decoded = metric.takes.decode(metric, analysis.dataset, analysis.options)
            columns, own = metric_columns(
                metric, decoded, label, outputs, f"term{number}", threshold
            )
            every.append(columns)
            expressions |= own
        return every, expressions

    def _rankings(self) -> list[MetricColumns]:
        return [terms for terms in self.terms if terms.metric.is_auc]

    def _levels(self) -> dict[str, nw.Expr]:
        levels = {}
        for terms in self._rankings():
            for model, (name,) in terms.outputs.items():
                own = self.scan.values[output_for(self.joined.outputs[model], terms.metric)]
                exact = own.complete or not self.is_binned
                scores = nw.col(name)
                levels[_level(name)] = (
                    scores if exact else placements.binned(scores, own.cells.numbers())
                )
        return levels

    def binning_error(self) -> float:
        """Return the largest error in any model's AUC that rounding scores into bins can cause.

        This covers the whole test set and each slice of it.
        """
        errors = [
            placements.binning_error(self.frame, str(terms.truth), name, _level(name), within)
            for terms in (self._rankings() if self.is_binned else ())
            for (name,) in terms.outputs.values()
            for within in self.partitions
        ]
        return max(errors, default=0.0)

    @cached_property
    def _placed(self) -> Frame:
        frame = self.frame
        for terms in self._rankings():
            for within in self.partitions:
                for model, (name,) in terms.outputs.items():
                    (placed,) = _summable(terms, within).outputs[model]
                    frame = placements.with_placement(
                        frame, self.frame, str(terms.truth), name, _level(name), within, placed
                    )
        return frame

    def scopes(self) -> list[Scope]:
        """Set up a comparison for each metric, on the whole test set and on each slice of it.

        Each `Scope` returned holds the data for one of those comparisons.
        """
        points, scopes = self._points(), []
        for terms in self.terms:
            by_group = {}
            if self.joined.group:
                by_group = {within: self._by_group(terms, within) for within in self.partitions}
                # Groups of one row each are just rows.
                if _group_sizes(by_group[self.partitions[0]][1], self.subsets[0]).max() <= 1:
                    by_group = {}
            for subset in self.subsets:
                keep = np.isin(points[subset.within], list(subset.codes.values()))
                if keep.any():
                    noise = self._noise(terms, subset, points, by_group.get(subset.within))
                    design = Design(noise, has_draws=self.has_draws)
                    scopes.append(Scope(design, subset.name, np.flatnonzero(keep)))
        return scopes

    def _noise(
        self,
        terms: MetricColumns,
        subset: Subset,
        points: moments.Points,
        by_group: _ByGroup | None,
    ) -> NoiseModel:
        noises: dict[str, NoiseModel] = {}
        for task, code in subset.codes.items():
            if not (keep := points[subset.within] == code).any():
                continue
            rows = self._rows(_summable(terms, subset.within), points, keep)
            estimand = Pooled.of_sample(rows, is_weighted=bool(self.joined.weight))
            if by_group is None:
                noises[task or ""] = Rows(estimand)
            else:
                groups, partition = self._groups(*by_group, subset.within, code)
                noises[task or ""] = Groups(estimand, Grouping(partition, groups.units), groups)
        if self.joined.task is None:
            return noises[""]
        units = None
        if by_group is not None:
            sizes = _group_sizes(by_group[1], subset)
            units = Units(np.arange(len(sizes)), sizes, np.ones(len(sizes)))
        tasks = Strata(
            TaskMean({name: each.estimand for name, each in noises.items()}), noises, units
        )
        if subset.name is None:
            tasks.refuse_small_tasks()
        return tasks

    def _points(self) -> moments.Points:
        """Condense all the rows to a few weighted ones with the same means and covariances.

        The statistical tests of every metric and slice run on these, in place of the real rows.
        """
        # One set serves them all, because the max-T correction for multiple comparisons needs to
        # know how the tests are correlated.
        every = [_summable(terms, within) for terms in self.terms for within in self.partitions]
        keys = [*self.partitions, *([weights.WEIGHT_BIN] if self.joined.weight else ())]
        keys = list(dict.fromkeys([*keys, *(key for each in every for key in each.key_columns())]))
        summed = {name: base for each in every for name, base in each.summed().items()}
        if not summed:
            return moments.distinct_rows(self.frame, keys)
        flags = {name: flag for each in every for name, flag in each.flags().items()}
        frame, everything = self._placed.with_columns(**flags), [*keys, *summed, *flags]
        if self.scan.compact:
            return moments.distinct_rows(frame, everything)

        def summarised(exactly: list[nw.Expr]) -> moments.Points:
            if not exactly:
                return moments.summary(frame, keys, summed, list(flags))
            exact = moments.distinct_rows(frame.filter(any_of(exactly)), everything)
            rest = moments.summary(frame.filter(~any_of(exactly)), keys, summed, list(flags))
            return {name: np.append(own, rest[name]) for name, own in exact.items()}

        points = summarised(small := self._small_subsets())
        # Where two models differ on few rows, the test needs more of them than their spread.
        rare = [nw.col(n) > 0 for n in flags if 0.5 < points[ROWS] @ points[n] < _FEW_APART + 0.5]
        return summarised([*small, *rare]) if rare else points

    def _small_subsets(self) -> list[nw.Expr]:
        if not (self.joined.slices or self.joined.task):
            return []
        cells, conditions = fetch_cells(self.frame, self.partitions), []
        for within in self.partitions:
            sizes = cells.group_by(within).agg(pl.col(ROWS).sum())
            if small := sizes.filter(pl.col(ROWS) < _SMALL_SLICE)[within].to_list():
                conditions.append(nw.col(within).is_in(small))
        return conditions

    def _rows(self, terms: MetricColumns, points: moments.Points, keep: Bools) -> Sample:
        own = {name: values[keep] for name, values in points.items()}
        counts = own[ROWS]
        sizes = weights.scaled(own[WEIGHT], counts)
        runs = {model: [terms.answers(model, own, counts * sizes)] for model in terms.outputs}
        answers = ModelAnswers(terms.metric, runs).with_classes_counted().first_runs()
        units = Units(np.arange(len(counts)), sizes, counts)
        if terms.counted:
            return Sample(terms.metric, answers, units, self.resampling)
        sample = _SummarySample(terms.metric, answers, units, self.resampling)
        sample.rows_apart = {
            frozenset(pair): round(float(counts @ own[flag]))
            for pair, flag in terms.pairs().items()
        }
        return sample

    def _by_group(self, terms: MetricColumns, within: str) -> _ByGroup:
        if not terms.metric.is_auc:
            # Right and wrong answers add up, so they need no row for each pattern.
            terms = replace(terms, counted=terms.counted and terms.metric.scorer is not Mean)
            return terms, self._cells(self.frame, terms, within)
        if self._is_huge:
            summable = _summable(terms, within)
            cells = self._cells(self._placed, summable, within)
            if next(iter(cells.values())).group.max() >= _FEW_GROUPS:
                self.first_order = True
                return summable, cells
        levels = {model: [_level(name)] for model, (name,) in terms.outputs.items()}
        terms = replace(terms, outputs=levels, counted=True)
        return terms, self._cells(self.frame, terms, within)

    def _cells(self, frame: Frame, terms: MetricColumns, within: str) -> dict[str, _GroupedAnswers]:
        assert self.joined.group is not None
        group, found = self.joined.group.key, {}
        # Counted together, the models' scores would have as many patterns as there are rows.
        apart = terms.counted and terms.metric.is_auc and self._is_huge
        batches = [{m: name} for m, name in terms.outputs.items()] if apart else [terms.outputs]
        for outputs in batches:
            own = replace(terms, outputs=outputs)
            sums = {name: nw.col(name) for name in own.summed()}
            cells = fetch_means(frame, [group, within, *own.key_columns()], (), (), **sums)
            if cells[group].n_unique() <= limits.CLASSES:
                # In the same order as in memory, few groups get the same random weights.
                places = pl.Series(group, Column(tidy(cells[group])).levels().codes)
                cells = cells.with_columns(places).sort(group, maintain_order=True)
            cells = cells.with_columns(pl.col(group).rle_id())
            columns = {name: cells[name].to_numpy() for name in cells.columns}
            for model in outputs:
                answers = own.answers(model, columns, columns[ROWS])
                found[model] = _GroupedAnswers(answers, columns[group].astype(np.int64), columns)
        return found

    def _groups(
        self, terms: MetricColumns, cells: Mapping[str, _GroupedAnswers], within: str, code: int
    ) -> tuple[Sample, Partition]:
        """Gather the models' outputs by group, such as by patient, for a significance test.

        Only rows whose column `within` equals `code` are used: one slice, or the whole test set.
        Returns (the outputs by group, the integer ids of those groups).
        """
        assert self.joined.group is not None
        runs = {}
        for model, own in cells.items():
            keep = own.columns[within] == code
            numbers, group = np.unique(own.group[keep], return_inverse=True)
            rows = own.columns[ROWS][keep]
            weight = rows * weights.scaled(own.columns[WEIGHT][keep], rows)
            runs[model] = [replace(own.answers.take(keep), example=group, weight=weight)]
        sizes = np.bincount(group, weight).astype(float)
        units = Units(np.arange(len(sizes)), sizes, np.ones(len(sizes)))
        answers = ModelAnswers(terms.metric, runs).with_classes_counted().first_runs()
        sample = Sample(terms.metric, answers, units, self.resampling)
        sample.is_summary = terms.counted and terms.metric.is_auc and self._is_huge
        return sample, Partition(numbers, by=(quoted([self.joined.group.seen.name]),))


def _group_sizes(cells: Mapping[str, _GroupedAnswers], subset: Subset) -> Floats:
    """Return the number of rows that each group, such as a patient, has in the slice `subset`.

    Groups with no rows there are left out.
    """
    own = next(iter(cells.values()))
    keep = np.isin(own.columns[subset.within], list(subset.codes.values()))
    sizes = np.bincount(own.group[keep], own.columns[ROWS][keep]).astype(float)
    return sizes[sizes > 0]


def _level(score: str) -> str:
    return f"{score}_level"


def _summable(terms: MetricColumns, within: str) -> MetricColumns:
    """Change the metric in `terms`, if need be, so that it can be computed from column sums.

    Only ROC AUC needs this: it is made to read precomputed ranks instead of raw scores.
    """
    if not terms.metric.is_auc:
        return terms
    # These columns say how well each row is ranked among rows with the same value in `within`.
    outputs = {model: [f"{name}_{within}"] for model, (name,) in terms.outputs.items()}
    return replace(
        terms, metric=replace(terms.metric, scorer=placements.placed_auc), outputs=outputs
    )
