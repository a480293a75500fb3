"""The families of emissions, with their parameters in the form that the kernels read."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ...runtime.cpu import load_kernel
from . import _columns

if TYPE_CHECKING:
    from . import _densities, _sweep
else:
    _densities = load_kernel(f"{__package__}._densities")
    _sweep = load_kernel(f"{__package__}._sweep")

Floats = NDArray[np.float64]

_LANES = _sweep.N_LANES
_BLOCK_VALUES = 1 << 18  # Ctrl-C is seen between blocks.


class Moments:
    """Sums over the steps for each state and component, weighted by their posteriors.

    ``mass`` counts the steps that are not wholly missing, and ``observed`` those with a value in
    each dimension. ``first`` and ``second`` are of the differences from a Gaussian's current mean;
    for counts, ``first`` is of the counts. Under a full covariance or a multinomial, a value that
    is missing beside others enters by its expectation.
    """

    def __init__(self, sums: Floats, shape: tuple[int, ...], matrices: bool) -> None:
        self.sums, self._shape, self._matrices = sums, shape, matrices

    def __add__(self, other: "Moments") -> "Moments":
        return Moments(self.sums + other.sums, self._shape, self._matrices)

    @property
    def mass(self) -> Floats:
        return self.sums.reshape(*self._shape[:2], -1)[..., 0]

    @property
    def observed(self) -> Floats:
        return self._vectors(0, 1)

    @property
    def first(self) -> Floats:
        return self._vectors(1, 2)

    @property
    def second(self) -> Floats:
        if not self._matrices:
            return self._vectors(2, 3)
        n = self._shape[2]
        lower = self._vectors(2, 2 + n).reshape(*self._shape, n)
        return np.where(np.tri(n, dtype=bool), lower, lower.mT)

    def _vectors(self, start: int, stop: int) -> Floats:
        n_states, n_mixed, n = self._shape
        return self.sums.reshape(n_states, n_mixed, -1)[..., 1 + start * n : 1 + stop * n]


class Table:
    """Symbols, given as codes, with -1 for a missing one, and ``k`` for ``columns[k]``.

    Unsigned codes are unchecked: the recursions raise ``OverflowError`` at one that is no symbol.
    """

    work = 1  # For each step and state, in transitions.

    def __init__(self, probabilities: Floats, columns: NDArray[np.int64] | None = None) -> None:
        self.probabilities = np.ascontiguousarray(probabilities, np.float64)
        self.n_states, self._columns = len(probabilities), columns
        self.n_symbols = probabilities.shape[1] if columns is None else len(columns)
        self._pitch = _sweep.pitch(self.n_states)
        self.n_statistics = (self.n_symbols + 1) * self._pitch
        self._rows: dict[bool, Floats] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Table, (self.probabilities,)  # Another machine may have other registers.

    def narrowed(self, x: NDArray[Any]) -> "tuple[Table, NDArray[np.int32]]":
        """Return a table of just the symbols in ``x``, and ``x`` in its codes."""
        seen, codes = _columns.renumbered(x, self.n_symbols)
        return Table(self.probabilities, seen), codes

    def rows(self, logs: bool) -> Floats:
        if logs not in self._rows:
            least = 0 if logs else _sweep.LEAST_FACTOR
            rows = _columns.laid_out(self.probabilities, self._columns, self._pitch, least)
            if logs:
                with np.errstate(divide="ignore"):
                    np.log(rows, out=rows)
            self._rows.setdefault(logs, rows)  # Another thread may be reading its own by now.
        return self._rows[logs]

    def emitter(self) -> None:
        return None

    def unpack(self, statistics: Floats) -> Floats:
        return _columns.collected(statistics, self._columns, self._pitch, self.probabilities.shape)

    def log_densities(self, x: NDArray[Any]) -> Floats:
        return self.rows(True).reshape(-1, self._pitch)[x + 1, : self.n_states]

    def statistics(self, x: NDArray[Any], states: NDArray[Any]) -> Floats:
        """Return how often each state of a known path emits each symbol."""
        cells = (x.astype(np.int64) + 1) * self._pitch + states
        return self.unpack(np.bincount(cells, minlength=self.n_statistics).astype(np.float64))


class Reals:
    """Rows of real numbers, with NaN for a missing one."""

    n_states: int
    n_statistics: int
    work: int
    _shape: tuple[int, int, int]  # States, components and dimensions.
    _matrices = False

    def emitter(self) -> "_densities.Reals":
        raise NotImplementedError

    def unpack(self, statistics: Floats) -> Moments | None:
        return Moments(statistics, self._shape, self._matrices)

    def log_densities(self, x: Floats) -> Floats:
        emitter, out = self.emitter(), np.empty((len(x), self.n_states))
        for rows, steps in self._blocks(len(x)):
            columns = np.empty((len(steps) // _LANES, self.n_states, _LANES))
            emitter.over_rows(x, steps, columns)
            out[rows] = columns.swapaxes(1, 2).reshape(len(steps), -1)[: rows.stop - rows.start]
        return out

    def statistics(self, x: Floats, states: NDArray[Any]) -> Moments | None:
        """Return the moments of a known path."""
        emitter, statistics = self.emitter(), np.zeros(self.n_statistics)
        for rows, steps in self._blocks(len(x)):
            columns = np.zeros((len(steps) // _LANES, self.n_states, _LANES))
            tiles, lanes = np.divmod(np.arange(rows.stop - rows.start), _LANES)
            columns[tiles, states[rows], lanes] = 1
            emitter.over_rows(x, steps, columns, statistics)
        return self.unpack(statistics)

    def _blocks(self, n_steps: int) -> Iterator[tuple[slice, NDArray[np.int64]]]:
        size = max(_BLOCK_VALUES // self.n_states // _LANES, 1) * _LANES
        for start in range(0, n_steps, size):
            stop = min(start + size, n_steps)
            steps = np.arange(start, stop + (start - stop) % _LANES, dtype=np.int64)
            yield slice(start, stop), np.minimum(steps, stop - 1)


class Given(Reals):
    """The observations are themselves the log-likelihoods, one for each state."""

    work, n_statistics = 20, 0

    def __init__(self, n_states: int) -> None:
        self.n_states = n_states

    def emitter(self) -> "_densities.Reals":
        return _densities.Reals(self.n_states)

    def unpack(self, statistics: Floats) -> None:
        return None


class Poissons(Reals):
    """An independent count in each dimension."""

    _multinomial = False

    def __init__(self, rates: Floats) -> None:
        self._rates = np.ascontiguousarray(rates, np.float64)
        self.n_states, n = rates.shape
        self._shape, self.work = (self.n_states, 1, n), 20 + 4 * n
        self.n_statistics = self.n_states * (1 + 2 * n)

    def emitter(self) -> "_densities.Reals":
        return _densities.Counts(self._rates, self._multinomial)


class Multinomials(Poissons):
    """Counts of categories. The trials of a row are its own sum."""

    _multinomial = True


class Gaussians(Reals):
    """A mixture for each state: ``covariances`` has the shape of ``means``, or an axis more.

    The recursions raise ``OverflowError`` at an observation of a size above ``LARGEST``.
    """

    LARGEST = _densities.LARGEST_REAL

    def __init__(self, means: Floats, covariances: Floats, weights: Floats) -> None:
        self.n_states, n_mixed, n = self._shape = means.shape
        self._matrices = covariances.ndim == 4
        n_second = n * n if self._matrices else n
        self.work = n_mixed * (20 + 3 * n_second)
        self.n_statistics = self.n_states * n_mixed * (1 + 2 * n + n_second)
        self._means = np.ascontiguousarray(means, np.float64)
        self._covariances = np.ascontiguousarray(covariances, np.float64)
        self._log_weights = None
        if n_mixed > 1:
            with np.errstate(divide="ignore"):
                self._log_weights = np.log(weights, dtype=np.float64).ravel()

    @cached_property
    def _factored(self) -> tuple[Floats, Floats, Floats]:
        covariances = self._covariances.reshape(-1, *self._covariances.shape[2:])
        # Inverting the factor of the correlations keeps dimensions in very different units exact.
        deviations = np.sqrt(covariances.diagonal(0, 1, 2))[:, None, :]
        factors = np.linalg.cholesky(covariances / deviations / deviations.mT)
        whiteners = np.ascontiguousarray(np.linalg.inv(factors) * 0.5**0.5 / deviations)
        scales = (factors * deviations).diagonal(0, 1, 2) * (2 * np.pi) ** 0.5
        return covariances, whiteners, -np.log(scales).sum(axis=1)

    def emitter(self) -> "_densities.Reals":
        if self._matrices:
            return _densities.Full(self._means, self._log_weights, *self._factored)
        return _densities.Diagonal(self._means, self._log_weights, self._covariances)


Emissions = Table | Reals
