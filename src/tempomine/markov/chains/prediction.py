"""The states that sequences end in, and the symbols that may come next."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...data import _encoding
from ...data.flat import offsets_of
from ...runtime.memory import require_room
from ..steps import Codes, Offsets
from ._automaton import Automaton
from ._prediction import Predictor
from .scoring import log_likelihoods

_EMPTY = -1  # The state of a sequence without steps.


class Endings(NamedTuple):
    """Each sequence has one state, or after a missing step several, whose masses add up to 1."""

    chain: Automaton
    offsets: Offsets
    states: NDArray[np.int64]
    masses: NDArray[np.float64]

    @staticmethod
    def of(
        chain: Automaton, codes: Codes, offsets: Offsets, exact: bool, n_jobs: int | None
    ) -> "Endings":
        last: list[Any] = []
        log_likelihoods(chain, *_tails(codes, offsets, chain.trie.order), exact, n_jobs, None, last)
        sequences, states, masses = map(np.concatenate, zip(*last, strict=True))
        bounds = offsets_of(np.bincount(sequences))
        states[bounds[:-1][offsets[1:] == offsets[:-1]]] = _EMPTY
        return Endings(chain, bounds, states, masses)

    def likeliest(self, k: int) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
        """Return the ``k`` best symbols and their probabilities. Each state is ranked once."""
        firsts = self.offsets[:-1]
        require_room(32 * len(firsts) * k, "The ranking")
        keys = np.where(np.diff(self.offsets) == 1, self.states[firsts], _EMPTY - 1 - firsts)
        distinct, rows = np.unique(keys, return_inverse=True)
        chosen = np.empty(len(distinct), np.int64)
        chosen[rows] = np.arange(len(rows))
        symbols, chances = Predictor(*self).best(chosen, k)
        return symbols.take(rows, axis=0), chances.take(rows, axis=0)


def next_probabilities(parts: list[Endings], n_symbols: int) -> NDArray[np.float64]:
    """Return one table for the sequences of all ``parts``."""
    bounds = offsets_of(np.array([len(part.offsets) - 1 for part in parts], np.int64))
    require_room(8 * int(bounds[-1]) * n_symbols, "The probabilities")
    table = np.empty((bounds[-1], n_symbols))
    for part, (first, stop) in zip(parts, pairwise(bounds), strict=True):
        Predictor(*part).fill(table[first:stop])
    return table


def _tails(codes: Codes, offsets: Offsets, order: int) -> tuple[Codes, Offsets]:
    """Keep only the last ``order`` steps of a sequence, unless one of them is missing."""
    lengths = np.diff(offsets)
    sizes = np.minimum(lengths, order)
    tails = _encoding.gather(codes, offsets[1:] - sizes, bounds := offsets_of(sizes))
    if tails.min(initial=0) >= 0:
        return tails, bounds
    whole = bounds.searchsorted(np.flatnonzero(tails < 0), "right") - 1
    sizes[whole] = lengths[whole]
    return _encoding.gather(codes, offsets[1:] - sizes, bounds := offsets_of(sizes)), bounds
