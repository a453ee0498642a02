"""Judges whether each bold number of a published table beats the others in its data set."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from realgain import phrases, pipeline
from realgain.analysis.grid import Outcome, correction_within, outcomes, with_outcomes
from realgain.analysis.pairs import Pair
from realgain.claims.evidence import Contest
from realgain.errors import InputError
from realgain.flags import flag
from realgain.options import Options
from realgain.records import Cell, Comparison, DesignInfo, MetricInfo, ModelScore, Settings
from realgain.results import Result
from realgain.vocabulary.tables import is_no_score


@dataclass(frozen=True)
class Published:
    score: str
    contests: Mapping[str, Contest]
    higher_is_better: Mapping[str, bool | None]
    """For each data set. None where it is not known."""
    design: DesignInfo
    percent: bool = False


class _Judged:
    """Judges which methods really beat which on one data set of a published table."""

    def __init__(self, name: str, published: Published, options: Options) -> None:
        self.name, self.contest, self.alpha = name, published.contests[name], options.alpha
        self.scores, pairs = self.contest.scores, self.contest.pairs
        # A column such as a count of parameters cannot be tested, so it claims no win.
        self.is_no_score = is_no_score(name) and not pairs
        higher = published.higher_is_better[name]
        self.sign = -1 if higher is False else 1
        self.metric = MetricInfo(
            name=published.score + _ending(higher, published),
            higher_is_better=higher is not False,
            percent=published.percent and bool(pairs),
            direction_known=higher is not None,
        )
        methods = len(self.scores)
        hidden = math.comb(max((options.tried or 0) + 1, methods), 2) - math.comb(methods, 2)
        # The more pairs there are, the stricter each test is, so that luck alone wins rarely.
        self.size = len(pairs) + hidden

        def corrected(p_values: Mapping[Pair, float]) -> dict[Pair, Outcome]:
            tests = {pair: (p, self.lead(*pair[::-1]) > 0) for pair, p in p_values.items()}
            return outcomes(tests, options, hidden)

        stated = corrected({pair: each.inference.p_value or 0 for pair, each in pairs.items()})
        worst = corrected({pair: each.p_worst for pair, each in pairs.items()})
        self.best = corrected({pair: each.p_best for pair, each in pairs.items()})
        # A verdict that rounding could undo is not given.
        self.undone = {pair for pair in pairs if stated[pair].verdict != worst[pair].verdict}
        self.found = stated | {pair: worst[pair] for pair in self.undone}
        if higher is None:
            self._refuse_undirected(published)

    def lead(self, method: str, rival: str) -> float:
        return self.sign * (self.scores[method].value - self.scores[rival].value)

    @property
    def outdone(self) -> list[str]:
        """The methods printed in bold that trail both another bold method and one not in bold.

        Their bold probably means something like "best small model", not "best of all".
        """
        bold = [name for name, score in self.scores.items() if score.bold]
        ahead = {
            n: {s.bold for rival, s in self.scores.items() if self.lead(rival, n) > 0} for n in bold
        }
        return [name for name in bold if len(ahead[name]) == 2]

    def _refuse_undirected(self, published: Published) -> None:
        """Raise an error asking the user whether higher or lower scores are better in this table.

        Nothing is raised if no two methods differ significantly, since it then makes no difference.
        """
        if all(each.verdict == "inconclusive" for each in self.found.values()):
            return
        unknown = [name for name, higher in published.higher_is_better.items() if higher is None]
        remedy = "Put ↑ after each such heading if it is, or ↓."
        if len(unknown) == len(published.contests):
            remedy = (
                f"Add {flag('higher_is_better', True)} or {flag('lower_is_better', True)}. If a "
                "table has both kinds, put ↑ or ↓ after each heading."
            )
        raise InputError(
            f"Cannot tell whether higher is better in {phrases.quoted(unknown)}. {remedy}"
        )

    def cells(self, baseline: str, *, by_bold: bool) -> list[Cell]:
        """Return one `Cell` per method, with its score and whether it really beats `baseline`.

        A claimed winner's cell also says whether its lead over the rest is more than luck.
        The claimed winners are the methods printed in bold if `by_bold`, or else the top scorer.
        """
        cells = [
            Cell(
                dataset=self.name,
                model=name,
                metric=self.metric.name,
                baseline=baseline,
                value=score.value,
                sd=score.sd,
                runs=score.runs,
                printed=score.printed,
                bold=score.bold,
            )
            for name, score in self.scores.items()
        ]
        leader = max(self.scores, key=lambda name: self.sign * self.scores[name].value)
        winners = [n for n, s in self.scores.items() if s.bold] if by_bold else [leader]
        rivals = [name for name in self.scores if name not in winners]
        winners = [name for name in winners if name not in self.outdone and not self.is_no_score]
        return [
            self._with_claim(cell, rivals) if cell.model in winners and rivals else cell
            for cell in with_outcomes(cells, self.found)
        ]

    def _with_claim(self, cell: Cell, rivals: list[str]) -> Cell:
        """Return a copy of `cell` (one method's score) that says if it really beats `rivals`.

        Its `claim` field is set to "holds", "cannot-hold", or "needs-rows" if only per-example
        results could tell.
        """
        rivals = sorted(rivals, key=lambda rival: self.lead(cell.model, rival))
        pairs = {rival: self._pair(cell.model, rival) for rival in rivals}
        tested = {rival: pair for rival, pair in pairs.items() if pair in self.found}

        def against(rival: str) -> str:
            return f"{rival} ({self.scores[rival].printed})"

        if self.lead(cell.model, rivals[0]) < 0 and self.metric.direction_known:
            message = f"{against(rivals[0])} has a better number."
            return replace(cell, claim="cannot-hold", claim_message=message)
        for rival, pair in tested.items():
            # Against a method that was named beforehand, a win needs no correction.
            if self.contest.pairs[pair].p_best >= self.alpha:
                message = f"Against {against(rival)}, {self._p(pair, at_best=True)}."
                return replace(cell, claim="cannot-hold", claim_message=message)
        for rival, pair in pairs.items():
            if pair not in self.found:
                message = f"No test against {against(rival)}: {self.contest.untested}."
            elif self.found[pair].verdict == "inconclusive":
                message = f"Against {against(rival)}, {self._p(pair, at_best=False)}"
                message += f"{self._what_would_show_it(pair)}."
            else:
                continue
            return replace(cell, claim="needs-rows", claim_message=message)
        rival = max(tested, key=lambda name: self.found[tested[name]].p_adjusted)
        which = "its closest rival" if rival == rivals[0] else "the rival with the largest p"
        message = f"Against {which}, {against(rival)}, {self._p(tested[rival], at_best=False)}."
        return replace(cell, claim="holds", claim_message=message)

    def _what_would_show_it(self, pair: Pair) -> str:
        evidence = self.contest.pairs[pair]
        if evidence.p_worst < self.alpha:
            return f"; before correction, {phrases.p_value(evidence.p_worst, self.alpha)} at most"
        has_runs = self.scores[pair[0]].runs is not None
        return "; more digits could change that" if has_runs else ""

    def _pair(self, *methods: str) -> Pair:
        first, second = sorted(methods, key=list(self.scores).index)
        return first, second

    def _p(self, pair: Pair, *, at_best: bool) -> str:
        """Return the p-value for the gap between two methods, as text such as `p = 0.03 at most`.

        A published table may fix only a range for p. `at_best` picks its low end, not its high end.
        """
        is_bound = self.metric.percent or pair in self.undone
        outcome = self.best[pair] if is_bound and at_best else self.found[pair]
        text = "adjusted " * (self.size > 1) + phrases.p_value(outcome.p_adjusted, self.alpha)
        return text + (" at best" if at_best else " at most") * is_bound

    def comparisons(self, baseline: str) -> list[Comparison]:
        return [self._comparison(pair) for pair in self.found if pair[0] == baseline]

    def _comparison(self, pair: Pair) -> Comparison:
        evidence, outcome = self.contest.pairs[pair], self.found[pair]
        inference, is_undone = evidence.inference, pair in self.undone
        ends = None if is_undone else inference.interval(self.alpha / self.size)
        p_value = evidence.p_worst if is_undone else inference.p_value or 0
        return Comparison(
            baseline=pair[0],
            candidate=pair[1],
            metric=self.metric.name,
            slice=self.name,
            higher_is_better=self.metric.higher_is_better,
            test=inference.test,
            difference=float(inference.estimate),
            ci_low=float(ends[0]) if ends else None,
            ci_high=float(ends[1]) if ends else None,
            p_value=max(float(p_value), phrases.SMALLEST_P),
            p_adjusted=outcome.p_adjusted,
            verdict=outcome.verdict,
            practical=None,
            details={},
        )


def _ending(higher: bool | None, published: Published) -> str:
    """Return the suffix for a metric's name: " ↑" if higher is better, or " ↓" if lower is.

    It is "" if that is unknown, or is the same for every data set in the table.
    """
    if len(set(published.higher_is_better.values())) == 1:
        return ""
    return {True: " ↑", False: " ↓", None: ""}[higher]


def result_of(published: Published, options: Options) -> Result:
    """Return the `Result` for a published table: whether each bold (or best) score really wins."""
    judged = [_Judged(name, published, options) for name in published.contests]
    if not any(each.found for each in judged):
        first = judged[0]
        raise InputError(
            f"Nothing here can be tested. In {phrases.quoted([first.name])}, "
            f"{first.contest.untested}."
        )
    baseline = next(iter(next(each for each in judged if each.found).found))[0]
    by_bold = any(s.bold for each in judged if not each.is_no_score for s in each.scores.values())
    cells = [cell for each in judged for cell in each.cells(baseline, by_bold=by_bold)]
    comparisons = [found for each in judged for found in each.comparisons(baseline)]
    size = max(each.size for each in judged)
    correction = correction_within(options) if size > 1 else "none"
    notes = [*_notes(judged, size, options.alpha), *published.design.notes]
    return Result(
        command="claim",
        signature=pipeline.signature((c.test for c in comparisons), correction, options.alpha),
        settings=Settings(
            alpha=options.alpha, correction=correction, family_size=size, min_effect=None, roles={}
        ),
        design=replace(published.design, datasets=len(judged), notes=notes),
        metrics=list(
            {e.metric.name: e.metric for e in sorted(judged, key=lambda e: bool(e.found))}.values()
        ),
        models=[
            ModelScore(
                name=c.model,
                metric=c.metric,
                slice=c.dataset,
                value=c.value,
                ci_low=None,
                ci_high=None,
            )
            for c in cells
        ],
        comparisons=comparisons,
        rankings=[],
        checks=[],
        requirements=[],
        cells=cells,
    )


def _notes(judged: list[_Judged], size: int, alpha: float) -> list[str]:
    notes = [f"Adjusted p allows for up to {size:,} pairs of methods in a data set."] * (size > 1)
    if len(judged) > 1:
        notes.append(
            f"Each data set is tested on its own: if the methods were equal, up to 1 in "
            f"{1 / alpha:.0f} would show a win by luck."
        )
    if outdone := [f"{name} in {each.name}" for each in judged for name in each.outdone]:
        notes.append(
            f"Not checked: {phrases.quoted(outdone, 3)}, in bold but behind a number that is not. "
            "If bold marks the best of a group, give that group as a table of its own."
        )
    if sizes := [each.name for each in judged if each.is_no_score]:
        notes.append(f"Not checked, as not scores: {phrases.quoted(sizes)}.")
    judged = [each for each in judged if not each.is_no_score]
    lower = [each.name for each in judged if not each.metric.higher_is_better]
    unknown = [each.name for each in judged if not each.metric.direction_known]
    if lower:
        where = "" if len(lower) == len(judged) else f" in {phrases.quoted(lower)}"
        notes.append(f"Lower is taken as better{where}.")
    elif not unknown:
        notes.append("Higher is taken as better.")
    if unknown:
        where = "" if len(unknown) == len(judged) else f" in {phrases.quoted(unknown)}"
        notes.append(f"Nothing says whether higher is better{where}; no gap shows either way.")
    return notes
