"""The alphabet of a model, which turns labels into flat codes and back."""

from collections.abc import Collection, Iterable, Mapping, Set
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..data.database import SequenceDatabase
from ..data.flat import occurring, read_only
from ..data.vocabulary import Vocabulary, identity, label_array, store_labels, stored_labels
from ..runtime.errors import InputError, InputTypeError
from . import _symbols
from .labels import (
    AMBIGUOUS_BASES,
    MAX_COLUMNS,
    database_labels,
    distinct_labels,
    is_dna,
    is_hashable,
    is_missing,
    is_nested,
    look_up,
    nested_error,
)
from .parts import DIVISIBLE, Parts
from .steps import SEVERAL, Codes, Offsets, database_offsets, offsets_from, place, scanned, steps_of

MISSING = -1

_UNKNOWN = -2
_SURELY_COLUMNS = 1 << 20
_UNSIGNED: dict[Any, Any] = {np.dtype(f"i{size}"): np.dtype(f"u{size}") for size in (4, 8)}


class Alphabet:
    """The symbols of a model, in the order of its columns.

    >>> Alphabet.given(["Rain", "Dry"]).encode(["Dry", None, "Rain"], [1, 2])
    (array([ 1, -1,  0], dtype=int32), array([0, 1, 3]))
    """

    def __init__(self, labels: NDArray[Any], numbered: bool = False) -> None:
        self.labels: NDArray[Any] = read_only(labels)
        self.numbered = numbered or (
            labels.dtype == np.int64 and np.array_equal(labels, np.arange(len(labels)))
        )
        """Whether each symbol is the number of its column."""
        self._size = len(labels)
        self._translation: tuple[Vocabulary, NDArray[np.int32] | None] | None = None

    @staticmethod
    def numbers(n: int) -> "Alphabet":
        """Return the alphabet of the column numbers below ``n``."""
        return _few_numbers(n) if n <= 1024 else Alphabet(np.arange(n, dtype=np.int64), True)

    @classmethod
    def given(cls, labels: Any, name: str = "symbols") -> Self:
        """Return the alphabet of ``labels`` in their order. ``name`` is the parameter's."""
        if isinstance(labels, cls):
            return labels
        if isinstance(labels, Set | Mapping) or not isinstance(labels, Iterable):
            raise InputTypeError(f"{name} must be a list of labels in order, not {labels!r:.80}.")
        if isinstance(labels, Collection) and len(labels) > MAX_COLUMNS:
            raise InputError(f"{name} may hold at most {MAX_COLUMNS:,} labels.")
        array: Any = labels if type(labels) is np.ndarray else np.empty(0)
        if array.dtype == np.int64 and array.ndim == 1 and (array[1:] > array[:-1]).all():
            return cls(array.copy())
        plain = [x.item() if isinstance(x, np.number | np.str_ | np.bool_) else x for x in labels]
        seen = set()
        for label in plain:
            if not is_hashable(label) or (is_missing(label) and not isinstance(label, str)):
                raise InputError(f"{name} holds {label!r:.80}, which cannot be a label.")
            if identity(label) in seen:
                raise InputError(f"{name} holds {label!r:.80} more than once.")
            seen.add(identity(label))
        return cls(label_array(plain))

    @classmethod
    def learn(cls, X: Any, lengths: Any = None, *, columns: bool = True) -> "Alphabet":
        """Return the alphabet of training data: its distinct symbols, sorted.

        Non-negative integers are column numbers, so the alphabet is ``range(largest + 1)``, unless
        ``columns`` is false or they are so far apart that they must be ids.
        """
        if isinstance(X, DIVISIBLE):
            labels = database_labels(Parts.of(X))
            most_columns = 256 + 4 * len(labels)
        else:
            labels = distinct_labels(X, lengths, _SURELY_COLUMNS * columns)
            most_columns = min(_SURELY_COLUMNS + 4 * len(labels), MAX_COLUMNS)
        if len(labels) == 0:
            raise InputError("There is nothing to learn from: X has no observed symbol.")
        if columns and labels.dtype == np.int64 and labels[0] >= 0 and labels[-1] < most_columns:
            return cls.numbers(int(labels[-1]) + 1)
        return cls(labels)

    @classmethod
    def stored(cls, name: str, attributes: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> Self:
        """Return the alphabet that ``store`` put under ``name``."""
        labels = stored_labels(name, attributes, arrays)
        if labels is None:
            labels = [tuple(label) for label in attributes[f"{name} as tuples"]]  # type: ignore[assignment]
        return cls.given(labels, name)

    def store(self, name: str, attributes: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> None:
        """Put the labels into the attributes or the arrays of a stored record."""
        if len(self) and all(type(label) is tuple for label in self.labels):
            store_labels(name, label_array([x for label in self.labels for x in label]), {}, {})
            attributes[f"{name} as tuples"] = self.labels.tolist()
        else:
            store_labels(name, self.labels, attributes, arrays)

    def __len__(self) -> int:
        return self._size

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Alphabet) and self._codes == other._codes

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.labels,)

    def __repr__(self) -> str:
        return f"Alphabet({self.listing()})"

    def code(self, label: Any) -> int | None:
        """Return the column of ``label``, or None if it is not a symbol here."""
        return self._codes.get(identity(label)) if is_hashable(label) else None

    def decode(self, codes: Any) -> NDArray[Any]:
        """Return the labels of ``codes``, none of which is missing."""
        return np.asarray(codes) if self.numbered else self.labels[codes]

    def database(self, codes: NDArray[Any], offsets: Offsets) -> SequenceDatabase:
        """Return sequences of ``codes``, none of which is missing. A tuple becomes one word."""
        labels = [" ".join(map(str, x)) if type(x) is tuple else x for x in self.labels.tolist()]
        return SequenceDatabase.from_arrays(codes, offsets, labels=labels)

    def encode(
        self, X: Any, lengths: Any = None, unknown: str = "error", n_jobs: int | None = 1
    ) -> tuple[Codes, Offsets]:
        """Return a code for each step, -1 where it is missing, and the offsets of the sequences.

        The codes may be the caller's own memory, so they must not be changed.
        """
        if unknown != "error" and unknown != "missing":
            raise InputError(f'unknown must be "error" or "missing", not {unknown!r}.')
        if isinstance(X, SequenceDatabase):
            return self._encode_database(X, lengths, unknown)
        steps = steps_of(X)
        offsets = offsets_from(lengths, len(steps))
        numeric = self.numbered and type(steps) is np.ndarray
        if not self.numbered and self._stands_for_columns(steps):
            return self.numbers(self._size).encode(steps, lengths, unknown, n_jobs)
        if numeric and steps.dtype.kind in "iub":
            codes = np.ascontiguousarray(steps, None if steps.dtype in _UNSIGNED else np.int64)
            if all(scanned(_symbols.all_below, codes, n_jobs, self._size)):
                return codes, offsets
            if unknown == "missing":
                return np.where((codes >= 0) & (codes < self._size), codes, MISSING), offsets

        def resolve(label: Any, step: int) -> int:
            if is_nested(label) and len(label) == 1:
                label = next(iter(label))
            code = self._resolve(label)
            if code == _UNKNOWN and (unknown == "error" or is_nested(label)):
                raise self._refusal(label, place(X, offsets, step))
            return max(code, MISSING)

        if numeric and steps.dtype == np.float64:
            return _symbols.from_floats(steps, self._size, resolve), offsets
        return look_up(steps, self._codes, resolve), offsets

    def unchecked(self, X: Any, lengths: Any) -> tuple[NDArray[Any], Offsets] | None:
        """If ``X`` is an array of columns, do as ``encode`` with no check, and make it unsigned."""
        if not (self.numbered and type(X) is np.ndarray and X.dtype in _UNSIGNED):
            return None
        codes = np.ascontiguousarray(steps_of(X)).view(_UNSIGNED[X.dtype])
        return codes, offsets_from(lengths, len(codes))

    def _stands_for_columns(self, steps: Any) -> bool:
        """Whether ``steps`` are all integers, and the labels all words that none could match."""
        if type(steps) is list and steps and type(steps[0]) is not str:
            items = (x[0] if type(x) is list and len(x) == 1 else x for x in steps)
            integers = all(type(x) is int or isinstance(x, np.integer) for x in items)
        else:
            integers = type(steps) is np.ndarray and steps.dtype.kind in "iu"
        return integers and all(isinstance(label, str) for label in self._codes)

    def _encode_database(
        self, db: SequenceDatabase, lengths: Any, unknown: str
    ) -> tuple[Codes, Offsets]:
        flat = db.flat
        offsets = database_offsets(db, lengths)
        labels, table = flat.vocabulary.labels, self._table(flat.vocabulary)
        if table is None:
            return flat.items, offsets
        if unknown == "error" and _UNKNOWN in table and _UNKNOWN in table[occurring(flat)]:
            step = int((table == _UNKNOWN)[flat.items].argmax())
            label = labels[flat.items[step : step + 1]].tolist()[0]
            raise self._refusal(label, place(db, offsets, step))
        return _symbols.translate(flat.items, np.maximum(table, MISSING)), offsets

    def _table(self, vocabulary: Vocabulary) -> NDArray[np.int32] | None:
        """Return the column of each code, or None if they are the same. Parts share this."""
        if (known := self._translation) is None or known[0] is not vocabulary:
            labels, own, table = vocabulary.labels, self.labels[: len(vocabulary)], None
            if labels.dtype != own.dtype or not np.array_equal(labels, own):
                table = np.array([self._resolve(x, AMBIGUOUS_BASES) for x in labels.tolist()], "i4")
            known = self._translation = vocabulary, table
        return known[1]

    @cached_property
    def _codes(self) -> dict[Any, int]:
        return {identity(label): code for code, label in enumerate(self.labels.tolist())}

    def _resolve(self, label: Any, unread_bases: Set[str] = frozenset()) -> int:
        if (code := self.code(label)) is not None:
            return code
        if is_missing(label):
            return MISSING
        unread = isinstance(label, str) and (label == "N" or label in unread_bases)
        return MISSING if unread and is_dna(self._codes.keys()) else _UNKNOWN

    def _refusal(self, label: Any, where: str) -> InputError:
        if is_nested(label) and not (len(self) and is_nested(self.labels[0])):
            return nested_error(label, where)
        label = int(label) if isinstance(label, float) and label.is_integer() else label
        several = isinstance(label, str) and len(label) > 1 and set(label) <= self._codes.keys()
        advice = SEVERAL if several else 'To skip such symbols, pass unknown="missing".'
        return InputError(
            f"Unknown symbol {label!r:.80} in {where}: the model has {self.listing()}. {advice}"
        )

    def listing(self) -> str:
        if self.numbered and len(self) > 2:
            return f"0 to {len(self) - 1}"
        shown = ", ".join(f"{label!r:.30}" for label in self.labels[:8].tolist())
        return shown if len(self) <= 8 else f"{shown} and {len(self) - 8:,} more"


@lru_cache(maxsize=64)
def _few_numbers(n: int) -> Alphabet:
    return Alphabet(np.arange(n, dtype=np.int64))
