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


def seed_for_method(seed: int) -> None:
    np.random.seed(seed + 2**31)
    random.seed(seed)


class GeneratorWatch:
    """Seeds the global generators once, and then tells whether anything has drawn from them.

    Seeding takes as long as a cheap method does, and keeping a twin of each in step far less.
    """

    def __init__(self, seed: int) -> None:
        seed_for_method(seed)
        _seed_twins(seed)

    @classmethod
    def were_used_since(cls, seed: int) -> bool:
        """Since ``seed_for_method`` was given this seed."""
        _seed_twins(seed)
        return cls.were_used()

    @staticmethod
    def were_used() -> bool:
        return (
            np.random.random() != _NUMPY_TWIN.random() or random.random() != _PYTHON_TWIN.random()
        )


def _seed_twins(seed: int) -> None:
    _NUMPY_TWIN.seed(seed + 2**31)
    _PYTHON_TWIN.seed(seed)


_NUMPY_TWIN, _PYTHON_TWIN = np.random.RandomState(0), random.Random(0)
