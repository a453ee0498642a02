"""Read FastChat's judgments, as for MT-Bench: a grade for each answer, or pairwise winners."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from realgain.errors import InputError
from realgain.findings import note
from realgain.flags import flag
from realgain.options import Options, several
from realgain.phrases import count, quoted
from realgain.readers.files import head_of
from realgain.readers.logs import fields
from realgain.readers.logs.json_log import Entry, JsonLog
from realgain.readers.logs.scores import named_models
from realgain.readers.table import Facts, Table
from realgain.roles import Roles

# The score that FastChat writes when it cannot parse the judge's reply.
_UNPARSED = -1
_FOR_MODEL_1 = {"model_1": 1, "tie": 0, "model_2": -1, "error": None}
_WINNER = {1: "model_a", 0: "tie", -1: "model_b"}


def _id(judgment: dict[str, Any]) -> dict[str, Any]:
    return {"question_id": judgment["question_id"], "turn": judgment.get("turn", 1)}


def _grades(judgment: dict[str, Any]) -> Iterator[Entry]:
    score = None if judgment["score"] == _UNPARSED else judgment["score"]
    # The judge comes with the name of its prompt.
    judge = several(judgment.get("judge") or judgment.get("judge_model"))
    yield Entry(
        _id(judgment),
        {"score": score},
        graded_by={"score": judge[0]} if judge else {},
        model=judgment["model"],
    )


def _games(judgment: dict[str, Any]) -> Iterator[Entry]:
    """Yield one entry that says which of two models' answers a judge preferred."""
    # The judge sees the answers twice, once in each order, so there are two "games".
    # Each scores 1 if model 1 won, 0 for a tie and −1 if it lost.
    games = {game: _FOR_MODEL_1[judgment[f"{game}_winner"]] for game in ("g1", "g2")}
    if _UNPARSED in (judgment.get("m1_score"), judgment.get("m2_score")):
        games = dict.fromkeys(games)  # FastChat lets a failed grade lose to any other.
    details = {side: judgment[side] for side in ("model_1", "model_2")}
    yield Entry(_id(judgment), games, details=details)


_SINGLE = JsonLog(
    tool="FastChat",
    keys={"question_id", "model", "judgment", "score"},
    entries=_grades,
    draw="judgment_number",
)
_PAIRWISE = replace(
    _SINGLE, keys={"question_id", "model_1", "model_2", "g1_winner", "g2_winner"}, entries=_games
)


def recognises(head: bytes, path: Path) -> bool:
    return _SINGLE.recognises(head, path) or _PAIRWISE.recognises(head, path)


def read(paths: list[Path], options: Options) -> list[Table]:
    """Read FastChat's judgment files into tables.

    Single-answer grades give tables of scores. Pairwise judgments give one table of who won.
    """
    pairwise = [path for path in paths if _PAIRWISE.recognises(head_of(path), path)]
    if not pairwise:
        return [_turns_grouped(table) for table in _SINGLE.read(paths, options)]
    if single := [path for path in paths if path not in pairwise]:
        raise InputError(
            f"{single[0]} holds grades and {pairwise[0]} holds winners. Give only one of them."
        )
    if any(map(options.named, ("score", "preference", "battle"))):
        return []  # The user picks among the records' own fields, so they are a plain table.
    games = [game for path in paths for game in _PAIRWISE.parse(path, options)[0]]
    path = paths[0] if len(paths) == 1 else paths[0].parent
    return [_turns_grouped(_pairwise_table(games, path, options))]


def _turns_grouped(table: Table) -> Table:
    """Return the table with each conversation as a group, since its turns are not independent."""
    if table.roles is None or table.roles.battle or table.frame["turn"].n_unique() == 1:
        return table
    return replace(table, roles=replace(table.roles, group=("question_id",)))


def _pairwise_table(games: list[Entry], path: Path, options: Options) -> Table:
    named = named_models(options)
    if len(named) == 2:
        games = [game for game in games if set(_models(game)) == set(named)] or games
    models = list(dict.fromkeys(model for game in games for model in _models(game)))
    if len(models) != 2:
        return _battles(games, path)
    if unknown := [name for name in named if name not in models]:
        raise InputError(
            f"{path} has no model {quoted(unknown)}. Choose from {quoted(models)}, as in "
            f"{flag('baseline', models[1])}."
        )
    # FastChat puts its baseline second.
    baseline = next(iter(named), models[1])
    return _preferences(games, path, baseline, next(m for m in models if m != baseline))


def _models(game: Entry) -> tuple[str, str]:
    return game.details["model_1"], game.details["model_2"]


def _other_details(games: list[Entry]) -> list[dict[str, Any]]:
    return [{k: v for k, v in g.details.items() if k not in ("model_1", "model_2")} for g in games]


def _preferences(games: list[Entry], path: Path, baseline: str, candidate: str) -> Table:
    """Build a table of who won each question: 1 for the candidate, −1 for the baseline, 0 a tie.

    The judge sees the two answers in both orders. As in FastChat, a model must win both times.
    """
    preferences: list[float | None] = []
    for game in games:
        first, second = game.scores.values()
        side = 1 if _models(game)[0] == candidate else -1
        preferences.append(None if None in (first, second) else side * first * (first == second))
    judged = [game.scores for game in games if None not in game.scores.values()]
    changed = sum(scores["g1"] != scores["g2"] for scores in judged)
    remark = note(
        f"The order of presentation changed the winner on {changed:,} of "
        f"{count(len(judged), 'question')}; these count as ties."
    )
    columns = _PAIRWISE.id_columns(games) | {"preference": preferences}
    return Table(
        frame=fields.frame_of(columns, _other_details(games), "record.", ["preference"]),
        origin=str(path),
        path=path,
        roles=Roles(id=tuple(games[0].id), draw=_PAIRWISE.draw, preference=("preference",)),
        contestants=(baseline, candidate),
        facts=Facts(notes=(remark,) if changed else ()),
    )


def _battles(games: list[Entry], path: Path) -> Table:
    """Build a table of head-to-head results, with columns `model_a`, `model_b` and `winner`.

    The judge sees each pair of answers in both orders, which gives two rows. `model_a` is the model
    whose answer was shown first.
    """
    rows = []
    for game in games:
        (one, two), (first, second) = _models(game), game.scores.values()
        rows.append((*game.id.values(), one, two, _WINNER.get(first)))
        rows.append((*game.id.values(), two, one, None if second is None else _WINNER[-second]))
    names = (*games[0].id, "model_a", "model_b", "winner")
    columns = dict(zip(names, zip(*rows, strict=True), strict=True))
    details = [each for each in _other_details(games) for _ in range(2)]
    return Table(
        frame=fields.frame_of(columns, details, "record.", ()),
        origin=str(path),
        path=path,
        roles=Roles(id=("question_id",), battle=names[-3:]),
    )
