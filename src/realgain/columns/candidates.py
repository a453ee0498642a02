"""Rule out the columns that cannot hold a model's results, with a reason for each."""

from realgain import vocabulary
from realgain.columns import contents
from realgain.columns.assignment import Assignment
from realgain.readers.column import Column
from realgain.vocabulary import plain

_NEVER_RESULTS = {
    "an id": vocabulary.ID_LIKE,
    "a counter": vocabulary.COUNTER,
    "a step of training": vocabulary.STEP,
    "a sample weight": vocabulary.WEIGHT,
    "a spread": vocabulary.SPREAD,
}
# Fewer consecutive numbers may be scores by chance.
_SURELY_A_COUNTER = 8


def candidates(columns: Assignment) -> dict[str, Column]:
    """Return {name: some of its cells} for each unused column that might hold a model's results.

    Only the name is judged: a column called `id`, for example, is left out.
    """
    everything = set(map(plain, columns.table.frame.columns))
    found = {}
    for name in columns.own:
        if vocabulary.is_unnamed(name) or vocabulary.role_of(name) in ("id", "dataset"):
            continue
        stems = {plain(name).removesuffix(end) for end in vocabulary.CONFIDENCE_ENDINGS}
        if kind := next((kind for kind, names in _NEVER_RESULTS.items() if name in names), None):
            columns.pass_over(name, f"it is named like {kind}")
        elif (stems - {plain(name)}) & everything:
            columns.pass_over(name, "it is named like another column's confidence")
        else:
            found[name] = sample_of(columns, name)
    return found


def sample_of(columns: Assignment, name: str) -> Column:
    """Return a sample of the column's cells that are not blank."""
    return contents.sample(columns.table.column(name, nested=True))


def numbers_folds_or_runs(cells: Column) -> bool:
    """Whether the column holds fold or training run numbers, judging by its name and values."""
    is_named = cells.name in vocabulary.FOLD or cells.name in vocabulary.RUN
    return is_named and not (contents.has_fractions(cells) or contents.are_outcomes(cells))


def without_counters(columns: Assignment, numeric: list[str], *, least: int) -> list[str]:
    """Return the column names in `numeric`, without those that just number the rows.

    In a tiny table, where real scores can be 1, 2, 3 by chance, drop none if that would leave fewer
    than `least` columns.
    """
    counters = [name for name in numeric if contents.counts_rows(columns.table.column(name))]
    if columns.table.frame.height < _SURELY_A_COUNTER and len(numeric) - len(counters) < least:
        return numeric
    for name in counters:
        columns.pass_over(name, "it numbers the rows")
    return [name for name in numeric if name not in counters]


def possible_scores(columns: Assignment) -> list[str]:
    """Return the names of numeric columns that could be scores and are not yet used otherwise."""
    numeric = [
        name
        for name, cells in candidates(columns).items()
        if contents.holds_numbers(cells)
        and name not in vocabulary.ATTRIBUTE
        and name not in vocabulary.CROSS_VALIDATE
        and not numbers_folds_or_runs(cells)
    ]
    return without_counters(columns, numeric, least=1)
