"""Read the folders that PyTorch Lightning's `CSVLogger` writes: NAME/version_N/metrics.csv."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from realgain.files_read import note_read
from realgain.findings import Doubt
from realgain.phrases import quoted
from realgain.readers.column import natural_order
from realgain.readers.plain import read_plain
from realgain.readers.table import Facts, Table
from realgain.vocabulary import OF_ONE_RUN

_RUNS = "version_*/metrics.csv"
_DEFAULT_NAME = "lightning_logs"


def read_folder(folder: Path) -> list[Table]:
    """Return a table for each model's log in the folder; an empty list if it has none.

    `folder` holds one model's `version_N` folders, or a subfolder for each model. Each version
    counts as one training run of its model.
    """
    for depth in ("", "*/", f"*/{_DEFAULT_NAME}/"):
        if models := sorted({file.parent.parent for file in folder.glob(depth + _RUNS)}):
            return list(map(_read_model, models))
    return []


def _read_model(folder: Path) -> Table:
    files = sorted(folder.glob(_RUNS), key=lambda file: natural_order(file.parent.name))
    tables = list(map(read_plain, files))
    named = folder.parent if folder.name == _DEFAULT_NAME and folder.parent.name else folder
    # A version's number is no seed, so the model's name keeps it from pairing with another's.
    frames = [
        table.frame.with_columns(run=pl.lit(f"{named.name}/{file.parent.name}"))
        for table, file in zip(tables, files, strict=True)
    ]
    rows = [table.row_numbers() for table in tables]
    return replace(
        tables[0],
        frame=pl.concat(frames, how="diagonal_relaxed"),
        origin=str(folder / _RUNS),
        rows=np.concatenate(rows),
        path=named,
        facts=Facts(notes=tuple(_unlike_settings(folder, files))),
    )


def _unlike_settings(folder: Path, files: list[Path]) -> list[Doubt]:
    """Flag a suspected mistake if a model's runs differ in hyperparameters other than the seed.

    Returns a list of one `Doubt`, or an empty list.
    """
    saved = [each for file in files if (each := file.with_name("hparams.yaml")).is_file()]
    note_read(*saved)
    lines = [set(each.read_text("utf-8", "replace").splitlines()) for each in saved]
    differing = set.union(*lines) - set.intersection(*lines) if lines else set()
    names = {line.partition(":")[0].strip() for line in differing if ":" in line}
    if not (names := {n for n in names if "seed" not in n.lower() and n not in OF_ONE_RUN}):
        return []
    doubt = Doubt(
        headline=f"the versions in {folder} may be a sweep, not retrainings",
        message=f"The versions in {folder} are taken for runs of one model, but differ in "
        f"{quoted(sorted(names))}.",
        remedy="Keep each configuration in a folder of its own.",
    )
    return [doubt]
