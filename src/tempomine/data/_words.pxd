"""Read text eight bytes at a time, the first in the lowest byte of a word."""

from libc.stdint cimport uint64_t
from libc.string cimport memcpy


cdef extern from *:
    """
    #if defined(__BYTE_ORDER__) && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    #define little_endian __builtin_bswap64
    #else
    #define little_endian(word) (word)
    #endif
    #ifdef __SSE2__
    #include <emmintrin.h>
    #define HAS_BYTE_MASKS 1
    #define byte_mask(byte, text) uint64_t(_mm_movemask_epi8( \\
        _mm_cmpeq_epi8(_mm_loadu_si128((const __m128i *)(text)), _mm_set1_epi8(byte))))
    #else
    #define HAS_BYTE_MASKS 0
    #define byte_mask(byte, text) uint64_t(0)
    #endif
    """
    uint64_t little_endian(uint64_t word) nogil
    const bint HAS_BYTE_MASKS
    uint64_t byte_mask(char byte, const char* text) nogil  # Of 16 bytes.


cdef inline uint64_t load(const char* text) noexcept nogil:
    cdef uint64_t word
    memcpy(&word, text, 8)
    return little_endian(word)


cdef inline uint64_t decimal_value(uint64_t digits) noexcept nogil:
    """Fold eight digits into pairs, fours and then one number."""
    digits = (digits * (1 + (10ULL << 8)) >> 8) & 0x00FF00FF00FF00FFULL
    digits = (digits * (1 + (100ULL << 16)) >> 16) & 0x0000FFFF0000FFFFULL
    return digits * (1 + (10000ULL << 32)) >> 32


cdef inline uint64_t places_of(char byte, const char* text) noexcept nogil:
    """Return a bit for each of 64 bytes of ``text``, set where it is the ASCII ``byte``."""
    cdef uint64_t word, places = 0, low = 0x7F7F7F7F7F7F7F7FULL
    cdef int first
    if HAS_BYTE_MASKS:
        for first in range(0, 64, 16):
            places |= byte_mask(byte, text + first) << first
        return places
    for first in range(0, 64, 8):
        word = load(text + first) ^ 0x0101010101010101ULL * byte
        word = ~((word & low) + low | word | low)  # The top bit of each byte that is 0.
        places |= ((word >> 7) * 0x0102040810204080ULL >> 56) << first
    return places
