"""The whole command on a large Parquet file, beside bare Polars: `python -m benchmarks.parquet`."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

WRITE = """
import sys
import polars as pl

path, rows, ids = sys.argv[1], int(sys.argv[2]), sys.argv[3]
row = pl.col("row")
label = (row.hash(0) % 10).cast(pl.Int64)

def model(seed, guesses_per_thousand):
    guess = (row.hash(seed + 100) % 10).cast(pl.Int64)
    return pl.when(row.hash(seed) % 1000 < guesses_per_thousand).then(guess).otherwise(label)

# 2654435761 is prime, so multiplying by it shuffles the ids.
id = row if ids == "ascending" else row * 2654435761 % rows
table = pl.LazyFrame().select(row=pl.int_range(rows))
table.select(id=id, label=label, old=model(1, 100), new=model(2, 99)).sink_parquet(path)
"""
BARE = """
import sys
import polars as pl

counts = pl.scan_parquet(sys.argv[1]).group_by("label", "old", "new").len()
counts = counts.collect(engine="streaming")
right = [counts.filter(pl.col(name) == pl.col("label"))["len"].sum() for name in ("old", "new")]
print(right[1] - right[0])
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    gigabytes: float
    output: str


def run(*arguments):
    """In a process of its own, so that start-up and peak memory count."""
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE, text=True) as child:
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"python {arguments[0]} failed.")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak / 1e9, output)


def measure(path, rows, ids, repeats):
    run("-c", WRITE, path, str(rows), ids)
    # In turns, so that other work on the machine slows both alike.
    turns = [
        (run("-c", BARE, path), run("-m", "realgain", "compare", path, "--format", "json"))
        for _ in range(repeats)
    ]
    result = json.loads(turns[0][1].output)
    assert round(result["comparisons"][0]["difference"] * rows) == int(turns[0][0].output)
    ratios = [ours.seconds / bare.seconds for bare, ours in turns]
    return [
        ids,
        f"{statistics.median(bare.seconds for bare, _ in turns):.2f} s",
        f"{statistics.median(ours.seconds for _, ours in turns):.2f} s",
        f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})",
        f"{statistics.median(ours.cpu_seconds / bare.cpu_seconds for bare, ours in turns):.2f}",
        f"{max(ours.gigabytes for _, ours in turns):.2f} GB",
        result["checks"][0]["status"],
    ]


def main(rows=100_000_000, repeats=5):
    header = ["Ids", "Bare `group_by`", "`realgain compare`", "Ratio", "CPU ratio", "Peak memory"]
    header.append("`same-examples`")
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "predictions.parquet"))
        lines = [measure(path, rows, ids, repeats) for ids in ("ascending", "shuffled")]
    print(f"Accuracy on {rows:,} rows; medians of {repeats} turns.\n")
    for line in (header, ["---"] * len(header), *lines):
        print("| " + " | ".join(line) + " |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000_000)
    parser.add_argument("--repeats", type=int, default=5)
    main(**vars(parser.parse_args()))
