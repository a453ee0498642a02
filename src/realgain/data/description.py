"""Build a `Dataset` once the models' rows are matched by example, and note each column's use."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from realgain import findings, vocabulary
from realgain.columns.outputs import no_score
from realgain.columns.schema import role_columns
from realgain.data.dataset import Dataset, Examples, Run
from realgain.data.facts import merged_facts
from realgain.data.outputs import SharedOutputs
from realgain.data.pairing import Pairing
from realgain.data.parts import TablePart
from realgain.phrases import quoted
from realgain.readers import Source
from realgain.roles import ColumnUse


def described(
    sources: list[Source],
    parts: list[TablePart],
    shared: SharedOutputs,
    pairing: Pairing,
    examples: Examples,
    models: Mapping[str, list[Run]],
    notes: Sequence[findings.Finding],
) -> Dataset:
    """Build the `Dataset` from examples and model outputs that are already lined up.

    It also records, for the report, how the rows were matched and what each column was used for.
    """
    roles = _roles_played(parts, pairing, shared, examples)
    dataset = Dataset(
        examples=examples,
        models=models,
        matched_by="id" if pairing.by == "design" else pairing.by,
        roles=roles,
        facts=merged_facts(sources, parts, shared.scores, list(notes)),
        score_remarks=_score_remarks(parts[0]),
        preference=shared.preference,
        columns=_uses(parts, roles),
    )
    if any(part.schema.score_is_guessed for part in parts):
        _refuse_constant_guess(dataset, parts)
    return dataset


def _roles_played(
    parts: list[TablePart], pairing: Pairing, shared: SharedOutputs, examples: Examples
) -> dict[str, str | list[str]]:
    """Return {purpose: column name} for the columns in use, such as {"label": "y_true"}.

    An extra key, "models", lists the models' names.
    """
    played = role_columns(list({id(part.roles): part.roles for part in parts}.values()))
    in_use = {
        "id": pairing.by == "id",
        "label": examples.label is not None,
        "input": bool(examples.inputs),
        "prediction": shared.prediction,
        "probability": shared.probability,
        "score": bool(shared.scores),
        "run": any(part.seed is not None for part in parts),
        "draw": pairing.draws is not None,
    }
    played = {role: names for role, names in played.items() if in_use.get(role, True)}
    if outputs := list(dict.fromkeys(part.schema.output for part in parts if part.schema.output)):
        played["prediction"] = outputs if len(outputs) > 1 else outputs[0]
    if examples.label is not None and parts[0].table.reference:
        played["label"] = examples.label.name
    if shared.scores:
        played["score"] = list(shared.scores)
    return played | {"models": list(dict.fromkeys(name for part in parts for name in part.models))}


def _uses(parts: list[TablePart], played: Mapping[str, object]) -> tuple[ColumnUse, ...]:
    """Return a record for each input column of what it was used for, such as the label, and why."""
    found: dict[str, ColumnUse] = {}
    for uses in {id(part.schema.uses): part.schema.uses for part in parts}.values():
        for use in (use for use in uses.values() if use.name not in found):
            # The keys of `played` are the roles that the comparison needed.
            if use.role not in (None, "model", *played):
                others = [str(use.role), *use.other_roles]
                use = replace(use, role=None, reason="it is not needed", other_roles=others)
            found[use.name] = use
    return tuple(found.values())


def _refuse_constant_guess(dataset: Dataset, parts: list[TablePart]) -> None:
    """Raise if the column guessed to hold the scores has the same value in all of a run's rows.

    Such a column is more likely a setting, such as the temperature, than a score.
    """
    for name in dataset.runs()[0].scores:
        scores = [run.scores[name].values.drop_nulls() for run in dataset.runs()]
        is_constant = all(each.min() == each.max() for each in scores)
        is_constant &= min(map(len, parts)) > 2
        if is_constant and not (name in vocabulary.SCORE or parts[0].table.from_arrays):
            why = f": its only column of numbers, {quoted([name])}, is the same in every row"
            raise no_score(parts[0].table, why)


def _score_remarks(part: TablePart) -> tuple[str, ...]:
    named = [name for name in part.table.frame.columns if name in vocabulary.METRIC_NAME]
    named = [name for name in named if not part.column(name).is_numeric()]
    return tuple(remark for name in named for remark in part.column(name).levels().names)
