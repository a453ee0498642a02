"""Files, logs, frames and arrays become tables."""

from realgain.readers.sources import Source, read

__all__ = ["Source", "read"]
