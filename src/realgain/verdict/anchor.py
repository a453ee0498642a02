"""Checks that candidates are not worse than a fixed reference model, such as the last release.

That model is called the anchor.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from realgain import readers
from realgain.backends.memory import MemoryBackend
from realgain.columns.lookup import chosen_models
from realgain.data.names import stem
from realgain.errors import InputError
from realgain.flags import flag
from realgain.options import Options
from realgain.options.demands import Demand
from realgain.phrases import count, quoted
from realgain.readers.frames import is_frame
from realgain.readers.patterns import is_pattern, matching
from realgain.readers.sources import split_name
from realgain.records import Verdicts

# Added to the name of an anchor's file, which is often the baseline's too.
_MARK = " (anchor)"


def names_a_model(anchor: Any) -> bool:
    """Whether `anchor`, the user's reference model, is given by name and not as a file or data."""
    if not isinstance(anchor, str):
        return False
    path = _path_of(anchor)
    return not (os.path.exists(path) or (is_pattern(path) and matching(path)))  # noqa: PTH110


def _path_of(anchor: str | os.PathLike[str]) -> str:
    return os.path.expanduser(split_name(anchor)[1])  # noqa: PTH111 - it never raises


def without_anchor(every: list[str], options: Options) -> Options:
    """Return `options` without the anchor among the models to be tested.

    The anchor is a fixed reference model, such as the last release.
    `every` has the models' names, the baseline's first.
    """
    try:
        (anchor, *_) = chosen_models(every, Options(baseline=options.anchor))
    except InputError:
        if options.models:  # The sources may hold more models than these.
            return options
        raise InputError(
            f"{flag('anchor', options.anchor)} is no file, and none of the models "
            f"{quoted(every)}. Check the path."
        ) from None
    baseline, *candidates = every
    if not (candidates := [name for name in candidates if name != anchor]):
        raise InputError(f"The anchor {anchor} is the only candidate. Give the new model too.")
    return replace(options, models=(baseline, *candidates))


def open_against_anchor(main: MemoryBackend, result: Verdicts, options: Options) -> MemoryBackend:
    """Set up a second comparison, of the candidates in `result` against the anchor model.

    The anchor is a fixed reference, such as the last release. Return the backend that runs the
    comparison, which requires each candidate to be at most `options.min_effect` worse than it.
    """
    if options.min_effect is None:
        raise InputError(
            f"{flag('anchor')} needs the largest loss to allow. Add {flag('min_effect')}."
        )
    candidates = dict.fromkeys(each.candidate for each in result.comparisons)
    name, sources = _with_anchor(main, options.anchor)
    own = replace(
        options,
        baseline=name,
        models=(name, *(each for each in candidates if each != name)),
        require=tuple(n for n in options.require if Demand.of(n).what == "not-worse")
        or ("not-worse",),
        tried=main.pairs.tried or (main.pairs.shown if options.best else None),
        threshold=_thresholds(main, name, options),
        strict=False,
        best=False,
    )
    if sources is None:
        return _complete(MemoryBackend(main.sources, own, all_pairs=False, unread=main.unread))
    # Just after a release, the anchor is the baseline's file. That is no file given twice.
    read = [replace(s, path=None) if s.name == name else s for s in readers.read(sources, own)]
    return _complete(MemoryBackend(read, own, all_pairs=False, unread=sources))


def _complete(backend: MemoryBackend) -> MemoryBackend:
    """Return `backend`, after checking that the reference model is not penalised for absent rows.

    Raises InputError if that model (the anchor) was never run on some examples, and missing answers
    get the worst score. That would make it too easy to match.
    """
    analysis, name = backend.analysis, backend.pairs.models[0]
    if analysis.options.missing == "worst":
        for column in (each for run in analysis.given.models[name] for each in run.columns()):
            if absent := int((column.row_numbers() == 0).sum()):
                raise InputError(
                    f"The anchor lacks {count(absent, 'row')} ({column.origin}), and counting "
                    "those as the worst would lower the bar. Run it on them or, if it failed on "
                    "them, add the rows with blank outputs."
                )
    return backend


def _thresholds(
    main: MemoryBackend, anchor: str, options: Options
) -> float | dict[str, float] | None:
    """Return the classification thresholds to use when comparing with a fixed reference model.

    `anchor` is that model's name. Raises InputError if `options.threshold` names an unknown model.
    """
    # The user may name the anchor by the stem of its file.
    if not isinstance(options.threshold, dict):
        return options.threshold
    known, bare = [*main.pairs.models, anchor], anchor.removesuffix(_MARK)
    given = {
        anchor if name == bare and name not in known else name: threshold
        for name, threshold in options.threshold.items()
    }
    if unknown := [name for name in given if name not in known]:
        raise InputError(
            f"{flag('threshold')} names {quoted(unknown)}, and the models are {quoted(known)}."
        )
    return given


def _with_anchor(main: MemoryBackend, anchor: Any) -> tuple[str, Sequence[Any] | None]:
    """Add `anchor`, a fixed reference model such as the last release, to the user's inputs.

    Returns (its name, the new list of inputs). The list is None if they already hold that model.
    """
    if names_a_model(anchor):
        return anchor, None
    sources, name = list(main.unread or ()), "anchor"
    if any(s.path and not (s.path.is_file() or s.path.is_dir()) for s in main.sources):
        raise InputError(f"{flag('anchor')} reads the sources twice. Give files, not a pipe.")
    if is_path := isinstance(anchor, str | os.PathLike):
        given, anchor = split_name(anchor)[0], _path_of(anchor)
        name = given or (name if is_pattern(anchor) else f"{stem(Path(anchor))}{_MARK}")
    if name in main.pairs.models:
        raise InputError(f"The anchor and another model are both {quoted([name])}. Rename one.")
    if len(sources) == 1 and isinstance(sources[0], Mapping) and not (is_path or is_frame(anchor)):
        return name, [{**sources[0], name: anchor}]
    if len(main.sources) == 1 and main.analysis.given.matched_by == "row":
        raise InputError(
            "The models are side by side in one table, so the anchor must be too. Add it as a "
            f"column, and give that column's name as {flag('anchor')}."
        )
    return name, [*sources, {name: anchor}]
