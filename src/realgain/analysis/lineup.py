"""Who is compared with whom, and how large that makes the family."""

import itertools
import math
from dataclasses import dataclass

from realgain.analysis.family import Contest, Family, Scope, judge
from realgain.analysis.leaderboard import standings
from realgain.analysis.rules import Rules
from realgain.errors import InputError
from realgain.progress import track


@dataclass(frozen=True)
class Lineup:
    models: list[str]
    """The baseline first."""
    all_pairs: bool
    tried: int | None
    """Candidates in all, shown or not. With `all_pairs`, models in all."""

    def __post_init__(self) -> None:
        if self.tried is not None and self.tried < self.shown:
            raise InputError(
                f"--tried {self.tried} is fewer than the {self.shown} that are compared here. "
                "Count every one that was tried, these included."
            )

    @property
    def shown(self) -> int:
        return len(self.models) - (not self.all_pairs)

    def _comparisons(self, entrants: int) -> int:
        return math.comb(entrants, 2) if self.all_pairs else entrants

    def family_size(self, scopes: int) -> int:
        return scopes * self._comparisons(self.tried or self.shown)

    def pairs(self, scope: Scope) -> list[tuple[str, str]]:
        """(baseline, candidate). On a leaderboard the candidate is the one placed higher."""
        if not self.all_pairs:
            return [(self.models[0], candidate) for candidate in self.models[1:]]
        places = standings(scope.trial, self.models)
        return [(lower, higher) for higher, lower in itertools.combinations(places, 2)]

    def decide(self, scopes: list[Scope], rules: Rules) -> Family:
        matches = [(scope, *pair) for scope in scopes for pair in self.pairs(scope)]
        contests = [
            Contest.hold(scope, rules.test, baseline, candidate)
            for scope, baseline, candidate in track(matches, "Comparing", len(matches))
        ]
        hidden = self.family_size(len(scopes)) - len(contests)
        return judge(contests, hidden, rules, detect=not self.all_pairs)
