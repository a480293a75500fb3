"""Sweep over each group of sequences forwards and, if need be, back."""

cimport cython
from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int64_t, uint8_t, uint32_t
from libc.string cimport memcpy, memset
from libcpp.atomic cimport atomic

from tempomine.markov._arrays cimport codes_below, doubles, integers, start_of
from tempomine.markov.engine._emitter cimport MAX_TILES, Emitter
from tempomine.markov.engine._feeding cimport add_moments, emit_reals, from_logs
from tempomine.markov.engine._filtering cimport filter_steps, take_logs
from tempomine.markov.engine._forward cimport LOST, any_faint
from tempomine.markov.engine._frames cimport Group, Pass, log_of
from tempomine.markov.engine._grouping cimport WINDOW, sort_by_length, take_longest
from tempomine.markov.engine._numbers cimport (
    FAINT, FLOOR, FULL, LOGS, NEGLIGIBLE, NOTHING, SCALED, SPLIT, Numbers
)
from tempomine.markov.engine._rows cimport Symbols, exchange, pitch_of, write_rows
from tempomine.markov.engine._stepping cimport step_back, step_forward
from tempomine.markov.engine._tiling cimport SEQUENCES, Tiling, aligned_zeros
from tempomine.markov.engine._tracing cimport (
    MASK_BYTES, points_in_masks, points_in_path, trace_back
)
from tempomine.markov.engine._viterbi cimport recentre
from tempomine.runtime._buffer cimport Buffer
from tempomine.runtime._flag cimport Flag, stop_if_set
from tempomine.runtime._lanes cimport (
    LANES, Lanes, below, equal, lane, registers_for, splat, splat_sum, true_bits, where
)

from numpy import zeros

N_LANES = LANES
LEAST_FACTOR = FLOOR


def pitch(size_t n_states):
    """Return the length of a symbol's row in a table."""
    return pitch_of(n_states)


cpdef enum Goal:
    SCORE, FILTER, LOG_ALPHAS, LOG_PRIORS, VITERBI, POSTERIORS, EXPECTATIONS


cdef enum:
    RECENTRING = 4096  # Steps.
    CHUNK_BYTES = 1 << 14
    TABLE_BYTES = 1 << 25


cdef struct Job:
    Goal goal
    const void* x
    size_t row_bytes
    size_t ahead  # See Pass.
    uint32_t bound  # Of symbols that are still to be checked, or 0.
    const int64_t* offsets
    atomic[int]* cancel
    double* scores
    void* rows  # A row of states for each step, or the path.
    double* step_scores
    double* carry
    double* counts  # Of the edges.
    double* emitted


@cython.final
cdef class Sweep:
    """The tables of one layout and one kind of numbers."""

    cdef Pass p
    cdef const Job* job
    cdef Tiling forward, backward
    cdef Emitter emitter
    cdef double* table
    cdef size_t span, chunk, stretch, n_rows
    cdef int64_t room_for  # The length for which this job has made room.
    cdef Lanes shift
    cdef Lanes previous[2]
    cdef Lanes* carried
    cdef Lanes* visits  # Two frames: of first steps and of last steps.
    cdef double* edge_counts
    cdef Buffer[double] frames, tables, checkpoints, edge_memory
    cdef Buffer[int64_t] steps
    cdef Buffer[uint8_t] pointers

    def __init__(self, Tiling forward, Emitter emitter):
        cdef Pass* p = &self.p
        self.forward, self.emitter = forward, emitter
        p.layout, p.numbers, p.forward = forward.layout, forward.numbers, forward.matrix
        p.n_states, p.width, p.half = forward.n_states, forward.width, forward.half
        p.stride = p.half * (2 if p.numbers == SPLIT else 1)
        p.end = <const Lanes*>forward.end
        p.pointer_bytes = 1 if p.n_states <= 256 else 4
        self.span = 1 if p.layout == SEQUENCES else LANES
        self.chunk = MAX_TILES * self.span
        while self.chunk > self.span and self.chunk * p.stride * sizeof(Lanes) > CHUNK_BYTES:
            self.chunk //= 2
        p.prior = <Lanes*>aligned_zeros(&self.frames, (1 + 6 * p.stride + MAX_TILES) * LANES) + 1
        p.beta = p.prior + p.stride
        p.spare = p.beta + p.stride
        self.carried = p.spare + p.stride
        self.visits = self.carried + p.stride
        p.shifts = self.visits + 2 * p.stride
        self.steps.resize(MAX_TILES * LANES)
        p.steps = self.steps.data

    cdef int make_room(self) except -1 nogil:
        """Choose the steps from one checkpoint to the next, and grow the tables for them."""
        cdef Pass* p = &self.p
        cdef size_t n_frames, longest = p.group.longest, n_rows = self.chunk
        cdef size_t row_bytes = p.stride * sizeof(Lanes), wanted = longest
        if self.job.goal == VITERBI:
            row_bytes = MASK_BYTES if points_in_masks(p) else p.width * LANES * p.pointer_bytes
            wanted = longest if points_in_path(p) else TABLE_BYTES // row_bytes
        elif self.job.goal >= POSTERIORS:
            wanted = TABLE_BYTES // row_bytes
            if self.forward.n_values < 96 * p.stride * self.span:  # Cheaper to compute than keep.
                wanted = min(wanted, <size_t>(1024 if p.width > 1 else 256))
        wanted = min(max(wanted, <size_t>sqrt(longest) // 4), longest)
        self.stretch = (wanted + self.chunk - 1) // self.chunk * self.chunk
        if self.job.goal >= VITERBI:
            self.checkpoints.resize(((longest - 1) // self.stretch + 1) * p.stride * LANES)
        if self.job.goal == VITERBI and points_in_path(p):
            p.pointers = <uint8_t*>(<int64_t*>self.job.rows + p.group.first[0])
            p.pointer_pace = sizeof(int64_t)
        elif self.job.goal == VITERBI:
            self.pointers.resize(min(self.stretch, longest) * row_bytes)
            p.pointers, p.pointer_pace = self.pointers.data, row_bytes
        elif self.job.goal >= POSTERIORS:
            n_rows = self.stretch + 1
        n_rows = min(n_rows, registers_for(longest) * LANES + 1)
        if n_rows > self.n_rows:
            self.n_rows = 0
            n_frames = 3 * n_rows + min(n_rows, MAX_TILES * LANES)
            p.priors = <Lanes*>aligned_zeros(&self.tables, (1 + n_frames * p.stride) * LANES) + 1
            p.alphas = p.priors + n_rows * p.stride
            p.emitted = p.alphas + n_rows * p.stride
            p.columns = p.emitted + n_rows * p.stride
            self.n_rows = n_rows
        self.room_for = longest
        return 0

    cdef int run(self, Job* job, const Group* group) except -1 nogil:
        """Do the job for the group, or return LOST before anything is counted."""
        cdef Pass* p = &self.p
        self.job, p.cancel = job, job.cancel
        p.group = group[0]
        p.ahead, p.ahead_pace = job.ahead, job.row_bytes * group.size
        job.ahead += p.ahead_pace * group.longest
        if group.longest != self.room_for or job.goal == VITERBI and points_in_path(p):
            self.make_room()
        if self.begin():
            return LOST
        cdef size_t k, frame_bytes = p.stride * sizeof(Lanes)
        cdef size_t n_stretches = (group.longest - 1) // self.stretch + 1
        for k in range(n_stretches):
            if job.goal >= VITERBI:
                memcpy(&self.checkpoints[k * p.stride * LANES], p.prior, frame_bytes)
            if self.go_forward(k * self.stretch, False):
                return LOST
        self.conclude()
        if job.goal < VITERBI:
            return 0
        for k in reversed(range(n_stretches)):
            if k < n_stretches - 1:
                memcpy(self.carried, p.emitted, frame_bytes)
                memcpy(p.prior, &self.checkpoints[k * p.stride * LANES], frame_bytes)
                self.go_forward(k * self.stretch, True)
                if job.goal != VITERBI:
                    memcpy(p.emitted + self.stretch * p.stride, self.carried, frame_bytes)
            if job.goal == VITERBI:
                trace_back(p, k * self.stretch, self.stretch, <int64_t*>job.rows)
            else:
                self.go_back(k * self.stretch)
        return 0

    cdef bint begin(self) noexcept nogil:
        """Return whether scaled numbers are lost from the start."""
        cdef Pass* p = &self.p
        cdef size_t v
        memcpy(p.prior, self.forward.start, p.stride * sizeof(Lanes))
        self.shift = splat(0)
        self.previous[0] = splat(1 / FULL if p.numbers == SCALED else 1)
        self.previous[1] = splat(0)
        p.final = splat(0)
        p.final_power = splat(0)
        for v in range(p.width):
            p.beta[v] = splat(0)
            if p.numbers == SPLIT:
                p.beta[p.half + v] = splat(NOTHING)
            elif p.numbers == SCALED:
                p.prior[v] *= where(below(splat(0), p.group.lengths), splat(FULL), splat(0))
        if self.job.carry != NULL:
            for v in range(p.width * LANES):
                (<double*>p.prior)[v] = self.job.carry[v] if v < p.n_states else -INFINITY
            from_logs(p, p.prior, p.width, p.half, splat(0))
        return p.numbers == SCALED and any_faint(p.layout, p, p.prior, splat(FAINT * FULL))

    cdef int go_forward(self, int64_t start, bint again) except -1 nogil:
        cdef Pass* p = &self.p
        cdef const Job* job = self.job
        cdef int64_t time = start, stop = min(start + <int64_t>self.stretch, p.group.longest)
        cdef size_t n, row, tile
        cdef bint going_back = job.goal >= POSTERIORS and (again or stop == p.group.longest)
        cdef int64_t lead = self.chunk
        if again:  # The stretch before this one is next.
            lead = -<int64_t>self.stretch
        cdef Lanes* emitted
        cdef Lanes shift
        while time < stop:
            stop_if_set(p.cancel)
            n = min(<int64_t>self.chunk, stop - time)
            row = time - start if job.goal == VITERBI or going_back else 0
            emitted = p.emitted + (row * p.stride if job.goal != VITERBI else 0)
            if self.emitter is None:
                self.emit_symbols(time, n, emitted)
            else:
                emit_reals(p, self.emitter, <const double*>job.x, time, n, emitted)
                if self.emitter.strayed:
                    raise OverflowError
            if p.layout != SEQUENCES:
                p.ahead = <size_t>job.x + (p.group.first[0] + time + lead) * job.row_bytes
            if step_forward(p, time, n, row, going_back or SCORE < job.goal < VITERBI):
                return LOST
            if job.goal == FILTER:
                filter_steps(p, time, n, self.previous, job.step_scores)
            elif job.goal == LOG_ALPHAS or job.goal == LOG_PRIORS:
                take_logs(p, n, self.shift, job.goal == LOG_PRIORS)
            if job.goal < VITERBI and job.rows != NULL:
                write_rows(p, time, n, p.alphas, <double*>job.rows)
            time += n
            shift = splat(0)
            for tile in range(self.tiles_of(n)):
                shift += p.shifts[tile]
            if p.layout != SEQUENCES:
                shift = splat_sum(shift)
            if job.goal == VITERBI and time % RECENTRING == 0:
                shift += recentre(p, time)
            self.shift += shift
        return 0

    cdef void emit_symbols(self, int64_t time, size_t n, Lanes* frames) noexcept nogil:
        cdef Pass* p = &self.p
        cdef size_t t
        exchange(False, p, Symbols(self.job.x, self.job.row_bytes, self.table), time, n, frames)
        for t in range(self.tiles_of(n)):
            p.shifts[t] = splat(0)
        for t in range(n if p.numbers == SPLIT else 0):
            from_logs(p, frames + t * p.stride, p.width, p.half, splat(0))

    cdef inline size_t tiles_of(self, size_t n_steps) noexcept nogil:
        """Return the registers of ``shifts`` that count. Viterbi shifts no symbol."""
        if self.job.goal == VITERBI and self.emitter is None:
            return 0
        return n_steps if self.p.layout == SEQUENCES else registers_for(n_steps)

    cdef void conclude(self) noexcept nogil:
        cdef Pass* p = &self.p
        cdef Lanes scores = p.final
        cdef size_t k
        if p.numbers != LOGS:
            scores = log_of(p.final * (1 / FULL if p.numbers == SCALED else 1), p.final_power)
        scores += self.shift
        for k in range(p.group.size):
            self.job.scores[p.group.sequence[k]] = lane(scores, k)
        if self.job.carry != NULL:
            for k in range(p.width):
                p.spare[k] = log_of(
                    p.prior[k] * self.previous[0], p.prior[p.half + k] - self.previous[1]
                )
            memcpy(self.job.carry, p.spare, p.n_states * sizeof(double))

    cdef int go_back(self, int64_t start) except -1 nogil:
        cdef Pass* p = &self.p
        cdef const Job* job = self.job
        cdef size_t n, row = min(<int64_t>self.stretch, p.group.longest - start)
        cdef double* counts = self.edge_counts if job.goal == EXPECTATIONS else NULL
        cdef Lanes* posteriors
        cdef Symbols symbols
        while row > 0:
            stop_if_set(p.cancel)
            n = (row - 1) % (MAX_TILES * self.span) + 1
            row -= n
            step_back(p, start + row, n, row, counts)
            posteriors = p.priors + row * p.stride
            if job.goal == POSTERIORS:
                write_rows(p, start + row, n, posteriors, <double*>job.rows)
                continue
            self.count_visits(start + row, n, posteriors)
            if self.emitter is None:
                symbols = Symbols(job.x, job.row_bytes, job.emitted)
                exchange(True, p, symbols, start + row, n, posteriors)
            else:
                add_moments(
                    p, self.emitter, <const double*>job.x, start + row, n, posteriors, job.emitted
                )
        return 0

    cdef void count_visits(self, int64_t time, int64_t n, const Lanes* posteriors) noexcept nogil:
        cdef Pass* p = &self.p
        cdef int64_t step
        cdef size_t v
        for v in range(p.width if time == 0 else 0):
            self.visits[v] += posteriors[v]
        for step in range(max(p.group.shortest - 1 - time, 0), n):
            if true_bits(equal(p.group.lengths, splat(time + step + 1))):
                for v in range(p.width):
                    self.visits[p.stride + v] += where(
                        equal(p.group.lengths, splat(time + step + 1)),
                        posteriors[step * p.stride + v],
                        splat(0),
                    )

    cdef int start_counting(self) except -1 nogil:
        self.edge_counts = aligned_zeros(&self.edge_memory, self.forward.n_values)
        memset(self.visits, 0, 2 * self.p.stride * sizeof(Lanes))
        return 0

    cdef void hand_in(self, double* counts) noexcept nogil:
        cdef size_t k, state, slot, n = self.p.n_states, n_values = self.forward.n_values
        cdef const Lanes* frame
        cdef double count
        for k in range(self.forward.slots.size):
            slot = self.forward.slots[k]
            if slot < n_values:
                count = self.edge_counts[slot] * self.p.forward.values[slot]
                if count > NEGLIGIBLE and self.p.forward.values[slot] > FLOOR:
                    counts[k] += count
            elif slot < n_values + 2 * n:
                frame = self.visits + (slot - n_values) // n * self.p.stride
                state = (slot - n_values) % n
                if self.p.layout == SEQUENCES:
                    counts[k] += lane(splat_sum(frame[state]), 0)
                else:
                    counts[k] += (<const double*>frame)[state]


@cython.final
cdef class Worker:
    """Runs one task at a time. ``tilings`` is a cache that the workers of a model share."""

    cdef object transitions, emissions
    cdef dict tilings
    cdef Emitter emitter
    cdef list sweeps
    cdef void* ready[6]  # The sweeps that this task has set up.
    cdef double least_occupancy
    cdef Job job
    cdef int64_t order[WINDOW]

    def __init__(self, transitions, emissions, dict tilings, double step_work):
        """``step_work`` is a step's work over that of a step without states."""
        self.transitions, self.emissions, self.tilings = transitions, emissions, tilings
        self.emitter = emissions.emitter()
        self.sweeps = [None] * 6
        # Lanes of sequences pay from about the occupancy at which both layouts do the same work.
        cdef double occupancy = LANES * step_work / (step_work + 8 * LANES)
        self.least_occupancy = min(max(occupancy, 1.5), 0.7 * <double>LANES)

    def run(
        self, int goal, x, offsets, size_t first, size_t stop, Flag cancel, scores, rows=None,
        step_scores=None, carry=None
    ):
        """Work on the sequences ``first:stop``. For expectations, return the sums."""
        cdef Job* job = &self.job
        cdef size_t k, n_edges = len(self.transitions.sources)
        sums = zeros(n_edges + self.emissions.n_statistics) if goal == EXPECTATIONS else None
        job.goal, job.cancel = <Goal>goal, &cancel.state
        job.x = start_of(x, &job.row_bytes)
        job.bound = self.emissions.n_symbols if x.dtype.kind == "u" else 0
        job.offsets, job.scores = integers(offsets), doubles(scores)
        job.rows = start_of(rows, NULL)
        job.step_scores, job.carry, job.counts = doubles(step_scores), doubles(carry), doubles(sums)
        job.emitted = job.counts + (0 if sums is None else n_edges)
        cdef double of_empty = -INFINITY if self.transitions.ends else 0
        for k in range(first, stop):
            job.scores[k] = of_empty
        memset(self.ready, 0, sizeof(self.ready))
        with nogil:
            while first < stop:
                self.run_window(first, min(stop - first, WINDOW))
                first += WINDOW
        if goal == EXPECTATIONS:
            for k in range(6):
                if self.ready[k] != NULL:
                    (<Sweep>self.ready[k]).hand_in(job.counts)
        return sums

    cdef int run_window(self, size_t first, size_t n) except -1 nogil:
        cdef const int64_t* offsets = self.job.offsets + first
        cdef size_t left = sort_by_length(offsets, n, self.order)
        cdef Group group
        if self.job.bound and not codes_below(
            self.job.x, self.job.row_bytes, offsets[0], offsets[n], self.job.bound
        ):
            raise OverflowError
        self.job.ahead = <size_t>self.job.x + offsets[n] * self.job.row_bytes
        while left:
            take_longest(offsets, first, self.order, left, self.least_occupancy, &group)
            self.run_group(&group)
            left -= group.size
        return 0

    cdef int run_group(self, const Group* group) except -1 nogil:
        cdef Goal goal = self.job.goal
        cdef bint by_sequence = group.size > 1
        if goal == VITERBI:
            return (<Sweep>self.sweep(by_sequence, LOGS)).run(&self.job, group)
        if goal != LOG_ALPHAS and goal != LOG_PRIORS and self.job.carry == NULL:
            if (<Sweep>self.sweep(by_sequence, SCALED)).run(&self.job, group) != LOST:
                return 0
        return (<Sweep>self.sweep(by_sequence, SPLIT)).run(&self.job, group)

    cdef void* sweep(self, bint by_sequence, Numbers numbers) except NULL nogil:
        cdef size_t k = 2 * numbers + by_sequence
        if self.ready[k] == NULL:
            with gil:
                self.set_up(k, by_sequence, numbers)
        return self.ready[k]

    cdef int set_up(self, size_t k, bint by_sequence, Numbers numbers) except -1:
        if self.sweeps[k] is None:
            self.sweeps[k] = Sweep(self.tiling(by_sequence, numbers, None), self.emitter)
        cdef Sweep sweep = self.sweeps[k]
        sweep.room_for = 0
        if self.job.goal >= POSTERIORS and sweep.backward is None:
            sweep.backward = self.tiling(by_sequence, numbers, sweep.forward)
            sweep.p.backward = sweep.backward.matrix
        if self.job.goal == EXPECTATIONS:
            sweep.start_counting()
        if self.emitter is None:
            sweep.table = doubles(self.emissions.rows(numbers != SCALED))
        self.ready[k] = <void*>sweep
        return 0

    cdef Tiling tiling(self, bint by_sequence, Numbers numbers, Tiling forward):
        key = 4 * numbers + 2 * by_sequence + (forward is None)
        if key not in self.tilings:
            self.tilings[key] = Tiling(self.transitions, LANES, by_sequence, numbers, forward)
        return self.tilings[key]
