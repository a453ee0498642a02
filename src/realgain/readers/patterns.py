"""Read the files that match a pattern like `runs/{model}/seed{seed}.json`, or suggest a pattern."""

import glob
import os
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from realgain import vocabulary
from realgain.errors import InputError
from realgain.flags import either
from realgain.phrases import quoted
from realgain.progress import track
from realgain.readers.column import natural_order
from realgain.readers.pieces import end_to_end, is_plain
from realgain.readers.table import Table

_FIELD = re.compile(r"(\{\w+\}|\*)")
_SUFFIX = re.compile(r"(\.[A-Za-z]+)?(\.gz)?$")
_SEPARATOR = re.compile(r"([_-]+)")


def is_pattern(path: str) -> bool:
    """Whether the path has a `{column}` or a `*` in it."""
    return _FIELD.search(path) is not None


def matching(pattern: str) -> list[Path]:
    """Return the visible files that the pattern matches, in natural order: run2 before run10."""
    parts = _FIELD.split(os.path.expanduser(pattern))  # noqa: PTH111 - it never raises
    wild = "".join("*" if i % 2 else glob.escape(part) for i, part in enumerate(parts))
    files = [Path(name) for name in glob.glob(wild) if _readings(pattern, Path(name))]  # noqa: PTH207
    return sorted(filter(Path.is_file, files), key=lambda f: list(map(natural_order, f.parts)))


def _readings(pattern: str, file: Path) -> list[dict[str, str]]:
    """Match a file's path to the pattern, and return a {field: value} dict for each way it fits.

    The list is empty if the path does not match, and has two dicts if the match is ambiguous.
    """
    parts = _FIELD.split(Path(os.path.expanduser(pattern)).as_posix())  # noqa: PTH111
    names = [part.strip("{}") for part in parts[1::2]]

    def reading(number: str, text: str) -> dict[str, str] | None:
        groups = [number if n in vocabulary.RUN or n in vocabulary.FOLD else text for n in names]
        form = re.escape(parts[0])
        for i, (name, group, after) in enumerate(zip(names, groups, parts[2::2], strict=True)):
            again = f"(?P=f{names.index(name)})" if name in names[:i] else f"(?P<f{i}>{group})"
            form += ("[^/]*" if name == "*" else again) + re.escape(after)
        match = re.fullmatch(form, file.as_posix())
        return match and {n: match[f"f{names.index(n)}"] for n in names if n != "*"}

    # A seed is a number if it can be, which settles `{dataset}_{seed}` for ogbn_arxiv_0.
    for longest, shortest in (("[0-9]+", "[0-9]+?"), ("[^/]+", "[^/]+?")):
        if (first := reading(longest, "[^/]+")) is not None:
            second = reading(shortest, "[^/]+?")
            return [first] if second is None or second == first else [first, second]
    return []


def read(pattern: Path, read_file: Callable[[Path], list[Table]]) -> list[Table]:
    """Read all files that match the pattern into one table, with a column for each `{field}`.

    If the pattern has only `*` and no `{field}`, returns each file's tables separately.
    """
    if not (files := matching(str(pattern))):
        raise InputError(
            f"No file matches {pattern}. Each {{column}} or * stands for a part of one folder's or "
            "file's name."
        )
    if set(_FIELD.findall(str(pattern))) == {"*"}:
        return [table for file in track(files, "Reading", len(files)) for table in read_file(file)]
    tables = []
    for file in track(files, "Reading", len(files)):
        values, *others = _readings(str(pattern), file)
        if others:
            name = next(name for name in values if values[name] != others[0][name])
            raise InputError(
                f"In {file}, {{{name}}} could be {quoted([values[name]])} or "
                f"{quoted([others[0][name]])}. Give a pattern for each model, with its name "
                "written out: NAME=PATTERN."
            )
        table, *more = read_file(file)
        if more or not is_plain(table):
            raise InputError(f"{file} is no ordinary table. Give it, or its folder, by name.")
        if table.frame.is_empty():
            raise InputError(f"There are no rows in {file}. Check the step that made it.")
        columns = (pl.lit(value).alias(name) for name, value in values.items())
        tables.append(replace(table, frame=table.frame.with_columns(columns)))
    return [end_to_end(tables, str(pattern), pattern)]


def shape(path: str, stated: Mapping[str, str]) -> str:
    """Turn a file's path into a pattern: `cora_seed0.csv` into `{dataset}_seed{seed}.csv`.

    `stated` maps column names to the values to replace, here {"dataset": "cora"}. A seed's number
    is replaced even if it is not in `stated`.
    """
    seed = next((name for name in stated if name in vocabulary.SEED), "seed")
    path = vocabulary.SEED_IN_A_PATH.sub(lambda _: f"{{{seed}}}", path)
    for name, value in sorted(stated.items(), key=lambda each: -len(each[1])):
        edge = "0-9" if value.isdigit() else "A-Za-z0-9"
        found = re.finditer(rf"(?<![{edge}{{]){re.escape(value)}(?![{edge}}}])", path, re.I)
        if f"{{{name}}}" not in path and (last := [*found][-1:]):
            path = f"{path[: last[0].start()]}{{{name}}}{path[last[0].end() :]}"
    return path


def shared_folder(files: Sequence[Path]) -> Path:
    """Return the deepest folder that the files' paths start with."""
    return Path(*os.path.commonprefix([file.parts[:-1] for file in files]))  # noqa: RUF071


def advice(files: Sequence[Path], shapes: Sequence[str], unknown: Sequence[str]) -> str:
    """Return a sentence that suggests a path pattern for the files.

    Given the partly filled-in `shapes` `bert/{seed}.csv` and `gpt/{seed}.csv`, and the `unknown`
    name "model", it suggests `{model}/{seed}.csv`.
    """
    fields = [f"{{{name}}}" for name in unknown if f"{{{name}}}" not in shapes[0]]

    def merged(names: Sequence[str], *, by_word: bool) -> str:
        """Return a pattern that matches all these file or folder names, such as `run_{seed}`.

        With `by_word`, words that the names share are kept; otherwise a name is treated as a whole.
        """
        # A part that differs uses up a placeholder from `fields`, or else becomes `*`.
        if len(set(names)) == 1:
            return names[0]
        key, equals, _ = names[0].partition("=")
        if equals and key.isidentifier() and all(name.startswith(f"{key}=") for name in names):
            fields[:] = [field for field in fields if field != f"{{{key}}}"]
            return f"{key}={{{key}}}"
        if all(map(str.isdigit, names)) and fields and fields[-1][1:-1] in vocabulary.RUN:
            return fields.pop()
        words = [_SEPARATOR.split(name) for name in names]
        if by_word and len(set(map(len, words))) == 1:
            return "".join(merged(each, by_word=False) for each in zip(*words, strict=True))
        end = os.path.commonprefix([each[::-1] for each in words]) if by_word else []  # noqa: RUF071
        return (fields.pop(0) if fields else "*") + "".join(end[::-1])

    suffixes = {_SUFFIX.search(each)[0] for each in shapes}  # type: ignore[index]
    steps = [_SUFFIX.sub("", each).split("/") for each in shapes]
    parts = []
    for depth, names in enumerate(zip(*steps, strict=False), start=1):
        # A folder's name is one value, but a file's may hold several.
        parts.append(merged(names, by_word=depth == len(steps[0]) or "{" in names[0]))
    ending = suffixes.pop() if len(suffixes) == 1 else ".*"
    pattern = str(shared_folder(files) / ("/".join(parts) + ending))
    readings = [_readings(pattern, file) for file in files]
    if not all(readings) or not readings[0][0]:
        example = "'runs/{model}/{dataset}_seed{seed}.csv'"
        return f"Give a pattern that says what the paths mean, such as {example}."
    meaning = ", ".join(f"{name} {quoted([value])}" for name, value in readings[0][0].items())
    typed = either(shlex.quote(pattern), quoted([pattern]))
    return f"Give a pattern that says what the paths mean: {typed} reads {files[0]} as {meaning}."


def advice_for_paths(files: Sequence[Path], *, of_one_model: bool) -> str:
    """Return a sentence that suggests a pattern such as `runs/{model}.csv`, from paths alone.

    Set `of_one_model` if all the files are one model's, so that `{model}` is not suggested.
    """
    # A run's folder may also hold its settings.
    results = [file for file in files if file.stem in vocabulary.RESULTS_FILE]
    if len({file.name for file in results}) > 1:
        # Names such as results_seed0 and results_seed1 are of one kind.
        kind = shape(results[0].name, {})
        results = [file for file in results if shape(file.name, {}) == kind]
    files = results or files
    folder = shared_folder(files)
    shapes = [shape(file.relative_to(folder).as_posix(), {}) for file in files]
    unknown = ["dataset", "seed"] if of_one_model else ["model", "dataset", "seed"]
    return advice(files, shapes, unknown)
