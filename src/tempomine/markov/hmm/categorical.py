"""States that emit one symbol at each step."""

from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from ...runtime.errors import InputError
from ...runtime.memory import require_room
from ...runtime.options import whole_number
from ..distributions import probabilities, updated_rows
from ..engine import Table
from ..labels import MAX_COLUMNS
from ..parts import Parts
from ..steps import place
from ..symbols import MISSING, Alphabet
from ..walks import draw
from .learning import BaseHMM
from .parameters import Parameters
from .seeding import Data, Style, tally
from .training import Steps
from .values import (
    Floats,
    Integers,
    Values,
    pseudocounts,
)

RARE = "<rare>"
"""The symbol that stands for all that are rare in training, or unseen."""


class _Pooling(Alphabet):
    """An alphabet with ``RARE``, to which no symbol is unknown."""

    def _stands_for_columns(self, steps: Any) -> bool:
        return False  # The rare symbols may have been numbers.

    def _resolve(self, label: Any, *unread_bases: Any) -> int:
        code = super()._resolve(label, *unread_bases)
        if code < MISSING and not isinstance(label, list | tuple | set | np.ndarray):
            return super()._resolve(RARE)
        return code


class CategoricalHMM(BaseHMM):
    """An HMM over symbols: state ``i`` emits symbol ``k`` with ``emissionprob_[i, k]``.

    Symbols are column numbers, or the labels in ``symbols``, or those that ``fit`` finds. With
    ``unknown="missing"``, others are skipped. Those that ``fit`` sees fewer than ``min_count``
    times share one column with all that it does not see.

    >>> hmm = CategoricalHMM.from_parameters(
    ...     [0.4, 0.6], [[0.3, 0.7], [0.2, 0.8]], [[0.6, 0.4], [0.4, 0.6]], symbols=["Rain", "Dry"]
    ... )
    >>> print(np.exp(hmm.score(["Dry", "Rain"])).round(6))
    0.232
    """

    _LETTERS: ClassVar = {"emissionprob_": "e"}

    emissionprob_: Floats
    emissionprob_prior: Any
    symbols: Any
    unknown: str
    min_count: int

    def __init__(
        self,
        n_components: int | None = None,
        startprob_prior: Any = 1.0,
        transmat_prior: Any = 1.0,
        *,
        emissionprob_prior: Any = 1.0,
        n_features: int | None = None,
        algorithm: str = "viterbi",
        random_state: Any = None,
        n_iter: int = 10_000,
        tol: float | None = None,
        verbose: bool = False,
        params: str = "ste",
        init_params: str | None = None,
        implementation: str = "log",
        symbols: Any = None,
        unknown: str = "error",
        min_count: int = 1,
        n_init: int = 1,
        pseudocount: float = 0.0,
        states: Any = None,
        silent: Any = None,
        end: bool = False,
        n_jobs: int | None = -1,
    ) -> None:
        self._keep(locals())

    @classmethod
    def from_parameters(
        cls, startprob: Any, transmat: Any, emissionprob: Any, endprob: Any = None, **options: Any
    ) -> Self:
        """Return a model that is ready for use. ``options`` are the constructor's."""
        return cls._built(startprob, transmat, endprob, {"emissionprob_": emissionprob}, options)

    @property
    def symbols_(self) -> NDArray[Any]:
        """The label of each column of ``emissionprob_``."""
        return self._symbol_labels(self._current().width).labels

    def _encode(
        self, X: Any, lengths: Any, width: int | None, symbols: Any
    ) -> tuple[Any, Integers]:
        return symbols.encode(X, lengths, self.unknown, self.n_jobs)  # type: ignore[no-any-return]

    def _unchecked(self, model: Any, X: Any, lengths: Any) -> tuple[Any, Integers] | None:
        return model.symbols.unchecked(X, lengths) if self.unknown == "error" else None

    def _symbol_labels(self, width: int) -> Alphabet:
        if self.symbols is None:
            found = self._found_symbols
            return _pooling(found) if found and len(found) == width else Alphabet.numbers(width)
        labels = _pooling(Alphabet.given(self.symbols))
        if len(labels) != width:
            raise InputError(
                f"symbols has {len(labels)} labels, but the model has {width} columns."
            )
        return labels

    def _symbols_to_fit(self, X: Any, lengths: Any, preset: Values) -> Alphabet:
        min_count = whole_number("min_count", self.min_count, 1)
        if shape := getattr(preset.get("emissionprob_"), "shape", None):
            return self._symbol_labels(shape[-1])
        if self.symbols is not None:
            return _pooling(Alphabet.given(self.symbols))
        found = Alphabet.learn(X, lengths, columns=min_count == 1)
        if min_count > 1:
            counts = sum(Parts.of(X, lengths).map("reading", partial(_seen, found), self.n_jobs))
            common = found.labels[counts >= min_count].tolist()
            found = Alphabet.given([RARE, *(label for label in common if label != RARE)])
        elif self._n_features is not None and found.labels.dtype == np.int64:
            return Alphabet.numbers(whole_number("n_features", self._n_features, 1, MAX_COLUMNS))
        return _pooling(found)

    def _checked_emissions(self, values: Values, n: int) -> Values:
        return {"emissionprob_": probabilities("emissionprob_", values["emissionprob_"], (n, None))}

    def _emissions(self, emitted: Values, width: int) -> Any:
        return Table(emitted["emissionprob_"])

    def _initial_emissions(
        self,
        preset: Values,
        data: Data,
        shape: tuple[int, int],
        rng: np.random.Generator,
        style: Style,
    ) -> Values:
        require_room(8 * shape[0] * shape[1], "The emission probabilities")
        if data.is_labelled:
            return {"emissionprob_": np.full(shape, 1 / shape[1])}
        counts = data.tally(shape[1]) + 0.5
        if style.by_time:
            windows = data.windows(shape[0], rng)
            table = np.array([tally(shape[1], data.take(steps)[0]) for steps in windows])
            table = table + counts / counts.mean() * rng.uniform(1, 2, shape)
        else:
            table = counts * rng.gamma(1.0 if style.rough else 4.0, size=shape)
        return {"emissionprob_": table / table.sum(axis=1, keepdims=True)}

    def _emitted_along(self, model: Parameters, steps: Steps) -> Any:
        counts, table = super()._emitted_along(model, steps), model.emitted["emissionprob_"]
        if counts[table == 0].any():
            X, x, offsets, path = steps
            step = int(((table[path, x] == 0) & (x >= 0)).argmax())
            raise InputError(
                f"In the emissionprob_ that is set, the state in {place(X, offsets, step)} "
                "cannot emit the symbol there."
            )
        return counts

    def _updated_emissions(self, emitted: Values, statistics: Any, data: Data) -> Values:
        old = emitted["emissionprob_"]
        added = pseudocounts(
            "emissionprob_prior", self.emissionprob_prior, old.shape, self.pseudocount
        )
        return {"emissionprob_": updated_rows(old, statistics, added)}

    def _count_emitted(self, emitted: Values) -> dict[str, int]:
        table = emitted["emissionprob_"]
        return {"emissionprob_": int(np.count_nonzero(table > 0)) - len(table)}

    def _expected(self, emitted: Values) -> Floats:
        return np.asarray(emitted["emissionprob_"])

    def _drawn(self, model: Parameters, path: Integers, rng: np.random.Generator) -> NDArray[Any]:
        return draw(model.emitted["emissionprob_"], path, rng)


def _seen(symbols: Alphabet, X: Any, lengths: Any, _: Any) -> Integers:
    return tally(len(symbols), symbols.encode(X, lengths, "missing")[0])


def _pooling(symbols: Alphabet) -> Alphabet:
    return symbols if symbols.numbered or symbols.code(RARE) is None else _Pooling(symbols.labels)
