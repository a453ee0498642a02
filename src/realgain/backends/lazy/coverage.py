"""Reject the options and kinds of column that a query engine, such as DuckDB, cannot handle."""

from realgain.backends.lazy.limits import NeedsRows
from realgain.data.outputs import shared_outputs
from realgain.data.parts import TablePart
from realgain.data.probabilities import of_predicted_class
from realgain.designs import TESTS
from realgain.flags import flag
from realgain.options import OPTIONS, Options
from realgain.roles import ROLES

_ROLES = {role for role in ROLES if "engine" in OPTIONS[role].routes}
_IN_WORDS = {"draw": "draws", "fold": "folds", "repeat": "folds", "dataset": "several data sets"}


def refuse_other_options(options: Options) -> None:
    """Raise NeedsRows if an option needs the rows in memory, so a query engine cannot serve it."""
    if options.extra_columns:
        raise NeedsRows("a metric that takes extra columns", f"Choose another {flag('metric')}.")
    for keyword in options.not_taken_by("engine"):
        if keyword not in _roles(options):
            raise _leave_out(keyword)
    for role in options.columns:
        if not all(isinstance(name, str) for name in options.named(role)):
            raise NeedsRows("arrays beside a table", "Add them to the table as columns.")
    if options.near_duplicates == "group":
        remedy = f"Name the clusters' column with {flag('group')}."
        raise NeedsRows(flag("near_duplicates", "group"), remedy)
    if options.test and not TESTS[options.test].from_sums:
        raise NeedsRows(flag("test", options.test), f"Leave out {flag('test')}.")


def _roles(options: Options) -> set[str]:
    return _ROLES | {"draw"} if options.output_types == {"draws"} else _ROLES


def _leave_out(option: str) -> NeedsRows:
    return NeedsRows(flag(option), f"Leave out {flag(option)}.")


def refuse_other_roles(parts: list[TablePart], options: Options) -> None:
    """Raise NeedsRows if the tables have a kind of column that the query engine cannot handle.

    A column of cross-validation folds is one. `NeedsRows` means the rows must be loaded in memory.
    """
    if len(parts) > len({part.models for part in parts}):
        raise NeedsRows("several runs", "Keep one run of each model.")
    reads_probability = shared_outputs(parts, options).probability
    for part in parts:
        if len(part.roles.group) > 1:
            raise NeedsRows("crossed groups", f"Give one {flag('group')}.")
        for role in ROLES:
            if role not in _roles(options) and (names := part.roles.names(role)):
                raise NeedsRows(
                    _IN_WORDS.get(role) or flag(role, names[0]),
                    f"If that column does not matter, add {flag('ignore', names[0])}.",
                )
        if part.roles.class_probabilities:
            raise NeedsRows(
                "a column of probabilities for each class",
                f"Name one column: the predicted class with {flag('prediction')}, the positive "
                f"class's probability with {flag('probability')}, or each row's loss with "
                f"{flag('score')}.",
            )
        if reads_probability and _is_confidence(part):
            raise NeedsRows(
                "the probability of whichever class was predicted",
                f"Give the positive class's probability, and name it with {flag('probability')}.",
            )
    if "draws" in options.output_types and (
        options.output_types != {"draws"} or not parts[0].roles.id
    ):
        raise NeedsRows(
            "sampled answers without an id, or beside another metric",
            f"Name the id with {flag('id')}, and ask for pass@k and pass^k alone.",
        )
    if len(parts) > 1 and {len(part.roles.id) for part in parts} != {len(parts[0].roles.id) or 1}:
        raise NeedsRows("tables without a common id", f"Name the id with {flag('id')}.")


def _is_confidence(part: TablePart) -> bool:
    roles = part.roles
    if not (roles.prediction and roles.probability):
        return False
    # A table without labels still shows its two classes in the predictions.
    prediction = part.column(roles.prediction)
    return of_predicted_class(prediction, part.column(roles.probability), prediction) is not None
