"""Scoring, predicting, sampling and comparing with a Markov chain."""

import math
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...data.database import SequenceDatabase
from ...data.flat import offsets_of
from ...data.vocabulary import label_array
from ...runtime.errors import InputError, InputTypeError
from ...runtime.memory import require_room
from ...runtime.options import one_of, whole_number
from ...runtime.seeds import generator
from .. import walks
from ..answers import by_run, by_sequence, by_step, each, joined
from ..parts import opened
from ..steps import Offsets, place, sequence_name
from . import _windows
from ._automaton import Sampler
from .analysis import Analysis
from .model import GAPS
from .prediction import Endings, next_probabilities
from .scoring import log_likelihoods, split

if TYPE_CHECKING:
    from ..hmm.segments import Segments

_BLOCK = 1 << 18  # Ctrl-C is seen between blocks.
_UNDEFINED = "is impossible under both chains, so it has no log-odds. Fit them with smoothing."


class Windows(NamedTuple):
    """For each window: the position of its sequence, where it starts in that, and its log-odds."""

    sequence: NDArray[np.int64]
    start: NDArray[np.int64]
    log_odds: NDArray[np.float64]


class MarkovChain(Analysis):
    """Each symbol depends on the ``order`` before it. ``"bic"`` or ``"aic"`` chooses the order.

    ``smoothing`` is added to every count of a context that has any; a context with none backs off
    to the next lower order. With ``begin``, the first steps of sequences have counts of their own;
    without it, they follow the lower orders. With ``end``, the end is an outcome like a symbol.

    With ``gaps="exact"``, scores sum over every value of a missing symbol, and with ``"restart"``
    they go on after it with an empty context. ``"auto"`` sums, but a chain fitted to data with
    gaps restarts in a sequence whose sum is 0. A symbol that the chain lacks is missing if
    ``unknown="missing"``.

    >>> chain = MarkovChain().fit("abaabbab")
    >>> chain.transmat_.round(2)
    array([[0.25, 0.75],
           [0.67, 0.33]])
    >>> print(np.exp(chain.score("aba")).round(6))
    0.5
    """

    def score(self, X: Any, lengths: Any = None) -> float:
        """Return the natural log of the probability of all sequences."""
        return float(sum(each(self, MarkovChain._score, split([self], X, lengths), lengths)))

    def score_sequences(self, X: Any, lengths: Any = None) -> NDArray[np.float64]:
        """Return each sequence's log-probability: -inf if it is impossible."""
        return np.asarray(
            by_sequence(self, MarkovChain._scores, split([self], X, lengths), lengths)
        )

    def surprise(self, X: Any, lengths: Any = None) -> NDArray[np.float64]:
        """Return -log P(symbol | those before it) for each step. Ending is not a step."""
        return np.asarray(
            by_step(self, MarkovChain._surprise, split([self], X, lengths), lengths, np.float64)[1]
        )

    def aic(self, X: Any, lengths: Any = None) -> float:
        """Return Akaike's information criterion; lower is better."""
        return 2 * (self._penalised() - self.score(X, lengths))

    def bic(self, X: Any, lengths: Any = None) -> float:
        """Return the Bayesian information criterion; lower is better."""
        observed = sum(each(self, MarkovChain._n_observed, X := opened(X), lengths))
        return self._penalised() * math.log(max(observed, 2)) - 2 * self.score(X, lengths)

    def predict_next_proba(self, X: Any, lengths: Any = None) -> NDArray[np.float64]:
        """Return a row for each sequence: P(next symbol). With an end, the rest of 1 is ending."""
        parts = [*each(self, MarkovChain._endings, X, lengths)]
        return next_probabilities(parts, len(self.states_))

    def predict_next(self, X: Any, lengths: Any = None) -> NDArray[Any]:
        """Return the most probable next symbol of each sequence."""
        return self.rank_next(X, lengths, k=1)[0][:, 0]

    def rank_next(
        self, X: Any, lengths: Any = None, *, k: int = 5
    ) -> tuple[NDArray[Any], NDArray[np.float64]]:
        """Return each sequence's ``k`` next symbols, best first, and their probabilities."""
        k = min(whole_number("k", k, 1), len(self.states_))
        ranked = (x.likeliest(k) for x in each(self, MarkovChain._endings, X, lengths))
        best, chances = map(joined, zip(*ranked, strict=True))
        return self.states_[best], chances

    def sample(self, n_samples: int | None = None, random_state: Any = None) -> NDArray[Any]:
        """Return a sequence of ``n_samples`` symbols, or fewer if it ends; None lets it end."""
        return np.asarray(self.states_[self._drawn(1, n_samples, random_state)[0]])

    def sample_sequences(
        self, n_sequences: int, length: int | None = None, random_state: Any = None
    ) -> SequenceDatabase:
        """Return ``n_sequences`` sequences as ``sample`` draws them."""
        codes, lengths = self._drawn(
            whole_number("n_sequences", n_sequences, 0), length, random_state
        )
        return self._learned.alphabet.database(codes, offsets_of(lengths))

    def log_odds(self, null: "MarkovChain", X: Any, lengths: Any = None) -> NDArray[np.float64]:
        """Return log P(sequence | this chain) - log P(sequence | ``null``) for each sequence."""
        method = partial(MarkovChain._log_odds, null=_chain(null))
        return np.asarray(by_sequence(self, method, split([self, null], X, lengths), lengths))

    def window_log_odds(
        self, null: "MarkovChain", X: Any, lengths: Any = None, *, window: int, step: int = 1
    ) -> Windows:
        """Return the log-odds of ``window`` steps, at every ``step``-th start in each sequence.

        Each step keeps its real context, also from before the window. The first steps of a
        sequence, which lack a whole context, count as 0.
        """
        step = whole_number("step", step, 1)
        method = partial(MarkovChain._spaced, null=_chain(null), window=window, step=step)
        return Windows(*by_run(self, method, split([self, null], X, lengths), lengths))

    def segments(
        self,
        null: "MarkovChain",
        X: Any,
        lengths: Any = None,
        *,
        window: int,
        threshold: float = 0.0,
        name: Any = "segment",
    ) -> "Segments":
        """Return the stretches that windows with log-odds above ``threshold`` cover."""
        from ..hmm.segments import Segments

        if not isinstance(threshold, int | float | np.number) or math.isnan(threshold):
            raise InputError(f"threshold must be a number, not {threshold!r:.60}.")
        method = partial(MarkovChain._covered, null=_chain(null), window=window, least=threshold)
        X = opened(X)
        sequence, start, end = by_run(self, method, split([self, null], X, lengths), lengths)
        ids = X.ids if isinstance(X, SequenceDatabase) else None
        return Segments(sequence, start, end, np.zeros_like(start), label_array([name]), ids)

    def _penalised(self) -> float:
        return float(n) if (n := self.n_parameters_) < 1e300 else math.inf

    def _score(self, X: Any, lengths: Any) -> float:
        return float(self._run(X, lengths)[0].sum())

    def _scores(self, X: Any, lengths: Any) -> NDArray[np.float64]:
        return self._run(X, lengths)[0]

    def _surprise(self, X: Any, lengths: Any, out: Any = None) -> tuple[float, NDArray[np.float64]]:
        return 0.0, self._run(X, lengths, by_step=True, out=out)[0]

    def _n_observed(self, X: Any, lengths: Any) -> int:
        codes = self._current().alphabet.encode(X, lengths, self.unknown)[0]
        return int(np.count_nonzero(codes >= 0))

    def _log_odds(self, X: Any, lengths: Any, null: "MarkovChain") -> NDArray[np.float64]:
        with np.errstate(invalid="ignore"):
            odds = self._scores(X, lengths) - null._scores(X, lengths)
        for index in np.flatnonzero(np.isnan(odds))[:1]:
            raise InputError(f"The {sequence_name(X, index)} {_UNDEFINED}")
        return odds

    def _spaced(
        self, X: Any, lengths: Any, null: "MarkovChain", window: int, step: int
    ) -> tuple[Any, ...]:
        sums, offsets = self._windows(null, X, lengths, window)
        step = min(step, len(sums) + 1)
        sizes = -(-np.diff(offsets) // step)
        sequence = np.repeat(np.arange(len(sizes)), sizes)
        start = (np.arange(len(sequence)) - offsets_of(sizes)[sequence]) * step
        return sequence, start, sums[offsets[sequence] + start] if step > 1 else sums, len(sizes)

    def _covered(
        self, X: Any, lengths: Any, null: "MarkovChain", window: int, least: float
    ) -> tuple[Any, ...]:
        sums, offsets = self._windows(null, X, lengths, window)
        above = np.flatnonzero(sums > least)
        window = int(window) if len(sums) else 0  # One that nothing fits may pass 64 bits.
        sequence = np.searchsorted(offsets, above, side="right") - 1
        apart = np.ones(len(above) + 1, np.bool_)
        apart[1:-1] = (np.diff(above) > window) | (np.diff(sequence) > 0)
        first, last = above[apart[:-1]], above[apart[1:]]
        sequence = sequence[apart[:-1]]
        start, end = first - offsets[sequence], last - offsets[sequence] + window
        return sequence, start, end, len(offsets) - 1

    def _run(
        self, X: Any, lengths: Any, by_step: bool = False, out: Any = None
    ) -> tuple[NDArray[np.float64], Offsets]:
        learned, gaps = self._current(), one_of("gaps", self.gaps, GAPS)
        codes, offsets = learned.alphabet.encode(X, lengths, self.unknown)
        steps = np.zeros(len(codes)) if by_step and out is None else out
        score = partial(log_likelihoods, learned.automaton, codes, offsets)
        totals = score(gaps != "restart", self.n_jobs, steps)
        # The fit counted no step across its own gaps, so it may know no way over them.
        lost = totals == -np.inf
        if gaps == "auto" and lost.any() and codes.min(initial=0) < 0 and learned.saw_gaps:
            again = None if steps is None else np.zeros(len(codes))
            totals[lost] = score(False, self.n_jobs, again)[lost]
            if steps is not None and again is not None:
                np.copyto(steps, again, where=np.repeat(lost, np.diff(offsets)))
        return totals if steps is None else steps, offsets

    def _endings(self, X: Any, lengths: Any) -> Endings:
        learned, gaps = self._current(), one_of("gaps", self.gaps, GAPS)
        codes, offsets = learned.alphabet.encode(X, lengths, self.unknown)
        return Endings.of(learned.automaton, codes, offsets, gaps != "restart", self.n_jobs)

    def _drawn(self, n_sequences: int, length: int | None, random_state: Any) -> tuple[Any, Any]:
        chain = self._current().automaton
        if length is None and not chain.trie.has_end:
            raise InputError("A chain without an end needs the number of steps to sample.")
        longest = -1 if length is None else whole_number("The number of steps", length, 0)
        rng = generator(self.random_state if random_state is None else random_state)
        least_steps = 0 if chain.trie.has_end else longest
        require_room(8 * n_sequences * (1 + least_steps), "The sample")
        if longest == 0:
            return np.empty(0, np.int32), np.zeros(n_sequences, np.int64)
        sampler, size = Sampler(chain, self._learned.rows.running_sums, n_sequences, longest), 64
        parts = [sampler.draw(np.empty(0))]
        while sampler.left:
            parts.append(sampler.draw(rng.random(size := min(4 * size, _BLOCK))))
            if length is None and sampler.length > walks.MAX_OPEN_STEPS:
                raise walks.endless()
        codes, lengths = zip(*parts, strict=True)
        return np.concatenate(codes), np.concatenate(lengths)

    def _windows(
        self, null: "MarkovChain", X: Any, lengths: Any, window: int
    ) -> tuple[NDArray[np.float64], Offsets]:
        """Return the log-odds of all windows, and the offsets of each sequence's among them."""
        window = whole_number("window", window, 1)
        steps, offsets = null._run(X, lengths, by_step=True)
        with np.errstate(invalid="ignore"):
            steps -= self._surprise(X, lengths)[1]
        sizes = np.diff(offsets)
        for step in range(max(self.order_, null.order_)):
            steps[offsets[:-1][sizes > step] + step] = 0
        window = min(window, len(steps) + 1)
        _windows.slide(steps, offsets, window)
        starts = offsets_of(np.maximum(sizes - window + 1, 0))
        for index in np.flatnonzero(np.isnan(steps[: starts[-1]]))[:1]:
            raise InputError(f"The window from {place(X, starts, index)} {_UNDEFINED}")
        return steps[: starts[-1]], starts


def _chain(null: Any) -> MarkovChain:
    if not isinstance(null, MarkovChain):
        raise InputTypeError(f"The null model must be a MarkovChain, not a {type(null).__name__}.")
    return null
