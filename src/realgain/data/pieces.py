"""Find the files that are pieces of one table, such as one for each seed, and join them."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import polars as pl

from realgain import vocabulary
from realgain.columns.lookup import find_column, listed_models, named_columns, near_miss
from realgain.columns.rows import MOST_FOLDS
from realgain.data.names import stem
from realgain.errors import InputError
from realgain.flags import flag
from realgain.options import Options
from realgain.phrases import quoted
from realgain.readers import Source, patterns
from realgain.readers.cells import as_text
from realgain.readers.pieces import end_to_end, is_plain
from realgain.readers.table import Table
from realgain.vocabulary import possible_role_of, role_of

_PLACES = ("dataset", "task", "repeat", "fold")
"""The roles that give a score's place: what it was measured on. Rival models share a place."""
# How many of a file's distinct combinations of model, place and run are looked at.
_MOST_KEYS = 100_000

_Key = tuple[str | None, ...]


@dataclass(frozen=True, eq=False)
class _Piece:
    """The rows of one model in one file."""

    table: Table
    model: str | None
    """The model's name, if a column states it."""
    places: frozenset[_Key]
    """Its rows' distinct values in the columns of `_PLACES`."""
    keys: frozenset[_Key]
    """The same, with the run added."""
    shape: str
    """The file's path, with fields for the parts that its columns or a seed explain."""


def with_pieces_joined(sources: list[Source], options: Options) -> list[Source]:
    """Return `sources`, with files that are pieces of one table, such as one per seed, joined.

    Raise if the files seem to be such pieces, but their columns do not say how they fit.
    """
    by_name = defaultdict(list)
    for source in sources:
        if all(map(is_plain, source.tables)):
            by_name[source.name].append(source)
    for name, own in by_name.items():
        tables = [table for source in own for table in source.tables]
        if len(tables) > 1 and _Files(own, tables, options).are_one_table():
            path = own[0].path if len(own) == 1 else None
            origin = str(path or f"{tables[0].origin} and {len(tables) - 1:,} more")
            whole = Source([end_to_end(tables, origin, path)], name, path)
            others = set(map(id, own[1:]))
            sources = [whole if s is own[0] else s for s in sources if id(s) not in others]
    return sources


class _Files:
    """Decides whether several files are pieces of one table, such as one file for each seed.

    The files were all given under one model's name, or all without a name.
    """

    def __init__(self, sources: list[Source], tables: list[Table], options: Options) -> None:
        self.tables, self.options, self.name = tables, options, sources[0].name
        self.in_folders = all(source.path and source.path.is_dir() for source in sources)
        self.files = [table.path for table in tables if table.path]
        self.has_paths = len(set(self.files)) == len(tables)
        self.folder = patterns.shared_folder(self.files) if self.has_paths else Path()
        hidden = {find_column(table, name) for table in tables for name in options.ignore}
        names = dict.fromkeys(name for table in tables for name in table.frame.columns)
        self.columns = [name for name in names if name not in hidden]
        self.model_column = None if self.name else self._model_column()
        self.places, self.runs = self._playing(*_PLACES), self._playing("run")
        self.pieces = [piece for table in tables for piece in self._pieces_of(table)]
        # One name throughout, as for one model under two prompts, tells no files apart.
        self.states_models = len({piece.model for piece in self.pieces} - {None}) > 1

    def _playing(self, *roles: str) -> list[str]:
        """Return the names of the columns that serve as any of `roles`, such as "fold" or "run"."""
        # A column gets its role from an option or, failing that, from its name.
        named = {name for t in self.tables for name in named_columns(t, self.options, *roles)}
        free = [role for role in roles if not self.options.named(role)]
        return [name for name in self.columns if name in named or possible_role_of(name) in free]

    def _model_column(self) -> str | None:
        """Return the name of the column that says which model each row is from, or None.

        Of several possible columns, one with more than one value is preferred.
        """
        names = sorted(self._playing("model_column"), key=lambda name: role_of(name) is None)
        if not self.options.named("model_column"):
            names += [name for name in self.columns if name in vocabulary.MODEL_NAMES]
        for name in names:
            cells = [as_text(t.frame[name].unique()) for t in self.tables if name in t.frame]
            if pl.concat(cells).n_unique() > 1:
                return name
        return next(iter(names), None)

    def _pieces_of(self, table: Table) -> list[_Piece]:
        """Split a file's table by model, and return a `_Piece` that describes each model's rows."""
        names = [self.model_column or "", *self.places, *self.runs]
        held = [name for name in dict.fromkeys(names) if name and name in table.frame]
        distinct = table.frame[held].unique().head(_MOST_KEYS)
        blank = [None] * max(distinct.height, 1)
        texts = {name: Table(frame=distinct, origin="").column(name).texts() for name in held}
        stated = {n: cells[0] for n, cells in texts.items() if len(set(cells)) == 1 and cells[0]}
        shape = table.origin
        if self.has_paths and table.path:
            shape = patterns.shape(table.path.relative_to(self.folder).as_posix(), stated)
        keys = defaultdict(set)
        for model, *key in zip(*(texts.get(name, blank) for name in names), strict=True):
            keys[model].add(tuple(key))
        width = len(self.places)
        return [
            _Piece(table, model, frozenset(key[:width] for key in own), frozenset(own), shape)
            for model, own in keys.items()
        ]

    def are_one_table(self) -> bool:
        """Whether the files are pieces of one table. Raise if that cannot be told."""
        by_model = defaultdict(list)
        for piece in self.pieces:
            if piece.model or not self.model_column:
                by_model[piece.model].append(piece)
        spread = [own for own in by_model.values() if len(own) > 1]
        is_disjoint = bool(spread) and not any(map(_overlap, spread))
        if self.name:
            # Files that differ only in their seeds are runs of the model as they stand.
            if is_disjoint and any(map(_cover_different_data, spread)):
                return True
        elif self.states_models and is_disjoint:
            if self.options.named("model_column") or all(map(_are_pieces, spread)):
                return True
            raise self._unclear(next(own for own in spread if not _are_pieces(own)))
        elif self.model_column and not is_disjoint and any(map(_look_like_pieces, spread)):
            raise self._repeated(*next(filter(None, map(_overlap, spread))))
        if self.has_paths and not self._are_chosen() and self._paths_hold_columns():
            files = "runs of one model" if self.name else "a model each"
            escape = "If each file is a model, name each: NAME=FILE."
            raise InputError(
                f"{self.files[0]} and {len(self.files) - 1:,} more files do not look like {files}, "
                f"but like pieces of one table. {self._advice()} {escape * (not self.name)}".strip()
            )
        return False

    def _are_chosen(self) -> bool:
        """Whether the user picked one of the files as a model, such as with `--baseline`.

        If so, each file is a separate model, and they should not be joined into one table.
        """
        names = [*listed_models(self.options), str(self.options.baseline or "")]
        stems = Counter(map(stem, self.files))
        return any("/" in name or stems[name] == 1 for name in names)

    def _paths_hold_columns(self) -> bool:
        """Whether the file paths seem to name a seed or data set too, as `svm/seed1.csv` does."""
        shapes = Counter((piece.model, piece.shape) for piece in self.pieces)
        repeated = sum(uses > 1 for uses in shapes.values())
        if self.name:
            return repeated > 1
        # Files of examples can be compared as they stand, as old/seed1 with old/seed2.
        if repeated and len(shapes) > 1 and self._hold_scores_alone():
            return True
        options, places = self.options, [piece.places for piece in self.pieces]
        is_by_place = max(map(len, places)) == 1 < len(set(places)) and not self.states_models
        if is_by_place and any(map(options.named, _PLACES)):
            return True
        if not (self.in_folders and self._hold_scores_alone()):
            return False
        wanted = [str(name) for role in (*_PLACES, "run") for name in options.named(role)]
        absent = [name for name in wanted if not near_miss(name, self.columns)]
        if any(f"{{{name}}}" in self._advice() for name in absent):
            return True
        # Nothing shows that gat/cora.csv and gat/pubmed.csv had the same test set.
        names = Counter(piece.model or stem(Path(piece.table.origin)) for piece in self.pieces)
        return sum(uses > 1 for uses in names.values()) > 1

    def _hold_scores_alone(self) -> bool:
        """Whether each row seems to be the score of a whole run or fold, and not one example."""
        is_few = max(table.frame.height for table in self.tables) <= MOST_FOLDS
        return (is_few or bool(self._playing("step"))) and not self._playing("id", "label", "input")

    def _advice(self, *, new_models: bool = False) -> str:
        """Return a sentence that suggests a path pattern to use, such as `{model}/{seed}.csv`."""
        shapes = {piece.table.origin: piece.shape for piece in self.pieces}
        unknown = []
        if not self.name and (new_models or not self.states_models):
            unknown.append(self.model_column or "model")
        named = self.options.named
        if not self.places:
            unknown.append(str((*named("dataset"), *named("task"), "dataset")[0]))
        if not self.runs:
            unknown.append(str((*named("run"), "seed")[0]))
        return patterns.advice(self.files, list(shapes.values()), unknown)

    def _unclear(self, pieces: list[_Piece]) -> InputError:
        first, second, *_ = pieces
        return InputError(
            f"{first.table.origin} and {second.table.origin} hold different runs of "
            f"{quoted([first.model])}. If the files are pieces of one table, add "
            f"{flag('model_column', self.model_column)}. If they are different models, give each "
            "a name of its own: NAME=FILE."
        )

    def _repeated(self, first: _Piece, second: _Piece) -> InputError:
        key = min(first.keys & second.keys, key=str)
        names = [self.model_column, *self.places, *self.runs]
        cells = zip(names, (first.model, *key), strict=True)
        held = ", ".join(f"{name} {quoted([cell])}" for name, cell in cells if cell)
        advice = f" {self._advice(new_models=True)}" if self.has_paths else ""
        return InputError(
            f"{first.table.origin} and {second.table.origin} both hold {held}. If one is a copy or "
            f"a rerun, leave it out. Otherwise the columns do not tell the files apart.{advice}"
        )


def _overlap(pieces: list[_Piece]) -> tuple[_Piece, _Piece] | None:
    """Return two of a model's files that hold the same run, data set, task and fold, or None."""
    holder: dict[_Key, _Piece] = {}
    for piece in pieces:
        for key in piece.keys:
            if (other := holder.setdefault(key, piece)) is not piece:
                return other, piece
    return None


def _cover_different_data(pieces: list[_Piece]) -> bool:
    """Whether two of a model's files cover wholly different data sets, tasks or folds."""
    return any(a.isdisjoint(b) for a, b in combinations({piece.places for piece in pieces}, 2))


def _look_like_pieces(pieces: list[_Piece]) -> bool:
    """Whether a model's results seem to be split over these files, such as by fold or by seed."""
    kinds = {(piece.shape, piece.keys) for piece in pieces}
    return _cover_different_data(pieces) or len({shape for shape, _ in kinds}) < len(kinds)


def _are_pieces(pieces: list[_Piece]) -> bool:
    """Whether files that name the same model surely hold one model's results, and can be joined.

    For example, `svm/seed1.csv` and `svm/seed2.csv` do, as their paths differ only in the seed.
    """
    if all(piece.table.frame.height == 1 for piece in pieces):
        return True
    shapes = defaultdict(set)
    for piece in pieces:
        for place in piece.places:
            shapes[place].add(piece.shape)
    return all(len(own) == 1 for own in shapes.values())
