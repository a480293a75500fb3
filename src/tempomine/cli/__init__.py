"""The command line. Each command is the ``command`` of the file of its name, imported on use."""

import atexit
import gc
import io
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any, NoReturn

import click

from .. import __version__
from ..runtime.errors import STANDARD_OUTPUT, TempomineError
from .status import note, showing_progress

# The summaries are here so that listing them imports no command.
COMMANDS = {
    "mine": "Find the frequent sequential patterns.",
    "rules": "Find rules: what tends to follow what.",
    "match": "Look known patterns up in a file.",
    "contrast": "Find the patterns that tell labelled groups apart.",
    "chain": "Fit Markov chains, and score, predict or sample with them.",
    "hmm": "Fit hidden Markov models, and score, decode or sample with them.",
    "transform": "Write series as Fourier, Haar, PAA or SAX.",
    "search": "Find the series or stretches most like a query.",
    "motifs": "Find the shapes that recur in a long series.",
    "anomalies": "Find the stretches of a long series that are like no other.",
    "classify": "Learn the classes of series, and predict others'.",
    "cluster": "Divide series into groups of like ones.",
    "abstract": "Turn measurements into intervals of states and trends.",
    "intervals": "Find patterns in how intervals of states relate in time.",
    "info": "Show how a file is understood.",
    "convert": "Write sequences or an event log in another format.",
    "generate": "Write random sequences, for tests and benchmarks.",
}

# Shells report a program that a signal ended as 128 plus the signal's number.
_SIGNALLED = 128
_INTERRUPTED, _CLOSED_PIPE = _SIGNALLED + 2, _SIGNALLED + 13


class Program(click.Group):
    """A group whose every foreseeable failure is one line on stderr and an exit status."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"{__name__}.{cmd_name}").command
        command.short_help = COMMANDS[cmd_name]  # Shell completion shows it.
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _failing_in_one_line():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        atexit.register(gc.freeze)  # Spares the last collection: a tenth of a small job's time.
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")

        def spelled(message: object) -> str:
            from .spelling import with_options

            return with_options(message, self.get_command(ctx, ctx.invoked_subcommand or ""))

        with _failing_in_one_line(spelled), _unwinding_on_signals(), warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(f"Warning: {spelled(message)}")
            with showing_progress():
                return super().invoke(ctx)


@click.group(cls=Program, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="tempomine", message="%(prog)s %(version)s")
def main() -> None:
    """Exact and fast temporal data mining.

    \b
    Example:
      tempomine mine clicks.txt --min-support 1% -o patterns.csv
    """


@contextmanager
def _failing_in_one_line(spelled: Callable[[object], str] = str) -> Iterator[None]:
    try:
        yield
    except click.exceptions.NoArgsIsHelpError:
        raise
    except click.UsageError as error:
        hint = f" See '{error.ctx.command_path} --help'." if error.ctx else ""
        _fail(f"Error: {' '.join(error.format_message().split())}{hint}", error.exit_code)
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would flush again, and complain.
        _discard_output()
        sys.exit(_CLOSED_PIPE)
    except TempomineError as error:
        if isinstance(error, OSError) and error.filename == STANDARD_OUTPUT:
            _discard_output()
        _fail(f"Error: {spelled(error)}", 1)
    except OSError as error:
        _discard_output()
        _fail(f"Error: {error}", 1)
    except MemoryError:
        _fail("Error: Out of memory.", 1)
    except KeyboardInterrupt:
        _fail("Interrupted.", _INTERRUPTED)


def _fail(message: str, status: int) -> NoReturn:
    note(message)
    sys.exit(status)


def _discard_output() -> None:
    if sys.stdout is sys.__stdout__:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """Make `kill` and a closed terminal unwind the stack as Ctrl-C does, which removes drafts."""
    caught = [
        number
        for number in signal.Signals
        if number.name in ("SIGTERM", "SIGHUP")
        and signal.getsignal(number) is signal.SIG_DFL  # nohup keeps its say
        and threading.current_thread() is threading.main_thread()
    ]
    for number in caught:
        signal.signal(number, lambda received, _: sys.exit(_SIGNALLED + received))
    try:
        yield
    finally:
        for number in caught:
            signal.signal(number, signal.SIG_DFL)
