"""Read contiguous arrays without typed memoryviews, which cost more than a small model's step."""

from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer
from libc.stdint cimport int64_t, uint32_t, uint64_t

ctypedef fused Unsigned:
    uint32_t
    uint64_t


cdef struct Addend:
    # A number for each place of an array or, if `values` is NULL, one for all.
    const double* values
    double single


cdef inline void* start_of(array, size_t* row_bytes) except? NULL:
    """Return NULL for None. The caller keeps the array alive, and knows its type."""
    cdef Py_buffer view
    if array is None:
        return NULL
    PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS)
    cdef void* data = view.buf
    if row_bytes != NULL:
        row_bytes[0] = view.itemsize * (view.shape[1] if view.ndim == 2 else 1)
    PyBuffer_Release(&view)
    return data


cdef inline double* doubles(array) except? NULL:
    return <double*>start_of(array, NULL)


cdef inline int64_t* integers(array) except? NULL:
    return <int64_t*>start_of(array, NULL)


cdef inline Addend addend_of(value) except *:
    return Addend(NULL, value) if isinstance(value, float) else Addend(doubles(value), 0)


cdef inline double at(Addend addend, size_t place) noexcept nogil:
    return addend.single if addend.values == NULL else addend.values[place]


cdef inline bint codes_below(
    const void* codes, size_t code_bytes, size_t first, size_t stop, uint32_t bound
) noexcept nogil:
    """Whether the codes ``first:stop``, of 4 or 8 bytes each, are all in ``range(bound)``."""
    if code_bytes == 4:
        return each_below(<const uint32_t*>codes + first, stop - first, bound)
    return each_below(<const uint64_t*>codes + first, stop - first, <uint64_t>bound)


cdef inline bint each_below(const Unsigned* codes, size_t size, Unsigned bound) noexcept nogil:
    cdef Unsigned signs = 0
    cdef size_t step
    # A code out of range sets the top bit, itself or in the difference: no comparison, so every
    # CPU level vectorises this.
    for step in range(size):
        signs |= codes[step] | (bound - 1 - codes[step])
    return not signs >> (8 * sizeof(Unsigned) - 1)
