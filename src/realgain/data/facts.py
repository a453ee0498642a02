"""Merge the input files' metadata, such as whether a higher score is better."""

from dataclasses import replace

from realgain.data.parts import TablePart
from realgain.errors import InputError
from realgain.findings import Doubt, Finding
from realgain.phrases import quoted
from realgain.readers import Source
from realgain.readers.table import Facts, ScoreKind, Table


def merged_facts(
    sources: list[Source], parts: list[TablePart], scores: tuple[str, ...], notes: list[Finding]
) -> Facts:
    """Merge the tables' metadata, such as whether higher scores are better, into one `Facts`."""
    # The numbers of candidates tried are added up over all sources, compared or not.
    tables = list({id(part.table): part.table for part in parts}.values())
    every = [table.facts for table in tables]
    fractions = {facts.test_fraction for facts in every} - {None}
    if len({round(fraction or 0, 9) for fraction in fractions}) > 1:
        raise InputError(
            "The sources used test folds of different sizes, so their folds are not the same. "
            "Score all the models on the same splits."
        )
    tried = [max(table.facts.tried or 0 for table in source.tables) for source in sources]
    all_notes = [
        *_tables_notes(parts),
        *(note for part in parts for note in part.schema.notes),
        *notes,
    ]
    return Facts(
        scores={name: kind for name in scores if (kind := _kind(name, tables))},
        metrics=next((facts.metrics for facts in every if facts.metrics), ()),
        tried=sum(tried) or None,
        test_fraction=next(iter(fractions), None),
        flattened_folds=any(facts.flattened_folds for facts in every),
        out_of_fold=every[0].out_of_fold if len(every) == 1 else None,
        from_logs=all(t.roles and not (t.model_columns or t.from_arrays) for t in tables),
        notes=tuple({(note.code, note.message): note for note in all_notes}.values()),
    )


def _tables_notes(parts: list[TablePart]) -> list[Finding]:
    """Return the notes, warnings and suspected mistakes found while reading the models' tables.

    Each suspected mistake (`Doubt`) gets the names of the models whose tables have that problem.
    """
    stated = [(note, part) for part in parts for note in part.table.facts.notes]
    models: dict[str, dict[str, None]] = {}
    for note, part in stated:
        models.setdefault(note.message, {}).update(dict.fromkeys(part.models))
    return [
        replace(note, models=tuple(models[note.message])) if isinstance(note, Doubt) else note
        for note, _ in stated
    ]


def _kind(name: str, tables: list[Table]) -> ScoreKind | None:
    kinds = {t.origin: t.facts.scores[name] for t in tables if name in t.facts.scores}
    if not kinds:
        return None
    directions = {kind.higher_is_better: origin for origin, kind in kinds.items()}
    if True in directions and False in directions:
        raise InputError(
            f"{directions[True]} says that a higher {quoted([name])} is better, and "
            f"{directions[False]} that a lower one is. Check that they measure the same thing."
        )
    poolings = {table.facts.scores.get(name, ScoreKind()).pooling for table in tables}
    if len(poolings) > 1:
        origins = quoted(table.origin for table in tables)
        raise InputError(
            f"{quoted([name])} does not add up in the same way in {origins}. "
            "Check that they measure the same thing."
        )
    direction = next((known for known in directions if known is not None), None)
    return replace(next(iter(kinds.values())), higher_is_better=direction)
