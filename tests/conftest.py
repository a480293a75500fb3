import os
import signal
from itertools import count
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings

# Idle BLAS and OpenMP threads spin, which on small matrices costs far more than they save.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")
# Containers often set this, and it hides what a command leaves in its buffer.
os.environ.pop("PYTHONUNBUFFERED", None)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A background job inherits an ignored SIGINT, for which the tests of Ctrl-C would wait forever.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def seeded():
    """Without ``random_state``, each call draws other numbers, but the same ones on every run."""
    from numpy import random  # Only now, after the settings for its threads.

    def default_rng(seed=None, usual=random.default_rng):
        return usual(next(seeds) if seed is None else seed)

    seeds = count(1000)
    with mock.patch.object(random, "default_rng", default_rng):
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder of public data and right answers. Tests that ask for it skip without it."""
    folder = os.environ.get("TEMPOMINE_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("TEMPOMINE_DATA does not name the folder of public data")
    return Path(folder).resolve()
