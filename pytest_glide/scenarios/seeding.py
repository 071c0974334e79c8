"""NumPy's and Python's global generators, which a draw or a method may use."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np


def seed_global_generators(seed: int) -> None:
    np.random.seed(seed)
    random.seed(seed)


@contextmanager
def global_generators_restored() -> Iterator[None]:
    numpy_state, python_state = np.random.get_state(), random.getstate()
    try:
        yield
    finally:
        np.random.set_state(numpy_state)
        random.setstate(python_state)
