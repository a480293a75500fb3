"""The probability of the next symbol, at a cost that follows the counts and not the alphabet."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int32_t, int64_t
from libcpp.algorithm cimport partial_sort
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from tempomine.markov.chains._automaton cimport Automaton, width
from tempomine.runtime._buffer cimport Buffer

import numpy as np

ctypedef pair[double, int32_t] Candidate  # The negated probability, and the symbol.


@cython.final
cdef class Predictor:
    """Sequence ``k`` ends in one of ``states[offsets[k]:offsets[k + 1]]``, or in -1 if it is empty.

    ``masses`` are the probabilities of those states.
    """

    cdef Automaton chain
    cdef const int64_t[::1] offsets, states
    cdef const double[::1] masses
    # For the sequence in hand, a symbol's probability is ``(counts[symbol] + added) / divisor``.
    cdef double[::1] counts
    cdef double added, divisor
    cdef Buffer[int32_t] counted  # The symbols whose counts are above 0.

    def __init__(self, Automaton chain not None, offsets, states, masses):
        self.chain, self.offsets, self.states, self.masses = chain, offsets, states, masses
        self.counts = np.zeros(chain.trie.n_symbols)

    def fill(self, double[:, ::1] table):
        """``table`` has a row for each sequence, and a column for each symbol."""
        cdef int64_t sequence, place
        cdef double least
        for sequence in range(table.shape[0]):
            self.take(sequence)
            least = self.added / self.divisor
            for place in range(table.shape[1]):
                table[sequence, place] = least
            for place in range(<int64_t>self.counted.size):
                table[sequence, self.counted[place]] = self.probability(self.counted[place])

    def best(self, const int64_t[::1] sequences, int32_t k):
        """Return the ``k`` likeliest symbols of ``sequences``, and their probabilities."""
        cdef int32_t[:, ::1] symbols = np.empty((sequences.shape[0], k), np.int32)
        cdef double[:, ::1] chances = np.empty((sequences.shape[0], k))
        cdef vector[Candidate] found
        cdef int64_t row, place
        cdef int32_t symbol
        for row in range(sequences.shape[0]):
            self.take(sequences[row])
            found.clear()
            for symbol in range(k):  # Ties go to the first, so no later one wins without a count.
                found.push_back(Candidate(-self.probability(symbol), symbol))
            for place in range(<int64_t>self.counted.size):
                if (symbol := self.counted[place]) >= k:
                    found.push_back(Candidate(-self.probability(symbol), symbol))
            partial_sort(found.begin(), found.begin() + k, found.end())
            for place in range(k):
                chances[row, place], symbols[row, place] = -found[place].first, found[place].second
        return np.asarray(symbols), np.asarray(chances)

    cdef inline double probability(self, int32_t symbol) noexcept:
        return (self.counts[symbol] + self.added) / self.divisor

    cdef int take(self, int64_t sequence) except -1:
        cdef int64_t place, first = self.offsets[sequence], stop = self.offsets[sequence + 1]
        cdef int32_t state = self.states[first]
        cdef double smoothing = self.chain.smoothing
        for place in range(<int64_t>self.counted.size):
            self.counts[self.counted[place]] = 0
        self.counted.size, self.added = 0, 0
        if state < 0:  # No sequence ends at its beginning.
            self.divisor = self.add(self.chain.start, 1, 1) + smoothing * self.counts.shape[0]
        elif stop - first == 1:  # One division at the end keeps 3 of 10 at 0.3.
            self.add(state, 1, 1)
            self.divisor = self.total(state)
        else:
            for place in range(first, stop):
                self.add(self.states[place], self.masses[place], self.total(self.states[place]))
            self.divisor = 1
        return 0

    cdef inline double total(self, int32_t state) noexcept:
        return self.chain.totals[state] + self.chain.smoothing * width(self.chain, state)

    cdef double add(self, int32_t state, double mass, double divisor) except -1:
        """Add the counts of symbols after ``state``, scaled, and return their sum."""
        cdef int32_t node, symbol
        cdef double count, total = 0
        for node in range(self.chain.trie.rows[state], self.chain.trie.rows[state + 1]):
            symbol, count = self.chain.trie.symbols[node], self.chain.counts[node] / divisor * mass
            if symbol < self.counts.shape[0] and count > 0:
                if not self.counts[symbol]:
                    self.counted.push_back(symbol)
                self.counts[symbol] += count
                total += count
        self.added += self.chain.smoothing / divisor * mass
        PyErr_CheckSignals()
        return total
