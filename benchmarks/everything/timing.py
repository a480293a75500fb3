"""Time statements on inputs of each size, in a process that has one core."""

import json
import os
import random
import resource
import signal
import sys
import time
import timeit
import warnings
from contextlib import chdir, suppress
from functools import cache
from pathlib import Path

from benchmarks.everything.inputs import Inputs

ENOUGH = 0.02  # Seconds of calls, of which the fastest counts.
TOO_SLOW = 1  # Seconds of a call that is neither repeated nor given a larger input.
LEAST_CALLS = 3  # The first pays for pages that a virtual machine has never touched.


def cpu_seconds():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def milliseconds(statement, names, limit):
    timer = timeit.Timer(statement, timer=cpu_seconds, globals=names)
    signal.setitimer(signal.ITIMER_REAL, limit)  # A timer of CPU time would coarsen its clock.
    try:
        times = [timer.timeit(1)]
        while sum(times) < ENOUGH or (len(times) < LEAST_CALLS and times[-1] < TOO_SLOW):
            times.append(timer.timeit(1))
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    return 1000 * min(times)


def at_each_size(statement, all_inputs, limit):
    times = [None] * len(all_inputs)
    with suppress(KeyboardInterrupt):
        for size, inputs in enumerate(all_inputs):
            with chdir(inputs.folder):
                names = inputs.names_in(statement)
                if not size:  # Loads the modules and kernels.
                    exec(statement, names)
                times[size] = milliseconds(statement, names, limit)
            if size and times[size] > 1000 * TOO_SLOW:
                break
    return times


if __name__ == "__main__":
    os.sched_setaffinity(0, [random.choice([*os.sched_getaffinity(0)])])
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    warnings.simplefilter("ignore")
    pairs, sizes, limit = json.loads(sys.argv[1])
    all_inputs = [Inputs(n, Path(str(n)).resolve()) for n in sizes]
    timed = cache(lambda statement: statement and at_each_size(statement, all_inputs, limit))
    Path("result.json").write_text(json.dumps([[*map(timed, pair)] for pair in pairs]))
