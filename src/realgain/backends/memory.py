"""The default backend, which holds all the rows in memory."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from realgain import readers
from realgain.analysis import time_order, undeclared_groups
from realgain.analysis.analysis import Analysis
from realgain.analysis.family import Family
from realgain.analysis.page_details import page_details
from realgain.analysis.pairs import Scope
from realgain.analysis.readings import OtherAnalysis
from realgain.analysis.screening import row_parts
from realgain.auditing import find_copies
from realgain.backends.base import Backend
from realgain.checks.effect_of_copies import check_copies, check_leaks, related_copies
from realgain.checks.groups import check_groups, related_by_group
from realgain.checks.outputs import check_outputs
from realgain.checks.related_rows import Counting
from realgain.checks.repeated_rows import doubt_repeats
from realgain.checks.same_examples import check_same_examples, given_twice
from realgain.checks.scales import doubt_scales
from realgain.checks.time_order import check_time_order, related_in_time
from realgain.data import align
from realgain.data.conditions import WithoutExamples
from realgain.data.curves import WithoutShortRuns
from realgain.designs.presentation_order import order_notes
from realgain.findings import Doubt, Finding, OtherOptions, OtherSources, Reading
from realgain.metrics.choice import with_output_types
from realgain.options import Options
from realgain.page_records import PageDetails
from realgain.readers import Source
from realgain.records import DesignInfo


class MemoryBackend(Backend):
    """Compares models with all their rows loaded in memory. It supports every metric and check."""

    def __init__(
        self,
        sources: list[Source],
        options: Options,
        *,
        all_pairs: bool,
        unread: Sequence[Any] | None = None,
        short_runs: bool = True,
    ) -> None:
        """Pair the models' rows, look for duplicate or related ones, and set up the tests.

        With `all_pairs`, every model is compared with every other, not just with the baseline.
        """
        # `unread` is the user's raw input, kept so that it can be read again with other options.
        self.sources, self.unread = sources, unread
        # If `short_runs` is False, a training run whose log ends early counts as failed.
        dataset = align(sources, options, all_pairs=all_pairs, short_runs=short_runs)
        self.audit = find_copies(dataset.examples, options)
        self.analysis = analysis = Analysis.of(dataset, self.audit, options, all_pairs=all_pairs)
        self.pairs, self.roles, self.copies = analysis.pairs, dataset.roles, self.audit.pairs
        self.columns = dataset.columns
        self.stray_classes = sorted({n for each in analysis.answers for n in each.stray_classes})

        parts, examples = row_parts(analysis), dataset.examples
        self.groups = undeclared_groups.GroupScreen()
        if examples.group is None and analysis.can_group:
            self.groups = undeclared_groups.screen(analysis, parts)
        self.order = None if examples.column("time") else time_order.screen(analysis, parts)
        related = [
            *related_by_group(analysis, self.groups),
            *related_in_time(analysis, self.order),
            *related_copies(analysis, self.audit),
        ]
        self.counting = Counting(analysis, related)
        self.scopes = analysis.scopes_counting(self.counting.relations)

    def checks(self, family: Family) -> Iterator[Finding]:
        analysis = self.analysis
        yield from check_same_examples(analysis, family)
        yield from given_twice(self.sources)
        told = {each.code for each in analysis.given.facts.notes}

        def untold(*found: Finding) -> Iterator[Finding]:
            # Whoever made a table of folds' scores knows more of their rows than the table shows.
            for each in found:
                if isinstance(each, Doubt) or each.status != "unchecked" or each.code not in told:
                    yield each

        yield from untold(check_copies(analysis, self.audit))
        yield from self.counting.checks(family)
        if not any(each.relation.groups is not None for each in self.counting.found):
            yield from doubt_repeats(analysis, self.sources[0].tables[0], self.unread or ())
        yield from check_groups(analysis, family, self.groups)
        yield from untold(*check_leaks(analysis, self.audit))
        yield from untold(*check_time_order(analysis, self.order))
        yield from check_outputs(analysis)
        yield from doubt_scales(analysis)
        yield from analysis.given.facts.notes
        yield from (note for answers in analysis.answers for note in answers.notes)

    def scopes_under(self, reading: Reading) -> list[Scope]:
        if isinstance(reading, OtherAnalysis):
            return reading.analysis.scopes_counting(self.counting.relations, reading.keep)
        if isinstance(reading, WithoutExamples):
            keep = ~np.isin(self.analysis.dataset.examples.position, reading.positions)
            return self.analysis.scopes_counting(self.counting.relations, keep)
        options, sources = self.analysis.options, self.sources
        if isinstance(reading, OtherSources):
            sources = readers.read(reading.sources(), options)
        elif isinstance(reading, OtherOptions):
            options = with_output_types(options.changed(**reading.options))
            # A log's reader takes options too. A plain table may have come from a pipe, only once.
            if self.unread and any(t.roles and t.path for each in sources for t in each.tables):
                sources = readers.read(self.unread, options)
        else:
            return super().scopes_under(reading)
        all_pairs, short_runs = self.pairs.all_pairs, not isinstance(reading, WithoutShortRuns)
        return MemoryBackend(sources, options, all_pairs=all_pairs, short_runs=short_runs).scopes

    def described(self, design: DesignInfo, family: Family) -> DesignInfo:
        return replace(
            design,
            units=", ".join(filter(None, [design.units, self.analysis.dataset.curves.words]))
            or None,
            limited_to=self.counting.limited_to,
            may_not_carry_over=self.counting.may_not_carry_over(family),
        )

    def notes(self) -> list[str]:
        return order_notes(self.analysis.dataset)

    def page_details(self, family: Family, featured: int) -> Callable[[], PageDetails]:
        shown = self.analysis.dataset_of(family.design.metric)
        analysis = (
            replace(self.analysis, dataset=shown) if self.analysis.by_score else self.analysis
        )
        return page_details(analysis, family, featured)
