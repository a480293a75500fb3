"""The suites of ``python -m benchmarks``. Each takes a Selection and prints its tables."""

import re
import subprocess
import sys
import sysconfig
from functools import partial
from pathlib import Path
from typing import NamedTuple

import tempomine as tm
from tempomine.runtime._cpu import usable_levels

from . import cases, peers
from .cases import SCRATCH, database, spmf_file
from .matching import matching
from .measure import measure, median_seconds
from .tables import figure, print_table
from .test_events import LOGS, ROWS, read_and_sort, read_events, write_log

TEMPOMINE = Path(sysconfig.get_path("scripts"), "tempomine")
ANSWER = SCRATCH / "answer.spmf"


class Selection(NamedTuple):
    case: str
    peer: str
    limit: float

    def wants(self, case_name):
        return re.search(self.case, case_name, re.IGNORECASE)

    def cases(self, among):
        return [case for case in among if self.wants(case.name)]

    def peers(self, among):
        return [peer for peer in among if re.search(self.peer, peer.name, re.IGNORECASE)]


def mining(selection):
    """Against the fastest peer, from a loaded database to a finished result."""
    rows = _races(selection, cases.MINING, peers.MINERS, _mining_seconds, count_wrong=True)
    print_table("Mining, one thread (seconds)", rows, mean=25, least=10)


def constraints(selection):
    """Gaps and spans, against the fastest peer that is right."""
    rows = _races(selection, cases.CONSTRAINED, peers.CONSTRAINED_MINERS, _mining_seconds)
    print_table("Gaps and spans, one thread (seconds)", rows, mean=15, least=5)


def levels(selection):
    """The builds for each CPU level, side by side."""

    def row(case):
        runs = {level: measure(case, TEMPOMINE_CPU=level) for level in usable_levels()}
        seconds = _seconds_of_equal_runs(case, runs)
        ratio = seconds["avx512"] / seconds["avx2"] if "avx512" in seconds else None
        return {"Case": case.name, **seconds, "Speed of avx2 / avx512": ratio}

    print_table("CPU levels (seconds)", map(row, selection.cases(cases.MINING)), least=0.5)


def threads(selection):
    """Two threads against one, with the support lowered until one takes a second."""

    def row(case):
        while (alone := measure(case))["seconds"] < 1 and case.min_support > 1:
            case = case._replace(min_support=int(case.min_support * 0.8))
        runs = {"1 thread": alone, "2 threads": measure(case, n_jobs=2)}
        seconds = _seconds_of_equal_runs(case, runs)
        speedup = seconds["1 thread"] / seconds["2 threads"]
        return {"Case": case.name, "Patterns": alone["patterns"], **seconds, "Speed-up": speedup}

    print_table("Threads (seconds)", map(row, selection.cases(cases.THREADED)), least=1.7)


def files(selection):
    """File in to file out, against SPMF's command line."""
    rows = _races(selection, cases.MINING, peers.COMMAND_LINES, _command_seconds)
    print_table("File in to file out, whole processes (seconds)", rows, mean=10)


def reading(selection):
    """SPMF text, against a Python loop."""

    def row(case):
        path = spmf_file(case.data)
        # Seven calls of a few milliseconds would all fall within one hiccup of the host.
        ours = median_seconds(partial(tm.read_sequences, path), most_runs=101)
        loop = median_seconds(partial(split_and_int, path))
        return {"File": case.data, "tempomine": ours, "Python loop": loop, "Ratio": loop / ours}

    print_table("Reading SPMF text (seconds)", map(row, selection.cases(cases.MINING)), least=15)


def events(selection):
    """From a CSV event log to a database, against DuckDB's own read and sort."""

    def row(name):
        path = write_log(SCRATCH, name)
        ours = median_seconds(partial(read_events, path, threads=1))
        duckdb = median_seconds(partial(read_and_sort, path, threads=1))
        path.unlink()
        return {"Log": name, "tempomine": ours, "DuckDB": duckdb, "Ratio": ours / duckdb}

    names = [name for name in LOGS if name.endswith(".csv") and selection.wants(name)]
    print_table(f"Event logs of {ROWS:,} rows, one thread (seconds)", map(row, names), most=1.5)


def startup(selection):
    """A tiny job, against importing numpy."""
    textbook = Path(__file__).parents[1] / "examples" / "textbook.txt"
    ours = _process_seconds(TEMPOMINE, "mine", textbook, "--min-support", 2, most_runs=21)
    numpy = _process_seconds(sys.executable, "-c", "import numpy", most_runs=21)
    row = {"Case": textbook.name, "tempomine": ours, "import numpy": numpy, "Ratio": ours / numpy}
    print_table("Start-up, whole processes (seconds)", [row], most=2.5)


def scale(selection):
    """Time and memory as databases, sequences and results grow."""

    def growth_row(case):
        run = measure(case)
        return {
            "Case": case.name,
            "Events": run["events"],
            "Patterns": run["patterns"],
            "Seconds": run["seconds"],
            "Working MB": run["peak"] / 1e6,
            "ns / event": run["seconds"] * 1e9 / run["events"],
            "Working bytes / event": run["peak"] / run["events"],
        }

    def result_row(case):
        run = measure(case)
        return {
            "Case": case.name,
            "Patterns": run["patterns"],
            "While mining": run["peak"] / run["patterns"],
            "In the result": run["result"] / run["patterns"],
        }

    print_table("Many sequences", map(growth_row, selection.cases(cases.MANY_SEQUENCES)))
    print_table("Long sequences", map(growth_row, selection.cases(cases.LONG_SEQUENCES)))
    print_table(
        "Bytes per pattern", map(result_row, selection.cases([cases.LARGE_RESULT])), most=16
    )


SUITES = [mining, constraints, matching, levels, threads, files, reading, events, startup, scale]


def split_and_int(path):
    with open(path) as file:
        return [[int(token) for token in line.split()] for line in file]


def _races(selection, among, rivals, run_ours, count_wrong=False):
    """Yield a row for each case. ``run_ours`` returns our seconds and writes ANSWER."""
    rivals = selection.peers(rivals)
    for case in selection.cases(among):
        ours = run_ours(case)
        lines = (line.split("#SUP:") for line in ANSWER.read_text().splitlines())
        answer = {pattern: int(support) for pattern, support in lines}
        outcomes = peers.race(rivals, case, answer, selection.limit)
        counted = [s for s, remark in outcomes.values() if s and (count_wrong or not remark)]
        yield {
            "Case": case.name,
            "Patterns": len(answer),
            **{peer.name: _cell(*outcomes[peer.name]) for peer in rivals},
            "tempomine": ours,
            "Ratio": min(counted) / ours if counted else None,
        }


def _cell(seconds, remark):
    return f"{figure(seconds)} ({remark})" if seconds and remark else remark or seconds


def _mining_seconds(case):
    case.mine(database(case.data)).write(ANSWER)
    return measure(case)["seconds"]


def _command_seconds(case):
    options = ["--min-support", case.min_support, "--n-jobs", 1, "-o", ANSWER]
    return _process_seconds(TEMPOMINE, "mine", spmf_file(case.data), *options)


def _process_seconds(*command, **runs):
    run = partial(subprocess.run, [*map(str, command)], check=True, capture_output=True)
    return median_seconds(run, **runs)


def _seconds_of_equal_runs(case, runs):
    if len({tuple(run["checksums"]) for run in runs.values()}) > 1:
        sys.exit(f"{case.name}: the patterns differ among {', '.join(runs)}.")
    return {name: run["seconds"] for name, run in runs.items()}
