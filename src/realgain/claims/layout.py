"""Works out which rows and columns of a published table are methods, and which are data sets."""

from collections import defaultdict
from dataclasses import replace

from realgain import vocabulary
from realgain.claims import rivals
from realgain.claims.headings import Heading, Scores, joined, scores_in
from realgain.claims.markup import Contests
from realgain.claims.tabular import Tabular
from realgain.errors import InputError
from realgain.flags import flag
from realgain.phrases import quoted
from realgain.vocabulary import tables as words


def contests(table: Tabular, methods: str | None, place: str) -> tuple[Contests, list[str]]:
    """Return ({data set: {method: score}}, notes for the user on how the table was read)."""
    scores, left_out = scores_in(table.rows, place)
    methods = methods or _where_methods_are(_without_remarks(scores), place)
    scores = scores if methods == "rows" else scores.transposed()
    kept = rivals.competing(scores)
    if not kept.rows:
        return {}, []
    bounds = [row for row in scores.rows if row not in kept.rows and not row.is_remark]
    lines = [*scores.rows, *scores.columns]
    left_out += [h.name for h in lines if h not in (*kept.rows, *kept.columns, *bounds)]
    left_out = [name for name in dict.fromkeys(left_out) if name]
    notes = [f"The methods are read from the table's {methods}."]
    notes += [f"Left out, as not scores: {quoted(left_out)}."] * bool(left_out)
    notes += [f"Left out, as not rivals: {quoted(h.name for h in bounds)}."] * bool(bounds)
    return _by_dataset(kept, place), notes


def _without_remarks(scores: Scores) -> Scores:
    """Return the table without the rows and columns that hold no scores, such as model sizes.

    One that has ± values is kept, whatever its heading.
    """

    def scored_rows(table: Scores) -> list[int]:
        lines = enumerate(zip(table.rows, table.entries, strict=True))
        kept = [i for i, (h, row) in lines if not h.is_remark or any(e and e.spread for e in row)]
        return kept or [*range(len(table.rows))]

    return scores.only(scored_rows(scores), scored_rows(scores.transposed()))


def _where_methods_are(scores: Scores, place: str) -> str:
    """Return whether the table lists its methods in "rows" or in "columns". Raise if unclear."""
    if min(len(scores.rows), len(scores.columns)) == 1:
        return "rows" if len(scores.columns) == 1 else "columns"
    says_methods = any(
        name in words.HEADS_METHODS and name not in words.HEADS_DATASETS
        for each in scores.corner
        for name in each.split(" | ")
    )
    says_datasets = not says_methods and any(
        each in words.HEADS_DATASETS and each not in words.HEADS_METHODS for each in scores.corner
    )
    # "Models" above "Metric" names the rows of headings, and so perhaps the columns.
    top, _, under = scores.corner[0].partition(" | ")
    says_datasets |= top != under and top in words.HEADS_METHODS and under in words.HEADS_DATASETS
    turned = scores.transposed()
    bold_down, bold_across = _has_bold_winners(scores), _has_bold_winners(turned)
    in_rows = says_methods or (bold_down and not bold_across) or _has_methods_in_rows(scores)
    in_columns = says_datasets or (bold_across and not bold_down) or _has_methods_in_rows(turned)
    if in_rows != in_columns:
        return "rows" if in_rows else "columns"
    raise InputError(
        f"Cannot tell which way {place} runs. Add {flag('methods', 'rows')} if the methods are "
        f"{quoted((h.name for h in scores.rows), 2)}, or {flag('methods', 'columns')} if they are "
        f"{quoted((h.name for h in scores.columns), 2)}."
    )


def _is_scored_on(name: str) -> bool:
    """Whether the name is that of a data set or a metric."""
    return name in words.A_DATASET or vocabulary.is_a_score(name) or "↑" in name or "↓" in name


def _has_methods_in_rows(scores: Scores) -> bool:
    known = sum(_is_scored_on(each.name) for each in scores.columns)
    return 2 * known > len(scores.columns) or any(h.name in words.A_METHOD for h in scores.rows)


def _has_bold_winners(scores: Scores) -> bool:
    """Whether, in most columns, the bold numbers are all above or all below the others."""
    fitting = 0
    for column in zip(*scores.entries, strict=True):
        bold = [each.mean.value for each in column if each and each.bold]
        plain = [each.mean.value for each in column if each and not each.bold]
        fitting += bool(bold and plain and (min(bold) >= max(plain) or max(bold) <= min(plain)))
    return 2 * fitting > len(scores.columns)


def _by_dataset(scores: Scores, place: str) -> Contests:
    """Return the methods' scores in each data set, from a table with a method in each row."""
    groups, rows = _groups(scores)
    found: Contests = defaultdict(dict)
    seen = set()
    for index, column in enumerate(scores.columns):
        for group, row, entries in zip(groups, rows, scores.entries, strict=True):
            title = "" if column.section.startswith("block ") else column.section
            dataset = joined([group, title, column.name]) or "score"
            if (dataset, row.name) in seen or not row.name:
                raise InputError(
                    f"{place} has {'two cells' if row.name else 'a cell'} for the method "
                    f"{quoted([row.name])} in {quoted([dataset])}. Give each row and each column "
                    "a name of its own. If the rows are single runs, use rank."
                )
            seen.add((dataset, row.name))
            if entry := entries[index]:
                found[dataset][row.name] = entry
    return {name: own for name, own in found.items() if len(own) > 1}


def _groups(scores: Scores) -> tuple[list[str], list[Heading]]:
    """Return, for each row, the block of rows that it competes in and the name of its method.

    For example, "CIFAR-10 / ResNet" is the method ResNet in the block CIFAR-10.
    """
    rows, depth = scores.rows, len(scores.rows[0].levels)
    corner = scores.corner or ("",) * depth
    levels = [
        level
        for level in range(depth)
        if (corner[level] in words.HEADS_DATASETS and corner[level] not in words.HEADS_METHODS)
        or all(_is_scored_on(row.levels[level]) for row in rows)
    ]
    if not levels:
        # Failing a telling name, take the first level whose groups have their own bold numbers.
        levels = [i for i in range(depth) if _are_contests([r.levels[i] for r in rows], scores)][:1]
    levels = levels if len(levels) < depth else []
    groups = [joined([row.levels[level] for level in levels]) for row in rows]
    rest = [
        replace(row, levels=tuple(n for level, n in enumerate(row.levels) if level not in levels))
        for row in rows
    ]
    repeats = len({(group, row.name) for group, row in zip(groups, rest, strict=True)}) < len(rows)
    has_sections = len({row.section for row in rows}) > 1
    if (repeats and has_sections) or (
        not levels and _are_contests([row.section for row in rows], scores)
    ):
        groups = [joined([row.section, group]) for row, group in zip(rows, groups, strict=True)]
    return groups, rest


def _are_contests(groups: list[str], scores: Scores) -> bool:
    """Whether a paper's table compares methods only within each group of rows.

    The sign is that most columns have a score in boldface in every group.
    """
    names = set(groups)
    if len(names) < 2 or any(groups.count(name) < 2 for name in names):
        return False
    with_bold = [
        {group for group, entry in zip(groups, column, strict=True) if entry and entry.bold}
        for column in zip(*scores.entries, strict=True)
    ]
    return 2 * with_bold.count(names) > len(with_bold)
