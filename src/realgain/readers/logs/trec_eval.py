"""Read the output of `trec_eval -q`, which has a line for each measure and query."""

import re
from pathlib import Path

import polars as pl

from realgain.errors import InputError
from realgain.options import Options
from realgain.readers.files import read_text
from realgain.readers.logs.log_table import (
    DifferingTotal,
    LogTable,
)
from realgain.readers.logs.scores import choose_scores
from realgain.readers.table import Facts, ScoreKind, Table
from realgain.roles import Roles

# A measure's name is padded with spaces to 22 characters, which no plain table does. Only one with
# parameters, such as ndcg_1=3,2=9, can be longer.
_NAME = rb"(?=[^\t]{22}\t)[\w.=,+-]+ +|(?=[^\t]{22})\w+_[\w.+-]*[=,][\d.=,+-]+"
_FIRST_LINE = re.compile(rb"(" + _NAME + rb")\t\S+\t\S+\r?\n")
_LOWER_IS_BETTER = ("unj_", "rbp_resid")
"""The share of unjudged documents, and the uncertainty that they leave."""
_SUMMARY = "all"
# How far a mean may lie from its total, given that trec_eval prints four decimals.
_ROUNDING = 1.5e-4


def recognises(head: bytes, path: Path) -> bool:
    return bool(_FIRST_LINE.match(head))


def read(paths: list[Path], options: Options) -> list[Table]:
    """Read files of `trec_eval -q` output into a table each, with a row for each search query."""
    return [_table(path, options) for path in paths]


def _table(path: Path, options: Options) -> Table:
    by_query = _parse(path)
    summary = by_query.pop(_SUMMARY, {})
    measures = dict.fromkeys(m for row in by_query.values() for m in row if m != "relstring")
    if not measures:
        raise InputError(f"{path} has only totals. Run trec_eval with -q for each query's scores.")
    chosen = list(choose_scores(measures, options, str(path)))
    scores = {
        measure: [_number(row.get(measure), path, measure) for row in by_query.values()]
        for measure in chosen
    }
    differing = []
    for measure, values in scores.items():
        total = _number(summary.get(measure), path, measure)
        present = [value for value in values if value is not None]
        mean = sum(present) / len(present)
        # Counts are summed, not averaged.
        if total is not None and not _is_count(measure) and abs(mean - total) > _ROUNDING:
            remedy = "Some queries are not listed: run trec_eval 10 with -q -c."
            differing.append(DifferingTotal(str(path), measure, mean, total, remedy))
    return LogTable(
        frame=pl.DataFrame({"query": list(by_query)} | scores),
        origin=str(path),
        path=path,
        model=summary.get("runid"),
        roles=Roles(id=("query",), score=tuple(chosen)),
        facts=Facts(scores={m: ScoreKind(_higher_is_better(m)) for m in chosen}),
        differing_totals=differing,
    )


def _parse(path: Path) -> dict[str, dict[str, str]]:
    *lines, rest = read_text(path).split("\n")
    if rest.strip():
        raise InputError(f"{path} is cut short in line {len(lines) + 1:,}. Run trec_eval again.")
    by_query: dict[str, dict[str, str]] = {}
    for number, line in enumerate(lines, start=1):
        fields = [field.strip() for field in line.split("\t")]
        if fields == [""]:
            continue
        if len(fields) != 3:
            raise InputError(
                f"{path}, line {number:,} is not a measure, a query and a value. "
                "Save only trec_eval's standard output."
            )
        measure, query, value = fields
        if measure in by_query.setdefault(query, {}):
            raise InputError(
                f'{path}, line {number:,} repeats {measure} for query "{query}". '
                "Save each run's scores in a file of its own."
            )
        by_query[query][measure] = value
    return by_query


def _number(cell: str | None, path: Path, measure: str) -> float | None:
    try:
        return None if cell is None else float(cell)
    except ValueError:
        raise InputError(
            f'{path} gives "{cell}" for {measure}, which is not a number. Run trec_eval again.'
        ) from None


def _higher_is_better(measure: str) -> bool | None:
    return None if _is_count(measure) else not measure.startswith(_LOWER_IS_BETTER)


def _is_count(measure: str) -> bool:
    return measure.startswith("num_")
