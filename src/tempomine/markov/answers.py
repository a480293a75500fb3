"""Ask a fitted model about each part of a database, and join its answers."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .parts import DIVISIBLE, Parts, Work


def each(model: Any, method: Work, X: Any, lengths: Any = None, width: int = 1) -> Iterable[Any]:
    """Return ``method(model, part, lengths)`` for each part of ``X``, in order."""
    if not isinstance(X, DIVISIBLE):
        return (method(model, X, lengths),)
    model._current()  # Checked once, for all threads.
    work = partial(_answer, model, method)
    return Parts.of(X, lengths, width).map("running the model", work, model.n_jobs)


def _answer(model: Any, method: Work, X: Any, lengths: Any, n_jobs: int | None) -> Any:
    return method(_with_jobs(model, n_jobs), X, lengths)


def _with_jobs(model: Any, n_jobs: int | None) -> Any:
    """Unlike a copy, the twin shares what the model has worked out."""
    twin = object.__new__(type(model))
    vars(twin).update(vars(model), n_jobs=n_jobs)
    return twin


def by_sequence(model: Any, method: Work, X: Any, lengths: Any, width: int = 1) -> Any:
    """Return the arrays that ``method`` gives for the parts, end to end."""
    if not isinstance(X, DIVISIBLE):
        return method(model, X, lengths)
    return joined([*each(model, method, X, lengths, width)])


def by_step(
    model: Any, method: Work, X: Any, lengths: Any, row: DTypeLike, width: int = 1
) -> tuple[float, Any]:
    """Where ``method`` gives a number and a ``row`` for each step, return their sum and all rows.

    If there are several parts, it gets one more argument: zeros, in which it may leave its rows.
    """
    if not isinstance(X, DIVISIBLE):
        return method(model, X, lengths)  # type: ignore[no-any-return]
    if len(parts := Parts.of(X, lengths, width)) == 1:
        return method(model, *parts.load(0))  # type: ignore[no-any-return]
    model._current()
    rows = np.zeros(sum(parts.sizes), row)

    def fill(X: Any, lengths: Any, n_jobs: int, out: NDArray[Any]) -> float:
        number, own = method(_with_jobs(model, n_jobs), X, lengths, out)
        if own is not out:
            out[:] = own
        return float(number)

    shares = dict(enumerate(np.split(rows, np.cumsum(parts.sizes[:-1]))))
    return sum(parts.map("running the model", fill, model.n_jobs, shares)), rows


def by_run(model: Any, method: Work, X: Any, lengths: Any) -> list[NDArray[Any]]:
    """Join columns over the parts. The first holds sequences, and ``method`` counts those last."""
    found, first = [], 0
    for sequence, *others, n_sequences in each(model, method, X, lengths):
        found.append((sequence + first if first else sequence, *others))
        first += n_sequences
    return [*map(joined, zip(*found, strict=True))]


def joined(arrays: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """Return ``arrays`` end to end. A single one is not copied."""
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)
