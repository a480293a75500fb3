"""The questions that a model answers."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...data.flat import offsets_of
from ...data.series_set import SeriesSet
from ...runtime.errors import InputError
from ...runtime.memory import require_room
from ...runtime.options import whole_number
from ...runtime.seeds import generator
from ..answers import by_run, by_sequence, by_step, each
from ..engine import Engine, Gaussians
from ..parts import DIVISIBLE, Parts, opened
from ..walks import walks
from .model import Model
from .observations import own_ids, unchecked_rows
from .parameters import Parameters, unexplained
from .paths import path_by_part, state_number
from .segments import Segments, grouping
from .streaming import OnlineFilter
from .values import Floats, Integers, Values, letters

_BLOCK = 1 << 20


class Inference(Model):
    """``X`` is one sequence, several laid end to end with ``lengths``, or a ``SequenceDatabase``.

    A ``pathlib.Path`` stands for a stored database. Results by step are laid end to end too.
    Logarithms are natural.
    """

    algorithm: str
    params: str

    def score(self, X: Any, lengths: Any = None) -> float:
        """Return the log-likelihood of all sequences together; ``-inf`` if one is impossible."""
        return sum(each(self, Inference._score, X, lengths), 0.0)

    def score_sequences(self, X: Any, lengths: Any = None) -> Floats:
        """Return the log-likelihood of each sequence."""
        return by_sequence(self, Inference._scores, X, lengths)  # type: ignore[no-any-return]

    def score_samples(self, X: Any, lengths: Any = None) -> tuple[float, Floats]:
        """Return the results of ``score`` and ``predict_proba``."""
        n = self._n_columns(X)
        return by_step(self, Inference._posteriors, X, lengths, (np.float64, (n,)), n)

    def predict_proba(self, X: Any, lengths: Any = None) -> Floats:
        """Return the probability of each state at each step, given the whole sequence."""
        return self.score_samples(X, lengths)[1]

    def decode(
        self, X: Any, lengths: Any = None, algorithm: str | None = None
    ) -> tuple[float, Integers]:
        """Return a log-probability, and the number of each step's state.

        ``"viterbi"`` gives the likeliest path, and its probability jointly with X. ``"map"`` gives
        the likeliest state of each step, and the sum of the logarithms of their posteriors.
        """
        method = partial(Inference._path, algorithm=algorithm) if algorithm else Inference._path
        width = self._n_columns(X) if (algorithm or self.algorithm) == "map" else 1
        return by_step(self, method, X, lengths, np.int64, width)

    def predict(self, X: Any, lengths: Any = None) -> Integers:
        """Return the path of ``decode``."""
        return self.decode(X, lengths)[1]

    def segments(
        self, X: Any, lengths: Any = None, *, groups: Any = None, algorithm: str | None = None
    ) -> Segments:
        """Return the runs of one state in the decoded path, or of one group of states.

        ``groups`` is a label for each state, or a dictionary from labels to their states. Steps in
        a state that has no group, or the label None, belong to no segment.
        """
        labels, codes = grouping(self._current().states, groups)
        width = self._n_columns(X) if (algorithm or self.algorithm) == "map" else 1
        parts = Parts.of(X, lengths, width)

        def runs(hmm: Inference, X: Any, lengths: Any) -> tuple[Any, ...]:
            _, path, offsets = hmm._decoded(X, lengths, algorithm)
            found = Segments.of_path(path, offsets, labels, codes)
            return found.sequence, found.start, found.end, found.code, len(offsets) - 1

        sequence, start, end, code = by_run(self, runs, parts, None)
        return Segments(sequence, start, end, code, labels, own_ids(parts.whole))

    def score_path(self, X: Any, path: Any, lengths: Any = None) -> float:
        """Return the log-probability of X jointly with ``path``: a state for each step."""
        model, parts = self._current(), Parts.of(X, lengths)
        path_of = path_by_part(path, model.states, model.topology.silent, parts, "path")
        logs = np.append(model.topology.direct_logs.probabilities, -np.inf)

        def joint(hmm: Inference, X: Any, lengths: Any) -> float:
            _, x, offsets = hmm._prepared(X, lengths)
            states = path_of(X, offsets)
            moves = sum(logs[edges].sum() for edges in model.topology.edges_along(states, offsets))
            return float(moves) + model.log_emitted(x, states)

        return float(sum(each(self, joint, parts)))

    def log_emissions(self, X: Any, lengths: Any = None) -> Floats:
        """Return the log-likelihood of each step in each state; 0 where it is missing."""
        return self._table(X, lengths, lambda model, X, x, *_: model.emissions.log_densities(x))

    def log_forward(self, X: Any, lengths: Any = None) -> Floats:
        """Return log P(observations up to and at a step, state at the step)."""
        return self._table(X, lengths, lambda model, X, *steps: model.engine.log_forward(*steps))

    def log_backward(self, X: Any, lengths: Any = None) -> Floats:
        """Return log P(observations after a step, and the end | state at the step)."""
        return self._table(X, lengths, lambda model, X, *x: model.engine.log_backward(*x[:3]))

    def filter(self, X: Any, lengths: Any = None) -> Floats:
        """Return the probability of each state at each step, given the past and present only."""
        return self._table(X, lengths, _filtered, 0.0)

    def online_filter(self) -> OnlineFilter:
        """Return a filter for one sequence that arrives piece by piece."""
        return OnlineFilter(self)

    def surprise(self, X: Any, lengths: Any = None) -> Floats:
        """Return minus the log-likelihood of each step given its past. Anomalies stand out."""
        return by_step(self, Inference._surprise, X, lengths, np.float64)[1]  # type: ignore[no-any-return]

    def forecast(self, X: Any, lengths: Any = None, *, steps: int = 1) -> Floats:
        """Return the probability of each state at each of the ``steps`` after X.

        With ``lengths`` or a database, there is one such table for each sequence.
        """
        return self._current().topology.widened(self._forecast(X, lengths, steps))

    def forecast_observations(self, X: Any, lengths: Any = None, *, steps: int = 1) -> Floats:
        """Like ``forecast``, return each symbol's probability, or else the expected observation."""
        return self._observed(self._forecast(X, lengths, steps))

    def sample(
        self, n_samples: int | None = 1, random_state: Any = None, currstate: Any = None
    ) -> tuple[NDArray[Any], Integers]:
        """Return the observations of one sequence, a row each, and its path.

        ``currstate`` is the first state. With end probabilities the sequence may end sooner, and
        ``n_samples=None`` goes on until it does.
        """
        n_steps = None if n_samples is None else whole_number("n_samples", n_samples, 0)
        x, path, _ = self._sampled(1, n_steps, random_state, currstate)
        symbols = self._current().symbols
        return x if symbols is None else symbols.decode(x)[:, None], path

    def sample_sequences(
        self,
        n_sequences: int,
        length: int | None = None,
        random_state: Any = None,
        currstate: Any = None,
    ) -> Any:
        """Return ``n_sequences`` sequences as ``sample`` draws them, without their paths.

        Symbols come as a ``SequenceDatabase``, and numbers as a ``SeriesSet``.
        """
        if not self._LETTERS:
            raise InputError(f"A {self._kind()} has no observations to draw. sample gives a path.")
        x, _, offsets = self._sampled(n_sequences, length, random_state, currstate)
        if (symbols := self._current().symbols) is not None:
            return symbols.database(x, offsets)
        return SeriesSet.from_flat(x.astype(np.float64, copy=False), offsets)

    def get_stationary_distribution(self) -> Floats:
        """Return each state's share of the steps in the long run.

        Of several stationary distributions, this is the one that ``startprob_`` leads to. A model
        with an end begins again after it.
        """
        from scipy.sparse import csr_array

        from ..chains.long_run import LongRun

        topology = self._moves()
        (sources, targets, weights), outer = topology.direct, len(topology.emitting)
        run = LongRun(csr_array((weights, (sources, targets)), shape=(outer + 1,) * 2))
        shares = run.time_average(np.eye(1, outer + 1, outer)[0])[:outer]
        if not shares.any():
            raise InputError("This model never emits: its only sequence is the empty one.")
        return topology.widened(shares / shares.sum())

    def summary(self) -> dict[str, str | int | float]:
        """Return the facts that ``tempomine info`` shows."""
        model = self._current()
        facts: dict[str, str | int | float] = {"model": self._kind(), "states": model.topology.n}
        if model.topology.has_silent:
            facts["silent states"] = len(model.topology.silent)
        facts["columns" if model.symbols is None else "symbols"] = model.width
        facts["end"] = "yes" if model.topology.ends else "no"
        facts["free parameters"] = self.n_parameters_
        if self._monitor is not None:
            facts["iterations"] = self._monitor.iter
            facts["converged"] = "yes" if self._monitor.converged else "no"
        return facts

    @property
    def n_parameters_(self) -> int:
        """The number of free parameters: not those left out of ``params``, nor structural zeros."""
        counts = self._count_free(self._current()) | self._n_free
        return sum(count for name, count in counts.items() if self._is_free(name))

    def aic(self, X: Any, lengths: Any = None) -> float:
        """Return Akaike's information criterion. Lower is better."""
        return 2 * self.n_parameters_ - 2 * self.score(X, lengths)

    def bic(self, X: Any, lengths: Any = None) -> float:
        """Return the Bayesian information criterion, for the steps that are not missing."""
        X = opened(X)
        return self.n_parameters_ * self._bic_penalty(X, lengths) - 2 * self.score(X, lengths)

    def _bic_penalty(self, X: Any, lengths: Any) -> float:
        return float(np.log(sum(each(self, Inference._n_observed, X, lengths)) or 1))

    def _n_observed(self, X: Any, lengths: Any) -> int:
        x = self._prepared(X, lengths)[1]
        return int(np.count_nonzero(x >= 0 if x.ndim == 1 else ~np.isnan(x).all(axis=1)))

    def _n_columns(self, X: Any) -> int:
        """Return the columns of a table by state, which only a database needs to know."""
        return self._current().topology.n if isinstance(X, DIVISIBLE) else 1

    def _prepared(self, X: Any, lengths: Any) -> tuple[Parameters, Any, Integers]:
        model = self._current()
        x, offsets = self._encode(X, lengths, model.width, model.symbols)
        return model, x, offsets

    def _swept(
        self, sweep: Any, X: Any, lengths: Any, *out: Any
    ) -> tuple[Parameters, Any, Integers, Any]:
        """Return what ``_prepared`` does, and the result of ``sweep``, a method of the engine."""
        model = self._current()
        engine = model.decoder if sweep is Engine.viterbi else model.engine
        if unchecked := self._unchecked(model, X, lengths):
            x, offsets = unchecked
            try:
                return model, x, offsets, sweep(engine, x, offsets, self.n_jobs, *out)
            except OverflowError:
                pass  # The full check says where.
        x, offsets = self._encode(X, lengths, model.width, model.symbols)
        return model, x, offsets, sweep(engine, x, offsets, self.n_jobs, *out)

    def _unchecked(self, model: Parameters, X: Any, lengths: Any) -> tuple[Any, Integers] | None:
        """Return steps for the engine to check. A pass of its own would wait for memory."""
        if type(model.emissions) is not Gaussians:
            return None
        return unchecked_rows(X, lengths, model.width)

    def _score(self, X: Any, lengths: Any) -> float:
        scores = self._scores(X, lengths)
        return scores.item() if len(scores) == 1 else float(scores.sum())

    def _scores(self, X: Any, lengths: Any) -> Floats:
        model, _, offsets, scores = self._swept(Engine.score, X, lengths)
        return model.with_empty(scores, offsets)

    def _posteriors(self, X: Any, lengths: Any, out: Any = None) -> tuple[float, Floats]:
        model, x, offsets, (scores, posteriors) = self._swept(Engine.posteriors, X, lengths, out)
        return model.total(scores, X, x, offsets), model.topology.widened(posteriors)

    def _surprise(self, X: Any, lengths: Any, out: Any = None) -> tuple[float, Floats]:
        model, x, offsets = self._prepared(X, lengths)
        return 0.0, model.engine.surprise(x, offsets, self.n_jobs, out)

    def _table(self, X: Any, lengths: Any, rows: Any, silent: float = -np.inf) -> Floats:
        """Return ``rows(model, X, x, offsets, n_jobs, out)`` of all parts, a column by state."""

        def of_part(hmm: Inference, X: Any, lengths: Any, out: Any = None) -> tuple[float, Floats]:
            model, x, offsets = hmm._prepared(X, lengths)
            return 0.0, model.topology.widened(rows(model, X, x, offsets, hmm.n_jobs, out), silent)

        n = self._n_columns(X)
        return by_step(self, of_part, X, lengths, (np.float64, (n,)), n)[1]  # type: ignore[no-any-return]

    def _path(
        self, X: Any, lengths: Any, out: Any = None, algorithm: str | None = None
    ) -> tuple[float, Integers]:
        return self._decoded(X, lengths, algorithm, out)[:2]

    def _decoded(
        self, X: Any, lengths: Any, algorithm: str | None, out: Any = None
    ) -> tuple[float, Integers, Integers]:
        algorithm = algorithm or self.algorithm
        if algorithm == "viterbi":
            model, x, offsets, (scores, path) = self._swept(Engine.viterbi, X, lengths, out)
            total = model.total(scores, X, x, offsets, True)
        elif algorithm == "map":
            model, x, offsets, (scores, posteriors) = self._swept(Engine.posteriors, X, lengths)
            model.total(scores, X, x, offsets)
            total, path = float(np.log(posteriors.max(axis=1)).sum()), posteriors.argmax(axis=1)
        else:
            raise InputError(f'algorithm must be "viterbi" or "map", not {algorithm!r}.')
        if model.topology.has_silent:
            for first in range(0, len(path), _BLOCK):
                part = path[first : first + _BLOCK]
                part[:] = model.topology.emitting[part]
        return total, path, offsets

    def _forecast(self, X: Any, lengths: Any, steps: int) -> Floats:
        method = partial(Inference._ahead, steps=steps)
        return by_sequence(self, method, X, lengths, self._n_columns(X))  # type: ignore[no-any-return]

    def _ahead(self, X: Any, lengths: Any, steps: int) -> Floats:
        model, x, offsets = self._prepared(X, lengths)
        steps = whole_number("steps", steps, 1)
        require_room(8 * (len(offsets) - 1) * steps * model.topology.n, "The forecast")
        if lengths is None and own_ids(X) is None:
            stream = OnlineFilter(self)
            block = _BLOCK // model.topology.n + 1
            for first in range(0, len(x), block):
                stream.take(model, x[first : first + block])
            return model.ahead(stream.present, steps)
        filtered = _filtered(model, X, x, offsets, self.n_jobs)
        if not (empty := offsets[1:] == offsets[:-1]).any():
            return model.ahead(filtered[offsets[1:] - 1], steps)
        ahead = np.empty((len(empty), steps, filtered.shape[1]))
        ahead[empty] = model.ahead(None, steps)
        ahead[~empty] = model.ahead(filtered[offsets[1:][~empty] - 1], steps)
        return ahead

    def _observed(self, forecast: Floats) -> Floats:
        """Return the expected observations, given a forecast of the emitting states."""
        expected = self._expected(self._current().emitted)
        require_room(forecast.nbytes // len(expected) * expected.shape[1], "The forecast")
        return forecast @ expected

    def _sampled(
        self, n_sequences: int, length: int | None, random_state: Any, currstate: Any
    ) -> tuple[NDArray[Any], Integers, Integers]:
        """Return observations as the engine takes them, their states, and the offsets."""
        model, count = self._current(), whole_number("n_sequences", n_sequences, 0)
        topology = model.topology
        length = None if length is None else whole_number("length", length, 0)
        rng = generator(self.random_state if random_state is None else random_state)
        start, sources, targets, weights, end = topology.moves()
        step_bytes = 16 + (8 * model.width if model.symbols is None else 8)
        require_room(count * (24 + step_bytes * ((end is None and length) or 0)), "The sample")
        filled = np.ones(count, np.bool_)
        if currstate is not None:
            name = "The first state (currstate)"
            start = 1.0 * (topology.emitting == state_number(model.states, currstate, name))
            if not start.any():
                raise InputError(f"{name} is {currstate!r}, which is a silent state.")
        elif topology.has_silent and end is not None:
            filled = rng.random(count) >= np.exp(topology.log_empty())
        if topology.sparse:
            from scipy.sparse import coo_array

            matrix = coo_array((weights, (sources, targets)), shape=(len(start),) * 2)
        else:
            matrix = np.zeros((len(start),) * 2)
            matrix[sources, targets] = weights
        lengths = np.zeros(count, np.int64)
        path, lengths[filled] = walks(start, matrix, end, int(filled.sum()), length, rng)
        return self._drawn(model, path, rng), topology.emitting[path], offsets_of(lengths)

    def _letter(self, name: str) -> str:
        return self._LETTERS.get(name) or ("s" if name == "startprob_" else "t")

    def _is_free(self, name: str) -> bool:
        return self._letter(name) in letters("params", self.params)

    def _count_free(self, model: Parameters) -> dict[str, int]:
        return model.topology.n_free() | self._count_emitted(model.emitted)

    def _count_emitted(self, emitted: Values) -> dict[str, int]:
        """Return the number of free values in each emission parameter."""
        raise NotImplementedError

    def _expected(self, emitted: Values) -> Floats:
        """Return the expected observation in each emitting state."""
        raise NotImplementedError

    def _drawn(self, model: Parameters, path: Integers, rng: np.random.Generator) -> NDArray[Any]:
        """Return a row, or a symbol's code, for each of the emitting states in ``path``."""
        raise NotImplementedError


def _filtered(
    model: Parameters, X: Any, x: Any, offsets: Integers, n_jobs: int | None, out: Any = None
) -> Floats:
    filtered, log_predictions = model.engine.filter(x, offsets, n_jobs, out)
    if not log_predictions.sum() > -np.inf:
        step = int(np.isfinite(log_predictions).argmin())
        index = int(np.searchsorted(offsets, step, side="right")) - 1
        raise unexplained(X, index, step - int(offsets[index]))
    return filtered
