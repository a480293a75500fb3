"""Shorten series to the means of segments, and those to symbols that patterns can be mined from."""

from functools import lru_cache, partial
from statistics import NormalDist
from string import ascii_lowercase
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

from ..data.arrays import Floats, as_rows
from ..data.database import SequenceDatabase
from ..data.flat import canonical, offsets_of
from ..data.series_set import SeriesSet
from ..runtime.errors import InputError
from ..runtime.memory import require_room
from ..runtime.options import whole_number
from ..runtime.pool import in_batches
from .checks import finite_set
from .scaling import normalised

MAX_ALPHABET = 1 << 16
_FEW_CUTS, _MEANS_WORTH_A_PASS = 31, 256
_ROUNDING = 1e-12  # of a deviation: a mean this near to 0 is 0, whichever way its sum rounded.


def paa(x: ArrayLike, segments: int, axis: int = -1, *, n_jobs: int | None = -1) -> Floats:
    """Return the mean of each of ``segments`` equal parts of each series along ``axis``.

    A sample on a border counts in both parts, by its share in each. NaN stays within its parts.

    >>> paa([1, 3, 5, 7], 2), paa([0, 3, 6], 2)
    (array([2., 6.]), array([1., 5.]))
    """
    rows = as_rows(x, axis)
    means = rows.empty_like(segments := _checked_segments(segments, rows.length))

    def work(part: slice) -> None:
        means[part] = _means(rows.values[part], segments)

    in_batches("averaging", work, len(means), rows.length, n_jobs)
    return rows.restore_shape(means)


def sax(
    x: ArrayLike,
    segments: int,
    alphabet: int = 4,
    axis: int = -1,
    *,
    normalize: bool = True,
    n_jobs: int | None = -1,
) -> NDArray[np.int64]:
    """Return the ``paa`` of each z-normalised series as symbols from 0 to ``alphabet - 1``.

    The symbols are equally likely under a normal distribution. A mean on a breakpoint takes the
    higher one, and so does a constant series. ``normalize=False`` takes ``x`` as normalised.

    >>> sax([1, 2, 3, 4, 5, 6], 3, alphabet=3)
    array([0, 1, 2])
    """
    rows, cuts = as_rows(x, axis, finite=True), _cuts(_checked_alphabet(alphabet))
    segments = _checked_segments(segments, rows.length)
    symbols = np.empty((len(rows.values), segments), np.int64)

    def work(part: slice) -> None:
        series = normalised(rows.values[part]) if normalize else rows.values[part]
        symbols[part] = _n_reached(cuts - _ROUNDING, _means(series, segments))

    in_batches("making symbols", work, len(symbols), rows.length, n_jobs)
    return rows.restore_shape(symbols)


def _n_reached(cuts: NDArray[np.float64], means: Floats) -> NDArray[Any]:
    """Return how many of the rising ``cuts`` each mean reaches."""
    if len(cuts) > min(_FEW_CUTS, means.size // _MEANS_WORTH_A_PASS):
        return np.searchsorted(cuts, means, "right")
    counts = np.full(means.shape, len(cuts), np.uint8)
    for cut in cuts:  # A few passes beat a search, whose branches cannot be foreseen.
        counts -= (means < cut).view(np.uint8)
    return counts


def sax_breakpoints(alphabet: int) -> NDArray[np.float64]:
    """Return the values that part the symbols of ``sax``."""
    return _cuts(_checked_alphabet(alphabet)).copy()


def _checked_alphabet(alphabet: int) -> int:
    return whole_number("alphabet", alphabet, 2, MAX_ALPHABET)


@lru_cache(maxsize=4)
def _cuts(alphabet: int) -> NDArray[np.float64]:
    return np.array([*map(NormalDist().inv_cdf, (np.arange(1, alphabet) / alphabet).tolist())])


def symbol_names(alphabet: int) -> list[Any]:
    """Return letters from ``a``, the lowest, or numbers from 0 where there are too few letters."""
    return [*ascii_lowercase[:alphabet]] if alphabet <= 26 else [*range(alphabet)]


def to_sequences(
    X: Any,
    segments: int | None = None,
    alphabet: int = 4,
    *,
    window: int | None = None,
    step: int | None = None,
    collapse: bool = False,
    normalize: bool = True,
    n_jobs: int | None = -1,
) -> SequenceDatabase:
    """Return the ``sax`` word of each series as a sequence; by default, a symbol for each step.

    With ``window``, each stretch of that length, one every ``step`` (by default, side by side), is
    a sequence, with an id such as ``pump@120``. Several channels give elements such as
    ``(flow=a heat=c)``. ``collapse`` makes one element of a run of equal ones.

    >>> print(to_sequences([[1, 2, 3, 4], [9, 9, 1, 1, 5, 5]], alphabet=3, collapse=True)[1])
    <cab>
    """
    series, alphabet = finite_set(X, "X"), _checked_alphabet(alphabet)
    if window is None and step is not None:
        raise InputError("step is the distance between windows, so it needs window.")
    starts, lengths, ids = series.offsets[:-1], series.lengths, series.ids
    if window is not None:
        window = whole_number("window", window, 1)
        starts, ids = _windows(series, window, window if step is None else step)
        lengths = np.full(len(starts), window)
    if segments is not None:
        segments = _checked_segments(segments, int(lengths.min()))
    offsets = offsets_of(lengths if segments is None else np.full(len(starts), segments))
    width = series.n_channels
    require_room(4 * int(offsets[-1]) * width, "The symbols of all windows")
    symbols = np.empty((offsets[-1], width), np.int32)

    def spell(members: NDArray[np.int64], length: int, part: slice) -> None:
        stretches = sliding_window_view(series.values, length, axis=0)[starts[members[part]]]
        words = sax(stretches, segments or length, alphabet, normalize=normalize, n_jobs=1)
        places = sliding_window_view(symbols, segments or length, axis=0, writeable=True)
        places[offsets[members[part]]] = words

    for length in np.unique(lengths).tolist():
        members = np.flatnonzero(lengths == length)
        work = partial(spell, members, length)
        in_batches("making symbols", work, len(members), length * width, n_jobs)
    if collapse:
        new = np.ones(len(symbols), np.bool_)
        new[1:] = (symbols[1:] != symbols[:-1]).any(axis=1)
        new[offsets[:-1]] = True
        kept = np.flatnonzero(new)
        symbols, offsets = symbols.take(kept, axis=0), kept.searchsorted(offsets).astype(np.int64)
    names, elements = symbol_names(alphabet), None
    if width > 1:
        if len(set(series.channels)) < width:
            raise InputError("Channels of the same name would give the same items. Rename one.")
        names = [f"{channel}={name}" for channel in series.channels for name in names]
        symbols += np.arange(width, dtype=np.int32) * alphabet
        elements = np.arange(0, symbols.size + 1, width)
    numbered = ids.dtype.kind == "i" and np.array_equal(ids, np.arange(len(ids)))
    flat = canonical(names, symbols.ravel(), elements, offsets)
    return SequenceDatabase.from_flat(flat, None if numbered else ids)


def _windows(series: SeriesSet, window: int, step: int) -> tuple[NDArray[np.int64], NDArray[Any]]:
    """Return each whole window's first row in ``series.values``, and its id."""
    if window > (shortest := int(series.lengths.min())):
        raise InputError(f"window is {window:,}, but a series has only {shortest:,} values.")
    step = min(whole_number("step", step, 1), len(series.values))
    counts = (series.lengths - window) // step + 1
    owners = np.repeat(np.arange(len(series)), counts)
    places = (np.arange(len(owners)) - offsets_of(counts)[owners]) * step
    if len(series) == 1:
        return places, places
    names = np.array([f"{id}@" for id in series.ids], object)
    ends = np.array([*map(str, range(0, counts.max() * step, step))], object)
    return series.offsets[owners] + places, names[owners] + ends[places // step]


def _checked_segments(segments: int, length: int) -> int:
    if (segments := whole_number("segments", segments, 1)) > length:
        raise InputError(f"segments is {segments:,}, but a series has only {length:,} values.")
    return segments


def _means(rows: Floats, segments: int) -> Any:
    length = rows.shape[1]
    firsts, remainders = np.divmod(np.arange(segments) * length, segments)
    with np.errstate(invalid="ignore", over="ignore"):
        if not remainders.any():
            parts = rows.reshape(len(rows), segments, -1)
            return np.einsum("ijk->ij", parts, dtype=np.float64) / (length // segments)
        # A part's first sample gives the share that lies before the border to the part before.
        shared = np.flatnonzero(remainders)
        weighted, before = rows.astype(np.float64), remainders[shared] / segments
        given = weighted[:, firsts[shared]] * before
        weighted[:, firsts[shared]] *= 1 - before
        sums = np.add.reduceat(weighted, firsts, axis=1)
        sums[:, shared - 1] += given
        return sums * segments / length
