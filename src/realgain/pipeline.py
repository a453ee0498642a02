"""Runs the steps of `compare` and `rank`: load the data, test it, check it, build a result."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from realgain import readers
from realgain.analysis.interactions import find_interactions
from realgain.analysis.leaderboard import model_scores
from realgain.analysis.min_effect import validate_min_effect
from realgain.backends.base import Backend
from realgain.backends.battles import BattleBackend
from realgain.backends.lazy.sources import find_stored, needs_engine
from realgain.backends.memory import MemoryBackend
from realgain.data.battles import are_battles
from realgain.designs import TESTS
from realgain.errors import InputError
from realgain.metrics.choice import with_output_types
from realgain.options import Options, one_of
from realgain.readers.forks import refuse_broken_fork
from realgain.records import Settings
from realgain.records.featured import featured
from realgain.results import Result
from realgain.verdict import anchor
from realgain.verdict.checklist import checked, undirected
from realgain.verdict.gate import judge_gate, with_accepted
from realgain.verdict.margins import refuse_unclear_margins, with_absolute_margins
from realgain.verdict.requests import refuse_conflicts, validate_floors, validate_requirements
from realgain.verdict.standard import Standard
from realgain.version import __version__

# With more models, garbage collection is paused while the pairs are tested.
_MANY_MODELS = 40


def compare(sources: Sequence[Any], options: Options, *, all_pairs: bool) -> Result:
    """Read the sources and return the result of `compare` or, with `all_pairs`, of `rank`."""
    refuse_broken_fork()
    options = resolved(options)
    if options.history is not None:
        return _recorded(sources, options, options.history)
    backend = _open_without_anchor(sources, options, all_pairs)
    return _anchored(result_of(backend, options), backend, options)


def resolved(options: Options) -> Options:
    """Validate `options`, and return a copy that also lists which kinds of column to read.

    For ROC AUC, for example, it lists probabilities. Raises InputError for invalid options.
    """
    one_of("test", options.test, TESTS)
    validate_requirements(options.require)
    refuse_conflicts(options)
    return with_output_types(options)


def _recorded(sources: Sequence[Any], options: Options, history: Path) -> Result:
    """Compare the models, log the comparison in the file at `history`, and return the result.

    The file records each use of this test set. The more uses it has had, the stronger the evidence
    must be, since trying many models makes a lucky win likelier.
    """
    # Pydantic is slow to import.
    from realgain.tries import file
    from realgain.tries.spending import Attempt

    with file.locked(history) as earlier:
        backend = _open_without_anchor(sources, options, all_pairs=False)
        assert isinstance(backend, MemoryBackend)  # The others refuse a history.
        attempt = Attempt(earlier, backend.analysis, options)
        backend, tested = _resampled_for(attempt.share, backend, options)
        result = _anchored(result_of(backend, tested, attempt.share), backend, options)
        file.append(history, attempt.lines(result))
    return replace(result, history=attempt.use())


def _resampled_for(
    share: float, backend: MemoryBackend, options: Options
) -> tuple[MemoryBackend, Options]:
    """Return the loaded data and options, set to draw enough random samples for a stricter test.

    Its p-value threshold is `share` times the usual one; smaller p-values take more draws to find.
    """
    pairs, scopes = backend.pairs, backend.scopes
    designs = (design for scope in scopes for design in (scope.design, *scope.others))
    defaults = (each.noise.default_test(*pairs.models[:2]) for each in designs)
    tests = [TESTS[options.test]] if options.test else defaults
    if options.resamples or not any(each.resamples for each in tests):
        return backend, options
    stricter = replace(options, alpha=options.alpha * share)
    resamples = pairs.resampling(len(scopes), stricter).resamples
    own = replace(backend.analysis.options, resamples=resamples)
    backend = MemoryBackend(backend.sources, own, all_pairs=False, unread=backend.unread)
    return backend, replace(options, resamples=resamples)


def _open_without_anchor(sources: Sequence[Any], options: Options, all_pairs: bool) -> Backend:
    if not anchor.names_a_model(options.anchor):
        return _open_backend(sources, options, all_pairs)
    every = _open_backend(sources, replace(options, tried=None), all_pairs)
    assert isinstance(every, MemoryBackend)  # The others refuse an anchor.
    options = anchor.without_anchor(every.pairs.models, options)
    return MemoryBackend(every.sources, options, all_pairs=all_pairs, unread=every.unread)


def _anchored(result: Result, backend: Backend, options: Options) -> Result:
    """Return `result` plus a check that no candidate is worse than a fixed reference model.

    The user names that model with the `anchor` option. If they did not, `result` is unchanged.
    """
    if options.anchor is None:
        return result
    assert isinstance(backend, MemoryBackend)
    other = anchor.open_against_anchor(backend, result, options)
    against = result_of(other, other.analysis.options)
    first = min(against.requirements, key=lambda each: each.met)
    requirements = [*result.requirements, replace(first, name="anchor", comparison=None)]
    return replace(result, anchor=against, requirements=requirements)


def _open_backend(sources: Sequence[Any], options: Options, all_pairs: bool) -> Backend:
    if needs_engine(stored := find_stored(sources)):
        # Narwhals is slow to import, and ordinary sources do without it.
        from realgain.backends.lazy.backend import open_lazy, with_parts_read

        if backend := open_lazy(stored, options, all_pairs=all_pairs):
            return backend
        sources = with_parts_read(sources, stored)
    read = readers.read(sources, options)
    if are_battles(read, options):
        return BattleBackend(read, options, all_pairs=all_pairs)
    return MemoryBackend(read, options, all_pairs=all_pairs, unread=sources)


def refuse_battles(read: Sequence[readers.Source], options: Options) -> None:
    """Raise InputError if the input is head-to-head wins and losses, which `plan` cannot use."""
    if are_battles(read, options):
        raise InputError(
            "There is no plan for battles: what more of them show depends on who meets whom. As a "
            "guide, four times the prompts halve the intervals that rank gives."
        )


def result_of(backend: Backend, options: Options, share: float = 1.0) -> Result:
    """Run the significance tests and the checks on loaded data, and return the full `Result`.

    A `share` below 1 makes the tests stricter: their p-value threshold is `share` × alpha.
    """
    pairs, scopes = backend.pairs, backend.scopes
    whole = [scope.design for scope in scopes if scope.slice is None]
    given, options = options, with_absolute_margins(options, whole, pairs)
    validate_min_effect(options.min_effect, whole, pairs.models)
    has_own_intervals = isinstance(backend, MemoryBackend | BattleBackend) and not pairs.all_pairs
    validate_floors(options, [each.metric for each in whole], is_possible=has_own_intervals)
    standard = Standard.of(pairs, scopes, options, share)
    with _without_garbage_collection() if len(pairs.models) > _MANY_MODELS else nullcontext():
        family = standard.family(scopes)
        described = backend.described(family.design.describe(family.tests[0].inference), family)
        family, checks, cells = checked(family, backend, standard)
        models, rankings = model_scores(family, standard.pairs)
        family, models = standard.with_own_scores(family, models)
        unknown = undirected(family)
    refuse_unclear_margins(given, options, family)
    settings = Settings(
        alpha=options.alpha,
        correction=family.correction,
        family_size=family.size,
        overall_family_size=family.judging(None).size if family.parts else None,
        min_effect=options.min_effect,
        roles=backend.roles,
        require_slices=options.require_slices,
        gate=options.gate,
        gate_file=None if options.gate_file is None else str(options.gate_file),
        threshold=options.threshold,
        positive=None if options.positive is None else str(options.positive),
    )
    notes = [*family.design.notes(family.comparisons), *backend.notes()]
    requirements = judge_gate(options, checks, family.comparisons, unknown)
    return Result(
        command="rank" if pairs.all_pairs else "compare",
        signature=signature(
            (each.test for each in family.comparisons),
            family.correction,
            options.alpha,
            resamples=pairs.resampling(len(scopes), options).resamples,
            rng=options.seed,
        ),
        settings=settings,
        design=replace(described, notes=notes),
        metrics=[
            replace(each.metric.info, direction_known=each.metric.name not in unknown)
            for each in whole
        ],
        models=models,
        comparisons=family.comparisons,
        rankings=rankings,
        cells=cells,
        columns=list(backend.columns),
        interactions=[] if pairs.all_pairs else find_interactions(family, backend.roles),
        checks=with_accepted(checks, options),
        requirements=requirements,
        _page_details=backend.page_details(family, featured(family.comparisons, requirements)),
        _copies=list(backend.copies),
    )


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Pause Python's garbage collector for a `with` block.

    When many pairs of models are compared, it would otherwise take a fifth of the time.
    """
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def signature(tests: Iterable[str], correction: str, alpha: float, **more: object) -> str:
    """Return one line with the version and the settings needed to repeat a result."""
    fields = {
        "test": "+".join(dict.fromkeys(tests)),
        "correction": correction,
        "alpha": f"{alpha:g}",
    }
    return "|".join([f"realgain {__version__}", *(f"{k}:{v}" for k, v in (fields | more).items())])
