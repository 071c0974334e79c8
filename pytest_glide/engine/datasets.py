"""The numbered datasets of a scenario. Each depends only on the seed, the scenario and its index.

They are drawn in blocks of a size that the scenario fixes, each from its own generator. Where a
scenario is tabulated, counts come first and rows are those counts shuffled, so every calling form
sees the same datasets.
"""

import hashlib
from collections.abc import Iterator
from enum import IntEnum
from math import prod
from typing import Any

import numpy as np

from ..errors import MAX_ROWS, InputError, number, whole
from ..scenarios.base import Array, Scenario
from ..scenarios.tables import rows_from_counts
from .batch import Batch
from .isolation import global_generators_restored, seed_global_generators

BLOCK_VALUES = 2**17
"""About how many rows a block holds in all: few enough to stay in the processor's cache."""
ROWS_BLOCKS_AT_ONCE = 4
COUNTS_BLOCK = 1000
COUNTS_BLOCKS_AT_ONCE = 10


class Purpose(IntEnum):
    ROWS = 0
    COUNTS = 1
    ESTIMATOR = 2


class Datasets:
    def __init__(self, scenario: Scenario, seed: int) -> None:
        self.scenario = scenario
        self.tabulation = scenario.tabulation
        self.constants = scenario.constants
        self._entropy = int.from_bytes(hashlib.sha256(f"{seed} {scenario}".encode()).digest())
        self._first_seed = int(self._generator(Purpose.ESTIMATOR, 0).integers(2**31))
        self._held_rows: dict[int, Batch] = {}
        self._last_span: Batch | None = None
        self._last_counts: tuple[int, Array] | None = None
        if self.tabulation is None:
            # The block size must not depend on the seed, so it is measured under a fixed one.
            with global_generators_restored():
                example = self._drawn(np.random.default_rng(0), 0, 1)
            shapes = list(_shapes([column[0] for column in example.columns.values()]))
            whole("The number of rows", max((shape[0] for shape in shapes), default=0), 0, MAX_ROWS)
            values = sum(map(prod, shapes)) // 2
            listed = any(isinstance(column, list) for column in example.columns.values())
        else:
            example = Batch(0, 1, dict(self.tabulation.distinct))
            kinds = len(self.tabulation.distinct["y_true"])
            self._counts_block = min(COUNTS_BLOCK, max(1, BLOCK_VALUES // 2 // kinds))
            values, listed = self.tabulation.rows, False
        self.names = example.names
        self._draws_truth = "truth" in example.columns
        # Datasets that are drawn one by one may be slow to draw, so few are drawn ahead.
        self._rows_block = min(100 if listed else 1000, max(1, BLOCK_VALUES // max(values, 1)))
        # Every method reads a span's rows in turn, so they are held. Counts need no such room.
        small = self.tabulation is None and values < BLOCK_VALUES
        self._blocks_held = ROWS_BLOCKS_AT_ONCE if small else 1

    def spans(self, start: int, stop: int) -> Iterator[tuple[int, int]]:
        """Cut a range into pieces whose intervals fit in memory and are measured together."""
        if self.tabulation is None:
            return _pieces(start, stop, self._rows_block * self._blocks_held)
        return _pieces(start, stop, self._counts_block * COUNTS_BLOCKS_AT_ONCE)

    def rows(self, start: int, stop: int) -> Iterator[Batch]:
        for first, last in _pieces(start, stop, self._rows_block):
            block = self._rows(first // self._rows_block)
            yield block.part(first - block.start, last - block.start)

    def counts(self, start: int, stop: int) -> Batch:
        assert self.tabulation is not None
        held = self._last_span
        if held is not None and held.start == start and stop - start <= held.size:
            return held.part(0, stop - start)
        counts = self._counts(start, stop)
        columns: dict[str, Any] = {
            name: np.broadcast_to(column, (len(counts), *column.shape))
            for name, column in self.tabulation.distinct.items()
        }
        self._last_span = Batch(start, len(counts), columns | {"counts": counts})
        return self._last_span

    def truth(self, start: int, stop: int) -> float | Array:
        if not self._draws_truth:
            what = f"The truth of {self.scenario}"
            return number(what, self.scenario.truth, -np.inf, np.inf)
        truth = np.concatenate([batch.columns["truth"] for batch in self.rows(start, stop)])
        if (
            truth.shape != (stop - start,)
            or truth.dtype.kind not in "fiub"
            or np.isnan(truth).any()
        ):
            raise InputError(f'The "truth" that {self.scenario} draws must be a single number.')
        return truth.astype(float)

    def estimator_seed(self, index: int) -> int:
        """The seed of the estimator's own randomness, which has no bearing on the data."""
        return (self._first_seed + index) % 2**31

    def close(self) -> None:
        """Let go of the latest blocks, or a long sweep would hold one set for each point."""
        self._held_rows.clear()
        self._last_span = self._last_counts = None

    def _generator(self, purpose: Purpose, block: int) -> np.random.Generator:
        return np.random.default_rng(
            np.random.SeedSequence(self._entropy, spawn_key=(purpose, block))
        )

    def _rows(self, block: int) -> Batch:
        start, size = block * self._rows_block, self._rows_block
        held = self._held_rows
        if block not in held:
            if len(held) == self._blocks_held:
                del held[min(held)]
            rng = self._generator(Purpose.ROWS, block)
            if self.tabulation is None:
                held[block] = self._drawn(rng, start, size)
            else:
                counts = self._counts(start, start + size)
                rows = rows_from_counts(rng, self.tabulation.distinct, counts)
                held[block] = Batch(start, size, dict(rows))
        return held[block]

    def _drawn(self, rng: np.random.Generator, start: int, size: int) -> Batch:
        seed_global_generators(int(rng.integers(2**32)))
        columns = dict(self.scenario.sample(rng, size))
        for name, column in columns.items():
            if next(_shapes(column), (0,))[0] != size:
                raise InputError(
                    f"{self.scenario.family}.draw(rng, {size}) must give {name!r} one entry "
                    "for each dataset, on its first axis."
                )
        return Batch(start, size, columns)

    def _counts(self, start: int, stop: int) -> Array:
        assert self.tabulation is not None
        size, parts = self._counts_block, []
        for first, last in _pieces(start, stop, size):
            block = first // size
            if self._last_counts is None or self._last_counts[0] != block:
                rng = self._generator(Purpose.COUNTS, block)
                self._last_counts = block, self.tabulation.draw_counts(rng, size)
            parts.append(self._last_counts[1][first - block * size : last - block * size])
        return np.concatenate(parts)


def _pieces(start: int, stop: int, size: int) -> Iterator[tuple[int, int]]:
    for edge in range(start - start % size, stop, size):
        yield max(edge, start), min(edge + size, stop)


def _shapes(value: Any) -> Iterator[tuple[int, ...]]:
    """The shapes of the arrays in a value, however they are nested."""
    if getattr(value, "shape", ()):
        yield value.shape
    elif isinstance(value, list | tuple | dict):
        yield (len(value),)
        for item in value.values() if isinstance(value, dict) else value:
            yield from _shapes(item)
