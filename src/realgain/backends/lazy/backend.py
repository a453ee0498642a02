"""Compares models on rows that stay in Polars, DuckDB or Spark, without loading them all."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from realgain.analysis.family import Family
from realgain.analysis.pairs import PairTest, Scope
from realgain.analysis.readings import OtherAnalysis, OtherScopes
from realgain.backends.base import Backend
from realgain.backends.lazy import checks, limits
from realgain.backends.lazy.carrying import carried, widened
from realgain.backends.lazy.counts import Counts
from realgain.backends.lazy.dtypes import fetchable
from realgain.backends.lazy.limits import NeedsRows
from realgain.backends.lazy.preview import Preview, count_rows, preview
from realgain.backends.lazy.queries import collected, dotted, fetch
from realgain.backends.lazy.related import Suspect, columns_to_follow, suspects_in
from realgain.backends.lazy.sample import Rows, Sampler
from realgain.backends.lazy.sources import StoredSource, is_lazy
from realgain.backends.memory import MemoryBackend
from realgain.checks.same_examples import doubt_emptied, doubt_failures, given_twice
from realgain.errors import InputError
from realgain.findings import Doubt, Finding, OtherOptions, Reading
from realgain.metrics.choice import with_output_types
from realgain.options import Options
from realgain.records import DesignInfo


class LazyBackend(Backend):
    """Compares models on rows that stay in a query engine: Polars, DuckDB or Spark.

    The significance tests use all the rows. The search for mistakes in the outputs uses a sample.
    """

    unchecked = "Not checked: only counts and sums were read, and a sample of the rows."

    def __init__(
        self, given: Sequence[StoredSource], seen: Preview, options: Options, *, all_pairs: bool
    ) -> None:
        self.given, self.seen, self.options = given, seen, options
        self.counts = counts = Counts(seen, options, all_pairs=all_pairs)
        self.pairs, self.roles = counts.analysis.pairs, counts.analysis.given.roles
        self.columns, self.stray_classes = counts.analysis.given.columns, counts.stray_classes
        self.sampler = Sampler(seen, counts.joined, counts.examples)

        rows = self.sampler.stretches()
        self.sample = self._in_memory(rows)
        self.outputs = checks.sample_findings(self.sample) if self.sample else []
        self.suspects = self._suspects(rows)
        self.grouped: dict[str, list[Scope]] = {}
        """The scopes by each column of undeclared groups that the engine could count."""
        for column in dict.fromkeys(each.column for each in self._to_act_on if each.column):
            with suppress(NeedsRows, InputError):
                self.grouped[column] = self._counts_with(options.changed(group=column)).scopes
        self.scopes = self._allowing_for_relations(counts.scopes, list(self.grouped.values()))

    @property
    def is_exact(self) -> bool:
        """Whether the whole result was computed from all the rows, and none from a sample."""
        readings = (each.reading for each in self.outputs if isinstance(each, Doubt))
        return (
            self.sample is not None
            and all(each.column in self.grouped for each in self._to_act_on)
            and all(isinstance(each, OtherOptions) for each in readings)
        )

    # The samples

    def _in_memory(self, rows: Rows) -> MemoryBackend | None:
        """Return an in-memory backend for `rows`, a sample of the engine's rows.

        Returns None if the sample does not yield the same models and metrics as the full data.
        """
        # Copies stay ungrouped, so that what they add to the variance can be measured.
        options = self.options.changed(accept=[*self.options.accept, "duplicates"])
        metrics = [each.name for each in self.counts.analysis.metrics]
        # Fewer rows can suggest other models or another metric.
        pinned = {"models": self.pairs.models, "metric": list(options.metric) or metrics}
        for changes in ({}, pinned):
            with suppress(InputError):
                own = with_output_types(options.changed(**changes))
                sources = self.sampler.sources(rows)
                found = MemoryBackend(sources, own, all_pairs=self.pairs.all_pairs)
                names = [each.name for each in found.analysis.metrics]
                if (found.pairs.models, names) == (self.pairs.models, metrics):
                    return found
        return None

    def _suspects(self, rows: Rows) -> list[Suspect]:
        if self.sample is None:
            return []
        found = list(suspects_in(self.sample))
        if any(each.related.relation.time is not None for each in found):
            # A false alarm would leave the test only the sample's power, so other rows must agree.
            again = self._in_memory(self.sampler.stretches(between=True))
            if again is not None and not (again.order and again.order.related):
                found = [each for each in found if each.related.relation.time is None]
        for column in columns_to_follow(self.sample):
            relatives = self.sampler.relatives(column, rows)
            if relatives and (whole := self._in_memory(relatives)):
                found += suspects_in(whole, column)
        return found

    # Related rows

    @property
    def _to_act_on(self) -> list[Suspect]:
        """The signs of related rows, like a repeated patient id, that the user did not dismiss."""
        # The user overrules one by naming it in `accept`, or all by choosing a statistical test.
        accepted = self.options.accept
        return [] if self.options.test else [s for s in self.suspects if s.code not in accepted]

    def _counts_with(self, options: Options) -> Counts:
        options, all_pairs = with_output_types(options), self.pairs.all_pairs
        seen = preview(self.given, self.seen.sizes, options, all_pairs=all_pairs)
        assert seen is not None
        return Counts(seen, options, all_pairs=all_pairs)

    def _allowing_for_relations(
        self, plain: list[Scope], grouped: list[list[Scope]]
    ) -> list[Scope]:
        """Make the comparisons in `plain` more cautious if rows are related, like one patient's."""
        # `grouped` repeats `plain` for each column, such as a patient id, that may group rows.
        # Each test is then run in all of its versions, and the least certain result is used.
        grouped = sorted(filter(_has_testable_groups, grouped), key=self._p_value, reverse=True)
        uncounted = [s for s in self._to_act_on if s.column not in self.grouped and s.is_testable]
        whole = {each.design.metric.name: each for each in plain if each.slice is None}
        scopes = []
        for scope, *views in zip(plain, *grouped, strict=True):
            first, *others = [*(each for each in views if not each.design.obstacle()), scope]
            inflations = (partial(s.inflation, whole[scope.design.metric.name]) for s in uncounted)
            floors = [*(each.design for each in others), *(widened(scope, i) for i in inflations)]
            scopes.append(replace(first, others=tuple(floors)))
        return scopes

    def _p_value(self, scopes: list[Scope]) -> float:
        pair = self.pairs.within(scopes[0])[0]
        return PairTest.run(scopes[0], None, *pair).inference.p_value or 0.0

    def _is_counted(self, suspect: Suspect) -> bool:
        if suspect.column in self.grouped:
            return _has_testable_groups(self.grouped[suspect.column])
        return suspect in self._to_act_on and suspect.is_testable

    def described(self, design: DesignInfo, family: Family) -> DesignInfo:
        too_few = (s for s in self.suspects if s.column in self.grouped and not self._is_counted(s))
        counted = next(filter(self._is_counted, self.suspects), None)
        is_lost = [each.verdict for each in family.comparisons] == ["inconclusive"]
        is_lost = is_lost and self._p_value(self.counts.scopes) < family.threshold
        return replace(
            design,
            limited_to=next((each.related.limited_to for each in too_few), None),
            may_not_carry_over=counted.related.beyond if counted and is_lost else None,
        )

    # Checks and other readings

    def checks(self, family: Family) -> Iterator[Finding]:
        counts = self.counts
        yield from checks.check_same_examples(counts, family, self.options.missing)
        yield from doubt_emptied(counts.missing.emptied, self.options)
        yield from given_twice(self.seen.sources)
        yield from checks.check_approximations(counts.reduction, family)
        yield from checks.check_reading(counts, self.outputs)
        yield from checks.check_independence(counts, family, self.sample)
        for suspect in {(each.code, each.column): each for each in self.suspects}.values():
            is_counted, is_exact = self._is_counted(suspect), suspect.column in self.grouped
            yield checks.of_relation(
                suspect, self.options, is_counted=is_counted, is_exact=is_exact
            )
        if self.options.missing == "drop" and any(counts.missing.own.values()):
            reading = OtherOptions("with failures counted as the worst", {"missing": "worst"})
            doubt = doubt_failures(counts.missing.own, reading)
            # Failures are often too rare for a sample to show what they would change.
            try:
                scopes = self._from_all_rows(reading)
                yield replace(doubt, reading=OtherScopes(reading.words, lambda: scopes))
            except (NeedsRows, InputError):
                yield replace(doubt, reading=None)
        yield from checks.of_sample(self.outputs, self.sample, self._for_all_rows)

    def _for_all_rows(self, reading: Reading) -> Reading:
        if isinstance(reading, OtherOptions):
            return reading
        return OtherScopes(reading.words, partial(self._from_sample, reading))

    def scopes_under(self, reading: Reading) -> list[Scope]:
        if not isinstance(reading, OtherOptions):
            return super().scopes_under(reading)
        try:
            return self._from_all_rows(reading)
        except NeedsRows:
            return self._from_sample(reading)

    def _from_all_rows(self, reading: OtherOptions) -> list[Scope]:
        """Recompute the models' scores on all rows, with other options such as missing="worst"."""
        # The caller tests it to see whether those options would change the verdict.
        # The query engine does the work if it can. Otherwise the rows are loaded, if they fit.
        options = self.options.changed(**reading.options)
        try:
            if "test" in reading.options and self.options.test:
                all_pairs = self.pairs.all_pairs
                seen = preview(self.given, self.seen.sizes, options, all_pairs=all_pairs)
                assert seen is not None
                return LazyBackend(self.given, seen, options, all_pairs=all_pairs).scopes
            plain = self._counts_with(options).scopes
            grouped = [self._counts_with(options.changed(group=c)).scopes for c in self.grouped]
        except NeedsRows:
            if not _fit(self.seen.sizes):
                raise
            return self._all_in_memory.scopes_under(reading)
        return self._allowing_for_relations(plain, grouped)

    @cached_property
    def _all_in_memory(self) -> MemoryBackend:
        sources = self.sampler.sources(self.sampler.everything())
        return MemoryBackend(sources, self.options, all_pairs=self.pairs.all_pairs)

    def _from_sample(self, reading: Reading) -> list[Scope]:
        """Estimate the models' scores after an input fix, by trying the fix on a sample of rows.

        `reading` is the fix, such as swapping two mixed-up classes back.
        """
        if self.sample is None:
            return super().scopes_under(reading)
        kept = self.sample.analysis.kept
        is_aligned = isinstance(reading, OtherAnalysis) and (reading.analysis.kept == kept).all()
        after = self.sample.scopes_under(reading)
        return carried(self.scopes, self.sample.scopes, after, kept.sum() if is_aligned else None)


def _has_testable_groups(scopes: list[Scope]) -> bool:
    return scopes[0].design.groups is not None and not scopes[0].design.obstacle()


def _fit(sizes: dict[str, int]) -> bool:
    return sum(sizes.values()) <= limits.COLLECTED_ROWS


def open_lazy(
    given: Sequence[StoredSource], options: Options, *, all_pairs: bool
) -> LazyBackend | None:
    """Return a backend that computes in Polars, DuckDB or Spark, or None to load the rows instead.

    Rows that fit in memory are loaded, except for some large lazy frames. Raises InputError if the
    rows do not fit and the engine cannot do what the options ask.
    """
    sizes = count_rows(given)
    if _fit(sizes) and not any(each.is_lazy for each in given):
        return None
    try:
        seen = preview(given, sizes, options, all_pairs=all_pairs)
        if seen is None:
            return None
        is_gate = options.strict or options.require
        has_inputs = any(part.roles.input for part in seen.parts)
        # A gate and a search for copies deserve every row.
        if (is_gate or has_inputs) and _fit(sizes):
            return None
        backend = LazyBackend(given, seen, options, all_pairs=all_pairs)
    except NeedsRows as gap:
        if _fit(sizes):
            return None
        raise InputError(
            f"The sources have {sum(sizes.values()):,} rows. Over {limits.COLLECTED_ROWS:,} they "
            f"are not read into memory, and their counts and sums cannot serve for {gap}. "
            f"{gap.remedy} Or compare on a random sample of the examples."
        ) from None
    return backend if backend.is_exact or not _fit(sizes) else None


def with_parts_read(sources: Sequence[Any], given: Sequence[StoredSource]) -> Sequence[Any]:
    """Return `sources` with lazy frames and folders of Parquet files loaded into memory.

    Each folder becomes one table, so that its files are not mistaken for separate models.
    """
    if not any(each.in_parts for each in given):
        return _fetched(sources)
    read = []
    for each in given:
        source, name = each.source, each.name
        if each.in_parts:
            source = collected(each.tables[0].native)
            name = name or (each.source.absolute().name if given[1:] else None)
        read.append(source if name is None else {name: source})
    return _fetched(read)


def _fetched(source: Any) -> Any:
    """Return the source with each lazy frame in it, however nested, loaded into memory."""
    if isinstance(source, dict):
        return {name: _fetched(each) for name, each in source.items()}
    if isinstance(source, list | tuple) and any(
        is_lazy(e) or isinstance(e, dict | list) for e in source
    ):
        return list(map(_fetched, source))
    return dotted(fetch(fetchable(source))) if is_lazy(source) else source
