"""The suites of hidden Markov models, against hmmlearn and dynamax."""

import math
import sys
from functools import partial
from itertools import product

import numpy as np

from tempomine.markov import CategoricalHMM

from .hmm_runs import OPERATIONS, make
from .measure import median_seconds
from .peers import installed_python
from .processes import run_job
from .tables import figure, print_table

STEPS = {2: 1_000_000, 4: 1_000_000, 16: 200_000, 64: 50_000, 256: 12_800}
FAMILIES = ("categorical", "gaussian")
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
TIMEOUT = 600
TURNS = 7


def _ours(*jobs):
    jobs = [{"library": "tempomine", "n_jobs": 1} | job for job in jobs]
    return run_job(sys.executable, "hmm_runs.py", jobs, TIMEOUT, **ONE_THREAD)


def _theirs(*jobs):
    return run_job(installed_python("markov"), "hmm_runs.py", jobs, TIMEOUT, **ONE_THREAD)


def _cases(selection, shapes, transitions=("dense",), steps=STEPS):
    for kind, shape, family, n_states in product(transitions, shapes, FAMILIES, steps):
        name = f"{kind}, {shape}, {family}, {n_states}"
        if selection.wants(name):
            sizes = {"n_states": n_states, "n_steps": steps[n_states]}
            yield name, {"transitions": kind, "shape": shape, "family": family, **sizes}


def _compare(title, cases, rival, operations=OPERATIONS, **targets):
    """``rival`` gives the peer's results for a case. Each cell of a row counts."""

    def rows():
        for name, case in cases:
            ours, theirs = _ours({"case": case, "operations": operations})[0], rival(case)
            cells, ratios = {}, []
            for operation, (seconds, digest) in ours.items():
                their_seconds, their_digest = theirs[operation]
                ratios.append(their_seconds / seconds)
                cells[operation] = f"{figure(seconds * 1e9)} ({figure(ratios[-1])}x)"
                if not math.isclose(digest, their_digest, rel_tol=1e-6, abs_tol=1e-9):
                    raise AssertionError(f"{name}, {operation}: {digest} against {their_digest}")
            yield {"Transitions, shape, emissions, states": name, **cells, "Lowest": ratios}

    print_table(f"{title} (our ns a step, and the ratio)", rows(), **targets)


def _hmmlearn_at_its_best(case):
    job = {"library": "hmmlearn", "case": case}
    trial = job | {"case": case | {"n_steps": case["n_steps"] // 25}}
    scaling, log = _theirs(*(trial | {"implementation": mode} for mode in ("scaling", "log")))
    # The whole job runs in log mode only for the operations where that may be the faster.
    close = [name for name in OPERATIONS if log[name][0] < 1.3 * scaling[name][0]]
    scaling, log = _theirs(
        job | {"implementation": "scaling"}, job | {"implementation": "log", "operations": close}
    )
    return {name: min(found, log.get(name, found)) for name, found in scaling.items()}


def _hmmlearn_in_both_modes(case, operations=OPERATIONS):
    job = {"library": "hmmlearn", "case": case, "operations": operations}
    found = _theirs(job | {"implementation": "scaling"}, job | {"implementation": "log"})
    return {name: min(mode[name] for mode in found) for name in operations}


def hmm(selection):
    """Hidden Markov models against hmmlearn's faster mode, through the same calls."""
    for shape, mean, least in ("ragged", 15, 5), ("long", 6, 3):
        cases = _cases(selection, [shape])
        _compare(f"hmmlearn, {shape}", cases, _hmmlearn_at_its_best, mean=mean, least=least)


def hmm_dynamax(selection):
    """The same against dynamax's compiled kernels, which need equal lengths."""

    def rival(case):
        return _theirs({"library": "dynamax", "case": case})[0]

    _compare("dynamax", _cases(selection, ["equal", "long"]), rival, least=2)
    # dynamax is much quicker for each step while its buffers are small enough to be reused.
    cases = _cases(selection, ["equal"], steps={2: 100_000, 4: 100_000, 16: 20_000, 64: 5_000})
    _compare("dynamax, on a tenth of the steps", cases, rival, least=2)

    def against_blas(name, case):
        job = {"case": case, "operations": ["score", "posteriors"]}
        ours, blas = _ours(job, job | {"library": "BLAS"})
        ratios = {name: ours[name][0] / blas[name][0] for name in ours}
        return {"Case": name, "BLAS, ns a product": blas["score"][0] * 1e9, **ratios}

    cases = _cases(selection, ["equal", "long"], steps={n: STEPS[n] for n in (64, 256)})
    print_table("Our time over that of BLAS's products alone", (against_blas(*x) for x in cases))


def hmm_log(selection):
    """Models that need log space, against hmmlearn's log mode."""

    def rival(case):
        return _theirs({"library": "hmmlearn", "implementation": "log", "case": case})[0]

    steps = {2: 200_000, 4: 200_000, 16: 50_000, 64: 20_000}
    cases = [
        *_cases(selection, ["several", "long"], ["left-to-right"], steps),
        *_cases(selection, ["ragged", "long"], ["faint"], steps),
    ]
    _compare("hmmlearn's log mode", cases, rival, least=4)


def hmm_calls(selection):
    """One call on 20 steps against hmmlearn, and a batch on two threads against one."""

    cases = list(_cases(selection, ["long"], steps={4: 20}))
    _compare("20 steps", cases, _hmmlearn_in_both_modes, OPERATIONS[:3], least=10)
    _compare("A whole fit of one iteration on 20 steps", cases, _hmmlearn_in_both_modes, ["EM"])

    def threads(name, case):
        # They take turns, since for seconds on end two virtual cores may share a real one.
        runs = _ours(*[{"case": case}, {"case": case, "n_jobs": 2}] * TURNS)
        ratios = {}
        for operation in OPERATIONS:
            seconds, digests = zip(*(run[operation] for run in runs), strict=True)
            assert len(set(digests)) == 1, "Results differ."
            ratios[operation] = min(seconds[::2]) / min(seconds[1::2])
        return {"Case": name, **ratios, "Lowest": list(ratios.values())}

    cases = _cases(selection, ["ragged"], steps={4: 10_000_000, 64: 500_000})
    print_table("Two threads against one", (threads(*case) for case in cases), least=1.7)


def hmm_symbols(selection):
    """A whole fit of one iteration over 20,000 symbols, against hmmlearn's faster mode."""
    cases = [
        (f"{name}, {n_steps:,} steps", case | {"n_symbols": 20_000})
        for n_steps in (1000, 20_000)
        for name, case in _cases(selection, ["long"], steps=dict.fromkeys((2, 4, 16), n_steps))
        if case["family"] == "categorical"
    ]
    rival = partial(_hmmlearn_in_both_modes, operations=["EM"])
    _compare("20,000 symbols", cases, rival, ["EM"], least=2)


def hmm_generating(selection):
    """Samples against hmmlearn's, and a long forecast against filling an array of its size."""
    cases = _cases(selection, ["equal"], steps={4: 10_000})
    rival = partial(_hmmlearn_in_both_modes, operations=["sample"])
    _compare("200 sequences of 50 steps", cases, rival, ["sample"], least=2)

    def forecast(n_states, steps):
        parameters, x, _ = make(n_states, "categorical", "long", 10)
        model = CategoricalHMM.from_parameters(*parameters.values())
        ours = median_seconds(lambda: model.forecast(x, steps=steps))
        floor = median_seconds(lambda: np.full((steps, n_states), 0.5))
        return {"States": n_states, "Steps": steps, "Seconds": ours, "Over filling": ours / floor}

    sizes = [size for size in ((2, 10**7), (64, 10**6)) if selection.wants("forecast")]
    print_table("Forecasts", (forecast(*size) for size in sizes))


def hmm_scale(selection):
    """Time and memory of one long sequence of bases, as it grows and as a banded model does."""

    def row(method, n_steps, n_states, banded):
        job = [method, n_steps, n_states, banded]
        found = run_job(sys.executable, "hmm_memory.py", job, TIMEOUT)
        return {
            "Call": method,
            "States": f"{n_states:,}{', banded' * banded}",
            "Steps": n_steps,
            "ns a step": found["seconds"] / n_steps * 1e9,
            "Working MB": found["working"] / 1e6,
            "Process MB": found["peak"] / 1e6,
        }

    sizes = [(10**7, 8, False), (10**8, 8, False), (10**5, 500, True), (10**5, 5000, True)]
    jobs = product(("score", "fit", "predict"), sizes)
    rows = (row(method, *size) for method, size in jobs if selection.wants(method))
    print_table("One long sequence", rows, most=2000)


SUITES = [hmm, hmm_dynamax, hmm_log, hmm_calls, hmm_symbols, hmm_generating, hmm_scale]
