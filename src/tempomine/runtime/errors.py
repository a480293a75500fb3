"""The exceptions that bad input raises, and the way to warn of it."""

import sys
import warnings

_ON_THE_WAY = ("tempomine.", "contextlib")

STANDARD_OUTPUT = "standard output"  # The ``filename`` of a failure to write there.


class TempomineError(Exception):
    """The base of every error that tempomine raises on purpose."""


class InputError(TempomineError, ValueError):
    """Data or an option has a value that makes no sense."""

    absent_column: str | None = None
    """The option that names a column which the table lacks, if that is the cause."""


class InputTypeError(InputError, TypeError):
    """Data or an option is of the wrong type."""


class FileFormatError(InputError):
    """A file does not hold what it should. ``line`` counts from 1."""

    def __init__(self, path: object, cause: str, line: int | None = None) -> None:
        super().__init__(str(path), cause, line)
        self.path, self.cause, self.line = str(path), cause, line

    def __str__(self) -> str:
        name = "standard input" if self.path == "-" else self.path
        place = name if self.line is None else f"{name}, line {self.line}"
        return f"{place}: {self.cause}"


class FileAccessError(TempomineError, OSError):
    """A file cannot be opened, read or written."""

    def __str__(self) -> str:
        return f"{self.filename}: {self.strerror}"


class MissingFileError(FileAccessError, FileNotFoundError):
    """A file or its folder does not exist."""


class MissingPackageError(TempomineError, ImportError):
    """An optional package is needed and not installed."""


class ClusterError(TempomineError, RuntimeError):
    """A Dask cluster cannot be reached, or cannot finish the work."""


class TooLargeError(InputError, MemoryError):
    """A result would not fit in the memory that is free."""


class TooManyPatternsError(InputError):
    """The result would pass ``max_patterns``."""


def warn(message: str, category: type[Warning]) -> None:
    """Warn from the line that called into this package, however deep the cause lies."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(_ON_THE_WAY):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, level)
