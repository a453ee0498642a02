"""Sizes past which input is refused at once, rather than left to exhaust the machine."""

MAX_UNPACKED_BYTES = 32 * 1024**3
"""The most that one compressed file may unpack to."""

MAX_TABLE_BYTES = 4 * 1024**3
"""The largest text table or workbook, unpacked. Unlike a log, it is held in memory whole."""

MAX_LINE_BYTES = 256 * 1024**2
"""The longest line of JSON Lines, or cell of a text table."""

MAX_NESTING = 200
"""The most levels of lists and objects in JSON."""

MAX_SPARSE_CELLS = 3_000_000
"""The largest area of a nearly empty sheet. Its empty cells take memory too."""

MAX_MODELS = 1_000
"""The most models in one comparison."""

MAX_COLUMNS = 5_000
"""The most distinct fields in a JSON table's records, or columns in a nearly empty sheet."""
