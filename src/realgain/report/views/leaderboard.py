"""Builds the report of the `rank` command: a leaderboard for each metric and slice.

Models are not grouped into tiers: A may be too close to B to call, and B to C, while A still beats
C.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from realgain import phrases, vocabulary
from realgain.records import Comparison, MetricInfo, ModelScore, Ranking, Verdicts
from realgain.report import wording
from realgain.report.view import ReportTable, TableColumn, View
from realgain.report.views import common

_MARK = "*"
_OMNIBUS = {"cochran-q": "Cochran's Q", "friedman": "Friedman"}


@dataclass(frozen=True)
class Leaderboard:
    """The ranking on one metric and slice, with the models' scores and pairwise comparisons."""

    ranking: Ranking
    metric: MetricInfo
    models: list[ModelScore]
    pairs: list[Comparison]

    @property
    def name(self) -> str:
        where = "" if self.ranking.slice is None else f", {self.ranking.slice}"
        return wording.metric_label(self.metric) + where

    @cached_property
    def judged(self) -> bool:
        """Whether any two of the leaderboard's models could be tested for a difference."""
        return any(pair.p_value is not None for pair in self.pairs)

    @property
    def winner(self) -> str | None:
        """The model that is shown to beat every other, or None. Being unbeaten is not enough."""
        return next((m.name for m in self.models if m.rank_high == 1 and self.judged), None)


def leaderboards(result: Verdicts) -> list[Leaderboard]:
    every = {
        (ranking.metric, ranking.slice): Leaderboard(
            ranking, wording.metric_named(result, ranking.metric), [], []
        )
        for ranking in result.rankings
    }
    for model in result.models:
        every[model.metric, model.slice].models.append(model)
    for pair in result.comparisons:
        every[pair.metric, pair.slice].pairs.append(pair)
    return list(every.values())


def overall(every: list[Leaderboard]) -> list[Leaderboard]:
    """Return the leaderboards that cover the whole test set, or all of them if none does."""
    return [board for board in every if board.ranking.slice is None] or every


def quality_and_cost(every: list[Leaderboard]) -> tuple[Leaderboard, Leaderboard] | None:
    """Return (a leaderboard by quality, one by a cost such as latency), or None without both."""
    boards = overall(every)
    costs = [
        b for b in boards if not b.metric.higher_is_better and b.metric.name in vocabulary.EXPENSE
    ]
    qualities = [board for board in boards if all(board is not cost for cost in costs)]
    return (qualities[0], costs[0]) if qualities and costs else None


def beaten_on_both(quality: Leaderboard, cost: Leaderboard) -> list[str]:
    """Return the models that a single rival is shown to beat on both quality and cost."""
    losers = {loser for _, loser in _wins(quality) & _wins(cost)}
    return [model.name for model in quality.models if model.name in losers]


def _wins(board: Leaderboard) -> set[tuple[str, str]]:
    return {
        (p.candidate, p.baseline) if p.verdict == "better" else (p.baseline, p.candidate)
        for p in board.pairs
        if wording.differs(p)
    }


def _cost_notes(every: list[Leaderboard]) -> list[str]:
    if not (boards := quality_and_cost(every)):
        return []
    both = f"both {boards[0].metric.name} and {boards[1].metric.name}"
    if beaten := beaten_on_both(*boards):
        return [f"Shown to be beaten on {both} by one rival: {phrases.quoted(beaten)}."]
    return [f"No model is shown to be beaten on {both}."]


def view(result: Verdicts) -> View:
    every = leaderboards(result)
    first, several = every[0], len(every) > 1
    return View(
        headline=_standing(first, named=several) + wording.whose_verdict(result),
        tone="good" if first.winner and not several else "neutral",
        evidence=f"by {first.name}{common.over_units(result)}: {_tally(first)}"
        + (f"; {phrases.count(len(every) - 1, 'more leaderboard')} below" if several else ""),
        tables=[_table(result, board, titled=several) for board in every],
        notes=_notes(result, every) + _cost_notes(every),
        further_notes=[note for board in every for note in _omnibus(result, board, several)],
        signature=result.signature,
    )


def _standing(board: Leaderboard, *, named: bool = False) -> str:
    """Return a headline that says who wins, or how many models still could.

    If `named`, it also says on which metric and slice.
    """
    start, on = (f"On {board.name}: ", f" on {board.name}") if named else ("", "")
    total, contenders = len(board.models), board.ranking.contenders
    best = "best" if board.metric.direction_known else "highest"
    if board.winner is None and any(p.particulars.keep_going for p in board.pairs):
        return f"Keep going{on}: no clear winner yet among the {total:,} models"
    if not board.judged:
        return f"{start}No verdict was possible on the order of these {total:,} models"
    if board.winner is not None:
        beaten = [p for p in board.pairs if board.winner in (p.candidate, p.baseline)]
        slight = any(pair.practical == "negligible" for pair in beaten)
        ending = ", but its lead is too small to matter" if slight else ""
        return f"{start}{board.winner} is the {best} of {total:,} models{ending}"
    if all(wording.answer(pair) == "equivalent" for pair in board.pairs):
        return f"{start}All {total:,} models are equivalent, to within the minimum effect"
    if len(contenders) == 1:
        alone = contenders[0]
        return f"{start}{alone} alone is unbeaten, but is not shown to beat every other model"
    if not contenders:
        return f"No clear winner{on}: each of the {total:,} models is beaten by another"
    if len(contenders) == total == 2:
        return f"No clear winner{on}: either model could be the {best}"
    portion = "any of the" if len(contenders) == total else f"{len(contenders):,} of the"
    return f"No clear winner{on}: {portion} {total:,} models could be the {best}"


def _tally(board: Leaderboard) -> str:
    answers = [wording.answer(pair) for pair in board.pairs]
    different = answers.count("better") + answers.count("worse")
    text = f"{different:,} of {phrases.count(len(answers), 'pair')} shown to differ"
    if equivalent := answers.count("equivalent"):
        text += f", {equivalent:,} equivalent"
    if unjudged := answers.count("no verdict"):
        text += f", {unjudged:,} without a verdict"
    return text


def places(model: ModelScore) -> str:
    """Return the range of ranks that the model could plausibly hold, as text such as `2-7`."""
    if model.rank_low is None or model.rank_high is None:
        return wording.ABSENT
    low, high = model.rank_low, model.rank_high
    return str(low) if low == high else f"{low}-{high}"


def _table(result: Verdicts, board: Leaderboard, *, titled: bool) -> ReportTable:
    ranking, alpha = board.ranking, result.settings.alpha
    mean_ranks, score = ranking.mean_ranks or {}, _score_format(board)
    columns = [
        TableColumn("#"),
        TableColumn("Model", "name"),
        TableColumn(board.metric.name if len(board.metric.name) <= 6 else "Score"),
        TableColumn(f"{wording.level(alpha)} CI", optional=True),
        TableColumn("Mean rank"),
        TableColumn("Places", "words"),
    ]
    rows = [
        [
            wording.ABSENT if model.rank is None else str(model.rank),
            model.name,
            score(model.value),
            ""
            if None in (model.ci_low, model.ci_high)
            else f"{score(model.ci_low)} to {score(model.ci_high)}",
            f"{mean_ranks[model.name]:.2f}" if model.name in mean_ranks else "",
            places(model) + _MARK * (model.name in ranking.contenders) if board.judged else "",
        ]
        for model in board.models
    ]
    title = _standing(board, named=True) if titled else None
    return ReportTable(columns, rows, title).without_empty_columns()


def _score_format(board: Leaderboard) -> Callable[[float | None], str]:
    """Return a function that formats one of this leaderboard's scores as text."""
    # Ratings that lie on both sides of zero all get the same number of decimals.
    values = [model.value for model in board.models if model.value is not None]
    if board.metric.percent or not values or not min(values) < 0 < max(values):
        return lambda value: wording.score(value, board.metric)
    decimals = len(phrases.number(max(values), digits=4).partition(".")[2])
    return lambda value: wording.ABSENT if value is None else f"{value:,.{decimals}f}"


def _omnibus(result: Verdicts, board: Leaderboard, several: bool) -> list[str]:
    ranking, notes = board.ranking, []
    is_doubted = any(pair.is_withheld for pair in board.pairs)
    if ranking.omnibus and ranking.p_value is not None and not is_doubted:
        p = phrases.p_value(ranking.p_value, result.settings.alpha)
        notes.append(f"{_OMNIBUS[ranking.omnibus]} test of any difference among them: {p}.")
    if ranking.critical_difference is not None:
        notes.append(f"Nemenyi critical difference: {ranking.critical_difference:.2f} mean ranks.")
    return [f"{board.name}: {note}" if several else note for note in notes]


def _notes(result: Verdicts, every: list[Leaderboard]) -> list[str]:
    settings = result.settings
    family = phrases.count(settings.family_size, "comparison")
    if settings.family_size > 1 and settings.correction in ("none", "bh"):
        how = "uncorrected" if settings.correction == "none" else "corrected only by bh"
        sureness = f"from {family} {how}, so these ranges may be too narrow"
    else:
        sureness = f"at {wording.level(settings.alpha)} confidence for all models at once"
    judged = any(board.judged for board in every)
    notes = [f"Places: where the model could truly rank, {sureness}."] if judged else []
    if any(board.judged and board.ranking.contenders for board in every):
        notes.append(f"{_MARK} No other model is shown to beat it.")
    return notes + common.reasons_for_no_verdict(result.comparisons)
