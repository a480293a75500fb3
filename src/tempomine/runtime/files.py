"""Open input files, and write output files whole or not at all."""

import io
import os
import re
import stat
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import BinaryIO, TypeAlias, cast

from .errors import (
    STANDARD_OUTPUT,
    FileAccessError,
    FileFormatError,
    InputError,
    InputTypeError,
    MissingFileError,
    TempomineError,
)

Path: TypeAlias = str | os.PathLike[str]

_GZIP_MAGIC = b"\x1f\x8b"


def path_text(path: Path) -> str:
    """Return ``path`` as a string, with ``~`` expanded."""
    if not isinstance(path, str | os.PathLike):
        raise InputTypeError(f"Expected the path of a file, not a {type(path).__name__}.")
    if "\0" in os.fspath(path):
        raise InputError(f"{os.fspath(path)!r:.80} is not the path of a file.")
    return os.path.expanduser(path)


def input_files(source: Path | Iterable[Path]) -> list[str]:
    """Return the files that a path or several stand for, in order.

    A folder stands for the files in it and below it, by name, with numbers in order of size. Names
    that start with ``.`` or ``_``, such as ``_SUCCESS``, are left out.
    """
    if hasattr(source, "columns"):  # Iterating would take its columns' names for paths.
        raise InputTypeError("Expected a path, not a data frame. Read that with tm.read_events.")
    several = isinstance(source, Iterable) and not isinstance(source, str | bytes | io.IOBase)
    files = []
    for name in map(path_text, cast(Iterable[Path], source if several else [source])):
        if name == "-" or not os.path.isdir(name):
            files.append(name)
        elif inside := _files_in(name):
            files += inside
        else:
            raise InputError(f"{name}: this folder has no files to read.")
    if not files:
        raise InputError("The list of files to read is empty.")
    if files.count("-") > 1:
        raise InputError("Standard input can be read only once.")
    return files


def without_empty(paths: list[str]) -> list[str]:
    """Some programs write a file for each part, even for one without rows. One file stays."""
    kept = [x for x in paths if x == "-" or not os.path.isfile(x) or os.path.getsize(x)]
    return kept or paths[:1]


def _files_in(folder: str) -> list[str]:
    with naming_failures(folder):
        names = [name for name in os.listdir(folder) if not name.startswith((".", "_"))]
    names.sort(key=lambda name: (re.sub("[0-9]+", lambda n: n[0].zfill(40), name), name))
    paths = [os.path.join(folder, name) for name in names]
    return [file for path in paths for file in (_files_in(path) if os.path.isdir(path) else [path])]


def ending(path: Path) -> str:
    """Return the ending that names a file's format: ``".csv"`` for ``Orders.CSV.gz``."""
    return os.path.splitext(path_text(path).lower().removesuffix(".gz"))[1]


@contextmanager
def naming_failures(path: Path) -> Iterator[None]:
    """Turn the system's errors within the block into ours, which name ``path``."""
    try:
        yield
    except (TempomineError, BrokenPipeError):
        raise
    except OSError as error:
        kind = MissingFileError if isinstance(error, FileNotFoundError) else FileAccessError
        raise kind(error.errno, error.strerror or str(error), os.fspath(path)) from None


@contextmanager
def open_input(path: Path) -> Iterator[io.BufferedReader]:
    """Open a file, gzipped or not, to read its bytes. ``-`` is standard input."""
    name = path_text(path)
    with naming_failures(path), ExitStack() as opened:
        raw = sys.stdin.buffer if name == "-" else opened.enter_context(open(name, "rb"))
        file = cast(io.BufferedReader, raw)
        if not file.peek(2).startswith(_GZIP_MAGIC):
            yield file
            return
        import gzip

        try:
            yield cast(io.BufferedReader, opened.enter_context(gzip.GzipFile(fileobj=file)))
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise FileFormatError(path, f"the gzip data is cut off or damaged ({error}).") from None


@contextmanager
def open_output(path: Path) -> Iterator[BinaryIO]:
    """Open a file to write bytes, gzipped if it ends in ``.gz``. ``-`` is standard output.

    The file takes its place only if the block ends without an exception.
    """
    name = path_text(path)
    if name == "-":
        sys.stdout.flush()
        with naming_failures(STANDARD_OUTPUT):
            if isinstance(sys.stdout.buffer, io.FileIO):  # Unbuffered, it may write only a part.
                with open(sys.stdout.fileno(), "wb", closefd=False) as file:
                    yield file
            else:
                yield sys.stdout.buffer
                sys.stdout.buffer.flush()
        return
    with replacing(path) as draft, open(draft, "wb") as file:
        if not name.lower().endswith(".gz"):
            yield file
            return
        import gzip

        with gzip.GzipFile("", "wb", compresslevel=1, fileobj=file, mtime=0) as packed:
            yield cast(BinaryIO, packed)


@contextmanager
def replacing(path: Path) -> Iterator[str]:
    """Yield the name of a draft that replaces ``path`` if the block ends without an exception."""
    name = path_text(path)
    with naming_failures(path):
        mode = os.stat(name).st_mode if os.path.exists(name) else None
        if mode is not None and not stat.S_ISREG(mode):
            yield name  # A device or a pipe is written to, never replaced.
            return
        if mode is not None:
            os.close(os.open(name, os.O_WRONLY))  # A read-only file stays as it is.
        target = os.path.realpath(name)
        draft = os.path.join(os.path.dirname(target), f".tempomine-{os.urandom(8).hex()}.part")
        try:
            permissions = 0o666 if mode is None else 0o600
            os.close(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, permissions))
            yield draft
            if mode is not None:
                os.chmod(draft, stat.S_IMODE(mode))
            os.replace(draft, target)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(draft)
