"""Guess from a file's path what the file holds."""

import re

from realgain.vocabulary.matching import Names

RESULTS_FILE = Names(word="results? metrics? scores? eval summary predictions? preds")
"""The file in a run's folder that holds its results, as against its settings."""

SEED_IN_A_PATH = re.compile(r"(?i)(?:(?<=seed)|(?<=seed[_=-]))[0-9]+")
"""The number in `seed0` or `seed_42`."""
