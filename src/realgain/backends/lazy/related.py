"""Find related rows, such as groups or copies, in a sample of a table in a query engine."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from realgain import vocabulary
from realgain.analysis.analysis import Relation
from realgain.analysis.pairs import Pair, Scope
from realgain.auditing.features import feature_columns
from realgain.auditing.findings import clusters
from realgain.backends.lazy.carrying import standard_error
from realgain.backends.memory import MemoryBackend
from realgain.checks.effect_of_copies import related_copies
from realgain.checks.groups import related_by_group
from realgain.checks.related_rows import Related
from realgain.checks.time_order import related_in_time
from realgain.designs.structure import Partition
from realgain.flags import flag

# Each column whose groups are fetched whole costs a pass over the rows.
_MOST_PASSES = 3


@dataclass(frozen=True, eq=False)
class Suspect:
    """Records a sign, found in a sample of a large table, that its rows are not independent.

    The rows may share a group such as a patient, be copies, or follow each other in time.
    """

    related: Related
    sample: MemoryBackend
    is_whole: bool
    """Whether the sample holds all the rows of its groups."""
    column: str | None = None
    """The column that names the groups, by which an engine can count them."""

    @property
    def code(self) -> str:
        return self.related.relation.code

    @cached_property
    def _scopes(self) -> dict[str, tuple[Scope, Scope]]:
        """Map each metric's name to two setups for comparing the models on the sampled rows.

        The first treats the rows as independent. The second allows for related rows, such as those
        of one patient.
        """
        analysis = self.sample.analysis
        counted = analysis.scopes_counting([self.related.relation])
        return {
            plain.design.metric.name: (plain, Scope(related.design))
            for plain, related in zip(analysis.scopes, counted, strict=True)
            if plain.slice is None
        }

    @property
    def is_testable(self) -> bool:
        return any(plain.design is not related.design for plain, related in self._scopes.values())

    def inflation(self, full: Scope, pair: Pair) -> float:
        """Return how much less certain two models' score difference is because rows are related.

        The result is a factor of at least 1, by which to multiply that difference's variance in
        `full`, the comparison on all the rows. It is estimated from the sampled rows.
        """
        # If the sampled rows are whole groups, use the factor measured on them. Otherwise, to be
        # cautious, add all the extra variance seen in them to the variance of `full`.
        scopes = self._scopes.get(full.design.metric.name) or next(iter(self._scopes.values()))
        plain, related = (standard_error(scope, pair) ** 2 for scope in scopes)
        base = plain if self.is_whole else standard_error(full, pair) ** 2
        excess = (related - plain) / base if base else 0.0
        return 1 + excess if math.isfinite(excess) and excess > 0 else 1.0


def columns_to_follow(sample: MemoryBackend) -> list[str]:
    """Return the names of a few columns, such as a patient id, that may link related rows.

    The likeliest comes first.
    """
    examples = sample.analysis.given.examples
    roleless = examples.roleless if examples.group is None else ()
    features = feature_columns(examples)
    finest = sorted(features, key=lambda column: -column.values.n_unique())[:1]
    columns = [
        *(each for each in roleless if each.name in vocabulary.GROUP),
        *sorted(examples.inputs, key=lambda column: -column.values.n_unique())[:1],
        *(each for each in roleless if each.name in vocabulary.ID_LIKE or not each.is_numeric()),
        *(finest if not examples.inputs and features[2:] else ()),
    ]
    sparse = (each.name for each in columns if 2 * each.values.n_unique() > len(each))
    return list(dict.fromkeys(sparse))[:_MOST_PASSES]


def suspects_in(sample: MemoryBackend, followed: str | None = None) -> Iterator[Suspect]:
    """Yield each sign that the rows in `sample` are not independent, such as a shared patient.

    Other signs are duplicate rows, and trends over time. If the sample was made by taking all the
    rows of some patients, say, `followed` names the patient column.
    """
    # With `followed`, only that column's groups and exact copies are looked for.
    analysis, screen, is_whole = sample.analysis, sample.groups, followed is not None
    for column in (*screen.named, *screen.clustered):
        if followed in (None, column.name):
            named, clustered = ([column], []) if column in screen.named else ([], [column])
            for related in related_by_group(
                analysis, replace(screen, named=named, clustered=clustered)
            ):
                is_stored = column in analysis.dataset.examples.roleless
                yield Suspect(related, sample, is_whole, column.name if is_stored else None)
    if clusters(copies := sample.audit.duplicates):
        assert copies is not None
        related = Related(
            relation=Relation("duplicates", groups=Partition(copies, by=("input",))),
            evidence="Some rows are copies of each other",
            beyond="inputs unlike these",
            remedy=f"Keep one row for each input, or name what copies share with {flag('group')}.",
        )
        yield Suspect(related, sample, is_whole)
    if not is_whole:
        in_time = related_in_time(analysis, sample.order)
        for related in (*related_copies(analysis, sample.audit), *in_time):
            yield Suspect(related, sample, is_whole)
