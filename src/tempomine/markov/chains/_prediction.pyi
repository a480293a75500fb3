import numpy as np
from numpy.typing import NDArray

from ._automaton import Automaton

class Predictor:
    def __init__(
        self,
        chain: Automaton,
        offsets: NDArray[np.int64],
        states: NDArray[np.int64],
        masses: NDArray[np.float64],
    ) -> None: ...
    def fill(self, table: NDArray[np.float64]) -> None: ...
    def best(
        self, sequences: NDArray[np.int64], k: int
    ) -> tuple[NDArray[np.int32], NDArray[np.float64]]: ...
