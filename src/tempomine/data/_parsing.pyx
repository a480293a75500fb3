"""Parsers of the text formats. Each takes blocks of whole lines and appends to flat arrays.

A parser raises InputError with the cause alone; its ``line`` says where.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memchr, memcmp, memcpy

from tempomine.data._names cimport Names, read_integer
from tempomine.data._words cimport decimal_value, load, places_of
from tempomine.runtime._buffer cimport Buffer, adopt

import json

import numpy as np

from tempomine.runtime.errors import InputError


cdef extern from "simd.h" nogil:
    size_t lowest_bit(uint64_t word)


ctypedef const char* Text

cdef struct Field:
    Text start
    int64_t size

cdef enum:
    OVERREAD = 160  # Bytes that a parser may load past the last newline.
    SMALL_NUMBERS = 10_000_000  # Those of up to seven digits.
    ELEMENT_END = 0x20312D20  # " -1 ", little-endian
    SEQUENCE_END = 0x0A322D  # "-2\n"
    NAMES_BETWEEN_SIGNAL_CHECKS = 1 << 20

cdef uint64_t LINE_END_AND_DIGIT = 0x300A322D20312D20  # " -1 -2\n", then a byte like a digit

PADDING = bytes(OVERREAD)


cdef class Parser:
    cdef readonly int64_t line
    cdef readonly Names names, ids
    cdef Buffer[int32_t] items
    cdef Buffer[int64_t] element_offsets, sequence_offsets, ticks
    cdef int64_t n_elements, element_start
    cdef int64_t earlier_elements, earlier_sequences, earlier_ids  # Those that were taken.
    cdef bint grouped  # Element offsets are kept only once an element has two items.

    def __cinit__(self):
        self.names, self.ids = Names(), Names()
        self.sequence_offsets.push_back(0)

    def expect_many(self):
        self.items.expect_many()

    @property
    def nbytes(self):
        """The size of the sequences and ids that are held."""
        return (
            4 * self.items.size
            + 8 * (self.element_offsets.size + self.sequence_offsets.size + self.ticks.size)
            + 8 * (self.ids.offsets.size + self.ids.slots.size)
            + self.ids.text.size
        )

    def feed(self, bytes block, int64_t start=0, bint until_sequence=False):
        """Parse lines that each end in a bare newline, followed by ``PADDING``, from ``start`` on.

        Return where that ended: with ``until_sequence``, before any line that starts a sequence.
        """
        if not block.endswith(b"\n" + PADDING):
            raise ValueError("A block must end in a newline and the padding.")
        cdef Text first = block
        cdef Text text = first + start
        cdef Text end = first + len(block) - OVERREAD
        # No item is shorter than a byte, so parsers append without a check.
        self.items.reserve(self.items.size + len(block))
        while text < end:
            self.line += 1
            if until_sequence and self.starts_sequence(skip_blanks(text)):
                self.line -= 1
                break
            text = self.parse_line(skip_blanks(text), end) + 1
        return text - first

    def finish(self):
        """Return items, element offsets (or None), sequence offsets, and ticks (or None).

        The parser goes on with no sequences and new ``ids``, but keeps its ``names``.
        """
        cdef size_t n_items = self.items.size, n_ticks = self.ticks.size
        cdef size_t n_offsets = self.sequence_offsets.size
        elements = ticks = None
        if self.grouped:
            elements = adopt(self.element_offsets.release(), self.n_elements + 1, np.int64)
        if n_ticks:
            ticks = adopt(self.ticks.release(), n_ticks, np.int64)
        items = adopt(self.items.release(), n_items, np.int32)
        sequences = adopt(self.sequence_offsets.release(), n_offsets, np.int64)
        self.earlier_elements += self.n_elements
        self.earlier_sequences += n_offsets - 1
        self.earlier_ids += len(self.ids)
        self.n_elements = self.element_start = self.grouped = 0
        self.ids = Names()
        self.sequence_offsets.push_back(0)
        return items, elements, sequences, ticks

    cdef Text parse_line(self, Text text, Text end) except NULL:
        """Parse the line at ``text`` and return its newline."""
        raise NotImplementedError

    cdef bint starts_sequence(self, Text text) except -1:
        """Whether the sequence before the line at ``text`` is over."""
        return True

    @cython.final
    cdef inline int add_code(self, int32_t code) except -1:
        self.items[self.items.size] = code
        self.items.size += 1
        if self.items.size % NAMES_BETWEEN_SIGNAL_CHECKS == 0:
            PyErr_CheckSignals()
        return 0

    @cython.final
    cdef inline int add_name(self, Field name) except -1:
        return self.add_code(self.names.code(name.start, name.size))

    @cython.final
    cdef inline bint end_element(self) except -1:
        """Close the open element and return True, unless it is empty."""
        cdef int64_t size = self.items.size - self.element_start
        if size == 0:
            return False
        if size > 1 and not self.grouped:
            self.start_grouping()
        if self.grouped:
            self.element_offsets.push_back(self.items.size)
        self.n_elements += 1
        self.element_start = self.items.size
        return True

    @cython.final
    cdef int start_grouping(self) except -1:
        cdef int64_t element
        self.grouped = True
        self.element_offsets.resize(self.n_elements + 1)
        for element in range(self.n_elements + 1):
            self.element_offsets[element] = element
        return 0

    @cython.final
    cdef inline int end_sequence(self) except -1:
        self.sequence_offsets.push_back(self.n_elements)
        return 0


@cython.final
cdef class SpmfParser(Parser):
    """``<10> 1 2 -1 <15> 3 -1 -2``. ``directives`` collects the lines that start with ``@``."""

    cdef readonly list directives
    cdef int32_t* small_codes  # One more than the code of each small number, or 0.
    cdef bint has_time
    cdef int64_t time, n_times

    def __cinit__(self):
        self.directives = []
        self.small_codes = <int32_t*>calloc(SMALL_NUMBERS, sizeof(int32_t))  # Paged in on use.
        if not self.small_codes:
            raise MemoryError

    def __dealloc__(self):
        free(self.small_codes)

    cdef Text parse_line(self, Text text, Text end) except NULL:
        cdef Field token
        cdef int64_t number
        if text[0] in b"\n#%@":
            return self.parse_remark(text, line_end(text, end))
        while True:
            if not (self.has_time or self.n_times):
                text = self.parse_usual(skip_blanks(text), end)
                if load(text) & 0xFFFFFF == SEQUENCE_END:
                    self.end_element()
                    self.end_sequence()
                    return text + 2
            token = word_at(skip_blanks(text))
            text = token.start + token.size
            if token.size == 0:
                raise InputError("the sequence does not end in -2. Is the file cut off?")
            if token.start[0] == b"<":
                text = self.parse_time(token)
            elif not read_integer(token.start, token.size, &number) or number < -2:
                self.add_code(self.code_of_huge_number(token))
            elif number >= 0:
                self.add_code(self.code_of(number))
            else:
                self.end_timed_element()
                if number == -2:
                    self.end_sequence()
                    text = skip_blanks(text)
                    if text[0] != b"\n":
                        raise InputError(f"{shown(word_at(text))} follows the -2 that ends a line.")
                    return text

    cdef Text parse_usual(self, Text text, Text end) except NULL:
        """Take items of up to seven digits that are followed by " ", " -1 " or " -1 -2" and a
        newline, and return where anything else starts.

        Where an item stops comes from a bit mask and is only verified here, so that the CPU works
        on several items at once and never has to guess where an element ends.
        """
        cdef const int32_t* small_codes = self.small_codes
        cdef int32_t* items = self.items.data
        cdef int64_t* offsets = NULL
        cdef int64_t n_items = self.items.size, n_elements = self.n_elements, ends
        cdef Text window = text, stop
        cdef uint64_t digits, after, size, minuses = 0, stops = item_stops(window, &minuses)
        cdef int32_t code
        if self.grouped:
            self.element_offsets.reserve(n_elements + (end - text) // 4 + 2)
            offsets = self.element_offsets.data
        elif n_items > self.element_start:
            return text
        while stops:
            stop = window + lowest_bit(stops)
            size = stop - text
            if not 0 < size < 8:
                break
            digits, after = (load(text) ^ 0x3030303030303030ULL) << (64 - 8 * size), load(stop)
            ends = <uint32_t>after == ELEMENT_END
            # Adding 0x76 carries into the top bit of a byte over 9.
            if (digits + 0x7676767676767676ULL | digits) & 0x8080808080808080ULL:
                break
            if not (offsets or ends):
                break
            code = small_codes[decimal_value(digits)]
            items[n_items] = code - 1 if code else self.code_of(decimal_value(digits))
            n_items += 1
            if offsets:
                offsets[n_elements + 1] = n_items
            n_elements += ends
            text = stop + 1 + 3 * ends
            if after & 0xF0FFFFFFFFFFFFFFULL == LINE_END_AND_DIGIT:
                self.sequence_offsets.push_back(n_elements)
                self.line += 1
                text += 3
            stops &= stops - 1
            if not stops:
                window += 64
                stops = item_stops(window, &minuses)
        self.items.size, self.n_elements = n_items, n_elements
        self.element_start = offsets[n_elements] if offsets else n_items
        self.element_offsets.size = n_elements + 1 if offsets else 0
        return text

    cdef int32_t code_of(self, int64_t number) except -1:
        cdef char[20] digits
        cdef int first = 20
        cdef int64_t rest = number
        if number < SMALL_NUMBERS and self.small_codes[number]:
            return self.small_codes[number] - 1
        while rest or first == 20:
            first -= 1
            digits[first] = c"0" + rest % 10
            rest //= 10
        if number >= SMALL_NUMBERS:
            return self.names.code(&digits[first], 20 - first)
        self.small_codes[number] = self.names.add(&digits[first], 20 - first) + 1
        return self.small_codes[number] - 1

    cdef int32_t code_of_huge_number(self, Field token) except -1:
        cdef bytes digits = token.start[:token.size].removeprefix(b"+").lstrip(b"0")
        if not digits.isdigit():
            raise InputError(
                f"{shown(token)} is not an item (a whole number from 0), a <time>, -1 or -2."
            )
        return self.names.code(digits, len(digits))

    cdef Text parse_time(self, Field token) except NULL:
        cdef Text close = <Text>memchr(token.start, c">", token.size)
        if not close or not read_integer(token.start + 1, close - token.start - 1, &self.time):
            raise InputError(f"{shown(token)} is not a time: a whole number such as <10>.")
        if self.has_time or <int64_t>self.items.size > self.element_start:
            raise InputError(f"the time {shown(token)} is not at the start of an element.")
        self.has_time = True
        return close + 1

    cdef int end_timed_element(self) except -1:
        cdef bint first = self.n_elements == self.sequence_offsets[self.sequence_offsets.size - 1]
        if self.end_element() and (self.has_time or self.n_times):
            if self.n_times + self.has_time != self.earlier_elements + self.n_elements:
                raise InputError("some elements have a <time> and some have none.")
            if not first and self.time < self.ticks[self.ticks.size - 1]:
                raise InputError(f"the time <{self.time}> is earlier than the one before it.")
            self.ticks.push_back(self.time)
            self.n_times += 1
        self.has_time = False
        return 0

    cdef Text parse_remark(self, Text text, Text newline) except NULL:
        if memcmp(text, b"@ID=", 4) == 0:
            self.ids.add(text + 4, newline - text - 4)
        elif memcmp(text, b"@ITEM", 5) == 0 or memcmp(text, b"@TIME_", 6) == 0:
            self.directives.append((self.line, text[:newline - text].decode()))
        return newline


@cython.final
cdef class NotationParser(Parser):
    """``<login (search browse)>``, or with ``letters``, ``<a(bc)>``. An id may come before it."""

    cdef bint letters
    cdef bytes unquoted

    def __init__(self, bint letters):
        self.letters = letters

    cdef Text parse_line(self, Text text, Text end) except NULL:
        cdef Field name
        cdef char closer = 0
        cdef int64_t n_ids, n_letters, n_letters_before = 0
        if text[0] in b"\n#":
            return line_end(text, end)
        if text[0] != b"<":
            text = self.parse_id(text)
        text += 1
        while (text := skip_separators(text, c","))[0] != b">" or closer:
            if text[0] in b"({" and not closer:
                closer = c")" if text[0] == b"(" else c"}"
                n_letters_before = 0
                text += 1
            elif closer and text[0] == closer:
                closer = n_letters_before = 0
                self.end_element()
                text += 1
            elif text[0] in b"\n>":
                raise InputError(f'a closing "{chr(closer or c">")}" is missing.')
            elif self.letters and text[0] != b'"':
                text = self.read_name(text, &name)
                n_letters = self.add_letters(name, closer)
                if n_letters_before and n_letters + n_letters_before > 2:
                    raise InputError(MIXED_STYLES)
                n_letters_before = n_letters
            else:
                text = self.read_name(text, &name)
                self.add_name(name)
                if not closer:
                    self.end_element()
        self.end_sequence()
        n_ids = self.earlier_ids + self.ids.offsets.size - 1
        if n_ids and n_ids != self.earlier_sequences + <int64_t>self.sequence_offsets.size - 1:
            raise InputError("some sequences have an id before them and some have none.")
        text = skip_separators(text + 1, c",")
        if text[0] not in b"\n#":
            raise InputError(f'{shown(word_at(text))} follows the ">" that ends a line.')
        return line_end(text, end)

    cdef Text parse_id(self, Text text) except NULL:
        cdef Field name = Field(text, 0)
        cdef Text start = text
        if text[0] == b'"' or is_in_name(text):
            text = skip_separators(self.read_name(text, &name), c",")
        if text[0] != b"<":
            raise InputError(f'a sequence starts with "<", not with {shown(word_at(start))}.')
        name.size -= start[0] != b'"' and name.size > 1 and name.start[name.size - 1] == b":"
        self.ids.add(name.start, name.size)
        return text

    cdef Text read_name(self, Text text, Field* name) except NULL:
        cdef Text start = text
        cdef bint escaped = False
        if text[0] != b'"':
            while is_in_name(text):
                text += 1
            if text == start:
                raise InputError(f"{shown(Field(text, 1))} is out of place.")
            name[0] = Field(start, text - start)
            return text
        text += 1
        while text[0] != b'"':
            if text[0] == b"\n":
                raise InputError("a closing quote is missing.")
            escaped |= text[0] == b"\\"
            text += 1 + (text[0] == b"\\" and text[1] != b"\n")
        name[0] = Field(start + 1, text - start - 1)
        if escaped:
            try:
                self.unquoted = json.loads(start[:text + 1 - start].decode()).encode()
            except (json.JSONDecodeError, UnicodeEncodeError):
                raise InputError(f"{shown(name[0])} has an escape that JSON lacks.") from None
            name[0] = Field(self.unquoted, len(self.unquoted))
        return text + 1

    cdef int64_t add_letters(self, Field run, bint in_element) except -1:
        """Add each letter of ``run`` as an item, or of ``_ab`` as ``_a`` and ``_b``."""
        cdef char[5] name
        cdef bint marked = in_element and run.size > 1 and run.start[0] == b"_"
        cdef int64_t size, index = marked, count = 0
        cdef size_t n_names
        name[0] = c"_"
        while index < run.size:
            size = 1
            while size < 4 and index + size < run.size and run.start[index + size] & 0xC0 == 0x80:
                size += 1
            memcpy(&name[1], run.start + index, size)
            n_names = self.names.offsets.size
            self.add_name(Field(&name[1] - marked, size + marked))
            if self.names.offsets.size > n_names and not name[1:1 + size].decode().isalpha():
                raise InputError(MIXED_STYLES)
            if not in_element:
                self.end_element()
            index += size
            count += 1
        return count


MIXED_STYLES = (
    "this line has longer names, but in earlier lines each letter is an item. Put spaces between "
    'all items, and quote a word that stands alone: <"login">.'
)


cdef class TokenParser(Parser):
    """A line of items for each sequence, quoted as in CSV where needed."""

    cdef char separator  # A space stands for any run of spaces and tabs.
    cdef Buffer[char] unquoted

    def __init__(self, str separator):
        self.separator = ord(separator)

    cdef Text parse_line(self, Text text, Text end) except NULL:
        cdef Field field
        if is_comment(text):
            return line_end(text, end)
        if self.next_field(&text, &field):
            self.parse_fields(&text, field)
        return text

    cdef int parse_fields(self, Text* text, Field field) except -1:
        while True:
            self.add_name(field)
            self.end_element()
            if not self.next_field(text, &field):
                return self.end_sequence()

    @cython.final
    cdef bint next_field(self, Text* cursor, Field* field) except -1:
        """Move past the next field that is not empty, or to the newline and return False.

        A quoted field lasts only until the next call.
        """
        cdef Text text = cursor[0]
        field.size = 0
        while field.size == 0:
            cursor[0] = text = skip_separators(text, self.separator)
            if text[0] == b"\n":
                return False
            if not (text[0] == b'"' and self.read_quoted(cursor, field)):
                field[0] = word_at(text) if self.separator == c" " else self.cell_at(text)
                cursor[0] = text + field.size
            text = cursor[0]
        return True

    @cython.final
    cdef inline Field cell_at(self, Text start) noexcept:
        cdef Text text = start
        while text[0] != self.separator and text[0] != b"\n":
            text += 1
        while is_blank((text - 1)[0]) or (text - start > 2 and blank_size(text - 2) == 2):
            text -= 1 if is_blank((text - 1)[0]) else 2
        return Field(start, text - start)

    @cython.final
    cdef bint read_quoted(self, Text* cursor, Field* field) except -1:
        """Between spaces or tabs, a quote that encloses no whole field is plain text."""
        cdef Text text = cursor[0] + 1
        cdef bint spaced = self.separator == c" "
        if is_blank(self.separator) and is_blank(text[0]):
            return False
        self.unquoted.size = 0
        while text[0] != b"\n" and (text[0] != b'"' or text[1] == b'"'):
            self.unquoted.push_back(text[0])
            text += 1 + (text[0] == b'"')
        if text[0] == b'"':
            text += 1
            while not spaced and text[0] == b" ":
                text += 1
            if text[0] == self.separator or text[0] == b"\n" or (spaced and is_blank(text[0])):
                cursor[0], field[0] = text, Field(self.unquoted.data, self.unquoted.size)
                return True
        if not is_blank(self.separator):
            raise InputError("a quoted item is not closed before the next separator.")
        return False


@cython.final
cdef class BasketParser(TokenParser):
    """cSPADE's ``id time size item...``. Each run of lines with one id becomes a sequence."""

    cdef Buffer[int32_t] owners

    @property
    def nbytes(self):
        return 2 * Parser.nbytes.__get__(self)  # Sorting the lines takes as much again.

    cdef Text parse_line(self, Text text, Text end) except NULL:
        if self.earlier_elements + self.n_elements == 0 and self.is_header(text):
            return line_end(text, end)
        return TokenParser.parse_line(self, text, end)

    cdef bint is_header(self, Text text) except -1:
        cdef Field field
        if is_comment(text):
            return False
        for _ in range(3):
            if not self.next_field(&text, &field):
                return False
        return field.size == 4 and field.start[:4].lower() == b"size"

    cdef int parse_fields(self, Text* text, Field field) except -1:
        cdef int64_t time, size
        cdef int32_t owner = self.ids.code(field.start, field.size)
        time, size = self.next_number(text, "time"), self.next_number(text, "size")
        while self.next_field(text, &field):
            self.add_name(field)
        if <int64_t>self.items.size - self.element_start != size:
            raise InputError(
                f"the size is {size}, but {self.items.size - self.element_start} items follow."
            )
        if self.owners.size == 0 or self.owners[self.owners.size - 1] != owner:
            self.owners.push_back(owner)
            self.end_sequence()
        if self.end_element():
            self.ticks.push_back(time)
        self.sequence_offsets[self.owners.size] = self.n_elements
        return 0

    cdef bint starts_sequence(self, Text text) except -1:
        cdef Field id
        if self.owners.size == 0 or is_comment(text) or not self.next_field(&text, &id):
            return False
        cdef int64_t* last = &self.ids.offsets[self.owners[self.owners.size - 1]]
        if id.size != last[1] - last[0]:
            return True
        return memcmp(id.start, &self.ids.text[last[0]], id.size) != 0

    cdef int64_t next_number(self, Text* text, str what) except? -1:
        cdef Field field
        cdef int64_t number
        if not self.next_field(text, &field):
            raise InputError(f"the {what} is missing: a line has an id, a time, a size and items.")
        if not read_integer(field.start, field.size, &number):
            raise InputError(f"the {what} is {shown(field)}, which is not a whole number.")
        return number

    def release_owners(self):
        """Return the code of each run's id."""
        cdef size_t size = self.owners.size
        return adopt(self.owners.release(), size, np.int32)


cdef inline bint is_comment(Text text) noexcept:
    return text[0] == b"#" and text[1] in b" \t\n#"


@cython.final
cdef class FastaParser(Parser):
    """A ``>`` header, whose first word is the id, then lines of letters."""

    cdef int32_t[256] codes  # One more than the code of each byte, or 0.

    cdef Text parse_line(self, Text text, Text end) except NULL:
        cdef Text newline = line_end(text, end)
        cdef Field name
        if text[0] == b">":
            name = word_at(skip_blanks(text + 1))
            self.ids.add(name.start, name.size)
            self.end_sequence()
        elif text[0] not in b";#\n":
            if self.sequence_offsets.size == 1:
                raise InputError('a sequence comes before any ">" header.')
            while text < newline:
                if self.codes[<uint8_t>text[0]] or self.learn(text):
                    self.add_code(self.codes[<uint8_t>text[0]] - 1)
                text += 1
            self.n_elements = self.items.size
            self.sequence_offsets[self.sequence_offsets.size - 1] = self.n_elements
        return newline

    cdef bint starts_sequence(self, Text text) except -1:
        return text[0] == b">"

    cdef bint learn(self, Text text) except -1:
        """Give a new symbol its code; return False for a blank."""
        if is_blank(text[0]):
            return False
        cdef bytes symbol = text[:1].upper()
        if not (symbol.isalpha() or symbol in b"*-."):
            raise InputError(f"{shown(Field(text, 1))} is not a letter, a gap or a stop.")
        self.codes[<uint8_t>text[0]] = self.names.code(symbol, 1) + 1
        return True


cdef inline uint64_t item_stops(Text window, uint64_t* minuses) noexcept nogil:
    """Return the spaces that do not close a "-1". ``minuses`` carries over from the last window."""
    cdef uint64_t before = minuses[0]
    minuses[0] = places_of(c"-", window)
    return places_of(c" ", window) & ~(minuses[0] << 2 | before >> 62)


cdef inline bint is_blank(char byte) noexcept nogil:
    return byte == c" " or byte == c"\t"


cdef inline int blank_size(Text text) noexcept nogil:
    """Text copied from a page or a slide has no-break spaces, which take two bytes."""
    return 2 if <uint8_t>text[0] == 0xC2 and <uint8_t>text[1] == 0xA0 else is_blank(text[0])


cdef inline bint is_in_name(Text text) noexcept nogil:
    return <uint8_t>text[0] > c" " and text[0] not in b'<>(){},"' and not blank_size(text)


cdef inline Text skip_blanks(Text text) noexcept nogil:
    while blank_size(text):
        text += blank_size(text)
    return text


cdef inline Text skip_separators(Text text, char separator) noexcept nogil:
    while (text := skip_blanks(text))[0] == separator:
        text += 1
    return text


cdef inline Text line_end(Text text, Text end) noexcept nogil:
    return <Text>memchr(text, c"\n", end - text)


cdef inline Field word_at(Text start) noexcept nogil:
    cdef Text text = start
    while not blank_size(text) and text[0] != b"\n":
        text += 1
    return Field(start, text - start)


cdef str shown(Field field):
    text = field.start[:min(field.size, 40)].decode("utf-8", "replace")
    return repr(text + "..." * (field.size > 40))
