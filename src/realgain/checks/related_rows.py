"""Handles rows that turn out to be related, such as several from one patient.

Treating them as independent would make a difference between models look too certain.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from realgain import phrases
from realgain.analysis.analysis import Analysis, Relation
from realgain.analysis.family import Family
from realgain.analysis.pairs import PairTest, Scope
from realgain.analysis.readings import OtherScopes
from realgain.checks.wording import where
from realgain.designs.base import Design
from realgain.designs.structure import Partition
from realgain.errors import InputError
from realgain.findings import Doubt, Finding, OtherOptions
from realgain.flags import flag
from realgain.readers.dates import read_times
from realgain.records import Check

# Enough groups for a sound test, and few enough that each outlasts most drifts.
_STRETCHES = 20


@dataclass(frozen=True, kw_only=True)
class Related:
    """Describes one way in which rows are not independent, such as sharing a patient.

    It also holds the phrases that the report uses for it.
    """

    relation: Relation
    evidence: str
    """Why the rows are taken to be related, as a clause."""
    beyond: str
    """What a verdict that counts it extends to: `new values of "repo"`."""
    remedy: str
    """The advice on how to declare it with an option."""
    limited_to: str | None = None
    """What the verdict is confined to if the relation cannot be counted."""

    def counted(self, how: str = "", after: str = "") -> Check:
        """Return a passing check that says the significance test allows for rows being related.

        `how` and `after` are extra text for the message.
        """
        code, message = self.relation.code, f"{self.evidence}, so the test allows for that{how}."
        remedy = f"If the rows are independent after all, add {flag('accept', code)}."
        return Check(code, "pass", message + after, remedy, shown=True)

    def accepted(self, after: str = "") -> Check:
        """Return a warning that rows are not independent, for when the user chose to ignore that.

        `after` is text to append to the message.
        """
        return Check(self.relation.code, "warn", f"{self.evidence}.{after}", self.remedy)

    def ignored_by_test(self) -> Doubt:
        """Flag a suspected mistake: the user's chosen test treats related rows as independent."""
        return Doubt(
            code=self.relation.code,
            headline=f"{flag('test')} ignores that the rows are related",
            message=f"{self.evidence}, and the test that was asked for ignores it.",
            remedy=f"Leave out {flag('test')}. {self.remedy}",
            reading=OtherOptions("with the default test", {"test": None}),
            withholds=False,
        )

    def untestable(self) -> Check:
        """Return a report line: rows are linked, say by patient, but no test can allow for it here.

        It tells the user that the result is less certain, or applies less widely, than it seems.
        """
        message = f"{self.evidence}, but no test can allow for that here."
        if self.limited_to is None:
            return Check(self.relation.code, "warn", message, "Take the p-value for too small.")
        message += f" The verdict is about {self.limited_to} only."
        return Check(self.relation.code, "unchecked", message, shown=True)


class Counting:
    """Decides which detected links between rows, such as a shared patient, count in the p-value.

    These are links that the user did not declare. Ignoring one can make a result look too certain.
    """

    def __init__(self, analysis: Analysis, found: list[Related]) -> None:
        self.analysis, self.found = analysis, found
        # A test that was chosen by name is run as it was asked for.
        asked = analysis.options.test is not None
        self.designs = {place: self._design(each.relation) for place, each in enumerate(found)}
        self.counted = [
            place
            for place, design in self.designs.items()
            if design and not asked and found[place].relation.code not in analysis.options.accept
        ]
        if len(self.counted) > 1:
            # The link that gives the largest p-value, the most cautious result, comes first.
            self.counted.sort(key=self._caution, reverse=True)

    @property
    def relations(self) -> list[Relation]:
        """The links between rows, such as a shared patient, that the p-value is adjusted for."""
        return [self.found[place].relation for place in self.counted]

    def _design(self, relation: Relation) -> Design | None:
        """Set up the significance test so that it does not treat linked rows as independent.

        `relation` says which rows are linked, such as those of one patient. Returns None if no test
        could then be run, as when there are only two patients.
        """
        # Only the first metric is set up.
        analysis = self.analysis
        try:
            design = analysis.design(analysis.answers[0], None, analysis.structure_with(relation))
        except InputError:
            return None
        return None if design.obstacle() else design

    def _caution(self, place: int) -> float:
        design = self.designs[place]
        assert design is not None
        pair = self.analysis.pairs.within(self.analysis.scopes[0])[0]
        return design.infer(None, *pair).p_value or 0.0

    @property
    def limited_to(self) -> str | None:
        """A phrase such as 'these 3 values of "site"', if the result holds only for those; or None.

        Three sites, for example, are too few to say how the models would do at a new one.
        """
        uncounted = (self.found[place] for place, design in self.designs.items() if not design)
        return next((each.limited_to for each in uncounted if each.limited_to), None)

    def may_not_carry_over(self, family: Family) -> str | None:
        """Name the new data, such as "later times", on which a model's lead may vanish; or None."""
        # This applies if the lead looks real only while related rows are treated as independent.
        if not self.counted or [each.verdict for each in family.comparisons] != ["inconclusive"]:
            return None
        p = self._p_value(self.analysis.scopes[0].design, family)
        is_lost = p is not None and p < family.threshold
        return self.found[self.counted[0]].beyond if is_lost else None

    def checks(self, family: Family) -> Iterator[Finding]:
        """Report how each link between rows, such as a shared patient, was handled in the test."""
        for place, related in enumerate(self.found):
            if place in self.counted:
                words = "Ignoring all that" if self.counted[1:] else "Ignoring it"
                plain, is_last = self.analysis.scopes[0].design, place == max(self.counted)
                yield related.counted(after=self._outcome(words, plain, family) if is_last else "")
            elif (design := self.designs[place]) is None:
                yield self._time_ignored(related) or related.untestable()
            elif related.relation.code in self.analysis.options.accept:
                yield related.accepted(after=self._outcome("Allowing for that", design, family))
            else:
                yield related.ignored_by_test()

    def _time_ignored(self, related: Related) -> Doubt | None:
        """Flag a suspected mistake if rows close in time are alike, yet treated as independent."""
        if related.relation.time is None:
            return None
        # The doubt is settled by a rerun in which each stretch of time is one group of rows.
        times = read_times(related.relation.time)
        groups = Partition(times.codes * _STRETCHES // len(times), by=("stretch of rows",))
        relation = Relation(related.relation.code, groups=groups)
        if self._design(relation) is None:
            return None
        return Doubt(
            code=relation.code,
            headline=f"the result may not carry over to {related.beyond}",
            message=f"{related.evidence}, and this test takes them to be independent.",
            remedy=f"Put what the rows share in a column, and name it with {flag('group')}.",
            reading=OtherScopes(
                f"with {_STRETCHES} stretches of rows as groups",
                lambda: self.analysis.scopes_counting([relation, *self.relations]),
            ),
        )

    def _p_value(self, design: Design, family: Family) -> float | None:
        test = self.analysis.options.test if design is self.analysis.scopes[0].design else None
        return PairTest.run(Scope(design), test, *family.tests[0].models).inference.p_value

    def _outcome(self, words: str, design: Design, family: Family) -> str:
        if (p := self._p_value(design, family)) is None:
            return ""
        first = replace(family.comparisons[0], slice=None)
        return f" {words} would give {phrases.p_value(p, family.threshold)}{where(first, family)}."
