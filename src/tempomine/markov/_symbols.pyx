"""Turn labels into codes. ``resolve(label, step)`` decides on a label that has no code yet."""

from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from tempomine.markov._arrays cimport codes_below, start_of

import numpy as np

cdef enum:
    BLOCK = 1 << 18  # Ctrl-C is seen between blocks.
    UNRESOLVED = -2

cdef object empty = np.empty, INT32 = np.dtype(np.int32), INT64 = np.dtype(np.int64)


def whole(int64_t n_steps):
    """Return the offsets of one sequence."""
    offsets = empty(2, INT64)
    offsets[0] = 0
    offsets[1] = n_steps
    return offsets


def offsets_within(const int64_t[:] lengths, int64_t n_steps):
    """Return the offsets of ``lengths``, or None unless they cut ``n_steps`` into sequences."""
    result = empty(lengths.shape[0] + 1, INT64)
    cdef int64_t[::1] offsets = result
    cdef uint64_t total = 0, signs = 0
    cdef int64_t k
    offsets[0] = 0
    for k in range(lengths.shape[0]):
        total += lengths[k]
        signs |= total | lengths[k]
        offsets[k + 1] = total
    return result if total == <uint64_t>n_steps and not signs >> 63 else None


def all_below(codes, uint32_t bound):
    """Whether each of the contiguous int32 or int64 ``codes`` is in ``range(bound)``."""
    cdef size_t code_bytes = 0, size = len(codes)
    cdef const void* data = start_of(codes, &code_bytes)
    cdef bint result
    with nogil:
        result = codes_below(data, code_bytes, 0, size, bound)
    return result


def from_floats(const double[:] values, int32_t bound, resolve):
    """Return the codes of column numbers below ``bound``, with -1 for NaN."""
    result = empty(values.shape[0], INT32)
    cdef int32_t[::1] codes = result
    cdef int64_t step
    cdef double value
    for step in range(values.shape[0]):
        value = values[step]
        if 0 <= value < bound and <int32_t>value == value:
            codes[step] = <int32_t>value
        else:
            codes[step] = -1 if value != value else resolve(value, step)
        if step % BLOCK == 0:
            PyErr_CheckSignals()
    return result


def from_text(str text, dict known, resolve):
    """Return the codes of characters."""
    result = empty(len(text), INT32)
    cdef int32_t[::1] codes = result
    cdef int32_t[256] table
    cdef int64_t step
    cdef uint32_t point
    cdef dict resolved = {}
    for step in range(256):
        table[step] = UNRESOLVED
    for step in range(len(text)):
        point = <Py_UCS4>text[step]
        if point >= 256:
            codes[step] = code_of(text[step], step, known, resolved, resolve)
        else:
            if table[point] == UNRESOLVED:
                table[point] = code_of(text[step], step, known, resolved, resolve)
            codes[step] = table[point]
        if step % BLOCK == 0:
            PyErr_CheckSignals()
    return result


def from_labels(labels, dict known, resolve):
    """Return the codes of a list or a one-dimensional array, with -1 for None and NaN."""
    result = empty(len(labels), INT32)
    cdef int32_t[::1] codes = result
    cdef int64_t first, step
    cdef dict resolved = {}
    for first in range(0, codes.shape[0], BLOCK):
        block = labels[first : min(first + BLOCK, codes.shape[0])]
        step = first
        for label in <list>(block if type(block) is list else block.tolist()):
            if label is None or (isinstance(label, float) and label != label):
                codes[step] = -1
            else:
                codes[step] = code_of(label, step, known, resolved, resolve)
            step += 1
        PyErr_CheckSignals()
    return result


cdef int32_t code_of(label, int64_t step, dict known, dict resolved, resolve) except -2:
    try:
        code = known.get(label)
    except TypeError:
        return resolve(label, step)
    if code is None:
        code = resolved.get(label)
        if code is None:
            code = resolved[label] = resolve(label, step)
    return code


def translate(const int32_t[::1] items, const int32_t[::1] table):
    """Return ``table[items]``."""
    result = empty(items.shape[0], INT32)
    cdef int32_t[::1] codes = result
    cdef int64_t block, step
    for block in range(0, items.shape[0], BLOCK):
        for step in range(block, min(block + BLOCK, items.shape[0])):
            codes[step] = table[items[step]]
        PyErr_CheckSignals()
    return result
