"""The probabilities of a chain. A state is the longest context that has counts."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport log
from libc.stdint cimport int32_t, int64_t

from tempomine.markov._walks cimport pick
from tempomine.markov.chains._contexts cimport BEGIN, FIRST, POLL, ROOT, Contexts

import numpy as np

cdef extern from "simd.h" nogil:
    void prefetch(const void* address)

cdef enum:
    LONG_ROW = 128  # Such rows are visited often enough to stay in the cache.


@cython.final
cdef class Automaton:
    def __init__(
        self, Contexts trie not None, const double[::1] counts, double smoothing, bint begin
    ):
        self.trie, self.counts, self.smoothing = trie, counts, smoothing
        cdef int64_t node, size = counts.shape[0]
        cdef int64_t n_contexts = max(trie.parents[size - 1], BEGIN) + 1
        cdef double[::1] totals = np.zeros(n_contexts), floors = np.empty(n_contexts)
        cdef double[::1] chances = np.empty(size)
        cdef int32_t[::1] targets = np.empty(size, np.int32)
        cdef int32_t parent, shorter
        cdef double going_on = 0
        for node in range(FIRST, size):
            totals[trie.parents[node]] += counts[node]
        for node in range(n_contexts):  # Until they are logs, floors hold the divisors, never 0.
            floors[node] = max(totals[node] + smoothing * width(self, node), 5e-324)
        chances[ROOT] = chances[BEGIN] = 1
        targets[ROOT] = targets[BEGIN] = ROOT
        for node in range(FIRST, size):
            parent, shorter = trie.parents[node], targets[trie.suffixes[node]]
            chances[node] = (counts[node] + smoothing) / floors[parent]
            targets[node] = node if node < n_contexts and totals[node] else shorter
            if node % POLL == 0:
                PyErr_CheckSignals()
        self.totals, self.targets = totals, targets
        with np.errstate(divide="ignore"):  # numpy takes several logs at once.
            self.log_probabilities = np.log(chances, out=np.asarray(chances))
        masses = np.asarray(floors)
        if smoothing:
            np.log(np.divide(smoothing, masses, out=masses), out=masses)
        else:
            masses.fill(-np.inf)
        self.floors = floors
        self.start = BEGIN if begin and trie.order and totals[BEGIN] else ROOT
        if self.start == ROOT and trie.has_end:
            for node in range(FIRST, FIRST + trie.n_symbols):
                going_on += counts[node] + smoothing
            self.first_gain = log(1 + (counts[FIRST + trie.n_symbols] + smoothing) / going_on)

    def tabulate(self):
        """Work out every step that has a whole context."""
        cdef int bits = self.trie.bits, n_symbols = self.trie.n_symbols
        cdef int32_t[::1] longer, states = np.full(1, ROOT, np.int32)
        cdef double[::1] table
        cdef int64_t context, cell
        cdef int32_t symbol
        for depth in range(self.trie.order + 1):
            longer = np.zeros(states.shape[0] << bits, np.int32)
            table = np.empty(longer.shape[0])
            for context in range(states.shape[0]):
                for symbol in range(n_symbols):
                    cell = context << bits | symbol
                    longer[cell] = states[context]
                    table[cell] = advance(self, &longer[cell], symbol)
                PyErr_CheckSignals()
            if depth < self.trie.order:
                states = longer
        if not self.has_table:
            self.table, self.table_states, self.has_table = table, states, True

    def locate(self, const int32_t[:, ::1] contexts, origins):
        """Return the state that each row of symbols leads to from one or each of ``origins``."""
        result = np.full(contexts.shape[0], origins, np.int32)
        cdef int32_t[::1] states = result
        cdef int64_t row, step
        for row in range(contexts.shape[0]):
            for step in range(contexts.shape[1]):
                advance(self, &states[row], contexts[row, step])
            if row % POLL == 0:
                PyErr_CheckSignals()
        return result


@cython.final
cdef class Sampler:
    """Draws sequences of at most ``longest`` steps, one after another."""

    cdef Automaton chain
    cdef const double[::1] sums  # running sums of counts, within each row
    cdef int64_t longest
    cdef int32_t state
    cdef readonly int64_t left, length

    def __init__(self, Automaton chain not None, sums, int64_t n_sequences, int64_t longest):
        self.chain, self.sums, self.left, self.longest = chain, sums, n_sequences, longest
        self.state = chain.start

    def draw(self, const double[::1] uniforms):
        """Return the next symbols, and the lengths of the sequences that have ended."""
        cdef Automaton chain = self.chain
        cdef const int32_t* rows = &chain.trie.rows[0]
        cdef int32_t[::1] symbols = np.empty(uniforms.shape[0], np.int32)
        cdef int64_t[::1] lengths = np.empty(uniforms.shape[0], np.int64)
        cdef int64_t used = 0, n_symbols = 0, n_lengths = 0, node
        cdef int32_t symbol, outcomes
        cdef double total, drawn
        while used < uniforms.shape[0] and self.left:
            self.fetch_row()
            total, outcomes = chain.totals[self.state], width(chain, self.state)
            drawn = uniforms[used] * (total + chain.smoothing * outcomes)
            used += 1
            if drawn < total or not chain.smoothing:
                node = pick(&self.sums[0], rows[self.state], rows[self.state + 1], drawn / total)
                symbol, self.state = chain.trie.symbols[node], chain.targets[node]
            else:
                symbol = min(<int32_t>((drawn - total) / chain.smoothing), outcomes - 1)
                advance(chain, &self.state, symbol)
            if symbol < chain.trie.n_symbols:
                symbols[n_symbols] = symbol
                n_symbols += 1
                self.length += 1
            if self.length == self.longest or (self.length and symbol == chain.trie.n_symbols):
                lengths[n_lengths] = self.length
                n_lengths += 1
                self.state, self.length, self.left = chain.start, 0, self.left - 1
        return np.asarray(symbols)[:n_symbols], np.array(lengths[:n_lengths])

    cdef inline void fetch_row(self) noexcept:
        """Ask for the state's whole row at once, since a search would wait for line after line."""
        cdef Contexts trie = self.chain.trie
        cdef int64_t node, first = trie.rows[self.state], last = trie.rows[self.state + 1] - 1
        prefetch(&trie.suffixes[self.state])
        if last - first < LONG_ROW:
            for node in range(first, last + 8, 8):  # Eight sums fill a cache line.
                prefetch(&self.sums[min(node, last)])
                prefetch(&trie.symbols[min(node, last)])
                prefetch(&self.chain.targets[min(node, last)])
